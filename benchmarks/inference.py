"""The time of a fit, beside that of 400 attempts a link of igraph's `rewire`, and against size.

python benchmarks/inference.py [--full]      --full goes on to 10⁶ links
"""

import sys
from functools import partial

from _timing import header, race, row

# isort: split
import igraph

import qnet

igraph.set_random_number_generator(None)  # Its own generator is faster than Python's.


def network(n, beta, gamma=None):
    return qnet.S1Ensemble(n=n, beta=beta, mean_degree=10, gamma=gamma).sample(rng=1, workers=1)


def fit(graph):
    return partial(qnet.infer_beta, graph, rng=1, workers=1)


def beside_igraph(beta, gamma):
    """igraph makes a tenth of the attempts, and its time is multiplied by ten."""
    graph = network(10_000, beta, gamma)
    peer = partial(graph.to_igraph().rewire, 40 * len(graph.edges))
    ours, tenth = race(fit(graph), peer, rounds=1)
    row(f"γ = {gamma}" if gamma else "equal κ", beta, ours, 10 * tenth, 10 * tenth / ours)


def against_size(n, beta):
    graph = network(n, beta)
    (seconds,) = race(fit(graph), rounds=1)
    row(len(graph.edges), beta, seconds, 1e6 * seconds / len(graph.edges))


if __name__ == "__main__":
    fit(network(200, 2))()
    header("degrees, n = 10⁴", "β", "fit, s", "igraph, s", "ratio")
    for gamma in (None, 2.5):
        for beta in (0, 0.8, 1.1, 1.5, 2):
            beside_igraph(beta, gamma)

    header("links", "β", "fit, s", "µs a link")
    for beta in (1.1, 2):
        for n in [2_000, 20_000] + [200_000] * ("--full" in sys.argv):
            against_size(n, beta)
