"""`adaptive` lets the motor brake in place of the friction brakes, and the driver does not feel it."""

import numpy as np
import pytest

import brakebench as bb

SUV = {"vehicle.preset": "electric_suv", "hydraulics.shortest_pulse": 0.002}
GENTLE = {"manoeuvre.deceleration": 0.2 * 9.81}


def brake_work(result):
    power = sum(result[f"torque_{wheel}"] * result[f"omega_{wheel}"] for wheel in bb.WHEELS)
    return (power[1:] * np.diff(result["time"])).sum()


def difference(result, plain):
    """The largest difference in deceleration at equal speeds, between 95 and 2 km/h."""
    speeds = np.linspace(95, 2, 1000) / 3.6
    first, second = (each["ax"][np.argmax(each["speed"][:, None] < speeds, axis=0)] for each in (result, plain))
    return np.abs(first - second).max()


@pytest.mark.parametrize(
    "case",
    [
        SUV | GENTLE,
        SUV | {"manoeuvre.pedal_force": 41},
        SUV | {"manoeuvre.pedal_force": 47, "vehicle.payload": 550},
        SUV | {"manoeuvre.pedal_force": 50, "brakes.pad_friction": 0.3},
        {"powertrain.type": "electric", "manoeuvre.pedal_force": 22, "hydraulics.shortest_pulse": 0.002},
    ],
    ids=str,
)
def test_at_a_fifth_of_g_most_energy_is_recovered_and_the_pedal_gives_the_same_deceleration(case):
    result, plain = (bb.run("dry", controller, case) for controller in ("adaptive", "none"))
    assert 0.8 < result.metrics["recovered_energy"] / brake_work(plain) < 0.9  # the motor's efficiency
    assert difference(result, plain) < 0.3


@pytest.mark.parametrize(
    "case",
    [
        {"manoeuvre.pedal_force": 41, "powertrain.max_charge_power": 30e3},
        {"manoeuvre.pedal_force": 35, "powertrain.lift_off_torque": 600},
        {"manoeuvre.pedal_force": 65},
    ],
    ids=str,
)
def test_friction_gives_what_the_motor_cannot(case):
    result, plain = (bb.run("dry", controller, SUV | case) for controller in ("adaptive", "none"))
    assert result.metrics["recovered_energy"] > plain.metrics["recovered_energy"] + 0.2 * brake_work(plain)
    assert difference(result, plain) < 0.3


@pytest.mark.parametrize(
    "case",
    [GENTLE, {}, {"powertrain.lift_off_torque": 800}, {"manoeuvre.deceleration": 1.1, "vehicle.driven_axle": "rear"}],
    ids=str,
)
def test_on_ice_regeneration_is_withdrawn_and_no_wheel_locks(case):
    result = bb.run("ice", "adaptive", SUV | case)
    assert result.metrics["longest_lock"] == 0
    assert np.abs(result["motor_torque"][(result["time"] > 2) & (result["speed"] > 15 / 3.6)]).max() < 10
    assert result.metrics["stopping_distance"] < bb.run("ice", "none", SUV).metrics["stopping_distance"]


def test_the_lift_off_torque_does_not_drag_the_wheels_down_on_ice():
    case = SUV | {"powertrain.lift_off_torque": 1500, "phases": [{"until": {"time": 5}}]}
    assert bb.run("ice", "none", case)["slip_rl"].min() < -0.7
    result = bb.run("ice", "adaptive", case)
    assert result["slip_rl"].min() > -0.25
    assert result["slip_rl"][1000:].min() > -0.1
    assert result["motor_torque"][1000:].min() < -300  # it tries again


def test_after_a_sensor_fault_the_friction_brakes_take_over():
    case = SUV | {"manoeuvre.pedal_force": 41}
    result, plain = bb.run("dry", "adaptive", case | {"faults.dead_sensor_fl": 3}), bb.run("dry", "none", case)
    assert result["motor_torque"][2900] < -1000
    assert np.abs(result["motor_torque"][3300:]).max() < 10
    assert result["ax"][3500:10000] == pytest.approx(plain["ax"][3500:10000], abs=0.1)


def test_each_of_several_applications_recovers_energy_and_the_drive_is_left_alone():
    phases = [
        {"name": "slow", "deceleration": 1.8, "until": {"speed": "30 km/h"}},
        {"name": "drive", "speed": "100 km/h", "until": {"speed": "99 km/h"}, "repeat": 3, "repeat_from": "slow"},
    ]
    result, plain = (bb.run("dry", controller, SUV | {"phases": phases}) for controller in ("adaptive", "none"))
    assert result["time"][-1] == pytest.approx(plain["time"][-1], rel=0.01)
    slowings = [phase["recovered_energy"] for phase in result.phases if phase["name"].startswith("slow")]
    assert len(slowings) == 3
    assert min(slowings) > 0.8 * brake_work(plain) / 3


def test_with_an_engine_gentle_braking_is_left_alone():
    result, plain = (
        bb.run("dry", controller, GENTLE | {"vehicle.preset": "compact"}) for controller in ("adaptive", "none")
    )
    assert result.metrics["stopping_distance"] == plain.metrics["stopping_distance"]
