"""The report of a property file: its curves as the models compute them, and the values that were read."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..models.files.adams_xml import is_xml, parse_xml
from ..models.files.knots import Knots
from ..models.files.source import Source, read_source
from ..models.files.stop_file import RATES
from ..models.files.suspension_file import read_damper, read_spring
from ..models.files.teimorbit import KINDS, parse
from ..models.files.tire_file import read_tire
from ..models.tire.law import TireLaw
from ..properties import load_stop, warn_of
from ..results.plots.charts import COLOURS, INK, chart, line, style
from .page import Opening, Plot, Section, Table, Tiles, page

POINTS = 401
LOAD_SHARES = (0.5, 1.0, 1.5)  # of the nominal load
SLIP_ANGLES = (0, 2, 5, 10)  # degrees
POLYNOMIAL_DEPTH = 0.05  # m

Drawn = tuple[str, Sequence[str], list[Section]]  # the answer, the warnings and the sections


def property_report(file: Path) -> str:
    """The page for a tire, stop, spring or damper file."""
    source = read_source(file)
    if is_xml(source):
        kind = {"spring": "spr", "damper": "dpr"}.get(parse_xml(source).kind, "")
    else:
        document = parse(source)
        document.expect(*KINDS)
        kind = document.kind()
    draw = {"tir": _tire, "spr": _spring, "dpr": _damper}.get(kind, _stop)
    answer, notes, sections = draw(source)
    opening = Opening(answer, {"Car, load and controller": "none; these curves are of the part alone"}, notes)
    return page(file.name, f"{KINDS.get(kind, 'stop').capitalize()} property file", sections, opening)


def _tire(source: Source) -> Drawn:
    tire = read_tire(source)
    warn_of(tire.notes)
    law: Any = TireLaw(**tire.parameters)
    nominal, slip, angle = tire.nominal_load, np.linspace(-1, 1, 2 * POINTS - 1), np.linspace(-20, 20, POINTS)
    loads = {f"{share * nominal:.0f} N": share * nominal for share in LOAD_SHARES}
    along = {name: (100 * slip, law.steady_forces(load, slip, 0.0)[0]) for name, load in loads.items()}
    across = {name: (angle, law.steady_forces(load, 0.0, np.radians(angle))[1]) for name, load in loads.items()}
    combined = {f"{degrees}°": law.steady_forces(nominal, slip, np.radians(degrees)) for degrees in SLIP_ANGLES}
    braking = -law.steady_forces(nominal, slip[:POINTS], 0.0)[0] / nominal
    tiles = [
        ("Nominal load", f"{nominal:.0f}", "N"),
        ("Peak braking friction", f"{braking.max():.3f}", ""),
        ("Slip at the peak", f"{100 * slip[braking.argmax()]:.1f}", "%"),
        ("Friction when locked", f"{braking[0]:.3f}", ""),
    ]
    facts = [
        ("Model", tire.version),
        ("Combined slip", "friction ellipse" if tire.coefficients["ellipse"] else "fitted coefficients"),
        ("Side of the car", tire.side),
        *([("Speed of these curves", f"{law.tir.longvl:.6g} m/s")] if law.tir.lmuv else []),
        *(
            (name, "not given" if value is None else f"{value:.6g} {unit}")
            for name, value, unit in (
                ("Radius", tire.radius, "m"),
                ("Vertical stiffness", tire.stiffness, "N/m"),
                ("Vertical damping", tire.damping, "N·s/m"),
            )
        ),
        *(
            (f"Valid {name}", f"{low:g} to {high:g} {unit}" if high - low < np.inf else "not given")
            for (name, (low, high)), unit in zip(tire.ranges.items(), ("N", "", "rad"), strict=True)
        ),
    ]
    coefficients = [(name.upper(), f"{value:.6g}") for name, value in tire.coefficients.items()]
    answer = (
        f"At its nominal load of {nominal:.0f} N, the tire brakes with a peak friction of {braking.max():.2f} at "
        f"{-100 * slip[braking.argmax()]:.1f} % slip, and with {braking[0]:.2f} when locked."
    )
    return (
        answer,
        tire.notes,
        [
            Section("At the nominal load", Tiles(tiles)),
            Section(
                "Pure slip, by load",
                _family(along.items(), "Slip (%)", "Fx (N)", "Longitudinal force"),
                _family(across.items(), "Slip angle (°)", "Fy (N)", "Lateral force"),
                columns=2,
            ),
            Section(
                "Combined slip at the nominal load, by slip angle",
                _family(((name, (100 * slip, fx)) for name, (fx, _) in combined.items()), "Slip (%)", "Fx (N)", "Fx"),
                _family(combined.items(), "Fx (N)", "Fy (N)", "Fy against Fx"),
                columns=2,
            ),
            Section("Properties", Table([], facts)),
            Section("Coefficients in use", Table(["Name", "Value"], coefficients, numeric=[1]), folded=True),
        ],
    )


def _family(curves: Iterable[tuple[str, Any]], x_title: str, y_title: str, title: str) -> Plot:
    traces = [line(x, y, name, style(index)["colour"]) for index, (name, (x, y)) in enumerate(curves)]
    return Plot(chart(traces, x_title, y_title, height=340), title)


def _stop(source: Source) -> Drawn:
    stop = load_stop(source.path)
    knots, values = stop.properties.knots, stop.properties.values
    depth = np.linspace(0, 1.1 * knots.x[-1] if knots else POLYNOMIAL_DEPTH, POINTS)
    units = {"damping": "N·s/m", "scale": "", **dict(zip(RATES, ("N/m", "N/m²", "N/m³"), strict=True))}
    facts = [(name.replace("_", " ").capitalize(), f"{value:.6g} {units[name]}") for name, value in values.items()]
    sections = _curve(depth, stop.force(depth), knots, "Penetration (mm)", "Stiffness (N/mm)")
    if damping := stop.properties.damping_knots:
        sections += _spline(damping, "Speed into the stop (mm/s)", "Rate (N·s/mm)", "Damping")
    deepest = knots.x[-1] if knots else POLYNOMIAL_DEPTH
    answer = f"The stop pushes back with {stop.force(np.array([deepest]))[0]:,.0f} N at {1e3 * deepest:.4g} mm."
    return answer, stop.properties.notes, [*sections, Section("Properties", Table([], facts))]


def _spring(source: Source) -> Drawn:
    spring = read_spring(source)
    warn_of(spring.notes)
    return _span("spring", spring.knots, "mm"), spring.notes, _spline(spring.knots, "Compression (mm)", "Rate (N/mm)")


def _damper(source: Source) -> Drawn:
    damper = read_damper(source)
    warn_of(damper.notes)
    return (
        _span("damper", damper.knots, "mm/s"),
        damper.notes,
        _spline(damper.knots, "Speed, positive in rebound (mm/s)", "Rate (N·s/mm)"),
    )


def _span(part: str, knots: Knots, unit: str) -> str:
    first, last = (f"{knots.y[row]:z,.0f} N at {1e3 * knots.x[row]:z.5g} {unit}" for row in (0, -1))
    return f"The {part}'s force goes from {first} to {last}."


def _spline(knots: Knots, x_title: str, slope_title: str, title: str = "Curves") -> list[Section]:
    x = np.interp(np.linspace(0, len(knots.x) - 1, POINTS), range(len(knots.x)), knots.x)
    return _curve(x, [knots.value(at) for at in x.tolist()], knots, x_title, slope_title, title)


def _curve(
    x: Any, force: Any, knots: Knots | None, x_title: str, slope_title: str, title: str = "Curves"
) -> list[Section]:
    """The force and its slope, against x in millimetres."""
    traces = [line(1e3 * x, force, "Akima spline" if knots else "Polynomial", COLOURS[0])]
    table = []
    if knots:
        marker = {"color": INK, "size": 6}
        traces.append(line(1e3 * np.array(knots.x), knots.y, "Rows in use", mode="markers", marker=marker))
        rows = [(f"{1e3 * at:.6g}", f"{y:.6g}") for at, y in zip(knots.x, knots.y, strict=True)]
        table = [Section(f"{title}: rows in use", Table([x_title, "Force (N)"], rows, numeric=[0, 1]), folded=True)]
    slope = line(1e3 * x, np.gradient(force, 1e3 * x), colour=COLOURS[0])
    plots = (
        Plot(chart(traces, x_title, "Force (N)", height=360), "Force"),
        Plot(chart([slope], x_title, slope_title, height=360), "Slope"),
    )
    return [Section(title, *plots, columns=2), *table]
