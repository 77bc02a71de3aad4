"""The car as a value: its instances in stepping order, each with its model, parameters and wiring.

A run, an export and a static analysis all start from it. Nothing changes a `Car`; its methods give new ones.
"""

import contextlib
import pickle
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any

from .._support.units import parse_unit
from ..errors import InputError
from ..fmus.blueprint import Blueprint
from ..master.slave import Port
from ..master.system import unit_of
from ..models.kit.layout import slots
from ..models.kit.model import Model, assign
from .sources import Source, class_ports, content_of, ports_of


@dataclass(frozen=True)
class Instance:
    """One model in the car."""

    name: str
    subsystem: Any  # its `Subsystem`
    wheel: str  # empty unless each wheel has an instance of its own
    section: str  # the narrowest section of the scenario that says anything of it, for messages
    source: Source
    built_in: Blueprint | None  # the built-in model that it is or that it replaces; an added subsystem has none
    parameters: Mapping[str, Any]  # by FMU name; those that the built-in model has are in its units, which are SI
    inputs: Mapping[str, str]  # input: the `instance.variable` that feeds it
    signals: Mapping[str, str]  # name in the results: variable
    period: float | None = None  # s, if it is sampled
    every: int = 1  # steps of the master for one of its own
    port_map: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # a user's names and units for our ports
    chosen_by: str = ""  # the file and the key that named a user's model, for messages
    open_inputs: Mapping[str, str] = field(default_factory=dict)  # connections of which an optional end is missing

    def __post_init__(self) -> None:
        for name in ("parameters", "inputs", "signals"):
            if type(mapping := getattr(self, name)) is dict:
                object.__setattr__(self, name, MappingProxyType(mapping))

    @cached_property
    def is_fmu(self) -> bool:
        """Whether it is an FMU that the user gave."""
        return isinstance(self.source, Path)

    @cached_property
    def is_users(self) -> bool:
        """Whether it runs code that is not brakebench's."""
        return self.file is not None

    @property
    def file(self) -> Path | None:
        """The user's `.py` or `.fmu` file."""
        return self.source if isinstance(self.source, Path) else self.source.script

    @property
    def model(self) -> type[Model] | None:
        """Its class or, for an FMU, that of the built-in model that it replaces."""
        blueprint = self.built_in if isinstance(self.source, Path) else self.source
        return blueprint.model if blueprint else None

    @property
    def ports(self) -> Mapping[str, Port]:
        """The variables of its source, by their own names."""
        return ports_of(self.source)

    @cached_property
    def standard_ports(self) -> Mapping[str, Port]:
        """The variables that its place in the car knows: the built-in model's, and the further optional ports."""
        return {**class_ports(self.subsystem.further_ports), **ports_of(self.built_in)} if self.built_in else {}

    @cached_property
    def start_values(self) -> Mapping[str, Any]:
        """The parameters that its source has, in the units that it has them in."""
        if not self.is_users:
            return self.parameters
        standard, ports = slots(self.built_in.model) if self.built_in else {}, self.ports
        values: dict[str, Any] = {}
        for name, value in self.parameters.items():
            if name not in ports or ports[name].causality != "parameter":
                continue
            if ports[name].type in ("String", "Boolean"):
                values |= {name: value} if isinstance(value, str | bool) else {}
            else:
                values[name] = in_unit_of(ports[name], value, standard[name].variable.unit if name in standard else "")
        return values

    def key(self, name: str) -> str:
        """The scenario key of one of its settings."""
        return f"{self.section}.{name}"

    def as_model(self) -> Any:
        """A plain Python object of `model`, with these parameters."""
        if isinstance(self.source, Path):
            return self.stand_in().as_model()
        model = self.source.model()
        assign(model, self.start_values)
        return model

    def as_built_in(self) -> Any:
        """An object with the built-in model's methods: the user's class if it derives from that, or else a stand-in."""
        assert self.built_in and self.model
        return (self if issubclass(self.model, self.built_in.model) else self.stand_in()).as_model()

    def stand_in(self) -> "Instance":
        """The same place, filled by the built-in model."""
        assert self.built_in
        if self.source is self.built_in:
            return self
        known = slots(self.built_in.model)
        return replace(
            self,
            source=self.built_in,
            parameters={name: value for name, value in self.parameters.items() if name in known},
            inputs={name: source for name, source in self.inputs.items() if name in known},
            port_map={},
        )

    def with_parameters(self, values: Mapping[str, Any]) -> "Instance":
        """With some further parameters.

        The latest answer is remembered. So the cars of a study share the instances that do not vary, and whatever has
        been worked out for those.
        """
        if not values:
            return self
        asked = pickle.dumps(dict(values))  # unlike ==, this tells 0.0 from -0.0, and 1 from True
        latest: tuple[bytes, Instance] | None = vars(self).get("_latest")
        if not latest or latest[0] != asked:
            latest = vars(self)["_latest"] = asked, replace(self, parameters={**self.parameters, **values})
        return latest[1]

    @cached_property
    def _qualified_signals(self) -> dict[str, str]:
        return {signal: f"{self.name}.{variable}" for signal, variable in self.signals.items()}

    @cached_property
    def _structure(self) -> Hashable:
        # A replacement's wheel speed in m/s is converted with the wheel's radius.
        port_map = (repr(self.port_map), self.parameters.get("wheel_radius")) if self.is_users else None
        return self.name, content_of(self.source), self.period, self.every, tuple(self.inputs.items()), port_map


class Car(Mapping[str, Instance]):
    """Instances by name, in stepping order, with the step and the order in which they exchange values."""

    def __init__(self, instances: Iterable[Instance], step: float, algorithm: str) -> None:
        self._instances = {instance.name: instance for instance in instances}
        self._step, self._algorithm = step, algorithm

    def __getitem__(self, name: str) -> Instance:
        return self._instances[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._instances)

    def __len__(self) -> int:
        return len(self._instances)

    def values(self) -> Any:
        return self._instances.values()

    def items(self) -> Any:
        return self._instances.items()

    @property
    def step(self) -> float:
        return self._step

    @property
    def algorithm(self) -> str:
        return self._algorithm

    @cached_property
    def signals(self) -> Mapping[str, str]:
        """The `instance.variable` behind each name in the results."""
        signals: dict[str, str] = {}
        for instance in self.values():
            signals |= instance._qualified_signals
        return signals

    @cached_property
    def structure(self) -> Hashable:
        """All but the parameters. Cars of one structure can share a prepared simulation."""
        return self.step, self.algorithm, *(instance._structure for instance in self.values())

    def of(self, subsystem: str) -> list[Instance]:
        """The instances of a subsystem."""
        return [instance for instance in self.values() if instance.subsystem.name == subsystem]

    def replacing(self, *instances: Instance) -> "Car":
        """With these in place of the instances of the same names. Those with new names step last."""
        return Car([*self.values(), *instances], self.step, self.algorithm)

    def with_parameters(self, parameters: Mapping[str, Mapping[str, Any]]) -> "Car":
        """With some further parameters, by instance."""
        return self.replacing(*(self[name].with_parameters(values) for name, values in parameters.items()))

    def only(self, names: Collection[str]) -> "Car":
        """Some of the instances. An input whose source is left out keeps its start value."""

        def cut(instance: Instance) -> Instance:
            kept = {port: source for port, source in instance.inputs.items() if source.partition(".")[0] in names}
            return replace(instance, inputs=kept)

        return Car((cut(instance) for name, instance in self.items() if name in names), self.step, self.algorithm)


def in_unit_of(port: Port, value: float, unit: str) -> float:
    """A value that is given in `unit`, as the port takes it."""
    if unit and port.unit and port.unit != unit:
        with contextlib.suppress(InputError):  # a unit that nobody can read leaves the value in SI
            if parse_unit(unit).same_dimension(unit_of(port)):
                factor, offset = parse_unit(unit).conversion_to(unit_of(port))
                return factor * value + offset
    return value
