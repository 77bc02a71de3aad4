"""Replays events in worker processes or, for one job, in this one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ...car.replay_window import Window
from ...errors import BrakebenchError, InputError
from ...execution.cases import Case, Outcome, run_case
from ...execution.engines import WIDEST_VECTOR, OnTime
from ...execution.workers import Workers
from ...scenario import load_scenario
from ..replay import Event, residuals
from ..replay.residuals import compared_channels, residuals_of, signals_for

Values = Mapping[str, float]


@dataclass
class Replays:
    """An outcome's value holds the residual of each channel. `count` is the number of events replayed so far.

    If there are `examples` of the values to come, the batch engine takes all replays that do not check the step.
    """

    workers: Workers
    backend: str
    tell: Callable[[str], None]
    count: int = 0
    failures: list[str] = field(default_factory=list)
    examples: Sequence[Values] = ()

    def run(self, events: Sequence[Event], trials: Sequence[Values], check_step: bool = False) -> list[list[Outcome]]:
        """For each trial, the outcome of each event."""
        cases = [
            Case(event.scenario, values, self.backend, check_step=check_step, call=_replay)
            for event in events
            for values in trials
        ]
        finished = {}
        for position, outcome in self._in_batch(cases) if self.examples and not check_step else self._each(cases):
            finished[position] = outcome
            self.count += 1
            self.tell(f"Fitting: replay {self.count:,}")
        outcomes = [[finished[each] for each in range(first, len(cases), len(trials))] for first in range(len(trials))]
        self.failures += [each.status for trial in outcomes for each in trial if each.status != "ok"]
        return outcomes

    def _each(self, cases: Sequence[Case]) -> Iterator[tuple[int, Outcome]]:
        is_here = self.workers.jobs == 1 and not cases[0].users_models  # a user's model may crash
        return enumerate(map(run_case, cases)) if is_here else self.workers.run(cases)

    def _in_batch(self, cases: Sequence[Case]) -> Iterator[tuple[int, Outcome]]:
        """A block fills one vector. Neighbouring cases are of one event, and so are equally long."""
        blocks = [cases[start : start + WIDEST_VECTOR] for start in range(0, len(cases), WIDEST_VECTOR)]
        calls = [replace(block[0], call=partial(_replay_block, block, self.examples)) for block in blocks]
        for index, outcome in self._each(calls):
            yield from enumerate(outcome.value or [outcome] * len(blocks[index]), index * WIDEST_VECTOR)


def _replay(case: Case, on_time: OnTime) -> object:
    event = Event("", case.scenario)
    return residuals(event, case.overrides, backend=case.backend, check_step=case.check_step, on_time=on_time)


def _replay_block(cases: Sequence[Case], examples: Sequence[Values], first: Case, on_time: OnTime) -> list[Outcome]:
    from ...execution.batch_replay import outcome_of, replay_in_batch  # it needs CasADi

    outcomes, loaded = {}, {}
    for position, case in enumerate(cases):
        try:
            loaded[position] = load_scenario(case.scenario, None, case.overrides)
        except InputError as error:
            outcomes[position] = outcome_of(error)
    channels = compared_channels(Window(first.scenario))
    for index, replayed in replay_in_batch(
        list(loaded.values()),
        signals_for(channels),
        check_step=False,
        check_log=False,
        later=examples,
        beat=lambda: on_time(0.0) if on_time else None,
    ):
        found = (
            None
            if isinstance(replayed, BrakebenchError)
            else residuals_of(replayed, Window(replayed.scenario), channels)
        )
        outcomes[list(loaded)[index]] = replace(outcome_of(replayed), value=found)
    return [outcomes[position] for position in range(len(cases))]
