"""Every scenario key, in each of several cars, changes a signal or is named in a warning."""

import warnings
from fnmatch import fnmatch

import numpy as np
import pytest

import brakebench as bb
from brakebench.car.key_types import Choice, Number, Numbers
from brakebench.models.kit.declarations import NEVER
from brakebench.scenario import load_scenario

# A short, hard stop in a turn and over bumps, so that as much as can act does.
EVENTFUL = {
    "manoeuvre.speed": 12,
    "manoeuvre.radius": 60,
    "simulation.max_time": 3,
    "road.bump_height": 0.03,
    "road.bump_distance": 3,
    "rebound_stop.clearance": 0.01,
    "bump_stop.clearance": 0.01,
    "brakes.initial_temperature": 600,
}
CARS = {
    "sedan": {"simulation.hold": 0.3},  # it stands for a while, so that its tires can stick
    "laden van with drums": {
        "vehicle": {"preset": "van", "payload": 400, "gear": 2},
        "brakes.type": "drum",
        "valve.type": "load_sensing",
        "tire.preset": "wet",
        "road.roughness": 64e-6,
        "controller.name": "slip_pi",
        "simulation.hold": 0.3,
    },
    "sedan by wire": {
        "hydraulics": {"actuator": "by_wire", "split": "diagonal", "shortest_pulse": 0.004},
        "faults": {"lost_booster": 0.8, "failed_proportioning": 0.5, "lost_circuit_2": 1.2},
        "valve.failed_knee": 1e6,
    },
    "electric sedan": {
        "vehicle.driven_axle": "all",
        "powertrain": {"type": "electric", "lift_off_torque": 300, "max_charge_power": 45e3},
        "brakes.type": "electromechanical",
    },
    "hatchback without ABS": {
        "vehicle.preset": "hatchback",
        "valve.type": "inertia",
        "tire.mode": "load_dependent",
        "driver.steering": "hold",
        "controller.name": "none",
        "sensors.noise": 0,
    },
}
# Keys that are active, but that these stops do not bring to act.
EXCEPTIONS = {
    "vehicle.max_mass": "a rating, which is heard of only when the payload passes it",
    "faults.engine_off": "the first application still has the whole vacuum reserve",
    "hydraulics.end_stop": "these cars have stroke to spare",
    "controller.estimator.monitor.*": "limits that only a failing sensor passes",
    "controller.estimator.*release*": "a wheel is released for the speed estimate only in a long stop",
    "controller.estimator.spin_time": "no wheel is driven",
    "controller.estimator.idle_slip": "it acts on a lost circuit, under a hard pedal",
}
# The environment's agent, or an added subsystem, can work the valves of a car whose own controller is `none`.
WITHOUT_ABS = (
    "controller.period", "controller.wheel_radius", "hydraulics.valve_lag", "hydraulics.*.outlet_diameter",
    "hydraulics.*.accumulator_*", "hydraulics.*.pump_flow", "hydraulics.shortest_pulse",
)  # fmt: skip


def other_values(key, value):
    """Values to try, the nearest first. Keys that take a file or a table have no value to derive."""
    if isinstance(key, Choice):
        return [choice for choice in key.choices if choice != value]
    if isinstance(key, Numbers):
        return [[0.9 * entry for entry in value]]
    if not isinstance(key, Number):
        return []
    low, high = key.variable.minimum, key.variable.maximum
    if value is not None and value >= NEVER:
        return [0.3]
    start = value or 0
    near = [start + 1, start - 1] if key.variable.integer else [0.8 * start, 1.25 * start] if start else [0.01, 0.3]
    far = [start / 10, 2 * start, low, high]
    tried = dict.fromkeys(each for each in (*near, *far) if each is not None and each != value)
    return [each for each in tried if not key.variable.validation_error(each)]


def is_heard(prepared, before, name, values):
    """Whether one of the values changes a signal or is warned of, or else all of them are refused."""
    refused = 0
    for value in values:
        try:
            after = prepared.run({name: value})
        except bb.InputError:
            refused += 1
            continue
        except bb.SimulationError:  # the run has changed so much that it fails
            return True
        differs = any(not np.array_equal(before[signal], after[signal], equal_nan=True) for signal in before)
        notes = [note for note in after.warnings if name in note and note not in before.warnings]
        called_idle = any(name in note.partition(" no effect")[0] for note in notes if " no effect" in note)
        assert not (differs and called_idle), notes
        if differs or notes:
            return True
    return refused == len(values)


@pytest.mark.slow
@pytest.mark.parametrize("car", CARS)
def test_every_key_changes_a_signal_or_is_named_in_a_warning(car):
    scenario, silent = load_scenario("dry", None, EVENTFUL).with_values(CARS[car]), []
    excepted = [*EXCEPTIONS, *(WITHOUT_ABS if scenario["controller.name"] == "none" else ())]
    excepted += ["controller.target.soft_tire"] * (car == "laden van with drums")  # its tire is no softer than usual
    with warnings.catch_warnings():
        prepared = bb.prepare(scenario)
        warnings.simplefilter("ignore", bb.BrakebenchWarning)
        before = prepared.run()
        for name, key in scenario.known_keys.items():
            values = other_values(key, scenario[name])
            if values and not any(fnmatch(name, pattern) for pattern in excepted):
                silent += [] if is_heard(prepared, before, name, values) else [name]
    assert not silent, " ".join(silent)
