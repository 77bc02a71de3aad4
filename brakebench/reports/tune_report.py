"""The report of a tuning: the best values, what they gain on fresh seeds, and how the search went."""

import math
from itertools import accumulate
from typing import Any

import numpy as np

from ..results.metrics import METRICS
from ..results.plots.charts import COLOURS, GREY, INK, Trace, chart, line
from ..results.plots.display import metric_row, metric_text, metric_title, metric_words, shown, titled
from ..scenario.stored import tables_toml
from ..studies.messages import by_kind
from ..studies.ranking import figure_of
from ..studies.sampling import Axis
from ..studies.tune.goal import Score
from ..studies.tune.result import Trial, Tuning
from ..studies.tune.tuning import is_logarithmic, is_within
from .axes import axis_text
from .notes import NOTE_HEADERS, short_notes
from .page import Block, Code, Note, Opening, Plot, Section, Table, Tiles, page
from .subject import key_text, listed, subject_of

EDGE = 0.01  # share of a range within which a value counts as at its end
FAR = 3  # the plots end this many times as far from the best trial as four in five of the trials are

Rows = tuple[list[str], list[list[str]]]


def tune_report(tuning: Tuning) -> str:
    goal, names = tuning.goal, ", ".join(tuning.scenarios)
    constraints = f"while {' and '.join(goal.constraints)}" if goal.constraints else "without constraints"
    subtitle = f"{goal} {constraints}."
    check: list[Block] = [Note(_method(tuning)), Table(*gain_table(tuning), numeric=(1, 2, 3, 4))]
    if scattered := [(axis.key, axis_text(axis)) for axis in tuning.population.axes]:
        check.append(Table(("Key that scatters", "Values"), scattered))
    values: list[Block] = [Table(*values_table(tuning), numeric=range(1, 5))]
    if tuning.feasible:
        values.append(Code(tables_toml(tuning.values).rstrip()))
    view, hidden = _view(tuning)
    plots = [_history(tuning, view), *(_against(tuning, axis, view) for axis in tuning.axes)]
    off = f"The plots leave out {hidden} of the worst trials. Autoscale, in a plot's toolbar, shows them."
    sections = [
        Section("Result", _tiles(tuning)),
        Section(values_heading(tuning), *values),
        Section(f"On {tuning.fresh_name}", *check),
        Section("The search", *([Note(off)] if hidden else ()), *plots, columns=2),
        Section(
            f"{'Mean of every' if tuning.population.size else 'Every'} metric on {tuning.fresh_name}",
            _all_metrics(tuning),
            folded=True,
        ),
    ]
    about = subject_of(tuning.scenarios.values(), [axis.key for axis in (*tuning.axes, *tuning.population.axes)])
    return page(f"Tuning on {names}", subtitle, sections, Opening(_answer(tuning), about, tuning.cautions))


def _answer(tuning: Tuning) -> str:
    if not tuning.feasible:
        return "No values were found that keep the constraints."
    metric, first = tuning.goal.metric, next(iter(tuning.scenarios.values()))
    values = listed((f"{key} = {key_text(first, key, value)}" for key, value in tuning.values.items()), 3)
    before, after = (metric_words(metric, trial.score.mean) for trial in (tuning.fresh_start, tuning.fresh_best))
    label = METRICS[metric].label.lower()
    label += "" if tuning.goal.percentile is None else f" (percentile {tuning.goal.percentile:g})"
    change = f"On {tuning.fresh_name}, the {label} goes from {before} to {after}"
    if tuning.is_within_scatter:
        return f"The search found no gain beyond the scatter. {change}."
    gain = (
        "" if tuning.gain is None else f", a {'gain' if tuning.gain > 0 else 'loss'} of {abs(100 * tuning.gain):.1f} %"
    )
    return f"The search ends at {values}. {change}{gain}."


def _method(tuning: Tuning) -> str:
    searched, fresh = _seeds(len(tuning.seeds)), _seeds(len(tuning.fresh_seeds))
    if size := tuning.population.size:
        searched, fresh = f"a population of {size:,}, each with its own sensor seed", f"{size:,} others"
    figures = "means, and ± is the standard deviation"
    if tuning.goal.percentile is not None:
        figures = f"percentile {tuning.goal.percentile:g} of each scenario"
    return (
        f"The search ran each scenario on {searched}. The start and the best values then ran on {fresh} that it never "
        f"saw. Figures are {figures}. The scatter is the 95 % confidence interval of the gain. "
        "Marks and warnings are those of the tuned runs."
    )


def values_heading(tuning: Tuning) -> str:
    if not tuning.feasible:
        return "Values that came closest"
    return "Best values" + ", whose gain is within the scatter" * tuning.is_within_scatter


def values_table(tuning: Tuning) -> Rows:
    first, rows = next(iter(tuning.scenarios.values())), []
    for axis in tuning.axes:
        unit, factor, offset = shown(axis.unit or "1")
        (low, high), best, start = axis.values, tuning.values[axis.key], first[axis.key]
        scaled = [math.log(value) if is_logarithmic(axis) else value for value in (low, best, high)]
        at_end = min(np.diff(scaled)) <= EDGE * (scaled[2] - scaled[0])
        cells = ["" if value is None else f"{value * factor + offset:.5g}" for value in (start, best, low, high)]
        rows.append([titled(axis.key, unit), *cells, "at an end of its range" if at_end else ""])
    return ["Key", "Start", "Best" if tuning.feasible else "Closest", "Low", "High", ""], rows


def gain_table(tuning: Tuning) -> Rows:
    """The goal's metric before and after, for each scenario and for all."""
    goal, rows = tuning.goal, []
    trials = (tuning.fresh_start, tuning.fresh_best, tuning.start, tuning.best)
    for name in tuning.scenarios:
        scores = [goal.score(trial.outcomes[name]) for trial in trials]
        means = [_mean(trial, name, goal.metric) for trial in trials[:2]]
        if goal.percentile is not None:
            means = [metric_text(goal.metric, score.mean) for score in scores[:2]]
        rows.append(_gain_row(tuning, name, means, scores, [name]))
    if len(rows) > 1:
        scores = [trial.score for trial in trials]
        means = [metric_text(goal.metric, score.mean) for score in scores[:2]]
        rows.append(_gain_row(tuning, "mean", means, scores, list(tuning.scenarios)))
    unit = shown(METRICS[goal.metric].unit).unit
    searched = "Gain in the search" if tuning.population.size else "Gain on tuning seeds"
    figures = [titled("Start", unit), titled("Tuned", unit), "Gain", searched]
    return [
        "Scenario",
        *figures,
        "Constraints at the start",
        "Constraints when tuned",
        "Scatter of the gain",
        *NOTE_HEADERS,
    ], rows


def _gain_row(tuning: Tuning, name: str, means: list[str], scores: list[Score], scenarios: list[str]) -> list[str]:
    gains = (tuning.goal.gain(*scores[:2]), tuning.goal.gain(*scores[2:]))
    before, after = ([trial.outcomes[each] for each in scenarios] for trial in (tuning.fresh_start, tuning.fresh_best))
    scatter = tuning.goal.scatter(before, after)
    warnings = [alike[0] for alike in by_kind(text for runs in after for run in runs for text in run.warnings)]
    return [
        name,
        *means,
        *map(_percent, gains),
        *("; ".join(score.faults or [f"the car {mark}" for mark in score.marks]) or "kept" for score in scores[:2]),
        "unknown" if scatter is None else f"±{100 * scatter:.1f} %",
        *short_notes(scores[1].marks, warnings),
    ]


def _percent(share: float | None) -> str:
    return "none" if share is None else f"{100 * share:+z.1f} %"


def _seeds(count: int) -> str:
    return f"{count} sensor seed{'s' if count > 1 else ''}"


def _mean(trial: Trial, scenario: str, metric: str) -> str:
    values: list[Any] = [figure_of(outcome.metrics, metric) for outcome in trial.outcomes[scenario]]
    if None in values or isinstance(values[0], str):
        return ", ".join(dict.fromkeys(metric_text(metric, value) for value in values))
    spread = f" ± {metric_text(metric, float(np.std(values, ddof=1)))}" if len(set(values)) > 1 else ""
    return metric_text(metric, float(np.mean(values))) + spread


def _tiles(tuning: Tuning) -> Tiles:
    metric = tuning.goal.metric
    label, before, unit = metric_row(metric, tuning.fresh_start.score.mean)
    label += "" if tuning.goal.percentile is None else f", percentile {tuning.goal.percentile:g}"
    found = [
        (f"{label}, tuned", *metric_row(metric, tuning.fresh_best.score.mean)[1:]),
        (
            f"Gain on {tuning.fresh_name}",
            *(("none", "beyond the scatter") if tuning.is_within_scatter else (_percent(tuning.gain), "")),
        ),
    ]
    feasible = sum(trial.score.feasible for trial in tuning.trials)
    effort = [("Feasible trials", f"{feasible:,}", f"of {len(tuning.trials):,}"), ("Runs", f"{tuning.runs:,}", "")]
    return Tiles([(f"{label}, start", before, unit), *(found if tuning.feasible else ()), *effort])


def _all_metrics(tuning: Tuning) -> Table:
    columns = [(name, trial) for name in tuning.scenarios for trial in (tuning.fresh_start, tuning.fresh_best)]
    header = ["Metric", *(f"{name}, {when}" for name in tuning.scenarios for when in ("start", "tuned"))]
    rows = [[metric_title(key), *(_mean(trial, name, key) for name, trial in columns)] for key in METRICS]
    return Table(header, rows, numeric=range(1, len(header)))


def _in_shown_unit(values: list[Any], unit: str) -> Any:
    _, factor, offset = shown(unit)
    return np.array(values, dtype=float) * factor + offset


def _means(tuning: Tuning, trials: Any) -> Any:
    return _in_shown_unit([trial.score.mean for trial in trials], METRICS[tuning.goal.metric].unit)


def _points(x: Any, y: Any, name: str, colour: str, symbol: str = "circle", size: int = 6) -> Trace:
    marker = {"color": colour, "symbol": symbol, "size": size}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": name, "marker": marker}


def _trial_points(tuning: Tuning, x: Any) -> list[Trace]:
    y, feasible = _means(tuning, tuning.trials), np.array([trial.score.feasible for trial in tuning.trials])
    best = [tuning.trials.index(tuning.best)]
    return [
        _points(x[~feasible], y[~feasible], "Not feasible", GREY, "x"),
        _points(x[feasible], y[feasible], "Feasible", COLOURS[0]),
        _points(x[best], y[best], "Best" if tuning.feasible else "Closest", COLOURS[1], "star", 14),
    ]


def _view(tuning: Tuning) -> tuple[dict[str, Any], int]:
    """The metric's axis, and the trials that are off it. One very poor trial would flatten all the others."""
    sign = -1 if tuning.goal.maximise else 1
    losses, chosen = sign * _means(tuning, tuning.trials), sign * _means(tuning, [tuning.best])[0]
    losses = losses[np.isfinite(losses)]
    if not len(losses):
        return {}, 0
    least, most = losses.min(), np.fmax(np.quantile(losses, 0.8, method="lower"), chosen)
    limit = least + FAR * (most - least)
    if least == limit or losses.max() - least <= 2 * (limit - least):  # there is little room to gain
        return {}, 0
    ends = sorted(float(sign * end) for end in (least - 0.08 * (limit - least), limit))
    return {"range": ends}, int((losses > limit).sum())


def _history(tuning: Tuning, view: dict[str, Any]) -> Plot:
    numbers = np.arange(1, len(tuning.trials) + 1)
    leaders = list(accumulate(tuning.trials, lambda *pair: min(pair, key=lambda trial: tuning.goal.loss(trial.score))))
    so_far = np.where([trial.score.feasible for trial in leaders], _means(tuning, leaders), np.nan)
    traces = [line(numbers, so_far, "Best so far", COLOURS[1]), *_trial_points(tuning, numbers)]
    return Plot(
        chart(traces, "Trial", metric_title(tuning.goal.metric), yaxis=view),
        "Every trial, on the tuning " + ("population" if tuning.population.size else "seeds"),
    )


def _against(tuning: Tuning, axis: Axis, view: dict[str, Any]) -> Plot:
    unit, start = axis.unit or "1", next(iter(tuning.scenarios.values()))[axis.key]
    traces = _trial_points(tuning, _in_shown_unit([trial.values[axis.key] for trial in tuning.trials], unit))
    if is_within(axis, start):
        traces.append(
            _points(_in_shown_unit([start], unit), _means(tuning, [tuning.start]), "Start", INK, "diamond", 9)
        )
    scale = {"type": "log" if is_logarithmic(axis) else "linear"}
    figure = chart(
        traces, titled(axis.key, shown(unit).unit), metric_title(tuning.goal.metric), xaxis=scale, yaxis=view
    )
    return Plot(figure, axis.key)
