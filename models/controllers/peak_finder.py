"""The slip speed at which the wheels brake best, on any tire and road.

`FirstApplication` guesses the peak slip while the pedal goes down. From then on `PeakSeeker` corrects it by the slope
of the tire's curve, `RoadWatch` scales it when the surface changes, and it retreats when wheels overshoot and the car
loses deceleration. The aim lies a little beyond the peak where the speed is in doubt, since too little slip costs far
more than too much.
"""

from collections.abc import Sequence

from ..kit.declarations import parameter, part, state
from ..kit.model import Model
from ..kit.operations import clip, lag, maximum, minimum, where
from .first_application import FirstApplication
from .peak_seeker import PeakSeeker, Response
from .road_watch import RoadWatch
from .sensor_monitor import NOISE_PEAK
from .speed_filter import SpeedFilter
from .wheel_observer import WheelObserver

LEAST_AIM = 0.2  # m/s, as the measure of an overshoot
HIGHEST_FLOOR = 0.2
PEAK_MEMORY = 0.3  # s
LEAST_PRESSURE = 1e4  # Pa


class PeakFinder(Model):
    """Keeps the `SpeedFilter`'s peak slip up to date, and gives the wheels their aim."""

    settling: float = parameter(0.12, "s", "Time of ABS after which seeking begins", 0, 2)
    doubt: float = parameter(0.46, "1", "Relative standard deviation of the first guess", 0, 5)
    floor: float = parameter(1.25, "1", "Least peak slip, over the slip that the first slope would need", 0, 2)
    change_doubt: float = parameter(1, "1", "Growth of its relative variance, per share by which it jumps", 0, 10)
    jump_power: float = parameter(0.86, "1", "Power of the grip with which the peak slip changes", 0, 2)
    overshoot: float = parameter(1.31, "1", "Multiple of its aim beyond which a wheel has overshot", 1, 10)
    retreat: float = parameter(26, "1/s", "Rate at which the peak slip then falls, per share of lost force", 0, 1e3)
    deepest_retreat: float = parameter(0.43, "1", "Largest share of the peak slip that one retreat takes", 0.01, 1)
    retreat_memory: float = parameter(0.49, "s", "Time after which a retreat counts as another", 0.01, 10)
    distrust: float = parameter(12, "m2/s5", "Growth of the offset's variance, per share of sagging force", 0, 1e4)
    rough_margin: float = parameter(0.51, "1", "Share that is added to the aim, over the roughness", 0, 20)
    shake_margin: float = parameter(0.06, "s2/m", "Slip that is added to it, over the deceleration's shaking", 0, 1)
    least_shake: float = parameter(0.7, "m/s2", "Shaking that the controller may cause itself", 0, 10)
    margin: float = parameter(0.014, "m/s", "Slip speed that is added to the aim", 0, 2)
    doubt_margin: float = parameter(0.73, "1", "Standard deviations of the speed that are added too", 0, 5)
    first: FirstApplication = part(FirstApplication)
    road: RoadWatch = part(RoadWatch)
    seeker: PeakSeeker = part(PeakSeeker)

    aim: float = state(0.0, "m/s", "Slip speed for the wheels")
    peak_before: float = state(0.0, "1", "The peak slip before a dip in the road")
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
        master = maximum(*wheels.brakes.line)
        self.first.run_if(
            time <= self.settling, lambda: self.first.update(speed, wheels.tread, wheels.late_deceleration, master, dt)
        )
        self.road.update(estimate.felt, seeking, overshoot > 0, dt)
        estimate.distrust(self.distrust * self.road.sag * (1 - overshoot) * dt)

        room = maximum(1 - (1 - self.retreated) / self.deepest_retreat, 0.0)
        kept, change = 1 / (1 + self.retreat * room * overshoot * self.road.loss * dt), self.road.change
        self.retreated = where(time > 0, lag(self.retreated * kept, 1.0, self.retreat_memory, dt), 1.0)
        peak = where(seeking, estimate.peak * (1 + self.jump_power * change) * kept, self.first.peak * self.retreated)
        variance = (
            estimate.peak_variance() * (1 + 1.2 * change)
            + self.change_doubt * abs(peak - estimate.peak) * estimate.peak
        )
        peak = where(
            seeking, maximum(peak, minimum(self.floor * self.first.least_peak(self.road.grip), HIGHEST_FLOOR)), peak
        )
        recent = maximum(lag(self.peak_before, peak, PEAK_MEMORY, dt), peak)
        self.peak_before = where(self.road.dip_time + self.road.dip_ended > 0, self.peak_before, recent)
        peak = where(self.road.dip_ended > 0, self.peak_before, peak)
        afresh = (time <= self.settling) | (self.road.dip_ended > 0)
        estimate.assume_peak(peak, where(afresh, self.doubt * self.doubt * peak * peak, variance))

        forces = [
            wheels.gains.effect(wheel) * maximum(wheels.road_pressure[wheel], LEAST_PRESSURE) for wheel in range(4)
        ]
        weights = [force * on / sum(forces) for force, on in zip(forces, held, strict=True)]
        excess = sum(weight * (slip - peak * speed) for weight, slip in zip(weights, slip_speeds, strict=True))
        response = Response(given_up + estimate.felt, excess, sum(weights))
        self.seeker.update(estimate, self.road, response, time - self.settling, dt)

        margin = self.margin + NOISE_PEAK * wheels.monitor.noise + self.doubt_margin * estimate.doubt()
        shaking = maximum(self.road.roughness * self.road.grip - self.least_shake, 0.0)
        slip = estimate.peak * (1 + self.rough_margin * self.road.roughness) + self.shake_margin * shaking
        self.aim = slip * estimate.speed + self.seeker.offset + margin
