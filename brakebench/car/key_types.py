"""The kinds of scenario key, and how each turns what a user wrote into a checked value."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Real
from pathlib import Path
from typing import Any

from .._support.units import check_angle_is_named, parse_quantity, parse_unit
from ..errors import InputError, shown, suggestion
from ..models.kit.conditions import ALWAYS, Condition
from ..models.kit.declarations import Variable, parameter

MAX_LIST = 32
EXAMPLES = {"m": "57 mm", "m/s": "80 km/h", "m/s2": "0.5 g", "Pa": "30 bar", "Pa/s": "40 bar/s", "N/m": "30 N/mm"}


@dataclass(frozen=True)
class Key:
    """A scenario key that takes text. A default of None means that it need not be given."""

    description: str
    default: Any = None
    only_if: Condition = field(default=ALWAYS, kw_only=True)  # when it has an effect, in terms of other keys

    def parse(self, given: Any, folder: Path) -> Any:
        """The checked value. Paths are relative to `folder`."""
        if not isinstance(given, str):
            raise InputError(f"must be text, not {shown(given)}.")
        return given


@dataclass(frozen=True)
class Choice(Key):
    """One of some names."""

    choices: tuple[str, ...] = ()

    def parse(self, given: Any, folder: Path) -> str:
        if not isinstance(given, str) or given not in self.choices:
            raise InputError(
                f"cannot be {shown(given)}. {suggestion(given if isinstance(given, str) else '', self.choices)}"
            )
        return given


@dataclass(frozen=True)
class Number(Key):
    """A bare SI number, or text with a unit."""

    variable: Variable = field(kw_only=True)

    def parse(self, given: Any, folder: Path) -> float:
        unit = self.variable.unit
        example = EXAMPLES.get(unit, f"1.5 {unit}")
        remedy = "Give a number" + ("." if unit == "1" else f' in {unit}, or text with a unit such as "{example}".')
        if isinstance(given, bool) or not isinstance(given, str | Real):
            raise InputError(f"cannot be {shown(given)}. {remedy}")
        try:
            value = parse_quantity(given, unit) if isinstance(given, str) else float(given)
        except (InputError, OverflowError) as error:
            if isinstance(given, str) and re.search(r"\d ?[/:] ?\d", given):
                raise InputError(f"cannot be {shown(given)}. Write a fraction or a ratio as one number.") from error
            raise InputError(f"cannot be read: {error}. {remedy}") from error
        if problem := self.variable.validation_error(value):
            bare = unit != "1" and is_bare(given)
            raise InputError(f"{problem}, not {shown(given)}." + (f" A bare number is in {unit}." if bare else ""))
        return int(value) if self.variable.integer else value


@dataclass(frozen=True)
class Flag(Key):
    """True or false."""

    def parse(self, given: Any, folder: Path) -> bool:
        text = (shown(given) if isinstance(given, int) else str(given)).lower()
        if text not in ("true", "false", "1", "0"):
            raise InputError(f"must be true or false, not {shown(given)}.")
        return text in ("true", "1")


@dataclass(frozen=True)
class Numbers(Key):
    """A list of numbers."""

    entry: Number = field(kw_only=True)

    def parse(self, given: Any, folder: Path) -> list[float]:
        if not isinstance(given, list | tuple) or not 0 < len(given) <= MAX_LIST:
            raise InputError(f"must be a list of 1 to {MAX_LIST} numbers, not {shown(given)}.")
        return [self.entry.parse(entry, folder) for entry in given]


@dataclass(frozen=True)
class Table(Key):
    """Rows of two numbers, rising in the first."""

    columns: tuple[Number, ...] = ()
    max_rows: int = 0

    def parse(self, given: Any, folder: Path) -> list[list[float]]:
        is_list = isinstance(given, list | tuple) and 2 <= len(given) <= self.max_rows
        if not is_list or not all(isinstance(row, list | tuple) and len(row) == 2 for row in given):
            raise InputError(f"must be 2 to {self.max_rows} rows of two numbers, such as [[0, 0], [0.2, 500]].")
        rows = [[column.parse(entry, folder) for column, entry in zip(self.columns, row, strict=True)] for row in given]
        if any(later[0] <= earlier[0] for earlier, later in pairwise(rows)):
            raise InputError("must rise in its first column from each row to the next.")
        return rows


@dataclass(frozen=True)
class File(Key):
    """The path of a file that exists, or else one of `names`."""

    names: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()

    def parse(self, given: Any, folder: Path) -> str:
        text = super().parse(os.fspath(given) if isinstance(given, os.PathLike) else given, folder)
        if text in self.names:
            return text
        if self.suffixes and not text.lower().endswith(self.suffixes):
            remedy = f"{suggestion(text, self.names)} Or give" if self.names else "Give"
            remedy = f"{remedy} a {' or '.join(self.suffixes)} file."
            raise InputError(f"cannot be {shown(text)}. {near_miss(text, folder, self.suffixes) or remedy}")
        try:
            return str(existing_file(text, folder))
        except InputError as error:
            if self.names and (remedy := near_miss(text, folder, ())):
                raise InputError(f"cannot be {shown(text)}. {remedy}") from error
            raise


@dataclass(frozen=True)
class Ports(Key):
    """For each of our port names, another FMU's name for it and, if the FMU declares none, its unit."""

    names: tuple[str, ...] = ()

    def parse(self, given: Any, folder: Path) -> dict[str, dict[str, str]]:
        if not isinstance(given, Mapping):
            raise InputError('must be a table, such as { wheel_speed_fl = { name = "v_fl", unit = "km/h" } }.')
        ports = {}
        for ours, theirs in given.items():
            if ours not in self.names:
                raise InputError(f"has no port '{ours}'; our name comes first. {suggestion(str(ours), self.names)}")
            port = {"name": ours, **theirs} if isinstance(theirs, Mapping) else {"name": theirs}
            if not set(port) <= {"name", "unit"} or not all(isinstance(text, str) for text in port.values()):
                raise InputError(f'must give {ours} as a name, or as {{ name = "…", unit = "…" }}.')
            try:
                parse_unit(port.get("unit", ""))
                check_angle_is_named(port.get("unit", ""))
            except InputError as error:
                raise InputError(f"has a bad unit for {ours}: {error}.") from error
            ports[ours] = port
        return ports


@dataclass(frozen=True)
class Links(Key):
    """A table of connections, each from one name to another."""

    example: str = ""

    def parse(self, given: Any, folder: Path) -> dict[str, str]:
        if not isinstance(given, Mapping):
            raise InputError(f"must be a table, such as {{ {self.example} }}.")
        links: dict[str, str] = {}
        for name, value in given.items():
            # TOML reads a name with a dot, unless it is in quotes, as a table in a table.
            inner = self.parse(value, folder) if isinstance(value, Mapping) else {"": value}
            for rest, linked in inner.items():
                if not isinstance(linked, str):
                    raise InputError(f"must give {shown(name)} a name in quotes, as in {{ {self.example} }}.")
                links[f"{name}.{rest}" if rest else str(name)] = linked
        return links


@dataclass(frozen=True)
class Texts(Key):
    """A list of names. One text may hold several, separated by spaces."""

    def parse(self, given: Any, folder: Path) -> list[str]:
        names = given.split() if isinstance(given, str) else given
        if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
            raise InputError(f"must be a list of names in quotes, not {shown(given)}.")
        return list(names)


@dataclass(frozen=True)
class Compound(Key):
    """A key whose value holds further values. Each of those has a key of its own, `KEY.path`."""

    def inner_key(self, path: str) -> Key | None:
        raise NotImplementedError

    def inner_value(self, value: Any, path: str) -> Any:
        raise NotImplementedError

    def edited(self, value: Any, changes: Mapping[str, Any]) -> Any:
        """The value with some inner ones changed. It has yet to be parsed."""
        raise NotImplementedError

    def with_numbers(self, value: Any, numbers: Mapping[str, Any]) -> Any:
        """The parsed value with other numbers, or columns of them, in place of some that it has."""
        raise NotImplementedError


class Keys(dict[str, Key]):
    """Keys by name. Those of one axle or wheel, and those within a `Compound`, can be looked up, but are not listed."""

    def __init__(self) -> None:
        super().__init__()
        self.unlisted: dict[str, Key] = {}

    def __missing__(self, name: str) -> Key:
        if (key := self.get(name)) is None:
            raise KeyError(name)
        return key

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.get(name) is not None

    def get(self, name: str, default: Any = None) -> Any:
        if key := super().get(name) or self.unlisted.get(name):
            return key
        outer, _, path = name.partition(".")
        return (isinstance(key := super().get(outer), Compound) and key.inner_key(path)) or default

    def folded(self, values: Mapping[str, Any], below: Mapping[str, Any]) -> dict[str, Any]:
        """A layer of values, in which those within a `Compound` have become an edit of its whole value."""
        layer = dict(values)
        for outer in {name.partition(".")[0] for name in values if "." in name}:
            if isinstance(key := super().get(outer), Compound):
                changes = {name[len(outer) + 1 :]: layer.pop(name) for name in values if name.startswith(f"{outer}.")}
                try:
                    whole = key.parse(layer[outer], Path()) if outer in layer else below.get(outer)
                    layer[outer] = key.edited(whole, changes)
                except InputError as error:
                    raise InputError(f"{outer} {error}") from None
        return layer


def number_key(
    default: float | None, unit: str, description: str, minimum: float, maximum: float, *, only_if: Condition = ALWAYS
) -> Number:
    """A key that takes a number and is not a model's parameter."""
    variable = parameter(default or 0, unit, description, minimum, maximum)
    return Number(description, default, variable=variable, only_if=only_if)


def key_for(variable: Variable) -> Key:
    """The key that sets a declared parameter."""
    if variable.choices:
        return Choice(variable.description, variable.choices[int(variable.start)], variable.choices)
    return Number(variable.description, int(variable.start) if variable.integer else variable.start, variable=variable)


def names_key(description: str, names: Sequence[str], optional: bool = False, *, only_if: Condition = ALWAYS) -> Choice:
    """A choice whose default is its first name."""
    return Choice(description, None if optional else names[0], tuple(names), only_if=only_if)


def is_bare(given: Any) -> bool:
    """Whether a quantity was given without a unit."""
    return not isinstance(given, str) or set(given.strip()) <= set("0123456789.eE+-−")


def near_miss(text: str, folder: Path, suffixes: Sequence[str]) -> str:
    """The remedy for a file's name without its suffix, or for several names joined by commas; otherwise nothing."""
    for suffix in suffixes:
        if os.path.isfile(folder / f"{text}{suffix}"):  # noqa: PTH113  # unlike Path's, it never raises
            return f"Did you mean {shown(text + suffix)}?"
    return "Give each name by itself, with no commas." if "," in text else ""


def existing_file(text: str, folder: Path) -> Path:
    """The absolute path of a file that a user named."""
    try:
        path = (folder / Path(text.replace("\\", "/")).expanduser()).resolve()
        if path.is_file():
            return path
        exists = path.exists()
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"names {shown(text)}, which is not a usable path ({str(error)[:100]}).") from error
    if exists:
        raise InputError(f"names {path}, which is not a file. Give a file.")
    if not set(text).isdisjoint("\b\t\n\f\r"):  # what TOML makes of a backslash in double quotes
        raise InputError(f"names {shown(text)}, which does not exist. Put a Windows path in single quotes.")
    raise InputError(f"names the file {path}, which does not exist. Paths are relative to the file that names them.")
