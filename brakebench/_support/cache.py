"""The per-user cache of built things. An entry is a folder named by its content, and is whole or absent."""

import atexit
import hashlib
import json
import marshal
import os
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from ..errors import BrakebenchWarning, BuildError, InputError, shown
from .cache_locks import hold, unused
from .scratch import probe_writable, scratch_folder

MANIFEST = "manifest.json"
DEFAULT_LIMIT = "2 GB"
TRIM_EVERY = 0.05  # of the limit: what a process may add before it measures the cache again

_DIGEST = "[0-9a-f]{32}"
_untrimmed: dict[Path, int] = {}  # the bytes that this process has added to each cache since it trimmed it


class CacheInfo(NamedTuple):
    """`size` and `limit` are in bytes. Files in the folder that are not brakebench's do not count."""

    folder: Path
    entries: int
    size: int
    limit: int


def digest(*parts: str | bytes) -> str:
    """A short hash of some content."""
    hashed = hashlib.sha256()
    for content in parts:
        encoded = content.encode(errors="surrogatepass") if isinstance(content, str) else content
        hashed.update(hashlib.sha256(encoded).digest())
    return hashed.hexdigest()[:32]


def root() -> Path:
    """The cache folder or, if that cannot be written to, one that lasts as long as this process."""
    return _writable(_wanted())


def _wanted() -> Path:
    """`BRAKEBENCH_CACHE`, or the platform's own place."""
    named = os.environ.get("BRAKEBENCH_CACHE")
    return Path(os.path.expanduser(named)) if named else _platforms_own()  # noqa: PTH111


@cache
def _platforms_own() -> Path:
    return user_cache_path("brakebench", appauthor=False)


@cache
def _writable(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe_writable(folder)
    except OSError as error:
        problem = f"Cannot write to the cache {folder} ({error.strerror})"
        remedy = "Set BRAKEBENCH_CACHE to a folder of yours."
        try:
            folder = Path(tempfile.mkdtemp(prefix="brakebench-"))
        except OSError:
            raise BuildError(f"{problem}, nor to a temporary folder. {remedy}") from error
        warnings.warn(f"{problem}, so what it lacks is built anew each time. {remedy}", BrakebenchWarning, stacklevel=2)
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder.resolve()


def _is_whole(folder: Path) -> bool:
    try:
        listed = json.loads((folder / MANIFEST).read_bytes())
        return bool(listed) and all(digest((folder / name).read_bytes()) == kept for name, kept in listed.items())
    except (OSError, ValueError, AttributeError):
        return False


def _drop_damaged_bytecode(folder: Path) -> None:
    """Python adds bytecode beside an entry's scripts, and fails on a cut-off file instead of compiling again."""
    for file in folder.glob(f"*/resources/**/*.{sys.implementation.cache_tag}.pyc"):
        try:
            marshal.loads(file.read_bytes()[16:])  # what follows the header of PEP 552
        except (OSError, EOFError, ValueError, TypeError):
            with suppress(OSError):
                file.unlink()


def entry(name: str, key: str, make: Callable[[Path], None]) -> Path:
    """The folder for a key. If it is missing or damaged, `make` fills a new one.

    The entry stays for as long as this process runs.
    """
    folder = root() / f"{name}-{key}"
    hold(folder)
    if _is_whole(folder):
        _drop_damaged_bytecode(folder)
        with suppress(OSError):
            os.utime(folder)  # the time of its last use
        return folder
    limit = _limit()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder.parent, "building-") as scratch:
            fresh = scratch / "fresh"
            fresh.mkdir()
            if _is_whole(read_only := _wanted() / folder.name):
                _copy(read_only, fresh)
            else:
                make(fresh)
            files = [file for file in fresh.rglob("*") if file.is_file()]
            listing = {file.relative_to(fresh).as_posix(): digest(file.read_bytes()) for file in files}
            (fresh / MANIFEST).write_text(json.dumps(listing), encoding="utf-8")
            _publish(fresh, folder, scratch / "damaged")
    except OSError as error:
        raise BuildError(
            f"Cannot write to the cache {folder.parent}: {error.strerror or error}. "
            "Make room there, or set BRAKEBENCH_CACHE to another folder."
        ) from error
    added = _untrimmed.get(folder.parent, limit) + _size(folder)
    _untrimmed[folder.parent] = added if added < TRIM_EVERY * limit else 0
    if added >= TRIM_EVERY * limit:
        _trim(folder.parent, limit)
    return folder


def _copy(source: Path, target: Path) -> None:
    """The listed files of an entry. The copies can be changed and removed, even if the originals cannot."""
    for name in json.loads((source / MANIFEST).read_bytes()):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)
        (target / name).chmod((source / name).stat().st_mode | 0o200)


def _publish(fresh: Path, folder: Path, discard: Path) -> None:
    try:
        if folder.exists() and not _is_whole(folder):
            folder.rename(discard)
        fresh.rename(folder)
    except OSError:
        if not _is_whole(folder):  # if it is, another process got there first, with the same content
            raise


def cache_info() -> CacheInfo:
    """Where the cache of compiled FMUs and kernels is, how much it holds, and how much it may hold."""
    folder = _wanted().resolve()
    sizes = _entries(folder)
    return CacheInfo(folder, len(sizes), sum(sizes.values()), _limit())


def clear_cache() -> CacheInfo:
    """Empty the cache, and tell what is left: the entries that a running process has used, this one included."""
    _trim(_wanted().resolve(), 0)
    return cache_info()


def _limit() -> int:
    text = os.environ.get("BRAKEBENCH_CACHE_LIMIT") or DEFAULT_LIMIT
    if not (match := re.fullmatch(r"(\d{1,12}(?:\.\d+)?) *([KMGT])(I?)B", text.strip().upper())):
        raise InputError(f"BRAKEBENCH_CACHE_LIMIT is {shown(text)}. Give a size, such as '500 MB' or '10 GB'.")
    return round(float(match[1]) * (1024 if match[3] else 1000) ** int(" KMGT".index(match[2])))


def _entries(cache: Path) -> dict[Path, int]:
    """The size of each entry, least recently used first. Only its name and its manifest show a folder to be ours."""
    found = []
    with suppress(OSError):
        for folder in cache.iterdir():
            with suppress(OSError, ValueError, AttributeError, TypeError, RecursionError):
                if re.fullmatch(f".+-{_DIGEST}", folder.name) and not folder.is_symlink():
                    hashes = json.loads((folder / MANIFEST).read_bytes()).values()
                    if hashes and all(re.fullmatch(_DIGEST, each) for each in hashes):
                        found.append((folder.stat().st_mtime_ns, folder, _size(folder)))
    return {folder: size for _, folder, size in sorted(found)}


def _size(folder: str | Path) -> int:
    with suppress(OSError), os.scandir(folder) as items:
        return sum(_size(item.path) if item.is_dir(follow_symlinks=False) else item.stat().st_size for item in items)
    return 0


def _trim(cache: Path, limit: int) -> None:
    """Remove entries until the rest fit the limit, or are all in use. Each is moved aside first, to go as a whole."""
    sizes = _entries(cache)
    if (excess := sum(sizes.values()) - limit) <= 0:
        return
    with suppress(OSError), scratch_folder(cache, "building-") as discarded:
        for folder, size in sizes.items():
            with suppress(OSError), unused(folder):
                folder.rename(discarded / folder.name)
                excess -= size
            if excess <= 0:
                break
