"""EBD, split friction, changes of surface and failures, with `adaptive` and valves whose shortest pulse is 2 ms."""

import math

import numpy as np
import pytest

import brakebench as bb

CARS = ("sedan", "hatchback", "van", "compact", "electric_suv")
NO_VALVE, GRIPPY = {"valve.type": "none"}, {"tire.tir.lmux": 1.4}
KM_H = 1 / 3.6

pytestmark = pytest.mark.filterwarnings("ignore:The (car spun|wheels left)")  # as it does with locked wheels


def run(scenario, case, controller="adaptive"):
    return bb.run(scenario, controller, {"hydraulics.shortest_pulse": 0.002, **case})


def distance(scenario, case, controller="adaptive"):
    return run(scenario, case, controller).metrics["stopping_distance"]


def slip(result, axle):
    """Of the axle's wheel that slips more, as a positive number, above 30 km/h."""
    return -np.minimum(result[f"slip_{axle}l"], result[f"slip_{axle}r"])[result["speed"] > 30 * KM_H]


@pytest.mark.parametrize(
    ("scenario", "case"),
    [
        ("dry", {"manoeuvre.deceleration": 8}),
        ("wet", {"manoeuvre.deceleration": 6, "vehicle.preset": "van"}),
        ("turn", {"manoeuvre.deceleration": 4}),
    ],
    ids=str,
)
def test_without_a_valve_the_rear_slips_no_more_than_the_front_in_partial_braking(scenario, case):
    with_ebd, without = (run(scenario, NO_VALVE | case, controller) for controller in ("adaptive", "none"))
    assert (slip(without, "r") - slip(without, "f"))[1200:].mean() > 0.01
    lead = (slip(with_ebd, "r") - slip(with_ebd, "f"))[1200:]
    assert lead.mean() < 0.002
    assert lead.max() < 0.015


@pytest.mark.parametrize("payload", [0, 500])
def test_the_valves_rest_while_the_front_leads(payload):
    result = run("dry", {"vehicle.preset": "compact", "vehicle.payload": payload, "manoeuvre.deceleration": 5})
    moving = result["speed"] > 15 * KM_H
    assert all((result[f"command_{wheel}"][moving] == 1).all() for wheel in bb.WHEELS)


@pytest.mark.parametrize("case", [{}, NO_VALVE], ids=str)
def test_in_a_full_stop_the_rear_neither_dives_nor_is_released(case):
    result = run("dry", case)
    assert slip(result, "r").max() < 2 * 0.15  # twice the tire's peak slip
    developed = (result["time"] > 0.3) & (result["speed"] > 15 * KM_H)
    assert min(result["pressure_rl"][developed].min(), result["pressure_rr"][developed].min()) > 8e5


@pytest.mark.parametrize("car", ["sedan", "van", "compact"])
def test_with_a_circuit_lost_the_remaining_brakes_are_not_held_back(car):
    case = {"vehicle.preset": car, "faults.lost_circuit_1": 0}
    assert distance("dry", case) < 1.08 * distance("dry", case, "ideal")


@pytest.mark.parametrize("fault", ["dead_sensor_fl", "dead_sensor_rl", "noisy_sensor_rr"])
@pytest.mark.parametrize("surface", ["dry", "snow"])
def test_after_a_sensor_fault_the_front_locks_and_the_rear_keeps_turning(surface, fault):
    stop = run(surface, NO_VALVE | {f"faults.{fault}": 0}).metrics
    assert stop["first_lock"] == "front"
    assert stop["lock_time_rear"] is None
    assert stop["stopping_distance"] < 1.1 * distance(surface, NO_VALVE, "none")


@pytest.mark.slow
@pytest.mark.parametrize("tire", [{}, GRIPPY], ids=["usual", "grippy"])
@pytest.mark.parametrize("speed", [50, 130])
@pytest.mark.parametrize("car", CARS)
def test_on_split_friction_the_driver_holds_the_car(car, speed, tire):
    result = run("split", {"vehicle.preset": car, "manoeuvre.speed": speed * KM_H, **tire})
    assert result.metrics["max_sideslip"] < math.radians(5)
    assert np.abs(result["steering_wheel"][result["speed"] > 15 * KM_H]).max() < math.radians(120)
    assert result.metrics["longest_lock"] < 0.3


@pytest.mark.parametrize("car", CARS)
def test_on_split_friction_it_is_shorter_than_locked_wheels(car):
    assert distance("split", {"vehicle.preset": car}) < distance("split", {"vehicle.preset": car}, "none")


@pytest.mark.parametrize(("car", "payload"), [("sedan", 460), ("van", 900), ("compact", 500)])
def test_the_laden_car_uses_split_friction_as_r13h_asks_and_stays_on_the_boundary(car, payload):
    result, low, high = run("split", {"vehicle.preset": car, "vehicle.payload": payload}), 0.19, 1.17
    start, end = (result["time"][np.argmax(result["speed"] < speed * KM_H)] for speed in (40, 20))
    assert 20 * KM_H / (end - start) / 9.81 > 0.75 * (4 * low + high) / 5
    assert result.metrics["first_lock"] is None
    assert np.ptp(result["friction_fl"]) == np.ptp(result["friction_rr"]) == 0


def test_the_yaw_limit_costs_nothing_on_an_even_road():
    assert distance("wet", {}) == pytest.approx(distance("wet", {"controller.yaw.ratio": 100}), rel=0.01)


@pytest.mark.parametrize("case", [{}, {"road.surface": "wet", **NO_VALVE}, {"vehicle.preset": "van"}], ids=str)
def test_a_full_stop_in_a_turn_is_stable_and_short(case):
    stop = run("turn", case).metrics
    assert stop["max_sideslip"] < math.radians(4)
    assert stop["stopping_distance"] < 1.05 * distance("turn", case, "ideal")


@pytest.mark.parametrize("car", CARS)
def test_the_deceleration_follows_a_rise_of_grip_within_350_ms(car):
    result, dry = run("jump_up", {"vehicle.preset": car}), run("dry", {"vehicle.preset": car})
    jump = np.flatnonzero(np.diff(result["friction_fl"]))[0] + 1
    assert -result["ax"][jump - 50 : jump].mean() < 0.3 * dry.metrics["mfdd"]
    means = np.convolve(-result["ax"][jump : jump + 375], np.ones(50) / 50, "valid")  # the last is centred on 350 ms
    assert means.max() > 0.8 * dry.metrics["mfdd"]


@pytest.mark.parametrize("jump", [15, 20, 25, 30])
def test_a_drop_of_grip_locks_no_wheel_for_long_and_does_not_spoil_the_speed(jump):
    result = run("jump_down", {"vehicle.preset": "van", "vehicle.payload": 900, "road.jump_distance": jump})
    assert result.metrics["longest_lock"] < 0.35
    assert np.abs(result["reference_speed"] - result["speed"])[10:].max() < 1.5
