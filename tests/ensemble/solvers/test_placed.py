import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, special

import qnet
from qnet import Graph, S1Ensemble
from qnet.ensemble._solvers import census, pairs
from qnet.testing import placed_ensembles
from tests.ensemble import s1_models as plain
from tests.ensemble.s1_models import close


def draw_graph(p, n, seed, **options):
    present = np.random.default_rng(seed).random(len(p)) < p
    return Graph(np.transpose(np.triu_indices(n, 1))[present], n, **options), present


def log_probability(p, present):
    return np.log(np.where(present, p, 1 - p)).sum()


@given(placed_ensembles())
def test_sums_over_these_very_pairs(ensemble):
    p, n = plain.pair_probabilities(ensemble), ensemble.n
    assert 2 * p.sum() / n == close(ensemble.mean_degree, 1e-7)
    assert ensemble.entropy() == pytest.approx(plain.bernoulli_entropy(p).sum(), abs=1e-6)
    matrix = ensemble.probability_matrix()
    assert matrix[np.triu_indices(n, 1)] == pytest.approx(p, abs=1e-7)
    assert ensemble.expected_degree() == pytest.approx(matrix.sum(axis=0))
    x = plain.arcs(ensemble.theta)[np.triu_indices(n, 1)]
    shares = [p[x <= length].sum() / p.sum() for length in 1.000001 * x]
    assert ensemble.link_length_cdf(1.000001 * x) == pytest.approx(shares, abs=1e-7)


@given(placed_ensembles(max_nodes=5, beta=st.sampled_from([0, 0.4, 1, 2.5, math.inf])), st.data())
def test_agrees_with_an_enumeration_of_all_graphs(ensemble, data):
    matrices, chances = plain.all_graphs(ensemble)
    assert ensemble.entropy() == pytest.approx(special.entr(chances).sum(), abs=1e-8)
    index = data.draw(st.integers(0, len(chances) - 1) | st.just(chances.argmax()))
    graph = Graph(np.argwhere(np.triu(matrices[index])), ensemble.n)
    assert math.exp(ensemble.log_likelihood(graph)) == pytest.approx(
        chances[index], rel=1e-6, abs=1e-14
    )
    assert math.exp(-ensemble.log_partition()) == pytest.approx(chances[0], rel=1e-6, abs=1e-14)
    degrees = matrices.sum(axis=2)
    closed = np.einsum("gij,gjk,gki->gi", matrices, matrices, matrices)
    closed, linked = (
        chances @ (closed / np.maximum(degrees**2 - degrees, 1)),
        chances @ (degrees > 1),
    )
    assert ensemble.local_clustering() * linked == pytest.approx(closed, abs=1e-8)
    assert ensemble.clustering() * linked.sum() == pytest.approx(closed.sum(), abs=1e-8)


@settings(max_examples=10)
@given(placed_ensembles(max_nodes=4, beta=st.floats(0.1, 5)))
def test_the_trace_in_fock_space_is_the_partition_function(ensemble):
    modes, hamiltonian = ensemble.link_modes(), ensemble.hamiltonian()
    number = sum(qnet.number(mode) for mode in modes)
    grand = (hamiltonian - ensemble.chemical_potential * number).to_sparse(modes).toarray()
    density = linalg.expm(-ensemble.beta * grand)
    assert math.log(np.trace(density)) == pytest.approx(ensemble.log_partition(), abs=1e-9)
    energy = np.trace(hamiltonian.to_sparse(modes) @ density) / np.trace(density)
    assert energy == pytest.approx(ensemble.energy(), abs=1e-8)


LAYOUTS = {
    "uniform": lambda g, n: g.uniform(0, math.tau, n),
    "across the seam": lambda g, n: g.normal(0, 1e-3, n),
    "nested": lambda g, n: g.integers(5, size=n) + 10 ** g.uniform(-7, 0, n),
    "one knot": lambda g, n: np.append(g.uniform(0, math.tau, n - 60), 1 + 1e-9 * g.random(60)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("beta", [0, 0.8, 1.5, 30, math.inf])
def test_the_walk_through_many_nodes_agrees_with_exact_sums(beta, layout, monkeypatch):
    n, generator = 700, np.random.default_rng(4)
    kappa, theta = 1 + generator.pareto(1.5, n), LAYOUTS[layout](generator, n)

    def results():
        ensemble = S1Ensemble.from_hidden(kappa, theta, beta=beta, mean_degree=10)
        graph, _ = draw_graph(plain.pair_probabilities(ensemble), n, 5)
        totals = ensemble.log_partition(), ensemble.entropy(), ensemble.log_likelihood(graph)
        return [ensemble.mu_hat, *totals, ensemble.heat_capacity()], ensemble.link_length_cdf(x)

    x = np.geomspace(1e-6, 300, 20)
    exact, shares = results()
    monkeypatch.setattr(pairs, "MAX_EXACT", 10)
    monkeypatch.setattr(census, "_SAMPLES", 2e5)  # So that most pairs are skipped at this small n.
    walked, walked_shares = results()
    assert walked == close(exact, 1e-3)
    assert walked_shares == pytest.approx(shares, abs=2e-3)


@pytest.mark.parametrize("limit", [2000, 2])
def test_nodes_at_one_angle_always_link(limit, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_EXACT", limit)
    ensemble = S1Ensemble.from_hidden([2, 2, 3, 1, 2], [0, math.tau, 1, 2, 4], beta=1.5)
    p = plain.pair_probabilities(ensemble)
    assert (p[0], p.sum()) == pytest.approx((1, 5))
    assert (ensemble.log_partition(), ensemble.energy()) == (math.inf, -math.inf)
    assert ensemble.entropy() == pytest.approx(plain.bernoulli_entropy(p).sum())
    graph, present = draw_graph(p, 5, 1)
    assert ensemble.log_likelihood(graph) == pytest.approx(log_probability(p, present))
    assert ensemble.log_likelihood(Graph(graph.edges[1:], 5)) == -math.inf
    with pytest.raises(ValueError, match="one angle"):
        S1Ensemble.from_hidden([2] * 5, [1] * 5, beta=1.5).entropy()
    assert S1Ensemble.from_hidden([2] * 5, [1] * 5, beta=0).entropy() == pytest.approx(
        10 * math.log(2)
    )


def test_a_ring_at_zero_temperature_fills_whole_shells():
    theta = np.arange(50) * math.tau / 50
    ring = S1Ensemble.from_hidden([4] * 50, theta, beta=math.inf)
    assert ring.expected_degree().tolist() == [4] * 50
    assert ring.clustering() == pytest.approx(0.5)
    with pytest.raises(ValueError, match="same energy"):
        S1Ensemble.from_hidden([5] * 50, theta, beta=math.inf).entropy()


@pytest.mark.parametrize("limit", [2000, 2])
def test_log_likelihood_reads_what_is_not_fixed_from_the_graph(limit, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_EXACT", limit)
    generator = np.random.default_rng(6)
    data = {"kappa": generator.uniform(2, 9, 30), "theta": generator.uniform(0, 6, 30)}
    ensemble = S1Ensemble(n=30, beta=0.8, mean_degree=5, gamma=2.5)
    p = plain.pair_probabilities(ensemble, **data)
    graph, present = draw_graph(p, 30, 7, node_data=data)
    assert ensemble.log_likelihood(graph) == pytest.approx(log_probability(p, present))
    with pytest.raises(ValueError, match="node_data"):
        ensemble.log_likelihood(Graph(graph.edges, 30))
    with pytest.raises(ValueError, match="30 nodes"):
        ensemble.log_likelihood(Graph(graph.edges, 31))


def test_log_likelihood_matches_nodes_by_label():
    kappa, theta = {"a": 1, "b": 2, "c": 3, "d": 2}, {"d": 5, "c": 2, "b": 1, "a": 0}
    data = {"theta": [2, 0, 5, 1]}
    shuffled = Graph([(1, 3), (0, 2)], labels="cadb", node_data=data)
    ordered = Graph([(0, 1), (2, 3)], node_data={"theta": [0, 1, 2, 5]})
    for angles in (None, theta):
        ensemble = S1Ensemble.from_hidden(kappa, angles, beta=2)
        assert ensemble.log_likelihood(shuffled) == pytest.approx(ensemble.log_likelihood(ordered))
    with pytest.raises(ValueError, match="labels"):
        ensemble.log_likelihood(Graph([(0, 1)], labels="wxyz"))


def test_what_costs_too_much_is_refused():
    ensemble = S1Ensemble.from_hidden(np.full(200_000, 5), np.linspace(0, 6, 200_000), beta=2)
    for method in (ensemble.clustering, ensemble.hamiltonian, ensemble.expected_degree):
        with pytest.raises(ValueError, match="n <= "):
            method()


def test_the_sampled_clustering_scatters_about_the_sum_by_its_error():
    generator = np.random.default_rng(1)
    kappa, theta = 1 + generator.pareto(1.5, 150), generator.vonmises(0, 2, 150)
    ensemble = S1Ensemble.from_hidden(kappa, theta, beta=1.8, mean_degree=3)
    values, errors = np.transpose(
        [ensemble.estimate_clustering(30, rng=seed, workers=1) for seed in range(40)]
    )
    scores = (values - ensemble.clustering()) / errors
    assert abs(scores.mean()) < 0.5
    assert 0.7 < scores.std() < 1.4
    assert ensemble.estimate_clustering(30, rng=0, workers=2) == (values[0], errors[0])
    with pytest.raises(ValueError, match="has a triangle"):
        ensemble.replace(mean_degree=0.001).estimate_clustering(10, rng=1)


def test_too_many_nodes_for_the_sum_are_sent_to_the_estimate():
    theta = np.random.default_rng(1).uniform(0, math.tau, 6000)
    ensemble = S1Ensemble.from_hidden(np.full(6000, 10), theta, beta=2)
    with pytest.raises(ValueError, match="estimate_clustering"):
        ensemble.clustering()
    assert ensemble.estimate_clustering(10, rng=1)[0] == pytest.approx(1 / 3, abs=0.01)
