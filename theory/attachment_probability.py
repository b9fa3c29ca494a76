"""The attachment probability Π = e^(−βε) φ(ν) / Z, from the step operator.

A takes the basis state of a history to a sum with one term for each open link. The Born rule makes
the squared amplitude of a term, divided by ⟨A†A⟩, the probability of that link. The nodes have the
energies 1, 2, 4, …, so that the power of e^(−β) in a term tells which link it belongs to.
"""

from fractions import Fraction

import numpy as np
import sympy

import qnet

beta = sympy.Symbol("beta", positive=True)
ENERGIES = [1, 2, 4, 8, 16, 32]
MODELS = [
    (qnet.FermiDiracNetwork(beta=beta), [(0, 1), (0, 3)]),
    (qnet.BoseEinsteinNetwork(beta=beta), [(0, 1), (0, 1)]),
    (qnet.GeometricNetwork(3, beta=beta), [(0, 1), (0, 1)]),
    (qnet.FlavorNetwork(2, Fraction(-1, 3), beta=beta), [(0, 1), (0, 1)]),
]

for model, parents in MODELS:
    evolution = qnet.Evolution(model, measure="path", node_energies=ENERGIES)
    history = model.history(ENERGIES[:5], parents)
    before = qnet.NetworkState.from_history(history)
    A = evolution.attachment(6)
    after = qnet.NetworkState(model, A * before)

    # A†A is diagonal: undoing a step leads back to the same history and to no other.
    Z = after.inner(after)
    assert A.dag() * after == Z * before == evolution.normalization(5) * before

    law = {}
    for longer, probability in after.histories():
        link = tuple(longer.parents[-1].tolist())
        factor, exponential = (after.amplitude(longer) ** 2).as_independent(beta)
        # The part that depends on β is the Boltzmann factor of the link's energy operator.
        assert exponential == sympy.exp(-beta * before.expect(before.face_energy(link)))
        # The rest is the squared matrix element of d†, which depends on ν alone.
        d = model.family(*link)
        assert factor == before.expect(d * d.dag())
        assert factor == model.family.ladder_weight(before.expect(before.occupation(link)))
        assert sympy.simplify(probability - factor * exponential / Z) == 0
        law[link] = probability

    # The links that are missing are just those that the growth process cannot pick.
    simulated = model.replace(beta=0.3).history(ENERGIES[:5], parents).attachment_probabilities()
    assert sorted(law) == sorted(map(tuple, simulated.faces.tolist()))
    derived = [float(law[tuple(link)].subs(beta, 0.3)) for link in simulated.faces.tolist()]
    assert np.allclose(derived, simulated.probabilities, rtol=1e-12, atol=0)

    print(f"{model.family}, after gluing to {parents}:")
    print(f"  Z = {Z}")
    print(f"  Π(0, 1) Z = {sympy.simplify(law.get((0, 1), 0) * Z)}")

print("In each case Π = e^(−βε) φ(ν) / Z, with φ(ν) = ⟨ν| d d† |ν⟩ and Z = ⟨A†A⟩.")
