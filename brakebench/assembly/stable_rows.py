"""Finds the rows whose step is stable without judging each, by judging the hardest corners of the box round them.

With a few keys, every corner is judged. With more, each key is moved alone, which shows the end of its range at which
each loop is stiffer, and the end at which it is less damped. A box with an unstable corner is halved.
"""

from collections import deque
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from ..car.building import car_of, check_car
from ..errors import BrakebenchError, InputError
from ..scenario import Scenario
from .rig import Array, Rows
from .stability import hardness, is_stable

KEYS_FOR_EVERY_CORNER = 4
MARGIN = 0.02  # of a range, by which a box is widened so that it holds the next rows of a study too
ROWS_FOR_EACH_KEY = 8  # with fewer, it is as quick to judge each row

At = Callable[[Array], Scenario]  # the scenario at a point, which has a number for each key

_stable: deque[tuple[Any, Array]] = deque(maxlen=256)  # what some rows had in common, and their stable box


def doubtful_rows(at: At, points: Array, common: Any) -> Rows:
    """The positions of the points that must be judged one by one. `common` stands for all else that the car has."""
    is_known = np.zeros(len(points), bool)
    for low, high in (box for facts, box in _stable if facts == common):
        is_known |= ((low <= points) & (points <= high)).all(axis=1)
    waiting, doubtful = [np.flatnonzero(~is_known)], [np.zeros(0, np.intp)]
    while waiting:
        rows = waiting.pop()
        if len(rows) <= ROWS_FOR_EACH_KEY * points.shape[1]:
            doubtful.append(rows)
            continue
        low, high = points[rows].min(axis=0), points[rows].max(axis=0)
        margin = MARGIN * (high - low)
        box = np.array([np.where(low < 0, low - margin, np.maximum(low - margin, low / 1e3)), high + margin])
        changes = _changes(at, box)
        if all(_holds(at, corner) for corner in _hardest_corners(box, changes)):
            _stable.append((common, box))
        elif changes.any() and _holds(at, box.mean(axis=0)):
            key = np.abs(changes).max(axis=1).argmax()
            waiting += np.array_split(rows[np.argsort(points[rows, key])], 2)
        else:
            doubtful.append(rows)
    return np.concatenate(doubtful)


def _changes(at: At, box: Array) -> Array:
    """For each key, how each measure of `hardness` changes from the middle of the box to the key's high end."""
    middle = box.mean(axis=0)
    try:
        measures = [hardness(car_of(at(point))) for point in (middle, *np.where(np.eye(len(middle)), box[1], middle))]
    except (InputError, ArithmeticError):
        return np.zeros((len(middle), 0))
    changes: Array = np.nan_to_num(np.array(measures)[1:] - measures[0])
    return changes


def _hardest_corners(box: Array, changes: Array) -> Array:
    low, high = box
    if (low < high).sum() <= KEYS_FOR_EVERY_CORNER:
        return np.array(list(product(*map(np.unique, box.T))))
    if not changes.size:
        return np.full_like(box, np.nan)  # no corner is known to be the hardest, and these do not hold
    return np.unique(np.where(changes.T > 0, high, low), axis=0)


def _holds(at: At, point: Array) -> bool:
    """Whether the car at a point is valid, and its step is stable."""
    if np.isnan(point).any():
        return False
    try:
        scenario = at(point)
        check_car(car := car_of(scenario), scenario)
        return is_stable(car)
    except (BrakebenchError, ArithmeticError):
        return False
