"""Copies the tables that `brakebench compare robustness` has printed into docs/robustness.md.

brakebench compare robustness --controller all --samples 10000 > printed.txt
python docs/scripts/robustness_table.py printed.txt
"""

import re
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "robustness.md"
START, END = "<!-- robustness tables -->", "<!-- end of the robustness tables -->"


def markdown(table: str) -> str:
    header, _rule, *rows = (re.split(r"\s{2,}", line.strip()) for line in table.splitlines())
    alignment = ["---:" if re.search(r"\d", cell) else "---" for cell in rows[0]]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, alignment, *rows))


def main(printed: str) -> None:
    title, distances, stability, *_ = Path(printed).read_text(encoding="utf-8").split("\n\n")
    tables = "\n\n".join([START, title, markdown(distances), markdown(stability), END])
    text = re.sub(f"{START}.*{END}", lambda _: tables, PAGE.read_text(encoding="utf-8"), flags=re.DOTALL)
    PAGE.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
