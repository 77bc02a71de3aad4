"""An ABS that finds the peak of whatever tire and road it meets. Its parts and their tuning are provisional.

In each sample it observes the wheels, estimates the speed, and finds the slip speed at which the tires brake best.
Each wheel then gets the lowest of the pressures that the driver, its slip and the limits allow. The limits are
those of `BrakeDistribution`, `YawLimit` and `Regeneration`. After a sensor fault, only the first is left.
"""

from ..kit.declarations import input_, output, parameter, part, per_wheel, state
from ..kit.operations import lag, maximum, minimum, where
from .base import Controller
from .brake_distribution import BrakeDistribution
from .peak_finder import PeakFinder
from .rear_easing import RearEasing
from .regeneration import Regeneration
from .slip_regulator import UNLIMITED, SlipRegulator
from .speed_filter import SpeedFilter
from .standstill import bounded_speed
from .wheel_observer import WheelObserver
from .yaw_limit import YawLimit

PLAIN_TIME = 0.3  # s with no wheel under control, after which the wheels show the speed again
ENDED_TIME = 0.4  # s likewise, after which ABS has ended
SETTLED_TIME = 0.3  # s of ABS, after which the first application is over
APPLIED = 1e5  # Pa
IDLE_MOTOR = 0.05  # m/s²; a motor that gives the car less than this does not disturb the wheels
RETURN, RETURN_FROZEN = 0.1, 0.03  # s after easing in which the wheel's force is still missing, and not yet followed


class Adaptive(Controller):
    """Finds the peak of any tire and road, with EBD, a limit on the yaw moment, and regenerative blending."""

    steering_ratio: float = parameter(17, "1", "Steering-wheel angle per road-wheel angle", 1, 40)
    nominal_mass: float = parameter(1100, "kg", "Mass of the empty car", 200, 2e4)
    rear_share: float = parameter(0.97, "1", "Slip of the rear wheels over that of the front", 0.1, 1)
    entry_speed: float = parameter(2.5, "m/s", "Speed below which ABS does not begin", 0, 20)
    cut_off_speed: float = parameter(1.2, "m/s", "Speed below which it ends", 0.5, 20)
    surge_gain: float = parameter(4, "1", "Share of slip that is added when the grip rises by a factor e", 0, 20)
    surge_time: float = parameter(0.035, "s", "Time in which that fades", 0, 10)
    wheels: WheelObserver = part(WheelObserver)
    estimator: SpeedFilter = part(SpeedFilter)
    easing: RearEasing = part(RearEasing)
    finder: PeakFinder = part(PeakFinder)
    regulator: SlipRegulator = part(SlipRegulator)
    distribution: BrakeDistribution = part(BrakeDistribution)
    yaw: YawLimit = part(YawLimit)
    regeneration: Regeneration = part(Regeneration)

    motor_torque: float = input_("N.m", "Torque of the motor, summed over the wheels; 0 with an engine")
    motor_torque_available: float = input_("N.m", "Braking torque that the motor can give, summed over the wheels")

    motor_torque_request: float = output("N.m", "Torque asked of the motor, summed over the wheels; negative brakes")

    idle_time: float = state(ENDED_TIME, "s", "Time since a wheel was last held at its peak")
    front_idle_time: float = state(ENDED_TIME, "s", "Likewise, a front wheel")
    abs_time: float = state(0.0, "s", "Time since ABS began")
    surge: float = state(0.0, "1", "Share of slip that is added, so that the pressure follows a rise of grip quickly")
    has_motor: float = state(0.0, "1", "1 once a motor has offered to brake")
    held: list[float] = per_wheel(state(0.0, "1", "1 while the wheel follows the aim"))
    before_easing: list[float] = per_wheel(state(0.0, "Pa", "What an eased wheel's tire bore, until it is back; or 0"))

    def initialise(self) -> None:
        self.regeneration.initialise()

    def step(self, dt: float) -> None:
        self.observe(dt)
        wheels, speed = self.wheels, self.estimator.speed
        may_begin = (speed > self.entry_speed) & (maximum(*wheels.brakes.line) > APPLIED)
        trusted = wheels.monitor.fault == 0
        for wheel, (aim, limit) in enumerate(zip(self.aims(), self.limits(dt), strict=True)):
            slip_speed = speed - wheels.tread[wheel]
            wanted = self.regulator.pressure_for(wheels, wheel, slip_speed, aim, self.finder.seeker.rate, may_begin)
            wanted = where(trusted, wanted, UNLIMITED)
            self.held[wheel] = where(wanted < limit, 1.0, 0.0)
            command = self.regulator.command_for(wheels.brakes, wheel, minimum(wanted, limit), dt)
            self.command[wheel] = where(speed > self.cut_off_speed, command, 1.0)
        self.idle_time = where(maximum(*self.held) > 0, 0.0, self.idle_time + dt)
        self.front_idle_time = where(maximum(*self.held[:2]) > 0, 0.0, self.front_idle_time + dt)
        self.abs_time = where(self.idle_time < ENDED_TIME, self.abs_time + dt, 0.0)

    def observe(self, dt: float) -> None:
        """Bring every estimate up to date."""
        wheels, estimate = self.wheels, self.estimator
        earlier_speed = estimate.speed
        wheels.brakes.update(self.command, self.pressure_master, dt)
        estimate.predict(self.ax, dt)
        wheels.disturbed = where(self._nominal(abs(self.motor_torque)) > IDLE_MOTOR, 1.0, 0.0)
        wheels.update(self, estimate.speed, estimate.braking(), dt)
        estimate.follow(wheels, self.idle_time > PLAIN_TIME, dt)
        self.easing.update(wheels, estimate, self.regulator.borne, self.abs_time, dt)
        self.finder.update(wheels, estimate, self.held, self._follow_tires(dt), self.abs_time, dt)
        fastest = maximum(*wheels.tread)
        estimate.speed = bounded_speed(estimate.speed, earlier_speed, fastest, self.ax, self.cut_off_speed)
        risen = where(self.abs_time > SETTLED_TIME, maximum(self.finder.road.change, 0.0), 0.0)
        self.surge = lag(self.surge, 0.0, self.surge_time, dt) + self.surge_gain * risen
        self.has_motor = where(self.motor_torque_available > 0, 1.0, self.has_motor)
        self.run_if(self.has_motor > 0, lambda: self._regenerate(dt))

    def aims(self) -> list[float]:
        """The slip speed that each wheel may have."""
        aim, shares = self.finder.aim * (1 + self.surge), (1.0, 1.0, self.rear_share, self.rear_share)
        return [aim * share * multiple for share, multiple in zip(shares, self.yaw.slip, strict=True)]

    def limits(self, dt: float) -> list[float]:
        """The pressure that each wheel may have, whatever its slip."""
        wheels, estimate = self.wheels, self.estimator
        # EBD gives way to ABS at the front, and to a blend, in which the motor and not a brake makes the rear lead.
        lift = (self.front_idle_time < ENDED_TIME) | (self.regeneration.kept < 1)
        self.distribution.update(wheels, estimate.speed, self.ax, lift, dt)
        self.yaw.feel(self.steer * self.steering_ratio, self.yaw_rate, self.ay, estimate.speed, self.abs_time > 0, dt)
        self.yaw.update(wheels, self.regulator, estimate.speed, dt)
        eased = [where(eased > 0, self.easing.pressure, UNLIMITED) for eased in self.easing.eased]
        trusted = [where(wheels.monitor.fault == 0, limit, UNLIMITED) for limit in map(minimum, eased, self.yaw.limit)]
        blended = map(self.regeneration.limit, wheels.brakes.line)
        is_first = [(self.abs_time < SETTLED_TIME) & (engaged == 0) for engaged in self.regulator.engaged]
        rear = [self.distribution.limit_of(wheels, wheel, is_first[wheel]) for wheel in (2, 3)]
        return list(map(minimum, trusted, blended, [UNLIMITED, UNLIMITED, *rear]))

    def _regenerate(self, dt: float) -> None:
        wheels, regeneration = self.wheels, self.regeneration
        forbidden = (wheels.monitor.fault > 0) | (self.idle_time == 0)
        regeneration.watch(wheels.brakes, self.estimator.speed, minimum(*wheels.tread), forbidden, dt)
        braking, available = self._nominal(-self.motor_torque), self._nominal(self.motor_torque_available)
        regeneration.blend(wheels.brakes, braking, available, -self.ax, dt)
        self.motor_torque_request = -regeneration.request / self._nominal(1.0)

    def _nominal(self, torque: float) -> float:
        """The deceleration that a braking torque gives the empty car."""
        return torque / (self.nominal_mass * self.wheel_radius)

    def _follow_tires(self, dt: float) -> float:
        """Update what each tire bears, and return the deceleration that is missing because a wheel is eased."""
        missing, returning = 0.0, (self.easing.time < RETURN) & (sum(self.easing.eased) == 0)
        for wheel, eased in enumerate(self.easing.eased):
            before = self.before_easing[wheel]
            before = where(eased > 0, self.regulator.borne[wheel], where(returning, before, 0.0))
            frozen = (eased > 0) | ((before > 0) & (self.easing.time < RETURN_FROZEN))
            self.regulator.observe(self.wheels, wheel, frozen, dt)
            lost = self.wheels.gains.effect(wheel) * (before - self.wheels.road_pressure[wheel])
            self.before_easing[wheel], missing = before, missing + where(before > 0, lost, 0.0)
        return missing
