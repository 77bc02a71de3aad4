"""Cars that their caller steps, all at once."""

from ctypes import byref

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .compiled_car import Array, Batch, CompiledCar, Values
from .library import Entry, vectors


class Lanes:
    """A car stands still in time from the end of its run until it is reset."""

    def __init__(self, compiled: CompiledCar, count: int, max_time: float, hold: float, phases: int) -> None:
        self._compiled, self._count = compiled, count
        self._blocks = compiled.blocks(-(-count // compiled.lanes))
        self._results = compiled.results(count, phases)
        self._job = compiled.job(np.empty((0, 0)), self._results, max_time, hold)
        self._inputs = np.zeros((len(self._blocks) * compiled.lanes, len(compiled.input_positions)))
        self._outcome = self._results[:, -1, len(compiled.readings) :]

    @property
    def readings(self) -> Array:
        """The latest ones, with a line for each car: the signals, then the meter's outputs. This is a view."""
        return self._results[:, -1, : len(self._compiled.readings)]

    @property
    def is_over(self) -> NDArray[np.bool_]:
        """For each car, whether its run has ended or failed."""
        return self._outcome[:, Entry.STEP_COUNT] >= self._outcome[:, Entry.LAST_STEP]

    def reset(self, values: Values, cars: ArrayLike | None = None) -> None:
        """Start the cars of these numbers, or all, with these values of the parameters that vary."""
        chosen = np.arange(self._count, dtype=np.int64)[slice(None) if cars is None else np.asarray(cars, np.int64)]
        table = self._compiled.table(values, len(chosen))
        self._results[chosen] = np.nan
        self._job.values, self._job.rows = table.ctypes.data, len(chosen)
        self._compiled.runtime.reset(
            byref(self._compiled.structure), byref(self._job), self._blocks.ctypes.data, chosen.ctypes.data
        )

    def advance(self, steps: int, inputs: ArrayLike | None = None) -> None:
        """Take some steps. `inputs` has a line for each car, which is held meanwhile."""
        compiled, blocks = self._compiled, self._blocks
        if inputs is not None:
            self._inputs[: self._count] = inputs
            blocks[:, compiled.input_positions] = self._inputs.reshape(len(blocks), compiled.lanes, -1).swapaxes(1, 2)
        compiled.runtime.advance(byref(compiled.structure), byref(self._job), blocks.ctypes.data, len(blocks), steps)

    def play(self, inputs: Array, signals: int) -> Array:
        """Take a step for each line of `inputs`, and return the first `signals` readings after each.

        Both arrays are indexed by step, variable and car. The cars must fit into one vector.
        """
        compiled, (block,), (steps, count, _) = self._compiled, self._blocks, inputs.shape
        table, records = vectors(steps, count, compiled.lanes), vectors(steps, signals, compiled.lanes)
        table[..., : self._count], positions = inputs, np.array(compiled.input_positions, np.int64)
        compiled.runtime.play(
            *(byref(compiled.structure), byref(self._job), block.ctypes.data, steps),
            *(positions.ctypes.data, count, table.ctypes.data, signals, records.ctypes.data),
        )
        return records[..., : self._count]

    def batch(self, cars: ArrayLike | None = None) -> Batch:
        """What has come of the cars of these numbers, or of all, so far."""
        return self._compiled.batch(self._results if cars is None else self._results[np.asarray(cars, np.int64)])
