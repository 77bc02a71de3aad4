"""The car from above, for one run or several. templates/animation.js draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..car.manoeuvre import course
from ..models.kit.declarations import WHEELS
from ..models.kit.sampling import CLOCK_TOLERANCE
from ..models.meter.locks import is_locked
from ..models.road.road import SURFACES
from ..models.vehicle.chassis import AXLES, Chassis
from ..results.metrics import STANDSTILL
from ..results.plots.charts import WHEEL_LABELS, style
from ..results.plots.display import controller_label
from ..results.plots.embedding import packed
from ..results.plots.traces import LANE_WIDTH
from ..results.result import Result
from ..scenario import Scenario
from .page import Block, Note, Section

STATES = ("released", "building", "holding", "dumping", "locked", "at rest")
HOLD_BAND = 0.02  # a command nearer to zero than this holds
FRAME_TIME = 0.005  # s; the shortest
FRAMES_OF_A_RUN, FRAMES_OF_A_PAGE = 3000, 24_000
_CAR_SIGNALS = ("time", "x", "y", "yaw", "steer", "speed", "distance", "ax")
_WHEEL_SIGNALS = ("fx", "fy", "slip", "pressure")


@dataclass(frozen=True)
class Animation(Block):
    """The player. Its slider moves a cursor over the `timed` plots that have the time axis of the followed run."""

    kind = "animation"
    data: dict[str, Any]


def animation_section(
    results: Sequence[Result],
    labels: Sequence[str] | None = None,
    colours: Sequence[str] | None = None,
    heading: str = "Animation",
    time_axes: Sequence[str] | None = None,
) -> Section:
    """The view follows one run, which the reader picks. The others on the same road are outlines in their colours."""
    if not results:
        return Section(heading, Note("There is no run to show."))
    labels = labels or [
        f"{result.scenario.name} · {controller_label(result.scenario['controller.name'], short=True)}"
        for result in results
    ]
    colours = colours or [style(index)["colour"] for index in range(len(results))]
    frames = max(min(FRAMES_OF_A_RUN, FRAMES_OF_A_PAGE // len(results)), 50)
    runs = [
        {"label": label, "colour": colour, "timeAxis": axis, **_run(result, frames)}
        for result, label, colour, axis in zip(results, labels, colours, time_axes or [""] * len(results), strict=True)
    ]
    wheels = [WHEEL_LABELS[wheel] for wheel in WHEELS]
    return Section(heading, Animation({"runs": runs, "states": STATES, "wheels": wheels, "lane": LANE_WIDTH}))


def wheel_states(result: Result, wheel: str) -> NDArray[np.intp]:
    """For each row, an index into `STATES`."""
    command = result[f"command_{wheel}"]
    first_that_holds = {
        "at rest": _is_at_rest(result),
        "locked": is_locked(result[f"slip_{wheel}"], result.get(f"omega_{wheel}", np.inf)),
        "released": result["pedal_force"] <= 0,
        "building": command > HOLD_BAND,
        "dumping": command < -HOLD_BAND,
    }
    indices = [STATES.index(state) for state in first_that_holds]
    return np.select(list(first_that_holds.values()), indices, STATES.index("holding"))


def _is_at_rest(result: Result) -> NDArray[np.bool_]:
    return (result["speed"] < STANDSTILL) | (result["time"] >= _standstill_time(result) - CLOCK_TOLERANCE)


def _standstill_time(result: Result) -> float:
    """From when the car stays at rest. After a phase that stops, another may drive off again."""
    metrics = result.phases[-1] if result.phases else result.metrics
    start, duration = metrics.get("pedal_time"), metrics.get("stopping_time")
    return np.inf if start is None or duration is None else float(start) + float(duration)


def _run(result: Result, frames: int) -> dict[str, Any]:
    time = result["time"]
    count = min(frames, len(time), round(float(time[-1] - time[0]) / FRAME_TIME) + 1)
    rows = np.linspace(0, len(time) - 1, count).round().astype(int)
    forces = np.concatenate([np.hypot(result[f"fx_{wheel}"], result[f"fy_{wheel}"]) for wheel in WHEELS])
    # A stopped car's body still rocks on its springs and tires, but the car does not move.
    signals = {name: result[name] for name in _CAR_SIGNALS}
    signals |= {name: np.where(_is_at_rest(result), 0.0, result[name]) for name in ("speed", "ax")}
    return {
        "end": float(time[-1]),
        "road": _road(result.scenario),
        "corners": _corners(result.scenario),
        "radius": result.scenario["vehicle.wheel_radius"],
        "force": float(np.quantile(np.nan_to_num(forces), 0.98)),
        "signals": {name: packed(values[rows]) for name, values in signals.items()},
        "wheels": [
            {name: packed(result[f"{name}_{wheel}"][rows]) for name in _WHEEL_SIGNALS}
            | {"state": packed(wheel_states(result, wheel)[rows])}
            for wheel in WHEELS
        ],
    }


def _corners(scenario: Scenario) -> list[tuple[float, float]]:
    """The wheels, from the laden car's centre of gravity."""
    names = ("mass", "wheelbase", "cg_distance", "payload", "payload_position")
    car = Chassis(**{name: scenario[f"vehicle.{name}"] for name in names})
    car.settle()
    axles = [(getattr(car, axle).position, scenario[f"vehicle.{axle}.track"]) for axle in AXLES]
    return [(position, side * track / 2) for position, track in axles for side in (1, -1)]


def _road(scenario: Scenario) -> dict[str, Any]:
    """Of a road that is someone else's FMU, only the intended path is known."""
    road: dict[str, Any] = {"curvature": course(scenario).curvature, "jump": None, "bumps": None}
    if scenario["road.fmu"]:
        unknown = {"surface": "", "label": ""}
        return road | {"left": unknown, "right": unknown}

    def patch(key: str) -> dict[str, str]:
        surface = scenario[key] or scenario["road.surface"]
        friction = SURFACES[surface] * scenario["road.friction"]
        return {"surface": surface, "label": surface if friction == 1 else f"{surface}: friction {friction:.2f} of dry"}

    road |= {"left": patch("road.surface_left"), "right": patch("road.surface")}
    if scenario["road.surface_after"]:
        road |= {"jump": scenario["road.jump_distance"], "after": patch("road.surface_after")}
    if scenario["road.bump_height"]:
        road["bumps"] = {name: scenario[f"road.bump_{name}"] for name in ("distance", "length", "count", "height")}
    return road
