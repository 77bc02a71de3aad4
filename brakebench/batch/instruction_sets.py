"""The vector instructions that a kernel may be compiled for, and which of them this machine has."""

import ctypes
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .._support import toolchain
from .._support.cache import digest, entry
from ..errors import InputError, shown


class InstructionSet(NamedTuple):
    lanes: int  # cars that are stepped together
    width: int  # those of them that one register holds
    features: str = ""  # clang's names for what it needs beyond the baseline of its processor family


INSTRUCTION_SETS = {
    "avx512": InstructionSet(16, 8, "avx512f,avx512dq"),
    "avx2": InstructionSet(8, 4, "avx2,fma"),
    "neon": InstructionSet(4, 2),
    "plain": InstructionSet(4, 2),
}


def instruction_set() -> str:
    """The name of the one in use: the best that this machine has, unless `BRAKEBENCH_VECTOR` names another."""
    names = available()
    wanted = os.environ.get("BRAKEBENCH_VECTOR") or names[0]
    if wanted not in names:
        raise InputError(f"BRAKEBENCH_VECTOR is {shown(wanted)}, but this machine runs only {', '.join(names)}.")
    return wanted


@cache
def available() -> tuple[str, ...]:
    """The names of those that this machine runs, the best first."""
    if toolchain.host_platform().targets[0].startswith("aarch64"):
        return "neon", "plain"
    widest = load(Path(__file__).with_name("processor.c").read_bytes()).widest_vector()
    return *(name for name, width in (("avx512", 512), ("avx2", 256)) if widest >= width), "plain"


def for_instruction_set(name: str, source: str) -> bytes:
    """A C text, after vectors.h, with all its functions compiled for an instruction set."""
    lanes, width, features = INSTRUCTION_SETS[name]
    if features:
        target = f'#pragma clang attribute push(__attribute__((target("{features}"))), apply_to = function)'
        source = f"{target}\n{source}\n#pragma clang attribute pop\n"
    header = Path(__file__).with_name("vectors.h").read_text(encoding="utf-8")
    defines = f"#define LANES {lanes}\n#define WIDTH {width}\n#define HAS_FMA {int(bool(features))}"
    return f"{defines}\n{header}\n{source}".encode()


def load(source: bytes, on_build: Callable[[], None] | None = None) -> ctypes.CDLL:
    """The library of a C text. `on_build` is called if it is not yet in the cache."""
    platform = toolchain.host_platform()
    name = f"kernel{platform.suffix}"

    def make(folder: Path) -> None:
        if on_build:
            on_build()
        toolchain.compile_libraries([source], {platform: folder / name})

    return ctypes.CDLL(str(entry("kernel", digest(source, toolchain.identity(), repr(platform)), make) / name))
