"""The notebook, and the examples' index. tests/acceptance/docs runs the scripts, as the commands of that index."""

import json
import math
import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"
CELLS = json.loads((EXAMPLES / "wet_road.ipynb").read_bytes())["cells"]
CODE = [cell for cell in CELLS if cell["cell_type"] == "code"]


def test_the_notebook_is_stored_without_outputs():
    assert {(len(cell["outputs"]), cell["execution_count"]) for cell in CODE} == {(0, None)}


def test_the_notebook_runs_and_gives_the_answer_of_the_index():
    names = {}
    for cell in CODE:
        exec("".join(cell["source"]), names)
    share = names["obstacle"] / names["stops"]["no ABS"].metrics["stopping_distance"]
    assert share == pytest.approx(0.75, abs=0.04)
    # Locked wheels slow the car evenly, so its speed squared falls in proportion to the distance.
    assert names["impact"] == pytest.approx(100 * math.sqrt(1 - share), rel=0.03)
    assert len(names["figure"].data) == 2


def test_the_index_names_every_file_and_its_links_lead_somewhere():
    index = (EXAMPLES / "README.md").read_text(encoding="utf-8")
    files = {path.relative_to(EXAMPLES).as_posix() for path in EXAMPLES.rglob("[!.]*.*") if path.suffix != ".pyc"}
    assert [name for name in files - {"README.md"} if name not in index] == []
    assert [link for link in re.findall(r"\]\(([^)#]+)", index) if not (EXAMPLES / link).exists()] == []
