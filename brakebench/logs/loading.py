"""Opens a log of any format."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from .._support.file_state import file_hash
from ..errors import BrakebenchError, InputError, collected_warnings, warn
from .arrays import read_mat, read_parquet
from .can_frames import read_can
from .cleaning import clean_channels
from .csv_log import file_of_units, read_csv_log
from .log import MAX_LOG_BYTES, Group, Log
from .mdf import read_mdf
from .vbox import read_vbox

READERS: dict[str, Callable[[Path], list[Group]]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_csv_log),
    ".vbo": read_vbox,
    ".mat": read_mat,
    ".parquet": read_parquet,
}
READERS_OF_FRAMES: dict[str, Callable[[Path, Path | None], list[Group]]] = {
    **dict.fromkeys((".mf4", ".mdf"), read_mdf),
    **dict.fromkeys((".asc", ".blf", ".log", ".trc"), read_can),
}
SUFFIXES = (*READERS, *READERS_OF_FRAMES)


def load_log(path: str | os.PathLike[str], dbc: str | os.PathLike[str] | None = None) -> Log:
    """The channels of a measured log. A CAN log needs the `dbc` file that describes its frames.

    The latest logs are remembered by their content, so loading one again costs little, and gives the same warnings.
    """
    path, database = Path(path), None if dbc is None else Path(dbc)
    check_file(path)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: is not a kind of log that is read. Its name must end in {', '.join(SUFFIXES)}.")
    if database:
        check_file(database)
        if path.suffix.lower() in READERS:
            raise InputError(f"{path}: is not a CAN log, so it takes no DBC file. Leave that out.")
    with collected_warnings() as given:
        log = _load(path, database, tuple(file_hash(file) for file in (path, file_of_units(path), database) if file))
    for message in log.warnings[len(given) :]:
        warn(message)
    return log


def check_file(path: Path) -> None:
    if not os.path.isfile(path):  # noqa: PTH113, since Path.is_file raises for a name that is too long
        raise InputError(f"{path}: cannot be read, since there is no such file. Check the path.")
    if path.stat().st_size > MAX_LOG_BYTES:
        raise InputError(f"{path}: is larger than the limit of {MAX_LOG_BYTES >> 30} GiB. Export a part of it.")


@lru_cache(maxsize=16)
def _load(path: Path, dbc: Path | None, _contents: tuple[str, ...]) -> Log:
    try:
        # What overflows is not finite, and cleaning reports that.
        with collected_warnings() as found, np.errstate(over="ignore", invalid="ignore"):
            suffix = path.suffix.lower()
            groups = READERS[suffix](path) if suffix in READERS else READERS_OF_FRAMES[suffix](path, dbc)
            channels = clean_channels(path, groups)
    except BrakebenchError:
        raise
    except MemoryError as error:
        raise BrakebenchError(f"{path}: does not fit into this machine's memory. Export a part of it.") from error
    except Exception as error:  # each library has its own kinds
        cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)[:200]
        raise InputError(
            f"{path}: cannot be read ({cause}). See that it is whole, and has the right suffix."
        ) from error
    return Log(path, channels, found)
