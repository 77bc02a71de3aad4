"""The controllers on tires, roads, wheels and cars that they were not tuned for, against `ideal` and locked wheels."""

from functools import cache

import numpy as np
import pytest

import brakebench as bb

pytestmark = pytest.mark.slow

SLIP_CONTROL = ("slip_pi", "sliding_mode")
FIXED_TARGET = ("threshold", *SLIP_CONTROL)
EVERY = ("bang_bang", *FIXED_TARGET, "adaptive")
OVER_LOCKED = {**dict.fromkeys(FIXED_TARGET, 1.12), "bang_bang": 1.15, "adaptive": 1.05}
SINGLE_SEATER = {
    "vehicle": {
        "mass": 310,
        "wheelbase": 1.6,
        "cg_distance": 0.83,
        "cg_height": 0.3,
        "wheel_inertia": 0.4,
        "roll_inertia": 32,
        "pitch_inertia": 105,
        "yaw_inertia": 135,
        **{
            axle: {"track": 1.2, "unsprung_mass": 10, "spring_rate": 26e3, "damper_rate": 1200}
            for axle in ("front", "rear")
        },
    },
    "brakes.front": {"piston_diameter": 0.035, "effective_radius": 0.088},
    "brakes.rear": {"piston_diameter": 0.025, "effective_radius": 0.08},
}
CASES = {
    "default": ("dry", {}),
    "snow tire": ("dry", {"tire.preset": "snow", "manoeuvre.speed": "50 km/h"}),
    "ice tire": ("dry", {"tire.preset": "ice", "manoeuvre.speed": "50 km/h"}),
    "soft tire": ("dry", {"tire.tir.lkx": 0.6}),
    "hard tire on a rough road": ("rough", {"vehicle.tire_stiffness": 3e5}),
    "grippy split": ("split", {"tire.tir.lmux": 1.4}),
    "single seater on split": ("split", SINGLE_SEATER),
    "light wheel": ("dry", {"vehicle.wheel_inertia": 0.6}),
    "lost front circuit": ("dry", {"faults.lost_circuit_front": 0}),
    "uphill": ("dry", {"road.grade": 0.2}),
}


@cache
def stop(case, controller):
    scenario, values = CASES[case]
    return bb.run(scenario, controller, values)


def distance_over(reference, case, controller):
    return stop(case, controller).metrics["stopping_distance"] / stop(case, reference).metrics["stopping_distance"]


@pytest.mark.parametrize("controller", EVERY)
@pytest.mark.parametrize("case", ["snow tire", "ice tire", "soft tire", "hard tire on a rough road", "uphill"])
def test_no_abs_is_much_worse_than_locked_wheels(case, controller):
    assert distance_over("none", case, controller) < OVER_LOCKED[controller]


@pytest.mark.parametrize("controller", [*FIXED_TARGET, "adaptive"])
@pytest.mark.parametrize("case", ["soft tire", "light wheel", "uphill"])
def test_nine_tenths_of_the_grip_are_used(case, controller):
    assert stop(case, controller).metrics["efficiency"] > 0.9


@pytest.mark.parametrize("controller", [*FIXED_TARGET, "adaptive"])
def test_a_hard_tire_on_a_rough_road_stops_no_later_than_when_locked(controller):
    assert distance_over("none", "hard tire on a rough road", controller) < 1.02


@pytest.mark.parametrize("controller", EVERY)
@pytest.mark.parametrize("case", ["grippy split", "single seater on split"])
def test_the_car_does_not_spin_on_split_friction(case, controller):
    assert stop(case, "none").metrics["max_sideslip"] > np.radians(90)
    assert stop(case, controller).metrics["max_sideslip"] < np.radians(5 if controller == "adaptive" else 20)


@pytest.mark.parametrize("controller", [*FIXED_TARGET, "adaptive"])
def test_the_rear_brakes_alone_come_close_to_the_bound(controller):
    assert distance_over("ideal", "lost front circuit", controller) < 1.08


@pytest.mark.parametrize("controller", [*FIXED_TARGET, "adaptive"])
def test_every_duty_is_a_pulse_of_two_milliseconds_or_more(controller):
    result = stop("default", controller)
    pulses = np.abs([result[f"command_{wheel}"] for wheel in bb.WHEELS]) * result.scenario["controller.period"]
    assert pulses[pulses > 0].min() > 1.999e-3


def test_adaptive_neither_overbrakes_nor_frees_a_rear_wheel():
    result = stop("default", "adaptive")
    braking = (result["time"] > 0.1) & (result["speed"] > 15 / 3.6)
    for wheel in ("rl", "rr"):
        pressure = result[f"pressure_{wheel}"][braking]
        assert result[f"slip_{wheel}"][braking].min() > -0.3
        assert pressure.min() > 0.25 * np.median(pressure)
