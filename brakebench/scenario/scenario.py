"""A scenario: named settings, built up layer by layer from what users write."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from .._support.toml_file import read_toml
from ..car.key_names import flattened, unknown_key
from ..car.key_types import Compound, Key
from ..car.lineup import fixed_keys, lineup_of, selector_key
from ..car.settings import Settings
from ..errors import InputError
from ..fmus.scripts.blueprints import ScriptError
from .bare_numbers import warn_if_unlikely
from .layers import carried_into_fmus, merged_tables, superseded

SHOWN_FAULTS = 20  # in one message


@dataclass(frozen=True)
class Scenario(Settings):
    """Checked SI values by dotted key. `scenario["valve.knee"]` is the value that a run uses, if any."""

    name: str = "scenario"
    given: Mapping[str, Any] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    overridden: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scenario, (self.name, dict(self.given), dict(self.origins), self.overridden)

    def with_values(
        self, values: Mapping[str, Any], folder: Path | None = None, origin: str = "", *, stored: bool = False
    ) -> "Scenario":
        """This scenario with some values laid over it. Paths are relative to `folder`; errors name `origin`.

        Numbers that a program gives, or that were `stored` with a result, are trusted to be in SI units.
        """
        layer, below = _Layer(values, folder or Path(), origin, stored), self
        if "vehicle.file" in layer.values:
            below = self._with_car(Path(layer.parsed(["vehicle.file"], fixed_keys())["vehicle.file"]))
            del layer.values["vehicle.file"]
        layer.fold(below.given)

        # The keys that choose models come first, since they decide which other keys there are.
        selectors = {name: key for name in layer.values if (key := selector_key(name))}
        new = layer.parsed(selectors, selectors)
        replaced = superseded(below.given, new, layer.prefix)
        try:
            keys = lineup_of({name: value for name, value in below.given.items() if name not in replaced} | new).keys
        except InputError as error:
            raise error if isinstance(error, ScriptError) else InputError(f"{layer.prefix}{error}") from None
        new |= layer.parsed([name for name in layer.values if name not in new or name not in keys], keys)

        dropped = superseded(below.given, new, layer.prefix)
        kept = {name: value for name, value in below.given.items() if name not in dropped and name in keys}
        kept |= {name: value for name, value in carried_into_fmus(below.given, new) if name in keys}
        origins = {name: file for name, file in below.origins.items() if name in kept and name not in new}
        origins |= dict.fromkeys(new if origin else (), origin)
        overridden = below.overridden.difference(new) if origin or stored else below.overridden.union(new)
        return replace(self, given={**kept, **new, **merged_tables(kept, new)}, origins=origins, overridden=overridden)

    def with_numbers(self, numbers: Mapping[str, Any]) -> "Scenario":
        """With other SI numbers, or columns of them, for keys that it gives. Their ranges are not checked again."""
        given = dict(self.given)
        within: dict[str, dict[str, Any]] = {}
        for name, number in numbers.items():
            outer, _, path = name.partition(".")
            if isinstance(fixed_keys().get(outer), Compound):
                within.setdefault(outer, {})[path] = number
            else:
                given[name] = number
        for outer, inner in within.items():
            try:
                given[outer] = cast(Compound, fixed_keys()[outer]).with_numbers(given[outer], inner)
            except InputError as error:
                raise InputError(f"{outer} {error}") from None
        origins = {name: file for name, file in self.origins.items() if name not in within}
        return replace(self, given=given, origins=origins, overridden=self.overridden.union(within))

    def _with_car(self, path: Path) -> "Scenario":
        values = read_toml(path)
        values.pop("description", None)
        vehicle = values.get("vehicle")
        if "vehicle.file" in values or "extends" in values or (isinstance(vehicle, dict) and "file" in vehicle):
            raise InputError(f"{path}: a car's file cannot name another. Start from vehicle.preset instead.")
        return self.with_values(values, path.parent, str(path))


class _Layer:
    """Values as a user wrote them."""

    def __init__(self, values: Mapping[str, Any], folder: Path, origin: str, stored: bool) -> None:
        self.folder, self.prefix = folder, f"{origin}: " if origin else ""
        self.is_typed = bool(origin) and not stored  # by a person, who may have left out a unit
        try:
            self.values = flattened(values)
        except InputError as error:
            raise InputError(f"{self.prefix}{error}") from error

    def fold(self, below: Mapping[str, Any]) -> None:
        """Turn a key such as `phases.snub.deceleration` into a change of the value that holds it."""
        try:
            self.values = fixed_keys().folded(self.values, below)
        except InputError as error:
            raise InputError(f"{self.prefix}{error}") from error

    def parsed(self, names: Iterable[str], keys: Mapping[str, Key]) -> dict[str, Any]:
        """Some of the values, checked. One message holds every fault, so that a file can be mended in one go."""
        found, faults = {}, []
        for name in names:
            if name not in keys:
                faults.append(unknown_key(name, keys, in_file=bool(self.prefix)))
            else:
                try:
                    found[name] = self._value(name, keys[name])
                except InputError as error:
                    faults.append(f"{name} {error}")
            if len(faults) == SHOWN_FAULTS:
                break
        if len(faults) > 1:
            faults.insert(0, f"{len(faults)}{' or more' * (len(faults) == SHOWN_FAULTS)} values need mending.")
        if faults:
            raise InputError(self.prefix + "\n  ".join(faults))
        return found

    def _value(self, name: str, key: Key) -> Any:
        written = self.values[name]
        value = key.parse(written, self.folder)
        if isinstance(written, str) or self.is_typed:
            warn_if_unlikely(name, key, written, value, self.prefix)
        return value
