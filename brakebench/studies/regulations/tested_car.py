"""The car of a user's scenario, without what the test plan decides, and what its models cannot take."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...car.key_names import unknown_key
from ...car.settings import widening
from ...car.sources import ports_of
from ...errors import InputError, warn
from ...execution.checking import chooses_models
from ...scenario import Scenario
from .plan import Plan, expressions_in

# The beginnings of the keys that describe a run, and not the car.
OF_A_RUN = (
    "manoeuvre.", "phases", "road.", "faults.", "replay.", "simulation.hold", "simulation.max_time",
    "simulation.record_interval", "driver.type", "driver.model", "driver.fmu", "driver.ports", "driver.inputs",
    "driver.feet.", "hydraulics.braked_axles",
)  # fmt: skip


def is_of_a_run(key: str) -> bool:
    return key.startswith(OF_A_RUN) or key == "driver.steering"


def without(scenario: Scenario, keys: Iterable[str]) -> Scenario:
    dropped = set(keys)
    given = {key: value for key, value in scenario.given.items() if key not in dropped}
    origins = {key: file for key, file in scenario.origins.items() if key in given}
    return Scenario(scenario.name, given, origins, scenario.overridden - dropped)


def tested_car(scenario: Scenario, plan: Plan) -> Scenario:
    """The user is told of each setting that gives way, and of each value that the plan needs and the car lacks."""
    aside = [key for key in scenario.given if is_of_a_run(key)]
    if meant := [key for key in aside if scenario.is_meant(key)]:
        warn(f"The test plan gives the manoeuvre, driver, road and faults, so it sets aside {', '.join(meant)}.")
    car = without(scenario, aside)
    for key in filter(car.is_meant, car.given):
        if (setters := tests_that_set(key, plan)) and key != "controller.name":  # a test may switch that off
            where = "every test" if len(setters) == sum(bool(test.scenario) for test in plan.tests) else ""
            warn(f"The test plan overrides {key} in {where or ', '.join(setters)}. Its notes give its choices.")
    _check_keys(car, plan)
    try:
        missing = [key for key in plan.needs if car[key] is None]
    except InputError as error:
        raise InputError(f"{plan.path}: needs: {error}") from None
    if missing:
        asked = "; ".join(f"{key} ({car.known_keys[key].description.lower()})" for key in missing)
        raise InputError(f"{plan.title} needs what this car does not give: {asked}. Add that to its scenario.")
    return car


def _check_keys(car: Scenario, plan: Plan) -> None:
    """Refuse an unknown key, or a bad value that is no expression, before anything runs."""
    layers = {"scenario": plan.scenario, **{f"loads.{name}": values for name, values in plan.loads.items()}}
    layers |= {f"test '{test.name}': scenario": test.scenario for test in plan.tests}
    for place, values in layers.items():
        # A model that a plan puts in has keys of its own.
        chosen = tuple(f"{key.partition('.')[0]}." for key in values if chooses_models(key))
        for key, value in values.items():
            if (
                key not in car.known_keys
                and not key.startswith(("controller.", *chosen))
                and "vehicle.file" not in values
            ):
                raise InputError(f"{plan.path}: {place}: {unknown_key(key, car.known_keys)}")
            if key in car.known_keys and not any(expressions_in(value)):
                try:
                    car.known_keys[key].parse(value, plan.path.parent)
                except InputError as error:
                    raise InputError(f"{plan.path}: {place}: {key} {error}") from None


def tests_that_set(key: str, plan: Plan) -> list[str]:
    wider = set(widening(key))
    return [
        test.name
        for test in plan.tests
        for layers in [(plan.scenario, test.scenario, *(plan.loads[load] for load in test.loads if load))]
        if test.scenario and any(wider & layer.keys() for layer in layers)
    ]


def model_lacking(scenario: Scenario, key: str) -> str:
    """The name of a user's model that stands where a key would act, and that has no such parameter."""
    targets = {target.instance: target.parameter for target in scenario.lineup.targets.get(key, ())}
    for place in (place for place in scenario.lineup.places if place.is_users):
        parameter = targets.get(place.name) or place.subsystem.parameter_of_key.get(key)
        if parameter and parameter not in ports_of(source := place.source):
            return Path(source if isinstance(source, Path) else source.script or "").name
    return ""


def laid_over(scenario: Scenario, values: Mapping[str, Any], folder: Path) -> Scenario:
    """With a plan's values, which also displace those of one axle or wheel."""
    narrower = [key for key in scenario.given if not values.keys().isdisjoint(widening(key)[1:])]
    laid = (without(scenario, narrower) if narrower else scenario).with_values(values, folder)
    # A plan sets the same keys for every car, so it is no news that one of them has its usual value.
    return replace(laid, overridden=scenario.overridden & laid.given.keys() - values.keys())
