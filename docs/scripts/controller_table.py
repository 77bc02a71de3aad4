"""Writes the tables of every built-in controller on every built-in scenario into docs/controllers.md.

It reads the `table.csv` of `brakebench compare all --controller all --seeds 3`, from `out` or the folder given.
"""

import csv
import re
import sys
from pathlib import Path
from statistics import mean

from brakebench.models.controllers.catalogue import CONTROLLERS
from brakebench.results.plots.display import controller_label
from brakebench.studies.single_stops import built_in_stops

PAGE = Path(__file__).parents[1] / "controllers.md"
START, END = "<!-- controller table -->", "<!-- end of the controller table -->"
LATERAL = ("split", "turn")  # the others have no offset to speak of
TABLES = {
    "stopping_distance": ("Stopping distance (m)", 1),
    "efficiency": ("Efficiency", 3),
    "max_lateral_offset": ("Largest offset from the path (m)", 2),
}


def table(runs: list[dict[str, str]], metric: str) -> str:
    title, decimals = TABLES[metric]
    rows = [["scenario", *map(controller_label, CONTROLLERS)], ["---", *["---:"] * len(CONTROLLERS)]]
    for scenario in built_in_stops():
        values = [
            mean(float(run[metric]) for run in runs if (run["scenario"], run["controller"]) == (scenario, controller))
            for controller in CONTROLLERS
        ]
        if metric != "max_lateral_offset" or scenario in LATERAL:
            rows.append([f"`{scenario}`", *(f"{value:.{decimals}f}" for value in values)])
    return f"**{title}**\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main(folder: str = "out") -> None:
    with Path(folder, "table.csv").open(encoding="utf-8-sig", newline="") as file:
        runs = list(csv.DictReader(file))
    if failed := [run for run in runs if run["status"] != "ok"]:
        sys.exit("{scenario} with {controller}: {status}".format(**failed[0]))
    tables = "\n\n".join([START, *(table(runs, metric) for metric in TABLES), END])
    text = re.sub(f"{START}.*{END}", lambda _: tables, PAGE.read_text(encoding="utf-8"), flags=re.DOTALL)
    PAGE.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
