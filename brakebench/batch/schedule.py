"""Puts the work of a step in an order that suits vectors.

Costly work that only one side of a `where` needs is skipped when no lane takes that side. Elementary functions wait
until nothing else can be done, and are then computed together: one of them alone would leave the processor idle.
"""

from bisect import insort
from collections import Counter
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from .graph import FALSE, TRUE, Node
from .library import ELEMENTARY
from .planning import Plan

COSTS = {"divide": 6, "sqrt": 10} | dict.fromkeys(ELEMENTARY, 40)  # in additions
WORTH_SKIPPING = 30
LATENCIES = {"divide": 15, "sqrt": 22} | dict.fromkeys(("where", "minimum", "maximum", "absolute", "less"), 1)
USUAL_LATENCY = 3  # cycles, as those above, from the start of an operation to its result
LOOK_AHEAD = 16  # operations; looking further leaves more values waiting than there are registers

Test = tuple[Node, bool]  # a condition, and the side of it that some lane must take
Tests = frozenset[Test]
ALWAYS: Tests = frozenset()


class Store(NamedTuple):
    position: int
    value: Node
    only_where: Node | None  # the condition without which the entry stays as it is


Work = Node | Store | list[Node]  # a list has calls of one elementary function


class Section(NamedTuple):
    """Work that is done only if all the tests pass."""

    tests: Tests
    work: list[Work]


class Schedule(NamedTuple):
    sections: list[Section]
    tests: dict[Node, Tests]  # under which each node is needed


def schedule(plan: Plan) -> Schedule:
    graph = plan.graph
    stores = [_store(plan, position, value) for position, value in plan.step.items()]
    nodes = [node for node in graph.needed_by([*plan.step.values(), *plan.watched]) if node not in plan.positions]

    costs = Counter(3 * [(store.only_where, True) for store in stores if store.only_where is not None])
    for node, own in _tests_of(plan, nodes, stores, None).items():
        if graph.operands[node] and node not in plan.positions:
            costs.update(dict.fromkeys(own, COSTS.get(graph.operations[node], 1)))
    worthwhile = {test for test, cost in costs.items() if cost >= WORTH_SKIPPING} - _usual_tests(plan)
    tests = _tests_of(plan, nodes, stores, worthwhile)

    work: dict[Node | Store, Tests] = {node: tests[node] for node in nodes if node in tests and graph.operands[node]}
    work |= {store: frozenset(worthwhile.intersection([(store.only_where, True)])) for store in stores}
    return Schedule(list(_Queue(plan, work).sections()), tests)


def operands_of(plan: Plan, item: Node | Store) -> tuple[Node, ...]:
    if isinstance(item, Store):
        return (item.value,) if item.only_where is None else (item.value, item.only_where)
    return plan.graph.operands[item]


def _usual_tests(plan: Plan) -> set[Test]:
    """Those that pass in the second step of the car itself. They would seldom save work, but would cut it up."""
    graph = plan.graph
    given = {node: graph.number(value) for node, value in (*plan.parameters.items(), *plan.guesses.items())}
    for assignments in (plan.start, plan.step, plan.step):
        values = graph.substituted(graph.needed_by(assignments.values()), given)
        given |= {node: values[assignments[place]] for node, place in plan.positions.items() if place in assignments}
    return {(node, value == TRUE) for node, value in values.items() if value in (TRUE, FALSE)}


def _store(plan: Plan, position: int, value: Node) -> Store:
    if plan.graph.operations[value] == "where" and value not in plan.positions:
        condition, if_true, if_false = plan.graph.operands[value]
        if plan.positions.get(if_false) == position:
            return Store(position, if_true, condition)
    return Store(position, value, None)


def _tests_of(plan: Plan, nodes: list[Node], stores: list[Store], chosen: Container[Test] | None) -> dict[Node, Tests]:
    """For each node that is needed, those of the chosen tests that all its uses have in common."""
    graph = plan.graph
    tests = dict.fromkeys(plan.watched, ALWAYS)

    def use(node: Node, under: Tests, condition: Node | None = None, side: bool = True) -> None:
        if condition is not None and (chosen is None or (condition, side) in chosen):
            under = under | {(condition, side)}
        tests[node] = tests.get(node, under) & under

    for store in stores:
        use(store.value, ALWAYS, store.only_where)
        if store.only_where is not None:
            use(store.only_where, ALWAYS)
    for node in reversed(nodes):
        if node in tests:
            for place, operand in enumerate(operands := graph.operands[node]):
                is_side = place > 0 and graph.operations[node] == "where"
                use(operand, tests[node], operands[0] if is_side else None, place == 1)
    return tests


class _Queue:
    """Hands out work whose operands, and the conditions of whose tests, are there."""

    def __init__(self, plan: Plan, tests: dict[Node | Store, Tests]) -> None:
        self.items, self.tests = list(tests), list(tests.values())
        self.operations = [plan.graph.operations[item] if isinstance(item, int) else "store" for item in self.items]
        numbers = {item: number for number, item in enumerate(self.items)}
        self.users: list[list[int]] = [[] for _ in self.items]
        self.missing: list[int] = []
        self.ranks: list[int] = []  # in the models' own order, which keeps few values waiting
        for number, item in enumerate(self.items):
            needs = {*operands_of(plan, item), *(condition for condition, _ in self.tests[number])}
            earlier = [numbers[node] for node in needs if node in numbers]
            for other in earlier:
                self.users[other].append(number)
            self.missing.append(len(earlier))
            after = max((self.ranks[other] for other in earlier if other < number), default=0)
            self.ranks.append(plan.order.get(item, after) if isinstance(item, int) else after)
        self.clock, self.due = 0, [0] * len(self.items)  # in cycles; `due` is when the operands are there
        self.ready: dict[tuple[Tests, str], list[tuple[int, int]]] = {}  # by tests, and by elementary function or ""
        for number in (number for number, count in enumerate(self.missing) if not count):
            self._offer(number)

    def sections(self) -> Iterator[Section]:
        """A section with tests is finished first. Then comes plain work, and then whatever has waited longest."""
        section = Section(ALWAYS, [])
        while self.ready:
            if (key := (section.tests, "")) not in self.ready:
                own = [key for key in self.ready if key[0] and key[0] == section.tests]
                plain = [key for key in self.ready if key == (ALWAYS, "")]
                key = min(own or plain or self.ready, key=lambda key: self.ready[key][0])
            if key[0] != section.tests:
                yield section
                section = Section(key[0], [])
            section.work.append(self._calls(key) if key[1] else self._operation(key))
        yield section

    def _offer(self, number: int) -> None:
        function = self.operations[number] if self.operations[number] in ELEMENTARY else ""
        insort(self.ready.setdefault((self.tests[number], function), []), (self.ranks[number], number))

    def _calls(self, key: tuple[Tests, str]) -> list[Any]:
        return [self._done(number) for _, number in self.ready.pop(key)]

    def _operation(self, key: tuple[Tests, str]) -> Node | Store:
        """The first whose operands the processor will have finished by now, or else the one that waits least."""
        ready = self.ready[key]
        waits = [max(self.due[number], self.clock) for _, number in ready[:LOOK_AHEAD]]
        _, number = ready.pop(waits.index(min(waits)))
        self.clock = min(waits) + 1
        if not ready:
            del self.ready[key]
        return self._done(number)

    def _done(self, number: int) -> Node | Store:
        for user in self.users[number]:
            self.missing[user] -= 1
            self.due[user] = max(self.due[user], self.clock + LATENCIES.get(self.operations[number], USUAL_LATENCY))
            if not self.missing[user]:
                self._offer(user)
        return self.items[number]
