"""The functions for adhesion, on traces of a rigid car whose answers are known."""

import numpy as np
import pytest

from brakebench import InputError, load_scenario
from brakebench.studies.regulations import adhesion

KMH, G = 1 / 3.6, 9.81
CAR = {"vehicle.mass": 1000, "vehicle.wheelbase": 2.5, "vehicle.cg_distance": 1.0, "vehicle.cg_height": 0.5}
WEIGHT = 1000 * G  # of which the front has 0.6, and gains 0.2 for each g


class Run(dict):
    def __init__(self, values=None, **signals):
        super().__init__(signals)
        self.scenario = load_scenario("dry", overrides=CAR | (values or {}))


def ramp(rear_share, top=1.0, lock_at=np.inf):
    z = np.linspace(0, top, 1001)
    run = Run(speed=np.full_like(z, 20.0))
    for wheel in ("fl", "fr", "rl", "rr"):
        run[f"fx_{wheel}"] = -z * WEIGHT / 2 * (rear_share if wheel[0] == "r" else 1 - rear_share)
        run[f"slip_{wheel}"] = np.where((z > lock_at) & (wheel == "fr"), -1.0, -0.02)
        run[f"omega_{wheel}"] = np.full_like(z, 50.0)
    return run


def test_braking_ratio_has_the_regulations_constants():
    time = np.arange(0, 5, 0.13)
    run = Run(time=time, speed=(55 - 10 * time) * KMH)
    assert adhesion.braking_ratio(run, 40 * KMH, 20 * KMH) == pytest.approx(0.566 / 2, rel=1e-3)
    assert adhesion.braking_ratio(run, 45 * KMH, 15 * KMH) == pytest.approx(0.849 / 3, rel=1e-3)
    assert adhesion.braking_ratio(run, 60 * KMH, 20 * KMH) is None
    assert adhesion.braking_ratio(run, 40 * KMH, 1 * KMH) is None


@pytest.mark.parametrize(
    ("driven", "front", "rear"), [("front", 0.010, 0.015), ("rear", 0.015, 0.010), ("all", 0.015, 0.015)]
)
def test_k_takes_off_the_other_axles_rolling_resistance(driven, front, rear):
    run = Run({"vehicle.driven_axle": driven})
    assert adhesion.adhesion_coefficient(run, "front", 0.5) == round((0.5 - front * 0.4) / 0.7, 3)
    assert adhesion.adhesion_coefficient(run, "rear", 0.25) == round((0.25 - rear * 0.6) / 0.35, 3)
    with pytest.raises(InputError, match="no axle 'both'"):
        adhesion.adhesion_coefficient(run, "both", 0.5)


def test_mean_adhesion_weights_with_the_dynamic_loads():
    assert adhesion.mean_adhesion(Run(), 0.8, 0.9, 0.5) == pytest.approx(0.7 * 0.8 + 0.3 * 0.9)
    laden = Run({"vehicle.payload": 1000, "vehicle.payload_position": 0.8})
    assert adhesion.mean_adhesion(laden, 0.8, 0.9, 0.0) == pytest.approx(0.4 * 0.8 + 0.6 * 0.9)


def test_curves_of_a_fixed_distribution():
    run = ramp(0.3)
    assert adhesion.rear_over_front(run, 0.15, 0.8) == pytest.approx((0.3 / 0.24) / (0.7 / 0.76), rel=2e-3)
    assert adhesion.rear_over_front(run, 0.15, 0.5) == pytest.approx(1, rel=2e-3)
    assert adhesion.adhesion_ratio(run, "rear", 0.15, 0.8) == pytest.approx(0.3 / 0.24, rel=2e-3)
    assert adhesion.adhesion_ratio(run, "front", 0.15, 0.8) == pytest.approx(0.7 / 0.63, rel=2e-3)
    assert adhesion.adhesion_ratio(run, "rear", 0.1, 0.5, 0.04) == pytest.approx(0.5 / 0.54, rel=2e-3)


def test_curves_end_at_a_lock_and_give_nothing_outside_the_range():
    assert adhesion.rear_over_front(ramp(0.3, lock_at=0.5), 0.15, 0.8) == pytest.approx(1, rel=2e-3)
    assert adhesion.rear_over_front(ramp(0.3, top=0.1), 0.15, 0.8) is None
    assert adhesion.adhesion_ratio(ramp(0.3, top=0.1), "rear", 0.15, 0.8) is None
