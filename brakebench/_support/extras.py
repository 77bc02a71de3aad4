"""Libraries that only some users need."""

from importlib import import_module
from typing import Any

from ..errors import InputError


def import_extra(module: str, extra: str) -> Any:
    """The module, or an error that names the extra which brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs {module}, from the extra '{extra}'. Install brakebench again with it: "
            f'pip install -e ".[{extra}]" in a clone, or "brakebench[{extra}] @ URL" for a wheel or a git URL.'
        ) from error
