"""The path integral for Poisson(10) energies against one matrix product of as many operations."""

from _timing import header, race, row  # isort: split

import numpy as np

import qnet


def compare(name, model, n):
    integral = qnet.PathIntegral(model)
    integral.log_partition(n)
    levels = len(integral._tables(n - 3, 1).levels.energies)
    # The recursion multiplies n²/4 pairs of K × K matrices, having used their symmetry.
    side = round((levels**3 * n**2 / 4) ** (1 / 3))
    matrix = np.random.default_rng(1).random((side, side))
    other = matrix.copy()
    ours, product, sample = race(
        lambda: qnet.PathIntegral(model).log_partition(n),
        lambda: matrix @ other,
        lambda: integral.sample(n, rng=1),
        rounds=2,
    )
    row(name, levels, ours, ours / product, sample / ours)


header("log_partition(1000)", "levels", "seconds", "over the product", "a sample, over the tables")
for beta in 0.05, 5:
    compare(f"Fermi-Dirac, β = {beta}", qnet.FermiDiracNetwork(beta=beta), 1000)
    compare(f"Bose-Einstein, β = {beta}", qnet.BoseEinsteinNetwork(beta=beta), 1000)
