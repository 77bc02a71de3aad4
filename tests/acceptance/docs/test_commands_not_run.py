"""Checks the commands that the manual shows in `text` blocks or within a sentence, which are too long to run."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from brakebench.cli import make_app

CHECKOUT = Path(__file__).parents[3]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "examples" / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
COMMANDS = typer.main.get_command(make_app()).commands
PROJECT_FOLDERS = ("benchmarks", "docs/", "examples/", "tests/", ".ci/")


def shown(page):
    """The words of each such command, and whether it is whole. One within a sentence may lack its arguments."""
    text = page.read_text(encoding="utf-8")
    blocks = "".join(re.findall(r"^```text\n(.*?)^```", text, re.M | re.S)).replace("\\\n", " ")
    spans = re.findall(r"`([^`]+)`", re.sub(r"^```.*?^```", "", text, flags=re.M | re.S))
    for line, is_whole in [*((line, True) for line in blocks.splitlines()), *((span, False) for span in spans)]:
        if re.match(r"(\w+=\S+ )?((brakebench|python|pytest)\s|\.ci/)", line):
            yield shlex.split(line.partition(" > ")[0], comments=True), is_whole


def check(words, is_whole):
    if words[0] == "brakebench":
        command = COMMANDS[words[1]]
        options = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= options, words
        if is_whole:
            command.make_context(words[1], words[2:])  # parses the arguments, and runs nothing
    elif words[:2] == ["python", "benchmarks"]:
        assert all((CHECKOUT / "benchmarks" / f"{name}.py").is_file() for name in words[2:]), words
    else:
        assert all((CHECKOUT / word).exists() for word in words if word.startswith(PROJECT_FOLDERS)), words


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(shown(page))], ids=lambda page: page.relative_to(CHECKOUT).as_posix()
)
def test_their_options_are_accepted_and_their_scripts_exist(page):
    for words, is_whole in shown(page):
        check(words, is_whole)


@pytest.mark.parametrize(
    "wrong",
    [
        "Try `brakebench sweep --sample 4`.",
        "Try `python benchmarks nothing`.",
        "```text\nFOLDER=here python docs/scripts/nothing.py\n```",
        "```text\nbrakebench tune dry \\\n    --budgets 50\n```",
    ],
)
def test_a_wrong_command_is_noticed(wrong, tmp_path):
    (tmp_path / "page.md").write_text(wrong, encoding="utf-8")
    (command,) = shown(tmp_path / "page.md")
    with pytest.raises(AssertionError):
        check(*command)
