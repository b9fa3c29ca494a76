"""Mean clustering against igraph and NetworKit, each given its own graph ready built.

qnet keeps nothing between calls, not even the degrees. `--full` adds the other graph measures.
"""

import sys
from functools import partial

import _timing
import igraph
import networkit
import numpy as np

import qnet

networkit.setNumberOfThreads(1)


def shuffled(graph):
    generator = np.random.default_rng(1)
    return qnet.Graph(generator.permutation(generator.permutation(graph.n)[graph.edges]), graph.n)


def graphs():
    for gamma, kind in ((None, "equal κ"), (2.5, "γ = 2.5")):
        graph = qnet.S1Ensemble(n=10**6, beta=2, mean_degree=10, gamma=gamma).sample(rng=1)
        yield f"S¹, {kind}, angular order", graph
        yield f"S¹, {kind}, shuffled", shuffled(graph)
    yield "Fermi-Dirac, β = 0.05", qnet.FermiDiracNetwork(beta=0.05).grow(10**6, rng=1).graph
    yield "Bose-Einstein, β = 0.5", qnet.BoseEinsteinNetwork(beta=0.5).grow(10**6, rng=1).graph
    for n in (100, 1000, 10**4):
        yield "S¹, γ = 2.5", qnet.S1Ensemble(n=n, beta=2, mean_degree=10, gamma=2.5).sample(rng=1)


def repeated(job, times):
    return lambda: [job() for _ in range(times)]


def compare(name, graph):
    bare = qnet.Graph(graph.edges, graph.n)
    in_igraph = igraph.Graph(graph.n, graph.edges)
    in_networkit = networkit.GraphFromCoo(
        tuple(graph.edges.T.astype(np.uint64, order="C")), graph.n
    )

    def by_networkit(turbo):
        return networkit.centrality.LocalClusteringCoefficient(in_networkit, turbo=turbo).run()

    jobs = [partial(qnet.mean_clustering, bare), in_igraph.transitivity_avglocal_undirected]
    assert abs(jobs[0]() - jobs[1]()) < 1e-9
    # NetworKit's plain method can be the faster, but costs the square of a hub's degree.
    modes = (True, False) if graph.degrees.max() < 1000 else (True,)
    jobs += [partial(by_networkit, turbo) for turbo in modes]
    times = max(1, 10**5 // graph.n)
    seconds = _timing.race(*(repeated(job, times) for job in jobs), rounds=2)
    costs = [1e9 * each / times / len(graph.edges) for each in (*seconds[:2], min(seconds[2:]))]
    _timing.row(name, graph.n, graph.degrees.max(), *costs, min(costs[1:]) / costs[0])


def other_measures():
    _timing.header("measure, n = 10⁵ and β = 2", "equal κ, ms", "γ = 2.5, ms")
    samples = [
        qnet.S1Ensemble(n=10**5, beta=2, mean_degree=10, gamma=gamma).sample(rng=1)
        for gamma in (None, 2.5)
    ]
    measures = {
        "curvature": qnet.curvature,
        "distances": partial(qnet.distances, source=0),
        "giant_fraction": qnet.giant_fraction,
        "shortest_cycle_lengths": qnet.shortest_cycle_lengths,
        "chordless squares": partial(qnet.chordless_cycle_count, length=4),
        "chordless pentagons": partial(qnet.chordless_cycle_count, length=5),
        "modularity": partial(qnet.modularity, rng=1),
    }
    for name, measure in measures.items():
        seconds = _timing.race(*(partial(measure, graph) for graph in samples), rounds=2)
        _timing.row(name, *(1e3 * each for each in seconds))


if __name__ == "__main__":
    _timing.header(
        "graph", "n", "largest degree", "qnet, ns/link", "igraph", "NetworKit", "times faster"
    )
    for case in graphs():
        compare(*case)
    if "--full" in sys.argv:
        other_measures()
