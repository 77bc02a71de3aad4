"""Finds the values with which the replays of some events match their logs best."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..._support.units import parse_quantity, split_quantity
from ...car.key_names import flattened
from ...errors import BrakebenchError, InputError, collected_warnings, shown, suggestion, warn
from ...execution.cases import CONTROLLER, Outcome
from ...execution.checking import check_scripts
from ...execution.engines import Choice, choose_engine, refused, stops_in
from ...execution.prebuilding import blueprints_of, prebuild
from ...execution.single_run import check_engine
from ...execution.workers import DEFAULT_TIMEOUT, Workers
from ...fmus.store import check_backend
from ...scenario import Scenario, load_scenario
from ..messages import by_kind
from ..replay import Event, events
from .added_noise import simulated_changes
from .estimates import Estimate, cautions, estimates_of
from .problem import Problem
from .ranges import Range, ranges_of, values_at
from .result import Fit, Match
from .samples import choose_samples
from .search import MARGIN, Array, Search
from .trials import Replays
from .uncertainty import ENOUGH_EVENTS, Linearised

DEFAULT_HOLD_OUT = 0.25
USUAL_STEPS = 10  # of a search; each replays the events once, and once more for each key
LEAST_NOISE = 1e-6  # in a channel's SI unit; smaller errors are those of arithmetic

Source = str | os.PathLike[str]


def fit(
    scenario: Source | Scenario,
    vary: Mapping[str, Sequence[Any]],
    controller: Source | None = None,
    overrides: Mapping[str, Any] | None = None,
    backend: str = "native",
    *,
    logs: Sequence[Source] | Source = (),
    channels: Sequence[str] | str = (),
    noise: Mapping[str, float | str] | None = None,
    hold_out: float = DEFAULT_HOLD_OUT,
    seed: int = 0,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[str], None] | None = None,
    engine: str = "auto",
) -> Fit:
    """Find the values, within the ranges (low, high) in `vary`, with which a replay matches its log, or `logs`, best.

    Only `channels` count, if any are named. Each is weighted by its `noise`, which is by default the RMS of its errors.
    The share `hold_out` of the events, chosen by `seed`, is only used to judge the result.
    `engine` is that of the search: `fmus`, `batch`, or `auto`, which takes the batch if that repays compiling.
    """
    tell = progress or (lambda _text: None)
    check_backend(backend)
    check_engine(engine, backend)
    if not 0 <= hold_out < 1:
        raise InputError(f"The share to hold out must be at least 0 and below 1, not {shown(hold_out)}.")
    if not (isinstance(seed, int) and seed >= 0):
        raise InputError(f"The seed must be a whole number of at least 0, not {shown(seed)}.")
    logs = [logs] if isinstance(logs, str | os.PathLike) else logs

    with collected_warnings() as warnings, Workers(jobs, timeout) as workers:
        files = [] if isinstance(scenario, Scenario) else [os.fspath(scenario)]
        check_scripts(workers, files, [(CONTROLLER, controller), *flattened(overrides or {}).items()])
        loaded = load_scenario(scenario, controller, overrides)
        found = events(loaded, logs)
        ranges = ranges_of(flattened(vary), found[0].scenario)
        prebuild(blueprints_of([found[0].scenario]), backend, lambda name: tell(f"Building {name}.fmu"))
        replays = Replays(workers, backend, tell)

        (before,) = replays.run(found, [{}], check_step=True)
        tell(str(_use_engine(engine, found, before, ranges, replays)))
        point, first = _starting_point(found, before, ranges, replays)
        units = {name: each.unit for _, outcome in first for name, each in outcome.value.items()}
        chosen = _chosen([channels] if isinstance(channels, str) else channels, units)
        series = choose_samples(first, values_at(ranges, point), ranges, chosen, hold_out, seed)
        problem = Problem(series, ranges, replays)
        given = _given_noise(noise or {}, {name: units[name] for name in problem.channels})
        estimates, used_noise = _solve(problem, point, given, seed)

        values = {key: each.value for key, each in estimates.items()}
        (after,) = replays.run(found, [values], check_step=True)
        _warn_of_replays(found, after, problem, values)
        outcomes = {event.name: pair for event, *pair in zip(found, before, after, strict=True)}
        matches = [Match(each, *map(each.traces, outcomes[each.event.name], ({}, values))) for each in series]
        if logs:  # so that it runs as it is
            loaded = loaded.with_values({"replay.log": Path(logs[0])})
        for message in cautions(estimates):
            warn(message)
        return Fit(loaded.with_values(values), estimates, matches, used_noise, replays.count, warnings)


def _use_engine(
    engine: str, found: Sequence[Event], before: Sequence[Outcome], ranges: Sequence[Range], replays: Replays
) -> Choice:
    """The events share a kernel, so one that runs stands for all, as often as makes up their length."""
    event, outcome = min(zip(found, before, strict=True), key=lambda pair: pair[1].status != "ok")
    runs = USUAL_STEPS * (len(ranges) + 1) * sum(stops_in(each.scenario) for each in found) / stops_in(event.scenario)
    keys = [each.key for each in ranges]
    choice = choose_engine(engine, replays.workers, [event.scenario], round(runs), replays.backend, keys)
    if choice.engine == "batch":
        replays.examples = [values_at(ranges, np.full(len(ranges), share)) for share in (0.3, 0.7)]
        ((tried,),) = replays.run([event], [{}])
        if outcome.status == "ok" and tried.status != "ok":
            replays.examples = ()
            return refused(engine, tried.status)
    return choice


def _starting_point(
    found: Sequence[Event], before: Sequence[Outcome], ranges: Sequence[Range], replays: Replays
) -> tuple[Array, list[tuple[Event, Outcome]]]:
    """The scenario's values or, if more events run there, the middle of the ranges; and the events that run."""
    tried = []
    for point in (np.clip([each.first_share for each in ranges], MARGIN, 1 - MARGIN), np.full(len(ranges), 0.5)):
        (outcomes,) = replays.run(found, [values_at(ranges, point)])
        tried.append((sum(each.status != "ok" for each in outcomes), point, outcomes))
        if not tried[-1][0]:
            break
    failed, point, outcomes = min(tried, key=lambda each: each[0])
    if failed == len(found):
        cause = before[0] if before[0].status != "ok" else outcomes[0]
        raise InputError(cause.status) if cause.is_bad_input else BrakebenchError(f"No event runs. {cause.status}")
    for event, given, outcome in zip(found, before, outcomes, strict=True):
        if outcome.status != "ok":
            warn(f"{event.name} is left out, since it does not run with the starting values. {outcome.status}")
        elif given.status != "ok":
            warn(f"{event.name} has no error before the fit, since it does not run as it was given. {given.status}")
    replays.failures.clear()
    return point, [pair for pair in zip(found, outcomes, strict=True) if pair[1].status == "ok"]


def _chosen(channels: Sequence[str], compared: Mapping[str, str]) -> list[str]:
    if not compared:
        raise InputError("There is nothing to fit to. Add a channel to replay.channels that is not in replay.inputs.")
    for name in channels:
        if name not in compared:
            raise InputError(f"{shown(name)} is not among the compared channels. {suggestion(name, compared)}")
    return list(channels or compared)


def _given_noise(noise: Mapping[str, float | str], units: Mapping[str, str]) -> dict[int, float]:
    """By the channel's position in `units`. Noise is a difference, so that 5 degC is 5 K."""
    given = {}
    for name, written in noise.items():
        if name not in units:
            raise InputError(f"{shown(name)} has a noise, but is not a channel that counts. {suggestion(name, units)}")
        try:
            text = str(written)
            value = parse_quantity(text, units[name]) - parse_quantity(f"0 {split_quantity(text)[1]}", units[name])
        except InputError as error:
            raise InputError(f"The noise of {name} cannot be read: {error}.") from error
        if not LEAST_NOISE <= value < np.inf:
            raise InputError(
                f"The noise of {name} must be at least {LEAST_NOISE:g} {units[name]}, not {shown(written)}."
            )
        given[list(units).index(name)] = value
    return given


def _solve(
    problem: Problem, point: Array, given: Mapping[int, float], seed: int
) -> tuple[dict[str, Estimate], dict[str, float]]:
    """The estimates, and the noise of each channel."""
    floor = np.full(len(problem.channels), LEAST_NOISE)
    solution = Search(problem.errors_at, problem.channel, floor, given).solve(point)
    if not solution.converged:
        warn("The search ended before it had settled. Fit again from these values, or vary fewer keys.")
    if failures := problem.replays.failures:
        warn(f"The search steered clear of values at which {len(failures)} replays failed. The first: {failures[0]}")
    linear = Linearised(solution.errors, solution.jacobian)
    shifts = []
    if linear.effective_count(problem.event).min() < ENOUGH_EVENTS:
        changes = simulated_changes(problem, values_at(problem.ranges, solution.point), seed)
        shifts = [linear.shift(change / solution.noise[problem.channel]) for change in changes]
        if not shifts:
            warn(
                "The intervals leave out the noise of the starting state and the inputs: no replay with more of it ran."
            )
    half_widths = linear.half_widths(problem.event, problem.block, shifts)
    noise = dict(zip(problem.channels, solution.noise.tolist(), strict=True))
    return estimates_of(problem.ranges, solution.point, half_widths, linear), noise


def _warn_of_replays(
    found: Sequence[Event], after: Sequence[Outcome], problem: Problem, values: Mapping[str, float]
) -> None:
    """Pass on what the replays with the fitted values said. Only these have had the step's stability checked."""
    fitted = {event.name for event in problem.events}
    for event, outcome in zip(found, after, strict=True):
        if outcome.status != "ok":
            if event.name in fitted:
                reached = ", ".join(f"{key} = {value:g}" for key, value in values.items())
                raise BrakebenchError(f"The fit reached {reached}, with which {event.name} fails. {outcome.status}")
            warn(f"{event.name} does not run with the fitted values. {outcome.status}")
    for first, *others in by_kind(dict.fromkeys(text for outcome in after for text in outcome.warnings)):
        warn(first + (f" ({len(others)} more like it.)" if others else ""))
