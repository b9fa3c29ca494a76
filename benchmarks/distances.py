"""Distances from one node of a graph numbered at random, against SciPy and igraph."""

from _timing import header, race, row  # isort: split

from scipy.sparse.csgraph import breadth_first_order
from sweep_cases.graph import shuffled

import qnet


def against_peers(n):
    graph = shuffled(n)
    matrix, other = graph.to_scipy(), graph.to_igraph()
    ours, *peers = race(
        lambda: qnet.distances(graph, 0),
        lambda: breadth_first_order(graph.to_scipy(), 0),
        lambda: breadth_first_order(matrix, 0),
        lambda: other.distances(0),
    )
    return 1e3 * ours, *(peer / ours for peer in peers)


if __name__ == "__main__":
    header("n", "ms", "times SciPy with its matrix to build", "SciPy", "igraph")
    for n in (10**3, 10**5, 10**6):
        row(n, *against_peers(n))
