"""The reports of `replay`: the errors, then simulation over measurement; or what a controller alone commanded."""

from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from ..models.kit.declarations import WHEELS
from ..results.plots.charts import COLOURS, GREY, WHEEL_COLOURS, WHEEL_LABELS, Trace, chart, line
from ..results.plots.display import controller_label, shown_channel, titled
from ..studies.replay import ControllerReplay, Replay, Replayed, Residual
from ..studies.replay.replaying import errors_of
from .page import Block, Note, Opening, Plot, Section, Table, Tiles, page
from .subject import listed, subject_of

DRAWN_EVENTS = 30  # of more, those with the largest errors
DRAWN_OUTPUTS = 24  # of a controller
HEADLINES = 5  # channels
POINTS_IN_ALL = 400_000  # of the overlays
HEIGHT = 230
ACTING = 0.999  # a lower command holds or dumps


def _size(channel: str, unit: str, value: float) -> str:
    """An error in the unit that is shown, to three digits."""
    return np.format_float_positional(value * shown_channel(channel, unit).factor, 3, fractional=False, trim="-")


def _error_unit(channel: str, unit: str) -> str:
    return "K" if unit == "K" else shown_channel(channel, unit).unit


def error_table(replay: Replay) -> tuple[list[str], list[list[str]]]:
    """The headers and the rows of the errors of each channel, over all the events."""
    rows = []
    for channel, errors in replay.errors.items():
        unit = replay.units[channel]
        measured = np.concatenate(
            [each.residuals[channel].measured for each in replay.events if channel in each.residuals]
        )
        figures = (errors.rms, errors.mean, errors.largest, float(np.ptp(measured)))
        rows.append([channel, *(_size(channel, unit, each) for each in figures), _error_unit(channel, unit)])
    return ["Channel", "RMS error", "Mean error", "Largest error", "Measured range", "Unit"], rows


def replay_report(replay: Replay) -> str:
    """The whole HTML file."""
    events, inputs = replay.events, ", ".join(replay.scenario["replay.inputs"]) or "nothing"
    logs = list(dict.fromkeys(PurePath(event.scenario["replay.log"]).name for event in events))
    seconds = sum(event.end - event.start for event in events)
    subtitle = (
        f"Scenario: {replay.scenario.name}. {len(events)} event{'s' * (len(events) > 1)}, {seconds:.1f} s in all."
    )
    ranked = sorted((event for event in events if event.status == "ok"), key=lambda event: -_badness(event, replay))
    drawn = {event.name for event in ranked[:DRAWN_EVENTS]}
    lines = sum(3 * len(event.residuals) + 2 * len(event.inputs) for event in events if event.name in drawn)
    points = int(np.clip(POINTS_IN_ALL // max(lines, 1), 200, 4000))
    sections = [_errors(replay, ranked[0]), *([_each_event(replay)] if len(events) > 1 else [])]
    for event in sorted((each for each in events if each.name in drawn), key=lambda each: each is not ranked[0]):
        sections.append(_overlays(event, points, folded=event is not ranked[0]))
    errors = listed((f"{row[1]} {row[-1]}".strip() + f" in {row[0]}" for row in error_table(replay)[1]), 3)
    answer = f"The simulation differs from the measurement by {errors} (RMS)."
    if not errors:
        answer = "The log drove the car, but has no other mapped channel to compare it with."
    failed = [f"{each.name} failed, and is left out. {each.status}" for each in events if each.status != "ok"]
    opening = Opening(answer, subject_of([replay.scenario]), [*failed[:DRAWN_EVENTS], *replay.warnings])
    title = f"Replay of {logs[0] if len(logs) == 1 else f'{len(logs)} logs'}"
    return page(title, f"{subtitle} Driven by {inputs}.", sections, opening)


def _badness(event: Replayed, replay: Replay) -> float:
    """The RMS error of the first channel, by which the events are ranked."""
    first = next(iter(replay.units), "")
    return errors_of([event.residuals[first]]).rms if first in event.residuals else 0.0


def _errors(replay: Replay, worst: Replayed) -> Section:
    header, rows = error_table(replay)
    blocks: list[Block] = [Tiles([(f"RMS error of {row[0]}", row[1], row[-1]) for row in rows[:HEADLINES]])]
    text = "An error is the simulation less the measurement, at the log's own samples."
    if rows and len(replay.events) > 1:
        text += f" For {rows[0][0]} it is largest in {worst.name}, which is drawn first."
    if len(replay.events) > DRAWN_EVENTS:
        text += f" Only the {DRAWN_EVENTS} events with the largest errors are drawn."
    blocks.append(Note(text))
    return Section("How well the car matches", *blocks, Table(header, rows, numeric=range(1, 5)))


def _each_event(replay: Replay) -> Section:
    units, rows = replay.units, []
    for event in replay.events:
        found = {name: _size(name, units[name], errors_of([each]).rms) for name, each in event.residuals.items()}
        cells = [found.get(name, "") for name in units]
        rows.append([event.name, f"{event.start:.2f}", f"{event.end:.2f}", *cells, ", ".join(event.marks)])
    header = [
        "Event",
        "Start (s)",
        "End (s)",
        *(titled(name, _error_unit(name, units[name])) for name in units),
        "Marks",
    ]
    return Section("RMS error of each event", Table(header, rows, numeric=range(1, len(header) - 1)))


def _overlays(event: Replayed, points: int, folded: bool) -> Section:
    def plot(title: str, traces: list[Trace], unit: str) -> Plot:
        return Plot(chart(traces, "Time (s)", unit, HEIGHT), title, timed=True, time_axis=event.name)

    def both(name: str, each: Residual) -> list[Trace]:
        _, factor, offset = shown_channel(name, each.unit)
        return [
            line(each.time, each.measured * factor + offset, "Measured", GREY, width=2.2, points=points),
            line(each.time, each.simulated * factor + offset, "Simulated", COLOURS[0], points=points),
        ]

    blocks: list[Block] = []
    for name, each in event.residuals.items():
        unit, factor, _ = shown_channel(name, each.unit)
        error = line(each.time, each.error * factor, "", COLOURS[1], points=points)
        blocks += [plot(name, both(name, each), unit), plot(f"Error of {name}", [error], _error_unit(name, each.unit))]
    for name, each in event.inputs.items():
        blocks.append(plot(f"{name}, which drives the car", both(name, each), shown_channel(name, each.unit).unit))
    heading = f"{event.name}, from {event.start:.2f} to {event.end:.2f} s"
    return Section(heading, *blocks, columns=2, folded=folded)


def action_table(result: ControllerReplay) -> tuple[list[str], list[list[str]]]:
    """The headers and the rows of what the controller did at each wheel."""
    time, rows = result["time"], []
    for wheel in WHEELS:
        command, steps = result[f"command_{wheel}"][1:], np.diff(time)
        acts, dumps = command < ACTING, command < 0
        first = f"{time[acts.argmax()]:.3f}" if acts.any() else "never"
        count = np.count_nonzero(np.diff(dumps, prepend=False) & dumps)
        rows.append([WHEEL_LABELS[wheel], first, f"{steps[acts].sum():.3f}", f"{steps[dumps].sum():.3f}", str(count)])
    return ["Wheel", "First acts (s)", "Acts for (s)", "Dumps for (s)", "Dumps"], rows


def controller_report(result: ControllerReplay) -> str:
    """The whole HTML file of a controller alone."""
    scenario, window, (header, rows) = result.scenario, result.window, action_table(result)
    name, radius = controller_label(scenario["controller.name"], short=True), scenario["vehicle.wheel_radius"]
    acted = [row[0].lower() for row in rows if row[1] != "never"]
    answer = f"It would have acted at these wheels: {', '.join(acted)}." if acted else "It would never have acted."
    caution = "The log does not answer its commands, so only its first action is what it would have done in the car."
    opening = Opening(f"{answer} {caution}" if acted else answer, subject_of([scenario]), result.warnings)

    def trace(column: str, label: str = "", colour: str = COLOURS[0], factor: float = 1.0) -> Trace:
        return line(result["time"], result[column] * factor, label, colour)

    def logged(channel: str, factor: float = 1.0) -> list[Trace]:
        if channel not in window.map:
            return []
        time, values, _ = window.signal(channel)
        inside = (time >= 0) & (time <= window.duration)
        return (
            [line(time[inside], values[inside] * factor, f"Logged {channel}", GREY, width=2.2)] if inside.any() else []
        )

    def plot(title: str, traces: Sequence[Trace], unit: str = "") -> Plot:
        return Plot(chart(traces, "Time (s)", unit, HEIGHT), title, timed=True)

    def single(column: str) -> Plot:
        unit, factor, offset = shown_channel(column, result.units[column])
        return plot(column, [line(result["time"], result[column] * factor + offset, "", COLOURS[0])], unit)

    wheels = {wheel: column for wheel in WHEELS if (column := f"controller.wheel_speed_{wheel}") in result}
    speeds = [trace(column, WHEEL_LABELS[w], WHEEL_COLOURS[w], 3.6 * radius) for w, column in wheels.items()]
    speeds += [trace("reference_speed", "Its reference speed", COLOURS[2], 3.6)] if "reference_speed" in result else []
    commands = [
        plot(WHEEL_LABELS[w], [*logged(f"command_{w}"), trace(f"command_{w}", "Command", WHEEL_COLOURS[w])])
        for w in WHEELS
    ]
    drawn = {"time", "reference_speed", *wheels.values(), *(f"command_{wheel}" for wheel in WHEELS)}
    others = [single(column) for column in [each for each in result if each not in drawn][:DRAWN_OUTPUTS]]
    return page(
        f"{name} on {window.log.path.name}",
        f"The controller alone, on the logged signals from {window.start:g} to {window.start + window.duration:g} s.",
        [
            Section("What it would have done", Table(header, rows, numeric=range(1, 5))),
            Section("Speeds", plot("", [*logged("speed", 3.6), *speeds], "km/h")),
            Section("Commands: 1 builds, 0 holds, −1 dumps", *commands, columns=2),
            *([Section("Its other outputs and inputs", *others, columns=2)] if others else []),
        ],
        opening,
    )
