"""What a report is about, in words: the car, its load, its valve and its controller."""

from collections.abc import Collection, Iterable
from pathlib import PurePath
from typing import Any

from ..car.key_types import Number
from ..car.vehicle import VEHICLES
from ..results.plots.display import controller_label, shown
from ..scenario import Scenario

_VALVE_SETTINGS = {
    "limiting": ("knee",),
    "proportioning": ("knee", "slope"),
    "load_sensing": ("knee", "slope", "travel_gain"),
    "inertia": ("threshold", "slope"),
}
_TOPICS = {"vehicle.payload": "Load", "vehicle.": "Car", "valve.": "Valve", "controller.": "Controller"}  # by key


def subject_of(scenarios: Iterable[Scenario], varied: Collection[str] = ()) -> dict[str, str]:
    """The `about` of an `Opening`. A study gives the `varied` keys other values than the scenarios have."""
    scenarios = list(scenarios)
    labels = {
        "Car": [car_label(each) for each in scenarios],
        "Load": [_load_label(each) for each in scenarios],
        "Valve": [_valve_label(each) for each in scenarios],
        "Controller": [controller_label(each["controller.name"], short=True) for each in scenarios],
    }
    about = {topic: listed(texts, 6, "; ") for topic, texts in labels.items()}
    topics = {key: next((topic for start, topic in _TOPICS.items() if key.startswith(start)), "") for key in varied}
    for topic in about:
        if keys := [key for key in varied if topics[key] == topic]:
            about[topic] = "varied" if "vehicle.payload" in keys else f"{about[topic]} (varied: {listed(keys, 4)})"
    return about


def listed(names: Iterable[str], most: int = 20, separator: str = ", ") -> str:
    """Each name once, and a count of those beyond the `most`."""
    names = list(dict.fromkeys(filter(None, names)))
    return separator.join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def car_label(scenario: Scenario) -> str:
    """The car without its load."""
    if scenario["vehicle.fmu"]:
        return PurePath(scenario["vehicle.fmu"]).name
    # With another mass or wheelbase it is the user's own car, and only starts from the preset.
    preset = scenario["vehicle.preset"]
    is_own = any(f"vehicle.{name}" in scenario.given for name in ("mass", "wheelbase"))
    name = f"based on the {preset}" if is_own else f"{preset} ({VEHICLES[preset]})"
    if file := scenario.origins.get("vehicle.mass"):
        name = PurePath(file).name
    electric = ", electric" * (scenario["powertrain.type"] == "electric" and not name.startswith("electric"))
    return f"{name}{electric}, {scenario['vehicle.mass']:.0f} kg"


def key_text(scenario: Scenario, name: str, value: Any) -> str:
    """A key's value, in the unit that is shown."""
    key: Any = scenario.known_keys.get(name)
    if not isinstance(key, Number) or isinstance(value, list):
        return str(value)
    unit, factor, offset = shown(key.variable.unit)
    if key.variable.unit in ("m3", "K"):  # a road's roughness is no volume, and a key in K may be a difference
        unit, factor, offset = key.variable.unit.replace("3", "³"), 1.0, 0.0
    return (
        f"{value * factor + offset:.10g}" if key.variable.integer else f"{value * factor + offset:.6g} {unit}".strip()
    )


def _load_label(scenario: Scenario) -> str:
    return f"{payload:g} kg of payload" if (payload := scenario["vehicle.payload"]) else "no payload"


def _valve_label(scenario: Scenario) -> str:
    if file := scenario.given.get("valve.fmu"):
        return PurePath(file).name
    keys = {name: f"valve.{name}" for name in _VALVE_SETTINGS.get(scenario["valve.type"], ())}
    settings = (f"{name} {key_text(scenario, key, scenario[key])}" for name, key in keys.items())
    return ", ".join([scenario["valve.type"], *settings])
