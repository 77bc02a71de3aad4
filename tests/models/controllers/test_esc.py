"""Stability control holds a car that would slide, leaves ordinary driving alone, and gives up when a sensor fails."""

import math

import numpy as np
import pytest

import brakebench as bb
from brakebench.car.controller import nominal_understeer
from brakebench.car.vehicle import VEHICLES
from brakebench.models.controllers.esc import Esc
from brakebench.models.controllers.pump_model import PumpModel
from brakebench.models.kit.declarations import NEVER
from brakebench.studies.regulations.sine_with_dwell import lateral_displacement, yaw_rate_ratio

BENCH = {"hydraulics.shortest_pulse": 0.002, "simulation.record": ["controller.*"]}
COMPACT = {"vehicle.preset": "compact", **BENCH}
TAIL_HAPPY = {**COMPACT, "tire.rear.tir.lmux": 0.9, "tire.rear.tir.lmuy": 0.9}

pytestmark = pytest.mark.filterwarnings("ignore:The car spun")


def drive(controller, case, speed, time=4, /, **phase):
    phases = [{**phase, "until": {"time": time}}]
    return bb.run("sine_with_dwell", controller, {**case, "manoeuvre.speed": speed / 3.6, "phases": phases})


def steered(controller, case, degrees):
    return bb.run("sine_with_dwell", controller, {**case, "phases.steer.sine_with_dwell": math.radians(degrees)})


def assert_settles(result):
    """By the limits of FMVSS 126."""
    assert abs(yaw_rate_ratio(result, 1)) < 0.35
    assert abs(yaw_rate_ratio(result, 1.75)) < 0.2


def turn_to(degrees):
    return [[0, 0], [0.5, math.radians(degrees)]]


def sideslip(result):
    return math.degrees(result.metrics["max_sideslip"])


def acts(result):
    return (result["controller.pressure_request"] > 0) | (result["controller.drive_torque_limit"] < NEVER)


def speed_error(result):
    return np.abs(result["reference_speed"] - result["speed"] * np.cos(result["sideslip"]))[100:].max()


@pytest.mark.parametrize("degrees", [150, -270])
def test_a_compact_with_less_rear_grip_spins_without_esc_and_meets_fmvss_126_with_it(degrees):
    without, fitted = (steered(controller, TAIL_HAPPY, degrees) for controller in ("none", "esc"))
    assert sideslip(without) > 90
    assert yaw_rate_ratio(without, 1, failing=0.35) > 0.35
    assert_settles(fitted)
    assert lateral_displacement(fitted, 1.07) > 1.83
    assert sideslip(fitted) < 10
    assert speed_error(fitted) < 0.3
    assert np.degrees(np.abs(fitted["controller.sideslip_angle"] - fitted["sideslip"])).max() < 2


@pytest.mark.parametrize(
    "case",
    [{"vehicle.preset": car} for car in ("sedan", "hatchback", "van")]
    + [{**COMPACT, "road.surface": surface} for surface in ("wet", "snow")]
    + [{**TAIL_HAPPY, "controller.period": 0.01, "sensors.noise": 3}],
    ids=str,
)
def test_other_cars_and_roads_settle_too(case):
    assert_settles(steered("esc", case, 220))


def test_oversteer_brakes_the_outer_front_wheel_alone():
    result = steered("esc", TAIL_HAPPY, 270)
    row = np.argmax(result["pressure_fl"])
    assert result["yaw_rate"][row] < 0
    assert result["pressure_fl"][row] > 30e5
    assert max(result[f"pressure_{wheel}"][row] for wheel in ("fr", "rl", "rr")) < 3e5
    assert result.metrics["first_lock"] is None


@pytest.mark.parametrize("speed", [20, 60])
def test_understeer_brakes_the_inner_rear_wheel_and_tightens_the_turn(speed):
    case = {**COMPACT, "road.surface": "snow"}
    without, fitted = (drive(controller, case, speed, steering_wheel=turn_to(270)) for controller in ("none", "esc"))
    assert fitted["pressure_rl"].max() > 5e5
    assert fitted["pressure_rr"].max() < 3e5
    assert fitted["yaw"][-1] > 1.03 * without["yaw"][-1]
    assert sideslip(fitted) < 10


def test_it_holds_a_swerve_under_abs():
    case, pedal = {**TAIL_HAPPY, "road.surface": "snow"}, [[0, 0], [0.8, 0], [0.95, 500]]
    result = drive("esc", case, 90, 5, sine_with_dwell=2.5, pedal_force=pedal)
    assert (result["controller.braking_oversteer"][result["pressure_master"] > 50e5] != 0).any()
    assert sideslip(result) < 12
    assert result.metrics["longest_lock"] < 0.1


@pytest.mark.slow
def test_the_motor_does_not_regenerate_while_a_wheel_is_braked_singly():
    result = steered("esc", {"vehicle.preset": "electric_suv", "powertrain.lift_off_torque": 600, **BENCH}, 200)
    assert result["controller.motor_torque_request"].min() == 0
    assert result["motor_torque"][np.argmax(result["pressure_fl"])] > -60 > -500 > result["motor_torque"].min()


@pytest.mark.parametrize("axle", ["front", "rear", "all"])
def test_the_torque_limit_ends_wheel_spin_and_the_speed_estimate_holds(axle):
    case = {**COMPACT, "road.surface": "snow", "vehicle.driven_axle": axle}
    without, fitted = (drive(controller, case, 36, 6, throttle=1) for controller in ("none", "esc"))
    spin, held = (max(result[f"slip_{wheel}"][3000:].max() for wheel in bb.WHEELS) for result in (without, fitted))
    assert held < 0.25 < 1 < spin
    assert fitted["speed"][-1] > without["speed"][-1]
    assert speed_error(fitted) < 0.5


def test_full_throttle_in_a_wet_turn_does_not_spin_a_rear_drive_car():
    case, phase = {"road.surface": "wet"}, {"throttle": 1, "steering_wheel": turn_to(90)}
    assert sideslip(drive("esc", case, 43, **phase)) < 5 < 45 < sideslip(drive("none", case, 43, **phase))


@pytest.mark.parametrize(
    "speed", [pytest.param(30, marks=pytest.mark.slow), 80, pytest.param(130, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize(
    "car", [pytest.param(car, marks=() if car == "compact" else pytest.mark.slow) for car in VEHICLES]
)
def test_it_never_acts_in_ordinary_driving(car, speed):
    empty = bb.load_scenario("dry", "none", {"vehicle.preset": car})
    per_curvature = empty["vehicle.wheelbase"] + nominal_understeer(empty) * (speed / 3.6) ** 2
    angle = 2.8 / (speed / 3.6) ** 2 * per_curvature * empty["vehicle.steering_ratio"]  # for about 0.3 g
    lane_change = [[step / 5, angle * math.sin(math.tau * step / 10)] for step in range(11)]
    for case, phase in (
        ({}, {"steering_wheel": lane_change}),
        ({"vehicle.payload": 400, "road.roughness": 64e-6}, {"steering_wheel": lane_change}),
        ({"road.grade": -0.08}, {"steering_wheel": [[0, 0], [1, angle]], "speed": speed / 3.6}),
        ({"vehicle.payload": 400}, {"steering_wheel": [[0, 0], [1, angle / 2]], "deceleration": 1.5}),
        ({"road.surface": "wet"}, {"steering_wheel": [[0, 0], [1, angle / 3]], "throttle": 0.3}),
    ):
        result = drive("esc", {"vehicle.preset": car, **BENCH, **case}, speed, 3, **phase)
        ordinary = np.maximum.accumulate(np.hypot(result["ax"], result["ay"])) < 0.4 * 9.81
        assert ordinary[:2000].all()
        assert not acts(result)[ordinary].any()
        assert not result["controller.motion_fault"].any()


@pytest.mark.parametrize("scenario", ["dry", "snow", "jump_down"])
def test_a_straight_stop_is_that_of_adaptive(scenario):
    assert bb.run(scenario, "esc", COMPACT).metrics == bb.run(scenario, "adaptive", COMPACT).metrics


@pytest.mark.parametrize(
    "fault",
    [
        {"faults.dead_sensor_fl": 0.5},
        {"faults.noisy_sensor_rr": 0.5},
        {"sensors.yaw_rate_noise": 0.2},
        {"sensors.steer_noise": 0.05},
        {"sensors.acceleration_noise": 5},
    ],
    ids=str,
)
def test_after_a_sensor_fault_it_asks_for_nothing(fault):
    result = steered("esc", COMPACT | fault, 150)
    assert not acts(result)[result["time"] > 0.7].any()
    assert max(result[f"pressure_{wheel}"].max() for wheel in bb.WHEELS) < 3e5


def on_a_circle(yaw_rate, time, /, **wrong):
    """A controller that has been fed the signals of a neutral car at 20 m/s, but for the wrong ones."""
    esc, most = Esc(nominal_understeer=0), 0.0
    esc.initialise()
    true = {"yaw_rate": yaw_rate, "ay": 20 * yaw_rate, "steer": esc.wheelbase * yaw_rate / 20}
    esc.wheel_speed = [(20 + side * 0.75 * yaw_rate) / esc.wheel_radius for side in (-1, 1, -1, 1)]
    for name, value in (true | wrong).items():
        setattr(esc, name, value)
    for _ in range(round(time / esc.period)):
        esc.step(esc.period)
        most = max(most, esc.pressure_request)
    return esc, most


@pytest.mark.parametrize("wrong", [{}, {"yaw_rate": 0}, {"yaw_rate": -0.15}, {"yaw_rate": 0.5}, {"ay": 0}], ids=str)
def test_a_signal_that_the_others_contradict_is_a_fault_and_is_never_acted_on(wrong):
    esc, most = on_a_circle(0.15, 1, **wrong)
    assert (esc.motion.fault, most) == (bool(wrong), 0)


def test_offsets_are_learned_while_the_car_runs_straight():
    esc, most = on_a_circle(0, 6, yaw_rate=0.03, ay=0.5, steer=0.02)
    assert (esc.motion.fault, most) == (0, 0)
    assert esc.motion.offsets == pytest.approx([0.03, 0.5, 0.02], rel=0.03)


def test_the_pump_model_rises_at_the_pumps_rate_and_keeps_the_other_wheels_free():
    brakes, pressures = PumpModel(slack=0), []
    for _ in range(20):
        brakes.add([100e5, 0, 0, 0])
        commands = [brakes.command_for(wheel, NEVER, 0.005) for wheel in range(4)]
        brakes.update(commands, 0.0, 0.005)
        pressures.append(brakes.pressure[0])
    assert (brakes.request, commands) == (100e5, [1, -1, -1, -1])
    assert pressures == pytest.approx(brakes.pump_rate * 0.005 * np.arange(1, 21))
    assert max(brakes.pressure[1:]) < 1e5


@pytest.mark.parametrize("car", ["sedan", "hatchback", "van"])
def test_full_braking_in_a_swerve_goes_on_although_a_rear_wheel_lifts(car):
    swerve = {"sine_with_dwell": 2.5, "pedal_force": [[0, 0], [0.8, 0], [0.95, 500]]}
    ours, plain = (drive(each, {**BENCH, "vehicle.preset": car}, 90, 5, **swerve) for each in ("esc", "adaptive"))
    assert min(ours["fz_rl"].min(), ours["fz_rr"].min()) == 0
    assert ours.metrics["stopping_distance"] < 1.2 * plain.metrics["stopping_distance"]
