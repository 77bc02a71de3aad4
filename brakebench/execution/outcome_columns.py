"""The outcomes of many runs, as columns. Runs that say the same share their text."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..models.meter.locks import AXLES
from ..results.metrics import METRICS, Value
from .cases import Outcome

AXLE_METRIC, COUNTED_METRIC = "first_lock", "valve_switches"
_AXLE_PLACE, _COUNTED_PLACE = list(METRICS).index(AXLE_METRIC), list(METRICS).index(COUNTED_METRIC)


class Remarks(NamedTuple):
    """What a run says beside its figures."""

    status: str = "ok"
    warnings: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()


class OutcomeColumns(NamedTuple):
    metrics: NDArray[np.float64]  # a row for each run, as `metric_numbers` gives it
    said: NDArray[np.int32]  # each run's position in `remarks`
    remarks: Sequence[Remarks]
    # The entries of `Result.phases` but the name, as numbers, with a row for each run and a column for each phase.
    phases: Mapping[str, NDArray[np.float64]] = {}

    @classmethod
    def failed(cls, status: str, count: int) -> "OutcomeColumns":
        return cls(np.full((count, len(METRICS)), np.nan), np.zeros(count, np.int32), [Remarks(status)])

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "OutcomeColumns":
        metrics = [metric_numbers([each.metrics.get(name) for name in METRICS]) for each in outcomes]
        remarks = [Remarks(each.status, each.warnings, each.marks) for each in outcomes]
        return cls(np.array(metrics), np.arange(len(outcomes), dtype=np.int32), remarks)

    def outcome(self, row: int) -> Outcome:
        status, warnings, marks = self.remarks[self.said[row]]
        metrics = dict(zip(METRICS, metric_values(self.metrics[row].tolist()), strict=True)) if status == "ok" else {}
        return Outcome(status, metrics, warnings, marks=marks)


def metric_numbers(values: Sequence[Value]) -> list[float]:
    """A run's metrics, in the order of `METRICS`, as numbers: NaN for None, and an axle's position for its name."""
    return [math.nan if each is None else AXLES.index(each) if isinstance(each, str) else each for each in values]


def metric_values(numbers: Sequence[float]) -> list[Value]:
    """The inverse of `metric_numbers`."""
    values: list[Value] = [None if math.isnan(number) else number for number in numbers]
    if values[_AXLE_PLACE] is not None:
        values[_AXLE_PLACE] = AXLES[int(numbers[_AXLE_PLACE])]
    if values[_COUNTED_PLACE] is not None:
        values[_COUNTED_PLACE] = int(numbers[_COUNTED_PLACE])
    return values
