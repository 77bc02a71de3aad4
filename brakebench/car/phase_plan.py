"""What a scenario's phases come to in its car: the driver's parameters, their least duration, and what cannot work."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..errors import InputError
from ..models.brakes.friction import AMBIENT
from ..models.driver.sequencer import HANDS, PEDALS
from .car import Car
from .manoeuvre import RISE_TIME, course
from .phases import Phase, ends_of, group_start, in_order, is_table, label, stopwatches
from .subsystem import Values

LARGEST_STEER = 0.7  # rad, at the road wheels
TABLE_GAP = 1.0  # s between two tables on their common axis


class _Tables:
    """Lays the tables of the phases one after another, as `ForceTables` holds them."""

    def __init__(self) -> None:
        self.rows: list[tuple[float, float]] = []

    def add(self, value: Any) -> tuple[float, float]:
        """The first and the last time of a table, or of one value, on the common axis."""
        rows = value if is_table(value) else [[0.0, value]]
        rows = rows if rows[0][0] == 0 else [[0.0, rows[0][1]], *rows]
        origin = self.rows[-1][0] + TABLE_GAP if self.rows else 0.0
        self.rows += [(origin + time, entry) for time, entry in rows]
        return origin, self.rows[-1][0]

    def parameters(self, prefix: str) -> dict[str, float]:
        found: dict[str, float] = {f"{prefix}_points": max(len(self.rows), 2)}
        for row, (time, value) in enumerate(self.rows, start=1):
            found |= {f"{prefix}_times_{row}": time, f"{prefix}_values_{row}": value}
        return found


def driver_parameters(phases: Sequence[Phase], force_for: Callable[[float, str], float]) -> dict[str, float]:
    """The tables of `PhasedDriver`. `force_for` gives the pedal force for a pressure, and is told who asks."""
    forces, angles, watches = _Tables(), _Tables(), stopwatches(phases)
    parameters: dict[str, float] = {"sequencer_count": len(phases)}
    for position, phase in enumerate(phases):
        ends = ends_of(phase)
        row = {f"until_{name}": value for name, value in ends.items() if name != "since"}
        row |= {name: phase[name] for name in ("parking_brake", "in_gear") if name in phase}
        row |= _pedals(phase, forces, lambda pressure, at=position: force_for(pressure, f"phases.{at + 1}.pressure"))
        if "steering_wheel" in phase:
            row["hands"] = HANDS.index("table")
            row["steering_from"], row["steering_to"] = angles.add(phase["steering_wheel"])
        elif "sine_with_dwell" in phase:
            row |= {"hands": HANDS.index("sine_with_dwell"), "amplitude": phase["sine_with_dwell"]}
        for column, name in (("starts_stopwatch", phase.get("name")), ("reads_stopwatch", ends.get("since"))):
            row[column] = watches.index(name) + 1 if name in watches else 0
        if "repeat" in phase:
            row |= {"repeat": phase["repeat"], "repeat_from": group_start(phases, position) + 1}
        parameters |= {f"sequencer_table_{column}_{position + 1}": 1.0 * value for column, value in row.items()}
    return parameters | forces.parameters("forces") | angles.parameters("angles")


def _pedals(phase: Phase, forces: _Tables, force_for: Callable[..., float]) -> dict[str, float]:
    force = force_for(phase["pressure"]) if "pressure" in phase else phase.get("pedal_force")
    if is_table(force):
        first, last = forces.add(force)
        return {"pedals": PEDALS.index("table"), "pedal_from": first, "pedal_to": last}
    if force is not None:
        return {"pedals": PEDALS.index("force"), "force": force, "rise_time": phase.get("rise_time", RISE_TIME)}
    held = next((name for name in ("deceleration", "throttle", "speed") if name in phase), None)
    return {"pedals": PEDALS.index(held), held: phase[held]} if held else {}


def least_duration(settings: Values) -> float:
    """The time that the phases take at least: that of those which end by time alone."""
    phases = settings["phases"]
    time: float = settings["manoeuvre.start_time"]
    starts: dict[str | None, float] = {}
    for position in in_order(phases):
        ends = ends_of(phases[position])
        origin = starts[ends["since"]] if "since" in ends else time
        starts[phases[position].get("name")] = time
        if ends.keys() - {"since"} == {"time"}:
            time = max(time, origin + ends["time"])
    return time


def check_phases(car: Car, settings: Values) -> Iterator[str]:
    """Refuse a phase that plainly cannot be driven or cannot end, and warn of values that do nothing."""
    phases, where = settings["phases"], settings.where("phases")
    speed: float | None = course(settings).speed  # at the start of a phase, as long as that is known
    for number, phase in enumerate(phases, start=1):
        ends, who = ends_of(phase), f"{where}: {label(number, phase)}"
        if problem := _obstacle(phase, car, settings) or _dead_end(phase, speed, settings):
            raise InputError(f"{who} {problem}")
        if phase.get("throttle") and not phase.get("in_gear", True):
            yield f"{who} is in neutral, so its throttle has no effect."
        speed = ends["speed"] if ends.keys() == {"speed"} else None
    yield from _unheard(phases, car)
    if (duration := least_duration(settings)) > settings["simulation.max_time"]:
        raise InputError(
            f"{where} take at least {duration:g} s, and simulation.max_time is {settings['simulation.max_time']:g} s. "
            "Shorten them, or raise that up to its limit of 3600 s."
        )


def _unheard(phases: Sequence[Phase], car: Car) -> Iterator[str]:
    """A warning for each control that a phase works, and that no model in this car has an input for."""
    read = {source for instance in car.values() for source in instance.inputs.values()}
    for output, unused in (("throttle", 0), ("parking_brake", 0), ("in_gear", True)):
        if f"driver.{output}" not in read and any(phase.get(output, unused) != unused for phase in phases):
            yield f"The phases' {output} has no effect, since no model in this car has an input for it."


def _obstacle(phase: Phase, car: Car, settings: Values) -> str | None:
    steering = phase.get("steering_wheel", phase.get("sine_with_dwell", 0.0))
    angle = max(abs(row[1]) for row in steering) if is_table(steering) else abs(steering)
    if angle > (most := LARGEST_STEER * settings["vehicle.steering_ratio"]):
        return (
            f"turns the steering wheel by {angle:.4g} rad, and this car's ends at {most:.4g} rad. "
            'A bare number is in rad: write degrees as "90 deg".'
        )
    if "temperature" in ends_of(phase) and not any(name.startswith("temperature_") for name in car.signals):
        return "ends at a temperature, and none of the brake models has an output `temperature`. Give it another end."
    return None


def _dead_end(phase: Phase, speed: float | None, settings: Values) -> str | None:
    """Why a phase with one condition can never meet it, if that is plain without a run."""
    ends: Mapping[str, Any] = ends_of(phase)
    remedy = "Change until, or add a time to it."
    if ends.keys() == {"temperature"} and ends["temperature"] <= AMBIENT <= settings["brakes.initial_temperature"]:
        return f"cannot end: no brake cools to {ends['temperature']:g} K in air of {AMBIENT:g} K. {remedy}"
    if ends.keys() != {"speed"} or speed is None or ends["speed"] == speed:
        return None
    start, end = f"{speed * 3.6:.4g} km/h", f"{ends['speed'] * 3.6:.4g} km/h"
    if "speed" in phase and not min(speed, phase["speed"]) <= ends["speed"] <= max(speed, phase["speed"]):
        return f"cannot end: it goes from {start} to {phase['speed'] * 3.6:.4g} km/h, and never passes {end}. {remedy}"
    if "deceleration" in phase and ends["speed"] > speed:
        return f"cannot end: it brakes from {start}, and never gets to {end}. {remedy}"
    return None
