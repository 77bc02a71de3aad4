"""Replays in the batch engine. Each lane has a log of its own, and a car that is configured for that log."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from warnings import catch_warnings

import numpy as np

from ..assembly.configure import configure
from ..assembly.one_model import substeps
from ..assembly.rows import Columns, scenario_of_row
from ..batch import Kernel, kernel_for
from ..batch.compiled_car import Array
from ..batch.tracing import Parameter, own_value
from ..car.building import car_of
from ..car.car import Car, Instance
from ..car.manoeuvre import course
from ..car.meter import with_meter
from ..car.replay import LOG, LOGBOOK, LogInstance, log_in
from ..car.replay_keys import check_has_log
from ..car.timing import whole_steps
from ..errors import BrakebenchError, InputError, SimulationError, collected_warnings, warn
from ..fmus.blueprint import Blueprint
from ..master.input_table import values_at
from ..models.driver.replay import LoggedInputs
from ..models.kit.declarations import input_, output, parameter
from ..models.kit.layout import slots
from ..models.kit.model import Model
from ..results.result import Result
from ..runs.car_simulation import result_of
from ..runs.columns import recorded_variables
from ..runs.replay_log import ReplayVerdict, record_spacing, steps_of
from ..runs.verdict import intent
from ..scenario import Scenario
from .batch_rows import DIVERGED, patiently
from .batch_run import labelled, units_of
from .cases import Outcome
from .outcome_columns import OutcomeColumns

STEPS_AT_A_TIME = 2048  # between them there is a sign of life, and Ctrl-C is noticed

_UNITS = {name: slot.variable.unit for name, slot in slots(LoggedInputs).items()}


class _Player(Model):
    """Stands for the log in a kernel. Each output begins as `initial_…`, and in a step becomes the input `next_…`."""

    def initialise(self) -> None:
        for name in _UNITS:
            setattr(self, name, getattr(self, f"initial_{name}"))

    def step(self, dt: float) -> None:
        for name in _UNITS:
            setattr(self, name, getattr(self, f"next_{name}"))


_VARIABLES = {
    **{name: output(unit, name) for name, unit in _UNITS.items()},
    **{f"initial_{name}": parameter(0, unit, name) for name, unit in _UNITS.items()},
    **{f"next_{name}": input_(unit, name) for name, unit in _UNITS.items()},
}
_PLAYER = Blueprint(LOG, type("Player", (_Player,), _VARIABLES))


@dataclass(frozen=True)
class _Replay:
    scenario: Scenario
    log: LogInstance
    car: Car  # with its meter, and the player in place of the log
    columns: Mapping[str, str]
    every: int
    warnings: Sequence[str]

    @property
    def steps(self) -> int:
        return steps_of(self.log, self.car.step)


def replay_in_batch(
    scenarios: Sequence[Scenario],
    signals: Sequence[str] | None = None,
    *,
    check_step: bool = True,
    check_log: bool = True,
    later: Sequence[Mapping[str, float]] = (),
    beat: Callable[[], None] = lambda: None,
) -> Iterator[tuple[int, Result | BrakebenchError]]:
    """The position of each scenario, and its result or its error. If `signals` are given, only these are recorded.

    `later` holds examples of the values that are yet to come, so that one kernel can serve those too.
    """
    alike: dict[Hashable, dict[int, _Replay]] = defaultdict(dict)
    for position, scenario in enumerate(scenarios):
        beat()
        try:
            each = _prepared(scenario, signals, check_step, check_log)
        except BrakebenchError as error:
            yield position, error
        else:
            splits = [substeps(instance, each.car.step) for instance in each.car.values() if instance.is_users]
            alike[each.car.structure, tuple(each.log.tables), tuple(each.columns.items()), *splits][position] = each
    examples = []
    for values in later if alike else ():
        with catch_warnings(action="ignore"), suppress(BrakebenchError):
            examples.append(car_of(scenarios[0].with_values(values)))
    for replays in alike.values():
        kernel = _kernel_of(list(replays.values()), examples, beat)
        waiting, width = sorted(replays, key=lambda position: replays[position].steps), kernel.compiled.lanes
        for start in range(0, len(waiting), width):
            positions = waiting[start : start + width]
            yield from zip(positions, _played(kernel, [replays[each] for each in positions], beat), strict=True)


def replay_rows(
    scenario: Scenario, columns: Columns, count: int, beat: Callable[[], None] = lambda: None
) -> OutcomeColumns:
    """Like `run_rows`, for a replay."""
    rows = [scenario_of_row(scenario, columns, row) for row in range(count)]
    with catch_warnings(action="ignore"):  # each row has its own
        outcomes = {row: outcome_of(each) for row, each in replay_in_batch(rows, (), beat=beat)}
    return OutcomeColumns.of([outcomes[row] for row in range(count)])


def outcome_of(replayed: Result | BrakebenchError) -> Outcome:
    if isinstance(replayed, BrakebenchError):
        return Outcome(str(replayed), is_bad_input=isinstance(replayed, InputError))
    return Outcome("ok", replayed.metrics, tuple(replayed.warnings), marks=replayed.marks)


def _prepared(scenario: Scenario, signals: Sequence[str] | None, check_step: bool, check_log: bool) -> _Replay:
    with collected_warnings() as warnings:
        check_has_log(scenario)
        car = configure(scenario, "native", check_step=check_step)
        log, columns = log_in(car), recorded_variables(car, scenario)
        assert log
        for doubt in log.window.doubts() if check_log else ():
            warn(doubt)
    if signals is not None:
        columns = {name: columns[name] for name in signals if name in columns}
    every = whole_steps(scenario, "simulation.record_interval")
    if not scenario["simulation.record_interval"]:
        every = record_spacing(log, car.step, len(columns))
    first = {f"initial_{name}": values_at(*table[:2], np.zeros(1)).item() for name, table in log.tables.items()}
    player = Instance(LOG, LOGBOOK, "", log.section, _PLAYER, _PLAYER, first, {}, log.signals)
    return _Replay(
        scenario, log, with_meter(car.replacing(player), course(scenario).curvature), columns, every, warnings
    )


def _kernel_of(replays: Sequence[_Replay], examples: Sequence[Car], beat: Callable[[], None]) -> Kernel:
    """Whatever describes the start varies, so that the same kernel serves other events."""
    first = replays[0]
    starts = {
        (owner, name)
        for owner, instance in first.car.items()
        for name, port in instance.ports.items()
        if port.causality == "parameter" and name.startswith("initial_")
    }
    varying: set[Parameter] = set(starts)
    for car in (*(each.car for each in replays[1:]), *examples):
        for owner in car.keys() & first.car.keys():
            for name in {*car[owner].parameters, *first.car[owner].parameters}:
                if (owner, name) not in varying and own_value(car[owner], name) != own_value(first.car[owner], name):
                    varying.add((owner, name))
    inputs = [f"{LOG}.next_{name}" for name in first.log.tables]
    return patiently(lambda: kernel_for(first.car, varying, signals=labelled(first.columns), inputs=inputs), beat)


def _played(kernel: Kernel, replays: Sequence[_Replay], beat: Callable[[], None]) -> list[Result | BrakebenchError]:
    """The replays, from the shortest to the longest, in the lanes of one vector."""
    compiled, signals = kernel.compiled, len(replays[0].columns)
    units = units_of(replays[0].car, replays[0].columns) if signals else []
    longest = replays[-1].steps * compiled.step
    lanes = kernel.lanes(len(replays), longest, hold=longest)  # a replay goes on after standstill
    lanes.reset({key: [own_value(each.car[key[0]], key[1]) for each in replays] for key in compiled.varying})
    kept = [[first[None, :signals].copy()] for first in lanes.readings]
    results: list[Result | BrakebenchError] = []
    count = 0
    for lane, replay in enumerate(replays):
        while count < replay.steps:
            beat()
            counts = np.arange(count + 1, min(count + STEPS_AT_A_TIME, replay.steps) + 1)
            time = compiled.clock.time(counts)
            inputs = [[values_at(*table[:2], time) for table in each.log.tables.values()] for each in replays]
            records = lanes.play(
                np.reshape(inputs, (len(replays), len(replay.log.tables), len(time))).transpose(2, 1, 0), signals
            )
            for other, each in enumerate(replays[lane:], lane):
                kept[other].append(records[(counts % each.every == 0) | (counts == each.steps), :, other])
            count = int(counts[-1])
        batch = lanes.batch([lane])
        if batch.diverged[0]:
            results.append(SimulationError(batch.refusals.get(0) or DIVERGED.format(batch.end_time[0])))
        else:
            time = compiled.clock.time(np.append(np.arange(0, count, replay.every), count))
            readings = {name: float(each[0]) for name, each in batch.readings.items()}
            results.append(_result(replay, time, np.concatenate(kept[lane]), units, readings))
    return results


def _result(
    replay: _Replay, time: Array, records: Array, units: Sequence[str], readings: Mapping[str, float]
) -> Result:
    with collected_warnings() as warnings:
        signals = dict(zip(replay.columns, zip(records.T, units, strict=True), strict=True))
        result = result_of(time, signals, readings, replay.scenario)
        verdict = ReplayVerdict(replay.log, readings)
        verdict.complete(result)
        for message in verdict.warnings(intent(replay.car, replay.scenario)):
            warn(message)
    result.warnings = [*replay.warnings, *warnings]
    return result
