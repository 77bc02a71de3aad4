"""Figures of several runs at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..car.building import car_of
from ..car.manoeuvre import course
from ..models.kit.declarations import WHEELS
from ..models.road import path
from ..results.metrics import MOVING
from ..results.plots.charts import GREY, INK, WHEEL_COLOURS, WHEEL_LABELS, Figure, Trace, line
from ..results.plots.panels import friction_used, panel
from ..results.plots.traces import time_chart
from ..results.result import Result

CURVE_SLIPS = np.linspace(0, 1, 121) ** 2  # dense where the peak is
FRICTION_COLUMNS = 3
SIDEWAYS = 0.2  # m; straighter stops need no plots of handling
_AXIS_FONT = {"size": 12}


class Run(NamedTuple):
    """A run, and how it is drawn."""

    label: str
    result: Result
    colour: str
    dash: str


def _overlaid_signals(result: Result, sideways: bool) -> dict[str, Any]:
    """By their titles, two to a row, so that the left wheels are on the left."""
    signals = {
        "Speed (km/h)": 3.6 * result["speed"],
        "Deceleration (m/s²)": -result["ax"],
        **{f"Slip, {WHEEL_LABELS[each].lower()} (%)": 100 * result[f"slip_{each}"] for each in WHEELS},
        **{f"Pressure, {WHEEL_LABELS[each].lower()} (bar)": 1e-5 * result[f"pressure_{each}"] for each in WHEELS},
    }
    if not sideways:
        return signals
    return signals | {
        "Offset from the path (m)": path.offset(result["x"], result["y"], course(result.scenario).curvature),  # type: ignore[arg-type]
        "Sideslip (deg)": np.where(result["speed"] > MOVING, np.degrees(result["sideslip"]), np.nan),
    }


def _spans(count: int, gap: float) -> list[list[float]]:
    """The domains of `count` axes in a row."""
    pitch = (1 + gap) / count
    return [[index * pitch, min((index + 1) * pitch - gap, 1)] for index in range(count)]


def _suffix(index: int) -> str:
    return str(index + 1) if index else ""


def _heading(text: str, x: str, y: str) -> dict[str, Any]:
    """A title above a pair of axes. Beside them, it would lie over the neighbour's curves on a narrow screen."""
    place = {"xref": f"{x} domain", "yref": f"{y} domain", "x": 0.5, "y": 1, "yanchor": "bottom"}
    return {"text": text, "showarrow": False, "font": _AXIS_FONT, **place}


def overlay_chart(runs: Sequence[Run], points: int) -> Figure:
    """The runs over one another, in one figure, so that a click on the legend hides a run everywhere."""
    sideways = any(np.abs(run.result["y"]).max() > SIDEWAYS for run in runs)
    signals = [_overlaid_signals(run.result, sideways) for run in runs]
    rows = len(signals[0]) // 2
    layout: dict[str, Any] = {"height": 90 + 175 * rows, "hovermode": "x unified", "showlegend": True}
    layout |= {"annotations": [], "legend": {"y": 1 + 0.15 / rows}, "margin": {"l": 44}}
    for column, domain in enumerate(_spans(2, 0.08)):
        bottom = f"y{_suffix(2 * (rows - 1) + column)}"
        layout[f"xaxis{_suffix(column)}"] = {"domain": domain, "anchor": bottom, "title": {"text": "Time (s)"}}
    data = []
    for index, title in enumerate(signals[0]):
        x, y = f"x{_suffix(index % 2)}", f"y{_suffix(index)}"
        layout[f"yaxis{_suffix(index)}"] = {"domain": _spans(rows, 0.17 / rows)[rows - 1 - index // 2], "anchor": x}
        layout["annotations"].append(_heading(title, x, y))
        data += [
            line(
                run.result["time"], values[title], run.label, run.colour, run.dash, 1.2, points,
                xaxis=x, yaxis=y, legendgroup=str(number), showlegend=index == 0, meta=number,
            )
            for number, (run, values) in enumerate(zip(runs, signals, strict=True))
        ]  # fmt: skip
    return {"data": data, "layout": layout}


def side_by_side(runs: Sequence[Run], name: str) -> list[Figure]:
    """One panel of each run, all on the same scales."""
    panels = [panel(run.result, name) for run in runs]
    values = np.concatenate([[0], *(curve.values for shown in panels for curve in shown.curves)])
    margin = 0.05 * np.ptp(values) or 1
    figures = [time_chart(run.result, shown) for run, shown in zip(runs, panels, strict=True)]
    for figure in figures:
        figure["layout"]["xaxis"]["range"] = [0, max(run.result["time"][-1] for run in runs)]
        figure["layout"]["yaxis"]["range"] = [values.min() - margin, values.max() + margin]
    return figures


def tire_curves(result: Result) -> list[Trace]:
    """The steady curve of the car's tire in pure slip: for each axle and surface, at its mean load and speed."""
    if result.scenario["tire.fmu"]:
        return []
    tire = car_of(result.scenario)["tire_fl"].as_built_in()
    moving, curves = result["speed"] > MOVING, []
    for axle, wheels, colour, dash in (("front", WHEELS[:2], INK, "solid"), ("rear", WHEELS[2:], GREY, "dash")):
        loads, frictions = (
            np.concatenate([result[f"{name}_{wheel}"][moving] for wheel in wheels]) for name in ("fz", "friction")
        )
        for friction in {frictions.min(), frictions.max()} if moving.any() else ():
            load = max(float(loads[frictions == friction].mean()), 1.0)
            fx, _ = tire.steady_forces(load, -CURVE_SLIPS, 0.0, float(friction), result["speed"][moving].mean())
            name = f"Tire's curve, {axle}"
            curves.append(line(100 * CURVE_SLIPS, -fx / load, name, colour, dash, width=1.2))
    return curves


def friction_paths(runs: Sequence[Run], points: int) -> Figure:
    """A small plot for each run: every wheel's path above 15 km/h, on the tire's friction-slip curve."""
    columns = min(len(runs), FRICTION_COLUMNS)
    rows = -(-len(runs) // columns)
    layout: dict[str, Any] = {
        "height": 60 + 290 * rows,
        "margin": {"t": 56},
        "legend": {"y": 1 + 0.09 / rows},
        "annotations": [],
    }
    data: list[Trace] = []
    for index, (label, result, *_) in enumerate(runs):
        moving, axis = result["speed"] > MOVING, _suffix(index)
        paths = [
            line(
                -100 * result[f"slip_{wheel}"][moving], friction_used(result, wheel)[moving],
                WHEEL_LABELS[wheel], WHEEL_COLOURS[wheel], width=0.9, points=points,
            )
            for wheel in WHEELS
        ]  # fmt: skip
        for trace in tire_curves(result) + paths:
            is_new = all(trace["name"] != earlier["name"] for earlier in data)
            data.append(
                trace | {"xaxis": f"x{axis}", "yaxis": f"y{axis}", "legendgroup": trace["name"], "showlegend": is_new}
            )
        layout[f"xaxis{axis}"] = {
            "domain": _spans(columns, 0.05)[index % columns],
            "anchor": f"y{axis}",
            "title": {"text": "Braking slip (%)", "font": _AXIS_FONT},
            **({"matches": "x"} if index else {"range": [-2, 102]}),
        }
        layout[f"yaxis{axis}"] = {
            "domain": _spans(rows, 0.27 / rows)[rows - 1 - index // columns],
            "anchor": f"x{axis}",
            "title": {"text": "" if index % columns else "Braking force / wheel load", "font": _AXIS_FONT},
            **({"matches": "y"} if index else {"rangemode": "nonnegative"}),
        }
        layout["annotations"].append(_heading(label, f"x{axis}", f"y{axis}"))
    return {"data": data, "layout": layout}
