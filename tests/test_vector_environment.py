"""The batched environment gives the episodes of single ones."""

import numpy as np
import pytest

gymnasium = pytest.importorskip("gymnasium")

import brakebench as bb  # noqa: E402
from brakebench.car.building import car_of  # noqa: E402
from brakebench.environment import ID  # noqa: E402
from brakebench.errors import BrakebenchWarning, InputError  # noqa: E402
from brakebench.fmus.store import build_fmu  # noqa: E402
from brakebench.scenario import load_scenario  # noqa: E402
from brakebench.vector_environment import BrakingVectorEnv  # noqa: E402

pytestmark = pytest.mark.slow
SHORT = {"randomise": {"manoeuvre.speed": (2.0, 5.0), "road.friction": (0.5, 1.0), "sensors.seed": (1, 99)}}


def test_its_episodes_are_those_of_single_environments_also_after_a_reset():
    arguments = {"overrides": {"simulation.max_time": 0.6}, **SHORT}
    batched = gymnasium.make_vec(ID, 9, **arguments)
    single = gymnasium.make_vec(ID, 9, vectorization_mode="sync", **arguments)
    assert isinstance(batched, BrakingVectorEnv)
    np.testing.assert_allclose(batched.reset(seed=3)[0], single.reset(seed=3)[0], rtol=1e-9)
    ends = np.zeros(2, int)
    for actions in np.random.default_rng(0).uniform(0.2, 1.0, (160, 9, 4)):
        (*ours, info), (*theirs, expected) = batched.step(actions), single.step(actions)
        for first, second in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(first, second, rtol=1e-6, atol=1e-7)
        assert info.keys() == expected.keys()
        for car in np.flatnonzero(ours[2]):
            distances = (each["metrics"]["stopping_distance"][car] for each in (info, expected))
            assert next(distances) == pytest.approx(next(distances))
        ends += ours[2].sum(), ours[3].sum()
    assert ends.all(), "some episodes stop, and some run out of time"


def test_it_refuses_a_step_before_a_reset_and_bad_actions():
    batched = gymnasium.make_vec(ID, 2, **SHORT)
    with pytest.raises(gymnasium.error.ResetNeeded):
        batched.step(np.zeros((2, 4)))
    batched.reset(seed=0)
    for actions in (np.zeros(4), np.full((2, 4), np.nan)):
        with pytest.raises(InputError, match="2 rows of 4 finite numbers"):
            batched.step(actions)


def test_names_lists_and_distributions_are_drawn_as_alone_also_when_a_reset_goes_on_without_a_seed():
    randomise = {
        "road.surface": ["wet", "snow"],
        "manoeuvre.speed": ["18 km/h", 7.0],
        "vehicle.payload": bb.normal(200, 30),
        "sensors.seed": (1, 99),
    }
    arguments = {"overrides": {"simulation.max_time": 0.01}, "randomise": randomise}
    pair = gymnasium.make_vec(ID, 5, **arguments), gymnasium.make_vec(ID, 5, vectorization_mode="sync", **arguments)
    resets = {"seed": 1}, {"options": {"vehicle.payload": 20}}, {"seed": [None, 4, None, None, None]}
    for reset in resets:
        calls = [lambda env, reset=reset: env.reset(**reset), *[lambda env: env.step(np.ones((5, 4)))] * 7]
        for call in calls:
            (ours, *_, info), (theirs, *_, expected) = map(call, pair)
            np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-7)
            for name in expected.get("values", ()):
                assert info["values"][name].tolist() == expected["values"][name].tolist()


def test_each_car_starts_a_turn_in_its_own_equilibrium():
    arguments = {"scenario": "turn", "randomise": {"vehicle.payload": (0, 300), "manoeuvre.speed": (10, 18)}}
    pair = gymnasium.make_vec(ID, 6, **arguments), gymnasium.make_vec(ID, 6, vectorization_mode="sync", **arguments)
    np.testing.assert_allclose(*(env.reset(seed=0)[0] for env in pair), rtol=1e-6, atol=1e-6)


def test_a_distribution_has_its_mean_and_spread():
    batched = gymnasium.make_vec(ID, 400, randomise={"vehicle.payload": bb.normal("200 kg", 30)})
    payloads = batched.reset(seed=0)[1]["values"]["vehicle.payload"]
    assert (payloads.mean(), payloads.std()) == pytest.approx((200, 30), abs=4.5)  # three standard errors


def test_an_episode_that_cannot_start_says_why():
    batched = gymnasium.make_vec(ID, 2, **SHORT)
    with pytest.raises(InputError, match=r"road\.friction must be"):
        batched.reset(options={"road.friction": -1})


def test_cars_that_cannot_be_traced_take_turns_with_a_warning_that_names_the_cause():
    fmu = build_fmu(car_of(load_scenario("dry"))["road"].source).archive
    with pytest.warns(BrakebenchWarning, match=r"one by one.*road is the FMU"):
        cars = gymnasium.make_vec(ID, 2, overrides={"road.model": str(fmu)}, **SHORT)
    built_in = gymnasium.make_vec(ID, 2, **SHORT)
    for env in (cars, built_in):
        env.reset(seed=0)
    np.testing.assert_allclose(*(env.step(np.ones((2, 4)))[0] for env in (cars, built_in)), rtol=1e-6, atol=1e-7)
    cars.close()
