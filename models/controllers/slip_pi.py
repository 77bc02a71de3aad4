"""Proportional-integral slip control.

    p = p_i + bandwidth·e/b,    dp_i/dt = bandwidth·e/(b·integral_time)

At the tire's peak the wheel is an integrator, so `bandwidth` is the loop's crossover. The integral p_i settles at the
pressure that the road bears. It starts from an estimate of that pressure and is set back to it while the wheel is
far beyond its target, where it would otherwise wind down. It rests while the estimator has released the wheel.
"""

from ..kit.declarations import parameter, per_wheel, state
from ..kit.operations import clip, where
from .slip_control import SlipControl


class SlipPi(SlipControl):
    """Holds each wheel at a target slip with a proportional-integral law."""

    bandwidth: float = parameter(45, "1/s", "Tread acceleration asked for per error in tread speed", 1, 500)
    integral_time: float = parameter(0.1, "s", "Time in which the integral repeats the proportional part", 0.005, 100)
    reset_error: float = parameter(0.3, "m/s", "Excess of slip speed beyond which the integral is reset", 0, 100)

    integral: list[float] = per_wheel(state(0.0, "Pa"))

    def law(self, wheel: int, error: float, dt: float) -> float:
        seen = self.estimator
        proportional = self.bandwidth * error / seen.gain(wheel)
        gathered = self.integral[wheel] + where(seen.released[wheel] > 0, 0.0, proportional * dt / self.integral_time)
        reset = (self.engaged[wheel] == 0) | (error < -self.reset_error)
        self.integral[wheel] = where(reset, seen.road_pressure[wheel], clip(gathered, 0.0, seen.brakes.line[wheel]))
        return self.integral[wheel] + proportional
