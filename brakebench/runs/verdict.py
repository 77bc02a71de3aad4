"""Whether a run was the test that was asked for, and whether the car stayed under control.

Each check is a condition on the meter's final readings and on what the scenario asked for. The conditions use only
arithmetic, `&` and `|`, so they hold for one run's numbers and for arrays of many runs alike.
"""

import math
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

from ..car.car import Car
from ..models.kit.declarations import NEVER
from ..models.kit.layout import slots
from ..models.kit.operations import maximum
from ..models.meter import NO_VALUE
from ..models.road import Road
from ..models.road.path import LANE_WIDTH
from ..models.vehicle import TIPPING_ANGLE
from ..scenario import Scenario

SPIN_ANGLE = math.radians(45)  # of sideslip: the car moves more sideways than forward
SPIN_HEADING = math.radians(20)  # a car that is thrown back or aside without turning has not spun
REACHED_SHARE = 0.95  # of a requested deceleration
CROSSED_SHARE = 0.05  # of the distance, that a wheel may spend on the other half of a split road
LONGEST_PUSH = 0.05  # s; a carcass that springs back pushes for less
NOTABLE_GRADE, NOTABLE_RISE = 0.005, 0.1  # rise over distance, and m; below either, a road is uneven and not sloping

Readings = Mapping[str, float]
Facts = Any  # a namespace of the meter's readings and the entries of `intent`


class Check(NamedTuple):
    applies: Callable[[Facts], Any]
    message: Callable[[Facts], str]
    of_one_stop: bool = False  # whether it says nothing of a run in phases


MARKS: dict[str, Callable[[Facts], Any]] = {
    "spun": lambda run: (run.max_drift_angle > SPIN_ANGLE) & (run.max_heading_error > SPIN_HEADING),
    "tipped": lambda run: run.max_tilt > TIPPING_ANGLE,
    "left its lane": lambda run: run.max_wheel_offset > LANE_WIDTH / 2,
}

CHECKS = (
    Check(
        MARKS["spun"],
        lambda run: (
            f"The car spun: its heading turned up to {math.degrees(run.max_heading_error):.0f}° from the path. "
            "Its figures are not those of a controlled stop."
        ),
    ),
    Check(MARKS["tipped"], lambda run: "The car tipped onto the model's outrigger. A real one would have overturned."),
    Check(
        lambda run: (run.applications == 0) & (run.stopped > 0) & (run.end_time == 0),
        lambda run: "The car starts at rest, so there is no stop. Give it a manoeuvre.speed, or phases that drive off.",
        of_one_stop=True,
    ),
    Check(
        lambda run: (run.applications == 0) & (run.end_time > 0),
        lambda run: (
            f"The pedal was never pressed in the run's {run.end_time:g} s, so there are no figures of braking. "
            "Give the manoeuvre a pedal force that begins within simulation.max_time."
        ),
        of_one_stop=True,
    ),
    Check(
        lambda run: run.stopped == 0,
        lambda run: f"The car had not stopped after {run.end_time:g} s. Brake harder, or raise simulation.max_time.",
        of_one_stop=True,
    ),
    Check(
        lambda run: run.applications > 1,
        lambda run: (
            f"The pedal was applied {run.applications:.0f} times. mfdd, efficiency and jerk_rms describe the last "
            f"application, from {run.application_speed * 3.6:.0f} km/h at t = {run.application_time:g} s. "
            f"stopping_distance and stopping_time count from the first, at t = {run.pedal_time:g} s."
        ),
        of_one_stop=True,
    ),
    Check(
        lambda run: (run.release_time < run.developed_end_time) & (run.mfdd < NO_VALUE),
        lambda run: (
            f"The pedal was released at t = {run.release_time:g} s, so mfdd, efficiency and jerk_rms include coasting. "
            "Hold it until the car has stopped."
        ),
        of_one_stop=True,
    ),
    Check(
        lambda run: (run.applications > 0) & (run.peak_deceleration < REACHED_SHARE * run.requested_deceleration),
        lambda run: (
            f"manoeuvre.deceleration asks for {run.requested_deceleration:.3g} m/s², and the car reached only "
            f"{run.peak_deceleration:.3g} m/s². The road or the brakes give no more, or the stop was over too soon."
        ),
        of_one_stop=True,
    ),
    Check(
        lambda run: (
            run.is_split
            & (run.crossed_distance > CROSSED_SHARE * run.end_distance)
            & (run.crossing_station < run.jump_distance)
        ),
        lambda run: (
            f"The wheels left their surfaces: for {run.crossed_distance:.3g} m of {run.end_distance:.3g} m, a wheel "
            "was on the other half of the split road. The figures are not those of a stop on split friction."
        ),
    ),
    Check(
        lambda run: (run.jump_distance < run.pedal_station) & (run.applications > 0),
        lambda run: (
            f"The jump in friction at road.jump_distance = {run.jump_distance:g} m was passed before braking, which "
            f"began with the front axle at {run.pedal_station:.1f} m. Move it further away, or brake sooner."
        ),
        of_one_stop=True,
    ),
    Check(
        lambda run: (run.furthest_station <= run.jump_distance) & (run.jump_distance < NEVER),
        lambda run: (
            f"The jump in friction at road.jump_distance = {run.jump_distance:g} m was never reached: the front axle "
            f"got to {run.furthest_station:.1f} m. Move it nearer, or start faster."
        ),
    ),
    Check(
        lambda run: run.has_bumps & (run.bumps_end < run.pedal_station - run.wheelbase) & (run.applications > 0),
        lambda run: (
            f"The bumps, which end at {run.bumps_end:g} m, were passed before braking, which began with the front "
            f"axle at {run.pedal_station:.1f} m. Raise road.bump_distance, or brake sooner."
        ),
        of_one_stop=True,
    ),
    Check(
        lambda run: run.has_bumps & (run.furthest_station <= run.bumps_start),
        lambda run: (
            f"The bumps at road.bump_distance = {run.bumps_start:g} m were never reached: the front axle got to "
            f"{run.furthest_station:.1f} m. Move them nearer, or start faster."
        ),
    ),
    Check(
        lambda run: run.last_fault_time >= run.end_time,
        lambda run: (
            f"The run was over at t = {run.end_time:g} s, before "
            + " and ".join(f"{key} = {time:g} s" for key, time in run.fault_times.items() if time >= run.end_time)
            + ". A fault at that time has no effect on the stop. Give an earlier time."
        ),
    ),
    Check(
        lambda run: run.pushing_time > LONGEST_PUSH,
        lambda run: (
            f"A tire pushed the car forward, with up to {run.pushing_force:.0f} N, while its wheel was braked or "
            "locked. No real tire does. Check that the tire's coefficients hold at the loads of this stop."
        ),
    ),
    Check(
        lambda run: (
            run.lacks_gravity & (abs(run.rise) > NOTABLE_RISE) & (abs(run.rise) > NOTABLE_GRADE * run.end_distance)
        ),
        lambda run: (
            f"The road slopes by {100 * run.rise / run.end_distance:.1f} % over the run, but gravity does not act "
            "along a slope. The figures are those of a level road. Give the slope as road.grade, and keep the road's "
            "heights level."
        ),
    ),
)


def intent(car: Car, scenario: Scenario) -> dict[str, Any]:
    """What the scenario asks for, as far as the checks need it."""
    given, vehicle = car["road"], car["vehicle"]

    def road(name: str) -> Any:
        """A user's road has a split, a jump or bumps only if it takes their parameters."""
        return given.parameters[name] if name in given.start_values else slots(Road)[name].variable.start

    height_sources = {source for port, source in vehicle.inputs.items() if port.startswith("road_height")}
    has_users_heights = any(car[source.partition(".")[0]].is_users for source in height_sources)
    fault_times = _fault_times(scenario)
    return {
        "requested_deceleration": scenario["manoeuvre.deceleration"] or 0.0,
        "has_phases": bool(scenario["phases"]),
        "wheelbase": scenario["vehicle.wheelbase"],
        "is_split": road("friction_left") != road("friction_right"),
        "jump_distance": road("jump_distance"),
        "has_bumps": (road("bump_height") != 0) & (road("bump_count") > 0),
        "bumps_start": road("bump_distance"),
        "bumps_end": road("bump_distance") + road("bump_count") * road("bump_length"),
        "fault_times": fault_times,
        "last_fault_time": maximum(-NEVER, *fault_times.values()),
        "lacks_gravity": has_users_heights and "external_force_x" not in vehicle.inputs,
    }


def _fault_times(scenario: Scenario) -> dict[str, float]:
    """The faults that are timed to happen. Their keys are those whose default is never."""
    keys: Any = scenario.known_keys
    faults = (name for name in scenario.given if name.startswith("faults."))
    return {name: scenario[name] for name in faults if keys[name].variable.start == NEVER and scenario[name] < NEVER}


def marks_of(readings: Mapping[str, float]) -> tuple[str, ...]:
    """The names in `MARKS` that apply to one run."""
    run = SimpleNamespace(**readings)
    return tuple(mark for mark, applies in MARKS.items() if applies(run))


def checks_of(has_phases: bool) -> list[Check]:
    return [check for check in CHECKS if not (check.of_one_stop and has_phases)]


def warnings_of(readings: Mapping[str, float], asked: Mapping[str, Any]) -> list[str]:
    """The warnings of one run that has ended. `asked` is its `intent`."""
    run = SimpleNamespace(**readings, **asked)
    return [check.message(run) for check in checks_of(run.has_phases) if check.applies(run)]
