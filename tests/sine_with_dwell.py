"""The series and the three criteria of FMVSS 126, without its filters, which noiseless signals do not need."""

import math
from typing import NamedTuple

import numpy as np

import brakebench as bb

START, OMEGA, DWELL = 1.0, math.tau * 0.7, 0.5
REVERSAL, END = START + math.pi / OMEGA, START + math.tau / OMEGA + DWELL


class Criteria(NamedTuple):
    early: float  # yaw rate 1 s after the steering has ended, over its peak; at most 0.35
    late: float  # likewise after 1.75 s; at most 0.2
    displacement: float  # m, 1.07 s after the steering began; at least 1.83 from an amplitude of 5 A on


def steered(controller, case, degrees):
    return bb.run("sine_with_dwell", controller, {**case, "phases.steer.sine_with_dwell": math.radians(degrees)})


def criteria(result, degrees):
    time, way = result["time"], math.copysign(1, degrees)
    rate = -way * result["yaw_rate"]
    is_peak = (time[:-1] > REVERSAL) & (rate[:-1] > 0) & (rate[:-1] > rate[1:])
    peak = rate[np.argmax(is_peak)] if is_peak.any() else rate.max()
    judged = START + math.asin(5 / abs(degrees)) / OMEGA + 1.07
    during = (time >= judged - 1.07) & (time <= judged)
    displacement = np.trapezoid(way * result["ay"][during] * (judged - time[during]), time[during])
    return Criteria(*(np.interp(END + delay, time, rate) / peak for delay in (1, 1.75)), displacement)


def angle_for_0_3_g(controller, case):
    """The regulation's A, in degrees, from a slowly increasing steer at 80 km/h."""
    ramp = {"speed": "80 km/h", "steering_wheel": [[0, 0], [4, "54 deg"]], "until": {"time": 4}}
    result = bb.run("sine_with_dwell", controller, {**case, "phases": [ramp]})
    ay = result["ay"] / 9.81
    window = (ay > 0.1) & (np.maximum.accumulate(ay) < 0.375)
    return math.degrees(np.polyval(np.polyfit(ay[window], result["steering_wheel"][window], 1), 0.3))


def series(controller, case):
    """The largest sizes of the two ratios, and the least displacement that counts, in both directions."""
    angle = angle_for_0_3_g(controller, case)
    final = min(max(6.5 * angle, 270), 300)
    amplitudes = [way * each for each in (*np.arange(1.5 * angle, final, angle / 2), final) for way in (1, -1)]
    early, late, displacement = np.abs([criteria(steered(controller, case, each), each) for each in amplitudes]).T
    return Criteria(early.max(), late.max(), displacement[np.abs(amplitudes) >= 4.99 * angle].min())


def passes(found):
    return abs(found.early) <= 0.35 and abs(found.late) <= 0.2 and found.displacement >= 1.83
