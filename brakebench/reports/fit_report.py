"""The report of a fit: the values and their intervals, the errors before and after, and the traces."""

import numpy as np

from ..results.plots.charts import COLOURS, GREY, INK, chart, line
from ..results.plots.display import Shown, shown, shown_channel, titled
from ..scenario.stored import tables_toml
from ..studies.fit.result import FITTED, HELD_OUT, Error, Fit, Match
from .page import Code, Note, Opening, Plot, Section, Table, page
from .subject import listed, subject_of

DRAWN_EVENTS = 6  # of the fitted ones, and of those held out
DRAWN_POINTS = 1500  # of a line

Rows = tuple[list[str], list[list[str]]]


def fit_report(fit: Fit) -> str:
    intervals = (
        "The 95 % intervals allow for noise and for the differences between events. They cannot allow for an error "
        "that all events share, such as a wrong value of a key that was not varied."
    )
    errors = (
        "Before is the scenario as it was given. The search never saw the data that is held out. Each channel's errors "
        "were divided by its noise."
    )
    sections = [
        Section("Fitted values", Table(*values_table(fit), numeric=range(1, 5)), Note(intervals)),
        Section("RMS errors", Table(*errors_table(fit), numeric=range(1, 6)), Note(errors)),
        *_traces(fit),
        Section("RMS errors of each event", _events_table(fit), folded=True),
        Section("The values as TOML", Code(tables_toml(fit.values).rstrip()), folded=True),
    ]
    opening = Opening(_answer(fit), subject_of([fit.scenario]), fit.warnings)
    return page(f"Fit of {fit.scenario.name}", split_in_words(fit), sections, opening)


def _answer(fit: Fit) -> str:
    values = listed((f"{row[0]} = {row[2]}" for row in values_table(fit)[1]), 3)
    part = HELD_OUT if fit.errors(HELD_OUT) else FITTED
    channel, error = next(iter(fit.errors(part).items()))
    unit = shown_channel(channel, fit.units[channel])
    before, after = _before_and_after(error, unit)
    change = f"from {before} to {after} {unit.unit}".strip()
    return f"The best match has {values}. On the data that was {part}, the RMS error of {channel} goes {change}."


def split_in_words(fit: Fit) -> str:
    fitted, held = fit.events(FITTED), fit.events(HELD_OUT)
    count = f"{len(fitted)} event{'s' * (len(fitted) > 1)}"
    if not held:
        split = "nothing held out"
    elif set(held) & set(fitted):
        split = f"{'the end of each' if len(fitted) > 1 else 'its end'} held out"
    else:
        split = f"{len(held)} more held out"
    return f"Fitted to {count}, with {split}. That took {fit.replayed:,} replays."


def values_table(fit: Fit) -> Rows:
    rows = []
    for key, each in fit.estimates.items():
        unit, factor, offset = shown(each.range.unit)
        start, value, low, high, least, most = (
            "" if number is None else f"{number * factor + (0 if key.endswith('.offset') else offset):z.5g}"
            for number in (each.range.start, each.value, each.low, each.high, each.range.low, each.range.high)
        )
        rows.append([titled(key, unit), start, value, f"{low} to {high}", f"{least} to {most}", each.remark])
    return ["Key", "Start", "Fitted", "95 % interval", "Range", "Remark"], rows


def errors_table(fit: Fit) -> Rows:
    parts = {part: errors for part in (FITTED, HELD_OUT) if (errors := fit.errors(part))}
    rows = []
    for channel in fit.units:
        unit = shown_channel(channel, fit.units[channel])
        cells = [cell for errors in parts.values() for cell in _before_and_after(errors.get(channel), unit)]
        noise = _size(fit.noise[channel], unit) if channel in fit.noise else ""
        rows.append([titled(channel, unit.unit), *cells, noise])
    return [
        "Channel",
        *(f"{part.capitalize()}, {when}" for part in parts for when in ("before", "after")),
        "Noise",
    ], rows


def _before_and_after(error: Error | None, unit: Shown) -> list[str]:
    return [_size(error.before, unit), _size(error.after, unit)] if error else ["", ""]


def _size(value: float | None, unit: Shown) -> str:
    return "failed" if value is None else f"{float(f'{value * unit.factor:.3g}'):g}"


def _events_table(fit: Fit) -> Table:
    rows = []
    for event, channel, si_unit, part, samples, before, after in fit.error_rows():
        unit = shown_channel(channel, si_unit)
        rows.append([event, part, titled(channel, unit.unit), f"{samples:,}", _size(before, unit), _size(after, unit)])
    return Table(["Event", "Part", "Channel", "Samples", "Before", "After"], rows, numeric=(3, 4, 5))


def _traces(fit: Fit) -> list[Section]:
    """The events that match worst, those held out first."""
    matches: dict[str, list[Match]] = {}
    for match in fit.matches:
        matches.setdefault(match.series.event.name, []).append(match)
    fitted = fit.events(FITTED)
    held = [name for name in matches if name not in fitted]
    sections: list[Section] = []
    for part, names in ((HELD_OUT, held), (FITTED, fitted)):
        worst = sorted(names, key=lambda name: -_misfit(fit, matches[name]))[:DRAWN_EVENTS]
        for rank, name in enumerate(worst, 1):
            heading = f"{name}: {part}" + f", number {rank} of {len(names)} by error" * (len(names) > 1)
            sections.append(Section(heading, *map(_plot, matches[name]), columns=2, folded=bool(sections)))
    return sections


def _misfit(fit: Fit, matches: list[Match]) -> float:
    """The mean square of an event's weighted errors."""
    errors = [(each.after[1] - each.after[0]) / fit.noise.get(each.series.channel, np.inf) for each in matches]
    return float(np.nan_to_num(np.mean(np.concatenate(errors) ** 2), nan=np.inf))


def _plot(match: Match) -> Plot:
    series = match.series
    unit, factor, offset = shown_channel(series.channel, series.unit)
    lines = [
        (match.after[0], "Measured", INK, "solid", 1.0),
        (match.before[1], "Before", GREY, "dash", 1.4),
        (match.after[1], "Fitted", COLOURS[1], "solid", 1.8),
    ]
    traces = [
        line(series.logged, values * factor + offset, name, colour, dash, width, DRAWN_POINTS)
        for values, name, colour, dash, width in lines
    ]
    shapes = []
    if 0 < series.fitted < len(series.logged):
        ends = {"x0": float(series.logged[series.fitted]), "x1": float(series.logged[-1]), "y0": 0, "y1": 1}
        look = {"fillcolor": GREY, "opacity": 0.15, "line": {"width": 0}, "layer": "below"}
        shapes.append({"type": "rect", "yref": "paper", **ends, **look})
    title = series.channel + " (the shaded part is held out)" * bool(shapes)
    figure = chart(traces, "Time (s)", titled(series.channel, unit), shapes=shapes)
    return Plot(figure, title, timed=True, time_axis=series.event.name)
