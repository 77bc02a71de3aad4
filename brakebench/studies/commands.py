"""The commands with which a study's runs are repeated."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any


def set_arguments(values: Mapping[str, Any]) -> Iterator[str]:
    """The words that give some keys their values."""
    for key, value in values.items():
        is_plain = isinstance(value, str) and not re.search(r"""^[\s\[{"']|\s$""", value)
        yield from ("--set", f"{key}={value if is_plain else _toml(value)}")


def command_line(arguments: Iterable[str], windows: bool) -> str:
    """Quoted for Windows' command prompt, or else for a POSIX shell."""
    return " ".join(["brakebench", *map(_windows_quoted if windows else shlex.quote, arguments)])


def plain(value: Any) -> Any:
    """A path or a NumPy value, for JSON."""
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist()


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=plain)


def _windows_quoted(word: str) -> str:
    """Within quotes, cmd.exe still expands %NAME%, and a backslash counts only before a quote."""
    if re.fullmatch(r"[\w./\\:=+-]+", word):
        return word
    parts = (re.sub(r'(\\+)("|$)', r"\1\1\2", part).replace('"', '""') for part in word.split("%"))
    return "^%".join(f'"{part}"' if part else "" for part in parts)
