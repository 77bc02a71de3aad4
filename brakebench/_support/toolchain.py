"""Compiles C into a shared library with the zig of the `ziglang` wheel, so that users need no compiler."""

import os
import platform
import shutil
import struct
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path
from typing import NamedTuple

from ..errors import BuildError, InputError, suggestion
from .cache import digest, entry, root
from .scratch import scratch_folder

# No fused multiply-add and no CPU-specific code: every machine, and Python, computes the same bits.
FLAGS = ("-std=c99", "-O2", "-ffp-contract=off", "-fno-math-errno", "-mcpu=baseline", "-fvisibility=hidden", "-g0")

# A Windows library links no start-up code, which zig takes minutes to build: only these functions of the system's own
# libraries. Those have no sincos, into which the compiler would merge a sine and a cosine.
WINDOWS_FLAGS = (
    "-fno-builtin-sin",
    "-fno-builtin-cos",
    "-fno-builtin-sinf",
    "-fno-builtin-cosf",
    "-fno-stack-protector",
)
WINDOWS_IMPORTS = {
    "ucrtbase": "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf exp exp2 expm1 fabs floor "
    "fma fmax fmin fmod hypot ldexp log log10 log1p log2 pow remainder round sin sinh sqrt tan tanh trunc "
    "acosf asinf atan2f atanf ceilf cosf exp2f expf floorf fmaxf fminf fmodf log10f logf lround lroundf powf roundf "
    "sinf sqrtf tanf tanhf truncf "
    "abs calloc free malloc memcmp memcpy memmove memset qsort realloc strcmp strlen __stdio_common_vsprintf",
    "ntdll": "__chkstk",
}
# zig trusts its own cache even when that is damaged, so no call shares one with another.
ZIG_CACHE = "zig"

# Other people's code was written for other compilers, which forgive more.
FOREIGN_FLAGS = (
    *("-std=gnu11", "-O2", "-ffp-contract=off", "-fno-math-errno", "-mcpu=baseline", "-g0", "-w"),
    *("-fcommon", "-fno-strict-aliasing", "-fno-stack-protector", "-Wno-incompatible-pointer-types"),
    "-Wno-incompatible-function-pointer-types",
)
# Code from Windows often takes these two macros from a header that other systems lack.
MINMAX_HEADER = "#define min(a, b) ((a) < (b) ? (a) : (b))\n#define max(a, b) ((a) > (b) ? (a) : (b))\n"


class CompilerError(BuildError):
    """The compiler has run, and failed. `output` is what it said."""

    output = ""


class SourceFile(NamedTuple):
    """A C file of someone else's. Paths are relative to one folder, and must not begin like an option."""

    path: str
    include_folders: tuple[str, ...] = ()
    preamble: str = ""  # C text that is read first


class Unit(NamedTuple):
    """A C text that includes a user's files, which come with it."""

    text: bytes
    files: Mapping[str, bytes]  # by relative path
    folder: str  # where headers are looked for


class Platform(NamedTuple):
    """An FMI 2.0 platform."""

    folder: str  # under binaries/ in an FMU
    suffix: str
    targets: tuple[str, ...]  # zig's names for it; more than one make a universal macOS library


PLATFORMS = {
    "linux64": Platform("linux64", ".so", ("x86_64-linux-gnu.2.17",)),
    "win64": Platform("win64", ".dll", ("x86_64-windows-gnu",)),
    "darwin64": Platform("darwin64", ".dylib", ("x86_64-macos.11.0", "aarch64-macos.11.0")),
}


def host_platform() -> Platform:
    """The platform that this Python runs on."""
    if sys.platform == "win32":
        return PLATFORMS["win64"]
    cpu = "aarch64" if platform.machine().lower() in ("arm64", "aarch64") else "x86_64"
    system = PLATFORMS["darwin64" if sys.platform == "darwin" else "linux64"]
    return system._replace(targets=(system.targets[0].replace("x86_64", cpu),))


def platforms_for(name: str) -> list[Platform]:
    """The platforms that a value of `--platform` stands for."""
    choices = {"host": [host_platform()], "all": list(PLATFORMS.values())}
    choices |= {folder: [each] for folder, each in PLATFORMS.items()}
    if name not in choices:
        raise InputError(f"There is no platform '{name}'. {suggestion(name, choices)}")
    return choices[name]


def package_folder(name: str) -> Path:
    """Where a package is installed. An import might find another copy: every python FMU brings its own pythonfmu."""
    return Path(str(distribution(name).locate_file(name)))


@cache
def identity() -> str:
    """What decides the compiler's output, for cache keys."""
    return f"{version('ziglang')} {version('fmpy')} {Path(__file__).read_text(encoding='utf-8')}"


def compile_library(source: Path, library: Path, target: Platform) -> None:
    """Compile one C file. The FMI headers come from the installed FMPy."""
    compile_libraries([source.read_bytes()], {target: library})


def compile_libraries(units: Sequence[bytes | Unit], libraries: dict[Platform, Path]) -> None:
    """Link the same C texts into a library for each platform, all at once. Each text is compiled once for all time."""
    with ThreadPoolExecutor() as threads:
        linking = {
            library: [threads.submit(_linked, units, library.name, target) for target in each.targets]
            for each, library in libraries.items()
        }
        for library, futures in linking.items():
            images = [future.result() for future in futures]
            library.parent.mkdir(parents=True, exist_ok=True)
            library.write_bytes(_universal(images) if len(images) > 1 else images[0])


def compile_files(folder: Path, sources: Sequence[SourceFile], library: Path, platform: Platform) -> None:
    """Compile other people's files in `folder` into a library for one CPU. They may use the whole C library."""
    target = platform.targets[0]
    with scratch_folder(root(), "building-") as scratch, ThreadPoolExecutor(os.cpu_count()) as threads:
        (scratch / "minmax.h").write_text(MINMAX_HEADER, encoding="utf-8")

        def compile_one(position: int, source: SourceFile) -> str:
            preamble, unit = scratch / f"preamble{position}.h", scratch / f"unit{position}.o"
            preamble.write_text(source.preamble, encoding="utf-8")
            includes = [f"-I{each}" for each in (*source.include_folders, package_folder("fmpy") / "c-code")]
            flags = [*FOREIGN_FLAGS, *includes, "-idirafter", str(scratch), "-include", str(preamble)]
            flags += [] if "windows" in target else ["-fPIC"]
            _zig(["cc", "-target", target, *flags, "-c", source.path, "-o", str(unit)], scratch, working_folder=folder)
            return unit.name

        if "linux" in target:
            shutil.copytree(_glibc_stubs(target), scratch / ZIG_CACHE)
        objects = list(threads.map(compile_one, range(len(sources)), sources))
        if "windows" in target:
            _zig(["cc", "-target", target, "-shared", "-O2", "-s", *objects, "-o", library.name], scratch)
        else:
            # A function of theirs that has the name of one in the C library must still be the one that they call.
            _link_posix([*objects, *(["-Bsymbolic"] if "linux" in target else [])], library.name, target, scratch)
        shutil.copyfile(scratch / library.name, library)


def _linked(units: Sequence[bytes | Unit], name: str, target: str) -> bytes:
    # Only relative names reach the linker, so that no path of this machine gets into the library.
    with scratch_folder(root(), "building-") as folder:
        objects = [f"unit{position}.o" for position in range(len(units))]
        for unit, file in zip(units, objects, strict=True):
            shutil.copyfile(compiled_object(unit, target), folder / file)
        if "windows" in target:
            options = ["-dll", "-noentry", "-Brepro", "-alternatename:___chkstk_ms=__chkstk", f"-out:{name}"]
            _zig(["lld-link", *options, *objects, *map(str, _import_libraries())], folder)
        else:
            if "linux" in target:
                shutil.copytree(_glibc_stubs(target), folder / ZIG_CACHE)
            _link_posix(objects, name, target, folder)
        return (folder / name).read_bytes()


def _link_posix(objects: Sequence[str], name: str, target: str, folder: Path) -> None:
    # Unlike `zig cc -shared`, this builds no run-time library first. The system's own has all that is needed.
    options = ["-dynamic", "-OReleaseFast", "-fstrip", "-fno-compiler-rt", "-fno-ubsan-rt", "-lc"]
    options += ["-install_name", f"@rpath/{name}"] if "macos" in target else ["-fno-soname", "-z", "defs"]
    _zig(["build-lib", "-target", target, *options, *objects, f"-femit-bin={name}"], folder)


def _glibc_stubs(target: str) -> Path:
    """A cache of zig's with the stand-ins for glibc, which it takes seconds to make on its first link."""

    def make(folder: Path) -> None:
        shutil.copyfile(compiled_object(b"int nothing;", target), folder / "unit.o")
        _link_posix(["unit.o"], "nothing.so", target, folder)

    return entry("glibc", digest(target, identity()), make) / ZIG_CACHE


def compiled_object(unit: bytes | Unit, target: str) -> Path:
    """The object file of a C text, from the cache if it is there."""
    files, options = {"unit.c": unit.text, **unit.files} if isinstance(unit, Unit) else {"unit.c": unit}, []
    if isinstance(unit, Unit):
        options = ["-std=gnu11", "-fno-strict-aliasing", "-fno-stack-protector", "-w", f"-I{unit.folder}"]

    def make(folder: Path) -> None:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        flags = [*FLAGS, *options, *(WINDOWS_FLAGS if "windows" in target else ["-fPIC"])]
        headers = str(package_folder("fmpy") / "c-code")
        _zig(["cc", "-target", target, *flags, "-I", headers, "-c", "unit.c", "-o", "unit.o"], folder)
        for name in files:
            (folder / name).unlink(missing_ok=True)
        shutil.rmtree(folder / ZIG_CACHE, ignore_errors=True)

    contents = (os.fsencode(part) for item in files.items() for part in item)
    return entry("object", digest(*contents, *options, target, identity()), make) / "unit.o"


def _import_libraries() -> list[Path]:
    def make(folder: Path) -> None:
        for name, functions in WINDOWS_IMPORTS.items():
            definition = "\n".join([f"LIBRARY {name}.dll", "EXPORTS", *functions.split(), ""])
            (folder / f"{name}.def").write_bytes(definition.encode())
            _zig(["dlltool", "-m", "i386:x86-64", "-d", f"{name}.def", "-l", f"{name}.lib"], folder)

    folder = entry("windows-imports", digest(identity()), make)
    return [folder / f"{name}.lib" for name in WINDOWS_IMPORTS]


def _universal(images: Sequence[bytes]) -> bytes:
    """One Mach-O file for several CPUs: `fat_header` and `fat_arch` of <mach-o/fat.h>, then the images."""
    alignment = 14  # as a power of two: the 16 KB pages of Arm
    header, body = struct.pack(">2I", 0xCAFEBABE, len(images)), bytearray(8 + 20 * len(images))
    for image in images:
        body += bytes(-len(body) % 2**alignment)
        cpu_type, cpu_subtype = struct.unpack_from("<2I", image, 4)
        header += struct.pack(">5I", cpu_type, cpu_subtype, len(body), len(image), alignment)
        body += image
    return header + body[len(header) :]


def _zig(arguments: list[str], folder: Path, working_folder: Path | None = None) -> None:
    zig, zig_cache = package_folder("ziglang") / "zig", str(folder / ZIG_CACHE)
    environment = {**os.environ, "ZIG_GLOBAL_CACHE_DIR": zig_cache, "ZIG_LOCAL_CACHE_DIR": zig_cache}
    try:
        done = subprocess.run(
            [zig, *arguments],
            cwd=working_folder or folder,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise BuildError(
            f"The C compiler {zig} cannot be started ({error.strerror}). Reinstall ziglang, or use --backend python."
        ) from error
    if done.returncode:
        failure = CompilerError(
            f"The C compiler failed with status {done.returncode}:\n{done.stderr.strip()[-2000:]}\n"
            f"Check that there is room in {root()}, or use --backend python."
        )
        failure.output = done.stderr
        raise failure
