"""Grow a network with a link energy of your own, and inspect its history as a quantum state.

python examples/own_link_energy.py
"""

from scipy import stats

import qnet


def mismatch(a, b):
    """Links between nodes of like energy are cheap, and so attract triangles."""
    return (a - b) ** 2


model = qnet.BoseEinsteinNetwork(beta=0.5, energies=stats.poisson(3), link_energy=mismatch)
history = model.grow(2000, rng=1)

# One history is one basis state, and its observables are operators.
psi = qnet.NetworkState.from_history(history)
hub = history.graph.degrees.argmax()
print(psi)
print(f"Node {hub}: degree {psi.expect(psi.degree(hub))}, ω = {psi.expect(psi.node_energy(hub))}")
print("Total energy:", psi.expect(psi.energy()))

# Superpose every geometry that its first seven nodes could have made.
start = history.until(7)
state = qnet.Evolution(model, measure="growth", node_energies=start.energies).state(7)
print(f"Its start is one of {len(state)} histories, with P = {state.probability(start):.3g}")
energy = state.energy()
own, mean = qnet.NetworkState.from_history(start).expect(energy), state.expect(energy)
print(f"Its energy is {own}, and their mean is {mean:.3f}")
print(f"Entanglement of node 0's links: {state.entanglement_entropy(state.link_modes([0])):.3f}")

linked, after = state.measure_link(0, 6, rng=1)
print(f"Nodes 0 and 6 are measured to be {'linked' if linked else 'apart'}. Likeliest geometries:")
for graph, probability in after.geometries()[:3]:
    print(f"  degrees {sorted(graph.degrees.tolist())}: {probability:.3f}")
