"""Turns what a reader found into channels, and reports all that is left out or missing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, listed, warn
from .log import Array, Channel, Column, Group

GAP_STEPS, SHORTEST_GAP = 5, 0.05  # a gap is longer than this many of a channel's usual steps, and than this time in s
LONGEST_SPAN = 1e10  # s; even a clock that is set in mid-log, from 1970 to today, jumps less
STRAY_SHARE = 0.01  # of the rows; if more are out of order, the clock was reset or the rows were sorted
SPARSE_SHARE = 0.6  # a column with fewer of its rows filled is taken to have a slower rate, not missing values


def clean_channels(path: Path, groups: Sequence[Group]) -> dict[str, Channel]:
    """The channels, with unique names, finite values and rising times."""
    groups = [_in_order(path, group) for group in groups if group.columns]
    groups = [group for group in groups if group.time.size]
    if not groups:
        raise InputError(f"{path}: has no channel of numbers with times. Check that it is the log that you meant.")
    origin, end = min(group.time[0] for group in groups), max(group.time[-1] for group in groups)
    if end - origin > LONGEST_SPAN:
        raise InputError(f"{path}: its times run from {origin:.6g} s to {end:.6g} s. Mend them, or their unit.")
    names = iter(_unique_names([column for group in groups for column in group.columns]))
    channels, problems = {}, defaultdict(list)
    for group in groups:
        time = group.time - origin
        if origin:  # remove the rounding error of the subtraction, which is 0.2 µs for a Unix time
            time = time.round(6 if abs(origin) > 1e6 else 9)
        whole = _thinned(time, end - origin)
        for column in group.columns:
            name, values, known = next(names), column.values, np.isfinite(column.values)
            times, rows, found = whole if known.all() else _thinned(time[known], end - origin)
            if not known.all():
                values = values[known]
                if known.mean() > SPARSE_SHARE:
                    first = f"the first at {time[known.argmin()]:.6g} s"
                    found = [*found, f"values that are empty or NaN are left out ({(~known).sum()}, {first})"]
            channels[name] = Channel(times, values[rows], column.unit)
            times.flags.writeable = channels[name].values.flags.writeable = False  # logs are remembered, and shared
            for problem in found:
                problems[problem].append(name)
    _report(path, problems, len(channels))
    return channels


def _report(path: Path, problems: dict[str, list[str]], count: int, most: int = 10) -> None:
    for problem, names in list(problems.items())[:most]:
        warn(f"{path}: in {'every channel' if len(names) == count > 1 else listed(names)}, {problem}.")
    if others := list(dict.fromkeys(name for names in list(problems.values())[most:] for name in names)):
        warn(f"{path}: there are also gaps, missing values or repeated times in {listed(others)}.")


def _in_order(path: Path, group: Group) -> Group:
    """The group without the rows that have no time, or whose time is out of order."""
    time, rows = group.time, np.flatnonzero(np.isfinite(group.time))
    if untimed := len(time) - len(rows):
        first = np.isfinite(time).argmin() + 1
        warn(f"{path}: rows without a time are left out ({untimed}; the first is sample {first}).")
        time = time[rows]
    if (backwards := np.flatnonzero(np.diff(time) < 0)).size:
        at = backwards[0]
        where = f"after sample {rows[at] + 1}, from {time[at] - time[0]:.6g} s to {time[at + 1] - time[0]:.6g} s"
        # A stray time may be too early or too late. Keep the reading that loses fewer rows.
        kept = max(time >= np.maximum.accumulate(time), time <= np.minimum.accumulate(time[::-1])[::-1], key=np.sum)
        if (lost := int((~kept).sum())) > max(1, STRAY_SHARE * len(time)):
            raise InputError(f"{path}: time runs backwards {where}. Sort the rows, or split the log there.")
        warn(f"{path}: time runs backwards {where}. The rows that are out of order are left out ({lost}).")
        rows = rows[kept]
    if len(rows) == len(group.time):
        return group
    return Group(group.time[rows], [column._replace(values=column.values[rows]) for column in group.columns])


def _thinned(time: Array, end: float) -> tuple[Array, NDArray[np.bool_] | slice, list[str]]:
    """The times without repeats, the rows that have them, and what is wrong with them."""
    if not time.size:
        return time, slice(None), ["there is no value at all"]
    problems: list[str] = []
    rows: NDArray[np.bool_] | slice = slice(None)
    if (repeats := np.diff(time) == 0).any():
        first = f"the first at {time[repeats.argmax()]:.6g} s"
        problems.append(f"times are repeated ({repeats.sum()}, {first}), and only the last value of each is kept")
        rows = np.append(~repeats, True)
        time = time[rows]
    if gaps := gaps_in(time, 0.0, end):
        longest = "from {:.6g} s to {:.6g} s".format(*max(gaps, key=lambda gap: gap[1] - gap[0]))
        problems.append(
            f"there are {len(gaps)} gaps, the longest {longest}" if gaps[1:] else f"there is a gap {longest}"
        )
    return time, rows, problems


def gaps_in(time: Array, start: float, end: float) -> list[tuple[float, float]]:
    """The stretches that lack samples, with any after `start` and before `end`."""
    edges = np.concatenate([[start], time, [end]])
    steps = np.diff(edges)
    usual = np.median(steps[1:-1]) if len(time) > 1 else 0.0
    rows = np.flatnonzero(steps > max(GAP_STEPS * usual, SHORTEST_GAP))
    return list(zip(edges[rows].tolist(), edges[rows + 1].tolist(), strict=True))


def _unique_names(columns: Sequence[Column]) -> list[str]:
    """A repeated name gets its source or its unit, or else a number. None keeps the bare name, which is ambiguous."""
    names = [column.name for column in columns]
    for details in ([column.source for column in columns], [column.unit for column in columns]):
        kinds = defaultdict(set)
        for name, detail in zip(names, details, strict=True):
            kinds[name].add(detail)
        names = [f"{a} ({b})" if b and len(kinds[a]) > 1 else a for a, b in zip(names, details, strict=True)]
    uses, seen = Counter(names), Counter[str]()
    for place, name in enumerate(names):
        while uses[name] > 1 and names[place] in uses:
            seen[name] += 1
            names[place] = f"{name} #{seen[name]}"
    return names
