"""Efficiency and distance on a share of the cases. `benchmarks/controller_targets.py` runs them all."""

from random import Random
from statistics import mean

import pytest

import brakebench as bb

SLOWEST = {"dry": 80, "wet": 80, "snow": 50, "ice": 50}  # km/h; the hardest speed, since ABS has least time to settle
# The least efficiency of the empty sedan, and of any car.
TARGETS = {"threshold": (0.85, 0.80), "slip_pi": (0.93, 0.90), "sliding_mode": (0.93, 0.90), "ideal": (0.97, 0.96)}
HARD_CORNERS = [
    ("dry", 80, "van", 0, 1.1),
    ("dry", 130, "hatchback", 400, 1.1),
    ("wet", 80, "sedan", 400, 0.85),
    ("snow", 50, "van", 400, 1.1),
    ("ice", 50, "van", 400, 0.85),
]


def inner_case(surface):
    draw = Random(surface)
    car = draw.choice(["sedan", "hatchback", "van"])
    return surface, draw.randint(SLOWEST[surface], 130), car, draw.randint(0, 400), draw.randint(85, 110) / 100


def stops(controller, surface, speed, car="sedan", payload=0, friction=1):
    case = {
        "manoeuvre.speed": f"{speed} km/h",
        "vehicle.preset": car,
        "vehicle.payload": payload,
        "road.friction": friction,
    }
    return [bb.run(surface, controller, case | {"sensors.seed": seed}).metrics for seed in range(1, 6)]


def check(found, least_efficiency):
    assert mean(stop["efficiency"] for stop in found) >= least_efficiency
    assert all(stop["longest_lock"] == 0 and stop["stopping_distance"] for stop in found)


@pytest.mark.parametrize("surface", SLOWEST)
@pytest.mark.parametrize("controller", TARGETS)
def test_the_empty_sedan_reaches_its_efficiency_without_lock(controller, surface):
    check(stops(controller, surface, SLOWEST[surface]), TARGETS[controller][0])


@pytest.mark.slow
@pytest.mark.parametrize("case", [*HARD_CORNERS, *map(inner_case, ("dry", "wet", "snow"))], ids=str)
@pytest.mark.parametrize("controller", TARGETS)
def test_every_car_reaches_its_efficiency_without_lock(controller, case):
    check(stops(controller, *case), TARGETS[controller][1])


@pytest.mark.parametrize("controller", ["threshold", "slip_pi"])
def test_the_speed_estimate_lasts_through_the_longest_stop(controller):
    stop = bb.run("ice", controller, {"manoeuvre.speed": "130 km/h", "road.friction": 0.85}).metrics
    check([stop], TARGETS[controller][1])


def test_the_dry_stop_is_close_to_the_bound_and_does_not_pass_it():
    distance = {name: mean(stop["stopping_distance"] for stop in stops(name, "dry", 100)) for name in TARGETS}
    bound = distance["ideal"]
    assert bound < distance["threshold"] < 1.12 * bound
    assert bound < distance["slip_pi"] < 1.07 * bound
    assert bound < distance["sliding_mode"] < 1.07 * bound


@pytest.mark.parametrize("surface", SLOWEST)
def test_bang_bang_locks_no_wheel_and_beats_locked_wheels(surface):
    cycling, locked = (bb.run(surface, name).metrics for name in ("bang_bang", "none"))
    assert cycling["longest_lock"] == 0
    assert cycling["stopping_distance"] < locked["stopping_distance"] / 1.1


def test_on_ice_sliding_mode_does_not_stall_below_the_shortest_pulse():
    """The speed estimate fails at first here, which leaves the front brakes almost empty."""
    tire = {"mode": "load_dependent", "pdx1": 1.17, "pdx2": -0.1, "pcx1": 1.346, "pex1": -0.3, "pkx1": 6.92}
    tire |= dict.fromkeys(("pex2", "pex3", "pkx2", "pkx3", "phx1", "phx2"), 0) | {"relaxation_length": 0.161}
    valves = {"front.inlet_diameter": 5.52e-4, "front.outlet_diameter": 4e-4, "valve_lag": 0.0024}
    valves |= {"rear.inlet_diameter": 4.23e-4, "rear.outlet_diameter": 3.06e-4, "shortest_pulse": 0.002}
    case = {"tire": tire, "hydraulics": valves, "vehicle.wheel_inertia": 0.738, "road.friction": 0.0777}
    case |= {"manoeuvre.speed": 10.29, "manoeuvre.rise_time": 0.383, "sensors.delay": 0.003}
    locked = bb.run("dry", "none", case).metrics["stopping_distance"]
    for seed in range(1, 7):
        assert bb.run("dry", "sliding_mode", case | {"sensors.seed": seed}).metrics["stopping_distance"] < 1.12 * locked
