"""A controller is told what an ECU is calibrated with, and that follows nothing but the empty car."""

import pytest

import brakebench as bb
from brakebench.car.building import car_of
from brakebench.scenario.stored import resolved_values

SOURCE = """
from brakebench import Controller, parameter

class Calibrated(Controller):
    wheelbase: float = parameter(1, "mm")
    steering_ratio: float = parameter(1)
    nominal_mass: float = parameter(1, "kg")
    nominal_understeer: float = parameter(0, "rad.s2/m")
    driven_axle: float = parameter(9)
"""
COMPACT = {"vehicle.preset": "compact"}


@pytest.fixture
def scenario_with(tmp_path):
    (tmp_path / "calibrated.py").write_text(SOURCE)
    return lambda case: bb.load_scenario("dry", tmp_path / "calibrated.py", COMPACT | case)


def told(scenario):
    return dict(car_of(scenario)["controller"].start_values)


def test_a_users_controller_gets_the_cars_values_in_its_own_units(scenario_with):
    values = told(scenario_with({}))
    del values["wheel_radius"]
    understeer = 0.2 / (22 * 9.81) + 0.6 * 1350 * 1.92e-6  # 60 % on the front axle, which yields 0.11 deg/kN
    expected = {"wheelbase": 2640, "steering_ratio": 15, "nominal_mass": 1350, "driven_axle": 0}
    assert values == pytest.approx(expected | {"nominal_understeer": understeer}, rel=1e-3)


def test_the_calibration_follows_neither_tire_nor_road_nor_load(scenario_with):
    other = {"vehicle.payload": 400, "road.surface": "snow", "tire.rear.tir.lky": 0.7, "tire.tir.lmuy": 0.8}
    assert told(scenario_with(other)) == told(scenario_with({}))


def test_a_value_that_the_scenario_sets_holds_and_only_that_one_is_stored(scenario_with):
    scenario = scenario_with({"controller.nominal_mass": 1500})
    assert told(scenario)["nominal_mass"] == 1500
    stored = resolved_values(scenario)
    assert stored["controller.nominal_mass"] == 1500
    assert "controller.wheelbase" not in stored
