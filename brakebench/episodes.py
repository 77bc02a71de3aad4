"""The cars of many episodes of the environment, configured together, and the kernels that step them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .assembly.configure import configure
from .assembly.rows import Columns, checked_rows, shapes_the_run
from .batch import kernel_for
from .batch.starts import started_rows
from .batch.tracing import Parameter, own_value
from .car.car import Car
from .car.key_types import Number
from .car.manoeuvre import course
from .car.meter import with_meter
from .car.timing import whole_steps
from .environment import JUDGED, OBSERVATIONS, Array, BrakingEnv
from .errors import BrakebenchError, InputError, warn
from .models.kit.declarations import WHEELS
from .runs.stepped_run import LATCH
from .scenario import Scenario

_REQUESTS = tuple(f"controller.request_{wheel}" for wheel in WHEELS)
_TIMING = ("controller.period", "simulation.max_time", "simulation.hold")

Values = Mapping[str, Any]  # by scenario key


class Fleet:
    """The lanes of one kernel. Cars share it if they differ only in the parameters that it varies."""

    def __init__(self, car: Car, scenario: Scenario, varying: set[Parameter], count: int) -> None:
        self.car, self.varying = car, sorted(varying)
        sources = [*map(car["controller"].inputs.__getitem__, OBSERVATIONS), *map(car.signals.__getitem__, JUDGED)]
        signals = {f"signal {position}": source for position, source in enumerate(sources)}
        kernel = kernel_for(car, varying, signals=signals, inputs=_REQUESTS)
        self.lanes = kernel.lanes(count, scenario["simulation.max_time"], scenario["simulation.hold"])
        self.steps = whole_steps(scenario, "controller.period")
        self.holds = np.zeros(count, bool)  # the cars that are in it


class Start(NamedTuple):
    fleet: Fleet
    parameters: Array  # the values of those that the fleet varies


class _Configured(NamedTuple):
    """The numbers of some episodes, and their car, whose parameters may be columns."""

    episodes: list[int]
    scenario: Scenario
    car: Car


class Fleets:
    """All the kernels of an environment of `count` cars."""

    def __init__(self, single: BrakingEnv, count: int) -> None:
        self._single, self._count = single, count
        self._kinds: dict[Hashable, list[Fleet]] = {}

    def __iter__(self) -> Iterator[Fleet]:
        return (fleet for fleets in self._kinds.values() for fleet in fleets)

    def starts(self, episodes: Sequence[Values]) -> list[Start | None]:
        """How each episode starts. None stands for one that cannot, and `start` then says why."""
        alike: dict[str, list[int]] = {}
        numbers = [self._numbers(values) for values in episodes]
        for episode, values in enumerate(episodes):
            others = [(key, None if key in numbers[episode] else repr(value)) for key, value in values.items()]
            alike.setdefault(repr(others), []).append(episode)
        configured: list[_Configured] = []
        for members in alike.values():
            columns = {key: np.array([numbers[each][key] for each in members], float) for key in numbers[members[0]]}
            with suppress(BrakebenchError):
                configured += _together(self._single.scenario_with(episodes[members[0]]), columns, members)
        kinds: dict[Hashable, list[_Configured]] = {}
        for each in configured:
            kinds.setdefault(_kind(each.scenario, each.car), []).append(each)
        found = {episode: start for kind in kinds.values() for episode, start in self._in_equilibrium(kind)}
        return [found.get(episode) for episode in range(len(episodes))]

    def start(self, values: Values) -> Start:
        """How one episode starts."""
        scenario = self._single.scenario_with(values)
        car = _latched(configure(scenario, "native"), scenario)
        return self._placed(scenario, car, {}, 1)[0]

    def _numbers(self, values: Values) -> dict[str, float]:
        """Those of the values in which the rows of one car may differ, in SI."""
        found = {}
        for name, value in values.items():
            if isinstance(key := self._single.scenario.known_keys.get(name), Number) and not shapes_the_run(name):
                with suppress(InputError):
                    found[name] = key.parse(value, Path())
        return found

    def _in_equilibrium(self, members: Sequence[_Configured]) -> Iterator[tuple[int, Start]]:
        """The starts of those episodes of one kind that have an equilibrium."""
        car, values, starts = started_rows([each.car for each in members], [len(each.episodes) for each in members])
        episodes = [episode for each in members for episode in each.episodes]
        for message in dict.fromkeys(starts.warnings.values()):
            warn(message)
        for row, start in enumerate(self._placed(members[0].scenario, car, values, len(episodes))):
            if row not in starts.errors:
                yield episodes[row], start

    def _placed(self, scenario: Scenario, car: Car, values: Mapping[Parameter, Array], rows: int) -> list[Start]:
        """A car's rows, in the latest fleet of its kind, or in a new one if they differ in further parameters."""
        fleets = self._kinds.setdefault(_kind(scenario, car), [])
        first = fleets[0].car if fleets else car
        varying = _differences(first, car).union(values, *(each.varying for each in fleets))
        if not fleets or len(varying) > len(fleets[-1].varying):
            fleets.append(Fleet(first, scenario, varying, self._count))
        table = np.empty((rows, len(varying)))
        for place, (owner, name) in enumerate(fleets[-1].varying):
            table[:, place] = values[owner, name] if (owner, name) in values else own_value(car[owner], name)
        return [Start(fleets[-1], row) for row in table]


def _kind(scenario: Scenario, car: Car) -> Hashable:
    return car.structure, *(scenario[name] for name in _TIMING)


def _together(scenario: Scenario, columns: Columns, episodes: Sequence[int]) -> Iterator[_Configured]:
    for group in checked_rows(scenario, columns, len(episodes)):
        for message in dict.fromkeys(message for said in group.warnings for message in said):
            warn(message)
        if group.car is not None:
            car = _latched(group.car, group.scenario)
            yield _Configured([episodes[row] for row in group.rows], group.scenario, car)


def _latched(car: Car, scenario: Scenario) -> Car:
    """With its meter, and with a latch for the agent's commands as its controller."""
    if scenario["phases"]:
        raise InputError(f"An episode is one stop, and '{scenario.name}' has phases. Choose a scenario without.")
    signals = {f"command_{wheel}": f"command_{wheel}" for wheel in WHEELS}
    car = car.replacing(replace(car["controller"], source=LATCH, built_in=LATCH, signals=signals))
    return with_meter(car, course(scenario).curvature)


def _differences(first: Car, second: Car) -> set[Parameter]:
    return {
        (owner, name)
        for owner, instance in second.items()
        for name in {*instance.parameters, *first[owner].parameters}
        if instance.parameters.get(name) != first[owner].parameters.get(name)
    }
