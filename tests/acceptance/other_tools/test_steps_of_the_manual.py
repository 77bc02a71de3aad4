"""Runs what the manual shows for each tool, if that tool is installed."""

import re
import shlex
import sys
from pathlib import Path

import pytest
from markdown_programs import call
from outside_tools import PROGRAMS

PAGE = Path(__file__).parents[3] / "docs" / "other-tools.md"


@pytest.mark.slow
@pytest.mark.parametrize("tool", PROGRAMS)
def test_the_steps_for_a_tool_run(tool, tmp_path):
    program = PROGRAMS[tool]()
    steps = re.search(rf"^### {tool}\n.*?^```text\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S | re.I)[1]
    call([sys.executable, "-m", "brakebench", "export", "dry", "--out", "car"], tmp_path)
    call([program, *(shlex.split(steps)[1:] if tool == "omsimulator" else ["-c", steps])], tmp_path)
