"""A replay gives in the batch engine what it gives on the FMUs, and so does a fit."""

import numpy as np
import pytest

import brakebench as bb
from brakebench.execution.batch_replay import replay_in_batch
from brakebench.execution.job_bundle import JobBundle, files_of

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")]

FRICTION, DRAG, DELAY = "brakes.pad_friction", "vehicle.drag_area", "replay.channels.pressure_master.delay"
TRUTH = {FRICTION: 0.33, DRAG: 0.8}
UNITS = {"speed": "m/s", "pressure_master": "Pa", "steer": "rad", "ax": "m/s2", "yaw_rate": "rad/s"}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Braking in a turn, at 100 Hz. The second car comes to a standstill, and stays there."""
    folder, random = tmp_path_factory.mktemp("logs"), np.random.default_rng(0)
    for name, speed, seconds in (("fast", 40, 3.0), ("slow", 6, 4.0)):
        manoeuvre = {"speed": speed, "pedal_table": [[0, 0], [1, 0], [1.3, 70]], "lateral_acceleration": 1}
        length = {"max_time": seconds, "hold": 0.5}
        result = bb.run("dry", "none", {**TRUTH, "manoeuvre": manoeuvre, "simulation": length})
        time = np.arange(0, result["time"][-1], 0.01)
        columns = {signal: np.interp(time, result["time"], result[signal]) for signal in UNITS}
        columns["ax"] = random.normal(columns["ax"], 0.02)
        header = ",".join(["time [s]", *(f"{signal} [{unit}]" for signal, unit in UNITS.items())])
        np.savetxt(
            folder / f"{name}.csv", np.transpose([time, *columns.values()]), "%.9g", ",", header=header, comments=""
        )
    return [folder / "fast.csv", folder / "slow.csv"]


def replay_of(log, inputs=("pressure_master", "steer"), **more):
    replay = {"log": log, "start": 0, "inputs": list(inputs), "channels": {name: name for name in UNITS}}
    return bb.load_scenario("dry", "none", {"replay": replay, **more})


def close(metrics):
    return {name: pytest.approx(v, rel=1e-6, abs=1e-8) if isinstance(v, float) else v for name, v in metrics.items()}


@pytest.mark.parametrize(
    ("inputs", "algorithm"), [(("pressure_master", "steer"), "gauss_seidel"), (("speed", "steer"), "jacobi")]
)
def test_logs_of_different_lengths_share_a_vector_and_give_the_signals_of_the_fmus(logs, inputs, algorithm):
    settings = {"algorithm": algorithm, "record_interval": 0.007}
    scenarios = [replay_of(log, inputs, simulation=settings) for log in reversed(logs)]
    results = dict(replay_in_batch(scenarios))
    for position, scenario in enumerate(scenarios):
        batch, fmus = results[position], bb.run(scenario)
        assert batch.metrics == close(fmus.metrics)
        assert (batch.marks, batch.warnings, batch.units) == (fmus.marks, fmus.warnings, fmus.units)
        for name in ("time", "speed", "yaw_rate", "pedal_force", "pressure_fl"):
            np.testing.assert_allclose(batch[name], fmus[name], rtol=1e-6, atol=1e-6)
    assert bb.run(scenarios[1], engine="batch").metrics == results[1].metrics


def test_both_engines_sweep_and_compare_a_replay_alike(logs, tmp_path):
    channels = "".join(f'{name} = "{name}"\n' for name in UNITS)
    text = (
        f"[controller]\nname = 'none'\n[replay]\nlog = '{logs[1]}'\ninputs = ['pressure_master']\n[replay.channels]\n"
    )
    (path := tmp_path / "replay.toml").write_text(text + channels, encoding="utf-8")
    vary = {FRICTION: (0.33, 0.4), DELAY: (0, 0.1)}
    batch, fmus = (bb.sweep(path, vary, 10, engine=each, jobs=1) for each in ("batch", "fmus"))
    assert not batch.failed and batch["stopping_distance"] == pytest.approx(fmus["stopping_distance"], rel=1e-6)
    assert batch.warnings == fmus.warnings
    batch, fmus = (bb.compare(path, seeds=2, jobs=1, engine=each).entries[0] for each in ("batch", "fmus"))
    assert batch.values("mfdd") == pytest.approx(fmus.values("mfdd"), rel=1e-6)
    assert batch.result["speed"] == pytest.approx(fmus.result["speed"], abs=1e-6)


def test_both_engines_fit_the_same_values_and_a_short_fit_takes_the_fmus(logs, monkeypatch):
    from brakebench.batch import kernel

    compiled, told, original = [], [], kernel.CompiledCar
    monkeypatch.setattr(kernel, "CompiledCar", lambda *parts: compiled.append(parts) or original(*parts))
    study = replay_of(logs[0]), {FRICTION: (0.2, 0.6), DRAG: (0.3, 1.5), DELAY: (-0.05, 0.1)}
    options = {"logs": logs, "channels": "ax", "jobs": 1, "progress": told.append}
    fmus, batch = (bb.fit(*study, **options, engine=each) for each in ("auto", "batch"))
    assert [text.partition(",")[0] for text in told if text.startswith("Engine")] == ["Engine: fmus", "Engine: batch"]
    assert len(compiled) == 1
    assert batch.values == pytest.approx({**TRUTH, DELAY: 0}, rel=0.02, abs=0.002)
    for key, ours in batch.estimates.items():
        theirs = fmus.estimates[key]
        assert (ours.low, ours.value, ours.high) == pytest.approx((theirs.low, theirs.value, theirs.high), abs=1e-4)


def test_the_units_of_a_result_that_is_replayed_travel_with_it(tmp_path, cli):
    cli("run", "dry", "--set=manoeuvre.speed=8")
    channels = {"speed": "speed", "pedal_force": "pedal_force"}
    replay = {"log": tmp_path / "out" / "results.csv", "inputs": ["pedal_force"], "channels": channels}
    scenario = bb.load_scenario("dry", "none", {"replay": replay})
    moved = JobBundle.pack(files_of(scenario)).unpack().paths[scenario["replay.log"]]
    assert bb.run(scenario, None, {"replay.log": moved}).metrics == bb.run(scenario).metrics


def test_a_fit_that_a_kernel_cannot_run_is_refused_with_the_cause(logs, tmp_path):
    (tmp_path / "treads.py").write_text(
        "import brakebench as bb\n"
        "class Treads(bb.Controller):\n"
        "    tread = bb.per_wheel(bb.input_('m/s', 'Speed of the tread'))\n"
        "    def step(self, dt):\n"
        "        self.command = [1, 1, 1, 1]\n",
        encoding="utf-8",
    )
    ports = {f"wheel_speed_{wheel}": {"name": f"tread_{wheel}", "unit": "m/s"} for wheel in bb.WHEELS}
    study = (
        replay_of(logs[0]),
        {"vehicle.wheel_radius": (0.28, 0.34)},
        tmp_path / "treads.py",
        {"controller.ports": ports},
    )
    with pytest.raises(bb.InputError, match=r"(?s)batch engine cannot run.*cannot vary the radius"):
        bb.fit(*study, engine="batch", jobs=2)
