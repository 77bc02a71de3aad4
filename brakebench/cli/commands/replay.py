"""`brakebench replay`."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

from ..._support.writing import Content, check_folder, write_files
from ...errors import InputError, SimulationError
from ..options import DEFAULT_OUT, FORMAT_NAMES, BackendOption, ControllerOption, OutOption, SetOption, overrides_from
from ..terminal import progress, show_table


def command(
    scenario: Annotated[str, typer.Argument(metavar="SCENARIO", help="A TOML file with [replay], as plot writes it.")],
    logs: Annotated[
        list[Path] | None, typer.Option("--log", metavar="FILE", help="A log, in place of the scenario's. Repeatable.")
    ] = None,
    events: Annotated[
        str, typer.Option("--events", metavar="auto|brakings|whole", help="Replay each braking, or the whole log.")
    ] = "auto",
    open_loop: Annotated[
        bool, typer.Option("--open-loop", help="Feed the logged sensor signals to the controller alone.")
    ] = False,
    controller: ControllerOption = None,
    assignments: SetOption = None,
    backend: BackendOption = "native",
    file_format: Annotated[
        str | None, typer.Option("--format", metavar=FORMAT_NAMES, help="Write the simulated signals, in this format.")
    ] = None,
    out: OutOption = DEFAULT_OUT,
) -> None:
    """Drive the car from a measured log, and lay the simulation over the measurement."""
    from ...reports.replay_report import action_table, controller_report, error_table, replay_report
    from ...results.csv_file import csv_lines
    from ...results.formats import FORMATS, check_file_format
    from ...results.saving import saved_files
    from ...scenario import load_scenario
    from ...studies.replay import replay, replay_controller

    suffix = check_file_format("csv" if file_format is None else file_format)
    check_folder(out)
    loaded, logs = load_scenario(scenario, controller, overrides_from(assignments)), logs or []
    if not logs and not loaded["replay.log"]:
        raise InputError(f"{scenario} names no log. Give one with --log.")
    table = out / (f"controller{suffix}" if open_loop else "table.csv")
    for log in (Path(log).resolve() for log in logs or [loaded["replay.log"]]):
        is_like_an_event = (
            file_format and log.parent == out.resolve() and re.fullmatch(rf"event_\d+\{suffix}", log.name)
        )
        if log == table.resolve() or is_like_an_event:
            raise InputError(f"{out / log.name} is the log, and would be replaced. Choose another folder with --out.")
    if open_loop and (len(logs) > 1 or events == "brakings"):
        raise InputError("--open-loop takes one log, in one piece. Choose a part with replay.start and replay.end.")
    failed, signals = [], dict[str, Content]()
    with progress() as tell:
        if open_loop:
            alone = replay_controller(loaded, next(iter(logs), None), backend=backend, progress=tell)
            about = json.dumps({"scenario": loaded.name, "warnings": alone.warnings})
            content = csv_lines(alone) if suffix == ".csv" else FORMATS[suffix].write(alone, about, {})
            write_files(out, {table.name: content, "report.html": controller_report(alone)})
            headers, rows = action_table(alone)
        else:
            result = replay(loaded, logs, events=events, backend=backend, progress=tell, keep_results=bool(file_format))
            for number, event in enumerate(result.events, start=1):
                signals |= saved_files(event.result, f"event_{number}{suffix}") if event.result else {}
            write_files(out, {table.name: result.table_csv(), **signals, "report.html": replay_report(result)})
            (headers, rows), failed = error_table(result), [each for each in result.events if each.status != "ok"]
    show_table(headers, rows, numeric=range(1, 5))
    if signals:
        print(f"\nSignals in {out}: {', '.join(name for name in signals if name.endswith(suffix))}", end="")
    print(f"\nTable: {table}\nReport: {out / 'report.html'}")
    if failed:
        raise SimulationError(f"{len(failed)} of the events failed, and the figures leave them out. See {table}.")
