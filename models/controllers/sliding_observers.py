"""The wheels and the speed of a car that slides, or whose wheels are braked singly or spin. Provisional.

A car with the speed w to the left and the yaw rate r gains r·w of forward speed that its accelerometer does not feel.
A front wheel at the slip angle α and the steer angle δ rolls at cos α / cos(δ − α) times the forward speed.
Small values of both are left out, so a straight stop is that of `Adaptive` to the last bit.
"""

from ..kit.declarations import part, per_wheel, state
from ..kit.operations import clip, minimum, where
from .base import Controller
from .pump_model import PumpModel
from .speed_filter import SpeedFilter
from .wheel_observer import WheelObserver, treads_of
from .yaw_braking import outside

SMALL_ANGLE, LARGEST_ANGLE = 0.03, 0.9  # rad
SMALL_GAIN, SMALL_YAW_RATE = 0.05, 0.15  # m/s² and rad/s
SLOPE_DRIFT = 1.0  # m/s² in one second for each rad/s, by which the accelerometer's offset drifts in a turn on a slope
CALM_TIME = 0.4  # s after a disturbance, from which the wheels count as rolling plainly again
FREE_ERROR, ERROR_MEMORY = 0.1, 0.05  # m/s of a wheel that rolls freely, and s for which that error lasts
SLIP_PER_PASCAL = 4e-9  # what a braked wheel may slip
SPINNING = 10.0  # s/m; a wheel that outruns the estimate may be wrong by this times the square of its lead
DRAGGING = 0.5  # one that falls behind may be wrong by this share of its lag
CORNERING_DRIFT = 0.3  # m/s in one second, by which the speed drifts in hard cornering


class SlidingWheels(WheelObserver):
    """A `WheelObserver` that knows of the pumps, and of the front wheels' slip angle."""

    brakes: PumpModel = part(PumpModel, **vars(WheelObserver)["brakes"].starts)

    slip_angle: float = state(0.0, "rad", "Of the front wheels; the owner sets it")
    motion_fault: float = state(0.0, "1", "1 if yaw rate and steering are not to be used; likewise")

    def treads(self, controller: Controller) -> list[float]:
        angle = clip(outside(self.slip_angle, SMALL_ANGLE), -LARGEST_ANGLE, LARGEST_ANGLE)
        treads = treads_of(controller, self.track, angle)
        pairs = zip(controller.wheel_speed, treads, strict=True)
        return [where(self.motion_fault > 0, omega * controller.wheel_radius, tread) for omega, tread in pairs]


class SlidingSpeedFilter(SpeedFilter):
    """A `SpeedFilter` that, while the wheels are disturbed, follows those that are unbraked and near its estimate."""

    calm_time: float = state(CALM_TIME, "s", "Time since a wheel was braked singly, or spun")
    predicted: float = state(0.0, "m/s", "The speed before this sample's corrections")
    cornering: float = state(0.0, "1", "Above 0 in a hard left turn, and below 0 in a right one; the owner sets it")
    slipping: list[float] = per_wheel(state(0.0, "1", "1 while a wheel's slip is regulated; the owner sets it"))

    def slide(self, yaw_rate: float, sideways: float, hardness: float, disturbed: bool, dt: float) -> None:
        """Call this before `predict`. `hardness` rises from 0 to 1 as the car corners harder."""
        self.speed = self.speed + outside(yaw_rate * sideways, SMALL_GAIN) * dt
        turning = SLOPE_DRIFT * outside(yaw_rate, SMALL_YAW_RATE)
        self.distrust((1 - hardness) * turning * turning * dt)
        self.covariance[0] = self.covariance[0] + hardness * CORNERING_DRIFT**2 * dt
        self.calm_time = where(disturbed, 0.0, self.calm_time + dt)

    def usable_treads(self, wheels: WheelObserver) -> list[float]:
        """In hard cornering the inner rear wheel may lift and spin on, so it counts as no faster than the outer one."""
        fl, fr, rl, rr = wheels.tread
        slower = minimum(rl, rr)
        return [fl, fr, where(self.cornering > 0, slower, rl), where(self.cornering < 0, slower, rr)]

    def predict(self, ax: float, dt: float) -> None:
        super().predict(ax, dt)
        self.predicted = self.speed

    def follow(self, wheels: WheelObserver, is_plain: bool, dt: float) -> None:
        is_first = self.started == 0
        super().follow(wheels, is_plain & (self.calm_time >= CALM_TIME), dt)
        self.run_if(self.calm_time < CALM_TIME, lambda: self._follow_free_wheels(wheels, dt))
        self.predicted = where(is_first, self.speed, self.predicted)

    def _follow_free_wheels(self, wheels: WheelObserver, dt: float) -> None:
        weights, weighted = 0.0, 0.0
        for tread, line, slipping in zip(self.usable_treads(wheels), wheels.brakes.line, self.slipping, strict=True):
            surprise = tread - self.speed
            straying = where(surprise > 0, SPINNING * surprise, -DRAGGING) * surprise
            error = FREE_ERROR + self.speed * (SLIP_PER_PASCAL * line + slipping) + straying
            weights, weighted = weights + 1 / (error * error), weighted + surprise / (error * error)
        self.correct((1.0, 0.0), weighted / weights, ERROR_MEMORY / dt / weights)
