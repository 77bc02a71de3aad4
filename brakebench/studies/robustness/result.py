"""The stops of the robustness suite, and what can be read from them."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError, suggestion
from ...execution.outcome_columns import OutcomeColumns, Remarks, metric_values
from ...results.metrics import METRICS
from ...scenario import Scenario
from ..commands import command_line, set_arguments
from ..messages import kind_of
from ..table import NOTE_COLUMNS, note_cells, table_csv
from .population import Array
from .series import SCENARIOS, Series

IDEAL, LOCKED = "ideal", "locked wheels"
NOT_STOPPED = "The car did not stop."
NOT_LOCKED = "An axle of the reference with locked wheels did not lock."
_IDLE_SEED = "road.seed has no effect"  # an even road has one too
_EXCESS_COLUMNS = {IDEAL: ("ideal_distance", "over_ideal"), LOCKED: ("locked_distance", "over_locked")}


class Spread(NamedTuple):
    """Each is the value of one of the stops, so one that failed, and counts as infinite, is never averaged away."""

    median: float
    p99: float
    worst: float


def percentile(values: Array, share: float) -> float:
    """The least of the values that at least this percentage of them do not exceed."""
    return float(np.percentile(values, share, method="inverted_cdf"))


def spread_of(values: Array) -> Spread:
    return Spread(*(percentile(values, share) for share in (50, 99, 100)))


class Runs:
    """One controller's stops, numbered through its series. `runs["max_sideslip"]` has NaN where there is no value."""

    def __init__(self, controller: str, tuning: Mapping[str, Any], series: Sequence[Series], backend: str) -> None:
        self.controller, self.tuning, self.series, self.backend = controller, tuning, series, backend
        self.engines: dict[Series, str] = {}
        self.kinds = np.repeat([each.kind for each in series], [len(each) for each in series])
        self.metrics = np.full((len(self.kinds), len(METRICS)), np.nan)
        self.remarks = [Remarks()] * len(self.kinds)

    def __getitem__(self, metric: str) -> Array:
        return self.metrics[:, list(METRICS).index(metric)]

    def put(self, stops: list[int], outcomes: OutcomeColumns) -> None:
        self.metrics[stops] = outcomes.metrics
        for stop, said in zip(stops, outcomes.said.tolist(), strict=True):
            status, warnings, marks = outcomes.remarks[said]
            if status == "ok" and math.isnan(self["stopping_distance"][stop]):
                status = NOT_STOPPED
            self.remarks[stop] = Remarks(status, tuple(each for each in warnings if _IDLE_SEED not in each), marks)

    def scenario(self, series: Series) -> Scenario:
        return series.scenario(self.controller, self.tuning)

    def numbered_series(self) -> Iterator[tuple[int, Series]]:
        """Each series, after the number of its first stop."""
        return zip(accumulate(map(len, self.series), initial=0), self.series, strict=False)

    def find(self, stop: int) -> tuple[Series, int]:
        """A stop's series, and its row there."""
        for first, series in self.numbered_series():
            if first <= stop < first + len(series):
                return series, stop - first
        raise InputError(f"There is no stop {stop}. They are numbered from 0 to {len(self.kinds) - 1}.")

    def marked(self, mark: str) -> NDArray[np.bool_]:
        return np.array([mark in each.marks for each in self.remarks])

    @property
    def failed(self) -> NDArray[np.bool_]:
        return np.array([each.status != "ok" for each in self.remarks])

    @property
    def unlocked(self) -> NDArray[np.bool_]:
        """The stops in which an axle did not lock."""
        return np.isnan(self["lock_time_front"] + self["lock_time_rear"]) & ~self.failed

    def arguments(self, stop: int) -> list[str]:
        series, row = self.find(stop)
        values = {**series.values, **series.drawn(row), **self.tuning}
        if values.get("road.roughness") == 0:
            values.pop("road.seed", None)
        words = ["run", SCENARIOS[series.kind], "--controller", self.controller]
        words += ["--backend", self.backend] if self.backend != "native" else []
        words += ["--engine", "batch"] if self.engines[series] == "batch" else []
        return [*words, *set_arguments(values), "--out", f"rerun-{stop}"]


class Failure(NamedTuple):
    """Stops that failed for one cause, whatever its figures."""

    name: str  # of the controller or the reference
    cause: str
    stops: list[int]


@dataclass(frozen=True, repr=False)
class Robustness:
    """The straight stops come first. The references, `ideal` and locked wheels, drive only those."""

    judged: Mapping[str, Runs]
    references: Mapping[str, Runs]
    seed: int

    def __repr__(self) -> str:
        return f"<Robustness of {', '.join(self.judged)}: {self.samples:,} straight stops, seed {self.seed}>"

    @property
    def samples(self) -> int:
        return len(self.references[IDEAL].kinds)

    @property
    def cars(self) -> list[str]:
        return list(dict.fromkeys(each.car for each in self.references[IDEAL].series))

    @property
    def every_runs(self) -> list[Runs]:
        return [*self.judged.values(), *self.references.values()]

    def runs(self, name: str) -> Runs:
        """Those of a controller or a reference."""
        return _chosen({**self.references, **self.judged}, name)

    def excess(self, controller: str, over: str = IDEAL) -> Array:
        """Each straight stop's distance over the reference's, less 1. It is infinite if either of the two failed."""
        ours, theirs = self.runs(controller)["stopping_distance"], _chosen(self.references, over)["stopping_distance"]
        with np.errstate(all="ignore"):
            ratio = ours[: self.samples] / theirs
        return np.where(np.isnan(ratio), np.inf, ratio - 1)

    def spread(self, controller: str, over: str = IDEAL) -> Spread:
        """The median, the 99th percentile and the worst of `excess`."""
        return spread_of(self.excess(controller, over))

    def worst(self, controller: str, over: str = IDEAL, count: int = 5) -> list[int]:
        """The straight stops with the largest `excess`, worst first."""
        stops: list[int] = np.argsort(-self.excess(controller, over), kind="stable")[:count].tolist()
        return stops

    def arguments(self, controller: str, stop: int) -> list[str]:
        """The arguments of `brakebench` that repeat a stop, from the folder where the suite was started."""
        return self.runs(controller).arguments(stop)

    def command(self, controller: str, stop: int, windows: bool = os.name == "nt") -> str:
        """The command that repeats a stop, quoted for a POSIX shell or for Windows' command prompt."""
        return command_line(self.arguments(controller, stop), windows)

    @cached_property
    def failures(self) -> list[Failure]:
        """The commonest first."""
        found: dict[tuple[str, str], Failure] = {}
        for name, runs in {**self.references, **self.judged}.items():
            for stop in np.flatnonzero(runs.failed).tolist():
                cause = runs.remarks[stop].status
                found.setdefault((name, kind_of(cause)), Failure(name, cause, [])).stops.append(stop)
        return sorted(found.values(), key=lambda failure: -len(failure.stops))

    @cached_property
    def warnings(self) -> list[str]:
        """Each kind once for each controller. Those of a car that lost control are left to the figures of stability."""
        found: dict[tuple[str, str], list[str]] = defaultdict(list)
        for name, runs in self.judged.items():
            for text in (text for each in runs.remarks if not each.marks for text in each.warnings):
                found[name, kind_of(text)].append(text)
        said = [f"{name}, in {len(texts):,} of its stops: {texts[0]}" for (name, _), texts in found.items()]
        unlocked = int(self._unlocked.sum())
        return said + [f"In {unlocked:,} of {self.samples:,} stops: {NOT_LOCKED}"] * bool(unlocked)

    @cached_property
    def _unlocked(self) -> NDArray[np.bool_]:
        return self.references[LOCKED].unlocked

    @property
    def columns(self) -> list[str]:
        series = self.every_runs[0].series
        drawn = dict.fromkeys(key for each in series for key in (*each.traits, *each.columns))
        compared = (name for pair in _EXCESS_COLUMNS.values() for name in pair)
        return ["controller", "stop", "kind", "car", "status", *compared, *METRICS, *drawn, *NOTE_COLUMNS]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of `table.csv`: one for each stop of each controller."""
        columns = self.columns
        return [{column: row.get(column) for column in columns} for row in self._rows()]

    def csv(self) -> str:
        return table_csv(self.columns, self._rows())

    def _rows(self) -> Iterator[dict[str, Any]]:
        for name, runs in self.judged.items():
            for first, series in runs.numbered_series():
                for stop in range(first, first + len(series)):
                    status, warnings, marks = runs.remarks[stop]
                    metrics = dict(zip(METRICS, metric_values(runs.metrics[stop].tolist()), strict=True))
                    compared, doubts = self._compared(stop, metrics["stopping_distance"])
                    yield {
                        "controller": name, "stop": stop, "kind": series.kind, "car": series.car, "status": status,
                        **compared, **metrics, **series.drawn(stop - first), **note_cells(marks, [*warnings, *doubts]),
                        **{trait: float(column[stop - first]) for trait, column in series.traits.items()},
                    }  # fmt: skip

    def _compared(self, stop: int, distance: Any) -> tuple[dict[str, float | None], list[str]]:
        """A stop's cells about the references, and what is wrong with those."""
        if stop >= self.samples:
            return {}, []
        cells: dict[str, float | None] = {}
        doubts = [NOT_LOCKED] * bool(self._unlocked[stop])
        for name, runs in self.references.items():
            if (status := runs.remarks[stop].status) != "ok":
                doubts.append(f"The reference, {name}, failed. {status}")
            elif theirs := float(runs["stopping_distance"][stop]):
                cells |= dict(zip(_EXCESS_COLUMNS[name], (theirs, distance and distance / theirs - 1), strict=True))
        return cells, doubts


def _chosen(runs: Mapping[str, Runs], name: str) -> Runs:
    if (name := os.fspath(name)) not in runs:
        raise InputError(f"There are no stops of '{name}'. {suggestion(name, runs)}")
    return runs[name]
