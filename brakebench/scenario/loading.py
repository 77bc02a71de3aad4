"""Finds a scenario by name or path, and follows its `extends`."""

import os
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from .._support.toml_file import read_toml
from ..car.key_types import existing_file, near_miss
from ..car.settings import DATA
from ..errors import InputError, shown, suggestion
from .formats import FORMAT, check_version, values_added_since
from .input_files import KEY, from_tables, named_files, warn_of_changes
from .scenario import Scenario
from .stored import StoredScenario, without_defaults

MAX_EXTENDS = 32


@cache
def built_in_scenarios() -> dict[str, str]:
    """The description of each built-in scenario."""
    return {path.stem: read_toml(path)["description"] for path in sorted((DATA / "scenarios").glob("*.toml"))}


def load_scenario(
    scenario: str | os.PathLike[str] | Scenario = "dry",
    controller: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Scenario:
    """A built-in scenario or a TOML file, with a controller and further values laid over it."""
    if not isinstance(scenario, Scenario):
        scenario = _load(os.fspath(scenario), Path(), ())
    elif named_files(scenario):
        scenario = replace(scenario)  # a fresh copy reads the files again, since they may have changed
    if controller is not None:
        scenario = scenario.with_values({"controller.name": controller})
    if overrides:
        scenario = scenario.with_values(overrides)
    if isinstance(scenario, StoredScenario):
        warn_of_changes(scenario.input_files, scenario)
    return scenario


@cache
def _built_in(name: str) -> Scenario:
    return _read(DATA / "scenarios" / f"{name}.toml", ())


def _load(name: str, folder: Path, chain: tuple[Path, ...]) -> Scenario:
    if name in built_in_scenarios():
        return _built_in(name)
    who = f"{chain[-1]}: extends" if chain else "The scenario"
    try:
        path = existing_file(name, folder)
    except InputError as error:
        if "." in name or "/" in name:
            raise InputError(f"{who} {error}") from error
        remedy = near_miss(name, folder, (".toml",)) or suggestion(name, built_in_scenarios())
        raise InputError(f"{who} '{name}' is not built in, nor a file. {remedy}") from error
    if path in chain or len(chain) >= MAX_EXTENDS:
        raise InputError(f"{who} leads back to {path}, or through more than {MAX_EXTENDS} files. Remove it.")
    return _read(path, chain)


def _read(path: Path, chain: tuple[Path, ...]) -> Scenario:
    values = read_toml(path)
    values.pop("description", None)
    parent, version, resolved = values.pop("extends", None), values.pop("format", FORMAT), values.pop("resolved", False)
    check_version(version, path)
    if parent is not None and not isinstance(parent, str):
        raise InputError(f'{path}: extends must name one scenario, such as extends = "dry".')
    if not isinstance(resolved, bool):
        raise InputError(f"{path}: resolved must be true or false, not {shown(resolved)}.")
    base = Scenario() if parent is None else _load(parent, path.parent, (*chain, path))
    if files := from_tables(values.pop(KEY, ()), path):
        base = StoredScenario(**{each.name: getattr(base, each.name) for each in fields(Scenario)}, input_files=files)
    scenario = replace(base.with_values(values, path.parent, str(path), stored=resolved), name=path.stem)
    if not resolved:
        return scenario
    if added := values_added_since(version, scenario.given):
        scenario = scenario.with_values(added, path.parent, str(path), stored=True)
    return without_defaults(scenario)
