"""One test with one load and one value of `for_each`: its runs, and the rows that follow. A worker does all of it."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...errors import BrakebenchError, shown
from ...execution.cases import Case
from ...results.result import Result
from ...runs.running import PreparedRun
from ...scenario import Scenario
from ...scenario.stored import to_toml
from .driver import METHODS
from .expressions import FAIL, NOT_APPLICABLE, NOT_SIMULATED, PASS, NoValueError, UndecidedError, names_in
from .logged import LoggedRun
from .plan import Check, Plan, Procedure, evaluation_functions
from .result import Row
from .scope import Findings, Scope
from .tested_car import laid_over, model_lacking

SHOWN_ROWS = 2000  # of a deciding run's signals, that are kept for the report
TIPPED = "The car tipped over."
ROUNDING = 1e-9  # share of a limit; a lock of 100 steps of 1 ms is not longer than 0.1 s


@dataclass
class Report:
    """What comes back from a trial."""

    findings: Findings
    rows: list[Row]
    scenario_toml: str = ""
    run: Result | None = None
    run_count: int = 0
    keys: frozenset[str] = frozenset()  # that the scenario of its own deciding run gives


@dataclass
class Trial:
    plan: Plan
    test: Procedure
    load: str
    earlier: Mapping[str, Any]
    each: Mapping[str, Any] = field(default_factory=dict)
    number: int = 0  # among the values of `for_each`, from 1
    keeps_run: bool = True
    logged: LoggedRun | None = None  # a measured run, which is judged in place of a simulated one
    _latest: Scenario | None = None
    _run_count: int = 0
    _has_valid_run: bool = True

    @property
    def label(self) -> str:
        """The test's name, with its values of `for_each`."""
        values = (
            f"{name} = {f'{value:.4g}' if isinstance(value, float) else value}" for name, value in self.each.items()
        )
        return self.test.name + (f" ({', '.join(values)})" if self.each else "")

    @property
    def file(self) -> str:
        return f"scenarios/{'-'.join(map(str, filter(None, (self.test.name, self.load, self.number))))}.toml"

    def scope(self, car: Scenario) -> Scope:
        """That of the car as it was given, unless the test does not apply to it or cannot be simulated."""
        plan, test = self.plan, self.test
        known = {**self.each, "load": self.load}
        scope = Scope(car, {**plan.let, **test.let}, evaluation_functions(plan.functions), self.earlier, known)

        def must_wait(text: str) -> bool:
            """Whether a condition must wait for a value of `for_each`."""
            return not self.each and any(name in test.for_each for name, _ in names_in(text))

        if test.not_applicable or (test.only_if and not must_wait(test.only_if) and not scope(test.only_if)):
            raise UndecidedError(test.not_applicable or test.otherwise or f"Only if {test.only_if}.", NOT_APPLICABLE)
        if test.not_simulated and not (
            test.simulated_if and (must_wait(test.simulated_if) or scope(test.simulated_if))
        ):
            raise UndecidedError(test.not_simulated, NOT_SIMULATED)
        return scope

    def _staged(self, car: Scenario) -> Scope:
        """With the car on the plan's site, and loaded."""
        scope = self.scope(car)
        scope = replace(scope, scenario=self._laid(scope, self.plan.scenario, is_essential=False))
        return replace(scope, scenario=self._laid(scope, self.plan.loads.get(self.load, {})))

    def lost(self, car: Scenario, cause: str) -> Report:
        """The report of a trial whose worker crashed or hung, with the scenario of its first run."""
        with suppress(UndecidedError):
            scope = self._staged(car)
            if search := self.test.search:
                scope = scope.with_values(**{search.name: _number(scope, search.between[1])})
            self._latest = self._laid(scope, self.test.scenario)
        return self.undecided(UndecidedError(cause))

    def __call__(self, case: Case, on_time: Callable[[float], None] | None) -> Report:
        try:
            scope, note = self._staged(case.scenario), ""
            if self.logged:
                scope, note = scope.after(self.logged.run), self.logged.note
            elif self.test.scenario:
                scope, note = self._drive(scope, lambda scenario: self._run(scenario, case.backend, on_time))
            elif self.test.decided_by:
                if not isinstance(deciding := scope(self.test.decided_by), Findings):
                    raise UndecidedError("decided_by must give one result of an earlier test, such as cold.GVWR.")
                scope = replace(scope, figures=deciding)
        except UndecidedError as error:
            return self.undecided(error)
        report = self._report(scope, note)
        if not self._has_valid_run:
            return self._invalidated(report, note)
        return self._overturned(report) if _has_tipped(scope) else report

    def _overturned(self, report: Report) -> Report:
        """Nothing passes by such a run, here or in a later test. Rows that fail anyway keep their values."""
        rows = [
            replace(row, verdict=FAIL, value=None, margin=None, note=TIPPED) if row.verdict == PASS else row
            for row in report.rows
        ]
        return replace(report, findings=self.undecided(UndecidedError(TIPPED)).findings, rows=rows)

    def _invalidated(self, report: Report, reason: str) -> Report:
        """Without a valid run there is no result. The conditions keep their values, which show what was broken."""
        failed = self.undecided(UndecidedError(reason))
        if not all(row.is_condition for row in report.rows):
            failed.rows = [
                row if row.is_condition else replace(row, verdict=FAIL, value=None, margin=None, note=reason)
                for row in report.rows
            ]
        return replace(report, findings=failed.findings, rows=failed.rows)

    def undecided(self, error: UndecidedError) -> Report:
        """Rows that say why there is no value. They have the scenario of the run that failed, if there was one."""
        file = self.file if self._latest else ""
        rows = [self._row(check, error.verdict, error.reason, scenario=file) for check in self.test.checks]
        findings = Findings(self._full_label, file=file, undecided=UndecidedError(error.reason, error.verdict))
        return Report(findings, rows, to_toml(self._latest) if self._latest else "", None, self._run_count)

    @property
    def _full_label(self) -> str:
        return f"the test {self.label}" + (f" at {self.load}" if self.load else "")

    def _laid(self, scope: Scope, values: Mapping[str, Any], is_essential: bool = True) -> Scenario:
        values = scope.filled(values)
        for key in values if is_essential else ():  # of any other key, the run itself warns
            if file := model_lacking(scope.scenario, key):
                raise UndecidedError(f"{file} has no parameter for {key}, which the test sets.", NOT_SIMULATED)
        try:
            return laid_over(scope.scenario, values, self.plan.path.parent)
        except BrakebenchError as error:
            raise UndecidedError(f"The test cannot be set up: {error}") from error

    def _run(self, scenario: Scenario, backend: str, on_time: Callable[[float], None] | None) -> Result:
        self._latest, self._run_count = scenario, self._run_count + 1
        try:  # the test driver does not change the car, so one check of the step serves all its runs
            run = PreparedRun(scenario, backend, check_step=self._run_count == 1).run(on_time=on_time)
        except BrakebenchError as error:
            raise UndecidedError(f"The run failed. {error}") from error
        for warning in run.warnings:
            if warning.startswith("road.grade has no effect"):  # a user's vehicle then parks on the level
                raise UndecidedError(warning, NOT_SIMULATED)
        return run

    def _drive(self, scope: Scope, run: Callable[[Scenario], Result]) -> tuple[Scope, str]:
        """The scope after the deciding run, and how that was chosen."""
        if not (search := self.test.search):
            return scope.after(run(self._laid(scope, self.test.scenario))), ""
        best: list[Any] = []  # the score and the scope of the best valid run
        latest = scope

        def attempt(value: float) -> tuple[bool, float]:
            nonlocal latest
            before = scope.with_values(**{search.name: value})
            after = latest = before.after(run(self._laid(before, self.test.scenario)))
            try:
                is_valid = not _has_tipped(after) and (not search.valid or bool(after(search.valid)))
                score = _number(after, search.minimise) if is_valid and search.minimise else -abs(value - mild)
            except NoValueError:
                is_valid, score = False, math.inf
            if is_valid and (not best or score < best[0]):
                best[:] = score, after
            return is_valid, score

        mild, hard = (_number(scope, end) for end in search.between)
        METHODS[search.method](attempt, mild, hard, search.runs)
        if not best:
            self._has_valid_run, rule = False, " ".join((search.valid or search.minimise).split())
            note = f"No run with {search.name} from {mild:.4g} to {hard:.4g} was valid, by the rule: {rule}."
            return latest, note + f" {TIPPED}" * _has_tipped(latest)
        count = f", the best of {self._run_count} runs" if self._run_count > 1 else ""
        return best[1], f"With {search.name} = {best[1].known[search.name]:.4g} (in SI units){count}."

    def _report(self, scope: Scope, note: str) -> Report:
        entries: dict[str, Any] = {}
        for name in self.test.let:
            try:
                entries[name] = _storable(scope(name))
            except UndecidedError as error:
                entries[name] = UndecidedError(error.reason, error.verdict)
        rows = [self._judged(check, scope, note) for check in self.test.checks]
        # A test that makes no run of its own is decided by the one that it names, or else by the last that it read.
        source = scope.figures if isinstance(scope.figures, Findings) else None
        source = source or next((each for each in reversed(scope.read) if each.file), Findings(""))
        file, warnings = (self.file, tuple(scope.run.warnings)) if scope.run else (source.file, source.warnings)
        figures = source.entries if scope.figures is source else scope.figures
        variables = {name: value for name, value in scope.known.items() if name not in scope.lets}
        findings = Findings(self._full_label, {**figures, **variables, **entries}, file, warnings=warnings)
        rows = [
            row if row.verdict == NOT_APPLICABLE else replace(row, scenario=file, warnings=warnings) for row in rows
        ]
        report = Report(findings, rows, run_count=self._run_count)
        if scope.run is not None:
            report.keys = frozenset(scope.run.scenario.given)
            if self.keeps_run:
                report.scenario_toml, report.run = scope.run.scenario_toml, _thinned(scope.run)
        return report

    def _judged(self, check: Check, scope: Scope, note: str) -> Row:
        limits: dict[str, float] = {}
        try:
            if check.only_if and not scope(check.only_if):
                return self._row(check, NOT_APPLICABLE, check.otherwise or f"Only if {check.only_if}.")
            limits = {name: _number(scope, text) for name in ("at_least", "at_most") if (text := getattr(check, name))}
            value = _number(scope, check.value)
        except UndecidedError as error:
            return self._row(check, error.verdict, error.reason, limit=next(iter(limits.values()), None), **limits)
        rooms = ((value - each if name == "at_least" else each - value, each) for name, each in limits.items())
        room, limit = min(rooms, key=lambda pair: pair[0] / abs(pair[1]) if 0 < abs(pair[1]) < math.inf else pair[0])
        is_met = room >= 0 or (math.isfinite(limit) and room >= -ROUNDING * abs(limit))
        margin = (max(room, 0.0) if is_met else room) / abs(limit) if 0 < abs(limit) < math.inf else None
        notes = " ".join(filter(None, (check.note, "" if check.condition else note)))
        return self._row(check, PASS if is_met else FAIL, notes, value=value, limit=limit, margin=margin, **limits)

    def _row(self, check: Check, verdict: str, note: str, **figures: Any) -> Row:
        return Row(
            check.clause, self.label, self.load, check.quantity, verdict, unit=check.unit, basis=check.basis, note=note,
            title=self.test.title or self.test.name, advice=check.advice, is_condition=check.condition, **figures,
        )  # fmt: skip


def _has_tipped(scope: Scope) -> bool:
    return scope.run is not None and "tipped" in scope.run.marks


def _number(scope: Scope, text: str) -> float:
    if (value := scope(text)) is None:
        raise NoValueError(f"{shown(text)} has no value in this run.")
    if not isinstance(value, int | float):
        raise UndecidedError(f"{shown(text)} must give one number, not {shown(value)}.")
    return float(value)


def _storable(value: Any) -> Any:
    """Without what ties an earlier result to the scope that read it."""
    if isinstance(value, Findings):
        return replace(value, on_read=None)
    if type(value) is dict:
        return {name: _storable(each) for name, each in value.items()}
    return [_storable(each) for each in value] if isinstance(value, list) else value


def _thinned(run: Result) -> Result:
    rows = np.unique(np.linspace(0, len(run["time"]) - 1, SHOWN_ROWS).round().astype(int))
    columns = {name: column[rows] for name, column in run.items()}
    fewer = Result(
        columns, run.units, run.metrics, run.scenario, warnings=run.warnings, marks=run.marks, phases=run.phases
    )
    fewer.input_files = run.input_files
    return fewer
