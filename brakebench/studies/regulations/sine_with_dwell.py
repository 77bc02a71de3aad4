"""The signal processing of FMVSS 126, S7.6 and S7.11, for a simulated run or a measured one.

A run gives `time`, `steering_wheel`, `yaw_rate` and `ay` in SI units. Its samples may be uneven, noisy and offset.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy  # its parts load when they are first used, so other plans do not wait for them

from ...logs.log import Array
from ...models.kit.operations import GRAVITY as G
from .expressions import UndecidedError
from .stops import stretches

Run = Mapping[str, Array]

CUT_OFFS = {"steering_wheel": 10.0, "yaw_rate": 6.0, "ay": 6.0}  # Hz
LEAST_RATE = 40.0  # Hz; four samples to a period of the highest cut-off
ZEROING = 1.0  # s
OMEGA, DWELL = math.tau * 0.7, 0.5
STEERING_TIME = math.tau / OMEGA + DWELL
LIKENESS = 0.98  # the least correlation of a sine with dwell with the prescribed one; one without a dwell has 0.7
BRISK, BRISK_TIME = math.radians(75), 0.2  # a steering rate, and how long it must last to end the zeroing
BEGUN = math.radians(5)
LEAST_PEAK = math.radians(1)  # of the yaw rate; a lower one is noise, or the ringing of the filter
RAMP_RATE = math.radians(13.5)
FITTED = 0.1 * G, 0.375 * G  # the part of a slow steer that gives A


class Steer(NamedTuple):
    """When a manoeuvre was commanded to start and end, and its amplitude or rate, which is positive to the left."""

    start: float
    end: float
    size: float


def filtered(run: Run) -> dict[str, Array]:
    """Evenly sampled, and passed forwards and backwards through Butterworth filters of the 6th order."""
    time = run["time"]
    step = float(np.median(np.diff(time)))
    if step > 1.001 / LEAST_RATE:
        raise UndecidedError(
            f"The run is sampled at {1 / step:.3g} Hz, and the filters need at least {LEAST_RATE:g} Hz."
        )
    if time[-1] - time[0] < ZEROING:
        raise UndecidedError("The run is too short to be filtered.")
    signals = {"time": np.arange(time[0], time[-1] + step / 2, step)}
    for name in CUT_OFFS.keys() & set(run):
        sections = scipy.signal.butter(6, CUT_OFFS[name], fs=1 / step, output="sos")
        even = np.interp(signals["time"], time, run[name])
        signals[name] = scipy.signal.sosfiltfilt(sections, even, padlen=round(0.5 / step))
    return signals


def _zeroed(signals: Run, until: float) -> dict[str, Array]:
    time = signals["time"]
    if time[0] > until - 0.9 * ZEROING:  # the mean of the rate foresees the steering by 0.05 s
        raise UndecidedError(
            f"The {ZEROING:g} s before the steering, on which the channels are zeroed, were not recorded."
        )
    before = (time >= until - ZEROING) & (time <= until)
    return {name: values - (name != "time") * values[before].mean() for name, values in signals.items()}


def _steering_rate(signals: Run, mean_over: float) -> Array:
    step = signals["time"][1] - signals["time"][0]
    return scipy.ndimage.uniform_filter1d(np.gradient(signals["steering_wheel"], step), round(mean_over / step) | 1)


def _reaches(time: Array, values: Array, level: float, after: float) -> float:
    """When the values first rise to a level, between two samples; infinite if they never do."""
    rows = np.flatnonzero((time[1:] > after) & (values[:-1] < level) & (values[1:] >= level))
    return float(np.interp(level, values[rows[0] :][:2], time[rows[0] :][:2])) if rows.size else math.inf


def slow_steers(signals: Run) -> list[Steer]:
    """The ramps at about 13.5°/s that leave straight running, in filtered signals."""
    time, rate, found = signals["time"], _steering_rate(signals, 0.5), []
    for way in (1, -1):
        for first, last in stretches(way * rate > RAMP_RATE / 2):
            if time[last - 1] - time[first] > 1 and abs(signals["ay"][first]) < FITTED[0]:
                usual = float(np.median(rate[first:last]))
                found += [Steer(time[first], time[last - 1], usual)] * (abs(way * usual / RAMP_RATE - 1) < 0.15)
    return sorted(found)


def angle_for_0_3_g(run: Run) -> float:
    """The size of the steering-wheel angle at 0.3 g, to 0.1°, from a line through one slowly increasing steer."""
    signals = filtered(run)
    if not (ramps := slow_steers(signals)):
        raise UndecidedError("The steering wheel does not turn at 13.5°/s from straight running.")
    start, way = ramps[0].start, np.sign(ramps[0].size)
    signals = _zeroed(signals, start)
    time, angle, ay = signals["time"], way * signals["steering_wheel"], way * signals["ay"]
    low, high = (_reaches(time, ay, level, start) for level in FITTED)
    if ay.max() < 0.3 * G:
        raise UndecidedError(f"The slowly increasing steer reaches only {ay.max() / G:.2f} g, and A needs 0.3 g.")
    fitted = (time >= low) & (time <= min(high, ramps[0].end))
    _check_speed(run, time[fitted])
    slope, offset = np.polyfit(angle[fitted], ay[fitted], 1)
    return math.radians(round(math.degrees((0.3 * G - offset) / slope), 1))


def _check_speed(run: Run, times: Array) -> None:
    if "speed" in run and abs((speed := 3.6 * np.interp(times, run["time"], run["speed"]).mean()) - 80) > 2:
        raise UndecidedError(f"The speed is {speed:.1f} km/h, and not within 2 km/h of 80.")


def waveform(time: Array) -> Array:
    """The prescribed steering, of amplitude 1, from time 0."""
    return np.sin(OMEGA * np.clip(time - np.clip(time - 0.75 * math.tau / OMEGA, 0, DWELL), 0, math.tau / OMEGA))


def sines_with_dwell(signals: Run) -> list[Steer]:
    """The places where the filtered steering has the prescribed shape, whatever its size and offset."""
    time, angle = signals["time"], signals["steering_wheel"]
    step, lead = time[1] - time[0], 0.5
    shape = waveform(np.arange(-lead, STEERING_TIME + lead, step))
    if len(time) <= len(shape):
        return []
    shape -= shape.mean()
    sums, squares = (scipy.signal.correlate(each, np.ones(len(shape)), "valid") for each in (angle, angle**2))
    amplitude = scipy.signal.correlate(angle, shape, "valid") / (shape @ shape)
    spread = np.maximum(squares - sums**2 / len(shape), BEGUN**2 * (shape @ shape))
    rows, _ = scipy.signal.find_peaks(
        np.abs(amplitude) * np.sqrt(shape @ shape / spread), LIKENESS, distance=len(shape)
    )
    return [Steer(time[row] + lead, time[row] + lead + STEERING_TIME, amplitude[row]) for row in rows]


class Manoeuvre:
    """One sine with dwell, filtered, zeroed, and mirrored if need be so that it begins to the left."""

    def __init__(self, run: Run) -> None:
        signals = filtered(run)
        if not (found := sines_with_dwell(signals)):
            raise UndecidedError("The steering is no sine with dwell at 0.7 Hz of more than 5°.")
        start, end, amplitude = found[0]
        self.time = time = signals["time"]
        # A small amplitude is not brisk for long enough in its first quarter wave. The commanded start then serves.
        brisk = stretches(np.abs(_steering_rate(signals, 0.1)) > BRISK)
        onsets = [time[first] for first, last in brisk if time[last - 1] - time[first] >= BRISK_TIME]
        signals = _zeroed(signals, next((each for each in onsets if abs(each - start) < 0.2), start))
        angle, self.yaw_rate, self.ay = (np.sign(amplitude) * signals[name] for name in CUT_OFFS)
        self.beginning = _reaches(time, angle, BEGUN, start - 0.2)
        self.reversal = _reaches(time, -angle, 0, self.beginning)
        self.completion = _reaches(time, angle, 0, end - 0.3)
        if self.completion > end + 0.2:
            raise UndecidedError("The steering wheel does not come back to zero.")
        if time[-1] < self.completion + 1.75:
            raise UndecidedError("The run ends less than 1.75 s after the steering.")
        _check_speed(run, np.linspace(start - 0.1, start, 5))

    def first_peak(self) -> float:
        """The first local peak of the yaw rate towards the second steer. It is negative."""
        rows, _ = scipy.signal.find_peaks(-self.yaw_rate, LEAST_PEAK)
        rows = rows[(self.time[rows] > self.reversal) & (self.time[rows] < self.completion + 1)]
        if not rows.size:
            raise UndecidedError("The yaw rate has no peak after the steering reverses, so the car is out of control.")
        return float(self.yaw_rate[rows[0]])


def yaw_rate_ratio(run: Run, delay: float, failing: float = math.inf) -> float:
    """The yaw rate some time after the completion of steer, over its first peak; negative if it has swung back.

    A car that spun must not pass because its spin was over by then, so it has a ratio only above `failing`.
    """
    steer = Manoeuvre(run)
    ratio = float(np.interp(steer.completion + delay, steer.time, steer.yaw_rate)) / steer.first_peak()
    during = (steer.time >= steer.beginning) & (steer.time <= steer.completion + 1.75)
    turned = abs(math.degrees(np.trapezoid(steer.yaw_rate[during], steer.time[during])))
    if ("spun" in getattr(run, "marks", ()) or turned > 90) and ratio <= failing:
        raise UndecidedError(f"The car spun: it turned through {turned:.0f}°, and the ratio was {ratio:.2f}.")
    return ratio


def lateral_displacement(run: Run, delay: float) -> float:
    """The double integral of `ay` from the beginning of steer, towards the first steer."""
    steer = Manoeuvre(run)
    time = np.linspace(0, delay, 1001)
    return float(np.trapezoid((delay - time) * np.interp(steer.beginning + time, steer.time, steer.ay), time))


def amplitude_series(_: Any, angle: float) -> list[float]:
    """The amplitudes of one series, from A."""
    final = min(max(6.5 * angle, math.radians(270)), math.radians(300))
    return [*(angle * half / 2 for half in range(3, math.ceil(2 * final / angle - 1e-9))), final]


def logged_slow_steers(log: Run) -> list[dict[str, Any]]:
    """For `in_log`: each slowly increasing steer, with its `way`."""
    found = slow_steers(filtered(log))
    return [_cut(log, each, 0, angle_for_0_3_g) | {"way": int(np.sign(each.size))} for each in found]


def logged_sines_with_dwell(log: Run) -> list[dict[str, Any]]:
    """For `in_log`: each sine with dwell, with its amplitude in `degrees`."""
    found = sines_with_dwell(filtered(log))
    return [_cut(log, each, 2.1, Manoeuvre) | {"degrees": round(math.degrees(each.size), 1)} for each in found]


def _cut(log: Run, steer: Steer, after: float, evaluation: Callable[[Run], object]) -> dict[str, Any]:
    """A run's times. One that breaks the procedure has a `fault`, since it says nothing of the car."""
    start, end = steer.start - ZEROING - 0.2, steer.end + after
    rows = (log["time"] >= start) & (log["time"] <= end)
    try:
        evaluation({name: column[rows] for name, column in log.items()})
    except UndecidedError as error:
        return {"start": start, "end": end, "fault": error.reason}
    return {"start": start, "end": end}


FUNCTIONS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        angle_for_0_3_g, yaw_rate_ratio, lateral_displacement, amplitude_series, logged_slow_steers,
        logged_sines_with_dwell,
    )
}  # fmt: skip
