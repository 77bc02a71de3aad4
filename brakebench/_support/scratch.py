"""Folders for work in progress, beside the place that the work is meant for.

`tempfile` does not serve here. On Windows it retries without end in a folder that it may not write to, and what is made
in its folders stays private to the user after it is moved out, say to a team's share.
"""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

ABANDONED_AFTER = 24 * 3600  # s


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A new folder that is removed afterwards. So are those that killed processes left there long ago."""
    for other in parent.glob(f"{prefix}{'[0-9a-f]' * 12}.tmp"):  # only what `_new_name` gives
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > ABANDONED_AFTER:
                shutil.rmtree(other)
    folder = _new_name(parent, prefix)
    try:
        folder.mkdir()
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def probe_writable(folder: Path) -> None:
    """Raise an `OSError` if no file can be made in a folder."""
    file = _new_name(folder, ".probe-")
    try:
        file.touch()
    finally:
        with suppress(OSError):
            file.unlink()


def _new_name(parent: Path, prefix: str) -> Path:
    return parent / f"{prefix}{secrets.token_hex(6)}.tmp"
