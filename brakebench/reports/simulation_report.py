"""The report of `simulate`: each recorded variable over time, in the FMU's own unit."""

from collections import defaultdict

import numpy as np

from ..master.arrays import arrays_among
from ..master.slave import Port
from ..results.plots.charts import COLOURS, chart, line, style
from ..studies.simulate import Simulated
from .page import Note, Opening, Plot, Section, Table, page
from .subject import listed

CHARTS = 60  # further variables are only listed
LINES = len(COLOURS)  # in one chart
ROWS = 2000  # of the table of variables
POINTS = 1500  # of one line


def simulation_report(result: Simulated) -> str:
    """The page for one run of an FMU or a system."""
    sections = []
    if result.start_values:
        rows = [(name, _text(port, value), _unit(port), port.description) for name, port, value in result.start_values]
        sections.append(Section("Start values", Table(["Name", "Value", "Unit", "Description"], rows, numeric=[1])))
    subtitle = " · ".join(f"{name}: {value}" for name, value in result.settings.items())
    ends = (
        f"{name} = {_text(port, result[name][-1])} {_unit(port)}".strip()
        for name, port in result.ports.items()
        if port.causality == "output"
    )
    outputs = listed(ends, 3)
    answer = f"The run ended at t = {result['time'][-1]:g} s{outputs and f', with the outputs {outputs}'}."
    opening = Opening(answer, {"Model": f"{result.file.name} alone; no car is built around it"}, result.warnings)
    return page(result.file.name, subtitle, [*sections, *_charts(result), _variables(result)], opening)


def _charts(result: Simulated) -> list[Section]:
    """A chart for each array or variable that changes. Those that are constant have only their row in the table."""
    array_of = {element: array for array, elements in arrays_among(result.ports).items() for element in elements}
    groups = defaultdict(list)
    for name, port in result.ports.items():
        if len(np.unique(result[name])) > 1:
            heading = {"input": "Inputs", "output": "Outputs"}.get(port.causality, "Other variables")
            groups[heading, array_of.get(name, name), port.unit].append(name)
    charts = [
        (heading, title, names[first : first + LINES])
        for wanted in ("Inputs", "Outputs", "Other variables")
        for (heading, title, _), names in groups.items()
        if heading == wanted
        for first in range(0, len(names), LINES)
    ]
    plots = defaultdict(list)
    for heading, title, names in charts[:CHARTS]:
        plots[heading].append(_plot(result, title, names))
    sections = [Section(heading, *blocks, columns=2) for heading, blocks in plots.items()]
    if charts[CHARTS:]:
        note = f"Only {CHARTS} of {len(charts)} charts are drawn. results.csv has every variable."
        sections.append(Section("Further variables", Note(note)))
    return sections


def _plot(result: Simulated, title: str, names: list[str]) -> Plot:
    port, traces = result.ports[names[0]], []
    for index, name in enumerate(names):
        trace = line(result["time"], result[name], "" if name == title else name, style(index)["colour"], points=POINTS)
        if port.variability != "continuous":  # an input's row has the value that was held before it
            trace["line"]["shape"] = "vh" if port.causality == "input" else "hv"
        traces.append(trace)
    items = {"false": 0, "true": 1} if port.type == "Boolean" else port.items
    axis = {"tickvals": list(items.values()), "ticktext": list(items)} if items else {}
    caption = f"{title}: {port.description}" if port.description not in ("", port.name) else title
    return Plot(chart(traces, "Time (s)", _unit(port), height=250, yaxis=axis), caption, timed=True)


def _variables(result: Simulated) -> Section:
    rows = []
    for name, port in list(result.ports.items())[:ROWS]:
        column = result[name]
        figures = (column[0], column[-1], np.fmin.reduce(column), np.fmax.reduce(column))
        rows.append((name, *(_text(port, value) for value in figures), _unit(port), port.description))
    header = ["Name", "First", "Last", "Lowest", "Highest", "Unit", "Description"]
    more = [Note(f"results.csv has {len(result.ports) - ROWS} more.")] if len(result.ports) > ROWS else []
    return Section("Recorded variables", Table(header, rows, numeric=[1, 2, 3, 4]), *more)


def _unit(port: Port) -> str:
    return "" if port.unit == "1" else port.unit


def _text(port: Port, value: object) -> str:
    if isinstance(value, str):
        return value
    if port.type == "Boolean":
        return "true" if value else "false"
    item = next((name for name, number in (port.items or {}).items() if number == value), None)
    return item or format(value, ".6g" if port.type == "Real" else ".0f")
