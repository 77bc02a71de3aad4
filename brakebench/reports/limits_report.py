"""What a sweep says of its limits, in the terminal and at the top of its report."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from ..results.metrics import METRICS
from ..results.plots.display import metric_row, shown
from ..studies.limits import ANY, Limit, Risk
from ..studies.sweep.result import Sweep
from .page import Block, Code, Note, Section, Table

WORST_CASES = 3  # of each limit


def limits_section(sweep: Sweep, risks: Mapping[str, Risk]) -> Section:
    blocks: list[Block] = [Table(*risk_table(risks), numeric=(1, 2, 3))]
    blocks.append(Note(risk_method(sweep)))
    for heading, command in worst_cases(sweep, risks):
        blocks += [Note(heading), Code(command)]
    return Section("Limits", *blocks)


def limits_answer(risks: Mapping[str, Risk]) -> str:
    risk, names = risks[ANY], [name for name in risks if name != ANY]
    limit = names[0] if len(names) == 1 else "a limit"
    broken, interval = np.count_nonzero(risk.broken), " to ".join(map(_percent, risk.interval))
    return f"{broken:,} of {len(risk.broken):,} runs break {limit}: a probability of {interval}, with 95 % confidence."


def risk_table(risks: Mapping[str, Risk]) -> tuple[list[str], list[list[str]]]:
    """A row for each limit and, if there are several, one for any of them."""
    rows = [
        [
            _limit_text(risk.limit) if risk.limit else "Any of them",
            f"{np.count_nonzero(risk.broken):,} of {len(risk.broken):,}",
            _percent(risk.probability),
            " to ".join(map(_percent, risk.interval)),
        ]
        for risk in risks.values()
        if risk.limit or len(risks) > 2
    ]
    return ["Limit", "Runs that break it", "Probability", "95 % confidence interval"], rows


def risk_cautions(sweep: Sweep, risks: Mapping[str, Risk]) -> Iterator[str]:
    """The runs that were not simply judged by their figure."""
    total, overall = len(sweep.records), risks[ANY]
    if total < sweep.settings["runs"]:
        yield "The sweep is unfinished, and the runs so far may not be typical of all."
    if overall.failed:
        yield f"{overall.failed:,} of {total:,} runs failed. They count as breaking every limit."
    for risk in risks.values():
        if risk.limit and risk.lacking:
            yield (
                f"{risk.lacking:,} of {total:,} runs have no {risk.limit.metric}, as when the car never stops. "
                f"They count as breaking {_limit_text(risk.limit)}."
            )
    if (marked := sweep.records.each(lambda remarks: bool(remarks.marks))).any():
        yield (
            f"In {_percent(marked.mean())} of the runs the car tipped, spun or left its lane. That alone breaks no "
            f"limit: {np.count_nonzero(marked & ~overall.broken):,} of those {marked.sum():,} runs keep every one."
        )


def risk_method(sweep: Sweep) -> str:
    """What the probabilities assume."""
    ranges = ", ".join(axis.key for axis in sweep.axes if axis.is_range and not axis.distribution)
    lists = ", ".join(axis.key for axis in sweep.axes if not axis.is_range)
    sentences = ["The probabilities hold for the scatter that was given, with every other key fixed."]
    if ranges:
        sentences.append(f"Ranges were treated as uniform: {ranges}.")
    if lists:
        sentences.append(f"Lists were treated as uniform, with each value equally likely: {lists}.")
    if not (samples := sweep.settings["samples"]):
        sentences.append("The runs form a grid and were not drawn at random, so the interval is only a guide.")
    elif lists:
        sentences.append(f"Their values all meet the same {samples:,} samples, so the interval counts only those.")
    return " ".join(sentences)


def worst_cases(sweep: Sweep, risks: Mapping[str, Risk]) -> Iterator[tuple[str, str]]:
    """A heading and a command for the runs that break each limit most or, if none does, for the closest."""
    for risk in risks.values():
        if not risk.limit:
            continue
        figures = sweep.figures(risk.limit.metric)
        breaking = [run for run in risk.worst[:WORST_CASES].tolist() if risk.broken[run]]
        for run in breaking or risk.worst[:1].tolist():
            record = sweep.records[run]
            _, value, unit = metric_row(risk.limit.metric, None if np.isnan(figures[run]) else figures[run])
            verb = "breaks" if breaking else "comes closest to"
            marks = f" The car {' and '.join(record.marks)}." if record.marks else ""
            figure = f"{value} {unit}".strip()
            yield f"Run {record.run} {verb} {_limit_text(risk.limit)}, with {figure}.{marks}", sweep.command(run)


def _limit_text(limit: Limit) -> str:
    unit, factor, _ = shown(METRICS[limit.metric].unit)
    return f"{limit.metric} {'<=' if limit.is_upper else '>='} {limit.bound * factor:.6g} {unit}".strip()


def _percent(share: float) -> str:
    """With the decimals that tell it from 0 and from 100 %."""
    nearest = 100 * min(share, 1 - share)
    decimals = min(max(1 - math.floor(math.log10(nearest)), 1), 6) if nearest > 0 else 0
    return f"{100 * share:.{decimals}f} %"
