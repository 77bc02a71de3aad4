"""The sensors that the controller reads."""

from collections.abc import Iterator

from ..models.kit.operations import floor
from ..models.sensors import Sensors
from .car import Car
from .subsystem import Subsystem, Values, only, same
from .timing import is_multiple


class SensorSet(Subsystem):
    name = "sensors"
    variants = only("sensors", Sensors)
    inputs = {
        **same("omega_* ax ay pitch roll yaw_rate gravity_x gravity_y", "vehicle."),
        "steer": "driver.steer",
        "pressure_master": "hydraulics.pressure_master",
    }
    optional_inputs = ("gravity_x", "gravity_y")
    signals = same("measured_wheel_speed_*")

    def check(self, car: Car, settings: Values) -> Iterator[str]:
        if settings.is_meant("sensors.delay") and not car[self.name].is_users:
            delay, period = settings["sensors.delay"], settings["sensors.period"]
            if not is_multiple(delay, period):
                yield (
                    f"sensors.delay = {delay:g} s acts as {floor(delay / period + 0.5) * period:g} s, since it is "
                    f"a whole number of samples. Give a multiple of sensors.period, {period:g} s."
                )


SENSORS = SensorSet()
