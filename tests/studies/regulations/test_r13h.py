"""The plan r13h: sound cars pass it, and each planted defect fails its own clauses and no others."""

from contextlib import nullcontext
from functools import cache

import numpy as np
import pytest

from brakebench.execution.workers import Workers
from brakebench.studies.regulations import checking
from brakebench.studies.regulations.checking import check

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")]

KMH = 1 / 3.6
ELECTRIC = {"vehicle.preset": "electric_suv"}

# The controller, the changes to `compact`, the clauses that must fail, and others that must still pass.
DEFECTS = {
    "small brakes": (
        "threshold",
        {"brakes.pad_friction": 0.15},
        ["Annex 3 2.1.1(A)", "Annex 3 2.1.1(B)", "Annex 3 2.2", "Annex 3 3.1"],
        ["Annex 3 2.3.1", "Annex 3 2.3.6"],
    ),
    "weak unassisted pedal and parking brake": (
        "threshold",
        {
            "hydraulics": {"master_diameter": 0.034, "booster_gain": 12, "booster_run_out": 12e3, "vacuum_use": 1},
            "brakes.rear.parking_torque": 300,
        },
        ["Annex 3 2.2", "Annex 6 5.1.1.5", "Annex 3 2.3.1", "Annex 3 2.3.6"],
        ["Annex 3 2.1.1(A)", "Annex 3 3.1"],
    ),
    "slow response": (
        "threshold",
        {"hydraulics.actuator": "by_wire", "hydraulics.by_wire.rate_limit": 1.1e7},
        ["Annex 3 3.1"],
        ["Annex 3 2.1.1(A)"],
    ),
    "early fade": (
        "threshold",
        {"brakes": {"fade_start": 400, "fade_end": 500, "fade_loss": 0.85, "cooling": 1, "disc_mass": 9}},
        ["Annex 3 1.5.2", "Annex 3 1.5.4"],
        ["Annex 3 2.1.1(A)"],
    ),
    "no ABS, which is no defect": (
        "none",
        {},
        [],
        ["Annex 5 3.1(A)", "Annex 5 3.1(B)", "Annex 5 6.2", "Annex 5 Appendix 1", "Annex 3 2.1.1(A)"],
    ),
    "rear bias": (
        "none",
        {"brakes.rear.pad_friction": 0.8, "brakes.front.pad_friction": 0.15},
        ["Annex 5 3.1(A)", "Annex 5 3.1(B)", "Annex 5 6.2", "Annex 5 Appendix 1"],
        ["Annex 3 2.3.1"],
    ),
    "rear bias that the ABS hides": (
        "threshold",
        {"brakes.rear.piston_diameter": 0.06, "brakes.front.piston_diameter": 0.035},
        ["Annex 5 4", "Annex 6 4.2"],
        ["Annex 3 2.1.1(A)"],
    ),
    "wasteful ABS": (
        "threshold",
        {
            "controller": {"dump_share": 0.9, "rebuild_share": 0.1, "step_interval": 0.3, "step_growth_time": 50},
            "controller.yaw_pressure": 0,
            "controller.yaw_pressure_rate": 0,
        },
        ["Annex 6 5.2.1", "Annex 6 5.3.3", "Annex 6 5.3.5"],
        ["Annex 6 5.3.1", "Annex 6 5.3.7"],
    ),
    "ABS that locks": (
        "threshold",
        {
            "hydraulics.front.outlet_diameter": 1e-4,
            "hydraulics.rear.accumulator_volume": 1e-7,
            "hydraulics.rear.pump_flow": 0,
        },
        ["Annex 6 5.1.1.2", "Annex 6 5.3.1", "Annex 6 5.3.2", "Annex 6 5.3.4", "Annex 6 5.3.6"],
        ["Annex 3 3.1"],
    ),
    "no yaw control": (
        "ideal",
        {},
        ["Annex 6 5.3.7"],
        ["Annex 6 5.3.1", "Annex 6 5.3.4"],
    ),
    "regeneration that the ABS does not control": (
        "threshold",
        ELECTRIC | {"powertrain.lift_off_torque": 4000, "powertrain.max_charge_power": 2e5},
        ["Annex 3 1.2.9", "5.2.7", "5.2.18.5"],
        ["Annex 3 2.1.1(A)"],
    ),
    "slow takeover from the motor": (
        "esc",
        ELECTRIC | {"hydraulics.front.inlet_diameter": 1.2e-4, "hydraulics.rear.inlet_diameter": 1e-4},
        ["5.2.10"],
        ["Annex 3 2.3.1"],
    ),
}


@pytest.fixture(scope="module", autouse=True)
def _one_worker():
    """Starting a worker costs more than most of these checks, so they share one."""
    with Workers(1) as workers, pytest.MonkeyPatch.context() as patch:
        patch.setattr(checking, "Workers", lambda *_: nullcontext(workers))
        yield


@cache
def sound(preset):
    return check("r13h", controller="esc", overrides={"vehicle.preset": preset}, jobs=1)


def runs_of(result, test):
    rows = {row.scenario: row for row in reversed(result.rows) if row.test.startswith(test)}
    assert rows
    return [(row, result.runs[file]) for file, row in rows.items()]


@pytest.mark.parametrize("preset", ["compact", "electric_suv"])
def test_a_modern_car_passes(preset):
    result = sound(preset)
    assert not result.failed
    assert result.clauses["Annex 3 2.1.2"] == "not simulated"
    assert result.clauses["Annex 5 3.1(A)"] == "not applicable"
    assert result.clauses["5.2.10"] == ("pass" if preset == "electric_suv" else "not applicable")
    assert result.clauses["Annex 6 5.1.1.5"] == ("not simulated" if preset == "electric_suv" else "pass")


@pytest.mark.parametrize("preset", ["compact", "electric_suv"])
def test_k_is_the_tires_peak_at_that_load(preset):
    for row, run in runs_of(sound(preset), "k_"):
        wheel, window = "fl" if "front" in row.test else "rl", run["speed"] < 40 * KMH
        peak = np.mean(run[f"fx_peak_{wheel}"][window] / run[f"fz_{wheel}"][window])
        assert row.value == pytest.approx(peak, rel=0.03), row


def test_the_jumps_are_crossed_at_their_speeds_with_the_abs_at_work():
    for row, run in [*runs_of(sound("compact"), "high_to_low"), *runs_of(sound("compact"), "low_to_high")]:
        crossing = np.argmax(run["friction_fl"] != run["friction_fl"][0])
        speed = 50 if "speed" not in row.test else 40 if "40" in row.test else 120
        assert run["speed"][crossing] / KMH == pytest.approx(speed, abs=0.5)
        assert run["command_fl"][:crossing].min() < 0


def test_the_heating_has_15_snubs_45_s_apart():
    ((_, run),) = runs_of(sound("compact"), "hot")
    starts = [phase["start"] for phase in run.phases if phase["name"] == "snub"]
    assert np.diff(starts) == pytest.approx([45] * 14, abs=0.01)
    assert sum(phase["name"] == "cooling" for phase in run.phases) == 4


def test_an_ideal_abs_uses_all_the_adhesion():
    result = check("r13h", controller="ideal", only="Annex 6 5.2.1", jobs=1)
    found = [row.value for row in result.rows if row.quantity == "ε"]
    assert len(found) == 4
    assert all(0.95 <= each <= 1.1 for each in found)


@pytest.mark.parametrize("defect", DEFECTS)
def test_a_defect_fails_its_clauses(defect):
    controller, changes, failing, passing = DEFECTS[defect]
    result = check("r13h", None, controller, {"vehicle.preset": "compact"} | changes, only=failing + passing, jobs=1)
    assert result.clauses == dict.fromkeys(failing, "fail") | dict.fromkeys(passing, "pass")
    assert not any("The run failed" in row.note or "cannot be" in row.note for row in result.failed)
