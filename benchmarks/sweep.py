"""Python's share of a stop in a sweep, two workers against one, and a worker's memory over many short stops."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import psutil

import brakebench as bb
from brakebench.execution.cases import Case
from brakebench.execution.workers import Workers

WARM_UP = 12  # stops of a sweep that are not timed
SECOND_KEYS = {"manoeuvre.speed": (80 / 3.6, 120 / 3.6), "vehicle.payload": (0.0, 400.0)}
# A worker runs this as it starts. It shares its processor time, and the part of that in which the C loop takes steps.
STOPWATCH = """
import mmap, pathlib, time
from brakebench.master.loops.c_loop import CLoop

with pathlib.Path(__file__).with_name("clocks").open("r+b") as file:
    clocks = memoryview(mmap.mmap(file.fileno(), 0)).cast("d")

def timed(*arguments, run=CLoop.run):
    began = time.process_time()
    outcome = run(*arguments)
    clocks[0] = time.process_time()
    clocks[1] += clocks[0] - began
    return outcome

CLoop.run = timed
"""
SCRIPT = "from brakebench import Controller\n\nclass Plain(Controller):\n    def step(self, dt):\n        pass\n"


def timed_sweep(stops: int, jobs: int) -> tuple[float, bytes]:
    """Seconds of the whole command, with its start and its report, and its table."""
    with tempfile.TemporaryDirectory() as folder:
        ranges = ["--vary", "road.friction=0.7..1.1", "--vary", "manoeuvre.speed=80..120 km/h"]
        command = [sys.executable, "-m", "brakebench", "sweep", *ranges, "--samples", str(stops), "--jobs", str(jobs)]
        command += ["--engine", "fmus"]
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - began, Path(folder, "out", "table.csv").read_bytes()


def python_share(vary: dict[str, tuple[float, float]], stops: int) -> tuple[float, float]:
    """Processor seconds of a stop in a sweep, in the parent and its worker together, and of those in the C loop."""
    readings = []

    def on_progress(text: str) -> None:
        if text.startswith((f"Running: {WARM_UP} of", f"Running: {WARM_UP + stops:,} of")):
            worker, in_loop = clocks
            readings.append(np.array([time.process_time() + worker, in_loop]))

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        clocks = np.memmap(Path(folder, "clocks"), np.float64, "w+", shape=2)
        Path(folder, "sitecustomize.py").write_text(STOPWATCH, encoding="utf-8")
        with mock.patch.object(sys, "path", [folder, *sys.path]):  # workers inherit it
            study = bb.sweep("dry", vary, stops + 2 * WARM_UP, jobs=1, out=Path(folder, "out"), progress=on_progress)
    assert not study.failed
    total, in_loop = (readings[1] - readings[0]) / stops
    return total, in_loop


def worker_memory(stops: int, controller: Path | None) -> list[float]:
    """Resident megabytes after each stop. No two stops have the same values."""
    scenario = bb.load_scenario("dry", controller)
    cases = (
        Case(scenario, {"manoeuvre.speed": 1 + n / stops, "vehicle.payload": n / stops, "sensors.seed": n})
        for n in range(stops)
    )
    sizes = []
    with Workers(1) as workers:
        for _, outcome in workers.run(cases):
            assert outcome.status == "ok", outcome.status
            with contextlib.suppress(psutil.NoSuchProcess):
                sizes.append(sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)) / 1e6)
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share-stops", type=int, default=1000, help="for Python's share; 0 leaves it out")
    parser.add_argument("--stops", type=int, default=2000, help="of the timed sweep; 0 leaves it out")
    parser.add_argument(
        "--short-stops", type=int, default=10_000, help="over which memory is followed; 0 leaves it out"
    )
    parser.add_argument("--script", action="store_true", help="follow the memory with a controller in Python")
    options = parser.parse_args()
    bb.run()  # builds the FMUs
    for key, ends in SECOND_KEYS.items() if options.share_stops else ():
        total, in_loop = python_share({"road.friction": (0.7, 1.1), key: ends}, options.share_stops)
        print(
            f"over road.friction and {key}: {total * 1e3:.2f} ms a stop, {in_loop * 1e3:.2f} ms of it in the C loop; "
            f"Python's share is {1 - in_loop / total:.1%}"
        )
    if options.stops:
        (one, table), (two, same) = (timed_sweep(options.stops, jobs) for jobs in (1, 2))
        assert table == same
        print(f"{options.stops:,} stops: {one:.1f} s on one worker and {two:.1f} s on two, a ratio of {one / two:.2f}")
    if options.short_stops:
        with tempfile.TemporaryDirectory() as folder:
            (script := Path(folder, "plain.py")).write_text(SCRIPT, encoding="utf-8")
            sizes = worker_memory(options.short_stops, script if options.script else None)
        peaks = [part.max() for part in np.array_split(sizes, min(len(sizes), 10))]
        print(f"a worker's peak memory in each tenth of {options.short_stops:,} stops, in MB:", *np.round(peaks, 1))
        print(f"the last over the first: a ratio of {peaks[-1] / peaks[0]:.3f}")


if __name__ == "__main__":
    main()
