"""A Gymnasium environment in which the agent is the ABS controller. Importing this module registers it.

For each metre that the car travels, the agent loses the share of the tires' peak force that went unused. An episode's
return is therefore minus the distance by which the stop was longer than one at peak friction, less two penalties:

    reward = −Δs·(1 − Σ(−fx)/Σfx_peak + lock_penalty·(share of wheels locked) + sideslip_penalty·|sideslip|)
"""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._support.extras import import_extra
from .assembly.configure import configure
from .car.key_names import flattened
from .car.timing import whole_steps
from .errors import InputError, shown, warn
from .models.kit.declarations import WHEELS
from .models.kit.operations import where
from .results.metrics import LOCKED_SLIP, MOVING
from .results.result import Result
from .runs.controller_policy import ControllerPolicy
from .runs.stepped_run import MEASURED, SteppedRun
from .scenario import Scenario, load_scenario
from .studies.distributions import Distribution
from .studies.sampling import Axis, cut_warnings, sampled_axis_of

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = import_extra("gymnasium", "gym")

__all__ = ["ID", "OBSERVATIONS", "BrakingEnv", "ControllerPolicy"]

ID = "brakebench/Braking-v0"
OBSERVATIONS = MEASURED
RANDOM_NOISE = {"sensors.seed": (1, 1_000_000)}
RANDOM_ROAD = {"road.friction": (0.1, 1.0), "manoeuvre.speed": (50 / 3.6, 100 / 3.6)}

JUDGED = ("distance", "speed", "sideslip", *(f"{name}_{w}" for name in ("fx", "fx_peak", "slip") for w in WHEELS))
_OBSERVED = len(OBSERVATIONS)
_LARGEST = float(np.finfo(np.float32).max)  # readings are not clipped, so that the agent sees what a controller does

Array = NDArray[np.float64]


class BrakingEnv(gymnasium.Env[Array, ArrayLike]):
    """One episode is one stop, and one step is one `controller.period`.

    `randomise` holds the keys that each reset draws: from a tuple (low, high), a list or a distribution. By default
    those are the sensors' seed and, unless a scenario is named, the friction and the speed; but none that `overrides`
    fixes.
    """

    def __init__(
        self,
        scenario: str | os.PathLike[str] | Scenario | None = None,
        overrides: Mapping[str, Any] | None = None,
        randomise: Mapping[str, Sequence[Any]] | None = None,
        lock_penalty: float = 1.0,
        sideslip_penalty: float = 2.0,
        render_mode: None = None,
    ) -> None:
        if render_mode is not None:
            raise InputError("The environment has no render mode. Use env.unwrapped.result().plot().")
        for name, weight in (("lock_penalty", lock_penalty), ("sideslip_penalty", sideslip_penalty)):
            if not (isinstance(weight, int | float) and 0 <= weight < math.inf):
                raise InputError(f"{name} must be a number of at least 0, not {shown(weight)}.")
        self.lock_penalty, self.sideslip_penalty = lock_penalty, sideslip_penalty
        fixed = flattened(overrides or {})
        self.scenario = _with_values(load_scenario("dry" if scenario is None else scenario, "none"), fixed)
        if randomise is None:
            usual = RANDOM_NOISE | (RANDOM_ROAD if scenario is None else {})
            taken = {*fixed, *(["road.friction"] if "road.surface" in fixed else [])}
            randomise = {name: values for name, values in usual.items() if name not in taken}
        self._axes = [self._axis(name, values) for name, values in flattened(randomise).items()]
        for message in cut_warnings(self._axes):
            warn(message)
        whole_steps(self.scenario, "controller.period")
        configure(self.scenario, "native")
        self.observation_space = gymnasium.spaces.Box(-_LARGEST, _LARGEST, (_OBSERVED,), np.float64)
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (len(WHEELS),), np.float32)
        self._run: SteppedRun | None = None
        self._distance = 0.0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        """Start a stop. `options` holds scenario keys for this one alone. `info["values"]` has those and the draws."""
        super().reset(seed=seed)
        values = self.drawn(self.np_random) | flattened(options or {})
        scenario = self.scenario_with(values)
        self.close()  # first, since another's FMU may allow only one instance
        self._run = SteppedRun(scenario, JUDGED)
        read = self._run.read()
        self._distance = float(read[_OBSERVED])
        return read[:_OBSERVED], {"values": values}

    def step(self, action: ArrayLike) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Hold four commands for one period. After the last step, `info["metrics"]` has the metrics of the stop."""
        run = self._run
        if run is None or run.is_over:
            raise gymnasium.error.ResetNeeded("No stop is under way. Call reset().")
        run.advance(_commands(action))
        read = run.read()
        observation, judged = read[:_OBSERVED], read[_OBSERVED:].tolist()
        reward, self._distance = self.reward(judged, self._distance), judged[0]
        if not run.is_over:
            return observation, reward, False, False, {}
        return observation, reward, run.has_stopped, not run.has_stopped, {"metrics": run.result().metrics}

    def result(self) -> Result:
        """The latest episode so far, as `run` would give it."""
        if self._run is None:
            raise gymnasium.error.ResetNeeded("There has been no stop yet. Call reset().")
        return self._run.result()

    def close(self) -> None:
        if self._run:
            self._run.close()

    def drawn(self, random: np.random.Generator) -> dict[str, Any]:
        """The values of `randomise` for a new episode."""
        return {axis.key: _draw(axis, random) for axis in self._axes}

    def scenario_with(self, values: Mapping[str, Any]) -> Scenario:
        """That of an episode with these values."""
        return _with_values(self.scenario, values)

    def reward(self, judged: Sequence[Any], previous_distance: Any) -> Any:
        """That of a step, from the signals `JUDGED` at its end. Each is a number, or an array of all cars."""
        distance, speed, sideslip = judged[:3]
        force, peak, slips = sum(judged[3:7]), sum(judged[7:11]), judged[11:]
        locked = sum([slip < LOCKED_SLIP for slip in slips]) / len(slips)
        penalty = self.sideslip_penalty * abs(sideslip) + self.lock_penalty * locked
        loss = 1 + force / where(peak > 0, peak, math.inf) + where(speed > MOVING, penalty, 0.0)
        return (previous_distance - distance) * loss

    def _axis(self, name: str, values: Sequence[Any]) -> Axis:
        if not isinstance(values, list | tuple) or not values:
            raise InputError(f"randomise: {name} needs a list of values, a tuple (low, high), or a distribution.")
        is_distribution = isinstance(values, Distribution) and name in self.scenario.known_keys
        for value in () if is_distribution else values:
            self.scenario_with({name: value})
        axis = sampled_axis_of(name, values, self.scenario.known_keys[name], "randomise:")
        # Gymnasium gathers the values of many cars in one array, which cannot hold both numbers and text with units.
        is_mixed = axis.numbers and len({isinstance(value, str) for value in axis.values}) > 1
        return replace(axis, values=axis.numbers) if is_mixed else axis


def _draw(axis: Axis, random: np.random.Generator) -> Any:
    if not axis.is_range:
        return axis.values[int(random.integers(len(axis.values)))]
    if axis.truncated:
        return (int if axis.integer else float)(axis.values_at(random.random(1))[0])
    low, high = axis.values
    return int(random.integers(low, high + 1)) if axis.integer else random.uniform(low, high)


def _with_values(scenario: Scenario, values: Mapping[str, Any]) -> Scenario:
    if "controller.name" in values:
        raise InputError("The agent is the controller here. Remove controller.name.")
    return scenario.with_values(values)


def _commands(action: ArrayLike) -> Array:
    try:
        commands = np.asarray(action, np.float64)
        if commands.shape == (4,) and math.isfinite(sum(commands.tolist())):
            return commands
    except (TypeError, ValueError):
        pass
    raise InputError(f"An action must be 4 finite numbers, for fl, fr, rl and rr, not {shown(action)}.")


gymnasium.register(
    ID, entry_point=f"{__name__}:BrakingEnv", vector_entry_point=f"{__package__}.vector_environment:make"
)
