import itertools
import math

import numpy as np
import pytest
import sympy
from sympy import Rational, limit, log, oo, pi, series

from qnet.ensemble import symbolic
from qnet.ensemble.phases import phase_and_exponent

beta, mu, n, k, x, _, _, gamma, alpha = symbolic.symbols
BETAS = [Rational(1, 2), Rational(2, 3), Rational(9, 10), 1, Rational(5, 2)]
EVERYWHERE = [
    "link_energy",
    "link_probability",
    "log_partition",
    "grand_potential",
    "expected_links",
    "entropy",
    "mu_hat",
    "chemical_potential",
    "entropy_per_link",
    "clustering_exponent",
    "clustering_decay",
]
COLD_ONLY = "entropy_near_transition entropy_near_zero_temperature clustering_near_transition"


def at_a_point(formula):
    values = dict(zip(symbolic.symbols[1:7], (-3, 1000, 7, 2, 3, 5), strict=True))
    return float(sympy.sympify(formula).subs(values))


@pytest.mark.parametrize("symbol", [beta, sympy.Symbol("b")])
@pytest.mark.parametrize("name", EVERYWHERE)
def test_substituting_beta_is_the_same_as_passing_it(name, symbol):
    function = getattr(symbolic, name)
    general = function(symbol)
    for value in BETAS:
        assert at_a_point(general.subs(symbol, value)) == pytest.approx(at_a_point(function(value)))


def test_integrals_follow_the_regime_too():
    options = {"density": sympy.exp(-symbolic.symbols.kappa)}
    hot = symbolic.log_partition(**options).subs(beta, Rational(1, 2))
    assert hot.dummy_eq(symbolic.log_partition(Rational(1, 2), **options))
    assert symbolic.limiting_clustering().subs(beta, 0.9) == 0


@pytest.mark.parametrize("name", COLD_ONLY.split())
def test_a_cold_asymptote_has_no_hot_value(name):
    function = getattr(symbolic, name)
    assert [function().subs(beta, value) for value in (0.5, 1, 3)] == [
        *[sympy.nan] * 2,
        function(3),
    ]


def test_limits_and_series_take_the_piece_that_holds():
    per_link = symbolic.entropy_per_link()
    assert limit(beta * per_link + 1, beta, oo) == pi**2 / 3 + 1
    assert limit(sympy.exp(per_link), beta, oo) == 1
    assert series(per_link, beta, oo, 2).removeO() == pi**2 / (3 * beta)
    assert series(per_link, beta, 0, 2).removeO() == log(n / k) + 1
    # Each piece, followed to the wrong side of its pole, would give −∞.
    assert [limit(symbolic.log_partition(), beta, 1, side) for side in "+-"] == [oo, oo]
    slopes = limit(per_link / log(n), n, oo)
    assert [slopes.subs(beta, value) for value in (0.5, 1, 2)] == [1, Rational(1, 2), 0]
    expansion = series(symbolic.log_partition(), mu, 0, 2).subs(beta, 2)
    assert sympy.expand(expansion.removeO() - pi * n * k**2 * (1 + mu)) == 0


def test_derivatives_and_arithmetic_go_piece_by_piece():
    links = -symbolic.grand_potential().diff(mu)
    assert sympy.simplify(links.subs(mu, symbolic.chemical_potential())) == n * k / 2
    slope = symbolic.entropy_per_link().diff(beta)
    assert (symbolic.entropy_per_link() - mu).diff(mu) == -1
    assert slope.subs(beta, 2) == 1 - pi**2 / 4
    assert slope.subs(beta, Rational(1, 2)) == -2
    assert slope.subs(beta, 1) is (slope / slope).subs(beta, 1) is sympy.nan
    assert sympy.simplify(slope.subs(beta, 1 + x)).free_symbols == {x}
    assert (slope * sympy.Matrix([1, 2]))[1] == (slope * np.array([1, 2]))[1] == 2 * slope


@pytest.mark.parametrize("module", ["math", "numpy", "mpmath"])
def test_pieces_print_and_lambdify(module):
    general = symbolic.mu_hat(n=100, mean_degree=5)
    assert str(general).startswith("Piecewise")
    assert "cases" in sympy.latex(general**2)
    for value in (0.5, 1.0, 2.0):
        expected = float(symbolic.mu_hat(value, n=100, mean_degree=5))
        assert float(sympy.lambdify(beta, general, module)(value)) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["clustering_exponent", "clustering_decay", "phase"])
def test_substituting_the_tail_is_the_same_as_passing_it(name):
    function = getattr(symbolic, name)
    general = function(gamma=gamma, cutoff_exponent=alpha)
    for b, g, a in itertools.product([BETAS[1], Rational(4, 5)], [Rational(5, 2), 3], [0, 1, 2]):
        direct = function(b, gamma=g, cutoff_exponent=a)
        assert str(general.subs({beta: b, gamma: g, alpha: a})) == str(direct)
    assert general.subs({beta: Rational(1, 2), gamma: Rational(3, 2), alpha: 1}) is sympy.nan
    assert symbolic.crossover_beta(gamma=gamma).subs(gamma, 2) is sympy.nan


def test_the_phases_in_floats_are_the_symbolic_ones():
    tails = [(None, None), (2.5, None), (2.5, 0.5), (1.5, 0), (4, 2)]
    for b, (g, a) in itertools.product([0, 0.6, 2 / 3, 0.7, 0.8, 0.9, 1, 3, math.inf], tails):
        tail = {"gamma": g, "cutoff_exponent": a}
        exponent = pytest.approx(float(symbolic.clustering_exponent(b, **tail)))
        assert phase_and_exponent(b, g, a) == (symbolic.phase(b, **tail), exponent)


def test_the_exponent_has_a_corner_at_the_transition():
    sigma = symbolic.clustering_exponent()
    assert [limit(sigma.diff(beta), beta, 1, side) for side in "-+"] == [-2, 0]
    assert limit(sigma / (1 - beta), beta, 1, "-") == 2
    assert limit(sigma, beta, oo) == 0
    assert sympy.lambdify(beta, sigma)(np.array([0.5, 0.8, 1, 2])).tolist() == [1, 0.5, 0, 0]


def test_a_slope_at_an_inner_corner_of_the_exponent_keeps_its_side():
    slope = symbolic.clustering_exponent(gamma=2.5, cutoff_exponent=0.5).diff(beta)
    low, high = sympy.Rational(2, 3), sympy.Rational(4, 5)
    assert [limit(slope, beta, low, side) for side in "-+"] == [0, -1 / low**2]
    assert [limit(slope, beta, high, side) for side in "-+"] == [-1 / high**2, -2 / high**2]


def test_a_limit_that_nears_the_transition_with_n_keeps_its_side():
    scaled = symbolic.mu_hat() * 2 * k * log(n)
    assert limit(scaled.subs(beta, 1 - x / log(n)), n, oo) == x * sympy.exp(-x)
    assert limit(scaled.subs(beta, 1 + x / log(n)), n, oo) == x
    with pytest.raises(NotImplementedError, match="regime"):
        limit(scaled.subs(beta, 1 + mu / log(n)), n, oo)


def test_code_gives_nan_where_there_is_no_formula():
    slope = symbolic.entropy_per_link().diff(beta)
    assert math.isnan(sympy.lambdify(beta, slope, "math")(1))
    assert "NAN" in sympy.ccode(slope.rewrite(sympy.Piecewise))
