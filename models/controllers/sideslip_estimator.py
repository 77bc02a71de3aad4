"""The sideslip, which no sensor measures. Provisional.

With u and w for the speeds forward and to the left, and r for the yaw rate, the motion itself gives

    dw/dt = (1 − roll)·ay − r·u

where `roll` is the share of the reading that comes from the body's tilt. That holds on any tire and road, but drifts.
A linear rear tire gives w = r·b − u·ay/stiffness, which does not drift, but is wrong in a slide. So the integral is
drawn towards the tire's value no faster than the sensors' errors could have moved it away. Those include a banked road
for as long as the car corners gently and follows its steering. The centre of gravity is taken to be in the middle.

In hard cornering no tire is linear, and the wheels help instead. Since du/dt = ax + r·w, an error in w makes the
estimate of u drift, and what the wheels take back from that estimate shows the error.
"""

from ..kit.declarations import output, parameter, state
from ..kit.model import Model
from ..kit.operations import GRAVITY, atan2, clip, maximum, where
from .motion_monitor import MotionMonitor
from .yaw_reference import YawReference

RETURN_LAG = 0.15  # s
FOLLOWING = 0.7  # m/s²; a car whose yaw rate·speed is this near to the reference band follows its steering
STRAIGHT_DRIFT = 5.0  # m/s²; a car that runs straight has no sideslip, and the estimate may return this fast
GENTLE, HARD = 4.5, 6.5  # m/s²; between these, the wheels take over from the linear tire
LEAST_YAW_RATE = 0.15  # rad/s; below it the wheels say little
LEAST_SPEED = 3.0  # m/s; below it the tire's value is taken as it is


class SideslipEstimator(Model):
    """Estimates the sideslip, and the slip angles of the axles."""

    roll: float = parameter(0.1, "1", "Share of the lateral acceleration's reading that is roll", 0, 0.5)
    stiffness: float = parameter(17, "1/rad", "Cornering stiffness of a typical rear axle, over its load", 1, 100)
    drift: float = parameter(0.1, "m/s2", "Error of the sensors that is allowed for", 0, 10)
    drift_share: float = parameter(0.03, "1", "Further such error, as a share of the lateral acceleration", 0, 1)
    bank: float = parameter(1.0, "m/s2", "Further such error while the car follows its steering", 0, 10)

    wheel_gain: float = parameter(1.0, "1/s", "Rate at which an error that the wheels show is removed", 0, 100)

    angle: float = output("rad", "Estimated sideslip")

    sideways: float = state(0.0, "m/s", "Speed to the left")
    hardness: float = state(0.0, "1", "0 in gentle cornering, and 1 in hard")
    rate: float = state(0.0, "rad/s", "Of the sideslip")
    front: float = state(0.0, "rad", "Slip angle of the front axle; positive where its force is to the left")
    rear: float = state(0.0, "rad", "Likewise, of the rear axle")

    def update(
        self,
        motion: MotionMonitor,
        reference: YawReference,
        speed: float,
        correction: float,
        wheelbase: float,
        dt: float,
    ) -> None:
        """`correction` is what the wheels have added to the estimate of the speed in this sample."""
        self.hardness = clip((abs(motion.ay) - GENTLE) / (HARD - GENTLE), 0.0, 1.0)
        shown = correction * motion.yaw_rate / (motion.yaw_rate * motion.yaw_rate + LEAST_YAW_RATE**2)
        self.sideways = self.sideways + self.hardness * self.wheel_gain * shown
        ay, swing, forward = (1 - self.roll) * motion.ay, motion.yaw_rate * wheelbase / 2, maximum(speed, LEAST_SPEED)
        linear = swing - speed * ay / (self.stiffness * GRAVITY)
        bank = where(reference.departure * speed < FOLLOWING, self.bank, 0.0)
        most = self.drift + self.drift_share * abs(ay) + (1 - self.hardness) * bank
        most = where(motion.is_straight(), STRAIGHT_DRIFT, most)
        change = ay - motion.yaw_rate * speed + clip((linear - self.sideways) / RETURN_LAG, -most, most)
        self.sideways = where(speed > LEAST_SPEED, self.sideways + change * dt, linear)
        self.angle, self.rate = atan2(self.sideways, forward), change / forward
        self.front = where(speed > LEAST_SPEED, motion.steer - atan2(self.sideways + swing, forward), 0.0)
        self.rear = atan2(swing - self.sideways, forward)
