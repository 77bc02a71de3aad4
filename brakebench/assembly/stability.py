"""Refuses a step at which the co-simulation of this car would be unstable, and names one that works.

There is no physics here. Each instance's own step is linearised where it is hardest to step, these are joined by the
car's wiring and order, and the eigenvalues of the result tell whether a motion grows. The loops through the vehicle are
judged one after the other, so that the message can name the cause. Slow motions, such as the spin of a car that
oversteers, belong to the car and not to the step, and do not count.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..car import Car, Instance
from ..errors import InputError
from ..models.powertrain import Engine
from .linearisation import eigenvalues, step_map
from .operating_points import linearise_car

STEPS = (1e-3, 5e-4, 2.5e-4, 1e-4, 5e-5, 2.5e-5, 1e-5)  # s; those that are offered
SLOWEST_MOTION = 20.0  # rad/s; a slower one is not judged
TOLERATED_GROWTH = 0.5  # 1/s
RESOLVED = 0.1  # rad per step; a motion that turns or grows by less than this is followed faithfully
LONGEST_PERIOD = 10.0  # s; a loop whose instances take longer to be due together again is not judged
STOPS = ("rebound_stop", "bump_stop")

REMEDIES = {
    "vehicle": "check its spring, damper, anti-roll and tire rates against the masses and inertias in [vehicle]",
    "tire": "check vehicle.wheel_inertia and the body's inertias against the tire's slip stiffness and damping",
    "powertrain": "check powertrain.shaft_stiffness and shaft_damping against the motor's and the wheels' inertias",
    **dict.fromkeys(STOPS, "soften the stop"),
}

_accepted: deque[Any] = deque(maxlen=16)  # all that the verdict depends on, for the latest cars that were stable


class _Loop(NamedTuple):
    """Instances that are judged together."""

    members: list[str]
    suspects: list[str]  # those of them that are to blame if it is unstable
    rolls: bool = False  # whether the speed matters


class _LinearCar:
    """The growth of a car's fast motions."""

    def __init__(self, car: Car) -> None:
        self.car = car
        self.by_speed = linearise_car(car, judged_instances(car))

    def growth(self, loop: _Loop, *, only_resolved: bool = False) -> float:
        """The largest rate of growth, in 1/s, or 0."""
        worst = 0.0
        for exponents, period in self.motions(loop):
            counted = (np.abs(exponents) < RESOLVED) | (not only_resolved)
            worst = max(worst, float(exponents.real[counted].max(initial=0.0)) / period)
        return worst

    def motions(self, loop: _Loop) -> Iterator[tuple[Any, float]]:
        """At each speed, the logarithms of the fast motions' eigenvalues, and the time that these are for."""
        for blocks in self.by_speed if loop.rolls else self.by_speed[:1]:
            members = {name: block for name, block in blocks.items() if name in loop.members}
            if members and math.lcm(*(block.every for block in members.values())) * self.car.step <= LONGEST_PERIOD:
                with np.errstate(all="ignore"):
                    matrix, steps = step_map(members, self.car.algorithm == "jacobi")
                    exponents = np.log(eigenvalues(matrix).astype(complex))
                period = steps * self.car.step
                yield exponents[np.abs(exponents) > SLOWEST_MOTION * period], period

    def is_stable(self) -> bool:
        return all(self.growth(loop) <= TOLERATED_GROWTH for loop in _loops(self.car))

    def culprit(self, loop: _Loop) -> Instance:
        """The vehicle if it is unstable alone, or else a suspect of the section without which the least grows."""
        if not loop.suspects or self.growth(_Loop(["vehicle"], [])) > TOLERATED_GROWTH:
            return self.car["vehicle"]

        def growth_without(suspect: Instance) -> float:
            gone = [name for name in loop.suspects if self.car[name].section == suspect.section]
            return self.growth(loop._replace(members=[name for name in loop.members if name not in gone]))

        return min({self.car[name].section: self.car[name] for name in loop.suspects}.values(), key=growth_without)


def check_step_stability(car: Car, car_at: Callable[[float], Car]) -> None:
    """Raise if the car's step is too long for it. `car_at` gives the same car, made for another step.

    Other people's FMUs are not judged, and nor is a class that cannot be linearised.
    """
    facts = _facts(car)
    if facts in _accepted:
        return
    linear = _LinearCar(car)
    for loop in _loops(car):
        if (growth := linear.growth(loop)) > TOLERATED_GROWTH:
            # A motion that grows about as fast with the shortest step is the models' own.
            shortest = next(_shorter(car, car_at, STEPS[::-1]), linear)
            if growth > TOLERATED_GROWTH + 2 * shortest.growth(loop, only_resolved=True):
                working = next((trial.car.step for trial in _shorter(car, car_at, STEPS) if trial.is_stable()), None)
                raise InputError(_refusal(car, linear.culprit(loop), working))
    _accepted.appendleft(facts)


def hardness(car: Car) -> list[float]:
    """The largest growth, which is stable up to `TOLERATED_GROWTH`, and then each loop's stiffness and least decay."""
    linear, growth, measures = _LinearCar(car), 0.0, list[float]()
    for loop in _loops(car):
        rates, stiffness = [-SLOWEST_MOTION], 0.0
        for exponents, period in linear.motions(loop):
            rates += (exponents.real / period).tolist()
            values = np.exp(exponents)
            # A slow motion has a value near 1, and one that dies within a step near 0, so neither counts.
            stiffness += float((np.abs(values * (values - 1)) ** 4).sum())
        growth = max(growth, *rates)
        measures += stiffness, max(rates)
    return [growth, *measures]


def judged_instances(car: Car) -> list[Instance]:
    """The instances that may close a fast loop through the vehicle. The brakes are released, so they close none."""
    judged = (each for each in car.values() if each.subsystem.name in REMEDIES or each.subsystem.is_added)
    return [each for each in judged if each.model is not Engine]  # it has no elastic shaft, and so closes no loop


def _facts(car: Car) -> list[Any]:
    """These are compared and not hashed, which would take many times longer for a tire or a curve from a file."""
    facts: list[Any] = [car.step, car.algorithm]
    for each in judged_instances(car):
        parameters = {**each.parameters, "initial_speed": 0} if each.name == "vehicle" else each.parameters
        facts += each.name, each.source, each.period, each.inputs, parameters
    return facts


def _loops(car: Car) -> Iterator[_Loop]:
    """The vehicle on each kind of stop, on its tires, on its drive shafts, and with the added subsystems."""
    tires, *stops = ([each.name for each in car.of(kind)] for kind in ("tire", *STOPS))
    for names in stops:
        yield _Loop(["vehicle", *names], names)
    yield _Loop(["vehicle", *tires], tires, rolls=True)
    if car["powertrain"].model is not Engine:
        yield _Loop(["vehicle", "powertrain"], ["powertrain"], rolls=True)  # sliding tires do not damp the shafts
        yield _Loop(["vehicle", *tires, "powertrain"], ["powertrain"], rolls=True)
    if added := [name for name, each in car.items() if each.subsystem.is_added]:
        yield _Loop(["vehicle", *tires, *added], added, rolls=True)
        for names in stops:
            if _reads(car, added, names) or _reads(car, names, added):
                yield _Loop(["vehicle", *tires, *names, *added], added, rolls=True)


def _reads(car: Car, readers: list[str], sources: list[str]) -> bool:
    return any(source.partition(".")[0] in sources for name in readers for source in car[name].inputs.values())


def _shorter(car: Car, car_at: Callable[[float], Car], steps: tuple[float, ...]) -> Iterator[_LinearCar]:
    for step in steps:
        if step < car.step:
            with suppress(InputError):  # skip a step that does not divide every model's period
                yield _LinearCar(car_at(step))


def _refusal(car: Car, culprit: Instance, working: float | None) -> str:
    kind = culprit.subsystem.name
    cause = "the suspension" if kind == "vehicle" else f"[{culprit.section}]"
    remedy = REMEDIES.get(kind, "make it less stiff")
    if culprit.every > 1:
        remedy = f"shorten {culprit.section}.period from {culprit.every * car.step:g} s, or {remedy}"
    advice = f"Use simulation.step = {working:g}, or {remedy}" if working else f"No step is short enough: {remedy}"
    return (
        f"simulation.step = {car.step:g} s is too long for {cause}: in {car.algorithm} order it is unstable. {advice}."
    )
