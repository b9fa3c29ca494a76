import math
from fractions import Fraction

import numpy as np
from scipy import stats

import qnet
from sweep_cases import Call, case

UNIFORM = stats.uniform()
FERMI, BOSE = qnet.FermiDiracNetwork(beta=0.05), qnet.BoseEinsteinNetwork(beta=0.05)
SPECIAL = {0: Fraction(1, 2)}
MODELS = {
    "fermi, beta 0": FERMI.replace(beta=0),
    "fermi, beta 300": FERMI.replace(beta=300, energies=UNIFORM),
    "fermi, beta inf": FERMI.replace(beta=math.inf, energies=UNIFORM),
    "bose": BOSE,
    "bose, beta inf": BOSE.replace(beta=math.inf),
    "heavy tails": qnet.GeometricNetwork(3, beta=1, energies=stats.cauchy()),
    "dimension 6": qnet.FlavorNetwork(6, 2, beta=0.05),
    "called energy": qnet.FermiDiracNetwork(beta=1, energies=UNIFORM, link_energy=math.hypot),
}
LADDERS = {
    "traced": lambda nu: 2 - Fraction(1, 2**nu) if nu else 3,
    "called": lambda nu: SPECIAL.get(nu, nu),
}
OF_A_HISTORY = (
    "x.simplices, x.face_counts(), x.euler_characteristic(), x.times, x.start, x.n, x.dimension",
    "x.generalized_degrees(0), x.boundary()",
    "x.boundary_matrix(2), x.dirac_operator()",
    "x.graph, x.spins, x.curvature()",
    "x.largest_distance(), x.largest_degree()",
    "x.log_normalization(), x.mean_link_energy(), x.attachment_entropy(), x.entropy_rate()",
    "x.attachment_probabilities()",
    "x.log_weight(), x.model.log_probability(x)",
    "x.model.history(x.energies, x.parents)",
    "x.until(n - 1).extend(x.parents[-1], x.energies[-1])",
    "x.model.replace(beta=0.1).grow(2 * n, start=x, rng=1)",
    "x.model.grow(n, node_energies=x.energies, rng=1)",
)
LONG = 10**7
LAPLACIAN = "x.hodge_laplacian(1)"


def _growing(name):
    huge = {"dimension 6": LONG // 2, "called energy": 2 * LONG}.get(name, 5 * LONG)
    return Call(f"MODELS[{name!r}].grow(n, rng=1)", huge=huge)


@case(
    30_000,
    *map(_growing, MODELS),
    *(
        Call(f"qnet.GrowthModel(qnet.Oscillator('d', LADDERS[{name!r}]), beta=5).grow(n, rng=1)")
        for name in LADDERS
    ),
)
def nodes(n):
    return n


@case(10_000, *OF_A_HISTORY, LAPLACIAN, huge=LONG)
def without_hubs(n):
    return FERMI.grow(n, rng=1)


@case(10_000, *OF_A_HISTORY)
def condensed_hub(n):
    return BOSE.replace(beta=5).grow(n, rng=1)


@case(10_000, *OF_A_HISTORY[5:9])
def zero_temperature(n):
    return MODELS["fermi, beta inf"].grow(n, rng=1)


@case(
    200,
    Call(LAPLACIAN, lambda n: n**2, "as many entries as the square of its degree"),
    Call("qnet.fit_growth(x).intervals", huge=10**6),
    "x.to_xgi()",
)
def small_hub(n):
    return BOSE.replace(beta=1).grow(n, rng=1)


@case(1000, "x.weight()", "qnet.fit_growth(x)")
def exact_history(n):
    return qnet.BoseEinsteinNetwork(beta=0, energies={0: Fraction(1, 3), 1: Fraction(2, 3)}).grow(
        n, rng=1
    )


@case(
    300,
    "qnet.FermiDiracNetwork(beta=1, energies=x).m",
    "qnet.BoseEinsteinNetwork(beta=1, energies=x).truncated(n // 2).energy_entropy()",
    "qnet.FlavorNetwork(3, 1, beta=1, energies=x).subs({}).flavor",
    "qnet.GeometricNetwork(3, beta=1, energies=x, link_energy=math.hypot).boltzmann_factor(0, 1)",
    "BOSE.replace(energies=x).free_symbols",
)
def levels(n):
    return dict.fromkeys(np.arange(n) / 8, 1 / n)
