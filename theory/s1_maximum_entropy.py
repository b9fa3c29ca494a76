"""The Fermi form of the link probability follows from maximum entropy.

Over all graphs on a set of pairs, maximise −Σ P ln P at a fixed mean number of links and a fixed
mean energy. Three pairs show the whole argument, since the result factorises.
"""

from itertools import product

import sympy as sp

from qnet.ensemble import symbolic

beta, mu = symbolic.symbols.beta, symbolic.symbols.mu
energies = sp.symbols("epsilon_1:4", real=True)
norm = sp.Symbol("lambda", real=True)
graphs = list(product([0, 1], repeat=3))
P = {graph: sp.Symbol(f"P{graph}", positive=True) for graph in graphs}

entropy = -sum(p * sp.log(p) for p in P.values())
links = sum(P[graph] * sum(graph) for graph in graphs)
energy = sum(P[graph] * sp.Matrix(graph).dot(energies) for graph in graphs)
lagrangian = entropy - beta * (energy - mu * links) - norm * sum(P.values())

# The entropy is strictly concave, so the stationary point is the maximum.
assert sp.hessian(entropy, list(P.values())) == sp.diag(*(-1 / p for p in P.values()))
weights = {graph: sp.solve(lagrangian.diff(p), p)[0] * sp.exp(norm + 1) for graph, p in P.items()}
partition = sum(weights.values())

# The links are independent fermions.
assert sp.expand(partition - sp.prod(1 + sp.exp(-beta * (e - mu)) for e in energies)) == 0
fermi = 1 / (sp.exp(beta * (energies[0] - mu)) + 1)
assert sp.expand(sum(weights[graph] for graph in graphs if graph[0]) / fermi - partition) == 0

# With the energies of the S¹ model, these are its two link probabilities.
for regime in ("cold", "hot"):
    p = symbolic.link_probability(regime=regime)
    derived = fermi.subs(energies[0], symbolic.link_energy(regime=regime))
    assert sp.expand(sp.log(1 / derived - 1) - sp.log(1 / p - 1)) == 0
    print(f"{regime}: p = {fermi} = {p}")
