"""A limit on the drive torque, against wheel spin and for stability. Provisional.

The accelerometer shows the force that the road is bearing, on a slope too. So the limit begins at mass·radius·ax, and
needs nothing of the engine. From there a PID law holds the fastest wheel at its allowed slip speed, or takes torque
away for as long as the car oversteers or understeers. It ends once it allows far more than the car is using.
"""

from ..kit.declarations import NEVER, parameter, state
from ..kit.model import Model
from ..kit.operations import clip, lag, maximum, minimum, where

SMOOTHING, ACCELERATION_LAG = 0.02, 0.1  # s
UNUSED = 4.0  # m/s² that the limit allows beyond the car's acceleration, at which it ends
SLIPPERY = 2.0  # m/s² at which the integral is twice as quick, since more grip calls for larger changes
LARGEST_ERROR = 2.0  # m/s, in the integral


class TorqueLimiter(Model):
    """Finds the acceleration whose torque the drive may give."""

    spin: float = parameter(0.8, "m/s", "Slip speed that a driven wheel may have at rest", 0.05, 100)
    slip: float = parameter(0.05, "1", "Further slip speed, as a share of the speed", 0, 1)
    entry: float = parameter(0.4, "m/s", "Excess at which the limit begins, which a bump does not reach", 0, 100)
    gain: float = parameter(0.8, "1/s", "Acceleration that is taken away per excess of slip speed", 0, 100)
    integral_gain: float = parameter(0.7, "1/s2", "Rate at which more is taken, per excess", 0.01, 1000)
    foresight: float = parameter(0.15, "s", "How far ahead the slip speed is judged, for an engine's lag", 0, 1)
    motor_foresight: float = parameter(0.025, "s", "The same for a motor, in which more would shake the shafts", 0, 1)
    yaw_weight: float = parameter(15, "m/rad", "Excess of slip speed that an error of yaw rate counts as", 0, 1000)

    engaged: float = state(0.0, "1", "1 while there is a limit")
    has_motor: float = state(0.0, "1", "1 if the drive is electric; the owner sets it")
    allowed: float = state(0.0, "m/s2")
    level: float = state(0.0, "m/s2", "The integral")
    acceleration: float = state(0.0, "m/s2", "Smoothed")
    lead: float = state(0.0, "m/s", "Slip speed of the fastest wheel, smoothed")

    def update(self, lead: float, speed: float, ax: float, yaw_error: float, enabled: bool, dt: float) -> None:
        """`lead` is the fastest wheel's slip speed, and `yaw_error` the size of the oversteer or the understeer."""
        before, self.lead = self.lead, lag(self.lead, lead, SMOOTHING, dt)
        self.acceleration = lag(self.acceleration, maximum(ax, 0.0), ACCELERATION_LAG, dt)
        spare = self.spin + self.slip * speed - self.lead
        error = where(yaw_error > 0, minimum(spare, -self.yaw_weight * yaw_error), spare)
        rate = self.integral_gain * (1 + self.acceleration / SLIPPERY)
        level = self.level + rate * clip(error, -LARGEST_ERROR, LARGEST_ERROR) * dt
        self.level = where(self.engaged > 0, maximum(level, 0.0), maximum(self.acceleration, ax))
        goes_on = (self.engaged > 0) & (self.level < self.acceleration + UNUSED)
        self.engaged = where(enabled & ((spare < -self.entry) | (yaw_error > 0) | goes_on), 1.0, 0.0)
        foresight = where(self.has_motor > 0, self.motor_foresight, self.foresight)
        self.allowed = maximum(self.level + self.gain * (error - foresight * (self.lead - before) / dt), 0.0)

    def limit(self, mass: float, radius: float) -> float:
        """The torque, summed over the wheels."""
        return where(self.engaged > 0, mass * radius * self.allowed, NEVER)
