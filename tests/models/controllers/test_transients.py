"""Changes of surface, split friction and a turn, and the rules by which `threshold` keeps the car stable."""

import numpy as np
import pytest

import brakebench as bb

LADEN_VAN = {"vehicle.preset": "van", "vehicle.payload": 400, "road.friction": 0.85, "sensors.seed": 4}
CASES = [
    *(pytest.param("threshold", {"sensors.seed": seed}, id=f"threshold-{seed}") for seed in (1, 2, 3)),
    pytest.param("threshold", LADEN_VAN, id="threshold-van"),
    pytest.param("slip_pi", {}, id="slip_pi"),
    pytest.param("sliding_mode", {}, id="sliding_mode"),
]
each_case = pytest.mark.parametrize(("controller", "case"), CASES)


def jump_row(result):
    """Where the front wheels reach the second surface. The ABS must be at work by then."""
    row = np.flatnonzero(np.diff(result["friction_fl"]))[0] + 1
    assert result["command_fl"][:row].min() < 0
    return row


@each_case
def test_a_lock_is_short_when_friction_drops(controller, case):
    result = bb.run("jump_down", controller, case)
    assert result["speed"][jump_row(result)] > 10
    assert result.metrics["longest_lock"] <= 0.3


@each_case
def test_deceleration_returns_within_a_second_when_friction_rises(controller, case):
    result, level = bb.run("jump_up", controller, case), bb.run("dry", controller, case).metrics["mfdd"]
    row = jump_row(result)
    within_a_second = -result["ax"][row : row + 1000]
    assert within_a_second[0] < 0.3 * level
    assert np.convolve(within_a_second, np.ones(50) / 50, "valid").max() >= 0.8 * level


@each_case
def test_the_car_keeps_its_lane_on_split_friction(controller, case):
    stop = bb.run("split", controller, case).metrics
    assert stop["max_lateral_offset"] < 1
    assert stop["first_lock"] is None


@each_case
def test_the_car_does_not_slide_in_a_turn(controller, case):
    stop = bb.run("turn", controller, case).metrics
    assert stop["max_sideslip"] < np.radians(5)
    assert stop["max_lateral_offset"] < 1


def test_without_abs_the_car_leaves_the_turn_and_spins_on_split_friction():
    assert bb.run("turn", "none").metrics["max_lateral_offset"] > 2
    assert bb.run("split", "none").metrics["max_sideslip"] > np.radians(45)


def test_select_low_brakes_the_rear_wheel_on_asphalt_like_that_on_snow():
    def rear_ratio(controller):
        result = bb.run("split", controller)
        return np.median(result["pressure_rr"][500:1500]) / np.median(result["pressure_rl"][500:1500])

    assert rear_ratio("threshold") == pytest.approx(1, abs=0.2)
    assert rear_ratio("slip_pi") > 3


def test_the_yaw_moment_builds_up_at_its_rate():
    def difference(rate):
        result = bb.run("split", "threshold", {"controller.yaw_pressure_rate": rate})
        return (result["pressure_fr"] - result["pressure_fl"])[100:1500]

    slope = np.polyfit(np.arange(1000) * 1e-3, difference(2e6)[400:], 1)[0]
    assert slope == pytest.approx(2e6, rel=0.25)
    assert difference(1e9)[:500].mean() > 2 * difference(2e6)[:500].mean()


@pytest.mark.parametrize("controller", ["bang_bang", "threshold", "slip_pi", "sliding_mode", "ideal"])
def test_gentle_braking_is_left_to_the_driver(controller):
    result = bb.run("dry", controller, {"manoeuvre.deceleration": 4, "manoeuvre.speed": "60 km/h"})
    assert all((result[f"command_{wheel}"] == 1).all() for wheel in bb.WHEELS)


@pytest.mark.parametrize(
    ("controller", "road", "grade", "speed"),
    [("threshold", "dry", 0.3, 4), ("adaptive", "dry", -0.2, 20), ("adaptive", "wet", 0.2, 25), ("esc", "dry", 0.1, 5)],
)
def test_a_car_that_has_stopped_on_a_slope_keeps_its_brakes(controller, road, grade, speed):
    result = bb.run(road, controller, {"road.grade": grade, "manoeuvre.speed": speed, "simulation.hold": 8})
    assert np.ptp(result["x"][-8000:]) < 0.1
    assert all((result[f"command_{wheel}"][-7000:] == 1).all() for wheel in bb.WHEELS)
