"""The path integral for Poisson(10) energies, and the cost and accuracy of its expectations.

With --full, the degree distribution and the user's ladder have 1,000 nodes in place of 150.
"""

from _timing import header, race, row  # isort: split

import sys
from fractions import Fraction

import numpy as np
import sympy
from scipy import stats

import qnet

LARGE = 1000 if "--full" in sys.argv else 150
NETWORKS = {"Fermi-Dirac": qnet.FermiDiracNetwork, "Bose-Einstein": qnet.BoseEinsteinNetwork}
WARM = {name: network(beta=0.05) for name, network in NETWORKS.items()}
DEFORMED = qnet.GrowthModel(qnet.Oscillator("d", lambda nu: 2 - 0.5**nu, symmetric=True), beta=0.05)


def against_a_matrix_product(name, model, n):
    integral = qnet.PathIntegral(model)
    levels = len(integral.energy_distribution(n)[0])
    # The recursion multiplies n²/4 pairs of K × K matrices, having used their symmetry.
    side = round((levels**3 * n**2 / 4) ** (1 / 3))
    matrix = np.random.default_rng(1).random((side, side))
    other = matrix.copy()
    ours, product, sample, energies, degree = race(
        lambda: qnet.PathIntegral(model).log_partition(n),
        lambda: matrix @ other,
        lambda: integral.sample(n, rng=1),
        lambda: qnet.PathIntegral(model).energy_distribution(n),
        lambda: qnet.PathIntegral(model).mean_degree(n),
        rounds=2,
    )
    row(name, levels, ours, ours / product, sample / ours, energies / ours, degree / ours)


def against_samples(name, model, n=300, count=400):
    """Print by how many standard errors the samples' means miss each expectation, at worst."""
    integral, generator = qnet.PathIntegral(model), np.random.default_rng(1)
    samples = [integral.sample(n, rng=generator) for _ in range(count)]

    def misses(values, shares, found):
        seen = n * count * shares > 100  # Rarer counts are not normal.
        means = [np.mean(each[:, None] == values[seen], axis=0) for each in found]
        scores = (np.mean(means, axis=0) - shares[seen]) / stats.sem(means)
        return f"{np.abs(scores).max():.2f} of {len(scores)}"

    degrees = [each.graph.degrees for each in samples]
    first = [each[:3].mean() for each in degrees]
    row(
        name,
        misses(*integral.energy_distribution(n), [each.energies for each in samples]),
        abs(np.mean(first) - integral.mean_degree(n)) / stats.sem(first),
        misses(*integral.degree_distribution(n, max_degree=10), degrees),
    )


def once(name, job):
    row(name, *race(job, rounds=1))


header(
    "log_partition(1000)",
    "levels",
    "seconds",
    "over the product",
    "a sample, over it",
    "energy_distribution, over it",
    "mean_degree, over it",
)
for beta in 0.05, 5:
    for name, network in NETWORKS.items():
        against_a_matrix_product(f"{name}, β = {beta}", network(beta=beta), 1000)

header("400 samples at n = 300: largest z", "energies", "mean degree", "degrees")
for name, model in (WARM | {"φ = 2 − 2^(−ν)": DEFORMED}).items():
    against_samples(name, model)

header("job", "seconds")
for name, model in WARM.items():
    integral = qnet.PathIntegral(model)
    once(f"{name}, degrees to 30, n = {LARGE}", lambda i=integral: i.degree_distribution(LARGE))
deformed = qnet.PathIntegral(DEFORMED)
once(f"φ = 2 − 2^(−ν), log_partition({LARGE})", lambda: deformed.log_partition(LARGE))
quarters = dict.fromkeys(range(4), Fraction(1, 4))
exact = qnet.PathIntegral(qnet.BoseEinsteinNetwork(beta=sympy.log(2), energies=quarters))
once("Bose-Einstein, four levels, partition(100) as a fraction", lambda: exact.partition(100))
two = qnet.PathIntegral(qnet.BoseEinsteinNetwork(beta=0.5, energies={0: 0.5, 1: 0.5}))
once("Bose-Einstein, two levels, log_partition(1000)", lambda: two.log_partition(1000))
