"""What a check gives back."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..._support.writing import Content, is_users_own, write_files
from ...results.result import Result
from ...scenario import Scenario
from ...scenario.stored import check_replaceable
from ..table import table_csv
from .expressions import FAIL, NOT_APPLICABLE, NOT_SIMULATED, PASS
from .plan import Plan

COLUMNS = (
    "clause", "test", "load", "quantity", "value", "limit", "unit", "verdict", "scenario", "margin", "basis", "note",
    "warnings",
)  # fmt: skip
RISK_COLUMNS = ("clause", "probability", "low", "high", "failing", "undecided", "samples", "smallest_margin")
ANY_CLAUSE = "any"


@dataclass(frozen=True)
class Row:
    """One check of one test. Numbers are in SI."""

    clause: str
    test: str  # with its values of `for_each`
    load: str
    quantity: str
    verdict: str  # pass, fail, not applicable or not simulated
    value: float | None = None
    limit: float | None = None  # of `at_least` and `at_most`, the one with the smaller margin
    unit: str = ""
    scenario: str = ""  # the file of its deciding run, and the key of that in `CheckResult.runs`
    margin: float | None = None  # to the limit, as a share of it; negative beyond it, and None for a limit of 0
    basis: str = ""  # read, memory or choice
    note: str = ""
    warnings: tuple[str, ...] = ()
    at_least: float | None = None
    at_most: float | None = None
    title: str = ""  # of the test
    advice: str = ""
    is_condition: bool = False  # a rule that the test driver keeps, whose margin says nothing of the car


@dataclass(frozen=True)
class ClauseRisk:
    """How likely a car from the sampled scatter is to fail a clause. `low` to `high` holds with 95 % confidence."""

    clause: str
    probability: float
    low: float
    high: float
    failing: int  # of the samples
    undecided: int  # of those, the ones that fail for want of a value, as when a run failed
    samples: int
    smallest_margin: float | None


@dataclass(frozen=True, repr=False)
class CheckResult:
    """The `rows` of the car as it was given. With `vary`, `risks` and `samples` tell of its scatter."""

    plan: Plan
    scenario: Scenario  # the car
    rows: Sequence[Row]
    runs: Mapping[str, Result]  # the deciding runs by file, with at most 2,000 rows each; a failed one is absent
    scenario_files: Mapping[str, str]  # their text, by file
    run_count: int
    only: Sequence[str] = ()
    warnings: Sequence[str] = ()
    vary: Mapping[str, Any] = field(default_factory=dict)
    risks: Sequence[ClauseRisk] = ()  # for each clause that was simulated, and then for `any`
    samples: Sequence[Mapping[str, Any]] = ()  # each sampled car's values, and the clauses that it `fails`
    logs: Sequence[str] = ()  # the measured logs that were judged in place of a simulation

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row.verdict == FAIL]

    @property
    def verdict(self) -> str:
        """`fail` if any row does. `pass` speaks only of the rows that were simulated."""
        # A log in which only the conditions of a test were found has passed nothing.
        rows = [row for row in self.rows if not (self.logs and row.is_condition and row.verdict == PASS)]
        return _first_among(rows, FAIL, PASS, NOT_SIMULATED)

    @property
    def clauses(self) -> dict[str, str]:
        """The verdict of each clause. One that is simulated only in part can fail, but not pass."""
        return {
            clause: _first_among([row for row in self.rows if row.clause == clause], FAIL, NOT_SIMULATED, PASS)
            for clause in dict.fromkeys(row.clause for row in self.rows)
        }

    @property
    def summary(self) -> str:
        """The verdict in a sentence, with the count of each kind of row."""
        verdicts = [row.verdict for row in self.rows]
        kinds = (FAIL, PASS, NOT_SIMULATED, NOT_APPLICABLE)
        counts = ", ".join(f"{verdicts.count(kind)} {kind}" for kind in kinds if kind in verdicts)
        said = {PASS: "predicted to pass what was simulated", FAIL: "predicted to fail"}.get(self.verdict, self.verdict)
        if self.logs:
            said = {PASS: "the runs in the logs pass", FAIL: "runs in the logs fail"}.get(self.verdict, "not judged")
            said += ", and they need not be the whole test" * (self.verdict == PASS)
        partial = f" This is a partial check, of {', '.join(self.only)} only." if self.only else ""
        scatter = "".join(
            f" Of {len(self.samples):,} sampled cars, {risk.failing:,} fail: a probability of "
            f"{100 * risk.low:.0f} to {100 * risk.high:.0f} %, with 95 % confidence."
            for risk in self.risks
            if risk.clause == ANY_CLAUSE
        )
        return f"{self.plan.title}: {said}. Rows: {counts}.{partial}{scatter}"

    def smallest_margins(self, count: int = 5) -> list[Row]:
        """The rows that fail, those without a value first, and then the rows that come nearest to failing."""
        passed = [row for row in self.rows if row.verdict == PASS and row.margin is not None and not row.is_condition]
        return sorted([*self.failed, *passed], key=lambda row: (row.margin is not None, row.margin))[:count]

    def save(self, out: str | os.PathLike[str], further: Mapping[str, Content] | None = None) -> None:
        """Write `table.csv` and `scenarios/`; with `vary`, also `risks.csv` and `samples.csv`."""
        folder = Path(out)
        rows = ({**asdict(row), "warnings": "\n".join(row.warnings)} for row in self.rows)
        files: dict[str, Content] = {"table.csv": table_csv(COLUMNS, rows), **(further or {})}
        if self.samples:
            files["risks.csv"] = table_csv(RISK_COLUMNS, map(asdict, self.risks))
            files["samples.csv"] = table_csv(list(self.samples[0]), self.samples)
        for file in self.scenario_files:
            check_replaceable(folder / file)
        write_files(folder, {**files, **self.scenario_files})
        for name, mark in (("risks.csv", b"^clause,probability,"), ("samples.csv", b",fails$")):
            if name not in files and (folder / name).is_file() and not is_users_own(folder / name, mark):
                (folder / name).unlink()  # it tells of an earlier check

    def __repr__(self) -> str:
        return f"<{self.summary}>"


def _first_among(rows: Sequence[Row], *kinds: str) -> str:
    verdicts = {row.verdict for row in rows}
    return next((kind for kind in kinds if kind in verdicts), NOT_APPLICABLE)
