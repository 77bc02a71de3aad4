"""A first guess at the tire's peak slip, from how stiff the tire is while the pedal goes down.

Whatever its shape, a tire peaks at a few times the slip that its first slope would need for the same force:

    peak slip ≈ reach·friction/stiffness

The stiffness is the largest ratio of deceleration to slip in this application, and the friction is the deceleration so
far. So the guess grows for as long as more slip gives more force, and stops growing where the curve flattens.
"""

from collections.abc import Sequence

from ..kit.declarations import parameter, state
from ..kit.model import Model
from ..kit.operations import GRAVITY, clip, lag, maximum, where
from .wheel_observer import SLOWEST

RELAXATION = 0.1  # m that a tire rolls before its force follows its slip
SLIP_ERROR = 0.001
RELEASED = 0.5e5  # Pa
LEAST_STIFFNESS, LARGEST_GUESS = 0.1, 0.42


class FirstApplication(Model):
    """Guesses the peak slip before any wheel has reached it."""

    reach: float = parameter(1.9, "1", "Peak slip over the slip at which the first slope has the same force", 0.5, 10)
    least: float = parameter(0.062, "1", "Smallest guess", 0.01, 0.5)
    speed_error: float = parameter(0.048, "m/s", "Slip speed that is too small to measure", 1e-3, 1)

    peak: float = state(0.0, "1", "The guess")
    stiffness: float = state(0.0, "1", "Friction over slip")
    slip_speed: float = state(0.0, "m/s", "Of the axle that slips more, as late as the tire's force")

    def least_peak(self, deceleration: float) -> float:
        """The slip at which the first slope gives this deceleration. No tire peaks sooner."""
        return deceleration / GRAVITY / maximum(self.stiffness, LEAST_STIFFNESS)

    def update(self, speed: float, treads: Sequence[float], deceleration: float, master: float, dt: float) -> None:
        """The deceleration must be as late as the tread speeds. A master pressure near zero starts afresh."""
        leading = maximum(speed - sum(treads[:2]) / 2, speed - sum(treads[2:]) / 2, 0.0)
        speed, friction = maximum(speed, SLOWEST), maximum(deceleration, 0.0) / GRAVITY
        self.slip_speed = lag(self.slip_speed, leading, RELAXATION / speed, dt)
        secant = friction / ((self.slip_speed + self.speed_error) / speed + SLIP_ERROR)
        self.stiffness = where(master < RELEASED, 0.0, maximum(self.stiffness, secant))
        self.peak = clip(self.reach * friction / maximum(self.stiffness, LEAST_STIFFNESS), self.least, LARGEST_GUESS)
