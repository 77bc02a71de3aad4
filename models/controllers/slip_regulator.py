"""Holds each wheel at a slip speed, through on/off valves.

With e the slip speed that a wheel still lacks, b its brake's gain and p_road the pressure that its tire bears:

    de/dt = b·(p_road − p),    so    p = p_road + bandwidth·e/b

e is judged a little ahead, by the pressure that is already in the brake. A large e asks for less than in proportion,
since the valves need time to take that pressure back. Far short of its aim the tire is a stiff spring, and p_road is
boosted. A wheel is left to the driver until it first passes its aim, and again once the law asks for more than the
line has.
"""

from ..kit.declarations import parameter, per_wheel, state
from ..kit.model import Model
from ..kit.operations import clip, lag, maximum, minimum, sqrt, where
from .pressure_model import PressureModel, whole_pulse
from .wheel_observer import WheelObserver

UNLIMITED = 1e9  # Pa
LEAST_AIM = 0.05  # m/s
SHORTEST_PULSE = 0.002  # s


class SlipRegulator(Model):
    """Finds the pressure that brings a wheel to its aim, and the valve command for a pressure."""

    bandwidth: float = parameter(60, "1/s", "Tread acceleration asked for per error in slip speed", 1, 500)
    observer_lag: float = parameter(0.0068, "s", "Time constant of the estimate of the tire's force", 0, 1)
    foresight: float = parameter(0.024, "s", "How far ahead the error is judged", 0, 0.2)
    entry_foresight: float = parameter(0.008, "s", "The same, before control of the wheel begins", 0, 0.2)
    boost: float = parameter(0.25, "1", "Share of its pressure that is added for a wheel with no slip at all", 0, 5)
    pressure_rate: float = parameter(
        3.8e7, "Pa/s", "Rate at which the valves are trusted to take pressure back", 1e5, 1e10
    )
    feed: float = parameter(1.83, "1", "Weight of the aim's own rate of change", 0, 10)
    dead_band: float = parameter(0.6, "1", "Share of the shortest pulse below which none is given", 0, 1)

    engaged: list[float] = per_wheel(state(0.0, "1", "1 while the law, not the driver, sets the pressure"))
    borne: list[float] = per_wheel(state(0.0, "Pa", "Pressure that the tire bears, smoothed"))

    def observe(self, wheels: WheelObserver, wheel: int, frozen: bool, dt: float) -> None:
        """Follow the tire's force, unless it is to be remembered while the wheel is eased."""
        now = wheels.road_pressure[wheel]
        borne = where(self.engaged[wheel] > 0, lag(self.borne[wheel], now, self.observer_lag, dt), now)
        self.borne[wheel] = where(frozen, self.borne[wheel], borne)

    def pressure_for(
        self, wheels: WheelObserver, wheel: int, slip_speed: float, aim: float, aim_rate: float, may_begin: bool
    ) -> float:
        """The pressure that the wheel should have, or `UNLIMITED` while it is left to the driver."""
        gain, borne, error = wheels.gains.gain(wheel), self.borne[wheel], aim - slip_speed
        ahead = error + self.foresight * gain * (borne - wheels.brakes.pressure[wheel])
        slowing = self.bandwidth * ahead
        slowing = slowing / sqrt(1 + self.bandwidth * abs(slowing) / (2 * self.pressure_rate * gain))
        lack = clip(error / maximum(aim, LEAST_AIM), 0.0, 1.0)
        wanted = borne * (1 + self.boost * lack * lack) + (slowing + self.feed * aim_rate) / gain

        falling_back = minimum(wheels.acceleration[wheel] + wheels.late_deceleration, 0.0)
        begins = (error + self.entry_foresight * falling_back < 0) & may_begin
        ends = (wanted >= wheels.brakes.line[wheel]) & (error > 0)
        self.engaged[wheel] = where(begins, 1.0, where(ends, 0.0, self.engaged[wheel]))
        return where(self.engaged[wheel] > 0, wanted, UNLIMITED)

    def command_for(self, brakes: PressureModel, wheel: int, pressure: float, dt: float) -> float:
        """The duty for that pressure. It is no pulse at all, or one that a valve can deliver."""
        return whole_pulse(brakes.command_for(wheel, pressure, dt), SHORTEST_PULSE, dt, self.dead_band)
