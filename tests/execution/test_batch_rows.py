"""Rows in the batch engine give what single runs give, whatever their neighbours."""

import numpy as np
import pytest

import brakebench as bb
from brakebench.execution.batch_rows import run_rows
from brakebench.execution.batch_run import run_in_batch

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")]

COLUMNS = {"road.friction": np.linspace(0.5, 1.1, 24), "vehicle.payload": np.linspace(0, 900, 24)}


def scenario_of(row, controller="threshold"):
    values = {key: float(column[row]) for key, column in COLUMNS.items()}
    return bb.load_scenario("dry", controller, {"manoeuvre.speed": 12.0, **values})


def test_without_abs_a_row_has_the_metrics_marks_and_warnings_of_the_fmus():
    rows = run_rows(scenario_of(0, "none"), COLUMNS, 24)
    for row in (0, 5, 14, 23):
        outcome, result = rows.outcome(row), bb.run(scenario_of(row, "none"))
        for name, value in result.metrics.items():
            expected = pytest.approx(value, rel=1e-6, abs=1e-9) if isinstance(value, float) else value
            assert outcome.metrics[name] == expected
        assert (outcome.marks, list(outcome.warnings)) == (result.marks, result.warnings)
    assert "bump stops" in rows.outcome(23).warnings[0]


def test_a_row_does_not_depend_on_its_neighbours_and_a_single_run_repeats_it():
    rows = run_rows(scenario_of(0), COLUMNS, 24)
    fewer = run_rows(scenario_of(0), {key: column[::-3] for key, column in COLUMNS.items()}, 8)
    assert [fewer.outcome(row) for row in range(8)] == [rows.outcome(row) for row in range(23, 0, -3)]
    assert run_in_batch(scenario_of(5)).metrics == rows.outcome(5).metrics


def test_a_batch_sweep_is_the_same_on_two_workers_and_resumes_on_its_engine(tmp_path):
    study = ("dry", {"road.friction": (0.5, 1.1), "vehicle.payload": (0, 200)}, 600, None, {"manoeuvre.speed": 12.0})
    whole = bb.sweep(*study, engine="batch", jobs=2, out=tmp_path)
    assert not whole.failed and "--engine batch" in whole.command(0)
    journal = tmp_path / "sweep.jsonl"
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:200]))
    told = []
    assert bb.sweep(*study, jobs=1, out=tmp_path, progress=told.append).csv() == whole.csv()
    assert "Engine: batch, with which this sweep began." in told


def test_a_comparison_agrees_with_the_fmus_and_keeps_its_signals():
    options = {"overrides": {"manoeuvre.speed": 12.0}, "seeds": 2, "jobs": 1}
    batch, fmus = (bb.compare("dry", "none", engine=each, **options).entries[0] for each in ("batch", "fmus"))
    assert batch.values("stopping_distance") == pytest.approx(fmus.values("stopping_distance"), rel=1e-6)
    assert batch.result["speed"] == pytest.approx(fmus.result["speed"], abs=1e-6)


def test_a_key_that_shapes_the_run_is_refused_by_name():
    with pytest.raises(bb.InputError, match=r"simulation\.step would need a kernel"):
        bb.sweep("dry", {"simulation.step": [5e-4, 1e-3]}, engine="batch")


def test_with_abs_a_thousand_stops_have_the_mean_and_the_spread_of_the_fmus():
    study = ("dry", {"road.friction": (0.5, 1.1), "vehicle.payload": (0, 200)}, 1000, None, {"manoeuvre.speed": 12.0})
    batch, fmus = (bb.sweep(*study, engine=each)["stopping_distance"] for each in ("batch", "fmus"))
    assert batch.mean() == pytest.approx(fmus.mean(), rel=1e-3)
    assert batch.std() == pytest.approx(fmus.std(), rel=0.1)


def test_an_untraceable_controller_is_refused_with_its_line(tmp_path):
    (tmp_path / "branching.py").write_text(
        "import brakebench as bb\n"
        "class Branching(bb.Controller):\n"
        "    def step(self, dt):\n"
        "        if self.ax < -5:\n"
        "            self.command = [0, 0, 0, 0]\n",
        encoding="utf-8",
    )
    with pytest.raises(bb.InputError, match=r"(?s)batch engine cannot.*line 4"):
        bb.sweep("dry", {"road.friction": (0.5, 1)}, 4, tmp_path / "branching.py", engine="batch", jobs=1)


def test_both_engines_tune_over_a_population_to_the_same_value():
    study = ("dry", {"manoeuvre.pedal_force": (40, 100)}, "none", {"manoeuvre.speed": 12.0})
    options = {"over": {"brakes.pad_friction": bb.normal(0.38, 0.02)}, "population": 4, "percentile": 75}
    batch, fmus = (bb.tune(*study, **options, budget=52, jobs=1, engine=each) for each in ("batch", "fmus"))
    assert batch.values == fmus.values
    assert batch.fresh_best.score.mean == pytest.approx(fmus.fresh_best.score.mean, rel=1e-6)
