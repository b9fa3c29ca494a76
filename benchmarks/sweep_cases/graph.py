import functools
import json
from pathlib import Path

import numpy as np
import scipy.io
from _timing import race

import qnet
from sweep_cases import Call, case

LINEAR = (
    "qnet.triangle_counts(x)",
    "qnet.local_clustering(x)",
    "qnet.mean_clustering(x)",
    "qnet.transitivity(x)",
    "qnet.clustering_by_degree(x)",
    "qnet.degree_distribution(x)",
    "qnet.mean_neighbour_degree(x)",
    "qnet.assortativity(x)",
    "qnet.components(x)",
    "qnet.giant_component(x)",
    "qnet.giant_fraction(x)",
    "qnet.cycle_space_dimension(x)",
    "qnet.euler_characteristic(x)",
    "qnet.distances(x, 0)",
    "qnet.curvature(x, fill='triangles')",
    "qnet.cycle_densities(x, max_length=4)",
    "qnet.modularity(x, np.arange(n) // 100)",
    "qnet.Graph(x.edges)",
    "x.degrees, x.node_data, x.to_scipy(), x.to_pandas(), hash(x)",
)
EXPLODES = "the sum takes exponential time"
SCATTERED = "each end of a link is written to a random place in memory"
LOUVAIN = "ten times the nodes take about 30 times as long"
PENTAGONS = "ten times the nodes have about 80 times the pentagons"


@functools.lru_cache(2)
def _sample(n, gamma, beta):
    return qnet.S1Ensemble(n=n, beta=beta, mean_degree=10, gamma=gamma).sample(rng=1).edges


def sample(n, gamma=None, beta=2):
    return qnet.Graph._unchecked(_sample(n, gamma, beta), n)


def named(n):
    graph, names = sample(n), [f"node{number}" for number in range(n)]
    return qnet.Graph(graph.edges, labels=names, node_data={"x": np.arange(n) / 3})


@case(
    10_000,
    *LINEAR,
    "qnet.curvature_distribution(x)",
    "qnet.curvature_moment(x)",
    Call("qnet.cycle_densities(x)", huge=2_000_000),
    "qnet.estimate_pentagons(x, rng=1)",
    Call("qnet.louvain_communities(x, rng=1)", lambda n: n**1.5, LOUVAIN, huge=1_000_000),
)
def without_hubs(n):
    return sample(n)


@case(
    10_000,
    *LINEAR,
    Call("qnet.shortest_cycle_lengths(x)", lambda n: n**1.5, "√n steps a link"),
    Call("qnet.estimate_pentagons(x, rng=1)", huge=1_000_000),
    Call("qnet.curvature(x)", lambda n: n**2, EXPLODES, huge=1_000_000),
)
def with_hubs(n):
    qnet.euler_characteristic(1 - np.eye(60))  # Compiles the forecast, which a small graph skips.
    return sample(n, gamma=2.1)


@case(3000, Call("qnet.cycle_densities(x)", lambda n: n**1.9, PENTAGONS, huge=1_000_000))
def smaller_with_hubs(n):
    return sample(n, gamma=2.1)


@case(10_000, *LINEAR, "qnet.cycle_densities(x)", "qnet.shortest_cycle_lengths(x)")
def condensed_hub(n):
    return qnet.BoseEinsteinNetwork(beta=5).grow(n, rng=1).graph


@case(
    3000,
    Call("qnet.shortest_cycle_lengths(x)", lambda n: n**1.5, "√n steps a link", huge=300_000),
)
def few_short_cycles(n):
    return sample(n, beta=0)


def random_writes(n):
    """Return the seconds that NumPy takes to write a word at a random place for each end."""
    places, words = np.random.default_rng(1).integers(10 * n, size=10 * n), np.ones(10 * n, "i4")
    return race(lambda: words.__setitem__(places, 0))[0]


@case(
    100_000,
    "qnet.Graph(x.edges)",
    "qnet.mean_clustering(x)",
    Call("qnet.distances(x, 0)", random_writes, SCATTERED),
    "qnet.giant_component(x)",
    "qnet.cycle_densities(x, max_length=4)",
    Call("qnet.shortest_cycle_lengths(x, links=[0])", random_writes, SCATTERED),
    huge=5_000_000,
)
def shuffled(n):
    """Each node links to the next five on a ring, whose order is random."""
    ring = np.random.default_rng(1).permutation(n).astype(np.int32)
    edges = np.concatenate([np.column_stack([ring, np.roll(ring, hop)]) for hop in range(1, 6)])
    return qnet.Graph._unchecked(edges, n)


@case(
    3000,
    "x.to_networkx()",
    "x.to_igraph()",
    Call("qnet.write_graph(x, 'out.csv')", huge=3_000_000),
    Call("qnet.write_graph(x, 'out.graphml.gz')", huge=1_000_000),
)
def with_labels(n):
    return named(n)


FORMS = {
    "NetworkX": lambda graph: graph.to_networkx(),
    "igraph": lambda graph: graph.to_igraph(),
    "sparse matrix": lambda graph: graph.to_scipy(),
    "DataFrame": lambda graph: graph.to_pandas(),
    "pairs": lambda graph: list(map(tuple, graph.edges.tolist())),
}


def _lines(head, form, graph, tail=""):
    """Return the text of a file with a line for each link, whose nodes count from 1."""
    return head + "".join(map(form.format, *(graph.edges.T + 1).tolist())) + tail


def _neighbours(graph):
    rows = graph.to_scipy().tolil().rows
    return [" ".join(str(other + 1) for other in row) + "\n" for row in rows]


def _each_node(form, graph):
    return "".join(map(form.format, range(1, graph.n + 1)))


def _json(graph):
    links = [{"source": a, "target": b} for a, b in graph.edges.tolist()]
    return json.dumps({"nodes": [{"id": node} for node in range(graph.n)], "links": links})


# For each kind of file: its text, and the nodes of one that takes seconds to read.
FILES = {
    "numbers.txt": (lambda g: _lines("", "{} {}\n", g), 4_000_000),
    "names.csv": (lambda g: _lines("from,to\n", '"Doe, {}","Doe, {}"\n', g), 2_000_000),
    "out.konect": (lambda g: _lines("% sym unweighted\n", "{} {}\n", g), 0),
    "a.sif": (lambda g: _lines("", "n{} binds n{}\n", g), 300_000),
    "a.dimacs": (lambda g: _lines(f"p edge {g.n} {len(g.edges)}\n", "e {} {}\n", g), 0),
    "a.dl": (lambda g: _lines(f"dl n={g.n} format=edgelist1\ndata:\n", "{} {}\n", g), 0),
    "a.net": (lambda g: _lines(f"*Vertices {g.n}\n*Edges\n", "{} {}\n", g), 1_000_000),
    "a.metis": (lambda g: f"{g.n} {len(g.edges)}\n" + "".join(_neighbours(g)), 0),
    "a.adj": (lambda g: "".join(f"{i} {row}" for i, row in enumerate(_neighbours(g), 1)), 0),
    "a.json": (_json, 500_000),
    "a.gml": (
        lambda g: _lines(
            "graph [\n" + _each_node("node [ id {} ]\n", g),
            "edge [ source {} target {} ]\n",
            g,
            "]",
        ),
        1_000_000,
    ),
    **{
        f"a.{kind}": (
            lambda g, kind=kind: _lines(
                f"<{kind}><graph>" + _each_node('<node id="{}"/>', g),
                '<edge source="{}" target="{}"/>\n',
                g,
                f"</graph></{kind}>",
            ),
            500_000,
        )
        for kind in ("graphml", "gexf")
    },
}


def _add(name, build, code, huge=0):
    build.__name__ = name
    case(3000, code, huge=huge)(build)


def _written(name, text):
    Path(name).write_text(text)
    return name


for name, convert in FORMS.items():
    _add(name, lambda n, convert=convert: convert(named(n)), "qnet.as_graph(x)")
for name, (text, huge) in FILES.items():
    _add(name, lambda n, a=name, b=text: _written(a, b(sample(n))), "qnet.read_graph(x)", huge)


@case(3000, "qnet.read_graph(x)")
def matrix_market(n):
    scipy.io.mmwrite("a.mtx", sample(n).to_scipy())
    return "a.mtx"


@case(20_000, "qnet.read_graph(x)")
def cells_of_a_matrix(n):
    np.savetxt("matrix.csv", sample(round(n**0.5)).to_scipy().toarray(), "%d", ",")
    return "matrix.csv"
