"""`embed` against the true maps of sampled graphs, and on graphs of every odd shape."""

import math
import signal
import threading

import networkx
import numpy as np
import pytest
from hypothesis import given, settings

import qnet
import qnet.testing
from qnet.ensemble.embedding._fit.chain import Chain
from qnet.ensemble.embedding.spread import angular_spread, local_offsets

from .plain_maps import arcs, probabilities, true_map

LONG = pytest.mark.long


def shuffled_map(n, **options):
    placed, order = true_map(n, **options), np.random.default_rng(0).permutation(n)
    graph = qnet.Graph(np.argsort(order)[placed.graph.edges], n)
    theta, kappa = placed.theta[order], placed.kappa[order]
    return qnet.Embedding(graph, theta, kappa, placed.beta, placed.mu_hat)


def matched(found, theta):
    """Return the correlation with `theta`, and `theta` mirrored if that matches better."""
    return max(
        ((abs(np.exp(1j * (found.theta - each)).mean()), each) for each in (theta, -theta)),
        key=lambda match: match[0],
    )


def best_probabilities(found):
    best = qnet.Embedding(found.graph, found.theta, found.kappa, found.beta, found.mu_hat)
    return probabilities(best) - np.eye(found.graph.n)


@pytest.mark.parametrize(
    ("n", "beta", "gamma"),
    [
        (2000, 2, 2.7),
        *(pytest.param(2000, b, g, marks=LONG) for b in (1.2, 3) for g in (None, 2.5)),
        pytest.param(10_000, 2.5, None, marks=LONG),
    ],
)
def test_the_true_map_is_found_and_lies_within_the_stated_spread(n, beta, gamma):
    truth = shuffled_map(n, beta=beta, gamma=gamma, mean_degree=12)
    found = qnet.embed(truth.graph, beta, rng=1)
    correlation, theta = matched(found, truth.theta)
    assert found.log_likelihood > truth.log_likelihood
    assert correlation > 0.98
    errors = np.abs(local_offsets(found.theta, theta)) / found.angular_spread
    assert np.mean(errors < 2) > 0.85
    offsets = errors * found.angular_spread
    # An arc's nodes err together, so graphs differ by 0.04 and 0.017. Allow three times that.
    assert np.mean(offsets < found.angular_margin(0.68)) == pytest.approx(0.68, abs=0.12)
    assert np.mean(offsets < found.angular_margin(0.95)) == pytest.approx(0.95, abs=0.05)
    if gamma:  # Nodes then differ widely in how well their links place them.
        sure = found.angular_spread < np.median(found.angular_spread)
        assert offsets[sure].mean() < 0.75 * offsets[~sure].mean()


@pytest.mark.parametrize("beta", [0.6, 1, 2.5, 10])
def test_expected_degrees_are_the_degrees(beta):
    graph = shuffled_map(400, beta=beta, mean_degree=5).graph
    found, linked = qnet.embed(graph, beta, rng=1), graph.degrees > 0
    expected = best_probabilities(found).sum(axis=1)
    assert not linked.all()
    assert expected[~linked].mean() < 0.2
    assert expected.sum() == pytest.approx(graph.degrees.sum(), rel=0.02)
    assert np.quantile(np.abs(expected[linked] / graph.degrees[linked] - 1), 0.9) < 0.1
    assert found.kappa[linked].mean() == pytest.approx(graph.degrees[linked].mean())
    averaged = found.link_probability(np.transpose(np.triu_indices(graph.n, 1)))
    assert averaged.sum() == pytest.approx(len(graph.edges), rel=0.05)


@pytest.mark.parametrize("beta", [0.6, pytest.param(3, marks=LONG)])
def test_the_reported_likelihood_is_the_sum_over_all_pairs(beta):
    graph = shuffled_map(2100, beta=beta, mean_degree=4).graph  # Too large for qnet to list pairs.
    found = qnet.embed(graph, beta, rng=1)
    pairs = np.triu_indices(graph.n, 1)
    scales = found.mu_hat * np.outer(found.kappa, found.kappa)[pairs]
    odds = max(1, beta) * np.log(scales) - beta * np.log(arcs(found.theta)[pairs])
    exact = odds @ graph.to_scipy().toarray()[pairs] - np.logaddexp(0, odds).sum()
    assert found.log_likelihood == pytest.approx(exact, rel=1e-3)


def test_one_seed_gives_one_map_whatever_the_workers_and_the_order_of_links():
    graph = shuffled_map(2100, mean_degree=4, gamma=None).graph
    padded = qnet.Graph(np.vstack([graph.edges, graph.edges[:300] + 2100]), 4200)
    turned = qnet.Graph(padded.edges[::-1, ::-1], 4200)
    assert np.count_nonzero(padded.degrees) > 2048  # Enough for two arcs.
    assert qnet.embed(padded, 2, rng=1, workers=1) == qnet.embed(turned, 2, rng=1, workers=4)


def test_beta_is_fitted_unless_given():
    graph = shuffled_map(300, beta=2, mean_degree=10).graph
    found = qnet.embed(graph, rng=1)
    assert found.beta == pytest.approx(2, rel=0.15)
    assert not found.beta_capped
    assert found == qnet.embed(graph, found.beta, rng=1)
    assert found != qnet.embed(graph, found.beta, rng=2)


def test_a_network_above_the_range_is_mapped_at_its_top():
    found = qnet.embed(networkx.ring_of_cliques(12, 8), rng=1)
    assert (found.beta, found.beta_capped) == (10, True)


@pytest.mark.parametrize("graph", [networkx.grid_2d_graph(8, 8), qnet.Graph([(0, 1), (2, 3)])])
def test_a_network_with_no_geometry_needs_a_beta(graph):
    with pytest.raises(ValueError, match="give one"):
        qnet.embed(graph, rng=1)
    assert qnet.embed(graph, 0.5, rng=1).beta == 0.5


@pytest.mark.parametrize("beta", [-1, math.inf, math.nan, 101])
def test_a_bad_beta_is_refused(beta):
    with pytest.raises(ValueError, match="beta"):
        qnet.embed(networkx.cycle_graph(5), beta)


@pytest.mark.parametrize("n", [0, 3])
def test_a_graph_with_no_link_is_refused(n):
    with pytest.raises(ValueError, match="no link"):
        qnet.embed(qnet.Graph([], n), 2)


def test_a_ring_is_laid_round_the_circle():
    names = np.random.default_rng(1).permutation(300).tolist()
    ring = networkx.Graph(sorted(zip(names, np.roll(names, 1).tolist(), strict=True)))
    found = qnet.embed(networkx.power(ring, 3), 5, rng=1)
    places = np.argsort(names)[list(found.graph.labels)]
    assert matched(found, places * math.tau / 300)[0] > 0.99


def test_components_keep_apart_and_loose_nodes_are_uncertain():
    ring = true_map(300, beta=2.5, gamma=None, mean_degree=14).graph.to_networkx()
    band = networkx.power(networkx.path_graph(200), 5)
    loose = networkx.complete_graph(3), networkx.empty_graph(5)
    found = qnet.embed(networkx.disjoint_union_all([ring, band, *loose]), 2.5, rng=1)
    in_band = np.argsort(found.theta[:500]) >= 300
    assert np.count_nonzero(in_band != np.roll(in_band, 1)) == 2
    assert qnet.link_lengths(band, theta=found.theta[300:500]).max() < 10  # It was not cut in two.
    assert found.angular_spread[503:].min() > 1
    assert found.angular_spread[500:503].min() > 0.5
    assert np.median(found.angular_spread[:500]) < 0.2


@settings(max_examples=12, deadline=None)
@given(qnet.testing.graphs(min_links=1, labelled=True))
def test_any_small_graph_has_a_map_no_worse_than_one_without_geometry(graph):
    found = qnet.embed(graph, 2, rng=1, workers=1)
    assert found.graph == graph
    assert found.log_likelihood > -math.comb(graph.n, 2) * math.log(2) - 0.2 * graph.n


@pytest.mark.parametrize("beta", [0, 10])
@pytest.mark.parametrize("shape", [networkx.star_graph, networkx.path_graph])
def test_extreme_shapes_at_extreme_temperatures(shape, beta):
    found = qnet.embed(shape(120), beta, rng=1)
    assert -6 < found.log_likelihood / len(found.graph.edges) <= 0


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it needs POSIX signals")
def test_ctrl_c_stops_all_the_threads(monkeypatch):
    graph, sweep, begun = networkx.cycle_graph(500), Chain.sweep, []
    qnet.embed(graph, 2)

    def interrupted(*arguments, **options):
        begun.append(None)
        if len(begun) == 30:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        sweep(*arguments, **options)

    monkeypatch.setattr(Chain, "sweep", interrupted)
    threads = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        qnet.embed(graph, 2, workers=2)
    for thread in set(threading.enumerate()) - threads:
        thread.join()
    assert len(begun) < 150  # Of 227.


def test_the_spread_ignores_a_rotation_and_a_slow_drift():
    generator = np.random.default_rng(1)
    theta = generator.uniform(0, math.tau, 5000)
    noise = generator.normal(0, 0.02, (40, 5000))
    draws = theta + noise + 0.1 * np.sin(theta) + generator.uniform(0, math.tau, (40, 1))
    assert angular_spread(theta, draws).mean() == pytest.approx(0.02, rel=0.03)


def test_margins_hold_one_more_draw_as_often_as_they_claim_whatever_its_tails():
    generator, n = np.random.default_rng(1), 10_000
    theta = generator.uniform(0, math.tau, n)
    truth, *draws = (theta + 0.001 * generator.standard_cauchy((20, n))) % math.tau
    found = qnet.Embedding(qnet.Graph([], n), theta, np.ones(n), 2, 1, draws=draws)
    for level in 0.05, 0.5, 0.68, 0.95:
        inside = np.abs(local_offsets(theta, truth)) < found.angular_margin(level)
        assert inside.mean() == pytest.approx(level, abs=4 * math.sqrt(level * (1 - level) / n))
    with pytest.raises(ValueError, match="level"):
        found.angular_margin(0.99)
    with pytest.raises(ValueError, match="no posterior draws"):
        true_map(20).angular_margin()


def test_no_node_of_a_reversed_arc_has_a_spread_of_zero():
    theta = np.sort(np.random.default_rng(1).uniform(0, math.tau, 1000))
    draw = theta.copy()
    draw[300:600] = theta[300] + theta[599] - theta[300:600]
    assert angular_spread(theta, [draw])[350:550].min() > 0
