"""The test driver, who finds the best valid run over one variable in few runs."""

import math
from collections.abc import Callable

GOLDEN = (math.sqrt(5) - 1) / 2

# Makes a run with a value, and tells whether it was valid and its score, of which less is better.
Attempt = Callable[[float], tuple[bool, float]]


def bisection(attempt: Attempt, mild: float, hard: float, runs: int) -> None:
    """Try the hard end. If that is not valid, close in on the edge of what is."""
    if attempt(hard)[0]:
        return
    found = False
    for left in range(runs - 1, 0, -1):
        # Between positive ends it halves the ratio, so that a light pedal is found as exactly as a heavy one.
        middle = math.sqrt(mild * hard) if min(mild, hard) > 0 else (mild + hard) / 2
        middle = mild if left == 1 and not found else middle
        if attempt(middle)[0]:
            mild, found = middle, True
        else:
            hard = middle


def golden(attempt: Attempt, mild: float, hard: float, runs: int) -> None:
    """Try the hard end, and then close in on the least score. Among invalid runs, it turns towards the mild end."""

    def score(value: float) -> float:
        is_valid, found = attempt(value)
        return found if is_valid else math.inf

    score(hard)
    inner = hard - GOLDEN * (hard - mild)
    best = score(inner)
    for _ in range(runs - 2):
        other = mild + hard - inner
        is_milder = abs(other - mild) < abs(inner - mild)
        if (found := score(other)) < best or (found == best and is_milder):
            inner, other, best, is_milder = other, inner, found, not is_milder
        mild, hard = (other, hard) if is_milder else (mild, other)


METHODS = {"bisection": bisection, "golden": golden}
