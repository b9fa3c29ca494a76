"""A user's function of a whole number, as formulas that each hold on a range of its argument.

The function is run on a stand-in for a whole range. A branch, a remainder or a look-up may turn
only on a number that is exact and linear in the argument. It is decided for the range's first
number, and the range shrinks to where the answer is the same. Anything else is refused, as is code
that could tell the stand-in from a number, so the pieces cannot differ from the function.
"""

import math
import numbers
import operator
import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial, partialmethod
from types import ModuleType
from typing import Any

import numpy as np

from qnet._core import scalars
from qnet._core.types import Floats, Scalar
from qnet._numerics import formulas

_MOST_PIECES = 64
_BRANCHING = re.compile(
    "(BINARY|COMPARE|CONTAINS)_OP|BINARY_SUBSCR|BUILD_LIST|LIST_EXTEND|UNARY_NOT|TO_BOOL|NOT_TAKEN"
    "|JUMP_FORWARD|(POP_)?JUMP_(FORWARD_)?IF_(TRUE|FALSE)(_OR_POP)?|POP_TOP|COPY|SWAP"
)
_EXACT = int | Fraction

Pieces = list[tuple[range, Any]]


@cache
def _argument() -> Scalar:
    import sympy

    return sympy.Dummy(integer=True, nonnegative=True)


@dataclass
class _Path:
    """The arguments for which all that has been decided so far holds."""

    first: int
    stop: int
    step: int


@dataclass(eq=False, repr=False)
class _Varying:
    """A number that depends on the argument: a `formula`, or else an exact line on a `path`."""

    formula: Scalar = None
    path: Any = None
    first: Any = None  # the int or Fraction that it is for the path's first argument
    slope: Fraction = Fraction(0)
    __array_ufunc__ = None  # NumPy's scalars leave their arithmetic with it to this class.

    def calculate(self, operation: Callable[..., Any], reflected: bool, other: Any) -> Any:
        left, right = (other, self) if reflected else (self, other)
        (a, rise), (b, other_rise) = _line(left), _line(right)
        slope = None
        if a is None or b is None:
            pass
        elif operation in (operator.add, operator.sub):
            slope = operation(rise, other_rise)
        elif operation is operator.mul and not (rise and other_rise):
            slope = rise * b + a * other_rise
        elif operation is operator.truediv and not other_rise and isinstance(a / b, Fraction):
            slope = rise / b
        elif operation in (operator.mod, operator.floordiv) and not other_rise:
            # Keep to the arguments that leave the same remainder.
            self.path.step = math.lcm(self.path.step, (rise / b).denominator)
            slope = rise / b if operation is operator.floordiv else 0
        if slope is not None:
            return _Varying(None, self.path, operation(a, b), slope) if slope else operation(a, b)
        if operation in (operator.mod, operator.floordiv):
            raise TypeError("rounding could change it by a whole step")
        return _Varying(operation(_expression(left), _expression(right)))

    def compare(self, operation: Callable[..., bool], other: Any) -> bool:
        first, slope = _line(self - (Fraction(other) if isinstance(other, float) else other))
        if first is None:
            raise TypeError("rounding could change the answer")
        if slope and (to_root := -first / slope) >= 0:
            self.path.stop = min(self.path.stop, self.path.first + max(1, math.ceil(to_root)))
        return operation(first, 0)

    def __bool__(self) -> bool:
        return self.compare(operator.ne, 0)

    def __index__(self) -> int:
        index = operator.index(self.first)
        self.path.stop = self.path.first + 1
        return index

    def __neg__(self) -> Any:
        return self.calculate(operator.mul, False, -1)

    def __sub__(self, other: Any) -> Any:
        return self.calculate(operator.sub, False, other)

    # A dict would miss it in silence, and a string would take its name.
    __hash__ = __repr__ = None  # type: ignore[assignment]


for _name in ("add", "sub", "mul", "truediv", "pow", "mod", "floordiv"):
    _operation = getattr(operator, _name)
    setattr(_Varying, f"__{_name}__", partialmethod(_Varying.calculate, _operation, False))
    setattr(_Varying, f"__r{_name}__", partialmethod(_Varying.calculate, _operation, True))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(_Varying, f"__{_name}__", partialmethod(_Varying.compare, getattr(operator, _name)))


class _Table(dict[Any, Any]):
    """A dict whose keys are whole numbers, which finds a varying key by comparisons."""

    def _found(self, key: Any) -> Any:
        keys = sorted(self)
        place = bisect_left(keys, key)
        return keys[place] if place < len(keys) and key == keys[place] else None

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self._found(key))

    def __contains__(self, key: Any) -> bool:
        return super().__contains__(self._found(key))

    def get(self, key: Any, default: Any = None, /) -> Any:
        return super().get(self._found(key), default)


def _line(number: Any) -> tuple[Any, Fraction]:
    """Return the first value and the slope of an exact line. The value is None for all else."""
    if isinstance(number, _Varying):
        return number.first, number.slope
    return number if isinstance(number, _EXACT) else None, Fraction(0)


def _expression(number: Any) -> Scalar:
    import sympy

    if not isinstance(number, _Varying):
        if not (isinstance(number, numbers.Real) or scalars.is_symbolic(number)):
            raise TypeError("not a number")
        return sympy.sympify(number, strict=True)
    if number.path is None:
        return number.formula
    return _expression(number.first) + _expression(number.slope) * (_argument() - number.path.first)


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Apply one of the functions that a formula may use."""
    if not any(isinstance(argument, _Varying) for argument in arguments):
        return function(*arguments)
    if all(_line(argument)[0] is not None for argument in arguments):
        if function is max or function is min:
            return function(*arguments)
        if function is Fraction:
            return arguments[0] * Fraction(1) / math.prod(arguments[1:])
    on_symbols = (lambda x: 1.0 * x) if function is float else formulas.stand_in(function)
    return _Varying(on_symbols(*map(_expression, arguments)))


def _stand_in(item: Any) -> Any:
    """Return what does to varying numbers what `item` does to numbers, or raise TypeError."""
    if isinstance(item, numbers.Real) or any(item is own for own in (sum, math.prod, len)):
        return item
    if type(item) in (tuple, list):
        return type(item)(map(_stand_in, item))
    if type(item) is dict and all(type(key) is int for key in item):
        return _Table((key, _stand_in(value)) for key, value in item.items())
    if isinstance(item, ModuleType):
        return formulas.Mathematics(item, _stand_in)
    if isinstance(item, formulas.Substituted):
        return lambda *given: _substituted(_stand_in(item.function)(*given), item.values)
    if isinstance(item, partial) or formulas.is_plain_function(item):
        return formulas.rebuilt(item, _stand_in, _BRANCHING)
    if item is not float:
        formulas.stand_in(item)
    return partial(_call, item) if callable(item) and not _is_constant(item) else item


def _is_constant(item: Any) -> bool:
    return scalars.is_symbolic(item) and not hasattr(item, "signature")  # A Lambda has one.


def _substituted(number: Any, values: dict[Any, Any]) -> Any:
    if isinstance(number, _Varying):
        return number if number.path else _Varying(number.formula.subs(values, simultaneous=True))
    return scalars.substitute(number, values)


def pieces_of(function: Callable[[int], Any], arguments: range) -> Pieces | None:
    """Return ranges that cover `arguments`, each with the function's value, or None."""
    pieces: Pieces = []
    waiting = [arguments]
    try:
        traced = _stand_in(function)
        while waiting:
            whole = waiting.pop()
            path = _Path(whole.start, whole.stop, whole.step)
            value = traced(_Varying(None, path, whole.start, Fraction(1)))
            covered, stride = range(whole.start, path.stop, whole.step), path.step // whole.step
            if len(pieces) + len(waiting) + stride > _MOST_PIECES:
                return None
            pieces.append((covered[::stride], value))
            others = (covered[offset::stride] for offset in range(1, stride))
            waiting += filter(None, [whole[len(covered) :], *others])
    except Exception:  # The function may fail on a stand-in in any way.
        return None
    return pieces


def log_of_pieces(pieces: Pieces, start: int, stop: int) -> Floats:
    """Return ln of the function from `start` to `stop`. Where it is not finite, call instead."""
    logs = np.empty(stop - start)
    for arguments, value in pieces:
        skipped = len(range(arguments.start, start, arguments.step))
        wanted = range(arguments.start, min(arguments.stop, stop), arguments.step)[skipped:]
        if wanted:
            logs[wanted.start - start : wanted.stop - start : wanted.step] = _logs(value, wanted)
    return logs


def _logs(value: Any, arguments: range) -> Any:
    if isinstance(value, numbers.Real):
        return math.nan if value <= 0 else scalars.log(value)
    points = np.arange(arguments.start, arguments.stop, arguments.step, dtype=np.float64)
    if isinstance(value, _Varying) and value.path:
        root = value.path.first - value.first / value.slope
        if abs(root) < 2**53:  # so that a 0 is exact
            with np.errstate(all="ignore"):
                distance = points - float(root) if value.slope > 0 else float(root) - points
                return np.log(distance) + scalars.log(abs(value.slope))
    try:
        return formulas.log_on_array(_expression(value), _argument(), points)
    except TypeError:
        return math.nan
