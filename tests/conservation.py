"""The balances of energy and of brake fluid, from the recorded signals of a car with linear springs and dampers."""

import numpy as np

from brakebench.models.kit.declarations import WHEELS
from brakebench.models.kit.operations import GRAVITY
from brakebench.models.vehicle import TIPPING_ANGLE

RECORD = [
    *(f"vehicle.{name}_*" for name in ("hub_vx", "hub_vy", "wheel_height", "wheel_rate")),
    *(f"vehicle.{name}" for name in ("heave", "heave_rate", "roll_rate", "pitch_rate", "cruise", "in_gear")),
    *(f"hydraulics.{name}" for name in ("volume_*", "displaced*", "made_up*", "pressure_request")),
    "hydraulics.front_stored",
    "hydraulics.rear_stored",
]
RECORD_OF_A_MOTOR = ["powertrain.motor_speed", "powertrain.twist"]


def wheels(result, name):
    return np.array([result[f"{name}_{wheel}"] for wheel in WHEELS])


def work(force, position):
    """The running integral by the trapezoidal rule, summed over the wheels if there is a row for each."""
    steps = np.atleast_2d((force[..., 1:] + force[..., :-1]) / 2 * np.diff(position)).sum(axis=0)
    return np.concatenate([[0.0], np.cumsum(steps)])


def energies(result, car):
    """What the car holds, and the running totals of what it gains and loses. Each is a table of columns, in joules."""
    body = car["vehicle"].as_model()
    body.settle()
    held, gained, lost = {}, {}, {}
    for part in (_in_the_plane, _suspension):
        part(result, body, held, gained, lost)
    _powertrain(result, body, car["powertrain"].as_model(), held, gained, lost)
    return held, gained, lost


def _in_the_plane(result, body, held, gained, lost):
    time, speed, spins = result["time"], result["speed"], wheels(result, "omega")
    held["motion"] = (body.laden_mass * speed**2 + body.laden_yaw_inertia * result["yaw_rate"] ** 2) / 2
    held["wheels"] = body.wheel_inertia * (spins**2).sum(axis=0) / 2
    held["height"] = body.laden_mass * GRAVITY * np.sin(np.arctan(result.scenario["road.grade"])) * result["x"]
    sliding = wheels(result, "fx") * (spins * body.wheel_radius - wheels(result, "vehicle.hub_vx"))
    lost["tire slip"] = work(sliding - wheels(result, "fy") * wheels(result, "vehicle.hub_vy"), time)
    lost["brakes"] = work(wheels(result, "torque") * abs(spins), time)
    lost["rolling"] = work(body.rolling_resistance * body.wheel_radius * wheels(result, "fz") * abs(spins), time)
    lost["drag"] = work(body.air_density * body.drag_area / 2 * speed**3, time)


def _suspension(result, body, held, gained, lost):
    """The forces are those beyond the static ones, which balance the weight."""

    def each(name):
        return np.array([[getattr(axle, name)] for axle in (body.front, body.front, body.rear, body.rear)])

    travel, heights, loads = (wheels(result, name) for name in ("travel", "vehicle.wheel_height", "fz"))
    inertias = {"heave": body.body_mass, "roll": body.laden_roll_inertia, "pitch": body.laden_pitch_inertia}
    held["body"] = sum(inertia * result[f"vehicle.{name}_rate"] ** 2 for name, inertia in inertias.items()) / 2
    held["hubs"] = (each("unsprung_mass") * wheels(result, "vehicle.wheel_rate") ** 2).sum(axis=0) / 2
    held["springs"] = (each("spring_rate") * travel**2 / 2 - each("payload_force") * travel).sum(axis=0)
    twist = (travel[::2] - travel[1::2]) / each("track")[::2]
    held["anti-roll bars"] = (each("anti_roll_rate")[::2] * twist**2).sum(axis=0) / 2
    held["stops"] = work(wheels(result, "bump_force") - wheels(result, "rebound_force"), travel)
    held["leaning"] = -work(loads.sum(axis=0) * body.laden_height, (result["roll"] ** 2 + result["pitch"] ** 2) / 2)
    relief = GRAVITY * (1 - np.cos(np.arctan(result.scenario["road.grade"])))
    held["rise"] = -relief * (body.body_mass * result["vehicle.heave"] + (each("unsprung_mass") * heights).sum(axis=0))
    gained["road"] = work(loads - each("static_load"), heights)
    rates = np.gradient(travel, result["time"], axis=1)
    lost["dampers"] = work(each("damper_rate") * rates**2, result["time"])


def _powertrain(result, body, drive, held, gained, lost):
    time, spins = result["time"], wheels(result, "omega")
    driven = {"front": spins[:2], "rear": spins[2:], "all": spins}[result.scenario["vehicle.driven_axle"]]
    engine_speed = body.drive_ratio * driven.mean(axis=0)
    drag = body.engine_drag * np.maximum(engine_speed - body.idle_speed, 0) * result["vehicle.in_gear"]
    lost["engine drag"] = work(drag * engine_speed, time)
    if "motor_torque" not in result:
        gained["drive"] = work(wheels(result, "drive_torque") * spins, time)
        return
    rotor, twist = result["powertrain.motor_speed"], result["powertrain.twist"]
    held["rotor"] = (drive.motor_inertia * (drive.ratio * rotor) ** 2 + drive.shaft_stiffness * twist**2) / 2
    gained["drive"] = work(np.maximum(result["motor_torque"], 0) * rotor, time)
    lost["regeneration"] = result["regenerated_energy"] / drive.efficiency
    lost["shafts"] = work(drive.shaft_damping * np.gradient(twist, time) ** 2, time)


def energy_error(result, held, gained, lost):
    """The most that the balance is off, or that a loss gives back, and the energy that has changed form, in joules.

    It counts while neither the ideal force holds the speed nor the outrigger the body.
    """
    is_upright = np.logical_and.accumulate(np.maximum(abs(result["roll"]), abs(result["pitch"])) < TIPPING_ANGLE)
    rows = is_upright & (result["vehicle.cruise"] < 0.5)
    missing = (sum(held.values()) - sum(gained.values()) + sum(lost.values()))[rows]
    given_back = max((np.maximum.accumulate(loss[rows]) - loss[rows]).max() for loss in lost.values())
    changed = sum(np.ptp(column[rows]) for table in (held, gained, lost) for column in table.values()) / 2
    return max(abs(missing - missing[0]).max(), given_back), changed


def fluid_error(result):
    """The most fluid that a circuit has lost or gained, in m³."""
    scenario, (fl, fr, rl, rr) = result.scenario, wheels(result, "hydraulics.volume")
    in_wheels = (fl + rr, fr + rl) if scenario["hydraulics.split"] == "diagonal" else (fl + fr, rl + rr)
    is_pumping = np.logical_or.accumulate(result["hydraulics.pressure_request"] > 0)
    errors = []
    for number, axle in enumerate(("front", "rear")):
        displaced, made_up = (result[f"hydraulics.{name}_{number + 1}"] for name in ("displaced", "made_up"))
        errors.append(in_wheels[number] + result[f"hydraulics.{axle}_stored"] - displaced - made_up)
        if scenario["hydraulics.actuator"] != "by_wire":  # then only a pump or a leak draws on the reservoir
            is_sound = result["time"] < scenario[f"faults.lost_circuit_{number + 1}"]
            errors.append(made_up[is_sound & ~np.append(is_pumping[1:], True)])
    return max(abs(error).max(initial=0) for error in errors)
