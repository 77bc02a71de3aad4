"""Compiles what a study needs before its workers start, so that they do not all do so, under their time limit."""

from collections.abc import Callable, Iterable

from ..car import meter, replay
from ..car.replay_keys import is_replay
from ..fmus.blueprint import Blueprint
from ..fmus.store import build_fmu
from ..master.loops import c_loop
from ..scenario import Scenario


def blueprints_of(scenarios: Iterable[Scenario]) -> list[Blueprint]:
    """The built-in FMUs that some scenarios use."""
    sources: list[Blueprint | None] = [meter.BLUEPRINT]
    for scenario in scenarios:
        sources += [place.built_in for place in scenario.lineup.places]
        sources += [meter.PHASE_BLUEPRINT] if scenario["phases"] else []
        sources += [replay.DRIVER, replay.HYDRAULICS] if is_replay(scenario) else []
    return list({each.name: each for each in sources if each}.values())


def prebuild(blueprints: Iterable[Blueprint], backend: str, on_build: Callable[[str], None] | None = None) -> None:
    for blueprint in blueprints:
        build_fmu(blueprint, backend, on_build=on_build)
    if backend == "native":
        c_loop.compiled_loop()
