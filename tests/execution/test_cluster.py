"""Sweeps on a real Dask scheduler and two worker processes, all on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from sweeping import saved_rows, started, wait_until, write_moody
from users_car import write_car
from users_code import PORTS, needs_pythonfmu, stock_abs

import brakebench as bb
from brakebench.execution import cluster
from brakebench.studies.sweep.sweeping import sweep

distributed = pytest.importorskip("distributed")

VARY = {"manoeuvre.speed": (5, 10), "sensors.seed": (1, 99)}
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Dask(ExitStack):
    """A scheduler, and workers as they are added. They all end with the `with` block."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []

    def __enter__(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        try:
            wait_until(lambda: file.exists() and file.read_bytes().endswith(b"}"), self.scheduler)
        except BaseException:
            self.close()
            raise
        self.address = json.loads(file.read_bytes())["address"]
        return self

    def add_workers(self, count, *options):
        self.workers += [
            self._start("worker", self.address, "--nthreads", "1", "--no-nanny", *options) for _ in range(count)
        ]
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(sum(worker.poll() is None for worker in self.workers), timeout=300)

    def _start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *options, *LOOPBACK]
        settings = {"DASK_TEMPORARY_DIRECTORY": str(self.folder), "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
        process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL, env={**os.environ, **settings})
        self.callback(self._end, process)
        return process

    @staticmethod
    def _end(process):
        if process.poll() is None:
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with Dask(tmp_path_factory.mktemp("dask")) as running:
        running.add_workers(2)
        yield running


@pytest.mark.slow
def test_files_travel_and_a_bad_controller_fails_only_its_rows(dask, tmp_path):
    (home := tmp_path / "home").mkdir()
    write_moody(home)
    tire = shutil.copy(Path(__file__).parents[2] / "examples" / "data" / "sedan.tir", home)

    def run(**options):
        vary, overrides = {"controller.mood": [0, 1, 2, 3, 0]}, {"tire.file": tire, "manoeuvre.speed": 6}
        return sweep(
            "dry", vary, None, home / "moody.py", overrides, include=[home / "limit.txt"], timeout=5, **options
        )

    local = run(jobs=2)
    assert [record.status[:12] for record in local.records[2:]] == ["The run cras", "The run hung", "ok"]
    assert str(home / "moody.py") in local.records[1].status
    with pytest.MonkeyPatch.context() as patch:
        send = cluster.Cluster.run

        def without_the_files(self, cases):
            cases = list(cases)
            home.rename(tmp_path / "away")
            yield from send(self, cases)
            (tmp_path / "away").rename(home)

        patch.setattr(cluster.Cluster, "run", without_the_files)
        assert run(scheduler=dask.address).csv() == local.csv()
    assert [worker.poll() for worker in dask.workers] == [None, None]


@needs_pythonfmu
@pytest.mark.slow
def test_an_fmu_travels(dask, tmp_path):
    fmu, overrides = stock_abs(tmp_path), {"controller.ports": PORTS, "manoeuvre.speed": 6}
    expected = bb.run("dry", fmu, {**overrides, "controller.percent": 90}).metrics["stopping_distance"]

    def remove(text):
        if text.startswith("Running: 1 of"):
            fmu.unlink()

    found = sweep(
        "dry", {"controller.percent": [90] * 12}, None, fmu, overrides, scheduler=dask.address, progress=remove
    )
    assert list(found["stopping_distance"]) == [expected] * 12


@pytest.mark.slow
def test_the_table_is_the_same_when_a_worker_is_killed_midway(dask, tmp_path):
    options = ("--vary", "manoeuvre.speed=5..10", "--vary", "sensors.seed=1..99", "--samples", 60)
    with started(tmp_path, "sweep", *options, "--scheduler", dask.address) as process:
        wait_until(lambda: saved_rows(tmp_path / "out") >= 10, process)
        dask.workers[0].kill()
        assert saved_rows(tmp_path / "out") < 60
        log = process.communicate(timeout=300)[1]
    assert process.returncode == 0 and "Traceback" not in log, log
    assert (tmp_path / "out" / "table.csv").read_bytes() == sweep("dry", VARY, 60, jobs=1).csv().encode()


@pytest.mark.slow
def test_no_workers_another_version_and_a_lost_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "LONG_PATIENCE", 15)
    out, older = tmp_path / "out", tmp_path / "older.py"
    older.write_text("import brakebench.version\nbrakebench.version.VERSION = '0.0.1'\n", encoding="utf-8")
    with Dask(tmp_path) as dask:
        with pytest.raises(bb.InputError, match="has no workers"):
            sweep("dry", VARY, 60, scheduler=dask.address, out=out)
        dask.add_workers(1, "--preload", older)
        with pytest.raises(
            bb.InputError, match=rf"127\.0\.0\.1:\d+ has brakebench 0\.0\.1, and this is brakebench {bb.__version__}"
        ):
            sweep("dry", VARY, 60, scheduler=dask.address, out=out)
        assert not out.exists()
        dask.workers[0].kill()
        dask.workers[0].wait()
        dask.add_workers(1)

        def end(text):
            if text.startswith("Running: 3 of"):
                dask.scheduler.kill()

        with pytest.raises(bb.BrakebenchError, match="the same command resumes") as caught:
            sweep("dry", VARY, 60, scheduler=dask.address, out=out, progress=end)
        assert caught.value.exit_status == 1 and 3 <= saved_rows(out) < 60


@pytest.mark.slow
@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_does_not_answer(cli, tmp_path, listens):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        done = cli("sweep", "--vary", "road.friction=0.5..1", "--scheduler", address, status=2, timeout=120)
    assert f"{address} does not answer" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(bb.InputError, match=r"\[cluster\]"):
        sweep("dry", VARY, 2, scheduler="")


@pytest.mark.slow
def test_models_in_any_place_travel_with_the_modules_beside_them(dask, tmp_path):
    (home := tmp_path / "home").mkdir()
    write_car(home)
    brakes = [str(home / name) for name in ("a/brake.py", "b/brake.py")]
    arguments = home / "windy.toml", {"brakes.front.model": brakes, "subsystems.wind.force": [0, 500]}
    local = sweep(*arguments)

    def hide_the_files(text):  # so that later runs can use only what has travelled
        if text.startswith("Running: 1 of"):
            home.rename(tmp_path / "gone")

    arguments[1]["subsystems.wind.force"] *= 4
    remote = sweep(*arguments, scheduler=dask.address, progress=hide_the_files)
    assert not remote.failed
    assert set(remote["stopping_distance"]) == set(local["stopping_distance"])
    assert len(set(local["stopping_distance"])) == 4


@pytest.mark.slow
def test_a_cluster_gives_the_rows_of_the_local_batch_engine(tmp_path):
    with Dask(tmp_path) as dask:
        dask.add_workers(1)
        remote = sweep("dry", VARY, 300, engine="batch", scheduler=dask.address)
    assert not remote.failed and remote.csv() == sweep("dry", VARY, 300, engine="batch", jobs=1).csv()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")
def test_a_result_is_replayed_in_the_batch_engine_of_a_cluster_with_its_units(tmp_path, cli):
    cli("run", "dry", "--controller=none", "--set=manoeuvre.speed=8", "--set=manoeuvre.pedal_force=60")
    channels = {"speed": "speed", "pedal_force": "pedal_force"}
    replay = {"log": str(tmp_path / "out" / "results.csv"), "inputs": ["pedal_force"], "channels": channels}
    study = "dry", {"brakes.pad_friction": (0.4, 0.5)}, 4, "none", {"replay": replay}
    local = sweep(*study, jobs=1, engine="fmus")
    with Dask(tmp_path) as dask:
        dask.add_workers(1)
        remote = sweep(*study, engine="batch", scheduler=dask.address)
    assert not remote.failed and remote["stopping_distance"] == pytest.approx(local["stopping_distance"], rel=1e-6)
