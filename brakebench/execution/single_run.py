"""One run, on either engine."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from ..car.replay_keys import is_replay
from ..errors import BrakebenchError, InputError, collected_warnings, suggestion
from ..results.result import Result
from ..runs import running
from ..scenario import Scenario, load_scenario

ENGINES = ("auto", "fmus", "batch")


def check_engine(engine: str, backend: str) -> None:
    if engine not in ENGINES:
        raise InputError(f"There is no engine '{engine}'. {suggestion(engine, ENGINES)}")
    if engine == "batch" and backend != "native":
        raise InputError(f"The batch engine compiles the car, so it cannot have the backend {backend}. Choose one.")


def run(
    scenario: str | os.PathLike[str] | Scenario = "dry",
    controller: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    backend: str = "native",
    *,
    executor: str = "auto",
    progress: Callable[[str], None] | None = None,
    on_time: Callable[[float], None] | None = None,
    engine: str = "auto",
) -> Result:
    """Co-simulate a stop, a sequence of phases or a replay. Nothing is written but the cache of what is compiled.

    `scenario` is a built-in name or a TOML file, `controller` a built-in name or a `.py` or `.fmu` file, and
    `overrides` holds scenario keys. `progress` is told what is going on, and `on_time` the simulated time. If the
    run fails, the `SimulationError` has the rows so far as its `partial` result.
    One run takes the FMUs, unless `engine` is `batch`, which repeats a row of a study that took that engine.
    """
    check_engine(engine, backend)
    if engine != "batch":
        return running.run(
            scenario, controller, overrides, backend, executor=executor, progress=progress, on_time=on_time
        )
    if executor != "auto" or on_time:
        raise InputError("executor and on_time belong to the master of the FMUs. Remove them, or the engine batch.")
    from .batch_replay import replay_in_batch  # these need CasADi
    from .batch_run import run_in_batch

    if progress:
        progress("Running in the batch engine")
    with collected_warnings() as warnings:
        loaded = load_scenario(scenario, controller, overrides)
        result = next(replay_in_batch([loaded]))[1] if is_replay(loaded) else run_in_batch(loaded)
        if isinstance(result, BrakebenchError):
            raise result
    result.warnings = warnings
    return result
