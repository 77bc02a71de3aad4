"""Sliding-mode slip control, with a boundary layer.

    p = p_road + reaching_rate·sat(e/boundary_layer)/b

The sliding surface is e = 0. The first term is the equivalent control, which keeps the wheel where it is; it comes
from the wheel's measured acceleration, not from a tire model. The second gives de/dt = −reaching_rate·sat(…), so the
wheel reaches the layer whenever the first term's error is below reaching_rate/b. A pure sign in place of the
saturation would chatter, since sensors and valves are late.
"""

from ..kit.declarations import parameter, per_wheel, state
from ..kit.operations import clip, lag, where
from .slip_control import SlipControl


class SlidingMode(SlipControl):
    """Holds each wheel at a target slip with a sliding-mode law and an observer of the tire's force."""

    reaching_rate: float = parameter(80, "m/s2", "Tread acceleration towards the target, outside the layer", 1, 1e3)
    boundary_layer: float = parameter(1.8, "m/s", "Error in tread speed within which the law is linear", 0.01, 50)
    observer_lag: float = parameter(0.03, "s", "Time constant of the filter on the equivalent control", 0, 1)

    equivalent: list[float] = per_wheel(state(0.0, "Pa"))

    def law(self, wheel: int, error: float, dt: float) -> float:
        seen = self.estimator
        observed = lag(self.equivalent[wheel], seen.road_pressure[wheel], self.observer_lag, dt)
        observed = where(self.engaged[wheel] > 0, observed, seen.road_pressure[wheel])
        self.equivalent[wheel] = where(seen.released[wheel] > 0, self.equivalent[wheel], observed)
        switching = self.reaching_rate * clip(error / self.boundary_layer, -1.0, 1.0)
        return self.equivalent[wheel] + switching / seen.gain(wheel)
