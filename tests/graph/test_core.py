import pickle

import numpy as np
import pandas as pd
import pytest

from qnet import Graph


def test_size_comes_from_n_or_labels_or_the_largest_index():
    assert Graph([(0, 3)]).n == 4
    assert Graph([(0, 1)], n=5).degrees.tolist() == [1, 1, 0, 0, 0]
    assert Graph([(0, 1)], labels="abc").n == 3
    assert Graph([]).n == 0
    assert Graph([], n=2).edges.shape == (0, 2)


def test_equality_ignores_only_the_listing_of_links():
    graph = Graph([(0, 1), (1, 2)])
    same = Graph({(2, 1), (1, 0)}, labels=np.arange(3))
    assert graph == same
    assert hash(graph) == hash(same)
    assert graph == Graph(zip([0, 1], [1, 2], strict=True))
    assert graph != Graph([(0, 1), (0, 2)])
    assert graph != Graph(graph.edges, n=4)
    assert graph != Graph(graph.edges, labels="abc")
    assert graph != Graph(graph.edges, node_data={"x": [1, 2, 3]})


def test_graph_shares_nothing_with_its_input_and_stays_immutable_when_pickled():
    edges, x = np.array([[0, 1], [1, 2]], np.int32), np.array([0.5, np.nan, 2])
    graph = Graph(edges, labels="abc", node_data={"x": x})
    edges[0], x[0] = (0, 2), 9
    copy = pickle.loads(pickle.dumps(graph))
    assert copy == graph == Graph([(0, 1), (1, 2)], labels="abc", node_data={"x": [0.5, np.nan, 2]})
    for array in (copy.edges, copy.degrees, copy.node_data["x"]):
        assert not array.flags.writeable
    with pytest.raises(AttributeError, match="immutable"):
        graph.n = 7
    assert repr(graph) == "Graph(n=3, links=2, node_data=['x'])"


def test_squares_of_degrees_do_not_wrap():
    leaves = np.arange(1, 70_001)
    star = Graph(np.array([0 * leaves, leaves]).T)
    assert star.edges.flags.c_contiguous
    assert (star.degrees**2).max() == 70_000**2


@pytest.mark.parametrize(
    ("edges", "options", "error", "message"),
    [
        ([(0, 0)], {}, ValueError, "node 0 links to itself"),
        ([(0, 1), (1, 0)], {}, ValueError, r"\(0, 1\) twice"),
        ([(0, -1)], {}, ValueError, "edges must hold node indices"),
        ([(0, 5)], {"n": 3}, ValueError, "edges must hold node indices"),
        ([(0, 2**40)], {}, ValueError, "n must be at most"),
        ([(0, 1, 2)], {}, ValueError, "edges must have shape"),
        ([(0, 1), (2,)], {}, ValueError, "edges must have shape"),
        ([("a", "b")], {}, TypeError, "names go in labels"),
        ([(0.5, 1)], {}, TypeError, "integer"),
        ([(0, 1)], {"labels": "aa"}, ValueError, "labels must be 2 distinct"),
        ([(0, 1)], {"labels": [[1], [2]]}, TypeError, "labels"),
        ([(0, 1)], {"node_data": {"x": [1]}}, ValueError, "node_data"),
        ([(0, 1)], {"node_data": [1, 2]}, TypeError, "node_data"),
    ],
)
def test_bad_input_is_named(edges, options, error, message):
    with pytest.raises(error, match=message):
        Graph(edges, **options)


@pytest.mark.parametrize("labels", [{"a", "b"}, {0: "a", 1: "b"}])
def test_labels_that_are_not_in_an_order_are_refused(labels):
    with pytest.raises(TypeError, match="labels must be a list"):
        Graph([(0, 1)], labels=labels)


@pytest.mark.parametrize("keyed", [dict, pd.Series])
@pytest.mark.parametrize("labels", [["b", "c", "a"], [2, 0, 1], range(3)])
def test_node_data_that_is_keyed_by_node_is_aligned_by_label(keyed, labels):
    values = {labels[2]: 30, labels[0]: 10, labels[1]: 20}
    graph = Graph([(0, 1)], labels=labels, node_data={"x": keyed(values)})
    assert graph.node_data["x"].tolist() == [10, 20, 30]
    with pytest.raises(ValueError, match=r"node_data\['x'\].*'z', which is no node"):
        Graph([(0, 1)], labels=labels, node_data={"x": keyed(values | {"z": 0})})


def test_a_missing_date_in_node_data_equals_itself():
    def dated(*days):
        return Graph([(0, 1)], node_data={"born": np.array(days, "M8[D]")})

    assert dated("2020", "NaT") == dated("2020", "NaT") != dated("2020", "2021")


@pytest.mark.parametrize("gap", [float, np.float32, lambda text: ("x", float(text))])
def test_a_graph_with_nan_for_a_label_or_a_value_equals_its_copy(gap):
    def build(last="nan"):
        kinds = np.array(["tree", float("nan")], object)
        return Graph([(0, 1)], labels=["ash", gap(last)], node_data={"kind": kinds})

    graph = build()
    assert graph == build() == pickle.loads(pickle.dumps(graph)) != build("1.5")
    assert hash(graph) == hash(build())
