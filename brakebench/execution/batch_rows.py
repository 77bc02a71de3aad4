"""Runs many rows of one scenario in the batch engine's kernel, in this process."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np

from ..assembly.column import Column, Gaps, plain
from ..assembly.one_model import substeps
from ..assembly.rows import Columns, Group, checked_rows, first_row
from ..batch import Batch, kernel_for
from ..batch.starts import started_rows
from ..batch.tracing import own_value
from ..car.car import Car
from ..car.manoeuvre import course
from ..car.meter import with_meter
from ..models.meter import NO_VALUE
from ..results.metrics import METRICS
from ..results.phases import Figures
from ..runs.car_simulation import CLIPPED
from ..runs.verdict import MARKS, checks_of, intent
from ..scenario import Scenario
from .batch_phases import PhasedRows, phase_count
from .outcome_columns import OutcomeColumns, Remarks

DIVERGED = "The run diverged at t = {:.6g} s. Repeat it with the engine fmus, which names the variable."
Done = TypeVar("Done")
BEAT = 0.2  # s between signs of life


def run_rows(
    scenario: Scenario, columns: Columns, count: int, beat: Callable[[], None] = lambda: None, check_step: bool = True
) -> OutcomeColumns:
    """The scenario with each row's numbers for the keys of `columns`. `beat` is called while there is progress."""
    metrics, remarks = np.full((count, len(METRICS)), np.nan), [Remarks()] * count
    alike: dict[Hashable, list[tuple[Group, Car]]] = defaultdict(list)
    for group in checked_rows(scenario, columns, count, beat, check_step):
        beat()
        if group.car is None:
            remarks[group.rows[0]] = Remarks(group.error)
        else:
            car, length = with_meter(group.car, course(group.scenario).curvature), _length(group.scenario)
            steps = [substeps(each, car.step) for each in first_row(car).values() if each.is_users]
            alike[car.structure, length, *steps].append((group, car))
    phases: Figures = {}
    most_phases = max((_length(members[0][0].scenario)[2] for members in alike.values()), default=0)
    for members in alike.values():
        batch, start = _run(members, beat), 0
        failures = {
            place: batch.refusals.get(place) or DIVERGED.format(batch.end_time[place])
            for place in np.flatnonzero(batch.diverged).tolist()
        }
        for group, car in members:
            part = slice(start, start := start + len(group.rows))
            readings = {name: column[part] for name, column in batch.readings.items()}
            shortfalls = {}
            if batch.phases:
                phased = PhasedRows(group.scenario, batch, part)
                readings, shortfalls = phased.driven.readings, phased.warnings()
                failures |= {part.start + row: cause for row, cause in phased.failures().items()}
                for name, values in phased.driven.figures.items():
                    if name not in phases:
                        phases[name] = np.full((count, most_phases), np.nan)
                    phases[name][group.rows, : len(values)] = values.T
            metrics[group.rows] = np.transpose([readings[name] for name in METRICS])
            for row, said in zip(group.rows.tolist(), _remarks(group, car, readings), strict=True):
                remarks[row] = said
            for place, more in shortfalls.items():
                said = remarks[group.rows[place]]
                remarks[group.rows[place]] = said._replace(warnings=said.warnings + more)
        rows = np.concatenate([group.rows for group, _ in members])
        for place, cause in failures.items():
            remarks[rows[place]] = Remarks(cause)
        for table in (metrics, *phases.values()):
            table[rows[list(failures)]] = np.nan
    metrics[metrics == NO_VALUE] = np.nan
    positions: dict[Remarks, int] = {}
    places = np.array([positions.setdefault(each, len(positions)) for each in remarks], np.int32)
    return OutcomeColumns(metrics, places, list(positions), phases)


def _length(scenario: Scenario) -> tuple[float, float, int]:
    return scenario["simulation.max_time"], scenario["simulation.hold"], phase_count(scenario)


def _entry(value: Any, row: int) -> Any:
    """One row of a column, an array, or a table of those."""
    if isinstance(value, dict):
        return {name: _entry(each, row) for name, each in value.items()}
    return float(plain(value)[row]) if isinstance(value, Column | np.ndarray) else value


def _run(members: Sequence[tuple[Group, Car]], beat: Callable[[], None]) -> Batch:
    """The rows of some groups in one kernel, whose inputs are the parameters that are not one number for all.

    What the search for their equilibrium has to say is added to the groups' warnings, or fails the row.
    """
    counts = [len(group.rows) for group, _ in members]
    car, values, starts = patiently(lambda: started_rows([each for _, each in members], counts), beat)
    if starts.warnings:
        places = [(group, place) for group, _ in members for place in range(len(group.rows))]
        for row, message in starts.warnings.items():
            group, place = places[row]
            group.warnings[place] += (message,)
    if not values:  # the kernel counts the rows by its inputs
        values["vehicle", "initial_speed"] = np.full(sum(counts), own_value(car["vehicle"], "initial_speed"))
    max_time, hold, phases = _length(members[0][0].scenario)
    batch = patiently(lambda: kernel_for(car, values).run(values, max_time, hold, phases=phases), beat)
    batch.diverged[list(starts.errors)] = True
    batch.refusals.update(starts.errors)
    return batch


def patiently(work: Callable[[], Done], beat: Callable[[], None]) -> Done:
    """Do what cannot hang but may take long, such as compiling or running a kernel, and give signs of life."""
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(work)
        while wait([running], BEAT).not_done:
            beat()
    return running.result()


def _remarks(group: Group, car: Car, readings: Mapping[str, Any]) -> list[Remarks]:
    """The marks and the checks are judged on arrays, and a message is made only for a row that needs it."""
    count, asked = len(group.rows), intent(car, group.scenario)
    facts = {**{name: Column(column, Gaps()) for name, column in readings.items()}, **asked}
    run, remarks = SimpleNamespace(**facts), [Remarks("ok", said) for said in group.warnings]

    def rows_where(holds: Any) -> list[int]:
        found: list[int] = np.flatnonzero(np.broadcast_to(plain(holds), count)).tolist()
        return found

    def add(row: int, message: str) -> None:
        remarks[row] = remarks[row]._replace(warnings=(*remarks[row].warnings, message))

    for mark, applies in MARKS.items():
        for row in rows_where(applies(run)):
            remarks[row] = remarks[row]._replace(marks=(*remarks[row].marks, mark))
    for row in rows_where(run.first_clipping_time != NO_VALUE):
        add(row, CLIPPED.format(readings["first_clipping_time"][row]))
    for check in checks_of(asked["has_phases"]):
        for row in rows_where(check.applies(run)):
            add(row, check.message(_Row(facts, row)))
    return remarks


class _Row:
    """The facts of one row."""

    def __init__(self, facts: Mapping[str, Any], row: int) -> None:
        self._facts, self._row = facts, row

    def __getattr__(self, name: str) -> Any:
        return _entry(self._facts[name], self._row)
