"""The wheel pressures, which no sensor measures, worked out from the master pressure and the valve commands.

    dp/dt = opening·rate·√(Δp/100 bar) / (1 + slack·(slack_pressure/(p + slack_pressure))²)

Δp is the drop from the line while building, and the wheel's own pressure while dumping. The denominator is the
softness of a brake whose pads are still settling. The figures are an ECU's one calibration for every car, so they are
only roughly right. The error does not grow: a pressure that is estimated too high is also estimated to dump faster.
"""

from collections.abc import Sequence

from ..kit.declarations import output, parameter, per_wheel, state
from ..kit.model import Model
from ..kit.operations import clip, lag, maximum, minimum, sqrt, where

RATED_DROP = 1e7  # Pa
LAMINAR_DROP = 1e5  # Pa; below this, flow is proportional to the drop
SUBSTEPS = 4


def whole_pulse(duty: float, shortest_pulse: float, dt: float, dead_band: float = 0.5) -> float:
    """A duty that an on/off valve can deliver in one period. Less than `dead_band` of the shortest pulse gives none."""
    shortest = minimum(shortest_pulse / dt, 1.0)
    pulse = where(duty > 0, maximum(duty, shortest), minimum(duty, -shortest))
    return where(abs(duty) < dead_band * shortest, 0.0, pulse)


class PressureModel(Model):
    """Follows the wheel pressures, and finds the command that reaches a wanted one."""

    rate: float = parameter(1.05e8, "Pa/s", "Pressure rate through an open valve, at a drop of 100 bar", 1e6, 1e10)
    slack: float = parameter(3.1, "1", "Further compliance of a released brake, over that of a firm one", 0, 100)
    slack_pressure: float = parameter(1e6, "Pa", "Pressure at which a quarter of that is left", 1e4, 1e7)
    valve_lag: float = parameter(0.004, "s", "Time constant of the valves", 0, 0.1)
    rear_knee: float = parameter(2.5e6, "Pa", "Master pressure above which the rear line is taken to lag", 0, 5e7)
    rear_slope: float = parameter(0.43, "1", "Share of further pressure that is taken to reach it", 0, 1)
    front_gain: float = parameter(4.5e-5, "m/(s2.Pa)", "Tread deceleration per excess pressure, front", 1e-6, 1e-3)
    rear_gain: float = parameter(2e-5, "m/(s2.Pa)", "Tread deceleration per excess pressure, rear", 1e-6, 1e-3)

    pressure: list[float] = per_wheel(output("Pa", "Estimated wheel pressure"))
    line: list[float] = per_wheel(output("Pa", "Estimated pressure before the wheel's inlet valve"))

    opening: list[float] = per_wheel(state(1.0, description="The command, as far as the valves have followed it"))

    def gain(self, wheel: int) -> float:
        """How fast the tread slows for each pascal more than the road can bear: brake gain·radius/inertia."""
        return self.front_gain if wheel < 2 else self.rear_gain

    def update(self, commands: Sequence[float], master: float, dt: float) -> None:
        """Advance over the period in which `commands` have acted."""
        front = maximum(master, 0.0)
        rear = front - (1 - self.rear_slope) * maximum(front - self.rear_knee, 0.0)
        self._set_lines([front, front, rear, rear])
        for wheel, command in enumerate(commands):
            for _ in range(SUBSTEPS):
                self.opening[wheel] = lag(self.opening[wheel], clip(command, -1.0, 1.0), self.valve_lag, dt / SUBSTEPS)
                self.pressure[wheel] = self._after(wheel, dt / SUBSTEPS)

    def command_for(self, wheel: int, wanted: float, dt: float) -> float:
        """The duty that brings the wheel to `wanted` in one period, or nearest to it. The line's pressure gives 1."""
        change = wanted - self._after(wheel, self.valve_lag)
        duty = change / maximum(self._full_rate(wheel, change) * dt, 1.0)
        return where(wanted >= self._supply(wheel), 1.0, where(wanted <= 0, -1.0, clip(duty, -1.0, 1.0)))

    def _after(self, wheel: int, time: float) -> float:
        """The pressure a short time from now, if the valves stay as they are."""
        return clip(self.pressure[wheel] + self._rate(wheel) * time, 0.0, self._supply(wheel))

    def _set_lines(self, lines: Sequence[float]) -> None:
        self.line = list(lines)

    def _supply(self, wheel: int) -> float:
        """The pressure to which an open inlet valve leads."""
        return self.line[wheel]

    def _rate(self, wheel: int) -> float:
        return self.opening[wheel] * self._full_rate(wheel, self.opening[wheel])

    def _full_rate(self, wheel: int, direction: float) -> float:
        pressure = self.pressure[wheel]
        return self._rate_across(wheel, where(direction > 0, maximum(self._supply(wheel) - pressure, 0.0), pressure))

    def _rate_across(self, wheel: int, drop: float) -> float:
        return self.rate * drop / sqrt((drop + LAMINAR_DROP) * RATED_DROP) / self._softness(wheel)

    def _softness(self, wheel: int) -> float:
        settling = self.slack_pressure / (self.pressure[wheel] + self.slack_pressure)
        return 1 + self.slack * settling * settling
