import csv
import json
import math
import shlex
from dataclasses import replace

import numpy as np
import pytest

import brakebench as bb
from brakebench.car.vehicle import VEHICLES
from brakebench.execution.workers import Workers
from brakebench.models.tire.law import TireLaw
from brakebench.reports.robustness_report import robustness_report, verdict
from brakebench.studies.robustness import suite
from brakebench.studies.robustness.result import LOCKED, spread_of
from brakebench.studies.robustness.series import planned_series
from brakebench.studies.robustness.stiff_stops import parted_by_step
from brakebench.studies.robustness.weaknesses import classes_of

pytestmark = pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")

SEDAN = {"vehicle.preset": "sedan", "manoeuvre.speed": "40 km/h"}
FAILING = """
from brakebench import Controller

class Failing(Controller):
    def step(self, dt):
        if self.ax < -7:
            raise ValueError("<b>too hard</b>")
"""


def repeated(cli, tmp_path, result, controller, stop):
    words = shlex.split(result.command(controller, stop, windows=False))[1:]
    cli(*words)
    stored = json.loads((tmp_path / words[-1] / "metrics.json").read_text(encoding="utf-8"))
    return stored.get("metrics", stored)["stopping_distance"]


def test_the_stops_are_shared_among_the_cars_and_follow_the_seed():
    first, again, other = (planned_series(103, seed, {}) for seed in (1, 1, 2))
    assert [(each.car, len(each)) for each in first[:5]] == list(zip(VEHICLES, (21, 21, 21, 20, 20), strict=True))
    assert [sum(len(each) for each in first if each.kind == kind) for kind in ("split", "turn")] == [6, 6]
    assert first[0].drawn(3) == again[0].drawn(3) != other[0].drawn(3)


def test_each_tire_has_the_curve_that_the_table_states():
    series, slips = planned_series(30, 1, SEDAN)[0], np.geomspace(0.02, 1, 150)
    for row in range(len(series)):
        values = {**series.values, **series.drawn(row)}
        law = TireLaw(mode=2, **{key[5:]: value for key, value in values.items() if key.startswith("tire.p")})
        curve, _ = law.curves(law.fzn, values["road.friction"])
        friction = np.array([-curve.force(-slip) for slip in slips])
        assert friction.max() == pytest.approx(series.traits["friction"][row], rel=0.01)
        assert slips[friction.argmax()] == pytest.approx(series.traits["peak_slip"][row], rel=0.03)
        assert friction[-1] / friction.max() == pytest.approx(series.traits["locked"][row], rel=0.01)


def test_a_key_that_is_set_is_not_drawn_and_a_car_keeps_its_own_tire(tmp_path):
    (car := tmp_path / "car.toml").write_text('[vehicle]\nmass = 1000\n[tire]\npreset = "wet"\n', encoding="utf-8")
    with pytest.warns(bb.BrakebenchWarning, match="every stop has that tire"):
        series = planned_series(200, 1, {"vehicle.file": car, "sensors.noise": 0.25})[0]
    assert (series.scenario()["tire.mode"], series.scenario()["sensors.noise"]) == ("constant", 0.25)
    assert not {"sensors.noise", "tire.pkx1"} & series.columns.keys()
    assert 330 < series.columns["vehicle.payload"].max() < 350


@pytest.mark.parametrize("key, value", [("road.surface", "ice"), ("tire.front.pkx1", 9), ("manoeuvre.radius", 50)])
def test_a_key_that_the_suite_chooses_is_refused(key, value):
    with pytest.raises(bb.InputError, match=f"{key} cannot be set"):
        planned_series(10, 1, {key: value})


def test_a_failed_stop_counts_as_the_longest():
    assert spread_of(np.array([*range(1, 100), math.inf])) == (50, 99, math.inf)
    assert spread_of(np.array([*range(1, 99), math.inf, math.inf])).p99 == math.inf


def test_a_tire_that_is_too_stiff_for_the_step_gets_half_of_it():
    series = planned_series(60, 1, {"vehicle.preset": "van"})[0]
    for key, value in {"tire.pkx1": 200, "vehicle.wheel_inertia": 0.7, "tire.relaxation_length": 0.15}.items():
        series.columns[key][41] = value
    with Workers(1) as workers:
        usual, stiff = parted_by_step(series, workers, "native")
    assert (len(usual), stiff.drawn(0), stiff.scenario()["simulation.step"]) == (59, series.drawn(41), 0.0005)
    with pytest.raises(bb.InputError, match="too long"):
        bb.run(replace(stiff, values=series.values).scenario())


@pytest.mark.slow
def test_weak_brakes_are_pressed_until_the_wheels_lock_and_the_command_repeats_that(cli, tmp_path):
    weak = {"vehicle.preset": "compact", "brakes.rear.pad_friction": 0.3, "manoeuvre.speed": 25}
    result = bb.robustness("threshold", 8, weak, seed=1, jobs=1)
    rows = result.rows[:8]
    assert not result.runs(LOCKED).unlocked.any()
    assert min(row["manoeuvre.pedal_force"] for row in rows) == 500
    hardest = max(rows, key=lambda row: row["manoeuvre.pedal_force"])
    assert hardest["manoeuvre.pedal_force"] > 500
    assert repeated(cli, tmp_path, result, "threshold", hardest["stop"]) == hardest["stopping_distance"]
    for row in rows:  # sliding at the locked friction, give or take the pedal's rise and the tire's load
        deceleration = 9.81 * (row["friction"] * row["locked"] + row["road.grade"])
        assert row["locked_distance"] == pytest.approx(25**2 / 2 / deceleration, rel=0.25)
        assert row["over_ideal"] == row["stopping_distance"] / row["ideal_distance"] - 1
    assert sum(each.members.sum() for each in classes_of(result) if each.aspect == "Road") == 8


@pytest.mark.slow
def test_a_stop_of_the_batch_engine_is_repeated_exactly(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(suite, "REPAYING_STOPS", 10)
    result = bb.robustness("ideal", 20, SEDAN, seed=1, jobs=1)
    assert result.spread("ideal") == (0, 0, 0)
    (stop,) = result.worst("ideal", LOCKED, 1)
    assert "--engine batch" in result.command("ideal", stop)
    assert repeated(cli, tmp_path, result, "ideal", stop) == result.rows[stop]["stopping_distance"]


@pytest.mark.slow
def test_the_references_are_batched_though_the_controller_cannot_be(tmp_path):
    (script := tmp_path / "failing.py").write_text(FAILING, encoding="utf-8")
    engines = []

    def stop_after_the_choice(text):
        engines.extend([text.split()[1]] * text.startswith("Engine:"))
        if len(engines) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bb.robustness(script, 260, SEDAN, seed=1, jobs=1, progress=stop_after_the_choice)
    assert engines == ["fmus", "batch", "batch"]


@pytest.mark.slow
def test_failed_stops_are_shown_and_kept_also_on_a_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    (script := tmp_path / "failing.py").write_text(FAILING, encoding="utf-8")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "local_directory": tmp_path}
    with distributed.LocalCluster(n_workers=1, processes=False, threads_per_worker=1, **local) as cluster:
        result = bb.robustness(script, 6, SEDAN, seed=1, jobs=1, scheduler=cluster.scheduler_address)
    failed = [row["stop"] for row in result.rows if "too hard" in row["status"]]
    assert 0 < len(failed) < len(result.rows) == 8
    assert result.spread(str(script)).worst == math.inf
    assert result.worst(str(script))[0] == failed[0]
    assert f"{len(failed)} of its 8 stops failed" in verdict(result, str(script))
    assert "&lt;b&gt;too hard" in robustness_report(result)


@pytest.mark.slow
def test_the_command_gives_each_controller_its_own_keys(cli, tmp_path):
    cli("new", "controller")
    controllers = ["--controller", "my_abs.py", "--controller", "none", "--set", "controller.look_ahead=0.05"]
    done = cli("compare", "robustness", *controllers, "--samples", 2, "--jobs", 1)
    assert "my_abs.py needs" in done.stdout
    with (tmp_path / "out" / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["kind"] for row in rows] == ["straight", "straight", "split", "turn"] * 2
    assert [float(row["over_locked"]) for row in rows[4:6]] == [0, 0]
    assert all("warnings" in row for row in rows)
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert 0 < page.count("controller.look_ahead=0.05") == page.count("--controller my_abs.py")


@pytest.mark.parametrize(
    "words, cause",
    [
        ("robustness dry", "takes no scenario"),
        ("robustness --vary road.friction=1,2", "no --vary"),
        ("robustness --seeds 2", "no --seeds"),
        ("robustness --rank-by mfdd", "no --rank-by"),
        ("dry --seed 3", "--seed is only for"),
    ],
)
@pytest.mark.slow
def test_an_option_without_meaning_is_refused(cli, words, cause):
    assert cause in cli("compare", *words.split(), status=2).stderr


@pytest.mark.slow
def test_a_scenario_may_be_called_robustness(cli, tmp_path):
    (tmp_path / "robustness.toml").write_text("[manoeuvre]\nspeed = '20 km/h'\n", encoding="utf-8")
    cli("compare", "robustness.toml", "--jobs", 1)
    assert "\nrobustness.toml,threshold," in (tmp_path / "out" / "table.csv").read_text(encoding="utf-8")
