"""Valid scenarios drawn at random, and what must hold in each. A seed gives the same scenario on every platform."""

import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from conservation import RECORD, RECORD_OF_A_MOTOR, energies, energy_error, fluid_error

from brakebench import InputError
from brakebench.assembly.configure import checked_car
from brakebench.car.building import car_of
from brakebench.car.vehicle import VEHICLES
from brakebench.models.brakes import friction as brakes
from brakebench.models.brakes import valve
from brakebench.models.controllers.catalogue import CONTROLLERS
from brakebench.models.kit.declarations import WHEELS
from brakebench.models.meter.stop import ROCKING
from brakebench.models.road.road import SURFACES
from brakebench.models.tire import law as tire_law
from brakebench.scenario.loading import load_scenario
from brakebench.studies.single_stops import built_in_stops

DATA = Path(__file__).parents[1] / "examples" / "data"
FULL_LOAD = {"sedan": 600, "hatchback": 600, "van": 1200, "compact": 500, "electric_suv": 550}  # kg
BRAKES = ("disc", "drum", "electromechanical")
HOLD = 5.0  # s
MAX_TIME = 10.0  # s; a light pedal, ice or a slope can keep a car going for minutes, or for ever
PHASES = 3
ENERGY_TOLERANCE = 0.005  # of the energy that has changed form, for forces that the steps exchange late
LEAST_ENERGY = 20.0  # J, on top of that
FLUID_TOLERANCE = 1e-15  # m³
MISSES = {  # by seed; docs/models/vehicle.md has their sizes
    **dict.fromkeys((5, 1504), "the car still sways after 5 s"),
    **dict.fromkeys((533, 1495), "a bump speeds up a car that hardly brakes"),
    **dict.fromkeys((319, 475, 781), "the energy balance is off by more than is allowed"),
}


class Structure(NamedTuple):
    """What costs the batch engine a kernel of its own."""

    controller: str
    front_brakes: str
    rear_brakes: str
    powertrain: str
    algorithm: str
    has_phases: bool


def draw(seed, structure=None):
    """A built-in scenario's name, a controller's name, and overrides. A `Structure` fixes which models there are."""
    dice = random.Random(seed)
    name = dice.choice(sorted(built_in_stops()))
    structure = structure or Structure(
        dice.choice(sorted(CONTROLLERS)),
        dice.choice(BRAKES),
        dice.choice(BRAKES),
        dice.choice(["engine", "electric"]),
        dice.choice(["gauss_seidel", "jacobi"]),
        dice.random() < 0.4,
    )
    keys = {
        "manoeuvre.speed": dice.choice([dice.uniform(1, 60), _spread(dice, 1, 60)] * 9 + [1, 60]),
        "simulation.algorithm": structure.algorithm,
        "simulation.hold": 0.0 if structure.has_phases else HOLD,
        "simulation.max_time": MAX_TIME,
        "simulation.record": RECORD + (RECORD_OF_A_MOTOR if structure.powertrain == "electric" else []),
        "road.grade": dice.choice([0.0, 0.0, dice.uniform(-0.3, 0.3)]),
        "sensors.seed": dice.randrange(1, 10**6),
    }
    for part in (_car, _valve, _hydraulics, _tire, _road, _phases if structure.has_phases else _pedal):
        keys |= part(dice)
    keys |= _brakes(dice, structure) | _powertrain(dice, structure) | _faults(dice, structure)
    if name == "turn":
        keys |= _turn(dice, load_scenario(name, overrides=keys))
    return name, structure.controller, keys


def seeds(first, end):
    """As pytest's parameters, with the known misses marked."""
    return [
        pytest.param(seed, marks=[pytest.mark.xfail(reason=MISSES[seed], strict=True)] if seed in MISSES else [])
        for seed in range(first, end)
    ]


def accepted(seed, structure=None):
    """The drawn scenario, or None if it asks for more pressure than its hydraulics give, and is refused for that."""
    scenario = load_scenario(*draw(seed, structure))
    try:
        checked_car(scenario)
    except InputError as error:
        assert str(error).startswith("manoeuvre.pressure ") and "Lower" in str(error)
        return None
    return scenario


def check(result):
    """Assert what holds for every car. Return the error of its energy balance, as a share of what is allowed."""
    scenario, car = result.scenario, car_of(result.scenario)
    assert not [name for name, column in result.items() if not np.isfinite(column).all()]
    sizes = ("fz_", "pressure_", "torque_", "fx_peak_", "rebound_force_", "bump_force_", "pumped_volume")
    sizes += ("pedal_travel", "regenerated_energy", "hydraulics.volume_", "hydraulics.displaced")
    assert not [name for name in result if name.startswith(sizes) and result[name].min() < 0]
    assert fluid_error(result) < FLUID_TOLERANCE

    held, gained, lost = energies(result, car)
    error, changed = energy_error(result, held, gained, lost)
    allowed = ENERGY_TOLERANCE * changed + LEAST_ENERGY
    assert error < allowed

    if not scenario["phases"] and scenario["road.grade"] == 0:
        _check_no_gain(result, car, held["motion"] + held["wheels"] + held.get("rotor", 0))
        if result["time"][-1] != MAX_TIME and not any(key.startswith("faults.") for key in scenario.given):
            _check_rest(result)
    return float(error / allowed)


def _rise(values):
    """The most by which values exceed an earlier one."""
    return (values - np.minimum.accumulate(values)).max(initial=0)


def _check_no_gain(result, car, kinetic_energy):
    speed = result["speed"]
    assert speed.max() <= speed[0] * (1 + 1e-9)
    # In a spin, yaw may turn into speed; near rest, the body swings back on its springs. Before either, nothing does.
    assert _rise(speed[np.logical_and.accumulate((speed > 1) & (np.abs(result["sideslip"]) < 0.5))]) < 0.01

    # Throughout, the kinetic energy gains no more than the body has stored by leaning, against a force of 1 g.
    body = car["vehicle"].as_model()
    body.settle()
    lean = body.laden_height * (np.ptp(result["pitch"]) + np.ptp(result["roll"]))
    assert _rise(kinetic_energy) <= body.laden_mass * 9.81 * lean


def _check_rest(result):
    # Standstill is the first speed below 0.01 m/s or, before that, the moment when the body begins to swing back.
    stopped = np.abs(result["time"] - (result["time"][-1] - HOLD)).argmin()
    assert result["speed"][: stopped - 2].min() >= 0.01
    assert result["speed"][stopped] < 0.01 or result["speed"][stopped - 2 : stopped + 1].min() < ROCKING
    last = result["time"] > result["time"][-1] - 0.5
    assert result["speed"][last].max() < 0.002
    assert np.abs(result["yaw_rate"][last]).max() < 0.002
    assert not any(result[f"omega_{wheel}"][last].any() for wheel in WHEELS)
    assert np.hypot(*(result[axis][-1] - result[axis][stopped] for axis in "xy")) < 0.1


def _spread(dice, low, high):
    """Evenly over the decades."""
    return low * (high / low) ** dice.random()


def _car(dice):
    preset = dice.choice(sorted(VEHICLES))
    return {
        "vehicle.preset": preset,
        "vehicle.payload": FULL_LOAD[preset] * dice.choice([0, dice.random(), dice.random(), 1]),
        "vehicle.payload_position": dice.uniform(0.3, 1.1),
        "vehicle.gear": dice.choice([0, dice.randint(1, 5)]),
    }


def _valve(dice):
    keys = {"valve.type": dice.choice(valve.TYPES)}
    if dice.random() < 0.5:
        keys |= {"valve.knee": dice.uniform(0, 8e6), "valve.slope": dice.random()}
    return keys


def _hydraulics(dice):
    return {
        "hydraulics.actuator": dice.choice(["vacuum", "unassisted", "by_wire"]),
        "hydraulics.split": dice.choice(["front_rear", "diagonal"]),
        "hydraulics.shortest_pulse": dice.choice([0, 0, dice.uniform(0.001, 0.01)]),
    }


def _powertrain(dice, structure):
    keys = {"powertrain.type": structure.powertrain, "vehicle.driven_axle": dice.choice(["front", "rear", "all"])}
    if structure.powertrain == "electric":
        keys["vehicle.gear"] = 0
        keys["powertrain.lift_off_torque"] = dice.choice([0, dice.uniform(0, 1500)])
        keys["powertrain.max_charge_power"] = dice.choice([0, 70e3, dice.uniform(0, 2e5)])
    return keys


def _faults(dice, structure):
    kinds = ["lost_circuit_1", "lost_circuit_2", "lost_booster", "engine_off", "failed_proportioning"]
    kinds += [f"{kind}_{dice.choice(WHEELS)}" for kind in ("stuck_valve", "dead_sensor", "noisy_sensor")]
    kinds += ["stuck_regeneration"] * (structure.powertrain == "electric")
    chosen = dice.sample(kinds, dice.choice([0, 0, 0, 1, 2]))
    keys = {f"faults.{kind}": dice.choice([0, dice.uniform(0, 2)]) for kind in chosen}
    if any(kind.startswith("stuck_valve") for kind in chosen):
        keys["faults.stuck_command"] = dice.choice([-1, 0, 1])
    return keys


def _phases(dice):
    """Short ones, each of which ends after its time."""

    def phase():
        feet = dice.choice(
            [
                {},
                {"pedal_force": _spread(dice, 10, 2000)},
                {"deceleration": dice.uniform(0.5, 10)},
                {"pressure": _spread(dice, 5e5, 1e7)},
                {"throttle": dice.choice([dice.random(), 1])},
                {"speed": dice.uniform(1, 40)},
            ]
        )
        hands = dice.choice(
            [{}, {}, {"steering_wheel": dice.uniform(-3, 3)}, {"sine_with_dwell": dice.uniform(0.3, 4)}]
        )
        lever = dice.choice(
            [{}] * 4 + [{"parking_brake": dice.random()}, {"in_gear": False}] * ("throttle" not in feet)
        )
        return feet | hands | ({} if "speed" in feet else lever) | {"until": {"time": dice.uniform(0.2, 2)}}

    return {"phases": [phase() for _ in range(PHASES)]}


def _brakes(dice, structure):
    keys = {}
    for axle, kind in (("front", structure.front_brakes), ("rear", structure.rear_brakes)):
        keys[f"brakes.{axle}.type"] = kind
        keys[f"brakes.{axle}.initial_temperature"] = dice.choice([brakes.AMBIENT, dice.uniform(250, 1000)])
        if kind == "drum":
            keys[f"brakes.{axle}.layout"] = dice.choice(brakes.LAYOUTS)
    return keys


def _tire(dice):
    mode = dice.choice(tire_law.MODES)
    if mode == "constant":
        return {"tire.preset": dice.choice(sorted(tire_law.PRESETS))}
    return {"tire.file": str(DATA / "sedan.tir")} if mode == "file" and dice.random() < 0.3 else {"tire.mode": mode}


def _road(dice):
    keys = {"road.seed": dice.randrange(1, 10**6)}
    if dice.random() < 0.4:
        keys["road.surface"] = dice.choice(sorted(SURFACES))
    if dice.random() < 0.3:
        keys["road.friction"] = dice.uniform(0.5, 1.3)
    if dice.random() < 0.15:
        keys["road.roughness"] = _spread(dice, 16e-6, 1024e-6)  # ISO 8608 classes A to D
    return keys


def _pedal(dice):
    return dice.choice(
        [
            {},
            {"manoeuvre.pedal_force": _spread(dice, 10, 2000)},
            {"manoeuvre.pressure": _spread(dice, 5e5, 3e7)},
            {"manoeuvre.deceleration": dice.uniform(0.5, 12)},
        ]
    )


def _turn(dice, scenario):
    """A circle that the car can hold on its road, with its tires."""
    # A tire preset includes its surface. On ice as well, it would grip too little to keep a wheel rolling.
    is_preset = scenario["tire.mode"] == "constant"
    surface = "dry" if is_preset else scenario["road.surface"]
    grip = (scenario["tire.d"] if is_preset else 1) * SURFACES[surface] * scenario["road.friction"]
    lateral = dice.uniform(0.1, 0.55) * 9.81 * min(grip, 1)
    return {
        "road.surface": surface,
        "manoeuvre.radius": min(max(scenario["manoeuvre.speed"] ** 2 / lateral, 10), 1e5),
        "manoeuvre.direction": dice.choice(["left", "right"]),
        "driver.steering": dice.choice(["hold", "follow"]),
    }
