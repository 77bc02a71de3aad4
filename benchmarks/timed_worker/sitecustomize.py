"""With this folder on the path, a sweep's workers note how long their stages take, in the file `STAGE_LOG`."""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        began = time.time()
        result = function(*arguments, **options)
        steps = result.end_time.sum() / arguments[0].compiled.step if stage == "kernel" else 0.0
        with Path(os.environ["STAGE_LOG"]).open("a", encoding="utf-8") as log:
            print(json.dumps([stage, began, time.time(), steps]), file=log)
        return result

    return call


if "brakebench.execution.worker" in sys.orig_argv:
    from brakebench.batch import Kernel
    from brakebench.execution import batch_rows

    Kernel.run = timed("kernel", Kernel.run)
    batch_rows.kernel_for = timed("tracing", batch_rows.kernel_for)
    batch_rows.run_rows = timed("block", batch_rows.run_rows)
