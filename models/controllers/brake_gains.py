"""How fast each axle's wheels slow for each pascal too much, learned while braking.

The tires' forces add up to the car's deceleration d, whatever the road and the loads. With a for a tread's
acceleration and p for a pressure, the four wheels' equations therefore add up to

    d = front·(p_fl + p_fr) + rear·(p_rl + p_rr) + inertia·Σa

where `inertia` is a wheel's over the car's mass times the radius squared. A Kalman filter finds the three coefficients
from the quick changes of these signals. A wheel's gain is its axle's coefficient over `inertia`.
"""

from collections.abc import Sequence

from ..kit import kalman
from ..kit.declarations import array, state
from ..kit.model import Model
from ..kit.operations import clip, lag

FRONT, REAR, INERTIA = 4.5e-7, 1.7e-7, 0.011  # a mid-size car's; the filter holds multiples of these
DOUBTS, LEAST, MOST = (0.3, 0.25, 0.6), (0.4, 0.4, 0.15), (3.0, 3.0, 4.0)  # of those multiples
SMOOTHING, MEMORY = 0.012, 0.1  # s; time constants that take away the signals' noise, and their slow part
ERROR, ERROR_SHARE = 0.3, 0.15  # the equation's standard deviation: m/s², and a further share of its terms


class BrakeGains(Model):
    """Learns the brakes' gain over the wheels' inertia."""

    multiples: list[float] = array(3, state(1.0))
    covariance: list[float] = array(9, state())
    smooth: list[float] = array(4, state(0.0, "m/s2", "The three terms and the deceleration"))
    slow: list[float] = array(4, state(0.0, "m/s2"))

    def initialise(self) -> None:
        self.covariance = kalman.diagonal(*DOUBTS)

    def effect(self, wheel: int) -> float:
        """The car's deceleration for each pascal in that wheel, in m/s²."""
        return FRONT * self.multiples[0] if wheel < 2 else REAR * self.multiples[1]

    def gain(self, wheel: int) -> float:
        """The tread's deceleration for each pascal more than the road bears, in m/s²."""
        return self.effect(wheel) / (INERTIA * self.multiples[2])

    def update(self, pressure: Sequence[float], acceleration: Sequence[float], deceleration: float, dt: float) -> None:
        """The three must be equally late. The deceleration leaves out the air's drag."""
        signals = FRONT * sum(pressure[:2]), REAR * sum(pressure[2:]), INERTIA * sum(acceleration), deceleration
        self.smooth = [lag(old, new, SMOOTHING, dt) for old, new in zip(self.smooth, signals, strict=True)]
        self.slow = [lag(old, new, MEMORY, dt) for old, new in zip(self.slow, self.smooth, strict=True)]
        *terms, measured = (smooth - slow for smooth, slow in zip(self.smooth, self.slow, strict=True))
        surprise = measured - sum(multiple * term for multiple, term in zip(self.multiples, terms, strict=True))
        error = ERROR + ERROR_SHARE * sum(map(abs, terms))
        multiples, self.covariance = kalman.corrected(self.multiples, self.covariance, terms, surprise, error * error)
        self.multiples = list(map(clip, multiples, LEAST, MOST))
