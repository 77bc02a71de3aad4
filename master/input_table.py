"""A participant whose outputs are given as tables over time, such as a test input or a measured log."""

import ctypes
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from .compiled import compiled
from .fmi.instance import address
from .operations import Access, Action, DataType, Experiment
from .slave import OK, Instance, Port, Slave

SOURCE = Path(__file__).with_suffix(".c")
SAME_INSTANT = 1e-12  # a row whose time is later by this share, which is rounding, is due; the C file has it too
_C_FUNCTIONS = {"fmi2DoStep": "table_step", "fmi2GetReal": "table_get_doubles"}


class Column(NamedTuple):
    """Values at times that never go back. A time that is given twice is a step, and has the later value.

    Between the times a Real is linear, unless it is `held`, and the other types are held. Before the first time and
    after the last, the nearest value holds.
    """

    times: ArrayLike
    values: ArrayLike
    unit: str = ""
    held: bool = False
    type: str = "Real"  # or Integer, Boolean or Enumeration


class _Samples(NamedTuple):
    times: NDArray[np.float64]
    values: NDArray[np.float64]
    is_held: bool

    def at(self, time: float) -> float:
        times, values = self.times, self.values
        row = max(int(times.searchsorted(time + SAME_INSTANT * abs(time), "right")) - 1, 0)
        if self.is_held or row + 1 == len(times) or time <= times[row]:
            return float(values[row])
        share = (time - times[row]) / (times[row + 1] - times[row])
        return float(values[row] + share * (values[row + 1] - values[row]))


def values_at(times: NDArray[np.float64], values: NDArray[np.float64], at: NDArray[np.float64]) -> NDArray[np.float64]:
    """What a linear column shows at many communication points."""
    row = np.maximum(times.searchsorted(at + SAME_INSTANT * np.abs(at), "right") - 1, 0)
    after = np.where(at <= times[row], row, np.minimum(row + 1, len(times) - 1))
    share = (at - times[row]) / np.where(after > row, times[after] - times[row], 1.0)
    found: NDArray[np.float64] = values[row] + share * (values[after] - values[row])
    return found


class InputTable(Slave):
    """Has an output for each column. Its value at a communication point is the column's at that time.

    In a step from t to t + h, a component that was added before the table therefore holds the value at t, as FMI
    intends, and so does every component in Jacobi order. In Gauss-Seidel order, one that was added after it holds the
    value at t + h. During initialisation all see the value at the start time.
    """

    needs_python = True  # it runs in either loop, and is no reason to compile the C loop
    varies_step = True
    can_reset = True

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self.ports = _ports(columns)
        self.samples: list[_Samples] = []
        self.replace(columns)

    def replace(self, columns: Mapping[str, Column]) -> None:
        """Take new data for the same outputs. A simulation that is open uses them from its next restart on."""
        if {name: (port.unit, port.type) for name, port in self.ports.items()} != {
            name: (column.unit, column.type) for name, column in columns.items()
        }:
            raise InputError("New data for an input table must have the same columns, units and types.")
        self.samples = [_checked(name, columns[name]) for name in self.ports]

    def instantiate(self, name: str) -> Instance:
        return _TableInstance(name, self)


def _ports(columns: Mapping[str, Column]) -> dict[str, Port]:
    """Every type is passed as a double, as the master holds it."""
    return {
        name: Port(
            name,
            reference,
            column.type,
            "output",
            column.unit,
            variability="discrete" if column.held or column.type != "Real" else "continuous",
            declared_type=DataType.FLOAT64,
        )
        for reference, (name, column) in enumerate(columns.items())
    }


def _checked(name: str, column: Column) -> _Samples:
    """A copy of a column's data, which the caller cannot change under a running loop."""
    about = f"The column '{name}'"
    if column.type not in ("Real", "Integer", "Boolean", "Enumeration"):
        raise InputError(f"{about} must be Real, Integer, Boolean or Enumeration, not {column.type}.")
    try:
        times, values = np.array(column.times, np.float64), np.array(column.values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{about} must hold numbers.") from error
    if times.ndim != 1 or times.shape != values.shape or not times.size:
        raise InputError(f"{about} needs at least one value, and one time for each value.")
    if not np.isfinite(times).all():
        raise InputError(f"{about} has a value whose time is missing or not finite. Give each value a time.")
    if (back := np.flatnonzero(np.diff(times) < 0)).size:
        raise InputError(f"{about} goes back in time, from {times[back[0]]} to {times[back[0] + 1]} s. Sort its rows.")
    fits, wanted = np.isfinite(values), "a finite number"
    if column.type == "Boolean":
        fits, wanted = (values == 0) | (values == 1), "0 or 1"
    elif column.type != "Real":
        fits, wanted = fits & (values == np.floor(values)), "a whole number"
    if not fits.all():
        raise InputError(f"{about} is {values[fits.argmin()]:g} at {times[fits.argmin()]:g} s, and must be {wanted}.")
    return _Samples(times, values, column.held or column.type != "Real")


class _State(ctypes.Structure):
    """The `Table` of the C file. Both loops keep the time here, since a run in C may take its last step in Python."""

    _fields_ = (("time", ctypes.c_double), ("columns", ctypes.c_void_p))


class _TableInstance(Instance):
    def __init__(self, name: str, table: InputTable) -> None:
        super().__init__(name)
        self._table, self._state = table, _State()
        self._begin(0.0)

    def _begin(self, time: float) -> None:
        self._samples = self._table.samples
        rows = [(address(each.times), address(each.values), len(each.times), each.is_held, 0) for each in self._samples]
        self._columns = np.array(rows, np.uint64)  # each a `Column` of the C file
        self._state.time, self._state.columns = time, address(self._columns)

    def perform(self, action: Action, experiment: Experiment) -> int:
        if action is Action.SET_UP:
            self._begin(experiment.start_time)
        return OK

    def step(self, time: float, duration: float) -> int:
        self._state.time = time + duration
        return OK

    def accessor(self, access: Access, references: NDArray[Any], values: NDArray[Any]) -> Callable[[], int]:
        positions = references.tolist()

        def get() -> int:
            values[:] = [self._samples[position].at(self._state.time) for position in positions]
            return OK

        return get

    def addresses(self, function: str) -> tuple[int, int] | None:
        if function not in _C_FUNCTIONS:
            return None
        pointer = ctypes.cast(compiled(SOURCE)[_C_FUNCTIONS[function]], ctypes.c_void_p)
        return pointer.value or 0, ctypes.addressof(self._state)
