"""Runs cases on the workers of a dask.distributed scheduler. `cluster_worker.py` is the other end."""

import asyncio
import logging
import pickle
import queue
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Any, Self

from .._support.extras import import_extra
from ..errors import BrakebenchError, InputError
from ..version import VERSION
from .cases import Case, Outcome
from .cluster_worker import Job

PATIENCE = 5.0  # s for a scheduler to answer, and for it to get a first worker
LONG_PATIENCE = 30.0  # s, once it has answered
MAX_BATCH = 8  # cases in one task
TASKS_PER_THREAD = 3
RESUME = "The rows so far are saved, and the same command resumes."


def _remote_function() -> Callable[..., Any]:
    """A nested function is sent as code. So the scheduler needs no brakebench, and any worker can tell its version."""

    def run_remotely(wanted: str | None = None, job: bytes = b"", cases: bytes = b"") -> bytes | str:
        from importlib import import_module

        try:
            version = import_module("brakebench.version").VERSION
        except ImportError:
            return "no brakebench"
        if version != wanted:
            return f"brakebench {version}"
        return import_module("brakebench.execution.cluster_worker").run_batch(job, cases)

    return run_remotely


def _shake_hands(distributed: Any, address: str) -> None:
    """A Dask client waits for ever on a port that accepts it and then stays silent. This gives up."""

    async def attempt() -> None:
        connecting = distributed.comm.connect(address, PATIENCE, **distributed.Security().get_connection_args("client"))
        await (await asyncio.wait_for(connecting, PATIENCE + 1)).close()

    with ThreadPoolExecutor(1) as thread:  # in a notebook, this thread has an event loop already
        thread.submit(asyncio.run, attempt()).result()


class Cluster:
    """Like `Workers`, but at a scheduler's address. Use it in a `with` block."""

    def __init__(self, address: str, job: Job, count: int) -> None:
        self.address, self._count = address, count
        self._job = pickle.dumps((job, uuid.uuid4().hex))  # the token tells this study from others
        self._function = _remote_function()
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        distributed = import_extra("distributed", "cluster")
        if not self.address.strip():
            raise InputError("--scheduler needs an address, such as tcp://HOST:8786.")
        with ExitStack() as stack:
            logger = logging.getLogger("distributed")  # it would repeat each of our errors, with a traceback
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
            try:
                _shake_hands(distributed, self.address)
                self._client = distributed.Client(self.address, timeout=PATIENCE, set_as_default=False)
            except Exception as error:  # an address that is malformed, or is something else's, raises many kinds
                raise InputError(
                    f"The Dask scheduler at {self.address} does not answer ({str(error) or type(error).__name__}). "
                    "Start it with `dask scheduler`, and give the address that it prints."
                ) from error
            stack.callback(self._close)
            if not self._threads(PATIENCE):
                raise InputError(
                    f"The Dask scheduler at {self.address} has no workers. Start some: dask worker {self.address}"
                )
            with self._talking():
                found = self._client.run(self._function, on_error="ignore", callback_timeout=LONG_PATIENCE)
            for worker, version in found.items():
                if version != f"brakebench {VERSION}":
                    raise _mismatch(f"The Dask worker at {worker}", version)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._stack.close()

    def run(self, cases: Iterable[Case]) -> Iterator[tuple[int, Outcome]]:
        """Each case's position and outcome, as they finish. Dask runs again what a lost worker held."""
        waiting, name = enumerate(cases), f"brakebench-{uuid.uuid4().hex}"
        running: dict[str, tuple[Any, Sequence[int]]] = {}
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threads, counted = self._threads(LONG_PATIENCE), time.monotonic()
        size = max(min(self._count // (4 * TASKS_PER_THREAD * max(threads, 1)), MAX_BATCH), 1)
        with self._talking():  # as a task's result, unlike scattered data, it outlives the workers that hold it
            job = self._client.submit(bytes, self._job, key=f"{name}-job")
        while True:
            if time.monotonic() - counted > 1:
                threads, counted = self._threads(LONG_PATIENCE), time.monotonic()
            if not threads:
                raise BrakebenchError(f"The Dask scheduler at {self.address} has lost all its workers. {RESUME}")
            while len(running) < TASKS_PER_THREAD * threads and (batch := dict(islice(waiting, size))):
                with self._talking():
                    key, payload = f"{name}-{min(batch)}", pickle.dumps(list(batch.values()))
                    future = self._client.submit(self._function, VERSION, job, payload, key=key)
                    future.add_done_callback(finished.put)
                running[key] = future, list(batch)
            if not running:
                return
            try:
                future, positions = running.pop(finished.get(timeout=0.5).key)
            except queue.Empty:
                continue
            yield from zip(positions, self._outcomes(future), strict=True)

    def _outcomes(self, future: Any) -> list[Outcome]:
        while True:
            with self._talking():
                try:
                    reply = future.result(timeout=PATIENCE)
                    break
                except TimeoutError:  # its worker was lost just after it finished, so it is run again
                    pass
            if not self._threads(LONG_PATIENCE):
                raise BrakebenchError(f"The Dask scheduler at {self.address} has lost all its workers. {RESUME}")
        if isinstance(reply, str):
            raise _mismatch("A Dask worker that joined later", reply)
        return pickle.loads(reply)

    def _threads(self, patience: float) -> int:
        """How many cases the cluster can run at once. It is given some time to get a worker."""
        deadline = time.monotonic() + patience
        with self._talking():
            while not (threads := self._client.nthreads(callback_timeout=LONG_PATIENCE)):
                if time.monotonic() > deadline:
                    break
                time.sleep(0.2)
        return sum(threads.values())

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Dask passes on whatever the network or a worker raises
            cause = f"{type(error).__name__}: {error}"
            raise BrakebenchError(f"The Dask cluster at {self.address} failed ({cause}). {RESUME}") from error

    def _close(self) -> None:
        with suppress(OSError):  # a scheduler that is gone
            self._client.close(timeout=PATIENCE)


def _mismatch(who: str, version: str) -> InputError:
    return InputError(
        f"{who} has {version}, and this is brakebench {VERSION}. Install that version there, and start it again."
    )
