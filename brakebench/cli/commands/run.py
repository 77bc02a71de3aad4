"""`brakebench run`."""

import faulthandler

from ..._support.writing import check_folder, is_users_own, write_files
from ...errors import SimulationError
from ..failed_runs import save_rows
from ..options import (
    DEFAULT_OUT,
    BackendOption,
    ControllerOption,
    EngineOption,
    FormatOption,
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
    engine: EngineOption = "fmus",
    file_format: FormatOption = "csv",
    out: OutOption = DEFAULT_OUT,
) -> None:
    """Co-simulate a stop or a sequence of phases, and write its signals, metrics and report."""
    from ...execution.single_run import check_engine, run
    from ...reports.run_report import run_report
    from ...results.formats import check_file_format
    from ...results.plots.display import measured_stop_note, metric_rows, phase_table
    from ...results.saving import run_files, signals_file
    from ...scenario.stored import check_replaceable

    check_engine(engine, backend)
    suffix = check_file_format(file_format)
    check_folder(out)
    check_replaceable(out / "scenario.toml")
    faulthandler.enable(2, all_threads=False)  # if a user's code crashes the process, its line is shown
    with progress() as tell:
        try:
            result = run(scenario, controller, overrides_from(assignments), backend, progress=tell, engine=engine)
        except SimulationError as error:
            if error.partial is not None:
                save_rows(error, out, run_files(error.partial, suffix))
            raise
        tell("Writing the report")
        earlier = signals_file(out)
        write_files(out, {**run_files(result, suffix), "report.html": run_report(result)})
    if earlier and earlier.suffix != suffix:
        earlier.unlink(missing_ok=True)  # it belonged to the result that has just been replaced
    if result.phases:
        headers, rows = phase_table(result.phases)
        show_table(headers, rows, numeric=range(1, len(headers)))
        print(f"\n{measured_stop_note(result.phases)}\n")
    elif (stale := out / "phases.csv").is_file() and not is_users_own(stale, rb"^name,start,end,start_speed,"):
        stale.unlink()  # it belonged to the result that has just been replaced
    show_table(("Metric", "Value", "Unit"), metric_rows(result.metrics), numeric=(1,))
    if result.marks:
        print(f"\nThis run is marked: the car {' and '.join(result.marks)}.")
    print(f"\nReport: {out / 'report.html'}")
