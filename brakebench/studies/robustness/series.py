"""The stops of the suite: for each car, a series of straight stops, one on split friction and one in a turn."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...car.manoeuvre import FULL_PEDAL
from ...car.vehicle import VEHICLES
from ...errors import InputError, warn
from ...models.kit.operations import GRAVITY
from ...scenario import Scenario, load_scenario
from .population import FIXED_KEYS, GRIPS, Array, Grip, draw

STRAIGHT, SPLIT, TURN = KINDS = "straight", "split", "turn"
SCENARIOS = {STRAIGHT: "dry", SPLIT: "split", TURN: "turn"}
SPLIT_GRIPS = {"right": Grip(1.0, (0.7, 1.3), (50, 130))}
TURN_SHARE, HARDEST_TURN = (0.3, 0.6), 5.0  # lateral acceleration, as a share of the grip, and in m/s²
LATERAL_SHARE, MOST_LATERAL = 0.05, 200  # of the straight stops, and in all, for each of the other two kinds

PEDAL, PRESSURE_LIMIT, END_STOP = "manoeuvre.pedal_force", "hydraulics.by_wire.max_pressure", "hydraulics.end_stop"
HARDER, HIGHEST_PRESSURE = 1.4, 5e7  # the factor on a pedal that is too weak; Pa

_CURVE = (*FIXED_KEYS, "tire.pcx1", "tire.pex1", "tire.pkx1")
_OWN_TIRE = re.compile(r"tire\.(\w+\.)?(file|preset|mode|model|fmu)")
_SUITES_OWN = re.compile(
    r"phases|replay\.|controller\.name|road\.(surface|friction|jump)|manoeuvre\.(?!speed|rise_time|pedal_force)"
)


@dataclass(frozen=True, eq=False)
class Series:
    """Stops of one kind with one car."""

    kind: str
    car: str
    values: Mapping[str, Any]  # that all of them have
    columns: Mapping[str, Array]  # by key
    traits: Mapping[str, Array]  # of the tire's curve; none if the car keeps its own tire
    is_stable: bool = False  # whether the step is known to suit them all

    def __len__(self) -> int:
        return len(self.columns["road.friction"])

    def drawn(self, row: int) -> dict[str, float]:
        """One stop's numbers."""
        return {
            key: (int if key.endswith((".seed", END_STOP)) else float)(column[row])
            for key, column in self.columns.items()
        }

    def scenario(self, controller: str | None = None, more: Mapping[str, Any] | None = None) -> Scenario:
        """That of the first stop."""
        return load_scenario(SCENARIOS[self.kind], controller, {**self.values, **self.drawn(0), **(more or {})})

    def part(self, rows: NDArray[np.bool_]) -> "Series":
        columns, traits = ({key: each[rows] for key, each in table.items()} for table in (self.columns, self.traits))
        return replace(self, columns=columns, traits=traits)

    def press_harder(self, rows: Sequence[int]) -> None:
        """In these stops the pedal goes on rising as it did, and no end of its stroke or limit holds it back."""
        for key in self.columns.keys() & {PEDAL, "manoeuvre.rise_time", PRESSURE_LIMIT}:
            self.columns[key][rows] = np.minimum(self.columns[key][rows] * HARDER, HIGHEST_PRESSURE)
        if END_STOP in self.columns:
            self.columns[END_STOP][rows] = 0


def planned_series(samples: int, seed: int, overrides: Mapping[str, Any]) -> list[Series]:
    """`samples` straight stops and some others, shared among the built-in cars unless `overrides` name a car."""
    named = overrides.get("vehicle.file") or overrides.get("vehicle.preset")
    cars = {str(named): overrides} if named else {name: {"vehicle.preset": name, **overrides} for name in VEHICLES}
    return sorted(
        (
            series
            for place, car in enumerate(cars)
            for series in _of_car(car, cars[car], place, len(cars), samples, seed)
        ),
        key=lambda series: KINDS.index(series.kind),
    )


def _of_car(name: str, given: Mapping[str, Any], place: int, cars: int, samples: int, seed: int) -> Iterator[Series]:
    car = Scenario().with_values(given)
    own_tire = next(filter(_OWN_TIRE.fullmatch, car.given), None)
    for key in car.given:
        is_curve = re.sub(r"\.(front|rear|[fr][lr])\.", ".", key) in _CURVE
        if (_SUITES_OWN.match(key) and (key in given or key != "controller.name")) or (is_curve and not own_tire):
            raise InputError(f"{car.where(key)} cannot be set, since the robustness suite chooses it. Remove it.")
    if own_tire:
        warn(f"Since {own_tire} is given, every stop has that tire, and the shape of its curve does not vary.")
    left_out = {*given, *(_CURVE if own_tire else ())}
    values = {**{key: value for key, value in FIXED_KEYS.items() if key not in left_out}, **given}
    lateral = min(math.ceil(samples * LATERAL_SHARE), MOST_LATERAL)
    for number, kind in enumerate(KINDS):
        if not (count := len(range(place, samples if kind == STRAIGHT else lateral, cars))):
            continue
        random = np.random.default_rng([seed, place, number])
        columns, traits = draw(car, count, random, SPLIT_GRIPS if kind == SPLIT else GRIPS)
        if kind != STRAIGHT:
            del columns["road.grade"]
        elif PEDAL not in given and not any(key.startswith("faults.") for key in car.given):
            columns |= {key: np.full(count, float(value)) for key, value in _pedal(car).items()}
        if kind == TURN:
            wanted = random.uniform(*TURN_SHARE, count) * traits["friction"] * GRAVITY
            columns["manoeuvre.lateral_acceleration"] = np.minimum(wanted, HARDEST_TURN)
        columns = {key: column for key, column in columns.items() if key in car.known_keys and key not in left_out}
        yield Series(kind, name, values, columns, {} if own_tire else traits)


def _pedal(car: Scenario) -> dict[str, float]:
    """The values that `press_harder` starts from."""
    if END_STOP not in car.known_keys:  # the user's own hydraulics
        return {PEDAL: FULL_PEDAL}
    limit = PRESSURE_LIMIT if car["hydraulics.actuator"] == "by_wire" else END_STOP
    return {PEDAL: FULL_PEDAL, limit: car[limit]}
