import itertools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

import qnet
from qnet import FockState, Operator, Subspace, number
from qnet.fock._matrices import closure, propagation, thermal
from qnet.testing import fock_states, hamiltonians, operators, subspaces
from qnet.testing.dynamics import BOUNDED_MODES
from tests.fock import oracle

c, b = qnet.Fermion("c"), qnet.Boson("b")
# In the canonical order, so that the full matrices have the signs of a subspace.
MODES = [*BOUNDED_MODES[:3], oracle.OwnLadder("q", oracle.q_number, 3)(0), BOUNDED_MODES[5]]
VALUES = st.sampled_from([1, -2, Fraction(1, 3), 0.7, 0.5j, 1 - 1j])
STATES = fock_states(MODES, values=VALUES)
HAMILTONIANS = hamiltonians(MODES, values=VALUES, functions=True, max_terms=3)


def full(operator):
    """The matrix on all states, which `to_sparse` works out without a subspace's kernels."""
    return operator.to_sparse(MODES).toarray()


def rows_of(space):
    return np.ravel_multi_index(space.occupations(MODES).T, oracle.sizes(MODES, None))


def ring(family, sites, phase=1.0):
    half = Operator.sum(-phase * family(i).dag() * family((i + 1) % sites) for i in range(sites))
    return half + half.dag()


def filled(count):
    return FockState({c(i): 1 for i in range(count)})


@given(STATES, st.lists(operators(MODES, values=VALUES, functions=True), min_size=1, max_size=2))
def test_a_closure_is_what_the_full_matrices_reach(psi, generators):
    space, matrices = Subspace(psi, closed_under=generators), list(map(full, generators))
    reached = psi.to_vector(MODES) != 0
    for _ in reached:
        reached = reached | (sum(abs(matrix) > 1e-12 for matrix in matrices) @ reached > 0)
    rows = rows_of(space)
    assert sorted(rows) == np.flatnonzero(reached).tolist()
    for operator, matrix in zip(generators, matrices, strict=True):
        for same in (operator, operator + 0):
            block = space.matrix(same)
            np.testing.assert_allclose(block.toarray(), matrix[rows][:, rows], atol=1e-12)
            assert block.has_canonical_format
    np.testing.assert_allclose(space.vector(psi), psi.to_vector(MODES)[rows])
    assert space.state(space.vector(psi)).isclose(psi)
    assert psi in space


@given(subspaces(MODES), st.lists(oracle.words(MODES, 3), min_size=1, max_size=4))
def test_an_operator_that_leaves_is_refused_or_projected(space, words):
    operator = sum(oracle.operator_of(word, MODES, Operator(1)) for word in words)
    matrix, rows = sum(oracle.matrix_of(word, MODES, 1) for word in words), rows_of(space)
    block = space.matrix(operator, project=True).toarray()
    np.testing.assert_allclose(block, matrix[rows][:, rows], atol=1e-12)
    if abs(np.delete(matrix[:, rows], rows, axis=0)).max() > 1e-12:
        with pytest.raises(ValueError, match="leads out"):
            space.matrix(operator)
    else:
        assert np.array_equal(space.matrix(operator).toarray(), block)


@given(STATES, HAMILTONIANS, st.sampled_from([0, math.inf]))
def test_evolution_is_the_exponential_and_keeps_the_norm_and_the_energy(psi, H, dense_cost):
    times, matrix = [0.3, -2, 0, 25], full(H)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(propagation, "_DENSE_COST", dense_cost)
        states = psi.evolve(H, times)
    for t, state in zip(times, states, strict=True):
        expected = linalg.expm(-1j * t * matrix) @ psi.to_vector(MODES)
        np.testing.assert_allclose(state.to_vector(MODES), expected, atol=1e-10)
        assert state.norm() == pytest.approx(float(psi.norm()), rel=1e-12)
        assert state.expect(H) == pytest.approx(complex(psi.expect(H)), abs=1e-10)
        assert isinstance(state.expect(H), int | float)
    assert len(states[2]) == len(psi)


@given(STATES, operators(MODES, values=VALUES))
def test_any_operator_and_complex_times_evolve(psi, operator):
    times = [0.4, -0.2j, 0.1, 0, -0.3, -0.1j]
    for t, state in zip(times, psi.evolve(operator, times), strict=True):
        expected = linalg.expm(-1j * t * full(operator)) @ psi.to_vector(MODES)
        np.testing.assert_allclose(state.to_vector(MODES), expected, atol=1e-10)


@given(STATES, HAMILTONIANS, operators(MODES, values=VALUES))
def test_eigenstates_and_thermal_values_match_the_full_matrices(psi, H, A):
    space = Subspace(psi, closed_under=H)
    rows = rows_of(space)
    block, observable = (full(operator)[rows][:, rows] for operator in (H, A))
    energies, states = space.eigenstates(H, count=len(space))
    np.testing.assert_allclose(energies, np.linalg.eigvalsh(block), atol=1e-10)
    assert (H * states[0]).isclose(energies[0] * states[0], atol=1e-10)
    weights = [linalg.expm(-beta * block) for beta in (0, 0.7)]
    expected = [np.trace(observable @ rho) / np.trace(rho) for rho in weights]
    np.testing.assert_allclose(space.thermal_expectation(A, H, [0, 0.7]), expected, atol=1e-10)
    assert space.thermal_expectation(H, H, beta=math.inf) == pytest.approx(energies[0], abs=1e-10)


@given(STATES, STATES, operators(MODES, values=VALUES, functions=True), st.permutations(MODES))
def test_a_state_from_a_vector_answers_as_the_same_state_listed(psi, other, A, modes):
    space, part = Subspace([psi, other]), modes[:2]
    twin = space.state(space.vector(psi))
    assert (len(twin), twin.modes) == (len(psi), psi.modes)
    assert twin.expect(A) == pytest.approx(complex(psi.expect(A)), abs=1e-12)
    assert twin.inner(other) == pytest.approx(complex(psi.inner(other)), abs=1e-12)
    assert twin.probabilities(part) == pytest.approx(psi.probabilities(part))
    # With the kept modes leading, the partial trace is a reshape.
    grid = psi.normalized().to_vector(modes).reshape(math.prod(oracle.sizes(part, None)), -1)
    rho = grid @ grid.conj().T
    np.testing.assert_allclose(twin.density_matrix(part), rho, atol=1e-12)
    entropy = -sum(p * math.log(p) for p in np.linalg.eigvalsh(rho) if p > 0)
    assert twin.entanglement_entropy(part) == pytest.approx(entropy, abs=1e-10)
    assert (2j * twin.normalized()).isclose(2j * psi.normalized())
    assert pickle.loads(pickle.dumps(twin)) == twin


@pytest.mark.parametrize("n", [4, 7, 10])
def test_flips_reach_every_triangulation_of_a_polygon(n):
    link = qnet.Boson("l", levels=2, symmetric=True)
    flips = Operator.sum(
        math.prod(number(link(*side)) for side in [(i, j), (j, k), (k, m), (m, i)])
        * (link(j, m).dag() * link(i, k) + link(i, k).dag() * link(j, m))
        for i, j, k, m in itertools.combinations(range(n), 4)
    )
    fan = FockState({link(i, j): 1 for j in range(1, n) for i in {0, j - 1}})
    space = Subspace(fan, closed_under=flips)
    assert len(space) == sympy.catalan(n - 2)
    (energy,), (ground,) = space.eigenstates(-flips)
    assert energy == pytest.approx(3 - n)
    np.testing.assert_allclose(space.vector(ground), len(space) ** -0.5)


@pytest.mark.parametrize("flux", [0, math.pi / 12], ids=["real", "complex"])
def test_degenerate_levels_of_free_fermions_come_as_often_as_they_occur(flux):
    H = ring(c, 12, np.exp(1j * flux) if flux else 1)
    space = Subspace(filled(5), closed_under=H)
    levels = -2 * np.cos(2 * np.pi * np.arange(12) / 12 + flux)
    expected = sorted(map(sum, itertools.combinations(levels, 5)))[:12]
    energies, states = space.eigenstates(H, count=12)
    np.testing.assert_allclose(energies, expected, atol=1e-10)
    vectors = np.array([space.vector(state) for state in states]).T
    np.testing.assert_allclose(vectors.conj().T @ vectors, np.eye(12), atol=1e-10)
    np.testing.assert_allclose(space.matrix(H) @ vectors, vectors * energies, atol=1e-10)


@pytest.mark.parametrize("flux", [0, 0.2], ids=["real", "complex"])
def test_thermal_values_by_traces_match_those_of_all_eigenstates(flux, monkeypatch):
    H = ring(c, 8, np.exp(1j * flux) if flux else 1) + 3 * number(c(0)) * number(c(4))
    A, betas = c(0).dag() * c(2) + number(c(4)), [0, 0.01, 2, 30, 1e6, math.inf]
    expected = Subspace(filled(4), closed_under=H).thermal_expectation(A, H, betas)
    monkeypatch.setattr(thermal, "DENSE_LIMIT", 0)
    space = Subspace(filled(4), closed_under=H)
    np.testing.assert_allclose(space.thermal_expectation(A, H, betas), expected, atol=1e-11)
    # The ground level of this H holds the 35 states that leave c(4) empty.
    means = space.thermal_expectation(number(c(0)), number(c(4)), [1e-9, 50, math.inf])
    np.testing.assert_allclose(means, [1 / 2, 4 / 7, 4 / 7])


def test_a_diagonal_or_zero_hamiltonian_has_its_levels():
    space = Subspace(filled(6), closed_under=ring(c, 12))
    outer = Operator.sum(number(c(i)) for i in range(6, 12))
    assert space.eigenstates(outer, count=4)[0] == pytest.approx([0, 1, 1, 1], abs=1e-10)
    assert space.eigenstates(0 * outer, count=3)[0] == pytest.approx([0, 0, 0], abs=1e-10)
    assert Subspace(qnet.vacuum()).matrix(2).toarray().tolist() == [[2]]
    assert qnet.vacuum().evolve(2, math.pi / 2).isclose(-qnet.vacuum())


def test_a_walk_among_thousands_of_modes_follows_the_bessel_function():
    from scipy.special import jv

    state = FockState({c(0): 1}).evolve(ring(c, 3000), 40.0)
    assert state.expect(number(c(70))) == pytest.approx(jv(70, 80.0) ** 2, rel=1e-10)


def test_unbounded_modes_close_where_the_operator_stops():
    pump = b(0) * b(1).dag() * b(2).dag()
    assert len(Subspace(FockState({b(0): 1500}), closed_under=pump + pump.dag())) == 1501
    for stop in ((7 - number(b(0))) / 3, abs(7 - number(b(0))) ** Fraction(1, 2)):
        assert len(Subspace(qnet.vacuum(), closed_under=b(0).dag() * stop)) == 8


@pytest.mark.parametrize("modes", [1, 12])
def test_an_infinite_closure_is_refused_with_the_count(modes):
    drive = Operator.sum(b(i).dag() * c(0).dag() + c(0) for i in range(modes))
    with pytest.raises(ValueError, match=r"infinite: it has [\d,]+ states so far.*b\("):
        qnet.vacuum().evolve(drive + drive.dag(), 1)


def test_a_closure_that_cannot_fit_is_refused_with_the_count(memory):
    with pytest.raises(ValueError, match=r"[\d,]+ states so far, .* more than max_states=1,000"):
        Subspace(filled(30), closed_under=ring(c, 60), max_states=1000)
    memory(0.05)
    with pytest.raises(ValueError, match=r"closure of [\d,]+ states so far needs"):
        Subspace(filled(30), closed_under=ring(c, 60))


def test_exact_and_extreme_amplitudes_survive():
    H = ring(c, 3)
    space = Subspace(filled(1), closed_under=H)
    assert space.state([Fraction(1, 3), 0, 0]).amplitude({c(0): 1}) == Fraction(1, 3)
    for size in (1e-200, 1e200):
        state = (size * (size * filled(1))).evolve(H, 1)
        assert state.normalized().isclose(filled(1).evolve(H, 1))
        assert space.state([size, size, 0]).expect(number(c(0))) == pytest.approx(0.5)
    x = sympy.Symbol("x")
    assert space.state([1.0, 0, 0]).expect(x * number(c(0))) == 1.0 * x
    assert pickle.loads(pickle.dumps(space)) == space != Subspace(filled(1))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda s: Subspace(0 * filled(1)), ValueError, "zero"),
        (lambda s: Subspace(c(0)), TypeError, "FockState"),
        (lambda s: s.vector(filled(2)), ValueError, "outside the subspace"),
        (lambda s: s.state([1.0]), ValueError, "3 values"),
        (lambda s: s.state([1.0, math.nan, 0]), ValueError, "finite"),
        (lambda s: s.eigenstates(c(0).dag() * c(1)), ValueError, "Hermitian"),
        (lambda s: s.eigenstates(number(c(0)), count=4), ValueError, "count"),
        (lambda s: s.thermal_expectation(1, number(c(0)), -1), ValueError, "beta"),
        (lambda s: s.matrix(sympy.Symbol("g") * number(c(0))), ValueError, "subs"),
        (lambda s: s.matrix(number(c(0)) ** -1), ValueError, "no value"),
        (lambda s: s.matrix(number(qnet.Boson("c")(0))), ValueError, "two kinds"),
        (lambda s: filled(1).evolve(np.eye(2), 1), TypeError, "Operator"),
        (lambda s: filled(1).evolve(number(c(0)), math.inf), ValueError, "finite"),
        (lambda s: filled(1).evolve(number(c(0)), -1000j), ValueError, "range of a float"),
    ],
)
def test_mistakes_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call(Subspace(filled(1), closed_under=ring(c, 3)))


@pytest.mark.parametrize("start", [range(30), range(0, 60, 2)])
def test_a_huge_closure_is_refused_long_before_it_is_listed(start, monkeypatch):
    monkeypatch.setattr(closure, "_SCOUT_FROM", 0)
    with pytest.raises(ValueError, match=r"has [12]\d,\d{3} states so far.*max_states=100,000"):
        Subspace(FockState({c(i): 1 for i in start}), closed_under=ring(c, 60), max_states=10**5)


def test_a_closure_of_exactly_max_states_is_not_refused(monkeypatch):
    monkeypatch.setattr(closure, "_SCOUT_FROM", 0)
    size = math.comb(12 + 6 - 1, 6)
    operators = [ring(b, 12), number(b(0))]
    assert len(Subspace(FockState({b(0): 6}), closed_under=operators, max_states=size)) == size


def test_a_large_penalty_does_not_hide_a_loss():
    H = 1e10 * number(c(1)) + ring(c, 3) - 1e-3j * number(c(0))
    with pytest.raises(ValueError, match="not Hermitian"):
        Subspace(filled(1), closed_under=H).eigenstates(H)


def test_an_endless_range_of_particles_is_refused():
    with pytest.raises(ValueError, match="at most 1,000,000 numbers"):
        qnet.fock_basis([c(0)], particles=range(10**30))


@pytest.mark.parametrize(("sites", "penalty"), [(8, 1e12), (8, 1e15), (8, 1e40), (13, 1e15)])
def test_a_large_penalty_acts_as_a_projector(sites, penalty):
    hopping, A = ring(c, sites) + 0.01 * number(c(0)), number(c(1))
    space, start = Subspace(filled(4), closed_under=hopping), FockState({c(i): 1 for i in range(4)})
    H, empty = hopping + penalty * number(c(5)), 1 - number(c(5))
    allowed = Subspace(start, closed_under=(cut := empty * hopping * empty))
    (energies, states), (expected, same) = space.eigenstates(H, 2), allowed.eigenstates(cut, 2)
    np.testing.assert_allclose(energies, expected, atol=1e-10)
    assert abs(states[0].inner(same[0])) == pytest.approx(1, abs=1e-10)
    betas = [0.1, 1, 100, math.inf]
    means = space.thermal_expectation(A, H, betas)
    np.testing.assert_allclose(means, allowed.thermal_expectation(A, cut, betas), atol=1e-10)


def test_a_small_splitting_counts_beside_a_large_energy():
    space = Subspace([FockState({c(i): 1}) for i in range(3)])
    H = 1e-3 * number(c(1)) + 1e10 * number(c(2))
    means = space.thermal_expectation(number(c(0)), H, [1e3, math.inf])
    np.testing.assert_allclose(means, [1 / (1 + math.exp(-1)), 1])


def test_a_large_constant_moves_no_eigenstate_and_spoils_no_mean():
    H = ring(c, 5)
    space = Subspace(filled(1), closed_under=H)
    assert space.eigenstates(H + 1e15)[1][0].isclose(space.eigenstates(H)[1][0])
    for constant, beta in [(1e13, 1), (1e13, math.inf), (1e15, 1)]:
        with pytest.raises(ValueError, match="may be rounding"):
            space.thermal_expectation(c(0).dag() * c(1), H + constant, beta)
