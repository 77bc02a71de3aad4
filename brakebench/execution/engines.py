"""Chooses between the FMUs and the batch engine, and hands blocks of rows to workers, each of which has its kernel."""

import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..car.building import car_of
from ..car.phase_plan import least_duration
from ..car.phases import in_order
from ..car.replay_keys import is_replay
from ..car.replay_window import Window
from ..errors import InputError
from ..scenario import Scenario, load_scenario
from .cases import Case, Outcome, thinned
from .outcome_columns import OutcomeColumns
from .single_run import check_engine, run
from .workers import Workers

REPAYING_RUNS = 2000  # for each kernel; the FMUs take several times as long for these as it takes to compile
SMALLEST_BLOCK, LARGEST_BLOCK, BLOCKS_PER_WORKER = 256, 4096, 4  # a block's size is in stops
STOP_TIME = 4.0  # s, that an ordinary stop simulates
WIDEST_VECTOR = 8  # lanes

OnTime = Callable[[float], None] | None


class Choice(NamedTuple):
    engine: str
    reason: str

    def __str__(self) -> str:
        return f"Engine: {self.engine}, {self.reason}"


def stops_in(scenario: Scenario) -> float:
    """For how many ordinary stops one run counts, as far as that can be told beforehand."""
    if phases := scenario["phases"]:
        return max(least_duration(scenario) / STOP_TIME, len(list(in_order(phases))))
    with warnings.catch_warnings(action="ignore"), suppress(InputError):  # the run will say these things
        return Window(scenario).duration / STOP_TIME if is_replay(scenario) else 1.0
    return 1.0


def choose_engine(
    engine: str,
    workers: Workers,
    scenarios: Sequence[Scenario],
    runs: int,
    backend: str,
    keys: Iterable[str] = (),
    *,
    repaying: int | None = None,
) -> Choice:
    """`runs` are shared among the scenarios, and differ in the numbers of `keys`. An impossible `batch` raises.

    `repaying` takes the place of `REPAYING_RUNS`.
    """
    repaying = repaying or REPAYING_RUNS
    check_engine(engine, backend)
    if engine == "fmus":
        return Choice("fmus", "as asked.")
    if backend != "native":
        return Choice("fmus", f"since the backend is {backend}.")
    stops = round(runs * sum(map(stops_in, scenarios)) / max(len(scenarios), 1))
    if engine == "auto" and stops < repaying * max(len(scenarios), 1):
        return Choice("fmus", f"since compiling a car pays off only for as much work as {repaying:,} stops.")
    from ..assembly.rows import shapes_the_run

    obstacles = [f"Each value of {key} would need a kernel of its own." for key in keys if shapes_the_run(key)]
    tried = dict(workers.run(Case(scenario, call=_try_tracing) for scenario in scenarios))
    obstacles += [outcome.status for _, outcome in sorted(tried.items()) if outcome.status != "ok"]
    if not obstacles:
        work = f"{runs:,} stops" if stops == runs else f"runs as long as {stops:,} stops"
        return Choice("batch", "as asked." if engine == "batch" else f"since {work} repay compiling the car.")
    return refused(engine, obstacles[0])


def refused(engine: str, obstacle: str) -> Choice:
    """What becomes of a study that the batch engine cannot run."""
    if engine == "batch":
        raise InputError(f"The batch engine cannot run this study, though the engine fmus may. {obstacle}")
    return Choice("fmus", f"since the batch engine cannot run this study. {obstacle}")


def block_size(runs: int, workers: int, scenarios: Iterable[Scenario]) -> int:
    """Long runs go in smaller blocks, so that all workers get some, and an interruption loses little."""
    stops = max([1.0, *map(stops_in, scenarios)])
    size = min(max(runs // (BLOCKS_PER_WORKER * workers), SMALLEST_BLOCK / stops), LARGEST_BLOCK / stops)
    return math.ceil(size / WIDEST_VECTOR) * WIDEST_VECTOR


def block_case(scenario: Scenario, columns: dict[str, Any], count: int) -> Case:
    """The case that runs some rows. The scenario gives each key of `columns` some value. See `outcomes_of`."""
    return Case(scenario, call=partial(_run_block, columns, count))


def outcomes_of(block: Outcome, count: int) -> OutcomeColumns:
    """The rows of a block. If it failed as a whole, they all have its status."""
    rows: OutcomeColumns = block.value if block.status == "ok" else OutcomeColumns.failed(block.status, count)
    return rows._replace(remarks=[each._replace(warnings=(*block.warnings, *each.warnings)) for each in rows.remarks])


class Batches:
    """Like `Workers`, but in the batch engine. Cases share a kernel if they differ only in their overrides' numbers."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers

    def run(self, cases: Sequence[Case]) -> Iterator[tuple[int, Outcome]]:
        alike: dict[Hashable, list[int]] = defaultdict(list)
        for position, case in enumerate(cases):
            alike[(position,) if case.keep_signals else (id(case.scenario), *case.overrides)].append(position)
        size = block_size(len(cases), self._workers.jobs, (cases[each[0]].scenario for each in alike.values()))
        blocks = [each[start : start + size] for each in alike.values() for start in range(0, len(each), size)]
        for index, outcome in self._workers.run(_case_of([cases[each] for each in block]) for block in blocks):
            if cases[blocks[index][0]].keep_signals:
                yield blocks[index][0], outcome.value or outcome
            else:
                rows = outcomes_of(outcome, len(blocks[index]))
                yield from ((position, rows.outcome(row)) for row, position in enumerate(blocks[index]))


def _case_of(cases: Sequence[Case]) -> Case:
    first = cases[0]
    if first.keep_signals:
        return replace(first, call=_record)
    columns = {key: np.array([case.overrides[key] for case in cases], float) for key in first.overrides}
    return replace(block_case(first.scenario, columns, len(cases)), overrides=first.overrides)


# These run in a worker. They import the batch engine there, since it needs CasADi.
def _try_tracing(case: Case, _on_time: OnTime) -> None:
    from ..batch.tracing import check_traceable

    for instance in car_of(case.scenario).values():
        if instance.is_users:
            check_traceable(instance)


def _run_block(columns: dict[str, Any], count: int, case: Case, on_time: OnTime) -> OutcomeColumns:
    from .batch_replay import replay_rows
    from .batch_rows import run_rows

    scenario = load_scenario(case.scenario, None, case.overrides)
    run_all = replay_rows if is_replay(scenario) else partial(run_rows, check_step=case.check_step)
    return run_all(scenario, columns, count, lambda: on_time(0.0) if on_time else None)


def _record(case: Case, on_time: OnTime) -> Outcome:
    from .batch_rows import patiently

    work = partial(run, case.scenario, None, case.overrides, engine="batch")
    result = patiently(work, lambda: on_time(0.0) if on_time else None)
    return Outcome("ok", result.metrics, tuple(result.warnings), thinned(result), result.marks)
