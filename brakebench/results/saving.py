"""Stores a result, with its format version and all that loading it needs."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._support.cache import digest
from .._support.writing import Content, is_users_own, write_files
from ..errors import InputError
from ..version import VERSION
from .csv_file import csv_lines
from .formats import FORMATS
from .metrics import METRICS
from .phases import phases_csv
from .run_data import RunData

FORMAT_VERSION = 2
SIGNALS_FILE = "signals_file"  # in `metrics.json`, the name of the file beside it, unless that is `results.csv`


def _about(result: RunData) -> dict[str, Any]:
    """The metrics, flat, with what else a reader needs."""
    return {
        **result.metrics,
        "format_version": FORMAT_VERSION,
        "brakebench_version": VERSION,
        "status": result.status,
        "warnings": result.warnings,
        "marks": result.marks,
        **({"phases": result.phases} if result.phases else {}),
        "scenario": result.scenario.name,
        "rows": len(result["time"]),
        "units": {**result.units, **{name: metric.unit for name, metric in METRICS.items() if name in result.metrics}},
        # A gap in any other signal is damage to the file.
        "not_finite": [name for name, column in result.items() if not np.isfinite(column).all()],
    }


def scenario_digest(text: str) -> str:
    """It tells whether a folder's scenario is still that of its signals. Layout and comments do not count."""
    lines = (line.replace(" ", "") for line in text.encode(errors="replace").decode().splitlines())
    return digest(*(line for line in lines if line and not line.startswith("#")))


def run_files(result: RunData, suffix: str = ".csv") -> dict[str, Content]:
    """The data files of `brakebench run`, with that of the signals first."""
    about, name = {**_about(result), "scenario_digest": scenario_digest(result.scenario_toml)}, f"results{suffix}"
    signals = {name: csv_lines(result)} if suffix == ".csv" else saved_files(result, name)
    metrics = json.dumps(about if suffix == ".csv" else {**about, SIGNALS_FILE: name}, indent=2) + "\n"
    phases = {"phases.csv": phases_csv(result.phases)} if result.phases else {}
    return {**signals, "metrics.json": metrics, "scenario.toml": result.scenario_toml, **phases}


def signals_file(folder: Path) -> Path | None:
    """The file with the signals of the run that a folder's `metrics.json` describes, if it describes one."""
    with suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):
        about = json.loads((folder / "metrics.json").read_bytes())
        name = about.get(SIGNALS_FILE, "results.csv")
        if "format_version" in about and name in [f"results{suffix}" for suffix in (".csv", *FORMATS)]:
            return folder / str(name)
    return None


def saved_files(result: RunData, name: str) -> dict[str, Content]:
    """A file that holds the whole result. A CSV file cannot, so it has a JSON file beside it."""
    about = json.dumps({**_about(result), "scenario_toml": result.scenario_toml}, indent=2) + "\n"
    if (suffix := format_suffix(Path(name))) == ".csv":
        return {name: csv_lines(result), Path(name).with_suffix(".json").name: about}
    return {name: FORMATS[suffix].write(result, about, {})}


def save_result(result: RunData, path: Path) -> None:
    # They did not name the file beside it, so that must not be lost.
    if format_suffix(path) == ".csv" and is_users_own(beside := path.with_suffix(".json"), b'"scenario_toml"'):
        raise InputError(f"{beside} would be replaced, and does not belong to a saved result. Choose another name.")
    write_files(path.parent, saved_files(result, path.name))


def format_suffix(path: Path) -> str:
    if path.suffix.lower() not in (".csv", *FORMATS):
        raise InputError(f"{path}: the name must end in .csv, {', '.join(FORMATS)}.")
    return path.suffix.lower()
