"""Newton's method for the few, bounded unknowns of a rig, whose probes are costly and carry rounding noise.

Each step is a least-squares one, so an unknown without effect, such as the slip of a car at rest, keeps its value.
"""

from collections.abc import Callable

import numpy as np

from .rig import TOLERANCE, Array, Rows

DIFFERENCE = 1e-6  # of an unknown, for the Jacobian
AIM = TOLERANCE / 50  # the search goes on to this, which is just above the noise
ITERATION_LIMIT = 60
SHARES = 0.5 ** np.arange(10)  # of a step, tried in turn

Residual = Callable[[Rows, Array], Array]  # of some rows, from their unknowns; each array has a line for each row


def solve(residual: Callable[[Array], Array], guess: Array, limits: Array) -> Array | None:
    """The unknowns, within ± their limits, at which every residual is within `TOLERANCE`. None if none are found."""
    (found,) = solve_rows(lambda _, points: residual(points[0])[None], np.zeros(1, np.intp), guess[None], limits)
    return None if np.isnan(found).any() else found


def solve_rows(residual: Residual, rows: Rows, guesses: Array, limits: Array) -> Array:
    """`solve` for many rows, each of which takes the steps that it would take alone. A row that fails is NaN."""
    points = np.clip(guesses, -limits, limits)
    if not len(rows):
        return points
    errors = np.array(residual(rows, points), order="C")
    inverses, is_stale = np.zeros((*points.shape, errors.shape[1])), np.ones(len(rows), bool)
    searching = np.arange(len(rows))
    for _ in range(ITERATION_LIMIT):
        if not len(searching := searching[largest(errors[searching]) > AIM]):
            break
        is_fresh, trying = is_stale.copy(), searching
        if len(new := searching[is_fresh[searching]]):
            inverses[new] = np.linalg.pinv(_jacobians(residual, rows[new], points[new], errors[new]), 1e-10)
        steps = _products(inverses[trying], errors[trying])
        is_stale[trying] = True
        # A Jacobian is kept while it halves the next step. Only a fresh one is given shorter steps to try.
        for share in SHARES:
            trials = np.clip(points[trying] - share * steps, -limits, limits)
            trial_errors = np.ascontiguousarray(residual(rows[trying], trials))
            allowed = (1 - share / np.where(is_fresh[trying], 10, 2)) * np.linalg.norm(steps, axis=1)
            is_better = np.linalg.norm(_products(inverses[trying], trial_errors), axis=1) < allowed
            moved, goes_on = trying[is_better], ~is_better & is_fresh[trying]
            points[moved], errors[moved], is_stale[moved] = trials[is_better], trial_errors[is_better], False
            trying, steps = trying[goes_on], steps[goes_on]
            if not len(trying):
                break
        is_over = is_stale & (is_fresh | (largest(errors) <= TOLERANCE / 10))
        searching = searching[~is_over[searching]]
    return np.where((largest(errors) <= TOLERANCE)[:, None], points, np.nan)


def largest(errors: Array) -> Array:
    """The size of each row's largest residual."""
    sizes: Array = np.abs(errors).max(axis=1)
    return sizes


def _products(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


def _jacobians(residual: Residual, rows: Rows, points: Array, errors: Array) -> Array:
    towards_zero = np.where(points > 0, -DIFFERENCE, DIFFERENCE)  # which stays within the limits
    changes = [residual(rows, points + towards_zero * unit) - errors for unit in np.eye(points.shape[1])]
    jacobians = np.stack(changes, axis=2) / towards_zero[:, None]
    return np.where(np.isfinite(jacobians), jacobians, 0.0)  # or one row would make the inversion of all fail
