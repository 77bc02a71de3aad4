"""For fuzzing: each parser, as a function of a folder and some bytes, with sound inputs for it.

A function also uses what was read, since damage that gets past a parser fails later.
"""

import json
import math
from contextlib import suppress
from pathlib import Path

import foreign_systems as ssp
import numpy as np
from property_samples import BUMP, DAMPER, REBOUND, SPRING, TIRE, XML_STOP, saved, text_of

import brakebench as bb
from brakebench.assembly.configure import checked_car
from brakebench.cli.options import overrides_from, varied_from
from brakebench.models.files.source import read_source
from brakebench.models.files.suspension_file import read_damper, read_spring
from brakebench.studies.limits import limit_of
from brakebench.studies.regulations import expressions
from brakebench.studies.regulations.reading import load_plan
from brakebench.studies.sampling import points, sample_count, sampled_axis_of
from brakebench.studies.simulate.inputs import connect_inputs
from brakebench.studies.simulate.target import load_target

BUILT_IN = Path(bb.__file__).parent / "data"
STORED = Path(__file__).parents[2] / "compatibility" / "format_1"
PARSERS = {}


def parser(*samples):
    def add(function):
        PARSERS[function.__name__] = function, [text_of(each) if isinstance(each, Path) else each for each in samples]
        return function

    return add


def typed(content):
    """As a command gets it. No shell can pass a null."""
    return content.replace(b"\0", b"").decode(errors="surrogateescape")


def xml_part(kind):
    return XML_STOP.replace("BumpStopSpline", "Spline").replace("BumpStop", kind).replace('dampingMethod="linear"', "")


@parser(TIRE)
def tire(folder, content):
    assert all(map(math.isfinite, bb.load_tire(saved(folder, "a.tir", content)).properties.parameters.values()))


@parser(REBOUND, BUMP, XML_STOP, XML_STOP.replace('dampingMethod="linear"', 'dampingMethod="non_linear"'))
def stop(folder, content):
    assert math.isfinite(bb.load_stop(saved(folder, "stop", content)).force(0.01, 0.1))


@parser(SPRING, xml_part("Spring"))
def spring(folder, content):
    assert math.isfinite(read_spring(read_source(saved(folder, "spring", content))).knots.value(0.01))


@parser(DAMPER, xml_part("Damper"))
def damper(folder, content):
    assert math.isfinite(read_damper(read_source(saved(folder, "damper", content))).knots.value(0.01))


def check_log(log):
    for name in log.units:
        time, values = log.channel(name)[:2]
        assert len(time) == len(values) and np.isfinite(time).all() and (time[1:] > time[:-1]).all()


@parser(
    "time [s],speed [km/h],pressure (bar)\n0,80,0\n0.01,79.9,2.5\n0.02,,5\n0.03,79.5,7.5\n",
    'Test 4\nTime;"v";Gear\nms;km/h;-\n0;80,5;0\n10;79,9;3\n20;79,1;3\n',
    "timestamp\tax\n2024-03-01T10:59:59.99Z\t0.1\n2024-03-01T11:00:00.00Z\t-2\n2024-03-01T11:00:00.01Z\t-4\n",
    "time,ax\n23:59:59.98,1\n23:59:59.99,2\n00:00:00.00,3\n",
)
def csv_log(folder, content):
    check_log(bb.load_log(saved(folder, "a.csv", content)))


@parser(
    "File created today\n\n[header]\nsatellites\ntime\nvelocity kmh\nSwitch\nGyro\n\n[channel units]\n\n°/s\n\n"
    "[column names]\nsats time velocity Switch Gyro\n\n[data]\n009 105959.990 080.500 1 +1.500000E+01\n"
    "009 110000.000 080.400 0 +1.600000E+01\n009 110000.010 080.300 0 +1.700000E+01\n"
)
def vbox_log(folder, content):
    check_log(bb.load_log(saved(folder, "a.vbo", content)))


with suppress(ImportError):
    import cantools  # noqa: F401

    @parser(
        'VERSION ""\nBO_ 256 wheels: 4 car\n SG_ speed : 0|16@1+ (0.01,0) [0|655] "km/h" car\n'
        ' SG_ ax : 23|16@0- (0.5,1) [0|0] "m/s2" car\n'
        "(17.00) can0 100#1027FFFC\n(17.25) can0 101#00000000\n(17.50) can0 100#88130002\n"
    )
    def can_log(folder, content):
        database, start, frames = content.partition(b"\n(")
        check_log(bb.load_log(saved(folder, "a.log", start[1:] + frames), saved(folder, "a.dbc", database + b"\n")))


def unpacked_fmu(folder):
    """Nothing here loads its binary."""
    if not (fmu := folder / "strict").exists():
        for name, content in ssp.strict_files(u='unit="bar"', y='unit="Pa"').items():
            (fmu / name).parent.mkdir(parents=True, exist_ok=True)
            saved(fmu, name, content)
        saved(folder, "strict.fmu", ssp.strict_fmu(u='unit="bar"', y='unit="Pa"'))
    return fmu


@parser(ssp.strict_files(u='unit="bar" min="0" max="9"', y='unit="Pa"')["modelDescription.xml"])
def model_description(folder, content):
    saved(unpacked_fmu(folder), "modelDescription.xml", content)
    load_target(folder / "strict", "any")


def _system():
    given = {
        "k": 1.5,
        "shift": 7,
        "invert": True,
        "gear": 'Enumeration value="high"',
        "y0": 'Real value="2" unit="bar"',
    }
    a, b = (
        ssp.component(name, ssp.binding(given), "strict.fmu", ssp.connector("n", "input", "Integer")) for name in "ab"
    )
    ends = ssp.connector("in", "input", 'Real unit="bar"') + ssp.connector("out", "output")
    inner = ssp.system("sub", b, ssp.link("in", "b.u", ssp.linear(3, 1)) + ssp.link("b.direct", "out"), ends)
    links = ssp.link("a.y", "sub.in") + ssp.link("a.m", "a.n", ssp.table("Integer", {1: 2, 3: 4}))
    top = ssp.system("top", a + inner, links, bindings=ssp.binding({"k": 4.0}, 'prefix="sub.b."'))
    return ssp.ssd(top, ssp.units("ssd", bar=ssp.UNITS["bar"]) + '<ssd:DefaultExperiment startTime="0" stopTime="1"/>')


@parser(_system())
def system_structure(folder, content):
    unpacked_fmu(folder)
    load_target(saved(folder, "a.ssd", content), "any")


@parser(
    "time,u [Pa],n,flag,gear_in\n0,1e5,1,0,1\n0.1,2e5,,1,2\n0.1,3e5,2,1,5\n0.3,0,3,0,1\n", "time [ms];u\n0;1,5\n5;2\n"
)
def input_table(folder, content):
    connect_inputs(load_target(unpacked_fmu(folder), "any"), saved(folder, "a.csv", content))


_ABOUT = json.loads(text_of(STORED / "run" / "metrics.json")) | {"rows": 3, "scenario_toml": "[road]\nfriction = 0.5"}
_ABOUT["units"] = {"time": "s", "speed": "m/s"}
_ROWS = "time,speed\n0.0,3.0\n0.001,2.9\n0.002,2.8\n"


@parser(_ROWS, _ROWS.replace(",", ";").replace(".", ","))
def result_rows(folder, content):
    saved(folder, "a.json", json.dumps(_ABOUT))
    repr(bb.load_result(saved(folder, "a.csv", content)))


@parser(json.dumps(_ABOUT, indent=0))
def result_metrics(folder, content):
    saved(folder, "a.json", content)
    bb.load_result(saved(folder, "a.csv", _ROWS)).save(folder / "again.csv")


@parser(STORED / "sweep" / "sweep.jsonl")
def sweep_journal(folder, content):
    sweep = bb.load_sweep(saved(folder, "sweep.jsonl", content).parent)
    return repr(sweep), sweep.csv(), sweep.rows, sweep.warnings, [sweep.command(run) for run in sweep.worst()]


@parser(
    *(BUILT_IN / "scenarios" / f"{name}.toml" for name in ("fade", "sine_with_dwell", "jump_down", "turn", "downhill")),
    '[manoeuvre]\npedal_table = [[0, 0], [0.2, "500 N"]]\n[tire]\nsize = "255/45 R20 105V"\n[brakes.fl]\n'
    'pad_friction = 0.3\n[simulation]\nstep = "1 ms"\nrecord = ["sensors.*"]\n[faults]\nlost_circuit_1 = "1 s"\n',
    '[[phases]]\nspeed = "120 km/h"\nsteering_wheel = [[0, 0], [1, "20 deg"]]\nuntil = { distance = "39 m" }\n',
    BUILT_IN / "vehicles" / "van.toml",
)
def scenario(folder, content):
    checked_car(bb.load_scenario(saved(folder, "a.toml", content)), check_step=False)


@parser(
    "manoeuvre.speed=80 km/h", "vehicle.payload=4e2 kg", "road.surface=wet", "brakes.initial_temperature=60 degC",
    "vehicle.gear_ratios=[3.5, 2, 1]", "tire.size=205/55 R16 91V",
    "vehicle.yaw_inertia=2000 kg*m**2", "road.grade=-5 %",
    'phases=[{deceleration = "3 m/s^2", until = {time = 2}, repeat = 2}]',
)  # fmt: skip
def set_option(_folder, content):
    checked_car(bb.load_scenario("dry", None, overrides_from([typed(content)])), check_step=False)


@parser(
    "manoeuvre.speed=60..120 km/h", "vehicle.payload=0,200,400 kg", "road.surface=dry,wet", "sensors.seed=1..9",
    "vehicle.payload=normal(200,50) kg", "manoeuvre.speed=lognormal(80 km/h,0.2)", "road.friction=uniform(0.3,0.9)",
    "sensors.seed=normal(20,3)",
)  # fmt: skip
def vary_option(_folder, content):
    ((name, values),) = (varied := varied_from([typed(content)])).items()
    dry = bb.load_scenario()
    dry[name]
    axis = sampled_axis_of(name, values, dry.known_keys[name])
    assert np.isfinite(points([axis], sample_count(varied, None, None, 0), None, 0)).all()


@parser("stopping_distance<=40 m", "mfdd >= 0.8 g", "max_sideslip<=5 deg", "jerk_rms<=30 m/s^3")
def limit_option(_folder, content):
    assert math.isfinite(limit_of(typed(content)).bound)


@parser(*sorted((BUILT_IN / "plans").glob("*.toml")))
def plan(folder, content):
    load_plan(saved(folder, "a.toml", content))


@parser(
    "0.1 * 100 * kmh + 0.006 * (100 * kmh) ** 2 // 3 % 7",
    "max([round(x / 3, 2) for x in range(1, 9, 2) if x > 2]) if pi > 3 and not g < 1 else sqrt(2)",
    "sum(sorted([3, 1, 2] * 2)[0:2]) + mean(x * y for x in range(4) for y in [1, 2]) + len('ab' + 'c')",
    "{'a': [1, 2]}.a[1] == int(2.5) or floor(exp(2)) in (7, 8) or round(25, -1)",
)
def expression(_folder, content):
    with suppress(expressions.UndecidedError):
        expressions.evaluate(content.decode(errors="replace"), expressions.CONSTANTS.get, expressions.MATH)
