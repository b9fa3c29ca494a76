"""Link probability and thermodynamics. Ξ, E and S are derived from ln 𝒵."""

from collections.abc import Callable
from functools import partial

import sympy
from sympy import exp, log, pi

from qnet._core.types import Scalar
from qnet.ensemble.symbolic import _arguments as check
from qnet.ensemble.symbolic._arguments import Regime, expression, positive_beta, substitute, symbols
from qnet.ensemble.symbolic._regimes import by_regime
from qnet.fock.gases import fermi_occupation

# Formulas are built on these and filled in last, so a user's μ may depend on β. _LEVELS is the β
# inside a hot link's energy, which stays fixed while the gas's own _BETA is differentiated.
_BETA, _LEVELS, _N, _K = sympy.symbols("beta beta_0 n k", positive=True, cls=sympy.Dummy)
_MU = sympy.Dummy("mu", real=True)


def _energy(x: Scalar, product: Scalar, beta: Scalar, regime: Regime) -> Scalar:
    return log(x) - log(product) / beta if regime == "hot" else log(x / product)


def link_energy(
    beta: Scalar = symbols.beta,
    *,
    x: Scalar = symbols.x,
    kappa: Scalar = symbols.kappa,
    other_kappa: Scalar = symbols.other_kappa,
    regime: Regime | None = None,
) -> Scalar:
    """Return ε = ln(x/κκ′), or ln x − ln(κκ′)/β in the hot regime. It is exact at any n.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.
    x, kappa, other_kappa : number or expression
        The arc between the two nodes, and their hidden degrees.
    regime : {"cold", "critical", "hot"}, optional
        By default β picks it, and a symbol that could lie in several gets a piece for each.

    Returns
    -------
    sympy.Expr
    """
    product = expression("kappa", kappa, above=0) * expression("other_kappa", other_kappa, above=0)
    x = expression("x", x, above=0)
    return by_regime(partial(_energy, x, product), positive_beta(beta), regime)


def link_probability(
    beta: Scalar = symbols.beta,
    mu: Scalar | None = None,
    *,
    mu_hat: Scalar | None = None,
    x: Scalar = symbols.x,
    kappa: Scalar = symbols.kappa,
    other_kappa: Scalar = symbols.other_kappa,
    regime: Regime | None = None,
) -> Scalar:
    """Return p = 1 / (1 + x^β / (μ̂κκ′)^max(1, β)), which is exact at any n.

    Give either μ or μ̂ = e^(min(1, β) μ). At β = 0 only μ̂ is finite.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.
    mu, mu_hat : number or expression, optional
        The default is the symbol μ.
    x, kappa, other_kappa : number or expression
        The arc between the two nodes, and their hidden degrees.
    regime : {"cold", "critical", "hot"}, optional
        By default β picks it, and a symbol that could lie in several gets a piece for each.

    Returns
    -------
    sympy.Expr

    Examples
    --------
    >>> from qnet.ensemble import symbolic
    >>> symbolic.link_probability(2, mu_hat=1, kappa=1, other_kappa=1)
    1/(x**2 + 1)
    """
    if mu_hat is None:
        beta, mu = positive_beta(beta), expression("mu", symbols.mu if mu is None else mu)
    elif mu is not None:
        raise ValueError("give mu or mu_hat, not both")
    x = expression("x", x, minimum=0)
    product = expression("kappa", kappa, above=0) * expression("other_kappa", other_kappa, above=0)

    def formula(beta: Scalar, regime: Regime) -> Scalar:
        factor = exp(beta * mu if regime == "hot" else mu) if mu_hat is None else mu_hat
        scale = expression("mu_hat", factor, above=0) * product
        if beta.is_infinite:
            return sympy.Piecewise((1, x < scale), (0, True))
        odds = x**beta / scale if regime == "hot" else (x / scale) ** beta
        return fermi_occupation(log(_K)).xreplace({_K: odds})

    return by_regime(formula, beta, regime)


def _leading_log_partition(regime: Regime) -> Scalar:
    if regime == "cold":
        return _N * exp(_MU) * _K**2 * pi / sympy.sin(pi / _BETA)
    if regime == "critical":  # To first order in β − 1, which is all that S needs.
        return _N * exp(_MU) * _K**2 * log(_N) * (1 + (1 - _BETA) * log(_N) / 2)
    boltzmann = exp(_BETA * _MU) * _K ** (2 * _BETA / _LEVELS) * (_N / 2) ** -_BETA
    return _N**2 / 2 * boltzmann / (1 - _BETA)


def _derived(operation: Callable[[Scalar], Scalar]) -> check.Quantity:
    """Turn a linear operation on ln 𝒵 into the public function of its name and docstring.

    That applies the operation to the general formula, and only then puts in the arguments.
    """

    def quantity(
        beta: Scalar = symbols.beta,
        mu: Scalar = symbols.mu,
        *,
        n: Scalar = symbols.n,
        mean_degree: Scalar = symbols.mean_degree,
        regime: Regime | None = None,
        density: Scalar | None = None,
        over: check.Limits | None = None,
    ) -> Scalar:
        beta, (n, mean_degree) = positive_beta(beta), check.size(n, mean_degree)
        values = {_MU: expression("mu", mu), _N: n, _K: mean_degree}

        def closed_form(beta: Scalar, regime: Regime) -> Scalar:
            formula = operation(_leading_log_partition(regime)).xreplace({_LEVELS: _BETA})
            return substitute(sympy.factor_terms(formula), values | {_BETA: beta})

        if density is None:
            if over is not None:
                raise ValueError("over gives the limits of density, so it needs density")
            return by_regime(closed_form, beta, regime)
        density, (variable, low, high) = check.density_and_limits(density, over)
        x, first, second = sympy.symbols("x kappa kappaprime", positive=True, cls=sympy.Dummy)
        weight = density.subs(variable, first) * density.subs(variable, second)
        limits = (x, 0, n / 2), (first, low, high), (second, low, high)

        def integral(beta: Scalar, regime: Regime) -> Scalar:
            if beta.is_infinite or n.is_infinite:
                raise ValueError("the integral over density needs a finite beta and n")
            energy = _energy(x, first * second, _LEVELS, regime)
            level = operation(log(1 + exp(-_BETA * (energy - _MU)))).xreplace({_LEVELS: _BETA})
            level = level.xreplace(values | {_BETA: beta})
            return (n - 1) * sympy.Integral(weight * level, *limits)

        return by_regime(integral, beta, regime)

    quantity.__name__ = quantity.__qualname__ = operation.__name__
    quantity.__doc__ = operation.__doc__
    return quantity


@_derived
def log_partition(log_z: Scalar) -> Scalar:
    """Return ln 𝒵 for large n with μ free: n e^μ ⟨k⟩² π / sin(π/β) in the cold regime.

    Parameters
    ----------
    beta, mu, n : number or expression
        The inverse temperature, the chemical potential and the number of nodes.
    mean_degree : number or expression
        The mean hidden degree, which is the mean degree once μ is `chemical_potential`.
    regime : {"cold", "critical", "hot"}, optional
        The critical and hot forms hold where the graph is sparse.
    density : expression or function of κ, optional
        A normalised ρ(κ). The result is then exact at this n, as the unevaluated integral
        (n − 1) ∬ dκ dκ′ ρ ρ′ ∫ dx ln(1 + e^(−β(ε − μ))), with x from 0 to n/2. One that
        integrates to another number is refused; that cannot be checked if it holds other symbols.
    over : (symbol, lowest, highest), optional
        The variable and the limits of `density`. The default is from 0 to ∞.

    Returns
    -------
    sympy.Expr

    Examples
    --------
    >>> from qnet.ensemble import symbolic
    >>> symbolic.log_partition(2)
    pi*k**2*n*exp(mu)
    """
    return log_z


@_derived
def grand_potential(log_z: Scalar) -> Scalar:
    """Return Ξ = −ln 𝒵 / β for large n with μ free.

    Parameters
    ----------
    beta, mu, n, mean_degree, regime, density, over
        As for `log_partition`.

    Returns
    -------
    sympy.Expr
    """
    return -log_z / _BETA


@_derived
def expected_links(log_z: Scalar) -> Scalar:
    """Return E = −∂Ξ/∂μ for large n with μ free.

    Parameters
    ----------
    beta, mu, n, mean_degree, regime, density, over
        As for `log_partition`.

    Returns
    -------
    sympy.Expr
    """
    return -(-log_z / _BETA).diff(_MU)


@_derived
def entropy(log_z: Scalar) -> Scalar:
    """Return S = β² ∂Ξ/∂β for large n, at fixed μ and fixed levels ε.

    μ is put in after differentiating, so it may depend on β. The hot closed form is for equal
    hidden degrees, and of the critical one only the (ln n)² term is exact.

    Parameters
    ----------
    beta, mu, n, mean_degree, regime, density, over
        As for `log_partition`.

    Returns
    -------
    sympy.Expr
    """
    return _BETA**2 * (-log_z / _BETA).diff(_BETA)


def _limit(
    formulas: dict[str, Scalar], beta: Scalar, n: Scalar, mean_degree: Scalar, regime: Regime | None
) -> Scalar:
    values = dict(zip((_N, _K), check.size(n, mean_degree), strict=True))
    return by_regime(lambda b, name: substitute(formulas[name], values | {_BETA: b}), beta, regime)


def mu_hat(
    beta: Scalar = symbols.beta,
    *,
    n: Scalar = symbols.n,
    mean_degree: Scalar = symbols.mean_degree,
    regime: Regime | None = None,
) -> Scalar:
    """Return the limit of μ̂ for large n, which is poor near β = 1.

    It is β sin(π/β) / 2π⟨k⟩ if cold, 1 / (2⟨k⟩ ln n) if critical, and
    (1 − β) 2^(−β) n^(β − 1) / ⟨k⟩ if hot.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.
    n, mean_degree : number or expression
        The number of nodes, and ⟨k⟩.
    regime : {"cold", "critical", "hot"}, optional
        By default β picks it, and a symbol that could lie in several gets a piece for each.

    Returns
    -------
    sympy.Expr

    Examples
    --------
    >>> from qnet.ensemble import symbolic
    >>> symbolic.mu_hat(2)
    1/(pi*k)
    """
    formulas = {
        "cold": _BETA * sympy.sin(pi / _BETA) / (2 * pi * _K),
        "critical": 1 / (2 * _K * log(_N)),
        "hot": (1 - _BETA) * 2**-_BETA * _N ** (_BETA - 1) / _K,
    }
    return _limit(formulas, beta, n, mean_degree, regime)


def chemical_potential(
    beta: Scalar = symbols.beta,
    *,
    n: Scalar = symbols.n,
    mean_degree: Scalar = symbols.mean_degree,
    regime: Regime | None = None,
) -> Scalar:
    """Return the limit of μ = ln μ̂ / min(1, β) for large n.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.
    n, mean_degree : number or expression
        The number of nodes, and ⟨k⟩.
    regime : {"cold", "critical", "hot"}, optional
        By default β picks it, and a symbol that could lie in several gets a piece for each.

    Returns
    -------
    sympy.Expr
    """

    def formula(beta: Scalar, regime: Regime) -> Scalar:
        limit = mu_hat(beta, n=n, mean_degree=mean_degree, regime=regime)
        return -sympy.oo if limit.is_zero else log(limit) / (beta if regime == "hot" else 1)

    return by_regime(formula, positive_beta(beta), regime)


def entropy_per_link(
    beta: Scalar = symbols.beta,
    *,
    n: Scalar = symbols.n,
    mean_degree: Scalar = symbols.mean_degree,
    regime: Regime | None = None,
) -> Scalar:
    """Return the limit of S/E for large n: β − π cot(π/β) in the cold regime, for any ρ(κ).

    It is ½ ln n if critical. If hot, with equal hidden degrees, it is
    ln(n/⟨k⟩) + 1 − ln(1 − β) − β/(1 − β), which needs (1 − β) ln n ≫ 1.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.
    n, mean_degree : number or expression
        The number of nodes, and ⟨k⟩.
    regime : {"cold", "critical", "hot"}, optional
        By default β picks it, and a symbol that could lie in several gets a piece for each.

    Returns
    -------
    sympy.Expr

    Examples
    --------
    >>> from qnet.ensemble import symbolic
    >>> symbolic.entropy_per_link(regime="cold")
    beta - pi*cot(pi/beta)
    >>> symbolic.entropy_per_link().subs(symbolic.symbols.beta, 1)
    log(n)/2
    """
    formulas = {
        "cold": _BETA - pi * sympy.cot(pi / _BETA),
        "critical": log(_N) / 2,
        "hot": log(_N / _K) + 1 - log(1 - _BETA) - _BETA / (1 - _BETA),
    }
    result = _limit(formulas, beta, n, mean_degree, regime)
    if result.is_number and result.is_extended_negative:
        raise ValueError(
            f"beta = {beta} is too near 1 for the hot formula at n = {n}; use qnet.S1Ensemble"
        )
    return result


def entropy_near_transition(beta: Scalar = symbols.beta) -> Scalar:
    """Return 1/(β − 1), the leading term of S/E at n = ∞ as β → 1⁺.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.

    Returns
    -------
    sympy.Expr
    """
    return by_regime(lambda beta, _: 1 / (beta - 1), beta, only=["cold"])


def entropy_near_zero_temperature(beta: Scalar = symbols.beta) -> Scalar:
    """Return π²/3β, the leading term of S/E at n = ∞ as β → ∞.

    Parameters
    ----------
    beta : number or expression
        The inverse temperature.

    Returns
    -------
    sympy.Expr
    """
    return by_regime(lambda beta, _: pi**2 / (3 * beta), beta, only=["cold"])
