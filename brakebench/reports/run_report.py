"""The report of one run."""

from pathlib import PurePath

import numpy as np

from ..car.key_names import flattened
from ..car.manoeuvre import course
from ..car.phases import Phase
from ..models.kit.declarations import WHEELS
from ..models.meter.locks import LOCK_DURATION, is_locked
from ..results.metrics import METRICS, STANDSTILL, timed_from_pedal
from ..results.plots.charts import WHEEL_LABELS
from ..results.plots.display import controller_label, measured_stop_note, metric_row, metric_words
from ..results.plots.panels import panel, variable_panels
from ..results.plots.traces import command_chart, friction_chart, path_chart, slip_chart, time_chart
from ..results.result import Result
from ..scenario import Scenario
from .animation import animation_section
from .definitions import IDEAL_IS_A_BOUND, definitions_section
from .page import Block, Note, Opening, Plot, Section, Table, Tiles, page
from .subject import car_label, key_text, listed, subject_of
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
        f"{kind} from {result['speed'][0] * 3.6:.0f} km/h{turn}, on {_road(scenario)}.",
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
        Opening(_answer(result), subject_of([scenario]), _warnings(result)),
    )


def _answer(result: Result) -> str:
    metrics, end = timed_from_pedal(result.metrics), result["time"][-1]
    marks = f", but it {' and '.join(result.marks)}" * bool(result.marks)
    if result.status != "ok":
        return f"The run ended early, after {end:g} s, so it does not say how the car stops."
    if metrics.get("stopping_distance") is None or metrics.get("stopping_time") is None:
        text = f"After {end:g} s and {result['distance'][-1]:.1f} m, the car is at {result['speed'][-1] * 3.6:.0f} km/h"
    else:
        distance, time = (metric_words(name, metrics[name]) for name in ("stopping_distance", "stopping_time"))
        text = f"The car stops in {distance} and {time}"
    if not (wheels := first_locked(result)):
        lock = "locks for as long as 0.1 s" if metrics.get("longest_lock") else "locks"
        is_elsewhere = (metrics.get("longest_lock") or 0) >= LOCK_DURATION  # in another phase than that of the stop
        return f"{text}{marks}." + f" No wheel {lock} above 15 km/h." * (not is_elsewhere)
    when = metric_words("lock_time_front", metrics[f"lock_time_{metrics['first_lock']}"])
    return f"{text}{marks}. The first lock is at the {wheels}, {when} after the pedal first moves."


def first_locked(result: Result) -> str | None:
    """The wheel that locks first, or the two that do so together. Of rows too far apart to tell, only the axle."""
    if not (axle := result.metrics.get("first_lock")):
        return None
    within = float(result.metrics.get(f"lock_time_{axle}") or 0) + LOCK_DURATION / 2
    rows = slice(np.searchsorted(result["time"], within) + 1)
    lasted = {}  # for how many rows each wheel has been locked by then
    for wheel in WHEELS[:2] if axle == "front" else WHEELS[2:]:
        locked = is_locked(result[f"slip_{wheel}"], result.get(f"omega_{wheel}", np.inf))[rows]
        lasted[WHEEL_LABELS[wheel].lower()] = int(np.cumprod(locked[::-1]).sum())
    if len(set(lasted.values())) > 1:
        return max(lasted, key=lasted.__getitem__)
    return f"{axle} left and right" if any(lasted.values()) else str(axle)


def _warnings(result: Result) -> list[str]:
    texts = [f"This run is marked: the car {' and '.join(result.marks)}."] * bool(result.marks)
    is_stop = not (result.phases or result.scenario["replay.log"])
    still_moves = result.metrics.get("stopping_time") is None and result["speed"].min() >= STANDSTILL
    if result.status != "ok":
        texts.append(f"The run ended early. {result.status}")
    elif is_stop and still_moves and not result.warnings:
        # A result of format 1, or of an episode, has no warning that says so.
        texts.append(f"The car had not stopped after {result['time'][-1]:g} s.")
    return [*texts, *result.warnings, IDEAL_IS_A_BOUND * (result.scenario["controller.name"] == "ideal")]


def _metrics(result: Result) -> Section:
    blocks: list[Block] = []
    if result.status == "ok" and result.phases:
        blocks.append(Note(measured_stop_note(result.phases)))
    elif result.status == "ok" and result.scenario["replay.log"]:
        blocks.append(
            Note("The run ends with the replayed part of the log. Figures of a stop need a standstill in it.")
        )
    metrics = timed_from_pedal(result.metrics) | {"first_lock": first_locked(result)}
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
        (name, key_text(scenario, name, value)) for name, value in scenario.given.items() if name not in _SAID_ELSEWHERE
    ]
    for number, phase in enumerate(scenario.given.get("phases") or (), start=1):
        keys.append((f"phases.{number}", _phase_text(scenario, number, phase)))
    tables = Table((), summary), Table(("Keys that were set", "Value"), keys)
    return Section("What was run", *tables, columns=2, folded=len(keys) > MAX_OPEN_KEYS)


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
    return ", ".join(f"{name} = {key_text(scenario, f'phases.{number}.{name}', value)}" for name, value in values)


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
        blocks.append(
            Note(
                f"{limit} The result also holds {listed(left_out, _NAMES_IN_A_NOTE)}, which Result.plot draws by name."
            )
        )
    if empty := [name for name in has_values if not has_values[name]]:
        blocks.append(Note(f"Not drawn, for lack of any finite value: {listed(empty, _NAMES_IN_A_NOTE)}."))
    return [Section("Recorded variables", *blocks, columns=2)] if blocks else []


def _chassis(result: Result) -> Section:
    names = ["fz", "fx", "travel"]
    names += ["stop_forces"] if _varies(result, "stop_forces") else []
    names += ["attitude"]
    names += ["fy", "handling", "yaw_rate"] if np.abs(result["yaw"]).max() > TURNED else []
    names += ["temperature"] if "temperature_fl" in result and _varies(result, "temperature", 1) else []
    return Section("Chassis", *(_plot(result, name) for name in names), columns=2)
