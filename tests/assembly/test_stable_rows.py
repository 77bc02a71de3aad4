"""Rows that are checked together are refused exactly if they would be alone."""

import numpy as np
import pytest

import brakebench as bb
from brakebench.assembly.configure import checked_car
from brakebench.assembly.rows import checked_rows

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")]

ORDINARY = {
    "vehicle.payload": (0, 200), "vehicle.cg_height": (0.45, 0.6), "vehicle.yaw_inertia": (1700, 2200),
    "vehicle.tire_stiffness": (2e5, 3e5), "tire.pkx1": (18, 24), "tire.relaxation_length": (0.2, 0.3),
}  # fmt: skip


def is_refused(values):
    try:
        checked_car(bb.load_scenario("dry", None, values))
    except bb.InputError:
        return True
    return False


@pytest.mark.parametrize(
    ("fixed", "hard"),
    [
        ({}, {"vehicle.front.unsprung_mass": (10, 60), "vehicle.front.damper_rate": (1e3, 2e4)}),
        ({"simulation.algorithm": "jacobi"}, {"vehicle.wheel_inertia": (0.4, 1.5), "tire.damping": (1e3, 5e3)}),
        ({"bump_stop.cubic_rate": 0}, {"bump_stop.linear_rate": (1e6, 3e7), "vehicle.rear.unsprung_mass": (28, 60)}),
    ],
)
def test_the_unstable_rows_among_many_keys_are_found(fixed, hard):
    generator, count = np.random.default_rng(0), 400
    columns = {key: generator.uniform(*ends, count) for key, ends in (ORDINARY | hard).items()}
    values = [fixed | {key: float(column[row]) for key, column in columns.items()} for row in range(count)]
    groups = list(checked_rows(bb.load_scenario("dry", None, values[0]), columns, count))
    refused = sorted(group.rows[0] for group in groups if "simulation.step" in group.error)
    assert sorted(np.concatenate([group.rows for group in groups])) == list(range(count))
    assert refused == [row for row in range(count) if is_refused(values[row])]
    assert refused


def test_a_warning_that_quotes_a_varied_value_leaves_the_rows_together():
    scenario = bb.load_scenario("dry", None, {"road.roughness": 0, "road.seed": 2})
    columns = {"road.roughness": np.zeros(20), "road.seed": np.arange(2.0, 22)}
    (group,) = checked_rows(scenario, columns, 20)
    assert all("with road.roughness = 0." in said for (said,) in group.warnings)
