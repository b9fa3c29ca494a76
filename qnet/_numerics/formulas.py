"""The SymPy expression of a user's function, where the two cannot differ.

Calling a function on symbols proves nothing: `a == 2` is simply False there. So its code is read
first. A formula is arithmetic on its arguments, on numbers, on mathematical functions and on other
formulas, with no branch, no test of equality and no look-up.
"""

import builtins
import dis
import math
import numbers
import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial, reduce
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from qnet._core.scalars import has_symbols, is_symbolic, lambdified, substitute
from qnet._core.types import Floats, Scalar

_STRAIGHT = re.compile(
    "RESUME|NOP|EXTENDED_ARG|COPY_FREE_VARS|PUSH_NULL|PRECALL|CALL|BUILD_TUPLE|UNARY_NEGATIVE"
    "|RETURN_(VALUE|CONST)|LOAD_(CONST|SMALL_INT|GLOBAL|DEREF|ATTR|METHOD)|(LOAD|STORE)_FAST.*"
)
_OPERATORS = re.compile(r"([-+*/<>]|\*\*)=?")
# The functions of math and NumPy that SymPy has too, by their names here and there.
_SAME_NAME = ("sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "atan", "erf")
_IN_FLOATS = {"arctan": "atan", "fabs": "Abs"} | {name: name for name in _SAME_NAME}
_EXACT = {"abs": "Abs", "absolute": "Abs", "max": "Max", "maximum": "Max"}
_EXACT |= {"min": "Min", "minimum": "Min"}
_CANCELLED = 1e-6  # A sum this far below its terms has lost too many digits.
_LOG_NOTHING = -100.0  # A term this far below the largest, in its logarithm, changes no digit.
_ROUNDING = 1e-15  # the relative error of a short calculation in floats


class KnowsFormula(ABC):
    """A function that is not read as code, since it can state its own formula."""

    @abstractmethod
    def on_symbols(self, *symbols: Scalar) -> Scalar:
        """Return the formula, or raise TypeError if there is none."""


@dataclass(eq=False)
class Substituted(KnowsFormula):
    """A function, with `values` in place of the symbols in what it returns."""

    function: Callable[..., Scalar]
    values: dict[Any, Any]

    def __call__(self, *arguments: Scalar) -> Scalar:
        return substitute(self.function(*arguments), self.values)

    def on_symbols(self, *symbols: Scalar) -> Scalar:
        import sympy

        # The arguments may share a name with a symbol that is replaced.
        own = [sympy.Dummy(**symbol.assumptions0) for symbol in symbols]
        expression = sympy.sympify(stand_in(self.function)(*own), strict=True)
        replaced = expression.subs(self.values, simultaneous=True)
        return replaced.xreplace(dict(zip(own, symbols, strict=True)))


def formula_of(function: Callable[..., Any], symbols: Callable[[], Sequence[Scalar]]) -> Scalar:
    """Return what `function` makes of some symbols, or None if it is not a formula.

    The symbols are asked for only then, so that other functions do not load SymPy.
    """
    try:
        on_symbols = stand_in(function)
        import sympy

        expression = sympy.sympify(on_symbols(*symbols()), strict=True)
    except Exception:  # Even a formula may fail on symbols, in any of SymPy's ways.
        return None
    return expression if is_symbolic(expression) else None


@lru_cache(256)
def _on_array(expression: Scalar, symbol: Scalar) -> Callable[[Floats], Any]:
    return lambdified(symbol, expression, ["scipy", "numpy"])


def _sign(total: Any, least: float) -> Any:
    """Return the signs, as one number if all are positive, and NaN for a size below `least`."""
    return 1.0 if np.min(total) > least else np.where(abs(total) > least, np.sign(total), np.nan)


def _plain(part: Scalar, symbol: Scalar, points: Floats) -> Any:
    """Evaluate in floats. A constant stays one number, which saves most of the work."""
    if part == symbol or part.is_Number:
        return points if part == symbol else np.float64(part)
    with np.errstate(over="raise"):  # A function of ∞ may be finite, and wrong.
        return np.asarray(_on_array(part, symbol)(points), np.float64)


def _signed_log(part: Scalar, symbol: Scalar, points: Floats) -> tuple[Any, Any]:
    """Return a formula's sign, which is NaN where rounding may have set it, and ln of its size."""
    import sympy

    terms = part.as_coefficients_dict()
    if set(terms) <= {1, symbol} and all(size > 0 for size in terms.values()):
        # A rising line neither cancels nor overflows.
        return 1.0, np.log(_plain(part, symbol, points))
    base, exponent = part.as_base_exp()
    if exponent != 1 and not part.is_Mul:
        (sign, log), power = _signed_log(base, symbol, points), _plain(exponent, symbol, points)
        return 1.0 if np.all(sign == 1) else sign**power, log * power
    # A Piecewise or a Sum also has arguments that are no numbers.
    arguments = part.args if all(isinstance(each, sympy.Expr) for each in part.args) else ()
    inner = [_signed_log(argument, symbol, points) for argument in arguments]
    signs, logs = [sign for sign, _ in inner], [log for _, log in inner]
    if part.is_Mul:
        return math.prod(signs), sum(logs)
    if part.is_Add:
        largest = reduce(np.maximum, logs)
        # NumPy is slow where an exponential underflows.
        terms = (np.exp(np.maximum(log - largest, _LOG_NOTHING)) for log in logs)
        total = sum(map(operator.mul, signs, terms))
        return _sign(total, _CANCELLED), largest + np.log(abs(total))
    if isinstance(part, sympy.Abs):
        return abs(signs[0]), logs[0]
    if isinstance(part, sympy.log):
        return np.where(signs[0] > 0, _sign(logs[0], _ROUNDING), np.nan), np.log(abs(logs[0]))
    if isinstance(part, sympy.Max | sympy.Min):
        pick, worst = (np.maximum, -np.inf) if isinstance(part, sympy.Max) else (np.minimum, np.inf)
        best = reduce(pick, signs)
        order = np.where(best < 0, -1, 1)  # Among negative numbers the larger size is the less.
        rivals = (np.where(sign == best, order * log, worst) for sign, log in inner)
        return best, order * reduce(pick, rivals)
    values = _plain(part, symbol, points)
    if isinstance(part, sympy.sin | sympy.cos | sympy.tan):
        # Rounding hides the exact 0 at a multiple of π, and all digits of a huge angle's sine.
        error = _ROUNDING * np.exp(logs[0])
        values = np.where(error < _CANCELLED, values * (abs(values) >= error), np.nan)
    values = values + 0 * sum(signs)  # It is as unsure as its arguments.
    return 1.0 if np.min(values) > 0 else np.sign(values), np.log(abs(values))


def log_on_array(expression: Scalar, symbol: Scalar, points: Floats) -> Floats:
    """Return ln of a formula, which may be far beyond the range of a float.

    It is not finite where the formula is not clearly positive, or floats cannot evaluate it.
    """
    import sympy

    exponentials = expression.rewrite((sympy.sinh, sympy.cosh), sympy.exp)
    try:
        with np.errstate(all="ignore"):
            sign, log = _signed_log(exponentials, symbol, points)
    except (ArithmeticError, NameError, NotImplementedError, TypeError, ValueError):
        return np.full(len(points), np.nan)
    return np.where(sign > 0, np.broadcast_to(log, points.shape), np.nan)


def _fraction(numerator: Scalar, denominator: Scalar = 1) -> Scalar:
    import sympy

    if has_symbols(numerator) or has_symbols(denominator):
        return sympy.sympify(numerator) / denominator
    return sympy.Rational(numerator) / sympy.Rational(denominator)


class Mathematics:
    """A module of which only the constants and the mathematical functions can be used."""

    def __init__(self, module: ModuleType, replace: Callable[[Any], Any]) -> None:
        self._module, self._replace = module, replace

    def __getattr__(self, name: str) -> Any:
        return self._replace(getattr(self._module, name))


def is_plain_function(item: Any) -> bool:
    return isinstance(item, FunctionType) and not str(item.__module__).startswith("sympy.")


def stand_in(item: Any) -> Any:
    """Return what does to symbols what `item` does to numbers, or raise TypeError."""
    if isinstance(item, Fraction):
        return _fraction(item)  # A Fraction to the power of a symbol would become a float.
    if isinstance(item, numbers.Real) or item is sum or item is math.prod:
        return item
    if item is Fraction:
        return _fraction
    if isinstance(item, KnowsFormula):
        return item.on_symbols
    if isinstance(item, ModuleType):
        return Mathematics(item, stand_in)
    if isinstance(item, partial) or is_plain_function(item):
        return rebuilt(item, stand_in)
    import sympy

    if item is sympy.Rational:
        return _fraction
    if isinstance(item, sympy.Expr | sympy.FunctionClass) or item in (sympy.sqrt, sympy.Integer):
        return sympy.sympify if item is sympy.Integer else item
    name = getattr(item, "__name__", "")
    if any(item is getattr(module, name, None) for module in (builtins, math, np)):
        if item is max or item is min:  # They take the numbers, or one tuple of them.
            return lambda *each: getattr(sympy, _EXACT[name])(*(each if each[1:] else each[0]))
        if name in _EXACT:
            return getattr(sympy, _EXACT[name])
        if name in _IN_FLOATS:
            # The factor keeps the result from passing for an exact one.
            return lambda argument: 1.0 * getattr(sympy, _IN_FLOATS[name])(argument)
    raise TypeError("not a formula")


def rebuilt(function: Any, replace: Callable[[Any], Any], also: re.Pattern[str] = _STRAIGHT) -> Any:
    """Return the same code, with everything that it reads replaced.

    It must be straight arithmetic, apart from the instructions that `also` matches.
    """
    if isinstance(function, partial):
        keywords = {name: replace(value) for name, value in function.keywords.items()}
        return partial(replace(function.func), *map(replace, function.args), **keywords)
    scope, named = vars(builtins) | function.__globals__, set()
    for instruction in dis.get_instructions(function):
        operation = instruction.opname
        if operation in ("BINARY_OP", "COMPARE_OP") and _OPERATORS.fullmatch(instruction.argrepr):
            continue
        if not (_STRAIGHT.fullmatch(operation) or also.fullmatch(operation)):
            raise TypeError("not a formula")
        if operation == "LOAD_GLOBAL":
            named.add(instruction.argval)
    copy = FunctionType(
        function.__code__,
        {name: replace(scope[name]) for name in named},
        argdefs=tuple(map(replace, function.__defaults__ or ())),
        closure=tuple(CellType(replace(c.cell_contents)) for c in function.__closure__ or ()),
    )
    keywords = function.__kwdefaults__ or {}
    copy.__kwdefaults__ = {name: replace(value) for name, value in keywords.items()}
    return copy
