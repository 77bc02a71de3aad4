"""The slip that a controller allows.

A tire peaks at more slip the more grip it has: near 0.03 on ice and 0.15 on dry asphalt. No controller is told the
surface, but the deceleration that it achieves shows it. In a turn the rear wheels are allowed less, to keep side grip.

Too much slip costs at most what locked wheels cost, and too little costs without limit. So the target is raised for a
tire that is softer than usual, on a rough road, and while the speed is in doubt. Split friction and a turn make a tire
look soft, and there side grip matters more, so they take most of that back.
"""

from ..kit.declarations import parameter, part, state
from ..kit.model import Model
from ..kit.operations import GRAVITY, clip, lag, maximum, minimum, sqrt, where
from .base import Controller
from .first_application import RELEASED
from .sensor_monitor import NOISE_PEAK
from .speed_estimator import PLAIN_TIME, SpeedEstimator
from .tire_softness import TireSoftness

LEAST_REAR_SHARE = 0.3
LARGEST_RISE = 0.55  # of the slip
LARGEST_MULTIPLE = 2.1  # a soft tire's target is at most the usual one times this and its softness
SMOOTHING, MEMORY = 0.011, 0.15  # s; of the deceleration, and of the roughness and the imbalance
ACCELEROMETER_NOISE, LEAST_GRIP = 0.045, 0.5  # m/s²
EVEN_SHAKE, LARGEST_SHAKE = 0.0044, 0.08  # shares of the deceleration; ABS itself causes the first
EVEN_IMBALANCE, LEAST_PRESSURE = 0.3, 1e5  # twice that imbalance is split friction; Pa
EVEN_SPREAD = 0.06  # difference between the front slips at which nothing is foreseen
CORNERING = 3.5  # m/s² of lateral acceleration at which no rise is left


def shortfall(reserve: float, slip_speed: float) -> float:
    """The square of the share of its target slip that a wheel has not reached: 1 when rolling, 0 from the target on."""
    share = maximum(reserve, 0.0) / maximum(abs(reserve) + abs(slip_speed), 1e-9)
    return share * share


class SlipTarget(Model):
    """A slip that rises with deceleration, with the tire's softness and with the road's roughness."""

    slip: float = parameter(0.03, "1", "Size of the slip at no deceleration", 0, 0.5)
    slip_per_g: float = parameter(0.105, "1", "Its rise with each g of deceleration", 0, 0.5)
    margin: float = parameter(0.02, "m/s", "Slip speed that is allowed on top, for the errors of measurement", 0, 5)
    rear_cornering: float = parameter(1, "1", "Share of the rear slip that is given up for each g of cornering", 0, 5)
    soft_tire: float = parameter(3.1, "1", "Relative rise of the slip with the tire's softness beyond 1", 0, 100)
    rough_road: float = parameter(45, "1", "Relative rise of the slip with the road's roughness", 0, 1e3)
    doubt_margin: float = parameter(0.25, "1", "Standard deviations of the speed that are allowed on top", 0, 10)
    foresight: float = parameter(0.05, "s", "How far ahead a growing deceleration is judged", 0, 1)
    tire: TireSoftness = part(TireSoftness)

    deceleration: float = state(0.0, "m/s2", "The accelerometer's, smoothed")
    trailing: float = state(0.0, "m/s2", "By how much that trails a steady change")
    roughness: float = state(0.0, "1", "Shaking of the deceleration under ABS, as a share of it")
    imbalance: float = state(0.0, "1", "Difference between the front pressures, over their sum")
    cornering: float = state(0.0, "m/s2", "Size of the lateral acceleration when the pedal went down")
    coming: float = state(0.0, "m/s2", "Deceleration that is foreseen, since a tire's force trails its slip")
    rise: float = state(0.0, "1", "Share by which the tire and the road raise the target")

    def update(self, estimator: SpeedEstimator, controller: Controller, dt: float) -> None:
        """Watch the tire and the road. Update the estimator first."""
        self.deceleration = lag(self.deceleration, -controller.ax, SMOOTHING, dt)
        self.tire.update(estimator, controller, self.deceleration, SMOOTHING, dt)
        most = maximum(LARGEST_MULTIPLE * self.tire.softness - 1, 0.0)
        soft = clip(self.soft_tire * (self.tire.softness - 1), 0.0, most)

        ahead = -controller.ax - self.deceleration
        self.trailing = lag(self.trailing, ahead, SMOOTHING, dt)
        shake = (abs(ahead - self.trailing) - ACCELEROMETER_NOISE) / maximum(self.deceleration, LEAST_GRIP)
        shake = where(estimator.plain_time < PLAIN_TIME, clip(shake, 0.0, LARGEST_SHAKE), 0.0)
        self.roughness = lag(self.roughness, shake, MEMORY, dt)
        rough = self.rough_road * maximum(self.roughness - EVEN_SHAKE, 0.0)

        left, right = estimator.brakes.pressure[:2]
        self.imbalance = lag(self.imbalance, (left - right) / (left + right + LEAST_PRESSURE), MEMORY, dt)
        even = clip(2 - abs(self.imbalance) / EVEN_IMBALANCE, 0.0, 1.0)
        self.cornering = where(controller.pressure_master > RELEASED, self.cornering, abs(controller.ay))
        straight = maximum(1 - self.cornering / CORNERING, 0.0)
        alike = maximum(1 - abs(estimator.slip[0] - estimator.slip[1]) / EVEN_SPREAD, 0.0)
        self.rise = (soft + rough) * even * straight
        self.coming = self.foresight * maximum(self.trailing, 0.0) / SMOOTHING * alike * straight

    def haste(self) -> float:
        """How many times faster than usual pressure should return. A wheel that needs a raised target is stable."""
        return 1 + 2 * self.rise

    def reserves(self, estimator: SpeedEstimator, ay: float) -> list[float]:
        """How much faster each tread runs than it would at the target, in m/s. It is negative beyond the target."""
        usual = self.slip + self.slip_per_g * maximum(estimator.grip() + self.coming, 0.0) / GRAVITY
        front = usual + minimum(self.rise * usual, LARGEST_RISE)
        rear = front * maximum(1 - self.rear_cornering * abs(ay) / GRAVITY, LEAST_REAR_SHARE)
        doubt = self.doubt_margin * sqrt(maximum(estimator.speed_variance, 0.0))
        margin = self.margin + NOISE_PEAK * estimator.monitor.noise + doubt
        return [
            (slip + allowed) * estimator.speed + margin
            for slip, allowed in zip(estimator.slip, (front, front, rear, rear), strict=True)
        ]
