"""Every combination of scenarios, controllers and varied values, ranked."""

import math
import os
import statistics
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ...car.key_names import flattened
from ...errors import BrakebenchWarning, InputError, warn
from ...execution.cases import CONTROLLER, SEED, Case, Outcome
from ...execution.checking import broken_scripts, check_cases, chooses_models
from ...execution.engines import Batches, choose_engine
from ...execution.prebuilding import blueprints_of, prebuild
from ...execution.workers import DEFAULT_TIMEOUT, Workers
from ...fmus.scripts.blueprints import ScriptError
from ...fmus.store import check_backend
from ...models.controllers.catalogue import CONTROLLERS
from ...results.metrics import METRICS, NEED_A_LOCK, check_metric
from ...results.result import Result
from ...scenario import Scenario, load_scenario
from ..messages import by_kind, kind_of
from ..ranking import figure_of, idle_key_warnings, merged_marks, ranks, standing
from ..single_stops import built_in_stops
from ..table import NOTE_COLUMNS, note_cells, table_csv

MAX_RUNS = 10_000
MAX_OVERLAID = 100  # entries whose signals are kept; enough for every built-in controller on every stop
CONDITIONS = ("manoeuvre.", "road.", "faults.", "vehicle.payload")  # keys that describe the test, and not the design


@dataclass
class Entry:
    """One combination, with an outcome for each seed. It is ranked against the entries of the same `contest`."""

    scenario: str  # as typed
    controller: str
    varied: Mapping[str, Any]
    loaded: Scenario
    contest: tuple[str, ...]
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    rank: int | None = None  # None if a run failed, or lacks a metric that does not need a lock
    idle_keys: Sequence[str] = ()  # the comparison's warnings of keys that change nothing

    @property
    def name(self) -> str:
        return ", ".join([self.scenario, self.controller, *(f"{key} = {value}" for key, value in self.varied.items())])

    @property
    def failures(self) -> list[str]:
        """The cause of each run that failed."""
        return [outcome.status for _, outcome in sorted(self.outcomes.items()) if outcome.status != "ok"]

    @property
    def marks(self) -> tuple[str, ...]:
        """Those of any seed."""
        return merged_marks(outcome.marks for outcome in self.outcomes.values())

    @property
    def warnings(self) -> list[str]:
        """Each kind once, from the first seed that gave it."""
        texts = [text for _, outcome in sorted(self.outcomes.items()) for text in outcome.warnings]
        return [*(alike[0] for alike in by_kind(texts)), *self.idle_keys]

    @property
    def result(self) -> Result | None:
        """The signals of the first seed, if they were kept."""
        return self.outcomes[min(self.outcomes)].result

    def values(self, metric: str) -> list[float]:
        """The metric for each seed that gave it."""
        found = (outcome.metrics.get(metric) for _, outcome in sorted(self.outcomes.items()))
        return [value for value in found if isinstance(value, int | float)]

    def figures(self, metric: str) -> list[Any]:
        """The metric for each seed, as it is shown and ranked; None where there is none."""
        return [figure_of(outcome.metrics, metric) for _, outcome in sorted(self.outcomes.items())]

    def mean(self, metric: str) -> float | None:
        return statistics.fmean(values) if (values := self.values(metric)) else None


@dataclass
class Comparison:
    """The entries, contest by contest and best first."""

    entries: list[Entry]
    rank_by: str
    seeds: int

    @property
    def columns(self) -> list[str]:
        seed = [SEED] if self.seeds > 1 else []
        metrics = list(METRICS)
        metrics.insert(metrics.index("fluid_pumped") + 1, "rank")  # its place is fixed, so newer metrics follow it
        return ["scenario", "controller", *self.entries[0].varied, *seed, "status", *metrics, *NOTE_COLUMNS]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A row for each run."""
        rows = [
            {
                "scenario": entry.scenario, "controller": entry.controller, SEED: seed, **entry.varied,
                "status": outcome.status, **outcome.metrics, "rank": entry.rank,
                **note_cells(outcome.marks, [*outcome.warnings, *entry.idle_keys]),
            }
            for entry in self.entries
            for seed, outcome in sorted(entry.outcomes.items())
        ]  # fmt: skip
        return [{column: row.get(column) for column in self.columns} for row in rows]

    def csv(self) -> str:
        return table_csv(self.columns, self.rows)


def compare(
    scenarios: Sequence[str | os.PathLike[str]] | str = ("dry",),
    controllers: Sequence[str | os.PathLike[str]] | str = (),
    vary: Mapping[str, Sequence[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    backend: str = "native",
    *,
    seeds: int = 1,
    rank_by: str = "stopping_distance",
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[str], None] | None = None,
    engine: str = "auto",
) -> Comparison:
    """Run every combination in parallel, each on `seeds` sensor seeds. `all` is every built-in single stop.

    A run that fails, or makes no progress for `timeout` seconds, fails its own row.
    """
    tell = progress or (lambda _text: None)
    check_metric(rank_by, "--rank-by")
    names, vary = _expanded(scenarios or ["dry"], built_in_stops()), dict(vary or {})
    choices = _expanded(controllers, list(CONTROLLERS))
    count = len(names) * max(len(choices), 1) * math.prod(map(len, vary.values())) * seeds
    if not 0 < count <= MAX_RUNS:
        raise InputError(f"That makes {count:,} runs, and compare takes 1 to {MAX_RUNS:,}. For more, use sweep.")
    if seeds > 1 and SEED in vary:
        raise InputError(f"Give --seeds or --vary {SEED}, not both.")
    if choices and (CONTROLLER in vary or CONTROLLER in flattened(overrides or {})):
        raise InputError(f"Give --controller or {CONTROLLER}, not both.")
    check_backend(backend)
    overrides = flattened(overrides or {})
    combinations = [
        (name, controller, dict(zip(vary, values, strict=True)))
        for name, values, controller in product(names, product(*vary.values()), choices or [""])
    ]
    with Workers(jobs, timeout) as workers:
        listed = [pair for key, values in vary.items() for value in values for pair in flattened({key: value}).items()]
        broken = broken_scripts(workers, names, [*product([CONTROLLER], choices), *overrides.items(), *listed])
        entries = _entries(combinations, overrides, broken, seeds, rivals=len(choices) > 1)
        runnable = [entry for entry in entries if not entry.outcomes]
        prebuild(blueprints_of(entry.loaded for entry in runnable), backend, lambda name: tell(f"Building {name}.fmu"))
        check_cases(workers, (Case(entry.loaded, backend=backend) for entry in runnable))
        owners = [entry for entry in runnable for _ in range(seeds)]
        cases = [
            Case(entry.loaded, {SEED: entry.loaded[SEED] + n}, backend, n == 0 and position < MAX_OVERLAID)
            for position, entry in enumerate(runnable)
            for n in range(seeds)
        ]
        choice = choose_engine(engine, workers, [entry.loaded for entry in runnable], len(cases), backend)
        tell(str(choice))
        runner = Batches(workers) if choice.engine == "batch" else workers
        tell(f"Running: 0 of {len(cases)} stops")
        for done, (index, outcome) in enumerate(runner.run(cases), start=1):
            owners[index].outcomes[cases[index].overrides[SEED]] = outcome
            tell(f"Running: {done} of {len(cases)} stops")
    _pass_on_warnings(entries)
    _warn_of_idle_keys(entries, list(vary))
    return Comparison(_ranked(entries, rank_by), rank_by, seeds)


def _expanded(given: Sequence[str | os.PathLike[str]] | str, built_in: list[str]) -> list[str]:
    names = [os.fspath(given)] if isinstance(given, str | os.PathLike) else [os.fspath(name) for name in given]
    return list(dict.fromkeys(each for name in names for each in (built_in if name == "all" else [name])))


def _entries(
    combinations: Sequence[tuple[str, str, dict[str, Any]]],
    overrides: Mapping[str, Any],
    broken: Mapping[str, str],
    seeds: int,
    rivals: bool,
) -> list[Entry]:
    """An entry whose script does not load has its outcomes already."""
    entries, layers, unknown = [], [], set()
    for name, controller, varied in combinations:
        values = {**({CONTROLLER: controller} if controller else {}), **overrides, **flattened(varied)}
        models = {key: value for key, value in values.items() if chooses_models(key)}
        contest = (name, *(f"{key} = {varied[key]}" for key in _conditions(list(varied), rivals)))
        entry = Entry(name, str(models.get(CONTROLLER, "")), varied, Scenario(name), contest)
        cause = next((broken[file] for file in (name, *map(str, models.values())) if file in broken), None)
        try:
            if name not in broken:
                entry.loaded = load_scenario(name, None, None if cause else models)
        except ScriptError as error:
            cause = str(error)
        entry.controller = entry.controller or (name if name in broken else entry.loaded[CONTROLLER])
        if cause:
            first = entry.loaded.with_values({key: values[key] for key in values if key == SEED})[SEED]
            entry.outcomes = {first + offset: Outcome(cause) for offset in range(seeds)}
            unknown |= {"controller", "subsystems", *(key.partition(".")[0] for key in models)}
        entries.append(entry)
        rest = {key: value for key, value in values.items() if key not in models}
        own = {key: rest.pop(key) for key in flattened(varied) if key in rest}
        layers.append((rest, own))

    # A model's key goes to the entries that take it. One that none takes is refused, with a user's keys as suggestions,
    # unless it may belong to a script that does not load.
    loaded = [(entry, pair) for entry, pair in zip(entries, layers, strict=True) if not entry.outcomes]
    keys = {key for _, pair in loaded for layer in pair for key in layer}
    taken = {key for key in keys if key.partition(".")[0] in unknown or any(_takes(entry, key) for entry, _ in loaded)}
    for entry, pair in sorted(loaded, key=lambda each: -len(Case(each[0].loaded).users_models)):
        for layer in pair:
            own = {key: value for key, value in layer.items() if key not in taken or _takes(entry, key)}
            entry.loaded = entry.loaded.with_values(own) if own else entry.loaded
    return entries


def _conditions(varied: list[str], rivals: bool) -> list[str]:
    """The varied keys that are equal within a ranking. Controllers compete or, with only one, designs do."""
    conditions = [key for key in varied if key.startswith(CONDITIONS)]
    return varied if rivals else [] if conditions == varied else conditions


def _takes(entry: Entry, key: str) -> bool:
    section, _, name = key.rpartition(".")
    if name == "ports":
        return any(section in place.sections and isinstance(place.source, Path) for place in entry.loaded.lineup.places)
    return key in entry.loaded.known_keys


def _pass_on_warnings(entries: Sequence[Entry]) -> None:
    """Each kind of warning once for each controller, with the first entry that gave it."""
    first: dict[tuple[str, str], str] = {}
    for entry in entries:
        for _, outcome in sorted(entry.outcomes.items()):
            for text in outcome.warnings:
                first.setdefault((entry.controller, kind_of(text)), f"{entry.name}: {text}")
    for message in first.values():
        warnings.warn(message, BrakebenchWarning, stacklevel=3)


def _warn_of_idle_keys(entries: Sequence[Entry], keys: list[str]) -> None:
    numbers: dict[str, int] = {}  # of each value and each result
    runs = [
        (
            *entry.varied.values(), entry.scenario, "" if CONTROLLER in keys else entry.controller,
            [outcome.metrics for _, outcome in sorted(entry.outcomes.items())],
        )
        for entry in entries
        if not entry.failures
    ]  # fmt: skip
    table = np.array([[numbers.setdefault(repr(each), len(numbers)) for each in run] for run in runs])
    messages = idle_key_warnings(keys, table[:, :-1], table[:, -1:]) if runs else []
    for entry in entries:
        entry.idle_keys = messages
    for message in messages:
        warn(message)


def _ranked(entries: list[Entry], metric: str) -> list[Entry]:
    contests: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in entries:
        contests[entry.contest].append(entry)
    for contest in contests.values():
        complete = [
            entry
            for entry in contest
            if not entry.failures and (metric in NEED_A_LOCK or None not in entry.figures(metric))
        ]
        standings = [standing(metric, entry.figures(metric), entry.marks) for entry in complete]
        for entry, rank in zip(complete, ranks(standings), strict=True):
            entry.rank = rank
    return [
        entry for contest in contests.values() for entry in sorted(contest, key=lambda entry: entry.rank or math.inf)
    ]
