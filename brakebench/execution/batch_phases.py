"""Judges the rows of a batch that have gone through phases."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..assembly.column import Column, plain
from ..batch import Batch
from ..car.phases import in_order
from ..runs.phase_verdict import DrivenPhases, why_endless
from ..scenario import Scenario


def phase_count(scenario: Scenario) -> int:
    """The phases that a run goes through, with their repeats."""
    return len(list(in_order(scenario["phases"] or ())))


class PhasedRows:
    """Some rows of a batch, and the scenario in which their numbers are columns. Rows count from the first of these."""

    def __init__(self, scenario: Scenario, batch: Batch, rows: slice) -> None:
        self._scenario, self._has_ended, self._diverged = scenario, batch.has_ended[rows], batch.diverged[rows]
        read = {name: np.array([each.readings[name][rows] for each in batch.phases]) for name in batch.readings}
        self.driven = DrivenPhases(_mapped(scenario["phases"], plain), read)

    def row(self, row: int) -> DrivenPhases:
        """The phases that one run has driven, up to any that did not end."""
        read = {name: values[:, row] for name, values in self.driven.read.items()}
        count = int(np.isfinite(read["end"]).sum())
        if (stalled := np.flatnonzero(read["stalled"] > 0)).size:
            count = stalled[0] + 1
        phases = _mapped(self._scenario["phases"], lambda column: float(plain(column)[row]))
        return DrivenPhases(phases, {name: values[:count] for name, values in read.items()})

    def failures(self) -> dict[int, str]:
        """The error of each row with a phase that does not end."""
        is_endless = (self.driven.read["stalled"] > 0).any(axis=0) | ~(self._has_ended | self._diverged)
        where, found = self._scenario.where("phases"), {}
        for row in np.flatnonzero(is_endless).tolist():
            driven = self.row(row)
            found[row] = why_endless(driven.phases, {name: each[-1] for name, each in driven.read.items()}, where)
        return found

    def warnings(self) -> dict[int, tuple[str, ...]]:
        return {row: tuple(self.row(row).warnings()) for row in np.flatnonzero(self.driven.falls_short()).tolist()}


def _mapped(value: Any, function: Callable[[Column], Any]) -> Any:
    """Lists and tables, with the function applied to each column in them."""
    if isinstance(value, list):
        return [_mapped(each, function) for each in value]
    if isinstance(value, dict):
        return {name: _mapped(each, function) for name, each in value.items()}
    return function(value) if isinstance(value, Column) else value
