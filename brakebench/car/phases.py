"""The key `phases`: a list of tables, each checked and in SI, whose values also have keys of their own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, shown, suggestion
from ..models.driver.phased import MAX_TABLE_ROWS
from ..models.driver.sequencer import MAX_PHASES, MAX_STOPWATCHES
from ..models.kit.declarations import integer
from .key_types import Compound, Flag, Key, Number, Table, key_for, number_key

Phase = Mapping[str, Any]  # as in a scenario file, with `until` as a table

MAX_RUN_PHASES = 2000  # with their repeats
MAX_NAME = 80  # characters
PEDAL_KEYS = ("deceleration", "pedal_force", "pressure", "throttle", "speed")
STEERING_KEYS = ("steering_wheel", "sine_with_dwell")


@dataclass(frozen=True)
class _NumberOrTable(Number):
    """One value, or rows of time and value."""

    def parse(self, given: Any, folder: Path) -> Any:
        if not isinstance(given, list | tuple):
            return super().parse(given, folder)
        columns = number_key(0, "s", "", 0, 3600), Number("", variable=self.variable)
        return Table("", columns=columns, max_rows=MAX_TABLE_ROWS).parse(given, folder)


@dataclass(frozen=True)
class _Share(Number):
    """From 0 to 1, or false and true for these."""

    def parse(self, given: Any, folder: Path) -> float:
        is_flag = isinstance(given, bool) or given in ("true", "false")
        return float(Flag("").parse(given, folder)) if is_flag else super().parse(given, folder)


def _number(unit: str, description: str, low: float, high: float, kind: type[Number] = Number) -> Number:
    return kind(description, variable=number_key(None, unit, description, low, high).variable)


FIELDS: dict[str, Key] = {
    "name": Key("What the results call the phase"),
    "deceleration": _number("m/s2", "Deceleration to hold", 0.1, 20),
    "pedal_force": _number("N", "Pedal force to hold, or a table of it", 0, 2000, _NumberOrTable),
    "pressure": _number("Pa", "Master pressure to hold", 0, 3e7),
    "rise_time": _number("s", "Time that the pedal takes to that force or pressure", 0, 100),
    "throttle": _number("1", "Throttle to hold", 0, 1),
    "speed": _number("m/s", "Speed to reach and hold", 0, 100),
    "steering_wheel": _number("rad", "Steering-wheel angle, or a table of it", -35, 35, _NumberOrTable),
    "sine_with_dwell": _number("rad", "Steering-wheel amplitude; positive steers left first", -35, 35),
    "parking_brake": _number("1", "Share of the parking brake's full force", 0, 1, _Share),
    "in_gear": Flag("False for neutral"),
    "until.speed": _number("m/s", "Speed that ends the phase", 0, 100),
    "until.time": _number("s", "Time that ends it", 1e-3, 3600),
    "until.distance": _number("m", "Distance that ends it", 1e-3, 1e6),
    "until.temperature": _number("K", "Temperature of the hottest brake that ends it", 200, 1500),
    "until.since": Key("The earlier phase from whose start that time and distance count"),
    "repeat": key_for(integer(1, "How often the phase or its group is run", 1, MAX_RUN_PHASES)),
    "repeat_from": Key("The first phase of the group that ends with this one"),
}


@dataclass(frozen=True)
class Phases(Compound):
    """`phases.snub.deceleration` is a value of the phases named snub, and `phases.2.until.time` one of the second."""

    def parse(self, given: Any, folder: Path) -> list[Phase] | None:
        if not isinstance(given, list | tuple) or not all(isinstance(phase, Mapping) for phase in given):
            raise InputError("must be a list of tables. Begin each phase with [[phases]].")
        if len(given) > MAX_PHASES:
            raise InputError(f"has {len(given)} phases, and the limit is {MAX_PHASES}. Use repeat for those alike.")
        return _sequence(given, lambda key, value: key.parse(value, folder))

    def inner_key(self, path: str) -> Key | None:
        return FIELDS.get(_split(path)[1])

    def inner_value(self, value: Any, path: str) -> Any:
        which, field = _split(path)
        return _flat(value[_positions(value or (), which)[0]]).get(field)

    def edited(self, value: Any, changes: Mapping[str, Any]) -> list[Phase]:
        phases = [_flat(phase) for phase in value or ()]
        for path, new in changes.items():
            which, field = _split(path)
            if not which:
                raise InputError(f"has no value '{path[:200]}'. Begin each phase with [[phases]], in two brackets.")
            rivals: tuple[str, ...] = next((group for group in (PEDAL_KEYS, STEERING_KEYS) if field in group), ())
            if field in PEDAL_KEYS and (field not in ("pedal_force", "pressure") or isinstance(new, list | tuple)):
                rivals = (*rivals, "rise_time")
            displaced = [rival for rival in rivals if f"{which}.{rival}" not in changes]
            for position in _positions(value or (), which):
                phases[position] = {key: old for key, old in phases[position].items() if key not in displaced}
                phases[position][field] = new
        return list(phases)

    def with_numbers(self, value: Any, numbers: Mapping[str, Any]) -> list[Phase] | None:
        return _sequence(self.edited(value, numbers), lambda _key, number: number)


KEY = Phases("A sequence of phases, in place of the manoeuvre's one stop")


def label(number: int, phase: Phase) -> str:
    """How a message names a phase."""
    return f"phase {number}" + (f" ({shown(phase['name'])})" if "name" in phase else "")


def ends_of(phase: Phase) -> Mapping[str, Any]:
    """The phase's `until`. One that brakes and has none goes on to standstill."""
    return phase.get("until") or ({"speed": 0.0} if brakes(phase) else {})


def brakes(phase: Phase) -> bool:
    """Whether the phase ends with the brake pedal pressed."""
    force: Any = phase.get("pedal_force")
    return bool(phase.get("deceleration") or phase.get("pressure") or (force[-1][1] if is_table(force) else force))


def is_table(value: Any) -> bool:
    return isinstance(value, list)


def group_start(phases: Sequence[Phase], position: int) -> int:
    """The position of the first phase that is repeated with this one."""
    name = phases[position].get("repeat_from")
    return position if name is None else max(each for each in range(position + 1) if phases[each].get("name") == name)


def in_order(phases: Sequence[Phase]) -> Iterator[int]:
    """The position of each phase that a run goes through, with the repeats."""
    for position, phase in enumerate(phases):
        yield position
        for _ in range(phase.get("repeat", 1) - 1):
            yield from range(group_start(phases, position), position + 1)


def stopwatches(phases: Sequence[Phase]) -> list[str]:
    """The names of the phases that others count from."""
    return list(dict.fromkeys(ends_of(phase)["since"] for phase in phases if "since" in ends_of(phase)))


def _split(path: str) -> tuple[str, str]:
    """The phase and the field in `snub.until.speed`."""
    which, _, field = path.rpartition(".")
    return (which.removesuffix(".until"), f"until.{field}") if which.endswith(".until") else (which, field)


def _positions(phases: Sequence[Phase], which: str) -> list[int]:
    found = [position for position, phase in enumerate(phases) if phase.get("name") == which]
    found = found or [position for position in range(len(phases)) if str(position + 1) == which]
    if not found:
        names = dict.fromkeys(phase.get("name", str(number)) for number, phase in enumerate(phases, start=1))
        remedy = suggestion(which, names) if phases else "This scenario has none: write them as [[phases]]."
        raise InputError(f"has no phase {shown(which)}. {remedy}")
    return found


def _flat(phase: Phase) -> dict[str, Any]:
    until = phase.get("until", {})
    if not isinstance(until, Mapping):
        raise InputError('until must be a table, such as until = { speed = "60 km/h" }.')
    own = {str(key): value for key, value in phase.items() if key != "until"}
    return {**{f"until.{key}": value for key, value in until.items()}, **own}


def _sequence(given: Sequence[Phase], parse: Callable[[Key, Any], Any]) -> list[Phase] | None:
    phases = []
    for number, phase in enumerate(given, start=1):
        try:
            phases.append(_parsed(phase, parse))
        except InputError as error:
            raise InputError(f"has a fault in {label(number, phase)}: {error}") from None
    _check_sequence(phases)
    return phases or None


def _parsed(given: Phase, parse: Callable[[Key, Any], Any]) -> Phase:
    phase: dict[str, Any] = {}
    for field, value in _flat(given).items():
        if field not in FIELDS:
            remedy = f"Write until = {{ {field} = … }}." if f"until.{field}" in FIELDS else suggestion(field, FIELDS)
            raise InputError(f"unknown key {shown(field)}. {remedy}")
        try:
            table = phase.setdefault("until", {}) if field.startswith("until.") else phase
            table[field.removeprefix("until.")] = parse(FIELDS[field], value)
        except InputError as error:
            raise InputError(f"{field} {error}") from None
    if problem := _contradiction(phase):
        raise InputError(problem)
    return phase


def _contradiction(phase: Phase) -> str | None:
    for group in (PEDAL_KEYS, STEERING_KEYS):
        if len(present := [key for key in group if key in phase]) > 1:
            return f"{' and '.join(present)} cannot all be given. Remove one, or make two phases."
    ends, name = ends_of(phase), phase.get("name", "phase")
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        return f"name must be one line of 1 to {MAX_NAME} characters."
    if not ends:
        return 'it cannot end. Give it until, with a speed, time, distance or temperature: until = { time = "10 s" }.'
    if "since" in ends and not {"time", "distance"} & ends.keys():
        return "until.since says from where until.time and until.distance count. Give one of these."
    if "rise_time" in phase and "pressure" not in phase and is_table(phase.get("pedal_force", [])):
        return "rise_time goes only with one value of pedal_force or pressure. Remove it."
    if "repeat_from" in phase and "repeat" not in phase:
        return "repeat_from needs repeat, the number of rounds."
    return None


def _check_sequence(phases: Sequence[Phase]) -> None:
    """Refuse names that lead nowhere, groups that overlap, and more than the driver's tables hold."""
    last_repeated = -1
    for position, phase in enumerate(phases):
        fault = f"has a fault in {label(position + 1, phase)}"
        for field, among in (("repeat_from", phases[: position + 1]), ("until.since", phases[:position])):
            names = [each["name"] for each in among if "name" in each]
            if (name := _flat(phase).get(field)) is not None and name not in names:
                remedy = suggestion(name, names) if names else "Give that phase a name."
                raise InputError(f"{fault}: {field} = {shown(name)} is not the name of an earlier phase. {remedy}")
        if "repeat" in phase:
            if group_start(phases, position) <= last_repeated:
                raise InputError(f"{fault}: its group holds another repeat. Write out the inner one.")
            last_repeated = position
    rounds = (
        (each.get("repeat", 1) - 1) * (position + 1 - group_start(phases, position))
        for position, each in enumerate(phases)
    )
    sizes = {
        "phases with their repeats": (len(phases) + sum(rounds), MAX_RUN_PHASES),
        "different names in until.since": (len(stopwatches(phases)), MAX_STOPWATCHES),
        **{
            f"rows in the tables of {key}": (
                sum(len(each[key]) for each in phases if is_table(each.get(key))),
                MAX_TABLE_ROWS,
            )
            for key in ("pedal_force", "steering_wheel")
        },
    }
    for what, (count, limit) in sizes.items():
        if count > limit:
            raise InputError(f"has {count:,} {what}, and the limit is {limit:,}. Use fewer.")
