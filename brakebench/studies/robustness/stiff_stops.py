"""Finds the few stops whose tire is too stiff for the step, once for all controllers, and halves their step.

Judging a stop takes ten times as long as running it in the batch engine. So they are judged from the stiffest down,
until many in a row have passed. A user's model may be stiffest anywhere, so with one, every stop is judged.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...execution.cases import Case
from ...execution.workers import Workers
from ...models.kit.operations import GRAVITY
from ...models.tire.magic_formula import STIFFNESS_EXPONENT
from ...models.tire.tire import SHORTEST_DAMPING_TIME
from ...scenario import Scenario
from .population import Array
from .series import Series

STEP = "simulation.step"
FEWEST_PASSED, PASSED_SHARE = 16, 0.02


def parted_by_step(series: Series, workers: Workers, backend: str) -> Iterator[Series]:
    """The stops that suit the step, and the others, which are checked again when they run."""
    scenario, count = series.scenario("none"), len(series)
    if Case(scenario).users_models or not series.traits:
        order, size = np.arange(count), count
    else:
        order, size = np.argsort(-_stiffness(series, scenario)), max(FEWEST_PASSED, round(PASSED_SHARE * count))
    is_stiff = np.zeros(count, bool)
    for start in range(0, count, size):
        rows = order[start : start + size]
        cases = (Case(scenario.with_numbers(series.drawn(row)), backend=backend, task="check") for row in rows)
        for place, outcome in workers.run(cases):
            is_stiff[rows[place]] = STEP in outcome.status  # any other fault is left for the run to report
        if not is_stiff[rows].any():
            break
    values = {STEP: scenario[STEP] / 2, **series.values}
    parts = replace(series.part(~is_stiff), is_stable=True), replace(series.part(is_stiff), values=values)
    return filter(len, parts)


def _stiffness(series: Series, scenario: Scenario) -> Array:
    """For a wheel that turns against its carcass, (ω·step)² + 2·(rate of damping)·step, which must stay small."""

    def value(key: str) -> Array:
        return np.asarray(series.columns.get(key, scenario[key]))

    load = (value("vehicle.mass") + value("vehicle.payload")) * GRAVITY / 2  # about that of a front wheel in braking
    spring = (
        value("tire.pkx1")
        * np.maximum(value("road.friction"), 1) ** STIFFNESS_EXPONENT
        * load
        / value("tire.relaxation_length")
    )
    damper = np.maximum(value("tire.damping"), SHORTEST_DAMPING_TIME * spring)
    mass, step = value("vehicle.wheel_inertia") / value("vehicle.wheel_radius") ** 2, value(STEP)
    found: Array = (spring * step + 2 * damper) * step / mass
    return found
