"""The default symbols, and checks that keep a number within its formula's range."""

from typing import NamedTuple

import sympy

from qnet._core.types import Scalar


class Symbols(NamedTuple):
    """The symbols that stand for arguments left out. All but μ and α are positive."""

    beta: Scalar = sympy.Symbol("beta", positive=True)
    mu: Scalar = sympy.Symbol("mu", real=True)
    n: Scalar = sympy.Symbol("n", positive=True)
    mean_degree: Scalar = sympy.Symbol("k", positive=True)
    x: Scalar = sympy.Symbol("x", positive=True)
    kappa: Scalar = sympy.Symbol("kappa", positive=True)
    other_kappa: Scalar = sympy.Symbol("kappaprime", positive=True)
    gamma: Scalar = sympy.Symbol("gamma", positive=True)
    cutoff_exponent: Scalar = sympy.Symbol("alpha", nonnegative=True)


symbols = Symbols()


def expression(
    name: str, value: Scalar, *, minimum: int | None = None, above: int | None = None
) -> Scalar:
    """Return `value` as a real SymPy expression, unless it is known to be out of range."""
    try:
        result = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        result = None
    if not isinstance(result, sympy.Expr):
        raise TypeError(f"{name} must be a number or a SymPy expression, not {value!r:.60}")
    if result.has(sympy.nan) or result.is_extended_real is False:
        raise ValueError(f"{name} must be real, not {value}")
    if minimum is not None and (result - minimum).is_extended_negative:
        raise ValueError(f"{name} must be at least {minimum}, not {value}")
    if above is not None and (result - above).is_extended_nonpositive:
        raise ValueError(f"{name} must be greater than {above}, not {value}")
    return result


def size(n: Scalar, mean_degree: Scalar) -> tuple[Scalar, Scalar]:
    """Return n and ⟨k⟩."""
    n, mean_degree = expression("n", n, minimum=2), expression("mean_degree", mean_degree, above=0)
    if mean_degree.is_infinite or (mean_degree - n + 1).is_extended_nonnegative:
        raise ValueError(f"mean_degree must be below n - 1 = {n - 1}, not {mean_degree}")
    return n, mean_degree


def substitute(formula: Scalar, values: dict[Scalar, Scalar]) -> Scalar:
    """Put values for symbols all at once, and take limits where a value is infinite."""
    infinite = {sympy.Dummy(positive=True): key for key in values if values[key].is_infinite}
    signed = {key: sympy.sign(values[key]) * dummy for dummy, key in infinite.items()}
    result = formula.xreplace(values | signed)
    if not infinite and result.is_number and result.has(sympy.Float):
        # More digits keep a difference such as β − π cot(π/β) from cancelling to noise.
        floats = {key: sympy.Float(value, 80) for key, value in values.items() if value.is_Float}
        return formula.xreplace(values | floats).evalf()
    for dummy in infinite:
        result = sympy.limit(result, dummy, sympy.oo)
    return result
