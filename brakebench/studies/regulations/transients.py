"""Evaluation functions for how a car answers a change: the pedal, another surface, or the loss of regeneration."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # its parts load when they are first used

from ...models.kit.declarations import WHEELS
from ...models.meter import MOVING
from .adhesion import chassis_of, time_at_speed
from .stops import stretches

DIP = 0.03  # share of a brake's largest torque by which it must fall, to count as modulated
AVERAGING = 0.1  # s


def time_to_reach(run: Any, deceleration: float, since: float) -> float | None:
    """How long after the time `since` the deceleration gets there, as a mean over 0.1 s about each moment."""
    time, speed = run["time"], run["speed"]
    before, after = (np.interp(time + shift, time, speed) for shift in (-AVERAGING / 2, AVERAGING / 2))
    reached = time[(time >= since) & ((before - after) / AVERAGING >= deceleration)]
    return float(reached[0] - since) if len(reached) else None


def modulations(run: Any) -> int:
    """How often a front brake is relieved above 15 km/h, by its valves or by any other means; the larger count."""
    moving, counts = run["speed"] > MOVING, []
    for wheel in WHEELS[:2]:
        torque, dumps = run[f"torque_{wheel}"][moving], run[f"command_{wheel}"][moving] < 0
        counts += [
            len(scipy.signal.find_peaks(torque, prominence=DIP * torque.max(initial=0.0))[0]),
            np.sum(dumps[1:] > dumps[:-1]),
        ]
    return int(max(counts))


def longest_slide(run: Any, slip: float) -> float:
    """The longest time for which a wheel has more than this braking slip, above 15 km/h."""
    longest, time = 0.0, run["time"]
    for wheel in WHEELS:
        slides = (run[f"slip_{wheel}"] < -slip) & (run["speed"] > MOVING)
        starts, ends = stretches(slides).T
        longest = max(longest, np.max(time[ends - 1] - time[starts], initial=0.0))
    return float(longest)


def front_axle_at(run: Any, speed: float) -> float | None:
    """The `road.jump_distance` at which the front axle of this run would cross with that speed."""
    time = time_at_speed(run, speed)
    return None if time is None else float(np.interp(time, run["time"], run["x"])) + _axle_positions(run)[0]


def crossing_time(run: Any) -> float | None:
    """When a front wheel first meets another surface."""
    crossed = np.any([run[f"friction_{wheel}"] != run[f"friction_{wheel}"][0] for wheel in WHEELS[:2]], axis=0)
    return float(run["time"][crossed][0]) if crossed.any() else None


def boundary_clearance(run: Any) -> float:
    """How near the middle of a tire comes to a straight path's centre line; negative if it crosses."""
    clearances = []
    for axle, ahead in zip(("front", "rear"), _axle_positions(run), strict=True):
        middle = run["y"] + ahead * np.sin(run["yaw"])
        clearances.append(run.scenario[f"vehicle.{axle}.track"] / 2 * np.cos(run["yaw"]) - np.abs(middle))
    return float(np.min(clearances))


def made_up(run: Any, lost_at: float, delay: float) -> float | None:
    """The share of the motor's braking before the time `lost_at` that the friction brakes have added `delay` later."""
    time, friction = run["time"], np.sum([run[f"torque_{wheel}"] for wheel in WHEELS], axis=0)
    before, after = ((time > end - AVERAGING) & (time <= end) for end in (lost_at, lost_at + delay))
    if not before.any() or time[-1] < lost_at + delay or (lost := -run["motor_torque"][before].mean()) <= 0:
        return None
    return float((friction[after].mean() - friction[before].mean()) / lost)


def _axle_positions(run: Any) -> tuple[float, float]:
    """Of the front and the rear axle, ahead of the centre of gravity."""
    car = chassis_of(run)
    return float(car.front.position), float(car.rear.position)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        time_to_reach,
        modulations,
        longest_slide,
        front_axle_at,
        crossing_time,
        boundary_clearance,
        made_up,
    )
}
