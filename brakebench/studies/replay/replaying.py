"""Replays each event of some logs, and measures the errors of each channel."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...car.replay_window import Window
from ...errors import SimulationError, collected_warnings, listed, warn
from ...fmus.store import check_backend
from ...results.metrics import Value
from ...results.result import Result
from ...runs.running import PreparedRun
from ...scenario import Scenario, load_scenario
from ..table import NOTE_COLUMNS, note_cells, table_csv
from .events import Event, Logs
from .events import events as events_in
from .residuals import NOT_COMPARED, Residual, compared_channels, residuals_of, signals_for

ALL = "all"  # in the table, the event that stands for all of them together
COLUMNS = (
    "event",
    "log",
    "start",
    "end",
    "channel",
    "unit",
    "samples",
    "rms",
    "mean",
    "largest",
    "status",
    *NOTE_COLUMNS,
)


class Errors(NamedTuple):
    """Of simulated less measured, in SI units. `largest` is a size."""

    samples: int
    rms: float
    mean: float
    largest: float


def errors_of(parts: Iterable[Residual]) -> Errors:
    """Those of one channel, over the samples of one event or of several."""
    error = np.concatenate([part.error for part in parts])
    return Errors(error.size, float(np.sqrt(np.mean(error**2))), float(error.mean()), float(np.abs(error).max()))


@dataclass(frozen=True)
class Replayed:
    """One event. `inputs` holds the channels that drove the car, and `residuals` those that were compared."""

    name: str
    scenario: Scenario
    start: float  # s, from the log's first sample
    end: float
    status: str = "ok"  # or the error that ended the run
    warnings: tuple[str, ...] = ()
    residuals: Mapping[str, Residual] = field(default_factory=dict)
    inputs: Mapping[str, Residual] = field(default_factory=dict)
    metrics: Mapping[str, Value] = field(default_factory=dict)
    marks: tuple[str, ...] = ()
    result: Result | None = None  # with `keep_results`


@dataclass(frozen=True)
class Replay:
    """What `replay` returns."""

    scenario: Scenario
    events: list[Replayed]
    warnings: list[str]

    @property
    def units(self) -> dict[str, str]:
        """The SI unit of each compared channel."""
        return {channel: each.unit for event in self.events for channel, each in event.residuals.items()}

    @property
    def errors(self) -> dict[str, Errors]:
        """Those of each compared channel, over all the events."""
        return {
            channel: errors_of(event.residuals[channel] for event in self.events if channel in event.residuals)
            for channel in self.units
        }

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The table: a row for each event and channel, and with several events one more for each channel."""
        rows: list[dict[str, Any]] = []
        for event in self.events:
            about = {"event": event.name, "log": event.scenario["replay.log"], "start": event.start, "end": event.end}
            notes = {"status": event.status, **note_cells(event.marks, event.warnings)}
            figures = [_figures(name, each.unit, errors_of([each])) for name, each in event.residuals.items()]
            rows += [{**about, **each, **notes} for each in figures or [{}]]
        if len(self.events) > 1:
            rows += [{"event": ALL, **_figures(name, self.units[name], each)} for name, each in self.errors.items()]
        return rows

    def table_csv(self) -> str:
        return table_csv(COLUMNS, self.rows)


def _figures(channel: str, unit: str, errors: Errors) -> dict[str, Any]:
    return {"channel": channel, "unit": unit, **errors._asdict()}


def replay(
    scenario: str | os.PathLike[str] | Scenario,
    logs: Logs = (),
    controller: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    events: str = "auto",
    backend: str = "native",
    progress: Callable[[str], None] | None = None,
    keep_results: bool = False,
) -> Replay:
    """Drive the car from measured logs, and compare it with their other channels.

    `logs` take the place of the scenario's own. `events` is `brakings`, `whole`, or `auto`, which takes the brakings if
    the brakes and not the speed drive the car, and the scenario gives no window. With `keep_results`, each event that
    did not fail has its `result`, with every signal.
    """
    check_backend(backend)
    with collected_warnings() as warnings:
        scenario = load_scenario(scenario, controller, overrides)
        found = events_in(scenario, logs, events)
        replayed = []
        for number, event in enumerate(found, start=1):
            step = f"Replaying: event {number} of {len(found)}"
            tell = progress and partial(_tell, progress, step)
            replayed.append(_replayed(event, backend, tell, keep_results))
        finished = [event for event in replayed if event.status == "ok"]
        if not finished:
            raise SimulationError(f"{replayed[0].name}: {replayed[0].status}")
        _warn_of_channels(compared_channels(Window(found[0].scenario)), finished)
    return Replay(scenario, replayed, warnings)


def _tell(progress: Callable[[str], None], step: str, text: str) -> None:
    progress(text if text.startswith("Building") else step)


def _replayed(event: Event, backend: str, progress: Callable[[str], None] | None, keep_result: bool) -> Replayed:
    window = Window(event.scenario)
    about = event.name, event.scenario, window.start, window.start + window.duration
    compared = compared_channels(window)
    signals = None if keep_result else signals_for((*compared, *window.inputs))
    try:
        result = PreparedRun(event.scenario, backend, signals=signals).run(progress=progress)
    except SimulationError as error:
        warn(f"{event.name} has no figures, since its run failed. {error}")
        return Replayed(*about, status=str(error))
    parts = residuals_of(result, window, compared), residuals_of(result, window, window.inputs)
    kept = result if keep_result else None
    return Replayed(*about, "ok", tuple(result.warnings), *parts, result.metrics, result.marks, kept)


def _warn_of_channels(compared: list[str], finished: list[Replayed]) -> None:
    """Say which of the mapped channels have no figures. Some only serve to find the brakings."""
    aids = ("throttle", "brake_switch", "gear", "engine_speed", *NOT_COMPARED)
    missing = [name for name in compared if not any(name in event.residuals for event in finished)]
    if missing := [name for name in missing if name not in aids]:
        warn(f"{listed(missing, 12)} could not be compared: the log has no samples there, or the car no such signal.")
    elif not any(event.residuals for event in finished):
        warn("Nothing is compared. Map a channel in [replay.channels] that is not among replay.inputs.")
