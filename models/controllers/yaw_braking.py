"""Single-wheel braking against oversteer and understeer. Provisional.

Oversteer is a yaw rate above the reference, or a rear slip angle beyond the tire's peak. The outer front wheel is then
braked: its braking force turns the car out of the bend, and so does the side force that it loses, so it may slip far.
If the driver is braking, the rear wheels are given less slip, which gives them side force back, and the inner front
wheel more, unless the driver countersteers.

Understeer is a yaw rate well below the steered one. The inner rear wheel is then braked, slowly and with little slip,
and only while the rear axle has grip to spare.
"""

from collections.abc import Sequence

from ..kit.declarations import output, parameter, state
from ..kit.model import Model
from ..kit.operations import GRAVITY, clip, lag, maximum, minimum, sign, where
from .motion_monitor import MotionMonitor
from .sideslip_estimator import SideslipEstimator
from .yaw_reference import YawReference

ALERT_MEMORY = 1.0  # s for which an intervention keeps the dead band narrow
LEAST_SLIP = 0.03
CORNERING = 0.5  # m/s²; with less, a steered car that does not turn has a sensor's offset, or brakes on split friction
UNDERSTEER_RISE, UNDERSTEER_FALL = 0.4, 2.0  # rad/s in one second
LARGEST_UNDERSTEER = 0.2  # rad/s


class YawBraking(Model):
    """Finds the pressure that each wheel is to have beyond the driver's, and the slip that it may have."""

    dead_band: float = parameter(0.07, "rad/s", "Excess of yaw rate that is left to the driver", 0, 10)
    dead_share: float = parameter(0.1, "1", "Further such excess, as a share of the reference", 0, 10)
    calm_band: float = parameter(0.05, "rad/s", "Further such excess at first, while the road holds the car", 0, 10)
    alert_share: float = parameter(0.5, "1", "Share of that dead band which is lost after an intervention", 0, 1)
    rear_angle: float = parameter(0.05, "rad", "Rear slip angle that is left to the driver, with no grip", 0, 2)
    rear_angle_grip: float = parameter(0.05, "rad", "Further such angle, for each g of grip", 0, 2)
    angle_weight: float = parameter(2, "1/s", "Excess of yaw rate that an excess of that angle counts as", 0, 100)
    foresight: float = parameter(0.3, "s", "How far ahead that angle is judged", 0, 5)
    front_gain: float = parameter(6e7, "Pa.s/rad", "Pressure of the outer front wheel, per oversteer", 0, 1e10)
    front_slip: float = parameter(1.5, "s/rad", "Slip that it may have, per oversteer", 0, 100)
    largest_slip: float = parameter(0.35, "1", "The most slip that it may have", LEAST_SLIP, 0.9)
    release: float = parameter(8, "s/rad", "Share of their slip that the rear wheels give up, per oversteer", 0, 100)
    understeer_band: float = parameter(0.12, "rad/s", "Lack of yaw rate that is left to the driver", 0, 10)
    rear_gain: float = parameter(1.5e7, "Pa.s/rad", "Pressure of the inner rear wheel, per understeer", 0, 1e10)
    rear_slip: float = parameter(0.04, "1", "Slip that it may have", 0, 0.5)

    oversteer: float = output("rad/s", "Oversteer that is braked against; positive in a left turn")
    understeer: float = output("rad/s", "Understeer that is braked against; likewise")

    front_pulls_in: float = state(0.0, "1", "1 while the front tires' side force adds to the oversteer")
    alert: float = state(0.0, "1", "1 during an intervention against oversteer, and fading after it")

    def update(
        self, motion: MotionMonitor, reference: YawReference, slide: SideslipEstimator, enabled: bool, dt: float
    ) -> None:
        band = (self.dead_band + self.dead_share * abs(reference.yaw_rate)) * (1 - self.alert_share * self.alert)
        band = band + (1 - self.alert) * maximum(self.calm_band - reference.unheld, 0.0)
        way, allowed = sign(slide.rear), self.rear_angle + self.rear_angle_grip * reference.grip / GRAVITY
        beyond = maximum(abs(slide.rear) - allowed, 0.0)
        sliding = way * clip(beyond - self.foresight * way * slide.rate, 0.0, 2 * beyond)
        self.oversteer = where(enabled, outside(reference.excess, band) + self.angle_weight * sliding, 0.0)
        self.alert = where(self.oversteer != 0, 1.0, lag(self.alert, 0.0, ALERT_MEMORY, dt))

        has_grip = (reference.excess == 0) & (beyond == 0) & (motion.ay * sign(reference.lack) > CORNERING)
        self.front_pulls_in = where(slide.front * self.oversteer > 0, 1.0, 0.0)
        lack = clip(outside(reference.lack, self.understeer_band), -LARGEST_UNDERSTEER, LARGEST_UNDERSTEER)
        wanted, now = where(has_grip, lack, 0.0), self.understeer
        most = where(wanted * now >= now * now, UNDERSTEER_RISE, UNDERSTEER_FALL) * dt
        self.understeer = where(enabled, clip(wanted, now - most, now + most), 0.0)

    def size(self) -> float:
        """The size of the oversteer or the understeer that is braked against; 0 while there is none."""
        return maximum(abs(self.oversteer), abs(self.understeer))

    def pressures(self) -> list[float]:
        """What each wheel is to have beyond the driver's pressure."""
        front, rear = self.front_gain * self.oversteer, self.rear_gain * self.understeer
        return [maximum(pressure, 0.0) for pressure in (-front, front, rear, -rear)]

    def aims(self, usual: Sequence[float], speed: float, is_braking: bool) -> list[float]:
        """The slip speed that each wheel may have, given that of ABS."""
        size, pressures = abs(self.oversteer), self.pressures()
        deep = speed * clip(self.front_slip * size, LEAST_SLIP, self.largest_slip)
        kept = maximum(1 - self.release * size, 0.2)
        front = [where(is_braking, maximum(aim, deep), deep) for aim in usual[:2]]
        rear = [where(is_braking, aim, minimum(aim, speed * self.rear_slip)) for aim in usual[2:]]
        inner = (where(self.front_pulls_in > 0, maximum(aim, deep), aim) for aim in usual[:2])
        others = (*inner, *(kept * aim for aim in usual[2:]))
        return [where(p > 0, own, other) for p, own, other in zip(pressures, (*front, *rear), others, strict=True)]


def outside(value: float, band: float) -> float:
    """What is left of a value beyond a dead band on each side of zero."""
    return value - clip(value, -band, band)
