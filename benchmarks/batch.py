"""The batch engine against the 24-DoF car of uwsbel/low-fidelity-dynamic-models: a whole sweep, and the kernel alone.

The peer is built with g++ from the folder `peer` of `BRAKEBENCH_REFERENCE`. Without that, only our times are printed.
`--million` adds a sweep of sixteen times as many stops, and `--sweep` leaves out all but the sweeps.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np
import psutil

import brakebench as bb
from brakebench.assembly.configure import configure
from brakebench.batch import kernel_for
from brakebench.batch.instruction_sets import available
from brakebench.batch.tracing import own_value
from brakebench.car.meter import with_meter
from brakebench.environment import ID
from brakebench.scenario import load_scenario

ROWS, ROUNDS, CARS, ENVIRONMENT_STEPS = 256, 5, 256, 200
SWEPT = 65_536  # stops; with --million, 16 times as many are run too
MAX_TIME = 120.0  # s


def build_peer(folder: Path) -> Callable[[], float] | None:
    """A function that gives the seconds for one of the peer's steps."""
    files = Path(os.environ.get("BRAKEBENCH_REFERENCE", folder)) / "peer"
    if not (files / "timing.cpp").exists() or not shutil.which("g++"):
        return None
    shutil.unpack_archive(next(files.glob("*.tar.gz")), folder)
    models = folder / "wheeled_vehicle_models"
    sources = [files.resolve() / "timing.cpp", *models.glob("24dof/*.cpp"), models / "utils" / "utils.cpp"]
    options = ["-O3", "-march=native", "-std=c++17", "-I24dof", "-Iutils", "-Ithird_party", "-I."]
    subprocess.run(["g++", *options, *sources, "-o", "peer"], cwd=models, check=True)
    return lambda: 1e-9 * float(subprocess.check_output([models / "peer", models / "24dof/data/json/HMMWV"]))


def seconds(action: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def time_kernels(peer: Callable[[], float] | None) -> None:
    """Stops of `dry` with ABS, with friction from 0.6 to 1 and payloads up to 300 kg."""
    draws = np.random.default_rng(0).uniform((0.6, 0), (1, 300), (ROWS, 2)).tolist()
    scenarios = [load_scenario("dry", None, {"road.friction": mu, "vehicle.payload": load}) for mu, load in draws]
    cars = [with_meter(configure(scenario, "native"), 0.0) for scenario in scenarios]
    keys = [(owner, name) for owner, instance in cars[0].items() for name in instance.parameters]
    columns = {(owner, name): [own_value(car[owner], name) for car in cars] for owner, name in keys}
    values = {key: np.array(column) for key, column in columns.items() if len(set(column)) > 1}
    for name in available():
        os.environ["BRAKEBENCH_VECTOR"] = name
        building = seconds(kernel_for, cars[0], values)
        kernel = kernel_for(cars[0], values)
        steps = kernel.run(values, MAX_TIME).end_time.sum() / cars[0].step
        rounds = [(seconds(kernel.run, values, MAX_TIME), peer() if peer else np.nan) for _ in range(ROUNDS)]
        whole, theirs = np.min(rounds, axis=0)
        starting = min(seconds(kernel.run, values, cars[0].step) for _ in range(ROUNDS))
        print(f"{name}: {whole / steps * 1e6:.3f} µs a step, or {60 * ROWS / whole:,.0f} stops a minute on one core")
        if peer:
            print(f"  the peer takes {theirs * 1e6:.3f} µs, which is {theirs * steps / whole:.1f} times as long")
        print(f"  starting and reading the rows is {starting / whole:.1%} of that; building took {building:.1f} s")
    del os.environ["BRAKEBENCH_VECTOR"]


def time_environments() -> None:
    """The first second of a stop, with the commands of the default controller."""
    stop = bb.run("dry")
    commands = np.column_stack([stop[f"command_{wheel}"][1::5] for wheel in bb.WHEELS])[:ENVIRONMENT_STEPS]
    single, batched = gymnasium.make(ID, scenario="dry"), gymnasium.make_vec(ID, CARS, scenario="dry")
    pairs = (single, commands), (batched, np.repeat(commands[:, None], CARS, axis=1))
    times = np.zeros((ROUNDS, 2, 2))
    for number, side in np.ndindex(ROUNDS, 2):
        env, actions = pairs[side]
        times[number, side] = seconds(env.reset), seconds(list, map(env.step, actions)) / len(actions)
    (_, one), (reset, each) = times.min(axis=0) / [[1], [CARS]]
    print(f"a step of the environment takes {one * 1e6:.1f} µs alone, and {each * 1e6:.2f} µs for each of {CARS} cars")
    print(f"  that is {one / each:.1f} times as fast; a car's reset takes as long as {reset / each:.0f} such steps")


class Timed(NamedTuple):
    """A whole `sweep` command."""

    wall: float  # s
    processor: float  # s that one core would need for all its processes
    steps: float
    memory: int  # the most bytes that its processes held together
    profile: dict[str, float]  # s of each stage, if there was one worker


def time_sweep(stops: int, jobs: int, vector: str) -> Timed:
    with tempfile.TemporaryDirectory() as folder:
        log, hook = Path(folder, "stages"), Path(__file__).with_name("timed_worker")
        command = [sys.executable, "-m", "brakebench", "sweep", "dry", "--engine", "batch", "--out", folder]
        command += ["--vary", "road.friction=0.6..1", "--vary", "vehicle.payload=0..300"]
        command += ["--samples", str(stops), "--jobs", str(jobs)]
        path = os.pathsep.join(filter(None, [str(hook), os.environ.get("PYTHONPATH")]))
        environment = {**os.environ, "BRAKEBENCH_VECTOR": vector, "STAGE_LOG": str(log), "PYTHONPATH": path}
        began, used, memory = time.time(), sum(os.times()[2:4]), 0
        process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                memory = max(memory, sum(each.memory_info().rss for each in (process, *process.children(True))))
                process.wait(0.25)
        ended, used = time.time(), sum(os.times()[2:4]) - used
        if not Path(folder, "report.html").exists() or process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        stages = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
    spent = {name: sum(end - start for stage, start, end, _ in stages if stage == name) for name, *_ in stages}
    first, last = min(each[1] for each in stages), max(each[2] for each in stages)
    profile = {
        "kernel": spent["kernel"],
        "start-up and sampling": first - began,
        "tracing the car": spent["tracing"],
        "checks, equilibria and warnings": spent["block"] - spent["kernel"] - spent["tracing"],
        "between blocks": last - first - spent["block"],
        "table and report": ended - last,
    }
    return Timed(ended - began, max(used, ended - began), sum(each[3] for each in stages), memory, profile)


def time_sweeps(peer: Callable[[], float] | None, with_a_million: bool) -> None:
    """The whole warm command: on one worker with AVX-512 and AVX2, or else the best set there is, and then on two."""
    names, alone = [name for name in available() if name.startswith("avx")] or list(available())[:1], {}
    for name in names:
        time_sweep(SWEPT // 128, 1, name)  # fills the cache
        before = peer() if peer else np.nan
        alone[name] = timed = time_sweep(SWEPT, 1, name)
        step = timed.processor / timed.steps
        print(f"a sweep of {SWEPT:,} stops with {name}: {timed.wall:.1f} s, or {step * 1e6:.3f} µs a step on one core")
        if peer:
            theirs = min(before, peer())
            print(f"  the peer takes {theirs * 1e6:.3f} µs, which is {theirs / step:.2f} times as long")
        for stage, taken in timed.profile.items():
            print(f"  {taken / timed.wall:6.1%} {taken:6.1f} s  {stage}")
    paired = time_sweep(SWEPT, 2, names[0])
    print(
        f"two workers take {paired.wall:.1f} s, and are {alone[names[0]].wall / paired.wall:.2f} times as fast as one"
    )
    with ThreadPoolExecutor(2) as pool:  # two cores may share more than their name says
        apart = max(each.wall for each in pool.map(time_sweep, [SWEPT // 2] * 2, [1, 1], [names[0]] * 2))
    print(f"  two separate commands, each with half the stops, take {apart:.1f} s at once")
    if with_a_million:
        many = time_sweep(16 * SWEPT, 2, names[0])
        ratio = many.processor / paired.processor
        print(f"16 times as many stops take {ratio:.1f} times the processor time, in {many.memory / 1e6:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        peer = build_peer(Path(folder))
        time_sweeps(peer, "--million" in sys.argv)
        if "--sweep" not in sys.argv:
            time_kernels(peer)
            time_environments()


if __name__ == "__main__":
    main()
