"""Divides a traced car's work between the start of a row and its steps, and leaves out what is not needed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce

from .graph import ONE, ZERO, Graph, Node
from .library import Entry
from .tracing import TracedCar
from .value import Value, number_of


@dataclass(frozen=True)
class Plan:
    """Positions are those of the entries in a block."""

    graph: Graph
    parameters: Mapping[Node, float]
    settle: dict[Node, Node]  # what a pass of the initialisation makes of each state that such a pass reads
    guesses: dict[Node, float]  # those states before the first pass
    start: dict[int, Node]  # the first value of each position, from the parameters and the settled states
    step: dict[int, Node]  # the new value of each position that a step changes
    positions: dict[Node, int]  # of all that a step reads from the block
    watched: list[Node]  # values that must stay finite
    order: dict[Node, int]  # in which the models did the work of a step
    block_size: int
    reciprocals: Mapping[Node, Node] = field(default_factory=dict)  # of each divisor that no step changes


def plan(traced: TracedCar) -> Plan:
    graph, first = traced.graph, traced.initialisation
    known = _known_at_start(traced)
    needed = graph.needed_by([*first.states.values(), *first.readings, *first.exchanged, *traced.requirements.values()])
    at_start = graph.substituted(needed, known)
    in_step = _with_constant_states(traced, known)
    following = {state: in_step[node] for state, node in traced.step.states.items()}

    entries = {entry: Value(graph, graph.variable(entry)) for entry in Entry if entry != Entry.FIRST_READING}
    positions = {value.node: int(entry) for entry, value in entries.items()}
    count = entries[Entry.STEP_COUNT] + 1
    has_ended = Value(graph, in_step[traced.ends]) & (entries[Entry.ENDS_LEFT] > 0)
    is_read = has_ended | (count == entries[Entry.LAST_STEP]) | (count == entries[Entry.PAUSE])
    counters = {Entry.STEP_COUNT: count, Entry.HAS_ENDED: has_ended, Entry.IS_READ: is_read}
    step = {int(entry): number_of(graph, value) for entry, value in counters.items()}
    start = dict.fromkeys(step, ZERO)
    start[Entry.NOT_FINITE] = _not_finite(graph, (at_start[node] for node in first.exchanged))
    start[Entry.UNMET] = _first_unmet(graph, [at_start[node] for node in traced.requirements.values()])

    # The readings are worked out only in a step after which they are taken.
    for position, (initial, later) in enumerate(zip(first.readings, traced.step.readings, strict=True), len(entries)):
        positions[old := graph.variable(position)] = position
        start[position], step[position] = at_start[initial], graph.apply("where", is_read.node, in_step[later], old)

    exchanged = [in_step[node] for node in traced.step.exchanged]
    nodes = _with_their_sources(graph, [*step.values(), *exchanged, *traced.inputs], following)
    changing = [node for node in nodes if following.get(node, node) != node]
    varying = graph.computed_from(nodes, [*changing, *traced.inputs, *positions])
    for state in [*traced.inputs, *changing]:
        positions[state] = position = len(positions)
        start[position] = at_start[first.states[state]]
        step |= {position: following[state]} if following[state] != state else {}

    # What is the same in every step of a row is computed at its start.
    read = {*step.values(), *(operand for node in varying for operand in graph.operands[node])}
    divisors = sorted({graph.operands[node][1] for node in varying if graph.operations[node] == "divide"} - varying)
    reciprocals = {divisor: graph.apply("divide", ONE, divisor) for divisor in divisors}
    read |= set(reciprocals.values())
    fixed = sorted(node for node in read - varying if graph.operations[node] not in ("number", "truth"))
    started = graph.substituted(graph.needed_by(fixed), {state: at_start[node] for state, node in first.states.items()})
    for node in fixed:
        positions[node] = position = len(positions)
        start[position] = started[node]

    passed = {state: at_start[node] for state, node in first.states.items()}
    coupled = [node for node in _with_their_sources(graph, start.values(), passed) if node in passed]
    order: dict[Node, int] = {}
    for node in in_step.values():
        order.setdefault(node, len(order))
    return Plan(
        graph,
        traced.parameters,
        {state: passed[state] for state in coupled},
        {state: traced.guesses[state] for state in coupled},
        start,
        step,
        positions,
        [node for node in dict.fromkeys(exchanged) if node in varying],
        order,
        len(positions),
        reciprocals,
    )


def _known_at_start(traced: TracedCar) -> dict[Node, Node]:
    """The states whose settled values follow from the parameters in a fixed number of passes, with those values."""
    graph, states = traced.graph, traced.initialisation.states
    known = {state: graph.number(traced.guesses[state]) for state, node in states.items() if node == state}
    while True:
        open_states = [state for state in states if state not in known]
        new = graph.substituted(graph.needed_by(states[state] for state in open_states), known)
        unsettled = graph.computed_from(graph.needed_by(new[states[state]] for state in open_states), open_states)
        if not (found := {state: new[states[state]] for state in open_states if new[states[state]] not in unsettled}):
            return known
        known |= found


def _with_constant_states(traced: TracedCar, known: Mapping[Node, Node]) -> dict[Node, Node]:
    """What each node of the step becomes, given the states that keep their known first values for ever.

    All are assumed to, until a step under that assumption shows otherwise.
    """
    graph, step = traced.graph, traced.step
    nodes = graph.needed_by([*step.states.values(), *step.readings, *step.exchanged, traced.ends])
    constant = {state: node for state, node in known.items() if state not in traced.inputs}
    while True:
        new = graph.substituted(nodes, constant)
        kept = {state: node for state, node in constant.items() if new[step.states[state]] == node}
        if len(kept) == len(constant):
            return new
        constant = kept


def _with_their_sources(graph: Graph, results: Iterable[Node], following: Mapping[Node, Node]) -> list[Node]:
    """The results and all that they need, also in earlier rounds. `following` has each state's next value."""
    found, pending = set(), list(results)
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += (following[node],) if node in following else graph.operands[node]
    return sorted(found)


def _not_finite(graph: Graph, nodes: Iterable[Node]) -> Node:
    total = reduce(lambda left, right: graph.apply("add", left, right), dict.fromkeys(nodes), ZERO)
    return graph.apply("subtract", total, total)


def _first_unmet(graph: Graph, conditions: list[Node]) -> Node:
    unmet = ZERO
    for number, holds in reversed(list(enumerate(conditions, 1))):
        unmet = graph.apply("where", holds, unmet, graph.number(float(number)))
    return unmet
