"""The controllers against `ideal` and against locked wheels, on other people's passenger tires.

The tires are not part of the project. They are the files in the folder `tires` of BRAKEBENCH_REFERENCE that can be
read, and whose nominal load is below a truck's. Each is fitted to the default car.

`python benchmarks/reference_tires.py [SEEDS [CONTROLLER...]] [KEY=VALUE...]` runs a part of it, or your own
controller's file. The keys are set for the controllers that are judged, and not for `ideal` and locked wheels.
"""

import os
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

import numpy as np

import brakebench as bb
from brakebench.models.controllers.catalogue import CONTROLLERS

ROADS = ("dry", "wet", "snow", "rough")
REFERENCES = ("ideal", "none")
JUDGED = tuple(name for name in CONTROLLERS if name not in REFERENCES)
TRUCK_LOAD = 10e3  # N
SHOWN = 5


def passenger_tires(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.glob("*.tir")):
        try:
            load = bb.load_tire(file).properties.nominal_load
        except bb.InputError:
            print(f"{file.name} is left out, since it cannot be read")
            continue
        if load < TRUCK_LOAD:
            yield file
        else:
            print(f"{file.name} is left out, since its nominal load is {load:.0f} N")


def distances(controller: str, stops: Sequence[tuple[Path, str, int]], keys: Mapping[str, str]) -> np.ndarray:
    """Infinite for a car that does not stop."""
    results = (
        bb.run(road, controller, {"tire.file": str(tire), "sensors.seed": seed, "road.seed": seed, **keys})
        for tire, road, seed in stops
    )
    return np.array([result.metrics["stopping_distance"] or np.inf for result in results])


def main(seeds: int = 2, controllers: Sequence[str] = JUDGED, keys: Mapping[str, str] = {}) -> None:
    folder = Path(os.environ.get("BRAKEBENCH_REFERENCE", ""), "tires")
    if not folder.is_dir():
        print(f"left out, since there is no {folder}", file=sys.stderr)
        return
    warnings.simplefilter("ignore", bb.BrakebenchWarning)
    stops = list(product(passenger_tires(folder), ROADS, range(1, seeds + 1)))
    ideal, locked = (distances(name, stops, {}) for name in REFERENCES)
    for controller in controllers:
        distance = distances(controller, stops, keys)
        over_ideal, over_locked = 100 * (distance / ideal - 1), 100 * (distance / locked - 1)
        print(f"\n{controller}, in {len(stops)} stops")
        for name, excess in {"ideal": over_ideal, "locked wheels": over_locked}.items():
            median, high, worst = np.percentile(excess, [50, 99, 100], method="inverted_cdf")
            print(f"  over {name}: median {median:+.1f} %, 99th percentile {high:+.1f} %, worst {worst:+.1f} %")
        for row in dict.fromkeys([*np.argsort(-over_ideal)[:SHOWN], *np.argsort(-over_locked)[:SHOWN]]):
            tire, road, seed = stops[row]
            print(
                f"    {tire.stem:24}{road:6} seed {seed}  {distance[row]:6.1f} m"
                f"  ideal {over_ideal[row]:+5.1f} %  locked {over_locked[row]:+5.1f} %",
                flush=True,
            )


if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if "=" not in word]
    assigned = dict(word.split("=", 1) for word in sys.argv[1:] if "=" in word)
    main(int(words[0]) if words else 2, words[1:] or JUDGED, assigned)
