"""A test plan as a value: its loads, its tests and their checks. docs/test-plans.md explains each entry."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import BrakebenchError, InputError
from ...fmus.scripts.loading import load_script, user_traceback
from . import adhesion, sine_with_dwell, stops, transients

EVALUATION_MODULES = (
    adhesion,
    sine_with_dwell,
    stops,
    transients,
)


@dataclass(frozen=True)
class Search:
    """What the test driver varies, and what counts as a valid run and as a better one."""

    name: str
    between: tuple[str, str]  # expressions; the second is tried first
    valid: str = ""
    minimise: str = ""
    method: str = "bisection"
    runs: int = 9


@dataclass(frozen=True)
class Check:
    """One row of the table. `value`, the limits and `only_if` are expressions."""

    clause: str = ""
    quantity: str = ""
    value: str = ""
    at_least: str = ""
    at_most: str = ""
    unit: str = ""
    basis: str = ""
    note: str = ""
    advice: str = ""
    only_if: str = ""
    otherwise: str = ""
    condition: bool = False


@dataclass(frozen=True)
class Procedure:
    """One of a plan's tests."""

    name: str
    title: str = ""
    loads: tuple[str, ...] = ("",)
    only_if: str = ""
    otherwise: str = ""
    simulated_if: str = ""
    not_simulated: str = ""
    not_applicable: str = ""
    for_each: Mapping[str, Any] = field(default_factory=dict)
    scenario: Mapping[str, Any] = field(default_factory=dict)  # by dotted key
    search: Search | None = None
    decided_by: str = ""
    in_log: str = ""  # an expression that finds its runs in a measured log
    let: Mapping[str, str] = field(default_factory=dict)
    checks: tuple[Check, ...] = ()
    after: frozenset[str] = frozenset()  # the earlier tests whose results it reads


@dataclass(frozen=True)
class Plan:
    """`text` names the version of the regulation, and `notes` are its caveats."""

    name: str
    path: Path
    title: str
    text: str = ""
    notes: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    functions: Path | None = None
    let: Mapping[str, str] = field(default_factory=dict)
    scenario: Mapping[str, Any] = field(default_factory=dict)
    loads: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    tests: tuple[Procedure, ...] = ()
    log_rates: Mapping[str, float] = field(default_factory=dict)  # the signals that a log needs, and their least Hz
    log_note: str = ""


def is_expression(value: Any) -> bool:
    """Whether a scenario's value is one."""
    return isinstance(value, str) and value.startswith("=")


def expressions_in(value: Any) -> Iterator[str]:
    """Those within some scenario values."""
    if is_expression(value):
        yield value[1:]
    elif isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from expressions_in(inner)


def evaluation_functions(file: Path | None) -> dict[str, Callable[..., Any]]:
    """The built-in ones, and those in the `FUNCTIONS` of a user's file."""
    found = {name: function for module in EVALUATION_MODULES for name, function in module.FUNCTIONS.items()}
    if file is None:
        return found
    try:
        own = getattr(load_script(file), "FUNCTIONS", None)
    except BrakebenchError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} cannot be loaded.\n{user_traceback(error)}") from error
    if not isinstance(own, Mapping) or not all(isinstance(name, str) and callable(own[name]) for name in own):
        raise InputError(f'{file} must name its functions: FUNCTIONS = {{"my_figure": my_figure}}.')
    return found | dict(own)
