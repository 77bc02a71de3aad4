"""All that a kernel is made from. That of a car of built-in models is kept in the cache, to save tracing it again."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray

from .. import fmus, master, models
from .._support.cache import digest, entry
from ..assembly.one_model import substeps
from ..car.car import Car
from ..fmus.blueprint import Blueprint
from ..fmus.model_sources import is_all_ours, recipe
from .c_source import step_source
from .planning import plan
from .programs import programs
from .tracing import Parameter, trace_car

_FILE = "code.npz"


class KernelCode(NamedTuple):
    text: str  # the step, in C
    numbers: NDArray[np.float64]  # the step's table
    settle: NDArray[np.int32]  # this field and the next two are those of `Programs`
    start: NDArray[np.int32]
    registers: NDArray[np.float64]
    guesses: NDArray[np.float64]
    messages: Sequence[str]  # of the requirements
    input_positions: Sequence[int]
    block_size: int
    period: int


def kernel_code(car: Car, varying: Sequence[Parameter], readings: Sequence[str], inputs: Sequence[str]) -> KernelCode:
    """A user's model can take its numbers from anywhere, so a car that has one is always traced."""
    described = _description(car, varying)
    if described is None or (own_code := _own_code()) is None:
        return _traced(car, varying, readings, inputs)

    def make(folder: Path) -> None:
        np.savez_compressed(folder / _FILE, **_traced(car, varying, readings, inputs)._asdict())

    key = digest(own_code, described, repr([*map(list, (varying, readings, inputs))]))
    with np.load(entry("trace", key, make) / _FILE) as stored:
        code = KernelCode(**stored)
    plain = ("text", "messages", "input_positions", "block_size", "period")
    return code._replace(**{name: getattr(code, name).tolist() for name in plain})


def _traced(car: Car, varying: Sequence[Parameter], readings: Sequence[str], inputs: Sequence[str]) -> KernelCode:
    traced = trace_car(car, varying, readings, inputs)
    planned = plan(traced)
    source = step_source(planned)
    return KernelCode(
        source.text,
        np.array(source.numbers),
        *programs(planned),
        np.array([*planned.guesses.values()]),
        list(traced.requirements),
        [planned.positions[node] for node in traced.inputs],
        planned.block_size,
        traced.period,
    )


def _description(car: Car, varying: Sequence[Parameter]) -> str | None:
    """A text with all that decides how a car is traced, apart from brakebench's code. None if other code does."""
    found: list[object] = [car.step, car.algorithm]
    for name, each in car.items():
        source = each.source
        if not isinstance(source, Blueprint) or each.is_users or not is_all_ours(source.model):
            return None
        fixed = {key: value for key, value in each.parameters.items() if (name, key) not in varying}
        found += name, each.subsystem.name, recipe(source, {}), dict(source.starts), fixed, dict(each.inputs)
        found += each.period, each.every, substeps(each, car.step)
    return repr(found)


def _own_code() -> str | None:
    """A hash of every source file of brakebench. None if one has been edited while this process was running."""
    folders = Path(__file__).parents[1], *(Path(package.__path__[0]) for package in (models, fmus, master))
    files = [file for folder in folders for file in sorted(folder.rglob("*")) if file.suffix in (".py", ".c", ".h")]
    try:
        hashed = digest(sys.version, *(file.read_bytes() for file in files))
        return hashed if max(file.stat().st_mtime for file in files) < psutil.Process().create_time() else None
    except (OSError, psutil.Error):
        return None
