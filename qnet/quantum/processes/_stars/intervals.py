"""The range of a formula while its variables stay within intervals, for many of those at once."""

import functools
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from qnet._core.types import Scalar

Interval: TypeAlias = tuple[Any, Any]  # The least and the greatest value, as floats or arrays.

_UNKNOWN = np.nan, np.nan
# By their names in SymPy. Each rises with all its arguments.
_RISING = {
    "Add": np.add,
    "Max": np.maximum,
    "Min": np.minimum,
    "exp": np.exp,
    "log": np.log,
    "sinh": np.sinh,
    "tanh": np.tanh,
    "atan": np.arctan,
}


def _corners(function: np.ufunc, left: Interval, right: Interval) -> Interval:
    values = [function(x, y) for x in left for y in right]
    return functools.reduce(np.minimum, values), functools.reduce(np.maximum, values)


def size_of(interval: Interval) -> Interval:
    """Return the range of the absolute value."""
    low, high = interval
    return np.maximum(np.maximum(low, -high), 0.0), np.maximum(-low, high)


def span(formula: Scalar, intervals: Mapping[Scalar, Interval]) -> Interval:
    """Return bounds on a SymPy formula, which are NaN where none is known."""
    if formula.is_number:
        return (float(formula),) * 2 if formula.is_real else _UNKNOWN
    if formula.is_Symbol:
        return intervals.get(formula, _UNKNOWN)
    name, parts = type(formula).__name__, [span(part, intervals) for part in formula.args]
    if rising := _RISING.get(name):
        apply = functools.partial(functools.reduce, rising) if rising.nin > 1 else None
        low, high = (apply(x) if apply else rising(*x) for x in zip(*parts, strict=True))
        return low, high
    if name == "Mul":
        return functools.reduce(functools.partial(_corners, np.multiply), parts)
    if name == "Pow":
        low, high = size_of(parts[0]) if formula.exp.is_even else parts[0]
        if not formula.exp.is_odd:
            low = np.where(low < 0, np.nan, low)
        elif formula.exp.is_negative:  # It has a pole at 0.
            low = np.where((low < 0) & (high >= 0), np.nan, low)
        return _corners(np.power, (low, high), parts[1])
    if name == "Abs":
        return size_of(parts[0])
    return (-1.0, 1.0) if name in ("sin", "cos", "erf") else _UNKNOWN
