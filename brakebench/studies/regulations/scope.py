"""What the names in a plan's expressions stand for, before a run and after it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...car.sources import ports_of
from ...errors import BrakebenchError, InputError
from ...fmus.scripts.loading import user_traceback
from ...results.metrics import METRICS
from ...results.result import Result
from ...scenario import Scenario
from .expressions import CONSTANTS, MATH, NOT_SIMULATED, UndecidedError, evaluate, plain
from .plan import is_expression
from .tested_car import model_lacking


@dataclass(frozen=True, eq=False)
class Findings(Mapping[str, Any]):
    """What later tests can read of one run of a test. `file` is the scenario of its deciding run."""

    label: str
    entries: Mapping[str, Any] = field(default_factory=dict)
    file: str = ""
    undecided: UndecidedError | None = None
    warnings: tuple[str, ...] = ()
    on_read: Callable[["Findings"], None] | None = None

    def __getitem__(self, name: str) -> Any:
        if self.on_read:
            self.on_read(self)
        if isinstance(value := self.undecided or self.entries[name], UndecidedError):
            raise UndecidedError(f"It depends on {self.label}. {value.reason}", value.verdict)
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __bool__(self) -> bool:
        return True  # even with no entries it is a result, and tells why it has none


@dataclass(frozen=True)
class _Section(Mapping[str, Any]):
    """The scenario's keys that begin with a prefix."""

    scenario: Scenario
    prefix: str

    def __getitem__(self, name: str) -> Any:
        key, keys = f"{self.prefix}{name}", self.scenario.known_keys
        if key not in self.scenario.given and (file := model_lacking(self.scenario, key)):
            raise UndecidedError(f"{file} does not tell its {key}.", NOT_SIMULATED)
        if key in keys:
            return self.scenario[key]
        if not any(known.startswith(f"{key}.") for known in (*keys, *keys.unlisted)):
            raise KeyError(name)
        return _Section(self.scenario, f"{key}.")

    def __iter__(self) -> Iterator[str]:
        names = (key.removeprefix(self.prefix) for key in self.scenario if key.startswith(self.prefix))
        return iter(dict.fromkeys(name.partition(".")[0] for name in names))

    def __len__(self) -> int:
        return len(list(iter(self)))


@dataclass(frozen=True)
class Scope:
    """A `let` is evaluated when it is first needed, and keeps that value in `known`."""

    scenario: Scenario
    lets: Mapping[str, str]
    functions: Mapping[str, Callable[..., Any]]
    earlier: Mapping[str, Any]  # by test, then by load if it has loads; a list over `for_each`
    known: dict[str, Any]
    run: Result | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)  # the run's metrics and phases
    read: list[Findings] = field(default_factory=list)  # the earlier results that have been read, in order

    def with_values(self, **known: Any) -> "Scope":
        return replace(self, known=self.known | known)

    def after(self, run: Result) -> "Scope":
        phases: dict[str, list[Any]] = {}
        for phase in run.phases:
            phases.setdefault(phase["name"], []).append(phase)
        by_name = {name: found if len(found) > 1 else found[0] for name, found in phases.items()}
        figures = {**run.metrics, "phases": by_name}
        return replace(self, scenario=run.scenario, known=dict(self.known), run=run, figures=figures)

    def __call__(self, text: str) -> Any:
        """The value of an expression."""
        functions = {name: partial(self._call, name) for name in self.functions}
        return evaluate(text, self._value_of, {**MATH, "has": self._has, **functions})

    def filled(self, value: Any) -> Any:
        """Scenario values with their expressions evaluated. A key whose expression gives None is left out."""
        if isinstance(value, Mapping):
            return {key: found for key, inner in value.items() if (found := self.filled(inner)) is not None}
        if isinstance(value, list):
            return [self.filled(inner) for inner in value]
        return self(value[1:]) if is_expression(value) else value

    def _value_of(self, name: str) -> Any:
        if name not in self.known and name in self.lets:
            self.known[name] = self(self.lets[name])
        if name in self.known:
            return self.known[name]
        if name in self.earlier:
            return self._watched(self.earlier[name])
        if name in METRICS or name == "phases":
            if not self.figures:
                raise UndecidedError(f"{name} is a figure of a run, and there is no run at this point of the test.")
            return self.figures[name]
        return CONSTANTS[name] if name in CONSTANTS else _Section(self.scenario, f"{name}.")

    def _watched(self, found: Any) -> Any:
        if isinstance(found, Findings):
            return replace(found, on_read=self.read.append)
        if isinstance(found, list):
            return [self._watched(each) for each in found]
        return {load: self._watched(each) for load, each in found.items()}

    def _call(self, name: str, /, *arguments: Any, **named: Any) -> Any:
        try:
            return plain(self.functions[name](self.run, *arguments, **named))
        except UndecidedError:
            raise
        except BrakebenchError as error:
            raise UndecidedError(f"{name}(): {error}") from error
        except Exception as error:  # it may be a user's function
            raise UndecidedError(f"{name}() failed. {user_traceback(error)}") from error

    def _has(self, section: str, variable: str) -> bool:
        """Whether every model in a section of the scenario has a variable."""
        places = [place for place in self.scenario.lineup.places if section in place.sections]
        if not places:
            raise UndecidedError(f"has(): the car has no section '{section}'.")
        try:
            mapped = self.scenario[f"{section}.ports"] or {}
        except InputError:
            mapped = {}
        return all(variable in mapped or variable in ports_of(place.source) for place in places)
