"""What the sensors and the valve commands tell of each wheel, with nothing known of its brake or its inertia.

With a for the tread's acceleration, d for the car's deceleration and b for the brake's gain, a wheel obeys

    a + d = b·(p_road − p)

where p_road is the pressure that would just balance the tire's force. `PressureModel` gives p, and `BrakeGains`
learns b. A toothed wheel reports late, and the later the slower it turns, so p and d are delayed by as much.
"""

from ..kit.declarations import parameter, part, per_wheel, state
from ..kit.model import Model
from ..kit.operations import cos, lag, maximum, minimum
from .base import Controller
from .brake_gains import BrakeGains
from .pressure_model import PressureModel
from .sensor_monitor import SensorMonitor

SLOWEST = 0.5  # m/s; slip is taken relative to at least this
TOOTH_LENGTH = 0.045  # m of tread; a wheel's speed is news only once in this distance
NOISE_LAG = 0.2  # s of further smoothing for each m/s of noise
LEARNING_SPEED, LEARNING_TREAD = 4.0, 1.0  # m/s of the car and of every tread, below which no gain is learned


def treads_of(controller: Controller, track: float, slip_angle: float = 0.0) -> list[float]:
    """The tread speeds, referred to the middle of the car. The slip angle is that of the front wheels."""
    fl, fr, rl, rr = (omega * controller.wheel_radius for omega in controller.wheel_speed)
    turning, ahead = controller.yaw_rate * track / 2, cos(controller.steer - slip_angle) / cos(slip_angle)
    return [fl * ahead + turning, fr * ahead - turning, rl + turning, rr - turning]


class WheelObserver(Model):
    """Follows each wheel's speed, acceleration and pressure, and the pressure that its tire would bear."""

    track: float = parameter(1.5, "m", "Track width, to allow for yaw", 0.5, 3)
    smoothing: float = parameter(0.0032, "s", "Time constant of the filter on wheel acceleration", 0, 0.2)
    delay: float = parameter(0.0058, "s", "Time that a pressure takes to show in the wheel's speed", 0, 0.1)
    brakes: PressureModel = part(PressureModel, rear_slope=0.74)
    monitor: SensorMonitor = part(SensorMonitor)
    gains: BrakeGains = part(BrakeGains)

    started: float = state()
    disturbed: float = state(0.0, "1", "1 while a motor turns the wheels too, so no gain is learned; the owner sets it")
    age: float = state(0.0, "s", "Time between two teeth")
    tread: list[float] = per_wheel(state(0.0, "m/s", "Tread speed, referred to the middle of the car"))
    acceleration: list[float] = per_wheel(state(0.0, "m/s2", "Of the tread"))
    late_pressure: list[float] = per_wheel(state(0.0, "Pa", "Wheel pressure, as late as that acceleration"))
    late_deceleration: float = state(0.0, "m/s2", "Deceleration by the tires, as late as that acceleration")
    road_pressure: list[float] = per_wheel(state(0.0, "Pa", "Pressure that would just balance the tire's force"))

    def update(self, controller: Controller, speed: float, deceleration: float, dt: float) -> None:
        """Take in the measurements. Update `brakes` first. The deceleration leaves out the air's drag."""
        treads = self.treads(controller)
        self.run_if(self.started == 0, lambda: self._start(treads))
        self.monitor.update([omega * controller.wheel_radius for omega in controller.wheel_speed], dt)

        self.age = TOOTH_LENGTH / maximum(speed, SLOWEST)
        smoothing = self.smoothing + self.age / 2 + NOISE_LAG * self.monitor.noise
        lateness = smoothing + self.age
        for wheel, (tread, pressure) in enumerate(zip(treads, self.brakes.pressure, strict=True)):
            self.acceleration[wheel] = lag(self.acceleration[wheel], (tread - self.tread[wheel]) / dt, smoothing, dt)
            self.late_pressure[wheel] = lag(self.late_pressure[wheel], pressure, lateness + self.delay, dt)
        self.tread = treads
        self.late_deceleration = lag(self.late_deceleration, deceleration, lateness, dt)

        self.run_if(
            (speed > LEARNING_SPEED) & (minimum(*treads) > LEARNING_TREAD) & (self.disturbed == 0),
            lambda: self.gains.update(self.late_pressure, self.acceleration, self.late_deceleration, dt),
        )
        for wheel, pressure in enumerate(self.late_pressure):
            gaining = self.acceleration[wheel] + self.late_deceleration
            self.road_pressure[wheel] = maximum(pressure + gaining / self.gains.gain(wheel), 0.0)

    def treads(self, controller: Controller) -> list[float]:
        """The tread speeds, if the front wheels run where they are steered."""
        return treads_of(controller, self.track)

    def _start(self, treads: list[float]) -> None:
        self.started, self.tread = 1.0, treads
        self.monitor.start(sum(treads) / 4)
        self.gains.initialise()
