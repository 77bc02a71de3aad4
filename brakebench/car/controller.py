"""The ABS controller."""

from collections.abc import Callable, Mapping

from ..models.controllers.base import Controller
from ..models.controllers.catalogue import CONTROLLERS
from ..models.kit.declarations import input_, output, per_wheel
from ..models.kit.model import Model
from ..models.kit.operations import GRAVITY
from ..models.vehicle.chassis import DRIVEN_AXLES
from .car import Car, Instance, in_unit_of
from .key_types import Choice
from .subsystem import Subsystem, Values, Variant, same

MEASUREMENTS = same("wheel_speed_* ax ay yaw_rate steer pressure_master", "sensors.measured_")
TRUE_STATES = {"speed": "vehicle.speed", "slip_*": "tire_*.slip", "slip_peak_*": "tire_*.slip_peak"}
BALANCE_UNDERSTEER = 1 / (22 * GRAVITY)  # rad/(m/s²) for a typical tire, if the front axle carried the whole car


def nominal_understeer(settings: Values) -> float:
    """The understeer gradient of the empty car on typical tires, whatever the scenario's tires, road and load.

    A tire's cornering stiffness grows less than its load, so the heavier axle runs at the larger slip angle.
    """
    rear = settings["vehicle.cg_distance"] / settings["vehicle.wheelbase"]
    front = 1 - rear
    compliance = front * settings["vehicle.front.steer_compliance"] - rear * settings["vehicle.rear.steer_compliance"]
    gradient: float = BALANCE_UNDERSTEER * (front - rear) + settings["vehicle.mass"] * compliance
    return gradient


def _driven_axle(settings: Values) -> float:
    """A controller that declares the axles' names as its own choices may have them in another order."""
    name, key = settings["vehicle.driven_axle"], settings.known_keys.get("controller.driven_axle")
    return (key.choices if isinstance(key, Choice) and name in key.choices else DRIVEN_AXLES).index(name)


# What an ECU is calibrated with: the parameter's name, its unit, and the car's value.
CALIBRATION: dict[str, tuple[str, Callable[[Values], float]]] = {
    "wheel_radius": ("m", lambda settings: settings["vehicle.wheel_radius"]),
    "wheelbase": ("m", lambda settings: settings["vehicle.wheelbase"]),
    "steering_ratio": ("1", lambda settings: settings["vehicle.steering_ratio"]),
    "nominal_mass": ("kg", lambda settings: settings["vehicle.mass"]),
    "nominal_understeer": ("rad.s2/m", nominal_understeer),
    "driven_axle": ("1", _driven_axle),
}
CALIBRATION_KEYS = frozenset(f"controller.{name}" for name in CALIBRATION)


class FurtherPorts(Model):
    """What a controller may declare beside the ports of `Controller`. Each is then connected by its name."""

    pedal_travel: float = input_("m", "Travel of the brake pedal")
    motor_torque: float = input_("N.m", "Torque of the motor, summed over the wheels; negative brakes")
    motor_torque_available: float = input_("N.m", "Braking torque that the motor can give, summed over the wheels")

    pressure_request: float = output("Pa", "Pressure to build without the pedal")
    torque_request: list[float] = per_wheel(output("N.m", "Torque asked of an electromechanical brake"))
    motor_torque_request: float = output("N.m", "Torque asked of the motor, summed over the wheels; negative brakes")
    drive_torque_limit: float = output("N.m", "Largest drive torque, summed over the wheels")


class Abs(Subsystem):
    name = "controller"
    variants = {
        name: Variant(f"abs_{name}", model, TRUE_STATES if name == "ideal" else {})
        for name, model in CONTROLLERS.items()
    }
    idle_at_start = True
    inputs = {
        **MEASUREMENTS,
        "pedal_travel": "hydraulics.pedal_travel",
        **same("motor_torque motor_torque_available", "powertrain."),
    }
    signals = {**same("command_*"), "reference_speed": "estimator_speed"}
    optional_outputs = ("estimator_speed",)
    further_ports = FurtherPorts
    base = Controller
    selector = "name"
    choice_keys = ("name",)
    variants_share_keys = False
    plain_variant = "none"

    def derive(self, instance: Instance, car: Car, settings: Values) -> Mapping[str, float]:
        """The calibration that the controller declares. A value that the scenario sets holds instead."""
        told = {}
        for name, (unit, value_of) in CALIBRATION.items():
            if name in instance.standard_ports:  # the instance converts these itself
                told[name] = value_of(settings)
            elif (port := instance.ports.get(name)) and port.causality == "parameter":
                told[name] = in_unit_of(port, value_of(settings), unit)
        return told


CONTROLLER = Abs()
