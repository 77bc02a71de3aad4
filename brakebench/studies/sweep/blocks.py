"""Cuts the runs of a batch sweep into blocks of a second or two, since a block is saved when it finishes."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Runs = NDArray[np.intp]

BLOCK_TIME = 1.5  # s; a block's set-up is then a few per cent of its time
SMALLEST, FIRST = 256, 512  # runs
TURNS = 2  # a block waits for about as long as it runs, since each worker has one in reserve


class Blocks:
    """A block has at most `largest` runs, all from one of the parts. `workers` work on blocks at the same time."""

    def __init__(self, parts: Sequence[Runs], largest: int, workers: int) -> None:
        self._parts, self._largest, self._workers = parts, largest, workers
        self._given: list[tuple[Runs, float]] = []  # with the time at which each was handed out
        self._size = FIRST

    def __iter__(self) -> Iterator[Runs]:
        left = sum(map(len, self._parts))
        for part in self._parts:
            while len(part):
                # The last blocks are smaller, so that the workers finish together.
                size = min(max(min(self._size, left // (2 * self._workers)), SMALLEST), self._largest)
                block, part = part[:size], part[size:]
                left -= len(block)
                self._given.append((block, time.monotonic()))
                yield block

    def finish(self, position: int) -> Runs:
        """The runs of a block that has just finished. Its pace sets the size of the next ones."""
        block, given = self._given[position]

        self._size = min(round(len(block) * TURNS * BLOCK_TIME / max(time.monotonic() - given, 1e-3)), 4 * len(block))
        return block
