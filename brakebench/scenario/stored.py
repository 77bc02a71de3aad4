"""A scenario as it is stored with a result: every value spelled out, so that later defaults cannot change it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import tomli_w

from .._support.writing import is_users_own
from ..car.added import PREFIX
from ..car.controller import CALIBRATION_KEYS
from ..car.lineup import fixed_keys, is_selector
from ..car.settings import implied_values
from ..car.sources import ports_of
from ..errors import InputError
from .formats import FORMAT
from .input_files import KEY, InputFile, as_tables, input_files
from .scenario import Scenario

HEADER = "# Every value of this run, in SI units. Run it again with: brakebench run scenario.toml\n"


@dataclass(frozen=True, eq=False)
class StoredScenario(Scenario):
    """One that came with a result, and knows what that run's files held."""

    input_files: tuple[InputFile, ...] = field(default=(), repr=False)
    is_spelled_out: bool = field(default=False, repr=False)  # it still gives the values that it would get anyway

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scenario) and (self.name, self.given) == (other.name, other.given)

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredScenario, tuple(getattr(self, each.name) for each in fields(self))

    def with_values(
        self, values: Mapping[str, Any], folder: Path | None = None, origin: str = "", *, stored: bool = False
    ) -> Scenario:
        below = without_defaults(replace(self, is_spelled_out=False)) if self.is_spelled_out else self
        return Scenario.with_values(below, values, folder, origin, stored=stored)


def resolved_values(scenario: Scenario) -> dict[str, Any]:
    """Every key that has a value, but for those that follow from a property file, another key or a user's FMU."""
    without_files = implied_values({name: value for name, value in scenario.given.items() if not name.endswith("file")})
    left_out = {name for name, value in scenario.implied.items() if without_files.get(name) != value}
    left_out |= CALIBRATION_KEYS  # they follow the car
    places = {place.name: place for place in scenario.lineup.places}
    for name, targets in scenario.lineup.targets.items():
        for place in (places[target.instance] for target in targets):
            if isinstance(place.source, Path) or targets[0].parameter not in ports_of(place.source):
                left_out.add(name)
    replaced = tuple(f"{section}." for place in places.values() if place.is_users for section in place.sections)
    left_out |= {name for name in scenario if name.startswith(replaced) and name not in scenario.lineup.targets}
    listed = [
        name for name in scenario if name in scenario.given or (name not in left_out and scenario.origin(name) == name)
    ]
    return {name: scenario[name] for name in dict.fromkeys([*listed, *scenario.given]) if scenario[name] is not None}


def to_toml(scenario: Scenario, files: Sequence[InputFile] | None = None) -> str:
    """`files` are its input files as a run found them. By default, they are taken as they are now."""
    tables = as_tables(input_files(scenario) if files is None else files)
    about = {"format": FORMAT, "resolved": True, **({KEY: tables} if tables else {})}
    return HEADER + tables_toml(about | resolved_values(scenario))


def tables_toml(values: Mapping[str, Any]) -> str:
    """Values by dotted key, each under its [table], so that the text means the same at the end of any file."""
    document: dict[str, Any] = {}
    for name, value in values.items():
        # A user's parameters are not nested, since an FMU may have both `a` and `a.b`.
        *tables, last = name.split(".", -1 if name in fixed_keys() else 2 if name.startswith(PREFIX) else 1)
        table = document
        for inner in tables:
            table = table.setdefault(inner, {})
        table[last] = value
    return tomli_w.dumps(document)


def check_replaceable(path: Path) -> None:
    """Refuse, before any work is done, to store a scenario over one that a user wrote."""
    if is_users_own(path, rb"^resolved = true"):
        raise InputError(f"{path} is a file of your own, and would be replaced. Choose another folder with --out.")


def without_defaults(scenario: Scenario) -> Scenario:
    """A stored scenario, less the values that it would get anyway. Another preset or file can then change them."""
    selectors = {
        name: value
        for name, value in scenario.given.items()
        if name.endswith(("preset", "file", ".size")) or (is_selector(name) and not name.endswith(".type"))
    }
    kept_anyway = {*CALIBRATION_KEYS, *scenario.known_keys.unlisted}
    plain = replace(scenario, given=selectors)
    given = {
        name: value
        for name, value in scenario.given.items()
        if name in selectors or name in kept_anyway or value != plain[name]
    }
    trimmed = replace(scenario, given=given)
    # A value that is dropped must not come back as something else, implied by one that is kept.
    return replace(
        scenario, given=given | {name: value for name, value in scenario.given.items() if trimmed[name] != value}
    )
