"""Braking and ABS studies of a whole car, as a co-simulation of FMI 2.0 FMUs.

Names that need NumPy are imported on first use, so that `import brakebench` and `brakebench --help` stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import _aliases
from .errors import BrakebenchError, BrakebenchWarning, BuildError, InputError, SimulationError
from .models import (
    WHEELS,
    Controller,
    Model,
    SpeedEstimator,
    array,
    atan,
    atan2,
    choice,
    clip,
    cos,
    exp,
    floor,
    input_,
    integer,
    is_set,
    lag,
    log,
    lookup,
    maximum,
    minimum,
    nonzero,
    one_of,
    output,
    parameter,
    part,
    per_wheel,
    sign,
    sin,
    sqrt,
    state,
    tan,
    tanh,
    where,
)
from .version import VERSION as __version__

if TYPE_CHECKING:
    from ._support.cache import cache_info, clear_cache
    from .execution.single_run import run
    from .logs import load_log
    from .properties import load_stop, load_tire
    from .results.files import load_result
    from .results.result import Result
    from .runs.running import prepare
    from .scenario import Scenario, load_scenario
    from .studies.balance.analysis import balance
    from .studies.compare.comparison import compare
    from .studies.distributions import lognormal, normal, uniform
    from .studies.fit.fitting import fit
    from .studies.regulations.checking import check
    from .studies.replay import replay, replay_controller
    from .studies.robustness.suite import robustness
    from .studies.simulate import simulate
    from .studies.sizing import new_car
    from .studies.sweep.result import load_sweep
    from .studies.sweep.sweeping import sweep
    from .studies.tune.tuning import tune

_aliases.install()

_HOMES = {
    "Result": ".results.result",
    "Scenario": ".scenario",
    "load_scenario": ".scenario",
    "prepare": ".runs.running",
    "run": ".execution.single_run",
    "balance": ".studies.balance",
    "check": ".studies.regulations.checking",
    "compare": ".studies.compare.comparison",
    "fit": ".studies.fit.fitting",
    "replay": ".studies.replay",
    "replay_controller": ".studies.replay",
    "robustness": ".studies.robustness.suite",
    "simulate": ".studies.simulate",
    "new_car": ".studies.sizing",
    "sweep": ".studies.sweep",
    "load_sweep": ".studies.sweep.result",
    "tune": ".studies.tune.tuning",
    "normal": ".studies.distributions",
    "lognormal": ".studies.distributions",
    "uniform": ".studies.distributions",
    "cache_info": "._support.cache",
    "clear_cache": "._support.cache",
    "load_log": ".logs",
    "load_result": ".results.files",
    "load_stop": ".properties",
    "load_tire": ".properties",
}

__all__ = [
    "WHEELS",
    "BrakebenchError",
    "BrakebenchWarning",
    "BuildError",
    "Controller",
    "InputError",
    "Model",
    "Result",
    "Scenario",
    "SimulationError",
    "SpeedEstimator",
    "__version__",
    "array",
    "atan",
    "atan2",
    "balance",
    "cache_info",
    "check",
    "choice",
    "clear_cache",
    "clip",
    "compare",
    "cos",
    "exp",
    "fit",
    "floor",
    "input_",
    "integer",
    "is_set",
    "lag",
    "load_log",
    "load_result",
    "load_scenario",
    "load_stop",
    "load_sweep",
    "load_tire",
    "log",
    "lognormal",
    "lookup",
    "maximum",
    "minimum",
    "new_car",
    "nonzero",
    "normal",
    "one_of",
    "output",
    "parameter",
    "part",
    "per_wheel",
    "prepare",
    "replay",
    "replay_controller",
    "robustness",
    "run",
    "sign",
    "simulate",
    "sin",
    "sqrt",
    "state",
    "sweep",
    "tan",
    "tanh",
    "tune",
    "uniform",
    "where",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'brakebench' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
