"""Sorts the straight stops into classes, to show where a controller is weakest."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .population import GRIPS
from .result import IDEAL, Robustness, percentile
from .series import Series

JUDGED_PERCENTILE = 90
FEWEST_STOPS = 20  # in a class that is named as a weakness


class Aspect(NamedTuple):
    name: str  # of a trait or a key
    edges: Sequence[float]  # between the classes, in SI
    labels: Sequence[str]


def _ranges(name: str, edges: Sequence[float], unit: str, factor: float = 1.0) -> Aspect:
    between = (f"{low:g} to {high:g} {unit}" for low, high in pairwise(edges))
    labels = [f"under {edges[0]:g} {unit}", *between, f"{edges[-1]:g} {unit} or more"]
    return Aspect(name, [edge / factor for edge in edges], labels)


_SURFACES = sorted(GRIPS, key=lambda name: GRIPS[name].friction)
ASPECTS = {
    "Tire's peak": Aspect(
        "peak_slip",
        (0.06, 0.12, 0.24, 1),
        ("under 6 % slip", "6 to 12 % slip", "12 to 24 % slip", "24 % slip or more", "none"),
    ),
    "Locked friction": _ranges("locked", (70, 85), "% of the peak", 100),
    "Road": Aspect("friction", [GRIPS[name].friction[0] for name in _SURFACES[1:]], _SURFACES),
    "Speed": _ranges("manoeuvre.speed", (50, 70, 100), "km/h", 3.6),
    "Roughness": Aspect("road.roughness", (1e-12, 32e-6, 128e-6), ("even", "class A", "class B", "class C")),
    "Grade": Aspect("road.grade", (0, 1e-12), ("downhill", "level", "uphill")),
    "Wheel inertia": _ranges("vehicle.wheel_inertia", (0.8, 1.4, 2.5), "kg·m²"),
    "Valves": Aspect("hydraulics.shortest_pulse", (1e-12,), ("any duty", "pulses of 2 ms or more")),
    "Sensor delay": Aspect("sensors.delay", (0.0015, 0.0035), ("1 ms", "2 or 3 ms", "4 or 5 ms")),
}


class StopClass(NamedTuple):
    aspect: str
    label: str
    members: NDArray[np.bool_]  # among the straight stops


def classes_of(result: Robustness) -> list[StopClass]:
    """The classes of each aspect in which the stops differ."""
    found = _classes(result.references[IDEAL].series)
    return [each for each in found if each.members.any() and not each.members.all()]


def _classes(series: Sequence[Series]) -> Iterator[StopClass]:
    cars = np.repeat([each.car for each in series], [len(each) for each in series])
    yield from (StopClass("Car", car, cars == car) for car in dict.fromkeys(cars.tolist()))
    drawn = [{**each.columns, **each.traits} for each in series]
    for title, (name, edges, labels) in ASPECTS.items():
        if all(name in each for each in drawn):
            places = np.digitize(np.concatenate([each[name] for each in drawn]), edges)
            yield from (StopClass(title, label, places == place) for place, label in enumerate(labels))


def weakest(result: Robustness, controller: str, count: int = 3) -> list[tuple[StopClass, float]]:
    """The classes whose distance over `ideal`'s is largest at `JUDGED_PERCENTILE`, with that; one for each aspect."""
    excess = result.excess(controller)
    found: dict[str, tuple[StopClass, float]] = {}
    large = (each for each in classes_of(result) if each.members.sum() >= FEWEST_STOPS)
    figures = [(each, percentile(excess[each.members], JUDGED_PERCENTILE)) for each in large]
    for each, figure in sorted(figures, key=lambda pair: -pair[1]):
        found.setdefault(each.aspect, (each, figure))
    return list(found.values())[:count]
