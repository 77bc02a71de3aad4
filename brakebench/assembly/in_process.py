"""Lets a user's Python class take part in a co-simulation as it is, without becoming an FMU."""

from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

from numpy.typing import NDArray

from ..car.sources import ports_of
from ..errors import InputError, warn
from ..fmus.blueprint import Blueprint
from ..fmus.driven import DrivenModel
from ..fmus.scripts.loading import user_traceback
from ..master.slave import ERROR, OK, Instance, Slave
from ..models.controllers.base import Controller
from ..models.kit.declarations import WHEELS
from ..models.kit.sampling import with_whole_steps


class InProcessSlave(Slave):
    """A model class, with the ports that its FMU would have."""

    needs_python = True

    def __init__(self, blueprint: Blueprint, is_sampled: bool = False) -> None:
        self.blueprint, self.ports = blueprint, ports_of(blueprint)
        self.model = with_whole_steps(blueprint.model) if is_sampled else blueprint.model

    def instantiate(self, name: str) -> Instance:
        try:
            return _InProcessInstance(name, DrivenModel(self.model, self.blueprint.starts))
        except (Exception, SystemExit) as error:
            raise InputError(
                f"{self.blueprint.script}: its class cannot be created:\n{user_traceback(error)}"
            ) from error


class _InProcessInstance(Instance):
    def __init__(self, name: str, driven: DrivenModel) -> None:
        super().__init__(name)
        self.driven = driven
        self._has_stepped = self._has_commanded = False

    def _guarded(self, action: Callable[..., None], *arguments: Any) -> int:
        try:
            action(*arguments)
        except (Exception, SystemExit) as error:
            self.log.append(user_traceback(error))
            return ERROR
        return OK

    def call(self, function: str, *arguments: Any) -> int:
        if function == "fmi2Terminate" and self._has_stepped and not self._has_commanded:
            _warn_if_never_set(type(self.driven.model))
        return self._guarded(self.driven.finish_initialisation) if function == "fmi2ExitInitializationMode" else OK

    def transfer(self, function: str, references: NDArray[Any], values: NDArray[Any]) -> Callable[[], int]:
        positions = references.tolist()

        def get() -> None:
            values[:] = self.driven.get(positions)

        def set_() -> None:
            self.driven.set(positions, values.tolist())

        return partial(self._guarded, get if function.startswith("fmi2Get") else set_)

    def step(self, time: float, duration: float) -> int:
        return self._guarded(self._step, duration)

    def _step(self, duration: float) -> None:
        self.driven.step(duration)
        if isinstance(self.driven.model, Controller):
            self._check_commands()

    def _check_commands(self) -> None:
        commands = getattr(self.driven.model, "command", None)
        try:
            fits = len([float(command) for command in commands]) == len(WHEELS)  # type: ignore[union-attr]
        except (TypeError, ValueError):
            fits = False
        if not fits:
            raise InputError(f"self.command must be 4 numbers, for fl, fr, rl and rr, not {commands!r:.80}.")
        self._has_stepped = True
        self._has_commanded = self._has_commanded or any(command != 1 for command in self.driven.model.command)  # type: ignore[attr-defined]


def _warn_if_never_set(controller: type) -> None:
    """A controller that left the valves open may have had no cause to act, unless its code never names `command`."""
    # The user's classes. The first in the order is our wrapper, which only adds the clock.
    own = controller.__mro__[1 : controller.__mro__.index(Controller)]
    methods = [member.__code__ for base in own for member in vars(base).values() if isinstance(member, FunctionType)]
    if any("step" in vars(base) for base in own) and not any("command" in code.co_names for code in methods):
        warn(
            f"The controller {controller.__name__} never sets self.command, so the car braked without ABS. In step, "
            "set self.command to 4 numbers from -1 to 1, for fl, fr, rl and rr. What step returns is not used."
        )
