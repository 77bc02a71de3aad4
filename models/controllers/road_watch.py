"""What the deceleration under ABS tells of the road: how rough it is, and whether its grip has changed.

A rough road shakes the deceleration faster than a controller could. A lasting change of the deceleration is another
surface, on which the tire peaks at another slip. A fall while wheels are far past their aim means that the aim lies
beyond a sharp peak. A deep fall that is soon over was a dip in the road, which unloaded the wheels.
"""

from ..kit.declarations import output, parameter, state
from ..kit.model import Model
from ..kit.operations import clip, lag, log, maximum, minimum, sqrt, where

QUICK, SLOW, LASTING = 0.015, 0.04, 1.0  # s; time constants of the deceleration's three filters
LEAST_GRIP, MOST_GRIP = 0.3, 12.5  # m/s²
SHAKING_MEMORY, OVERSHOOT_MEMORY = 0.3, 2.0  # s; the second holds while the wheels themselves shake the car
DIP_DEPTH, DIP_END = 0.5, 0.8  # shares of the grip: a locked wheel keeps more than the first
LONGEST_DIP = 0.5  # s
LARGEST_SAG = 0.15
LARGEST_SHAKE = 0.1  # of the variance


class RoadWatch(Model):
    """Recognises a rough road, a change of surface, and a sharp peak that has been passed."""

    shake_lag: float = parameter(0.021, "s", "Changes of deceleration that are faster than this are roughness", 1e-3, 1)
    jump: float = parameter(0.58, "1", "Relative change of deceleration that means another surface", 0.01, 10)
    best_memory: float = parameter(0.71, "s", "Time in which the best deceleration so far is forgotten", 0.01, 100)
    loss_band: float = parameter(0.04, "1", "Loss from that best which means nothing on an even road", 0, 1)
    loss_band_rough: float = parameter(0.66, "1", "Further such loss, over the roughness", 0, 10)
    sag_band: float = parameter(0.025, "1", "Lasting loss of deceleration which means nothing", 0, 1)

    roughness: float = output("1", "Shaking of the deceleration, as a share of it")

    deceleration: float = state(0.0, "m/s2", "Smoothed")
    unshaken: float = state(0.0, "m/s2")
    slow: float = state(0.0, "m/s2")
    best: float = state(0.0, "m/s2")
    grip: float = state(0.0, "m/s2", "The deceleration that this surface gives")
    variance: float = state()
    change: float = state(0.0, "1", "Logarithm of the factor by which the grip jumped in this sample")
    loss: float = state(0.0, "1", "Share of the best deceleration that is missing, beyond doubt")
    sag: float = state(0.0, "1", "Share of the grip that is missing, beyond doubt")
    grip_before: float = state(0.0, "m/s2", "The grip before a dip")
    dip_time: float = state(0.0, "s", "Time since the deceleration fell deeply; 0 if that is over")
    dip_ended: float = state(0.0, "1", "1 in the sample in which it has come back in time")

    def update(self, deceleration: float, at_peak: bool, overshooting: bool, dt: float) -> None:
        """`at_peak` says that the wheels are held near their peak, so that the deceleration shows the grip."""
        believed = minimum(deceleration, maximum(MOST_GRIP, 1.1 * self.grip))  # more comes from landing on a bump
        self.deceleration = lag(self.deceleration, believed, QUICK, dt)
        self.slow = lag(self.slow, maximum(self.deceleration, LEAST_GRIP), SLOW, dt)
        usual = maximum(lag(self.grip, self.slow, LASTING, dt), LEAST_GRIP / 3)
        self.grip = where(at_peak, clip(usual, self.slow / (1 + self.jump), self.slow * (1 + self.jump)), self.slow)
        self.change = where(at_peak, log(self.grip / usual), 0.0)
        self._watch_for_dip(at_peak, dt)
        self.sag = clip(1 - self.slow / self.grip - self.sag_band - self.roughness / 2, 0.0, LARGEST_SAG)

        self.best = maximum(lag(self.best, 0.0, self.best_memory, dt), self.deceleration)
        band = self.loss_band + self.loss_band_rough * self.roughness
        self.loss = maximum(1 - self.deceleration / maximum(self.best, LEAST_GRIP) - band, 0.0)

        self.unshaken = lag(self.unshaken, deceleration, self.shake_lag, dt)
        shake = 2 * (deceleration - self.unshaken) / self.slow
        memory = where(overshooting, OVERSHOOT_MEMORY, SHAKING_MEMORY)
        variance = lag(self.variance, minimum(shake * shake, LARGEST_SHAKE), memory, dt)
        self.variance = where(at_peak, variance, self.variance)
        self.roughness = sqrt(self.variance)

    def _watch_for_dip(self, at_peak: bool, dt: float) -> None:
        ended = (self.dip_time > 0) & (self.slow > DIP_END * self.grip_before)
        over = ended | (self.dip_time > LONGEST_DIP)
        fallen = at_peak & ((self.dip_time > 0) | (self.slow < DIP_DEPTH * self.grip_before))
        self.grip, self.dip_ended = where(ended, self.slow, self.grip), where(ended, 1.0, 0.0)
        self.dip_time = where(over, 0.0, where(fallen, self.dip_time + dt, 0.0))
        recent = where(over, self.grip, maximum(lag(self.grip_before, self.grip, LONGEST_DIP, dt), self.grip))
        self.grip_before = where(self.dip_time > 0, self.grip_before, recent)
