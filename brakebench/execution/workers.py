"""Runs cases in worker processes, so that one that crashes or hangs fails alone.

Each worker has one case at a time, so the guilty one is known. They are plain subprocesses: `multiprocessing` would
import the user's script again, and a broken `ProcessPoolExecutor` fails every case that it holds.
"""

import contextlib
import os
import pickle
import queue
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path
from typing import Self

from ..errors import InputError
from ..fmus.scripts.blueprints import is_script
from ..fmus.scripts.loading import is_our_file
from .cases import CRASHED, HUNG, Case, Outcome
from .worker import CLOCK

DEFAULT_TIMEOUT = 20.0  # s of real time without progress
MAX_JOBS = 256
LOG_TAIL = 4000  # bytes
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Worker:
    """One process, which is started again after it dies."""

    def __init__(self, folder: Path, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.clock, self.log, self.timeout = folder / "clock", folder / "log", timeout
        folder.mkdir(exist_ok=True)
        self.process: subprocess.Popen[bytes] | None = None
        self.foreign_fmus: set[str] = set()

    def run(self, case: Case) -> Outcome:
        # Other people's FMUs may keep global state, or clash by name, so a process loads only one set of them.
        foreign_fmus = {file for file in case.users_models if not is_script(file)}
        if foreign_fmus and self.foreign_fmus and foreign_fmus != self.foreign_fmus:
            self.stop()
        process = self.process or self.start()
        self.foreign_fmus |= foreign_fmus
        assert process.stdin and process.stdout
        logged = self.log.stat().st_size
        try:
            pickle.dump(case, process.stdin)
            process.stdin.flush()
            outcome: Outcome = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            outcome = Outcome(self._cause_of_death(process.wait(), logged))
        if outcome.status != "ok" and (foreign_fmus or process.poll() is not None):
            self.stop()
        return outcome

    def stop(self) -> None:
        process, self.process, self.foreign_fmus = self.process, None, set()
        if process:
            process.kill()
            with contextlib.suppress(OSError), process:  # closes its pipes, and waits for it
                pass

    def start(self) -> subprocess.Popen[bytes]:
        self.clock.write_bytes(CLOCK.pack(0.0))
        environment = {
            **_ONE_THREAD,
            **os.environ,
            "PYTHONPATH": os.pathsep.join(sys.path),
            "PYTHONIOENCODING": "utf-8",
        }
        command = [sys.executable, "-P", "-u", "-m", f"{__package__}.worker", str(self.clock), str(self.timeout)]
        with self.log.open("wb") as log:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, env=environment)
        return self.process

    def _cause_of_death(self, exit_status: int, logged: int) -> str:
        (time,) = CLOCK.unpack(self.clock.read_bytes())
        with self.log.open("rb") as stream:
            stream.seek(max(logged, self.log.stat().st_size - LOG_TAIL))
            log = stream.read().decode(errors="replace")
        hung = "Timeout (" in log
        what = f"{HUNG} for {self.timeout:g} s" if hung else f"{CRASHED} its process (exit status {exit_status})"
        lines = [line for line in log.splitlines() if line.strip() and not _is_noise(line)]
        return "\n".join([f"{what} at t = {time:.6g} s.", *lines])


def _is_noise(line: str) -> bool:
    """Whether a line of a fault dump is about our own code."""
    frame = re.match(r'\s*File "(.*)", line \d+,? in ', line)
    if frame:
        return frame[1].startswith("<frozen") or is_our_file(Path(frame[1]))
    return line.startswith(("Timeout (", "Thread 0x", "Stack (most", "Extension modules:"))


class Workers:
    """Some workers, which keep what they have loaded from case to case. Use it in a `with` block."""

    def __init__(self, jobs: int | None = None, timeout: float = DEFAULT_TIMEOUT) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.jobs = min(cores, MAX_JOBS) if jobs is None else jobs
        if not 1 <= self.jobs <= MAX_JOBS:
            raise InputError(f"--jobs must be from 1 to {MAX_JOBS}, not {jobs}.")
        if not 0 < timeout <= 86400:
            raise InputError(f"--timeout must be above 0 and at most 86400 s, not {timeout}.")
        self._folder = tempfile.TemporaryDirectory(prefix="brakebench-", ignore_cleanup_errors=True)
        self._workers = [Worker(Path(self._folder.name, str(number)), timeout) for number in range(self.jobs)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(self.jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            if process := worker.process:
                process.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.stop()
        self._folder.cleanup()

    def start(self) -> None:
        """Start the processes ahead of their first cases, so that they load while the caller prepares those."""
        for worker in self._workers:
            if not worker.process:
                worker.start()

    def run(self, cases: Iterable[Case]) -> Iterator[tuple[int, Outcome]]:
        """Each case's position and outcome, as they finish. Only a few cases are taken ahead."""
        waiting = enumerate(cases)
        running: dict[Future[Outcome], int] = {}
        while True:
            for position, case in islice(waiting, 2 * self.jobs - len(running)):
                running[self._threads.submit(self._run_one, case)] = position
            if not running:
                return
            # The timeout lets Windows deliver Ctrl-C.
            for finished in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                yield running.pop(finished), finished.result()

    def _run_one(self, case: Case) -> Outcome:
        worker = self._idle.get()
        try:
            return worker.run(case)
        finally:
            self._idle.put(worker)
