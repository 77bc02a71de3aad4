"""Finds the runs of a plan's tests in measured logs."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...car.replay_keys import channel_map
from ...errors import InputError, listed, warn
from ...logs import Channel, load_log
from ...logs.channel_map import SIGNALS, mapped
from ...logs.log import Array
from ...results.result import Result
from ...scenario import Scenario
from .expressions import UndecidedError
from .plan import Plan, Procedure, evaluation_functions
from .scope import Scope

GAP = 4  # of the longest steps that the plan allows a signal


class LoggedRun(NamedTuple):
    """Its time is the log's, and its scenario replays it."""

    run: Result
    each: Mapping[str, Any]  # in place of the values of `for_each`
    note: str


def logged_runs(plan: Plan, scenario: Scenario, logs: Sequence[str | os.PathLike[str]]) -> dict[str, list[LoggedRun]]:
    """The runs of each test that has `in_log`. The scenario's [replay] gives the channel map, and may give a window."""
    found: dict[str, list[LoggedRun]] = {test.name: [] for test in plan.tests if test.in_log}
    if not found or not plan.log_rates:
        raise InputError(f"{plan.title} cannot judge a log, since it lacks log_rates or a chosen test with in_log.")
    if len({Path(log).resolve() for log in logs}) < len(logs):
        raise InputError("A log is given twice. Give each once.")
    for path in map(Path, logs):
        replay, channels = _opened(plan, scenario, path)
        before = sum(map(len, found.values()))
        for columns in _unbroken(path, channels, plan.log_rates, replay):
            whole = Result(columns, {"time": "s"} | {name: each.unit for name, each in channels.items()}, {}, replay)
            for test in (test for test in plan.tests if test.in_log):
                found[test.name] += _runs(plan, test, whole, path)
        if sum(map(len, found.values())) == before:
            problem = f"{path}: has no usable run of {' or '.join(found)}. Check the units and signs of its channels."
            if len(logs) == 1:
                raise InputError(problem)
            warn(problem)
    if not any(found.values()):
        raise InputError(f"None of the logs has a usable run of {' or '.join(found)}.")
    if plan.log_note:
        warn(plan.log_note)
    return found


def _opened(plan: Plan, scenario: Scenario, path: Path) -> tuple[Scenario, dict[str, Channel]]:
    log = load_log(path, scenario["replay.dbc"])
    values: dict[str, Any] = {"replay.log": path}
    if not channel_map(scenario):  # a log may have our own names
        values |= {f"replay.channels.{name}.name": name for name in plan.log_rates if name in log and name in SIGNALS}
    if not scenario["replay.inputs"] and "steering_wheel" in plan.log_rates:
        values["replay.inputs"] = ["steering_wheel"]
    replay = scenario.with_values(values)
    if missing := [name for name in plan.log_rates if name not in channel_map(replay)]:
        raise InputError(
            f"{path}: {plan.title} needs {listed(missing)}. Name the log's channels in the scenario's "
            f'[replay.channels], as in {missing[0]} = {{ name = "…", unit = "…" }}.'
        )
    channels = mapped(log, channel_map(replay))
    for name, least in plan.log_rates.items():
        time = channels[name].time
        if (rate := 1 / np.median(np.diff(time)) if len(time) > 1 else 0) < 0.999 * least:
            raise InputError(
                f"{path}: {name} is logged at {rate:.3g} Hz, and {plan.title} needs at least {least:g} Hz."
            )
    return replay, channels


def _unbroken(
    path: Path, channels: Mapping[str, Channel], rates: Mapping[str, float], replay: Scenario
) -> Iterator[dict[str, Array]]:
    """The signals on one even time, in each stretch where none that is needed has a gap."""
    times = {name: channels[name].time for name in rates}
    step = min(float(np.median(np.diff(time))) for time in times.values())
    start = max(replay["replay.start"] or 0, *(time[0] for time in times.values()))
    end = min(replay["replay.end"] or math.inf, *(time[-1] for time in times.values()))
    gaps = sorted(
        (time[row], time[row + 1])
        for name, time in times.items()
        for row in np.flatnonzero(np.diff(time) > GAP / rates[name])
        if time[row] < end and time[row + 1] > start
    )
    if gaps:
        warn(f"{path}: has gaps, the first at {gaps[0][0]:.2f} s. A run with a gap in it is not judged.")
    for stops, resumes in (*gaps, (end, end)):
        if stops - start > 1:
            time = np.arange(start, stops, step)
            yield {"time": time} | {name: channel.at(time) for name, channel in channels.items()}
        start = max(start, resumes)


def _runs(plan: Plan, test: Procedure, whole: Result, path: Path) -> Iterator[LoggedRun]:
    scope = Scope(whole.scenario, plan.let, evaluation_functions(plan.functions), {}, {}, whole)
    try:
        entries = scope(test.in_log)
    except UndecidedError as error:
        raise InputError(f"{path}: the runs of {test.name} cannot be found. {error.reason}") from error
    needed, time = {"start", "end", *test.for_each}, whole["time"]
    if not isinstance(entries, list) or not all(isinstance(each, dict) and needed <= each.keys() for each in entries):
        raise InputError(
            f"{plan.path}: in_log of {test.name} must give a list of tables with {listed(sorted(needed))}."
        )
    for entry in entries:
        start, end = float(max(entry["start"], time[0])), float(min(entry["end"], time[-1]))
        where = f"{path.name}, {start:.1f} to {end:.1f} s"
        if fault := entry.get("fault") or ("It has no samples." if end <= start else ""):
            warn(f"{where}: a run of {test.name} is left out. {fault}")
            continue
        rows = (time >= start) & (time <= end)
        scenario = whole.scenario.with_values({"replay.start": start, "replay.end": end})
        run = Result({name: column[rows] for name, column in whole.items()}, whole.units, {}, scenario)
        yield LoggedRun(run, {name: entry[name] for name in test.for_each}, f"Measured: {where}.")
