"""Runs a test plan on a car. Tests that do not depend on each other run side by side, in waves."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import product, starmap
from pathlib import Path
from typing import Any

from ..._support.writing import check_folder
from ...errors import InputError, collected_warnings, shown, suggestion, warn
from ...execution.cases import CONTROLLER, Case
from ...execution.checking import check_cases, check_scripts
from ...execution.prebuilding import blueprints_of, prebuild
from ...execution.workers import DEFAULT_TIMEOUT, Workers
from ...fmus.store import check_backend
from ...scenario import Scenario, load_scenario
from ..messages import by_kind, kind_of
from ..replay.events import Logs
from .expressions import FAIL, NOT_SIMULATED, UndecidedError
from .logged import LoggedRun, logged_runs
from .plan import Plan, Procedure
from .reading import load_plan
from .result import CheckResult, Row
from .scatter import clause_risks, sampled_values
from .tested_car import tested_car, without
from .trial import Report, Trial

MAX_EACH = 200  # combinations of one test's `for_each`
CARS_AT_ONCE = 64


def check(
    plan: str | os.PathLike[str],
    scenario: str | os.PathLike[str] | Scenario | None = None,
    controller: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    backend: str = "native",
    *,
    only: str | Sequence[str] = (),
    vary: Mapping[str, Sequence[Any]] | None = None,
    samples: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[str], None] | None = None,
    logs: Logs = (),
) -> CheckResult:
    """Predict how a car does in a regulation (`fmvss135`, `fmvss126`, `r13h`) or in a test plan's TOML file.

    `scenario` gives the car; its manoeuvre, road and faults are set aside. `only` picks tests or clauses, with `*`
    for any text. `vary` gives keys distributions, from which `samples` further cars are drawn. The tables and the
    rows' scenarios are written to `out`, if that is given. With `logs`, the measured runs in them are judged, and
    nothing is simulated; the scenario's [replay] gives their channel map.
    """
    tell, only = progress or (lambda _text: None), [only] if isinstance(only, str) else list(only)
    logs = [logs] if isinstance(logs, str | os.PathLike) else list(logs)
    if logs and vary:
        raise InputError("A measured car cannot be varied. Give either logs or vary.")
    check_backend(backend)
    if out is not None:
        check_folder(Path(out))
    with collected_warnings() as warnings, Workers(jobs, timeout) as workers:
        whole = load_plan(plan)
        chosen = _chosen(whole, only)
        files = [] if scenario is None or isinstance(scenario, Scenario) else [os.fspath(scenario)]
        check_scripts(workers, files, {**({CONTROLLER: controller} if controller else {}), **(overrides or {})}.items())
        given = load_scenario(Scenario("car") if scenario is None else scenario, controller, overrides)
        logged = logged_runs(chosen, given, logs) if logs else None
        car = tested_car(without(given, (key for key in given.given if logs and key.startswith("replay."))), chosen)
        values = sampled_values(car, chosen, vary or {}, samples, seed)
        if not logs:
            # Tests drive phases, and may switch the controller off.
            phased = car.with_values({"phases": [{"pedal_force": 100}]})
            blueprints = blueprints_of([car, phased, phased.with_values({CONTROLLER: "none"})])
            prebuild(blueprints, backend, lambda name: tell(f"Building {name}.fmu"))
            check_cases(workers, [Case(car, backend=backend)])

        runner = _Runner(chosen, workers, backend, logged)
        (reports,) = runner.run([car], _prefixed(tell, "Testing: "), keeps_runs=True)
        rows = _rows(reports)
        needed = {key: car[key] for key in chosen.needs}  # a preset's ratings would go when its mass scatters
        sampled: list[list[Row]] = []
        for first in range(0, len(values), CARS_AT_ONCE):
            cars = [car.with_values(needed | each) for each in values[first : first + CARS_AT_ONCE]]
            which = f"Sampling: cars {first + 1} to {first + len(cars)} of {len(values)}, "
            sampled += map(_rows, runner.run(cars, _prefixed(tell, which), keeps_runs=False))
        known = {kind_of(message) for row in rows for message in row.warnings}
        for first_alike, *_ in by_kind({message: None for each in sampled for row in each for message in row.warnings}):
            if kind_of(first_alike) not in known:
                warn(f"Of a sampled car: {first_alike}")
    kept = [
        report for report in reports if report.scenario_toml and any(report.findings.file == r.scenario for r in rows)
    ]
    fails = ["; ".join(dict.fromkeys(row.clause for row in each if row.verdict == FAIL)) for each in sampled]
    result = CheckResult(
        whole, car, rows, {report.findings.file: report.run for report in kept if report.run is not None},
        {report.findings.file: report.scenario_toml for report in kept}, runner.run_count, only, warnings,
        dict(vary or {}), clause_risks(sampled),
        [{**each, "fails": text} for each, text in zip(values, fails, strict=True)], [os.fspath(log) for log in logs],
    )  # fmt: skip
    if out is not None:
        result.save(out)
    return result


def _prefixed(tell: Callable[[str], None], prefix: str) -> Callable[[str], None]:
    return lambda text: tell(prefix + text)


def _rows(reports: Sequence[Report]) -> list[Row]:
    """One car's. That a key has no effect in a run is left unsaid if it has one in another test."""
    untrue = {
        message
        for message in {message for report in reports for message in report.findings.warnings}
        if (idle := re.match(r"([\w.]+).*? ha(s|ve) no effect", message))
        and any(idle[1] in report.keys and message not in report.findings.warnings for report in reports)
    }
    rows = (row for report in reports for row in report.rows)
    return [replace(row, warnings=tuple(each for each in row.warnings if each not in untrue)) for row in rows]


def _chosen(plan: Plan, only: Sequence[str]) -> Plan:
    """With only the checks that match, and the tests that those need."""

    def matches(name: str, pattern: str) -> bool:
        """`S7.14` takes in `S7.14.4`, and `S7.1` does not."""
        starts = (name[: end.start()] for end in re.finditer(r"[. (]|$", name))
        return any(fnmatchcase(start.lower(), pattern.strip().lower()) for start in starts)

    names = dict.fromkeys(name for test in plan.tests for each in test.checks for name in (test.name, each.clause))
    for pattern in only:
        if not any(matches(name, pattern) for name in names):
            raise InputError(
                f"No clause, and no test with checks, matches {shown(pattern)}. {suggestion(pattern, names)}"
            )
    tests: list[Procedure] = []
    for test in reversed(plan.tests) if only else ():
        checks = [each for each in test.checks if any(starmap(matches, product((test.name, each.clause), only)))]
        if checks or any(test.name in later.after for later in tests):
            tests.insert(0, replace(test, checks=tuple(checks)))
    return replace(plan, tests=tuple(tests)) if only else plan


class _Runner:
    def __init__(
        self, plan: Plan, workers: Workers, backend: str, logged: Mapping[str, list[LoggedRun]] | None
    ) -> None:
        self.plan, self.workers, self.backend, self.logged, self.run_count = plan, workers, backend, logged, 0

    def run(self, cars: Sequence[Scenario], tell: Callable[[str], None], keeps_runs: bool) -> list[list[Report]]:
        """The reports of each car, in the plan's order."""
        tests = self.plan.tests
        reports: list[dict[str, list[Report]]] = [{} for _ in cars]
        findings: list[dict[str, Any]] = [{} for _ in cars]
        while wave := [test for test in tests if test.name not in findings[0] and test.after <= findings[0].keys()]:
            trials = [
                (index, *found)
                for index, test in product(range(len(cars)), wave)
                for load in test.loads
                for found in self._trials(cars[index], test, load, findings[index], keeps_runs)
            ]
            done = {place: report for place, (_, _, report) in enumerate(trials) if report}
            waiting = [place for place in range(len(trials)) if place not in done]
            cases = (Case(cars[trials[place][0]], backend=self.backend, call=trials[place][1]) for place in waiting)
            stage = f"tests {len(findings[0]) + 1} to {len(findings[0]) + len(wave)} of {len(tests)}"
            tell(stage)
            for count, (position, outcome) in enumerate(self.workers.run(cases), start=1):
                trial = trials[place := waiting[position]][1]
                done[place] = outcome.value or trial.lost(cars[trials[place][0]], outcome.status)
                self.run_count += done[place].run_count
                tell(f"{stage}, {100 * count // len(waiting)} % of these done, after {trial.label}")
            for place, (index, trial, _) in enumerate(trials):
                reports[index].setdefault(trial.test.name, []).append(done[place])
                holder, key = findings[index], trial.test.name
                holder, key = (holder.setdefault(key, {}), trial.load) if trial.load else (holder, key)
                holder[key] = [*holder.get(key, ()), done[place].findings] if trial.number else done[place].findings
        return [[report for test in tests for report in each[test.name]] for each in reports]

    def _trials(
        self, car: Scenario, test: Procedure, load: str, findings: Mapping[str, Any], keeps_run: bool
    ) -> list[tuple[Trial, Report | None]]:
        """One for each value of `for_each`. If those cannot be had, a single one with its report."""
        earlier = {name: findings[name] for name in test.after}
        trial = Trial(replace(self.plan, tests=()), test, load, earlier, keeps_run=keeps_run)
        if self.logged is not None and (test.scenario or test.in_log):
            runs = enumerate(self.logged.get(test.name, ()), start=1)
            found = [(replace(trial, each=run.each, number=number, logged=run), None) for number, run in runs]
            return [*found] or [(trial, trial.undecided(UndecidedError("The logs have no run of it.", NOT_SIMULATED)))]
        if not test.for_each:
            return [(trial, None)]
        try:
            scope = trial.scope(car)
            lists = [
                scope(each.removeprefix("=")) if isinstance(each, str) else scope.filled(each)
                for each in test.for_each.values()
            ]
            if (
                not all(isinstance(each, list | tuple) for each in lists)
                or not 0 < math.prod(map(len, lists)) <= MAX_EACH
            ):
                raise UndecidedError(f"for_each must give lists, with 1 to {MAX_EACH} combinations.")
        except UndecidedError as error:
            return [(trial, trial.undecided(error))]
        combinations = (dict(zip(test.for_each, values, strict=True)) for values in product(*lists))
        return [(replace(trial, each=each, number=number), None) for number, each in enumerate(combinations, start=1)]
