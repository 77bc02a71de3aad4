"""A run is the test that was asked for, or it says what happened instead."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import brakebench as bb
from brakebench.assembly.configure import configure
from brakebench.models.kit.layout import slots_of
from brakebench.models.meter import Meter
from brakebench.runs.verdict import CHECKS, MARKS, intent

pytestmark = pytest.mark.filterwarnings("ignore::brakebench.errors.BrakebenchWarning")

PACKAGE = Path(bb.__file__).parent
SCENARIOS = sorted(path.stem for path in (PACKAGE / "data" / "scenarios").glob("*.toml"))
CARS = ("sedan", "hatchback", "van")
SEDAN_TIRE = Path(__file__).parents[2] / "examples" / "data" / "sedan.tir"


def only_warning(result):
    (warning,) = result.warnings
    return warning


@pytest.mark.parametrize("car", CARS)
@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.slow
def test_a_built_in_scenario_with_a_built_in_car_gives_no_warning_and_no_mark(scenario, car):
    result = bb.run(scenario, overrides={"vehicle.preset": car})
    assert (result.warnings, result.marks) == ([], ())


@pytest.mark.slow
@pytest.mark.parametrize("controller", ["bang_bang", "slip_pi", "sliding_mode", "ideal"])
def test_the_other_controllers_give_warnings_only_where_the_car_turns_sideways(controller):
    for scenario in SCENARIOS:
        for car in CARS[:1] if scenario == "fade" else CARS:  # ABS acts only in the last seconds of its 11 minutes
            result = bb.run(scenario, controller, {"vehicle.preset": car})
            assert not result.warnings or (scenario == "split" and np.abs(result["yaw"]).max() > np.radians(45))


@pytest.mark.parametrize(
    ("scenario", "overrides", "message"),
    [
        ("split", {"manoeuvre.speed": "130 km/h"}, "The wheels left their surfaces"),
        ("jump_down", {"manoeuvre.start_time": 1}, "road.jump_distance = 25 m was passed before braking"),
        ("jump_down", {"road.jump_distance": 60}, "road.jump_distance = 60 m was never reached"),
        ("rough", {"manoeuvre.start_time": 1}, "bumps, which end at 14 m, were passed before braking"),
        ("rough", {"road.bump_distance": 70}, "road.bump_distance = 70 m were never reached"),
        ("dry", {"faults.lost_booster": 9, "faults.dead_sensor_rl": 1}, r"before faults.lost_booster = 9 s\."),
        ("dry", {"faults.dead_sensor_fl": 4, "simulation.hold": 2}, "before faults.dead_sensor_fl = 4 s"),
        ("snow", {"manoeuvre.deceleration": 5}, "asks for 5 m/s², and the car reached only [12]"),
        ("dry", {"simulation.max_time": 1}, "had not stopped after 1 s"),
        (
            "dry",
            {"manoeuvre.pedal_table": [[0, 0], [0.1, 500], [2.1, 500], [2.2, 0]], "simulation.max_time": 120},
            "released at t = 2.[12].* include coasting",
        ),
    ],
)
def test_a_run_that_was_another_test_says_what_happened(scenario, overrides, message):
    assert re.search(message, only_warning(bb.run(scenario, overrides=overrides)))


@pytest.mark.parametrize(
    ("scenario", "overrides"),
    [
        ("jump_down", {"manoeuvre.start_time": 0.5}),
        ("rough", {"manoeuvre.start_time": 0.3}),
        ("dry", {"faults.lost_booster": 1}),
        ("dry", {"manoeuvre.deceleration": 8}),
        ("rough", {"manoeuvre.deceleration": 3}),
        ("dry", {"manoeuvre.pedal_table": [[0, 0], [0.1, 500], [4, 500], [4.1, 0], [5, 0], [5.1, 500]]}),
    ],
)
def test_a_run_that_was_the_test_gives_no_warning(scenario, overrides):
    assert bb.run(scenario, overrides=overrides | {"simulation.hold": 3}).warnings == []


@pytest.mark.parametrize(
    "overrides", [{"manoeuvre.pedal_force": 0}, {"manoeuvre.pedal_table": [[0, 0], [2, 0], [3, 500]]}]
)
def test_a_pedal_that_was_never_pressed_is_reported(overrides):
    result = bb.run("dry", overrides={**overrides, "simulation.max_time": 1})
    assert "The pedal was never pressed" in result.warnings[0]
    assert result.metrics["pedal_time"] is result.metrics["mfdd"] is None


def test_a_tire_that_pushes_the_car_forward_under_a_locked_wheel_is_reported(tmp_path):
    text = SEDAN_TIRE.read_text(encoding="utf-8")
    for name, value in {"FNOMIN": 2500, "LFZO": 1, "PKX1": 30, "PKX2": -60}.items():  # no slip stiffness at 3750 N
        text = re.sub(rf"(?m)^{name} .*", f"{name} = {value}", text)
    (tmp_path / "reversing.tir").write_text(text, encoding="utf-8")
    result = bb.run("dry", "none", {"tire.file": tmp_path / "reversing.tir"})
    largest = result["fx_fl"][(result["slip_fl"] < -0.1) & (result["speed"] > 1)].max()
    assert any(f"pushed the car forward, with up to {largest:.0f} N" in text for text in result.warnings)


@pytest.mark.parametrize(("grade", "warnings"), [(-0.1, 1), (0.02, 1), (0.001, 0)])
def test_a_users_road_that_slopes_is_reported_because_gravity_does_not_act(tmp_path, grade, warnings):
    (tmp_path / "hill.py").write_text(
        "from brakebench.models.road import Road\n\n"
        "class Hill(Road):\n"
        "    def step(self, dt):\n"
        "        before = self.height\n"
        f"        self.height = [{grade} * max(sum(self.x) / 4 - 1, 0) for _ in self.x]\n"
        "        self.height_rate = [(new - old) / dt for new, old in zip(self.height, before)]\n"
    )
    result = bb.run("dry", overrides={"road.model": tmp_path / "hill.py", "manoeuvre.speed": 20})
    slopes = [float(found) for text in result.warnings for found in re.findall(r"slopes by (\S+) %", text)]
    assert slopes == pytest.approx([100 * grade] * warnings, rel=0.1)


def test_a_spin_is_a_mark_and_a_warning():
    result = bb.run("split", "none")
    assert "spun" in result.marks
    assert f"spun: its heading turned up to {np.degrees(np.abs(result['yaw']).max()):.0f}°" in result.warnings[0]


def test_a_car_that_tips_is_marked_and_warns_but_has_not_spun():
    result = bb.run("dry", overrides={"vehicle.cg_height": 1.4})
    assert result.marks == ("tipped",)
    assert any("tipped" in text for text in result.warnings)


def test_leaving_the_lane_is_only_a_mark():
    result = bb.run("turn", "none")
    assert (result.marks, result.warnings) == (("left its lane",), [])


def test_marks_are_stored_with_the_result(tmp_path, suffix):
    result = bb.run("turn", "none", {"simulation.record_interval": 0.1})
    result.save(tmp_path / f"stop{suffix}")
    again = bb.load_result(tmp_path / f"stop{suffix}")
    assert (again.marks, again.metrics) == (("left its lane",), result.metrics)


def test_each_condition_gives_for_arrays_what_it_gives_for_each_run():
    scenario, random = bb.load_scenario("split"), np.random.default_rng(1)
    names = [*slots_of(Meter, "output"), *intent(configure(scenario), scenario)]
    arrays = {name: random.choice([0, 0.3, 1, 2, 40, 1e9], 200) for name in names}
    arrays |= {name: random.random(200) < 0.5 for name in ("is_split", "has_bumps", "lacks_gravity")}
    runs = [SimpleNamespace(**{name: values[run].item() for name, values in arrays.items()}) for run in range(200)]
    for applies in [*MARKS.values(), *(check.applies for check in CHECKS)]:
        found = applies(SimpleNamespace(**arrays))
        assert found.tolist() == [applies(run) for run in runs]
        assert 0 < found.sum() < 200
