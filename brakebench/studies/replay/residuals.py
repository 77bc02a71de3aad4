"""Lays the signals of a replay beside the log's, at the log's own samples."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...car.replay_window import SAME_TIME, Window
from ...logs.log import Array
from ...models.kit.declarations import WHEELS
from ...models.vehicle.chassis import AXLES
from ...results.result import Result
from ...runs.running import PreparedRun
from ...scenario import load_scenario
from .events import Event

FROM_THE_START = ("distance", "yaw")  # a log counts these from somewhere else
NOT_COMPARED = ("x", "y")  # a log has axes of its own


class Residual(NamedTuple):
    """One channel in one event, in SI units. `time` counts from the event's start."""

    time: Array
    measured: Array
    simulated: Array
    unit: str = ""

    @property
    def error(self) -> Array:
        """Simulated less measured."""
        return self.simulated - self.measured


def residuals(
    event: Event,
    overrides: Mapping[str, Any] | None = None,
    *,
    backend: str = "native",
    check_step: bool = True,
    on_time: Callable[[float], None] | None = None,
) -> dict[str, Residual]:
    """Those of each compared channel, with some scenario keys changed. Only those channels are recorded."""
    scenario = load_scenario(event.scenario, None, overrides)
    window = Window(scenario)
    channels = compared_channels(window)
    result = PreparedRun(scenario, backend, check_step=check_step, signals=signals_for(channels)).run(on_time=on_time)
    return residuals_of(result, window, channels)


def compared_channels(window: Window) -> list[str]:
    return [name for name in window.map if name not in (*window.inputs, *NOT_COMPARED)]


def signals_for(channels: Iterable[str]) -> tuple[str, ...]:
    """What a run must record for these channels."""
    return tuple(dict.fromkeys(signal for channel in channels for signal in signals_of(channel)))


def signals_of(channel: str) -> list[str]:
    """The signals of a result whose mean is this channel."""
    name, _, place = channel.rpartition("_")
    if place not in (*WHEELS, *AXLES) or name == "pressure_line":
        return [channel]
    wheels = {"front": WHEELS[:2], "rear": WHEELS[2:]}.get(place, (place,))
    return [f"{'omega' if name == 'wheel_speed' else name}_{wheel}" for wheel in wheels]


def simulated_channel(result: Result, channel: str, unit: str) -> Array | None:
    """What the run gives for a channel in this SI unit, at each of its rows."""
    if not all(signal in result and np.isfinite(result[signal][0]) for signal in signals_of(channel)):
        return None
    is_tread = channel.startswith("wheel_speed") and unit == "m/s"
    values: Array = np.mean([result[signal] for signal in signals_of(channel)], axis=0)
    return values * result.scenario["vehicle.wheel_radius"] if is_tread else values


def residuals_of(result: Result, window: Window, channels: list[str]) -> dict[str, Residual]:
    """A channel is left out if the car has no such signal, or the log no sample of it in the window."""
    found = {}
    for channel in channels:
        time, measured, unit = window.signal(channel)
        rows = (time > -SAME_TIME) & (time < window.duration + SAME_TIME)
        if rows.any() and (values := simulated_channel(result, channel, unit)) is not None:
            if channel in FROM_THE_START:
                measured = np.unwrap(measured) if unit == "rad" else measured
                values = values - values[0] + np.interp(0.0, time, measured)
            found[channel] = Residual(time[rows], measured[rows], np.interp(time[rows], result["time"], values), unit)
    return found
