"""Gives up slip when the car begins to slide, as it does when the brakes on one side pull it round.

A tire at its braking peak has little side grip left. So the rear wheels are allowed less slip, and so is the front
wheel on the side that the car turns to. The lateral speed is the integral of ay − speed·yaw rate, slowly forgotten.
"""

from ..kit.declarations import parameter, per_wheel, state
from ..kit.model import Model
from ..kit.operations import clip, lag, maximum, where

UPRIGHT = 0.93  # share of the lateral accelerometer's reading that is not the body's roll
MEMORY = 1.0  # s
SLOWEST = 4.0  # m/s; sideslip is taken relative to at least this
LEAST_SHARE = 0.1


class SlideGuard(Model):
    """The share of its target slip that each wheel keeps."""

    rear: float = parameter(6, "1/rad", "Share of the rear slip that is given up per sideslip", 0, 1e3)
    front: float = parameter(30, "1/rad", "The same for the front wheel that pulls the car round", 0, 1e3)
    free: float = parameter(0.05, "rad", "Sideslip for which nothing is given up", 0, 1)
    foresight: float = parameter(0.3, "s", "How far ahead the sideslip is judged", 0, 5)

    sideways: float = state(0.0, "m/s", "Speed to the left")
    share: list[float] = per_wheel(state(1.0))

    def update(self, speed: float, ay: float, yaw_rate: float, dt: float) -> None:
        drifting = UPRIGHT * ay - speed * yaw_rate
        self.sideways = lag(self.sideways + drifting * dt, 0.0, MEMORY, dt)
        sideslip = (self.sideways + self.foresight * drifting) / maximum(speed, SLOWEST)
        front, rear = (
            clip(1 - gain * (abs(sideslip) - self.free), LEAST_SHARE, 1.0) for gain in (self.front, self.rear)
        )
        self.share = [where(sideslip < 0, front, 1.0), where(sideslip > 0, front, 1.0), rear, rear]
