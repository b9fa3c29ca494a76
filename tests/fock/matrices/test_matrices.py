import math

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import qnet
from qnet import FockState, Operator, number
from qnet.fock._matrices import assembly as matrices
from qnet.testing import coefficients, fock_states, operators
from qnet.testing.fock import MIXED_MODES
from tests.fock import oracle

c, b = qnet.Fermion("c"), qnet.Boson("b")
MODES = [c(0), c(1), c(2), c(3), b(0), MIXED_MODES[4]]


@pytest.fixture(params=["by halves", "by table", "by states"], scope="module")
def route(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matrices, "COMPILE_FROM", math.inf if request.param == "by states" else 1)
        if request.param == "by table":
            patch.setattr(matrices, "_split_point", lambda basis: None)
        yield


@pytest.mark.usefixtures("route")
@given(
    st.permutations(MODES),
    st.lists(
        st.tuples(st.sampled_from([1, -2, 0.5j]), oracle.words(MODES, 4)), min_size=1, max_size=3
    ),
)
def test_matrix_matches_kronecker_products_in_any_order_of_modes(modes, terms):
    operator = sum(oracle.operator_of(word, modes, Operator(value)) for value, word in terms)
    expected = sum(value * oracle.matrix_of(word, modes, 3) for value, word in terms)
    matrix = operator.to_sparse(modes, cutoff=3)
    np.testing.assert_allclose(matrix.toarray(), expected, atol=1e-12)
    assert matrix.has_canonical_format
    assert matrix.data.all()


@pytest.mark.usefixtures("route")
@given(
    st.permutations(MODES),
    operators(MODES, functions=True, max_factors=2),
    st.sampled_from([0, 1, 3, 8, {c: 2}, {c: 1, b: 2}, range(3), [4, 1, 99], {c: (0, 2), b: 1}]),
)
def test_fixed_particle_numbers_select_a_block(modes, operator, particles):
    operator += operator.dag() * operator + c(0).dag() * c(3) + b(0).dag() * c(1)
    table = oracle.occupations(modes, 3)
    kept = np.ones(len(table), dtype=bool)
    for family, count in particles.items() if isinstance(particles, dict) else [(None, particles)]:
        kept &= np.isin(table @ [family in (None, mode.family) for mode in modes], count)
    block = operator.to_sparse(modes, cutoff=3, particles=particles).toarray()
    whole = operator.to_sparse(modes, cutoff=3).toarray()
    np.testing.assert_allclose(block, whole[kept][:, kept], atol=1e-12)
    assert np.array_equal(qnet.fock_basis(modes, cutoff=3, particles=particles), table[kept])


def test_at_most_two_quanta_in_many_modes():
    modes, options = [b(i) for i in range(70)], {"particles": range(3)}
    drive = Operator.sum(mode.dag() for mode in modes)
    matrix, start = drive.to_sparse(modes, **options), qnet.vacuum().to_vector(modes, **options)
    assert matrix.shape == (math.comb(72, 2),) * 2
    twice = FockState.from_vector(matrix @ (matrix @ start), modes, **options)
    assert twice.isclose(drive * (drive * qnet.vacuum()))


@pytest.mark.usefixtures("route")
@given(
    st.permutations(MODES),
    operators(MODES, functions=True, max_factors=2),
    operators(MODES, functions=True, max_factors=1),
    fock_states(MODES, max_occupation=1),
)
def test_matrices_agree_with_products_and_states_below_the_cutoff(modes, x, y, psi):
    vector = psi.to_vector(modes, cutoff=5)
    assert FockState.from_vector(vector, modes, cutoff=5).isclose(psi)
    first, second, both = (z.to_sparse(modes, cutoff=5) for z in (x, y, x * y))
    image = (x * (y * psi)).to_vector(modes, cutoff=5)
    np.testing.assert_allclose(first @ (second @ vector), image, atol=1e-12)
    np.testing.assert_allclose(both @ vector, image, atol=1e-12)


@given(operators(MODES[2:5], values=coefficients(symbolic=True)))
def test_exact_matrix_matches_the_sparse_one(operator):
    modes, values = MODES[4:1:-1], {sympy.Symbol("x", real=True): 2, sympy.Symbol("z"): 3}
    exact = np.array(operator.to_matrix(modes, cutoff=3).subs(values), dtype=complex)
    sparse = operator.subs(values).to_sparse(modes, cutoff=3)
    np.testing.assert_allclose(sparse.toarray(), exact, atol=1e-12)


def test_fermion_matrices_anticommute():
    ladders = [c(i).to_sparse(MODES[:3]).toarray() for i in range(3)]
    for i, j in np.ndindex(3, 3):
        bracket = ladders[i] @ ladders[j].T + ladders[j].T @ ladders[i]
        assert np.array_equal(bracket, np.eye(8) * (i == j))


def test_top_level_keeps_the_operators_own_element():
    assert (b(0) * b(0).dag()).to_sparse([b(0)], cutoff=3).diagonal().tolist() == [1, 2, 3]
    assert number(b(1)).to_sparse([b(0), b(1)], cutoff={b: 2, b(1): 3}).shape == (6, 6)


@pytest.mark.parametrize(("sites", "particles"), [(14, 7), (300, 1), (70, 2)])
def test_free_fermions_on_a_chain(sites, particles):
    from scipy.sparse.linalg import eigsh

    hopping = Operator.sum(c(i).dag() * c(i + 1) for i in range(sites - 1))
    modes = [c(i) for i in range(sites)]
    matrix = (hopping + hopping.dag()).to_sparse(modes, particles=particles)
    assert (qnet.fock_basis(modes, particles=particles).sum(axis=1) == particles).all()
    start = np.random.default_rng(0).random(math.comb(sites, particles))
    top = eigsh(matrix, k=1, which="LA", v0=start)[0][0]
    assert top == pytest.approx(2 * np.cos(np.pi * np.arange(1, particles + 1) / (sites + 1)).sum())


@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (lambda: b(0).to_sparse([b(0)]), ValueError, "cutoff"),
        (lambda: c(0).to_sparse([c(i) for i in range(60)]), ValueError, "memory"),
        (lambda: c(0).to_sparse([c(i) for i in range(2000)], particles=900), ValueError, "memory"),
        (lambda: c(0).to_sparse([c(1)]), ValueError, "must include c"),
        (lambda: c(0).to_sparse([c(0), c(0)]), ValueError, "twice"),
        (lambda: c(0).to_sparse(c(0)), TypeError, "sequence"),
        (lambda: c(0).to_sparse([c(0), qnet.Boson("c")(1)], cutoff=2), ValueError, "two kinds"),
        (lambda: c(0).to_sparse([c(0)], particles=2), ValueError, "particles"),
        (lambda: (sympy.Symbol("t") * c(0)).to_sparse([c(0)]), ValueError, "subs"),
        (lambda: FockState({b(0): 3}).to_vector([b(0)], cutoff=3), ValueError, "cutoff"),
    ],
)
def test_mistakes_are_named(build, error, words):
    with pytest.raises(error, match=words):
        build()


@pytest.mark.parametrize("size", [3, 13])
def test_a_step_function_sees_exact_eigenvalues_in_a_large_basis(size):
    modes = [qnet.Fermion("c")(i) for i in range(size)]
    first, second, third = map(qnet.number, modes[:3])
    balanced = (first / 10 + second / 5 - 3 * third / 10).apply_function(
        lambda x: sympy.KroneckerDelta(x, 0)
    )
    diagonal = balanced.to_sparse(modes).diagonal()[:: 2 ** (size - 3)]
    assert diagonal.tolist() == [1, 0, 0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize("factor", [10**200, 1e200])
def test_a_vector_holds_no_infinity(factor):
    with pytest.raises(ValueError, match="too large for a float"):
        (factor * (factor * qnet.vacuum())).to_vector([])


def test_a_function_of_an_exact_argument_is_not_rounded_in_a_large_basis():
    modes = [qnet.Boson("b")(0), *map(qnet.Fermion("c"), range(8))]
    steps = (qnet.number(modes[0]) / 100).apply_function(lambda x: sympy.floor(100 * x))
    assert steps.to_sparse(modes, cutoff=60).diagonal()[::256].tolist() == list(range(60))


@pytest.mark.parametrize("particles", [100_000, [3, 100_000]])
def test_two_bosons_hold_many_particles(particles):
    modes = [b(0), b(1)]
    table = qnet.fock_basis(modes, particles=particles)
    assert len(table) == sum(np.atleast_1d(particles) + 1)
    assert np.isin(table.sum(axis=1), particles).all()
    vector = FockState({b(0): 99_999, b(1): 1}).to_vector(modes, particles=particles)
    image = (b(0).dag() * b(1)).to_sparse(modes, particles=particles) @ vector
    assert image[-1] == pytest.approx(math.sqrt(100_000)) == image.sum()
