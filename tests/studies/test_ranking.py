"""Every study orders its runs alike, marks those that were out of control, and says what makes no difference."""

import csv
import json
import math

import numpy as np
import pytest

import brakebench as bb
from brakebench.execution.cases import Outcome
from brakebench.reports.compare_report import compare_report, summary_table
from brakebench.reports.sweep_report import sweep_report
from brakebench.reports.tune_report import gain_table, tune_report
from brakebench.runs.verdict import MARKS
from brakebench.studies.ranking import SEVERITIES, idle_key_warnings, ranks, standing
from brakebench.studies.tune.goal import goal_of

pytestmark = pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


def stop(distance, *marks):
    return Outcome("ok", {"stopping_distance": distance, "first_lock": None, "max_sideslip": 0.0}, marks=marks)


def idle_keys(keys, runs):
    points, results = map(np.array, zip(*runs, strict=True))
    return idle_key_warnings(keys, points, results[:, None])


def test_marks_count_before_figures_and_ties_share_a_rank():
    runs = [(30, ["tipped"]), (31, ["spun", "left its lane"]), (32, ["left its lane"]), (50, []), (40, []), (40, [])]
    assert ranks([standing("stopping_distance", [figure], marks) for figure, marks in runs]) == [6, 5, 4, 3, 1, 1]
    assert SEVERITIES.keys() == MARKS.keys()


def test_locking_on_fewer_seeds_and_later_is_better():
    seeds = [[0.5, 0.5], [2.0, 2.0], [None, 0.1], [None, None]]
    assert ranks([standing("lock_time_rear", figures, ()) for figures in seeds]) == [4, 3, 2, 1]


def test_only_a_key_that_is_shown_to_change_nothing_is_named():
    grid = [((a, b), a) for a in (1, 2) for b in (1, 2)]
    (message,) = idle_keys(["live", "idle"], grid)
    assert "Varying idle" in message
    assert idle_keys(["x", "y"], [((1, 1), 1), ((2, 2), 2)]) == []
    assert len(idle_keys(["x", "y"], [((1, 1), 1), ((2, 2), 1)])) == 2


@pytest.mark.slow
def test_a_car_that_spins_is_marked_and_ranks_after_one_that_stops_later():
    comparison = bb.compare("split", ["none", "threshold"], jobs=1)
    sound, spun = rows_of(comparison.csv())
    assert float(spun["stopping_distance"]) < float(sound["stopping_distance"])
    assert [sound[name] for name in ("controller", "rank", "marks", "warnings")] == ["threshold", "1", "", ""]
    assert spun["rank"] == "2" and "spun" in spun["marks"] and "spun" in spun["warnings"]
    headers, rows = summary_table(comparison)
    assert headers[-2:] == ["Marks", "Warnings"] and "spun" in rows[1][-2]
    assert "ranks after those that did not" in compare_report(comparison)


@pytest.mark.slow
def test_never_locking_is_best_and_a_lock_is_shown_from_the_pedal():
    late = {"manoeuvre.start_time": 5}
    comparison = bb.compare("dry", ["none", "threshold", "slip_pi"], overrides=late, rank_by="lock_time_front", jobs=1)
    assert {row["controller"]: row["rank"] for row in comparison.rows} == {"threshold": 1, "slip_pi": 1, "none": 3}
    stored = comparison.rows[-1]["lock_time_front"]
    assert float(summary_table(comparison)[1][-1][3]) == pytest.approx(stored - 5, abs=0.01)
    assert "Never locking is best" in compare_report(comparison)


@pytest.mark.slow
def test_identical_rows_share_a_rank_and_their_key_is_named():
    with pytest.warns(bb.BrakebenchWarning, match="Varying sensors.seed changes no metric"):
        comparison = bb.compare("dry", "none", {"sensors.seed": [1, 2, 3]}, jobs=1)
    assert [row["rank"] for row in comparison.rows] == [1, 1, 1]
    assert all("sensors.seed" in row["warnings"] for row in comparison.rows)


@pytest.mark.slow
def test_a_sweep_says_which_cars_tipped_and_opens_a_journal_without_marks(tmp_path):
    study = bb.sweep("dry", {"vehicle.cg_height": [0.5, 1.4]}, jobs=1, out=tmp_path)
    low, high = rows_of(study.csv())
    assert (low["marks"], low["warnings"]) == ("", "")
    assert "tipped" in high["marks"] and "tipped" in high["warnings"]
    assert study.worst("valve_switches")[0] == study.worst("efficiency")[0] == 1
    assert "1 tipped" in sweep_report(study)
    assert bb.load_sweep(tmp_path).csv() == study.csv()

    journal = tmp_path / "sweep.jsonl"
    header, *lines = journal.read_text().splitlines()
    journal.write_text("\n".join([header, *(json.dumps(json.loads(line)[:5]) for line in lines)]))
    assert bb.load_sweep(tmp_path)["stopping_distance"].tolist() == study["stopping_distance"].tolist()


def test_a_marked_trial_never_beats_a_sound_one():
    strict, lenient = goal_of(None, None, False, "auto"), goal_of(None, None, True, "off")
    for mark in MARKS:
        assert not strict.score([stop(30, mark)]).feasible
        assert lenient.score([stop(30, mark)]).feasible == (mark != "tipped")
        for goal in (strict, lenient):
            assert goal.loss(goal.score([stop(30, mark)])) > goal.loss(goal.score([stop(1e6)]))


def test_the_scatter_is_the_confidence_interval_of_the_paired_differences():
    before = [[stop(x) for x in (30, 40, 50)], [stop(x) for x in (60, 60, 60)]]
    after = [[stop(x) for x in (29, 38, 47)], [stop(x) for x in (59, 58, 57)]]
    goal = goal_of(None, None, False, "auto")
    # The differences are 1, 2 and 3 m on a mean of 50 m, and Student's t for two degrees of freedom is 4.303.
    assert goal.scatter(before, after) == pytest.approx(4.303 / math.sqrt(3) / 50, rel=1e-3)
    assert goal.scatter([[stop(30)]], [[stop(29)]]) is None


@pytest.mark.slow
def test_tune_does_not_offer_scatter_as_a_gain():
    """A few grams cannot matter, but they change the valve cycles. A 95 % interval may miss once in four tunings."""
    ranges = [{"vehicle.payload": (0, most)} for most in (0.1, 0.2, 0.3, 0.4)]
    tunings = [bb.tune(["dry", "wet"], each, "threshold", seeds=1, budget=42, jobs=1) for each in ranges]
    within = [tuning for tuning in tunings if tuning.gain and abs(tuning.gain) <= tuning.scatter]
    assert len(within) >= 3
    assert all(
        "within the scatter" in each.cautions[0] and "within the scatter" in tune_report(each) for each in within
    )


@pytest.mark.slow
def test_tune_does_not_call_a_car_that_tipped_kept():
    tuning = bb.tune(
        "dry", {"vehicle.cg_height": (0.5, 1.4)}, overrides={"vehicle.cg_height": 1.4},
        allow_lock=True, seeds=1, fresh_seeds=1, budget=13, jobs=1,
    )  # fmt: skip
    tipped = [row for row in rows_of(tuning.csv()) if "tipped" in row["marks"]]
    assert tipped and all("tipped" in row["status"] and row["warnings"] for row in tipped)
    at_start, when_tuned = gain_table(tuning)[1][0][5:7]
    assert "tipped" in at_start and when_tuned == "kept"
