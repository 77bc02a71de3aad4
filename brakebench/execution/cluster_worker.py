"""What a Dask worker does for `cluster.py`. Each of its threads has a process that runs the cases, and may die."""

import pickle
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from .._support.extras import import_extra
from ..fmus.blueprint import Blueprint
from .job_bundle import JobBundle, Unpacked
from .prebuilding import prebuild
from .workers import Worker

_preparing = threading.Lock()
_own = threading.local()


class Job(NamedTuple):
    """What all cases of a study need."""

    bundle: JobBundle
    blueprints: Sequence[Blueprint]  # of the built-in FMUs, which each machine builds for its own platform
    backend: str
    timeout: float


def run_batch(pickled_job: bytes, pickled_cases: bytes) -> bytes:
    """The pickled outcomes."""
    with _preparing:
        files, timeout = _prepared(pickled_job)
    worker = _worker(timeout)
    return pickle.dumps([files.leaving(worker.run(files.arriving(case))) for case in pickle.loads(pickled_cases)])


@lru_cache(maxsize=2)
def _prepared(pickled_job: bytes) -> tuple[Unpacked, float]:
    job, _token = pickle.loads(pickled_job)
    prebuild(job.blueprints, job.backend)
    return job.bundle.unpack(), job.timeout


def _worker(timeout: float) -> Worker:
    worker: Worker | None = getattr(_own, "worker", None)
    if worker is None or worker.timeout != timeout:
        if worker:
            worker.stop()
        scratch = import_extra("distributed", "cluster").get_worker().local_directory  # Dask removes it
        worker = _own.worker = Worker(Path(scratch, f"brakebench-{threading.get_ident()}"), timeout)
    return worker
