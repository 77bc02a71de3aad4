"""Electronic brake force distribution (EBD): the rear wheels get only the pressure at which they slip like the front.

Equal slip means a nearly equal use of grip, whatever the load and the brakes. The lead of the rear is a difference of
wheel speeds, so it needs no estimate of the car's speed:

    lead = (slowest front tread − slowest rear tread)/speed,    d(limit)/dt = −rate·lead

Both rear wheels share the limit, so in a turn the inner one sets it, and the outer one keeps side grip. The limit is
lifted when its owner says so, and while the deceleration shows that the front brakes do not work.

After a sensor fault the front wheels may lock. The sounder rear wheel is then compared with the accelerometer instead.
"""

from ..kit.declarations import parameter, state
from ..kit.model import Model
from ..kit.operations import clip, lag, maximum, minimum, sqrt, where
from .brake_gains import FRONT, REAR
from .sensor_monitor import NOISE_PEAK, SILENT
from .slip_regulator import UNLIMITED
from .wheel_observer import SLOWEST, WheelObserver

SMOOTHING = 0.01  # s
LEAST_PRESSURE = 2e5  # Pa, below which the rear brakes are never held
WIND_UP = 3e5  # Pa by which the limit may part from the pressure
WEAKEST_FRONT = 0.25  # share of a mid-size car's deceleration per pressure, below which the front brakes have failed
PAUSE_SPEED = 5.0  # m/s, below which a wheel's acceleration is too coarse to pause by
NOISE_WEIGHT = 20.0  # a sensor counts as sounder for more speed, and for less noise times this
LEVEL = 0.95  # share of the accelerometer's reading that is not the body's pitch
BLIND_MEMORY, LARGEST_GAIN = 1.0, 30.0  # s in which a gain of slip speed is forgotten, and m/s
BLIND_PRESSURE = 1e5  # Pa for each m/s² that the rear brakes keep, even if both their sensors are dead


class BrakeDistribution(Model):
    """Limits the rear pressure, so that the rear wheels do not slip more than the front ones."""

    entry_lead: float = parameter(0.003, "1", "Slip by which the rear must lead before it is held", 0, 1)
    entry_speed_lead: float = parameter(0.04, "m/s", "Slip speed that is added to that", 0, 5)
    rate: float = parameter(8e8, "Pa/s", "Rate at which the limit falls, per lead in slip", 0, 1e11)
    lifting_rate: float = parameter(2e7, "Pa/s", "Rate at which it is lifted", 1e5, 1e10)
    spin_down: float = parameter(28, "m/s2", "Most by which a rear tread may outslow the car before its ABS", 1, 1e4)
    blind_slip: float = parameter(0.025, "1", "Slip that the rear may gain after a sensor fault", 0, 1)

    limit: float = state(UNLIMITED, "Pa", "For both rear wheels")
    lead: float = state(0.0, "m/s", "Slip speed of the rear, less that of the front")
    gained: float = state(0.0, "m/s", "Slip speed that the sounder rear wheel has gained lately")

    def update(self, wheels: WheelObserver, speed: float, ax: float, lift: bool, dt: float) -> None:
        """`ax` is the accelerometer's own reading, which a failed wheel sensor cannot spoil. `lift` ends the limit."""
        pressure, blind = maximum(*wheels.brakes.pressure[2:]), wheels.monitor.fault > 0
        lead = minimum(*wheels.tread[:2]) - minimum(*wheels.tread[2:])
        self.lead = lag(self.lead, where(blind, self._blind_lead(wheels, ax, dt), lead), SMOOTHING, dt)
        speed = maximum(where(blind, maximum(*wheels.tread[2:]), speed), SLOWEST)
        lifted = (lift | _front_failed(wheels)) & (wheels.monitor.fault == 0)

        followed = clip(self.limit - self.rate * self.lead / speed * dt, pressure - WIND_UP, pressure + WIND_UP)
        limit = where(lifted, self.limit + self.lifting_rate * dt, followed)
        leads = self.lead > self.entry_lead * speed + self.entry_speed_lead + NOISE_PEAK * wheels.monitor.noise
        limit = where(self.limit < UNLIMITED, limit, where(leads, where(lifted, UNLIMITED, pressure), UNLIMITED))
        least = LEAST_PRESSURE + where(blind, BLIND_PRESSURE * maximum(-ax, 0.0), 0.0)
        self.limit = where(limit > wheels.brakes.line[2] + WIND_UP / 2, UNLIMITED, maximum(limit, least))

    def limit_of(self, wheels: WheelObserver, wheel: int, before_abs: bool) -> float:
        """A sudden application also pauses while a rear wheel slows sharply. It is losing load, and dumps slowly."""
        spare = maximum(self.spin_down + wheels.acceleration[wheel] + wheels.late_deceleration, 0.0)
        paused = wheels.brakes.pressure[wheel] + spare / wheels.gains.gain(wheel)
        may_pause = before_abs & (wheels.monitor.fault == 0) & (wheels.tread[wheel] > PAUSE_SPEED)
        return minimum(self.limit, where(may_pause, paused, UNLIMITED))

    def _blind_lead(self, wheels: WheelObserver, ax: float, dt: float) -> float:
        """The slip speed that the sounder rear wheel has gained lately, less what it may have."""
        left, right = (wheels.tread[each] - NOISE_WEIGHT * sqrt(wheels.monitor.variance[each]) for each in (2, 3))
        tread, acceleration = (where(left > right, *each[2:]) for each in (wheels.tread, wheels.acceleration))
        gained = lag(self.gained + (LEVEL * ax - acceleration) * dt, 0.0, BLIND_MEMORY, dt)
        self.gained = clip(gained, 0.0, LARGEST_GAIN)
        return where(tread < SILENT, LARGEST_GAIN, self.gained - self.blind_slip * tread - self.entry_speed_lead)


def _front_failed(wheels: WheelObserver) -> bool:
    """Whether the front brakes add too little deceleration for their pressure, though not by sliding."""
    front, rear = sum(wheels.late_pressure[:2]), sum(wheels.late_pressure[2:])
    rolling = maximum(*wheels.tread[:2]) > maximum(*wheels.tread[2:])
    return rolling & (wheels.late_deceleration - REAR * rear < WEAKEST_FRONT * FRONT * front)
