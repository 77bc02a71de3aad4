"""How much more slip than usual the tire needs, judged by `FirstApplication` while the pedal goes down.

The slip is taken against the accelerometer alone, since a speed estimate that follows the wheels would hide a soft
tire's slip. It is that of the whole car, leaning towards the axle that slips more: the other may have lost its brakes.
The constants were tuned on the robustness suite's population, and give the default tire a softness just below 1.
"""

from ..kit.declarations import part, state
from ..kit.model import Model
from ..kit.operations import GRAVITY, lag, maximum, minimum, where
from .base import Controller
from .first_application import RELEASED, FirstApplication
from .speed_estimator import SpeedEstimator
from .wheel_observer import SLOWEST

USUAL_GUESS, USUAL_GUESS_PER_G = 0.045, 0.09
FRONT_SHARE, LEADING_SHARE = 0.65, 0.37  # weights of the front axle's slip, and of the larger of the two
RELAXATION = 0.113  # m by which the force trails the slip, beyond what `FirstApplication` allows for
ROLLING, DRAG = 0.06, 4e-4  # deceleration that is not the brakes': m/s², and m/s² for each (m/s)²


class TireSoftness(Model):
    """The tire's guessed peak slip, over that of a usual tire with the same grip."""

    first: FirstApplication = part(FirstApplication, reach=1.8, least=0.01, speed_error=0.04)

    softness: float = state()
    speed: float = state(0.0, "m/s", "Of the car, from the accelerometer since the pedal went down")
    slip_speed: float = state(0.0, "m/s", "As late as the deceleration")

    def update(self, seen: SpeedEstimator, controller: Controller, deceleration: float, late: float, dt: float) -> None:
        """`deceleration` is the accelerometer's, smoothed with the time constant `late`."""
        gained = ((1 - seen.pitch_share) * controller.ax - seen.offset) * dt
        self.speed = maximum(where(controller.pressure_master > RELEASED, self.speed + gained, 0.0), seen.speed)
        front, rear = sum(seen.tread[:2]) / 2, sum(seen.tread[2:]) / 2
        mean = rear + FRONT_SHARE * (front - rear)
        tread = mean + LEADING_SHARE * (minimum(front, rear) - mean)
        self.slip_speed = lag(self.slip_speed, self.speed - tread, late + RELAXATION / maximum(self.speed, SLOWEST), dt)

        braking = maximum(deceleration - ROLLING - DRAG * self.speed * self.speed, 0.0)
        self.first.update(self.speed, [self.speed - self.slip_speed] * 4, braking, controller.pressure_master, dt)
        self.softness = self.first.peak / (USUAL_GUESS + USUAL_GUESS_PER_G * braking / GRAVITY)
