"""Saves the rows of a run that failed."""

from collections.abc import Mapping
from pathlib import Path

from .._support.writing import Content, write_files
from ..errors import BrakebenchError, SimulationError
from . import interrupts


def save_rows(error: SimulationError, out: Path, files: Mapping[str, Content]) -> None:
    """They never take the place of an earlier result. The error then says where they are, or why they are lost."""
    interrupts.check()  # a run that Ctrl-C broke has not failed
    is_taken = any((out / name).exists() for name in (*files, "metrics.json", "report.html"))
    folder = out / "failed" if is_taken else out
    try:
        write_files(folder, files)
        outcome = f"The rows up to then are in {folder / next(iter(files))}."
    except BrakebenchError as failure:
        outcome = f"The rows up to then could not be saved. {failure}"
    error.args = (f"{error}\n{outcome}",)
