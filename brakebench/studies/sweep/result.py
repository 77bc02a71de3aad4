"""A sweep's rows, and what can be read from them."""

import json
import math
import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._support.writing import write_files
from ...errors import BrakebenchWarning
from ...execution.cases import CONTROLLER
from ...execution.outcome_columns import AXLE_METRIC
from ...master.recording import Recording
from ...models.meter.locks import AXLES
from ...results.formats import FORMATS, Labels
from ...results.metrics import LOCK_TIMES, METRICS, NEED_A_LOCK, check_metric
from ...results.saving import format_suffix
from ...scenario import Scenario
from ..commands import command_line, set_arguments
from ..limits import Risk, risks_of
from ..messages import kind_of
from ..ranking import idle_key_warnings, ranks, severity, standing
from ..sampling import Axis, cut_warnings
from ..table import NOTE_COLUMNS, cell_text, note_cells, table_csv
from .journal import read_journal
from .records import Records, texts_of, whole_text
from .sensitivity import first_order_indices

ROWS_AT_ONCE = 16_384  # of the table, while it is written
FITTED_RUNS, FEWEST_FITTED_SAMPLES = 16_384, 256  # later samples would not change the indices' two decimals


@dataclass(frozen=True, repr=False)
class Sweep:
    """The finished runs, in their order. A run is named by its position in `rows`."""

    settings: Mapping[str, Any]
    records: Records
    # The cars before their numbers are varied. A sweep that is read back from its folder has none.
    scenarios: Sequence[Scenario] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.records, Records):  # a list of them
            object.__setattr__(self, "records", Records(self.settings, self.records).finished())

    def __repr__(self) -> str:
        return f"<Sweep of {self.settings['scenario']}: {len(self.records):,} of {self.settings['runs']:,} stops>"

    @cached_property
    def axes(self) -> list[Axis]:
        return [Axis(**axis) for axis in self.settings["vary"]]

    @property
    def columns(self) -> list[str]:
        return ["scenario", "controller", *(axis.key for axis in self.axes), "status", *METRICS, *NOTE_COLUMNS]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of `table.csv`."""
        return list(self._rows())

    def csv(self) -> str:
        return "".join(self.csv_pieces())

    def csv_pieces(self) -> Iterator[str]:
        """`table.csv`, some thousand rows at a time."""
        yield table_csv(self.columns, ())
        for start in range(0, len(self.records), ROWS_AT_ONCE):
            cells = self._cells(self.records[start : start + ROWS_AT_ONCE])
            yield "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table as a `.csv`, `.mat`, `.parquet` or `.mf4` file. All but the first have its numbers in SI."""
        path = Path(path)
        if (suffix := format_suffix(path)) == ".csv":
            write_files(path.parent, {path.name: self.csv_pieces()})
        else:
            table, labels = self._coded_table()
            write_files(path.parent, {path.name: FORMATS[suffix].write(table, json.dumps(self.settings), labels)})

    def _coded_table(self) -> tuple[Recording, Labels]:
        """The table as numbers, after a column `run`. A column of text holds positions among its labels."""
        records, first = self.records, np.zeros(len(self.records))
        notes = [note_cells(marks, [*warned, *self._idle_keys]) for _, warned, marks in records.remarks]
        axles = np.nan_to_num(records.metrics[:, list(METRICS).index(AXLE_METRIC)], nan=len(AXLES))
        coded: dict[str, tuple[NDArray[Any], Sequence[Any]]] = {
            **{name: (first, [self.settings[name]]) for name in ("scenario", "controller")},
            "status": (records.said, [remarks.status for remarks in records.remarks]),
            AXLE_METRIC: (axles, [*AXLES, ""]),
            **{name: (records.said, [cells[name] for cells in notes]) for name in NOTE_COLUMNS},
        }
        for axis, entries in zip(self.axes, records.points.T, strict=True):
            if not axis.unit:
                coded |= dict.fromkeys([axis.key, *["controller"] * (axis.key == CONTROLLER)], (entries, axis.values))
        columns, labels = {"run": records.runs.astype(float)}, {}
        for name in self.columns:
            if name in coded:
                positions, texts = coded[name]
                distinct, places = np.unique(np.array([*map(str, texts)], object), return_inverse=True)
                columns[name], labels[name] = places[positions.astype(int)].astype(float), distinct.tolist()
            else:
                columns[name] = self[name].astype(float)
        units = {name: metric.unit for name, metric in METRICS.items()} | {axis.key: axis.unit for axis in self.axes}
        return Recording(columns, {name: units.get(name) or "" for name in columns}), labels

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A column. Numbers are in SI, with NaN where there is none."""
        if name in METRICS:
            column = self.records.metrics[:, list(METRICS).index(name)].copy()
            if name == AXLE_METRIC:
                return np.array([*AXLES, None], object)[np.nan_to_num(column, nan=len(AXLES)).astype(int)]
            return column
        for axis, entries in zip(self.axes, self.records.points.T, strict=True):
            if axis.key == name and axis.unit:
                return entries.copy() if axis.is_range else np.array(axis.numbers)[entries.astype(int)]
        return np.fromiter((row[name] for row in self._rows()), dtype=object)

    def figures(self, metric: str) -> NDArray[Any]:
        """A numeric metric's column as it is shown and ranked: a time of lock counts from the pedal."""
        return self[metric] - np.nan_to_num(self["pedal_time"]) if metric in LOCK_TIMES else self[metric]

    def varied(self, run: int) -> dict[str, Any]:
        """A run's values: from a range in SI, and from a list as they were given."""
        pairs = zip(self.axes, self.records[run].point, strict=True)
        return {axis.key: entry if axis.is_range else axis.values[entry] for axis, entry in pairs}

    @property
    def failed(self) -> list[int]:
        failed: list[int] = np.flatnonzero(~self._is_ok).tolist()
        return failed

    @cached_property
    def _is_ok(self) -> NDArray[np.bool_]:
        return self.records.each(lambda remarks: remarks.status == "ok")

    @property
    def failures(self) -> list[list[int]]:
        """The failed runs, grouped by their cause whatever its figures, with the commonest first."""
        groups: dict[str, list[int]] = {}
        kinds = [kind_of(remarks.status) for remarks in self.records.remarks]
        for run in self.failed:
            groups.setdefault(kinds[self.records.said[run]], []).append(run)
        return sorted(groups.values(), key=len, reverse=True)

    @cached_property
    def warnings(self) -> list[str]:
        """Each kind of warning once."""
        texts: Counter[str] = Counter()
        for remarks, count in self.records.counted_remarks():
            texts.update(dict.fromkeys(remarks.warnings, count))
        first: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for text, count in texts.items():
            counts[first.setdefault(kind_of(text), text)] += count
        total = len(self.records)
        of_runs = [f"In {count:,} of {total:,} runs: {text}" for text, count in counts.items()]
        return [*cut_warnings(self.axes), *of_runs, *self._idle_keys]

    @cached_property
    def _idle_keys(self) -> list[str]:
        sound = self.records if self._is_ok.all() else self.records[self._is_ok]
        return idle_key_warnings([axis.key for axis in self.axes], sound.points, sound.metrics)

    def worst(self, metric: str = "stopping_distance", count: int = 10, *, marked_first: bool = True) -> list[int]:
        """Runs that did not fail, worst first: those with marks, those that never stopped, and then by the metric."""
        return list(self.worst_places(metric, count, marked_first=marked_first))

    def worst_places(self, metric: str, count: int, *, marked_first: bool = True) -> dict[int, int]:
        """The runs of `worst`, each with its place from the bottom. Ties share one."""
        check_metric(metric, "worst")
        sound = np.flatnonzero(self._is_ok)
        figures = self.figures(metric)[sound]
        # The three parts of a `Standing`, for all runs at once.
        severities = self.records.each(lambda remarks: severity(remarks.marks) * marked_first)[sound]
        lacking = np.isnan(figures) * (-1 if metric in NEED_A_LOCK else 1)
        losses = np.nan_to_num(figures) * (-1 if METRICS[metric].higher_is_better else 1)
        worst = np.lexsort((-losses, -lacking, -1 * severities))[: max(count, 0)]
        runs = sound[worst].tolist()
        standings = [
            standing(metric, [None if math.isnan(figure) else figure], self.records[run].marks if marked_first else ())
            for run, figure in zip(runs, figures[worst].tolist(), strict=True)
        ]
        return dict(zip(runs, ranks(standings, worst_first=True), strict=True))

    def risks(self, *limits: str) -> dict[str, Risk]:
        """How likely a run is to break each limit, such as `"stopping_distance<=40 m"`, and `"any"` of them."""
        samples = self.settings["samples"] or self.settings["runs"]  # lists repeat the samples
        return risks_of(limits, self.figures, self._is_ok, len(np.unique(self.records.runs % samples)))

    def sensitivity(self, metric: str = "stopping_distance") -> dict[str, float]:
        """Each key's first-order Sobol index, largest first; nothing if the metric does not vary, or runs are few."""
        check_metric(metric, "sensitivity")
        values = self.figures(metric)
        known = np.isfinite(values)
        if samples := self.settings["samples"]:  # the first of a Sobol sequence are evenly spread too
            known &= self.records.runs % samples < max(
                FITTED_RUNS * samples // self.settings["runs"], FEWEST_FITTED_SAMPLES
            )
        sampled = [axis.is_range and bool(samples) for axis in self.axes]
        indices = first_order_indices(list(self.records.points[known].T), sampled, values[known]) or ()
        return dict(sorted(zip((axis.key for axis in self.axes), indices, strict=False), key=lambda item: -item[1]))

    def arguments(self, run: int) -> list[str]:
        """The arguments of `brakebench` that repeat a run, from the folder where the sweep was started."""
        settings = self.settings
        words = ["run", re.sub(r"^-", "./-", settings["scenario"])]
        words += ["--controller", settings["controller"]] if settings["controller_given"] else []
        words += ["--backend", settings["backend"]] if settings["backend"] != "native" else []
        words += ["--engine", "batch"] if settings.get("engine") == "batch" else []
        words += set_arguments({**settings["set"], **self.varied(run)})
        return [*words, "--out", f"rerun-{self.records[run].run}"]

    def command(self, run: int, windows: bool = os.name == "nt") -> str:
        """The command that repeats a run, quoted for a POSIX shell or for Windows' command prompt."""
        return command_line(self.arguments(run), windows)

    def _cells(self, records: Records) -> list[list[str]]:
        """The text of each column."""

        def entry_text(axis: Axis) -> Callable[[float], str]:
            if axis.is_range:
                return whole_text if axis.integer else repr
            return lambda entry: cell_text(axis.values[int(entry)])

        def notes_text(position: float) -> str:
            _, warned, marks = records.remarks[int(position)]
            return ",".join(map(cell_text, note_cells(marks, [*warned, *self._idle_keys]).values()))

        entries = zip(self.axes, records.points.T, strict=True)
        varied = {axis.key: texts_of(column, entry_text(axis)) for axis, column in entries}
        return [
            [cell_text(self.settings["scenario"])] * len(records),
            varied.get(CONTROLLER) or [cell_text(self.settings["controller"])] * len(records),
            *varied.values(),
            texts_of(records.said, lambda position: cell_text(records.remarks[int(position)].status)),
            *records.metric_texts("", cell_text),
            texts_of(records.said, notes_text),
        ]

    def _rows(self) -> Iterator[dict[str, Any]]:
        for run, record in enumerate(self.records):
            varied = self.varied(run)
            yield {
                "scenario": self.settings["scenario"],
                "controller": varied.get(CONTROLLER, self.settings["controller"]),
                **varied,
                "status": record.status,
                **dict(zip(METRICS, record.metrics, strict=True)),
                **note_cells(record.marks, [*record.warnings, *self._idle_keys]),
            }


def load_sweep(folder: str | os.PathLike[str]) -> Sweep:
    """The sweep that is stored in a folder. If it is unfinished, it has the rows so far, with a warning."""
    settings, records = read_journal(Path(folder))
    records = records.finished()
    if len(records) < settings["runs"]:
        message = f"{folder} has {len(records):,} of its {settings['runs']:,} runs; the rest are unfinished or damaged."
        warnings.warn(f"{message} The sweep's command completes it.", BrakebenchWarning, stacklevel=2)
    return Sweep(settings, records)
