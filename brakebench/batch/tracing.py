"""Traces a car, as one composite model, into what a pass of its initialisation and a step do to its variables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, cast

from ..assembly.one_model import as_one_model
from ..assembly.wiring import WiredCar, wire
from ..car.car import Car, Instance
from ..car.replay import LogInstance
from ..errors import InputError, suggestion
from ..fmus.blueprint import Blueprint
from ..fmus.scripts.loading import user_traceback
from ..models.kit.composite import Composite
from ..models.kit.layout import slots, slots_of
from ..models.kit.model import STEP_TOLERANCE, all_requirements
from ..models.kit.sampling import with_whole_steps
from ..models.meter.developed import SAMPLE_SPACING
from .graph import Graph, Node
from .value import Value, as_value, condition_of, number_of

Parameter = tuple[str, str]  # an instance, and a parameter of it
REMEDY = "The FMUs can still run it."
LONGEST_PERIOD = 100  # steps for which a free lane may wait


@dataclass(frozen=True)
class Effect:
    """What a pass or a step makes of the variables that it began with."""

    states: dict[Node, Node]
    readings: list[Node]
    exchanged: list[Node]  # the values that feed a connection


@dataclass(frozen=True)
class TracedCar:
    graph: Graph
    parameters: dict[Node, float]  # the variables of those that vary, with the car's own values
    inputs: list[Node]  # the states that the caller sets
    guesses: dict[Node, float]  # the start value of each state
    initialisation: Effect
    step: Effect
    ends: Node  # the condition on which a step ends the stop or a phase
    requirements: dict[str, Node]  # conditions on the parameters, by their messages
    period: int  # steps after which all sampled parts take a sample together


def meter_outputs(car: Car) -> list[str]:
    return [name for name, port in car["meter"].ports.items() if port.causality == "output"]


def trace_car(car: Car, varying: Sequence[Parameter], readings: Sequence[str], inputs: Sequence[str]) -> TracedCar:
    """Each instance has passed `check_traceable`. `readings` and `inputs` are names of the form `instance.variable`."""
    wired = wire(car, in_process=True)
    _check_fixed_units(wired, varying)
    try:
        return _trace(wired, varying, readings, inputs)
    except InputError:
        raise
    except Exception as error:
        if not any(instance.is_users for instance in car.values()):
            raise
        raise InputError(f"The car cannot be traced for the batch engine:\n{user_traceback(error)}") from error


def _trace(wired: WiredCar, varying: Sequence[Parameter], readings: Sequence[str], inputs: Sequence[str]) -> TracedCar:
    car, graph = wired.car, Graph()
    blueprint = as_one_model(car, "batch", "", {})
    assert issubclass(blueprint.model, Composite)
    model = blueprint.model()
    parameters = {key: Value(graph, graph.parameter(key)) for key in varying}
    for name, instance in car.items():
        own = {parameter: value for (owner, parameter), value in parameters.items() if owner == name}
        given = replace(instance, parameters={**instance.parameters, **own}).start_values
        for slot in slots_of(model.wiring.members[name].model, "parameter").values():
            slot.set(model.member(name), as_value(graph, given.get(slot.name, slot.variable.start)))
    states = {graph.variable(slot.name): slot for slot in slots_of(blueprint.model, "state").values()}

    def read(owner: str, variable: str) -> Any:
        return as_value(graph, slots(model.wiring.members[owner].model)[variable].get(model.member(owner)))

    def effect(action: Any) -> Effect:
        for node, slot in states.items():
            slot.set(model, Value(graph, node))
        action()
        shown = [(read(*probe.signal) - probe.offset) / probe.factor for probe in map(wired.probe, readings)]
        sources = [read(*connection.source) for connection in wired.system.connections.values()]
        return Effect(
            {node: number_of(graph, slot.get(model)) for node, slot in states.items()},
            [number_of(graph, value) for value in shown],
            [number_of(graph, value) for value in sources],
        )

    def initialise() -> None:
        model.pass_values_round()
        for clock in model.clocks.values():
            setattr(model, clock, 0.0)

    initialisation = effect(initialise)
    requirements = _requirements(car, model)
    step = effect(lambda: model.step(car.step))
    ends = read("meter", "needs_reading" if "needs_reading" in car["meter"].ports else "stopped") > 0.5
    return TracedCar(
        graph,
        {value.node: own_value(car[owner], name) for (owner, name), value in parameters.items()},
        [graph.variable(f"{model.attributes[owner]}_{name}") for owner, _, name in (v.partition(".") for v in inputs)],
        {node: blueprint.start(slot) for node, slot in states.items()},
        initialisation,
        step,
        ends.node,
        {message: condition_of(graph, holds) for message, holds in requirements.items()},
        _common_period(car),
    )


def own_value(instance: Instance, name: str) -> float:
    """That of a parameter. A user's model need not have all those of the built-in model that it replaces."""
    if name in instance.parameters:
        return float(instance.parameters[name])
    known = {**instance.standard_ports, **instance.ports}
    if name not in known or known[name].causality != "parameter":
        raise InputError(f"{instance.name} has no parameter '{name}'. {suggestion(name, known)}")
    return float(known[name].start)


def _requirements(car: Car, model: Composite) -> dict[str, Any]:
    """The models' own, and that each splits a step as the kernel does."""
    found: dict[str, Any] = {}
    for name, member in model.wiring.members.items():
        found |= all_requirements(model.member(name), f"{name}: ")
        stepped = with_whole_steps(member.model) if member.period else member.model
        parts = (member.period or car.step) / stepped.longest_step(model.member(name)) - STEP_TOLERANCE
        message = f"{name} needs another number of substeps than the {member.substeps} of this batch. {REMEDY}"
        found[message] = (parts <= member.substeps) & ((parts > member.substeps - 1) | (member.substeps == 1))
    return found


def _common_period(car: Car) -> int:
    """It decides only the speed: a sample costs as much for one lane as for all."""
    periods = [SAMPLE_SPACING, *(each.period or each.parameters.get("period") for each in car.values())]
    common = math.lcm(*(max(round(period / car.step), 1) for period in periods if isinstance(period, float)))
    return common if common <= LONGEST_PERIOD else 1


def check_traceable(instance: Instance) -> None:
    """Refuse an FMU, and a user's class that could not become a native FMU either."""
    if not isinstance(instance.source, Blueprint):
        raise InputError(f"{instance.name} is the FMU {instance.file}, which the batch engine cannot trace. {REMEDY}")
    if isinstance(instance, LogInstance):
        raise InputError("A kernel cannot read a log. Replace that by a model whose inputs the caller sets.")
    if instance.is_users:
        _check_class(cast(type, instance.source.model), instance.source.script)


@lru_cache(maxsize=32)
def _check_class(model: Any, script: Any) -> None:
    from ..fmus.native import tracing

    blueprint = Blueprint("trial", model, script=script)
    try:
        tracing.check_against_class(blueprint, tracing.trace(blueprint))
    except InputError as error:
        message = str(error).replace("into a native FMU", "for the batch engine").replace(tracing.REMEDY, REMEDY)
        raise InputError(message) from error


def _check_fixed_units(wired: WiredCar, varying: Sequence[Parameter]) -> None:
    """A user's model may take a wheel's speed in m/s. The radius is then part of the wiring."""
    car = wired.car
    for owner, name in varying:
        if name == "wheel_radius" and car[owner].is_users:
            doubled: Mapping[str, Any] = {owner: {name: 2 * car[owner].parameters[name]}}
            if wire(car.with_parameters(doubled), in_process=True).system.connections != wired.system.connections:
                raise InputError(
                    f"{car[owner].file} has a wheel's speed in m/s, so a batch cannot vary the radius. {REMEDY}"
                )
