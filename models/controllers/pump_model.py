"""The wheel pressures of a controller that also builds pressure without the pedal. Provisional.

The pumps give every wheel the one pressure that is requested. So the request is the highest that any wheel is to have,
and the valves keep each other wheel at its own. A pump's delivery is finite, and bounds how fast a pressure rises.
"""

from collections.abc import Sequence

from ..kit.declarations import parameter, per_wheel, state
from ..kit.operations import maximum, minimum, where
from .pressure_model import PressureModel

RELEASED = 1e5  # Pa; a master pressure below this may be the sensor's noise


class PumpModel(PressureModel):
    """A `PressureModel` whose `line` holds what the driver and the controller together want in each wheel."""

    pump_rate: float = parameter(5e7, "Pa/s", "Pressure rate that a pump gives one firm brake", 1e5, 1e10)
    pump_pressure: float = parameter(1.2e7, "Pa", "Highest pressure that is asked of the pumps", 0, 5e7)

    request: float = state(0.0, "Pa", "Pressure asked of the pumps; 0 while they rest")
    added: list[float] = per_wheel(state(0.0, "Pa", "Pressure that the controller adds to the driver's"))
    driver: list[float] = per_wheel(state(0.0, "Pa", "Line pressure from the pedal alone"))

    def add(self, pressures: Sequence[float]) -> None:
        """From now on, each wheel is to have this much more than the driver gives it. The owner passes `request` on."""
        self.added = list(pressures)
        self._set_lines(self.driver)

    def command_for(self, wheel: int, wanted: float, dt: float) -> float:
        own = where(self.line[wheel] < minimum(RELEASED, self.request), 0.0, self.line[wheel])
        return super().command_for(wheel, minimum(wanted, own), dt)

    def _set_lines(self, lines: Sequence[float]) -> None:
        self.driver = list(lines)
        self.line = [
            maximum(line, minimum(line + added, self.pump_pressure))
            for line, added in zip(lines, self.added, strict=True)
        ]
        self.request = maximum(*(where(own > line, own, 0.0) for own, line in zip(self.line, lines, strict=True)))

    def _supply(self, wheel: int) -> float:
        return maximum(self.line[wheel], self.request)

    def _rate(self, wheel: int) -> float:
        unaided = self.opening[wheel] * self._rate_across(
            wheel, maximum(self.driver[wheel] - self.pressure[wheel], 0.0)
        )
        pumped = maximum(unaided, 0.0) + self.pump_rate / self._softness(wheel)
        rate = super()._rate(wheel)
        return where(self.request > 0, minimum(rate, pumped), rate)
