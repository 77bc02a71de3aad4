"""The slip speed at which the wheels brake best, on any tire and road.

`FirstApplication` guesses the peak slip while the pedal goes down. From then on `PeakSeeker` corrects it by the slope
of the tire's curve, `RoadWatch` scales it when the surface changes, and it retreats when wheels overshoot and the car
loses deceleration. The aim lies a little beyond the peak where the speed is in doubt, since too little slip costs far
more than too much.
"""

from collections.abc import Sequence

from ..kit.declarations import parameter, part, state
from ..kit.model import Model
from ..kit.operations import clip, lag, maximum, where
from .first_application import FirstApplication
from .peak_seeker import PeakSeeker, Response
from .road_watch import RoadWatch
from .sensor_monitor import NOISE_PEAK
from .speed_filter import SpeedFilter
from .wheel_observer import WheelObserver

LEAST_AIM = 0.2  # m/s, as the measure of an overshoot
JUMP_DOUBT = 0.1  # variance of the peak slip, over its square, for each factor e by which the grip jumps
LEAST_PRESSURE = 1e4  # Pa


class PeakFinder(Model):
    """Keeps the `SpeedFilter`'s peak slip up to date, and gives the wheels their aim."""

    settling: float = parameter(0.1, "s", "Time of ABS after which seeking begins", 0, 2)
    doubt: float = parameter(0.46, "1", "Relative standard deviation of the first guess", 0, 5)
    jump_power: float = parameter(0.86, "1", "Power of the grip with which the peak slip changes", 0, 2)
    overshoot: float = parameter(1.31, "1", "Multiple of its aim beyond which a wheel has overshot", 1, 10)
    retreat: float = parameter(26, "1/s", "Rate at which the peak slip then falls, per share of lost force", 0, 1e3)
    deepest_retreat: float = parameter(0.43, "1", "Largest share of the peak slip that one retreat takes", 0.01, 1)
    retreat_memory: float = parameter(0.49, "s", "Time after which a retreat counts as another", 0.01, 10)
    distrust: float = parameter(12, "m2/s5", "Growth of the offset's variance, per share of sagging force", 0, 1e4)
    rough_margin: float = parameter(0.51, "1", "Share that is added to the aim, over the roughness", 0, 20)
    margin: float = parameter(0.014, "m/s", "Slip speed that is added to the aim", 0, 2)
    doubt_margin: float = parameter(0.73, "1", "Standard deviations of the speed that are added too", 0, 5)
    first: FirstApplication = part(FirstApplication)
    road: RoadWatch = part(RoadWatch)
    seeker: PeakSeeker = part(PeakSeeker)

    aim: float = state(0.0, "m/s", "Slip speed for the wheels")
    retreated: float = state(1.0, "1", "Share of the peak slip that the latest retreat has left")

    def update(
        self,
        wheels: WheelObserver,
        estimate: SpeedFilter,
        held: Sequence[float],
        given_up: float,
        time: float,
        dt: float,
    ) -> None:
        """`held` is 1 for each wheel that follows the aim, and `time` says how long ABS has been at work.

        `given_up` is deceleration that the controller has just given up on purpose, and that says nothing of the tire.
        """
        speed, seeking = estimate.speed, time > self.settling
        slip_speeds = [speed - tread for tread in wheels.tread]
        overshoot = clip((maximum(*slip_speeds) - self.overshoot * self.aim) / maximum(self.aim, LEAST_AIM), 0.0, 1.0)
        self.first.update(speed, wheels.tread, wheels.late_deceleration, maximum(*wheels.brakes.line), dt)
        self.road.update(-estimate.acceleration, seeking, overshoot > 0, dt)
        estimate.distrust(self.distrust * self.road.sag * (1 - overshoot) * dt)

        room = maximum(1 - (1 - self.retreated) / self.deepest_retreat, 0.0)
        kept, change = 1 / (1 + self.retreat * room * overshoot * self.road.loss * dt), self.road.change
        self.retreated = where(time > 0, lag(self.retreated * kept, 1.0, self.retreat_memory, dt), 1.0)
        peak = where(seeking, estimate.peak * (1 + self.jump_power * change) * kept, self.first.peak * self.retreated)
        variance = estimate.peak_variance() * (1 + 1.2 * change) + JUMP_DOUBT * abs(change) * peak * peak
        estimate.assume_peak(peak, where(seeking, variance, self.doubt * self.doubt * peak * peak))

        forces = [
            wheels.gains.effect(wheel) * maximum(wheels.road_pressure[wheel], LEAST_PRESSURE) for wheel in range(4)
        ]
        weights = [force * on / sum(forces) for force, on in zip(forces, held, strict=True)]
        excess = sum(weight * (slip - peak * speed) for weight, slip in zip(weights, slip_speeds, strict=True))
        response = Response(given_up - estimate.acceleration, excess, sum(weights))
        self.seeker.update(estimate, self.road, response, time - self.settling, dt)

        margin = self.margin + NOISE_PEAK * wheels.monitor.noise + self.doubt_margin * estimate.doubt()
        self.aim = (
            estimate.peak * estimate.speed * (1 + self.rough_margin * self.road.roughness) + self.seeker.offset + margin
        )
