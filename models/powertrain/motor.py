"""An electric motor with one fixed gear, which regenerates, on elastic drive shafts.

    demand    = min(throttle·full − (1 − throttle)·lift_off_torque + motor_torque_request, drive_torque_limit)
    full      = min(max_torque, max_power/ω)
    available = min(full, max_charge_power/(efficiency·ω))·fade(ω·wheel_radius)
    torque    = lag(demand), kept between −available and full

    motor_inertia·ratio²·dω/dt = torque − shaft torque
    shaft torque = shaft_stiffness·twist + shaft_damping·(ω − the wheels' speed)

The limits act after the lag too, so regeneration has ended before the motor stands still. The shafts are stepped by
symplectic Euler, with the torque that the wheels have just had. All figures are estimates for a mid-size car.
"""

from ..kit.conditions import nonzero
from ..kit.declarations import NEVER, input_, output, parameter, part, state
from ..kit.model import Model
from ..kit.operations import clip, lag, maximum, minimum, where
from .drive import Drive, torque_at

_CHARGES = nonzero("max_charge_power")


class MotorFaults(Model):
    """The times at which things break."""

    stuck_regeneration: float = parameter(
        NEVER, "s", "When the motor starts to brake with all that it can, whatever is asked of it", minimum=0
    )


class Motor(Drive):
    """An electric motor that drives and regenerates, with the torsional mode of its shafts."""

    motor_lag: float = parameter(0.02, "s", "Time constant of the motor's torque (estimate)", 0, 5)
    max_charge_power: float = parameter(70e3, "W", "Most that the battery takes; 0 if it is full (estimate)", 0, 2e6)
    efficiency: float = parameter(
        0.9, "1", "Share of the motor's braking work that reaches the battery (estimate)", 0.1, 1, only_if=_CHARGES
    )
    lift_off_torque: float = parameter(
        0, "N.m", "Braking torque with the throttle released, summed over the wheels", 0, 1e5, only_if=_CHARGES
    )
    full_regeneration_speed: float = parameter(
        12 / 3.6, "m/s", "Speed below which regeneration fades out (estimate)", 0.1, 30, only_if=_CHARGES
    )
    no_regeneration_speed: float = parameter(
        4 / 3.6, "m/s", "Speed at which it has faded out fully (estimate)", 0, 30, only_if=_CHARGES
    )
    ratio: float = parameter(9, "1", "Motor speed per wheel speed (estimate)", 1, 30)
    motor_inertia: float = parameter(0.045, "kg.m2", "Inertia of the rotor and its gears (estimate)", 0.001, 10)
    shaft_stiffness: float = parameter(15e3, "N.m/rad", "Stiffness of all drive shafts together (estimate)", 100, 1e6)
    shaft_damping: float = parameter(40, "N.m.s/rad", "Damping of all drive shafts together (estimate)", 0, 1e4)
    wheel_radius: float = parameter(0.344, "m", "Rolling radius", 0.15, 0.8)
    faults: MotorFaults = part(MotorFaults)

    motor_torque_request: float = input_("N.m", "Torque that the controller adds to the driver's; negative brakes")
    cruise: float = input_("1", "While 1, the driver holds the speed, and so has not lifted off")

    motor_torque: float = output("N.m", "Torque of the motor, summed over the wheels; negative brakes")
    motor_torque_available: float = output("N.m", "Braking torque that the motor can give, as a positive number")

    time: float = state(0, "s")
    motor_speed: float = state(0, "rad/s", "Speed of the motor, divided by the ratio")
    twist: float = state(0, "rad", "Twist of the drive shafts")
    shaft_torque: float = state(0, "N.m", "Torque of all drive shafts together")

    def requirements(self) -> dict[str, bool]:
        is_ordered = self.full_regeneration_speed > self.no_regeneration_speed
        return {"full_regeneration_speed must be above no_regeneration_speed": is_ordered}

    def initialise(self) -> None:
        self.motor_speed = self.wheel_speed()
        self.motor_torque_available = self._braking_limit()

    def step(self, dt: float) -> None:
        before, inertia = self.motor_speed, self.motor_inertia * self.ratio * self.ratio
        self.time = self.time + dt
        self._set_torque(inertia, dt)
        self.motor_speed = before + dt * (self.motor_torque - self.shaft_torque) / inertia
        braking_power = maximum(-self.motor_torque, 0.0) * maximum(before + self.motor_speed, 0.0) / 2
        self.regenerated_energy = self.regenerated_energy + dt * self.efficiency * braking_power

        twist_rate = self.motor_speed - self.wheel_speed()
        self.twist = self.twist + dt * twist_rate
        self.shaft_torque = self.shaft_stiffness * self.twist + self.shaft_damping * twist_rate
        self.turn_wheels(self.shaft_torque)

    def _braking_limit(self) -> float:
        band = maximum(self.full_regeneration_speed - self.no_regeneration_speed, 1e-9)
        fade = clip((self.motor_speed * self.wheel_radius - self.no_regeneration_speed) / band, 0.0, 1.0)
        battery = torque_at(self.max_charge_power / self.efficiency, self.motor_speed)
        return where(self.in_gear > 0.5, fade * minimum(self.full_torque(self.motor_speed), battery), 0.0)

    def _set_torque(self, inertia: float, dt: float) -> None:
        self.motor_torque_available = available = self._braking_limit()
        full = where(self.in_gear > 0.5, self.full_torque(self.motor_speed), 0.0)
        throttle = clip(self.throttle, 0.0, 1.0)
        lift_off = where(self.cruise > 0.5, 0.0, minimum(self.lift_off_torque, available))
        demand = throttle * full - (1 - throttle) * lift_off + self.motor_torque_request
        demand = clip(minimum(demand, self.drive_torque_limit), -available, full)
        demand = where(self.time >= self.faults.stuck_regeneration, -available, demand)
        stopping = inertia * maximum(self.motor_speed, 0.0) / dt + maximum(-self.shaft_torque, 0.0)
        torque = lag(self.motor_torque, demand, self.motor_lag, dt)
        self.motor_torque = clip(torque, -minimum(available, stopping), full)
