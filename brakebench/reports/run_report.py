"""The report of one run."""

from pathlib import PurePath
from typing import Any

import numpy as np

from ..car.key_names import flattened
from ..car.key_types import Number
from ..car.manoeuvre import course
from ..car.phases import Phase
from ..car.vehicle import VEHICLES
from ..results.metrics import METRICS, STANDSTILL, timed_from_pedal
from ..results.plots.display import controller_label, measured_stop_note, metric_row, shown
from ..results.plots.panels import panel, variable_panels
from ..results.plots.traces import command_chart, friction_chart, path_chart, slip_chart, time_chart
from ..results.result import Result
from ..scenario import Scenario
from .animation import animation_section
from .definitions import IDEAL_IS_A_BOUND, definitions_section
from .page import Block, Note, Plot, Section, Table, Tiles, page
from .timeline import timeline_sections

HEADLINES = ("stopping_distance", "stopping_time", "mfdd", "efficiency", "first_lock")
TURNED = np.radians(0.5)  # of yaw; a straighter stop needs no plots of handling
MAX_OPEN_KEYS = 12  # a whole car's keys would push the plots off the screen
MAX_VARIABLE_PLOTS = 24  # an FMU may have thousands of outputs
_NAMES_IN_A_NOTE = 12
_SAID_ELSEWHERE = ("controller.name", "vehicle.preset", "phases")


def run_report(result: Result) -> str:
    """The whole HTML file."""
    scenario = result.scenario
    controller = controller_label(scenario["controller.name"], short=True)
    curvature = course(scenario).curvature
    turn = f" in a {scenario['manoeuvre.direction']} turn of {1 / abs(curvature):.0f} m radius" if curvature else ""
    kind = f"A run of {len(result.phases)} phase{'s' * (len(result.phases) > 1)}" if result.phases else "A stop"
    if log := scenario["replay.log"]:
        kind = f"A replay of {PurePath(log).name}"
    return page(
        f"{scenario.name} · {controller}",
        f"{kind} from {result['speed'][0] * 3.6:.0f} km/h{turn}, on {_road(scenario)}. Car: {car_label(scenario)}.",
        [
            _metrics(result),
            *timeline_sections(result),
            _what_was_run(scenario),
            animation_section([result], [controller]),
            _braking(result),
            *_recorded_variables(result),
            _chassis(result),
            Section(
                "Path and tires",
                Plot(path_chart(result), "Path"),
                Plot(friction_chart(result), "Friction used against slip, above 15 km/h"),
                columns=2,
            ),
            definitions_section(),
        ],
    )


def _metrics(result: Result) -> Section:
    blocks: list[Block] = []
    if result.marks:
        blocks.append(Note(f"This run is marked: the car {' and '.join(result.marks)}.", warning=True))
    if result.status != "ok":
        blocks.append(Note(f"The run ended early. {result.status}", warning=True))
    elif result.phases:
        blocks.append(Note(measured_stop_note(result.phases)))
    elif result.scenario["replay.log"]:
        blocks.append(
            Note("The run ends with the replayed part of the log. Figures of a stop need a standstill in it.")
        )
    elif not result.warnings and result.metrics.get("stopping_time") is None and result["speed"].min() >= STANDSTILL:
        # A result of format 1, or of an episode, has no warning that says so.
        blocks.append(Note(f"The car had not stopped after {result['time'][-1]:g} s.", warning=True))
    blocks += [Note(text, warning=True) for text in result.warnings]
    if result.scenario["controller.name"] == "ideal":
        blocks.append(Note(IDEAL_IS_A_BOUND, warning=True))
    metrics = timed_from_pedal(result.metrics)
    blocks.append(Tiles([metric_row(name, metrics.get(name)) for name in HEADLINES]))
    rows = [metric_row(name, metrics.get(name)) for name in METRICS if name not in HEADLINES]
    length = -(-len(rows) // 3)
    blocks += [Table((), rows[start : start + length], numeric=(1,)) for start in range(0, len(rows), length)]
    return Section("Metrics", *blocks, columns=3)


def _what_was_run(scenario: Scenario) -> Section:
    summary = [
        ("Scenario", scenario.name),
        ("Controller", controller_label(scenario["controller.name"])),
        ("Car", car_label(scenario)),
        ("Road", _road(scenario)),
    ]
    keys = [
        (name, _key_text(scenario, name, value))
        for name, value in scenario.given.items()
        if name not in _SAID_ELSEWHERE
    ]
    for number, phase in enumerate(scenario.given.get("phases") or (), start=1):
        keys.append((f"phases.{number}", _phase_text(scenario, number, phase)))
    tables = Table((), summary), Table(("Keys that were set", "Value"), keys)
    return Section("What was run", *tables, columns=2, folded=len(keys) > MAX_OPEN_KEYS)


def car_label(scenario: Scenario) -> str:
    preset, mass, payload = (scenario[f"vehicle.{name}"] for name in ("preset", "mass", "payload"))
    if scenario["vehicle.fmu"]:
        return PurePath(scenario["vehicle.fmu"]).name
    # With another mass or wheelbase it is the user's own car, and only starts from the preset.
    is_own = any(f"vehicle.{name}" in scenario.given for name in ("mass", "wheelbase"))
    name = f"based on the {preset}" if is_own else f"{preset} ({VEHICLES[preset]})"
    return f"{name}, {mass:.0f} kg" + (f" + {payload:g} kg of payload" if payload else "")


def _road(scenario: Scenario) -> str:
    if scenario["road.fmu"]:
        return f"the road of {PurePath(scenario['road.fmu']).name}"
    surface, left, after, scale = (
        scenario[f"road.{name}"] for name in ("surface", "surface_left", "surface_after", "friction")
    )
    names = {"dry": "dry asphalt", "wet": "wet asphalt"}
    text = names.get(surface, surface)
    if left:
        text = f"{names.get(left, left)} to the left and {text} to the right"
    if after:
        text += f", then {names.get(after, after)} from {scenario['road.jump_distance']:g} m"
    if scenario["road.roughness"] or scenario["road.bump_height"]:
        text += ", uneven"
    return text + (f", friction × {scale:g}" if scale != 1 else "")


def _phase_text(scenario: Scenario, number: int, phase: Phase) -> str:
    values = flattened(phase).items()
    return ", ".join(f"{name} = {_key_text(scenario, f'phases.{number}.{name}', value)}" for name, value in values)


def _key_text(scenario: Scenario, name: str, value: Any) -> str:
    key: Any = scenario.known_keys.get(name)
    if not isinstance(key, Number) or isinstance(value, list):
        return str(value)
    unit, factor, offset = shown(key.variable.unit)
    if key.variable.unit in ("m3", "K"):  # a road's roughness is no volume, and a key in K may be a difference
        unit, factor, offset = key.variable.unit.replace("3", "³"), 1.0, 0.0
    return (
        f"{value * factor + offset:.10g}" if key.variable.integer else f"{value * factor + offset:.6g} {unit}".strip()
    )


def _plot(result: Result, name: str) -> Plot:
    signals = panel(result, name)
    return Plot(slip_chart(result) if name == "slip" else time_chart(result, signals), signals.title, timed=True)


def _varies(result: Result, name: str, by: float = 0.0) -> bool:
    """Whether a panel has anything to tell: a curve that moves by more than `by`, in the unit that is shown."""
    return any(np.ptp(curve.values) > by for curve in panel(result, name).curves)


def _braking(result: Result) -> Section:
    names = ["speeds"]
    if "measured_wheel_speed_fl" in result and np.isfinite(result.get("reference_speed", np.nan)).any():
        names += ["measured_speeds"]
    names += ["slip", "line_pressures", "pressure", "torque", "deceleration", "distance"]
    plots = [_plot(result, name) for name in names]
    if _varies(result, "command"):
        plots.append(Plot(command_chart(result), "Valve commands", timed=True))
    hint = Note("Drag across a plot to zoom them all, and double-click to go back. A click sets the animation's time.")
    return Section("Braking", hint, *plots, columns=2)


def _recorded_variables(result: Result) -> list[Section]:
    """The columns named `instance.variable`, if there are any."""
    has_values = {name: np.isfinite(column).any() for name, column in result.items() if "." in name}
    panels = variable_panels(result, [name for name in has_values if has_values[name]])
    blocks: list[Block] = [
        Plot(time_chart(result, each), each.title, timed=True) for each in panels[:MAX_VARIABLE_PLOTS]
    ]
    if left_out := [each.title for each in panels[MAX_VARIABLE_PLOTS:]]:
        limit = f"Only the first {MAX_VARIABLE_PLOTS} of {len(panels)} plots are drawn."
        blocks.append(Note(f"{limit} The result also holds {_listed(left_out)}, which Result.plot draws by name."))
    if empty := [name for name in has_values if not has_values[name]]:
        blocks.append(Note(f"Not drawn, for lack of any finite value: {_listed(empty)}."))
    return [Section("Recorded variables", *blocks, columns=2)] if blocks else []


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMES_IN_A_NOTE
    return ", ".join(names[:_NAMES_IN_A_NOTE]) + (f" and {more} more" if more > 0 else "")


def _chassis(result: Result) -> Section:
    names = ["fz", "fx", "travel"]
    names += ["stop_forces"] if _varies(result, "stop_forces") else []
    names += ["attitude"]
    names += ["fy", "handling", "yaw_rate"] if np.abs(result["yaw"]).max() > TURNED else []
    names += ["temperature"] if "temperature_fl" in result and _varies(result, "temperature", 1) else []
    return Section("Chassis", *(_plot(result, name) for name in names), columns=2)
