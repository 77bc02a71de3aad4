"""Finds the files that a model's equations can come from."""

import functools
import inspect
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..models.kit.declarations import Part, Variable
from ..models.kit.layout import declarations
from . import driven
from .blueprint import Blueprint
from .isolation.classes import script_of, users_classes
from .scripts.dependencies import Luggage, files_read, luggage_of

_RELATIVE_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def classes(model: type) -> Iterator[type]:
    """A class, its bases, and those of its parts."""
    yield from model.__mro__[:-1]
    for declared in declarations(model).values():
        if isinstance(declared, Part):
            yield from classes(declared.model)


def framework_files() -> list[Path]:
    """What every model runs on."""
    return _with_imports([Path(driven.__file__)])


def class_files(blueprint: Blueprint) -> list[Path]:
    """The files of those of a model's classes that are brakebench's, and what they import."""
    modules = (sys.modules[model.__module__] for model in classes(blueprint.model) if _is_ours(model))
    return _with_imports(Path(inspect.getfile(module)) for module in modules)


def is_all_ours(model: type) -> bool:
    """Whether a model, with its bases and parts, is brakebench's."""
    return all(map(_is_ours, classes(model)))


def _is_ours(model: type) -> bool:
    return model.__module__.partition(".")[0] == "brakebench"


def scripts(blueprint: Blueprint) -> dict[Path, str]:
    """The users' scripts in a model, each with its name."""
    found = filter(None, map(script_of, users_classes(blueprint.model)))
    return {script.path: script.path.name for script in found}


def user_files(blueprint: Blueprint) -> list[tuple[str, bytes]]:
    """The name and the content of each script, and of the user's modules that it has imported so far."""
    read = (file for model in users_classes(blueprint.model) for file in files_read(model))
    return [(file.name, file.read_bytes()) for file in dict.fromkeys(read) if file.suffix.lower() == ".py"]


def luggage(blueprint: Blueprint) -> dict[type, Luggage]:
    """What a python FMU carries for each user's class. A composite's members each get a numbered folder."""
    if blueprint.script:
        return {users_classes(blueprint.model)[0]: luggage_of(blueprint.model, blueprint.starts)}
    members = enumerate(users_classes(blueprint.model), start=1)
    return {model: luggage_of(model, {}).under(str(number)) for number, model in members}


def recipe(blueprint: Blueprint, carried: Mapping[type, Luggage]) -> str:
    """A Python expression for the model's class, in which `find(module, name)` gives a class or a function.

    A class that is made at run time has `made_by`: the function that made it, then that function's arguments.
    """

    def found(value: Any) -> str:
        if value in carried:
            return f"find({carried[value].script!r}, {value.__name__!r}, {carried[value].folders!r})"
        return f"find({value.__module__.removeprefix('brakebench')!r}, {value.__name__!r})"

    def call(function: Any, *arguments: Any) -> str:
        return f"{found(function)}({', '.join(map(written, arguments))})"

    def written(value: Any) -> str:
        if isinstance(value, type):
            return call(*vars(value)["made_by"]) if "made_by" in vars(value) else found(value)
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{key!r}: {written(entry)}" for key, entry in value.items()) + "}"
        if isinstance(value, Variable):
            # These are a composite's inputs, and only a parameter has a condition.
            return call(Variable, *(getattr(value, each.name) for each in fields(value) if each.name != "only_if"))
        if hasattr(value, "_fields"):
            return call(type(value), *value)
        return repr(float(value) if isinstance(value, float) else value)

    return written(blueprint.model)


def _with_imports(files: Iterable[Path]) -> list[Path]:
    found = list(dict.fromkeys(files))
    for file in found:
        found += [imported for imported in _imported_by(file) if imported not in found]
    return found


@functools.cache
def _imported_by(file: Path) -> list[Path]:
    """The files that one of our modules names in relative imports: modules, packages or members of a package.

    Parsing all the models' source would add a fifth of a second to every command, so a pattern finds the imports.
    """
    stems = []
    for dots, module, names in _RELATIVE_IMPORT.findall(file.read_text(encoding="utf-8")):
        source = file.parents[len(dots) - 1].joinpath(*module.split("."))
        stems += [source] if module else []
        stems += [source / name for name in re.findall(r"\w+", names)]
    candidates = (found for stem in stems for found in (stem.with_suffix(".py"), stem / "__init__.py"))
    return [found for found in dict.fromkeys(candidates) if found.is_file() and found.name != "errors.py"]
