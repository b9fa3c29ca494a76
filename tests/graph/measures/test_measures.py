import itertools
import logging
import math
import random
from collections import Counter
from fractions import Fraction

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

import qnet
from qnet.graph.measures import _chordless, _resumable
from qnet.testing import graphs

EMPTY = qnet.Graph([], n=0)


def peer(graph):
    other = nx.empty_graph(graph.n)
    other.add_edges_from(graph.edges.tolist())
    return other


def own(other):
    return qnet.Graph(list(nx.convert_node_labels_to_integers(other).edges), len(other))


def complete(n):
    return qnet.Graph(np.transpose(np.triu_indices(n, 1)))


def listed_curvature(graph, largest):
    values = [Fraction(0)] * graph.n
    for clique in nx.enumerate_all_cliques(peer(graph)):
        for node in clique if len(clique) <= largest else ():
            values[node] += Fraction((-1) ** (len(clique) - 1), len(clique))
    return values


@given(graphs(max_nodes=20))
def test_clustering_matches_networkx(graph):
    expected = np.array(list(nx.clustering(peer(graph)).values()), dtype=float)
    assert qnet.triangle_counts(graph).tolist() == list(nx.triangles(peer(graph)).values())
    assert qnet.local_clustering(graph) == pytest.approx(expected)
    assert qnet.mean_clustering(graph, min_degree=0) == pytest.approx(expected.mean())
    degrees, means = qnet.clustering_by_degree(graph)
    assert degrees.tolist() == sorted(set(graph.degrees.tolist()) - {0, 1})
    assert means == pytest.approx([expected[graph.degrees == k].mean() for k in degrees])
    for least in degrees:
        wanted = expected[graph.degrees >= least].mean()
        assert qnet.mean_clustering(graph, min_degree=least) == pytest.approx(wanted)


@pytest.mark.parametrize("chance", [0.15, 0.3, 0.8])
def test_triangles_of_nodes_with_few_and_with_many_higher_neighbours(chance):
    graph = own(nx.gnp_random_graph(120, chance, seed=1))
    linked = graph.to_scipy().toarray()
    assert (2 * qnet.triangle_counts(graph) == np.diag(linked @ linked @ linked)).all()


def test_mean_clustering_leaves_out_nodes_with_one_link():
    paw = qnet.Graph([(0, 1), (1, 2), (2, 0), (2, 3)])
    assert qnet.mean_clustering(paw) == pytest.approx(7 / 9)
    with pytest.raises(ValueError, match="min_degree"):
        qnet.mean_clustering(qnet.Graph([(0, 1)]))


def test_a_hub_whose_degree_squared_passes_32_bits():
    rim = 100_000
    nodes = np.arange(rim)
    wheel = qnet.Graph(np.r_[np.c_[nodes, (nodes + 1) % rim], np.c_[nodes, np.full(rim, rim)]])
    assert qnet.local_clustering(wheel)[[0, rim]] == pytest.approx([2 / 3, 2 / (rim - 1)])
    assert qnet.curvature(wheel)[rim] == (6 - rim) / 6
    assert qnet.euler_characteristic(wheel) == 1


def test_large_cliques_are_not_listed():
    clique = complete(200)
    assert (qnet.triangle_counts(clique) == math.comb(199, 2)).all()
    values, fractions = qnet.curvature_distribution(clique)
    assert (values, fractions) == (pytest.approx([1 / 200]), [1])
    # The 2^16 largest cliques of this graph tile a sphere of dimension 15.
    sphere = own(nx.complete_multipartite_graph(*[2] * 16))
    assert qnet.euler_characteristic(sphere) == 0
    assert not qnet.curvature(sphere).any()


@settings(max_examples=100)
@given(graphs(max_nodes=11))
def test_curvature_matches_a_list_of_the_cliques(graph):
    for fill, largest in (("cliques", math.inf), ("triangles", 3)):
        expected = listed_curvature(graph, largest)
        assert qnet.curvature(graph, fill=fill).tolist() == list(map(float, expected))
        assert qnet.euler_characteristic(graph, fill=fill) == sum(expected)
        values, fractions = qnet.curvature_distribution(graph, fill=fill)
        law = {float(value): count / graph.n for value, count in Counter(expected).items()}
        assert dict(zip(values, fractions, strict=True)) == law
        cubes = float(sum(value**3 for value in expected) / graph.n)
        assert qnet.curvature_moment(graph, 3, fill=fill) == pytest.approx(cubes)


def test_curvature_among_more_neighbours_than_a_word_has_bits():
    # The join of two graphs has the product of their clique polynomials.
    part, clique = nx.gnp_random_graph(8, 0.6, seed=1), 130
    joined = nx.complement(nx.disjoint_union(nx.complement(part), nx.empty_graph(clique)))
    expected = np.full(len(joined), Fraction(0))
    for nodes in [[], *nx.enumerate_all_cliques(part)]:
        size = len(nodes)
        for more in range(size == 0, clique + 1):
            term = Fraction((-1) ** (size + more - 1) * math.comb(clique, more), size + more)
            expected[nodes] += term
            expected[8:] += term * Fraction(more, clique)
    assert qnet.curvature(own(joined)) == pytest.approx(expected.astype(float), rel=1e-9, abs=1e-25)


def test_a_join_of_many_pieces_is_not_searched_as_their_product():
    # The complement of a cycle of five is one too, with the clique polynomial 1 + 5x + 5x².
    def joined(piece, copies):
        return own(nx.complement(nx.disjoint_union_all([piece] * copies)))

    t = np.polynomial.Polynomial([Fraction(0), Fraction(1)])
    terms = ((1 - 2 * t) * (1 - 5 * t + 5 * t**2) ** 29).coef
    each = float(sum(term / (power + 1) for power, term in enumerate(terms)))
    assert qnet.curvature(joined(nx.cycle_graph(5), 30)) == pytest.approx(each, rel=1e-9, abs=1e-14)
    assert qnet.euler_characteristic(joined(nx.complete_graph(3), 41)) == 1 + 2**41
    with pytest.raises(OverflowError, match="not exact"):
        qnet.euler_characteristic(joined(nx.complete_graph(4), 35))


@pytest.mark.parametrize("seed", range(4))
def test_curvature_where_few_links_are_missing(seed):
    graph = own(nx.complement(nx.gnm_random_graph(20, 20, seed=seed)))
    expected = listed_curvature(graph, math.inf)
    assert qnet.curvature(graph).tolist() == list(map(float, expected))
    assert qnet.euler_characteristic(graph) == sum(expected)


@pytest.mark.long
def test_dense_graphs_match_counts_from_a_peer():
    other = igraph.Graph.from_networkx(nx.gnp_random_graph(260, 0.3, seed=1))
    expected = np.zeros(260)
    for nodes in other.cliques():
        expected[list(nodes)] += (-1) ** (len(nodes) - 1) / len(nodes)
    assert qnet.curvature(other) == pytest.approx(expected, abs=1e-7)
    assert qnet.euler_characteristic(other) == round(expected.sum())
    linked = np.array(other.get_adjacency().data)
    unlinked = 1 - linked - np.eye(260)
    diagonals = (linked[a] * linked[b] for a, b in np.argwhere(np.triu(unlinked)))
    assert qnet.chordless_cycle_count(other, 4) == sum(x @ unlinked @ x for x in diagonals) / 4


@pytest.mark.parametrize(
    ("measure", "advice"),
    [(qnet.curvature, 'fill="triangles"'), (qnet.cycle_densities, "estimate_pentagons")],
)
def test_a_job_that_explodes_says_so_before_it_starts(measure, advice, monkeypatch, caplog):
    measure(complete(100))
    assert not caplog.records

    def interrupt(*arguments):
        raise KeyboardInterrupt(arguments[-1])

    monkeypatch.setattr(logging.getLogger("qnet"), "warning", interrupt)
    monkeypatch.setattr(_resumable, "_SECONDS_TO_JUDGE", 0)
    monkeypatch.setattr(_resumable, "_SECONDS_WORTH_ANNOUNCING", 0)
    with pytest.raises(KeyboardInterrupt, match=advice):
        measure(own(nx.gnp_random_graph(350, 0.7, seed=1)))


@pytest.mark.parametrize(
    "measure",
    [qnet.curvature, qnet.euler_characteristic, lambda graph: qnet.chordless_cycle_count(graph, 5)],
)
def test_the_steps_of_a_forecast_are_near_those_taken(measure, monkeypatch):
    ratios = []
    monkeypatch.setattr(_chordless, "_WORTH_A_FORECAST", 0)
    monkeypatch.setattr(_chordless, "_FORECAST_FRACTION", 1e-3)
    monkeypatch.setattr(
        _resumable,
        "run_with_forecast",
        lambda _, parts, steps, __: ratios.append(steps / sum(parts)),
    )
    measure(own(nx.gnp_random_graph(130, 0.65, seed=1)))
    assert 1 / 2 < ratios[-1] < 2


def test_estimated_pentagons_scatter_about_the_count_as_their_errors_say():
    graph = own(nx.powerlaw_cluster_graph(500, 4, 0.4, seed=1))
    exact = qnet.chordless_cycle_count(graph, 5)
    assert qnet.estimate_pentagons(graph, fraction=1) == (exact, 0)
    runs = [qnet.estimate_pentagons(graph, fraction=0.05, rng=seed) for seed in range(200)]
    counts, errors = np.transpose(runs)
    assert abs(counts.mean() - exact) < 4 * counts.std() / math.sqrt(200)
    assert errors.mean() == pytest.approx(counts.std(), rel=0.2)
    with pytest.raises(ValueError, match="fraction"):
        qnet.estimate_pentagons(graph, fraction=0)


def test_four_linked_nodes_are_a_ball_or_a_sphere():
    assert qnet.euler_characteristic(complete(4)) == 1
    assert qnet.euler_characteristic(complete(4), fill="triangles") == 2


@given(graphs())
def test_degree_distribution(graph):
    degrees, fractions = qnet.degree_distribution(graph)
    counts = sorted(Counter(dict(peer(graph).degree).values()).items())
    assert list(zip(degrees, fractions, strict=True)) == [(k, c / graph.n) for k, c in counts]


@given(graphs(max_nodes=20))
def test_distances_match_networkx(graph):
    source = graph.n // 2
    hops = nx.single_source_shortest_path_length(peer(graph), source)
    assert qnet.distances(graph, source).tolist() == [hops.get(i, math.inf) for i in range(graph.n)]


def test_distances_along_a_long_path():
    assert (qnet.distances(own(nx.path_graph(1000)), 3) == abs(np.arange(1000) - 3)).all()


@given(graphs(labelled=True))
def test_components_match_networkx(graph):
    parts = sorted(nx.connected_components(peer(graph)), key=len, reverse=True)
    found = qnet.components(graph)
    assert [set(np.flatnonzero(found == index)) for index in range(len(parts))] == parts
    assert qnet.giant_fraction(graph) == len(parts[0]) / graph.n
    assert qnet.cycle_space_dimension(graph) == len(nx.cycle_basis(peer(graph)))
    named = nx.relabel_nodes(peer(graph).subgraph(parts[0]), dict(enumerate(graph.labels)))
    assert nx.utils.graphs_equal(qnet.giant_component(graph).to_networkx(), named)


def test_giant_component_keeps_node_data_and_old_indices():
    giant = qnet.giant_component(qnet.Graph([(3, 1)], node_data={"x": [5, 6, 7, 8]}))
    assert giant == qnet.Graph([(0, 1)], labels=[1, 3], node_data={"x": [6, 8]})


def test_modularity_of_a_ring_of_cliques():
    graph = own(nx.ring_of_cliques(6, 5))
    assert qnet.modularity(graph, rng=1) == pytest.approx(10 / 11 - 1 / 6)


def test_modularity_is_seeded_and_leaves_no_trace():
    graph = own(nx.gnm_random_graph(200, 600, seed=1))
    random.seed(5)
    expected = igraph.Graph.Erdos_Renyi(20, m=30).get_edgelist()
    random.seed(5)
    values = [qnet.modularity(graph, rng=seed) for seed in (1, 1, 2)]
    assert igraph.Graph.Erdos_Renyi(20, m=30).get_edgelist() == expected
    assert values[0] == values[1] != values[2]
    parts = nx.utils.groups(dict(enumerate(qnet.louvain_communities(graph, rng=1)))).values()
    assert values[0] == pytest.approx(nx.community.modularity(peer(graph), parts))


@settings(max_examples=150)
@given(graphs(max_nodes=16))
def test_chordless_cycles_match_networkx(graph):
    sizes = Counter(map(len, nx.chordless_cycles(peer(graph), 5)))
    names = {"triangles": 3, "squares": 4, "pentagons": 5}
    assert qnet.cycle_densities(graph) == {name: sizes[k] / graph.n for name, k in names.items()}


def test_chordless_cycles_with_hubs():
    other = nx.powerlaw_cluster_graph(120, 3, 0.4, seed=1)
    sizes = Counter(map(len, nx.chordless_cycles(other, 5)))
    assert {k: qnet.chordless_cycle_count(own(other), k) for k in (3, 4, 5)} == sizes
    two_hubs = qnet.Graph(list(itertools.product((0, 1), range(2, 100_002))))
    assert qnet.chordless_cycle_count(two_hubs, 4) == math.comb(100_000, 2)


def cycles_by_removal(graph):
    other = peer(graph)
    for a, b in graph.edges.tolist():
        other.remove_edge(a, b)
        yield nx.shortest_path_length(other, a, b) + 1 if nx.has_path(other, a, b) else math.inf
        other.add_edge(a, b)


@settings(max_examples=100)
@given(graphs(max_nodes=20))
def test_shortest_cycles_match_removing_each_link(graph):
    assert qnet.shortest_cycle_lengths(graph).tolist() == list(cycles_by_removal(graph))


@pytest.mark.parametrize(
    "other", [nx.gnm_random_graph(500, 600, seed=1), nx.barabasi_albert_graph(400, 2, seed=1)]
)
def test_long_cycles_and_a_choice_of_links(other):
    graph = own(other)
    expected = np.array(list(cycles_by_removal(graph)))
    assert (qnet.shortest_cycle_lengths(graph) == expected).all()
    links = np.random.default_rng(1).integers(len(expected), size=100)
    assert (qnet.shortest_cycle_lengths(graph, links=links) == expected[links]).all()


@given(graphs(max_nodes=20))
def test_a_link_asked_for_alone_has_the_same_cycle_or_none(graph):
    for link, expected in enumerate(cycles_by_removal(graph)):
        assert qnet.shortest_cycle_lengths(graph, links=[link, link]).tolist() == [expected] * 2


def test_a_large_ring_is_one_cycle():
    nodes = np.random.default_rng(1).permutation(200_000)
    ring = qnet.Graph(np.c_[nodes, np.roll(nodes, 1)])
    assert (qnet.shortest_cycle_lengths(ring) == ring.n).all()


def test_searches_that_meet_at_a_hub_do_not_pause_for_its_degree(monkeypatch):
    # Each pause lists the hub's neighbours again.
    monkeypatch.setattr(_resumable, "WORK_PER_CALL", 10**5)
    monkeypatch.setattr(_resumable, "progress", lambda *_: pytest.fail("it paused"))
    assert (qnet.shortest_cycle_lengths(own(nx.complete_bipartite_graph(2, 2000))) == 4).all()


@pytest.mark.parametrize(
    "measure", [qnet.curvature, qnet.cycle_densities, qnet.shortest_cycle_lengths]
)
def test_pausing_the_kernels_changes_nothing(measure, monkeypatch):
    graph = own(nx.gnp_random_graph(60, 0.4, seed=1))
    expected = measure(graph)
    monkeypatch.setattr(_resumable, "WORK_PER_CALL", 1)
    np.testing.assert_equal(measure(graph), expected)


MEANS = [
    qnet.curvature_distribution,
    qnet.curvature_moment,
    qnet.cycle_densities,
    qnet.degree_distribution,
    qnet.giant_fraction,
    qnet.mean_clustering,
    lambda graph: qnet.distances(graph, 0),
    lambda graph: qnet.modularity(graph, rng=1),
]
LISTS_AND_COUNTS = [
    qnet.clustering_by_degree,
    qnet.components,
    qnet.curvature,
    qnet.cycle_space_dimension,
    qnet.euler_characteristic,
    qnet.local_clustering,
    qnet.shortest_cycle_lengths,
    qnet.triangle_counts,
    lambda graph: qnet.chordless_cycle_count(graph, 5),
]


@pytest.mark.parametrize("measure", MEANS + LISTS_AND_COUNTS)
def test_every_measure_takes_other_libraries_graphs(measure):
    other = nx.circular_ladder_graph(3)
    for form in (other, igraph.Graph.from_networkx(other), nx.to_scipy_sparse_array(other)):
        np.testing.assert_equal(measure(form), measure(qnet.as_graph(form)))
    with pytest.raises(TypeError, match="graph"):
        measure("network.csv")
    if measure in MEANS:
        with pytest.raises(ValueError, match="graph"):
            measure(EMPTY)
    else:
        assert not np.any(measure(EMPTY))


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("source", lambda graph: qnet.distances(graph, 4)),
        ("source", lambda graph: qnet.distances(graph, -1)),
        ("fill", lambda graph: qnet.curvature(graph, fill="squares")),
        ("order", lambda graph: qnet.curvature_moment(graph, 0.5)),
        ("length", lambda graph: qnet.chordless_cycle_count(graph, 6)),
        ("links", lambda graph: qnet.shortest_cycle_lengths(graph, links=[6])),
        ("not pairs", lambda graph: qnet.shortest_cycle_lengths(graph, links=[(0, 1), (1, 2)])),
        ("min_degree", lambda graph: qnet.mean_clustering(graph, min_degree=-1)),
    ],
)
def test_bad_values_are_named(name, call):
    with pytest.raises(ValueError, match=name):
        call(complete(4))
