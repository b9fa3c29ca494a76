import itertools
import math
from collections import Counter
from unittest import mock

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import qnet
from qnet.ensemble._sampling import draw as sampling
from qnet.ensemble._sampling import walkers as _walkers
from qnet.ensemble._solvers.base import Solver
from tests.laws import chi_square_p

BETAS = [0, 0.5, 1, 1.1, 2, 50, math.inf]


def plain_probabilities(theta, kappa, beta, mu_hat):
    """The definition of the model, for every pair."""
    apart = np.abs(theta[:, None] - theta)
    arcs = len(theta) / math.tau * np.minimum(apart, math.tau - apart)
    reach = mu_hat * np.outer(kappa, kappa)
    if beta == math.inf:
        return np.triu(arcs < reach, 1).astype(float)
    return np.triu(special.expit(max(1, beta) * np.log(reach) - special.xlogy(beta, arcs)), 1)


def pair_counts(samples):
    """Count each pair's links. A loop or a repeated link is refused on the way."""
    total = 0
    for graph in samples:
        graph._check_simple()
        low, high = np.sort(graph.edges).T
        total = total + np.bincount(low * graph.n + high, minlength=graph.n**2)
    return total.reshape(graph.n, graph.n)


def awkward_nodes(equal):
    """Hubs, very light nodes, a tight cluster, the seam, and equal and opposite angles."""
    generator = np.random.default_rng(1)
    special_angles = [0, math.pi, 1e-9, math.tau - 1e-9, 1, 1, 0.5, 0.5 + math.pi]
    theta = np.r_[special_angles, generator.uniform(0, math.tau, 42), generator.normal(4, 0.01, 10)]
    kappa = np.r_[90, 3, 3, 40, 25, 1e-3, 1e-7, 2 * (1 + generator.pareto(1.5, 53))]
    return np.ones(60) if equal else kappa, theta


def pair_law_p_value(counts, chances, draws):
    """Test each pair, and the totals of classes of pairs, which see a small common bias."""
    tails = np.minimum(
        stats.binom.cdf(counts, draws, chances), stats.binom.sf(counts - 1, draws, chances)
    )
    p_values = [2 * tails.min() * tails.size]
    for members in np.array_split(np.argsort(chances), 8):
        variance = draws * chances[members] @ (1 - chances[members])
        if variance > 25:
            excess = (counts - draws * chances)[members].sum()
            p_values.append(16 * stats.norm.sf(abs(excess) / variance**0.5))
    return min(p_values)


@pytest.mark.parametrize("equal", [False, True])
@pytest.mark.parametrize("beta", BETAS)
@pytest.mark.parametrize("draws", [1200, pytest.param(10_000, marks=pytest.mark.long)])
def test_every_pair_links_with_its_probability(draws, beta, equal):
    kappa, theta = awkward_nodes(equal)
    ensemble = qnet.S1Ensemble.from_hidden(kappa, theta, beta=beta, mean_degree=6)
    generator, pairs = np.random.default_rng(2), np.triu_indices(60, 1)
    counts = pair_counts(ensemble.sample(rng=generator) for _ in range(draws))[pairs]
    right, wrong = (
        plain_probabilities(theta, kappa, beta, ensemble.mu_hat * factor)[pairs]
        for factor in (1, 1.03)
    )
    assert pair_law_p_value(counts, right, draws) > 1e-3
    assert pair_law_p_value(counts, wrong, draws) < 1e-3


@pytest.mark.parametrize("beta", [0.5, 2])
def test_links_are_independent(beta):
    kappa, theta = np.array([1, 1.5, 3, 9]), np.array([0.1, 2, 2.9, 5])
    ensemble = qnet.S1Ensemble.from_hidden(kappa, theta, beta=beta, mean_degree=1.5)
    chances = plain_probabilities(theta, kappa, beta, ensemble.mu_hat)[np.triu_indices(4, 1)]
    law = {
        pattern: np.where(pattern, chances, 1 - chances).prod()
        for pattern in itertools.product((0, 1), repeat=6)
    }
    generator = np.random.default_rng(1)
    samples = (pair_counts([ensemble.sample(rng=generator)]) for _ in range(4000))
    assert chi_square_p(Counter(tuple(s[np.triu_indices(4, 1)]) for s in samples), law) > 1e-3


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(sampling, "_BLOCK_LINKS", 300)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("gamma", [None, 2, 2.5])
def test_at_zero_temperature_the_coordinates_rebuild_the_links(gamma):
    ensemble = qnet.S1Ensemble(n=1000, beta=math.inf, mean_degree=10, gamma=gamma)
    for seed in range(4):
        graph = ensemble.sample(rng=seed)
        theta, kappa = graph.node_data["theta"], graph.node_data["kappa"]
        expected = plain_probabilities(theta, kappa, math.inf, ensemble.mu_hat)
        assert (pair_counts([graph]) == expected).all()


@given(st.data(), st.sampled_from([2, 3, 8, 16, 32]), st.booleans())
def test_zero_temperature_with_ties_and_any_hidden_degrees(data, n, placed):
    def integers(low, high):
        return np.array(data.draw(st.lists(st.integers(low, high), min_size=n, max_size=n)))

    kappa = 2.0 ** (integers(-2, 2) * data.draw(st.sampled_from([0, 1, 20])))
    theta = integers(0, 31) * math.tau / 32 if placed else None
    # A fixed μ̂, which no mean degree would give, puts many pairs exactly at the threshold.
    ensemble = qnet.S1Ensemble.from_hidden(kappa, theta, beta=math.inf, mean_degree=0.5)
    with mock.patch.object(Solver, "mu_hat", 1.0):
        graph = ensemble.sample(rng=1)
    assert (graph.node_data["kappa"] == kappa).all()
    assert not placed or (graph.node_data["theta"] == theta).all()
    first, second = np.triu_indices(n, 1)
    arcs = n / math.tau * qnet.angular_separation(*graph.node_data["theta"][[first, second],])
    assert (pair_counts([graph])[first, second] == (arcs < kappa[first] * kappa[second])).all()


def assert_mean(values, expected):
    assert abs(np.mean(values) - expected) < 4 * stats.sem(values)


@pytest.mark.parametrize("gamma", [None, 2.5])
@pytest.mark.parametrize("beta", [0, 0.5, 0.99, 1, 1.01, 2, 200, math.inf])
@pytest.mark.parametrize("samples", [100, pytest.param(2000, marks=pytest.mark.long)])
def test_mean_degree_and_clustering_match_the_theory(samples, beta, gamma):
    ensemble = qnet.S1Ensemble(n=1000, beta=beta, mean_degree=10, gamma=gamma)
    graphs = [ensemble.sample(rng=seed) for seed in range(samples)]
    assert_mean([graph.degrees.mean() for graph in graphs], 10)
    assert_mean([qnet.mean_clustering(graph) for graph in graphs], ensemble.clustering())


@pytest.mark.long
@pytest.mark.parametrize(
    ("beta", "clustering"), [(0.8, 0.0019201742), (1.1, 0.038436658), (5, 0.64912225)]
)
def test_large_samples_match_independent_quadrature(beta, clustering):
    ensemble = qnet.S1Ensemble(n=10**5, beta=beta, mean_degree=10)
    graphs = [ensemble.sample(rng=seed) for seed in range(60)]
    assert_mean([graph.degrees.mean() for graph in graphs], 10)
    assert_mean([qnet.mean_clustering(graph) for graph in graphs], clustering)


@pytest.mark.parametrize("beta", [0, 0.7, 1.5])
def test_link_lengths_follow_their_law_out_to_the_far_side(beta):
    ensemble = qnet.S1Ensemble(n=10**5, beta=beta, mean_degree=4)
    bounds = np.geomspace(0.1, 5e4, 20)
    counts = np.histogram(qnet.link_lengths(ensemble.sample(rng=1)), np.append(0, bounds))[0]
    law = np.diff(ensemble.link_length_cdf(bounds), prepend=0)
    assert chi_square_p(dict(enumerate(counts)), dict(enumerate(law))) > 1e-3


def test_drawn_angles_are_independent_and_uniform():
    generator = np.random.default_rng(1)
    anonymous = qnet.S1Ensemble(n=3, beta=2, mean_degree=1)
    named = qnet.S1Ensemble.from_hidden([1, 2, 3], beta=2, mean_degree=1)
    ascending, own = (
        np.array([ensemble.sample(rng=generator).node_data["theta"] for _ in range(1000)])
        / math.tau
        for ensemble in (anonymous, named)
    )
    for node in range(3):
        assert stats.kstest(ascending[:, node], stats.beta(node + 1, 3 - node).cdf).pvalue > 1e-3
        assert stats.kstest(own[:, node], "uniform").pvalue > 1e-3
    assert stats.kstest((own[:, 0] - own[:, 1]) % 1, "uniform").pvalue > 1e-3


def test_given_hidden_degrees_with_text_labels():
    kappa = {f"node {index}": 2.0 + 8 * (index % 2) for index in range(500)}
    ensemble = qnet.S1Ensemble.from_hidden(kappa, beta=1.5, mean_degree=9)
    graphs = [ensemble.sample(rng=seed) for seed in range(100)]
    assert graphs[0].labels == tuple(kappa)
    assert_mean([graph.degrees.mean() for graph in graphs], 9)
    assert_mean([graph.degrees[1::2].mean() for graph in graphs], ensemble.expected_degree()[1])


@pytest.mark.parametrize("gamma", [None, 2.5])
def test_one_seed_gives_one_graph_whatever_the_workers(gamma):
    ensemble = qnet.S1Ensemble(n=150_000, beta=1.5, mean_degree=6, gamma=gamma)
    one, three = (ensemble.sample(rng=7, workers=workers) for workers in (1, 3))
    assert one == three
    assert (one.edges == three.edges).all()
    assert one != ensemble.sample(rng=8)


def test_a_sample_may_outgrow_the_space_set_aside(small_blocks):
    ensemble = qnet.S1Ensemble(
        n=600, beta=math.inf, mean_degree=5, hidden_degrees={1: 0.999, 1e4: 0.001}
    )
    graph = max((ensemble.sample(rng=seed) for seed in range(30)), key=lambda g: len(g.edges))
    assert graph.degrees.mean() > 6
    theta, kappa = graph.node_data["theta"], graph.node_data["kappa"]
    assert (
        pair_counts([graph]) == plain_probabilities(theta, kappa, math.inf, ensemble.mu_hat)
    ).all()


def test_neighbours_across_the_seam_are_not_at_distance_zero():
    theta = [1e-9, math.tau - 1e-9, 2, 2 + 1e-9]
    assert qnet.angular_separation(*theta[:2]) == pytest.approx(2e-9, rel=1e-6)
    ensemble = qnet.S1Ensemble.from_hidden([1] * 4, theta, beta=math.inf, mean_degree=0.5)
    assert np.sort(ensemble.sample(rng=1).edges).tolist() == [[2, 3]]
    ensemble = qnet.S1Ensemble.from_hidden([1] * 4, theta, beta=math.inf, mean_degree=1)
    assert sorted(np.sort(ensemble.sample(rng=1).edges).tolist()) == [[0, 1], [2, 3]]


def test_vector_log_and_exp_match_numpy_to_rounding():
    generator = np.random.default_rng(1)
    x = np.r_[generator.uniform(-690, 690, 10**5), generator.normal(size=10**5), 0, 1e-15, -1e-15]
    values = x.copy()
    _walkers.exp_in_place(values, 1.0)
    np.testing.assert_allclose(values, np.exp(x), rtol=6e-16)
    expected = np.log(values)
    _walkers.log_in_place(values)
    np.testing.assert_allclose(values, expected, rtol=6e-16)


@pytest.mark.parametrize("beta", [1.0001, 2.5, 50, 1e9, 1e300])
def test_the_rough_power_is_a_close_upper_bound(beta):
    generator = np.random.default_rng(1)
    logs = np.r_[generator.uniform(-600, 600, 2000) / beta, generator.normal(size=2000), 0]
    bases = np.r_[np.exp(logs), 2.0 ** np.arange(-20, 20), np.nextafter(1, [0, 2])]
    bounds = np.log(_power_bounds(bases.copy(), -beta))
    exact = np.clip(-beta * np.log(bases), -690, 689)  # The range of the exact odds.
    assert (bounds >= exact).all()
    assert (bounds <= exact + 0.014 * beta + np.where(abs(exact) >= 689, 1, 0.008)).all()


@numba.njit
def _power_bounds(bases, exponent):
    for index in range(len(bases)):
        bases[index] = _walkers.power_bound(bases[index], exponent)
    return bases


@pytest.mark.parametrize(
    ("n", "options", "message"),
    [
        (math.inf, {}, "n must be at most"),
        (10**12, {}, "n must be at most"),
        (2 * 10**9, {}, "n = 2000000000.*memory"),
        (10**4, {"workers": 0}, "workers"),
        (10**4, {"rng": -1}, "rng"),
    ],
)
def test_bad_requests_are_named(n, options, message):
    with pytest.raises(ValueError, match=message):
        qnet.S1Ensemble(n=n, beta=2, mean_degree=1000).sample(**options)


def test_the_smallest_and_sparsest_graphs():
    pair = qnet.S1Ensemble(n=2, beta=1, mean_degree=0.3)
    assert_mean([len(pair.sample(rng=seed).edges) for seed in range(1000)], 0.3)
    assert qnet.S1Ensemble(n=100, beta=2, mean_degree=1e-12).sample(rng=1).edges.shape == (0, 2)
