"""The yaw rate that the driver asks for, and how far the car is from it. Provisional.

With v the speed, δ the road-wheel angle, L the wheelbase and K the understeer gradient, a car settles at

    r = v·tan δ / (L + K·v²)

Tires and load change K and the lag, and the ECU knows neither. So the reference is a band, between a quick car with
less understeer than the nominal one and a slow car with more. A road that gives the lateral acceleration ay holds no
more than r = ay/v for long, since the rest goes into sideslip. That bounds the band from above.
"""

from ..kit.declarations import output, parameter, state
from ..kit.model import Model
from ..kit.operations import clip, lag, maximum, minimum, sign, tan
from .motion_monitor import MotionMonitor

LEAST_LENGTH = 0.5  # wheelbases that L + K·v² is at least, so that an oversteering car is not its own reference
LARGEST_STEER = 1.0  # rad


class YawReference(Model):
    """The band of yaw rates that suit the steering and the road."""

    spread: float = parameter(0.002, "rad.s2/m", "How far the understeer gradient may be from the nominal one", 0, 0.1)
    quick_lag: float = parameter(0.04, "s", "Time constant of the quick car", 0, 2)
    slow_lag: float = parameter(0.4, "s", "Time constant of the slow car", 0, 2)
    grip_memory: float = parameter(1.5, "s", "Time in which the largest lateral acceleration is forgotten", 0.01, 100)
    grip_margin: float = parameter(0.7, "m/s2", "Lateral acceleration that the road is trusted to have left", 0, 10)

    yaw_rate: float = output("rad/s", "The reference yaw rate that is nearest to the measured one")

    quick: float = state(0.0, "rad/s")
    slow: float = state(0.0, "rad/s")
    grip: float = state(0.0, "m/s2", "Largest lateral acceleration of late")
    excess: float = state(0.0, "rad/s", "By how much the car turns faster than it should; positive to the left")
    lack: float = state(0.0, "rad/s", "By how much it turns more slowly than it is steered; likewise")
    departure: float = state(0.0, "rad/s", "Distance of the yaw rate from the band, whatever the road")
    unheld: float = state(0.0, "rad/s", "Size of the yaw rate beyond what the road holds")
    started: float = state()

    def update(self, motion: MotionMonitor, speed: float, wheelbase: float, understeer: float, dt: float) -> None:
        turning, rate = speed * tan(clip(motion.steer, -LARGEST_STEER, LARGEST_STEER)), motion.yaw_rate
        quick, slow = (
            turning / maximum(wheelbase + gradient * speed * speed, LEAST_LENGTH * wheelbase)
            for gradient in (understeer - self.spread, understeer + self.spread)
        )
        self.quick = lag(self.quick, quick, self.started * self.quick_lag, dt)
        self.slow = lag(self.slow, slow, self.started * self.slow_lag, dt)
        self.grip, self.started = maximum(lag(self.grip, 0.0, self.grip_memory, dt), abs(motion.ay)), 1.0

        steered = clip(rate, minimum(self.quick, self.slow), maximum(self.quick, self.slow))
        held = (self.grip + self.grip_margin) / maximum(speed, 1.0)
        self.yaw_rate, self.departure, way = clip(steered, -held, held), abs(steered - rate), sign(rate)
        self.unheld = maximum(abs(rate) - held, 0.0)
        self.excess = way * clip(way * (rate - self.yaw_rate), 0.0, abs(rate))
        self.lack = way * maximum(way * (steered - rate), 0.0)
