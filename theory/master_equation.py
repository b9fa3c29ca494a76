"""The Fermi-Dirac and Bose-Einstein laws, from the master equation of the links' occupations.

N_ν(t) counts the links of one energy that have occupation ν. They are made empty at a steady
rate, and climb a rung at the rate w φ(ν)/Z, with φ from the ladder operator and Z = λt.
"""

import sympy

import qnet

t, w, rate, beta = sympy.symbols("t w lambda beta", positive=True)
energy, mu = sympy.symbols("epsilon mu", real=True)
RUNGS = 6


def ladder_weights(family):
    """Return |⟨ν+1| d† |ν⟩|² for each ν, as ratios of the norms of d†^ν |0⟩."""
    states = [family(0).dag() ** nu * qnet.vacuum() for nu in range(RUNGS + 1)]
    norms = [sympy.S(state.inner(state)) for state in states]
    return [norms[nu + 1] / norms[nu] for nu in range(RUNGS) if norms[nu]]


def stationary_law(phi):
    """Solve dN_ν/dt = gain − loss with N_ν = P_ν t."""
    P = sympy.symbols(f"P0:{len(phi)}")
    climbing = [w * phi[nu] * P[nu] * t / (rate * t) for nu in range(len(phi))]
    gains = [1, *climbing]
    equations = [sympy.diff(P[nu] * t, t) - gains[nu] + climbing[nu] for nu in range(len(phi))]
    solution = sympy.solve(equations, P)
    return [solution[unknown] for unknown in P]


for name, family, sign in [
    ("Fermi-Dirac", qnet.Fermion("d"), 1),
    ("Bose-Einstein", qnet.Boson("d"), -1),
]:
    phi = ladder_weights(family)
    law = stationary_law(phi)
    # Each rung is passed with the chance wφ/(wφ + λ).
    for j in range(1, len(phi) + 1):
        passed = sympy.prod(w * weight / (w * weight + rate) for weight in phi[:j])
        assert sympy.cancel(1 - sum(law[:j]) - passed) == 0

    # φ is linear in ν, so the first moment of the master equation closes: λ⟨ν⟩ = w⟨φ⟩.
    slope = phi[1] - phi[0]
    assert phi == [1 + slope * nu for nu in range(len(phi))]
    mean = sympy.Symbol("mean")
    [occupation] = sympy.solve(rate * mean - w * (1 + slope * mean), mean)
    summed = sum(nu * chance for nu, chance in enumerate(law))
    assert sympy.series(sympy.cancel(summed - occupation), w, 0, RUNGS).removeO() == 0

    occupation = occupation.subs({w: sympy.exp(-beta * energy), rate: sympy.exp(-beta * mu)})
    assert sympy.simplify(1 / occupation - sympy.exp(beta * (energy - mu))) == sign
    print(f"{name}: ⟨ν|ε⟩ =", 1 / sympy.simplify(1 / occupation))
