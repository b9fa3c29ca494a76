"""The fast sums against exact ones, and the sampler against quadrature."""

import itertools
import math

import numpy as np
import pytest
from scipy.stats import t as student

import qnet
from qnet._numerics.compile import kernel
from qnet.ensemble.embedding._fit import terms
from qnet.ensemble.embedding._fit.chain import Chain
from qnet.ensemble.embedding._fit.prior import Prior
from qnet.ensemble.embedding._fit.rings import VECTOR, Moved, build_rings, list_others
from qnet.ensemble.inference.degrees import Rates

from .plain_maps import true_map


def chain_at(placed):
    strengths = placed.kappa * math.sqrt(placed.mu_hat)
    links, generator = placed.graph.to_scipy(), np.random.default_rng(1)
    return Chain(links, placed.theta, strengths, placed.beta, generator)


def connected_map(n, **options):
    whole = true_map(n, **options)
    graph = qnet.giant_component(whole.graph)
    theta, kappa = graph.node_data["theta"], graph.node_data["kappa"]
    mu_hat = whole.mu_hat * (graph.n / n) ** min(1, whole.beta)
    return qnet.Embedding(graph, theta, kappa, whole.beta, mu_hat)


def log_odds(placed, angles, other_angles, products, beta=None):
    beta = placed.beta if beta is None else beta
    arcs = placed.graph.n / math.tau * qnet.angular_separation(angles, other_angles)
    with np.errstate(divide="ignore"):
        return max(1, beta) * np.log(placed.mu_hat * products) - beta * np.log(arcs)


@kernel
def fast_sums(rings, law, angle, detail, others):
    size = list_others(rings, Moved(rings.angles, rings.strengths), angle, detail, others, 0)
    return terms.absence_cost(law, angle, others, size), others.counts[:size].sum(), size


@pytest.mark.parametrize("beta", [0.5, 1.2, 3, 10])
def test_the_grouped_sum_follows_the_exact_one(beta):
    placed = true_map(20_000, beta=beta, mean_degree=10)
    n, power, root_mu = placed.graph.n, max(1, beta), math.sqrt(placed.mu_hat)
    rings = build_rings(terms.to_ticks(placed.theta), placed.kappa * root_mu)
    kinds = np.uint32, np.float32, np.float32
    others = terms.Others(*(np.empty(n + VECTOR, kind) for kind in kinds))
    angles = np.random.default_rng(1).uniform(0, math.tau, 20)
    for kappa, detail in (4, 2), (25, 5), (400, 20), (25, n):
        offset = power * math.log2(kappa * root_mu) + beta * math.log2(terms.TICKS_PER_TURN / n)
        law = terms.Law(*np.float32([beta, power, offset]))
        errors = []
        for angle, ticks in zip(angles, terms.to_ticks(angles), strict=True):
            (cost, links), counted, size = fast_sums(rings, law, ticks, detail, others)
            odds = log_odds(placed, angle, placed.theta, kappa * placed.kappa)
            exact = np.logaddexp(0, odds).sum(), np.exp(-np.logaddexp(0, -odds)).sum()
            errors.append(np.array([cost * math.log(2), links]) / exact - 1)
            assert counted == n
            assert size < 200 * detail
        # With every node single, only rounding is left.
        assert np.abs(errors).max() < (1e-3 if detail == n else 0.06)
        assert np.abs(np.mean(errors, axis=0)).max() < 0.02


def test_expected_degrees_are_exact_sums_on_a_few_nodes():
    graph = qnet.Graph([(0, 1), (1, 2), (2, 3), (3, 4), (1, 3)])
    placed = qnet.Embedding(graph, [0.1, 6.2, 2, 2.5, 4], [1, 3, 2.5, 30, 0.2], 1.7, 0.2)
    chain = chain_at(placed)
    chain.sweep(1, proposals=0)
    pairs = [[(node, other) for other in range(5) if other != node] for node in range(5)]
    exact = [placed.link_probability(own).sum() for own in pairs]
    assert chain.expected_degrees() == pytest.approx(exact, rel=1e-4)


PAIRS = np.array(list(itertools.combinations(range(4), 2)))


def statistics(angles):
    """Return two harmonics of the angle between each pair, along the last axis."""
    turns = angles[..., PAIRS[:, 0]] - angles[..., PAIRS[:, 1]]
    return np.concatenate([np.cos(turns), np.cos(2 * turns)], axis=-1)


def likelihoods(placed, beta, points=48):
    """Return a grid of the four angles, and the likelihood at each point."""
    # Each angle has a grid of its own, so that no two coincide.
    axes = [(np.arange(points) + shift / 4) * math.tau / points for shift in (1, 2, 3)]
    angles = np.stack(np.meshgrid([0.0], *axes), axis=-1).reshape(-1, 4)
    first, second = PAIRS.T
    products = placed.kappa[first] * placed.kappa[second]
    odds = log_odds(placed, angles[:, first], angles[:, second], products, beta)
    signs = 1 - 2 * placed.graph.to_scipy().toarray()[first, second]
    return angles, np.exp(-np.logaddexp(0, signs * odds).sum(axis=1))


def by_quadrature(placed, beta):
    angles, weights = likelihoods(placed, beta)
    return weights @ statistics(angles) / weights.sum()


@pytest.mark.parametrize("beta", [0.7, 2.5])
def test_the_sampler_draws_the_posterior(beta):
    graph = qnet.Graph([(0, 1), (1, 2), (0, 2), (2, 3)])
    placed = qnet.Embedding(graph, [0, 1, 2, 3], [1, 1.5, 3, 0.7], beta, 0.3)
    chain, draws = chain_at(placed), []
    for sweep in range(6100):
        chain.sweep(1, proposals=3, tune=sweep < 100)
        draws.append(chain.angles())
    batches = statistics(np.array(draws[100:])).reshape(60, 100, -1).mean(axis=1)
    means, errors = batches.mean(axis=0), batches.std(axis=0, ddof=1) / math.sqrt(len(batches))
    assert np.abs((means - by_quadrature(placed, beta)) / errors).max() < 4
    assert np.abs((means - by_quadrature(placed, 1.4 * beta)) / errors).max() > 5


def test_the_sampler_draws_hidden_degrees_under_their_prior():
    """With two values of κ, the 16 ways to give them to four nodes can all be integrated."""
    graph, beta = qnet.Graph([(0, 1), (1, 2), (0, 2), (2, 3)]), 2.5
    law = Rates(np.array([1.0, 2.5]), np.array([3, 1]))
    prior, choices = Prior(law, graph.degrees, beta), list(itertools.product(range(2), repeat=4))
    weights = law.counts * np.exp((prior.seen - 1) * law.values)
    chances = []
    for choice in map(list, choices):
        placed = qnet.Embedding(graph, [0, 1, 2, 3], prior.strengths[choice], beta, 1)
        chances.append(weights[choice].prod() * likelihoods(placed, beta, points=24)[1].sum())
    chain, highs = chain_at(placed), []
    for _ in range(4000):
        chain.sweep(1, 3, prior)
        highs.append(chain.strengths == prior.strengths[1])
    batches = np.reshape(highs, (40, 100, 4)).mean(axis=1)
    errors = batches.std(axis=0, ddof=1) / math.sqrt(len(batches))
    assert errors.max() < 0.02
    assert (np.abs(batches.mean(axis=0) - np.average(choices, 0, chances)) < 4 * errors).all()


@pytest.mark.parametrize("beta", [0.8, 2.5])
def test_the_true_map_is_a_typical_draw_of_a_large_chain(beta):
    """It is itself a posterior draw, so groups and arcs must not make the likelihood drift."""
    placed = connected_map(4200, beta=beta, mean_degree=14)
    chain, values = chain_at(placed), []
    for _ in range(8):
        for _ in range(8):
            chain.sweep(1, proposals=3)
        drawn = qnet.Embedding(placed.graph, chain.angles(), placed.kappa, beta, placed.mu_hat)
        values.append(drawn.log_likelihood)
    assert np.mean(qnet.angular_separation(drawn.theta, placed.theta) > 1e-6) > 0.95
    limit = student.isf(0.001, len(values) - 1) * np.std(values, ddof=1)
    # Climbing would gain at least n/2.
    assert abs(np.mean(values) - placed.log_likelihood) < limit < placed.graph.n / 4
