"""`configure` for many rows of one scenario, which differ in the numbers of some keys.

The same code makes and checks their cars, with a `Column` in place of each number. A row for which that cannot be done,
such as one whose equilibrium has to be searched for, is configured alone.
"""

import warnings
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..car.building import car_of, check_car
from ..car.car import Car
from ..car.manoeuvre import course
from ..errors import BrakebenchError, collected_warnings
from ..models.kit.declarations import NEVER
from ..models.kit.model import assign
from ..scenario import Scenario
from .column import Column, Disagreement, Gaps, NeedsNumbers, plain
from .configure import configure
from .equilibrium import FREE_ROLLING, in_equilibrium
from .one_model import as_one_model
from .rig import PROBE_STEP, READINGS, TOLERANCE, Array, accelerations, layout_of
from .stability import check_step_stability

Rows = NDArray[np.intp]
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


class _NeedsOwnStart(NeedsNumbers):
    """The rows are sound and their step is stable, but each has its own equilibrium."""


def shapes_the_run(key: str) -> bool:
    """Whether a key's number is part of the car's structure or of the run's length, and not only of its parameters."""
    return key.startswith("simulation.") or key.endswith(".period")


def configure_rows(scenario: Scenario, columns: Columns, count: int) -> Iterator[Group]:
    """Every row is in one group. The scenario already gives each key of `columns` some value."""
    waiting = [np.arange(count)]
    while waiting:
        rows = waiting.pop()
        try:
            yield _together(scenario, columns, rows)
        except Disagreement as split:
            waiting += rows[split.holds], rows[~split.holds]
        except (NeedsNumbers, BrakebenchError) as cause:  # alone, each row gets its own message
            check_step = not isinstance(cause, _NeedsOwnStart)
            yield from (_alone(scenario, columns, row, check_step) for row in rows.tolist())


def _with(scenario: Scenario, values: Mapping[str, Any]) -> Scenario:
    return scenario.with_numbers(values)


def _numbers(scenario: Scenario, columns: Columns, row: int) -> dict[str, float]:
    keys: Any = scenario.known_keys
    return {key: (int if keys[key].variable.integer else float)(column[row]) for key, column in columns.items()}


def _alone(scenario: Scenario, columns: Columns, row: int, check_step: bool) -> Group:
    with warnings.catch_warnings(action="ignore"), collected_warnings() as said:
        try:
            own = _with(scenario, _numbers(scenario, columns, row))
            return Group(np.array([row]), own, configure(own, "native", check_step=check_step), [tuple(said)])
        except BrakebenchError as error:
            return Group(np.array([row]), scenario, None, [()], str(error))


def _together(scenario: Scenario, columns: Columns, rows: Rows) -> Group:
    if any(map(shapes_the_run, columns)):
        raise NeedsNumbers
    gaps, first = Gaps(), _with(scenario, _numbers(scenario, columns, rows[0]))
    shared = _with(scenario, {key: Column(column[rows], gaps) for key, column in columns.items()})
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), collected_warnings() as said:
        car = car_of(shared)
        check_car(car, shared)
        for key in (key for key in columns if key.startswith("faults.")):
            bool(shared[key] < NEVER)  # rows in which a fault never happens part from the others
        if any(each.is_users and _varies(each.start_values) for each in car.values() if each.name != "controller"):
            raise NeedsNumbers  # a user's model may be stiffest anywhere between the corners
        if car["controller"].is_users and isinstance(car["controller"].parameters.get("wheel_radius"), Column):
            raise NeedsNumbers  # its connections may be converted with the radius
        _check_corners(first, {key: column[rows] for key, column in columns.items() if key.startswith(_JUDGED)})
        car = _started(car, course(shared).curvature, first)
    messages = list(zip(*(gaps.filled(message, len(rows)) for message in said), strict=True))
    return Group(rows, shared, car, messages or [()] * len(rows))


def _varies(parameters: Mapping[str, Any]) -> bool:
    return any(isinstance(value, Column) for value in parameters.values())


def _check_corners(first: Scenario, columns: Columns) -> None:
    """Raise unless the step is stable at each corner of the box round the rows."""
    ends = [dict.fromkeys((column.argmin(), column.argmax())) for column in columns.values()]
    if any(2 ** sum(len(each) > 1 for each in ends) > len(column) for column in columns.values()):
        raise NeedsNumbers  # there are fewer rows than corners
    for corner in product(*ends):
        values = {
            key: _numbers(first, {key: columns[key]}, int(row))[key] for key, row in zip(columns, corner, strict=True)
        }
        _check_step(_with(first, values))


def _check_step(scenario: Scenario) -> None:
    check_step_stability(car_of(scenario), lambda step: car_of(scenario.with_values({"simulation.step": step})))


def _started(car: Car, curvature: Any, first: Scenario) -> Car:
    """The car in equilibrium, if the rows share one start, or if all are in equilibrium as they stand."""
    plain_car = car_of(first)
    layout = layout_of(plain_car)  # it is remembered, so it must hold no column
    parameters = layout.parameters(car)
    if not isinstance(curvature, Column) and not any(map(_varies, parameters.values())):
        return in_equilibrium(car, curvature)
    if curvature or not layout.is_built_in:
        raise _NeedsOwnStart
    rig = layout.car.with_parameters(layout.parameters(plain_car))
    model: Any = as_one_model(rig, "rig", "", {name: f"vehicle.{name}" for name in READINGS}).model()
    for name, values in parameters.items():
        assign(model.member(name), {**values, **(FREE_ROLLING if name == "vehicle" else {})})
    model.initialise()
    readings = [getattr(model, name) for name in READINGS]
    for _ in range(2):
        model.step(PROBE_STEP)
        readings += [getattr(model, name) for name in READINGS]
    table = np.array(np.broadcast_arrays(*map(plain, readings)), float).reshape(3, len(READINGS), -1)
    # The margin leaves each doubtful row to `in_equilibrium`, so that rounding here cannot change a row's start.
    if not Column(np.abs(accelerations(table, PROBE_STEP)).max(axis=0) <= TOLERANCE / 2, Gaps()):
        raise _NeedsOwnStart
    return car
