"""A process that runs cases for `workers.py`: pickled cases come in on standard input, and outcomes go out.

It notes the simulated time in a file and lets `faulthandler` end it when that time stands still, so the parent can
tell where a user's code crashed or hung. It ends when its input does, so it cannot outlive the parent.
"""

import faulthandler
import mmap
import os
import pickle
import signal
import struct
import sys
import time
from pathlib import Path

from .._support.units import parse_unit
from ..fmus.scripts.loading import user_traceback
from .cases import Outcome, run_case

CLOCK = struct.Struct("d")
REARM_INTERVAL = 0.2  # s


def serve(clock_file: Path, timeout: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent takes Ctrl-C, and ends its workers
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)  # whatever a user's code prints goes to the log
    sys.stdout = sys.stderr
    faulthandler.enable(all_threads=False, **({"c_stack": False} if sys.version_info >= (3, 14) else {}))
    with clock_file.open("r+b") as stream:
        clock = mmap.mmap(stream.fileno(), CLOCK.size)
    armed = -REARM_INTERVAL

    def on_time(simulated: float) -> None:
        nonlocal armed
        CLOCK.pack_into(clock, 0, simulated)
        if time.monotonic() - armed > REARM_INTERVAL:
            faulthandler.dump_traceback_later(timeout + REARM_INTERVAL, exit=True)
            armed = time.monotonic()

    while requests.peek(1):
        case = pickle.load(requests)
        if case.users_models:  # wiring those loads the registry of units, whose time must not count as their hang
            parse_unit("bar")
        on_time(0.0)
        try:
            outcome = run_case(case, on_time)
        except BaseException as error:  # such as a KeyboardInterrupt that a user's code raises
            outcome = Outcome(f"The run failed at t = {CLOCK.unpack(clock)[0]:.6g} s.\n{user_traceback(error)}")
        faulthandler.cancel_dump_traceback_later()
        armed = -REARM_INTERVAL
        pickle.dump(outcome, replies)
        replies.flush()


if __name__ == "__main__":
    serve(Path(sys.argv[1]), float(sys.argv[2]))
