"""`--format` writes what the CSV file would hold, as the format's own library reads it."""

import csv
import sys

import numpy as np
import pytest
from replayed_logs import write_log
from scipy.io import loadmat
from typer.testing import CliRunner

import brakebench as bb
from brakebench.cli import make_app

SHORT = ("--set", "manoeuvre.speed=3 m/s")
VARY = {"manoeuvre.speed": ["3 m/s", "18 km/h"], "controller.name": ["none", "threshold"]}


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def call(*arguments):
    assert CliRunner().invoke(make_app(), arguments, catch_exceptions=False).exit_code == 0


def columns_in(path):
    if path.suffix == ".parquet":
        return pytest.importorskip("pyarrow.parquet").read_table(path).to_pydict()
    if path.suffix == ".mf4":
        with pytest.importorskip("asammdf").MDF(path) as file:
            found = {signal.name: signal.samples.tolist() for signal in file.iter_channels()}
        return {name: [v.decode() if isinstance(v, bytes) else v for v in values] for name, values in found.items()}
    content = loadmat(path)
    found = {str(content["names"][name].item()[0]): content[name].ravel() for name in content["names"].dtype.names}
    for name in content["labels"].dtype.names:
        texts = ["".join(cell) for cell in content["labels"][name].item().ravel()]
        found[str(content["names"][name].item()[0])] = [texts[int(place) - 1] for place in content[name].ravel()]
    return found


def test_a_run_replaces_the_signals_of_the_earlier_one_and_its_folder_loads(tmp_path):
    call("run", *SHORT)
    expected = bb.load_result("out")
    (tmp_path / "out" / "results.parquet").write_text("the user's own")
    call("run", *SHORT, "--format", "mat")
    assert sorted(file.name for file in tmp_path.glob("out/results.*")) == ["results.mat", "results.parquet"]
    assert bb.load_result("out") == expected and bb.load_result("out").metrics == expected.metrics


def test_a_sweep_resumes_in_another_format(tmp_path, suffix):
    bb.sweep("dry", VARY, jobs=1, engine="fmus", out="out")
    with (tmp_path / "out" / "table.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    (tmp_path / "out" / "table.csv").unlink()
    journal = tmp_path / "out" / "sweep.jsonl"
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-1]))
    bb.sweep("dry", VARY, jobs=1, engine="fmus", out="out", format=suffix[1:])
    assert [file.name for file in tmp_path.glob("out/table.*")] == [f"table{suffix}"]
    assert len(bb.load_sweep("out").rows) == 4
    if suffix != ".csv":
        found = columns_in(tmp_path / "out" / f"table{suffix}")
        assert sorted(found.pop("manoeuvre.speed")) == pytest.approx([3, 3, 5, 5])
        for name in rows[0].keys() - {"manoeuvre.speed"}:
            is_text = isinstance(found[name][0], str)
            np.testing.assert_equal(list(found[name]), [r[name] if is_text else float(r[name] or "nan") for r in rows])


def test_a_replay_writes_each_event_and_never_over_its_log(tmp_path):
    names = ["pressure_master", "speed"]
    write_log(tmp_path / "a.csv", stop := bb.run("dry", "none", {"manoeuvre.speed": 5}), names)
    channels = "".join(f'{name} = "{name}"\n' for name in names)
    (tmp_path / "a.toml").write_text(f'[replay]\ninputs = ["pressure_master"]\n[replay.channels]\n{channels}')
    replay = ("replay", "a.toml", "--controller", "none", "--events", "whole")
    call(*replay, "--log", "a.csv", "--format", "mat")
    event = bb.load_result("out/event_1.mat")
    assert np.interp(0.3, event["time"], event["speed"]) == pytest.approx(
        np.interp(0.3, stop["time"], stop["speed"]), abs=0.1
    )
    with pytest.raises(bb.InputError, match="is the log"):
        call(*replay, "--log", "out/event_1.mat", "--format", "mat")


@pytest.mark.parametrize("command", ["run", "replay", "sweep"])
@pytest.mark.parametrize(("name", "message"), [("mf4", r"needs asammdf.*\[formats\]"), ("mdf4", "Did you mean 'mf4'")])
def test_a_format_that_cannot_be_written_is_refused_before_the_scenario_is_read(monkeypatch, command, name, message):
    monkeypatch.setitem(sys.modules, "asammdf", None)
    with pytest.raises(bb.InputError, match=message):
        call(command, "no such scenario", "--format", name, *["--vary", "road.friction=0.5,1"] * (command == "sweep"))
