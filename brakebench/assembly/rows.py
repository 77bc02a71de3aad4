"""`checked_car` for many rows of one scenario, which differ in the numbers of some keys.

The same code makes and checks their cars, with a `Column` in place of each number. A row for which that cannot be done
is taken alone.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..car.car import Car
from ..car.manoeuvre import course
from ..errors import BrakebenchError, collected_warnings
from ..models.kit.declarations import NEVER
from ..scenario import Scenario
from .column import Column, Disagreement, Gaps, NeedsNumbers, plain
from .configure import checked_car
from .one_model import substeps
from .rig import Array, Rows
from .stability import judged_instances
from .stable_rows import doubtful_rows

Columns = Mapping[str, Array]  # by key

# The sections whose keys bear on the stability of the step.
_JUDGED = ("vehicle.", "tire.", "bump_stop.", "rebound_stop.", "powertrain.", "subsystems.")


class Group(NamedTuple):
    """Rows that were configured together. The scenario's values and the car's parameters may be columns."""

    rows: Rows
    scenario: Scenario
    car: Car | None  # None if the row cannot run
    warnings: list[tuple[str, ...]]  # of each row
    error: str = ""


def shapes_the_run(key: str) -> bool:
    """Whether a key's number is part of the car's structure or of the run's length, and not only of its parameters."""
    return key.startswith("simulation.") or key.endswith(".period")


def checked_rows(
    scenario: Scenario, columns: Columns, count: int, beat: Callable[[], None] = lambda: None, check_step: bool = True
) -> Iterator[Group]:
    """Every row is in one group. The scenario already gives each key of `columns` some value.

    `beat` is called while there is progress. Without `check_step`, the caller has found the step stable.
    """
    alone: list[int] = []
    groups = _parted(scenario, columns, np.arange(count), alone, beat)
    if check_step and groups and len(doubtful := _doubtful(scenario, columns, groups, beat)):
        rest = np.setdiff1d(np.concatenate([group.rows for group in groups]), doubtful)
        groups = _parted(scenario, columns, rest, alone, beat)
        alone += doubtful.tolist()
    yield from groups
    yield from (_alone(scenario, columns, row, check_step) for row in alone)


def first_row(car: Car) -> Car:
    """The car with the first number of each of its columns."""
    return car.with_parameters(
        {
            owner: {name: float(plain(x)[0]) for name, x in instance.parameters.items() if isinstance(x, Column)}
            for owner, instance in car.items()
        }
    )


def scenario_of_row(scenario: Scenario, columns: Columns, row: int) -> Scenario:
    return _at(scenario, _row(columns, row))


def _parted(
    scenario: Scenario, columns: Columns, rows: Rows, alone: list[int], beat: Callable[[], None]
) -> list[Group]:
    """The groups of rows that take the same branches. Those that cannot be made together are added to `alone`."""
    groups, waiting = [], [rows] if len(rows) else []
    while waiting:
        rows = waiting.pop()
        beat()
        try:
            groups.append(_together(scenario, columns, rows))
        except Disagreement as split:
            waiting += rows[split.holds], rows[~split.holds]
        except (NeedsNumbers, BrakebenchError):  # alone, each row gets its own message
            alone += rows.tolist()
    return groups


def _at(scenario: Scenario, numbers: Mapping[str, float]) -> Scenario:
    keys: Any = scenario.known_keys
    return scenario.with_numbers({key: (int if keys[key].variable.integer else float)(numbers[key]) for key in numbers})


def _row(columns: Columns, row: int) -> dict[str, float]:
    return {key: column[row] for key, column in columns.items()}


def _alone(scenario: Scenario, columns: Columns, row: int, check_step: bool) -> Group:
    with warnings.catch_warnings(action="ignore"), collected_warnings() as said:
        try:
            own = scenario_of_row(scenario, columns, row)
            return Group(np.array([row]), own, checked_car(own, check_step=check_step), [tuple(said)])
        except BrakebenchError as error:
            return Group(np.array([row]), scenario, None, [()], str(error))


def _together(scenario: Scenario, columns: Columns, rows: Rows) -> Group:
    """The rows, with every check but that of the step."""
    if any(map(shapes_the_run, columns)):
        raise NeedsNumbers
    gaps = Gaps()
    shared = scenario.with_numbers({key: Column(column[rows], gaps) for key, column in columns.items()})
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), collected_warnings() as said:
        car = checked_car(shared, check_step=False)
        course(shared)
        for key in (key for key in columns if key.startswith("faults.")):
            bool(shared[key] < NEVER)  # rows in which a fault never happens part from the others
        for instance in (each for each in car.values() if each.is_users and not each.is_fmu):
            substeps(instance, car.step)  # it needs numbers if it depends on a column
            if isinstance(instance.parameters.get("wheel_radius"), Column):
                raise NeedsNumbers  # its connections may be converted with the radius
    messages = list(zip(*(gaps.filled(message, len(rows)) for message in said), strict=True))
    return Group(rows, shared, car, messages or [()] * len(rows))


def _doubtful(scenario: Scenario, columns: Columns, groups: Sequence[Group], beat: Callable[[], None]) -> Rows:
    """The rows whose step is not known to be stable."""
    rows, car = np.concatenate([group.rows for group in groups]), groups[0].car
    assert car
    judged = judged_instances(car)
    if any(each.is_users and any(isinstance(value, Column) for value in each.start_values.values()) for each in judged):
        return rows  # a user's model may be stiffest anywhere between the corners
    keys, first = [key for key in columns if key.startswith(_JUDGED)], _row(columns, rows[0])
    given = {key: value for key, value in scenario.given.items() if key not in columns}
    fixed = [[pair for pair in each.parameters.items() if not isinstance(pair[1], Column)] for each in judged]
    points = np.reshape([columns[key][rows] for key in keys], (len(keys), len(rows))).T

    def at(point: Array) -> Scenario:
        beat()
        return _at(scenario, first | dict(zip(keys, point.tolist(), strict=True)))

    with warnings.catch_warnings(action="ignore"), collected_warnings():
        return rows[doubtful_rows(at, points, (keys, given, car.structure, fixed))]
