"""`brakebench check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..._support.writing import check_folder
from ..options import (
    DEFAULT_OUT,
    DEFAULT_TIMEOUT,
    BackendOption,
    ControllerOption,
    JobsOption,
    OutOption,
    SetOption,
    TimeoutOption,
    overrides_from,
    varied_from,
)
from ..terminal import progress, show_table, show_warning

if TYPE_CHECKING:
    from ...studies.regulations.result import CheckResult

A_ROW_FAILS = 3  # the exit status
SHOWN_ROWS, SHOWN_CAUSES = 8, 3


def command(
    plan: Annotated[str, typer.Argument(metavar="NAME|FILE", help="fmvss135, fmvss126, r13h, or your own test plan.")],
    scenario: Annotated[str | None, typer.Argument(metavar="[SCENARIO]", help="The TOML file of the car.")] = None,
    controller: ControllerOption = None,
    assignments: SetOption = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Only this clause or test; * is any text. Repeatable.")
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=DISTRIBUTION",
            help="Scatter: normal(MEAN,SD), lognormal(MEDIAN,SIGMA), uniform(LOW,HIGH) or LOW..HIGH. Repeatable.",
        ),
    ] = None,
    samples: Annotated[int | None, typer.Option(metavar="N", help="Cars drawn from it; 32 by default.")] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="Chooses the samples.")] = 0,
    logs: Annotated[
        list[Path] | None, typer.Option("--log", metavar="FILE", help="Judge a measured log instead. Repeatable.")
    ] = None,
    backend: BackendOption = "native",
    jobs: JobsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    out: OutOption = DEFAULT_OUT,
) -> None:
    """Predict how a car does in a braking regulation, or in your own test plan. The exit status is 3 if a row fails."""
    from ...reports.check_report import check_report
    from ...studies.regulations.checking import check

    check_folder(out)
    with progress() as tell:
        result = check(
            plan, scenario, controller, overrides_from(assignments), backend, only=only or (), vary=varied_from(vary),
            samples=samples, seed=seed, jobs=jobs, timeout=timeout, progress=tell, logs=logs or (),
        )  # fmt: skip
        tell("Writing the report")
        result.save(out, {"report.html": check_report(result)})
    _show(result)
    print(
        f"\nThis is {'an evaluation' if logs else 'a prediction'}, and approves nothing.\nReport: {out / 'report.html'}"
    )
    if result.failed:
        raise typer.Exit(A_ROW_FAILS)


def _show(result: "CheckResult") -> None:
    from ...results.plots.display import shown
    from ...studies.messages import by_kind

    def figure(value: float | None, unit: str) -> str:
        name, factor, offset = shown(unit)
        return "none" if value is None else f"{value * factor + offset:.4g} {name}".strip()

    def share(value: float | None) -> str:
        return "" if value is None else f"{100 * value:.1f} %"

    for alike in by_kind(message for row in result.rows for message in row.warnings):
        show_warning(alike[0])
    print(result.summary)
    if rows := result.smallest_margins(SHOWN_ROWS):
        print()
        cells = (
            (*(row.clause, row.test, row.load, row.quantity), figure(row.value, row.unit),
             "" if row.limit is None else f"{'≥' if row.limit == row.at_least else '≤'} {figure(row.limit, row.unit)}",
             share(row.margin), row.verdict)
            for row in rows
        )  # fmt: skip
        show_table(("Clause", "Test", "Load", "Quantity", "Value", "Limit", "Margin", "Verdict"), cells, (4, 5, 6))
    for alike in by_kind(row.note for row in result.failed if row.value is None)[:SHOWN_CAUSES]:
        print(f"\n{alike[0]}")
    for verdict, label in (("fail", "Clauses that fail"), ("not simulated", "Not simulated, wholly or in part")):
        if clauses := dict.fromkeys(row.clause for row in result.rows if row.verdict == verdict):
            print(f"\n{label}: {', '.join(clauses)}")
    if result.risks:
        print(f"\nOver {len(result.samples):,} sampled cars:")
        risks = (
            (risk.clause, share(risk.probability), f"{share(risk.low)} to {share(risk.high)}",
             share(risk.smallest_margin), str(risk.undecided))
            for risk in result.risks
        )  # fmt: skip
        show_table(("Clause", "Fails", "95 % interval", "Smallest margin", "Without a value"), risks, (1, 2, 3, 4))
