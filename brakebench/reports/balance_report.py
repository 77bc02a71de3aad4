"""The report of `balance`."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..car.manoeuvre import FULL_PEDAL
from ..models.kit.operations import GRAVITY
from ..results.plots.charts import COLOURS, GREY, Trace, chart, line
from ..studies.balance.analysis import Balance, LoadCase, Proposal, Row, adhesion
from ..studies.balance.lock_limits import CORNER
from ..studies.balance.steady_braking import Braking
from ..studies.balance.valve_sizing import REAR_RESERVE
from .page import Code, Note, Opening, Plot, Section, Table, page
from .subject import car_label

LOCK_HEADER = ("Load", "Valve", "Locks first", "Deceleration before lock (m/s²)", "Master pressure at the peak (bar)")
PEDAL_HEADER = ("Load", "Brakes", "Most deceleration (m/s²)", "Pedal force (N)", "Pedal travel (mm)", "Limited by")
FAILURE_NAMES = {"none": "Sound", "booster": "No booster", "circuit_1": "Circuit 1 lost", "circuit_2": "Circuit 2 lost"}
HEIGHT = 380


def lock_rows(study: Balance) -> list[list[str]]:
    """The first lock on the scenario's road, with the car's valve and with each recommended one."""
    return [
        [
            load,
            study.valve_name(kind),
            row["first_lock"],
            f"{row['deceleration_before_lock']:.2f}",
            f"{row['pressure_master'] / 1e5:.0f}",
        ]
        for kind in (None, *offered(study))
        for load, row in study.first_locks(kind).items()
    ]


def pedal_rows(study: Balance) -> list[list[str]]:
    """Where each of the pedal's curves ends."""
    return [
        [
            case.name,
            _failure_name(study, failure),
            f"{curve.deceleration[-1]:.2f}",
            f"{curve.force[-1]:.0f}",
            f"{1e3 * curve.travel[-1]:.0f}",
            curve.limit,
        ]
        for case in study.cases
        for failure, curve in case.pedal.items()
    ]


def proposal_text(proposal: Proposal) -> str:
    """What the proposed sizes change."""
    fitted, wanted = (
        f"{feel.force:.0f} N and {1e3 * feel.travel:.0f} mm" if np.isfinite(feel.force) else "more than it can give"
        for feel in (proposal.fitted, proposal.wanted)
    )
    return (
        f"At {proposal.deceleration / GRAVITY:.2f} g the empty car's pedal needs {fitted}. These sizes make that "
        f"{wanted}. They go with the fitted valve, so run balance again with them for the failures and another valve."
    )


def advice(study: Balance) -> list[str]:
    """What to say of the fitted valve, and of the types that are not recommended."""
    lines = [f"With the fitted valve and {study.fitted_fault}."] * bool(study.fitted_fault)
    if not study.needs_valve:
        spare = 1 - max(row["other_axle_grip_used"] for kind in study.recommended for row in study.locks[kind])
        lines.append(
            "There is no valve needed: without one, the front leads at every load. When it reaches its peak, the rear "
            f"has at least {100 * spare:.0f} % of its grip to spare."
        )
    return [*lines, *(f"No {kind} valve suits this car. {reason}" for kind, reason in study.unsuitable.items())]


def offered(study: Balance) -> list[str]:
    """The types whose recommended valves differ from each other."""
    return list(study.recommended)[: None if study.needs_valve else 1]


def balance_report(study: Balance, warnings: Sequence[str] = ()) -> str:
    """The whole HTML file. `warnings` are those that the analysis gave."""
    drawn = next(reversed(offered(study)), None)
    fitted = study.valve_name().capitalize()
    valves = f"{fitted}. {study.valve_name(drawn).capitalize()}." if drawn else f"{fitted}."
    loads = " and ".join(f"{case.name} ({case.limits.car.mass:,.0f} kg)" for case in study.cases)
    about = {"Car": car_label(study.scenario), "Load": loads, "Valve": study.valve_name(), "Controller": "none"}
    return page(
        f"Brake balance: {study.scenario.name}",
        "Steady, straight braking without ABS.",
        [
            Section("First lock on this road", Table(LOCK_HEADER, lock_rows(study), (3, 4))),
            Section(
                "Distribution",
                Note(
                    "Ideal: each axle brakes in proportion to its load. Above the round markers, the rear peaks first. "
                    f"{valves}"
                ),
                _distribution(study, drawn, "force", "Braking force", "kN", 1e-3),
                _distribution(study, drawn, "pressure", "Line pressure", "bar", 1e-5),
                columns=2,
            ),
            Section("Adhesion use", Note(valves), *(_adhesion(study, case, drawn) for case in study.cases), columns=2),
            Section("First lock on each road", Note(valves), _efficiency(study, drawn), _roads(study), columns=2),
            Section("Pedal", Note(_pedal_note(study)), *_pedal_charts(study), columns=2),
            Section(
                "Most deceleration without ABS", Note(f"{fitted}."), Table(PEDAL_HEADER, pedal_rows(study), (2, 3, 4))
            ),
            *(
                Section("Proposed sizes", Note(proposal_text(proposal)), Code(proposal.toml()))
                for proposal in filter(None, [study.proposal])
            ),
            Section(
                "Recommended valve",
                Note(
                    "The hardest braking at which the front reaches its peak first, with "
                    f"{100 * REAR_RESERVE:.0f} % of the rear's grip to spare, on every road, and uses at least the "
                    "rear's adhesion from 0.15 to 0.8 g. Both hold empty, half laden and laden."
                ),
                *map(Note, advice(study)),
                *(Code(study.valve_toml(kind)) for kind in offered(study)),
            ),
        ],
        Opening(_answer(study, drawn), about, [*warnings, *_warnings(study)]),
    )


def _answer(study: Balance, drawn: str | None) -> str:
    locks = "; ".join(
        f"{load}, {row['first_lock']} at {row['deceleration_before_lock']:.2f} m/s²"
        for load, row in study.first_locks().items()
    )
    advised = "No valve of the types that were tried suits this car."
    if not study.needs_valve:
        advised = "The car needs no valve."
    elif drawn:
        advised = f"{study.valve_name(drawn).capitalize()}."
    return f"The axle that locks first on this road, with the fitted valve: {locks}. {advised}"


def _warnings(study: Balance) -> Iterator[str]:
    if study.fitted_fault:
        yield advice(study)[0]
    for load, row in study.first_locks().items():
        if row["first_lock"] != row["first_at_peak"]:
            text = f"the {row['first_at_peak']} passes its peak first, and the axles lock at nearly the same time"
            yield f"{load.capitalize()}: {text}."
        if row["pedal_force"] > FULL_PEDAL:
            text = f"that takes {row['pedal_force']:.0f} N on the pedal, more than a full pedal of {FULL_PEDAL:.0f} N"
            yield f"{load.capitalize()}: {text}."


def _failure_name(study: Balance, failure: str) -> str:
    is_by_wire = study.scenario["hydraulics.actuator"] == "by_wire"
    return "By-wire unit lost" if is_by_wire and failure == "booster" else FAILURE_NAMES[failure]


def _pedal_note(study: Balance) -> str:
    circuits = "Circuit 1 has the front wheels."
    if study.scenario["hydraulics.split"] == "diagonal":
        circuits = (
            "Circuit 1 has the front left and rear right wheels. The two circuits' curves coincide, and leave out "
            "the yaw and the grip that steering against it takes."
        )
    return (
        f"A slowly pressed pedal with the fitted valve, up to {FULL_PEDAL:.0f} N or until a wheel reaches its peak on "
        f"this road. Air drag and regenerative braking are left out. {circuits}"
    )


def _pedal_charts(study: Balance) -> Iterator[Plot]:
    from_zero = {"rangemode": "tozero"}
    for name, label, factor in (("force", "Pedal force (N)", 1), ("travel", "Pedal travel (mm)", 1e3)):
        for case in study.cases:
            traces = [
                line(
                    curve.deceleration / GRAVITY,
                    factor * getattr(curve, name),
                    _failure_name(study, failure),
                    COLOURS[list(FAILURE_NAMES).index(failure)],
                    "dash" if failure == "circuit_2" else "solid",
                    width=2.2,
                )
                for failure, curve in case.pedal.items()
            ]
            figure = chart(traces, "Deceleration (g)", label, HEIGHT, xaxis=from_zero, yaxis=from_zero)
            yield Plot(figure, f"Pedal {name}, {case.name}")


def _with_each_valve(study: Balance, case: LoadCase, drawn: str | None) -> Iterator[tuple[str, str, Braking]]:
    """The name, the line style and the states of the fitted valve, and of the recommended one if there is one."""
    yield "Fitted", "solid", case.actual
    if drawn:
        yield "Recommended", "dot", study.recommended_braking(case, drawn)


def _distribution(study: Balance, drawn: str | None, name: str, label: str, unit: str, factor: float) -> Plot:
    traces: list[Trace] = []
    for case, colour in zip(study.cases, COLOURS, strict=False):
        ideal, bounds = (factor * getattr(state, name) for state in (case.ideal, case.limits.bounds))
        corners = bounds[..., CORNER]
        for valve, dash, state in _with_each_valve(study, case, drawn):
            front, rear = factor * getattr(state, name)
            traces.append(line(front, rear, f"{valve}, {case.name}", colour, dash, width=2.2))
        traces += [
            line(ideal[0], ideal[1], f"Ideal, {case.name}", colour, "dash"),
            line(
                corners[0], corners[1], f"Both at peak, {case.name}", colour, mode="markers", marker={"color": colour}
            ),
        ]
    from_zero = {"rangemode": "tozero"}
    figure = chart(traces, f"Front ({unit})", f"Rear ({unit})", HEIGHT, xaxis=from_zero, yaxis=from_zero)
    return Plot(figure, label)


def _adhesion(study: Balance, case: LoadCase, drawn: str | None) -> Plot:
    ratio = case.actual.deceleration / GRAVITY
    traces = [
        line(ratio, used, f"{valve}, {axle}", colour, dash, width=2)
        for valve, dash, state in _with_each_valve(study, case, drawn)
        for axle, used, colour in zip(("front", "rear"), adhesion(state), COLOURS, strict=False)
    ]
    traces.append(line(ratio, ratio, "Ideal", GREY, "dash"))
    axis = {"range": [0, 1.5 * float(ratio.max(initial=0.1))]}
    return Plot(chart(traces, "Deceleration (g)", "Braking force / load", HEIGHT, yaxis=axis), case.name.capitalize())


def _of_load(rows: list[Row], case: LoadCase, column: str) -> list[float]:
    return [row[column] for row in rows if row["load"] == case.name]


def _efficiency(study: Balance, drawn: str | None) -> Plot:
    traces = [
        line(
            _of_load(study.locks[kind], case, "peak_friction"),
            100 * np.array(_of_load(study.locks[kind], case, "efficiency")),
            f"{label}, {case.name}",
            colour,
            dash,
        )
        for case, colour in zip(study.cases, COLOURS, strict=False)
        for kind, label, dash in ((None, "Fitted", "solid"), (drawn, "Recommended", "dot"))[: 2 if drawn else 1]
    ]
    return Plot(chart(traces, "Peak friction", "Share of the best deceleration (%)", HEIGHT), "Efficiency")


def _roads(study: Balance) -> Table:
    count, rows = len(study.frictions), study.locks[None]
    return Table(
        ("Peak friction", "Fitted valve, empty", "m/s²", "Fitted valve, laden", "m/s²"),
        [
            [
                f"{empty['peak_friction']:.2f}",
                *(
                    cell
                    for row in (empty, laden)
                    for cell in (row["first_lock"], f"{row['deceleration_before_lock']:.2f}")
                ),
            ]
            for empty, laden in zip(rows[:count], rows[count:], strict=True)
        ],
        numeric=(0, 2, 4),
    )
