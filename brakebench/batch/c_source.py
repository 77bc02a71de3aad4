"""Writes the step of a kernel in C. Its numbers are in a table, so most changes of a parameter leave the text alone.

A whole step is far larger than a processor's cache of instructions. So it is cut into short functions, *pieces*, which
work on as many lanes as one register holds. Each is called for all such parts in turn, and is fetched only once.
Values that outlive a piece wait in `s`, whose places are used again as soon as they are free.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from .graph import ZERO, Node
from .library import ELEMENTARY, Entry
from .planning import Plan
from .programs import number_in
from .schedule import Schedule, Section, Store, operands_of, schedule

SIGNATURE = "EXPORT void step(wide *m, const vec *numbers, const OnAList *functions)"
PIECE_SIZE = 100  # operations


class StepSource(NamedTuple):
    text: str
    numbers: list[float]


def step_source(plan: Plan) -> StepSource:
    return _Writer(plan, schedule(plan)).source()


class _Writer:
    def __init__(self, plan: Plan, scheduled: Schedule) -> None:
        self.plan, self.scheduled = plan, scheduled
        self.numbers: dict[Node, int] = {}
        self.watched = set(plan.watched)
        self.held = {position: node for node, position in plan.positions.items()}
        self.uses_left = Counter(node for section in scheduled.sections for node in self._uses(section))
        self.places: dict[Node, int] = {}  # in `s`
        self.free: list[tuple[int, int]] = []  # places, and the lines of the piece from which they are free
        self.size = 1  # of `s`, whose first place has the sum of the watched values
        self.pieces: list[str] = []
        self.calls: list[str] = []  # the lines of the step itself
        self.lines: list[str] = []  # those of the piece that is being written
        self.local: dict[Node, int] = {}  # what that piece has computed, and on which of its lines
        self.names: dict[Node, str] = {}
        self.summed: list[str] = []  # the watched values among them

    def source(self) -> StepSource:
        self.lines += [f"S(0) += {self._value(node)};" for node in self.plan.watched if node in self.plan.positions]
        for section in self.scheduled.sections:
            self._write(section)
        self._end_piece()
        text = [
            *self.pieces,
            f"{SIGNATURE} {{",
            f"wide s[{self.size}] __attribute__((aligned(64)));",
            "s[0] = 0;",
            *self.calls,
            f"m[{Entry.NOT_FINITE:d}] = s[0] - s[0];",
            "}",
        ]
        return StepSource("\n".join(text), [number_in(self.plan.graph, node) for node in self.numbers])

    def _uses(self, section: Section) -> list[Node]:
        items = [item for work in section.work for item in (work if isinstance(work, list) else [work])]
        return [
            *(node for item in items for node in operands_of(self.plan, item)),
            *(test[0] for test in section.tests),
        ]

    def _write(self, section: Section) -> None:
        # An entry that is still needed after it has been overwritten is read first.
        stores = [self.held[work.position] for work in section.work if isinstance(work, Store)]
        for old in stores:
            if self.uses_left[old] and not section.tests <= self.scheduled.tests[old]:
                self._keep(old)
        if section.tests:
            tests = sorted(
                section.tests, key=lambda test: (len(self.scheduled.tests[test[0]]), self.plan.order.get(test[0], 0))
            )
            places = self._handed_over([node for node, _ in tests])
            asked = (f"{_TESTS[side]}((wide_bits)s[{place}])" for (_, side), place in zip(tests, places, strict=True))
            self.calls.append(f"if ({' && '.join(asked)}) {{")
            self._used([node for node, _ in tests])
        for work in section.work:
            if isinstance(work, Store):
                self._store(work)
            elif isinstance(work, list):
                self._call(work)
            else:
                self._compute(work)
            if len(self.lines) >= PIECE_SIZE:
                self._end_piece()
        if section.tests:
            self._end_piece()
            self.calls.append("}")

    def _compute(self, node: Node) -> None:
        operation, operands = self.plan.graph.operations[node], self.plan.graph.operands[node]
        arguments = operands
        if operation == "divide" and operands[1] in self.plan.reciprocals:
            operation, arguments = "divide_by_fixed", (*operands, self.plan.reciprocals[operands[1]])
        self._define(node, f"v_{operation}({', '.join(map(self._value, arguments))})")
        self._used(operands)

    def _store(self, store: Store) -> None:
        value, entry = self._value(store.value), f"M({store.position})"
        if store.only_where is not None:
            # Without `volatile`, this would become a masked store, which is slow on many processors.
            value = f"v_where({self._value(store.only_where)}, {value}, *(volatile vec *)&{entry})"
        operands, old = operands_of(self.plan, store), self.held[store.position]
        if self.uses_left[old] > operands.count(old):
            self._keep(old)
        self.lines.append(f"{entry} = {value};")
        self._used(operands)

    def _call(self, nodes: list[Node]) -> None:
        graph = self.plan.graph
        operands = [operand for node in nodes for operand in (graph.operands[node][0], graph.operands[node][-1])]
        copied = [node for node in dict.fromkeys(operands) if node not in self.local and node not in self.places]
        places = self._handed_over(operands)
        rows = [(self._place(node), *places[2 * row : 2 * row + 2]) for row, node in enumerate(nodes)]
        table = ", ".join(str(place) for row in rows for place in row)
        function = f"functions[{list(ELEMENTARY).index(graph.operations[nodes[0]])}]"
        self.calls.append(f"{{ static const int32_t places[] = {{{table}}}; {function}(s, places, {len(nodes)}); }}")
        self.calls += [f"s[0] += s[{self.places[node]}];" for node in nodes if node in self.watched]
        self.free += [(self.places.pop(node), 0) for node in copied]  # a skipped section would not have copied them
        self._used([operand for node in nodes for operand in graph.operands[node]])

    def _handed_over(self, nodes: list[Node]) -> list[int]:
        """End the piece, and give the places in `s` at which the step itself finds these values."""
        for node in nodes:
            self._keep(node)
        self._end_piece()
        return [self.places[node] for node in nodes]

    def _end_piece(self) -> None:
        for node, line in self.local.items():
            if self.uses_left[node]:
                self.lines[line] += f" S({self._place(node, line)}) = {self.names[node]};"
        if self.summed:
            self.lines.append(f"S(0) += {' + '.join(self.summed)};")
        if self.lines:
            self.calls.append(f"FOR_EACH_PART(piece{len(self.pieces)})")
            self.pieces.append("\n".join([f"PIECE(piece{len(self.pieces)}) {{", *self.lines, "}"]))
        self.lines, self.local, self.names, self.summed = [], {}, {}, []
        self.free = [(place, 0) for place, _ in self.free]

    def _place(self, node: Node, line: int = 0) -> int:
        """A place that is free by this line of the piece. The one that was freed last is likeliest to be cached."""
        found = next((each for each in reversed(self.free) if each[1] <= line), None)
        if found:
            self.free.remove(found)
        self.places[node], self.size = (found[0], self.size) if found else (self.size, self.size + 1)
        return self.places[node]

    def _keep(self, node: Node) -> None:
        if node not in self.local and node not in self.places:
            self._define(node, self._value(node))

    def _define(self, node: Node, expression: str) -> None:
        self.local[node], self.names[node] = len(self.lines), f"v{len(self.lines)}"
        self.lines.append(f"vec {self.names[node]} = {expression};")
        if node in self.watched and node not in self.plan.positions:
            self.summed.append(self.names[node])

    def _used(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self.uses_left[node] -= 1
            if not self.uses_left[node] and node in self.places:
                self.free.append((self.places.pop(node), len(self.lines)))

    def _value(self, node: Node) -> str:
        if node in self.local:
            return self.names[node]
        if node in self.places:
            return f"S({self.places[node]})"
        if node in self.plan.positions:
            return f"M({self.plan.positions[node]})"
        return "(vec)0.0" if node == ZERO else f"numbers[{self.numbers.setdefault(node, len(self.numbers))}]"


_TESTS = {True: "ANY", False: "NOT_ALL"}
