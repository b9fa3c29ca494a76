"""The laws of one level of an ideal Fermi or Bose gas, in the reduced energy x = β(ε − μ).

Numbers and arrays give floats, without loading SymPy. A SymPy expression gives a SymPy expression.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from qnet._core.scalars import TINY, is_symbolic
from qnet._core.types import Floats, Scalar

Law = Callable[[Any], Any]
_LAW_ARGUMENTS = """
Parameters
----------
x : number, array or SymPy expression
    The reduced energy β(ε − μ).

Returns
-------
float, array or SymPy expression
"""
_UNDERFLOW = 1000.0  # x e^(−x) is 0 in floats from here on, where ∞ · 0 would be NaN.


@functools.cache
def _formulas(sign: int) -> tuple[Scalar, dict[str, Scalar]]:
    """Derive the laws from ln 𝒵 = ∓ln(1 ∓ e^(−y)), with `sign` +1 for bosons, −1 for fermions."""
    import sympy

    y = sympy.Dummy(positive=sign > 0 or None, real=True)
    log_partition = -sign * sympy.log(1 - sign * sympy.exp(-y))
    occupation = 1 / (sympy.exp(y) - sign)
    return y, {
        "log_partition": log_partition,
        "occupation": occupation,
        "entropy": log_partition + y * occupation,
        "variance": occupation * (1 + sign * occupation),
    }


def _symbolic_law(quantity: str, sign: int, x: Scalar) -> Scalar:
    y, laws = _formulas(sign)
    if sign < 0 and quantity in ("entropy", "variance") and x.is_negative:
        x = -x  # These are even, and on this side their terms do not cancel.
    if x.is_infinite or (sign > 0 and x.is_zero):
        return laws[quantity].limit(y, x)
    return laws[quantity].xreplace({y: x})


def _law(numeric: Callable[[Floats], Any]) -> Law:
    """Give a law in floats its checks and its symbolic form, both chosen by its name."""
    statistics, quantity = numeric.__name__.split("_", 1)
    sign = 1 if statistics == "bose" else -1

    @functools.wraps(numeric)
    def law(x: Any) -> Any:
        symbolic = is_symbolic(x)
        if not symbolic:
            if np.asarray(x).dtype.kind not in "iufO":
                raise TypeError(f"x must be real numbers or a SymPy expression, not {x!r:.60}")
            x = np.asarray(x, dtype=np.float64)
            if np.isnan(x).any():
                raise ValueError("x must be a number, not NaN")
        if sign > 0 and (x.is_extended_negative if symbolic else (x < 0).any()):
            raise ValueError("x = β(ε − μ) must not be negative for bosons")
        if symbolic:
            return _symbolic_law(quantity, sign, x)
        with np.errstate(over="ignore", under="ignore", divide="ignore"):
            return numeric(np.abs(x) if sign > 0 else x)[()]  # −0.0 would give −∞.

    law.__doc__ = f"{numeric.__doc__}\n{_LAW_ARGUMENTS}"
    return law


@_law
def fermi_occupation(x: Floats) -> Any:
    """Return ⟨n⟩ = 1 / (e^x + 1)."""
    return np.exp(-np.maximum(x, 0)) / (1 + np.exp(-np.abs(x)))


@_law
def fermi_log_partition(x: Floats) -> Any:
    """Return ln 𝒵 = ln(1 + e^(−x))."""
    return np.maximum(-x, 0) + np.log1p(np.exp(-np.abs(x)))


@_law
def fermi_entropy(x: Floats) -> Any:
    """Return S = −n ln n − (1 − n) ln(1 − n) = ln 𝒵 + x n."""
    size = np.minimum(np.abs(x), _UNDERFLOW)
    small = np.exp(-size)
    return np.log1p(small) + size * small / (1 + small)


@_law
def fermi_variance(x: Floats) -> Any:
    """Return the variance of the occupation, n (1 − n)."""
    small = np.exp(-np.abs(x))
    return small / (1 + small) ** 2


@_law
def bose_occupation(x: Floats) -> Any:
    """Return ⟨n⟩ = 1 / (e^x − 1), for x ≥ 0."""
    return np.exp(-x) / -np.expm1(-x)


@_law
def bose_log_partition(x: Floats) -> Any:
    """Return ln 𝒵 = −ln(1 − e^(−x)), for x ≥ 0."""
    return -np.where(x < 1, np.log(-np.expm1(-x)), np.log1p(-np.exp(-x)))


@_law
def bose_entropy(x: Floats) -> Any:
    """Return S = (1 + n) ln(1 + n) − n ln n = ln 𝒵 + x n, for x ≥ 0."""
    size = np.clip(x, TINY, _UNDERFLOW)
    return bose_log_partition(x) + size * bose_occupation(size)


@_law
def bose_variance(x: Floats) -> Any:
    """Return the variance of the occupation, n (1 + n), for x ≥ 0."""
    return np.exp(-x) / np.expm1(-x) ** 2
