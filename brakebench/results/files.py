"""Loads a stored result of any format version, and refuses one that is damaged."""

import json
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from .._support.toml_file import parse_toml, read_text
from ..car.key_names import flattened
from ..errors import BrakebenchError, BrakebenchWarning, InputError, check_format, shown
from ..scenario.formats import values_added_since
from ..scenario.input_files import KEY, from_tables
from ..scenario.stored import StoredScenario
from .csv_file import read_csv
from .formats import FORMATS, Columns, check_size, not_a_result
from .metrics import METRICS
from .phases import are_phases
from .result import Result
from .saving import FORMAT_VERSION, SIGNALS_FILE, format_suffix, run_files, save_result, scenario_digest, signals_file

__all__ = ["load_result", "run_files", "save_result"]

_NOT_METRICS = (
    "format_version", "brakebench_version", "status", "warnings", "marks", "scenario", "rows", "units", "not_finite",
    "scenario_toml", "scenario_digest", "phases",
)  # fmt: skip
_LISTS_OF_TEXT = ("warnings", "marks", "not_finite")  # format 1 has none of them


def load_result(path: str | os.PathLike[str]) -> Result:
    """A result from the folder of `brakebench run`, or from a file that `Result.save` wrote.

    Nothing that its scenario names is opened or run, so it loads on any machine.
    """
    path = Path(path)
    try:
        path = (signals_file(path) or path / "results.csv") if path.is_dir() else path
        if not path.is_file():
            raise InputError(f"{path}: {'is not a file' if path.exists() else 'does not exist'}. Check the path.")
        return _load(path)
    except BrakebenchError:
        raise
    except MemoryError as error:
        raise BrakebenchError(f"{path}: does not fit into this machine's memory.") from error
    except Exception as error:  # each library has its own kinds
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
        cause = f"it lacks {shown(error.args[0])}" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(f"{path}: is not a whole result as brakebench stored it ({cause}). Save it again.") from error


def _load(path: Path) -> Result:
    if (suffix := format_suffix(path)) == ".csv":
        about = _about_csv(path)
        names = [name for name in about["units"] if name not in about and name not in METRICS]
        check_size(path, about["rows"] * len(names))
        columns = read_csv(path, names, int(about["rows"]), about["not_finite"])
    else:
        columns, text = FORMATS[suffix].read(path)
        about = _parsed(path, text)
    _check_signals(path, columns, about)
    values = flattened(parse_toml(about["scenario_toml"], f"{path}: its scenario"))
    given = {key: value for key, value in values.items() if "." in key or key == "phases"}
    files = from_tables(values.get(KEY, ()), path)
    given |= values_added_since(values.get("format"), given)
    scenario = StoredScenario(about["scenario"], given, input_files=files, is_spelled_out=True)
    metrics = {name: value for name, value in about.items() if name not in _NOT_METRICS}
    units = {name: about["units"][name] for name in columns}
    result = Result(
        columns, units, metrics, scenario, about["status"], warnings=about["warnings"], marks=about["marks"]
    )
    result.scenario_toml, result.phases = about["scenario_toml"], about.get("phases", [])
    return result


def _about_csv(path: Path) -> dict[str, Any]:
    file = path.with_suffix(".json")
    if is_run_folder := path.name == "results.csv" and not file.exists():
        file = path.with_name("metrics.json")
    if not file.exists():
        raise not_a_result(path, f"there is no {file.name} beside it")
    if (text := read_text(file)).rstrip().endswith(("}", "]")) and '"format_version"' not in text:
        raise not_a_result(path, f"{file.name} has no format_version")
    about = _parsed(file, text)
    if not is_run_folder:
        return about
    if SIGNALS_FILE in about:
        raise not_a_result(path, f"{file.name} describes {shown(about[SIGNALS_FILE])}")
    scenario = read_text(scenario_file := path.with_name("scenario.toml"))
    if about.get("scenario_digest") not in (None, scenario_digest(scenario)):
        message = f"{scenario_file} was changed after the run, so it does not describe these signals."
        warnings.warn(message, BrakebenchWarning, stacklevel=4)
    return {**about, "scenario_toml": scenario}


def _parsed(path: Path, text: str) -> dict[str, Any]:
    try:
        about = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: is not valid JSON ({str(error)[:200]}). Mend it, or save the result again."
        ) from error
    if about["format_version"] not in range(1, FORMAT_VERSION):
        check_format(about["format_version"], FORMAT_VERSION, path)
    for name, value in about.items():
        if expected := _validation_error(name, value):
            raise InputError(f"{path}: {name} must be {expected}, not {shown(value)}. Mend it.")
    return {**{name: [] for name in _LISTS_OF_TEXT}, **about}


def _validation_error(name: str, value: Any) -> str | None:
    """What an entry should have been, if someone has made something else of it."""
    if name in ("status", "scenario", "scenario_toml"):
        return None if isinstance(value, str) and value else "text"
    if name in _LISTS_OF_TEXT:
        return None if isinstance(value, list) and all(isinstance(item, str) for item in value) else "a list of text"
    if name == "phases":
        return None if are_phases(value) else "a list of phases, each with its name and figures"
    if name == "rows":
        return None if isinstance(value, int) and value >= 0 else "a whole number"
    if name in METRICS and not METRICS[name].can_be(value):
        return "a number or null" if METRICS[name].unit else "text or null"
    return None


def _check_signals(path: Path, columns: Columns, about: dict[str, Any]) -> None:
    """What an editor or a spreadsheet can do to a table without spoiling its form."""
    for name, column in columns.items():
        if len(column) != about["rows"]:
            raise InputError(f"{path}: has {len(column)} of the run's {about['rows']} rows. See if it is cut off.")
        if about["status"] == "ok" and name not in about["not_finite"] and not (finite := np.isfinite(column)).all():
            raise InputError(
                f"{path}: {name} is not a finite number in row {finite.argmin() + 1} of the data. Mend it."
            )
    if not (rising := np.diff(columns["time"]) > 0).all():
        raise InputError(
            f"{path}: time does not rise in row {rising.argmin() + 2} of the data. "
            "Sort the rows by time, and save them with all their digits."
        )
