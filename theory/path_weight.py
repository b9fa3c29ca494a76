"""The path weight W = Π_nodes g(ω) · Π_steps e^(−βε) φ(ν), from the step operators.

Only one chain of basis states leads to a given history, so its amplitude in A … A |ψ(1)⟩ is a
product of matrix elements, with nothing to interfere. Collecting the factors link by link shows
that W depends on the final energies and occupations, and not on the order of the steps.
"""

import math

import sympy

import qnet

beta, p, q = sympy.symbols("beta p q", positive=True)
g = {0: p, 1: q}
N = 6


def ket(history):
    return qnet.NetworkState.from_history(history)


for m, parents in [(2, [(0, 1), (0, 3), (1, 2)]), (math.inf, [(0, 1), (0, 1), (0, 1)])]:
    model = qnet.GeometricNetwork(m, beta=beta, energies=g)
    evolution = qnet.Evolution(model, measure="path")
    steps = {n: evolution.step(n) for n in range(4, N + 1)}
    state = evolution.initial_state
    for step in steps.values():
        state = step * state
    state = qnet.NetworkState(model, state)

    # Going back with A† from a history reaches one state only: the history one node earlier.
    history = model.history([0, 1, 1, 0, 1, 0], parents)
    amplitude = evolution.initial_state.amplitude(history.until(3))
    for n, step in steps.items():
        earlier, later = ket(history.until(n - 1)), ket(history.until(n))
        element = later.inner(step * earlier)
        assert step.dag() * later == element * earlier
        amplitude *= element
    assert amplitude == state.amplitude(history)
    assert amplitude**2 == history.weight()

    # The steps on one link multiply to e^(−βεν) times the squared norm of d†^ν |0⟩.
    ladder = [(model.family(0, 1).dag() ** nu * qnet.vacuum()).norm() ** 2 for nu in range(N)]
    for other, _ in state.histories()[::29]:
        weight = math.prod(g[energy] for energy in other.energies)
        for energy, nu in zip(other.face_energies, other.occupations, strict=True):
            weight *= sympy.exp(-beta * int(energy * nu)) * ladder[nu]
        assert state.amplitude(other) ** 2 == weight == other.weight()

    # So 𝒵 = Σ W is the squared norm, and it generates the moments of the energy operator Σ ε ν.
    partition = state.inner(state)
    assert sympy.expand(state.inner(state.energy() * state) + partition.diff(beta)) == 0

    print(f"m = {m}: the history {parents} has the amplitude {amplitude}")
    print(f"  W = Π g(ω) · Π_links e^(−βεν) C(ν), with C = {ladder} for ν = 0, 1, …")
