import numpy as np

import qnet
from sweep_cases import Call, case

LEVELS = np.linspace(0.1, 8, 16)
LINEAR = (
    "qnet.eigenvalue_counts(x, LEVELS)",
    "qnet.spectral_dimension(x)",
    "qnet.log_spanning_trees(x)",
)


@case(10_000, *LINEAR, huge=20_000_000)
def without_hubs(n):
    return qnet.FermiDiracNetwork(beta=0.05).grow(n, rng=1)


@case(10_000, *LINEAR)
def condensed_hub(n):
    return qnet.BoseEinsteinNetwork(beta=5).grow(n, rng=1)
