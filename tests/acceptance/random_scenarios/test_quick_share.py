"""The first of the random scenarios, and that the draw and the check are worth trusting."""

import numpy as np
import pytest
from conservation import RECORD
from random_cars import BRAKES, HOLD, check, draw, seeds

import brakebench as bb
from brakebench.car.vehicle import VEHICLES
from brakebench.models.brakes import friction as brakes
from brakebench.models.brakes import valve
from brakebench.models.controllers.catalogue import CONTROLLERS
from brakebench.models.road.road import SURFACES
from brakebench.models.tire import law as tire_law
from brakebench.studies.single_stops import built_in_stops

SEEDS = range(60)


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(0, len(SEEDS)))
def test_a_random_car_stays_physical(seed):
    check(bb.run(*draw(seed)))


def test_the_share_has_every_kind_of_part():
    draws = [draw(seed) for seed in SEEDS]
    scenarios = [bb.load_scenario(*drawn) for drawn in draws]
    assert {name for name, _, _ in draws} == set(built_in_stops())
    for key, kinds in {
        "controller.name": CONTROLLERS,
        "vehicle.preset": VEHICLES,
        "valve.type": valve.TYPES,
        "brakes.front.type": BRAKES,
        "powertrain.type": ("engine", "electric"),
        "hydraulics.actuator": ("vacuum", "unassisted", "by_wire"),
        "tire.mode": tire_law.MODES,
        "road.surface": SURFACES,
    }.items():
        assert {scenario[key] for scenario in scenarios} == set(kinds)
    assert {keys.get("brakes.rear.layout") for _, _, keys in draws} == {None, *brakes.LAYOUTS}
    speeds = [scenario["manoeuvre.speed"] for scenario in scenarios]
    assert min(speeds) < 1.5
    assert max(speeds) > 59


@pytest.fixture(scope="module")
def sound():
    result = bb.run(overrides={"simulation.hold": HOLD, "simulation.record": RECORD})
    check(result)
    return result


@pytest.mark.parametrize(
    ("signal", "row", "change"),
    [
        ("ay", 100, np.nan),
        ("fz_rl", 100, -1e4),
        ("pressure_rr", 0, -1.0),
        ("speed", 1, 1e-3),
        ("speed", 1500, 0.05),
        ("speed", -2000, 1.5),
        ("omega_fl", 1500, 50.0),
        ("speed", -1, 0.005),
        ("omega_fl", -1, 0.01),
        ("yaw_rate", -1, 0.01),
        ("x", -1, 0.2),
        ("hydraulics.volume_fl", 1500, 1e-9),
        ("torque_fl", slice(1000, 1100), 1000),
    ],
)
def test_the_check_notices_a_spoilt_signal(sound, signal, row, change):
    column = sound[signal].copy()
    column[row] += change
    with pytest.raises(AssertionError):
        check(bb.Result({**sound, signal: column}, sound.units, sound.metrics, sound.scenario))
