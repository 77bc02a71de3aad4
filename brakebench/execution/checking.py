"""What a study finds out before it runs: scripts that do not load, bad input, and whether its step is stable.

A user's code may crash or hang, so it is tried in a worker.
"""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from ..assembly.configure import configure
from ..car.lineup import is_selector
from ..errors import BrakebenchError, BrakebenchWarning, InputError
from ..fmus.scripts.blueprints import is_script
from ..scenario import Scenario, built_in_scenarios
from .cases import CRASHED, HUNG, Case, run_case
from .job_bundle import JobBundle, files_of
from .workers import Workers

CAR_FILE = "vehicle.file"
CHECKED_CORNERS = 64


def chooses_models(key: str) -> bool:
    """Whether a key's value can be a user's model, or a file that names one."""
    return key == CAR_FILE or is_selector(key)


def broken_scripts(workers: Workers, scenarios: Iterable[str], values: Iterable[tuple[str, Any]]) -> dict[str, str]:
    """The scenarios, and the files among some keys' values, with a script that does not load, and why."""
    loading = {name: Case(Scenario(), task="load", file=name) for name in scenarios if name not in built_in_scenarios()}
    for key, value in values:
        if key == CAR_FILE or (is_selector(key) and is_script(value)):
            loading[str(value)] = Case(Scenario(), {key: str(value)}, task="load")
    outcomes = dict(workers.run(loading.values()))
    return {file: outcomes[index].status for index, file in enumerate(loading) if outcomes[index].status != "ok"}


def check_scripts(workers: Workers, scenarios: Iterable[str], values: Iterable[tuple[str, Any]]) -> None:
    """Refuse the first of `broken_scripts`."""
    for file, cause in broken_scripts(workers, scenarios, values).items():
        raise InputError(f"{file} cannot be loaded. {cause}" if cause.startswith((CRASHED, HUNG)) else cause)


def bundle_of(workers: Workers, scenarios: Sequence[Scenario], include: Iterable[str | os.PathLike[str]]) -> JobBundle:
    """The files of some scenarios, those that their scripts read up to their first step, and those to `include`."""
    files = [file for scenario in scenarios for file in files_of(scenario)]
    cases = {frozenset(case.users_models): case for case in (Case(each, task="watch") for each in scenarios)}
    outcomes = dict(workers.run([case for files, case in cases.items() if any(map(is_script, files))]))
    files += [Path(file) for _, outcome in sorted(outcomes.items()) for file in outcome.files]
    return JobBundle.pack([*files, *(Path(file).resolve() for file in include)])


def check_cases(workers: Workers, cases: Iterable[Case]) -> None:
    """Refuse the first case that is bad input. Any other fault is left for its run to report."""
    checks = [replace(case, task="check") for case in cases]
    outcomes = {index: run_case(case) for index, case in enumerate(checks) if not case.users_models}
    foreign = [index for index in range(len(checks)) if index not in outcomes]
    outcomes |= {foreign[place]: outcome for place, outcome in workers.run(checks[index] for index in foreign)}
    for _, outcome in sorted(outcomes.items()):
        if outcome.is_bad_input:
            raise InputError(outcome.status)


def is_stable_throughout(scenario: Scenario, values: Mapping[str, Sequence[float]], backend: str, runs: int) -> bool:
    """Whether the step is stable at every corner of the box round some keys' values, so that runs need no check.

    It is False, without a try, if there are no fewer corners than `runs`, and for a car with a user's model, which
    may be stiffest anywhere within the box.
    """
    ends = [sorted({min(each), max(each)}) for each in values.values()]
    count = 2 ** sum(len(each) > 1 for each in ends)
    if count > CHECKED_CORNERS or count >= runs or Case(scenario).users_models:
        return False
    try:
        with warnings.catch_warnings(action="ignore", category=BrakebenchWarning):  # each run gives its own
            for corner in product(*ends):
                configure(scenario.with_values(dict(zip(values, corner, strict=True))), backend)
    except BrakebenchError:
        return False
    return True
