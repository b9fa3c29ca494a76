import igraph
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from qnet import Graph, ReductionWarning, as_graph
from qnet.graph import _reduce

DATA = {
    "x": [0.5, np.nan, 2, 3],
    "k": [1, 2, 3, 2**60],
    "kind": ["u", "v", "", "NA"],
    "flag": [True, False, True, True],
    "position": np.arange(8.0).reshape(4, 2),
}


@pytest.mark.parametrize("convert", [Graph.to_networkx, Graph.to_igraph])
@pytest.mark.parametrize(
    "graph",
    [
        Graph([]),
        Graph([(3, 1)], n=5),
        Graph([(2, 0), (0, 1)], labels=["z", "007", (1, 2), 5], node_data=DATA),
        Graph([(0, 1)], labels=[(0, 0), (0, 1)]),
    ],
)
def test_round_trip(graph, convert):
    back = as_graph(convert(graph))
    assert back == graph
    for name, values in graph.node_data.items():
        assert back.node_data[name].dtype == values.dtype


def test_the_three_libraries_see_one_matrix():
    peer = nx.gnm_random_graph(30, 60, seed=1)
    graph, matrix = as_graph(peer), nx.to_numpy_array(peer)
    assert np.array_equal(graph.to_scipy().toarray(), matrix)
    assert np.array_equal(graph.to_igraph().get_adjacency().data, matrix)
    for kind in (sparse.csr_array, sparse.coo_matrix, sparse.lil_array, sparse.dok_array):
        assert as_graph(kind(matrix)) == graph


def test_missing_and_mixed_attributes_keep_their_values():
    peer = nx.Graph()
    peer.add_nodes_from([("b", {"x": 1, "mixed": 1, "tag": "t"}), ("a", {"mixed": "1"})])
    data = as_graph(peer).node_data
    assert np.array_equal(data["x"], [1, np.nan], equal_nan=True)
    assert data["mixed"].tolist() == [1, "1"]
    assert data["tag"].tolist() == ["t", None]


def test_names_that_repeat_or_clash_are_not_lost():
    peer = igraph.Graph([(0, 1)], vertex_attrs={"name": ["a", "a"]})
    assert as_graph(peer) == Graph([(0, 1)], node_data={"name": ["a", "a"]})
    nodes = Graph([], labels="ab", node_data={"name": ["x", "y"]}).to_igraph().vs
    assert (nodes["name"], nodes["name_"]) == (["a", "b"], ["x", "y"])


@pytest.mark.parametrize("convert", [lambda peer: peer, igraph.Graph.from_networkx])
def test_what_was_reduced_is_told_at_the_callers_line(convert):
    peer = nx.MultiDiGraph()
    peer.add_weighted_edges_from([(0, 1, 2), (1, 0, 3), (0, 1, 1), (0, 0, 1), (1, 2, 1)])
    with pytest.warns(ReductionWarning, match="directions.*weights.*1 loop;.*2 repeated") as caught:
        assert as_graph(convert(peer)).edges.tolist() == [[0, 1], [1, 2]]
    assert caught[0].filename == __file__


def test_stored_zeros_are_no_links_and_opposite_weights_do_not_cancel():
    entries = [1.0, -1, 0, 5, 1], ([0, 1, 0, 2, 3], [1, 0, 2, 2, 1])
    matrix = sparse.csr_array(entries, shape=(4, 4))
    with pytest.warns(ReductionWarning, match="directions.*weights.*1 loop$"):
        assert as_graph(matrix) == Graph([(0, 1), (1, 3)])
    assert matrix.nnz == 5


@pytest.mark.parametrize("mixer", [_reduce._MIXER, np.uint64(0), np.uint64(2**31)])
def test_first_mentions_are_kept_even_when_hashes_collide(mixer, monkeypatch):
    monkeypatch.setattr(_reduce, "_MIXER", mixer)
    pairs = np.random.default_rng(1).integers(12, size=(200, 2))
    first = {}
    for pair in pairs.tolist():
        first.setdefault(frozenset(pair), pair)
    assert _reduce.simple_links(pairs)[0].tolist() == [p for p in first.values() if p[0] != p[1]]


def test_what_is_no_graph_is_refused():
    with pytest.raises(TypeError, match="read_graph"):
        as_graph("network.csv")
    with pytest.raises(ValueError, match="square"):
        as_graph(sparse.csr_array((2, 3)))
    with pytest.raises(ValueError, match="NaN"):
        as_graph(sparse.csr_array([[0, np.nan], [1, 0]]))
