import math

import numpy as np
from scipy import stats

import qnet
from sweep_cases import Call, case

MEASURED = (
    "qnet.MeasuredStatistics(x).chemical_potential",
    "qnet.MeasuredStatistics(x).occupation()",
    "qnet.MeasuredStatistics(x).occupation_distribution(x.face_energies[0])",
    "qnet.MeasuredStatistics(x).link_energy_distribution()",
    "qnet.MeasuredStatistics(x).hub_exponents()",
)
WARM = (
    "qnet.MeasuredStatistics(x).growth_rate",
    "qnet.MeasuredStatistics(x).face_statistics()",
    "qnet.MeasuredStatistics(x).attachment_slope(0)",
)
PREDICTED = ("x.chemical_potential", "x.hub_exponent()", "x.link_energy_distribution()")


def in_levels(power, *codes, huge=0):
    words = "The limits x* and λ cost O(K³)"
    return [Call(code, lambda levels: levels**power, words, huge) for code in codes]


def levels(count):
    return dict.fromkeys(np.linspace(0, 1, count).tolist(), 1 / count)


@case(20_000, *MEASURED, *WARM, huge=10_000_000)
def measured_without_hubs(n):
    return qnet.FermiDiracNetwork(beta=0.05, energies=stats.uniform(0, 20)).grow(n, rng=1)


@case(20_000, *MEASURED, *WARM[:1])
def measured_with_a_condensed_hub(n):
    return qnet.BoseEinsteinNetwork(beta=5).grow(n, rng=1)


@case(20_000, *MEASURED)
def measured_at_zero_temperature(n):
    return qnet.BoseEinsteinNetwork(beta=math.inf).grow(n, rng=1)


@case(30, *in_levels(3, *PREDICTED, "x.growth_rate", huge=1000))
def levels_without_hubs(n):
    return qnet.QuantumStatistics(qnet.FermiDiracNetwork(beta=1, energies=levels(n)))


@case(30, *in_levels(3, *PREDICTED, "x.condenses", huge=1000))
def cold_levels_with_hubs(n):
    return qnet.QuantumStatistics(qnet.BoseEinsteinNetwork(beta=1000, energies=levels(n)))


@case(30, *in_levels(3, *PREDICTED, huge=1000))
def levels_with_an_own_link_energy(n):
    model = qnet.GeometricNetwork(
        3, beta=1, energies=levels(n), link_energy=lambda a, b: abs(a - b)
    )
    return qnet.QuantumStatistics(model)


@case(
    10_000,
    "x.occupation(np.linspace(1, 2, n))",
    "x.occupation_distribution(1, n)",
    "x.hub_exponent(np.linspace(0, 1, n // 1000))",
    "x.condenses",
)
def continuum(n):
    return qnet.QuantumStatistics(qnet.BoseEinsteinNetwork(beta=5, energies=stats.powerlaw(3)))


@case(
    100_000,
    "qnet.QuantumStatistics(x).generalized_degree_distribution(0, n)",
    "qnet.QuantumStatistics(x).generalized_degree_distribution(2, n)",
    "qnet.QuantumStatistics(x).face_statistics(1)",
    huge=50_000_000,
)
def infinite_temperature(n):
    return qnet.FlavorNetwork(3, 1, beta=0, energies={0: 1})
