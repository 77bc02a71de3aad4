"""ABS as production units do it: a cycle of phases, switched by thresholds on wheel acceleration and slip.

    APPLY    the inlet is open, as in plain braking, but closes while the wheel slows very sharply
    DUMP     the wheel is passing the slip threshold: let pressure out, ever more, until it turns round
    HOLD     wait while the road spins it up; how hard it does so shows the pressure that the road can bear
    BUILD    go straight back to a little below that pressure, then up in steps until the wheel slips again

Steps grow while the wheel takes them, which finds a better surface quickly. Two rules trade distance for stability.
Select-low: both rear wheels get the pressure of the one that slips more, and so keep side grip. Yaw-moment build-up
delay: the front pressures may move apart only slowly, which gives the driver time to steer on split friction.
"""

from typing import NamedTuple

from ..kit.declarations import array, parameter, part, state
from ..kit.operations import floor, maximum, minimum, where
from .base import Controller
from .pressure_model import whole_pulse
from .slip_target import SlipTarget
from .speed_estimator import SpeedEstimator

APPLY, DUMP, HOLD, BUILD = 0.0, 1.0, 2.0, 3.0
LEFT, RIGHT, REAR = range(3)  # the channels


class Wheel(NamedTuple):
    """What a channel knows of the wheel that it watches."""

    reserve: float  # m/s of tread speed above the slip threshold
    acceleration: float  # m/s², less the car's
    pressure: float  # Pa
    road_pressure: float  # Pa that would just balance the tire's force


class Threshold(Controller):
    """Production-style cycle on wheel deceleration and slip, with select-low and yaw-moment build-up delay."""

    hold_deceleration: float = parameter(60, "m/s2", "Wheel deceleration that pauses the first application", 1, 1e3)
    look_ahead: float = parameter(0.02, "s", "How far ahead a slowing wheel's slip is judged, once cycling", 0, 0.2)
    recovery: float = parameter(2, "m/s2", "Wheel acceleration that ends a dump", 0, 100)
    recovery_time: float = parameter(0.15, "s", "A wheel that would need longer to recover is dumped further", 0.01, 10)
    dump_share: float = parameter(0.1, "1", "How far a dump goes below the pressure that the road bears", 0, 1)
    dump_pressure: float = parameter(1e5, "Pa", "How much further it goes", 0, 5e6)
    dump_time: float = parameter(0.15, "s", "Time in which a dump deepens to those two", 0, 10)
    rebuild_share: float = parameter(0.97, "1", "Share of the pressure borne that is restored at once", 0.1, 1.2)
    step_share: float = parameter(0.03, "1", "Size of the first step, as a share of the pressure", 1e-3, 1)
    step_pressure: float = parameter(1e4, "Pa", "Further size of that step", 1e3, 5e6)
    step_interval: float = parameter(0.03, "s", "Time between steps", 1e-3, 1)
    step_growth_time: float = parameter(0.2, "s", "Time of building after which steps have doubled", 0.01, 100)
    yaw_pressure: float = parameter(1.5e6, "Pa", "Difference between the front pressures that may come at once", 0, 5e7)
    yaw_pressure_rate: float = parameter(6e6, "Pa/s", "Rate at which it may grow beyond that", 0, 1e9)
    yaw_cornering: float = parameter(3, "m/s2", "Lateral acceleration above which there is no such delay", 0, 100)
    shortest_pulse: float = parameter(0.002, "s", "Shortest time for which a valve is told to open", 0, 0.1)
    target: SlipTarget = part(
        SlipTarget,
        slip=0.04,
        slip_per_g=0.13,
        soft_tire=2.4,
        doubt_margin=0.6,
        tire_first_reach=1.74,
        tire_first_speed_error=0.08,
    )
    estimator: SpeedEstimator = part(SpeedEstimator)

    phase: list[float] = array(3, state(APPLY))
    phase_time: list[float] = array(3, state(0.0, "s"))
    wanted: list[float] = array(3, state(0.0, "Pa", "Pressure that the phase asks for"))
    grip: list[float] = array(3, state(0.0, "Pa", "Pressure that the road was last seen to bear"))
    front_difference: float = state(0.0, "Pa", "Difference between the front pressures that has built up")

    def step(self, dt: float) -> None:
        seen = self.estimator
        seen.update(self, dt)
        self.target.update(seen, self, dt)
        reserves = self.target.reserves(seen, self.ay)
        left, right, *rear = map(Wheel, reserves, seen.wheel_acceleration, seen.brakes.pressure, seen.road_pressure)
        for channel, wheel in enumerate((left, right, self._select_low(*rear))):
            self._switch_phase(channel, wheel, dt)
            self._set_pressure(channel, wheel, dt)
        self._delay_yaw_moment(dt)
        wanted = [*self.wanted, self.wanted[REAR]]
        duties = [seen.brakes.command_for(wheel, wanted[wheel], dt) for wheel in range(4)]
        self.command = seen.supervise([whole_pulse(duty, self.shortest_pulse, dt) for duty in duties])

    def _select_low(self, left: Wheel, right: Wheel) -> Wheel:
        """The rear wheel that slips more, leaving out one that the estimator has released."""
        left_released, right_released = self.estimator.released[2:]
        left_is_low = (right_released > 0) | ((left.reserve < right.reserve) & (left_released == 0))
        return Wheel(*(where(left_is_low, *pair) for pair in zip(left, right, strict=True)))

    def _switch_phase(self, channel: int, wheel: Wheel, dt: float) -> None:
        before = self.phase[channel]
        slowing = where(before == APPLY, 0.0, minimum(wheel.acceleration, 0.0))
        look_ahead = self.look_ahead / (1 + self.target.rise)  # a soft tire's wheel slows sharply but does not run away
        slipping = wheel.reserve + look_ahead * slowing < 0
        recovering = wheel.acceleration > maximum(self.recovery, -wheel.reserve / self.recovery_time)

        phase = where((before == DUMP) & (wheel.acceleration > 0), HOLD, before)
        phase = where(before == HOLD, BUILD, phase)
        phase = where((before == BUILD) & (self.wanted[channel] >= self.estimator.brakes.line[channel]), APPLY, phase)
        self.phase[channel] = where(slipping, where(recovering, HOLD, DUMP), phase)
        self.phase_time[channel] = where(self.phase[channel] == before, self.phase_time[channel] + dt, 0.0)

    def _set_pressure(self, channel: int, wheel: Wheel, dt: float) -> None:
        phase, time, wanted, grip = (
            self.phase[channel],
            self.phase_time[channel],
            self.wanted[channel],
            self.grip[channel],
        )
        grip = where(phase == DUMP, wheel.road_pressure, where(phase == HOLD, maximum(grip, wheel.road_pressure), grip))
        step_due = floor(time / self.step_interval) > floor((time - dt) / self.step_interval)
        growth = time / self.step_growth_time
        step = where(step_due, (1 + growth * growth) * (self.step_share * wheel.pressure + self.step_pressure), 0.0)

        applied = where(
            wheel.acceleration < -self.hold_deceleration, wheel.pressure, self.estimator.brakes.line[channel]
        )
        spin_up = minimum(wheel.reserve, 0.0) / self.recovery_time / self.estimator.gain(channel)
        depth = minimum((time + dt) / maximum(self.dump_time, dt), 1.0)
        dumped = minimum((1 - depth * self.dump_share) * grip - depth * self.dump_pressure + spin_up, wanted)
        held = where(time == 0, wheel.pressure, wanted)
        built = where(
            time == 0, maximum(self.rebuild_share * grip, wheel.pressure), wanted + step * self.target.haste()
        )
        cycled = where(phase == DUMP, dumped, where(phase == HOLD, held, built))
        self.wanted[channel], self.grip[channel] = where(phase == APPLY, applied, cycled), grip

    def _delay_yaw_moment(self, dt: float) -> None:
        """Hold each front wheel to what the other one can bear, plus a difference that grows slowly."""
        line = self.estimator.brakes.line[LEFT]
        left, right = (
            where(self.phase[side] == APPLY, line, maximum(self.wanted[side], self.grip[side]))
            for side in (LEFT, RIGHT)
        )
        self.front_difference = minimum(abs(left - right), self.front_difference + self.yaw_pressure_rate * dt)
        limit = minimum(left, right) + self.yaw_pressure + self.front_difference
        for side in (LEFT, RIGHT):
            delayed = minimum(self.wanted[side], limit)
            self.wanted[side] = where(abs(self.ay) > self.yaw_cornering, self.wanted[side], delayed)
