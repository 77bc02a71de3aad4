"""Evaluation functions for stops: the lane, the order of lock, and parking. Each takes a run, and works in SI.

`start` and `end` are times, such as those of a phase.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...models.kit.declarations import WHEELS
from ...models.meter import MOVING
from ...models.meter.locks import is_locked

Array = NDArray[np.float64]
Run = Mapping[str, Array]


def _signals(run: Run, *names: str, start: float = -math.inf, end: float = math.inf) -> list[Array]:
    if run is None:
        raise InputError("there is no run at this point of the test.")
    for name in names:
        if name not in run or not np.isfinite(run[name]).all():
            raise InputError(f"the run has no signal {name}.")
    rows = (run["time"] >= start) & (run["time"] <= end)
    return [run[name][rows] for name in names]


def stretches(holds: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The first row of each stretch in which something holds, and the row after its last."""
    return np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2)


def value_at(run: Run, signal: str, time: float) -> float:
    """A signal's value at a time."""
    times, values = _signals(run, "time", signal)
    return float(np.interp(time, times, values))


def largest(run: Run, signal: str, start: float = -math.inf, end: float = math.inf) -> float:
    """A signal's largest magnitude."""
    return float(np.abs(_signals(run, signal, start=start, end=end)[0]).max())


def movement(run: Run, start: float = -math.inf, end: float = math.inf) -> float:
    """How far the car moves along the road, between its furthest positions."""
    return float(np.ptp(_signals(run, "x", start=start, end=end)[0]))


def body_offset(
    run: Run, front: float, rear: float, width: float, start: float = -math.inf, end: float = math.inf
) -> float:
    """The furthest that a corner of the body gets from the middle of a straight lane.

    The body reaches `front` ahead of the centre of gravity, and `rear` behind it.
    """
    y, yaw = _signals(run, "y", "yaw", start=start, end=end)
    ends = np.maximum(np.abs(y + front * np.sin(yaw)), np.abs(y - rear * np.sin(yaw)))
    return float((ends + width / 2 * np.abs(np.cos(yaw))).max())


def lock_time(run: Run, axle: str, wheels: int = 2, above: float = MOVING) -> float:
    """When this many wheels of the `front` or `rear` axle are first locked above a speed. Infinite if never."""
    if axle not in ("front", "rear"):
        raise InputError("the axle is 'front' or 'rear'.")
    time, speed = _signals(run, "time", "speed")
    locks = [is_locked(*_signals(run, f"slip_{each}", f"omega_{each}")) for each in WHEELS if each[0] == axle[0]]
    times = time[(np.sum(locks, axis=0) >= wheels) & (speed > above)]
    return float(times[0]) if len(times) else math.inf


def rear_lead(run: Run, above: float = MOVING) -> float | None:
    """By how long the rear axle locks before the front one. It is negative if after it, and None if neither locks.

    An axle that never locks counts as locking when the run ends, or when its speed falls to `above`.
    """
    front, rear = lock_time(run, "front", above=above), lock_time(run, "rear", above=above)
    if min(front, rear) == math.inf:
        return None
    last = float(run["time"][run["speed"] > above][-1])
    return min(front, last) - min(rear, last)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (value_at, largest, movement, body_offset, lock_time, rear_lead)
}
