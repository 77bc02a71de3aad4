"""FMVSS 135 on a sound car, and on the sedan with planted defects."""

import math

import own_models
import pytest

import brakebench as bb

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")]

NO_ABS = {"controller.name": "none"}
EARLY_FADE = {"brakes.fade_start": 400, "brakes.fade_end": 460, "brakes.fade_loss": 0.95}
# The torque of each rear brake that, with the rolling resistance, holds the laden sedan on a grade of 20 %.
HOLDING_TORQUE = 1560 * 9.81 * (0.2 - 0.012) * math.cos(math.atan(0.2)) * 0.344 / 2


def check(car, only=(), scenario=None):
    return bb.check("fmvss135", scenario, overrides=car, only=only, jobs=1, timeout=120)


@pytest.fixture(scope="module")
def compact():
    return check({"vehicle.preset": "compact", "controller.name": "esc"})


def test_the_compact_passes_with_the_limits_of_the_text(compact):
    assert compact.verdict == "pass"
    limits = {row.clause: row.limit for row in compact.rows if row.quantity == "stopping distance" and row.limit}
    assert limits == pytest.approx(
        {"S7.5": 70, "S7.6": 187.52, "S7.7": 70, "S7.8": 85, "S7.9": 110, "S7.10": 168, "S7.11": 168}
    )
    assert {compact.clauses[clause] for clause in ("S7.2", "S7.4")} == {"not applicable"}
    assert compact.clauses["S7.1"] == "not simulated"
    loads = {run.scenario["vehicle.payload"] for run in compact.runs.values()}
    assert loads == {180, 1850 - 1350}


def test_fade_and_recovery_are_one_run_as_prescribed(compact):
    (file,) = {row.scenario for row in compact.rows if row.clause in ("S7.14", "S7.15", "S7.16")}
    run, cold = compact.runs[file], compact.runs["scenarios/cold-GVWR.toml"]
    snubs, hot, cooling, recovery = (
        [phase for phase in run.phases if phase["name"] == name] for name in ("snub", "hot", "cooling", "recovery")
    )
    assert [phase["start"] for phase in snubs] == pytest.approx([45 * number for number in range(15)], abs=0.02)
    speeds = [3.6 * phase["start_speed"] for phase in (*snubs, *hot, *cooling, *recovery)]
    assert speeds == pytest.approx([120] * 15 + [100] * 2 + [50] * 4 + [100] * 2, abs=0.2)
    travelled = [
        sum(phase["distance"] for phase in run.phases if phase["end"] <= time)
        for time in (hot[1]["end"], *(phase["start"] for phase in (*cooling, recovery[0])))
    ]
    assert [each - travelled[0] for each in travelled] == pytest.approx([1500 * step for step in range(6)], abs=1)
    assert max(phase["mean_pedal_force"] for phase in (hot[0], *recovery)) <= cold.phases[0]["mean_pedal_force"]
    first = next(row for row in compact.rows if row.clause == "S7.14")
    assert first.limit == pytest.approx(10 + (cold.metrics["stopping_distance"] - 10) / 0.6)


@pytest.mark.parametrize(
    ("defect", "failing", "passing"),
    [
        pytest.param({"brakes.pad_friction": 0.08}, "S7.5 S7.7", "S7.12", id="small brakes"),
        pytest.param(EARLY_FADE, "S7.6", "S7.5 S7.7 S7.11 S7.12", id="early fade"),
        pytest.param(
            {"brakes.rear.piston_diameter": 0.022, "brakes.rear.parking_torque": 1.05 * HOLDING_TORQUE},
            "S7.10", "S7.5 S7.6 S7.11 S7.12", id="small rear brakes",
        ),
        pytest.param(
            {"hydraulics.pedal_ratio": 1.3, "hydraulics.booster_gain": 18,
             "brakes.rear.parking_torque": 0.95 * HOLDING_TORQUE},
            "S7.11 S7.12", "S7.5 S7.6 S7.7 S7.10", id="a weak unassisted pedal and parking brake",
        ),
        pytest.param(
            {"vehicle.cg_distance": 0.7, "hydraulics.booster_gain": 3, "hydraulics.master_stroke": 0.06,
             "valve.type": "none", "brakes.rear.piston_diameter": 0.062},
            "S7.8", "S7.5 S7.9 S7.11", id="a rear bias that ABS hides",
        ),
        pytest.param(
            {**NO_ABS, "valve.type": "load_sensing", "valve.slope": 0.1, "valve.knee": 3e5, "valve.travel_gain": 1e6,
             "brakes.rear.piston_diameter": 0.07},
            "S7.9", "S7.2 S7.5 S7.11", id="a rear bias that the valve hides",
        ),
        pytest.param(
            {**NO_ABS, "valve.type": "none", "brakes.rear.piston_diameter": 0.045}, "S7.4", "S7.11", id="a rear bias"
        ),
        pytest.param(
            {**NO_ABS, "vehicle.cg_distance": 0.7, "vehicle.payload_position": 0, "valve.knee": 1e5,
             "valve.slope": 0.34, "hydraulics.booster_gain": 8, "hydraulics.booster_run_out": 2e4,
             "brakes.front.cooling": 0, "brakes.front.emissivity": 0, "brakes.front.fade_loss": 0.95,
             "brakes.front.fade_end": 700, "brakes.rear.fade_loss": 0},
            "S7.14 S7.15 S7.16", "S7.5", id="front brakes that fade and never cool",
        ),
    ],
)  # fmt: skip
def test_a_defect_fails_its_clauses_alone(defect, failing, passing):
    result = check(defect, f"{failing} {passing}".split())
    assert result.clauses == dict.fromkeys(failing.split(), "fail") | dict.fromkeys(passing.split(), "pass")
    assert {row.clause for row in result.failed if row.value is not None} == set(failing.split())


def test_what_a_users_brake_cannot_tell_is_not_simulated(tmp_path):
    brake = '[brakes.rear]\nmodel = "linear_brake.py"\ngain = 10\nports = { pressure = "p", torque = "moment" }'
    result = check({}, ["S7.5", "S7.12", "S7.14"], own_models.scenario(tmp_path, brake, head=""))
    assert result.clauses == {"S7.5": "pass", "S7.12": "not simulated", "S7.14": "not simulated"}
    assert "linear_brake.py has no parameter for brakes.initial_temperature" in result.rows[0].warnings[0]
