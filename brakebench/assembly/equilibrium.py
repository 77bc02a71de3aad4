"""Finds the state in which the car starts: a steady straight run or a steady turn, under all that acts on it.

In a turn, every acceleration is that of the steady turn. On a straight the wheels roll freely, as if there were no
rolling resistance. The accelerations come from probes of the car's own models; see `rig.py`. The search works on
rows, which are cars that differ in their numbers, and a single car is one row.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..car import Car, Instance
from ..errors import InputError, warn
from ..models.kit.declarations import WHEELS
from ..models.vehicle.chassis import AXLES
from .newton import Residual, largest, solve_rows
from .rig import (
    HEAVE,
    PITCH,
    READINGS,
    SIDE_FORCE,
    SPIN,
    TOLERANCE,
    TRAVEL,
    Array,
    Layout,
    OnBuild,
    Rig,
    Rows,
    accelerations,
    axle_means,
    layout_of,
)

LARGEST_ANGLE = 0.28  # rad, of sideslip, roll and pitch
LARGEST_STEER = 0.7  # rad
STAGES = 4
COMPLIANCE_PASSES = 3
REMEMBERED_STARTS = 256

# The unknowns, with the largest size of each. The first is the driver's parameter, and the others are the vehicle's.
UNKNOWNS = {
    "initial_steer": LARGEST_STEER,
    "initial_sideslip": LARGEST_ANGLE,
    "initial_roll": LARGEST_ANGLE,
    "initial_heave": 1.0,
    "initial_pitch": LARGEST_ANGLE,
    **{f"initial_{name}_{wheel}": 1.0 for name in ("wheel_height", "slip") for wheel in WHEELS},
}
LIMITS = np.array(list(UNKNOWNS.values()))
SYMMETRIC = [3, 4, 5, 7, 9, 11]  # those of a symmetric car: heave, pitch, and each axle's wheel height and slip
FREE_ROLLING = {"rolling_resistance": 0.0}
DEFLECTIONS = tuple(f"initial_{axle}_deflection" for axle in AXLES)
NOT_STRAIGHT = (
    "The car cannot hold a straight course against the side forces on it, at this speed and friction. "
    "It starts upright and unsteered, out of equilibrium."
)
NO_REST = (
    "The car finds no position of rest on its stops. "
    "Check their clearance, vehicle.payload, and any force that an added subsystem puts on the car."
)

Changes = Mapping[tuple[str, str], Any]  # by instance and parameter, a number or a value for each of some rows
Probe = Callable[[Rows, Changes], Array]  # what `Rig.read` gives, with a last axis for the rows


class Starts(NamedTuple):
    """What starts some rows in equilibrium."""

    parameters: dict[tuple[str, str], Array]  # by instance and name; NaN for a row that needs no value
    warnings: dict[int, str]  # by row
    errors: dict[int, str]

    def applied_to(self, car: Car) -> Car:
        """The car of the first row, started."""
        if self.errors:
            raise InputError(self.errors[0])
        if self.warnings:
            warn(self.warnings[0])
        values: dict[str, dict[str, float]] = {}
        for (owner, name), column in self.parameters.items():
            values.setdefault(owner, {})[name] = float(column[0])
        return car.with_parameters(values) if values else car


_starts: dict[Any, Starts] = {}  # by the layout and the parameter values of a rig


def in_equilibrium(car: Car, curvature: float, backend: str = "native", on_build: OnBuild = None) -> Car:
    """The car, started in equilibrium on a path of this curvature. One that already is gets no further parameter."""
    layout, curvatures = layout_of(car), np.array([curvature], float)
    if refused := unstartable(layout, curvatures):
        return refused.applied_to(car)
    parameters = layout.parameters(car)
    key = layout, backend, curvature, *(tuple(values.items()) for values in parameters.values())
    if (starts := _starts.get(key)) is None:
        with layout.prepared(parameters, backend, on_build) as rig:
            starts = find_starts(partial(_probe_one, rig), rig.step, layout, car, curvatures)
        if len(_starts) >= REMEMBERED_STARTS:
            _starts.clear()
        if layout.is_built_in:  # a user's model may depend on more than its parameters
            _starts[key] = starts
    return starts.applied_to(car)


def _probe_one(rig: Rig, _rows: Rows, changes: Changes) -> Array:
    values: dict[str, dict[str, float]] = {"vehicle": {}, "driver": {}}
    for (owner, name), value in changes.items():
        values[owner][name] = value if isinstance(value, float) else value.item()
    return rig.read(**values)[..., None]


def unstartable(layout: Layout, curvatures: Array) -> Starts | None:
    """What the rows are told, if a user's vehicle lacks a variable that the search needs."""
    vehicle = layout.car["vehicle"]
    needed = (*READINGS, *list(UNKNOWNS)[1:], *FREE_ROLLING, "initial_yaw_rate") if vehicle.is_users else ()
    if not (missing := ", ".join(name for name in needed if name not in vehicle.ports)):
        return None
    problem = f"The class in vehicle.model lacks {missing}, so the car cannot be started in equilibrium."
    refusal = f"{problem} A turn needs that: derive the class from Vehicle."
    straight, turning = (np.flatnonzero(each).tolist() for each in (curvatures == 0, curvatures))
    return Starts({}, dict.fromkeys(straight, problem), dict.fromkeys(turning, refusal))


def find_starts(probe: Probe, step: float, layout: Layout, car: Car, curvatures: Array) -> Starts:
    """`step` is that of the probe. A parameter of the car's vehicle may be an array, with a value for each row."""
    search = _Search(probe, step, layout, car["vehicle"], curvatures)
    search.start(np.arange(len(curvatures)))
    # The side forces steer compliant wheels. They hardly change with that, so a few passes do.
    values = layout.parameters(car)["vehicle"]
    is_compliant = sum(np.abs(values.get(f"{axle}_steer_compliance", 0.0)) for axle in AXLES) > 0
    for _ in range(COMPLIANCE_PASSES):
        if len(rows := np.flatnonzero(is_compliant & search.is_started)):
            search.deflect(rows)
            search.start(rows)
    return search.starts()


class _Search:
    """The search for the starts of many rows, and what it has found so far."""

    def __init__(self, probe: Probe, step: float, layout: Layout, vehicle: Instance, curvatures: Array) -> None:
        self.probe, self.step, self.layout, self.vehicle, self.curvatures = probe, step, layout, vehicle, curvatures
        self.speeds = np.full(len(curvatures), vehicle.parameters["initial_speed"], float)
        self.unknowns = np.full((len(curvatures), len(UNKNOWNS)), np.nan)
        self.deflections: dict[tuple[str, str], Array] = {}
        self.is_crooked = np.zeros(len(curvatures), bool)
        self.errors: dict[int, str] = {}

    @property
    def is_started(self) -> Any:
        return ~np.isnan(self.unknowns[:, 0])

    def starts(self) -> Starts:
        yaw_rates = np.where(self.is_started, self.speeds * self.curvatures, np.nan)
        values = {**_as_changes(self.unknowns), ("vehicle", "initial_yaw_rate"): yaw_rates, **self.deflections}
        values["driver", "initial_sideslip"] = values["vehicle", "initial_sideslip"]
        warnings = dict.fromkeys(np.flatnonzero(self.is_crooked).tolist(), NOT_STRAIGHT)
        return Starts(values if self.is_started.any() else {}, warnings, self.errors)

    def start(self, rows: Rows) -> None:
        self.unknowns[rows], self.is_crooked[rows] = np.nan, False
        needs_start = self.curvatures[rows] != 0
        if len(straight := rows[~needs_start]):
            as_they_stand = self._accelerations(straight, _of_vehicle(FREE_ROLLING))
            needs_start[~needs_start] = ~(largest(as_they_stand) <= TOLERANCE)
        rows = rows[needs_start]
        self.unknowns[rows] = self._symmetric_postures(rows)
        self.errors |= dict.fromkeys(rows[~self.is_started[rows]].tolist(), NO_REST)
        rows = rows[self.is_started[rows]]
        self._run_straight(rows[self.curvatures[rows] == 0])
        self._turn(rows[self.curvatures[rows] != 0])

    def deflect(self, rows: Rows) -> None:
        """Steer the wheels of started rows by their side forces."""
        forces, vehicle = np.full((len(WHEELS), len(self.unknowns)), np.nan), self.vehicle.as_built_in()
        changes = {key: column[rows] for key, column in self.starts().parameters.items()}
        forces[:, rows] = self.probe(rows, changes)[-1, SIDE_FORCE]
        found = vehicle.front.deflection_under(*forces[:2]), vehicle.rear.deflection_under(*forces[2:])
        self.deflections = _of_vehicle(dict(zip(DEFLECTIONS, found, strict=True)))

    def _accelerations(self, rows: Rows, changes: Changes) -> Array:
        deflections = {key: column[rows] for key, column in self.deflections.items()}
        return accelerations(self.probe(rows, {**deflections, **changes}), self.step).T

    def _rolling(self, rows: Rows, unknowns: Array) -> Array:
        return self._accelerations(rows, {**_as_changes(unknowns), **_of_vehicle(FREE_ROLLING)})

    def _turning(self, share: float) -> Residual:
        yaw_rates = self.speeds * self.curvatures * share
        return lambda rows, unknowns: self._accelerations(
            rows, {**_as_changes(unknowns), ("vehicle", "initial_yaw_rate"): yaw_rates[rows]}
        )

    def _symmetric_postures(self, rows: Rows) -> Array:
        """Straight running with left and right exactly alike, or a car with locked rear wheels spins on rounding."""

        def mirrored(halves: Array) -> Array:
            return np.hstack([np.zeros((len(halves), 3)), halves[:, :2], np.repeat(halves[:, 2:], 2, axis=1)])

        def mean_residual(some: Rows, halves: Array) -> Array:
            found = self._rolling(some, mirrored(halves)).T
            return np.concatenate([found[[HEAVE, PITCH]], axle_means(found[TRAVEL]), axle_means(found[SPIN])]).T

        halves = solve_rows(mean_residual, rows, np.zeros((len(rows), len(SYMMETRIC))), LIMITS[SYMMETRIC])
        return np.where(np.isnan(halves[:, :1]), np.nan, mirrored(halves))

    def _run_straight(self, rows: Rows) -> None:
        """Keep the symmetric posture, unless side forces call for another and there is one."""
        if len(rows):
            rows = rows[~(largest(self._rolling(rows, self.unknowns[rows])) <= TOLERANCE)]
            whole = solve_rows(self._rolling, rows, self.unknowns[rows], LIMITS)
            self.is_crooked[rows] = has_failed = np.isnan(whole[:, 0])
            self.unknowns[rows[~has_failed]] = whole[~has_failed]

    def _turn(self, rows: Rows) -> None:
        """Solve for the turn at once or, if that fails, tighten it in stages from straight running."""
        if not len(rows):
            return
        straight, kinematic = self.unknowns.copy(), np.zeros_like(self.unknowns)
        # The steer and the sideslip of a slow car.
        kinematic[:, :2] = np.outer(self.curvatures * self.vehicle.as_built_in().wheelbase, [1, 0.5])
        for stages in (1, STAGES):
            self.unknowns[rows] = straight[rows]
            for stage in range(1, stages + 1):
                left = rows[self.is_started[rows]]
                guesses = self.unknowns[left] + kinematic[left] / stages
                self.unknowns[left] = solve_rows(self._turning(stage / stages), left, guesses, LIMITS)
            rows = rows[~self.is_started[rows]]
        own = ", ".join(dict.fromkeys(f"[{each.section}]" for each in self.layout.car.values() if each.is_users))
        hint = f" If it should, let the models in {own} start with their steady outputs, without a lag." if own else ""
        for row in rows.tolist():
            self.errors[row] = (
                f"The car cannot hold a steady turn of {1 / abs(self.curvatures[row]):.4g} m at "
                f"{self.speeds[row]:.4g} m/s on this surface. "
                f"Lower manoeuvre.lateral_acceleration or manoeuvre.speed, or widen the turn.{hint}"
            )


def _of_vehicle(values: Mapping[str, Any]) -> dict[tuple[str, str], Any]:
    return {("vehicle", name): value for name, value in values.items()}


def _as_changes(unknowns: Array) -> dict[tuple[str, str], Array]:
    steer, *others = unknowns.T
    return {("driver", "initial_steer"): steer, **_of_vehicle(dict(zip(list(UNKNOWNS)[1:], others, strict=True)))}
