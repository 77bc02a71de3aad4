"""The equilibrium of many rows. A probe of the rig is traced like a kernel, and interpreted for a vector of rows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from ..assembly.column import Column, plain
from ..assembly.configure import checked_car, configure
from ..assembly.equilibrium import DEFLECTIONS, FREE_ROLLING, UNKNOWNS, Changes, Starts, find_starts, unstartable
from ..assembly.one_model import as_one_model
from ..assembly.rig import PROBE_STEP, READINGS, Array, Rows, layout_of
from ..assembly.rows import first_row
from ..car.car import Car
from ..car.manoeuvre import course
from ..errors import InputError
from ..fmus.scripts.loading import user_traceback
from ..models.kit.composite import MAX_PASSES, Composite
from ..models.kit.layout import slots_of
from ..scenario import Scenario
from .graph import Graph, Node
from .instruction_sets import INSTRUCTION_SETS, instruction_set
from .library import runtime, vectors
from .planning import Plan
from .programs import programs
from .tracing import Parameter, check_traceable, own_value
from .value import Value, as_value, number_of

KEPT_PROBES = 8
_SEARCHED = [
    ("driver", "initial_steer"),
    *(("vehicle", name) for name in (*list(UNKNOWNS)[1:], *FREE_ROLLING, *DEFLECTIONS, "initial_yaw_rate")),
]

_probes: dict[Hashable, "_Function"] = {}


def configure_for_batch(scenario: Scenario) -> Car:
    """Like `configure`, but with exactly the start that the scenario has as a row of a batch."""
    if scenario["replay.log"]:
        return configure(scenario, "native")
    car = checked_car(scenario)
    return starts_of(car, {}, np.array([course(scenario).curvature], float)).applied_to(car)


def started_rows(cars: Sequence[Car], counts: Sequence[int]) -> tuple[Car, dict[Parameter, Array], Starts]:
    """Joins cars of one structure that have their meters. Each stands for some rows, and may have columns.

    It gives the first row's car, an array for each parameter that varies or that the equilibrium sets, and the starts.
    """

    def joined(values: Sequence[Any]) -> Array:
        return np.concatenate([np.full(count, plain(x), float) for count, x in zip(counts, values, strict=True)])

    car, values = first_row(cars[0]), {}
    for owner in car:
        instances = [each[owner] for each in cars]
        for name in {name for each in {id(each): each for each in instances}.values() for name in each.start_values}:
            own = [each.parameters[name] if name in each.parameters else own_value(each, name) for each in instances]
            if any(isinstance(value, Column) or value != own[0] for value in own):
                values[owner, name] = joined(own)
    starts = starts_of(car, values, joined([each["meter"].parameters["curvature"] for each in cars]))
    for (owner, name), column in starts.parameters.items():
        values[owner, name] = np.where(np.isnan(column), own_value(car[owner], name), column)
    return car, values, starts


def starts_of(car: Car, values: Mapping[Parameter, Array], curvatures: Array) -> Starts:
    """The starts of a car's rows, which have these curvatures, and these values of the parameters that vary."""
    for instance in car.values():
        check_traceable(instance)
    layout = layout_of(car)
    if refused := unstartable(layout, curvatures):
        return refused
    # The rig's driver only holds the course, whatever the car's own is asked to do.
    members = [replace(each, parameters=car[name].parameters) for name, each in layout.car.items() if name != "driver"]
    rig = layout.car.replacing(*members)
    varying = {key: values[key] for key in sorted(values) if key[0] in rig and key[0] != "driver"}
    inputs: dict[Parameter, Any] = {
        (owner, name): own_value(rig[owner], name) for owner, name in _SEARCHED if owner in rig
    }
    inputs |= varying
    function = _probe_of(rig, list(inputs))
    if not varying and len(curvatures) > 1 and not np.ptp(curvatures):  # one search does for all
        parameters, *texts = starts_of(car, {}, curvatures[:1])
        said = (dict.fromkeys(range(len(curvatures)), each[0]) if each else {} for each in texts)
        return Starts({key: value.repeat(len(curvatures)) for key, value in parameters.items()}, *said)

    def probe(rows: Rows, changes: Changes) -> Array:
        given = {**inputs, **{key: column[rows] for key, column in varying.items()}, **changes}
        return function([given[key] for key in inputs], len(rows)).reshape(3, len(READINGS), -1)

    vehicle = {name: column for (owner, name), column in varying.items() if owner == "vehicle"}
    with np.errstate(all="ignore"):
        return find_starts(probe, PROBE_STEP, layout, car.with_parameters({"vehicle": vehicle}), curvatures)


def _probe_of(rig: Car, inputs: Sequence[Parameter]) -> "_Function":
    given = [((owner, name), value) for owner, each in rig.items() for name, value in each.parameters.items()]
    key = rig.structure, instruction_set(), *inputs, *(pair for pair in given if pair[0] not in inputs)
    if key not in _probes:
        if len(_probes) >= KEPT_PROBES:
            _probes.clear()
        graph = Graph()
        variables = {parameter: graph.parameter(parameter) for parameter in inputs}
        try:
            readings = _traced_probe(rig, graph, variables)
        except InputError:
            raise
        except Exception as error:
            if not any(instance.is_users for instance in rig.values()):
                raise
            raise InputError(f"The car cannot be traced for the batch engine:\n{user_traceback(error)}") from error
        _probes[key] = _Function(graph, list(variables.values()), readings)
    return _probes[key]


def _traced_probe(rig: Car, graph: Graph, variables: Mapping[Parameter, Node]) -> list[Node]:
    """The vehicle's readings at the start, and after each of two steps."""
    blueprint = as_one_model(Car(rig.values(), PROBE_STEP, rig.algorithm), "rig", "", {})
    model = cast(Composite, blueprint.model())
    for name, instance in rig.items():
        own = {parameter: Value(graph, node) for (owner, parameter), node in variables.items() if owner == name}
        given = replace(instance, parameters={**instance.parameters, **own}).start_values
        for slot in slots_of(model.wiring.members[name].model, "parameter").values():
            slot.set(model.member(name), as_value(graph, given.get(slot.name, slot.variable.start)))
    states = {graph.variable(slot.name): slot for slot in slots_of(blueprint.model, "state").values()}
    effects = []  # what a pass of the initialisation, and what a step, makes of each state
    for action in (model.pass_values_round, lambda: model.step(PROBE_STEP)):
        for node, slot in states.items():
            slot.set(model, Value(graph, node))
        action()
        results = {node: number_of(graph, slot.get(model)) for node, slot in states.items()}
        effects.append((results, graph.needed_by(results.values())))

    def after(results: Mapping[Node, Node], nodes: Sequence[Node], before: Mapping[Node, Node]) -> dict[Node, Node]:
        new = graph.substituted(nodes, before)
        return {state: new[node] for state, node in results.items()}

    start = {node: graph.number(float(blueprint.start(slot))) for node, slot in states.items()}
    for _ in range(MAX_PASSES):
        if start == (start := after(*effects[0], start)):
            break
    first = after(*effects[1], start)
    read = [graph.variable(f"{model.attributes['vehicle']}_{name}") for name in READINGS]
    return [values[node] for values in (start, first, after(*effects[1], first)) for node in read]


class _Function:
    """Some nodes of a graph as a function of its variables."""

    def __init__(self, graph: Graph, variables: Sequence[Node], results: Sequence[Node]) -> None:
        self._results, self._variables = slice(len(results)), slice(len(results), len(results) + len(variables))
        parameters, start = dict.fromkeys(variables, 0.0), dict(enumerate(results))
        plan = Plan(graph, parameters, {}, {}, start, {}, {}, [], {}, block_size=len(results))
        _, self._program, self._registers = programs(plan)

    def __call__(self, arguments: Sequence[Any], count: int) -> Array:
        """A line for each result, with an entry for each row. An argument is a number, or has a value for each row."""
        lanes, evaluate = INSTRUCTION_SETS[instruction_set()].lanes, runtime(instruction_set()).evaluate
        table = np.zeros((len(arguments), -(-count // lanes) * lanes))
        for line, argument in zip(table, arguments, strict=True):
            line[:count] = argument
        registers = vectors(len(self._registers), lanes)
        registers[:] = self._registers[:, None]
        call = self._program.ctypes.data, len(self._program), registers.ctypes.data
        variables, results = registers[self._variables], registers[self._results]
        found = np.empty((len(results), table.shape[1]))
        for first in range(0, count, lanes):
            variables[:] = table[:, first : first + lanes]
            evaluate(*call)
            found[:, first : first + lanes] = results
        return found[:, :count]
