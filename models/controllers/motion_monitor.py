"""The yaw rate, the lateral acceleration and the steering angle, smoothed, zeroed and checked. Provisional.

The wheels of an axle differ in speed by yaw rate·track, so an axle that rolls freely is a further yaw rate sensor.

- While both axles say that the car runs straight, what the three sensors read is their offset.
- The yaw rate is implausible if the axles agree with each other, and not with it.
- The lateral acceleration is implausible if it reads nothing while the car turns. Even a slide on ice gives some.
- A signal is noisy if its changes alternate in sign, as in `SensorMonitor`.

An implausible signal is not to be acted on. If it stays so, or is noisy, that is a fault for the rest of the run.
"""

from ..kit.declarations import array, output, parameter, state
from ..kit.model import Model
from ..kit.operations import clip, cos, lag, maximum, where
from .base import Controller
from .sensor_monitor import NOISE_MEMORY
from .wheel_observer import WheelObserver

# These hold for the yaw rate (rad/s), the lateral acceleration (m/s²) and the road-wheel angle (rad), in that order.
NOISE_LIMITS = (0.03, 1.5, 0.008)  # standard deviations
OFFSET_RATES = (0.05, 0.5, 0.01)  # the most that an offset moves in one second
LARGEST_OFFSETS = (0.1, 1.5, 0.05)

OFFSET_LAG, TURNING_LAG = 1.0, 0.3  # s
STRAIGHT = 0.012  # rad/s
LEAST_SPEED = 4.0  # m/s; below it the wheels' teeth come too seldom
FREE_PRESSURE, FREE_ACCELERATION = 3e5, 1.5  # Pa and m/s² up to which the wheels roll freely
TRACK_ERROR = 0.2  # share of the yaw rate by which the axles may be wrong
UNEVEN_SLIP, RESISTANCE = 1e-3, 0.5  # the inner wheel slips more, by this times ay·(ax + that), both in m/s²
NO_ACCELERATION, CLEAR_TURN = 0.15, 1.5  # m/s²


class MotionMonitor(Model):
    """Conditions the three signals that stability control rests on, and finds their faults."""

    smoothing: float = parameter(0.015, "s", "Time constant of the filter on each signal", 0, 0.2)
    tolerance: float = parameter(0.05, "rad/s", "Gap to the wheels' yaw rate beyond which the sensor is doubted", 0, 10)
    patience: float = parameter(0.5, "s", "Time for which a signal may be implausible", 0, 100)

    fault: float = output("1", "1 once the yaw rate, the lateral acceleration or the steering cannot be trusted")

    started: float = state()
    yaw_rate: float = state(0.0, "rad/s")
    ay: float = state(0.0, "m/s2")
    steer: float = state(0.0, "rad")
    turning: float = state(4 * STRAIGHT, "rad/s", "Size of the axles' yaw rate of late")
    implausible_time: float = state(0.0, "s")
    axles: list[float] = array(2, state(0.0, "rad/s", "Yaw rate by the front wheels, and by the rear"))
    offsets: list[float] = array(3, state())
    previous: list[float] = array(3, state())
    changes: list[float] = array(3, state())
    variances: list[float] = array(3, state())

    def is_trusted(self) -> bool:
        return (self.fault == 0) & (self.implausible_time == 0)

    def is_straight(self) -> bool:
        return self.turning < STRAIGHT

    def update(self, controller: Controller, wheels: WheelObserver, speed: float, dt: float) -> None:
        """Take in one sample."""
        readings = controller.yaw_rate, controller.ay, controller.steer
        smoothing = self.started * self.smoothing
        fl, fr, rl, rr = (omega * controller.wheel_radius / wheels.track for omega in controller.wheel_speed)
        shown = (fr - fl) / maximum(cos(controller.steer), 0.5), rr - rl
        front, rear = self.axles = [lag(old, new, smoothing, dt) for old, new in zip(self.axles, shown, strict=True)]
        self.turning = lag(self.turning, abs(front + rear) / 2, TURNING_LAG, dt)
        is_free = (maximum(*wheels.brakes.pressure) < FREE_PRESSURE) & (abs(controller.ax) < FREE_ACCELERATION)
        is_free = is_free & (speed > LEAST_SPEED) & (abs(front - rear) < self.tolerance)

        for signal, reading in enumerate(readings):
            self._check_noise(signal, reading, dt)
            offset, most, largest = self.offsets[signal], OFFSET_RATES[signal], LARGEST_OFFSETS[signal]
            moved = clip(offset + clip((reading - offset) / OFFSET_LAG, -most, most) * dt, -largest, largest)
            self.offsets[signal] = where(is_free & self.is_straight(), moved, offset)
        self.yaw_rate, self.ay, self.steer = (
            lag(old, reading - offset, smoothing, dt)
            for old, reading, offset in zip((self.yaw_rate, self.ay, self.steer), readings, self.offsets, strict=True)
        )

        uneven = UNEVEN_SLIP * abs(self.ay) * (abs(controller.ax) + RESISTANCE) * speed / wheels.track
        gap = abs(self.yaw_rate - (front + rear) / 2)
        outvoted = is_free & (gap > self.tolerance + TRACK_ERROR * abs(rear) + uneven)
        silent = (abs(self.ay + self.offsets[1]) < NO_ACCELERATION) & (abs(self.yaw_rate) * speed > CLEAR_TURN)
        self.implausible_time = where(outvoted | silent, self.implausible_time + dt, 0.0)
        self.fault = where(self.implausible_time > self.patience, 1.0, self.fault)
        self.started = 1.0

    def _check_noise(self, signal: int, reading: float, dt: float) -> None:
        change, limit = self.started * (reading - self.previous[signal]), NOISE_LIMITS[signal]
        variance = maximum(lag(self.variances[signal], -change * self.changes[signal], NOISE_MEMORY, dt), 0.0)
        self.fault = where(variance > limit * limit, 1.0, self.fault)
        self.previous[signal], self.changes[signal], self.variances[signal] = reading, change, variance
