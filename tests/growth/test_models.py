import math
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given
from scipy import stats

import qnet
from qnet import testing
from tests.growth import oracle

POSITIVE = sympy.Symbol("p", positive=True)


@given(testing.growth_models(dimensions=(1, 3)))
def test_the_family_gives_the_occupancy_factor(model):
    expected = [oracle.occupancy_factor(model, nu) for nu in range(8)]
    assert [model.family.ladder_weight(nu) for nu in range(8)] == expected
    assert model.family.ladder_weights(range(8)).tolist() == list(map(float, expected))


@given(testing.growth_models())
def test_a_model_is_a_value(model):
    copy = pickle.loads(pickle.dumps(model))
    assert (copy, hash(copy)) == (model, hash(model))
    assert model.replace(beta=7) != model


def test_equal_distributions_make_equal_models():
    default = qnet.FermiDiracNetwork(beta=1)
    assert default == qnet.FermiDiracNetwork(beta=1.0, energies=stats.poisson(mu=10))
    assert default != qnet.FermiDiracNetwork(beta=1, energies=stats.poisson(11))
    assert repr(default) == "FermiDiracNetwork(beta=1, energies=poisson(10), link_energy='linear')"


def test_link_energies_and_boltzmann_factors_stay_exact():
    model = qnet.FermiDiracNetwork(beta=sympy.log(2), link_energy="quadratic")
    assert model.face_energy(1, 2) == Fraction(3, 2) * Fraction(5, 2)
    assert model.boltzmann_factor(2, 2) == sympy.Rational(1, 64)
    assert model.replace(beta=0.5).boltzmann_factor(2, 2) == math.exp(-3)
    halved = qnet.FermiDiracNetwork(beta=1, link_energy=lambda a, b: a * b / 2)
    assert halved.face_energy(1, 3) == Fraction(3, 2)


def test_a_branch_on_equality_is_not_lost_in_tracing():
    model = qnet.FermiDiracNetwork(beta=1, link_energy=lambda a, b: 0 if a == b else 1)
    assert (model.face_energy(3, 3), model.face_energy(3, 4)) == (0, 1)


@pytest.mark.parametrize(
    ("energies", "entropy"),
    [
        (None, stats.poisson(10).entropy()),
        ({0: 0.25, 3: 0.75, 5: 0}, stats.entropy([1, 3])),
        (stats.rv_discrete(values=([0.5, 2], [0.25, 0.75])), stats.entropy([1, 3])),
        (stats.uniform(0, 2), math.log(2)),
        (stats.Uniform(a=0, b=2), math.log(2)),
        (stats.expon, 1),
        (
            stats.zipf(2),
            float(mpmath.log(mpmath.zeta(2)) - 2 * mpmath.zeta(2, 1, 1) / mpmath.zeta(2)),
        ),
    ],
)
def test_energy_entropy(energies, entropy):
    model = qnet.BoseEinsteinNetwork(beta=1, energies=energies)
    assert model.energy_entropy() == pytest.approx(entropy)
    assert math.isfinite(model.grow(20, rng=1).log_probability())


def test_truncation_keeps_the_lowest_levels_or_equal_bins():
    model = qnet.GeometricNetwork(3, beta=1, link_energy=max)
    cut = model.truncated(levels=3)
    assert dict(cut.energies.items()) == pytest.approx({0: 1 / 61, 1: 10 / 61, 2: 50 / 61})
    assert (cut.m, cut.face_energy(1, 2)) == (3, 2)
    binned = model.replace(energies=stats.uniform()).truncated(levels=2)
    assert binned.energies.items() == [(0.25, 0.5), (0.75, 0.5)]
    thirds = model.replace(energies=dict.fromkeys(range(3), Fraction(1, 3))).truncated(2)
    assert thirds.energies.probabilities == (Fraction(1, 2),) * 2


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"beta": -1}, ValueError, "beta"),
        ({"beta": math.nan}, ValueError, "beta"),
        ({"beta": "1"}, TypeError, "beta"),
        ({"beta": -sympy.Symbol("x", positive=True)}, ValueError, "beta"),
        ({"m": 1}, ValueError, "m must"),
        ({"m": 2.5}, ValueError, "m must"),
        ({"energies": {0: 0.5, 1: 0.4}}, ValueError, "energies must sum to 1"),
        ({"energies": {0: POSITIVE, 1: 1 + POSITIVE}}, ValueError, "energies must sum to 1"),
        ({"energies": {0: sympy.I * POSITIVE, 1: 1 - sympy.I * POSITIVE}}, ValueError, "energies"),
        ({"energies": {}}, ValueError, "energies must sum to 1"),
        ({"energies": {0: 1.5, 1: -0.5}}, ValueError, "energies"),
        ({"energies": {math.inf: 1}}, ValueError, "energies"),
        ({"energies": [0.5, 0.5]}, TypeError, "energies"),
        ({"energies": stats.poisson}, TypeError, "energies"),
        ({"energies": stats.poisson(-1)}, ValueError, "energies"),
        ({"energies": stats.poisson([1, 2])}, ValueError, "energies"),
        ({"link_energy": lambda a, b: a + 2 * b}, ValueError, "link_energy must be symmetric"),
        ({"link_energy": lambda a, b: math.nan}, ValueError, "link_energy"),
        ({"link_energy": lambda a, b: "1"}, TypeError, "link_energy"),
        ({"link_energy": "cubic"}, ValueError, "link_energy"),
        ({"link_energy": 3}, TypeError, "link_energy"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        qnet.GeometricNetwork(**{"m": 3, "beta": 1} | arguments)


@pytest.mark.parametrize("flavor", [-2, -0.4, Fraction(-2, 3)])
def test_a_flavor_with_negative_weights_is_refused(flavor):
    with pytest.raises(ValueError, match="negative"):
        qnet.FlavorNetwork(2, flavor, beta=0)


@pytest.mark.parametrize("flavor", [1e-300, 1e-20, 1e308, Fraction(-1, 10**30)])
def test_a_flavor_whose_weights_floats_cannot_hold_is_refused(flavor):
    with pytest.raises(ValueError, match="flavor must be 0 or"):
        qnet.FlavorNetwork(2, flavor, beta=0)


@pytest.mark.parametrize("flavor", [1e-6, -1e-6, 1e6])
def test_the_most_extreme_flavors_have_the_closed_form_of_z(flavor):
    model = qnet.FlavorNetwork(2, flavor, beta=0)
    history = model.grow(500, rng=1)
    expected = (2 + flavor) * history.times + 1 - flavor
    assert history.log_normalization() == pytest.approx(np.log(expected))
    assert qnet.QuantumStatistics(model).growth_rate == pytest.approx(2 + flavor)


def test_an_irrational_flavor_is_not_rounded_into_an_exact_one():
    with pytest.raises(ValueError, match="fraction or a float"):
        qnet.FlavorNetwork(2, sympy.sqrt(2), beta=0)
    assert qnet.FlavorNetwork(2, sympy.Rational(-1, 3), beta=0).flavor == Fraction(-1, 3)


def test_a_fractional_flavor_saturates_exactly():
    assert qnet.FlavorNetwork(2, -1 / 49, beta=0).family.ladder_weight(49) == 0


@pytest.mark.parametrize("n", [2, 3.5, -1, 10**12, 1e300])
def test_an_impossible_size_is_refused(n):
    with pytest.raises(ValueError, match=r"^n "):
        qnet.FermiDiracNetwork(beta=1).grow(n)


def test_a_size_beyond_the_free_memory_is_refused(memory):
    memory(1)
    with pytest.raises(ValueError, match=r"n = 100000000 needs about .* GiB"):
        qnet.FermiDiracNetwork(beta=1).grow(10**8)


def test_levels_that_scipy_would_round_are_refused():
    for energies in stats.poisson(30, loc=0.1), stats.zipf(2, loc=0.5):
        with pytest.raises(ValueError, match="whole loc"):
            qnet.FermiDiracNetwork(beta=1, energies=energies)
    halves = qnet.FermiDiracNetwork(beta=1, energies=stats.poisson(30, loc=0.5))
    assert (halves.grow(100, rng=1).energies % 1 == 0.5).all()


def test_the_entropy_of_a_wide_ladder_of_levels():
    p = 1e-5
    entropy = qnet.FermiDiracNetwork(beta=0, energies=stats.geom(p)).energy_entropy()
    assert entropy == pytest.approx(-math.log(p) - (1 - p) / p * math.log1p(-p))


@pytest.mark.parametrize("link_energy", [lambda a, b: a * b, max])
def test_a_link_energy_stays_itself_when_the_energies_are_replaced(link_energy):
    model = qnet.FermiDiracNetwork(beta=1, energies={0: 1}, link_energy=link_energy)
    levels = {1: 0.5, 4: 0.5}
    expected = qnet.FermiDiracNetwork(beta=1, energies=levels, link_energy=link_energy)
    assert model.replace(energies=levels) == expected
    assert repr(model.replace(energies=levels)) == repr(expected)


def test_a_level_too_rare_for_floats_keeps_its_weight():
    rare = Fraction(1, 10**400)
    model = qnet.BoseEinsteinNetwork(beta=1000, energies={0: rare, 1: 1 - rare})
    assert model.history([0, 1, 1]).log_weight() == pytest.approx(-400 * math.log(10))
    assert model.energy_entropy() == 0
    # The rare level rules the path integral, which floats must not sum without it.
    with pytest.raises(ValueError, match="too rare"):
        qnet.PathIntegral(model).log_partition(10)


def test_the_default_energies_are_scipys_poisson_law():
    default = qnet.FermiDiracNetwork(beta=0.1)
    spelled = qnet.FermiDiracNetwork(beta=0.1, energies=stats.poisson(10))
    assert default.grow(10_000, rng=1) == spelled.grow(10_000, rng=1)
    assert (repr(default), hash(default)) == (repr(spelled), hash(spelled))
    assert default.energies._cumulative == pytest.approx(spelled.energies._cumulative, rel=1e-13)
