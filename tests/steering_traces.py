"""Steering manoeuvres drawn from formulas, whose figures are known."""

import math

import numpy as np

START, OMEGA = 2.0, math.tau * 0.7
END = START + 1 / 0.7 + 0.5
RATIOS = 0.3, -0.1


def bell(time, middle, width):
    return np.exp(-(((time - middle) / width) ** 2) / 2)


def displacement(since):
    """The double integral of 4·(1 − cos 4t) over 1.07 s, from rest at `since`."""
    return 2 * 1.07**2 + (math.cos(4 * (since + 1.07)) - math.cos(4 * since)) / 4 + 1.07 * math.sin(4 * since)


def sine_with_dwell(degrees, ratios=RATIOS):
    time, way = np.arange(0, 7, 0.001), np.sign(degrees)
    since = time - START
    shape = np.select(
        [since < 0, since < 0.75 / 0.7, since < 0.75 / 0.7 + 0.5, time < END],
        [0, np.sin(OMEGA * since), -1, np.sin(OMEGA * (since - 0.5))],
    )
    later = sum(ratio * bell(time, END + delay, 0.18) for ratio, delay in zip(ratios, (1, 1.75), strict=True))
    return {
        "time": time,
        "speed": np.full_like(time, 80 / 3.6),
        "steering_wheel": math.radians(degrees) * shape,
        "yaw_rate": way * (0.7 * bell(since, 0.5, 0.12) - 0.5 * (bell(since, 1.3, 0.15) + later)),
        "ay": way * 4 * (1 - np.cos(4 * np.clip(since, 0, math.pi / 2))),
    }


def slow_steer(degrees):
    """0.3 g at this angle. The car is linear up to 0.4 g, and the wheel comes back at the same rate."""
    ramp = 2 * abs(degrees) / 13.5
    time = np.arange(0, 2 * (START + ramp), 0.001)
    share = np.interp(time, [START, START + ramp, START + 2 * ramp], [0, 2, 0])
    ay = np.sign(degrees) * 9.81 * np.interp(share, [0, 4 / 3, 2], [0, 0.4, 0.5])
    speed = np.full_like(time, 80 / 3.6)
    return {
        "time": time,
        "speed": speed,
        "steering_wheel": np.radians(degrees * share),
        "yaw_rate": ay / speed,
        "ay": ay,
    }


def measured(run):
    """At about 200 Hz, unevenly, with noise and offsets."""
    random = np.random.default_rng(1)
    time = np.arange(0, run["time"][-1], 0.005)
    time[1:] += random.uniform(-0.0015, 0.0015, len(time) - 1)
    faults = {"speed": (0, 0.05), "steering_wheel": (0.06, 0.001), "yaw_rate": (-0.03, 0.005), "ay": (0.3, 0.08)}
    return {"time": time} | {
        name: np.interp(time, run["time"], run[name]) + random.normal(*fault, len(time))
        for name, fault in faults.items()
    }
