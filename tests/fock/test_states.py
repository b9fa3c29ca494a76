import math
import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import entr

import qnet
from qnet import FockState, Operator, number, vacuum
from qnet.testing import coefficients, fock_states, operators
from tests.laws import chi_square_p

c, b = qnet.Fermion("c"), qnet.Boson("b")
MODES = [c(0), c(1), c(2), c(3), b(0)]
states = fock_states(MODES, values=coefficients() | st.just(sympy.I), max_terms=8)
subsets = st.lists(st.sampled_from(MODES), min_size=1, unique=True)


def test_faults_of_other_tools():
    assert c(2) * c(1).dag() * c(2).dag() * vacuum() == -c(1).dag() * vacuum()
    assert c(2) * (c(1).dag() * (c(2).dag() * vacuum())) == -FockState({c(1): 1})
    psi = (c(0).dag() + c(2).dag()) * c(1).dag() * vacuum()
    hop, kept = c(0).dag() * c(2), [c(0), c(2)]
    assert psi.expect(hop) == Fraction(1, 2)
    assert (psi.density_matrix(kept, exact=True) * hop.to_matrix(kept)).trace() == Fraction(1, 2)


@given(states, subsets, st.data())
def test_density_matrix_gives_every_local_expectation(psi, kept, data):
    operator = data.draw(operators(kept))
    density = psi.density_matrix(kept, cutoff=3)
    expectation = np.trace(density @ operator.to_sparse(kept, cutoff=3).toarray())
    assert expectation == pytest.approx(complex(psi.expect(operator)))
    exact = psi.density_matrix(kept, cutoff=3, exact=True)
    np.testing.assert_allclose(np.array(exact, dtype=complex), density, atol=1e-14)


@given(states, subsets)
def test_entropy_matches_a_singular_value_decomposition(psi, kept):
    order = kept + [mode for mode in MODES if mode not in kept]
    vector = psi.normalized().to_vector(order, cutoff=3)
    rows = len(qnet.fock_basis(kept, cutoff=3))
    weights = np.linalg.svd(vector.reshape(rows, -1), compute_uv=False) ** 2
    assert psi.entanglement_entropy(kept) == pytest.approx(entr(weights).sum(), abs=1e-12)


@given(states, states)
def test_inner_product_matches_vectors(psi, phi):
    left, right = (state.to_vector(MODES, cutoff=3) for state in (psi, phi))
    assert complex(psi.inner(phi)) == pytest.approx(np.vdot(left, right))
    assert float(psi.norm()) == pytest.approx(np.linalg.norm(left))
    assert psi.normalized().inner(psi.normalized()) == 1


@given(states, subsets)
def test_probabilities_are_the_weights_of_projections(psi, kept):
    law = psi.probabilities(kept)
    parts = [psi.project(dict(zip(kept, outcome, strict=True))) for outcome in law]
    assert sum(parts) == psi
    assert [part.norm() ** 2 / psi.norm() ** 2 for part in parts] == pytest.approx([*law.values()])
    assert sum(outcome[0] * p for outcome, p in law.items()) == psi.expect(number(kept[0]))


@given(states)
def test_state_is_a_value(psi):
    assert pickle.loads(pickle.dumps(psi)) == psi != 2 * psi
    assert hash(psi + vacuum() - vacuum()) == hash(psi)
    assert psi - psi == 0
    assert sum(x * FockState(occupations) for x, occupations in psi.terms()) == psi
    assert all(psi.amplitude(occupations) == x for x, occupations in psi.terms())


def test_samples_follow_the_born_rule():
    psi = (1 + b(0).dag() + 1j * c(0).dag()) ** 2 * vacuum()
    law = {(0, 0): 1, (1, 0): 4, (2, 0): 2, (0, 1): 4, (1, 1): 4}
    draws = psi.sample(5000, rng=1)
    assert chi_square_p(Counter(map(tuple, draws.tolist())), law) > 1e-3
    assert np.array_equal(draws, psi.sample(5000, rng=1))
    outcome, after = psi.measure([c(0)], rng=2)
    assert after.expect(number(c(0))) == pytest.approx(outcome[0])
    assert after.norm() == pytest.approx(1)


def test_symbolic_state():
    angle = sympy.Symbol("theta", real=True)
    psi = (sympy.cos(angle) * c(0).dag() + sympy.sin(angle) * c(1).dag()) * vacuum()
    assert sympy.simplify(psi.expect(number(c(0))) - sympy.cos(angle) ** 2) == 0
    assert psi.subs(angle, sympy.pi / 4).entanglement_entropy([c(0)]) == pytest.approx(math.log(2))
    with pytest.raises(ValueError, match="theta"):
        psi.entanglement_entropy([c(0)])


@pytest.mark.parametrize("scale", [1e-200, 1e200, 10**400])
def test_results_do_not_depend_on_the_scale(scale):
    psi = scale * (scale * ((3 * c(0).dag() + 4 * c(1).dag()) * vacuum()))
    assert psi.expect(number(c(0))) == pytest.approx(0.36)
    assert psi.entanglement_entropy([c(0)]) == pytest.approx(entr([0.36, 0.64]).sum())


def test_weak_entanglement_keeps_its_digits():
    psi = (c(0).dag() + 1e-15 * c(1).dag()) * vacuum()
    expected = 1e-30 * (1 - math.log(1e-30))
    assert psi.entanglement_entropy([c(0)]) == pytest.approx(expected, rel=1e-9, abs=0)


def test_many_modes():
    psi = Operator.sum(c(10**30 + i).dag() for i in range(4000)) * vacuum()
    assert psi.entanglement_entropy(psi.modes[:2000]) == pytest.approx(math.log(2))
    assert len(repr(psi)) < 800
    assert repr(b(0).dag() ** 2 * c(1).dag() * vacuum()) == "sqrt(2) |b(0)^2 c(1)⟩"


@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (lambda: (c(0) * vacuum()).normalized(), ValueError, "zero"),
        (lambda: (c(0) * vacuum()).probabilities(), ValueError, "zero"),
        (lambda: FockState({c(0): 2}), ValueError, "occupation of c"),
        (lambda: FockState([1]), TypeError, "dict"),
        (lambda: vacuum().inner(c(0)), TypeError, "FockState"),
        (lambda: vacuum() * c(0), TypeError, "unsupported"),
        (lambda: vacuum().density_matrix([c(i) for i in range(30)]), ValueError, "memory"),
    ],
)
def test_mistakes_are_named(build, error, words):
    with pytest.raises(error, match=words):
        build()
