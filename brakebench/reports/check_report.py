"""The report of a check against a regulation, or against any other test plan."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import PurePath

import numpy as np

from ..car.settings import DATA
from ..errors import InputError
from ..results.plots.charts import thinned
from ..results.plots.display import shown
from ..results.plots.panels import panel
from ..results.plots.traces import time_chart
from ..results.result import Result
from ..studies.commands import command_line
from ..studies.messages import by_kind
from ..studies.regulations.expressions import FAIL, NOT_APPLICABLE, NOT_SIMULATED, PASS
from ..studies.regulations.result import ANY_CLAUSE, CheckResult, Row
from .definitions import IDEAL_IS_A_BOUND
from .page import Block, Code, Fold, Folds, Note, Opening, Plot, Section, Table, page
from .subject import listed, subject_of

SHOWN_MARGINS = 8
ALL_POINTS = 120_000  # of all curves together, at 11 bytes each
BASES = {"memory": "unverified", "choice": "our choice"}
HEADER = ("Clause", "Test", "Quantity", "Value", "Limit", "Margin", "Verdict")
WIDTHS = (1.5, 3.0, 2.6, 1.3, 1.5, 1.35, 1.05)
# Panels of a run, with their titles where the usual ones do not serve.
STEERING = {"steering_wheel": "Steering wheel", "yaw_rate": "", "ay": "Lateral acceleration", "sideslip": "Sideslip"}
BRAKING = {"speeds": "", "deceleration": "", "pedal_force": "Pedal force", "pressure": ""}


def check_report(result: CheckResult) -> str:
    """The whole HTML file."""
    source = f" Text: {result.plan.text}." * bool(result.plan.text)
    if result.plan.path.is_relative_to(DATA):
        source += " The plan rests on a paraphrase of unofficial copies of it."
    failing = f" It fails {listed(row.clause for row in result.failed)}." * bool(result.failed)
    return page(
        result.plan.title + " · partial check" * bool(result.only or result.logs),
        f"This is {'an evaluation' if result.logs else 'a prediction'}, and approves nothing.{source}",
        [*_margins(result), *_risks(result), *_rows(result), *_left_out(result), _basis(result)],
        Opening(result.summary + failing, _about(result), _warnings(result)),
    )


def _about(result: CheckResult) -> dict[str, str]:
    if result.logs:
        return {"Car, load and controller": f"those of {listed(PurePath(log).name for log in result.logs)}"}
    about = subject_of([result.scenario])
    runs = {row.load: result.runs[row.scenario] for row in reversed(result.rows) if row.scenario in result.runs}
    loads = listed(
        row.load + (f" (+{runs[row.load].scenario['vehicle.payload']:.0f} kg)" if row.load in runs else "")
        for row in result.rows
        if row.load
    )
    return about | {"Load": loads or about["Load"]}


def _warnings(result: CheckResult) -> list[str]:
    messages = dict.fromkeys((*result.warnings, *(message for row in result.rows for message in row.warnings)))
    kinds = [alike[0] + f" (and {len(alike) - 1} like it)" * (len(alike) > 1) for alike in by_kind(messages)]
    return [IDEAL_IS_A_BOUND] * (result.scenario["controller.name"] == "ideal") + kinds


def _grouped(rows: Iterable[Row], key: Callable[[Row], Hashable]) -> list[list[Row]]:
    groups: dict[Hashable, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return list(groups.values())


def _figure(value: float | None, unit: str) -> str:
    if value is None:
        return "none"
    name, factor, offset = shown(unit)
    number = value * factor + offset
    text = f"{number:.4g}"
    if 1000 <= abs(number) < 1e9:
        text = f"{number:,.0f}"
    elif 1e-3 <= abs(number) < 1 or (abs(number) < 1 and not name):  # a tiny quantity with a unit keeps its digits
        text = f"{number:z.3f}"
    return text + (name if name in ("", "°") else f" {name}")


def _percent(share: float | None, sign: str = "") -> str:
    return "" if share is None else f"{100 * share:{sign}.1f}\N{NO-BREAK SPACE}%"


def _cells(row: Row) -> list[str]:
    limits = (
        f"{sign} {_figure(each, row.unit)}"
        for sign, each in (("≥", row.at_least), ("≤", row.at_most))
        if each is not None
    )
    return [
        row.clause,
        ", ".join(filter(None, (row.test, row.load))),
        row.quantity + (f" [{BASES[row.basis]}]" if row.basis in BASES else ""),
        _figure(row.value, row.unit),
        ", ".join(limit.replace(" ", "\N{NO-BREAK SPACE}") for limit in limits),
        _percent(row.margin, "+"),
        row.verdict.upper() if row.verdict == FAIL else row.verdict,
    ]


def _margins(result: CheckResult) -> Iterator[Section]:
    # One row stands for each quantity of a clause, or one series of runs would fill the table.
    alike = _grouped(result.smallest_margins(len(result.rows)), lambda row: (row.clause, row.quantity))
    folds, advised = [], set()
    for rows in alike[: max(SHOWN_MARGINS, sum(rows[0].verdict == FAIL for rows in alike))]:
        row = next((each for each in rows if each.verdict == FAIL and each.value is not None), rows[0])
        failed = sum(each.verdict == FAIL for each in rows)
        remarks = [f"{failed} of {len(rows)} such rows fail." * (len(rows) > 1), row.note * (row.value is None)]
        remarks.append(row.advice * (row.advice not in advised))
        advised.add(row.advice * bool(failed))
        folds.append(Fold(_cells(row), " ".join(filter(None, remarks)) * bool(failed), bool(failed)))
    if folds:
        meaning = Note("A margin is the room to the limit, as a share of the limit.")
        yield Section("The smallest margins", meaning, Folds(HEADER, WIDTHS, folds, numeric=(3, 4, 5)))


def _risks(result: CheckResult) -> Iterator[Section]:
    if not result.risks:
        return
    rows = [
        (
            "Any clause" if risk.clause == ANY_CLAUSE else risk.clause, _percent(risk.probability),
            f"{_percent(risk.low)} to {_percent(risk.high)}", f"{risk.failing:,}", f"{risk.undecided:,}",
            _percent(risk.smallest_margin, "+"),
        )
        for risk in sorted(result.risks, key=lambda risk: (risk.clause != ANY_CLAUSE, -risk.probability))
    ]  # fmt: skip
    header = (
        "Clause",
        "Probability",
        "95 % interval",
        "Cars that fail",
        "Of those, without a value",
        "Smallest margin",
    )
    note = f"Over {len(result.samples):,} cars, with scatter in {listed(result.vary)}. samples.csv has each of them. "
    note += "The other sections are about the car as it was given."
    yield Section("Probability of failing", Note(note), Table(header, rows, numeric=range(1, 6)))


def _rows(result: CheckResult) -> Iterator[Section]:
    rows = [row for row in result.rows if row.verdict in (PASS, FAIL)]
    files = list(dict.fromkeys(row.scenario for row in rows if row.scenario))
    points = int(np.clip(ALL_POINTS / 12 / max(len(files), 1), 60, 800))
    folds, said = [], set()
    for row in rows:
        remarks = [row.note, *(row.warnings if row.verdict == FAIL else ())]
        if row.verdict == FAIL and (row.clause, row.advice) not in said:
            remarks.append(row.advice)
            said.add((row.clause, row.advice))
        opens = files.index(row.scenario) if row.scenario else None
        folds.append(Fold(_cells(row), " ".join(filter(None, remarks)), row.verdict == FAIL, opens))
    drawers = [_drawer(result, file, [row for row in rows if row.scenario == file], points) for file in files]
    if rows:
        hint = Note("Open a row for the traces of its deciding run, and the command that repeats it.")
        yield Section("Every row", hint, Folds(HEADER, WIDTHS, folds, drawers, numeric=(3, 4, 5)))


def _drawer(result: CheckResult, file: str, rows: Sequence[Row], points: int) -> list[Block]:
    run = result.runs.get(file)
    advice = dict.fromkeys(row.advice for row in rows if row.verdict == FAIL and row.advice)
    does = "drives the simulated car as in the log" if result.logs else "repeats the run"
    return [
        Note(f"{rows[0].title}. In this report's folder, this {does}:"),
        Code(command_line(["run", file, "--out", f"runs/{PurePath(file).stem}"], os.name == "nt")),
        *(Note(text, warning=True) for text in (*rows[0].warnings, *advice)),
        *(_plots(run, points) if run else [Note("The run failed, so it has no traces.")]),
    ]


def _plots(run: Result, points: int) -> Iterator[Plot]:
    def varies(name: str, by: float) -> bool:
        return name in run and float(np.ptp(run[name])) > by

    steers, brakes = varies("steering_wheel", np.radians(5)), varies("pedal_force", 1)
    titles = (BRAKING if brakes or not steers else {}) | (STEERING if steers else {})
    titles |= {"pressure": ""} if varies("pressure_fl", 1e5) or varies("pressure_fr", 1e5) else {}
    titles |= {"temperature": ""} if varies("temperature_fl", 100) else {}
    for name, title in titles.items():
        try:
            signals = panel(run, name)
        except (KeyError, InputError):  # a user's model or a log need not have it
            continue
        figure = time_chart(run, signals)
        for trace in figure["data"]:
            kept = thinned([trace["y"]], points)
            trace |= {"x": trace["x"][kept], "y": trace["y"][kept]}
        yield Plot(figure, title or signals.title)


def _left_out(result: CheckResult) -> Iterator[Section]:
    for verdict in (NOT_SIMULATED, NOT_APPLICABLE):
        alike = _grouped(
            (row for row in result.rows if row.verdict == verdict), lambda row: (row.clause, row.title, row.note)
        )
        cells = [
            (rows[0].clause, rows[0].title, listed(row.load for row in rows), len(rows), rows[0].note) for rows in alike
        ]
        if cells:
            yield Section(
                verdict.capitalize(), Table(("Clause", "Test", "Loads", "Rows", "Reason"), cells, numeric=(3,))
            )


def _basis(result: CheckResult) -> Section:
    given = [(key, str(value)) for key, value in result.scenario.given.items()]
    return Section(
        "What this rests on",
        *map(Note, result.plan.notes),
        Note(
            "A rule marked [unverified] is from memory, and one marked [our choice] stands where the text gives no "
            f"number. {result.run_count:,} runs were simulated. table.csv has every row, in SI units."
        ),
        *([Table(("Keys of the car that were set", "Value in SI"), given)] if given else []),
    )
