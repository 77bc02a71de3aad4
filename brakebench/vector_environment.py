"""Many cars of the Gymnasium environment at once, on the batch engine. `gymnasium.make_vec` gives it."""

from collections import deque
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from .batch.tracing import check_traceable
from .car.building import car_of
from .car.key_names import flattened
from .environment import JUDGED, OBSERVATIONS, Array, BrakingEnv
from .episodes import Fleet, Fleets, Start, Values
from .errors import InputError, shown, warn
from .models.kit.declarations import WHEELS
from .results.metrics import metrics_from

EPISODES_AHEAD = 256  # of all cars together, which are drawn and configured at once; at least two of each car
_OBSERVED, _READ = len(OBSERVATIONS), len(OBSERVATIONS) + len(JUDGED)

Flags = NDArray[np.bool_]
VectorEnv = gymnasium.vector.VectorEnv[Array, ArrayLike, Any]


class BrakingVectorEnv(VectorEnv):
    """The arguments are those of `BrakingEnv`. A car whose episode has ended is reset by the next step.

    A car that diverges is truncated with its last observation, and `info["diverged"]` says so.
    """

    def __init__(self, num_envs: int = 1, **arguments: Any) -> None:
        if not isinstance(num_envs, int | np.integer) or num_envs < 1:
            raise InputError(f"num_envs must be a whole number of at least 1, not {shown(num_envs)}.")
        self.num_envs, self._single = num_envs, BrakingEnv(**arguments)
        self.metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}
        self.single_observation_space = self._single.observation_space
        self.single_action_space = self._single.action_space
        self.observation_space = gymnasium.vector.utils.batch_space(self.single_observation_space, num_envs)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, num_envs)
        self._randoms = [np.random.default_rng() for _ in range(num_envs)]
        self._fleets = Fleets(self._single, num_envs)
        self._draws: list[deque[Values]] = [deque() for _ in range(num_envs)]  # of each car's coming episodes
        self._starts: list[deque[Start | None]] = []  # of the first of those
        self._read = np.zeros((num_envs, _READ))
        self._is_over: Flags | None = None

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a stop with every car. One seed gives the cars that seed and those after it."""
        seeds = range(seed, seed + self.num_envs) if isinstance(seed, int | np.integer) else seed
        if seeds is not None:
            if len(seeds) != self.num_envs:
                raise InputError(f"seed must be one number, or a list of {self.num_envs}.")
            for car, each in enumerate(seeds):
                if each is not None:
                    self._randoms[car], self._draws[car] = np.random.default_rng(each), deque()
        self._is_over, self._fleets = None, Fleets(self._single, self.num_envs)
        self._starts = [deque() for _ in range(self.num_envs)]
        self._draw(1)
        episodes = [{**draws.popleft(), **flattened(options or {})} for draws in self._draws]
        info = self._start(range(self.num_envs), episodes, self._fleets.starts(episodes))
        self._is_over = np.zeros(self.num_envs, bool)
        return self._read[:, :_OBSERVED].copy(), info

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Flags, Flags, dict[str, Any]]:
        """Hold four commands for each car for one period. `info["metrics"]` has the metrics of the stops that end."""
        if self._is_over is None:
            raise gymnasium.error.ResetNeeded("No stop is under way. Call reset().")
        commands, distance = self._commands(actions), self._read[:, _OBSERVED].copy()
        terminated, truncated = np.zeros((2, self.num_envs), bool)
        info: dict[str, Any] = {}
        for fleet in (fleet for fleet in self._fleets if fleet.holds.any()):
            fleet.lanes.advance(fleet.steps, commands)
            ended = np.flatnonzero(fleet.holds & fleet.lanes.is_over)
            if len(ended):
                batch = fleet.lanes.batch(ended)
                terminated[ended] = batch.has_ended & ~batch.diverged
                truncated[ended] = ~terminated[ended]
                fleet.holds[ended[batch.diverged]] = False
                for row, car in enumerate(ended.tolist()):
                    read = {name: values[row] for name, values in batch.readings.items()}
                    told = {"diverged": True} if batch.diverged[row] else {"metrics": _as_numbers(metrics_from(read))}
                    self._add_info(info, told, car)
            np.copyto(self._read, fleet.lanes.readings[:, :_READ], where=fleet.holds[:, None])
            fleet.holds[ended] = False
        rewards = self._single.reward(list(self._read.T[_OBSERVED:]), distance)
        if self._is_over.any():
            info |= self._start_next(np.flatnonzero(self._is_over).tolist())
        self._is_over = terminated | truncated
        return self._read[:, :_OBSERVED].copy(), rewards, terminated, truncated, info

    def _draw(self, count: int) -> None:
        """Each car has its own generator, so drawing early changes no episode."""
        for draws, random in zip(self._draws, self._randoms, strict=True):
            draws.extend([self._single.drawn(random) for _ in range(count - len(draws))])

    def _start_next(self, cars: Sequence[int]) -> dict[str, Any]:
        """Episodes end one at a time. So those to come are configured ahead, for all cars at once."""
        if not all(self._starts[car] for car in cars):
            self._draw(max(EPISODES_AHEAD // self.num_envs, 2))
            pairs = zip(self._starts, self._draws, strict=True)
            waiting = [(starts, values) for starts, draws in pairs for values in list(draws)[len(starts) :]]
            for (starts, _), start in zip(waiting, self._fleets.starts([each for _, each in waiting]), strict=True):
                starts.append(start)
        episodes = [self._draws[car].popleft() for car in cars]
        return self._start(cars, episodes, [self._starts[car].popleft() for car in cars])

    def _start(self, cars: Sequence[int], episodes: Sequence[Values], starts: Sequence[Start | None]) -> dict[str, Any]:
        info: dict[str, Any] = {}
        rows: dict[Fleet, dict[int, Array]] = {}
        for car, values, start in zip(cars, episodes, starts, strict=True):
            self._add_info(info, {"values": values}, car)
            fleet, parameters = start or self._fleets.start(values)
            rows.setdefault(fleet, {})[car] = parameters
        for fleet, own in rows.items():
            chosen = list(own)
            fleet.lanes.reset(dict(zip(fleet.varying, np.transpose(list(own.values())), strict=True)), chosen)
            for message in fleet.lanes.batch(chosen).refusals.values():
                raise InputError(f"The parameters do not fit: {message}")
            fleet.holds[chosen], self._read[chosen] = True, fleet.lanes.readings[chosen, :_READ]
        return info

    def _commands(self, actions: ArrayLike) -> Array:
        try:
            commands = np.asarray(actions, np.float64)
            if commands.shape == (self.num_envs, len(WHEELS)) and np.isfinite(commands).all():
                return commands
        except (TypeError, ValueError):
            pass
        raise InputError(f"The actions must be {self.num_envs} rows of 4 finite numbers, not {shown(actions)}.")


def make(num_envs: int = 1, **arguments: Any) -> VectorEnv:
    """The batched environment or, if the car cannot be traced, single ones that take turns."""
    environment = BrakingVectorEnv(num_envs, **arguments)
    try:
        for instance in car_of(environment._single.scenario).values():
            check_traceable(instance)
    except InputError as error:
        warn(f"The cars are stepped one by one. {error}")
        return gymnasium.vector.SyncVectorEnv([partial(BrakingEnv, **arguments)] * num_envs)
    return environment


def _as_numbers(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Gymnasium gives each metric an array of the type of its first value, so a missing number must be NaN."""
    return {name: np.nan if value is None and name != "first_lock" else value for name, value in metrics.items()}
