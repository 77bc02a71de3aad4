"""A controller in a Python file."""

import subprocess
import sys

import numpy as np
import pytest
from users_code import EXAMPLE, SHORT, needs_pythonfmu, write

import brakebench as bb


def distance(controller, overrides=SHORT, scenario="wet"):
    return bb.run(scenario, controller, overrides).metrics["stopping_distance"]


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["native", pytest.param("python", marks=needs_pythonfmu)])
def test_the_example_and_the_starter_give_the_same_stop_as_files_and_as_fmus(cli, tmp_path, backend):
    write(tmp_path / "example.py", EXAMPLE)
    cli("new", "controller")
    cli("build", "example.py", "my_abs.py", "--backend", backend)
    for name in ("example", "my_abs"):
        assert distance(tmp_path / "out" / f"{name}.fmu") == pytest.approx(distance(tmp_path / f"{name}.py"), rel=1e-6)
    assert distance(tmp_path / "example.py") != pytest.approx(distance("none"), rel=0.01)


@pytest.mark.slow
def test_an_fmu_of_a_class_keeps_its_own_period(cli, tmp_path):
    declared = 'class MyAbs(Controller):\n    period: float = parameter(0.002, "s", "Sample time", 1e-4, 0.1)\n'
    script = write(
        tmp_path / "quick.py",
        EXAMPLE.replace("class MyAbs(Controller):\n", declared).replace("where\n", "where, parameter\n"),
    )
    cli("build", script)
    assert distance(tmp_path / "out" / "quick.fmu") == pytest.approx(distance(script), rel=1e-6)


@pytest.mark.slow
def test_the_starters_run_as_they_are_and_are_never_overwritten(cli, tmp_path):
    cli("new", "controller")
    cli("new", "scenario")
    with_abs, without = (
        bb.run(tmp_path / "my_scenario.toml", name).metrics for name in (tmp_path / "my_abs.py", "none")
    )
    assert with_abs["first_lock"] is None
    assert with_abs["stopping_distance"] < 0.95 * without["stopping_distance"]
    write(tmp_path / "my_abs.py", "mine")
    assert "exists already" in cli("new", "controller", status=2).stderr
    assert (tmp_path / "my_abs.py").read_text(encoding="utf-8") == "mine"


def test_a_class_may_hold_any_python(tmp_path, capsys):
    write(tmp_path / "any" / "thresholds.py", "SHARE = 0.8")
    script = write(
        tmp_path / "any" / "my abs (ü).py",
        """
        from __future__ import annotations
        from collections import deque
        from dataclasses import dataclass
        import numpy as np
        import brakebench as bb
        import thresholds

        @dataclass
        class Sample:
            speeds: np.ndarray

        class Anything(bb.Controller):
            def __init__(self):
                self.history = deque(maxlen=3)
                print("created")

            def step(self, dt):
                self.history.append(Sample(np.array(self.wheel_speed)))
                speeds = self.history[-1].speeds
                self.command = np.where(speeds < thresholds.SHARE * speeds.max(), -1, 1)

        if __name__ == "__main__":
            raise SystemExit
        """,
    )
    assert distance(script) == distance(write(tmp_path / "example.py", EXAMPLE))
    assert "created" in capsys.readouterr().out


def test_scripts_of_one_name_each_get_the_modules_beside_them(tmp_path):
    scripts = {}
    for command in (0.5, 0.25):
        folder = tmp_path / str(command)
        write(folder / "settings.py", "from numbers_of_mine import COMMAND")
        write(folder / "numbers_of_mine.py", f"COMMAND = {command}")
        scripts[command] = write(
            folder / "abs.py",
            """
            from brakebench import Controller
            class Abs(Controller):
                def step(self, dt):
                    import settings
                    self.command = [settings.COMMAND] * 4
            """,
        )
    for command in (0.5, 0.25, 0.5):
        assert bb.run("dry", scripts[command], SHORT)["command_fl"][-1] == command


def test_a_command_out_of_range_is_clipped_with_one_warning(tmp_path):
    script = write(tmp_path / "loud.py", EXAMPLE.replace("-1.0, 1.0", "-7.0, 3.0"))
    with pytest.warns(bb.BrakebenchWarning, match="clipped") as caught:
        result = bb.run("wet", script, SHORT)
    assert len(caught) == 1
    assert np.abs(result["command_fl"]).max() == 1
    assert result.metrics["stopping_distance"] == distance(write(tmp_path / "example.py", EXAMPLE))


@pytest.mark.parametrize("value", ["[1.0] * 3", "1.0", "None", "['a'] * 4", "[1.0] * 5"])
def test_a_command_that_is_not_four_numbers_is_named(tmp_path, value):
    script = write(tmp_path / "odd.py", f"{EXAMPLE}        self.command = {value}\n")
    with pytest.raises(bb.SimulationError, match=r"(?s)t = 0 s.*command must be 4 numbers"):
        bb.run("wet", script, SHORT)


@pytest.mark.slow
def test_run_shows_the_line_that_crashed_the_process(tmp_path):
    write(tmp_path / "crash.py", f"{EXAMPLE}        import faulthandler; faulthandler._sigsegv()\n")
    command = [sys.executable, "-m", "brakebench", "run", "--controller", "crash.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode != 0
    assert 'crash.py", line 8 in step' in done.stderr


@pytest.mark.slow
@needs_pythonfmu
def test_a_python_fmu_follows_the_module_beside_its_script(cli, tmp_path):
    write(tmp_path / "abs.py", f"import level{EXAMPLE}        self.command = [level.COMMAND] * 4")
    for command in (0.5, 0.25):
        write(tmp_path / "level.py", f"COMMAND = {command}")
        cli("build", "abs.py", "--backend", "python")
        (tmp_path / "level.py").unlink()
        cli("run", "--controller", "out/abs.fmu", "--set", "manoeuvre.speed=20 km/h")
        assert bb.load_result(tmp_path / "out")["command_fl"][-1] == command
