"""Runs the code blocks of a Markdown page as one program.

A page's `sh` and `python` blocks run in order, in an empty folder with a copy of `examples`. A block whose first line
is `# name.toml` or `# name.py` is saved as that file instead. Its Python blocks share their variables.
A command must end with status 0, unless its comment says `# exit status 3` or the like.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

INSTALLING = ("python3 -m venv", ".venv/bin/python -m pip", ".venv/bin/python -m pytest")  # .ci/run runs these


def blocks(page):
    """The language, the file name if any, and the text of each block."""
    for language, text in re.findall(r"^```(sh|python|toml)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        named = re.match(r"# ([\w/]+\.(?:py|toml))\n", text)
        yield language, named and named[1], text


def commands(text):
    for line in text.replace("\\\n", " ").splitlines():
        if (words := shlex.split(line, comments=True)) and not line.startswith(INSTALLING):
            program = Path(words[0]).name
            status = re.search(r"# exit status (\d+)", line)
            command = [sys.executable, *(() if program == "python" else ("-m", program)), *words[1:]]
            yield command, int(status[1]) if status else 0


def script_of(page):
    """The page as one Python program."""
    lines = ["import pathlib as _pathlib, subprocess as _subprocess, tomllib as _tomllib"]
    for language, name, text in blocks(page):
        if name:
            lines.append(f"_pathlib.Path({name!r}).write_text({text!r}, encoding='utf-8')")
        elif language == "sh":
            lines += [f"assert _subprocess.call({command!r}) == {status}" for command, status in commands(text)]
        else:
            lines.append(text if language == "python" else f"_tomllib.loads({text!r})")
    return "\n".join(lines) if len(lines) > 1 else ""


def call(command, folder, **environment):
    environment = {**os.environ, "PYTHONUTF8": "1", **environment}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


def run_page(page, examples, folder):
    if sys.platform == "darwin" and "--backend python" in script_of(page).replace("', '", " "):
        pytest.skip("pythonfmu has no macOS binary")
    shutil.copytree(examples, folder / "examples")
    (folder / "_page.py").write_text(script_of(page), encoding="utf-8")
    call([sys.executable, "_page.py"], folder)
