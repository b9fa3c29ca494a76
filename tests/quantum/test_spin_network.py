from itertools import combinations

import networkx as nx
from hypothesis import given
from scipy import stats

import qnet
from qnet import testing


@given(testing.histories())
def test_the_dual_is_a_tree_whose_edges_carry_the_shared_links_spins(history):
    network, triangles = qnet.SpinNetwork(history), history.simplices.tolist()
    assert nx.is_tree(network.graph.to_networkx())
    for (first, second), spin in zip(network.graph.edges, network.spins, strict=True):
        shared = list(set(triangles[first]) & set(triangles[second]))
        assert (len(shared), spin) == (2, history.energies[shared].mean())
    for triangle, spins in zip(triangles, network.vertex_spins, strict=True):
        assert list(spins) == [
            sum(ends) / 2 for ends in combinations(history.energies[triangle], 2)
        ]
    vertices, spins = network.legs()
    assert len(spins) == len(history.boundary())
    assert all(spin in network.vertex_spins[v] for v, spin in zip(vertices, spins, strict=True))
    assert network.clebsch_gordan().all()


def test_negative_or_fractional_energies_break_the_conditions():
    model = qnet.FermiDiracNetwork(beta=0, energies=stats.norm())
    network = qnet.SpinNetwork(model.history([0, 1, 2, -1, 0.3], [(0, 1), (0, 2)]))
    assert network.triangle_inequalities().tolist() == [True, False, True]
    assert network.clebsch_gordan().tolist() == [True, False, False]
