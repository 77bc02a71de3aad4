"""Bounded least squares on the unit cube, with each channel weighted by its noise. It knows nothing of cars."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

Array = NDArray[np.float64]
Labels = NDArray[np.intp]

STEP = 1e-3  # of a finite difference, as a share of the range; it steps over the ripple of sampled models
MARGIN = 1e-4  # SciPy starts only strictly within the bounds
TOLERANCE = 1e-4  # of the cost and of a step, at which a round of the search ends
ROUNDS, TRIALS_PER_ROUND = 6, 40
SETTLED = 0.1  # the rounds end once no channel's weight changes by this share against another's


@dataclass(frozen=True)
class Solution:
    """The best point. Its errors and their Jacobian have been divided by each channel's `noise`."""

    point: Array
    errors: Array
    jacobian: Array
    noise: Array
    converged: bool


@dataclass
class Search:
    """`errors_at` gives the errors at each of some points, with NaN if a trial fails.

    `channel` numbers the channel of each error. Unless a channel's noise is `given`, it is the RMS of its errors, but
    at least its `floor`. Solving and weighting in turn then gives the most likely values.
    """

    errors_at: Callable[[Sequence[Array]], list[Array]]
    channel: Labels
    floor: Array
    given: Mapping[int, float] = field(default_factory=dict)
    _last_errors: tuple[bytes, Array] | None = None
    _last_jacobian: tuple[bytes, Array, Array] | None = None  # the point, its errors and their Jacobian

    def solve(self, point: Array) -> Solution:
        # SciPy's first step is as long as the point is far from 0, so the search runs from 1 to 2.
        point = np.clip(point, MARGIN, 1 - MARGIN) + 1
        noise, converged = self._noise(self._errors(point)), False
        for _ in range(ROUNDS):
            point, converged = self._round(point, 1 / noise[self.channel])
            earlier, noise = noise, self._noise(self._errors(point))
            if np.ptp(np.log(noise / earlier)) < SETTLED:
                break
        weights = 1 / noise[self.channel]
        errors, jacobian = self._errors(point) * weights, self._jacobian(point) * weights[:, None]
        return Solution(point - 1, errors, jacobian, noise, converged)

    def _round(self, point: Array, weights: Array) -> tuple[Array, bool]:
        if not (self._errors(point) @ self._jacobian(point)).any():  # a perfect match, or no value has an effect
            return point, True
        found = least_squares(
            lambda at: self._errors(at) * weights,  # SciPy answers NaN with a shorter step
            point,
            lambda at: self._jacobian(at) * weights[:, None],
            bounds=(1, 2),
            ftol=TOLERANCE,
            xtol=TOLERANCE / 10,
            max_nfev=TRIALS_PER_ROUND,
        )
        return found.x, found.status > 0

    def _noise(self, errors: Array) -> Array:
        squares, counts = (np.bincount(self.channel, each, len(self.floor)) for each in (errors**2, None))
        noise: Array = np.maximum(np.sqrt(squares / np.maximum(counts, 1)), self.floor)
        noise[list(self.given)] = list(self.given.values())
        return noise

    def _errors(self, point: Array) -> Array:
        for known in (self._last_errors, self._last_jacobian):
            if known and known[0] == point.tobytes():
                return known[1]
        self._last_errors = point.tobytes(), self.errors_at([point - 1])[0]
        return self._last_errors[1]

    def _jacobian(self, point: Array) -> Array:
        """Each difference is taken towards the middle of the range or, if that trial fails, the other way."""
        if not self._last_jacobian or self._last_jacobian[0] != point.tobytes():
            errors, shares = self._errors(point), point - 1
            steps = np.diag(np.where(shares < 0.5, STEP, -STEP))
            jacobian = np.zeros((len(errors), len(point)))
            for column, (step, moved) in enumerate(zip(steps, self.errors_at(list(shares + steps)), strict=True)):
                if np.isfinite(moved).all():
                    jacobian[:, column] = (moved - errors) / step[column]
                elif 0 <= shares[column] - step[column] <= 1:
                    jacobian[:, column] = np.nan_to_num((errors - self.errors_at([shares - step])[0]) / step[column])
            self._last_jacobian = point.tobytes(), errors, jacobian
        return self._last_jacobian[2]
