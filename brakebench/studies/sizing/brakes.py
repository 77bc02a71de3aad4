"""Rules for the brakes and the hydraulics. The pedal is sized as `balance` sizes it."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from ...car.building import car_of
from ...car.manoeuvre import FULL_PEDAL
from ...car.tire_size import read_size
from ...errors import InputError
from ...models.brakes.friction import SPECIFIC_HEAT
from ...models.kit.operations import GRAVITY, circle_area
from ...models.vehicle.chassis import AXLES
from ..balance.axles import AxleTire
from ..balance.pedal_sizing import MASTER, STROKE, Feel, feel_at, sizes_for, stroke_for
from ..balance.steady_braking import steady_hydraulics
from .body import weight_shares
from .draft import Draft

LADEN_PRESSURE = 1.1e7  # Pa, for 1 g with a full load
REAR_RESERVE = 0.12  # of the rear's share of the grip
LEAST_SHARE, SHARE_WITH_VALVE = 0.13, 0.2  # the rear's share of the braking: the least without a valve; below its knee
LIGHTEST_REAR = 0.02  # share of the weight that must stay on the rear axle
UNASSISTED = 0.32  # g that a full pedal gives the laden car without its booster; FMVSS 135 asks for about 0.25
PAD_FRICTION = 0.4
DISC_SHARES, EFFECTIVE_SHARE = (
    (0.72, 0.66),
    0.82,
)  # disc over rim diameter; pad over disc radius
SNUB_RISE = 70.0  # K in one snub from 120 to 60 km/h, laden
SNUB_ENERGY = ((120 / 3.6) ** 2 - (60 / 3.6) ** 2) / 2  # J/kg
COOLING = 2.0  # W/K at 72 km/h, per kilogram of a vented disc


class Distribution(NamedTuple):
    """The rear axle's share of the braking."""

    at_peak: float  # when the front reaches its peak on dry asphalt
    of_brakes: float  # at equal pressures
    peak: float  # that deceleration, in g


def size_brakes(car: Draft) -> None:
    shares = _distribution(car)
    _size_discs(car, shares)
    _size_valve(car, shares)
    _size_pedal(car, shares)
    for axle in AXLES:
        section, rule = f"hydraulics.{axle}", "the default, in proportion to the caliper"
        ratio = car[f"brakes.{axle}.piston_diameter"] / car[f"{section}.rated_piston_diameter"]
        for name in ("inlet_diameter", "outlet_diameter"):
            car.estimate(f"{section}.{name}", max(car[f"{section}.{name}"] * ratio, 1e-4), rule)
    # With diagonal circuits each accumulator and pump serves a front wheel.
    ratio = max(car["brakes.front.piston_diameter"] / car["hydraulics.front.rated_piston_diameter"], 1) ** 2
    for key in (f"hydraulics.{axle}.{name}" for axle in AXLES for name in ("accumulator_volume", "pump_flow")):
        car.estimate(key, car[key] * ratio, "the default, and more for a larger front caliper")


def _distribution(car: Draft) -> Distribution:
    """From the empty car with both axles at their peaks, since a load only helps the rear."""
    tire, weight = AxleTire(car_of(car.scenario)["tire_fl"], 25.0), car["vehicle.mass"] * GRAVITY
    static, height, peak = weight_shares(car)[1], car["vehicle.cg_height"] / car["vehicle.wheelbase"], 1.0
    for _ in range(20):
        rear = max(static - peak * height, 1e-3)
        grip = 2 * tire.peak_force(weight / 2 * np.array([1 - rear, rear]), 1.0) / weight
        peak = float(grip.sum())
    if rear < LIGHTEST_REAR:
        raise InputError(
            f"With its centre of gravity {car['vehicle.cg_height']:g} m high, this car would lift its rear wheels in a "
            "full stop. Check wheelbase and weight_split, or give a lower cg_height."
        )
    share = (1 - REAR_RESERVE) * min(float(grip[1]) / peak, static - 0.8 * height)
    return Distribution(share, share if share >= LEAST_SHARE else SHARE_WITH_VALVE, peak)


def _torque(car: Draft, mass: float, ratio: float) -> float:
    """Of one front and one rear brake together, for a deceleration in g. They slow the wheels and a motor too."""
    radius = car["vehicle.wheel_radius"]
    inertia = 4 * car["vehicle.wheel_inertia"]
    if car["powertrain.type"] == "electric":
        inertia += car["powertrain.motor_inertia"] * car["powertrain.ratio"] ** 2
    moving = mass * (ratio - car["vehicle.rolling_resistance"]) + inertia / radius**2 * ratio
    return float(moving * GRAVITY * radius / 2)


def _gain(car: Draft, axle: str) -> float:
    return float(car_of(car.scenario)[f"brake_{axle[0]}l"].as_model().torque_per_pressure())


def _size_discs(car: Draft, shares: Distribution) -> None:
    rim, laden = read_size(car["tire.size"]).rim_diameter, car["vehicle.max_mass"]
    car.estimate("brakes.pad_friction", PAD_FRICTION, "usual")  # a value for each axle would outrank the user's for all
    for axle, disc, share in zip(AXLES, DISC_SHARES, (1 - shares.of_brakes, shares.of_brakes), strict=True):
        section, radius = f"brakes.{axle}", EFFECTIVE_SHARE * disc * rim / 2
        car.estimate(f"{section}.effective_radius", radius, f"a disc of {1e3 * disc * rim:.0f} mm, which fits the rim")
        bore = car[key := f"{section}.piston_diameter"]
        bore *= math.sqrt(share * _torque(car, laden, 1) / LADEN_PRESSURE / _gain(car, axle))
        car.estimate(key, bore, "")  # `_size_pedal` settles it
        heat = max(share, 0.35 if axle == "rear" else 1 - shares.at_peak) * laden * SNUB_ENERGY / 2
        rule = f"a laden snub from 120 to 60 km/h warms it by at most {SNUB_RISE:.0f} K"
        car.estimate(f"{section}.disc_mass", heat / SPECIFIC_HEAT / SNUB_RISE, rule)
        car.estimate(f"{section}.cooling", COOLING * car[f"{section}.disc_mass"], f"{COOLING:g} W/K for each kilogram")


def _size_valve(car: Draft, shares: Distribution) -> None:
    if shares.of_brakes == shares.at_peak:
        car.estimate("valve.type", "none", "the rear brakes are small enough for the front to lock first")
        return
    torque = _torque(car, car["vehicle.mass"], shares.peak)
    front, rear = (1 - shares.at_peak) * torque / _gain(car, "front"), shares.at_peak * torque / _gain(car, "rear")
    car.estimate("valve.type", "proportioning", "little load stays on the rear axle in a full stop")
    car.estimate("valve.slope", rear / front / 2, "half the ratio of the pressures in a full stop", digits=2)
    car.estimate("valve.knee", (rear - car["valve.slope"] * front) / (1 - car["valve.slope"]), "")


def _pressures(car: Draft, mass: float, ratio: float) -> tuple[float, float]:
    """The front and rear line pressures for a deceleration in g."""
    valve, gains = steady_hydraulics(car_of(car.scenario)).valve, [_gain(car, axle) for axle in AXLES]
    needed = _torque(car, mass, ratio) + sum(gains) * car["brakes.front.push_out_pressure"]
    front = brentq(lambda pressure: gains[0] * pressure + gains[1] * valve.outlet_at(pressure) - needed, 0, 1e9)
    return front, valve.outlet_at(front)


def _size_pedal(car: Draft, shares: Distribution) -> None:
    """First with a vacuum booster, since a by-wire unit falls back to the same cylinders."""
    mass, laden = car["vehicle.mass"], car["vehicle.max_mass"]
    feel = Feel(round(110 + 0.02 * mass), round(50 + 0.008 * mass) / 1e3)
    aim = f"{feel.force:.0f} N and {1e3 * feel.travel:.0f} mm of pedal for 1 g"
    by_axle = shares.at_peak >= 0.25 and car["vehicle.driven_axle"] != "front"
    rule = "the rear brakes alone stop the car well" if by_axle else "each circuit keeps a front brake"
    car.estimate("hydraulics.split", "front_rear" if by_axle else "diagonal", rule)
    if by_axle:
        front, rear = (circle_area(car[f"brakes.{axle}.piston_diameter"]) for axle in AXLES)
        car.estimate("hydraulics.front_stroke_share", front / (front + rear), "as the calipers' areas", digits=2)
    car.estimate("hydraulics.pedal_ratio", 3.8, "usual")
    car.estimate("hydraulics.cut_in_force", 15, "usual")

    pressures, cut_in = _pressures(car, mass, 1), car["hydraulics.cut_in_force"]
    booster = {"hydraulics.booster_gain": 1.0, "hydraulics.booster_run_out": 5e4}
    bare = feel_at(car_of(car.scenario.with_values(booster)), pressures)
    dead = car["hydraulics.pedal_ratio"] * car["hydraulics.dead_stroke"]
    gain = (bare.force - cut_in) * (bare.travel - dead) / (feel.travel - dead) / (feel.force - cut_in)
    most = (FULL_PEDAL - cut_in) / (feel.force - cut_in) * pressures[0] / _pressures(car, laden, UNASSISTED)[0]
    booster["hydraulics.booster_gain"] = gain = round(min(max(gain, 3), 9, most), 1)
    rules = {
        "brakes.front.piston_diameter": f"with the master cylinder, {aim}",
        "brakes.rear.piston_diameter": f"{100 * shares.of_brakes:.0f} % of the braking at equal pressures",
        "valve.knee": "the front of the empty car locks first",
        MASTER: f"with the calipers, {aim}",
    }
    is_by_wire = car.sheet.get("powertrain") == "electric"
    if is_by_wire:
        rules[MASTER] = f"if the unit fails, a full pedal gives the laden car at least {UNASSISTED} g"
        rules["brakes.front.piston_diameter"] = f"about {LADEN_PRESSURE / 1e5:.0f} bar for 1 g, laden"
    for key, value in sizes_for(car.scenario.with_values(booster), pressures, feel).items():
        if key != STROKE:
            car.estimate(key, value, rules[key])

    knee = _pressures(car, laden, shares.peak)[0]
    booster["hydraulics.booster_run_out"] = run_out = knee * circle_area(car[MASTER]) * (1 - 1 / gain)
    car.estimate(STROKE, max(stroke_for(car.scenario.with_values(booster)), 0.03), "a full pedal, with a reserve")
    if is_by_wire:
        car.estimate("hydraulics.actuator", "by_wire", "usual in an electric car")
        for key, value in sizes_for(car.scenario, _pressures(car, mass, 1), feel).items():
            car.estimate(key, value, aim)
        car.estimate("hydraulics.by_wire.max_pressure", 1.25 * knee, "a quarter more than locks the laden car's wheels")
    else:
        rule = f"for that pedal; without it a full pedal gives the laden car at least {UNASSISTED} g"
        car.estimate("hydraulics.booster_gain", gain, rule)
        car.estimate("hydraulics.booster_run_out", run_out, f"at {knee / 1e5:.0f} bar, where the laden car locks")
