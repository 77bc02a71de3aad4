"""All 2,000 random scenarios. pytest collects this file only when it is named:

python -m pytest tests/acceptance/random_scenarios/two_thousand.py -n auto
"""

from functools import lru_cache

import numpy as np
import pytest
from random_cars import HOLD, MAX_TIME, PHASES, Structure, accepted, check, seeds

import brakebench as bb
from brakebench.assembly.configure import checked_car
from brakebench.batch import kernel_for
from brakebench.batch.starts import started_rows
from brakebench.car.manoeuvre import course
from brakebench.car.meter import with_meter
from brakebench.execution.batch_run import labelled
from brakebench.runs.columns import recorded_variables

pytestmark = pytest.mark.filterwarnings("ignore::brakebench.BrakebenchWarning")

ON_FMUS, ROWS = 1040, 320
STRUCTURES = [
    Structure("esc", "disc", "electromechanical", "electric", "gauss_seidel", has_phases=True),
    Structure("adaptive", "electromechanical", "drum", "electric", "jacobi", has_phases=False),
    Structure("threshold", "disc", "drum", "engine", "gauss_seidel", has_phases=True),
]


@pytest.mark.parametrize("seed", seeds(0, ON_FMUS))
def test_on_fmus(seed, record_property):
    if scenario := accepted(seed):
        record_property("energy_error", check(bb.run(scenario)))


@pytest.mark.parametrize("seed", seeds(ON_FMUS, ON_FMUS + ROWS * len(STRUCTURES)))
def test_in_the_batch_engine(seed, record_property):
    rows = rows_of((seed - ON_FMUS) // ROWS)
    if seed in rows.seeds:
        record_property("energy_error", check(rows.result(rows.seeds.index(seed))))


@lru_cache(maxsize=1)
def rows_of(number):
    first = ON_FMUS + number * ROWS
    drawn = {seed: accepted(seed, STRUCTURES[number]) for seed in range(first, first + ROWS)}
    return Rows({seed: scenario for seed, scenario in drawn.items() if scenario})


class Rows:
    """Scenarios of one structure in one kernel, with their signals. Those that share a vector run together."""

    def __init__(self, by_seed):
        self.seeds, scenarios = list(by_seed), list(by_seed.values())
        self.scenarios, self.columns = scenarios, recorded_variables(checked_car(scenarios[0]), scenarios[0])
        curvatures = np.array([course(scenario).curvature for scenario in scenarios], float)
        cars = [with_meter(checked_car(each), bend) for each, bend in zip(scenarios, curvatures, strict=True)]
        car, self.values, starts = started_rows(cars, [1] * len(cars))
        self.refusals = starts.errors
        self.kernel = kernel_for(car, self.values, signals=labelled(self.columns))
        self.first = None

    def result(self, row):
        if row in self.refusals:
            raise bb.InputError(self.refusals[row])
        lane = row % self.kernel.compiled.lanes
        if self.first != row - lane:
            self._run(row - lane)
        assert not self.batch.diverged[lane]
        count = round(self.batch.end_time[lane] / self.kernel.compiled.step) + 1
        signals = dict(zip(self.columns, self.records[:count, :, lane].T.copy(), strict=True))
        return bb.Result(
            {"time": self.kernel.compiled.clock.time(np.arange(count)), **signals}, {}, {}, self.scenarios[row]
        )

    def _run(self, first):
        width, has_phases = self.kernel.compiled.lanes, self.kernel.compiled.has_phases
        lanes = self.kernel.lanes(width, MAX_TIME, 0 if has_phases else HOLD, phases=PHASES * has_phases)
        lanes.reset({key: np.resize(column[first:], width) for key, column in self.values.items()})
        records = [lanes.readings[:, : len(self.columns)].T[None].copy()]
        while not lanes.is_over.all():
            records.append(lanes.play(np.empty((1000, 0, width)), len(self.columns)))
        self.first, self.records, self.batch = first, np.concatenate(records), lanes.batch()
