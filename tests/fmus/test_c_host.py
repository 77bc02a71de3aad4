"""Native FMUs in a host with no Python: on Linux, under Wine, and under gcc's sanitizers."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from c_host import binary, check, gcc, linux_host, needs_gcc, needs_wine, run_in_host, windows_host
from fmu_driver import built, driven

from brakebench._support.toolchain import PLATFORMS
from brakebench.car.catalogue import built_in_fmus
from brakebench.export.files import Export
from brakebench.fmus.blueprint import Blueprint
from brakebench.fmus.c_code.blueprints import c_blueprint
from brakebench.fmus.store import build_fmu
from brakebench.scenario import load_scenario

pytestmark = needs_gcc

WHEELS = ("fl", "fr", "rl", "rr")
BOTH = [PLATFORMS["linux64"], PLATFORMS["win64"]]
TIME = np.arange(1500) * 1e-3
WAVE = np.sin(2 * np.pi * 3 * TIME)
SPEED = 25 - 8 * TIME
INPUTS = {
    "tire": {"load": 4000 + 1500 * WAVE, "omega": SPEED / 0.31 * (0.8 + 0.2 * WAVE), "vx": SPEED, "vy": 0.5 * WAVE},
    "rebound_stop": {"z2": 0.4 + 0.4 * TIME * WAVE, "vz2": np.gradient(0.4 * TIME * WAVE, TIME)},
    "brake_hydraulics": {"pedal_force": 400 * TIME, "command_fl": WAVE, "command_rr": -WAVE},
    "abs_threshold": {
        **{f"wheel_speed_{wheel}": SPEED / 0.31 * (1 - 0.5 * np.maximum(WAVE, 0)) for wheel in WHEELS},
        "ax": np.full_like(TIME, -8),
        "pressure_master": np.full_like(TIME, 1e7),
    },
}
FULL_BRAKING = {f"command_{wheel}": np.ones(6000) for wheel in WHEELS}


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return linux_host(tmp_path_factory.mktemp("host"), "-O2")


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    """The command of the Windows host, and its environment."""
    folder = tmp_path_factory.mktemp("wine")
    settings = {"WINEPREFIX": str(folder / "prefix"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
    env = {**os.environ, **settings}
    yield ["wine", windows_host(folder)], env
    subprocess.run(["wineserver", "--wait"], env=env, check=False, timeout=60)
    shutil.rmtree(folder / "prefix", ignore_errors=True)  # it is several hundred MB


def plant(scenario="dry", platforms=None, fmi=2):
    return Export(load_scenario(scenario, "none"), platforms=platforms, fmi=fmi).plant.with_name("unpacked")


def in_fmpy(folder, inputs):
    with driven(folder) as fmu:
        fmu.start(**{name: values[0] for name, values in inputs.items()})
        rows = [fmu.get()]
        for row in zip(*inputs.values(), strict=True):
            fmu.set(**dict(zip(inputs, row, strict=True)))
            fmu.step()
            rows.append(fmu.get())
        return dict(zip(fmu.outputs, np.transpose(rows), strict=True))


def worst_difference(results, expected):
    """As a share of each signal's largest size, or of 1 if that is more."""
    return max(np.abs(results[name] - values).max() / max(np.abs(values).max(), 1) for name, values in expected.items())


@pytest.mark.parametrize("name", INPUTS)
def test_the_c_host_gives_fmpys_bits(name, host, tmp_path):
    fmu = built(name).folder
    results = run_in_host([host], fmu, binary(fmu, "linux64"), INPUTS[name], tmp_path, cycles=1, env={})
    expected = in_fmpy(fmu, INPUTS[name])
    assert worst_difference(results, expected) == 0
    moving = {"tire": "fx", "rebound_stop": "force", "brake_hydraulics": "pressure_fl", "abs_threshold": "command_fl"}
    assert np.ptp(expected[moving[name]]) > 1


@pytest.mark.slow
def test_a_state_saved_mid_stop_repeats_the_rest_bit_for_bit(host, tmp_path):
    fmu, cycling = plant("rough"), {name: np.sin(np.arange(3000) / 30) + 0.4 for name in FULL_BRAKING}
    results = run_in_host([host], fmu, binary(fmu, "linux64"), cycling, tmp_path, cycles=1, threads=2)
    assert results["speed"][0] - 1 > results["speed"][1500] > results["speed"][-1] + 1


@pytest.mark.slow
@needs_wine
@pytest.mark.parametrize("scenario", ["dry", "turn"])
def test_windows_gives_the_linux_stop_without_abs(scenario, host, wine, tmp_path):
    fmu, (command, env) = plant(scenario, BOTH), wine
    linux = run_in_host([host], fmu, binary(fmu, "linux64"), FULL_BRAKING, tmp_path)
    windows = run_in_host(command, fmu, binary(fmu, "win64"), FULL_BRAKING, tmp_path, cycles=1, threads=2, env=env)
    assert linux["speed"][0] > 20
    assert linux["speed"].min() < 0.01
    print(f"{scenario}: {worst_difference(windows, linux):.1e}")
    assert worst_difference(windows, linux) < 1e-9


@pytest.mark.slow
@needs_wine
@pytest.mark.parametrize(("fmi", "name"), [*((2, name) for name in INPUTS), (3, "tire")])
def test_windows_gives_the_linux_results_of_a_subsystem(fmi, name, host, wine, tmp_path):
    fmu, (command, env) = build_fmu(Blueprint(name, built_in_fmus()[name]), platforms=BOTH, fmi=fmi).folder, wine
    linux = run_in_host([host], fmu, binary(fmu, "linux64"), INPUTS[name], tmp_path)
    windows = run_in_host(command, fmu, binary(fmu, "win64"), INPUTS[name], tmp_path, env=env)
    assert worst_difference(windows, linux) < 1e-9


@pytest.mark.slow
@needs_wine
def test_on_windows_a_c_controllers_instances_have_their_own_statics_and_it_logs(wine, tmp_path):
    blueprint, (command, env) = c_blueprint(Path(__file__).with_name("counter") / "counter.c"), wine
    fmu = build_fmu(blueprint, platforms=BOTH, fmi=3).folder
    library, inputs = binary(fmu, "win64"), {"pedal_travel": np.ones(100)}
    found = run_in_host(command, fmu, library, inputs, tmp_path, cycles=5, threads=2, env=env)
    assert (found["total"][-1], found["calls"][-1]) == (141, 20)
    with pytest.raises(AssertionError, match=r"period must be at most 0\.1\."):
        run_in_host(command, fmu, library, {"period": [5.0]}, tmp_path, env=env)


@pytest.mark.slow
@pytest.mark.parametrize("sanitizers", ["address,undefined,float-cast-overflow", "thread"])
@pytest.mark.parametrize(("fmi", "name"), [(2, "plant"), (3, "abs_threshold")])  # the versions share their equations
def test_a_thousand_cycles_on_four_threads_are_clean(fmi, name, sanitizers, tmp_path):
    def of_version(fmi):
        return plant(fmi=fmi) if name == "plant" else build_fmu(Blueprint(name, built_in_fmus()[name]), fmi=fmi).folder

    fmu, inputs = of_version(fmi), FULL_BRAKING if name == "plant" else INPUTS[name]
    flags = [f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-DDISABLE_PREFIX"]
    library = gcc(fmu / "sources" / f"{name}.c", tmp_path / "fmu.so", "-shared", "-fPIC", *flags)
    brief = {key: values[:6] for key, values in inputs.items()}
    results = run_in_host([linux_host(tmp_path, *flags)], fmu, library, brief, tmp_path, cycles=250, threads=4)
    assert worst_difference(results, in_fmpy(of_version(2), brief)) < 1e-12


@pytest.mark.parametrize("name", ["tire", "rebound_stop"])
@pytest.mark.slow
def test_absurd_inputs_stay_inside_the_tables(name, tmp_path):
    fmu, flags = built(name).folder, ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    library = gcc(fmu / "sources" / f"{name}.c", tmp_path / "fmu.so", "-shared", "-fPIC", *flags)
    random = np.random.default_rng(0)
    inputs = {key: random.choice([0, 1, -1, 1e308, -1e308, 5e-324], 300) for key in INPUTS[name]}
    results = run_in_host([linux_host(tmp_path, *flags)], fmu, library, inputs, tmp_path)
    assert not all(np.isfinite(values).all() for values in results.values())  # so the overflow was reached


def test_a_python_fmu_needs_libpython_in_a_c_host(host, tmp_path):
    libpython = Path(sysconfig.get_config_var("LIBDIR"), sysconfig.get_config_var("INSTSONAME"))
    if ".so" not in libpython.name or not libpython.is_file():
        pytest.skip("this Python has no shared libpython")
    fmu, inputs = built("tire", "python").folder, {name: values[:200] for name, values in INPUTS["tire"].items()}
    assert "libpython" not in check("ldd", host).stdout
    with pytest.raises(AssertionError, match="Failed: library"):
        run_in_host([host], fmu, binary(fmu, "linux64"), inputs, tmp_path, env={})
    env = {"LD_PRELOAD": str(libpython), "PYTHONHOME": sysconfig.get_config_var("prefix")}
    results = run_in_host([host], fmu, binary(fmu, "linux64"), inputs, tmp_path, env=env)
    assert worst_difference(results, in_fmpy(built("tire").folder, inputs)) < 1e-12
