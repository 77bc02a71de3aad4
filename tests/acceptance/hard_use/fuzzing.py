"""Feeds damaged copies of sound inputs to our parsers. Each must give a result, or a clear error of brakebench's.

From the folder `tests`: `python -m acceptance.hard_use.fuzzing COUNT [FIRST_SEED [PARSER...]]` tries COUNT inputs on
each parser, and prints each kind of fault with the seed that repeats it. It needs Linux, for the caps.
"""

import random
import re
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from collections import Counter
from pathlib import Path

from acceptance.hard_use.parsers import PARSERS

import brakebench as bb
from brakebench.cli.terminal import abridged

SECONDS, BYTES = 3, 3 * 1024**3  # of processor time for an input, and of address space
LONGEST_MESSAGE = 3000
NUMBERS = ["0", "-0", "-1", "0.5", "2", "1e-320", "1e-30", "1e9", "1e30", "1e308", "-1e308", "1e999", "nan", "inf"]
NUMBERS += ["2147483648", "9" * 20, "9" * 400, "9" * 5000, "1_0", "0x10", "1,5", "²", "٣"]
VALUES = ['""', "[]", "{}", "[[]]", "[1]", '["a"]', "[[1,2],[3]]", "true", "null", '"a"', "1", "1.5", "1979-05-27"]
PIECES = [*"[]{}()<>=\"'$!#&%*/\\,;:.-+^ \t\r\n\0\ufeff\ufffdµé", "", "..", "**", "(" * 300, "[" * 2000, "a" * 5000]
TOKEN = r"""[-+]?\d+\.?\d*(?:[eE][-+]?\d+)?|\w+|\s+|."""
VALUE = r""""[^"\n]*"|'[^'\n]*'|\[[^][\n]*\]|\{[^{}\n]*\}|-?\d[\d.e+-]*|true|false|null"""


class TooSlow(BaseException):
    """No parser's `except Exception` catches this."""


def mutated(text, chance):
    """The bytes of a text after a few edits. Most keep its syntax, so that they get past the first check."""

    def replace(pattern, new):
        found = list(re.finditer(pattern, text))
        if not found:
            return text
        old = chance.choice(found)
        return text[: old.start()] + new(old[0], chance.choice(found)[0]) + text[old.end() :]

    for _ in range(chance.choice((1, 1, 1, 2, 3))):
        text = replace(
            *chance.choice(
                [
                    *[(r"(?<![\w.])-?\d+\.?\d*(?:[eE][-+]?\d+)?", lambda _old, _other: chance.choice(NUMBERS))] * 3,
                    *[(VALUE, lambda _old, other: chance.choice([other, chance.choice(VALUES)]))] * 2,
                    (r"\w+", lambda _old, other: other),
                    (r"\w+", lambda _old, _other: chance.choice(NUMBERS + PIECES)),
                    (TOKEN, lambda old, _other: chance.choice(["", old]) + chance.choice(PIECES)),
                    (r".*\n|<[^<>]*/>| \w+=\"[^\"]*\"", lambda old, other: chance.choice(["", old * 2, other + old])),
                    (r"<[^<>]*/>| \w+=\"[^\"]*\"|\w+", lambda old, _other: chance.choice(["", old * 2])),
                ]
            )
        )
    content = text.encode(chance.choice(["utf-8"] * 30 + ["utf-16", "cp1252"]), "replace")
    return content[: chance.randrange(len(content) + 1)] if chance.random() < 0.04 else content


def attempt(parser, folder, content):
    """`result`, `refused`, or what went wrong."""
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.simplefilter("error", RuntimeWarning)  # NumPy's overflows and invalid values
            parser(folder, content)
        return "result"
    except bb.BrakebenchError as error:
        cause = error.__cause__  # a reader's last resort may have put a message over a fault of our own
        if isinstance(cause, MemoryError | RuntimeWarning) or (isinstance(cause, IndexError) and is_ours(cause)):
            return described(cause)
        return "refused" if len(abridged(str(error))) <= LONGEST_MESSAGE else f"too long a message: {described(error)}"
    except (Exception, TooSlow) as error:
        return described(error)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def is_ours(error):
    return "/lib/python" not in traceback.extract_tb(error.__traceback__)[-1].filename


def described(error):
    ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "/lib/python" not in frame.filename]
    return f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}\n{str(error)[:150]!r}"


def give_up(*_):
    raise TooSlow


def campaign(count, first_seed=0, *names):
    """Print what became of each parser's inputs, and return the number of faults."""
    resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
    signal.signal(signal.SIGVTALRM, give_up)
    faults = 0
    for name in names or PARSERS:
        parser, samples = PARSERS[name]
        outcomes, examples = Counter(), {}
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            for sample in samples:  # they must be sound, and they load the libraries before the clock runs
                parser(Path(folder), sample.encode())
            for seed in range(int(first_seed), int(first_seed) + int(count)):
                chance = random.Random(f"{name} {seed}")
                kind, _, message = attempt(parser, Path(folder), mutated(chance.choice(samples), chance)).partition(
                    "\n"
                )
                outcomes[kind] += 1
                examples.setdefault(kind, f"seed {seed}: {message}")
        print(f"{name}: {outcomes.pop('result', 0)} results, {outcomes.pop('refused', 0)} refused", flush=True)
        for kind, times in outcomes.items():
            print(f"    {times} x {kind}, {examples[kind]}")
        faults += outcomes.total()
    return faults


if __name__ == "__main__":
    sys.exit(bool(campaign(*sys.argv[1:])))
