"""`brakebench compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..._support.writing import check_folder, write_files
from ...errors import BrakebenchError, InputError
from ..options import (
    DEFAULT_OUT,
    DEFAULT_TIMEOUT,
    BackendOption,
    EngineOption,
    JobsOption,
    OutOption,
    ScenariosArgument,
    SetOption,
    TimeoutOption,
    overrides_from,
    varied_from,
)
from ..terminal import progress, show_table

SHOWN_CAUSES = 5
SUITE = "robustness"
TERMINAL_STABILITY = (0, 1, 2, 4, 6, 8, 9)  # the columns that fit


def command(
    scenarios: ScenariosArgument = None,
    controllers: Annotated[
        list[str] | None,
        typer.Option(
            "--controller", metavar="NAME|FILE.py|FILE.c|FILE.fmu", help="A controller, or `all`. Repeatable."
        ),
    ] = None,
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B", help="Values of a key to try. Repeatable.")
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", min=1, help="Sensor seeds to run each combination on.")] = 1,
    rank_by: Annotated[str, typer.Option(metavar="METRIC", help="The metric to rank by.")] = "stopping_distance",
    assignments: SetOption = None,
    backend: BackendOption = "native",
    engine: EngineOption = "auto",
    jobs: JobsOption = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    out: OutOption = DEFAULT_OUT,
    samples: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="For robustness: straight stops; 2,000 by default.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", min=0, help="For robustness: chooses the stops.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="For robustness: run on this Dask scheduler's workers.")
    ] = None,
    include: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="For robustness: a further file that the controller reads. Repeatable."),
    ] = None,
) -> None:
    """Run every combination of scenarios (or `all`), controllers and values; rank and overlay them.

    `compare robustness` judges the controllers on a seeded population of cars, tires and roads instead.
    """
    offered = {"samples": samples, "seed": seed, "scheduler": scheduler, "include": include}
    of_suite = {name: value for name, value in offered.items() if value is not None}
    check_folder(out)
    if SUITE in (scenarios or ()):
        _check_suite(scenarios or [], bool(vary), seeds, rank_by)
        _run_suite(
            out, controllers=controllers or (), overrides=overrides_from(assignments), backend=backend, jobs=jobs,
            timeout=timeout, engine=engine, **of_suite,
        )  # fmt: skip
        return
    for name in of_suite:
        remedy = "For the sensors' noise, give --seeds N." if name == "seed" else "sweep has it too."
        raise InputError(f"--{name} is only for `compare {SUITE}`. {remedy}")

    from ...reports.compare_report import cautions, compare_report, summary_table
    from ...reports.notes import NOTE_HEADERS
    from ...studies.compare.comparison import compare

    varied = varied_from(vary)
    if ranges := [key for key, values in varied.items() if isinstance(values, tuple)]:
        raise InputError(f"--vary {ranges[0]}: compare takes a list such as A,B. For a range, use sweep.")
    with progress() as tell:
        comparison = compare(
            scenarios or ["dry"], controllers or (), varied, overrides_from(assignments), backend,
            seeds=seeds, rank_by=rank_by, jobs=jobs, timeout=timeout, progress=tell,
            engine=engine,
        )  # fmt: skip
        tell("Writing the report")
        write_files(out, {"table.csv": comparison.csv(), "report.html": compare_report(comparison)})
    headers, rows = summary_table(comparison)
    names = 2 + len(varied)
    # A terminal is narrow, so a scenario or a controller that all rows share is said once.
    shared = [place for place in (0, 1) if len(rows) > 1 and len({row[place] for row in rows}) == 1]
    for place in shared:
        print(f"{headers[place]}: {rows[0][place]}")
    headers, *rows = ([cell for place, cell in enumerate(row) if place not in shared] for row in (headers, *rows))
    show_table(headers, rows, numeric=range(names - len(shared), len(headers) - len(NOTE_HEADERS)))
    for caution in cautions(comparison):
        print(f"\n{caution}")
    print(f"\nReport: {out / 'report.html'}")
    if failed := [entry for entry in comparison.entries if entry.failures]:
        count = f"{sum(len(entry.failures) for entry in failed)} of {len(comparison.rows)} runs failed"
        causes = [f"{entry.name}: {entry.failures[0]}" for entry in failed[:SHOWN_CAUSES]]
        raise BrakebenchError("\n\n".join([f"{count}. Every cause is in {out / 'table.csv'}.", *causes]))


def _check_suite(scenarios: list[str], varies: bool, seeds: int, rank_by: str) -> None:
    misplaced = {
        f"takes no scenario. Give a car with --set vehicle.file=FILE, and a scenario of that name as {SUITE}.toml": (
            len(scenarios) > 1
        ),
        "draws its own values, so it takes no --vary. Fix a key with --set": varies,
        "takes no --seeds, since each stop has a seed of its own. Give --samples N or --seed S": seeds != 1,
        "ranks nothing, so it takes no --rank-by. Every metric is in its table.csv": rank_by != "stopping_distance",
    }
    for fault in filter(misplaced.get, misplaced):
        raise InputError(f"`compare {SUITE}` {fault}.")


def _run_suite(out: Path, **arguments: Any) -> None:
    from ...reports.robustness_report import distance_table, robustness_report, stability_table, verdict, weakness
    from ...studies.robustness.suite import robustness

    with progress() as tell:
        result = robustness(progress=tell, **arguments)
        tell("Writing the report")
        write_files(out, {"table.csv": result.csv(), "report.html": robustness_report(result)})
    print(f"Extra distance in {result.samples:,} straight stops, with seed {result.seed}:\n")
    show_table(*distance_table(result), numeric=range(1, 8))
    headers, rows = stability_table(result)
    headers, *rows = ([row[place] for place in TERMINAL_STABILITY] for row in (headers, *rows))
    print()
    show_table(headers, rows, numeric=range(2, len(headers)))
    for name in result.judged:
        print(f"\n{verdict(result, name)} {weakness(result, name)}".rstrip())
    if len(result.judged) == 1:
        print(f"\nThe worst stop: {result.command(name, result.worst(name)[0])}")
    print(f"\nReport, with commands that repeat the worst stops: {out / 'report.html'}")
    if failures := result.failures:
        count = f"{sum(len(each.stops) for each in failures):,} runs failed. Every cause is in {out / 'table.csv'}."
        causes = [f"{each.name}, stop {each.stops[0]}: {each.cause}" for each in failures[:SHOWN_CAUSES]]
        raise BrakebenchError("\n\n".join([count, *causes]))
