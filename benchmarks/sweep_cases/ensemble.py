import math
from dataclasses import replace

import numpy as np
import sympy
from scipy import stats

import qnet
from qnet.ensemble import symbolic  # noqa: F401  The calls name it.
from sweep_cases import Call, case

ARCS = np.geomspace(0.1, 100, 50)
KAPPAS = np.geomspace(5, 500, 50)
LAW = stats.lognorm(1, scale=5)
SIZES = {"n": sympy.Symbol("N", positive=True), "mean_degree": 10}
STATES = {
    "equal κ": {"beta": 2},
    "hubs": {"beta": 2, "gamma": 2.1},
    "hubs at β = 0": {"beta": 0, "gamma": 2.1},
    "hubs at β = 200": {"beta": 200, "gamma": 2.1},
    "hubs at β = ∞": {"beta": math.inf, "gamma": 2.1},
}
TOTALS = (
    "x.mu_hat, x.limiting_mu_hat, x.chemical_potential, x.expected_links(), x.link_variance(), "
    "x.log_partition(), x.grand_potential(), x.energy(), x.entropy_per_link(), x.heat_capacity()"
)


def for_each_state(build, size, *calls, states=STATES, **options):
    """Register `build` at each temperature, with and without hubs. Ctrl-C is tried with hubs."""
    quick = [replace(call, huge=0) if isinstance(call, Call) else call for call in calls]
    for name in states:

        def at_state(n, name=name):
            return build(n, **STATES[name])

        at_state.__name__ = f"{build.__name__}, {name}"
        case(size, *(calls if name == "hubs" else quick), **options)(at_state)


def averaged(n, **state):
    return qnet.S1Ensemble(n=n, mean_degree=10, **state)


def sample(n, **state):
    return averaged(n, **state).sample(rng=1)


def given_kappa(n, beta, **state):
    return qnet.S1Ensemble.from_hidden(sample(n, beta=beta, **state).node_data["kappa"], beta=beta)


def given_angles(n, beta, **state):
    nodes = sample(n, beta=beta, **state).node_data
    return qnet.S1Ensemble.from_hidden(nodes["kappa"], nodes["theta"], beta=beta, mean_degree=6)


def placed_sample(n, **state):
    graph = sample(n, **state)
    graph.degrees  # noqa: B018  Counted once, outside the timing.
    return averaged(n, **state), graph


def run(n, **state):
    return qnet.rewire(sample(n, **state), 1.5, sweeps=4, rng=1)


def fit(n, **state):
    return qnet.infer_beta(sample(n, **state), rng=1)


def power(exponent):
    return lambda n: float(n) ** exponent


for_each_state(
    averaged,
    10_000,
    TOTALS,
    "x.replace(beta=1.5).kappa, x.link_probability(ARCS, 5, 8), x.expected_degree(KAPPAS)",
    "x.link_length_cdf(ARCS), x.link_length_density(ARCS)",
    "x.clustering()",
    "x.local_clustering(KAPPAS)",
    Call("x.sample(rng=1)", huge=20_000_000),
    Call("x.estimate_clustering(10, rng=1)", huge=2_000_000),
)
for_each_state(
    given_kappa,
    10_000,
    TOTALS,
    "qnet.S1Ensemble.from_hidden(x.kappa, beta=x.beta).expected_degree()",
    Call("x.clustering()", huge=5_000_000),
    Call("x.local_clustering()", huge=5_000_000),
    "x.sample(rng=1)",
)
for_each_state(
    given_angles,
    10_000,
    Call(TOTALS, huge=5_000_000),
    "x.link_length_cdf(ARCS), x.sample(rng=1)",
)
for_each_state(
    given_angles,
    100,
    Call("x.expected_degree()", power(2), "`expected_degree` costs n²", huge=50_000),
    Call("x.probability_matrix()", power(2), "`probability_matrix` has n² entries", huge=12_000),
    Call("x.clustering(), x.local_clustering()", power(3), "It costs n³", huge=5000),
    states=["equal κ", "hubs", "hubs at β = ∞"],
)
for_each_state(
    given_angles,
    20,
    Call("x.link_modes(), x.hamiltonian()", power(2), "one fermion for each pair"),
    "x.link_energy(ARCS, 5, 8)",
    states=["equal κ"],
    larger=100,
)
for_each_state(
    placed_sample,
    10_000,
    Call("x[0].log_likelihood(x[1])", huge=5_000_000),
    "qnet.link_lengths(x[1]), qnet.hyperbolic_radii(x[1])",
    "qnet.angular_separation(x[1].node_data['theta'], 1)",
    Call("qnet.rewire(x[1], x[0].beta, sweeps=4, rng=1)", huge=6_000_000),
    Call("qnet.rewire(x[1], x[0].beta, sweeps=4, moves='uniform', rng=1)", huge=6_000_000),
)
for_each_state(
    run,
    1000,
    "x.theta, x.sweeps, x.attempted, x.accepted, x.converged",
    "x.resume(20), list(x.series(3, spacing=5))",
    states=["equal κ", "hubs"],
)
for_each_state(sample, 1000, Call("qnet.infer_beta(x, rng=1)", huge=2_000_000))
for_each_state(
    sample,
    200,
    "qnet.rewire(x, 2, rng=1)",
    Call("qnet.infer_beta(x, method='rewiring', rng=1)", huge=2_000_000),
    states=["equal κ", "hubs"],
)
for_each_state(
    fit,
    200,
    "x.check(), x.to_dict(), x.ensemble, x.departures, str(x)",
    "list(x.surrogates(rng=1))",
    states=["hubs"],
)


@case(10**4, TOTALS, "x.clustering()", "qnet.S1Ensemble(n=n, beta=2, hidden_degrees=LAW)")
def lognormal(n):
    return qnet.S1Ensemble(n=n, beta=2, hidden_degrees=LAW)


@case(3, Call("x.clustering()", power(4), "grows as (ln n)⁴ at most"))
def hot_power_law_by_digits_of_n(digits):
    return averaged(10**digits, beta=0.9, gamma=2.5)


FORMULAS = (
    "symbolic.link_energy(x), symbolic.link_probability(x), symbolic.log_partition(x, **SIZES)",
    "symbolic.grand_potential(x), symbolic.expected_links(x), symbolic.entropy(x)",
    "symbolic.mu_hat(x), symbolic.chemical_potential(x), symbolic.entropy_per_link(x)",
    "symbolic.entropy_near_transition(x), symbolic.entropy_near_zero_temperature(x)",
    "symbolic.clustering_exponent(x), symbolic.clustering_decay(x), symbolic.phase(x)",
    "symbolic.crossover_beta(gamma=x + 2), symbolic.scaling_function(x)",
    "symbolic.limiting_clustering(x), symbolic.clustering_near_transition(x)",
)


@case(1, *FORMULAS)
def symbolic_beta_of_many_terms(terms):
    sympy.core.cache.clear_cache()
    return sum(sympy.symbols(f"b:{terms}", positive=True))
