"""What the continuous slip controllers share.

With e the tread's speed above its target, p the brake pressure, p_road the pressure that would balance the tire's
force, and b the brake's gain times radius over inertia, a wheel obeys

    de/dt = b·(p_road − p)

Working in slip speed, not slip, keeps the car's speed out of this equation, so one set of gains suits every speed.
Far short of its target, though, the tire is a stiff spring: a small e then stands for much missing pressure, above all
at low speed. There the error is enlarged in proportion to the pressure and the deceleration.

A law chooses p, and the pressure model finds the valve duty for it. A wheel is left to the driver until it first passes
its target, and again once the law asks for more than the pedal gives. Each wheel is controlled on its own,
until the car slides and `SlideGuard` lowers the targets.
"""

from ..kit.declarations import parameter, part, per_wheel, state
from ..kit.operations import GRAVITY, minimum, where
from .base import Controller
from .pressure_model import whole_pulse
from .slide_guard import SlideGuard
from .slip_target import SlipTarget, shortfall
from .speed_estimator import SpeedEstimator

FAR_SHORT = 0.25  # the `shortfall` of a wheel with half its target slip


class SlipControl(Controller):
    """Holds each wheel at a target slip, by the law of a subclass."""

    boost: float = parameter(1e-7, "m/(s.Pa)", "Error added per pressure and g, for a wheel with no slip", 0, 1e-5)
    shortest_pulse: float = parameter(0.002, "s", "Shortest time for which a valve is told to open", 0, 0.1)
    target: SlipTarget = part(SlipTarget)
    estimator: SpeedEstimator = part(SpeedEstimator)
    guard: SlideGuard = part(SlideGuard)

    engaged: list[float] = per_wheel(state(0.0, "1", "1 while the law, not the driver, sets the pressure"))
    owed: list[float] = per_wheel(state(0.0, "1", "Duty that was too short for a pulse, and is saved up"))

    def law(self, wheel: int, error: float, dt: float) -> float:
        """The pressure that the wheel should have, when its tread is `error` m/s faster than the target."""
        raise NotImplementedError

    def step(self, dt: float) -> None:
        seen, commands = self.estimator, []
        seen.update(self, dt)
        self.target.update(seen, self, dt)
        self.guard.update(seen.speed, self.ay, self.yaw_rate, dt)
        for wheel, reserve in enumerate(self.target.reserves(seen, self.ay)):
            slip_speed = seen.slip[wheel] * seen.speed
            error = reserve - (1 - self.guard.share[wheel]) * (reserve - slip_speed)
            short = shortfall(error, slip_speed)
            missing = short * seen.road_pressure[wheel]
            wanted = self.law(wheel, error + self.boost * missing * seen.grip() / GRAVITY, dt)
            still_engaged = where(wanted >= seen.brakes.line[wheel], 0.0, self.engaged[wheel])
            self.engaged[wheel] = where(error < 0, 1.0, still_engaged)
            # On ice one pulse is a large step. A wheel that is far short of its target must not wait for it for ever.
            asked = minimum(seen.brakes.command_for(wheel, wanted, dt) + self.owed[wheel], 1.0)
            duty = whole_pulse(asked, self.shortest_pulse, dt)
            self.owed[wheel] = where((duty == 0) & (asked > 0) & (short > FAR_SHORT), asked, 0.0)
            commands.append(where(self.engaged[wheel] > 0, duty, 1.0))
        self.command = seen.supervise(commands)
