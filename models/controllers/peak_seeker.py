"""Finds the tire's peak by extremum seeking: the aim of all wheels swings a few times a second.

Before the peak, the car's deceleration swings with the wheels' slip, and past it against the slip. Both are multiplied
by the swing and summed over one period, and their ratio is the slope of the tire's curve:

    slope = (Δdeceleration/deceleration) / (Δslip/peak slip)

The accelerometer measures the sum of the tires' forces directly, so this needs nothing of the brakes or the wheels.
Twice in a period, slope/curvature goes to the `SpeedFilter` as a measurement of how far the wheels are from the peak.
On a rough road that measurement counts for less. Wheels whose slip hardly follows the swing sit on the steep part
of the curve, and then the speed is in doubt too.
"""

import math
from typing import NamedTuple

from ..kit.declarations import array, parameter, state
from ..kit.model import Model
from ..kit.operations import clip, cos, floor, maximum, sin, where
from .road_watch import RoadWatch
from .speed_filter import SpeedFilter

LEAST_SLIP_SPEED = 0.15  # m/s
LEAD = 0.01  # s by which the swing's rate is given early


class Response(NamedTuple):
    """How the car answers the swing."""

    deceleration: float  # m/s²
    excess: float  # m/s of slip speed beyond the peak's, weighted by force; 0 for a wheel that does not follow the aim
    share: float  # of the force, that comes from wheels which follow the aim


class PeakSeeker(Model):
    """Swings the aim, and moves the estimate of the peak towards more force."""

    frequency: float = parameter(5.12, "Hz", "Frequency of the swing", 1, 20)
    swing: float = parameter(0.13, "1", "Its amplitude, as a share of the peak's slip speed", 0, 1)
    swing_rough: float = parameter(0.67, "1", "Further amplitude, over the roughness", 0, 20)
    least_swing: float = parameter(0.063, "m/s", "Its smallest amplitude", 1e-3, 5)
    largest_swing: float = parameter(1, "m/s", "Its largest amplitude", 1e-3, 5)
    lateness: float = parameter(0.018, "s", "Time by which the wheels follow it late", 0, 0.1)
    last_speed: float = parameter(1.01, "m/s", "Speed below which it ends", 0, 20)
    slope_aim: float = parameter(0.023, "1", "Slope that is sought, a little before the peak", -1, 1)
    slope_aim_far: float = parameter(0.1, "1", "Further slope, over the squared peak slip", 0, 10)
    curvature: float = parameter(0.67, "1", "Change of the slope over one peak slip", 0.01, 10)
    step_up: float = parameter(1.06, "1", "Largest measured shortfall, over the peak slip", 0, 10)
    step_down: float = parameter(0.43, "1", "Largest measured excess, over the peak slip", 0, 1)
    error: float = parameter(0.14, "1", "Standard deviation of that measurement on an even road", 0.01, 10)
    error_rough: float = parameter(0.24, "1", "Weight of the roughness in it", 0, 10)
    following: float = parameter(0.6, "1", "Wheels that follow less of the swing are far short of the peak", 0.01, 1)
    distrust: float = parameter(0.25, "m2/s4", "What such wheels add to the variance of the offset", 0, 100)
    speed_share: float = parameter(0.66, "1", "How far an error of the speed is taken to explain it", 0, 1)

    offset: float = state(0.0, "m/s", "What the swing adds to the aim")
    rate: float = state(0.0, "m/s2", "Its rate of change")
    force_sums: list[float] = array(2, state(0.0, "m/s", "Of this half period, and of the last"))
    slip_sums: list[float] = array(2, state(0.0, "m"))
    asked_sums: list[float] = array(2, state(0.0, "m", "What those would be if the wheels followed the swing"))

    def update(self, estimate: SpeedFilter, road: RoadWatch, response: Response, time: float, dt: float) -> None:
        """`time` is negative until the wheels have settled at their aim."""
        share = self.swing + self.swing_rough * road.roughness
        amplitude = clip(share * estimate.peak * estimate.speed, self.least_swing, self.largest_swing)
        halves = 2 * self.frequency * (time - self.lateness)
        wave = cos(math.pi * halves)
        self.force_sums[0] = self.force_sums[0] + wave * (response.deceleration - road.grip) * dt
        self.slip_sums[0] = self.slip_sums[0] + wave * response.excess * dt
        self.asked_sums[0] = self.asked_sums[0] + wave * wave * amplitude * response.share * dt

        moving, half_ends = estimate.speed > self.last_speed, floor(halves) > floor(halves - 2 * self.frequency * dt)
        estimate.run_if(half_ends & moving & (halves >= 2), lambda: self._measure(estimate, road, amplitude))
        for sums in (self.force_sums, self.slip_sums, self.asked_sums):
            shifted = where(half_ends, 0.0, sums[0]), where(half_ends, *sums)
            sums[:] = [where(halves > 0, each, 0.0) for each in shifted]

        amplitude, omega = where(moving & (time > 0), amplitude, 0.0), 2 * math.pi * self.frequency
        self.offset, self.rate = amplitude * cos(omega * time), -amplitude * omega * sin(omega * (time + LEAD))

    def _measure(self, estimate: SpeedFilter, road: RoadWatch, amplitude: float) -> None:
        sums = self.force_sums, self.slip_sums, self.asked_sums
        force, swung, asked = (2 * self.frequency * sum(each) for each in sums)  # amplitudes
        scale = maximum(estimate.peak * estimate.speed, LEAST_SLIP_SPEED)
        slope = force / road.grip * scale / maximum(swung, 0.1 * amplitude)
        stiff = clip(asked - swung / self.following, 0.0, asked) / amplitude  # 1 if no wheel's slip gave way at all
        estimate.distrust(self.distrust * stiff * stiff)

        sought = self.slope_aim + self.slope_aim_far * estimate.peak * estimate.peak  # a far tail may be flat
        shortfall = clip((slope - sought) / self.curvature + stiff * stiff, -self.step_down, self.step_up)
        shaken = self.error_rough * road.roughness * scale / maximum(swung, 1e-3 * amplitude) / self.curvature
        shaken = shaken / maximum(1.0, slope / self.curvature / self.step_up)  # a very steep slope is beyond doubt
        variance = 2 * scale * scale * (self.error * self.error + shaken * shaken)  # each half period counts twice
        estimate.correct((self.speed_share * (1 - estimate.peak), -estimate.speed), -shortfall * scale, variance)
