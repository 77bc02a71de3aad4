"""A user's own test plan, from its file to the table."""

import csv
import math

import pytest
from scipy.stats import beta

import brakebench as bb

PLAN = """
functions = "mine.py"
needs = ["vehicle.max_mass"]
[scenario]
brakes.initial_temperature = 350
[loads.laden]
vehicle.payload = "= vehicle.max_mass - vehicle.mass"

[[tests]]
name = "stop"
clause = "=A.1"
loads = ["laden"]
scenario = { manoeuvre.speed = 10, manoeuvre.pedal_force = "= force", controller.name = "none" }
search = { name = "force", between = ["20 N", "500 N"], valid = "longest_lock <= 0.1", runs = 5 }
checks = [
    { quantity = "distance", value = "stopping_distance", at_least = 2, at_most = 10, unit = "m" },
    { quantity = "start", value = "first('temperature_fl')", at_most = 351, unit = "K" },
]

[[tests]]
name = "each"
for_each = { speed = "[stop.laden.stopping_distance, 5]" }
only_if = "speed != 5"
otherwise = "Too slow."
scenario.manoeuvre.speed = "= speed"
checks = [{ value = "manoeuvre.speed - stop.laden.stopping_distance", at_least = 0, at_most = 0 }]

[[tests]]
name = "too_hard"
like = "stop"
clause = "B"
search.between = ["400 N", "500 N"]
checks = [{ value = "mfdd", at_least = 0 }, { value = "longest_lock", at_most = 0.1, condition = true }]

[[tests]]
name = "unfinished"
scenario = { manoeuvre.pedal_force = 10, simulation.max_time = 0.1 }
checks = [{ value = "stopping_distance", at_most = 1e9 }]

[[tests]]
name = "endless"
scenario = { manoeuvre.speed = 1, phases = [{ until.speed = 50 }] }
checks = [{ value = 0, at_most = 1 }]

[[tests]]
name = "dependent"
checks = [{ value = "endless.mfdd", at_most = 1e9 }]

[[tests]]
name = "decided"
decided_by = "endless"
checks = [{ value = "mfdd", at_most = 1e9 }]

[[tests]]
name = "computed"
checks = [{ value = "stop.laden.force", at_most = 500 }]

[[tests]]
name = "lamps"
not_simulated = "There are none."

[[tests]]
name = "crash"
scenario.manoeuvre.speed = 2
checks = [{ value = "crash()", at_most = 1 }]
"""
FUNCTIONS = 'import os\nFUNCTIONS = {"first": lambda run, name: run[name][0], "crash": lambda run: os._exit(7)}\n'
CAR = {"brakes.fl.initial_temperature": 500, "road.surface": "ice", "faults.lost_booster": 0}
CAR |= {"driver.feet.full_force": 50, "hydraulics.braked_axles": "front"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plan")
    (folder / "plan.toml").write_text(PLAN, encoding="utf-8")
    (folder / "mine.py").write_text(FUNCTIONS, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def result(folder):
    with pytest.warns(bb.BrakebenchWarning):
        return bb.check(folder / "plan.toml", overrides=CAR, jobs=1, timeout=120, out=folder / "out")


def rows_of(result, test):
    return [row for row in result.rows if row.test.split()[0] == test]


def test_the_scenario_of_a_row_repeats_its_value(result, folder):
    with (folder / "out" / "table.csv").open(encoding="utf-8") as stream:
        row = next(csv.DictReader(stream))
    assert list(row)[:9] == ["clause", "test", "load", "quantity", "value", "limit", "unit", "verdict", "scenario"]
    again = bb.run(folder / "out" / row["scenario"])
    assert again.metrics["stopping_distance"] == float(row["value"])
    assert again.metrics["longest_lock"] <= 0.1
    assert (row["clause"], row["limit"], row["verdict"]) == ("'=A.1", "10.0", "pass")
    assert float(row["margin"]) == pytest.approx(1 - float(row["value"]) / 10)
    assert rows_of(result, "computed")[0].scenario == row["scenario"]


def test_the_users_settings_give_way_with_a_warning(result):
    assert rows_of(result, "stop")[1].value == 350
    aside = "road.surface, faults.lost_booster, driver.feet.full_force, hydraulics.braked_axles"
    assert f"sets aside {aside}" in result.warnings[0]
    assert "overrides brakes.fl.initial_temperature in every test" in result.warnings[1]


def test_for_each_reads_an_earlier_test(result):
    first, second = rows_of(result, "each")
    assert (first.value, first.verdict) == (0, "pass")
    assert (second.test, second.verdict, second.note) == ("each (speed = 5)", "not applicable", "Too slow.")


@pytest.mark.parametrize(
    ("test", "said"),
    [
        ("too_hard", "No run with force from 400 to 500 was valid"),
        ("unfinished", "'stopping_distance' has no value"),
        ("endless", "The run failed."),
        ("dependent", "It depends on the test endless. The run failed."),
        ("decided", "It depends on the test endless. The run failed."),
        ("crash", "exit status 7"),
    ],
)
def test_a_row_without_a_value_fails_and_says_why(result, test, said):
    row = rows_of(result, test)[0]
    assert (row.verdict, row.value) == ("fail", None)
    assert said in row.note


def test_the_other_rows_stay(result, folder):
    assert (result.verdict, result.clauses["=A.1"], result.clauses["lamps"]) == ("fail", "pass", "not simulated")
    assert rows_of(result, "too_hard")[1].value > 0.1
    with pytest.raises(bb.SimulationError):
        bb.run(folder / "out" / rows_of(result, "endless")[0].scenario)


@pytest.mark.slow
def test_the_command_ends_with_3_if_a_row_fails(cli, folder, tmp_path):
    shown = cli("check", folder / "plan.toml", "--only", "unfin*", "--jobs", 1, status=3).stdout
    assert "predicted to fail" in shown
    assert "partial" in shown
    assert (tmp_path / "out" / "scenarios" / "unfinished.toml").is_file()


@pytest.mark.slow
def test_the_probability_of_failing_is_that_of_the_distribution(tmp_path):
    """A quarter of these cars is heavier than 1250 kg, and 16 Sobol samples put just 4 in each quarter."""
    (tmp_path / "plan.toml").write_text(
        'needs = ["vehicle.max_mass"]\n[[tests]]\nname = "a"\nscenario.manoeuvre.speed = 2\nchecks = [\n'
        '{ clause = "light", value = "vehicle.mass", at_most = 1250 },\n'
        '{ clause = "rated", value = "vehicle.max_mass", at_least = 1500 }]',
        encoding="utf-8",
    )
    vary = {"vehicle.mass": bb.normal(1250 - 0.67449 * 40, 40)}
    result = bb.check(tmp_path / "plan.toml", vary=vary, samples=16, jobs=1, timeout=120, out=tmp_path)
    light, rated, either = result.risks
    assert (light.probability, rated.probability, either.probability) == (0.25, 0, 0.25)
    assert (light.low, light.high) == pytest.approx((beta.ppf(0.025, 4, 13), beta.ppf(0.975, 5, 12)))
    assert rated.high == pytest.approx(1 - math.pow(0.025, 1 / 16))
    assert all((each["fails"] == "light") == (each["vehicle.mass"] > 1250) for each in result.samples)
    assert (tmp_path / "risks.csv").read_text(encoding="utf-8").splitlines()[1].startswith("light,0.25,")
    bb.check(tmp_path / "plan.toml", jobs=1, timeout=120, out=tmp_path)
    assert not (tmp_path / "risks.csv").exists()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")
def test_a_vehicle_that_feels_no_slope_does_not_pass_on_one(tmp_path):
    (tmp_path / "level.py").write_text(
        "from brakebench import state\nfrom brakebench.models.vehicle.vehicle import Vehicle\n"
        "class Level(Vehicle):\n    grade = state(0.0)\n",
        encoding="utf-8",
    )
    (tmp_path / "plan.toml").write_text(
        '[[tests]]\nname = "a"\nscenario = { road.grade = 0.2, manoeuvre.speed = 1, simulation.max_time = 0.02 }\n'
        "checks = [{ value = 0, at_most = 1 }]",
        encoding="utf-8",
    )
    (row,) = bb.check(tmp_path / "plan.toml", overrides={"vehicle.model": tmp_path / "level.py"}, jobs=1).rows
    assert row.verdict == "not simulated"
    assert row.note.endswith("level.py has no input grade.")


@pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")
def test_a_car_that_tips_over_passes_nothing_and_two_limits_give_the_smaller_margin(tmp_path):
    stop = "scenario = { manoeuvre.speed = 15, vehicle.cg_height = 1.9, vehicle.cg_distance = 0.8 }"
    tests = {
        "tips": f"{stop}\nchecks = [{{ value = 0, at_most = 1 }}, {{ value = 2, at_most = 1 }}]",
        "later": 'checks = [{ value = "tips.stopping_distance", at_most = 1000 }]',
        "between": "checks = [{ value = 40, at_least = 30, at_most = 52 }]",
    }
    text = "".join(f'[[tests]]\nname = "{name}"\n{rest}\n' for name, rest in tests.items())
    (tmp_path / "plan.toml").write_text(text, encoding="utf-8")
    met, missed, later, between = bb.check(tmp_path / "plan.toml", jobs=1).rows
    assert [(row.verdict, row.value) for row in (met, missed, later)] == [("fail", None), ("fail", 2), ("fail", None)]
    assert "tipped over" in met.note and "tipped over" in later.note
    assert (between.limit, between.margin) == (52, pytest.approx(12 / 52))
