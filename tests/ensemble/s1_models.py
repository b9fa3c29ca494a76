"""Plain, slow models of the S¹ ensemble, which share no code with it."""

import itertools
import math

import numpy as np
import pytest
from scipy import integrate, special


def close(value, rel):
    """Compare by relative error alone, since many of the values are tiny."""
    return pytest.approx(value if np.ndim(value) else float(value), rel=rel, abs=0)


def probability(beta, x, scale):
    """Return p for arcs x and scales μ̂κκ′."""
    if beta == math.inf:
        return 1.0 * (x < scale)
    return special.expit(max(1, beta) * np.log(scale) - special.xlogy(beta, x))


def bernoulli_entropy(p):
    return special.entr(p) - special.xlog1py(1 - p, -p)


def angle_average(function, n, beta, scale):
    """Average a function of the log-odds against a link over x, by adaptive quadrature in ln x."""
    top, level = math.log(n / 2), max(1, beta) * math.log(scale)
    steps = [(level + shift) / beta for shift in (-30, -5, 0, 5, 30)] if beta else []
    edges = sorted({-50, top, *(step for step in steps if -50 < step < top)})
    return sum(
        integrate.quad(
            lambda t: math.exp(t - top) * function(beta * t - level),
            *panel,
            epsabs=1e-13 / n,
            epsrel=1e-11,
            limit=200,
        )[0]
        for panel in itertools.pairwise(edges)
    )


def power_law(n, mean, gamma, alpha, points):
    """Return Gauss-Legendre values and probabilities of a cut power law."""
    nodes, weights = np.polynomial.legendre.leggauss(points)
    kappa = n ** (alpha / 4 * (nodes + 1))
    weights = weights * kappa ** (1 - gamma)
    weights /= weights.sum()
    return kappa * mean / (kappa @ weights), weights


def on_circle(ensemble, kappa, turns):
    """Return p[i, j, :] at given fractions of the way round."""
    x = turns * ensemble.n
    scales = ensemble.mu_hat * np.outer(kappa, kappa)[..., None]
    return probability(ensemble.beta, np.minimum(x, ensemble.n - x), scales)


def fourier_triangles(ensemble, kappa, cells):
    """Return the mean link probabilities P[i, j] and triangle probabilities T[i, j, k]."""
    p = on_circle(ensemble, kappa, (np.arange(cells) + 0.5) / cells)
    # At x = 0, p has a cusp, so the nearest cells take their mean rather than their middle.
    near = on_circle(ensemble, kappa, (np.arange(16 * 32) + 0.5) / (32 * cells))
    p[..., :16] = p[..., :-17:-1] = near.reshape(*p.shape[:2], 16, 32).mean(axis=-1)
    waves = np.fft.rfft(p)[..., :-1] / cells
    waves = (waves * np.exp(-1j * np.pi * np.arange(cells // 2) / cells)).real
    means = waves[..., 0]
    sums = np.einsum("ijq,jkq,ikq->ijk", waves, waves, waves)
    return means, 2 * sums - np.einsum("ij,jk,ik->ijk", means, means, means)


def arcs(theta):
    """Return the matrix of arcs between nodes."""
    turns = np.abs(np.subtract.outer(theta, theta)) / math.tau % 1
    return len(theta) * np.minimum(turns, 1 - turns)


def pair_probabilities(ensemble, kappa=None, theta=None):
    """Return p for the pairs i < j, in the order of `np.triu_indices`."""
    kappa = ensemble.kappa if kappa is None else kappa
    upper = np.triu_indices(ensemble.n, 1)
    x = arcs(ensemble.theta if theta is None else theta)[upper]
    return probability(ensemble.beta, x, ensemble.mu_hat * np.outer(kappa, kappa)[upper])


def all_graphs(ensemble):
    """Return the adjacency matrix and the probability of every graph on placed nodes."""
    p = pair_probabilities(ensemble)
    present = np.array(list(itertools.product([0, 1], repeat=len(p))))
    matrices = np.zeros((len(present), ensemble.n, ensemble.n))
    matrices[:, *np.triu_indices(ensemble.n, 1)] = present
    return matrices + matrices.swapaxes(1, 2), np.where(present, p, 1 - p).prod(axis=1)
