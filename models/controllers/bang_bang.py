"""The textbook's first ABS: build while slip is below the target, and dump while it is above.

Sensors and valves are late, so the wheel overshoots each way and the pressure swings widely. Less than full duty
narrows the swing; it applies only from the first dump on, so that the first application is as quick as plain braking.
"""

from ..kit.declarations import parameter, part, per_wheel, state
from ..kit.operations import minimum, where
from .base import Controller
from .slip_target import SlipTarget
from .speed_estimator import SpeedEstimator


class BangBang(Controller):
    """Switches each wheel between building and dumping as its slip crosses a target."""

    build_duty: float = parameter(0.15, "1", "Duty of the inlet valve while cycling", 0.01, 1)
    dump_duty: float = parameter(1, "1", "Duty of the outlet valve", 0.01, 1)
    cycle_time: float = parameter(1, "s", "Time without a dump after which the inlet opens fully again", 0, 100)
    target: SlipTarget = part(SlipTarget, soft_tire=2, rough_road=10)  # its own cycle shakes the car
    estimator: SpeedEstimator = part(SpeedEstimator)

    cycling: list[float] = per_wheel(state(0.0, "s", "Time left until the inlet opens fully"))

    def step(self, dt: float) -> None:
        self.estimator.update(self, dt)
        self.target.update(self.estimator, self, dt)
        commands, haste = [], self.target.haste()
        for wheel, reserve in enumerate(self.target.reserves(self.estimator, self.ay)):
            self.cycling[wheel] = where(reserve < 0, self.cycle_time, self.cycling[wheel] - dt)
            build = where(self.cycling[wheel] > 0, minimum(self.build_duty * haste, 1.0), 1.0)
            commands.append(where(reserve < 0, -self.dump_duty / haste, build))
        self.command = self.estimator.supervise(commands)
