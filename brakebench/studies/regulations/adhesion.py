"""Evaluation functions for the grip that a car finds and uses, as in UN R13-H, Annexes 5 and 6.

z is the deceleration in g. Like the regulation, these take an axle's load from the car's data, and not from the run:

    load = static load ± z·weight·height/wheelbase,    more at the front and less at the rear
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...errors import InputError
from ...models.kit.declarations import WHEELS
from ...models.kit.operations import GRAVITY
from ...models.meter import MOVING
from ...models.meter.locks import is_locked
from ...models.vehicle.chassis import AXLES, Chassis

ROLLING_DRIVEN, ROLLING_FREE = 0.015, 0.010  # resistance per static load that is assumed for an unbraked axle

_MASS_KEYS = (
    *("mass", "wheelbase", "cg_distance", "cg_height", "wheel_radius", "payload", "payload_position", "payload_height"),
    *(f"{axle}.{name}" for axle in AXLES for name in ("unsprung_mass", "spring_rate")),
)


def braking_ratio(run: Any, high: float, low: float) -> float | None:
    """z, from the time that the car takes to slow from the speed `high` to `low`."""
    start, end = time_at_speed(run, high), time_at_speed(run, low)
    return None if start is None or end is None else (high - low) / (end - start) / GRAVITY


def time_at_speed(run: Any, speed: float) -> float | None:
    """When the car first slows through that speed."""
    speeds = run["speed"]
    rows = np.flatnonzero((speeds[:-1] > speed) & (speeds[1:] <= speed))
    if not len(rows):
        return None
    pair = [rows[0] + 1, rows[0]]
    return float(np.interp(speed, speeds[pair], run["time"][pair]))


def adhesion_coefficient(run: Any, axle: str, z: float) -> float:
    """k of the only axle that is braked, if that slows the car at z."""
    braked = _index(axle)
    static, other = _loads(run, 0.0), 1 - braked
    rolling = ROLLING_DRIVEN if run.scenario["vehicle.driven_axle"] in (AXLES[other], "all") else ROLLING_FREE
    return round(float((z * static.sum() - rolling * static[other]) / _loads(run, z)[braked]), 3)


def mean_adhesion(run: Any, k_front: float, k_rear: float, z: float) -> float:
    """k_M: the two axles' k, weighted with their loads at z."""
    return float(np.average([k_front, k_rear], weights=_loads(run, z)))


def adhesion_ratio(run: Any, axle: str, low: float, high: float, offset: float = 0.0) -> float | None:
    """The largest f/(z + offset) of an axle, for z from `low` to `high`, in a stop whose pedal force rises slowly."""
    z, used = _adhesion_curves(run, low, high)
    return float(np.max(used[_index(axle)] / (z + offset))) if len(z) else None


def rear_over_front(run: Any, low: float, high: float) -> float | None:
    """The largest f2/f1 in such a stop. Above 1, the rear would lock first on tires that grip alike."""
    z, (front, rear) = _adhesion_curves(run, low, high)
    return float(np.max(rear / front)) if len(z) else None


def _adhesion_curves(run: Any, low: float, high: float) -> tuple[Any, Any]:
    """z and each axle's f, its braking force over its load, until z passes `high`, a wheel locks or the car is slow."""
    forces = -np.array([run[f"fx_{wheel}"] for wheel in WHEELS]).reshape(2, 2, -1).sum(axis=1)
    z = forces.sum(axis=0) / _loads(run, 0.0).sum()
    locked = np.any([is_locked(run[f"slip_{wheel}"], run[f"omega_{wheel}"]) for wheel in WHEELS], axis=0)
    ended = np.logical_or.accumulate(locked | (z > high) | (run["speed"] < MOVING))
    # While a wheel runs down from its peak z falls again, and the forces no longer show the brakes' distribution.
    rows = ~ended & (z >= low) & (z >= np.maximum.accumulate(z))
    return z[rows], forces[:, rows] / _loads(run, z[rows])


def chassis_of(run: Any) -> Any:
    """The run's car at rest with its payload, from the data in its scenario."""
    car: Any = Chassis(**{key.replace(".", "_"): run.scenario[f"vehicle.{key}"] for key in _MASS_KEYS})
    car.settle()
    return car


def _loads(run: Any, z: Any) -> Any:
    """Of the front and of the rear axle."""
    car = chassis_of(run)
    moved = z * car.laden_mass * GRAVITY * car.laden_height / car.wheelbase
    return np.array([2 * car.front.static_load + moved, 2 * car.rear.static_load - moved])


def _index(axle: str) -> int:
    if axle not in AXLES:
        raise InputError(f"There is no axle '{axle}'. Give 'front' or 'rear'.")
    return AXLES.index(axle)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (braking_ratio, adhesion_coefficient, mean_adhesion, adhesion_ratio, rear_over_front)
}
