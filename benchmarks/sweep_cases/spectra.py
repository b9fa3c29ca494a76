import numpy as np

import qnet
from sweep_cases import Call, case

LEVELS = np.linspace(0.1, 8, 16)
LINEAR = (
    "qnet.eigenvalue_counts(x, LEVELS)",
    "str(qnet.spectral_dimension(x))",
    "qnet.log_spanning_trees(x)",
    "qnet.log_determinant(x, mass=LEVELS)",
)


def cubic(code, huge):
    return Call(code, lambda n: n**3, "Its time grows as n³, as does that of `fermi_sea", huge)


@case(10_000, *LINEAR, huge=20_000_000)
def without_hubs(n):
    return qnet.FermiDiracNetwork(beta=0.05).grow(n, rng=1)


@case(10_000, *LINEAR)
def condensed_hub(n):
    return qnet.BoseEinsteinNetwork(beta=5).grow(n, rng=1)


@case(
    100,
    cubic("qnet.spectrum(x)", 4000),
    cubic("qnet.spectrum(x, matrix='hodge', dimension=1)", 2000),
    cubic("qnet.spectrum(x, matrix='dirac')", 2000),
    cubic("qnet.fermi_sea_entropy(x, range(n // 2), particles=1)", 3000),
    Call("qnet.hopping_hamiltonian(x, qnet.Fermion('c'))", huge=100_000),
)
def small_with_hubs(n):
    return qnet.BoseEinsteinNetwork(beta=0.05).grow(n, rng=1)
