"""Units."""

from brakebench._support.units import parse_unit


def test_the_speeds_that_are_known_without_pint_agree_with_it():
    assert (parse_unit("km/h"), parse_unit("m/s")) == (parse_unit("kilometer/hour"), parse_unit("meter/second"))
