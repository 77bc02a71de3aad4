"""Runs some controllers, `ideal` and locked wheels through the same seeded stops."""

import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

from ...car.key_names import flattened
from ...errors import BrakebenchError, BrakebenchWarning, InputError, shown, warn
from ...execution.cases import CONTROLLER, Case
from ...execution.checking import bundle_of, check_cases, check_scripts
from ...execution.cluster import RESUME, Cluster
from ...execution.cluster_worker import Job
from ...execution.engines import Choice, block_case, block_size, choose_engine, outcomes_of
from ...execution.job_bundle import Watch
from ...execution.outcome_columns import OutcomeColumns
from ...execution.prebuilding import blueprints_of, prebuild
from ...execution.single_run import check_engine
from ...execution.workers import DEFAULT_TIMEOUT, Workers
from ...fmus.store import check_backend
from ...models.controllers.catalogue import CONTROLLERS
from ...scenario import Scenario, load_scenario
from .result import IDEAL, LOCKED, Robustness, Runs
from .series import PEDAL, STRAIGHT, Series, planned_series
from .stiff_stops import parted_by_step

DEFAULT_SAMPLES, DEFAULT_SEED = 2000, 2026  # the built-in controllers were not tuned on this seed
MAX_SAMPLES = 100_000
REPAYING_STOPS = 250  # of a car; similar cars share a kernel, and every later study uses those of the references
PEDAL_RISES = 4  # they lead to 1,921 N
RIVALS = tuple(name for name in CONTROLLERS if name not in (IDEAL, "none"))


class _Part(NamedTuple):
    """One controller in some rows of a series."""

    runs: Runs
    series: Series
    first: int  # the number of the series' first stop
    rows: list[int]

    @property
    def is_batched(self) -> bool:
        return self.runs.engines[self.series] == "batch"

    def case(self, scenario: Scenario) -> Case:
        """That of a block, or on the FMUs that of the only row."""
        if self.is_batched:
            case = block_case(
                scenario, {key: each[self.rows] for key, each in self.series.columns.items()}, len(self.rows)
            )
        else:
            case = Case(scenario.with_numbers(self.series.drawn(self.rows[0])), backend=self.runs.backend)
        return replace(case, check_step=not self.series.is_stable)


def robustness(
    controllers: Sequence[str | os.PathLike[str]] | str | os.PathLike[str] = (),
    samples: int = DEFAULT_SAMPLES,
    overrides: Mapping[str, Any] | None = None,
    backend: str = "native",
    *,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    scheduler: str | None = None,
    include: Iterable[str | os.PathLike[str]] = (),
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[str], None] | None = None,
    engine: str = "auto",
) -> Robustness:
    """Judge controllers on `samples` straight stops, and on some more on split friction and in turns.

    The stops are shared among the built-in cars, unless `overrides` give `vehicle.preset` or `vehicle.file`. A key in
    `overrides` is no longer drawn, and one of [controller] goes to the controllers that have it. `all` is every
    built-in ABS. `scheduler` and `include` are those of `sweep`.
    """
    tell = progress or (lambda _text: None)
    if not (isinstance(samples, Integral) and 1 <= samples <= MAX_SAMPLES):
        raise InputError(f"samples must be a whole number from 1 to {MAX_SAMPLES:,}, not {shown(samples)}.")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"seed must be a whole number of at least 0, not {shown(seed)}.")
    check_backend(backend)
    check_engine(engine, backend)
    given = map(os.fspath, [controllers] if isinstance(controllers, str | os.PathLike) else controllers)
    names = list(dict.fromkeys(each for name in given for each in (RIVALS if name == "all" else [name])))
    shared = flattened(overrides or {})
    if CONTROLLER in shared:
        raise InputError(f"Name the controllers to judge in place of {CONTROLLER}.")
    tuning = {key: shared.pop(key) for key in list(shared) if key.startswith("controller.")}

    with ExitStack() as stack:
        local = stack.enter_context(Workers(jobs, timeout))
        check_scripts(local, [], [*((CONTROLLER, name) for name in names), *shared.items()])
        series = planned_series(samples, seed, shared)
        tunings = _tunings(names or [series[0].scenario()[CONTROLLER]], tuning)
        scenarios = [each.scenario(name, own) for name, own in tunings.items() for each in series]
        references = [series[0].scenario(name) for name in (IDEAL, "none")]
        bundle = bundle_of(local, scenarios, include)
        blueprints = blueprints_of([*scenarios, *references])
        workers: Workers | Cluster = local
        if scheduler is not None:
            tell(f"Connecting to {scheduler}")
            workers = stack.enter_context(Cluster(scheduler, Job(bundle, blueprints, backend, timeout), 1))
        prebuild(blueprints, backend, lambda fmu: tell(f"Building {fmu}.fmu"))
        tell("Checking the cars")
        series = [part for each in series for part in parted_by_step(each, local, backend)]
        straight = [each for each in series if each.kind == STRAIGHT]
        result = Robustness(
            {name: Runs(name, own, series, backend) for name, own in tunings.items()},
            {IDEAL: Runs(IDEAL, {}, straight, backend), LOCKED: Runs("none", {}, straight, backend)},
            seed,
        )
        with warnings.catch_warnings(action="ignore", category=BrakebenchWarning):  # each run gives its own
            check_cases(local, (Case(runs.scenario(series[0]), backend=backend) for runs in result.every_runs))
        for runs in result.every_runs:
            tell(str(_choose_engines(runs, engine, local)))
        runner = _Runner(workers, local.jobs, None if scheduler else Watch(bundle), tell)
        try:
            runner.lock_wheels(result.references[LOCKED])
            runner.run(
                "Running",
                [part for runs in (result.references[IDEAL], *result.judged.values()) for part in _parts(runs)],
            )
        except BrakebenchError as error:
            error.args = (str(error).removesuffix(f" {RESUME}"),)  # unlike a sweep, it saves no rows on the way
            raise
    for message in result.warnings:
        warn(message)
    return result


def _tunings(names: list[str], tuning: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each controller's share of the keys. A key that none has goes to all, which refuse it."""
    known = {name: load_scenario("dry", name).known_keys for name in names}
    unknown = {key for key in tuning if not any(key in keys for keys in known.values())}
    return {name: {key: tuning[key] for key in tuning if key in known[name] or key in unknown} for name in names}


def _choose_engines(runs: Runs, engine: str, workers: Workers) -> Choice:
    """Give each series its engine. The choice that comes back is that of the first, and so of most straight stops."""
    alike: dict[tuple[str, bool], list[Series]] = defaultdict(list)
    for series in runs.series:
        alike[series.kind, series.is_stable].append(series)
    choices = []
    for members in alike.values():
        scenarios, count = [*map(runs.scenario, members)], sum(map(len, members))
        choices.append(choose_engine(engine, workers, scenarios, count, runs.backend, repaying=REPAYING_STOPS))
        runs.engines |= dict.fromkeys(members, choices[-1].engine)
    return choices[0]._replace(engine=f"{choices[0].engine} for {runs.controller}")


def _parts(runs: Runs) -> list[_Part]:
    return [_Part(runs, series, first, list(range(len(series)))) for first, series in runs.numbered_series()]


@dataclass
class _Runner:
    workers: Workers | Cluster
    jobs: int
    watch: Watch | None
    tell: Callable[[str], None]

    def lock_wheels(self, locked: Runs) -> None:
        """Run the stops without ABS. Where an axle does not lock, the pedal is pressed harder, for all controllers."""
        parts = _parts(locked)
        self.run("Locking the wheels", parts)
        for _ in range(PEDAL_RISES):
            unlocked = locked.unlocked
            parts = [
                part._replace(rows=rows)
                for part in parts
                if PEDAL in part.series.columns and (rows := [row for row in part.rows if unlocked[part.first + row]])
            ]
            for part in parts:
                part.series.press_harder(part.rows)
            self.run("Pressing harder where they did not lock", parts)

    def run(self, topic: str, parts: Sequence[_Part]) -> None:
        total, done = sum(len(part.rows) for part in parts), 0
        pieces = [
            (part._replace(rows=part.rows[start : start + size]), scenario)
            for part, scenario in ((part, part.runs.scenario(part.series)) for part in parts)
            for size in [block_size(total, self.jobs, []) if part.is_batched else 1]
            for start in range(0, len(part.rows), size)
        ]
        for index, outcome in self.workers.run(piece.case(scenario) for piece, scenario in pieces):
            piece, _ = pieces[index]
            if self.watch:
                self.watch.check(outcome.files)
            outcomes = outcomes_of(outcome, len(piece.rows)) if piece.is_batched else OutcomeColumns.of([outcome])
            piece.runs.put([piece.first + row for row in piece.rows], outcomes)
            done += len(piece.rows)
            self.tell(f"{topic}: {done:,} of {total:,} stops")
