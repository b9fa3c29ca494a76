"""The default symbols, and checks that keep an argument within its formula's range."""

from typing import Literal, NamedTuple, Protocol

import sympy
from sympy.core.function import AppliedUndef

from qnet._core.types import Scalar

Regime = Literal["cold", "critical", "hot"]
Limits = tuple[Scalar, Scalar, Scalar]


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


class Quantity(Protocol):
    """The call form of ln 𝒵 and of what is derived from it, for editors and type checkers."""

    def __call__(
        self,
        beta: Scalar = symbols.beta,
        mu: Scalar = symbols.mu,
        *,
        n: Scalar = symbols.n,
        mean_degree: Scalar = symbols.mean_degree,
        regime: Regime | None = None,
        density: Scalar | None = None,
        over: Limits | None = None,
    ) -> Scalar: ...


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


def positive_beta(beta: Scalar) -> Scalar:
    """Return β, for a formula that has no value at 0."""
    if expression("beta", beta, minimum=0).is_zero:
        raise ValueError("energies and mu diverge at beta = 0, where only mu_hat is finite")
    return beta


def size(n: Scalar, mean_degree: Scalar) -> tuple[Scalar, Scalar]:
    """Return n and ⟨k⟩."""
    n, mean_degree = expression("n", n, minimum=2), expression("mean_degree", mean_degree, above=0)
    if mean_degree.is_infinite or (mean_degree - n + 1).is_extended_nonnegative:
        raise ValueError(f"mean_degree must be below n - 1 = {n - 1}, not {mean_degree}")
    return n, mean_degree


def _check_normalised(total: Scalar) -> None:
    """Refuse an integral of ρ that is a number other than 1."""

    def is_one(value: Scalar) -> bool:
        return bool(value.is_Number and value.is_finite and abs(value - 1) < 1e-4)

    # Quadrature is quick but can miss a narrow peak or a slow tail, so a failure is confirmed.
    if total.free_symbols or total.has(AppliedUndef) or is_one(total.evalf(6, maxn=6)):
        return
    if not is_one(value := total.doit().evalf()):
        raise ValueError(f"density must integrate to 1 over its limits, not to {value}")


def density_and_limits(density: Scalar, over: Limits | None) -> tuple[Scalar, Limits]:
    """Return ρ as an expression, and the limits of its integral."""
    if over is not None and (len(over) != 3 or not isinstance(over[0], sympy.Symbol)):
        raise TypeError("over must be (symbol, lowest, highest)")
    variable, low, high = over or (symbols.kappa, 0, sympy.oo)
    plain_function = callable(density) and not isinstance(density, sympy.Expr)
    if plain_function or isinstance(density, sympy.Lambda):
        density = density(variable)
    density = expression("density", density)
    if over is None and variable not in density.free_symbols:
        if len(density.free_symbols) != 1:
            raise ValueError("name the variable of density, with over=(symbol, lowest, highest)")
        (variable,) = density.free_symbols
    if any(str(other) == str(variable) for other in density.free_symbols - {variable}):
        raise ValueError(f"density and over have different symbols that are both named {variable}")
    low, high = expression("over", low, minimum=0), expression("over", high, above=0)
    if (high - low).is_extended_nonpositive:
        raise ValueError(f"over must go from the lowest value to the highest, not {low} to {high}")
    for share in (sympy.Rational(step, 20) for step in range(1, 20)):
        inside = low + (share / (1 - share) if high.is_infinite else share * (high - low))
        if density.subs(variable, inside).is_negative:
            raise ValueError(f"density must not be negative, as it is at {variable} = {inside}")
    _check_normalised(sympy.Integral(density, (variable, low, high)))
    return density, (variable, low, high)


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
