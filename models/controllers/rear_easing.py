"""A look at the car's speed under ABS, for which one rear wheel keeps about half its pressure.

A tire's force rises steeply at first, so at half its force it has only a small part of the slip that it has at its
peak. The wheel then shows the speed nearly as well as a free one, and at half the cost. The sides take turns.
"""

from collections.abc import Sequence

from ..kit.declarations import parameter, per_wheel, state
from ..kit.model import Model
from ..kit.operations import lag, maximum, minimum, where
from .speed_filter import READING_ERROR, SpeedFilter
from .wheel_observer import WheelObserver

FIRST = 0.3  # s of ABS before the first look
SHORTEST, LONGEST = 0.05, 0.5  # s that a look lasts
CAUGHT_UP = 2.0  # m/s²; a wheel that gains less than this on the car has settled
SMOOTHING = 0.015  # s, of its speed from then on
PRESSURE_ERROR = 0.3e5  # Pa
BELIEVED = 4.0  # standard deviations of the speed; a wheel that is slower still has not recovered, as when grip drops
LAST_SPEED = 1.0  # m/s
OVERESTIMATE = 1.2  # the road is taken to bear at most this multiple of the wheel's pressure


class RearEasing(Model):
    """Eases a rear brake whenever the speed has grown too doubtful, and corrects the speed by that wheel."""

    share: float = parameter(0.56, "1", "Share of its pressure that the eased wheel keeps", 0, 1)
    slip: float = parameter(0.24, "1", "Its slip then, as a share of the peak slip", 0, 1)
    error: float = parameter(0.12, "1", "Standard deviation of that share", 0, 1)
    tolerance: float = parameter(
        0.53, "1", "Doubt of the speed that calls for a look, over the peak's slip speed", 0, 10
    )
    interval: float = parameter(0.58, "s", "Shortest time between two looks", 0, 100)
    longest_interval: float = parameter(2.78, "s", "Longest time between two looks", 0, 100)
    last: float = parameter(0.81, "s", "Time before standstill after which none begins", 0, 100)
    settling: float = parameter(0.019, "s", "Time for which the settled wheel is watched", 0, 0.4)

    eased: list[float] = per_wheel(state(0.0, "1", "1 while the wheel is eased"))
    pressure: float = state(0.0, "Pa", "Pressure of the eased wheel")
    time: float = state(0.0, "s", "Time since a look began or ended")
    settled_time: float = state(0.0, "s")
    gaining: float = state(0.0, "m/s2", "Acceleration of the eased wheel, less that of the car, smoothed")
    surprise: float = state(0.0, "m/s", "Speed of the settled wheel, less that expected")
    left_is_next: float = state()

    def update(
        self, wheels: WheelObserver, estimate: SpeedFilter, borne: Sequence[float], time: float, dt: float
    ) -> None:
        """`borne` is the pressure that each tire bears at its peak, and `time` how long ABS has been at work."""
        easing, slip_speed = sum(self.eased), estimate.peak * estimate.speed
        dumped = self._next(wheels.late_pressure) < OVERESTIMATE * self.pressure + PRESSURE_ERROR
        gaining = self._next(wheels.acceleration) - estimate.acceleration
        turning = self._next(wheels.tread) > estimate.speed / 2  # a locked wheel gains nothing either
        self.gaining = lag(self.gaining, where(dumped & turning, gaining, 2 * CAUGHT_UP), SMOOTHING, dt)
        settled = (self.gaining < CAUGHT_UP) | (self.settled_time > 0)
        watching = (easing > 0) & (self.time > SHORTEST) & settled
        surprise = self._next(wheels.tread) - (estimate.speed - self.slip * slip_speed)
        surprise = maximum(surprise, -(BELIEVED * (estimate.doubt() + READING_ERROR) + self.slip * slip_speed))
        self.surprise = lag(self.surprise, surprise, minimum(self.settled_time, SMOOTHING), dt)
        self.settled_time = where(watching, self.settled_time + dt, 0.0)

        seen, error = self.settled_time > self.settling + wheels.age, READING_ERROR + self.error * slip_speed
        slopes = 1 - self.slip * estimate.peak, -self.slip * estimate.speed
        estimate.run_if(seen, lambda: estimate.correct(slopes, self.surprise, error * error))

        ends = (easing > 0) & (seen | (self.time > LONGEST))
        doubtful = (estimate.doubt() > self.tolerance * slip_speed + READING_ERROR) | (
            self.time > self.longest_interval
        )
        worthwhile = (time > FIRST) & (estimate.speed > LAST_SPEED - self.last * estimate.acceleration)
        begins = (easing == 0) & doubtful & worthwhile & (self.time > self.interval)
        self.time = where(begins | ends | (time == 0), 0.0, self.time + dt)
        self.left_is_next = where(ends, 1 - self.left_is_next, self.left_is_next)
        most = minimum(self._next(borne), OVERESTIMATE * self._next(wheels.brakes.pressure))
        self.pressure = where(begins, self.share * most, self.pressure)
        easing = where(ends, 0.0, where(begins, 1.0, easing))
        self.eased = [0.0, 0.0, easing * self.left_is_next, easing * (1 - self.left_is_next)]

    def _next(self, values: Sequence[float]) -> float:
        """The value of the wheel whose turn it is."""
        return where(self.left_is_next > 0, values[2], values[3])
