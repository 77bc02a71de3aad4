"""The speed estimator as a user's controller calls it: on made-up signals with a known speed, and in the car."""

from importlib.resources import files

import numpy as np
import pytest

import brakebench as bb

DT, RADIUS = 0.005, 0.3
STARTER = files("brakebench") / "data" / "starters" / "my_abs.py"


def feed(estimator, treads, command=(1.0,) * 4, **measured):
    ecu = bb.Controller(wheel_radius=RADIUS, **measured)
    ecu.wheel_speed, ecu.command = [tread / RADIUS for tread in treads], list(command)
    estimator.update(ecu, DT)


def test_rolling_wheels_give_the_speed_at_once():
    estimator = bb.SpeedEstimator()
    feed(estimator, [20] * 4)
    assert estimator.speed == pytest.approx(20)
    assert estimator.slip == pytest.approx([0] * 4)


def test_a_turn_is_not_taken_for_slip():
    speed, yaw_rate, track, wheelbase = 15, 0.4, 1.5, 2.6
    steer = np.arctan(wheelbase * yaw_rate / speed)
    rear = [speed - yaw_rate * track / 2, speed + yaw_rate * track / 2]
    front = [np.cos(steer) * forwards + np.sin(steer) * wheelbase * yaw_rate for forwards in rear]
    estimator = bb.SpeedEstimator(track=track)
    for _ in range(200):
        feed(estimator, front + rear, yaw_rate=yaw_rate, steer=steer, ay=speed * yaw_rate)
    assert estimator.speed == pytest.approx(speed, rel=1e-3)
    assert estimator.slip == pytest.approx([0] * 4, abs=1e-3)


def test_with_every_wheel_slipping_the_accelerometer_gives_the_speed():
    estimator, command = bb.SpeedEstimator(pitch_share=0), [1.0] * 4
    for time in np.arange(0, 2, DT):
        speed, slip = 30 - 8 * time, -min(time, 0.15)
        feed(estimator, [speed * (1 + slip)] * 4, command, ax=-8 * (time > 0), pressure_master=1e7)
        command = [1.0 if time < 0.05 else 0.0] * 4
    assert estimator.speed == pytest.approx(speed, rel=0.01)
    assert estimator.deceleration == pytest.approx(8, rel=0.01)
    assert estimator.slip == pytest.approx([-0.15] * 4, abs=0.01)


def test_released_rear_wheels_take_turns_and_reveal_the_offset_of_the_accelerometer():
    estimator, command, slip, releases = bb.SpeedEstimator(pitch_share=0), [1.0] * 4, np.zeros(4), []
    for time in np.arange(0, 15, DT):
        speed, before = 25 - time, list(estimator.released)
        feed(estimator, speed * (1 + slip), command, ax=-1.2, pressure_master=1e6)  # alone, it would be 3 m/s out
        command = estimator.supervise([1.0 if pressure < 8e5 else 0.0 for pressure in estimator.brakes.pressure])
        slip += 0.3 * (-0.05 * np.maximum(np.array(estimator.brakes.pressure) - 5e4, 0) / 8e5 - slip)  # a linear tire
        releases += [wheel for wheel in range(4) if estimator.released[wheel] > before[wheel]]
        assert all(command[wheel] == -1 for wheel in range(4) if estimator.released[wheel])
    assert releases[:3] == [2, 3, 2]
    assert estimator.speed == pytest.approx(speed, rel=0.02)
    assert estimator.deceleration == pytest.approx(1, abs=0.03)


def test_supervise_passes_commands_on_but_not_near_rest_or_after_a_fault():
    wanted, moving, crawling = [-1.0, 0.0, 0.5, 1.0], bb.SpeedEstimator(), bb.SpeedEstimator()
    feed(crawling, [1] * 4)
    assert crawling.supervise(wanted) == [1] * 4
    feed(moving, [20] * 4)
    assert moving.supervise(wanted) == wanted
    for treads in ([20, 0, 20, 20], [20] * 4):  # the fault stands when the signal comes back
        feed(moving, treads)
        assert moving.monitor.fault == 1
        assert moving.supervise(wanted) == [1] * 4


@pytest.mark.parametrize("scenario", ["dry", "snow", "turn"])
def test_in_a_users_controller_it_follows_the_true_speed(scenario, tmp_path):
    script, log = tmp_path / "logged.py", tmp_path / "speeds.txt"
    logging = f"        with open({str(log)!r}, 'a') as log:\n            print(self.estimator.speed, file=log)\n"
    script.write_text(STARTER.read_text(encoding="utf-8") + logging, encoding="utf-8")
    result = bb.run(scenario, script)
    true = result["speed"][:-1:5]
    moving = true > 15 / 3.6
    assert np.loadtxt(log)[-len(true) :][moving] == pytest.approx(true[moving], rel=0.03, abs=0.3)
    assert result.metrics["first_lock"] is None


def test_spinning_driven_wheels_do_not_raise_the_estimate():
    estimator = bb.SpeedEstimator(pitch_share=0)
    for time in np.arange(0, 2, DT):
        speed = 10 + 2 * time
        feed(estimator, [speed * (1 + min(time, 0.3))] * 2 + [speed] * 2, ax=2)
    assert estimator.speed == pytest.approx(speed, rel=0.01)


@pytest.mark.parametrize("gravity", [-2, 2])
def test_most_of_a_grade_is_learned_while_the_car_rolls(gravity):
    estimator = bb.SpeedEstimator()
    for time in np.arange(0, 3, DT):
        feed(estimator, [20 + gravity * time] * 4)  # the accelerometer of a coasting car feels no grade
    assert estimator.deceleration == pytest.approx(-gravity, rel=0.2)
