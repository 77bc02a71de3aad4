"""The arguments that commands share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError

DEFAULT_OUT = Path("out")
DEFAULT_TIMEOUT = 20.0  # s

ScenarioArgument = Annotated[str, typer.Argument(metavar="[SCENARIO]", help="A built-in name or a TOML file.")]
ControllerOption = Annotated[
    str | None, typer.Option("--controller", metavar="NAME|FILE.py|FILE.c|FILE.fmu", help="The ABS controller.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help='Change a scenario key, such as "manoeuvre.speed=80 km/h". Repeatable.'
    ),
]
BackendOption = Annotated[str, typer.Option("--backend", metavar="native|python", help="The kind of FMU.")]
EngineOption = Annotated[
    str, typer.Option("--engine", metavar="auto|fmus|batch", help="Step FMUs, or compile the car and run many at once.")
]
ScenariosArgument = Annotated[
    list[str] | None, typer.Argument(metavar="SCENARIO...", help="Built-in names or TOML files.")
]
JobsOption = Annotated[
    int | None, typer.Option("--jobs", metavar="J", help="Worker processes; by default one for each core.")
]
TimeoutOption = Annotated[
    float, typer.Option("--timeout", metavar="SECONDS", help="A run that stands still for this long has hung.")
]
FmiOption = Annotated[int, typer.Option("--fmi", metavar="2|3", help="The version of FMI; 3 is for native FMUs.")]
PlatformOption = Annotated[
    str,
    typer.Option(
        "--platform", metavar="host|all|linux64|win64|darwin64", help="The systems that a native FMU has binaries for."
    ),
]
FORMAT_NAMES = "csv|mf4|mat|parquet"
FormatOption = Annotated[str, typer.Option("--format", metavar=FORMAT_NAMES, help="The format of the data file.")]
OutOption = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to write to.")]


def split_assignment(text: str, option: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"{option} takes KEY=VALUE, not '{text}'.")
    return key.strip(), value.strip()


def overrides_from(assignments: list[str] | None) -> dict[str, Any]:
    """The values of `--set`. A list, a table or quoted text is TOML; anything else is left for its key to read."""
    from .._support.toml_file import parse_toml

    overrides: dict[str, Any] = {}
    for key, value in (split_assignment(text, "--set") for text in assignments or ()):
        try:
            overrides[key] = parse_toml(f"v = {value}", key)["v"] if value.startswith(tuple("[{\"'")) else value
        except InputError:
            overrides[key] = value
    return overrides


def varied_from(assignments: list[str] | None, option: str = "--vary") -> dict[str, Sequence[Any]]:
    """A list for `KEY=A,B`, a pair for `KEY=LOW..HIGH`, and a distribution for the likes of `KEY=normal(MEAN,SD)`."""
    varied: dict[str, Sequence[Any]] = {}
    for key, text in (split_assignment(assignment, option) for assignment in assignments or ()):
        if key in varied:
            raise InputError(f"{option} {key} is given twice. Give its values once.")
        if call := re.fullmatch(r"([\w-]+)\s*\(([-+−.\d\s].*)\)\s*([^.,]*)", text):
            varied[key] = _distribution(call[1], call[2], call[3], f"{option} {key}={text}")
            continue
        low, dots, high = text.partition("..")
        is_range = dots and "," not in text and not high.startswith(("/", "\\"))  # ../a.tir is a path
        values = [value.strip() for value in ((low, high) if is_range else text.split(","))]
        if not all(values):
            raise InputError(f"{option} {key}={text} lacks a value. Write KEY=A,B or KEY=LOW..HIGH.")
        values = _with_shared_unit(values)
        varied[key] = (values[0], values[1]) if is_range else values
    return varied


def _distribution(kind: str, inside: str, unit: str, typed: str) -> Sequence[Any]:
    """A unit after the bracket, or after the second number, serves both. A log-normal's SIGMA has none."""
    from ..studies.distributions import FORMS, Distribution

    values = [value.strip() for value in inside.split(",")]
    if kind not in FORMS or len(values) != 2 or not all(values):
        raise InputError(f"{typed} is not a distribution. Write {' or '.join(FORMS.values())}.")
    first, second = values
    if kind == "lognormal":
        first = f"{first} {unit}".strip()
    elif unit:
        first, second = f"{first} {unit}", f"{second} {unit}"
    elif kind == "uniform" or not second.endswith("%"):  # that may be meant as a share of the mean
        first, second = _with_shared_unit(values)
    return Distribution(first, second, kind)


def _with_shared_unit(values: list[str]) -> list[str]:
    """In `80,100 km/h` the unit is meant for both."""
    number = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?+"
    last = re.fullmatch(rf"{number}\s*((?:[^\W\d]|[°%]).*)", values[-1])
    if last and all(re.fullmatch(number, value) for value in values[:-1]):
        return [*(f"{value} {last[1]}" for value in values[:-1]), values[-1]]
    return values
