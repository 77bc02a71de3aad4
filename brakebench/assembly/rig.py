"""The part of a car that acts on the vehicle at the start, as a simulation that tells the vehicle's accelerations.

A probe starts the rig in some state and takes two short steps. The accelerations are those of the second step, so that
a force counts even if its model sets it only in `step`.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..car import Car, Instance
from ..master.simulation import Simulation
from ..models.driver.driver import STEERING
from ..models.kit.declarations import NEVER, WHEELS
from .wiring import wire

Array = NDArray[np.float64]
Rows = NDArray[np.intp]  # the positions of some among many cars
Parameters = Mapping[str, Mapping[str, Any]]  # by instance, then by name
OnBuild = Callable[[str], None] | None

PROBE_STEP = 1e-5  # s
TOLERANCE = 1e-4  # m/s² and rad/s²; a smaller acceleration counts as none
HOLDING_DRIVER = {"steering": STEERING.index("hold"), "start_time": NEVER}


def _each_wheel(name: str) -> list[str]:
    return [f"{name}_{wheel}" for wheel in WHEELS]


# The vehicle's outputs that a probe reads. Each of the first twelve gives one acceleration.
READINGS = (
    "heave", "pitch", "roll", *_each_wheel("travel"),
    *_each_wheel("omega"), "yaw_rate",
    "ay", "sideslip", "speed", "ax", *_each_wheel("fz"), *_each_wheel("fy"),
)  # fmt: skip
HEAVE, PITCH, ROLL, TRAVEL, SPIN, YAW, LATERAL = 0, 1, 2, slice(3, 7), slice(7, 11), 11, 12
SIDESLIP, SPEED, AX, LOAD, SIDE_FORCE = 13, 14, 15, slice(16, 20), slice(20, 24)

KEPT_LAYOUTS = 64
_layouts: dict[Any, "Layout"] = {}  # by the structure of the car


def accelerations(readings: Array, step: float) -> Array:
    """How far the vehicle is from a steady turn or straight run, as accelerations indexed by `HEAVE` to `LATERAL`.

    `readings` has a row of `READINGS` for the start and for each step. Any further axes are kept.
    """
    start, first, second = readings
    found = (second[: LATERAL + 1] - first[: LATERAL + 1]) / step
    positions = slice(TRAVEL.stop)
    found[positions] = (found[positions] - (first[positions] - start[positions]) / step) / step
    found[LATERAL] = second[LATERAL] / np.cos(first[SIDESLIP]) - first[SPEED] * first[YAW]
    found[SPIN] *= start[SPEED] > 0  # at rest, no slip can balance a torque
    return found


def axle_means(values: Array) -> Array:
    """The mean of left and right, for the front and the rear axle."""
    return (values[::2] + values[1::2]) / 2


class Layout:
    """Which instances a rig has, and how they are wired. It suits every car of one structure."""

    def __init__(self, car: Car, left_out: Collection[str]) -> None:
        self.car = _upstream(car, left_out)
        self.is_built_in = not any(instance.is_users for instance in self.car.values())
        self.idle: dict[str, Rig] = {}  # by back end, the prepared rig while nobody uses it

    def parameters(self, car: Car) -> Parameters:
        """The values that the rig's instances have in a car of this structure."""
        found = {name: _stood_in(car[name]).start_values for name in self.car if name != "driver"}
        return found | {"driver": HOLDING_DRIVER} if "driver" in self.car else found

    @contextmanager
    def prepared(self, parameters: Parameters, backend: str, on_build: OnBuild = None) -> Iterator["Rig"]:
        """The rig with these values, for one caller at a time. One of built-in models alone is kept for reuse."""
        rig = self.idle.pop(backend, None) or Rig(self.car, backend, on_build)
        rig.parameters = parameters
        try:
            yield rig
        finally:
            if not (self.is_built_in and rig.is_open and self.idle.setdefault(backend, rig) is rig):
                rig.close()


def layout_of(car: Car, left_out: tuple[str, ...] = ()) -> Layout:
    """The instances upstream of the vehicle, but for the subsystems that are `left_out`.

    The built-in driver holds the steering and the speed. A built-in model stands in for an FMU that replaces it.
    """
    key = car.structure, left_out
    if (layout := _layouts.get(key)) is None:
        layout = Layout(car, left_out)
        if layout.is_built_in and len(_layouts) < KEPT_LAYOUTS:
            _layouts[key] = layout
    return layout


def _upstream(car: Car, left_out: Collection[str]) -> Car:
    members, waiting = {}, ["vehicle"]
    while waiting:
        instance = car[waiting.pop()]
        if instance.name not in members:
            inputs = {
                port: source
                for port, source in instance.inputs.items()
                if _acts_at_start(car[_owner(source)], instance) and car[_owner(source)].subsystem.name not in left_out
            }
            members[instance.name] = member = _member(replace(instance, inputs=inputs))
            waiting += map(_owner, member.inputs.values())
    for name, member in members.items():  # a stand-in may lack a variable that is read from the model that it replaces
        inputs = {port: source for port, source in member.inputs.items() if _has(members, car, source)}
        members[name] = replace(member, inputs=inputs)
    return car.only(members).replacing(*members.values())


def _owner(source: str) -> str:
    return source.partition(".")[0]


def _has(members: Mapping[str, Instance], car: Car, source: str) -> bool:
    owner, _, variable = source.partition(".")
    return members[owner].source == car[owner].source or variable in members[owner].ports


def _acts_at_start(source: Instance, target: Instance) -> bool:
    return target.subsystem.is_added or not source.subsystem.idle_at_start


def _stood_in(instance: Instance) -> Instance:
    return instance.stand_in() if instance.is_fmu and instance.built_in else instance


def _member(instance: Instance) -> Instance:
    is_driver = instance.subsystem.name == "driver"
    member = replace(instance.stand_in(), parameters=HOLDING_DRIVER) if is_driver else _stood_in(instance)
    return member if member.is_fmu else replace(member, period=None, every=1)


class Rig:
    """A prepared simulation of the instances of a `Layout`."""

    def __init__(self, car: Car, backend: str, on_build: OnBuild = None) -> None:
        # Someone else's FMU may not take steps of any other length than that of the run.
        self.step = car.step if any(instance.is_fmu for instance in car.values()) else PROBE_STEP
        self.parameters: Parameters = {}
        wired = wire(car, backend=backend, on_build=on_build, in_process=backend == "python")
        record = [wired.probe(f"vehicle.{name}").signal for name in READINGS]
        self._simulation = Simulation(wired.system, self.step, record=record)

    def read(self, vehicle: Mapping[str, float], driver: Mapping[str, float]) -> Array:
        """One probe, with these parameters and inputs of the vehicle and the driver in place of the car's own."""
        parameters = dict(self.parameters)
        for name, changes in (("vehicle", vehicle), ("driver", driver)):
            if changes and name in parameters:
                parameters[name] = {**parameters[name], **changes}
        self._simulation.restart(parameters)
        self._simulation.advance(2)
        return np.array(list(self._simulation.recording().columns.values())[1:]).T

    @property
    def is_open(self) -> bool:
        return self._simulation.is_open

    def close(self) -> None:
        self._simulation.close()
