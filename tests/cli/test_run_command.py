import json
import subprocess
import sys

import numpy as np
import pytest
from fmu_driver import needs_pythonfmu

import brakebench as bb

FILES = ["metrics.json", "report.html", "results.csv", "scenario.toml"]
FAILING = """
from brakebench import Controller

class Failing(Controller):
    calls = 0

    def step(self, dt):
        self.calls += 1
        if self.calls > 100:
            {failure}
"""


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_run_writes_full_precision_and_a_scenario_that_repeats_it(cli, tmp_path):
    shown = cli("run", "wet", "--set", "manoeuvre.speed=60 km/h", "--out", "first").stdout
    cli("run", "first/scenario.toml", "--out", "second")
    first, second = contents(tmp_path / "first"), contents(tmp_path / "second")
    assert sorted(first) == FILES
    assert first["results.csv"] == second["results.csv"]

    expected = bb.run("wet", overrides={"manoeuvre.speed": "60 km/h"})
    table = np.genfromtxt(tmp_path / "first" / "results.csv", delimiter=",", names=True)
    assert table.dtype.names == tuple(expected)
    assert all(np.array_equal(table[name], expected[name]) for name in expected)
    metrics = json.loads(first["metrics.json"])
    assert metrics.items() >= expected.metrics.items()
    assert (metrics["units"]["pressure_fl"], metrics["units"]["stopping_distance"]) == ("Pa", "m")
    assert f"{metrics['stopping_distance']:.2f}" in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--set", "valve.kne=1"], "valve.knee"),
        (["--set", "valve.knee"], "KEY=VALUE"),
        (["missing.toml"], "missing.toml"),
        (["--backend", "c"], "native"),
        (["--set", "simulation.step=1e-7"], "simulation.step"),
        (["--out", "a_file/inside"], "--out"),
    ],
)
def test_bad_input_gives_status_2_and_writes_nothing(cli, tmp_path, arguments, named):
    (tmp_path / "a_file").touch()
    assert named in cli("run", *arguments, status=2).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("failure", "named"),
    [
        ("1 / 0", ["'controller' failed at t = 0.5 s", "failing.py", "line 10", "ZeroDivisionError"]),
        ("self.command = [1, float('nan'), 1, 1]", ["controller.command_fr", "t = 0.501 s"]),
    ],
)
def test_a_failure_gives_status_1_saves_its_rows_and_keeps_an_earlier_result(cli, tmp_path, failure, named):
    (tmp_path / "failing.py").write_text(FAILING.format(failure=failure), encoding="utf-8")
    message = cli("run", "--controller", "failing.py", "--out", "new", status=1).stderr
    assert all(text in message for text in named)
    assert "sampling.py" not in message
    assert len((tmp_path / "new" / "results.csv").read_text(encoding="utf-8").splitlines()) == 1 + 501

    cli("run", "--set", "manoeuvre.speed=5")
    earlier = contents(tmp_path / "out")
    cli("run", "--controller", "failing.py", status=1)
    assert contents(tmp_path / "out") == earlier
    assert (tmp_path / "out" / "failed" / "results.csv").is_file()


def test_list_shows_what_is_built_in(cli):
    assert {"dry", "turn", "threshold", "van", "brake_hydraulics"} <= set(cli("list").stdout.split())
    assert "valve.knee" in cli("list", "keys").stdout


def imported_after(code, folder):
    program = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True, check=True)
    return set(done.stderr.split())


def test_help_imports_no_heavy_library(tmp_path):
    modules = imported_after("from brakebench.cli import main; sys.argv[1:] = ['--help']; main()", tmp_path)
    assert not modules & {"numpy", "scipy", "casadi", "fmpy", "pint", "plotly", "lxml", "jinja2", "pandas", "pythonfmu"}


@needs_pythonfmu
@pytest.mark.slow
def test_the_python_back_end_needs_neither_casadi_nor_zig(tmp_path, monkeypatch):
    cache = tmp_path / "Müller (x86)"
    monkeypatch.setenv("BRAKEBENCH_CACHE", str(cache))
    modules = imported_after(
        "import brakebench; brakebench.run(overrides={'manoeuvre.speed': 1}, backend='python')", tmp_path
    )
    assert not modules & {"casadi", "ziglang"}
    assert all("-python-" in entry.name for entry in cache.iterdir() if entry.is_dir())
    assert [entry.name for entry in tmp_path.iterdir()] == [cache.name]
