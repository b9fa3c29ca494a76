import math

import numpy as np

import qnet
from sweep_cases import Call, case

DRAWS = 19
QUESTIONS = (
    "x.log_likelihood",
    "x.predict_links()",
    "x.link_scores(x.graph.edges)",
    "x.greedy_routing(rng=1).stretch",
)


def sampled(n, beta=2, gamma=None):
    return qnet.S1Ensemble(n=n, beta=beta, gamma=gamma, mean_degree=10).sample(rng=1)


def with_draws(graph, beta):
    """Return a graph's true map, with noise for draws, which is quicker to make than a fit."""
    theta, kappa = graph.node_data["theta"], graph.node_data["kappa"]
    noise = np.random.default_rng(1).normal(0, 10 / graph.n, (DRAWS, graph.n))
    mu_hat = qnet.S1Ensemble(n=graph.n, beta=beta, mean_degree=10).mu_hat
    return qnet.Embedding(graph, theta, kappa, beta, mu_hat, draws=(theta + noise) % math.tau)


@case(300, Call("qnet.embed(x, rng=1)", huge=1_000_000), "qnet.embed(x, 0, rng=1)")
def graph_with_hubs(n):
    return sampled(n, gamma=2.1)


@case(300, "qnet.embed(x, 100, rng=1)")
def cold_graph_in_pieces(n):
    return sampled(n, beta=100)


@case(300, "qnet.embed(x, 2, rng=1).predict_links()")
def star(n):
    return qnet.Graph([(0, leaf) for leaf in range(1, n)])


@case(
    3000,
    *(Call(code, huge=1_000_000) for code in QUESTIONS),
    Call("x.angular_margin()", huge=1_000_000),
    "x.node_table()",
    "x.ensemble",
    "x.link_probability(x.graph.edges)",
    "x.link_table(x.indices(x.graph.edges[:n]))",
    "qnet.Embedding(x.graph, x.theta, x.kappa, x.beta, x.mu_hat, draws=x.draws)",
    "qnet.write_embedding(x, 'map.csv')",
    "qnet.write_embedding(x, 'map.graphml')",
    "qnet.write_embedding(x, 'map.inf_coord'), qnet.read_embedding('map.inf_coord', x.graph)",
)
def map_with_hubs(n):
    return with_draws(sampled(n, gamma=2.1), 2)


@case(3000, *QUESTIONS[:3])
def map_at_beta_0(n):
    return with_draws(sampled(n, beta=0), 0)


@case(
    3000,
    *QUESTIONS[:3],
    Call("x.greedy_routing(1000, rng=1).success_rate", huge=1_000_000),
)
def cold_map_without_hubs(n):
    return with_draws(qnet.S1Ensemble(n=n, beta=100, mean_degree=20).sample(rng=1), 100)


@case(150, Call("x.check()", huge=300_000), "x.calibration()")
def small_map_with_hubs(n):
    return with_draws(sampled(n, gamma=2.1), 2)
