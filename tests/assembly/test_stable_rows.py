"""Rows that are checked together are refused exactly if they would be alone."""

import numpy as np
import pytest

import brakebench as bb
from brakebench.assembly.configure import checked_car
from brakebench.assembly.rows import checked_rows

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")]

ORDINARY = {"vehicle.payload": (0, 200), "vehicle.cg_height": (0.45, 0.6), "tire.pkx1": (18, 24)}


def is_refused(values):
    try:
        checked_car(bb.load_scenario("dry", None, values))
    except bb.InputError:
        return True
    return False


@pytest.mark.parametrize(
    "hard",
    [
        {"vehicle.front.unsprung_mass": (10, 60), "vehicle.front.damper_rate": (1e3, 2e4)},
    ],
)
def test_the_unstable_rows_among_many_keys_are_found(hard):
    generator, count = np.random.default_rng(0), 300
    columns = {key: generator.uniform(*ends, count) for key, ends in (ORDINARY | hard).items()}
    values = [{key: float(column[row]) for key, column in columns.items()} for row in range(count)]
    groups = list(checked_rows(bb.load_scenario("dry", None, values[0]), columns, count))
    refused = sorted(group.rows[0] for group in groups if "simulation.step" in group.error)
    assert sorted(np.concatenate([group.rows for group in groups])) == list(range(count))
    assert refused == [row for row in range(count) if is_refused(values[row])]
    assert refused and max(len(group.rows) for group in groups) > 1
