"""The comparison is fair: only the bound is told the truth, and nobody is told the conditions."""

import pytest

import brakebench as bb
from brakebench.assembly.configure import configure
from brakebench.assembly.wiring import wire
from brakebench.car.controller import CALIBRATION
from brakebench.models.controllers.catalogue import CONTROLLERS
from brakebench.scenario import built_in_scenarios

MEASURED = {*(f"wheel_speed_{wheel}" for wheel in bb.WHEELS), "ax", "ay", "yaw_rate", "steer", "pressure_master"}
TRUE = {"speed", *(f"{name}_{wheel}" for name in ("slip", "slip_peak") for wheel in bb.WHEELS)}


@pytest.mark.parametrize("controller", CONTROLLERS)
def test_only_the_bound_is_wired_to_anything_but_the_sensors(controller):
    scenario = bb.load_scenario("dry", controller)
    system = wire(configure(scenario), scenario).system
    sources = {
        into.variable: link.source for into, link in system.connections.items() if into.component == "controller"
    }
    assert set(sources) == MEASURED | (TRUE if controller == "ideal" else set())
    assert all(sources[name] == ("sensors", f"measured_{name}") for name in MEASURED)


@pytest.mark.parametrize("controller", CONTROLLERS)
@pytest.mark.slow
def test_the_calibration_is_all_that_a_controller_is_told_of_car_and_road(controller):
    cases = [(name, {}) for name in built_in_scenarios()]
    cases += [
        ("dry", {"vehicle.preset": car, "vehicle.payload": 400, "road.friction": 0.85}) for car in ("hatchback", "van")
    ]
    for name, case in cases:
        scenario = bb.load_scenario(name, controller, case)
        assert configure(scenario)["controller"].parameters.keys() <= CALIBRATION.keys()
