"""The driver, who carries out the manoeuvre's one stop, or else the scenario's phases."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ..errors import InputError
from ..models.driver import Driver, PhasedDriver
from ..models.kit.layout import slots
from . import manoeuvre, phases
from .car import Car, Instance
from .phase_plan import check_phases, driver_parameters
from .subsystem import Subsystem, Values, Variant, same
from .timing import longest_run

_FULL_FORCE = slots(Driver)["full_force"].variable


class DriverSeat(Subsystem):
    name = "driver"
    variants = {
        "driver": Variant("driver", Driver, {"ax": "vehicle.ax"}),
        "phases": Variant(
            "phased_driver", PhasedDriver, {"distance": "vehicle.distance", "temperature_*": "brake_*.temperature"}
        ),
    }
    inputs = same("x y yaw yaw_rate sideslip speed", "vehicle.")
    signals = same("steer pedal_force steering_wheel throttle parking_brake in_gear phase")
    optional_outputs = ("steering_wheel", "throttle", "parking_brake", "in_gear", "phase")
    keys = {"phases": phases.KEY}
    computed = (
        "start_time", "pedal_points", "rise_time", "full_force", "deceleration", "initial_", "curvature", "wheelbase",
        "steering_ratio", "sequencer_", "forces_", "angles_",
    )  # fmt: skip
    parameter_of_key = {
        "manoeuvre.pedal_force": "full_force",
        "manoeuvre.pressure": "full_force",
        "manoeuvre.rise_time": "rise_time",
        "manoeuvre.pressure_rate": "rise_time",
        "manoeuvre.start_time": "start_time",
        "manoeuvre.deceleration": "deceleration",
        "manoeuvre.pedal_table": "pedal_points",
        "manoeuvre.radius": "curvature",
    }
    alternatives = manoeuvre.ALTERNATIVES
    resets = {"phases": ("{}.type", *manoeuvre.PEDAL_KEYS), "replay.inputs": ("phases", *manoeuvre.KEYS)}

    def implied(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {"driver.type": "phases", "simulation.max_time": longest_run(values)} if values.get("phases") else {}

    def derive(self, instance: Instance, car: Car, settings: Values) -> Mapping[str, float]:
        is_phased = instance.built_in is not None and instance.built_in.model is PhasedDriver
        if settings["phases"] and not (is_phased and "phases_ended" in instance.ports):
            raise InputError(
                f"{settings.where('phases')} need the driver of that type, or a model that is made from it. "
                f"Remove {instance.chosen_by or 'that choice of driver'}, or the phases."
            )
        if is_phased and not settings["phases"]:
            raise InputError("The driver of type phases has none to drive. Write them as [[phases]].")
        parameters = {
            "start_time": settings["manoeuvre.start_time"],
            "curvature": manoeuvre.course(settings).curvature,
            "wheelbase": settings["vehicle.wheelbase"],
            "steering_ratio": settings["vehicle.steering_ratio"],
        }
        if is_phased:
            return parameters | driver_parameters(settings["phases"], partial(_force_for, car))
        return parameters | _pedal_parameters(car, settings)

    def check(self, car: Car, settings: Values) -> Iterator[str]:
        if settings["phases"]:
            yield from check_phases(car, settings)
            return
        # The driver who holds a deceleration builds up force at a pace of their own, and the ramp only bounds it.
        rise_time, deceleration = settings["manoeuvre.rise_time"], settings["manoeuvre.deceleration"]
        if rise_time is None or not deceleration or car[self.name].is_users:
            return
        if rise_time * (rate := settings["driver.pedal_gain"] * deceleration) <= manoeuvre.FULL_PEDAL:
            yield (
                f"manoeuvre.rise_time has no effect with manoeuvre.deceleration = {deceleration:g}: the driver adds at "
                f"most {rate:g} N/s, which is slower. Change driver.pedal_gain instead."
            )


def _pedal_parameters(car: Car, settings: Values) -> dict[str, float]:
    """Those of the driver of one stop."""
    force, pressure = settings["manoeuvre.pedal_force"], settings["manoeuvre.pressure"]
    rise_time, table = settings["manoeuvre.rise_time"], settings["manoeuvre.pedal_table"]
    force = manoeuvre.FULL_PEDAL if force is None else force
    if pressure is not None:
        force = _force_for(car, pressure, "manoeuvre.pressure")
    if (rate := settings["manoeuvre.pressure_rate"]) is not None and force > 0:
        table = car["hydraulics"].as_built_in().pedal_ramp(force, rate)
    parameters = {
        "full_force": force,
        "rise_time": manoeuvre.RISE_TIME if rise_time is None else rise_time,
        "deceleration": settings["manoeuvre.deceleration"] or 0.0,
    }
    for row, (time, knot) in enumerate(table or (), start=1):
        parameters |= {"pedal_points": row, f"pedal_times_{row}": time, f"pedal_forces_{row}": knot}
    return parameters


def _force_for(car: Car, pressure: float, key: str) -> float:
    """The pedal force for the master pressure that a key asks for."""
    force: float = car["hydraulics"].as_built_in().pedal_force_for(pressure)
    if force == math.inf:
        raise InputError(f"{key} is more than these hydraulics give with any pedal force. Lower it.")
    if problem := _FULL_FORCE.validation_error(force):
        raise InputError(f"{key} needs a pedal force of {force:.0f} N, which {problem}. Lower it.")
    return force


DRIVER = DriverSeat()
