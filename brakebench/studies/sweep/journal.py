"""`sweep.jsonl`: a line with a sweep's settings, then a line for each run as it finishes."""

import json
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..._support.writing import write_files
from ...errors import BrakebenchError, InputError, check_format
from ...execution.outcome_columns import COUNTED_METRIC
from ...results.metrics import METRICS
from ..sampling import MAX_RUNS, Axis
from .records import Record, Records, texts_of, whole_text

NAME, LOCK = "sweep.jsonl", ".sweep.lock"
FORMAT = 1
MAX_LINE = 2**24  # characters; a longer line counts as damaged
SYNC_INTERVAL = 2.0  # s of rows that a power cut can lose

# The types of the settings that a loaded sweep uses.
_TYPES: dict[str, Any] = {
    "scenario": str, "controller": str, "backend": str, "engine": str, "controller_given": bool, "set": dict,
    "runs": int, "seed": int, "samples": int | None, "grid": int | None, "vary": list,
}  # fmt: skip


def read_journal(folder: Path) -> tuple[dict[str, Any], Records]:
    """The settings, and the last record of each run. A line that is torn or damaged is passed over.

    A metric that is newer than the sweep is None.
    """
    path = folder / NAME
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            lines = iter(lambda: stream.readline(MAX_LINE), "")
            settings = _settings(next(lines, ""), path)
            records = Records(settings)
            for record in filter(None, (_record(line, settings) for line in lines)):
                with suppress(ValueError, TypeError, OverflowError):  # an entry that is no number
                    records.put(record)
            return settings, records
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Give the folder of a sweep.") from error


def stored_engine(folder: Path) -> str | None:
    """The engine with which the sweep in a folder began, if there is one."""
    with suppress(OSError, InputError), (folder / NAME).open(encoding="utf-8-sig", errors="replace") as stream:
        return str(_settings(stream.readline(MAX_LINE), folder / NAME)["engine"])
    return None


def _settings(line: str, path: Path) -> dict[str, Any]:
    try:
        header = json.loads(line)
        check_format(header["format"], FORMAT, path)
        settings = {"engine": "fmus", **header["settings"], "metrics": list(header["metrics"])}
        is_sound = (
            all(isinstance(settings[name], kind) for name, kind in _TYPES.items())
            and all(0 <= (settings[name] or 0) <= MAX_RUNS for name in ("runs", "samples"))
            and all(_is_sound(Axis(**axis)) for axis in settings["vary"])
        )
        if not is_sound:
            raise ValueError("a setting is damaged")
        return settings
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(
            f"{path}, line 1: these are not a sweep's settings. Delete it, or use another folder."
        ) from error


def _is_sound(axis: Axis) -> bool:
    numbers = [*(axis.values if axis.is_range else axis.numbers), *axis.distribution[1:]]
    return (
        isinstance(axis.key, str)
        and isinstance(axis.values, list)
        and isinstance(axis.unit, str | None)
        and all(map(math.isfinite, numbers))
        and (len(axis.values) == 2 if axis.is_range else not axis.unit or len(axis.numbers) == len(axis.values))
        and (not axis.truncated or axis.truncated.spread > 0)
    )


def _is_point(entries: list[Any], axes: list[dict[str, Any]]) -> bool:
    """It has a number for each range, and a position in each list."""
    pairs = zip(entries, axes, strict=True)
    return all(math.isfinite(x) if axis.get("is_range") else x in range(len(axis["values"])) for x, axis in pairs)


def _record(line: str, settings: Mapping[str, Any]) -> Record | None:
    try:
        record = Record(*json.loads(line))
        metrics = dict(zip(settings["metrics"], record.metrics, strict=True))
        if type(record.run) is not int or record.run not in range(settings["runs"]):
            return None
        if not _is_point(record.point, settings["vary"]) or metrics.get(COUNTED_METRIC) in (math.inf, -math.inf):
            return None
        if not all(metric.can_be(metrics.get(name)) for name, metric in METRICS.items()):
            return None
        if not all(isinstance(text, str) for text in (record.status, *record.warnings, *record.marks)):
            return None
        return record._replace(metrics=[metrics.get(name) for name in METRICS], marks=tuple(record.marks))
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None


@contextmanager
def open_journal(folder: Path, settings: dict[str, Any]) -> Iterator[tuple[Records, Callable[[Records], None]]]:
    """The records so far, and a function that writes more. Meanwhile no other sweep can use the folder."""
    path = folder / NAME
    with ExitStack() as stack:
        with _writing(path):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(folder / LOCK, blocking=False))
            except Timeout as error:
                raise InputError(f"Another sweep is running in {folder}. Wait for it, or change --out.") from error
            if not path.exists() or not path.stat().st_size:
                header = {"format": FORMAT, "metrics": list(METRICS), "settings": settings}
                write_files(folder, {NAME: json.dumps(header) + "\n"})
            stored, records = read_journal(folder)
            _check_metrics(stored["metrics"], path)
            _check_same(stored, settings, path)
            stream = stack.enter_context(path.open("a+b", buffering=0))
            stream.seek(-1, os.SEEK_END)
            if stream.read(1) != b"\n":  # a torn line must not spoil the next
                stream.write(b"\n")
        synced = time.monotonic()

        def append(finished: Records) -> None:
            nonlocal synced
            with _writing(path):
                unwritten = memoryview(_lines(finished).encode())
                while unwritten:  # an unbuffered write may take only a part
                    unwritten = unwritten[stream.write(unwritten) :]
                if time.monotonic() - synced > SYNC_INTERVAL:
                    os.fsync(stream.fileno())
                    synced = time.monotonic()

        yield records, append


def _lines(records: Records) -> str:
    """Each record as a JSON array."""
    entries = zip(records.points.T, records.is_whole, strict=True)
    points = zip(*(texts_of(column, whole_text if is_whole else repr) for column, is_whole in entries), strict=True)
    metrics = zip(*records.metric_texts("null", json.dumps), strict=True)
    said = records.said.tolist()
    texts = {each: [json.dumps(part, separators=(",", ":")) for part in records.remarks[each]] for each in set(said)}
    remarks = (texts[each] for each in said)
    rows = zip(records.runs.tolist(), map(",".join, points), map(",".join, metrics), remarks, strict=True)
    return "".join(
        f"[{run},[{point}],{status},[{figures}],{warnings},{marks}]\n"
        for run, point, figures, (status, warnings, marks) in rows
    )


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BrakebenchError(
            f"Cannot write to {path}: {error.strerror or error}. Make room; the same command then resumes."
        ) from error


def _check_metrics(stored: list[str], path: Path) -> None:
    if stored != list(METRICS):
        raise InputError(
            f"{path.parent} holds a sweep from another version of brakebench, which measured its metrics differently, "
            "so it cannot be resumed. Nothing was changed, and load_sweep still opens its finished runs. "
            f"Choose another folder, or delete {path} to start again."
        )


def _check_same(stored: Mapping[str, Any], settings: Mapping[str, Any], path: Path) -> None:
    for name, now in settings.items():
        if (before := stored.get(name)) == now:
            continue
        what = f"{name} was {before}, and is now {now}"
        if name == "vary":
            what = "the varied keys or their values differ"
        elif isinstance(before, dict) and isinstance(now, dict):
            keys = ", ".join(key for key in before | now if before.get(key) != now.get(key))
            what = f"the content of {keys} has changed" if name == "files" else f"the value of {keys} differs"
        raise InputError(
            f"{path.parent} holds a sweep with different settings: {what}. Nothing was changed. "
            f"Choose another folder with --out, or delete {path} to start again."
        )
