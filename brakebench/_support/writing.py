"""Writes a command's files so that nothing half-written replaces an earlier result."""

import errno
import os
import re
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from ..errors import BrakebenchError, InputError
from .scratch import probe_writable, scratch_folder

Content = bytes | str | Iterable[str]  # long text may come in pieces


def check_folder(folder: Path) -> None:
    """Refuse, before any work is done, a folder that cannot be written to."""
    try:
        existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
        if not existing.is_dir():
            raise InputError(f"Cannot write to {folder}: {existing} is not a folder. Give a folder with --out.")
        if any(len(name) > 255 for name in folder.parts):
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))
        probe_writable(existing)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot write to {folder} ({cause}). Choose another folder with --out.") from error


def is_users_own(path: Path, mark: bytes) -> bool:
    """Whether a file is there that we did not write. Ours match the pattern `mark` in their first mebibyte."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            start = stream.read(1024**2)
    except OSError:
        return os.path.lexists(path)
    return bool(start.strip()) and not re.search(mark, start, re.MULTILINE)


def write_files(folder: Path, files: Mapping[str, Content]) -> None:
    """Write every file in full beside its place, and only then move them all in, or none. Text is UTF-8."""
    target = folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder, ".writing-") as scratch:
            new, earlier = scratch / "new", scratch / "earlier"
            for inner, root in product({Path(name).parent for name in files}, (new, earlier, folder)):
                (root / inner).mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                if (target := folder / name).is_dir():
                    raise IsADirectoryError(errno.EISDIR, "it is a folder")
                _write(new / name, content)
            # Earlier files go first, so that not even a kill leaves files of two results side by side.
            moves = [(folder / name, earlier / name) for name in files if len(files) > 1 and (folder / name).exists()]
            target = folder
            _move_all([*moves, *((new / name, folder / name) for name in files)])
    except OSError as error:
        named = [Path(name) for name in (error.filename, error.filename2) if isinstance(name, str | Path)]
        target = next((path for path in named if path.parent == folder and path.name in files), target)
        raise BrakebenchError(
            f"Cannot write to {target}: {error.strerror or error}. "
            "Make room, close the file if another program has it open, or choose another folder."
        ) from error


def _write(path: Path, content: Content) -> None:
    with path.open("wb") as stream:
        for piece in [content] if isinstance(content, str | bytes) else content:
            stream.write(piece.encode(errors="replace") if isinstance(piece, str) else piece)
        stream.flush()
        os.fsync(stream.fileno())


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """If one move fails, as it does on Windows for a file that a spreadsheet has open, the others are undone."""
    with _uninterrupted():
        for done, (source, target) in enumerate(moves):
            try:
                source.replace(target)
            except OSError:
                for origin, moved in reversed(moves[:done]):
                    moved.replace(origin)
                raise


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C, and a request to end, wait until the block is over."""
    waiting: list[int] = []
    held = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {
        kind: signal.signal(kind, lambda number, _frame: waiting.append(number))
        for kind in held
        if signal.getsignal(kind) is not None  # a handler that was set from C could not be put back
    }
    try:
        yield
    finally:
        for kind, handler in handlers.items():
            signal.signal(kind, handler)
        for number in waiting:
            signal.raise_signal(number)
