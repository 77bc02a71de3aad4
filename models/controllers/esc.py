"""Stability control on top of `Adaptive`. Its parts and their tuning are provisional.

In each sample it checks the motion sensors, finds the yaw rate that the driver asks for, and estimates the sideslip.
From those come the pressure that single wheels get beyond the driver's, and a limit on the drive torque. The slip
regulator of the ABS keeps every wheel at the slip that it may have, whoever brakes it.
"""

from ..kit.declarations import NEVER, output, parameter, part
from ..kit.operations import maximum, minimum, sign, where
from .adaptive import APPLIED, Adaptive
from .motion_monitor import MotionMonitor
from .sideslip_estimator import SideslipEstimator
from .sliding_observers import CALM_TIME, SlidingSpeedFilter, SlidingWheels
from .torque_limiter import TorqueLimiter
from .yaw_braking import YawBraking
from .yaw_reference import YawReference

SLIDING = 0.05  # rad of slip angle at the rear axle
DRIVEN = 0.3  # m/s²; a car that gains less than this has no wheel spinning for long


class Esc(Adaptive):
    """All of adaptive, with single-wheel braking against oversteer and understeer, and a limit on drive torque."""

    wheelbase: float = parameter(2.58, "m", "Wheelbase", 1, 10)
    nominal_understeer: float = parameter(4e-4, "rad.s2/m", "Understeer gradient of the empty car", -1, 1)
    least_speed: float = parameter(4, "m/s", "Speed below which no wheel is braked singly", 3, 100)
    wheels: SlidingWheels = part(SlidingWheels)
    estimator: SlidingSpeedFilter = part(SlidingSpeedFilter)
    motion: MotionMonitor = part(MotionMonitor)
    reference: YawReference = part(YawReference)
    sideslip: SideslipEstimator = part(SideslipEstimator)
    braking: YawBraking = part(YawBraking)
    traction: TorqueLimiter = part(TorqueLimiter)

    pressure_request: float = output("Pa", "Pressure to build without the pedal")
    drive_torque_limit: float = output("N.m", "Largest drive torque, summed over the wheels", start=NEVER)

    def observe(self, dt: float) -> None:
        """Bring every estimate up to date, and decide what to add to the driver's braking."""
        wheels, motion, braking, traction = self.wheels, self.motion, self.braking, self.traction
        is_sound = (motion.fault == 0) & (wheels.monitor.fault == 0)
        spinning = (traction.engaged > 0) & (traction.acceleration > DRIVEN)
        yaw_rate, disturbed = where(is_sound, motion.yaw_rate, 0.0), (self.pressure_request > 0) | spinning
        self.estimator.slide(
            yaw_rate, self.sideslip.sideways, where(is_sound, self.sideslip.hardness, 0.0), disturbed, dt
        )
        self.estimator.cornering = where(is_sound, self.sideslip.hardness * sign(motion.ay), 0.0)
        self.estimator.slipping = list(self.regulator.engaged)
        wheels.slip_angle, wheels.motion_fault = self.sideslip.front, motion.fault
        # A wheel that is braked singly says nothing of the tires' peak, so without the pedal ABS has not begun.
        self.abs_time = where(self._is_braking() | (self.estimator.calm_time >= CALM_TIME), self.abs_time, 0.0)
        # Nor do the tires of a sliding car show their peak, so ABS stays at its first guess until the slide is over.
        slides = is_sound & (abs(self.sideslip.rear) > SLIDING)
        self.abs_time = where(slides, minimum(self.abs_time, dt), self.abs_time)
        regeneration = self.regeneration  # it must neither take the pumps for the pedal, nor add to a slide
        regeneration.withdrawn = where(braking.size() > 0, regeneration.calm + dt, regeneration.withdrawn)
        super().observe(dt)

        speed = self.estimator.speed
        motion.update(self, wheels, speed, dt)
        self.reference.update(motion, speed, self.wheelbase, self.nominal_understeer, dt)
        self.sideslip.update(motion, self.reference, speed, speed - self.estimator.predicted, self.wheelbase, dt)
        enabled = (wheels.monitor.fault == 0) & motion.is_trusted() & (speed > self.least_speed)
        braking.update(motion, self.reference, self.sideslip, enabled, dt)
        wheels.brakes.add(braking.pressures())
        self.pressure_request = wheels.brakes.request

        traction.has_motor = where(self.motor_torque != 0, 1.0, traction.has_motor)
        may_limit = is_sound & (self.abs_time == 0)
        traction.update(maximum(*wheels.tread) - speed, speed, self.ax, braking.size(), may_limit, dt)
        self.drive_torque_limit = traction.limit(self.nominal_mass, self.wheel_radius)

    def aims(self) -> list[float]:
        return self.braking.aims(super().aims(), self.estimator.speed, self._is_braking())

    def limits(self, dt: float) -> list[float]:
        return [limit + added for limit, added in zip(super().limits(dt), self.wheels.brakes.added, strict=True)]

    def _is_braking(self) -> bool:
        return self.pressure_master > APPLIED
