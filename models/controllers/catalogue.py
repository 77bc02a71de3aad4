"""The built-in controllers, by the names that users know them by."""

from .adaptive import Adaptive
from .bang_bang import BangBang
from .base import Controller, NoAbs
from .esc import Esc
from .ideal import Ideal
from .sliding_mode import SlidingMode
from .slip_pi import SlipPi
from .threshold import Threshold

CONTROLLERS: dict[str, type[Controller]] = {
    "threshold": Threshold,  # the default
    "none": NoAbs,
    "bang_bang": BangBang,
    "slip_pi": SlipPi,
    "sliding_mode": SlidingMode,
    "adaptive": Adaptive,
    "esc": Esc,
    "ideal": Ideal,
}
