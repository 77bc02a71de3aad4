"""`--help` leads to every command by the user's job."""

import pkgutil
import re

from brakebench.cli import commands


def test_every_command_stands_once_under_a_job(cli):
    text = cli("--help").stdout
    names = re.findall(r"^  ([a-z]+)  +[A-Z]", text, re.MULTILINE)
    assert sorted(names) == sorted(module.name for module in pkgutil.iter_modules(commands.__path__))
    assert "Run a stop:\n  run " in text and "Commands:" not in text and "...\n  " not in text
