"""Signals in users' binary formats. Each file also holds a text about the run, and the signals' units."""

import io
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.extras import import_extra
from ..errors import InputError, shown, suggestion
from ..logs.mdf import is_whole_mdf
from ..master.recording import Recording
from ..master.running import MAX_RECORDED_VALUES

Columns = dict[str, NDArray[np.float64]]
Labels = Mapping[str, Sequence[str]]  # the texts of a table's columns of text, which hold positions among them
ABOUT = "brakebench"  # the name under which a file holds its text
MATLAB_NAME_LENGTH = 63
MDF_TIME, MDF_INDEX = 1, 4  # what a master channel counts: MDF's cn_sync_type


class Format(NamedTuple):
    write: Callable[[Recording, str, Labels], bytes]
    read: Callable[[Path], tuple[Columns, str]]
    library: str = ""  # from the extra `formats`


def check_file_format(name: str) -> str:
    """The suffix of a format that is given by name. Its library must be installed, so that no work is done in vain."""
    names = [suffix[1:] for suffix in (".csv", *FORMATS)]
    if name not in names:
        raise InputError(f"There is no format {shown(name)}. {suggestion(str(name), names)}")
    if name != "csv" and (library := FORMATS[f".{name}"].library):
        import_extra(library, "formats")
    return f".{name}"


def check_size(path: Path, values: int) -> None:
    """A small file may unpack to any size, so its stated size is judged first."""
    if values > MAX_RECORDED_VALUES:
        raise InputError(f"{path}: holds more than the limit of {MAX_RECORDED_VALUES:.0e} values for a result.")


def not_a_result(path: Path, sign: str) -> InputError:
    """The refusal of a file that another program wrote."""
    return InputError(
        f"{path}: is no brakebench result, since {sign}. load_result reads only what brakebench stored. "
        "Read other files with bb.load_log."
    )


def _matlab_names(names: Iterable[str]) -> dict[str, str]:
    """Each signal's name, by a name that MATLAB accepts: `controller.v_ref` is stored as `controller_v_ref`."""
    signals: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"\W", "_", name, flags=re.ASCII))
        variable, count = stem[:MATLAB_NAME_LENGTH], 1
        while variable in signals or variable in ("units", "names", "labels", ABOUT):
            count += 1
            variable = f"{stem[: MATLAB_NAME_LENGTH - len(f'_{count}')]}_{count}"
        signals[variable] = name
    return signals


def _write_mat(recording: Recording, about: str, labels: Labels) -> bytes:
    from scipy.io import savemat

    buffer, names = io.BytesIO(), _matlab_names(recording)
    columns = {variable: recording[name] for variable, name in names.items()}
    units = {variable: recording.units[name] for variable, name in names.items()}
    content: dict[str, Any] = {**columns, "units": units, "names": names, ABOUT: about}
    for variable, name in names.items():
        if name in labels:  # a cell for each row would take minutes to write for a large sweep
            content[variable] = content[variable] + 1  # MATLAB counts from 1
            content.setdefault("labels", {})[variable] = np.array(labels[name], object)
    savemat(buffer, content, long_field_names=True, oned_as="column")
    return buffer.getvalue()


def _read_mat(path: Path) -> tuple[Columns, str]:
    from scipy.io import loadmat, whosmat

    try:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
    except NotImplementedError as error:
        raise not_a_result(path, "it is in MATLAB's format 7.3") from error
    if ABOUT not in shapes:
        raise not_a_result(path, f"it has no variable '{ABOUT}' (unless it is cut off)")
    check_size(path, sum(map(math.prod, shapes.values())))
    content = loadmat(path)
    variables = content["units"].dtype.names
    names = [str(name[0]) for name in content["names"].item()] if "names" in content else variables  # not in format 1
    columns = {name: content[variable].ravel() for name, variable in zip(names, variables, strict=True)}
    return columns, str(content[ABOUT][0])


def _write_parquet(recording: Recording, about: str, labels: Labels) -> bytes:
    arrow, parquet = import_extra("pyarrow", "formats"), import_extra("pyarrow.parquet", "formats")
    columns = {name: arrow.array(column, arrow.float64()) for name, column in recording.items()}
    for name, texts in labels.items():
        columns[name] = arrow.DictionaryArray.from_arrays(recording[name].astype(np.int32), texts)
    fields = [arrow.field(name, columns[name].type, metadata={"unit": recording.units[name]}) for name in recording]
    buffer = io.BytesIO()
    parquet.write_table(arrow.table(columns, schema=arrow.schema(fields, {ABOUT: about})), buffer)
    return buffer.getvalue()


def _read_parquet(path: Path) -> tuple[Columns, str]:
    with path.open("rb") as stream:
        file = import_extra("pyarrow.parquet", "formats").ParquetFile(stream)
        if (about := (file.schema_arrow.metadata or {}).get(ABOUT.encode())) is None:
            raise not_a_result(path, f"its metadata have no entry '{ABOUT}'")
        check_size(path, file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
    return {name: table[name].to_numpy() for name in table.column_names}, about.decode()


def _write_mdf(recording: Recording, about: str, labels: Labels) -> bytes:
    asammdf, buffer = import_extra("asammdf", "formats"), io.BytesIO()
    master = ("time", MDF_TIME) if "time" in recording else (next(iter(recording)), MDF_INDEX)
    axis = np.ascontiguousarray(recording[master[0]])
    signals = [
        asammdf.Signal(
            np.ascontiguousarray(column), axis, name=name, unit=recording.units[name], master_metadata=master,
            conversion=_value_to_text(labels[name]) if name in labels else None,
        )
        for name, column in recording.items()
        if name != master[0]
    ]  # fmt: skip
    with asammdf.MDF(version="4.10") as file:
        file.append(signals, acq_name=ABOUT, comment=about, common_timebase=True)
        file.save(buffer)
    return buffer.getvalue()


def _value_to_text(texts: Sequence[str]) -> dict[str, Any]:
    values = {f"val_{place}": place for place in range(len(texts))}
    return {**values, **{f"text_{place}": text.encode() for place, text in enumerate(texts)}}


def _read_mdf(path: Path) -> tuple[Columns, str]:
    if not is_whole_mdf(path):
        raise ValueError("it is cut off")
    with import_extra("asammdf", "formats").MDF(path) as file:
        if not file.groups or "format_version" not in file.groups[0].channel_group.comment:
            raise not_a_result(path, "its first channel group does not describe a run")
        check_size(path, sum(group.channel_group.cycles_nr * len(group.channels) for group in file.groups))
        signals = list(file.iter_channels())
        columns = {"time": signals[0].timestamps, **{signal.name: signal.samples for signal in signals}}
        return columns, file.groups[0].channel_group.comment


FORMATS = {
    ".mat": Format(_write_mat, _read_mat),
    ".parquet": Format(_write_parquet, _read_parquet, "pyarrow"),
    ".mf4": Format(_write_mdf, _read_mdf, "asammdf"),
}
