"""Keeps the brakes' yaw moment to what the driver and the tires can hold, on split friction and in a turn.

Once a wheel is at its peak, the one across the axle may brake harder only by a ratio and an allowance:

    pressure ≤ ratio·(what the other tire bears) + allowance/(deceleration per pressure)

The ratio leaves room for bumps, so an even road costs nothing. The allowance is a deceleration, so it suits any brake.
It grows slowly, which gives the driver time to steer. The axle's strain stops that growth at 1, and beyond that takes
the allowance back, down to select-low. The strain is a weighted sum of the countersteer, the sideslip and its rate.
It counts for more at speed, where the same small angles carry the car further off its line.

The sideslip comes from the integral of ay − speed·yaw rate, which holds for the few seconds of a stop.
The part also shares out the slip: less at the rear in a turn and at the front in steering, since slip costs side grip,
and more for a front wheel that uses its allowance, since a tire peaks later on the better surface.
"""

from ..kit.declarations import array, parameter, part, per_wheel, state
from ..kit.model import Model
from ..kit.operations import GRAVITY, clip, lag, maximum, minimum, where
from .slip_regulator import UNLIMITED, SlipRegulator
from .wheel_observer import WheelObserver

TOWN_SPEED = 50 / 3.6  # m/s
SLOWEST = 4.0  # m/s; below this nothing follows the speed
SMOOTHING = 0.02  # s, of the strain
UPRIGHT = 0.93  # share of the lateral accelerometer's reading that is not the body's roll
SIDESLIP_MEMORY, IDLE_MEMORY = 5.0, 0.3  # s in which the sideslip is forgotten, with and without a wheel at its peak
SKID_WEIGHT = 15.0  # of the sideslip beyond `skid`, which stops a spin if the driver does not steer
LEAST_REAR_SLIP = 0.3  # share of the aim


class Allowance(Model):
    """The deceleration by which either wheel of an axle may outbrake the other."""

    first: float = parameter(1.2, "m/s2", "Allowance that comes at once, at 50 km/h", 0, 100)
    growth: float = parameter(3.4, "m/s3", "Its growth without strain, at 50 km/h", 0, 1e3)
    relief: float = parameter(0.1, "m/s2", "Allowance that a strain of 1 takes away at once", 0, 100)
    haste: float = parameter(3.5, "1", "Share of the strain that rises with the speed's square", 0, 100)
    steer: float = parameter(0.7, "1/rad", "Strain per countersteer at the steering wheel", 0, 100)
    sideslip: float = parameter(2.8, "1/rad", "Strain per sideslip", 0, 1e3)
    drift: float = parameter(1.9, "s/rad", "Strain per rate of the sideslip", 0, 1e3)
    cornering: float = parameter(0.25, "s2/m", "Strain of the inner wheel per lateral acceleration", 0, 100)

    strain: float = state(0.0, "1", "Positive while the car pulls to the left")
    grown: list[float] = array(2, state(0.0, "m/s2", "What has built up, on the left and on the right"))

    def feel(self, steering_wheel: float, sideslip: float, drift: float, ay: float, dt: float) -> None:
        """Update the strain. `drift` is the sideslip's rate."""
        strain = self.cornering * ay - self.steer * steering_wheel - self.sideslip * sideslip - self.drift * drift
        self.strain = lag(self.strain, strain, SMOOTHING, dt)

    def advance(self, side: int, used: float, least: float, speed: float, dt: float) -> float:
        """The allowance on the left (0) or right (1). It grows only as far as it is `used`, and stays above `least`."""
        slowness = minimum(TOWN_SPEED / speed, 1.0)
        strain = (-self.strain if side else self.strain) * (1 + self.haste * (1 / (slowness * slowness) - 1))
        at_once = self.first * slowness - self.relief * strain
        grown = self.grown[side] + self.growth * TOWN_SPEED / speed * (1 - strain) * dt
        most = maximum(used + self.relief * maximum(strain, 0.0), 0.0)
        self.grown[side] = clip(grown, minimum(least - at_once, 0.0), most)
        return maximum(at_once + self.grown[side], least)


class YawLimit(Model):
    """Limits the pressure on the side with more grip, and the rear slip in a turn."""

    ratio: float = parameter(1.4, "1", "Multiple of what the other tire bears that a wheel may always have", 1, 100)
    memory: float = parameter(0.04, "s", "Time in which the most that a tire bore is forgotten", 0, 10)
    skid: float = parameter(0.08, "rad", "Sideslip beyond which it counts many times over", 0, 2)
    foresight: float = parameter(0.6, "s", "How far ahead that is judged", 0, 5)
    turn_yield: float = parameter(1, "1", "Share of the rear slip that is given up for each g of cornering", 0, 5)
    steer_yield: float = parameter(0.3, "1/rad", "Share of the front slip that is given up for steering", 0, 5)
    grip_slip: float = parameter(0.22, "s2/m", "Share of slip that a front wheel gains for its allowance", 0, 5)
    front: Allowance = part(Allowance)
    rear: Allowance = part(Allowance, first=0.16, growth=5.7, relief=0.5, haste=3, steer=0.5, sideslip=8.7, drift=3.2)

    limit: list[float] = per_wheel(state(UNLIMITED, "Pa"))
    slip: list[float] = per_wheel(state(1.0, "1", "Multiple of the common aim that the wheel may have"))
    borne: list[float] = per_wheel(state(0.0, "Pa", "The most that the tire has borne lately"))
    lateral_speed: float = state(0.0, "m/s")

    def feel(self, steering_wheel: float, yaw_rate: float, ay: float, speed: float, in_abs: bool, dt: float) -> None:
        """Take in how the car turns. Call it before `update`."""
        sliding, memory = UPRIGHT * ay - speed * yaw_rate, where(in_abs, SIDESLIP_MEMORY, IDLE_MEMORY)
        self.lateral_speed = lag(self.lateral_speed + sliding * dt, 0.0, memory, dt)
        speed = maximum(speed, SLOWEST)
        sideslip, drift = self.lateral_speed / speed, sliding / speed
        coming = sideslip + self.foresight * drift
        skid = coming - clip(coming, -self.skid, self.skid)
        for axle in (self.front, self.rear):
            axle.feel(steering_wheel, sideslip + SKID_WEIGHT * skid, drift, ay, dt)
        front = 1 / (1 + self.steer_yield * abs(steering_wheel))
        rear = maximum(1 - self.turn_yield * abs(ay) / GRAVITY, LEAST_REAR_SLIP)
        self.slip = [*(front * (1 + self.grip_slip * maximum(grown, 0.0)) for grown in self.front.grown), rear, rear]

    def update(self, wheels: WheelObserver, regulator: SlipRegulator, speed: float, dt: float) -> None:
        """Set `limit`."""
        for wheel, borne in enumerate(regulator.borne):
            self.borne[wheel] = maximum(lag(self.borne[wheel], borne, self.memory, dt), borne)
        for wheel, across in enumerate((1, 0, 3, 2)):
            axle, effect = self.front if wheel < 2 else self.rear, wheels.gains.effect(wheel)
            free = self.ratio * self.borne[across]
            used, least = effect * (self.borne[wheel] - free), effect * (self.borne[across] - free)
            allowance = axle.advance(wheel % 2, used, least, maximum(speed, SLOWEST), dt)
            self.limit[wheel] = where(regulator.engaged[across] > 0, free + allowance / effect, UNLIMITED)
