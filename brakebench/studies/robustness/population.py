"""A seeded population of straight stops, which differ in load, wheels, brakes, tire, road, sensors and valves."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.road.road import DRY_FRICTION
from ...models.tire.magic_formula import STIFFNESS_EXPONENT
from ...scenario import Scenario

Array = NDArray[np.float64]

# Every stop has these keys. With them, the tire's curve follows from four numbers.
FIXED_KEYS = {
    "tire.mode": "load_dependent",
    "tire.pdx1": DRY_FRICTION,
    "tire.pdx2": -0.1,
    **dict.fromkeys(("tire.pex2", "tire.pex3", "tire.pkx2", "tire.pkx3", "tire.phx1", "tire.phx2"), 0.0),
}


class Grip(NamedTuple):
    share: float  # of the stops
    friction: tuple[float, float]  # at the tire's peak
    speed: tuple[float, float]  # km/h


GRIPS = {
    "dry": Grip(0.4, (0.9, 1.3), (50, 130)),
    "wet": Grip(0.3, (0.45, 0.9), (50, 120)),
    "snow": Grip(0.2, (0.18, 0.45), (40, 80)),
    "ice": Grip(0.1, (0.09, 0.18), (30, 50)),
}
PEAK_SLIP, LOCKED_SHARE, CURVATURE = (0.03, 0.4), (0.55, 1.0), (-0.5, 0.9)
WITHOUT_PEAK = 0.1  # of the tires; they have 95 % of their friction at the slip that was drawn for the peak
ROUGH, ROUGHNESS = 0.5, (16e-6, 256e-6)  # the share of roads that are uneven, and ISO 8608's classes A to C
SLOPING, GRADE = 0.25, 0.1  # likewise; no grade is steeper than a third of a locked wheel's friction

# These are drawn as multiples of the car's own value. Keys in one entry share their factor.
FACTORS = {
    ("vehicle.wheel_inertia",): (0.4, 2.0),
    ("vehicle.tire_stiffness",): (0.8, 1.6),
    ("brakes.front.pad_friction",): (0.8, 1.25),
    ("brakes.rear.pad_friction",): (0.8, 1.25),
    ("hydraulics.front.inlet_diameter", "hydraulics.rear.inlet_diameter"): (0.85, 1.2),
    ("hydraulics.front.outlet_diameter", "hydraulics.rear.outlet_diameter"): (0.85, 1.2),
}
RANGES = {
    "manoeuvre.rise_time": (0.1, 0.4),
    "tire.relaxation_length": (0.15, 0.5),
    "sensors.noise": (0.5, 2.0),
    "sensors.delay": (0.001, 0.005),
    "hydraulics.valve_lag": (0.002, 0.006),
}
SHORTEST_PULSE = 0.002  # s, for half of the valves; the others deliver any duty
USUAL_MAX_MASS = 1.35  # times the empty mass, for a car that states none


class Population(NamedTuple):
    columns: dict[str, Array]  # by scenario key
    traits: dict[str, Array]  # what the numbers of the tire stand for


def draw(scenario: Scenario, count: int, random: np.random.Generator, roads: Mapping[str, Grip] = GRIPS) -> Population:
    """Stops of the scenario's car. Ranges are uniform in the logarithm, except those that start at or below 0."""

    def spread(low: float | Array, high: float | Array) -> Array:
        return low * (high / low) ** random.random(count)

    def sometimes(share: float, values: float | Array) -> Array:
        return np.where(random.random(count) < share, values, 0.0)

    grips = list(roads.values())
    kinds = random.choice(len(grips), count, p=[grip.share for grip in grips])
    friction = spread(*np.array([grip.friction for grip in grips])[kinds].T)
    speed = spread(*np.array([grip.speed for grip in grips], float)[kinds].T) / 3.6

    has_peak, slip = random.random(count) >= WITHOUT_PEAK, spread(*PEAK_SLIP)
    curvature = np.where(has_peak, random.uniform(*CURVATURE, count), 0.0)
    stiffness_factor, shape = _curve(slip, random.uniform(*LOCKED_SHARE, count), curvature)
    stiffness_factor = np.where(has_peak, stiffness_factor, math.tan(math.asin(0.95)) / slip)
    shape = np.where(has_peak, shape, 1.0)
    locked = _force(stiffness_factor, shape, curvature)
    road = friction / DRY_FRICTION
    steepest = np.minimum(GRADE, locked * friction / 3)
    empty = scenario["vehicle.mass"]
    most = scenario["vehicle.max_mass"] or USUAL_MAX_MASS * empty

    columns = {
        "manoeuvre.speed": speed,
        "vehicle.payload": random.random(count) * max(most - empty, 0),
        "tire.pcx1": shape,
        "tire.pex1": curvature,
        "tire.pkx1": stiffness_factor * shape * friction / road**STIFFNESS_EXPONENT,
        "road.friction": road,
        "road.roughness": sometimes(ROUGH, spread(*ROUGHNESS)),
        "road.grade": sometimes(SLOPING, random.uniform(-steepest, steepest)),
        "hydraulics.shortest_pulse": sometimes(0.5, SHORTEST_PULSE),
        "road.seed": random.integers(2**31, size=count).astype(float),
        "sensors.seed": random.integers(2**31, size=count).astype(float),
        **{key: spread(*ends) for key, ends in RANGES.items()},
    }
    columns["sensors.delay"] = columns["sensors.delay"].round(3)  # whole samples
    for keys, ends in FACTORS.items():
        factor = spread(*ends)
        columns |= {key: scenario[key] * factor for key in keys if key in scenario.known_keys}
    columns["vehicle.wheel_inertia"] = np.maximum(columns["vehicle.wheel_inertia"], 0.4)
    return Population(columns, {"friction": friction, "peak_slip": np.where(has_peak, slip, 1.0), "locked": locked})


def _argument(x: Array, curvature: Array) -> Array:
    return np.arctan(x - curvature * (x - np.arctan(x)))


def _force(x: Array, shape: Array, curvature: Array) -> Array:
    """The Magic Formula over its peak, at x = B·slip."""
    return np.sin(shape * _argument(x, curvature))


def _curve(peak_slip: Array, locked: Array, curvature: Array) -> tuple[Array, Array]:
    """B and C of the curve that peaks at that slip, and comes nearest to that share of its peak when locked."""

    def shape(factor: Array) -> Array:
        return math.pi / 2 / _argument(factor * peak_slip, curvature)

    def is_flat_enough(factor: Array) -> NDArray[np.bool_]:
        turned = shape(factor) * _argument(factor, curvature)
        return (shape(factor) <= 3) & (turned < math.pi) & (np.sin(turned) >= locked)

    factor = _bisected(is_flat_enough, 0.5 / peak_slip, 6 / peak_slip)
    return factor, shape(factor)


def _bisected(holds: Callable[[Array], NDArray[np.bool_]], low: Array, high: Array) -> Array:
    """The lowest value at which the condition holds, or `high` if it never does."""
    for _ in range(40):
        middle = (low + high) / 2
        found = holds(middle)
        low, high = np.where(found, low, middle), np.where(found, middle, high)
    return high
