"""Rows are put in equilibrium on arrays, each just as it would be alone."""

import numpy as np
import pytest

import brakebench as bb
from brakebench.assembly import rows as rows_module
from brakebench.assembly.configure import configure
from brakebench.batch.starts import configure_for_batch
from brakebench.execution.batch_rows import run_rows
from brakebench.execution.batch_run import run_in_batch

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")]

SLOW = {"manoeuvre.speed": 12.0}
COMPLIANT = {"vehicle.front.steer_compliance": 2e-6}


def drawn(ranges, count):
    generator = np.random.default_rng(1)
    return {key: generator.uniform(*ends, count) for key, ends in ranges.items()}


def scenario_of(name, columns, row, controller=None):
    return bb.load_scenario(name, controller, SLOW | {key: float(column[row]) for key, column in columns.items()})


@pytest.mark.parametrize(
    ("name", "values"), [("turn", {}), ("turn", COMPLIANT), ("downhill", {}), ("dry", {"vehicle.payload": 900})]
)
def test_the_start_is_the_one_that_the_fmus_find(name, values):
    scenario = bb.load_scenario(name, None, values)
    ours, theirs = configure_for_batch(scenario), configure(scenario, "native")
    assert "initial_heave" in ours["vehicle"].parameters
    for owner in ("vehicle", "driver"):
        assert dict(ours[owner].parameters) == pytest.approx(dict(theirs[owner].parameters), abs=2e-7)


@pytest.mark.parametrize(
    ("name", "ranges"),
    [
        ("dry", {"road.grade": (-0.1, 0.1), "vehicle.wheel_inertia": (1, 2), "vehicle.cg_height": (0.45, 0.6)}),
        ("turn", {"manoeuvre.lateral_acceleration": (1, 4), "vehicle.front.steer_compliance": (0, 3e-6)}),
    ],
)
def test_no_row_is_set_up_alone_and_each_is_repeated_by_a_single_run(name, ranges, monkeypatch):
    monkeypatch.delattr(rows_module, "_alone")
    columns = drawn({"road.friction": (0.6, 1), "vehicle.payload": (0, 200), "tire.pkx1": (18, 24), **ranges}, 400)
    rows = run_rows(scenario_of(name, columns, 0), columns, 400)
    assert {each.status for each in rows.remarks} == {"ok"}
    monkeypatch.undo()
    fewer = run_rows(scenario_of(name, columns, 0), {key: column[::-21] for key, column in columns.items()}, 20)
    assert [fewer.outcome(row) for row in range(20)] == [rows.outcome(row) for row in range(399, -1, -21)]
    assert run_in_batch(scenario_of(name, columns, 7)).metrics == rows.outcome(7).metrics


def test_a_turn_that_is_too_tight_fails_its_own_row_with_the_message_of_the_fmus():
    columns = {"road.friction": np.array([1.0, 0.05, 0.9])}
    rows = run_rows(scenario_of("turn", columns, 0, "none"), columns, 3)
    with pytest.raises(bb.InputError, match="cannot hold a steady turn") as refusal:
        bb.run(scenario_of("turn", columns, 1, "none"))
    assert [rows.outcome(row).status for row in range(3)] == ["ok", str(refusal.value), "ok"]
    alone = bb.run(scenario_of("turn", columns, 2, "none")).metrics
    assert rows.outcome(2).metrics["stopping_distance"] == pytest.approx(alone["stopping_distance"], rel=1e-6)
