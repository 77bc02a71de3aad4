"""FMVSS 126 on measured logs, which are drawn here from formulas."""

import math

import numpy as np
import pytest
from steering_traces import RATIOS, displacement, measured, sine_with_dwell, slow_steer

import brakebench as bb

pytestmark = pytest.mark.filterwarnings("ignore::brakebench.errors.BrakebenchWarning")
CHANNELS = {"speed": "v", "steering_wheel": "SWA", "yaw_rate": "Gyro", "ay": "Lat"}
MAP = {f"replay.channels.{signal}.name": name for signal, name in CHANNELS.items()}
MAP |= {"replay.channels.ay.unit": "g", "replay.channels.yaw_rate.scale": -1}


def write_log(path, *runs, kept=lambda time: time >= 0):
    """One run after another, with a logger's names, units and signs."""
    joined = {name: np.concatenate([run[name] for run in runs]) for name in CHANNELS}
    log = measured({"time": 0.001 * np.arange(len(joined["ay"])), **joined})
    angles = np.degrees([log["steering_wheel"], -log["yaw_rate"]])
    rows = np.column_stack([log["time"], 3.6 * log["speed"], *angles, log["ay"] / 9.81])[kept(log["time"])]
    np.savetxt(path, rows, "%.5f", ",", header="Time [s],v [km/h],SWA [deg],Gyro [deg/s],Lat [g]", comments="")
    return path


def check(*logs):
    return bb.check("fmvss126", overrides=MAP, logs=logs, jobs=1)


def rows_of(result, clause):
    return [row for row in result.rows if row.clause == clause]


def test_runs_in_several_logs_are_found_and_judged(tmp_path):
    ramps = write_log(tmp_path / "ramps.csv", slow_steer(19), slow_steer(-21))
    sines = [sine_with_dwell(90), sine_with_dwell(-100), sine_with_dwell(110, ratios=(0.4, 0.1))]
    result = check(ramps, write_log(tmp_path / "sines.csv", *sines))
    assert math.degrees(rows_of(result, "S7.6.1")[0].value) == pytest.approx(20, abs=0.25)
    assert [row.value for row in rows_of(result, "S5.2.1")] == pytest.approx([0.3, 0.3, 0.4], abs=0.012)
    assert [row.value for row in rows_of(result, "S5.2.2")] == pytest.approx([-0.1, -0.1, 0.1], abs=0.012)
    assert [row.verdict for row in rows_of(result, "S5.2.3")] == ["not applicable", "pass", "pass"]
    assert rows_of(result, "S5.2.3")[1].value == pytest.approx(displacement(0.01), abs=0.02)
    (failed,) = result.failed
    assert failed.note == "Measured: sines.csv, 14.8 to 20.0 s."
    assert result.run_count == 0
    assert any("accelerometer" in warning for warning in result.warnings)


def test_slow_steers_alone_pass_nothing(tmp_path):
    result = check(write_log(tmp_path / "ramps.csv", slow_steer(19), slow_steer(-21)))
    assert result.verdict == "not simulated"
    assert "not judged" in result.summary


def test_without_a_slow_steer_the_displacement_is_not_judged_and_bad_runs_are_left_out(tmp_path):
    slow = sine_with_dwell(120)
    slow["speed"] *= 0.9
    runs = sine_with_dwell(150), slow, sine_with_dwell(200, ratios=(0.9, 0.9))
    result = check(write_log(tmp_path / "drive.csv", *runs, kept=lambda time: abs(time - 18.9) > 0.2))
    assert [row.value for row in rows_of(result, "S5.2.1")] == pytest.approx([RATIOS[0]], abs=0.012)
    (row,) = rows_of(result, "S5.2.3")
    assert row.verdict == "not simulated"
    assert "slow_steer" in row.note
    assert "need not be the whole test" in result.summary
    assert all(text in " ".join(result.warnings) for text in ("The speed is 72.0 km/h", "A run with a gap"))


@pytest.mark.parametrize(
    ("kept", "overrides", "message"),
    [
        (lambda time: np.arange(len(time)) % 10 == 0, MAP, r"steering_wheel is logged at (19\.\d|20(\.\d)?) Hz"),
        (lambda time: time < 3, MAP, "no usable run"),
        (lambda time: time >= 0, {}, "needs 'steering_wheel', 'yaw_rate', 'ay', 'speed'"),
    ],
)
def test_a_log_that_cannot_be_judged_is_refused(tmp_path, kept, overrides, message):
    log = write_log(tmp_path / "drive.csv", sine_with_dwell(100), kept=kept)
    with pytest.raises(bb.InputError, match=message):
        bb.check("fmvss126", overrides=overrides, logs=log, jobs=1)


@pytest.mark.slow
def test_the_command_judges_a_result_of_our_own_and_its_row_can_be_replayed(cli, tmp_path):
    bb.run("sine_with_dwell", overrides={"phases.steer.sine_with_dwell": "200 deg"}).save(tmp_path / "spin.csv")
    cli("check", "fmvss126", "--log", "spin.csv", "--jobs", "1", "--out", "judged", status=3)
    assert "runs in the logs fail" in (tmp_path / "judged" / "report.html").read_text(encoding="utf-8")
    (file,) = (tmp_path / "judged" / "scenarios").iterdir()
    assert np.degrees(bb.run(file)["steering_wheel"].max()) == pytest.approx(200, abs=0.1)
