"""Sweeps on local workers: the table, failures, and resuming."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from sweeping import saved_rows, started, wait_until, write_moody
from users_code import table_of

import brakebench as bb
from brakebench.studies.sweep.journal import open_journal
from brakebench.studies.sweep.result import load_sweep
from brakebench.studies.sweep.sweeping import sweep

DATA = Path(__file__).parents[3] / "examples" / "data"
VARY = {"manoeuvre.speed": ("20 km/h", "40 km/h"), "sensors.seed": (1, 99), "vehicle.preset": ["sedan", "van"]}
COMMAND = (
    *("sweep", "dry", "--vary", "manoeuvre.speed=20..40 km/h", "--vary", "sensors.seed=1..99"),
    *("--vary", "vehicle.preset=sedan,van", "--samples", 20),
)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The folder of that sweep, on one worker."""
    folder = tmp_path_factory.mktemp("finished")
    sweep("dry", VARY, 20, jobs=1, out=folder)
    return folder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_row_holds_what_a_run_with_its_values_gives(finished):
    rows = table_of(finished)
    assert len(rows) == 40
    for row in rows[::13]:
        metrics = bb.run("dry", overrides={key: row[key] for key in VARY}).metrics
        assert list(row) == ["scenario", "controller", *VARY, "status", *metrics, "marks", "warnings"]
        assert (row["scenario"], row["controller"], row["status"]) == ("dry", "threshold", "ok")
        assert {key: row[key] for key in metrics} == {key: "" if v is None else str(v) for key, v in metrics.items()}


def test_a_stored_sweep_loads_and_finds_that_speed_matters_most(finished):
    stored = load_sweep(finished)
    assert stored.csv().encode() == (finished / "table.csv").read_bytes()
    assert stored["stopping_distance"][stored.worst()[0]] == stored["stopping_distance"].max()
    key, index = next(iter(stored.sensitivity().items()))
    assert key == "manoeuvre.speed" and index > 0.8


@pytest.mark.slow
def test_two_workers_a_kill_and_a_resume_give_the_same_bytes(finished, tmp_path, cli):
    out = tmp_path / "out"
    with started(tmp_path, *COMMAND, "--jobs", 2) as process:
        wait_until(lambda: saved_rows(out) >= 5, process)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    _, alive = psutil.wait_procs(workers, timeout=0)
    done = saved_rows(out)
    assert 5 <= done < 40 and not (out / "table.csv").exists()
    assert len(load_sweep(out).rows) == done
    assert f"Resuming: {done} of 40" in cli(*COMMAND, "--jobs", 2).stderr
    assert saved_rows(out) == 40
    assert (out / "table.csv").read_bytes() == (finished / "table.csv").read_bytes()
    assert not [worker for worker in alive if worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.slow
def test_a_worker_that_is_killed_fails_no_row(finished):
    def kill_once(text):
        if text.startswith("Running: 3 of"):
            for worker in set(psutil.Process().children()) - others:
                worker.kill()

    others = set(psutil.Process().children())
    assert sweep("dry", VARY, 20, jobs=1, progress=kill_once).csv().encode() == (finished / "table.csv").read_bytes()


@pytest.mark.slow
def test_a_torn_line_loses_only_its_row(finished, tmp_path):
    lines = (finished / "sweep.jsonl").read_bytes().splitlines(keepends=True)
    (tmp_path / "sweep.jsonl").write_bytes(b"".join([*lines[:9], b"\0\0\xff\n", *lines[10:]])[:-30])
    told = []
    sweep("dry", VARY, 20, jobs=1, out=tmp_path, progress=told.append)
    assert "Resuming: 38 of 40 stops are done" in told
    assert load_sweep(tmp_path).csv().encode() == (finished / "table.csv").read_bytes()


def test_a_journal_that_was_edited_keeps_its_sound_rows_and_warns(finished, tmp_path):
    header, first, *others = (finished / "sweep.jsonl").read_text(encoding="utf-8").splitlines()
    edited = json.loads(first)
    edited[3][0] = "n/a"
    (tmp_path / "sweep.jsonl").write_bytes("\r".join([header, json.dumps(edited), *others]).encode("utf-8-sig"))
    with pytest.warns(bb.BrakebenchWarning, match="39 of its 40 runs"):
        loaded = load_sweep(tmp_path)
    assert loaded.records == [record for record in load_sweep(finished).records if record.run != edited[0]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"samples": 21}, "samples was 20, and is now 21"),
        ({"seed": 1}, "seed was 0"),
        ({"scenario": "wet"}, "scenario was dry"),
        ({"controller": "none"}, "controller was threshold"),
        ({"overrides": {"road.friction": 0.5}}, "road.friction differs"),
        ({"vary": {**VARY, "sensors.seed": (1, 98)}}, "varied keys"),
    ],
)
def test_other_settings_are_refused_and_overwrite_nothing(finished, change, message):
    before = contents(finished)
    with pytest.raises(bb.InputError, match=message):
        sweep(**{"scenario": "dry", "vary": VARY, "samples": 20, **change}, out=finished)
    assert contents(finished) == before


@pytest.mark.slow
def test_changed_files_are_refused_but_moved_ones_are_not(tmp_path, monkeypatch):
    (first := tmp_path / "first").mkdir()
    write_moody(first)
    shutil.copy(DATA / "sedan.tir", first)
    (first / "my.toml").write_text('extends = "dry"\n[tire]\nfile = "sedan.tir"\n[road]\nfriction = 0.9\n', "utf-8")
    monkeypatch.chdir(first)

    def run():
        return sweep("my.toml", {"manoeuvre.speed": [2]}, None, "moody.py", include=["limit.txt"], out="out").csv()

    table = run()
    edits = {"law.py": (b"<", b"<="), "sedan.tir": (b"\n", b"\n\n"), "my.toml": (b"0.9", b"0.8")}
    for name, edit in edits.items():
        original = (first / name).read_bytes()
        (first / name).write_bytes(original.replace(*edit))
        with pytest.raises(
            bb.InputError, match="road.friction differs" if name == "my.toml" else f"{name} has changed"
        ):
            run()
        (first / name).write_bytes(original)
    monkeypatch.chdir(shutil.copytree(first, tmp_path / "second"))
    assert run() == table


@pytest.mark.slow
def test_a_file_that_is_edited_midway_stops_the_sweep(tmp_path):
    tire = Path(shutil.copy(DATA / "sedan.tir", tmp_path))

    def edit(text):
        if text.startswith("Running: 2 of"):
            tire.write_bytes(tire.read_bytes() + b"\n")

    with pytest.raises(bb.InputError, match="changed during the sweep"):
        sweep("dry", VARY, 20, overrides={"tire.file": tire}, jobs=1, out=tmp_path / "out", progress=edit)
    assert saved_rows(tmp_path / "out") == 2


@pytest.mark.slow
def test_a_second_sweep_in_the_same_folder_is_refused(finished, cli):
    with open_journal(finished, load_sweep(finished).settings):
        before = (finished / "sweep.jsonl").read_bytes()
        assert "Another sweep is running" in cli(*COMMAND, "--out", finished, status=2).stderr
    assert (finished / "sweep.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 2}', "has format 2"), ("time,speed", "line 1"), ("[]", "line 1")]
)
def test_a_journal_that_is_not_ours_is_left_alone(tmp_path, text, message):
    (tmp_path / "sweep.jsonl").write_text(text, encoding="utf-8")
    with pytest.raises(bb.InputError, match=message):
        sweep("dry", VARY, 20, out=tmp_path)
    assert (tmp_path / "sweep.jsonl").read_text(encoding="utf-8") == text


@pytest.mark.slow
def test_a_failed_run_is_a_row_with_its_reason(tmp_path, cli):
    write_moody(tmp_path)
    options = ("--vary", "controller.mood=0,1,2,0", "--vary", "vehicle.gear=0,9", "--set", "manoeuvre.speed=6")
    done = cli("sweep", "--controller", "moody.py", *options, "--jobs", 1, status=1)
    assert "6 of 8 runs failed" in done.stderr and (tmp_path / "out" / "report.html").exists()
    rows = table_of(tmp_path / "out")
    good, raised, crashed, again = rows[::2]
    assert good == again and (good["status"], good["controller"]) == ("ok", "moody.py")
    assert "no such valve" in raised["status"] and "crashed" in crashed["status"] and not crashed["stopping_distance"]
    assert all("vehicle.gear must be at most" in row["status"] for row in rows[1::2])


@pytest.mark.slow
def test_the_command_of_a_run_repeats_it_exactly(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "-my car's & $HOME 100%OS%.toml"
    Path(name).write_text('extends = "wet"', encoding="utf-8")
    overrides = {"manoeuvre.pedal_table": [[0, 0], ["100 ms", 400]], "vehicle": {"payload": "50 kg"}}
    result = sweep(name, VARY, 2, "slip_pi", overrides, jobs=1)
    (run,) = result.worst(count=1)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(result.command(run), shell=True, check=True, capture_output=True, env={**os.environ, "PATH": path})
    metrics = json.loads(Path(f"rerun-{run}", "metrics.json").read_bytes())
    assert [metrics[key] for key in result.columns[6:-2]] == result.records[run].metrics
    assert result.command(run, windows=True).startswith("""brakebench run "./-my car's & $HOME 100"^%"OS"^%".toml" """)
