"""Reads a test plan's TOML file, and refuses one with a fault before anything runs."""

import keyword
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..._support.toml_file import read_toml
from ..._support.units import parse_quantity, parse_unit, split_quantity
from ...car.key_names import flattened
from ...car.key_types import existing_file, near_miss
from ...car.lineup import fixed_keys
from ...car.settings import DATA
from ...errors import InputError, shown, suggestion
from ...logs.channel_map import SIGNALS
from ...results.metrics import METRICS
from .driver import METHODS
from .expressions import CONSTANTS, MATH, names_in, parsed
from .plan import Check, Plan, Procedure, Search, evaluation_functions, expressions_in, is_expression

MAX_TESTS = 200
MAX_CHECKS = 100  # of one test
MAX_SEARCH_RUNS = 50
BASES = ("read", "memory", "choice")

EXPRESSION = (str, int, float)
_KINDS: dict[Any, str] = {
    str: "text in quotes", list: "a list", dict: "a table", bool: "true or false", int: "a whole number",
    EXPRESSION: "a number, or an expression in quotes", (str, list): "text, or a list of texts",
}  # fmt: skip
_ABOUT = dict.fromkeys(("clause", "basis", "note", "advice"), str)  # a test gives these to its checks
_PLAN = {
    "title": str, "text": str, "notes": (str, list), "needs": list, "functions": str, "let": dict, "scenario": dict,
    "loads": dict, "tests": list, "log_rates": dict, "log_note": str,
}  # fmt: skip
_TEST = {
    **dict.fromkeys(("name", "title", "like", "otherwise", "not_simulated", "not_applicable"), str), **_ABOUT,
    **dict.fromkeys(("only_if", "simulated_if", "decided_by", "in_log"), EXPRESSION),
    **dict.fromkeys(("for_each", "scenario", "search", "let"), dict), "loads": list, "checks": list,
}  # fmt: skip
_CHECK = {
    **dict.fromkeys(("quantity", "unit", "otherwise"), str), **_ABOUT, "condition": bool,
    **dict.fromkeys(("value", "at_least", "at_most", "only_if"), EXPRESSION),
}  # fmt: skip
_SEARCH = {
    "name": str, "between": list, "method": str, "runs": int,
    **dict.fromkeys(("valid", "minimise", "maximise"), EXPRESSION),
}  # fmt: skip


def built_in_plans() -> list[str]:
    return sorted(path.stem for path in (DATA / "plans").glob("*.toml"))


def load_plan(plan: str | os.PathLike[str]) -> Plan:
    """A built-in plan, or a TOML file."""
    name = os.fspath(plan)
    try:
        path = DATA / "plans" / f"{name}.toml" if name in built_in_plans() else existing_file(name, Path())
    except InputError as error:
        if "." in name or "/" in name:
            raise InputError(f"The test plan {error}") from error
        remedy = near_miss(name, Path(), (".toml",)) or suggestion(name, built_in_plans())
        raise InputError(f"The test plan {shown(name)} is not built in, nor a file. {remedy}") from error
    document = read_toml(path)
    with _within(f"{path}:"):
        return _plan(document, path)


@contextmanager
def _within(place: str) -> Iterator[None]:
    """Errors name the place, from the file down to the entry."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place} {error}") from None


def _entries(table: Any, kinds: Mapping[str, Any], required: Iterable[str] = ()) -> dict[str, Any]:
    """A table whose entries are known and of the right kinds, with each expression as text."""
    if not isinstance(table, dict):
        raise InputError(f"must be a table, not {shown(table)}.")
    for name, value in table.items():
        if name not in kinds:
            raise InputError(f"unknown entry {shown(name)}. {suggestion(name, kinds)}")
        if not isinstance(value, kinds[name]):
            raise InputError(f"{name} must be {_KINDS[kinds[name]]}, not {shown(value)}.")
    if missing := [name for name in required if table.get(name) in (None, "", [])]:
        raise InputError(f"needs {' and '.join(missing)}.")
    if table.get("basis", BASES[0]) not in BASES:
        raise InputError(f"basis cannot be {shown(table['basis'])}. {suggestion(table['basis'], BASES)}")
    return {name: _text(value) if kinds[name] is EXPRESSION else value for name, value in table.items()}


def _text(expression: Any) -> str:
    return str(expression).strip().removeprefix("=")


def _name(name: str) -> str:
    if not (name.isascii() and name.isidentifier() and len(name) <= 60) or keyword.iskeyword(name):
        raise InputError(f"{shown(name)} cannot be a name. Use up to 60 letters, digits and _, with a letter first.")
    return name


def _texts(values: Any, entry: str) -> tuple[str, ...]:
    if not all(isinstance(value, str) for value in values):
        raise InputError(f"{entry} must be a list of texts in quotes.")
    return tuple(values)


def _let(table: Mapping[str, Any]) -> dict[str, str]:
    with _within("let:"):
        return {_name(name): _text(value) for name, value in table.items()}


def _plan(document: dict[str, Any], path: Path) -> Plan:
    given = _entries(document, _PLAN, ("tests",))
    if len(given["tests"]) > MAX_TESTS:
        raise InputError(
            f"has {len(given['tests']):,} tests, and the limit is {MAX_TESTS}. Use for_each, or two plans."
        )
    notes, loads = given.get("notes", []), given.get("loads", {})
    with _within("loads:"):
        loads = {_name(name): flattened(values) for name, values in _entries(loads, dict.fromkeys(loads, dict)).items()}
    with _within("functions"):
        functions = existing_file(given["functions"], path.parent) if "functions" in given else None
    plan = Plan(
        path.stem, path, given.get("title") or path.stem, given.get("text", ""),
        _texts([notes] if isinstance(notes, str) else notes, "notes"), _texts(given.get("needs", []), "needs"),
        functions, _let(given.get("let", {})), flattened(given.get("scenario", {})), loads,
    )  # fmt: skip
    with _within("log_rates:"):
        rates = given.get("log_rates", {})
        for name, rate in rates.items():
            if name not in SIGNALS:
                raise InputError(f"{shown(name)} is not a signal that a log can give. {suggestion(name, SIGNALS)}")
            if not (isinstance(rate, int | float) and rate > 0):
                raise InputError(f"{name} must be a number of Hz above 0, not {shown(rate)}.")
    plan = replace(plan, log_rates=rates, log_note=given.get("log_note", ""))
    for name, text in plan.let.items():
        with _within(f"let.{name}"):
            parsed(text)
    callable_names = {*MATH, "has", *evaluation_functions(functions)}
    written: dict[str, dict[str, Any]] = {}
    for number, table in enumerate(given["tests"], start=1):
        name = table.get("name") if isinstance(table, dict) else None
        with _within(f"test {shown(name or number)}:"):
            entries = _inherited(_entries(table, _TEST, ("name",)), written)
            test = _test(entries, plan)
            plan = replace(plan, tests=(*plan.tests, replace(test, after=_tests_read(test, plan, callable_names))))
            written[test.name] = entries
    if not any(test.checks for test in plan.tests):
        raise InputError("checks nothing. Give a test a check, under [[tests.checks]].")
    return plan


def _inherited(own: dict[str, Any], earlier: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """A test's entries, over those of the test that it is `like`."""
    if _name(own["name"]).lower() in map(str.lower, earlier):
        raise InputError("has the name of an earlier test. Give it another.")
    if "scenario" in own:
        own["scenario"] = flattened(own["scenario"])
    if (like := own.pop("like", None)) is None:
        return own
    if like not in earlier:
        raise InputError(f"like = {shown(like)} is not the name of an earlier test. {suggestion(like, earlier)}")
    base = {name: value for name, value in earlier[like].items() if name != "title"}
    return (
        base
        | own
        | {name: base[name] | own[name] for name in ("scenario", "let", "search") if own.get(name) and name in base}
    )


def _test(entries: Mapping[str, Any], plan: Plan) -> Procedure:
    given = {name: value for name, value in entries.items() if name not in _ABOUT}
    about = {name: entries[name] for name in _ABOUT if name in entries}
    for load in (loads := _texts(given.get("loads", []), "loads")):
        if load not in plan.loads:
            remedy = suggestion(load, plan.loads) if plan.loads else "Write it under [loads.NAME]."
            raise InputError(f"loads: there is no load {shown(load)}. {remedy}")
    with _within("for_each:"):
        for name, values in given.get("for_each", {}).items():
            if not (_name(name) and values and isinstance(values, str | list)):
                raise InputError(f"{name} must be a list of values, or an expression that gives one.")
    with _within("search:"):
        search = _search(given["search"]) if given.get("search") else None
    if (search and not given.get("scenario")) or (given.get("decided_by") and given.get("scenario")):
        raise InputError("search goes only with a scenario, and decided_by only without one.")
    if given.get("simulated_if") and not given.get("not_simulated"):
        raise InputError("simulated_if needs not_simulated, the reason to give where it does not hold.")
    if len(tables := given.get("checks", [])) > MAX_CHECKS:
        raise InputError(f"has {len(tables):,} checks, and the limit is {MAX_CHECKS}. Use for_each.")
    checks = []
    for number, table in enumerate(tables, start=1):
        with _within(f"check {number}:"):
            checks.append(_check(table, {"clause": given["name"], **about}))
    if not checks and (given.get("not_applicable") or (given.get("not_simulated") and not given.get("simulated_if"))):
        checks = [Check(**{"clause": given["name"], "quantity": given.get("title", ""), **about})]
    given |= {"loads": tuple(dict.fromkeys(loads)) or ("",), "let": _let(given.get("let", {}))}
    given |= {"checks": tuple(checks), "search": search}
    return Procedure(**given)


def _check(table: Any, about: Mapping[str, str]) -> Check:
    given = _entries(table, _CHECK, ("value",))
    if not (given.get("at_least") or given.get("at_most")):
        raise InputError("needs a limit: at_most, at_least or both.")
    with _within("unit:"):
        if ((unit := parse_unit(given.get("unit", ""))).factor, unit.offset) != (1, 0):
            raise InputError(f"{shown(given['unit'])} is not an SI unit, and every expression is in SI.")
    return Check(**{"quantity": given["value"], "unit": "1", **about, **given})


def _search(table: Any) -> Search:
    given = _entries(table, _SEARCH, ("name", "between"))
    if len(given["between"]) != 2:
        raise InputError('between must be two values, such as ["65 N", "500 N"].')
    if not 2 <= given.get("runs", 2) <= MAX_SEARCH_RUNS:
        raise InputError(f"runs must be from 2 to the limit of {MAX_SEARCH_RUNS}.")
    if most := given.pop("maximise", ""):
        if given.get("minimise"):
            raise InputError("minimise and maximise cannot both be given. Remove one.")
        given["minimise"] = f"-({most})"
    if (method := given.setdefault("method", "bisection" if given.get("valid") else "golden")) not in METHODS:
        raise InputError(f"method cannot be {shown(method)}. {suggestion(method, METHODS)}")
    if not given.get(needed := "minimise" if method == "golden" else "valid"):
        raise InputError(f"needs {needed}.")
    with _within("between:"):
        given |= {"name": _name(given["name"]), "between": tuple(map(_bound, given["between"]))}
    return Search(**given)


def _bound(given: Any) -> str:
    """An end of a search, as an expression."""
    if is_expression(given):
        return _text(given)
    number, name = split_quantity(str(given))
    if name == "g":
        return repr(parse_quantity(given, "m/s2"))
    return repr(number * parse_unit(name).factor + parse_unit(name).offset)


def _expressions(test: Procedure, plan: Plan) -> Iterator[tuple[str, str]]:
    """Each that a test evaluates, after the name of its entry."""
    yield from ((name, getattr(test, name)) for name in ("only_if", "simulated_if", "decided_by", "in_log"))
    yield from ((f"let.{name}", text) for name, text in test.let.items())
    for name, values in test.for_each.items():
        texts = [_text(values)] if isinstance(values, str) else expressions_in(values)
        yield from ((f"for_each.{name}", text) for text in texts)
    for layer in (plan.scenario, *(plan.loads[load] for load in test.loads if load), test.scenario):
        yield from ((key, text) for key, value in layer.items() for text in expressions_in(value))
    if search := test.search:
        yield from (("search", text) for text in (*search.between, search.valid, search.minimise))
    for number, check in enumerate(test.checks, start=1):
        for name in ("value", "at_least", "at_most", "only_if"):
            yield f"check {number}: {name}", getattr(check, name)


def _tests_read(test: Procedure, plan: Plan, functions: set[str]) -> frozenset[str]:
    """The earlier tests that a test's expressions name. Any name that nothing gives is refused."""
    lets, earlier = {**plan.let, **test.let}, {each.name: each for each in plan.tests}
    own = {*test.for_each, *([test.search.name] if test.search else []), "load"}
    known = {*own, *lets, *CONSTANTS, *METRICS, *earlier, "subsystems", *(key.split(".")[0] for key in fixed_keys())}
    read: set[str] = set()
    followed: set[str] = set()

    def follow(entry: str, text: str, chain: tuple[str, ...]) -> None:
        with _within(entry):
            names = list(names_in(text))
        for name, is_called in names:
            if name not in (among := functions if is_called else known):
                what = "function" if is_called else "name"
                raise InputError(f"{entry} has the unknown {what} '{name}'. {suggestion(name, sorted(among))}")
            if is_called or name in own:
                continue
            if name in chain:
                raise InputError(f"let.{name} depends on itself. Give it another name.")
            if name in lets and name not in followed:
                follow(f"let.{name}", lets[name], (*chain, name))
                followed.add(name)
            elif name in earlier and name not in lets:
                read.add(name)

    try:
        for entry, text in _expressions(test, plan):
            if text:
                follow(entry, text, ())
    except RecursionError:
        raise InputError("let: the names lead through too many others. Use fewer.") from None
    return frozenset(read)
