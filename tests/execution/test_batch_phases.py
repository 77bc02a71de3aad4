"""Runs in phases give in the batch engine what they give on the FMUs."""

import numpy as np
import pytest

import brakebench as bb
from brakebench.execution.batch_rows import run_rows

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")]

CYCLE = """
[controller]
name = "none"
[manoeuvre]
speed = 15
[[phases]]
name = "snub"
deceleration = 3
until = { speed = 12 }
[[phases]]
name = "regain"
speed = 15
until = { time = 2 }
repeat = 2
repeat_from = "snub"
[[phases]]
name = "stop"
pedal_force = 60
until = { speed = 0 }
"""
SNUB, FORCE, REPEAT = "phases.snub.deceleration", "phases.stop.pedal_force", "phases.regain.repeat"
# The fourth row asks for more than the road gives, and the last one's pedal is too light to stop the car in time.
COLUMNS = {SNUB: np.array([2.0, 3.0, 4.0, 15.0, 3.0]), FORCE: np.array([50.0, 60.0, 70.0, 80.0, 0.5])}


@pytest.fixture
def cycle(tmp_path):
    (tmp_path / "cycle.toml").write_text(CYCLE, encoding="utf-8")
    return tmp_path / "cycle.toml"


def close(values):
    if isinstance(values, dict):
        return {name: close(each) if isinstance(each, float) else each for name, each in values.items()}
    return pytest.approx(values, rel=1e-6, abs=1e-8)


def values_of(row):
    return {key: float(column[row]) for key, column in COLUMNS.items()}


def test_each_row_has_the_metrics_phases_and_warnings_of_the_fmus_and_one_that_runs_out_of_time_fails_alone(cycle):
    scenario = bb.load_scenario(cycle, None, {"simulation.max_time": 20})
    rows = run_rows(scenario, COLUMNS, 5)
    for row in range(4):
        outcome, result = rows.outcome(row), bb.run(scenario, None, values_of(row))
        assert outcome.metrics == close(result.metrics)
        assert (outcome.marks, list(outcome.warnings)) == (result.marks, result.warnings)
        for name in ("end", "distance", "mfdd", "max_temperature", "fluid_pumped"):
            expected = np.array([phase[name] for phase in result.phases], float)
            np.testing.assert_allclose(rows.phases[name][row], expected, rtol=1e-6)
    assert "of the 15 m/s² asked for" in rows.outcome(3).warnings[-1]
    with pytest.raises(bb.SimulationError, match="had not ended") as failure:
        bb.run(scenario, None, values_of(4))
    assert rows.outcome(4).status == str(failure.value)
    assert np.isnan(rows.metrics[4]).all() and np.isnan(rows.phases["end"][4]).all()

    alone = bb.run(scenario, None, values_of(3), engine="batch")
    assert (alone.metrics, alone.warnings) == (rows.outcome(3).metrics, result.warnings)
    assert alone.phases == [close(phase) for phase in result.phases]
    assert alone["phase"].tolist() == result["phase"].tolist()


def test_a_phase_that_gets_no_closer_to_its_end_fails_as_on_the_fmus():
    phases = [{"name": "climb", "throttle": 0.2, "until": {"speed": 20}}, {"pedal_force": 50}]
    study = ("dry", {"phases.climb.throttle": [0.0, 1.0]}, None, "none", {"manoeuvre.speed": 12.0, "phases": phases})
    batch, fmus = (bb.sweep(*study, engine=each, jobs=1) for each in ("batch", "fmus"))
    assert [row["status"] for row in batch.rows] == [row["status"] for row in fmus.rows]
    assert "phase 1 ('climb') cannot end" in batch.rows[0]["status"]
    assert batch["stopping_distance"][1] == close(fmus["stopping_distance"][1])
    with pytest.raises(bb.SimulationError, match="cannot end") as failure:
        bb.run("dry", "none", {**study[-1], "phases.climb.throttle": 0}, engine="batch")
    assert failure.value.exit_status == 2 and len(failure.value.partial.phases) == 1


def test_rows_may_differ_in_their_number_of_rounds(cycle):
    rows = run_rows(bb.load_scenario(cycle), {REPEAT: np.array([1.0, 3.0, 1000.0])}, 3)
    assert np.isfinite(rows.phases["end"]).sum(axis=1).tolist() == [3, 7, 0]
    assert "2,001 phases with their repeats" in rows.outcome(2).status


def test_both_engines_compare_and_tune_alike(cycle):
    batch, fmus = (bb.compare(cycle, seeds=2, jobs=1, engine=each).entries[0] for each in ("batch", "fmus"))
    assert batch.values("stopping_distance") == close(fmus.values("stopping_distance"))
    options = {"fresh_seeds": 1, "budget": 13, "jobs": 1}
    batch, fmus = (bb.tune(cycle, {FORCE: (40, 80)}, **options, engine=each) for each in ("batch", "fmus"))
    assert batch.values == fmus.values
