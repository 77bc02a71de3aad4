import math

import numpy as np
import pytest

from brakebench.models.kit.model import advance
from brakebench.models.powertrain import Engine, Motor


def turning(model, omega, **values):
    drive = model(**{f"omega_{wheel}": omega for wheel in ("fl", "fr", "rl", "rr")}, **values)
    drive.initialise()
    advance(drive, 4)
    return drive


@pytest.mark.parametrize("model", [Engine, Motor])
@pytest.mark.parametrize(
    ("omega", "values", "torque"),
    [
        (10, {"throttle": 1}, 1700),
        (100, {"throttle": 1}, 800),
        (100, {"throttle": 0.5}, 400),
        (10, {"throttle": 1, "drive_torque_limit": 300}, 300),
        (10, {"throttle": 1, "in_gear": 0}, 0),
        (100, {}, 0),
    ],
)
def test_the_torque_follows_the_throttle_within_its_limits(model, omega, values, torque):
    assert sum(turning(model, omega, **values).drive_torque) == pytest.approx(torque, abs=0.01)


@pytest.mark.parametrize(("axle", "torques"), [(0, (850, 0)), (1, (0, 850)), (2, (255, 595))])
def test_open_differentials_share_the_torque(axle, torques):
    engine = turning(Engine, 10, throttle=1, driven_axle=axle, front_share=0.3)
    assert engine.drive_torque == pytest.approx(np.repeat(torques, 2))


@pytest.mark.parametrize(
    ("omega", "values", "torque"),
    [
        (20, {}, 1700),
        (100, {}, 70e3 / 0.9 / 100),
        (100, {"max_charge_power": 2e5}, 800),
        (100, {"max_charge_power": 0}, 0),
        (8 / 3.6 / 0.344, {}, 850),
        (1, {}, 0),
        (-20, {}, 0),
    ],
)
def test_regeneration_is_limited_by_the_motor_the_battery_and_the_speed(omega, values, torque):
    motor = turning(Motor, omega, motor_torque_request=-1e4, **values)
    assert (-motor.motor_torque, motor.motor_torque_available) == pytest.approx((torque, torque), abs=0.01)


def test_with_the_wheels_held_the_motor_swings_at_the_frequency_of_its_shafts():
    motor = Motor(throttle=1, shaft_damping=0, motor_lag=0)
    motor.initialise()
    torques = []
    for _ in range(3000):
        motor.step(1e-3)
        torques.append(motor.shaft_torque)
    rises = np.flatnonzero(np.diff(np.sign(np.array(torques) - 1700)) > 0) * 1e-3
    assert 2 * math.pi / np.diff(rises).mean() == pytest.approx(math.sqrt(15e3 / (0.045 * 9**2)), rel=2e-3)


@pytest.mark.parametrize(("stuck_at", "torque"), [(1, -1700), (5, 1700)])
def test_stuck_regeneration_brakes_fully_whatever_is_asked(stuck_at, torque):
    motor = turning(Motor, 20, throttle=1, motor_torque_request=500, faults_stuck_regeneration=stuck_at)
    assert motor.motor_torque == pytest.approx(torque)
