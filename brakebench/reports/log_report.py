"""The report of a measured log: its brakings, the proposed channel map, and every channel."""

from collections import defaultdict

import numpy as np

from ..logs import Channel
from ..logs.brakings import DECELERATION, braking_signals, slowest_start
from ..logs.cleaning import gaps_in
from ..results.plots.charts import Trace, chart, line, style
from ..studies.survey import Survey
from .page import Block, Code, Note, Opening, Plot, Section, Table, page

CHARTS = 120  # further channels are only listed
ROWS = 2000  # of the table of channels
POINTS = 1500  # of one line
SHADED = 200  # brakings
BRAKING_HEADER = (
    "Braking", "Start (s)", "Lasts (s)", "From (km/h)", "To (km/h)", "Distance (m)", "MFDD (m/s²)", "Mean (m/s²)",
    "Peak (m/s²)",
)  # fmt: skip
# For each chart of mapped signals: the start of their names, their SI unit, the unit shown and the factor to it.
PANELS = {
    "Speed": (("speed", "wheel_speed"), "m/s", "km/h", 3.6),
    "Acceleration": (("ax", "ay"), "m/s2", "m/s²", 1.0),
    "Brake pressure": (("pressure",), "Pa", "bar", 1e-5),
    "Brake torque": (("torque",), "N.m", "N·m", 1.0),
    "Pedal force": (("pedal_force",), "N", "N", 1.0),
    "Steering": (("steer",), "rad", "°", 180 / np.pi),
    "Yaw rate": (("yaw_rate",), "rad/s", "°/s", 180 / np.pi),
}


def log_report(found: Survey, scenario: str) -> str:
    """The page for a log, with the text of the proposed scenario."""
    log = found.log
    proposal = Note(
        "This is scenario.toml. The figures above rest on its channel map, so check each entry that is marked as a "
        "guess. An entry that needs its unit is not in use."
    )
    sections = [
        *([Section("Brakings", *_brakings(found))] if found.brakings else []),
        *([Section("Mapped signals", *panels, columns=2)] if (panels := _panels(found)) else []),
        Section("Proposed replay", proposal, Code(scenario)),
        *_channels(found),
    ]
    answer = how_found(found)
    if peaks := [each.peak_deceleration for each in found.brakings if each.peak_deceleration is not None]:
        answer += f" The hardest reaches {max(peaks):.2f} m/s²."
    about = {"Car, load and controller": "those of the measurement; nothing is simulated"}
    subtitle = f"Measured log · {len(log)} channels · {log.duration:.6g} s"
    return page(log.path.name, subtitle, sections, Opening(answer, about, found.warnings))


def braking_rows(found: Survey) -> list[list[str]]:
    """The cells under `BRAKING_HEADER`."""
    return [
        [
            str(number),
            f"{each.start:.2f}",
            f"{each.end - each.start:.2f}",
            f"{3.6 * each.first_speed:.1f}",
            "rest" if each.ends_at_rest else f"{3.6 * each.last_speed:.1f}",
            *(
                "–" if figure is None else f"{figure:.2f}"
                for figure in (each.distance, each.mfdd, each.mean_deceleration, each.peak_deceleration)
            ),
        ]
        for number, each in enumerate(found.brakings, start=1)
    ]


def how_found(found: Survey) -> str:
    if "speed" not in found.channels:
        return "No braking can be found, since the log has no channel that looks like the speed and has a known unit."
    names, demand = braking_signals(found.channels)
    sign = (
        "the fall of the speed, since no signal of the brakes is mapped" if demand is DECELERATION else ", ".join(names)
    )
    slowest = 3.6 * slowest_start(found.channels["speed"])
    return f"Brakings from above {slowest:.0f} km/h: {len(found.brakings)}, found by {sign}."


def _brakings(found: Survey) -> list[Block]:
    meaning = (
        "The distance is a stopping distance only if the braking ends at rest. MFDD is taken from 80 % to 10 % of the "
        "first speed, so a braking that ends faster has none. The mean deceleration is over the whole distance, and "
        "the peak is smoothed over 0.1 s. A braking with a gap in its speed has no figures."
    )
    return [Table(BRAKING_HEADER, braking_rows(found), numeric=range(9)), Note(meaning)]


def _panels(found: Survey) -> list[Plot]:
    shade = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": {"width": 0}}
    shapes = [{**shade, "fillcolor": "#fdeee3", "x0": each.start, "x1": each.end} for each in found.brakings[:SHADED]]
    traces: dict[str, list[Trace]] = defaultdict(list)
    for title, (starts, si_unit, _, factor) in PANELS.items():
        for name, channel in found.channels.items():
            if name.startswith(starts) and channel.unit == si_unit:
                time, values = _with_breaks(channel)
                traces[title].append(line(time, factor * values, name, style(len(traces[title]))["colour"]))
    return [
        Plot(chart(lines, "Time (s)", PANELS[title][2], height=270, shapes=shapes), title, timed=True)
        for title, lines in traces.items()
    ]


def _with_breaks(channel: Channel) -> tuple[np.ndarray, np.ndarray]:
    """No line is drawn across a gap."""
    middles = [(first + last) / 2 for first, last in gaps_in(channel.time, channel.time[0], channel.time[-1])]
    rows = np.searchsorted(channel.time, middles)
    return np.insert(channel.time, rows, middles), np.insert(channel.values, rows, np.nan)


def _channels(found: Survey) -> list[Section]:
    rows, plots = [], list[Plot]()
    for name in list(found.log)[:ROWS]:
        time, values, unit = channel = found.log.channel(name)
        rate = f"{1 / np.median(np.diff(time)):.4g}" if len(time) > 1 else ""
        extremes = (f"{values.min():.6g}", f"{values.max():.6g}") if values.size else ("", "")
        rows.append((name, unit, rate, f"{len(time):,}", *extremes))
        if values.size and np.ptp(values) and len(plots) < CHARTS:
            trace = line(*_with_breaks(channel), colour=style(0)["colour"], points=POINTS)
            plots.append(Plot(chart([trace], "Time (s)", unit, height=200), name, timed=True))
    table = Table(["Name", "Unit", "Rate (Hz)", "Samples", "Lowest", "Highest"], rows, numeric=range(2, 6))
    more = [Note(f"Only {ROWS:,} of {len(found.log):,} channels are listed.")] if len(found.log) > ROWS else []
    few = [Note(f"Only the first {CHARTS} channels that change are drawn.")] if len(plots) == CHARTS else []
    return [Section("Channels", table, *more), Section("Channels that change, as logged", *few, *plots, columns=2)]
