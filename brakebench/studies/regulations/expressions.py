"""The expressions of a test plan: a small part of Python's, in SI units."""

import ast
import math
import statistics
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from simpleeval import DEFAULT_OPERATORS, EvalWithCompoundTypes, InvalidExpression

from ...errors import InputError, shown, suggestion
from ...models.kit.operations import GRAVITY

MAX_EXPRESSION = 1000  # characters
MAX_LIST_LENGTH = 10_000
MAX_VALUES = 1_000_000  # that all the parts of an expression give together, members of lists included
PASS, FAIL, NOT_APPLICABLE, NOT_SIMULATED = "pass", "fail", "not applicable", "not simulated"

_SYNTAX = (
    ast.Constant, ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.Call, ast.keyword, ast.List, ast.Tuple,
    ast.Dict, ast.ListComp, ast.GeneratorExp, ast.comprehension, ast.IfExp, ast.BoolOp, ast.Compare, ast.UnaryOp,
    ast.BinOp, ast.boolop, ast.cmpop, ast.expr_context, ast.Not, ast.USub, ast.UAdd, ast.Add, ast.Sub, ast.Mult,
    ast.Div, ast.FloorDiv, ast.Mod, ast.Pow,
)  # fmt: skip


class UndecidedError(Exception):
    """A value cannot be had. Whatever needs it gets this `verdict`, which is never a pass."""

    def __init__(self, reason: str, verdict: str = FAIL) -> None:
        super().__init__(reason, verdict)
        self.reason, self.verdict = reason, verdict


class NoValueError(UndecidedError):
    """A figure is None, as is the stopping distance of a car that did not stop."""


def _range(*bounds: float) -> list[int]:
    numbers = range(*map(int, bounds))
    if len(numbers) > MAX_LIST_LENGTH:
        raise ValueError(f"a range is past the limit of {MAX_LIST_LENGTH:,} numbers")
    return list(numbers)


def _product(left: Any, right: Any) -> Any:
    """Whole numbers would otherwise grow without bound."""
    product = DEFAULT_OPERATORS[ast.Mult](left, right)
    return float(product) if isinstance(product, int) and product.bit_length() > 64 else product


def _remainder(left: float, right: float) -> float:
    if isinstance(left, str):  # Python would format it, to any width
        raise TypeError("% takes numbers")
    return left % right


CONSTANTS = {"kmh": 1 / 3.6, "deg": math.pi / 180, "g": GRAVITY, "pi": math.pi, "inf": math.inf}
MATH: dict[str, Callable[..., Any]] = {
    **{each.__name__: each for each in (abs, min, max, len, any, all, sorted, int, float)},
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "atan", "floor", "ceil")},
    # Python's own can take hours, to join lists or to round a whole number to a huge power of ten.
    "sum": lambda values: sum(values),
    "round": lambda value, digits=None: round(float(value), digits),
    "mean": statistics.fmean,
    "range": _range,
}
_OPERATORS = {**DEFAULT_OPERATORS, ast.Pow: math.pow, ast.Mult: _product, ast.Mod: _remainder}


@lru_cache(maxsize=4096)
def parsed(text: str) -> ast.expr:
    """The tree of an expression. An error's message follows the name of its entry."""
    if len(text) > MAX_EXPRESSION:
        raise InputError(f"is past the limit of {MAX_EXPRESSION:,} characters. Name its parts under `let`.")
    try:
        tree = ast.parse(f"({text.strip()}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        remedy = "Write numbers in SI, with no unit: 100 * kmh, 15 * deg, 0.3 * g."
        remedy = remedy if text.isascii() else "Use plain signs: - * / ** <= and straight quotes."
        raise InputError(f"is not an expression: {shown(text)}. {remedy}") from error
    for node in ast.walk(tree):
        if not isinstance(node, _SYNTAX) or (isinstance(node, ast.Call) and not isinstance(node.func, ast.Name)):
            remedy = "Write a power as **." if isinstance(node, ast.BitXor) else "Use arithmetic and plain functions."
            raise InputError(f"has something that an expression cannot have: {shown(text)}. {remedy}")
    return tree


def names_in(text: str) -> Iterator[tuple[str, bool]]:
    """Each name that an expression needs from outside, and whether it is called."""
    nodes = list(ast.walk(parsed(text)))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return ((node.id, node in called) for node in names if node.id not in own)


def entry_of(holder: Any, name: str) -> Any:
    """What `holder.name` stands for. That of a list is the list of its members' entries."""
    if isinstance(holder, list):
        return [entry_of(member, name) for member in holder]
    if isinstance(holder, tuple) and hasattr(holder, "_asdict"):
        holder = holder._asdict()
    if holder is None:
        raise NoValueError(f"There is no {name}.")
    if not isinstance(holder, Mapping):
        raise TypeError(f"{shown(holder)} has no entry '{name}'")
    try:
        return holder[name]
    except KeyError:
        raise UndecidedError(f"There is no '{name}'. {suggestion(name, holder)}") from None


class _Evaluator(EvalWithCompoundTypes):
    """It counts the values that it makes, so no expression takes much time or memory. Not all run in a worker."""

    values_left = MAX_VALUES

    def _eval(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Attribute):  # a dot reaches only the entries of tables, never a Python attribute
            result = entry_of(self._eval(node.value), node.attr)
        else:
            result = self.nodes[type(node)](node)
        waiting = [result]
        while waiting:
            value = waiting.pop()
            members = [*value, *value.values()] if isinstance(value, dict) else value
            self.values_left -= 1 + (len(members) if isinstance(members, list | tuple | str | bytes) else 0)
            if self.values_left < 0:
                raise ValueError(f"it is past the limit of {MAX_VALUES:,} values")
            if isinstance(members, list | tuple):
                waiting += (each for each in members if not isinstance(each, int | float))
        return result


def evaluate(text: str, value_of: Callable[[str], Any], functions: Mapping[str, Callable[..., Any]]) -> Any:
    """The value of an expression, or an `UndecidedError`."""
    evaluator = _Evaluator(_OPERATORS, dict(functions), lambda node: value_of(node.id))
    try:
        return plain(evaluator.eval(text, parsed(text)))
    except (InvalidExpression, ArithmeticError, LookupError, TypeError, ValueError, RecursionError) as error:
        if isinstance(error, TypeError) and "NoneType" in str(error):
            raise NoValueError(f"A figure in {shown(text)} has no value.") from error
        raise UndecidedError(f"{shown(text)} cannot be evaluated: {error}.") from error


def plain(value: Any) -> Any:
    """With Python's numbers and lists for NumPy's, and None for NaN, which `min` and `max` would pass over."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, list):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and math.isnan(value) else value
