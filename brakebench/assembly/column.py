"""A number that differs from row to row, so that code which was written for one car works on many at once.

Arithmetic acts on all rows. A branch is taken together if the rows agree, and otherwise raises `Disagreement`, upon
which the caller tries each side apart. In a message a column leaves a gap, which `Gaps` fills in for each row.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from ..models.kit.layout import slots
from ..models.kit.operations import Traced, clip, interval, where

ROWS_FOR_EACH_VALUE = 8  # with fewer, it is as quick to take each row alone
_LOGICAL: dict[Any, Any] = {np.bitwise_and: np.logical_and, np.bitwise_or: np.logical_or, np.invert: np.logical_not}
# NumPy may round these differently, and a row must have the very numbers of its single run.
_AS_FOR_A_NUMBER: dict[Any, Any] = {
    np.power: math.pow, np.arctan: math.atan, np.arctan2: math.atan2,
    **{getattr(np, name): getattr(math, name) for name in ("sin", "cos", "tan", "tanh", "exp", "log")},
}  # fmt: skip


class Disagreement(BaseException):
    """The rows take different branches. It is no `Exception`, so that no handler of a model's faults takes it."""

    def __init__(self, holds: NDArray[np.bool_]) -> None:
        self.holds = holds


class NeedsNumbers(BaseException):
    """Something works only on plain numbers, so each row must be taken alone."""


class Gaps:
    """The columns that have been written into messages, each with its format."""

    def __init__(self) -> None:
        self._filling: dict[tuple[bytes, str], int] = {}

    def gap(self, values: NDArray[np.float64], form: str) -> str:
        return f"\0{self._filling.setdefault((values.tobytes(), form), len(self._filling))}\0"

    def filled(self, message: str, count: int) -> list[str]:
        """The message of each row."""
        parts: list[list[str]] = []
        for position, part in enumerate(re.split(r"\0(\d+)\0", message)):
            if position % 2:
                values, form = list(self._filling)[int(part)]
                parts.append([format(value, form) for value in np.frombuffer(values).tolist()])
            else:
                parts.append([part] * count)
        return list(map("".join, zip(*parts, strict=True)))


class Column(NDArrayOperatorsMixin, Traced):
    """A value for each row. Truth is 1 or 0, as in a traced model."""

    def __init__(self, values: Any, gaps: Gaps) -> None:
        self.values, self.gaps = np.asarray(values, float), gaps

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **_options: Any) -> "Column":
        # `out` is ignored, so that += makes a new value, as it does of a number.
        arrays = [each.values if type(each) is Column else each for each in operands]
        if method != "__call__" or (np.ndarray in map(type, operands) and _has_array(operands)):
            raise NeedsNumbers
        if function := _AS_FOR_A_NUMBER.get(ufunc):
            try:
                return Column(np.frompyfunc(function, len(arrays), 1)(*arrays), self.gaps)
            except (ValueError, OverflowError) as error:
                raise NeedsNumbers from error
        return Column(_LOGICAL.get(ufunc, ufunc)(*arrays), self.gaps)

    def __array_function__(self, function: Any, _types: Any, operands: Any, options: Any) -> Any:
        if options or function not in (np.where, np.clip):
            raise NeedsNumbers
        return clip(*operands) if function is np.clip else Column(np.where(*map(plain, operands)), self.gaps)

    def __bool__(self) -> bool:
        holds = self.values != 0
        if holds.any() != holds.all():
            raise Disagreement(holds)
        return bool(holds[0])

    def __float__(self) -> float:
        """Rows that have only a few values part by them."""
        distinct = np.unique(self.values)
        if len(distinct) == 1:
            return float(distinct[0])
        if len(distinct) * ROWS_FOR_EACH_VALUE > len(self.values) or np.isnan(distinct[-1]):
            raise NeedsNumbers
        raise Disagreement(self.values < distinct[len(distinct) // 2])

    def __int__(self) -> int:
        return int(float(self))

    __index__ = __int__

    def __round__(self, digits: Any = None) -> Any:
        return round(float(self), digits)

    def __hash__(self) -> int:
        return id(self)

    def __format__(self, form: str) -> str:
        if not form:
            raise NeedsNumbers
        return self.gaps.gap(self.values, form)

    def interval(self, x: Any, count: Any, columns: Sequence[Sequence[Any]]) -> list[tuple[Any, Any]]:
        if any(isinstance(entry, Column) for column in ((count,), *columns) for entry in column):
            raise NeedsNumbers
        return [(Column(low, self.gaps), Column(high, self.gaps)) for low, high in interval(plain(x), count, *columns)]

    def apply_if(self, function: Callable[[Any], Any], x: Any) -> Any:
        return where(self, function(x), 0.0) if self.values.any() else 0.0

    def run_if(self, model: Any, action: Callable[[], None]) -> None:
        if not self.values.any():
            return
        before = [(slot, slot.get(model)) for slot in slots(type(model)).values()]
        action()
        for slot, value in before:
            if (new := slot.get(model)) is not value:
                slot.set(model, where(self, new, value))


def _has_array(operands: Sequence[Any]) -> bool:
    return any(isinstance(each, np.ndarray) and each.ndim for each in operands)


def plain(value: Any) -> Any:
    """A column's array, or any other value as it is."""
    return value.values if isinstance(value, Column) else value
