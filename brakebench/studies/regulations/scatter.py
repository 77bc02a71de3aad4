"""Cars drawn from production scatter, and each clause's probability of failing."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...car.key_names import unknown_key
from ...errors import InputError, warn
from ...scenario import Scenario
from ..limits import interval
from ..sampling import cut_warnings, points, sample_count, sampled_axis_of
from .expressions import FAIL, PASS
from .plan import Plan
from .result import ANY_CLAUSE, ClauseRisk, Row
from .tested_car import is_of_a_run, tests_that_set

DEFAULT_SAMPLES = 32
MAX_SAMPLES = 4096


def sampled_values(
    car: Scenario, plan: Plan, vary: Mapping[str, Sequence[Any]], samples: int | None, seed: int
) -> list[dict[str, float]]:
    """The values in which each sampled car differs from the given one."""
    if not vary:
        if samples is not None:
            warn("samples has no effect, since nothing is varied.")
        return []
    for key, values in vary.items():
        if key not in car.known_keys:
            raise InputError(f"vary: {unknown_key(key, car.known_keys)}")
        if not isinstance(values, tuple):
            raise InputError(f"{key} needs a distribution or a range, since a list has no probabilities.")
        setters = tests_that_set(key, plan)
        if is_of_a_run(key) or 0 < len(setters) == sum(bool(test.scenario) for test in plan.tests):
            raise InputError(f"{key} cannot be varied, since the test plan gives it. Vary a value of the car.")
        if setters:
            warn(f"The test plan overrides {key} in {', '.join(setters)}, so it does not scatter there.")
    if (count := sample_count(vary, DEFAULT_SAMPLES if samples is None else samples, None, seed) or 0) > MAX_SAMPLES:
        raise InputError(f"A check takes at most {MAX_SAMPLES:,} samples, not {count:,}.")
    axes = [sampled_axis_of(key, values, car.known_keys[key]) for key, values in vary.items()]
    for message in cut_warnings(axes):
        warn(message)
    return [dict(zip(vary, point, strict=True)) for point in points(axes, count, None, seed).tolist()]


def clause_risks(cars: Sequence[Sequence[Row]]) -> list[ClauseRisk]:
    """From the rows of each sampled car. A run that failed counts against its clause."""
    judged = [[row for row in rows if row.verdict in (PASS, FAIL)] for rows in cars]
    clauses = dict.fromkeys(row.clause for rows in judged for row in rows)
    by_clause = {clause: [[row for row in rows if row.clause == clause] for rows in judged] for clause in clauses}
    return [_risk(*each) for each in (*by_clause.items(), (ANY_CLAUSE, judged))] if clauses else []


def _risk(clause: str, cars: Sequence[Sequence[Row]]) -> ClauseRisk:
    failing = [failed for rows in cars if (failed := [row for row in rows if row.verdict == FAIL])]
    undecided = sum(all(row.value is None for row in rows) for rows in failing)
    margins = [row.margin for rows in cars for row in rows if row.margin is not None and not row.is_condition]
    share, count = len(failing) / len(cars), len(cars)
    return ClauseRisk(
        clause, share, *interval(share, count), len(failing), undecided, count, min(margins, default=None)
    )
