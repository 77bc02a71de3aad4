"""The functions for jumps, split friction and regeneration, on traces whose answers are known."""

import numpy as np
import pytest

from brakebench import load_scenario
from brakebench.studies.regulations import transients

WHEELS = ("fl", "fr", "rl", "rr")
TIME = np.arange(4001) / 1000
CAR = {"wheelbase": 2.5, "cg_distance": 1.0, "front": {"track": 1.6}, "rear": {"track": 1.4}}


class Run(dict):
    """A signal that ends in _ is given to all four wheels."""

    def __init__(self, **signals):
        self.scenario = load_scenario("dry", overrides={"vehicle": CAR})
        for name, values in {"time": TIME, "speed": 20.0, **signals}.items():
            for each in [name + wheel for wheel in WHEELS] if name.endswith("_") else [name]:
                self[each] = values + 0 * TIME


def test_time_to_reach_a_rising_deceleration():
    run = Run(speed=40 - 2 * TIME**2)  # 4 m/s² more in each second
    assert transients.time_to_reach(run, 6, 0.5) == pytest.approx(1, abs=0.002)
    assert transients.time_to_reach(run, 6, 2) == 0
    assert transients.time_to_reach(run, 20, 0) is None


def test_a_spike_does_not_count_as_reached():
    assert transients.time_to_reach(Run(speed=20 - 0.1 * (TIME > 1)), 6, 0) is None


def test_modulations_are_dumps_or_dips_of_a_front_brake():
    wave, steady = np.sin(2 * np.pi * TIME), {"torque_": 1000, "command_": 1}
    assert transients.modulations(Run(**steady, command_fr=wave + 0.5)) == 4
    assert transients.modulations(Run(**steady, torque_fl=1000 + 100 * wave)) == 4
    assert transients.modulations(Run(**steady, torque_fl=1000 + 5 * wave, command_rl=wave)) == 0
    assert transients.modulations(Run(**steady, command_fr=wave, speed=3)) == 0


def test_longest_slide_is_that_of_one_wheel_above_15_kmh():
    slips = {
        "slip_": 0,
        "slip_fl": -0.6 * (TIME <= 0.3),
        "slip_rr": -0.7 * ((TIME >= 0.2) & (TIME <= 0.4) | (TIME >= 3)),
    }
    assert transients.longest_slide(Run(**slips), 0.5) == pytest.approx(1)
    assert transients.longest_slide(Run(**slips, speed=20 - 6 * TIME), 0.5) == pytest.approx(0.3)
    assert transients.longest_slide(Run(**slips), 0.8) == 0


def test_the_place_and_the_time_of_a_crossing():
    run = Run(speed=20 - 4 * TIME, x=20 * TIME - 2 * TIME**2, friction_=1, friction_fr=1 - 0.5 * (TIME >= 1.5))
    assert transients.front_axle_at(run, 12) == pytest.approx((20**2 - 12**2) / 8 + 1)
    assert transients.front_axle_at(run, 25) is None
    assert transients.crossing_time(run) == 1.5
    assert transients.crossing_time(Run(friction_=1)) is None


@pytest.mark.parametrize(
    ("y", "yaw", "clearance"),
    [(0, 0, 0.7), (-0.9, 0, -0.2), (0.3, 0.1, 0.8 * np.cos(0.1) - 0.3 - np.sin(0.1)), (0.3, -0.1, 0.2468)],
)
def test_boundary_clearance_is_that_of_the_nearest_tire(y, yaw, clearance):
    assert transients.boundary_clearance(Run(y=y, yaw=yaw)) == pytest.approx(clearance, abs=1e-4)


def test_friction_makes_up_for_the_motor():
    run = Run(motor_torque=-800.0 * (TIME <= 1), torque_=50 + 100 * (TIME > 1.5) + 80 * (TIME > 2.5))
    assert transients.made_up(run, 1, 1) == pytest.approx(0.5)
    assert transients.made_up(run, 1, 3) == pytest.approx(0.9)
    assert transients.made_up(run, 1, 4) is None
    assert transients.made_up(run, 2, 1) is None
