"""How the mean clustering behaves as n → ∞."""

from fractions import Fraction

import sympy
from sympy import Eq, Piecewise, pi

from qnet._core.types import Scalar
from qnet.ensemble.phases import TWO_THIRDS, as_written, crossovers, hot_exponents, phases
from qnet.ensemble.symbolic._arguments import Regime, expression, substitute, symbols
from qnet.ensemble.symbolic._regimes import Regimes, by_regime

_X = sympy.Dummy("x", real=True)


def _exact(name: str, value: Scalar, **limits: int) -> Scalar:
    value = expression(name, value, **limits)
    simple = as_written(float(value)) if value.is_Float else None
    return sympy.Rational(simple) if isinstance(simple, Fraction) else value


def _tail(gamma: Scalar | None, cutoff_exponent: Scalar | None) -> tuple[Scalar, Scalar, Scalar]:
    """Return γ, α, and the condition that the clustering follows a decay law.

    Equal hidden degrees decay like any law with γ > 3.
    """
    if gamma is None and cutoff_exponent is not None:
        raise ValueError("cutoff_exponent belongs to a power law, so it needs gamma")
    # The natural α = 2/(γ − 1) exceeds 1 wherever α matters, and all α > 1 act alike.
    alpha = _exact("cutoff_exponent", 2 if cutoff_exponent is None else cutoff_exponent, minimum=0)
    if gamma is None or alpha.is_zero:
        return sympy.oo, sympy.S.Zero, sympy.true
    gamma = _exact("gamma, for the clustering to follow a decay law,", gamma, above=2)
    return gamma, alpha, gamma > 2


def _cases(valid: Scalar, *cases: tuple[Scalar, Scalar]) -> Scalar:
    """Return a Piecewise that is NaN where `valid` fails."""
    return Piecewise((sympy.nan, ~valid), *cases)


def clustering_exponent(
    beta: Scalar = symbols.beta,
    *,
    gamma: Scalar | None = None,
    cutoff_exponent: Scalar | None = None,
    regime: Regime | None = None,
) -> Scalar:
    """Return σ(β), with which the mean clustering falls as n^(−σ) for large n, up to logarithms.

    With g = min(γ, 3) and a = min(α, 1), σ is 0 for β ≥ 1, then 2/β − 2 down to β = 2/g, then
    2/β − 2 − a(2/β − g) down to β = 2/3, and 1 − a(3 − g) below. γ must exceed 2.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.
    gamma, cutoff_exponent : number or expression, optional
        As for `S1Ensemble`. The defaults are equal hidden degrees, and the natural cutoff.
    regime : {"cold", "critical", "hot"}, optional

    Returns
    -------
    sympy.Expr

    Examples
    --------
    >>> from qnet.ensemble import symbolic
    >>> symbolic.clustering_exponent(0.9, gamma=2.5)
    2/9
    """
    beta, (gamma, alpha, valid) = _exact("beta", beta, minimum=0), _tail(gamma, cutoff_exponent)
    g = sympy.Min(gamma, 3)
    upper, middle, lower = (value for value, _ in hot_exponents(beta, g, sympy.Min(alpha, 1)))
    # Each corner is a change of regime, so that a limit there keeps to its side.
    hot = Regimes(beta * g / 2, upper, upper, Regimes(beta / TWO_THIRDS, middle, middle, lower))
    return by_regime(lambda _, at: _cases(valid, (hot if at == "hot" else 0, True)), beta, regime)


def crossover_beta(*, gamma: Scalar | None = None, cutoff_exponent: Scalar | None = None) -> Scalar:
    """Return β′, below which clustering decays for large n as it does at β = 0.

    It is 2/γ for 2 < γ < 3 with α ≥ 1, and 2/3 otherwise. For 0 < α < 1, σ(β) has a second corner
    at 2/γ, but goes on rising until β′.

    Parameters
    ----------
    gamma, cutoff_exponent : number or expression, optional
        As for `S1Ensemble`. The defaults are equal hidden degrees, and the natural cutoff.

    Returns
    -------
    sympy.Expr
    """
    gamma, alpha, valid = _tail(gamma, cutoff_exponent)
    return _cases(valid, *crossovers(sympy.Min(gamma, 3), alpha))


def phase(
    beta: Scalar = symbols.beta,
    *,
    gamma: Scalar | None = None,
    cutoff_exponent: Scalar | None = None,
) -> Scalar:
    """Return "geometric" for β > 1, "quasi-geometric" for β′ < β ≤ 1, else "non-geometric".

    Where symbols leave it open, the result is a Piecewise of symbols with those names.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.
    gamma, cutoff_exponent : number or expression, optional
        As for `S1Ensemble`. The defaults are equal hidden degrees, and the natural cutoff.

    Returns
    -------
    str or sympy.Piecewise

    Examples
    --------
    >>> from qnet.ensemble import symbolic
    >>> symbolic.phase(0.9, gamma=2.5)
    'quasi-geometric'
    """
    beta = _exact("beta", beta, minimum=0)
    if (beta - 1).is_extended_positive:
        return "geometric"
    gamma, alpha, valid = _tail(gamma, cutoff_exponent)
    crossover = Piecewise(*crossovers(sympy.Min(gamma, 3), alpha))
    named = [(sympy.Symbol(name), holds) for name, holds in phases(beta, crossover)]
    answer = _cases(valid | (beta > 1), *named)
    return answer.name if answer.is_Symbol else answer


def clustering_decay(
    beta: Scalar = symbols.beta,
    *,
    n: Scalar = symbols.n,
    gamma: Scalar | None = None,
    cutoff_exponent: Scalar | None = None,
    regime: Regime | None = None,
) -> Scalar:
    """Return the mean clustering for large n, up to a constant factor.

    It is 1 if cold, (ln n)⁻² if critical, and n^(−σ) times a power of ln n if hot.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.
    n : number or expression
        The number of nodes.
    gamma, cutoff_exponent : number or expression, optional
        As for `S1Ensemble`. The defaults are equal hidden degrees, and the natural cutoff.
    regime : {"cold", "critical", "hot"}, optional
        By default β picks it, and a symbol that could lie in several gets a piece for each.

    Returns
    -------
    sympy.Expr
    """
    beta, n = _exact("beta", beta, minimum=0), expression("n", n, minimum=2)
    g, alpha, valid = _tail(gamma, cutoff_exponent)

    def formula(beta: Scalar, regime: Regime) -> Scalar:
        if regime != "hot":
            return _cases(valid, (sympy.log(n) ** -2 if regime == "critical" else 1, True))
        sigma = Piecewise(*hot_exponents(beta, sympy.Min(g, 3), sympy.Min(alpha, 1)))
        unequal = alpha > 0
        # One logarithm for each direction in which the dominant triangles can vary at no cost.
        logarithms = Piecewise(
            (3, unequal & Eq(g, 3) & Eq(beta, TWO_THIRDS)),
            (2, unequal & ((Eq(g, 3) & (beta < TWO_THIRDS)) | ((g < 3) & Eq(beta, 2 / g)))),
            (1, (g < 3) & (alpha > 1) & (beta < 2 / g)),
            (1, Eq(beta, TWO_THIRDS) & ((g > 3) | (alpha < 1))),
            (0, True),
        )
        return _cases(valid, (0 if n.is_infinite else n**-sigma * sympy.log(n) ** logarithms, True))

    return by_regime(formula, beta, regime)


def limiting_clustering(beta: Scalar = symbols.beta) -> Scalar:
    """Return Q(β), the clustering at n = ∞ for equal hidden degrees, as an unevaluated integral.

    Q = ∬ h(x) h(y) h(x − y) / (∫h)² with h = 1/(1 + |x|^β). It is 0 for β ≤ 1.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.

    Returns
    -------
    sympy.Expr
    """
    return by_regime(_limiting_clustering, beta)


def _limiting_clustering(beta: Scalar, regime: Regime) -> Scalar:
    if regime != "cold":
        return sympy.S.Zero
    x, y = sympy.symbols("x y", positive=True, cls=sympy.Dummy)
    # Any of the three nodes can lie between the others, on either side.
    if beta.is_infinite:
        return 6 * sympy.integrate(1, (y, 0, 1 - x), (x, 0, 1)) / 2**2
    triangle = 1 / ((1 + x**beta) * (1 + y**beta) * (1 + (x + y) ** beta))
    line = 2 * pi / (beta * sympy.sin(pi / beta))
    return 6 * sympy.Integral(triangle, (x, 0, sympy.oo), (y, 0, sympy.oo)) / line**2


def clustering_near_transition(beta: Scalar = symbols.beta) -> Scalar:
    """Return Q′(β − 1)² with Q′ = π²/4, the leading term of Q as β → 1⁺ for equal κ.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.

    Returns
    -------
    sympy.Expr
    """
    return by_regime(lambda beta, _: pi**2 / 4 * (beta - 1) ** 2, beta, only=["cold"])


def scaling_function(x: Scalar = symbols.x) -> Scalar:
    """Return f(x) = [πx / 2(1 − e^(−x))]², the limit of c̄ (ln n)² at fixed x = (β − 1) ln n.

    It is for equal hidden degrees, and holds for x of either sign. The approach is logarithmic.

    Parameters
    ----------
    x : number or expression
        (β − 1) ln n.

    Returns
    -------
    sympy.Expr
    """
    x = expression("x", x)
    if x.is_zero:
        return pi**2 / 4
    # The form with sinh keeps its digits for a float near 0.
    if x.is_Float:
        return (pi * x * sympy.exp(x / 2) / (4 * sympy.sinh(x / 2))).evalf() ** 2
    return substitute((pi * _X / (2 * (1 - sympy.exp(-_X)))) ** 2, {_X: x})
