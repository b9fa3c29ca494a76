import functools

import matplotlib
import numpy as np

import qnet
from sweep_cases import Call, case
from sweep_cases.study import curves

matplotlib.use("Agg")


def drawn(ax):
    ax.figure.canvas.draw()
    matplotlib.pyplot.close(ax.figure)


def plot(code, **options):
    return Call(f"drawn(qnet.plot.{code})", **options)


OF_A_HISTORY = (
    plot("network(x, max_nodes=min(n, 50_000))", huge=50_000),
    plot("degree_distribution(x)"),
    plot("clustering_by_degree(x, log_bins=5)"),
    plot("curvature_distribution(x)"),
)


@case(1000, *OF_A_HISTORY, plot("occupations(x)"), plot("spectral_fit(qnet.spectral_dimension(x))"))
def history(n):
    return qnet.FermiDiracNetwork(beta=0.05).grow(n, rng=1)


@case(1000, *OF_A_HISTORY)
def history_at_infinite_beta(n):
    return qnet.BoseEinsteinNetwork(beta=np.inf).grow(n, rng=1)


def sampled(n, beta, gamma):
    ensemble = qnet.S1Ensemble(n=n, beta=beta, mean_degree=8, gamma=gamma)
    return ensemble.sample(rng=1), ensemble


@case(
    1000, plot("on_circle(x, max_links=n)"), plot("hyperbolic_disc(x, max_links=n)"), huge=100_000
)
def hot_graph(n):
    return sampled(n, 0, None)[0]


@case(
    1000,
    plot("hyperbolic_disc(x)", huge=1_000_000),
    plot("on_circle(x, color='degree', labels=n // 100)"),
    plot("calibration(x)"),
)
def map_with_hubs(n):
    graph, ensemble = sampled(n, 2, 2.2)
    return qnet.Embedding(graph, **graph.node_data, beta=2, mu_hat=ensemble.mu_hat)


@case(100, plot("beta_fit(x)"), plot("model_check(x)"))
@functools.cache
def fit(n):
    return qnet.infer_beta(sampled(n, 2, 2.5)[0], rng=1)


@case(
    10,
    plot("means(x, 'beta', theory=lambda beta, n: beta / n)"),
    plot("means(x, 'n')"),
    plot("exponents(qnet.fit_exponent(x))"),
    plot("collapsed(qnet.collapse(x, critical=1, nu=4, eta_over_nu=0.6))"),
)
def scan(n):
    return curves(points=n)
