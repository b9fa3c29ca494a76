"""An embedding's own quantities, and its check."""

import math
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qnet
from qnet import testing
from tests.ensemble.embedding.plain_maps import arcs, probabilities, true_map

PATH = qnet.Graph([(0, 1), (1, 2)], labels="abc")


@given(testing.embeddings(beta=st.floats(0, 2)))
def test_the_likelihood_is_the_sum_over_pairs_at_the_best_angles(embedding):
    best = qnet.Embedding(*(getattr(embedding, name) for name in embedding._fields[:5]))
    p, links = probabilities(best), embedding.graph.to_scipy().toarray()
    chances = np.where(links, p, 1 - p)[np.triu_indices(len(p), 1)]
    assert embedding.log_likelihood == pytest.approx(np.log(chances).sum(), rel=1e-4)
    assert pickle.loads(pickle.dumps(embedding)) == embedding


@pytest.mark.parametrize("beta", [0.5, 2])
def test_radii_give_the_link_probability(beta):
    embedding = true_map(200, beta=beta, gamma=4)
    radius, slope = embedding.radius, min(1, beta)
    distance = (
        radius[0] + radius[1:] + 2 * slope * np.log(arcs(embedding.theta)[0, 1:] * math.pi / 200)
    )
    expected = 1 / (1 + np.exp(max(1, beta) * (distance - radius.max()) / 2))
    assert embedding.ensemble.probability_matrix()[0, 1:] == pytest.approx(expected)


def test_coordinates_are_matched_by_label_and_tabulated():
    embedding = qnet.Embedding(
        PATH, {"c": -1, "a": 0, "b": 1}, pd.Series([3, 2, 1], [*"cba"]), 2, 1
    )
    table = embedding.node_table()
    assert table.loc["c", ["degree", "theta", "kappa"]].tolist() == [1, math.tau - 1, 3]
    assert table["angular_spread"].isna().all()
    assert embedding.ensemble.sample(rng=1).labels == PATH.labels


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"theta": [0, 90, 180]}, "radians"),
        ({"kappa": [1, 1]}, "kappa must have 3 values"),
        ({"beta": math.inf}, "beta must be finite"),
        ({"draws": [0, 1, 2]}, r"draws must have shape \(draws, 3\)"),
    ],
)
def test_bad_coordinates_are_refused(options, message):
    good = {"theta": [0, 1, 2], "kappa": [1, 1, 1], "beta": 2, "mu_hat": 1}
    with pytest.raises(ValueError, match=message):
        qnet.Embedding(PATH, **good | options)


@pytest.mark.parametrize(("n", "tolerance"), [(300, 1e-9), (2100, 0.03)])
def test_the_calibration_counts_pairs_and_links(n, tolerance):
    embedding = true_map(n)
    table, upper = embedding.calibration(), np.triu_indices(n, 1)
    p, links = probabilities(embedding)[upper], embedding.graph.to_scipy().toarray()[upper]
    for bounds, row in table.iterrows():
        inside = (bounds.left < p) & (p <= bounds.right)
        assert row.links == links[inside].sum()
        assert (row.pairs, row.expected) == pytest.approx(
            (inside.sum(), p[inside].mean()), tolerance
        )
    assert table["links"].sum() == len(embedding.graph.edges)


def test_the_check_passes_the_true_map_and_fails_a_wrong_temperature():
    true = true_map(500)
    table = true.check()
    assert {"mean_clustering", "linked where p is 0.25 to 0.5"} <= set(table.index)
    assert not table["departs"].any()
    mu_hat = true.ensemble.replace(beta=1.4).mu_hat
    hot = qnet.Embedding(true.graph, true.theta, true.kappa, 1.4, mu_hat).check()
    assert hot.loc[["mean_clustering", "linked where p is 0.25 to 0.5"], "departs"].all()


@pytest.mark.parametrize(("rounds", "most"), [(1, 1), pytest.param(6, 3, marks=pytest.mark.long)])
def test_the_check_seldom_flags_a_fitted_map_of_the_model(rounds, most):
    """At its level of 4%, more than `most` depart less than once in 100 times."""
    flagged = 0
    for seed in range(rounds):
        for beta, mean_degree, gamma in (2, 6, None), (3, 10, None), (1.5, 12, 2.3):
            graph = true_map(600, beta=beta, mean_degree=mean_degree, gamma=gamma, seed=seed).graph
            flagged += qnet.embed(graph, beta, rng=1).check()["departs"].any()
    assert flagged <= most


def test_the_check_fails_a_fitted_map_of_blocks():
    blocks = nx.planted_partition_graph(8, 60, 0.14, 0.003, seed=1)
    found = qnet.embed(blocks, rng=1)
    table, ranges = found.check(workers=1), found.calibration(workers=2)
    assert table.loc["square_closure", "departs"]
    assert ranges["departs"].any()
    assert table["expected"].iloc[-len(ranges) :].tolist() == ranges["expected"].tolist()


@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.star_graph(30), nx.complete_graph(40)])
def test_the_only_graph_with_its_degrees_departs_in_nothing(graph):
    assert not qnet.embed(graph, beta=3, rng=1).check()["departs"].any()


def test_integers_that_could_be_labels_or_indices_are_refused():
    graph = nx.Graph([(2, 0), (0, 1), (1, 3)])
    embedding = qnet.Embedding(graph, [0, 1, 1.5, 3], [1, 2, 2, 1], beta=2, mu_hat=0.5)
    for pairs in (graph.edges, [(2, 1)], pd.DataFrame([(2, 1)])):
        with pytest.raises(ValueError, match=r"embedding\.indices\(pairs\)"):
            embedding.link_probability(pairs)
    table = embedding.link_table(embedding.indices([(2, 1), (3, 0)]))
    assert table[["source", "target"]].to_numpy().tolist() == [[2, 1], [3, 0]]
    assert embedding.link_table(np.array([(0, 2)])).equals(table.iloc[:1])


def test_labels_that_are_tuples_name_pairs():
    grid = nx.grid_2d_graph(2, 2)
    embedding = qnet.Embedding(grid, [0, 1, 1.5, 3], [1, 2, 2, 1], beta=2, mu_hat=0.5)
    table = embedding.link_table([((1, 1), (0, 1))])
    assert table.equals(embedding.link_table([(3, 1)]))
    assert embedding.indices(table[["source", "target"]]).tolist() == [[3, 1]]


def test_a_fitted_map_is_checked_at_a_draw_as_the_best_one_overfits():
    found = qnet.embed(true_map(600, mean_degree=12).graph, beta=2, rng=1)
    best = qnet.Embedding(found.graph, found.theta, found.kappa, 2, found.mu_hat)
    assert not found.calibration()["departs"].any()
    assert best.calibration()["departs"].any()
