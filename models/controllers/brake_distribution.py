"""Electronic brake force distribution (EBD): the rear wheels get only the pressure at which they slip like the front.

Equal slip means a nearly equal use of grip, whatever the load and the brakes. The lead of the rear is a difference of
wheel speeds, so it needs no estimate of the car's speed:

    lead = (slowest front tread − slowest rear tread)/speed,    d(limit)/dt = −rate·lead

Both rear wheels share the limit, so in a turn the inner one sets it, and the outer one keeps side grip. The limit is
lifted once a front wheel is under ABS, and while the deceleration shows that the front brakes do not work.
Without the wheel speeds it is a cautious multiple of the deceleration.
"""

from ..kit.declarations import parameter, state
from ..kit.model import Model
from ..kit.operations import clip, lag, maximum, minimum, where
from .brake_gains import FRONT, REAR
from .sensor_monitor import NOISE_PEAK
from .slip_regulator import UNLIMITED
from .wheel_observer import SLOWEST, WheelObserver

SMOOTHING = 0.01  # s
LEAST_PRESSURE = 2e5  # Pa, below which the rear brakes are never held
WIND_UP = 3e5  # Pa by which the limit may part from the pressure
WEAKEST_FRONT = 0.25  # share of a mid-size car's deceleration per pressure, below which the front brakes have failed
BLIND_LAG = 0.1  # s, of the deceleration that sets the limit without the wheel speeds


class BrakeDistribution(Model):
    """Limits the rear pressure, so that the rear wheels do not slip more than the front ones."""

    entry_lead: float = parameter(0.003, "1", "Slip by which the rear must lead before it is held", 0, 1)
    entry_speed_lead: float = parameter(0.04, "m/s", "Slip speed that is added to that", 0, 5)
    rate: float = parameter(8e8, "Pa/s", "Rate at which the limit falls, per lead in slip", 0, 1e11)
    lifting_rate: float = parameter(2e7, "Pa/s", "Rate at which it is lifted", 1e5, 1e10)
    blind_pressure: float = parameter(3e5, "Pa.s2/m", "Rear pressure per deceleration, after a sensor fault", 0, 1e7)

    limit: float = state(UNLIMITED, "Pa", "For both rear wheels")
    lead: float = state(0.0, "m/s", "Slip speed of the rear, less that of the front")
    deceleration: float = state(0.0, "m/s2", "Smoothed")

    def update(self, wheels: WheelObserver, speed: float, deceleration: float, front_at_peak: bool, dt: float) -> None:
        """The deceleration is the accelerometer's own reading, which a failed wheel sensor cannot spoil."""
        speed, pressure = maximum(speed, SLOWEST), maximum(*wheels.brakes.pressure[2:])
        self.lead = lag(self.lead, minimum(*wheels.tread[:2]) - minimum(*wheels.tread[2:]), SMOOTHING, dt)
        self.deceleration = lag(self.deceleration, maximum(deceleration, 0.0), BLIND_LAG, dt)
        blind = wheels.monitor.fault > 0
        front_failed = self._front_failed(wheels, where(blind, self.deceleration, wheels.late_deceleration))
        lifted = front_at_peak | front_failed

        followed = clip(self.limit - self.rate * self.lead / speed * dt, pressure - WIND_UP, pressure + WIND_UP)
        limit = where(lifted, self.limit + self.lifting_rate * dt, followed)
        leads = self.lead > self.entry_lead * speed + self.entry_speed_lead + NOISE_PEAK * wheels.monitor.noise
        limit = where(self.limit < UNLIMITED, limit, where(leads, where(lifted, UNLIMITED, pressure), UNLIMITED))
        limit = where(limit > wheels.brakes.line[2] + WIND_UP / 2, UNLIMITED, maximum(limit, LEAST_PRESSURE))

        cautious = where(front_failed, UNLIMITED, LEAST_PRESSURE + self.blind_pressure * self.deceleration)
        self.limit = where(blind, cautious, limit)

    def _front_failed(self, wheels: WheelObserver, deceleration: float) -> bool:
        """Whether the front brakes add too little deceleration for their pressure, though not by sliding."""
        front, rear = sum(wheels.late_pressure[:2]), sum(wheels.late_pressure[2:])
        rolling = maximum(*wheels.tread[:2]) > maximum(*wheels.tread[2:])
        return rolling & (deceleration - REAR * rear < WEAKEST_FRONT * FRONT * front)
