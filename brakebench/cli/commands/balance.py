"""`brakebench balance`."""

from typing import Annotated

import typer

from ..._support.writing import check_folder, write_files
from ...errors import collected_warnings, warn
from ..options import (
    DEFAULT_OUT,
    BackendOption,
    ControllerOption,
    OutOption,
    ScenarioArgument,
    SetOption,
    overrides_from,
)
from ..terminal import progress, show_table


def command(
    scenario: ScenarioArgument = "dry",
    controller: ControllerOption = None,
    assignments: SetOption = None,
    backend: BackendOption = "native",
    out: OutOption = DEFAULT_OUT,
    pedal_force: Annotated[
        str | None, typer.Option("--pedal-force", metavar="FORCE", help='Propose sizes for this force: "120 N".')
    ] = None,
    pedal_travel: Annotated[
        str | None, typer.Option("--pedal-travel", metavar="LENGTH", help='Propose sizes for this travel: "50 mm".')
    ] = None,
    deceleration: Annotated[
        str | None, typer.Option("--deceleration", metavar="RATE", help='Where those hold; by default "1 g".')
    ] = None,
) -> None:
    """Chart the front-rear brake distribution and the pedal, find the first lock, and size the valve and the brakes.

    It is a steady analysis without ABS, so --controller does not change its result.
    """
    from ...fmus.store import check_backend
    from ...reports.balance_report import (
        LOCK_HEADER,
        PEDAL_HEADER,
        advice,
        balance_report,
        lock_rows,
        offered,
        pedal_rows,
        proposal_text,
    )
    from ...scenario import load_scenario
    from ...studies.balance.analysis import balance
    from ...studies.table import table_csv

    if controller not in (None, "none"):
        warn("--controller has no effect on balance, which is a steady analysis without ABS. Use run or compare.")
    check_folder(out)
    check_backend(backend)
    with progress() as tell, collected_warnings() as warnings:
        tell("Analysing the brakes")
        study = balance(
            load_scenario(scenario, controller, overrides_from(assignments)),
            backend=backend,
            pedal_force=pedal_force,
            pedal_travel=pedal_travel,
            deceleration=deceleration,
        )
        locks = [{**row, "valve": study.valve_name()} for row in study.locks[None]]
        tables = {"table.csv": study.table(), "locks.csv": locks, "pedal.csv": study.pedal_table()}
        files = {name: table_csv(list(rows[0]) if rows else [], rows) for name, rows in tables.items()}
        write_files(out, {**files, "report.html": balance_report(study, warnings)})
    show_table(LOCK_HEADER, lock_rows(study), numeric=(3, 4))
    print()
    show_table(PEDAL_HEADER, pedal_rows(study), numeric=(2, 3, 4))
    for text in advice(study):
        print(f"\n{text}")
    for kind in offered(study):
        print(f"\nRecommended, to paste into a scenario in place of its [valve]:\n\n{study.valve_toml(kind)}")
    if study.proposal:
        print(f"\n{proposal_text(study.proposal)}\n\n{study.proposal.toml()}")
    print(f"\nReport: {out / 'report.html'}")
