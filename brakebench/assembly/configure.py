"""From a scenario to a car that is checked and ready to run."""

from ..car.building import car_of, check_car
from ..car.car import Car
from ..car.manoeuvre import course
from ..car.replay import log_in
from ..scenario import Scenario
from .equilibrium import in_equilibrium
from .logged_start import started_as_logged
from .rig import OnBuild
from .stability import check_step_stability


def configure(scenario: Scenario, backend: str = "python", on_build: OnBuild = None, *, check_step: bool = True) -> Car:
    """The scenario's car, in equilibrium. Bad input raises here, before the run.

    Both back ends find the same equilibrium. `python` compiles nothing. `native` is much faster, but may have to build
    FMUs, and tells `on_build` of each.
    """
    car = checked_car(scenario, check_step=check_step)
    if log := log_in(car):
        return started_as_logged(car, log, backend, on_build)
    return in_equilibrium(car, course(scenario).curvature, backend, on_build)


def checked_car(scenario: Scenario, *, check_step: bool = True) -> Car:
    """The scenario's car, before it is put in equilibrium."""
    car = car_of(scenario)
    check_car(car, scenario)
    if check_step:
        check_step_stability(car, lambda step: car_of(scenario.with_values({"simulation.step": step})))
    return car
