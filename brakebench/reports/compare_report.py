"""The report of a comparison."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..results.metrics import METRICS, NEED_A_LOCK
from ..results.plots.charts import POINTS, Figure, chart, style
from ..results.plots.display import controller_label, metric_text, metric_title, metric_words, shown
from ..studies.compare.comparison import MAX_OVERLAID, Comparison, Entry
from ..studies.messages import by_kind
from .animation import animation_section
from .definitions import IDEAL_IS_A_BOUND, definitions_section
from .notes import NOTE_HEADERS, short_notes
from .overlays import Run, friction_paths, overlay_chart, side_by_side
from .page import Block, Code, Note, Opening, Plot, Section, Table, page
from .subject import listed, subject_of

HEADLINES = ("stopping_distance", "efficiency", "longest_lock", "max_lateral_offset")
HEADLINES_WITHOUT_ABS = (
    "stopping_distance",
    "first_lock",
    "lock_time_front",
    "lock_time_rear",
    "deceleration_before_lock",
)
DETAILS = {
    "Stop and lock": (
        "stopping_time", "mfdd", "first_lock", "lock_time_front", "lock_time_rear", "deceleration_before_lock",
    ),
    "Comfort, wear and stability": (
        "jerk_rms", "valve_switches", "fluid_pumped", "max_sideslip", "max_yaw_rate_error", "max_steering_correction",
    ),
}  # fmt: skip
SIDE_BY_SIDE = {"line_pressures": "Line pressures", "torque": "Brake torques", "speeds": "Vehicle and wheel speeds"}
POINTS_OF_A_PAGE = 60_000  # of one signal, over all runs; this bounds the page's size
MAX_SIDE_BY_SIDE, MAX_OPEN_CONTESTS, MAX_DRAWN_CONTESTS, MAX_BARS, MAX_CAUSES = 4, 2, 20, 30, 20


def compare_report(comparison: Comparison) -> str:
    """The whole HTML file."""
    entries = comparison.entries
    contests = [list(contest) for _, contest in groupby(entries, lambda entry: entry.contest)]
    # A controller keeps its colour from contest to contest, whatever its rank.
    labels = sorted({_label(entry) for entry in entries})
    drawn = {
        ", ".join(contest[0].contest): runs
        for contest in contests[:MAX_DRAWN_CONTESTS]
        if (runs := [Run(_label(e), e.result, **style(labels.index(_label(e)))) for e in contest if e.result])
    }
    every_run = [(name, run) for name, runs in drawn.items() for run in runs]
    points = min(POINTS, POINTS_OF_A_PAGE // max(len(every_run), 1))
    scenarios = list(dict.fromkeys(entry.scenario for entry in entries))
    return page(
        f"Comparison · {', '.join(scenarios) if len(scenarios) <= 4 else f'{len(scenarios)} scenarios'}",
        _subtitle(comparison),
        [
            *_ranking(comparison, contests, labels, len(every_run)),
            *_failures(entries),
            *(
                Section(heading, _table(entries, metrics), folded=len(contests) > MAX_OPEN_CONTESTS)
                for heading, metrics in DETAILS.items()
            ),
            animation_section(
                [run.result for _, run in every_run],
                [f"{name} · {run.label}" for name, run in every_run],
                [run.colour for _, run in every_run],
                time_axes=[name for name, _ in every_run],
            ),
            *(section for name, runs in drawn.items() for section in _traces(name, runs, points, len(drawn))),
            definitions_section(),
        ],
        Opening(_answer(contests, comparison.rank_by), _subject(entries), [*cautions(comparison), *_warnings(entries)]),
    )


def summary_table(comparison: Comparison) -> tuple[list[str], list[list[str]]]:
    """The headers and rows of the ranking. A figure is the mean over the seeds ± their standard deviation."""
    has_abs = any(entry.controller != "none" for entry in comparison.entries)
    headlines = HEADLINES if has_abs else HEADLINES_WITHOUT_ABS
    return _rows(comparison.entries, list(dict.fromkeys((comparison.rank_by, *headlines))))


def cautions(comparison: Comparison) -> list[str]:
    """What to know when reading the ranks."""
    marked = any(entry.marks and entry.rank for entry in comparison.entries)
    order = "A car that left its lane, spun or tipped ranks after those that did not, in that order." * marked
    return [text for text in (order, rear_lock_caution(comparison)) if text]


def rear_lock_caution(comparison: Comparison) -> str:
    """What to say if a stop whose rear locks first is ranked above one that keeps its stability; otherwise nothing."""
    flattered = []
    for _, contest in groupby(comparison.entries, lambda entry: entry.contest):
        ranked = [entry for entry in contest if entry.rank]
        rear = [any(run.metrics.get("first_lock") == "rear" for run in entry.outcomes.values()) for entry in ranked]
        pairs = list(zip(ranked, rear, strict=True))
        last_stable = max((entry.rank or 0 for entry, locks in pairs if not locks), default=0)
        flattered += [entry for entry, locks in pairs if locks and (entry.rank or 0) < last_stable]
    if not flattered:
        return ""
    first = f"{', '.join(flattered[0].contest)}, {_label(flattered[0])}"
    others = f", and in {len(flattered) - 1} more" * (len(flattered) > 1)
    return f"The rear locks first in {first}{others}. Such a car is unstable, which its rank does not count."


def _answer(contests: list[list[Entry]], metric: str) -> str:
    ranked = [entries for contest in contests if (entries := [entry for entry in contest if entry.rank])]
    if not ranked:
        return f"Nothing is ranked: every run failed, or has no {METRICS[metric].label.lower()}."
    if len(ranked) > 1 and all(len(entries) == 1 for entries in ranked):
        figures = (f"{_words(entry, metric)} on {', '.join(entry.contest)}" for (entry,) in ranked)
        return f"{METRICS[metric].label}: {listed(figures, 4, '; ')}."
    if len(ranked) > 1:
        wins = Counter(_label(entry) for entries in ranked for entry in entries if entry.rank == 1).most_common()
        leaders = listed((f"{label} in {count}" for label, count in wins), 3, "; ")
        return f"Of {len(ranked)} rankings by {METRICS[metric].label.lower()}, the first place goes to {leaders}."
    firsts = [entry for entry in ranked[0] if entry.rank == 1]
    verb = "ranks first" if len(firsts) == 1 else "share the first place"
    text = f"{listed(map(_flagged_label, firsts), 3, '; ')} {verb} by {METRICS[metric].label.lower()}"
    text += f": {_words(firsts[0], metric)}."
    for entry in ranked[0][len(firsts) :][:1]:
        difference = _difference(entry, firsts[0], metric)
        text += f" Next is {_flagged_label(entry)}: {_words(entry, metric)}{difference and f', or {difference}'}."
    return text


def _words(entry: Entry, metric: str) -> str:
    values = _numbers(entry, metric)
    return metric_words(metric, statistics.fmean(values)) if values else "no lock"


def _difference(entry: Entry, first: Entry, metric: str) -> str:
    """From the first of its ranking, in the metric's unit and in per cent. Empty if either has no figure."""
    if entry is first or not (entry.rank and _numbers(entry, metric) and _numbers(first, metric)):
        return ""
    own, best = (statistics.fmean(_numbers(each, metric)) for each in (entry, first))
    share = f" ({100 * (own - best) / abs(best):+z.1f} %)" if best else ""
    return f"{'+' * (own >= best)}{metric_words(metric, own - best)}{share}"


def _subject(entries: Sequence[Entry]) -> dict[str, str]:
    # An entry whose runs failed may have no scenario that loads.
    about = subject_of(entry.loaded for entry in entries if len(entry.failures) < len(entry.outcomes))
    return about | {"Controller": listed((controller_label(entry.controller, short=True) for entry in entries), 8)}


def _subtitle(comparison: Comparison) -> str:
    metric, count = METRICS[comparison.rank_by], len(comparison.entries) * comparison.seeds
    order = "highest" if metric.higher_is_better else "lowest"
    text = f"{count} stop{'s' * (count > 1)}, ranked by {metric.label.lower()}, {order} first."
    if comparison.rank_by in NEED_A_LOCK:
        text += " Never locking is best."
    if comparison.seeds > 1:
        text += f" Figures are the mean ± the standard deviation over {comparison.seeds} sensor seeds."
        text += " Traces are those of the first seed."
    return text


def _label(entry: Entry) -> str:
    """What sets an entry apart within its contest."""
    varied = [text for key, value in entry.varied.items() if (text := f"{key} = {value}") not in entry.contest]
    return ", ".join(
        varied if varied and entry.controller != "ideal" else [controller_label(entry.controller), *varied]
    )


def _flagged_label(entry: Entry) -> str:
    flags = ", ".join(entry.marks) or "warns" * bool(entry.warnings)
    return f"{_label(entry)} ({flags})" if flags else _label(entry)


def _rows(entries: Sequence[Entry], metrics: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    headers = [metric_title(name) for name in metrics]
    rows = [
        [
            entry.scenario,
            controller_label(entry.controller),
            *map(str, entry.varied.values()),
            "failed" if entry.failures else str(entry.rank or "none"),
            *(_figure(entry, name) for name in metrics),
            *short_notes(entry.marks, entry.warnings),
        ]
        for entry in entries
    ]
    return ["Scenario", "Controller", *entries[0].varied, "Rank", *headers, *NOTE_HEADERS], rows


def _table(entries: Sequence[Entry], metrics: Sequence[str]) -> Table:
    return _numeric(*_rows(entries, metrics), entries[0])


def _numeric(headers: list[str], rows: list[list[str]], entry: Entry) -> Table:
    return Table(headers, rows, numeric=range(2 + len(entry.varied), len(headers) - len(NOTE_HEADERS)))


def _numbers(entry: Entry, name: str) -> list[float]:
    return [figure for figure in entry.figures(name) if isinstance(figure, int | float)]


def _figure(entry: Entry, name: str) -> str:
    """A metric over the seeds, with the count of those that gave it if some did not."""
    finished = [outcome.metrics.get(name) for outcome in entry.outcomes.values() if outcome.status == "ok"]
    if not (values := _numbers(entry, name)):
        words = Counter(metric_text(name, value) for value in finished)
        return ", ".join(word if len(words) == 1 else f"{word} ({count})" for word, count in words.items())
    mean, is_count = statistics.fmean(values), isinstance(values[0], int)
    text = metric_text(name, round(mean) if is_count else mean)
    if len(values) > 1:
        spread = statistics.stdev(values) * shown(METRICS[name].unit).factor
        text += f" ± {spread:.{len(text.partition('.')[2])}f}"
    return text if len(values) == len(entry.outcomes) else f"{text} ({len(values)} of {len(entry.outcomes)})"


def _ranking(comparison: Comparison, contests: list[list[Entry]], labels: list[str], drawn: int) -> list[Section]:
    entries = comparison.entries
    blocks: list[Block] = []
    if any("ideal" in (entry.controller, entry.varied.get("controller.name")) for entry in entries):
        blocks.append(Note(IDEAL_IS_A_BOUND))
    if drawn < sum(not entry.failures for entry in entries):
        limits = f"at most {MAX_OVERLAID} combinations in {MAX_DRAWN_CONTESTS} rankings"
        blocks.append(Note(f"Traces are shown for {limits}. The tables hold them all."))
    headers, rows = summary_table(comparison)
    place = headers.index(metric_title(comparison.rank_by)) + 1
    differences = [_difference(entry, contest[0], comparison.rank_by) for contest in contests for entry in contest]
    for cells, difference in zip([headers, *rows], ["Difference from the first", *differences], strict=True):
        cells.insert(place, difference)
    blocks.append(_numeric(headers, rows, entries[0]))
    bars = [
        Plot(_bars(ranked, comparison.rank_by, labels), ", ".join(contest[0].contest))
        for contest in contests[:MAX_DRAWN_CONTESTS]
        if len(ranked := [entry for entry in contest if entry.rank and _numbers(entry, comparison.rank_by)][:MAX_BARS])
        > 1
    ]
    charts = [Section(METRICS[comparison.rank_by].label, *bars, columns=min(len(bars), 3))] if bars else []
    return [Section("Ranking", *blocks), *charts]


def _bars(entries: Sequence[Entry], metric: str, labels: list[str]) -> Figure:
    """The mean of each entry, with whiskers from its lowest seed to its highest."""
    factor = shown(METRICS[metric].unit).factor
    values = [[value * factor for value in _numbers(entry, metric)] for entry in entries]
    means, names = [statistics.fmean(each) for each in values], [_label(entry) for entry in entries]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": means,
        "y": list(map(_flagged_label, entries)),
        "marker": {"color": [style(labels.index(name))["colour"] for name in names]},
        "error_x": {
            "visible": len(values[0]) > 1,
            "array": [max(each) - mean for each, mean in zip(values, means, strict=True)],
            "arrayminus": [mean - min(each) for each, mean in zip(values, means, strict=True)],
        },
    }
    y_axis = {"type": "category", "autorange": "reversed", "ticklabelstandoff": 6}
    return chart([bars], metric_title(metric), "", 60 + 24 * len(entries), yaxis=y_axis, margin={"t": 6})


def _failures(entries: Sequence[Entry]) -> Iterator[Section]:
    failed = [entry for entry in entries if entry.failures]
    blocks: list[Block] = []
    for entry in failed[:MAX_CAUSES]:
        count = f"{len(entry.failures)} of {len(entry.outcomes)} seeds" if len(entry.outcomes) > 1 else "its run"
        blocks += [Note(f"{entry.name}: {count} failed.", warning=True), Code(entry.failures[0])]
    if len(failed) > MAX_CAUSES:
        blocks.append(Note(f"The causes of the other {len(failed) - MAX_CAUSES} are in table.csv."))
    if failed:
        yield Section("Failed runs", *blocks)


def _warnings(entries: Sequence[Entry]) -> Iterator[str]:
    """Each kind once, with the combinations that gave it."""
    if failed := sum(bool(entry.failures) for entry in entries):
        yield f"{failed:,} of {len(entries):,} combinations failed, and have no rank."
    givers: dict[str, list[str]] = {}
    for entry in entries:
        for text in entry.warnings:
            givers.setdefault(text, []).append(entry.name)
    kinds = by_kind(givers)
    for alike in kinds[:MAX_CAUSES]:
        first, *others = (name for text in alike for name in givers[text])
        yield f"{first}: {alike[0]}" + f" Likewise: {listed(others, 4, '; ')}." * bool(others)
    if kinds[MAX_CAUSES:]:
        yield f"The other {len(kinds) - MAX_CAUSES:,} kinds of warning are in table.csv."


def _traces(name: str, runs: Sequence[Run], points: int, contests: int) -> Iterator[Section]:
    few = contests <= MAX_OPEN_CONTESTS
    if few and 1 < len(runs) <= MAX_SIDE_BY_SIDE:
        plots = [
            Plot(figure, f"{title}: {run.label}", timed=True, time_axis=name)
            for signals, title in SIDE_BY_SIDE.items()
            for run, figure in zip(runs, side_by_side(runs, signals), strict=True)
        ]
        yield Section(f"Side by side: {name}", *plots, columns=len(runs))
    yield Section(
        f"Traces: {name}",
        Plot(overlay_chart(runs, points), "Overlaid traces", timed=True, time_axis=name),
        Plot(friction_paths(runs, points), "Each wheel's path on its friction-slip curve, above 15 km/h"),
        folded=not few,
    )
