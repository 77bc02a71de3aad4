"""Tells which entries of a cache are in use, by any process.

Each entry stands for a range of bytes in one empty file. A process locks the range of each entry that it uses, and the
system frees its locks when it ends, however it ends.
"""

import os
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LOCK_FILE = ".brakebench.lock"
RANGE = 2**20  # bytes for each entry

_descriptors: dict[Path, int] = {}  # one for each cache, since closing any would free all our locks on that file
_held: set[Path] = set()  # the system's locks do not keep a process from its own entries
_one_thread = threading.Lock()

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int, start: int, how: str) -> None:
        """`msvcrt` has no shared locks, so each user locks a byte of its own within the range."""
        offset, length = (os.getpid() // 4 % RANGE, 1) if how == "share" else (0, RANGE)
        os.lseek(descriptor, start + offset, os.SEEK_SET)
        modes = {"share": msvcrt.LK_LOCK, "take": msvcrt.LK_NBLCK, "free": msvcrt.LK_UNLCK}
        msvcrt.locking(descriptor, modes[how], length)

else:
    import fcntl

    def _lock(descriptor: int, start: int, how: str) -> None:
        modes = {"share": fcntl.LOCK_SH, "take": fcntl.LOCK_EX | fcntl.LOCK_NB, "free": fcntl.LOCK_UN}
        fcntl.lockf(descriptor, modes[how], RANGE, start)


def _descriptor(cache: Path) -> int:
    if cache in _descriptors and not os.fstat(_descriptors[cache]).st_nlink:  # the cache was deleted meanwhile
        os.close(_descriptors.pop(cache))
        _held.difference_update([entry for entry in _held if entry.parent == cache])
    if cache not in _descriptors:
        cache.mkdir(parents=True, exist_ok=True)
        try:
            _descriptors[cache] = os.open(cache / LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o666)
        except PermissionError:  # another user's, in a team's cache
            _descriptors[cache] = os.open(cache / LOCK_FILE, os.O_RDONLY)
    return _descriptors[cache]


def _start(entry: Path) -> int:
    return zlib.crc32(os.fsencode(entry.name)) * RANGE


def hold(entry: Path) -> None:
    """Keep an entry from being removed until this process ends. Where locks do not work, nothing is ever removed."""
    with _one_thread, suppress(OSError):
        descriptor = _descriptor(entry.parent)
        if entry not in _held:
            _held.add(entry)
            _lock(descriptor, _start(entry), "share")


@contextmanager
def unused(entry: Path) -> Iterator[None]:
    """Nobody can begin to use the entry within this block. Raises an `OSError` if it is in use."""
    with _one_thread:
        descriptor = _descriptor(entry.parent)
        if entry in _held:
            raise BlockingIOError
        _lock(descriptor, _start(entry), "take")
        try:
            yield
        finally:
            _lock(descriptor, _start(entry), "free")
