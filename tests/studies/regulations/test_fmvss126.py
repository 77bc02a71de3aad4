"""FMVSS 126 on whole cars: sound ones pass, and a planted defect fails its own clauses alone."""

import math

import numpy as np
import pytest

import brakebench as bb

pytestmark = pytest.mark.slow
CRITERIA = ("S5.2.1", "S5.2.2", "S5.2.3")


def check(controller, car="compact", **defect):
    return bb.check("fmvss126", None, controller, {"vehicle.preset": car, **defect}, jobs=1)


def verdicts(result):
    return [result.clauses[clause] for clause in CRITERIA]


@pytest.mark.parametrize("car", ["compact", "electric_suv"])
def test_a_car_of_today_passes_with_esc_and_with_margin(car):
    result = check("esc", car)
    assert verdicts(result) == ["pass"] * 3
    assert result.smallest_margins(1)[0].margin > 0.5
    assert [result.clauses[clause] for clause in ("S5.1", "S7.4", "S7.5")] == ["not simulated"] * 3

    (angle,) = (row.value for row in result.rows if row.clause == "S7.6.1")
    ramp = result.runs["scenarios/slow_steer-test_load-2.toml"]
    assert np.interp(0.3 * 9.81, -ramp["ay"], -ramp["steering_wheel"]) == pytest.approx(angle, rel=0.02)
    assert -ramp["ay"].min() / 9.81 == pytest.approx(0.5, abs=0.07)
    runs = [result.runs[row.scenario] for row in result.rows if row.clause == "S5.2.1"]
    series = [*np.arange(1.5 * angle, math.radians(269.9), angle / 2), math.radians(270)]
    dwells = [np.interp(2.5, run["time"], run["steering_wheel"]) for run in runs]
    assert dwells == pytest.approx([*-np.array(series), *series], abs=1e-3)
    assert {run.scenario["vehicle.payload"] for run in runs} == {168}
    assert not any(run["throttle"].any() for run in runs)


def test_less_rear_grip_without_esc_fails_stability_and_not_response():
    result = check(None, **{"tire.rear.tir.lmuy": 0.9})
    assert verdicts(result) == ["fail", "fail", "pass"]
    assert any("spun" in warning for row in result.failed for warning in row.warnings)


def test_a_sluggish_car_fails_response_alone():
    result = check("esc", **{"vehicle.steering_ratio": 30, "tire.front.tir.lmuy": 0.4})
    assert verdicts(result) == ["pass", "pass", "fail"]
