"""Whether the tires, springs and brakes suit the car and its load. A new mass on another car's parts does not.

The limits are estimates from the usual ranges of road cars: tires deflect by 10 to 25 mm at rest, and bodies bounce at
1 to 2 Hz. Parts that are stronger than they need be, as a racing car's are, pass.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..models.brakes.hydraulics import BrakeHydraulics
from ..models.kit.declarations import WHEELS
from ..models.kit.operations import GRAVITY, sqrt
from ..models.road.road import DRY_FRICTION
from ..models.vehicle.chassis import AXLES
from .car import Car
from .manoeuvre import FULL_PEDAL
from .subsystem import AXLE_OF, Values
from .vehicle import sprung_weight, static_loads

LARGEST_DEFLECTION = 0.03  # m; of a tire under the empty car
HEAVIEST_LOAD = 2.0  # nominal loads of the tire
LOWEST_FREQUENCY = 1.0  # Hz; of the empty body on its springs and tires
USUAL_LOAD = 0.25  # the share of its own mass that any car must be able to carry
HARD_BRAKING = 1e7  # Pa; the master cylinder must have the stroke for this
_SECTIONS = ("vehicle.", "tire.", "brakes.", "hydraulics.", "valve.", "bump_stop.")


def fit_notes(car: Car, settings: Values) -> Iterator[str]:
    """A warning for each kind of part that does not fit. A user's own model is not judged."""
    if car["vehicle"].is_users or not any(key.startswith(_SECTIONS) for key in settings.given):
        return
    vehicle = car["vehicle"].as_model()
    for parts, faults, remedy in (
        (
            "tires",
            _tire_faults(car, settings),
            "Give a tire.size or a tire.file for this car, or set vehicle.tire_stiffness and tire.tir.fnomin",
        ),
        ("springs", _spring_faults(vehicle, settings), "Raise spring_rate under [vehicle.front] and [vehicle.rear]"),
        ("brakes", _brake_faults(car, settings), "Size them under [brakes.front], [brakes.rear] and [hydraulics]"),
    ):
        if found := list(dict.fromkeys(faults)):
            yield f"The {parts} do not fit this car: {'; '.join(found)}. {remedy}."


def _tire_faults(car: Car, settings: Values) -> Iterator[str]:
    laden = static_loads(settings)
    empty = max(sprung_weight(settings, axle) + GRAVITY * settings[f"vehicle.{axle}.unsprung_mass"] for axle in AXLES)
    is_flattened = (deflection := empty / settings["vehicle.tire_stiffness"]) > LARGEST_DEFLECTION
    if is_flattened:
        yield f"the empty car presses them in by {1e3 * deflection:.0f} mm, where 10 to 25 mm is usual"
    for tire in car.of("tire"):
        if not tire.is_users and settings[tire.key("mode")] == "file" and not settings[tire.key("file")]:
            axle, nominal = AXLE_OF[tire.wheel], settings[tire.key("tir.fnomin")] * settings[tire.key("tir.lfzo")]
            if laden[axle] > nominal * (1 if is_flattened else HEAVIEST_LOAD):
                yield f"a {axle} tire carries {laden[axle]:.0f} N, {laden[axle] / nominal:.1f} times its nominal load"


def _spring_faults(vehicle: Any, settings: Values) -> Iterator[str]:
    for name, share in zip(AXLES, (1 - vehicle.payload_position, vehicle.payload_position), strict=True):
        axle, stop = getattr(vehicle, name), f"bump_stop.{name}"
        rate = max((axle.spring_force(1e-3) - axle.spring_force(-1e-3)) / 2e-3, 1.0)
        sag = sprung_weight(settings, name) * (1 / rate + 1 / vehicle.tire_stiffness)
        if (frequency := sqrt(GRAVITY / sag) / (2 * math.pi)) < LOWEST_FREQUENCY:
            yield f"the {name} ride frequency is {frequency:.2f} Hz, where 1 to 2 Hz is usual"
        if vehicle.payload and settings[f"{stop}.method"] == "clearance":
            travel = axle.travel_under(vehicle.payload * GRAVITY * share / 2)
            if travel > settings[f"{stop}.clearance"] > 0:
                yield f"the payload lowers the {name} by {1e3 * travel:.0f} mm, onto its bump stops"


def _brake_faults(car: Car, settings: Values) -> Iterator[str]:
    brakes = car.of("brake")
    if any(instance.is_users for instance in (car["hydraulics"], *brakes)):
        return
    pressures, wanted = _full_pedal_pressures(tuple(car["hydraulics"].parameters.items()))
    torque = 0.0
    for instance in brakes:
        brake = instance.as_model()
        torque += brake.torque_per_pressure() * max(pressures[instance.wheel] - brake.push_out_pressure, 0.0)
    empty = settings["vehicle.mass"]
    usual = min((1 + USUAL_LOAD) * empty, settings["vehicle.max_mass"] or math.inf)
    mass = max(empty + settings["vehicle.payload"], usual)
    if (reached := torque / settings["vehicle.wheel_radius"] / mass / GRAVITY) < DRY_FRICTION:
        yield (
            f"laden to {mass:.0f} kg, it gets at most {reached:.2f} g from {FULL_PEDAL:g} N on the pedal, "
            f"where dry asphalt allows {DRY_FRICTION:g} g"
        )
    for wheel, pressure in pressures.items():
        if pressure < min(0.99 * wanted[wheel], HARD_BRAKING):
            yield f"hydraulics.master_stroke runs out at {pressure / 1e5:.0f} bar in a {AXLE_OF[wheel]} brake"


@lru_cache(maxsize=64)
def _full_pedal_pressures(parameters: tuple[tuple[str, Any], ...]) -> tuple[dict[str, float], dict[str, float]]:
    """Each wheel's pressure, and what it would be if the master cylinder's stroke had no end."""
    hydraulics = BrakeHydraulics(**dict(parameters))
    hydraulics.time, hydraulics.braked_axles = -1.0, 0  # before any fault, and with both axles
    reached = dict(zip(WHEELS, hydraulics.steady(FULL_PEDAL).pressure, strict=True))
    hydraulics.end_stop = 0
    return reached, dict(zip(WHEELS, hydraulics.steady(FULL_PEDAL).pressure, strict=True))
