"""What `adaptive` learns of a car that it is told nothing about."""

import numpy as np
import pytest

import brakebench as bb
from brakebench.models.controllers.brake_gains import BrakeGains


def run(scenario, overrides):
    return bb.run(scenario, "adaptive", {"simulation.record": ["controller.*", "tire_fl.slip_peak"], **overrides})


@pytest.mark.parametrize("stiffness", [0.5, 1.0, 2.0])
def test_the_wheels_slip_follows_the_tires_peak(stiffness):
    result = run("wet", {"tire.tir.lkx": stiffness})
    settled = (result["time"] > 1) & (result["speed"] > 8)
    assert np.median(result["slip_fl"][settled] / result["tire_fl.slip_peak"][settled]) == pytest.approx(1, abs=0.4)
    assert result.metrics["efficiency"] > 0.95


@pytest.mark.parametrize("grade", [-0.2, 0.2])
def test_the_speed_estimate_holds_on_a_slope(grade):
    result = run("wet", {"road.grade": grade, "manoeuvre.start_time": 2})
    # Unlearned, this grade would put the estimate 2 m/s off in each second.
    learned = (result["time"] > 1) & (result["time"] < 3)
    assert np.abs(result["reference_speed"] - result["speed"])[learned].max() < 0.6
    assert result.metrics["efficiency"] > 0.95


def test_spinning_wheels_do_not_carry_the_estimate_away():
    phases = [{"throttle": 1, "until": {"time": 2}}, {"pedal_force": 500}]
    result = run(
        "snow", {"manoeuvre.speed": 8, "manoeuvre.start_time": 1, "vehicle.preset": "compact", "phases": phases}
    )
    assert result["slip_fl"].max() > 0.5
    spinning = result["slip_fl"] > 0.1
    assert np.abs(result["reference_speed"] - result["speed"])[spinning].max() < 0.3
    assert result.metrics["efficiency"] > 0.8


def test_no_wheel_is_released_to_show_the_speed():
    result = run("dry", {})
    cycling = (result["time"] > 0.6) & (result["speed"] > 5)
    for wheel in ("rl", "rr"):
        pressure = result[f"pressure_{wheel}"][cycling]
        assert pressure.min() > 0.3 * np.median(pressure)


def test_a_rough_road_is_recognised():
    even, rough = (run("dry", {"road.roughness": each})["controller.finder_road_roughness"] for each in (0, 256e-6))
    assert np.median(rough) > 2.5 * np.median(even)


def test_the_brakes_gain_is_learned_from_the_sum_of_the_wheels_equations():
    front, rear, inertia, dt = 6e-7, 1.2e-7, 0.006, 0.005
    gains = BrakeGains()
    gains.initialise()
    for time in np.arange(0, 4, dt):
        fronts, rears, tread = 1e6 * np.sin(31 * time), 2e6 * np.sin(47 * time), 40 * np.sin(19 * time)
        deceleration = 2 * front * fronts + 2 * rear * rears + 4 * inertia * tread
        gains.update([fronts, fronts, rears, rears], [tread] * 4, deceleration, dt)
    assert [gains.gain(0), gains.gain(2)] == pytest.approx([front / inertia, rear / inertia], rel=0.03)
