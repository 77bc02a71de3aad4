"""The `sweep` command in the batch engine: interruptions, rows that fail, and the text of its numbers."""

import os
import signal

import numpy as np
import psutil
import pytest
from sweeping import saved_rows, started, wait_until
from users_code import table_of

from brakebench.studies.sweep import blocks
from brakebench.studies.sweep.records import texts_of
from brakebench.studies.sweep.result import load_sweep

COUNT = 3072
COMMAND = (
    *("sweep", "dry", "--vary", "road.friction=0.6..1", "--vary", "road.grade=-0.05..0.05"),
    *("--set", "manoeuvre.speed=8", "--samples", COUNT, "--engine", "batch", "--jobs", 1),
)
RUNAWAY = """
from brakebench import Model, output, parameter, state
from brakebench.models.kit.operations import where

class Runaway(Model):
    growth = parameter(0.0, "1")
    level = output("1")
    clock = state(0.0, "s")

    def initialise(self):
        self.level = 1.0

    def step(self, dt):
        self.clock = self.clock + dt
        self.level = self.level * where(self.clock > 0.3, 1 + self.growth, 1.0)
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="A test cannot send Ctrl-C to one process there.")
@pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")
def test_a_kill_and_ctrl_c_keep_the_finished_rows_and_resuming_gives_the_same_table(tmp_path, cli):
    out, done = tmp_path / "out", 0
    for way in (signal.SIGKILL, signal.SIGINT):
        with started(tmp_path, *COMMAND) as process:
            wait_until(lambda before=done: saved_rows(out) > before, process)
            seen, workers = saved_rows(out), psutil.Process(process.pid).children(recursive=True)
            process.send_signal(way)
        assert process.returncode == (130 if way == signal.SIGINT else -way)
        _, alive = psutil.wait_procs(workers, timeout=10)
        assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
        done = len(load_sweep(out).records)
        assert seen <= done < COUNT and not (out / "table.csv").exists()
    assert f"Resuming: {done:,} of {COUNT:,}" in cli(*COMMAND).stderr
    assert saved_rows(out) <= COUNT + 2  # no run was repeated, though each interruption may have torn a line
    cli(*COMMAND, "--out", "whole")
    assert (out / "table.csv").read_bytes() == (tmp_path / "whole" / "table.csv").read_bytes()


@pytest.mark.slow
def test_a_row_that_diverges_fails_alone(tmp_path):
    (tmp_path / "runaway.py").write_text(RUNAWAY, encoding="utf-8")
    (tmp_path / "car.toml").write_text(
        'extends = "dry"\n[manoeuvre]\nspeed = 8\n[subsystems.runaway]\nmodel = "runaway.py"\n'
        '[vehicle.inputs]\nexternal_force_x = "runaway.level"\n',
        encoding="utf-8",
    )
    command = ("sweep", "car.toml", "--vary", "subsystems.runaway.growth=0,0.001,1000,-0.5", "--engine", "batch")
    with started(tmp_path, *command, "--jobs", 1) as process:
        assert "1 of 4 runs failed" in process.stderr.read()
    rows = table_of(tmp_path / "out")
    assert [row["status"][:16] for row in rows] == ["ok", "ok", "The run diverged", "ok"]
    distances = [float(row["stopping_distance"]) for row in rows if row["status"] == "ok"]
    assert distances == pytest.approx([distances[0]] * 3, rel=0.05)  # a few newtons hardly matter


def test_numbers_are_written_as_python_writes_them():
    bits = np.random.default_rng(0).integers(-(2**63), 2**63, 2000).view(float)
    ordinary = np.random.default_rng(0).normal(size=20_000) * 10.0 ** np.resize(np.arange(-6, 18), 20_000)
    numbers = np.array([*bits, *ordinary, 0.0, -0.0, 1.0, 1e-4, 1e15, 1e16, np.inf, -np.inf, np.nan])
    assert texts_of(numbers, repr, "") == ["" if np.isnan(each) else repr(each) for each in numbers.tolist()]


@pytest.mark.parametrize(("seconds_per_run", "size"), [(1e-5, 4096), (1e-3, 1500), (0.1, 256)])
def test_blocks_cover_the_runs_and_shrink_if_those_are_slow(monkeypatch, seconds_per_run, size):
    now, parts = 0.0, [np.arange(50_000), np.arange(50_000, 50_100)]
    monkeypatch.setattr(blocks.time, "monotonic", lambda: now)
    cut, finished = blocks.Blocks(parts, 4096, 1), []
    for position, block in enumerate(cut):
        now += blocks.TURNS * len(block) * seconds_per_run
        finished.append(cut.finish(position))
    assert np.concatenate(finished).tolist() == list(range(50_100))
    assert len(finished[4]) == size and len(finished[-1]) == 100
