"""The report of the robustness suite, and the tables that the terminal shares with it."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ..results.plots.charts import COLOURS, Figure, chart, line, style
from ..results.plots.display import controller_label, metric_text
from ..studies.robustness.result import IDEAL, LOCKED, Robustness, Runs, percentile, spread_of
from ..studies.robustness.series import KINDS, SPLIT, STRAIGHT, TURN
from ..studies.robustness.weaknesses import JUDGED_PERCENTILE, StopClass, classes_of, weakest
from .definitions import definitions_section
from .page import Block, Code, Note, Opening, Plot, Section, Table, page

KIND_LABELS = {STRAIGHT: "straight", SPLIT: "split friction", TURN: "turn"}
SHOWN_CAUSES, SHOWN_WORST = 10, 3
Cells = tuple[list[str], list[list[str]]]


def robustness_report(result: Robustness) -> str:
    """The whole HTML file."""
    distances, stability, classes = distance_table(result), stability_table(result), classes_of(result)
    spreads = [Plot(_spread_plot(result, over), f"Distance over {over}") for over in (IDEAL, LOCKED)]
    return page(
        "Robustness · " + ", ".join(controller_label(name, short=True) for name in result.judged),
        f"{result.samples:,} straight stops, drawn with seed {result.seed}.",
        [
            Section(
                "Verdict",
                *(Note(text) for text in _details(result) if text),
                Table(*distances, numeric=range(1, len(distances[0]))),
                Note(
                    "The figures are the extra distance in the straight stops. ideal is told the true slips and the "
                    "tire's peak, and works the same valves. A stop in which either run failed counts as the longest."
                ),
            ),
            *_failures(result),
            Section("Every straight stop", *spreads, columns=2),
            Section(
                "Stability",
                Table(*stability, numeric=range(2, len(stability[0]))),
                Note(
                    "Sideslip and the error in yaw rate are each stop's largest, above 15 km/h. On split friction the "
                    "driver steers, and in a turn the steering is held. Efficiency shows what stability has cost."
                ),
            ),
            *_weaknesses(result, classes),
            *(_worst_stops(result, name, classes) for name in result.judged),
            definitions_section(),
        ],
        _opening(result),
    )


def _opening(result: Robustness) -> Opening:
    best = min(result.judged, key=lambda name: result.spread(name).p99)
    among = f"Of {len(result.judged)} controllers, {best} comes closest to ideal in {_nearly_all(result)}. "
    key = "vehicle.payload"
    payloads = np.concatenate(
        [each.columns[key] if key in each.columns else [each.scenario()[key]] for each in result.runs(best).series]
    )
    about = {
        "Car": ", ".join(result.cars),
        "Load": " to ".join(dict.fromkeys(f"{each:.0f}" for each in (min(payloads), max(payloads)))) + " kg of payload",
        "Controller": ", ".join(controller_label(name, short=True) for name in result.judged),
    }
    return Opening(among * (len(result.judged) > 1) + verdict(result, best), about, result.warnings[:SHOWN_CAUSES])


def _details(result: Robustness) -> list[str]:
    """What the opening leaves out. A lone controller's verdict stands there."""
    several = len(result.judged) > 1
    return [f"{verdict(result, name)} " * several + weakness(result, name) for name in result.judged]


def _nearly_all(result: Robustness) -> str:
    """The stops that the 99th percentile speaks of. Of fewer than 100, it is the worst."""
    return "99 of 100 straight stops" if result.samples >= 100 else f"these {result.samples} straight stops"


def percent(share: float) -> str:
    return "failed" if math.isinf(share) else f"{100 * share:+z.1f} %"


def verdict(result: Robustness, name: str) -> str:
    """The answer, in a sentence or two."""

    def more(share: float) -> str:
        return f"{abs(100 * share):.1f} % {'less' if share < 0 else 'more'}"

    runs, (median, high, _), worst = result.runs(name), result.spread(name), result.spread(name, LOCKED).worst
    facts = [f"{more(median)} distance than ideal in the median", f"at most {more(high)} in {_nearly_all(result)}"]
    facts = [fact for fact, figure in zip(facts, (median, high), strict=True) if math.isfinite(figure)]
    facts += [f"at worst {more(worst)} than locked wheels"] * math.isfinite(worst)
    text = f"{name} needs {', '.join(facts[:-1])}{', and ' * (len(facts) > 1)}{facts[-1]}. " if facts else f"{name}: "
    failed = _failed(result, name)
    if failed:
        text += f"{failed:,} of its {len(runs.kinds):,} stops failed, or their references did. "
    spun = runs.marked("spun")
    spins = [
        f"{spun[runs.kinds == kind].sum():,} of {np.count_nonzero(runs.kinds == kind):,} stops ({label})"
        for kind, label in KIND_LABELS.items()
        if spun[runs.kinds == kind].any()
    ]
    return text + f"The car spun in {', '.join(spins) or f'0 of {len(runs.kinds):,} stops'}."


def weakness(result: Robustness, name: str) -> str:
    found = [f"{each.aspect.lower()}: {each.label} ({percent(figure)})" for each, figure in weakest(result, name)]
    return f"It is weakest, by the {JUDGED_PERCENTILE}th percentile, in {'; '.join(found)}." if found else ""


def _failed(result: Robustness, name: str) -> int:
    failed = result.runs(name).failed
    for runs in result.references.values():
        failed[: result.samples] |= runs.failed
    return int(failed.sum())


def distance_table(result: Robustness) -> Cells:
    headers = [f"Over {over}: {figure}" for over in ("ideal", "locked") for figure in ("median", "99 %", "worst")]
    return ["Controller", *headers, "Failed"], [
        [name, *map(percent, (*result.spread(name), *result.spread(name, LOCKED))), f"{_failed(result, name):,}"]
        for name in result.judged
    ]


def stability_table(result: Robustness) -> Cells:
    headers = ["Sideslip: median (°)", "Sideslip: worst (°)", "Yaw rate error: worst (°/s)", "Efficiency: median"]
    return ["Controller", "Kind", "Stops", "Failed", "Spun", "Left the lane", "Locked a wheel", *headers], [
        [name, KIND_LABELS[kind], *_stability(runs, kind)] for name, runs in result.judged.items() for kind in KINDS
    ]


def _stability(runs: Runs, kind: str) -> Iterator[str]:
    stops = runs.kinds == kind
    for counted in (
        stops,
        runs.failed,
        runs.marked("spun"),
        runs.marked("left its lane"),
        ~np.isnan(runs["first_lock"]),
    ):
        yield f"{(counted & stops).sum():,}"
    for metric, share in (("max_sideslip", 50), ("max_sideslip", 100), ("max_yaw_rate_error", 100)):
        figure = percentile(np.where(runs.failed, np.inf, np.nan_to_num(runs[metric]))[stops], share)
        yield "failed" if math.isinf(figure) else f"{math.degrees(figure):.1f}"
    yield metric_text("efficiency", percentile(np.nan_to_num(runs["efficiency"][stops]), 50))


def _failures(result: Robustness) -> Iterator[Section]:
    blocks: list[Block] = []
    for name, cause, stops in result.failures[:SHOWN_CAUSES]:
        note = Note(f"{name}: {len(stops):,} failed like stop {stops[0]}:", warning=True)
        blocks += [note, Code(cause), Code(result.command(name, stops[0]))]
    if blocks:
        yield Section("Failed stops", *blocks, Note("Every cause is in table.csv."))


def _spread_plot(result: Robustness, over: str) -> Figure:
    """The share of the stops beyond each excess, on a scale that shows the tail."""
    traces = []
    for place, name in enumerate(result.judged):
        excess = np.sort(result.excess(name, over))
        beyond, known = 100 * np.arange(len(excess), 0, -1) / len(excess), np.isfinite(excess)
        if known.any():
            look = style(place)
            traces.append(line(100 * excess[known], beyond[known], name, look["colour"], look["dash"], points=1000))
    return chart(
        traces,
        "Extra distance (%)",
        "Stops with at least that (%)",
        yaxis={"type": "log", "dtick": 1, "tickformat": "~g"},
    )


def _weaknesses(result: Robustness, classes: Sequence[StopClass]) -> Iterator[Section]:
    if not classes:
        return
    excess = {name: (result.excess(name), result.excess(name, LOCKED)) for name in result.judged}
    plots = []
    for aspect, alike in ((aspect, list(alike)) for aspect, alike in groupby(classes, lambda each: each.aspect)):
        bars = []
        for place, (name, (over_ideal, _)) in enumerate(excess.items()):
            figures = np.array([100 * percentile(over_ideal[each.members], JUDGED_PERCENTILE) for each in alike])
            bars.append({
                "type": "bar", "orientation": "h", "name": name, "y": [each.label for each in alike],
                "x": np.where(np.isinf(figures), np.nan, figures), "marker": {"color": COLOURS[place % len(COLOURS)]},
            })  # fmt: skip
        upright = {"type": "category", "autorange": "reversed"}
        plots.append(Plot(chart(bars, "Over ideal (%)", "", 200 + 30 * len(bars), yaxis=upright), aspect))
    note = Note(
        f"The extra distance that {JUDGED_PERCENTILE} % of each class's stops do not exceed. "
        "Failed stops can leave a class without a bar."
    )
    yield Section("Where it is weakest", note, *plots, columns=3)
    rows = [
        [
            name, each.aspect, each.label, f"{each.members.sum():,}",
            *map(percent, (*spread_of(over_ideal[each.members]), over_locked[each.members].max())),
        ]
        for name, (over_ideal, over_locked) in excess.items()
        for each in classes
    ]  # fmt: skip
    headers = ["Controller", "Aspect", "Class", "Stops", "Over ideal: median", "99 %", "Worst", "Over locked: worst"]
    yield Section("Every class", Table(headers, rows, numeric=range(3, len(headers))), folded=True)


def _worst_stops(result: Robustness, name: str, classes: Sequence[StopClass]) -> Section:
    runs = result.runs(name)
    reasons: dict[int, str] = {}
    for over in (IDEAL, LOCKED):
        reasons |= {stop: f"over {over}" for stop in result.worst(name, over, SHOWN_WORST) if stop not in reasons}
    for kind in KINDS:
        sideslip = np.where(runs.kinds == kind, np.nan_to_num(runs["max_sideslip"]), -1)
        reasons.setdefault(int(sideslip.argmax()), f"sideslip, {KIND_LABELS[kind]}")
    excess = [result.excess(name, over) for over in (IDEAL, LOCKED)]
    rows = []
    for stop, reason in reasons.items():
        is_straight, failed = stop < result.samples, runs.remarks[stop].status != "ok"
        metrics = [
            "failed" if failed else metric_text(each, runs[each][stop])
            for each in ("stopping_distance", "max_sideslip")
        ]
        conditions = "; ".join(f"{each.aspect}: {each.label}" for each in classes if is_straight and each.members[stop])
        compared = [percent(each[stop]) if is_straight else "" for each in excess]
        rows.append([str(stop), reason, *metrics, *compared, conditions or f"Car: {runs.find(stop)[0].car}"])
    headers = ["Stop", "Worst in", "Distance (m)", "Sideslip (°)", "Over ideal", "Over locked", "Conditions"]
    return Section(
        f"The worst stops of {name}",
        Table(headers, rows, numeric=range(2, 6)),
        Note("These commands repeat them exactly, in the same order. Run them where the suite was started."),
        *(Code(result.command(name, stop)) for stop in reasons),
        folded=len(result.judged) > 1,
    )
