"""Files of format 1, as the release wrote them. Never write them again; a new format gets a folder of its own.

brakebench run --set manoeuvre.speed=0.1 --set vehicle.preset=van --set valve.type=load_sensing --out format_1/run
brakebench sweep wet --vary manoeuvre.speed=5..8 --vary valve.type=none,inertia --samples 2 --out format_1/sweep
"""

import csv
import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import brakebench as bb
from brakebench.car.key_names import flattened
from brakebench.car.vehicle import VEHICLE

STORED = Path(__file__).with_name("format_1")
COLUMNS = np.genfromtxt(STORED / "run" / "results.csv", delimiter=",", names=True)
SIGNALS = {name: np.ascontiguousarray(COLUMNS[name]) for name in COLUMNS.dtype.names}
ABOUT = json.loads((STORED / "run" / "metrics.json").read_bytes())
SCENARIO = (STORED / "run" / "scenario.toml").read_text(encoding="utf-8")
UNITS = {name: ABOUT["units"][name] for name in SIGNALS}


def assert_whole(result):
    assert list(result) == list(SIGNALS)
    assert all(np.array_equal(result[name], column) for name, column in SIGNALS.items())
    assert result.units == UNITS
    assert result.metrics == {name: ABOUT[name] for name in ABOUT["units"].keys() - SIGNALS.keys()}
    assert result.scenario["vehicle.preset"] == "van"


def test_a_stored_scenario_keeps_every_value_and_runs():
    values = {key: value for key, value in flattened(tomllib.loads(SCENARIO)).items() if "." in key}
    result = bb.run(STORED / "run" / "scenario.toml")
    assert len(values) > 100
    assert {key: result.scenario[key] for key in values} == values
    assert result["speed"][0] == pytest.approx(0.1)
    assert result.metrics["stopping_distance"] > 0


def test_a_stored_scenario_repeats_its_signals():
    for scenario in (STORED / "run" / "scenario.toml", bb.load_result(STORED / "run").scenario):
        result = bb.run(scenario)
        for name, column in SIGNALS.items():
            assert result[name] == pytest.approx(column, rel=1e-8, abs=1e-9), name


def test_only_a_stored_scenario_of_format_1_has_the_newer_effects_turned_off(tmp_path, monkeypatch):
    monkeypatch.setattr(VEHICLE, "format_1_values", {"{}.steering_ratio": 1.0, "{}.mass": 999.0})
    for stored in (bb.load_scenario(STORED / "run" / "scenario.toml"), bb.load_result(STORED / "run").scenario):
        assert (stored["vehicle.steering_ratio"], stored["vehicle.mass"]) == (1, 1478.89796)
    for text in (SCENARIO.replace("format = 1", "format = 2"), 'format = 1\nvehicle.preset = "van"'):
        (tmp_path / "other.toml").write_text(text, encoding="utf-8")
        assert bb.load_scenario(tmp_path / "other.toml")["vehicle.steering_ratio"] == 22


def test_the_folder_of_a_run_opens_whole():
    assert_whole(bb.load_result(STORED / "run"))


# Binary files are not kept. These lay the stored run out as format 1 does, with each format's own library.
def as_csv(path, about):
    path.write_bytes((STORED / "run" / "results.csv").read_bytes())
    path.with_suffix(".json").write_text(about, encoding="utf-8")


def as_mat(path, about):
    savemat(path, {**SIGNALS, "units": UNITS, "brakebench": about}, long_field_names=True, oned_as="column")


def as_parquet(path, about):
    table = pytest.importorskip("pyarrow").table(SIGNALS, metadata={"brakebench": about})
    pytest.importorskip("pyarrow.parquet").write_table(table, path)


def as_mf4(path, about):
    asammdf = pytest.importorskip("asammdf")
    signals = [asammdf.Signal(SIGNALS[name], SIGNALS["time"], UNITS[name], name) for name in list(SIGNALS)[1:]]
    with asammdf.MDF(version="4.10") as file:
        file.append(signals, comment=about)
        file.save(path)


@pytest.mark.parametrize("write", [as_csv, as_mat, as_parquet, as_mf4])
def test_a_saved_result_opens_whole(write, tmp_path):
    path = tmp_path / write.__name__.replace("_", ".")
    write(path, json.dumps({**ABOUT, "scenario_toml": SCENARIO}))
    assert_whole(bb.load_result(path))


def table(text):
    return list(csv.DictReader(text.removeprefix("\ufeff").splitlines()))


def test_a_stored_sweep_opens_whole():
    stored = table((STORED / "sweep" / "table.csv").read_text(encoding="utf-8"))
    loaded = table(bb.load_sweep(STORED / "sweep").csv())
    assert len(stored) == 4
    assert [{name: row[name] for name in stored[0]} for row in loaded] == stored


def test_a_sweep_opens_when_metrics_have_been_added_since(tmp_path):
    header, *records = map(json.loads, (STORED / "sweep" / "sweep.jsonl").read_bytes().splitlines())
    added = header["metrics"].pop(0)
    for record in records:
        del record[3][0]
    (tmp_path / "sweep.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in (header, *records)))
    assert bb.load_sweep(tmp_path).rows == [{**row, added: None} for row in bb.load_sweep(STORED / "sweep").rows]


def test_an_unfinished_sweep_is_not_resumed_with_other_metrics_and_loses_nothing(tmp_path):
    unfinished = b"".join((STORED / "sweep" / "sweep.jsonl").read_bytes().splitlines(keepends=True)[:3])
    (tmp_path / "sweep.jsonl").write_bytes(unfinished)
    with pytest.raises(bb.InputError, match=r"another version of brakebench.*cannot be resumed"):
        bb.sweep("wet", vary={"manoeuvre.speed": [5.0, 8.0]}, out=tmp_path)
    assert (tmp_path / "sweep.jsonl").read_bytes() == unfinished
    with pytest.warns(bb.BrakebenchWarning, match="2 of its 4 runs"):
        assert len(bb.load_sweep(tmp_path).rows) == 2


def test_a_stored_controller_brakes_as_it_did_in_the_release():
    result = bb.run(STORED / "run" / "scenario.toml", overrides={"manoeuvre.speed": 25})
    assert result.metrics["stopping_distance"] == pytest.approx(32.282269, rel=1e-6)  # from a run of that release


def test_a_stored_slip_controller_has_its_newer_effects_turned_off(tmp_path):
    own = 'name = "slip_pi"\nboost = 1e-7\n"target.slip" = 0.03\n'
    text = re.sub(r'name = "threshold".*?(?="target.slip_per_g")', own, SCENARIO, flags=re.DOTALL)
    (tmp_path / "old.toml").write_text(text, encoding="utf-8")
    stored, today = bb.load_scenario(tmp_path / "old.toml"), bb.load_scenario("dry", "slip_pi")
    for name in ("shortest_pulse", "guard.rear", "target.soft_tire", "estimator.learning"):
        assert stored[f"controller.{name}"] == 0 < today[f"controller.{name}"]
