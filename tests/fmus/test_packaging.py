"""What an FMU holds, for which platforms, and what makes it be built again."""

import re
import shutil
import struct
import sys
import textwrap
import zipfile

import fmpy
import numpy as np
import pytest
from c_host import HEADERS, check, needs_gcc
from fmpy.validation import validate_fmu
from fmu_driver import BACKENDS, built, driven
from lxml import html

from brakebench._support import toolchain
from brakebench.car.catalogue import built_in_fmus
from brakebench.errors import InputError
from brakebench.fmus.blueprint import Blueprint
from brakebench.fmus.native import tracing
from brakebench.fmus.scripts.blueprints import script_blueprint
from brakebench.fmus.store import build_fmu
from brakebench.master.loops import c_loop
from brakebench.models.tire import tire

BRAKE = built_in_fmus()["disc_brake"]
needs_llvm = pytest.mark.skipif(not shutil.which("llvm-objdump"), reason="needs llvm-objdump")


def everywhere(name="disc_brake"):
    return build_fmu(Blueprint(name, built_in_fmus()[name]), platforms=toolchain.platforms_for("all"))


def script(folder, source, name="mine.py"):
    (folder / name).write_text(textwrap.dedent(source), encoding="utf-8")
    return script_blueprint(folder / name)


@pytest.mark.slow
def test_all_platforms_repeat_byte_for_byte_in_another_cache(cli, tmp_path):
    cli("build", "disc_brake", "--platform", "all", env={"BRAKEBENCH_CACHE": str(tmp_path / "cäche (x86)")})
    archive = tmp_path / "out" / "disc_brake.fmu"
    assert archive.read_bytes() == everywhere().archive.read_bytes()
    assert sorted(fmpy.supported_platforms(str(archive))) == ["c-code", "darwin64", "linux64", "win64"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--platform", "win46"], "win64"), (["--platform", "all", "--backend", "python"], "--backend native")],
)
@pytest.mark.slow
def test_a_platform_that_cannot_be_built_is_refused(options, cause, cli, tmp_path):
    assert cause in " ".join(cli("build", "tire", *options, status=2).stderr.split())
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_macos_library_is_universal_and_signed_for_arm():
    data = (everywhere().folder / "binaries" / "darwin64" / "disc_brake.dylib").read_bytes()
    assert struct.unpack_from(">2I", data) == (0xCAFEBABE, 2)
    end, commands = 48, {}
    for cpu, subtype, offset, size, alignment in struct.iter_unpack(">5I", data[8:48]):
        assert offset >= end
        assert offset % 2**alignment == 0
        end = offset + size
        *identity, count = struct.unpack_from("<5I", data, offset)
        assert identity == [0xFEEDFACF, cpu, subtype, 6]  # MH_MAGIC_64, and MH_DYLIB
        position = offset + 32
        for _ in range(count):
            command, length = struct.unpack_from("<2I", data, position)
            commands.setdefault(cpu, set()).add(command)
            position += length
    assert end == len(data)
    assert set(commands) == {0x01000007, 0x0100000C}  # x86-64 and arm64
    assert 0x1D in commands[0x0100000C]  # LC_CODE_SIGNATURE, without which Arm Macs load nothing


@needs_llvm
@pytest.mark.parametrize("cpu", ["x86_64", "arm64"])
@pytest.mark.slow
def test_the_macos_library_needs_only_the_system_and_exports_fmi(cpu):
    library = everywhere().folder / "binaries" / "darwin64" / "disc_brake.dylib"
    listing = check("llvm-objdump", "--macho", f"--arch={cpu}", "--dylibs-used", "--exports-trie", library).stdout
    assert re.findall(r"(\S+) \(compat", listing) == ["@rpath/disc_brake.dylib", "/usr/lib/libSystem.B.dylib"]
    exports = set(re.findall(r"0x\w+\s+_(\w+)", listing)) - {"_mh_dylib_header", "__dso_handle"}
    assert len(exports) == 34
    assert all(name.startswith("fmi2") for name in exports)


@needs_llvm
@pytest.mark.slow
def test_windows_libraries_need_only_the_system(tmp_path):
    listing = check("llvm-objdump", "-p", everywhere().folder / "binaries" / "win64" / "disc_brake.dll").stdout
    assert set(re.findall(r"DLL Name: (\S+)", listing)) <= {"ucrtbase.dll", "ntdll.dll"}
    assert len(re.findall(r"0x\w+\s+fmi2", listing)) == 34
    toolchain.compile_library(c_loop.SOURCE, tmp_path / "loop.dll", toolchain.PLATFORMS["win64"])
    assert "brakebench_run" in check("llvm-objdump", "-p", tmp_path / "loop.dll").stdout


@pytest.mark.slow
def test_every_traceable_function_links_on_every_platform(tmp_path):
    names = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp expm1 log log1p erf sqrt floor ceil fabs"
    calls = [f"{name}(x)" for name in names.split()] + ["pow(2, x)", "pow(10, x)", "pow(x, 0.5)"]
    calls += [f"{name}(x, y)" for name in ("atan2", "pow", "fmod", "remainder", "hypot", "copysign", "fmin", "fmax")]
    body = f"volatile double frame[9999]; frame[(int)y] = x; return frame[1] + {' + '.join(calls)};"
    unit = f'#include <math.h>\n#include "fmi2Functions.h"\nFMI2_Export double f(double x, double y) {{ {body} }}'
    libraries = {each: tmp_path / f"f{each.suffix}" for each in toolchain.platforms_for("all")}
    toolchain.compile_libraries([unit.encode()], libraries)
    assert all(b"atan2" in library.read_bytes() for library in libraries.values())


def test_new_start_values_are_in_the_code_and_compile_no_equation(monkeypatch):
    built("disc_brake")
    compiled, compile_unit = [], toolchain._zig

    def watched(arguments, folder):
        compiled.extend(source.read_bytes() for source in folder.glob("*.c"))
        compile_unit(arguments, folder)

    monkeypatch.setattr(toolchain, "_zig", watched)
    monkeypatch.setattr(tracing, "trace", None)
    friction = np.random.default_rng().uniform(0.2, 0.4)  # never yet in the cache
    with driven(build_fmu(Blueprint("disc_brake", BRAKE, {"pad_friction": friction})).folder) as fmu:
        assert fmu.get("pad_friction") == [friction]
    assert len(compiled) == 1
    assert b"static void step" not in compiled[0]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("starts", [{"pad_friction": -1}, {"pad_friction": np.inf}, {"pad_fiction": 0.3}])
def test_a_bad_start_value_is_refused(starts, backend):
    with pytest.raises(InputError, match="pad_friction"):
        build_fmu(Blueprint("disc_brake", BRAKE, starts), backend)


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKENDS)
def test_an_edit_beside_a_script_reaches_its_fmu(backend, cli, tmp_path):
    source = """
        import my_base

        class Mine(my_base.Base):
            def step(self, dt):
                self.y = my_base.GAIN
    """
    base = "from brakebench.models import Model, output\nclass Base(Model):\n    y = output()\nGAIN = "
    (tmp_path / "mine.py").write_text(textwrap.dedent(source), encoding="utf-8")
    for gain in (2, 30):
        (tmp_path / "my_base.py").write_text(f"{base}{gain}", encoding="utf-8")
        cli("build", "mine.py", "--backend", backend)
        assert fmpy.simulate_fmu(str(tmp_path / "out" / "mine.fmu"), stop_time=0.01)["y"][-1] == gain


@pytest.mark.parametrize(
    ("backend", "other"), [("native", "CasADi"), pytest.param("python", "PythonFMU", marks=BACKENDS[1].marks)]
)
def test_an_fmu_documents_its_equations_variables_and_licences(backend, other):
    fmu = built("tire", backend)
    with zipfile.ZipFile(fmu.archive) as archive:
        page = html.fromstring(archive.read("documentation/index.html"))
        summary = archive.read("documentation/licenses/license.txt").decode()
        for name in re.findall(r"\w+\.txt", summary):
            assert "Copyright" in archive.read(f"documentation/licenses/{name}").decode()
    assert "brakebench.txt" in summary
    assert other in summary
    assert tire.__doc__.splitlines()[0] in [text.splitlines()[0] for text in page.xpath("//p/text()")]
    assert {"tire.py", "magic_formula.py"} <= set(page.xpath("//h3/text()"))
    assert "def step(" in "".join(page.xpath("//pre/text()"))
    listed = {row[0].text: int(row[1].text) for row in page.xpath("//tr[td]")}
    assert listed == {v.name: v.valueReference for v in fmpy.read_model_description(fmu.folder).modelVariables}


@pytest.mark.parametrize("backend", BACKENDS)
def test_users_text_stays_text(backend, tmp_path):
    source = '''
        """</p><script>alert(1)</script> \\x01 Müller"""
        from brakebench import Model, output, parameter

        class Mine(Model):
            """<img src=x> & */ more"""

            größe: float = parameter(1, "m", '</td><script>"', minimum=float("-inf"), maximum=float("inf"))
            y: float = output()  # </pre><script>
    '''
    fmu = build_fmu(script(tmp_path, source), backend)
    page = html.fromstring((fmu.folder / "documentation" / "index.html").read_bytes())
    assert not page.xpath("//script | //img")
    assert all(text in page.text_content() for text in ("<img src=x> & */", "Müller", '</td><script>"', "größe"))
    assert validate_fmu(str(fmu.archive)) == []


@pytest.mark.slow
@needs_gcc
@pytest.mark.skipif(not (shutil.which("cmake") and shutil.which("make")), reason="needs cmake and make")
def test_fmpy_compile_rebuilds_an_fmu_from_its_own_sources(tmp_path):
    original, copy = built("tire").archive, tmp_path / "tire.fmu"
    with zipfile.ZipFile(original) as whole, zipfile.ZipFile(copy, "w") as sources_only:
        for name in whole.namelist():
            if not name.startswith("binaries/"):
                sources_only.writestr(name, whole.read(name))
    check(sys.executable, "-m", "fmpy", "compile", copy)
    starts = {"load": 4000, "omega": 50, "vx": 20, "vy": 1}
    ours, rebuilt = (fmpy.simulate_fmu(str(fmu), stop_time=0.1, start_values=starts) for fmu in (original, copy))
    assert ours["fx"][-1] < -1000
    assert rebuilt.tolist() == ours.tolist()


@needs_gcc
def test_sources_of_two_fmus_link_into_one_program_under_their_prefixes(tmp_path):
    """FMPy's headers drop the prefix. The standard's put it before each name."""
    for header in HEADERS.glob("fmi2*.h"):
        pasting = b"#define PASTE(a, b) a##b\n#define JOIN(a, b) PASTE(a, b)\n"
        prefixed = pasting + b"#define fmi2FullName(name) JOIN(FMI2_FUNCTION_PREFIX, name)"
        (tmp_path / header.name).write_bytes(header.read_bytes().replace(b"#define fmi2FullName(name) name", prefixed))
    sources = [built(name).folder / "sources" / f"{name}.c" for name in ("disc_brake", "rebound_stop")]
    check(
        "gcc", "-std=c99", "-pedantic-errors", "-shared", "-fPIC", "-I", tmp_path, *sources, "-o", tmp_path / "both.so"
    )
    symbols = check("nm", "-D", "--defined-only", "-j", tmp_path / "both.so").stdout.split()
    assert len(symbols) == 2 * 34
    assert all(name.startswith(("disc_brake_fmi2", "rebound_stop_fmi2")) for name in symbols)
