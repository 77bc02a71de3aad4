"""A traced car, compiled and loaded, and the calls that hand it to `runtime.c`."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..car.car import Car
from ..errors import InputError
from ..master.clock import Clock, steps_in
from .instruction_sets import INSTRUCTION_SETS, for_instruction_set, instruction_set, load
from .kernel_code import kernel_code
from .library import OUTCOME_SIZE, Entry, JobStructure, KernelStructure, runtime, vectors
from .tracing import Parameter, check_traceable

Array = NDArray[np.float64]
Values = Mapping[Parameter, ArrayLike]


@dataclass(frozen=True)
class Batch:
    """What came of some rows. Each array has an element for each row."""

    readings: dict[str, Array]  # at the end of the run; NaN in a row that has failed
    end_time: Array
    diverged: NDArray[np.bool_]  # whether the row has failed
    has_ended: NDArray[np.bool_]  # whether the stop, or the last phase, ended in time
    refusals: dict[int, str]  # why a row failed, if the reason is that its parameters do not fit one another
    phases: list["Batch"]  # the same at the end of each phase, or of the run if that came first; NaN after that


class CompiledCar:
    """`readings` maps the names that a `Batch` uses to variables of the form `instance.variable`."""

    def __init__(
        self,
        car: Car,
        varying: Sequence[Parameter],
        readings: Mapping[str, str],
        inputs: Sequence[str] = (),
        on_build: Callable[[str], None] | None = None,
    ) -> None:
        self.varying, self.readings, self.step = tuple(varying), tuple(readings), car.step
        self.has_phases = "needs_reading" in car["meter"].ports
        self.clock = Clock.of(0.0, car.step)
        self.instruction_set = instruction_set()
        self.lanes, self.runtime = INSTRUCTION_SETS[self.instruction_set].lanes, runtime(self.instruction_set)

        for instance in car.values():
            check_traceable(instance)
        self.code = code = kernel_code(car, varying, list(readings.values()), inputs)
        self.input_positions = list(code.input_positions)
        self._numbers = vectors(len(code.numbers), INSTRUCTION_SETS[self.instruction_set].width)
        self._numbers.T[:] = code.numbers
        text = for_instruction_set(self.instruction_set, code.text)
        self._library = load(text, on_build and (lambda: on_build("the kernel")))
        self.structure = KernelStructure(
            ctypes.cast(self._library.step, ctypes.c_void_p),
            self._numbers.ctypes.data,
            *(code.settle.ctypes.data, len(code.settle), code.start.ctypes.data, len(code.start)),
            *(code.guesses.ctypes.data, code.block_size, len(varying), len(code.guesses), len(readings), code.period),
        )

    def blocks(self, count: int) -> Array:
        """Memory for cars, with all its lanes free."""
        blocks = vectors(count, self.structure.block_size, self.lanes)
        blocks[:, Entry.ROW] = -1
        return blocks

    def table(self, values: Values, rows: int | None = None) -> Array:
        """The values of the parameters that vary, with a line for each row."""
        if set(values) != set(self.varying):
            raise InputError(f"This kernel needs values for {sorted(self.varying)}, and not for {sorted(values)}.")
        columns = [np.asarray(values[key], np.float64) for key in self.varying]
        (count,) = np.broadcast_shapes((1 if rows is None else rows,), *(column.shape for column in columns))
        table = np.empty((count, len(columns)))
        for position, column in enumerate(columns):
            table[:, position] = column
        return table

    def results(self, rows: int, phases: int) -> Array:
        """Room for the records of some rows."""
        if bool(phases) != self.has_phases:
            raise InputError("phases must be the number of phases of the car's run, or 0 if that is one stop.")
        return np.full((rows, phases + 1, len(self.readings) + OUTCOME_SIZE), np.nan)

    def job(self, table: Array, results: Array, max_time: float, hold: float) -> JobStructure:
        registers = vectors(len(self.code.registers), self.lanes)
        registers[:] = self.code.registers[:, None]
        job = JobStructure(
            *(registers.ctypes.data, table.ctypes.data, results.ctypes.data, len(table), results.shape[1] - 1),
            *(steps_in(max_time, self.step), steps_in(hold, self.step)),
        )
        job.arrays = registers, table, results  # they must live as long as it does
        return job

    def batch(self, results: Array) -> Batch:
        """The records of some rows, by name."""
        *phases, last = results.transpose(1, 2, 0)
        return self._batch(last, [self._batch(phase, []) for phase in phases])

    def _batch(self, records: Array, phases: list[Batch]) -> Batch:
        outcome = records[len(self.readings) :]
        unmet = outcome[Entry.UNMET]
        failed = (outcome[Entry.NOT_FINITE] != 0) | (unmet != 0)
        return Batch(
            dict(zip(self.readings, np.where(failed, np.nan, records[: len(self.readings)]), strict=True)),
            self.clock.time(outcome[Entry.STEP_COUNT]),
            failed,
            outcome[Entry.ENDS_LEFT] == 0,
            {int(row): self.code.messages[int(unmet[row]) - 1] for row in np.flatnonzero(unmet > 0)},
            phases,
        )
