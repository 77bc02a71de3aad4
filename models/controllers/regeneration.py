"""Regenerative blending: the motor takes over what the pedal asks of the brakes, as far as it can.

The brakes act first, and the motor then relieves them. Their torque per pressure is not known, but both slow the car:

    deceleration = brakes·(pressures) + motor·(its torque over nominal mass and radius) + rest

A Kalman filter learns `brakes` while the pedal goes down, and `motor` in the handover; `rest` is drag and offset.
Every wheel's pressure is lowered by what the motor really gives, times motor/brakes. So the brakes keep their balance,
and make up for regeneration that fades or drops out, whatever the cause. Beyond `most`, the motor's part shrinks
again and is gone at twice that, since it is not shared between the axles as hard braking needs.

When a wheel slips, all of the motor's braking is withdrawn, the lift-off torque too. It returns gradually, once the
pedal is released and the wheels have been calm for a while. Torques are held as decelerations of the nominal car.
"""

from ..kit import kalman
from ..kit.declarations import array, parameter, state
from ..kit.model import Model
from ..kit.operations import clip, lag, maximum, minimum, where
from .brake_gains import FRONT, REAR
from .pressure_model import PressureModel
from .slip_regulator import UNLIMITED

DOUBTS, DRIFTS = (0.3, 0.15, 0.5), (0.003, 0.003, 0.03)  # of brakes, motor and rest: at first, and in one second
LEAST, MOST = 0.3, 3.0  # of brakes and motor
ERROR, ERROR_SHARE = 0.15, 1.0  # the equation's standard deviation: m/s², and a share of the doubtful pressure's part
TOUCHING = 0.5e5  # Pa, at which the linings touch
SMOOTHING, MOTOR_LAG, TIRE_LAG = 0.02, 0.025, 0.015  # s; of the slip, from request to torque, and on to deceleration
SLIP_SPEED_ERROR = 0.15  # m/s
CANCELLING, RETURN_LAG = 25.0, 1.0  # 1/s at which the lift-off torque is cancelled, and s in which it returns


class Regeneration(Model):
    """Asks the motor to brake, and lowers the wheel pressures by as much. Call `watch`, then `blend`."""

    most: float = parameter(2.5, "m/s2", "Largest deceleration that the pedal asks of the motor; 0 for none", 0, 10)
    delay: float = parameter(0.15, "s", "Time for which the brakes act alone", 0, 10)
    handover: float = parameter(0.4, "s", "Time in which the motor then takes over", 0.01, 10)
    slip: float = parameter(0.03, "1", "Slip of any wheel at which regeneration is withdrawn", 0, 1)
    calm: float = parameter(1, "s", "Time without slip or pedal after which it returns", 0, 100)

    request: float = state(0.0, "m/s2", "Braking that is asked of the motor; negative to cancel the lift-off torque")
    kept: float = state(1.0, "1", "Share of the pressure beyond touching that the brakes keep")
    weights: list[float] = array(3, state(description="Brakes, motor and rest"))
    covariance: list[float] = array(9, state())
    terms: list[float] = array(2, state(0.0, "m/s2", "Of the brakes and the motor, as late as the deceleration"))
    slip_speed: float = state(0.0, "m/s", "Of the slowest wheel")
    withdrawn: float = state(0.0, "s", "Time for which regeneration stays withdrawn")
    pedal_time: float = state(0.0, "s")
    lift_off: float = state(0.0, "m/s2", "The motor's braking before the pedal asked for any")
    pedals_part: float = state(0.0, "m/s2", "What the pedal asked for, as late as the motor")
    cancelled: float = state(0.0, "m/s2", "Of the lift-off torque")

    def initialise(self) -> None:
        self.weights, self.covariance = [1.0, 1.0, 0.0], kalman.diagonal(*DOUBTS)

    def limit(self, line: float) -> float:
        """The pressure that a wheel may have, of that in its line."""
        return where(self.kept < 1, TOUCHING + self.kept * (line - TOUCHING), UNLIMITED)

    def watch(self, brakes: PressureModel, speed: float, slowest: float, forbidden: bool, dt: float) -> None:
        """Withdraw regeneration if the `slowest` tread slips, or if it is `forbidden` for another reason."""
        self.pedal_time = where(brakes.line[0] > 2 * TOUCHING, self.pedal_time + dt, 0.0)
        self.slip_speed = lag(self.slip_speed, speed - slowest, SMOOTHING, dt)
        slips = self.slip_speed > self.slip * speed + SLIP_SPEED_ERROR
        waited = maximum(self.withdrawn - where(self.pedal_time > 0, 0.0, dt), 0.0)
        self.withdrawn = where(slips | forbidden, self.calm + dt, waited)

    def blend(self, brakes: PressureModel, braking: float, available: float, deceleration: float, dt: float) -> None:
        """The motor is `braking` (negative under power), and `available` is the most that it can give."""
        allowed = self.withdrawn == 0
        self.run_if(allowed & (available > 0), lambda: self._learn(brakes, braking, deceleration, dt))
        demand = _deceleration(brakes.line) * self.weights[0] / self.weights[1]
        share = where(allowed, clip((self.pedal_time - self.delay) / self.handover, 0.0, 1.0), 0.0)
        self.lift_off = where((self.pedal_time > self.delay) | (self.withdrawn > 0), self.lift_off, braking)
        lift_off = maximum(self.lift_off, 0.0)
        asked = share * maximum(minimum(demand, 2 * self.most - demand, available - lift_off), 0.0)
        asked = where(self.lift_off < -ERROR, 0.0, asked)  # the throttle is open too
        self.kept = 1 - clip(braking - lift_off, 0.0, asked) / maximum(demand, 1e-6)

        self.pedals_part = lag(self.pedals_part, asked, MOTOR_LAG, dt)
        following = self.cancelled + CANCELLING * (braking - self.pedals_part) * dt
        returning = minimum(following, lag(self.cancelled, 0.0, RETURN_LAG, dt))
        self.cancelled = clip(where(allowed, returning, following), 0.0, available)
        self.request = asked - self.cancelled

    def _learn(self, brakes: PressureModel, braking: float, deceleration: float, dt: float) -> None:
        """A pressure is only estimated, and is the less certain the further it is from both zero and the line's."""
        friction = _deceleration(brakes.pressure)
        self.terms = [lag(old, new, TIRE_LAG, dt) for old, new in zip(self.terms, (friction, braking), strict=True)]
        slopes = [*self.terms, 1.0]
        surprise = deceleration - sum(weight * slope for weight, slope in zip(self.weights, slopes, strict=True))
        error = ERROR + ERROR_SHARE * minimum(friction, _deceleration(brakes.line) - friction)
        covariance = kalman.drifted(self.covariance, [0.0] * 3, [drift * drift * dt for drift in DRIFTS])
        (*both, rest), self.covariance = kalman.corrected(self.weights, covariance, slopes, surprise, error * error)
        self.weights = [*(clip(weight, LEAST, MOST) for weight in both), rest]


def _deceleration(pressures: list[float]) -> float:
    """What these wheel pressures would give a mid-size car."""
    beyond = [maximum(pressure - TOUCHING, 0.0) for pressure in pressures]
    return FRONT * sum(beyond[:2]) + REAR * sum(beyond[2:])
