"""Finds the rows whose step is stable without judging each, by judging corners of the box round them.

With up to six keys, every corner is judged. With more, a sample of corners is, and a fit to those points to the further
corners at which each loop is stiffest and least damped. A box with an unstable corner is halved.
"""

from collections import deque
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from ..car.building import car_of, check_car
from ..errors import BrakebenchError
from ..scenario import Scenario
from .rig import Array, Rows
from .stability import TOLERATED_GROWTH, hardness

CORNERS = 64
# Of a range. A box is widened if it can be, so that it holds the next rows of a study too.
MARGINS = (0.2, 0.02)

At = Callable[[Array], Scenario]  # the scenario at a point, which has a number for each key

_stable: deque[tuple[Any, Array]] = deque(maxlen=256)  # what some rows had in common, and their stable box


def doubtful_rows(at: At, points: Array, common: Any) -> Rows:
    """The positions of the points that must be judged one by one. `common` stands for all else that the car has."""
    is_known = np.zeros(len(points), bool)
    for low, high in (box for facts, box in _stable if facts == common):
        is_known |= ((low <= points) & (points <= high)).all(axis=1)
    waiting, doubtful = [np.arange(len(points))], [np.zeros(0, np.intp)]
    while waiting:
        rows = waiting.pop()
        box, hardest = np.array([points[rows].min(axis=0), points[rows].max(axis=0)]), None
        if (~is_known[rows]).sum() <= min(2 ** np.count_nonzero(np.ptp(box, axis=0)), CORNERS):
            # With no more rows than corners, judging each row is as quick as judging the box.
            doubtful.append(rows[~is_known[rows]])
            continue
        for margin in MARGINS[len(rows) < len(points) :]:
            if (hardest := _unstable_corner(at, wider := _widened(box, margin))) is None:
                _stable.append((common, wider))
                break
        if hardest is not None:
            waiting += _halves(at, points, rows, box, hardest)
    return np.concatenate(doubtful)


def _widened(box: Array, margin: float) -> Array:
    """A value that is positive keeps at least half its size."""
    low, high = box
    wider = low - margin * (high - low)
    return np.array([np.where(low < 0, wider, np.maximum(wider, low / 2)), high + margin * (high - low)])


def _unstable_corner(at: At, box: Array) -> Array | None:
    low, high = box
    is_sampled = 2 ** np.count_nonzero(low < high) > CORNERS
    if is_sampled:
        is_high = np.random.default_rng(0).random((max(CORNERS, 2 * len(low)), len(low))) < 0.5
        corners = list(np.where(is_high, high, low))
    else:
        corners = [np.array(corner) for corner in product(*map(np.unique, box.T))]
    measures = []
    for corner in corners:
        measures.append(_measures(at, corner))
        if not measures[-1][0] <= TOLERATED_GROWTH:
            return corner
    if is_sampled:
        slopes = np.linalg.lstsq(np.column_stack([is_high, np.ones(len(corners))]), np.array(measures))[0][:-1]
        further = np.unique(np.where(slopes.T > 0, high, low), axis=0)
        return next((corner for corner in further if not _measures(at, corner)[0] <= TOLERATED_GROWTH), None)
    return None


def _halves(at: At, points: Array, rows: Rows, box: Array, corner: Array) -> list[Rows]:
    """The rows, parted by the key whose other end does most to calm an unstable corner."""
    opposite, keys = np.where(corner > box.mean(axis=0), *box), np.flatnonzero(np.ptp(box, axis=0))
    growths = [_measures(at, np.where(np.arange(len(corner)) == key, opposite, corner))[0] for key in keys]
    order = np.argsort(points[rows, keys[np.argmin(growths)]]) if len(keys) else np.arange(len(rows))
    return np.array_split(rows[order], 2)


def _measures(at: At, point: Array) -> list[float]:
    """The `hardness` of the car at a point. One that is not valid counts as unstable."""
    try:
        scenario = at(point)
        check_car(car := car_of(scenario), scenario)
        with np.errstate(all="ignore"):
            return hardness(car)
    except (BrakebenchError, ArithmeticError):
        return [np.inf]
