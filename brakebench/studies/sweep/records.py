"""A sweep's runs, held as columns so that a million of them are small. One run is looked at as a `Record`."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, overload

import numpy as np
import orjson
from numpy.typing import NDArray

from ...execution.outcome_columns import (
    AXLE_METRIC,
    COUNTED_METRIC,
    OutcomeColumns,
    Remarks,
    metric_numbers,
    metric_values,
)
from ...models.meter.locks import AXLES
from ...results.metrics import METRICS, Value

UNFINISHED = -1


class Record(NamedTuple):
    """A finished run."""

    run: int  # its position in the sweep
    point: list[Any]
    status: str
    metrics: list[Value]  # in the order of `METRICS`
    warnings: list[str]
    marks: Sequence[str] = ()  # an older journal has none


class Records(Sequence[Record]):
    """There is a row for each run of the sweep, which is filled when it finishes. `finished` leaves out the others."""

    def __init__(self, settings: Mapping[str, Any], records: Iterable[Record] = ()) -> None:
        count = settings["runs"]
        self.is_whole = [not axis.get("is_range") or bool(axis.get("integer")) for axis in settings["vary"]]
        self.runs = np.arange(count)
        self.points = np.zeros((count, len(self.is_whole)))
        self.metrics = np.zeros((count, len(METRICS)))
        self.said = np.full(count, UNFINISHED, np.int32)  # each run's position in `remarks`
        self.remarks: list[Remarks] = []
        self._positions: dict[Remarks, int] = {}
        self._texts: dict[str, str] = {}
        for record in records:
            self.put(record)

    def put(self, record: Record) -> None:
        point, metrics = np.array(record.point, float), np.array(metric_numbers(record.metrics), float)
        self.said[record.run] = self._position(Remarks(record.status, tuple(record.warnings), tuple(record.marks)))
        self.points[record.run], self.metrics[record.run] = point, metrics

    def put_columns(self, runs: NDArray[np.intp], points: NDArray[np.float64], outcomes: OutcomeColumns) -> None:
        self.points[runs], self.metrics[runs] = points, outcomes.metrics
        self.said[runs] = np.array([self._position(each) for each in outcomes.remarks])[outcomes.said]

    def _position(self, remarks: Remarks) -> int:
        if remarks not in self._positions:
            shared = remarks._replace(warnings=tuple(self._texts.setdefault(text, text) for text in remarks.warnings))
            self._positions[shared] = len(self.remarks)
            self.remarks.append(shared)
        return self._positions[remarks]

    def finished(self) -> "Records":
        return self[self.said != UNFINISHED] if UNFINISHED in self.said else self

    def each(self, of_remarks: Callable[[Remarks], Any]) -> NDArray[Any]:
        """A number or a truth for each run, which follows from what it says. An unfinished run gets 0."""
        return np.array([*map(of_remarks, self.remarks), False])[self.said]

    def counted_remarks(self) -> Iterator[tuple[Remarks, int]]:
        """What the runs say, in the order of the first run to say it, and how many do."""
        positions, first, counts = np.unique(self.said, return_index=True, return_counts=True)
        return ((self.remarks[positions[each]], int(counts[each])) for each in np.argsort(first))

    def metric_texts(self, missing: str, name_text: Callable[[str], str]) -> list[list[str]]:
        """The text of each metric's column. Numbers keep their full precision."""
        special: dict[str, Callable[[float], str]] = {
            AXLE_METRIC: lambda number: name_text(AXLES[int(number)]),
            COUNTED_METRIC: whole_text,
        }
        columns = zip(METRICS, self.metrics.T, strict=True)
        return [texts_of(column, special.get(name, repr), missing) for name, column in columns]

    def __len__(self) -> int:
        return len(self.runs)

    @overload
    def __getitem__(self, rows: int) -> Record: ...

    @overload
    def __getitem__(self, rows: slice | NDArray[Any]) -> "Records": ...

    def __getitem__(self, rows: Any) -> "Record | Records":
        if isinstance(rows, slice | np.ndarray):
            some = copy(self)
            some.runs, some.said = self.runs[rows], self.said[rows]
            some.points, some.metrics = self.points[rows], self.metrics[rows]
            return some
        status, warnings, marks = self.remarks[self.said[rows]]
        point, metrics = self.point(self.points[rows]), metric_values(self.metrics[rows].tolist())
        return Record(int(self.runs[rows]), point, status, metrics, list(warnings), marks)

    def point(self, entries: NDArray[np.float64]) -> list[Any]:
        """A point as a record holds it."""
        return [int(entry) if whole else entry for entry, whole in zip(entries.tolist(), self.is_whole, strict=True)]

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, Sequence) and len(self) == len(other)
        return is_alike and all(ours == theirs for ours, theirs in zip(self, other, strict=True))  # type: ignore[call-overload]

    __hash__ = None  # type: ignore[assignment]


def whole_text(number: float) -> str:
    return str(int(number))


def texts_of(column: NDArray[Any], text: Callable[[Any], str], missing: str = "") -> list[str]:
    """The text of each entry, made once for those that are equal. NaN is `missing`."""
    if text is repr and len(column):
        return _reprs(np.ascontiguousarray(column, float), missing)
    bits, places = np.unique(column.astype(float).view(np.int64), return_inverse=True)  # the bits tell 0.0 from -0.0
    texts = [missing if math.isnan(number) else text(number) for number in bits.view(float).tolist()]
    found: list[str] = np.array(texts, object)[places].tolist()
    return found


def _reprs(numbers: NDArray[np.float64], missing: str) -> list[str]:
    """orjson is many times as fast as `repr`, and differs from it only where that writes an exponent."""
    texts = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY).decode()[1:-1].replace("null", missing).split(",")
    sizes = np.abs(numbers)
    for row in np.flatnonzero(((sizes > 0) & (sizes < 1e-4)) | (sizes >= 1e16)).tolist():
        texts[row] = repr(float(numbers[row]))
    return texts
