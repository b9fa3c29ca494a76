import math

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy.physics.quantum import Commutator, Dagger
from sympy.physics.quantum.boson import BosonOp
from sympy.physics.quantum.fermion import FermionOp

import qnet
from qnet import Operator
from qnet.testing import coefficients, operators
from tests.fock import oracle

c, b = qnet.Fermion("c"), qnet.Boson("b")
FERMIONS, BOSONS = [c(i) for i in range(4)], [b(i) for i in range(3)]


def sums(modes):
    return st.lists(st.tuples(st.integers(1, 3), oracle.words(modes, 4)), min_size=1, max_size=4)


def build(terms, modes):
    return sum(oracle.operator_of(word, modes, Operator(value)) for value, word in terms)


@given(operators(FERMIONS + BOSONS, values=coefficients(symbolic=True)))
def test_round_trip_through_sympy(operator):
    assert Operator.from_sympy(operator.to_sympy(), operator.modes) == operator


def test_reading_sympy():
    a, f, g = BosonOp("a"), FermionOp("f"), sympy.Symbol("g")
    boson, fermion = qnet.Boson("a")(), qnet.Fermion("f")()
    expected = g * (1 + qnet.number(boson)) * (1 - qnet.number(fermion))
    assert Operator.from_sympy(g * a * f * Dagger(a) * Dagger(f)) == expected
    assert Operator.from_sympy(Commutator(a**2, Dagger(a))) == 2 * boson
    with pytest.raises(ValueError, match="two kinds"):
        Operator.from_sympy(a * FermionOp("a"))
    with pytest.raises(ValueError, match="no modes like"):
        qnet.Boson("d", levels=3)().to_sympy()


@pytest.mark.long
@pytest.mark.parametrize("modes", [FERMIONS, BOSONS], ids=["fermions", "bosons"])
@given(data=st.data())
def test_products_agree_with_openfermion(modes, data):
    import openfermion

    kind = openfermion.FermionOperator if modes is FERMIONS else openfermion.BosonOperator
    factors = [data.draw(sums(modes)) for _ in range(2)]
    theirs = math.prod(
        sum((kind([(i, int(up)) for i, up in word], x) for x, word in terms), kind())
        for terms in factors
    )
    ours = math.prod(build(terms, modes) for terms in factors)
    assert openfermion.normal_ordered(ours.to_openfermion(modes)).terms == (
        openfermion.normal_ordered(theirs).terms
    )
    assert Operator.from_openfermion(theirs) == ours
    if modes is FERMIONS and ours:
        matrix = openfermion.get_sparse_operator(ours.to_openfermion(), n_qubits=4)
        assert np.array_equal(ours.to_sparse(modes).toarray(), matrix.toarray())


@pytest.mark.long
def test_openfermion_gets_small_terms_and_no_mixtures():
    assert len((c(0) + 1e-20 * c(1)).to_openfermion().terms) == 2
    with pytest.raises(ValueError, match="fermions and bosons"):
        (c(0) * b(0)).to_openfermion()
    with pytest.raises(ValueError, match="modes"):
        c("left").to_openfermion()


@pytest.mark.long
def test_rabi_model_agrees_with_qutip():
    import qutip

    modes = [b(0), c(0)]
    ours = qnet.number(b(0)) + 0.3 * (b(0) + b(0).dag()) * (c(0) + c(0).dag())
    a, s = qutip.destroy(6) & qutip.qeye(2), qutip.qeye(6) & qutip.destroy(2)
    assert ours.to_qutip(modes, cutoff=6) == a.dag() * a + 0.3 * (a + a.dag()) * (s + s.dag())
    ket = qnet.FockState({b(0): 2, c(0): 1}).to_qutip(modes, cutoff=6)
    assert ket == qutip.basis([6, 2], [2, 1])


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:.*invalid escape sequence")  # In QuSpin's own docstrings.
@pytest.mark.parametrize("particles", [None, 4])
def test_interacting_fermions_agree_with_quspin(particles):
    from quspin.basis import spinless_fermion_basis_1d
    from quspin.operators import hamiltonian

    rng = np.random.default_rng(1)
    hops = [[rng.normal(), *map(int, rng.permutation(10)[:2])] for _ in range(20)]
    pairs = [[rng.normal(), *map(int, rng.permutation(10)[:4])] for _ in range(20)]
    ours = sum(x * c(i).dag() * c(j) for x, i, j in hops)
    ours += sum(x * c(i).dag() * c(j).dag() * c(k) * c(m) for x, i, j, k, m in pairs)
    theirs = hamiltonian(
        [["+-", hops], ["++--", pairs]],
        [],
        basis=spinless_fermion_basis_1d(10, Nf=particles),
        **dict.fromkeys(["check_herm", "check_symm", "check_pcon"], False),
    )
    matrix = ours.to_sparse([c(i) for i in range(10)], particles=particles)
    # QuSpin lists the states from the fullest down.
    np.testing.assert_allclose(matrix.toarray(), theirs.toarray()[::-1, ::-1], atol=1e-12)
