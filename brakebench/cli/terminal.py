"""What the commands show. Users' text is never read as markup."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from . import interrupts

GAP = 3  # characters between columns
LOG_INTERVAL = 2.0  # s between lines of progress when they go to a file or a pipe


def abridged(message: str) -> str:
    """A message may quote damaged input. Of a word that would fill the screen, only the ends are kept."""
    return re.sub(r"\S{1000,}", lambda word: f"{word[0][:200]}…{word[0][-100:]}", message)


def show_error(message: str) -> None:
    print(f"error: {abridged(message)}", file=sys.stderr)


def show_warning(message: Warning | str, *_place: Any, **_more: Any) -> None:
    print(f"warning: {abridged(str(message))}", file=sys.stderr)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[int] = ()) -> None:
    """A table on standard output. The columns whose positions are in `numeric` are aligned to the right."""
    console, rows = Console(width=None if sys.stdout.isatty() else 200), list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    widths = column_widths(headers, rows, console.width)
    for position, (header, width) in enumerate(zip(headers, widths, strict=True)):
        table.add_column(Text(header), justify="right" if position in numeric else "left", overflow="fold", width=width)
    for row in rows:
        table.add_row(*map(Text, row))
    console.print(table)


def column_widths(headers: Sequence[str], rows: Sequence[Sequence[str]], room: int) -> Sequence[int | None]:
    """Widths that break no word, and wrap headers sooner than cells. None where there is no need, or no way."""
    columns = list(zip(headers, *rows, strict=True))
    widths = [max((cell_len(word) for cell in column for word in cell.split()), default=0) for column in columns]
    spare = room - GAP * (len(columns) - 1) - sum(widths)
    cells, whole = ([max(map(cell_len, column[first:]), default=0) for column in columns] for first in (1, 0))
    if not 0 <= spare < sum(whole) - sum(widths):
        return [None] * len(columns)
    for wanted in (cells, whole):
        while spare and (short := [place for place, width in enumerate(widths) if width < wanted[place]]):
            widths[min(short, key=widths.__getitem__)] += 1
            spare -= 1
    return widths


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A function that shows what is going on: by a spinner in a terminal, and otherwise by a line now and then."""
    with _spinner() if sys.stderr.isatty() else nullcontext(_logger()) as show:

        def tell(text: str) -> None:
            interrupts.check()
            show(text)

        yield tell


@contextmanager
def _spinner() -> Iterator[Callable[[str], None]]:
    # The terminal itself, since the cursor must come back even when errors are no longer shown.
    console = Console(file=sys.__stderr__)
    with console.status("Starting", spinner="dots" if console.encoding.startswith("utf") else "line") as status:
        # The choice of an engine stays on the screen.
        yield lambda text: (console.print if text.startswith("Engine:") else status.update)(Text(text))


def _logger() -> Callable[[str], None]:
    last_topic, last_time = "", 0.0

    def log(text: str) -> None:
        nonlocal last_topic, last_time
        topic = text.partition(":")[0]
        if topic != last_topic or time.monotonic() - last_time > LOG_INTERVAL:
            print(text, file=sys.stderr, flush=True)
            last_topic, last_time = topic, time.monotonic()

    return log
