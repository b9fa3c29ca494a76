"""Turning a user's function into a SymPy expression, or refusing it.

A SymPy expression answers ``floor(x) == 2`` with False and ``if floor(x)`` with True, so a function
that asks would silently take one branch. It is therefore given a `_Sealed` symbol, which answers
nothing. What runs is a copy of the function in which SymPy's names are sealed too: only they can
open the symbol, and they seal what they make of it. Nothing outside the copy is changed.
"""

import builtins
import operator
from collections.abc import Callable
from functools import partial
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import sympy

from qnet._core import scalars
from qnet._core.types import Scalar

_TRUSTED = ("sympy.", "qnet.fock.gases")  # Modules whose functions are right on any symbol
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_OTHER_OPERATORS = ("neg", "pos", "abs", "invert", "lt", "le", "gt", "ge", "eq", "ne", "getitem")
_CHECKED_VALUES = 4  # Few, since an exact value such as (x!)! soon becomes enormous.
_ADVICE = (
    "function must turn a SymPy symbol into an expression, as sympy.exp does; in place of if, ==, "
    "in and look-ups, use sympy.Piecewise, sympy.Eq or sympy.KroneckerDelta. If it has none of "
    "those, pass sympy.Lambda(x, function(x))"
)


class _Asked(BaseException):
    """The function asked about its argument. Its own ``except Exception`` must not hide that."""


class _Sealed:
    """A module or one of SymPy's objects. It is `unknown` if it was made from the argument."""

    def __init__(self, item: Any, unknown: bool = False) -> None:
        self._item, self._unknown = item, unknown

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _seal(getattr(self._item, name), self._unknown)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        unknown = [self._unknown]

        def opened(item: Any) -> Any:
            if isinstance(item, _Sealed):
                unknown.append(item._unknown)
                return item._item
            if type(item) is dict:
                return dict(opened(list(item.items())))
            return type(item)(map(opened, item)) if type(item) in (list, tuple) else item

        return _seal(self._item(*opened(arguments), **opened(options)), any(unknown))

    def __instancecheck__(self, other: Any) -> bool:
        return isinstance(other._item if isinstance(other, _Sealed) else other, self._item)

    def _sympy_(self) -> Any:
        if self._unknown:
            raise sympy.SympifyError(self._item)
        return self._item


def _method(function: Callable[..., Any], order: int = 1) -> Callable[..., Any]:
    return lambda *operands: _Sealed(function)(*operands[::order])


for _name in _ARITHMETIC:
    setattr(_Sealed, f"__r{_name}__", _method(getattr(operator, f"__{_name}__"), -1))
for _name in _ARITHMETIC + _OTHER_OPERATORS:
    setattr(_Sealed, f"__{_name}__", _method(getattr(operator, f"__{_name}__")))
for _function in (bool, hash, str, int, float, operator.index):
    setattr(_Sealed, f"__{_function.__name__}__", _method(_function))


def _seal(item: Any, unknown: bool = False) -> Any:
    """Return what stands for `item` in the copy of a function."""
    if unknown and not isinstance(item, sympy.Basic | MethodType):
        raise _Asked
    trusted = str(getattr(item, "__module__", "")).startswith(_TRUSTED)
    if unknown or trusted or isinstance(item, ModuleType | sympy.Basic | sympy.FunctionClass):
        return _Sealed(item, unknown)
    if isinstance(item, FunctionType):
        return lambda *arguments, **options: _copy(item)(*arguments, **options)
    if isinstance(item, MethodType):
        return partial(_seal(item.__func__), item.__self__)
    if isinstance(item, partial):
        return partial(_seal(item.func), *item.args, **item.keywords)
    return item


def _copy(function: FunctionType) -> FunctionType:
    names = {name: _seal(item) for name, item in list(function.__globals__.items())}
    names["__builtins__"] = vars(builtins) | {"__import__": _Sealed(__import__)}
    cells = [CellType(_seal(cell.cell_contents)) for cell in function.__closure__ or ()]
    defaults = tuple(map(_seal, function.__defaults__ or ()))
    copy = FunctionType(function.__code__, names, None, defaults, tuple(cells))
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def expression_of(function: Callable[[Scalar], Scalar], variable: Scalar) -> Scalar:
    """Return what `function` makes of a symbol."""
    call = getattr(function, "__call__", None)  # noqa: B004
    try:
        result = _seal(call if isinstance(call, MethodType) else function)(
            _Sealed(variable, unknown=True)
        )
        expression = scalars.to_sympy(result._item if isinstance(result, _Sealed) else result)
    except (_Asked, TypeError, AttributeError, LookupError, sympy.SympifyError) as error:
        raise TypeError(_ADVICE) from error
    if not scalars.is_scalar(expression):
        raise TypeError(_ADVICE)
    # A function that goes by its argument's type asks nothing, but treats numbers otherwise.
    for value in map(sympy.Integer, range(_CHECKED_VALUES)):
        try:
            direct = scalars.as_scalar(function(value))
            traced = scalars.as_scalar(expression.subs(variable, value))
        except (ArithmeticError, TypeError, ValueError):  # It need have no value here.
            continue
        if not scalars.negligible([direct], rtol=1e-9, atol=1e-12)(direct - traced):
            raise TypeError(_ADVICE)
    return expression
