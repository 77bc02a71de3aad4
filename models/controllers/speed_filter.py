"""The car's speed and the tire's peak slip, in one Kalman filter.

Under ABS every wheel slips, so only the accelerometer tells the speed:

    d(speed)/dt = (1 − pitch)·(ax − offset)

The offset holds the sensor's own and the road's grade, and `pitch` is the share of the reading that comes from the
body's tilt. The peak slip is a state too, because a controller that holds the wheels at the peak cannot tell an error
in it from an error in the speed. Whatever corrects the one then corrects the other.

This part takes in the wheels: they show the speed while they slip little, and no braked wheel outruns the car.
`RearEasing` and `PeakSeeker` add the measurements that are left under ABS.
"""

from collections.abc import Sequence

from ..kit import kalman
from ..kit.declarations import array, output, parameter, state
from ..kit.model import Model
from ..kit.operations import GRAVITY, clip, lag, maximum, minimum, sqrt, where
from .sensor_monitor import NOISE_PEAK
from .wheel_observer import WheelObserver

OFFSET_VARIANCE, PEAK_VARIANCE = 5, 15  # their places in the covariance
PITCH, LARGEST_PITCH = 0.055, 0.2
LEAST_PEAK, LARGEST_PEAK = 0.03, 0.7
READING_ERROR = 0.02  # m/s; what is left of a wheel's error when it has no noise
SPEED_DRIFT, SPEED_DRIFT_SHARE = 0.01, 0.005  # m/s in one second, and further for each m/s² of acceleration
OFFSET_DRIFT = 0.01  # m/s² in one second
FREE_PRESSURE = 0.8e5  # Pa; below this a brake hardly drags
COASTING_LAG, LARGEST_ROLLING, LARGEST_DRAG = 0.01, 0.2, 6e-4  # s, m/s², and m/s² for each (m/s)²
PLAIN_SLIP = 0.04  # slip per g of a tire well below its peak
PLAIN_ACCELERATION = 8.0  # m/s²; a wheel that parts from the car faster than this is not rolling plainly
PLAIN_ERROR, PLAIN_ERROR_PER_PASCAL, PLAIN_MEMORY = 0.03, 2e-7, 0.2  # m/s, m/(s·Pa), and s for which that error lasts
DISTRUST_TIME = 0.6  # s
DRIVING = 0.3  # m/s² of forward force, from which a fast wheel is taken to spin
SPIN_DOWN = 2.0  # s without that force, after which it no longer is
ALL_SPIN, NO_LIMIT = 0.4, 1e9  # m/s by which even the slowest wheel leads, if all four spin
RELEASED_TIME, GAINING_LAG = 0.08, 0.03  # s
CAUGHT_UP = 1.5  # m/s²; a wheel that recovers gains more than this, even on ice
GRADE_DOUBT, LARGEST_SURPRISE = 50.0, 0.04  # 1/s³, and m²/s²


class SpeedFilter(Model):
    """Estimates the speed on slopes, with driven wheels and under ABS. Call `predict`, then `follow`."""

    offset_doubt: float = parameter(0.14, "m/s2", "Standard deviation of the accelerometer's offset at first", 0, 2)
    pitch_doubt: float = parameter(0.029, "1", "That of the share of its reading that is pitch", 0, 0.2)
    peak_drift: float = parameter(0.14, "1", "Share by which the peak slip may change in one second", 0, 10)
    lead_error: float = parameter(0.087, "m/s", "Standard deviation of a wheel that outruns the estimate", 1e-3, 10)

    speed: float = output("m/s", "Estimated speed of the car")
    peak: float = output("1", "Estimated slip of the tire's largest braking force, positive", start=0.1)

    started: float = state()
    offset: float = state(0.0, "m/s2")
    pitch: float = state(PITCH)
    covariance: list[float] = array(16, state(description="Of speed, offset, pitch and peak"))
    acceleration: float = state(0.0, "m/s2")
    felt: float = state(0.0, "m/s2", "Deceleration by the tires and the air, without that of the grade")
    coasting: float = state(0.0, "m/s2", "That with no brake on")
    spin_time: float = state(0.0, "s", "Time for which a wheel that outruns the estimate is still taken to spin")
    gaining: float = state(0.0, "m/s2", "Mean acceleration of the wheels, less that of the car, smoothed")
    released_time: float = state(0.0, "s", "Time for which no wheel has been braked, although the pedal is down")

    def doubt(self) -> float:
        """The standard deviation of the speed."""
        return sqrt(maximum(self.covariance[0], 0.0))

    def braking(self) -> float:
        """The deceleration that the brakes cause."""
        return self.felt - self.coasting

    def predict(self, ax: float, dt: float) -> None:
        """Integrate the accelerometer's reading."""
        reading = ax - self.offset
        self.acceleration, self.felt = (1 - self.pitch) * reading, (self.pitch - 1) * ax
        self.speed = maximum(self.speed + self.acceleration * dt, 0.0)
        drifts = (
            SPEED_DRIFT + SPEED_DRIFT_SHARE * abs(self.acceleration),
            OFFSET_DRIFT,
            0.0,
            self.peak_drift * self.peak,
        )
        added = [drift * drift * dt for drift in drifts]
        self.covariance = kalman.drifted(self.covariance, [0.0, -dt, -reading * dt, 0.0], added)

    def follow(self, wheels: WheelObserver, is_plain: bool, dt: float) -> None:
        """Correct the speed by the wheels. `is_plain` says that no wheel has been near its peak lately."""
        self.run_if(self.started == 0, lambda: self._start(sum(wheels.tread) / 4))
        treads = self.usable_treads(wheels)
        pressure, fastest, slowest = maximum(*wheels.brakes.pressure), maximum(*treads), minimum(*treads)
        unbraked = pressure < FREE_PRESSURE
        coasting = where(unbraked, lag(self.coasting, self.felt, COASTING_LAG, dt), self.coasting)
        self.coasting = clip(coasting, 0.0, LARGEST_ROLLING + LARGEST_DRAG * self.speed * self.speed)

        lead = fastest - NOISE_PEAK * wheels.monitor.noise - READING_ERROR - self.speed
        driven = self.felt < -DRIVING
        self.spin_time = where(lead < 0, 0.0, where(driven, SPIN_DOWN, self.spin_time - dt))
        outrun = (lead > 0) & (self.spin_time <= 0) & (pressure >= FREE_PRESSURE)

        guess = where(unbraked, 0.0, PLAIN_SLIP * self.speed * maximum(self.braking(), 0.0) / GRAVITY)  # slip speed
        spinning = driven | (self.spin_time > 0)
        surprise = where(spinning, slowest, (fastest + sum(treads) / 4) / 2) + guess - self.speed
        error = PLAIN_ERROR + 3 * guess + PLAIN_ERROR_PER_PASCAL * pressure
        steady = maximum(*(abs(each - self.acceleration) for each in wheels.acceleration)) < PLAIN_ACCELERATION
        believed = is_plain & steady & (surprise < where(spinning, ALL_SPIN + self.doubt(), NO_LIMIT))
        # If ABS has released every brake and the wheels do not catch up, it is the estimate that is too fast.
        self.gaining = lag(self.gaining, sum(wheels.acceleration) / 4 - self.acceleration, GAINING_LAG, dt)
        released = unbraked & (minimum(*wheels.brakes.line) > FREE_PRESSURE) & (slowest > self.speed / 2)
        self.released_time = where(released, self.released_time + dt, 0.0)
        is_free = (self.released_time > RELEASED_TIME) & (self.gaining < CAUGHT_UP) & (surprise < 0)
        self.covariance[0] = maximum(self.covariance[0], where(is_free, surprise * surprise, 0.0))
        believed = believed | is_free
        # Free wheels that keep parting from the estimate show another grade.
        grade = where(believed & unbraked, minimum(surprise * surprise, LARGEST_SURPRISE), 0.0)
        self.covariance[OFFSET_VARIANCE] = self.covariance[OFFSET_VARIANCE] + GRADE_DOUBT * grade * dt
        # A lead far beyond the doubt shows that an earlier measurement was wrong, and says little of the offset.
        self.covariance[0] = maximum(self.covariance[0], where(outrun, lead * lead / 4, 0.0))

        variance = where(outrun, self.lead_error * self.lead_error, error * error * PLAIN_MEMORY / dt)
        self.run_if(believed | outrun, lambda: self.correct((1.0, 0.0), where(outrun, lead, surprise), variance))

    def usable_treads(self, wheels: WheelObserver) -> list[float]:
        """The tread speeds, as far as they tell of the car's."""
        return wheels.tread

    def correct(self, slopes: Sequence[float], surprise: float, variance: float) -> None:
        """Take in a measurement, given its derivatives by the speed and the peak slip."""
        states, by_state = (self.speed, self.offset, self.pitch, self.peak), (slopes[0], 0.0, 0.0, slopes[1])
        states_after, self.covariance = kalman.corrected(states, self.covariance, by_state, surprise, variance)
        self.speed, self.offset, pitch, peak = states_after
        self.pitch, self.peak = clip(pitch, 0.0, LARGEST_PITCH), clip(peak, LEAST_PEAK, LARGEST_PEAK)

    def distrust(self, variance: float) -> None:
        """Add to the offset's variance, and to the speed's as if that error had already acted for a while.

        `variance` holds for braking at 1 g. It counts for less on a slippery road, which is seldom steep.
        """
        variance = variance * minimum(abs(self.acceleration) / GRAVITY, 1.0)
        for place, weight in ((0, DISTRUST_TIME**2), (1, -DISTRUST_TIME), (4, -DISTRUST_TIME), (5, 1.0)):
            self.covariance[place] = self.covariance[place] + weight * variance

    def assume_peak(self, peak: float, variance: float) -> None:
        """Replace the peak slip by what is known from elsewhere."""
        self.peak, self.covariance[PEAK_VARIANCE] = peak, variance

    def peak_variance(self) -> float:
        return self.covariance[PEAK_VARIANCE]

    def _start(self, speed: float) -> None:
        self.started, self.speed = 1.0, speed
        self.covariance = kalman.diagonal(READING_ERROR, self.offset_doubt, self.pitch_doubt, 0.0)
