"""The processor time of each regulation, its worker's included, over that of a warm run of `dry`.

`python benchmarks/regulations.py [PLAN …]` takes only those plans. Windows does not tell a worker's time.
"""

import os
import sys
import warnings

import brakebench as bb
from brakebench.studies.regulations.reading import built_in_plans

CARS = (("compact", "esc"), ("electric_suv", "esc"))
DRY_RUNS = 50
MOST_DRY_RUNS = 1500


def processor_time() -> float:
    return sum(os.times()[:4])


def dry_run_time() -> float:
    bb.run("dry")
    began = processor_time()
    for _ in range(DRY_RUNS):
        bb.run("dry")
    return (processor_time() - began) / DRY_RUNS


def main() -> None:
    warnings.simplefilter("ignore", bb.BrakebenchWarning)
    for preset, controller in CARS:
        car = bb.load_scenario(bb.Scenario(), controller, {"vehicle.preset": preset})
        for other in (controller, "none"):  # compiling is not counted
            bb.run(car, other, {"phases": [{"pedal_force": 100}]})
        for plan in sys.argv[1:] or built_in_plans():
            before, began = dry_run_time(), processor_time()
            result = bb.check(plan, car, jobs=1)
            seconds, dry = processor_time() - began, (before + dry_run_time()) / 2
            print(
                f"{plan}, {preset} with {controller}: {result.verdict}, {result.run_count} runs in {seconds:.1f} s, "
                f"or {seconds / dry:,.0f} dry runs of {1000 * dry:.1f} ms (at most {MOST_DRY_RUNS:,})",
                flush=True,
            )


if __name__ == "__main__":
    main()
