"""How a model declares its variables. The FMU's XML, the scenario keys and the reference tables derive from these."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from .conditions import ALWAYS, Condition
from .conditions import NEVER as NEVER  # models take it from here

WHEELS = ("fl", "fr", "rl", "rr")

Causality = Literal["parameter", "input", "output", "state"]


@dataclass(frozen=True)
class Variable:
    """One declared attribute: a number or, with `labels`, a list of numbers."""

    causality: Causality
    start: float
    unit: str = "1"
    description: str = ""
    minimum: float | None = None
    maximum: float | None = None
    integer: bool = False
    choices: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    only_if: Condition = ALWAYS  # when a parameter has an effect

    def validation_error(self, value: float) -> str | None:
        """Why this variable cannot take the value, or None if it can."""
        unit = "" if self.unit == "1" else f" {self.unit}"
        if not abs(value) <= sys.float_info.max:
            return "must be a finite number"
        if self.integer and value != int(value):
            return "must be a whole number"
        if self.minimum is not None and value < self.minimum:
            return f"must be at least {self.minimum:.10g}{unit}"
        if self.maximum is not None and value > self.maximum:
            return f"must be at most {self.maximum:.10g}{unit}"
        return None


@dataclass(frozen=True)
class Part:
    """A model inside a model, with the start values that differ from its own."""

    model: type
    starts: Mapping[str, float]
    only_if: Condition | Mapping[str, Condition] = ALWAYS


def parameter(
    default: float,
    unit: str = "1",
    description: str = "",
    minimum: float | None = None,
    maximum: float | None = None,
    *,
    only_if: Condition = ALWAYS,
) -> Any:
    """A number that is fixed once the run starts.

    `only_if` says when it has an effect, in terms of the model's other parameters. Whoever sets it at another time is
    warned.
    """
    return Variable("parameter", float(default), unit, description, minimum, maximum, only_if=only_if)


def integer(
    default: int, description: str = "", minimum: int = 0, maximum: int = 2**31 - 1, *, only_if: Condition = ALWAYS
) -> Any:
    """A whole-number parameter."""
    return Variable("parameter", float(default), "1", description, minimum, maximum, integer=True, only_if=only_if)


def choice(default: str, choices: Sequence[str], description: str = "", *, only_if: Condition = ALWAYS) -> Any:
    """A parameter that scenarios set by name. The model and the FMU hold the name's position in `choices`."""
    position = integer(choices.index(default), description, 0, len(choices) - 1, only_if=only_if)
    return replace(position, choices=tuple(choices))


def input_(unit: str = "1", description: str = "", start: float = 0.0) -> Any:
    """A signal that is set before each step."""
    return Variable("input", float(start), unit, description)


def output(unit: str = "1", description: str = "", start: float = 0.0) -> Any:
    """A signal that `initialise` and `step` assign."""
    return Variable("output", float(start), unit, description)


def state(start: float = 0.0, unit: str = "1", description: str = "") -> Any:
    """A number that the model remembers from step to step."""
    return Variable("state", float(start), unit, description)


def per_wheel(variable: Variable) -> Any:
    """A list of four, which the FMU shows as `name_fl`, `name_fr`, `name_rl` and `name_rr`."""
    return replace(variable, labels=WHEELS)


def array(size: int, variable: Variable) -> Any:
    """A list of fixed size, which the FMU shows as `name_1`, `name_2`, …"""
    return replace(variable, labels=tuple(str(position + 1) for position in range(size)))


def part(model: type, *, only_if: Condition | Mapping[str, Condition] = ALWAYS, **starts: float) -> Any:
    """A nested model. Its parameters join the owner's as `name_parameter`; the owner sets its inputs and steps it.

    `only_if` is a condition on the owner's parameters, for the whole part or, in a mapping, for some of its parameters.
    """
    return Part(model, starts, only_if)
