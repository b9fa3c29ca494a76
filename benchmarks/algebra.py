"""The operator algebra and its matrices, beside OpenFermion, SymPy and QuSpin."""

import functools
import warnings

from _timing import header, race, row  # isort: skip

import numpy as np
import openfermion
import sympy
from quspin.basis import spinless_fermion_basis_1d
from quspin.operators import hamiltonian
from sympy.physics.quantum import Dagger
from sympy.physics.quantum.boson import BosonOp
from sympy.physics.quantum.operatorordering import normal_ordered_form

import qnet
from qnet._core import scalars
from qnet._core.scalars import expressions
from qnet.fock._algebra import packing

c, b = qnet.Fermion("c"), qnet.Boson("b")


def report(job, peer, ours, *theirs, rounds=5):
    """Time a job against the best of the peer's ways to do it."""
    mine, *others = race(ours, *theirs, rounds=rounds)
    row(job, peer, 1e3 * min(others), 1e3 * mine, min(others) / mine)


def ordered_power(operator, power):
    """OpenFermion is fastest when it orders after each product."""
    return functools.reduce(lambda x, y: openfermion.normal_ordered(x * y), [operator] * power)


def against_openfermion(job, theirs, power):
    ours, ordered = qnet.Operator.from_openfermion(theirs), openfermion.normal_ordered(theirs)
    assert (ours**power).isclose(qnet.Operator.from_openfermion(ordered_power(theirs, power)))
    ways = [functools.partial(ordered_power, form, power) for form in (theirs, ordered)]
    report(job, "OpenFermion", lambda: ours**power, *ways)


def against_sympy(modes, power):
    couplings = sympy.symbols(f"g:{modes}", real=True)
    ours = sum(g * (b(i) + b(i).dag()) for i, g in enumerate(couplings))
    theirs = sum(g * (BosonOp(f"b{g}") + Dagger(BosonOp(f"b{g}"))) for g in couplings)

    def cold(job):
        """Both sides remember products of symbols, which a first call has yet to work out."""
        sympy.core.cache.clear_cache()
        for module in (scalars, expressions, packing):
            for member in vars(module).values():
                getattr(member, "cache_clear", int)()
        return job()

    def ordered(expression):
        return normal_ordered_form(expression.expand(), independent=True, recursive_limit=100)

    def stepwise():
        return functools.reduce(lambda x, y: ordered(x * y), [theirs] * power)

    ways = [lambda: cold(stepwise), lambda: cold(lambda: ordered(theirs**power))]
    job = f"(Σ gᵢ(b + b†))^{power}, {modes} modes, symbolic"
    report(job, "SymPy", lambda: cold(lambda: ours**power), *ways, rounds=2)


def against_quspin(sites, particles):
    bonds = [(i, (i + 1) % sites) for i in range(sites)]
    hopping = qnet.Operator.sum(-1.0 * c(i).dag() * c(j) for i, j in bonds)
    repulsion = qnet.Operator.sum(2.0 * qnet.number(c(i)) * qnet.number(c(j)) for i, j in bonds)
    operator, modes = hopping + hopping.dag() + repulsion, [c(i) for i in range(sites)]
    terms = [
        [kind, [[x, *bond] for bond in bonds]] for kind, x in [("+-", -1), ("-+", 1), ("nn", 2)]
    ]
    unchecked = dict.fromkeys(["check_herm", "check_symm", "check_pcon"], False)

    def theirs():
        basis = spinless_fermion_basis_1d(sites, Nf=particles)
        return hamiltonian(terms, [], basis=basis, dtype=np.float64, **unchecked).static

    def ours():
        return operator.to_sparse(modes, particles=particles)

    vector = np.random.default_rng(0).random(ours().shape[0])
    assert np.allclose(ours() @ vector, (theirs() @ vector[::-1])[::-1])
    filling = "" if particles is None else f", {particles} particles"
    report(f"sparse matrix, ring of {sites} fermions{filling}", "QuSpin", ours, theirs, rounds=3)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header("job", "peer", "peer, ms", "qnet, ms", "ratio")
    against_openfermion("H³, 3×2 Hubbard model", openfermion.fermi_hubbard(3, 2, 1.0, 4.0), 3)
    against_openfermion("H², 6×6 Hubbard model", openfermion.fermi_hubbard(6, 6, 1.0, 4.0), 2)
    field = openfermion.BosonOperator(" + ".join(f"[{i}] + [{i}^]" for i in range(4)))
    against_openfermion("(Σ(b + b†))⁶, 4 modes", field, 6)
    against_sympy(2, 4)
    against_sympy(3, 4)
    for sites, particles in [(16, None), (20, None), (16, 8), (20, 10)]:
        against_quspin(sites, particles)
