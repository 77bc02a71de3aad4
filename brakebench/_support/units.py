"""Units, at the edges: users' quantities, and FMI's unit names such as `N.m` and `m/s2`."""

import math
import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ..errors import InputError, shown

BASES = ("kg", "m", "s", "A", "K", "mol", "cd", "rad")
_PINT_BASES = ("kilogram", "meter", "second", "ampere", "kelvin", "mole", "candela", "radian")

_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*", re.DOTALL)
# pint evaluates arithmetic, so only names with one-digit powers are passed to it.
_FACTOR = r"\(*(?:[^\W\d_][^\W\d]*+|°[CF]?|%|1(?=\s*/))(?:(?:\^|\*\*)?-?\d|[²³])?\)*"
_UNIT = re.compile(rf"{_FACTOR}(?:(?:\s*[*/.·]\s*|\s+){_FACTOR})*")
MAX_TEXT = 100  # characters
# As engineers write them. To pint, Nm is a yarn count, and the others are nothing.
_SPELLINGS = {
    r"\b(k?N)(mm|m|s)\b": r"\1*\2",
    r"\bNms\b": "N*m*s",
    r"\bkgm\b": "kg*m",
    r"\bkmh\b": "km/h",
}
# pint would take these for a short ton and a thousandth of a tonne.
_AMBIGUOUS = re.compile(r"\b(tons?|mt)\b")
# Every car has a speed. Loading pint for that alone would add a second to the start of each process.
_SPEEDS = {"m/s": 1.0, "km/h": 1000 / 3600}


class Unit(NamedTuple):
    """A unit in FMI's terms: SI value = factor·value + offset."""

    exponents: tuple[int, ...]  # of `BASES`
    factor: float = 1.0
    offset: float = 0.0

    def same_dimension(self, other: "Unit") -> bool:
        """Whether the two can be converted. As in FMI, radians count as 1."""
        return self.exponents[:-1] == other.exponents[:-1]

    def conversion_to(self, other: "Unit") -> tuple[float, float]:
        """The factor and offset that turn a value in this unit into one in the other."""
        return self.factor / other.factor, (self.offset - other.offset) / other.factor

    def xml_attributes(self) -> dict[str, str]:
        """Those of its `BaseUnit` element, which FMI and SSP share."""
        powers = {symbol: str(power) for symbol, power in zip(BASES, self.exponents, strict=True) if power}
        is_si = (self.factor, self.offset) == (1, 0)
        return powers if is_si else powers | {"factor": repr(self.factor), "offset": repr(self.offset)}


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit:
    """A unit from its name."""
    if text in ("", "1", "-"):
        return Unit((0,) * len(BASES))
    if text in _SPEEDS:
        return Unit((0, 1, -1, 0, 0, 0, 0, 0), _SPEEDS[text])
    problem = InputError(f"'{text[:MAX_TEXT]}' is not a known unit")
    if len(text) > MAX_TEXT or not _UNIT.fullmatch(text):
        raise problem
    spelled = re.sub(r"(?<=[^\W\d])(-?\d)", r"**\1", text.replace(".", "*"))
    for written, meant in _SPELLINGS.items():
        spelled = re.sub(written, meant, spelled)
    try:
        zero, one = (_registry().Quantity(value, spelled).to_base_units() for value in (0.0, 1.0))
    except Exception as error:  # pint's parser raises many kinds
        raise problem from error
    powers = dict(one.unit_items())
    exponents = tuple(int(powers.pop(base, 0)) for base in _PINT_BASES)
    factor, offset = float(one.magnitude - zero.magnitude), float(zero.magnitude)
    is_logarithmic = offset and not exponents[BASES.index("K")]
    if powers or is_logarithmic or not 0 < factor < math.inf:
        raise problem
    return Unit(exponents, factor, offset)


def check_angle_is_named(name: str) -> None:
    """For a speed of rotation. People count turns in Hz and 1/min, where SI would count radians."""
    unit, per_second = parse_unit(name), tuple(-(base == "s") for base in BASES)
    if unit.exponents == per_second and (unit.factor != 1 or re.search("Hz|hertz", name)):
        raise InputError(f"'{name}' does not say whether it counts turns or radians; write rpm, rps or rad/s")


def split_quantity(text: str) -> tuple[float, str]:
    """The number in text such as `100 km/h`, and the name of its unit, which may be empty."""
    if len(text) > MAX_TEXT:
        raise InputError(f"{shown(text)} is past the limit of {MAX_TEXT} characters")
    if (match := _QUANTITY.fullmatch(text.replace("−", "-"))) is None:
        raise InputError(f"'{text}' is not a finite number, or a number with a unit")
    number, name = float(match[1]), match[2]
    if re.match(r",\d", name):
        raise InputError(f"'{text}' has a comma; write a decimal point, and no thousands separator")
    if re.match(r"['’_.]?\d{3}", name):
        raise InputError(f"'{text}' has a thousands separator; write the number without it")
    if _AMBIGUOUS.search(name):
        raise InputError(f"'{text}' may mean several units; write t for 1000 kg, or short_ton")
    return number, name


def parse_quantity(text: str, unit: str) -> float:
    """The value of text such as `100 km/h` in the given SI unit. A bare number is taken to be in that unit."""
    number, name = split_quantity(text)
    if name in ("", unit):
        return number
    if name == "g" and unit == "m/s2":
        name = "standard_gravity"
    given, wanted = parse_unit(name), parse_unit(unit)
    if not given.same_dimension(wanted) or given.exponents[-1] not in (0, wanted.exponents[-1]):
        hint = "; a pound of force is lbf" if re.search(r"\blbs?\b", name) else ""
        raise InputError(f"the unit '{name}' cannot be converted to {'a pure number' if unit == '1' else unit}{hint}")
    if wanted.exponents[-1]:
        check_angle_is_named(name)
    factor, offset = given.conversion_to(wanted)
    return float(f"{number * factor + offset:.15g}") if offset else number * factor
