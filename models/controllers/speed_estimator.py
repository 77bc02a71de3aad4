"""The car's speed, from an accelerometer and four wheels that may all be slipping.

A Kalman filter integrates the accelerometer, and has that sensor's offset as its second state:

    d(speed)/dt = (1 − pitch_share)·ax − offset

The wheels correct it in three ways. No braked wheel outruns the car, so a faster one pulls the estimate up. In plain
braking the wheels slip little, and the estimate follows them. Under ABS only an unbraked wheel tells the speed, so
whenever the filter has grown too unsure, `supervise` releases one rear wheel until it rolls freely.

The offset holds the road's grade too. Under power the slowest wheel takes the fastest one's place. The car is assumed
to move forwards with little sideslip. Brake gain over wheel inertia differs severalfold between cars, and is learned.
"""

from collections.abc import Sequence

from ..kit.declarations import output, parameter, part, per_wheel, state
from ..kit.model import Model
from ..kit.operations import GRAVITY, clip, lag, maximum, minimum, sqrt, where
from .base import Controller
from .brake_gains import BrakeGains
from .pressure_model import PressureModel
from .sensor_monitor import NOISE_PEAK, SensorMonitor
from .standstill import bounded_speed
from .wheel_observer import LEARNING_SPEED, LEARNING_TREAD, NOISE_LAG, SLOWEST, TOOTH_LENGTH, treads_of

CRAWLING = 0.15  # m/s; a slower wheel is taken to stand
SENSOR_DELAY = 0.004  # s, with half a sampling period
DECELERATION_LAG = 0.02  # s
PULL_LAG = 0.03  # s, towards a wheel that is faster than the estimate
FOLLOW_LAG = 0.3  # s, towards the wheels in plain braking
PLAIN_TIME = 0.3  # s with every inlet open, after which braking counts as plain
PLAIN_SLIP = 0.04  # slip per g of a tire well below its peak
FREE_PRESSURE = 1.2e5  # Pa; below this a brake hardly drags
FREE_ACCELERATION = 2.0  # m/s²; a released wheel that gains less than this on the car has caught up
FREE_PER_G = 4.0  # that pressure's rise per g, since the same drag makes less slip on a road with more grip
FREE_SPREAD = 0.01  # share of its speed by which it may trail another wheel
FREE_TIME = 0.02  # s for which all that must hold
FREE_ERROR = 0.03  # m/s; standard deviation of such a wheel's speed
LONGEST_RELEASE = 0.6  # s
LARGEST_OFFSET = 1.0  # m/s², on a level road
USUAL_SURPRISE = 2.0  # standard deviations; a free wheel that is further from the estimate means a grade
IDLE = 0.5  # a wheel whose `idle` is above this counts as free
IDLE_PRESSURE, IDLE_LAG = 4e6, 0.1  # Pa that make any braked wheel slip, and s in which one that does not is noticed
BRAKING_SHARES = (0.3, 0.3, 0.1, 0.1)  # of the car's deceleration, that is lost with each wheel's brake
DRIVING = 0.3  # m/s²; a reading above this means that wheels are driven


class SpeedEstimator(Model):
    """Estimates speed and slip. In a controller's `step`, call `update` first and pass the commands to `supervise`."""

    pitch_share: float = parameter(0.05, "1", "Share of the accelerometer's reading that is pitch", 0, 0.2)
    offset_error: float = parameter(0.2, "m/s2", "Standard deviation of the accelerometer's offset at first", 0, 2)
    offset_drift: float = parameter(0.015, "m/s2", "Its drift in one second, at no deceleration", 0, 2)
    offset_drift_share: float = parameter(0.015, "1", "Its further drift, as a share of the acceleration", 0, 1)
    steepest: float = parameter(3, "m/s2", "Largest part of gravity along the road that is allowed for", 0, 10)
    spin_time: float = parameter(0.15, "s", "Time after driving for which wheels may still outrun the car", 0, 2)
    tolerance: float = parameter(0.012, "1", "Relative doubt of the speed at which a rear wheel is released", 1e-3, 10)
    release_interval: float = parameter(0.6, "s", "Shortest time between two such releases", 0, 100)
    last_release: float = parameter(0.8, "s", "Time before standstill after which none begins", 0, 100)
    idle_slip: float = parameter(0.015, "1", "A wheel that slips less under a hard pedal has lost its brake", 0, 0.1)
    track: float = parameter(1.45, "m", "Track width, to allow for yaw", 0.5, 3)
    wheel_lag: float = parameter(0.004, "s", "Time constant of the filter on wheel acceleration", 0, 0.2)
    learning: float = parameter(1, "1", "Weight of the learned brake gains; 0 keeps the nominal ones", 0, 1)
    entry_speed: float = parameter(2.5, "m/s", "Speed below which ABS does not begin", 0, 20)
    cut_off_speed: float = parameter(1.2, "m/s", "Speed below which it ends", 0.5, 20)
    brakes: PressureModel = part(PressureModel)
    monitor: SensorMonitor = part(SensorMonitor)
    gains: BrakeGains = part(BrakeGains)

    speed: float = output("m/s", "Estimated speed of the car")
    deceleration: float = output("m/s2", "Estimated deceleration of the car, smoothed")
    slip: list[float] = per_wheel(output("1", "Estimated slip: 0 rolling, -1 locked"))
    wheel_acceleration: list[float] = per_wheel(output("m/s2", "Acceleration of the tread, less that of the car"))
    road_pressure: list[float] = per_wheel(output("Pa", "Brake pressure that would just balance the tire's force"))
    released: list[float] = per_wheel(output("1", "1 while the wheel is released to show the speed"))

    started: float = state()
    offset: float = state(0.0, "m/s2")
    speed_variance: float = state(0.0, "m2/s2")
    covariance: float = state(0.0, "m2/s3")
    offset_variance: float = state(0.0, "m2/s4")
    tread: list[float] = per_wheel(state(0.0, "m/s", "Tread speed, referred to the middle of the car"))
    late_pressure: list[float] = per_wheel(state(0.0, "Pa", "Wheel pressure, as late as the wheel's acceleration"))
    free_time: list[float] = per_wheel(state(0.0, "s", "How long the wheel has rolled freely"))
    plain_time: float = state(PLAIN_TIME, "s", "How long every inlet has been open")
    release_time: float = state(0.0, "s", "Time since a release began or ended")
    left_is_next: float = state(1.0)
    idle: list[float] = per_wheel(state(0.0, "1", "Near 1 once the wheel is seen to have lost its brake"))
    spinning: float = state(0.0, "s", "Time left for which wheels may outrun the car")
    gain_share: list[float] = per_wheel(state(1.0, "1", "The brake's gain over the nominal one"))

    def update(self, controller: Controller, dt: float) -> None:
        """Take in the controller's measurements, and the commands that it gave last time."""
        treads = treads_of(controller, self.track)
        self.run_if(self.started == 0, lambda: self._start(treads))
        self.monitor.update([omega * controller.wheel_radius for omega in controller.wheel_speed], dt)
        self.brakes.update(controller.command, controller.pressure_master, dt)
        self.plain_time = where(minimum(*controller.command) < 1, 0.0, self.plain_time + dt)

        acceleration = (1 - self.pitch_share) * controller.ax - self.offset
        self.deceleration = lag(self.deceleration, -acceleration, DECELERATION_LAG, dt)
        self._watch_wheels(treads, acceleration, dt)
        self.run_if((self.speed > LEARNING_SPEED) & (minimum(*treads) > LEARNING_TREAD), lambda: self._learn_gains(dt))
        earlier_speed = self.speed
        self._predict(acceleration, controller.ay, dt)
        self._find_idle_wheels(dt)
        free = self._sees_free_wheel(dt)
        self.spinning = where(controller.ax > DRIVING, self.spin_time, self.spinning - dt)
        truest = where(self.spinning > 0, minimum(*treads), maximum(*treads))
        self.run_if(free & (maximum(*self.idle) < IDLE), lambda: self._allow_for_grade(truest - self.speed))
        self._correct(truest, free, dt)
        self._follow_wheels(truest, dt)
        self.speed = bounded_speed(self.speed, earlier_speed, maximum(*treads), controller.ax, self.cut_off_speed)
        self._plan_release(free, dt)
        self.slip = [(tread - self.speed) / maximum(self.speed, SLOWEST) for tread in treads]

    def supervise(self, commands: Sequence[float]) -> list[float]:
        """The commands, with a rear wheel released when that is due, and plain braking near rest or after a fault."""
        slowest = where(self.plain_time < PLAIN_TIME, 0.0, self.entry_speed)
        plain = (self.speed < maximum(slowest, self.cut_off_speed)) | (self.monitor.fault > 0)
        return [
            where(plain, 1.0, where(released > 0, -1.0, command))
            for command, released in zip(commands, self.released, strict=True)
        ]

    def gain(self, wheel: int) -> float:
        """How fast the tread slows for each pascal more than the road can bear."""
        return self.brakes.gain(wheel) * self.gain_share[wheel]

    def grip(self) -> float:
        """The deceleration that the car would have with all its brakes, and without a slope that pulls it on."""
        lost = sum(share * idle for share, idle in zip(BRAKING_SHARES, self.idle, strict=True))
        return (self.deceleration + clip(-self.offset, 0.0, self.steepest)) / (1 - lost)

    def _start(self, treads: list[float]) -> None:
        self.started, self.tread, self.speed = 1.0, treads, maximum(*treads)
        self.offset_variance = self.offset_error * self.offset_error
        self.monitor.start(self.speed)
        self.gains.initialise()

    def _watch_wheels(self, treads: list[float], acceleration: float, dt: float) -> None:
        age = TOOTH_LENGTH / maximum(self.speed, SLOWEST)
        smoothing = self.wheel_lag + age / 2 + NOISE_LAG * self.monitor.noise
        for wheel, tread in enumerate(treads):
            gaining = (tread - self.tread[wheel]) / dt - acceleration
            self.wheel_acceleration[wheel] = lag(self.wheel_acceleration[wheel], gaining, smoothing, dt)
            late = lag(self.late_pressure[wheel], self.brakes.pressure[wheel], smoothing + age + SENSOR_DELAY, dt)
            self.late_pressure[wheel] = late
            self.road_pressure[wheel] = maximum(late + self.wheel_acceleration[wheel] / self.gain(wheel), 0.0)
        self.tread = treads

    def _learn_gains(self, dt: float) -> None:
        accelerations, untaught = [gaining - self.deceleration for gaining in self.wheel_acceleration], BrakeGains()
        self.gains.update(self.late_pressure, accelerations, self.deceleration, dt)
        shares = (self.gains.gain(wheel) / untaught.gain(wheel) for wheel in range(4))
        weight = self.learning * (1 - maximum(*self.idle))  # a pressure that is not there misleads the learning
        self.gain_share = [1 + weight * (share - 1) for share in shares]

    def _find_idle_wheels(self, dt: float) -> None:
        """Under ABS, a wheel that keeps up with the car although its inlet is open has no pressure."""
        for wheel, (pressure, line) in enumerate(zip(self.brakes.pressure, self.brakes.line, strict=True)):
            pressed = (pressure > maximum(0.9 * line, IDLE_PRESSURE)) & (self.plain_time < PLAIN_TIME)
            rolling = abs(self.speed - self.tread[wheel]) < self.idle_slip * self.speed
            self.idle[wheel] = where(pressed & rolling, lag(self.idle[wheel], 1.0, IDLE_LAG, dt), 0.0)

    def _sees_free_wheel(self, dt: float) -> bool:
        """Whether an unbraked wheel has stopped gaining on the car, for long enough that its sensor would show it.

        A wheel that is off the ground passes that test too, so it must also keep up with the other wheels.
        """
        grip = 1 + FREE_PER_G * maximum(self.deceleration, 0.0) / GRAVITY
        slowest = maximum(*self.tread) * (1 - FREE_SPREAD) - 2 * NOISE_PEAK * self.monitor.noise - FREE_ERROR
        spare_times = []
        for wheel, tread in enumerate(self.tread):
            unbraked = (self.brakes.pressure[wheel] < FREE_PRESSURE * grip) | (self.idle[wheel] > IDLE)
            caught_up = self.wheel_acceleration[wheel] < FREE_ACCELERATION * sqrt(grip)
            self.free_time[wheel] = where(unbraked & caught_up & (tread > slowest), self.free_time[wheel] + dt, 0.0)
            spare_times.append(self.free_time[wheel] - FREE_TIME - TOOTH_LENGTH / maximum(tread, CRAWLING))
        return maximum(*spare_times) > 0

    def _predict(self, acceleration: float, ay: float, dt: float) -> None:
        drift = self.offset_drift + self.offset_drift_share * (abs(acceleration) + abs(ay))
        self.speed = maximum(self.speed + acceleration * dt, 0.0)
        self.speed_variance = self.speed_variance + (self.offset_variance * dt - 2 * self.covariance) * dt
        self.covariance = self.covariance - self.offset_variance * dt
        self.offset_variance = self.offset_variance + drift * drift * dt

    def _allow_for_grade(self, surprise: float) -> None:
        """Widen the filter's doubts until they explain the surprise. Only a grade makes it that wrong."""
        usual = USUAL_SURPRISE * USUAL_SURPRISE * (self.speed_variance + FREE_ERROR * FREE_ERROR)
        widest = self.steepest * self.steepest / maximum(self.offset_variance, 1e-9)
        factor = maximum(minimum(surprise * surprise / usual, widest), 1.0)
        self.speed_variance, self.covariance = factor * self.speed_variance, factor * self.covariance
        self.offset_variance = factor * self.offset_variance

    def _correct(self, tread: float, free: bool, dt: float) -> None:
        """The Kalman update from a free wheel, or else a pull towards one that is faster than the estimate."""
        doubt, largest = self.speed_variance + FREE_ERROR * FREE_ERROR, LARGEST_OFFSET + self.steepest
        lead = maximum(tread - NOISE_PEAK * self.monitor.noise - self.speed, 0.0)
        pull = lag(0.0, lead, PULL_LAG, dt)
        surprise = where(free, tread - self.speed, pull)
        trust = where(free, self.speed_variance / doubt, 0.0)
        self.speed = self.speed + where(lead > 0, maximum(trust * surprise, pull), trust * surprise)
        self.offset = clip(self.offset + surprise * self.covariance / doubt, -largest, largest)
        self.offset_variance = self.offset_variance - where(free, self.covariance * self.covariance / doubt, 0.0)
        self.speed_variance, self.covariance = (1 - trust) * self.speed_variance, (1 - trust) * self.covariance

    def _follow_wheels(self, tread: float, dt: float) -> None:
        """In plain braking, guess that tread's slip from the deceleration, and doubt the guess by its size."""
        steady = (self.plain_time >= PLAIN_TIME) & (maximum(*self.wheel_acceleration) > -FREE_ACCELERATION)
        time = where(steady, dt, 0.0)
        guess = PLAIN_SLIP * self.speed * self.deceleration / GRAVITY
        self.speed = lag(self.speed, tread + guess, FOLLOW_LAG, time)
        self.speed_variance = lag(self.speed_variance, guess * guess, FOLLOW_LAG, time)
        self.covariance = lag(self.covariance, 0.0, FOLLOW_LAG / 2, time)

    def _plan_release(self, free: bool, dt: float) -> None:
        releasing, allowed = maximum(*self.released), self.tolerance * self.speed + FREE_ERROR
        unsure = (self.speed_variance > allowed * allowed) & (self.plain_time < PLAIN_TIME)
        worthwhile = (self.release_time > self.release_interval) & (self.speed > self.last_release * self.deceleration)
        begins = (releasing == 0) & unsure & worthwhile
        ends = (releasing > 0) & (free | (self.release_time > LONGEST_RELEASE))
        self.release_time = where(begins | ends, 0.0, self.release_time + dt)
        self.left_is_next = where(ends, 1 - self.left_is_next, self.left_is_next)
        active = where(ends, 0.0, where(begins, 1.0, releasing))
        self.released = [0.0, 0.0, active * self.left_is_next, active * (1 - self.left_is_next)]
