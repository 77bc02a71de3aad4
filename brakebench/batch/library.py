"""What Python and `runtime.c` agree on: the operations, the first entries of a block, and the C structures."""

import ctypes
from ctypes import c_int64, c_void_p
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .instruction_sets import for_instruction_set, load

# The number of operands of each operation. vectors.h has the simple ones, and elementary.h the others.
ELEMENTARY = {"sin": 1, "cos": 1, "tan": 1, "arctan": 1, "arctan2": 2, "exp": 1, "log": 1, "tanh": 1, "power": 2}
CONDITIONS = dict.fromkeys(("less", "less_equal", "equal", "not_equal", "both", "either"), 2)
SIMPLE = {
    **dict.fromkeys(("add", "subtract", "multiply", "divide", "maximum", "minimum"), 2),
    **dict.fromkeys(("negative", "absolute", "floor", "sqrt", "copy"), 1),
    "where": 3,
    **CONDITIONS,
}
CODES = {name: code for code, name in enumerate([*ELEMENTARY, *SIMPLE])}


class Entry(IntEnum):
    """The first entries of a block. Those before `ROW` are the outcome, which is kept with the readings."""

    STEP_COUNT = 0
    LAST_STEP = 1  # the count at which the run is over
    ENDS_LEFT = 2  # phases, or the one stop, that have not yet ended
    NOT_FINITE = 3  # 0 while all that the models exchange is finite
    UNMET = 4  # the number, from 1, of the first requirement that the parameters do not meet
    ROW = 5  # −1 in a free lane
    PAUSE = 6  # a count at which the caller wants the readings
    HAS_ENDED = 7  # 1 in a step that ends a phase or the stop
    IS_READ = 8  # 1 in a step that has brought the readings up to date
    FIRST_READING = 9


OUTCOME_SIZE = int(Entry.ROW)


class KernelStructure(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("step", "numbers")),
        *(("settle", c_void_p), ("settle_count", c_int64), ("start", c_void_p), ("start_count", c_int64)),
        ("guesses", c_void_p),
        *((name, c_int64) for name in ("block_size", "parameters", "coupled", "readings", "period")),
    )


class JobStructure(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("registers", "values", "results")),
        *((name, c_int64) for name in ("rows", "phases", "last_step", "hold", "next_row")),
    )


def runtime_source(instruction_set: str) -> bytes:
    simple = (f"X({name}, v_{name}({', '.join('abc'[:count])}))" for name, count in SIMPLE.items())
    parts = [
        f"#define SIMPLE_OPERATIONS(X) {' '.join(simple)}",
        f"#define ELEMENTARY_FUNCTIONS {', '.join(f'{name}_of_list' for name in ELEMENTARY)}",
        f"enum {{ {', '.join(f'OPERATION_{name}' for name in CODES)} }};",
        f"enum {{ {', '.join(entry.name for entry in Entry)}, OUTCOME_SIZE = {OUTCOME_SIZE} }};",
        *(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("elementary.h", "runtime.c")),
    ]
    return for_instruction_set(instruction_set, "\n".join(parts))


@cache
def runtime(instruction_set: str) -> ctypes.CDLL:
    """The compiled `runtime.c`. Its functions release the global interpreter lock."""
    library = load(runtime_source(instruction_set))
    library.evaluate.argtypes = c_void_p, c_int64, c_void_p
    library.run.argtypes = c_void_p, c_void_p, c_void_p, c_int64
    library.reset.argtypes = c_void_p, c_void_p, c_void_p, c_void_p
    library.advance.argtypes = c_void_p, c_void_p, c_void_p, c_int64, c_int64
    library.play.argtypes = c_void_p, c_void_p, c_void_p, c_int64, c_void_p, c_int64, c_void_p, c_int64, c_void_p
    return library


def vectors(*shape: int) -> NDArray[np.float64]:
    """An array of zeros that begins at a cache line, so that no vector in it lies across two."""
    size = int(np.prod(shape))
    spare = np.zeros(size + 8)
    first = -spare.ctypes.data % 64 // 8
    return spare[first : first + size].reshape(shape)
