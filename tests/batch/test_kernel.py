"""A kernel gives the FMUs' results, and a row's result depends on nothing but its values."""

import time
from pathlib import Path

import numpy as np
import pytest

import brakebench as bb
from brakebench._support import toolchain
from brakebench.assembly.configure import configure
from brakebench.batch import instruction_set, kernel_code, kernel_for
from brakebench.batch.instruction_sets import INSTRUCTION_SETS, available, for_instruction_set
from brakebench.batch.library import runtime_source
from brakebench.batch.tracing import own_value
from brakebench.car.manoeuvre import course
from brakebench.car.meter import with_meter
from brakebench.errors import InputError
from brakebench.results.metrics import metrics_from
from brakebench.scenario import load_scenario

pytestmark = pytest.mark.slow
SLOW_START = {"manoeuvre.speed": 8.0}
DATA = Path(__file__).parents[2] / "examples" / "data"
CURVES = {"vehicle.front.spring_file": DATA / "coil.spr", "vehicle.front.damper_file": DATA / "damper.dpr"}
FRICTION = ("road", "friction_left"), ("road", "friction_right")

CONTROLLER = """
import brakebench as bb

class Mine(bb.Controller):
    gain = bb.parameter(1.0)
    level = bb.state()

    def step(self, dt):
        self.level = self.level + dt
        self.command = [{}] * 4
"""


def car_of(name="dry", controller="threshold", overrides=SLOW_START):
    scenario = load_scenario(name, controller, overrides)
    return with_meter(configure(scenario, "native"), course(scenario).curvature)


def row_of(batch, row):
    return {name: float(values[row]) for name, values in batch.readings.items()}


def differing(cars):
    keys = {(owner, name) for car in cars for owner in car for name in car[owner].parameters}
    values = {(owner, name): [own_value(car[owner], name) for car in cars] for owner, name in keys}
    return {key: np.array(column) for key, column in values.items() if len(set(column)) > 1}


def assert_agree(metrics, expected):
    close = {name: pytest.approx(x, rel=1e-6, abs=1e-9) for name, x in expected.items() if isinstance(x, float)}
    assert metrics == expected | close


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        *((name, {}) for name in ("dry", "downhill", "gravel", "rough", "turn")),
        ("dry", {name: str(file) for name, file in CURVES.items()}),
        ("dry", {"simulation.algorithm": "jacobi", "simulation.hold": 0.25, "simulation.step": 5e-4, **SLOW_START}),
    ],
)
def test_without_abs_every_metric_is_that_of_the_fmus(name, overrides):
    result = bb.run(name, "none", overrides)
    batch = kernel_for(car_of(name, "none", overrides)).run({}, 120.0, overrides.get("simulation.hold", 0.0))
    assert_agree(metrics_from(row_of(batch, 0)), result.metrics)
    assert (batch.end_time[0], batch.has_ended[0], batch.diverged[0]) == (result["time"][-1], True, False)


@pytest.fixture(scope="module")
def study():
    """Cars that differ in numbers, in a seed, in a choice, in a delay and in a term that one of them lacks."""
    changes = [
        {},
        {"road.friction": 0.4, "vehicle.payload": 150.0, "sensors.seed": 7},
        {"sensors.delay": 0.004, "tire.mode": "constant", "road.bump_height": 0.02, "road.bump_distance": 3.0},
    ]
    cars = [car_of(overrides=SLOW_START | change) for change in changes]
    values = differing(cars)
    return cars, values, kernel_for(cars[0], values).run(values, 120.0)


def test_a_row_does_not_depend_on_which_parameters_vary(study):
    cars, _, batch = study
    for row, car in enumerate(cars):
        assert row_of(kernel_for(car).run({}, 120.0), 0) == row_of(batch, row)


def test_a_row_does_not_depend_on_its_lane_its_neighbours_the_threads_or_the_instruction_set(study, monkeypatch):
    cars, values, batch = study
    rows = np.random.default_rng(0).integers(0, 3, 37)
    # The vectors of AVX-512 are tried with plain instructions too, since not every machine has its own.
    names = (*available(), "widest")
    monkeypatch.setitem(INSTRUCTION_SETS, "widest", INSTRUCTION_SETS["avx512"]._replace(features=""))
    monkeypatch.setattr("brakebench.batch.instruction_sets.available", lambda: names)
    for name in names:
        monkeypatch.setenv("BRAKEBENCH_VECTOR", name)
        mixed = kernel_for(cars[0], values).run({key: column[rows] for key, column in values.items()}, 120, threads=2)
        assert [row_of(mixed, place) for place in range(len(rows))] == [row_of(batch, row) for row in rows]


def test_a_row_that_diverges_or_whose_parameters_do_not_fit_fails_alone(study):
    cars, values, batch = study
    rows = {key: np.repeat(column[0], 20) for key, column in values.items()}
    rows["vehicle", "payload"][3], rows["road", "bump_height"][4], rows["sensors", "delay"][5] = np.nan, 1e305, 0.4
    rows["road", "bump_distance"][4] = 3.0
    mixed = kernel_for(cars[0], values).run(rows, 120.0)
    assert np.flatnonzero(mixed.diverged).tolist() == [3, 4, 5]
    assert np.isnan(mixed.readings["stopping_distance"][3:6]).all()
    assert mixed.end_time[3] == 0 < mixed.end_time[4] < mixed.end_time[0]
    assert "delay may be at most" in mixed.refusals[5]
    assert all(row_of(mixed, row) == row_of(batch, 0) for row in (0, 2, 6, 19))


def test_a_run_is_given_up_at_max_time(study):
    cars, values, _ = study
    batch = kernel_for(cars[0], values).run(values, 0.123, hold=1.0)
    assert (batch.end_time.tolist(), batch.has_ended.any()) == ([0.123] * 3, False)


def test_a_changed_number_is_not_compiled_again():
    built = []
    for payload, on_build in ((31.0, None), (47.0, built.append)):
        car = car_of(overrides=SLOW_START | {"vehicle.payload": payload})
        kernel = kernel_for(car, FRICTION, on_build=on_build)
    assert not built
    assert kernel_for(car, FRICTION) is kernel


def test_a_new_process_traces_only_a_car_that_has_changed_or_has_a_users_model(monkeypatch, tmp_path):
    traces, trace = [], kernel_code.trace_car
    monkeypatch.setattr(kernel_code, "trace_car", lambda *arguments: traces.append(1) or trace(*arguments))

    monkeypatch.setattr("psutil.Process.create_time", lambda _: time.time())

    def afresh(controller, overrides):
        monkeypatch.setattr("brakebench.batch.kernel._kernels", {})
        traces.clear()
        batch = kernel_for(car_of("dry", controller, SLOW_START | overrides)).run({}, 120.0)
        assert_agree(metrics_from(row_of(batch, 0)), bb.run("dry", controller, SLOW_START | overrides).metrics)
        return len(traces)

    afresh("none", {})
    assert afresh("none", {}) == 0
    afresh("none", {"vehicle.payload": 80.0})
    (file := tmp_path / "mine.py").write_text(CONTROLLER.format("1.0"))
    assert afresh(file, {}) == afresh(file, {}) == 1
    monkeypatch.setattr("psutil.Process.create_time", lambda _: 0.0)  # the source may be newer than what is imported
    assert afresh("none", {}) == 1


def test_a_recorded_row_has_the_signals_of_the_fmus_and_the_readings_of_the_batch():
    car, result = car_of(controller="none"), bb.run("dry", "none", SLOW_START)
    signals = {name: car.signals[name] for name in ("speed", "fz_fl", "pressure_rr")}
    columns, batch = kernel_for(car, signals=signals).record({}, 120.0)
    for name in ("time", *signals):
        np.testing.assert_allclose(columns[name], result[name], rtol=1e-6, atol=1e-9)
    assert row_of(batch, 0).items() >= row_of(kernel_for(car).run({}, 120.0), 0).items()


def test_a_users_controller_is_traced_and_its_parameter_varies(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(CONTROLLER.format("bb.where(self.level > 0.2, 0.0, bb.tanh(self.gain) ** self.gain)"))
    batch = kernel_for(car_of(controller=file), [("controller", "gain")]).run({("controller", "gain"): [0.7, 2.5]}, 120)
    for row, gain in enumerate((0.7, 2.5)):
        assert_agree(
            metrics_from(row_of(batch, row)), bb.run("dry", file, SLOW_START | {"controller.gain": gain}).metrics
        )


def test_an_untraceable_line_is_named(tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(CONTROLLER.format("1.0 if self.level > 0.2 else 0.0"))
    with pytest.raises(InputError, match=r"mine.py, line 10 .* for the batch engine: it branches on a signal"):
        kernel_for(car_of(controller=file))


def test_an_unknown_parameter_or_instruction_set_is_refused(monkeypatch):
    with pytest.raises(InputError, match="road has no parameter 'fiction_left'"):
        kernel_for(car_of(), [("road", "fiction_left")])
    monkeypatch.setenv("BRAKEBENCH_VECTOR", "mmx")
    with pytest.raises(InputError, match="this machine runs only"):
        instruction_set()


@pytest.mark.parametrize(
    ("name", "target"),
    [("avx512", "x86_64-linux-gnu.2.17"), ("avx2", "x86_64-windows-gnu"), ("neon", "aarch64-macos.11.0")],
)
def test_other_machines_kernels_compile_and_link(name, target, tmp_path):
    step = for_instruction_set(name, kernel_for(car_of(controller="none")).compiled.code.text)
    for source, exported in ((step, b"step"), (runtime_source(name), b"advance")):
        toolchain.compile_libraries([source], {toolchain.Platform("", "", (target,)): tmp_path / "kernel.dll"})
        assert exported in (tmp_path / "kernel.dll").read_bytes()
