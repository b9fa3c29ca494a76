"""Operators, enumeration, recursion and samplers are independent routes to the same laws."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings

import qnet
from qnet import testing
from tests.growth import oracle
from tests.laws import chi_square_p


def assert_routes_agree(model, steps, draws):
    n, base = model.dimension + 1 + steps, sympy.exp(model.beta)
    listed = oracle.enumerate_histories(model, n, lambda energy: base ** -sympy.S(energy))
    weights = {key: float(weight) for key, (weight, _) in listed.items()}
    total, integral = sum(weights.values()), qnet.PathIntegral(model)
    assert sympy.expand(integral.partition(n) - sum(weight for weight, _ in listed.values())) == 0

    laws = {
        "path": {key: weight / total for key, weight in weights.items()},
        "growth": {key: float(chance) for key, (_, chance) in listed.items()},
    }
    generator = np.random.default_rng(1)
    for measure, draw in ("path", integral.sample), ("growth", model.grow):
        state = qnet.Evolution(model, measure=measure).state(n)
        born = {oracle.key(history): float(chance) for history, chance in state.histories()}
        assert born == pytest.approx(laws[measure], rel=1e-12)
        counts = Counter(oracle.key(draw(n, rng=generator)) for _ in range(draws))
        assert chi_square_p(counts, born) > 1e-5


def small_models(dimensions):
    exact = {"beta": testing.betas(exact=True), "energies": testing.energy_levels(2)}
    return testing.growth_models(dimensions=dimensions, **exact)


@settings(max_examples=6)
@given(small_models((2, 2)))
def test_the_routes_agree_for_triangles(model):
    assert_routes_agree(model, 2, 1500)


@pytest.mark.long
@settings(max_examples=14)
@given(small_models((1, 3)))
def test_the_routes_agree_in_any_dimension(model):
    assert_routes_agree(model, 3 if model.dimension == 1 else 2, 3000)


def test_the_statistical_route_tells_the_measures_apart():
    model = qnet.FermiDiracNetwork(
        beta=sympy.log(2), energies=dict.fromkeys([0, 1], Fraction(1, 2))
    )
    path = {oracle.key(h): p for h, p in qnet.Evolution(model, measure="path").state(5).histories()}
    counts = Counter(oracle.key(model.grow(5, rng=seed)) for seed in range(1500))
    assert chi_square_p(counts, path) < 1e-5
