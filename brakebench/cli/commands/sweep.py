"""`brakebench sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from ..._support.writing import write_files
from ...errors import BrakebenchError
from ..options import (
    DEFAULT_OUT,
    DEFAULT_TIMEOUT,
    BackendOption,
    ControllerOption,
    EngineOption,
    FormatOption,
    JobsOption,
    OutOption,
    ScenarioArgument,
    SetOption,
    TimeoutOption,
    overrides_from,
    varied_from,
)
from ..terminal import progress, show_table

SHOWN_CAUSES = 3


def command(
    scenario: ScenarioArgument = "dry",
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=LOW..HIGH|KEY=A,B",
            help="A range, a list, normal(MEAN,SD), lognormal(MEDIAN,SIGMA) or uniform(LOW,HIGH). Repeatable.",
        ),
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="METRIC<=VALUE", help="Give the probability of breaking this; also >=. Repeatable."),
    ] = None,
    samples: Annotated[
        int | None, typer.Option(metavar="N", help="Sobol samples over the ranges; 128 by default.")
    ] = None,
    grid: Annotated[int | None, typer.Option(metavar="N", help="Evenly spaced values of each range instead.")] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="Chooses the samples.")] = 0,
    rank_by: Annotated[
        str, typer.Option(metavar="METRIC", help="The metric of the worst cases.")
    ] = "stopping_distance",
    controller: ControllerOption = None,
    assignments: SetOption = None,
    backend: BackendOption = "native",
    engine: EngineOption = "auto",
    jobs: JobsOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers, not on local ones.")
    ] = None,
    include: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A further file that the controller reads. Repeatable.")
    ] = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    file_format: FormatOption = "csv",
    out: OutOption = DEFAULT_OUT,
) -> None:
    """Run many stops over ranges and lists of keys. The same command resumes a sweep that was cut short."""
    from ...reports.limits_report import risk_cautions, risk_method, risk_table, worst_cases
    from ...reports.sweep_report import marks_summary, summary_table, sweep_report
    from ...results.metrics import check_metric
    from ...studies.limits import limit_of
    from ...studies.sweep.sweeping import sweep
    from ...studies.table import note_cells

    check_metric(rank_by, "--rank-by")
    for text in limit or ():
        limit_of(text)
    with progress() as tell:
        result = sweep(
            scenario, varied_from(vary), samples, controller, overrides_from(assignments), backend, seed=seed,
            grid=grid, jobs=jobs, scheduler=scheduler, include=include or (), timeout=timeout, out=out, progress=tell,
            engine=engine, format=file_format,
        )  # fmt: skip
        tell("Writing the report")
        risks = result.risks(*limit) if limit else None
        write_files(out, {"report.html": sweep_report(result, rank_by, risks)})
    show_table(*summary_table(result), numeric=range(1, 8))
    if marked := marks_summary(result):
        print(f"\n{marked}")
    if indices := result.sensitivity(rank_by):
        shares = ", ".join(f"{key} {index:.0%}" for key, index in indices.items())
        print(f"\nShare of the variance of {rank_by}: {shares}")
    for run in result.worst(rank_by, 1):
        print(f"\nThe worst case: {result.command(run)}")
        if notes := note_cells(result.records[run].marks, result.records[run].warnings)["warnings"]:
            print(notes)
    if risks:
        print()
        show_table(*risk_table(risks), numeric=(1, 2, 3))
        print("", *risk_cautions(result, risks), risk_method(result), sep="\n")
        for heading, rerun in worst_cases(result, risks):
            print(f"\n{heading}\n{rerun}")
    print(f"\nReport: {out / 'report.html'}")
    if failed := result.failed:
        count = (
            f"{len(failed):,} of {len(result.records):,} runs failed. Every cause is in {out / f'table.{file_format}'}."
        )
        causes = [f"{result.command(runs[0])}\n{result.records[runs[0]].status}" for runs in result.failures]
        raise BrakebenchError("\n\n".join([count, *causes[:SHOWN_CAUSES]]))
