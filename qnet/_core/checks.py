"""Checks of arguments, with messages that name the argument."""

import math
import numbers
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np

from qnet._core.types import Floats

T = TypeVar("T")


def check_real(
    name: str,
    value: Any,
    *,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    above: float | None = None,
    infinite: bool = False,
) -> float:
    """Return `value` as a float that is not NaN, is in range, and is finite unless allowed."""
    try:
        if isinstance(value, str | bytes | bool | np.bool_) or np.iscomplexobj(value):
            raise TypeError
        number = float(value)
    except TypeError:
        raise TypeError(f"{name} must be a real number, not {value!r:.60}") from None
    except OverflowError:
        raise ValueError(f"{name} is too large for a float") from None
    if math.isnan(number):
        raise ValueError(f"{name} must be a number, not NaN")
    if number < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value}")
    if number > maximum:
        raise ValueError(f"{name} must be at most {maximum}, not {value}")
    if above is not None and number <= above:
        raise ValueError(f"{name} must be greater than {above}, not {value}")
    if math.isinf(number) and not infinite:
        raise ValueError(f"{name} must be finite, not {value}")
    return number


def check_count(name: str, value: Any, *, minimum: int = 0, maximum: float = math.inf) -> int:
    """Return `value` as an int in range. A whole float, such as 1e6, will do."""
    if type(value) is int and minimum <= value <= min(maximum, 2**63):
        return value
    number = check_real(name, value, minimum=minimum, maximum=maximum)
    if isinstance(value, numbers.Integral):
        return int(value)
    if not number.is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(number)


def check_beta(value: Any, name: str = "beta") -> float:
    """Return an inverse temperature from 0 to ∞ inclusive, as a float."""
    return check_real(name, value, minimum=0, infinite=True)


def check_choice(name: str, value: T, choices: Collection[T]) -> T:
    """Return `value` if it is one of `choices`."""
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}, not {value!r:.60}")
    return value


def check_type(name: str, value: Any, kind: type[T]) -> T:
    """Return `value` if it is a `kind`."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def check_vector(name: str, values: Any, *, length: int | None = None) -> Floats:
    """Return a contiguous copy of `values` as a one-dimensional array of finite floats."""
    try:
        if np.asarray(values).dtype.kind not in "biufO":
            raise TypeError
        vector = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a sequence of real numbers") from None
    if vector.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, not of shape {vector.shape}")
    if length is not None and len(vector) != length:
        raise ValueError(f"{name} must have {length} values, not {len(vector)}")
    if not np.isfinite(vector).all():
        index = np.flatnonzero(~np.isfinite(vector))[0]
        raise ValueError(f"{name} must be finite, but {name}[{index}] is {vector[index]}")
    return vector
