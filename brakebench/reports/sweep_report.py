"""The report of a sweep. It draws summaries and a bounded number of points, so its size does not follow the rows'."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..execution.cases import CONTROLLER
from ..results.metrics import METRICS
from ..results.plots.charts import COLOURS, Figure, Trace, chart
from ..results.plots.display import controller_label, metric_text, metric_title, metric_words, shown, titled
from ..studies.limits import Risk
from ..studies.sampling import Axis
from ..studies.sweep.result import Sweep
from ..studies.sweep.sensitivity import SAMPLES_PER_TERM, Array, class_means
from .axes import axis_text, unit_of, value_text
from .definitions import definitions_section
from .limits_report import limits_answer, limits_section, risk_cautions
from .notes import NOTE_HEADERS, short_notes
from .page import Block, Code, Note, Opening, Plot, Section, Table, Tiles, page
from .subject import subject_of

HEADLINES = ("stopping_distance", "efficiency", "longest_lock", "max_sideslip", "max_lateral_offset", "jerk_rms")
PERCENTILES = {"Least": 0, "5 %": 5, "Median": 50, "95 %": 95, "Most": 100}
MAX_POINTS, MAX_SCATTERS, MAX_BINS, MAX_CLASSES, MAX_WORST, MAX_CAUSES = 2000, 12, 40, 20, 5, 10


def sweep_report(sweep: Sweep, rank_by: str = "stopping_distance", risks: Mapping[str, Risk] | None = None) -> str:
    """The whole HTML file. `risks` are from `Sweep.risks`."""
    metrics = list(dict.fromkeys((rank_by, *HEADLINES)))
    columns = {name: sweep.figures(name) for name in metrics}
    numeric = [name for name, metric in METRICS.items() if metric.unit]
    drawn = [name for name in metrics if np.isfinite(columns[name]).any()]
    return page(
        f"Sweep · {sweep.settings['scenario']}",
        _subtitle(sweep),
        [
            *([limits_section(sweep, risks)] if risks else ()),
            _overview(sweep, rank_by, columns[rank_by]),
            *_failures(sweep),
            Section(
                "Distributions",
                *(Plot(_histogram(name, columns[name]), METRICS[name].label) for name in drawn),
                columns=3,
            ),
            *_influence(sweep, drawn, rank_by, columns[rank_by]),
            *_worst_cases(sweep, metrics, columns),
            Section("Every metric", Table(*summary_table(sweep, numeric), numeric=range(1, 8)), folded=True),
            definitions_section(),
        ],
        _opening(sweep, rank_by, columns[rank_by], risks),
    )


def summary_table(sweep: Sweep, metrics: Sequence[str] = HEADLINES) -> tuple[list[str], list[list[str]]]:
    """The headers and rows of each metric's statistics, over the runs that gave it."""
    rows = []
    for name in metrics:
        values = _known(sweep.figures(name))
        figures = [*np.percentile(values, [*PERCENTILES.values()]), values.mean()] if len(values) else [None] * 6
        rows.append([metric_title(name), f"{len(values):,}", *(metric_text(name, figure) for figure in figures)])
    return ["Metric", "Runs", *PERCENTILES, "Mean"], rows


def marks_summary(sweep: Sweep) -> str:
    """How many runs have each mark, and how many warn. Empty if none does."""
    counts: Counter[str] = Counter()
    for remarks, count in sweep.records.counted_remarks():
        counts.update(dict.fromkeys(remarks.marks, count))
    counts["gave warnings"] = int(sweep.records.each(lambda remarks: bool(remarks.warnings)).sum())
    found = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return found and (
        f"Of {len(sweep.records):,} runs, {found}. They count in the figures; the columns marks and warnings of "
        "the table say which they are."
    )


def _known(values: Array) -> Array:
    return values[np.isfinite(values)]


def _subtitle(sweep: Sweep) -> str:
    settings, count = sweep.settings, len(sweep.records)
    text = f"{count:,} stop{'s' * (count != 1)}" + (f" of {settings['runs']:,}" if count < settings["runs"] else "")
    if all(axis.key != CONTROLLER for axis in sweep.axes):
        text += f" with the controller {controller_label(settings['controller'])}"
    design = (
        f"Ranges have {settings['samples']:,} Sobol samples, with seed {settings['seed']}."
        if settings["samples"]
        else ""
    )
    return f"{text}. {design or 'They form a full grid.'}"


def _opening(sweep: Sweep, metric: str, column: Array, risks: Mapping[str, Risk] | None) -> Opening:
    values, label, failed = _known(column), METRICS[metric].label.lower(), len(sweep.failed)
    answer = f"No run gave a {label}."
    if len(values):
        least, median, most = (metric_words(metric, figure) for figure in np.percentile(values, [0, 50, 100]))
        answer = f"The {label} goes from {least} to {most}, with a median of {median}."
    if risks:
        answer = f"{limits_answer(risks)} {answer}"
    elif len(sweep.axes) > 1 and (shares := sweep.sensitivity(metric)):
        key = max(shares, key=shares.__getitem__)
        answer += f" Of the keys, {key} explains the most of its variance: {100 * shares[key]:.0f} %."
    warnings = [marks_summary(sweep), *(risk_cautions(sweep, risks) if risks else ())]
    if failed and not risks:
        warnings.append(f"{failed:,} of {len(column):,} runs failed, and are left out of the figures.")
    if missing := len(column) - len(values) - failed:
        warnings.append(f"{missing:,} finished runs have no {metric}, and are left out of its figures.")
    about = {"Car and load": f"those of {sweep.settings['scenario']}"}
    if sweep.scenarios:
        about = subject_of(sweep.scenarios, [axis.key for axis in sweep.axes])
    return Opening(answer, about, [*warnings, *sweep.warnings[:MAX_CAUSES]])


def _overview(sweep: Sweep, metric: str, column: Array) -> Section:
    values, unit, failed = _known(column), shown(METRICS[metric].unit).unit, len(sweep.failed)
    tiles = [
        (f"{METRICS[metric].label}, {name.lower()}", metric_text(metric, np.percentile(values, share)), unit)
        for name, share in PERCENTILES.items()
        if len(values) and share != 5
    ]
    locked = np.count_nonzero(sweep["first_lock"])
    tiles += [("Runs with a locked wheel", f"{locked:,}", ""), ("Failed runs", f"{failed:,}", "")]
    rows = [(axis.key, axis_text(axis)) for axis in sweep.axes]
    varied = {axis.key for axis in sweep.axes}
    rows += [(key, f"{value} (fixed)") for key, value in sweep.settings["set"].items() if key not in varied]
    return Section("Overview", Tiles(tiles), Table(("Key", "Values"), rows))


def _failures(sweep: Sweep) -> Iterator[Section]:
    groups = sweep.failures
    blocks: list[Block] = []
    for runs in groups[:MAX_CAUSES]:
        note = Note(f"{len(runs):,} of {len(sweep.records):,} runs failed like this one:", warning=True)
        blocks += [note, Code(sweep.records[runs[0]].status), Code(sweep.command(runs[0]))]
    if len(groups) > MAX_CAUSES:
        blocks.append(Note(f"The other {len(groups) - MAX_CAUSES:,} causes are in the file of the table."))
    if groups:
        yield Section("Failed runs", *blocks)


def _histogram(metric: str, column: Array) -> Figure:
    values = _known(column) * shown(METRICS[metric].unit).factor
    bins = int(np.clip(np.sqrt(len(values)), 5, MAX_BINS))
    margin = 0 if np.ptp(values) > 1e-9 * np.abs(values).max() else max(0.05 * abs(values[0]), 0.05)
    counts, edges = np.histogram(values, bins, (values.min() - margin, values.max() + margin))
    bars = {"type": "bar", "x": (edges[:-1] + edges[1:]) / 2, "y": counts, "name": ""}
    return chart([bars], metric_title(metric), "Runs", 210, bargap=0.05, margin={"t": 6})


def _influence(sweep: Sweep, metrics: Sequence[str], rank_by: str, column: Array) -> Iterator[Section]:
    indices = {name: found for name in metrics if (found := sweep.sensitivity(name))}
    leading = indices.get(rank_by, {})
    axes = sorted(sweep.axes, key=lambda axis: -leading.get(axis.key, 0))
    note = Note(
        "First-order Sobol indices: the share of a metric's variance that one key explains alone, over the values of "
        "this sweep. The rest comes from keys acting together, and from scatter such as that of the ABS cycle. "
        "They are estimated from these runs, so with few samples a small index may be chance."
    )
    blocks: list[Block] = [Note(f"That takes a metric that varies, and at least {SAMPLES_PER_TERM} samples per range.")]
    if indices:
        rows = [
            [axis.key, *(f"{found[axis.key]:.2f}" if axis.key in found else "" for found in indices.values())]
            for axis in axes
        ]
        rows.append(["The rest", *(f"{max(1 - sum(found.values()), 0):.2f}" for found in indices.values())])
        blocks = [note, Table(["Key", *(METRICS[name].label for name in indices)], rows, range(1, len(indices) + 1))]
    yield Section("Which parameters matter most", *blocks)
    if count := len(_known(column)):
        plots = [Plot(_scatter(sweep, axis, rank_by, column), axis.key) for axis in axes[:MAX_SCATTERS]]
        notes = [Note(f"The dots are {MAX_POINTS:,} of the runs. The means are over all.")] * (count > MAX_POINTS)
        yield Section(f"{METRICS[rank_by].label} against each key", *notes, *plots, columns=min(len(plots), 3))


def _scatter(sweep: Sweep, axis: Axis, metric: str, column: Array) -> Figure:
    """Some of the runs, and the means of all in classes of the key."""
    known, place = np.isfinite(column), sweep.axes.index(axis)
    y, (unit, factor, offset) = column[known] * shown(METRICS[metric].unit).factor, unit_of(axis)
    entries = sweep[axis.key] if axis.unit else sweep.records.points[:, place]
    x = entries[known] * factor + offset
    levels, classes = np.unique(x, return_inverse=True)
    if axis.unit and len(levels) > (MAX_CLASSES if axis.is_range and sweep.settings["samples"] else 200):
        edges = np.quantile(x, np.linspace(0, 1, min(math.isqrt(len(levels)), MAX_CLASSES), endpoint=False)[1:])
        classes = np.unique(np.searchsorted(edges, x), return_inverse=True)[1]
    drawn = np.random.default_rng(0).permutation(len(x))[:MAX_POINTS]
    dots = {"size": 5 if len(x) < 500 else 3, "color": COLOURS[0], "opacity": 0.5}
    traces: list[Trace] = [
        {"type": "scatter", "mode": "markers", "name": "Runs", "x": x[drawn], "y": y[drawn], "marker": dots},
        {
            "type": "scatter", "mode": "lines+markers" if axis.unit else "markers", "name": "Mean",
            "x": class_means(classes, x), "y": class_means(classes, y),
            "marker": {"color": COLOURS[1], "size": 4 if axis.unit else 11},
        },
    ]  # fmt: skip
    names = [value_text(axis, value) for value in axis.values]
    ticks = {} if axis.unit else {"tickvals": range(len(names)), "ticktext": names, "range": [-0.5, len(names) - 0.5]}
    return chart(traces, titled(axis.key, unit), metric_title(metric), 280, xaxis={**ticks, "zeroline": False})


def _worst_cases(sweep: Sweep, metrics: Sequence[str], columns: Mapping[str, Array]) -> Iterator[Section]:
    leading, *others = metrics
    cases = {
        run: [f"{'Marks' if sweep.records[run].marks else METRICS[leading].label} {place}"]
        for run, place in sweep.worst_places(leading, MAX_WORST).items()
    }
    for name in metrics if any(sweep.records[run].marks for run in cases) else others:
        if len(values := _known(columns[name])) and np.ptp(values):
            cases.setdefault(sweep.worst(name, 1, marked_first=False)[0], []).append(METRICS[name].label)
    if not cases:
        return
    rows = [
        [
            sweep.records[run].run,
            ", ".join(reasons),
            *map(value_text, sweep.axes, sweep.varied(run).values()),
            *(metric_text(name, None if np.isnan(value := columns[name][run]) else value) for name in metrics),
            *short_notes(sweep.records[run].marks, sweep.records[run].warnings),
        ]
        for run, reasons in cases.items()
    ]
    headers = ["Run", "Worst in", *(axis.key for axis in sweep.axes), *map(metric_title, metrics)]
    yield Section(
        "Worst cases",
        Table([*headers, *NOTE_HEADERS], rows, numeric=range(2, len(headers))),
        Note("These commands repeat them exactly, in the same order. Run them where the sweep was started."),
        *(Code(sweep.command(run)) for run in cases),
    )
