"""A short, seeded share of the fuzzing. It runs in a process of its own, which takes the caps."""

import subprocess
import sys
from pathlib import Path

import pytest

COUNT = 150


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")
def test_damaged_input_gives_a_result_or_a_clear_error():
    command = [sys.executable, "-m", "acceptance.hard_use.fuzzing", str(COUNT)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "scenario: " in done.stdout
    assert ": 0 results" not in done.stdout  # the damage must get past each parser's first check
