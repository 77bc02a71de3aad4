"""The parts of a test plan that need no run: its file, its expressions, the test driver and the stops' functions."""

import math
import re

import numpy as np
import pytest

import brakebench as bb
from brakebench.studies.regulations import driver, stops
from brakebench.studies.regulations.expressions import CONSTANTS, MATH, UndecidedError, evaluate
from brakebench.studies.regulations.reading import load_plan

TEST = '[[tests]]\nname = "a"\nscenario.manoeuvre.speed = 10\n'
CHECK = 'checks = [{ value = "mfdd", at_least = 5 }]\n'


def plan_file(folder, text):
    (folder / "plan.toml").write_text(text, encoding="utf-8")
    return folder / "plan.toml"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (TEST + CHECK + "lods = []", "test 'a': unknown entry 'lods'. Did you mean 'loads'?"),
        (TEST + CHECK + 'loads = ["full"]', "test 'a': loads: there is no load 'full'"),
        (
            TEST + CHECK.replace("mfdd", "mfd"),
            "test 'a': check 1: value has the unknown name 'mfd'. Did you mean 'mfdd'",
        ),
        (TEST + CHECK.replace("mfdd", "sqr(mfdd)"), "unknown function 'sqr'. Did you mean 'sqrt'?"),
        (TEST + CHECK.replace("mfdd", "mfdd^2"), "Write a power as **."),
        (TEST + CHECK.replace("5", '"100 km/h"'), "unknown name 'km'|is not an expression"),
        (TEST + CHECK.replace(", at_least = 5", ""), "test 'a': check 1: needs a limit"),
        (TEST + CHECK.replace("5", '5, unit = "km/h"'), "'km/h' is not an SI unit"),
        (TEST + CHECK.replace("mfdd", "b.mfdd") + TEST.replace('"a"', '"b"'), "unknown name 'b'"),
        (TEST + CHECK.replace("mfdd", "x") + 'let = { x = "y", y = "x" }', "let.y depends on itself"),
        (TEST + CHECK + TEST, "has the name of an earlier test"),
        (TEST + CHECK + 'like = "b"', "like = 'b' is not the name of an earlier test"),
        (TEST + CHECK + 'search = { name = "f", between = [1], valid = "True" }', "search: between must be two"),
        (TEST + CHECK + 'search = { name = "f", between = [1, 2], valid = "True", runs = 51 }', "limit of 50"),
        (TEST + CHECK.replace("mfdd", "1 + " * 300 + "1"), "limit of 1,000 characters"),
        ("[[tests]]\n" * 201, "the limit is 200"),
        (TEST, "checks nothing"),
        (TEST + CHECK + "scenario.road.frction = 1", "test 'a': scenario: unknown key 'road.frction'. Did you mean"),
        (TEST + CHECK + 'scenario.road.surface = "lava"', "test 'a': scenario: road.surface cannot be 'lava'"),
    ],
    ids=lambda text: text[-25:],
)
def test_a_fault_in_a_plan_is_named_before_anything_runs(tmp_path, text, said):
    with pytest.raises(bb.InputError, match="|".join(map(re.escape, said.split("|")))):
        bb.check(plan_file(tmp_path, text))


def test_a_missing_value_of_the_car_is_named():
    with pytest.raises(bb.InputError, match=r"vehicle\.max_mass .*vehicle\.max_speed"):
        bb.check("fmvss135", overrides={"vehicle.mass": 1300})


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"only": "S9"}, "matches 'S9'"),
        ({"vary": {"road.friction": (0.8, 1)}}, "road.friction cannot be varied"),
        ({"vary": {"vehicle.payload": (0, 100)}}, "vehicle.payload cannot be varied"),
        ({"vary": {"brakes.pad_friction": [0.3, 0.4]}}, "a list has no probabilities"),
        ({"vary": {"brakes.pad_friction": (0.3, 0.4)}, "samples": 5000}, "at most 4,096 samples"),
    ],
)
def test_bad_arguments_are_refused(arguments, said):
    with pytest.raises(bb.InputError, match=said):
        bb.check("fmvss135", **arguments)


def test_like_merges_scenarios_and_a_test_knows_what_it_reads(tmp_path):
    text = '[let]\nbase = "a.mfdd"\n' + TEST + CHECK + '[[tests]]\nname = "b"\nlike = "a"\nclause = "B"\n'
    _, second = load_plan(plan_file(tmp_path, text + 'scenario.road.friction = "= 5 / base"')).tests
    assert second.scenario == {"manoeuvre.speed": 10, "road.friction": "= 5 / base"}
    assert (second.after, second.checks[0].clause) == ({"a"}, "B")


def value_of(text, **names):
    return evaluate(text, (CONSTANTS | names).__getitem__, MATH)


def test_expressions():
    assert value_of("0.1 * V + 0.006 * V**2", V=100) == pytest.approx(70)
    assert value_of("[36 * kmh, 180 * deg]") == pytest.approx([10, math.pi])
    assert value_of("max(stops.items)", stops=[{"items": 1}, {"items": 3}]) == 3


@pytest.mark.parametrize("text", ["1 / 0", "x + 1", "max(x, 1)", "9**9**9", "range(1e9)", "(1).real", "sqrt(-1)"])
def test_what_cannot_be_evaluated_is_a_fail(text):
    with pytest.raises(UndecidedError) as caught:
        value_of(text, x=None)
    assert caught.value.verdict == "fail"


@pytest.mark.parametrize(
    "text",
    [
        "[range(10000) for i in range(9999)]",
        "[[0] * 99999] * 99999",
        "[len(x) for x in [[0] * 99999] for i in range(9999)]",
        "sum([[0] * 40] * 9999, [])",
        "'%999999999d' % 1",
    ],
)
def test_an_expression_that_would_take_long_is_refused(text):
    with pytest.raises(UndecidedError, match="cannot be evaluated"):
        value_of(text)


def test_rounding_and_remainders():
    assert value_of("[round(2.6), round(0.749, 2), round(1, -999999999), 7 % 4, sum([1, 2])]") == [3, 0.75, 0, 3, 3]


def test_a_clause_that_is_simulated_in_part_does_not_pass(tmp_path):
    tests = (
        ("a", "part", "checks = [{ value = 1, at_most = 2 }]"),
        ("b", "part", 'not_simulated = "No model."'),
        ("c", "whole", 'checks = [{ value = 1, at_most = 2 }, { value = 3, at_most = 2, only_if = "False" }]'),
    )
    text = "".join(f'[[tests]]\nname = "{name}"\nclause = "{clause}"\n{rest}\n' for name, clause, rest in tests)
    assert bb.check(plan_file(tmp_path, text), jobs=1).clauses == {"part": "not simulated", "whole": "pass"}


def tried(method, is_valid, score=lambda value: -value, ends=(65, 500), runs=9):
    values = []
    method(lambda value: values.append(value) or (is_valid(value), score(value)), *ends, runs)
    assert len(values) <= runs
    return values, min(filter(is_valid, values), key=score, default=None)


@pytest.mark.parametrize("edge", [67, 100, 333, 499])
def test_the_driver_finds_the_largest_valid_force(edge):
    assert edge / 1.008 <= tried(driver.bisection, lambda force: force <= edge)[1] <= edge


def test_the_driver_tries_the_ends():
    assert tried(driver.bisection, lambda _force: True) == ([500], 500)
    assert tried(driver.bisection, lambda force: force <= 65)[1] == 65


@pytest.mark.parametrize(("peak", "edge", "best"), [(0.3, 2, 0.3), (0.8, 2, 0.8), (0.8, 0.25, 0.25), (2, 2, 1)])
def test_the_driver_finds_an_optimum(peak, edge, best):
    found = tried(driver.golden, lambda value: value <= edge, lambda value: abs(value - peak), (0, 1), 12)[1]
    assert found == pytest.approx(best, abs=0.01)


def locking(**times):
    """A stop from 30 m/s at 10 m/s², in which each named wheel locks at its time."""
    time = np.arange(3001) / 1000
    run = {"time": time, "speed": 30 - 10 * time}
    for wheel in bb.WHEELS:
        locked = time >= times.get(wheel, math.inf)
        run |= {f"slip_{wheel}": np.where(locked, -1, -0.05), f"omega_{wheel}": np.where(locked, 0.0, 50)}
    return run


def test_an_axle_locks_with_its_second_wheel_above_15_kmh():
    run = locking(fl=1.0, fr=1.2, rl=0.5, rr=0.9)
    assert (stops.lock_time(run, "front"), stops.lock_time(run, "rear", wheels=1)) == (1.2, 0.5)
    assert stops.rear_lead(run) == pytest.approx(0.3)
    assert stops.rear_lead(locking(fl=1, fr=1, rl=0.5)) == pytest.approx(1 - (30 - 15 / 3.6) / 10, abs=1e-3)
    assert stops.rear_lead(locking(rl=2.7, rr=2.7)) is None


def test_the_body_leaves_the_lane_by_its_corner():
    run = {"time": np.arange(3.0), "y": np.array([0, 0.5, 0.2]), "yaw": np.radians([0, -30, 0])}
    assert stops.body_offset(run, 2, 3, 2) == pytest.approx(0.5 + 3 / 2 + math.sqrt(3) / 2)
    assert stops.body_offset(run, 2, 3, 2, start=1.5) == pytest.approx(1.2)
