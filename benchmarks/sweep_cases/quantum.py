import math
from fractions import Fraction

import sympy
from scipy import stats

import qnet
from qnet.growth.statistics.wells import find_wells
from qnet.quantum.counting import count_histories
from sweep_cases import Call, case

HALVES = {0: Fraction(1, 2), 1: Fraction(1, 2)}
BOSE = qnet.BoseEinsteinNetwork(beta=0.7, energies=HALVES)
EXACT = BOSE.replace(beta=sympy.log(2))
BETA = sympy.Symbol("beta", positive=True)
LINK = qnet.Fermion("l", symmetric=True)


def costing(cost, words, *codes, huge=0):
    return [Call(code, cost, words, huge) for code in codes]


def quadratic(*codes, huge=0):
    return costing(lambda n: n**2, "the cost is O(K³n²)", *codes, huge=huge)


def by_history(*codes, huge=0):
    words = "Time and memory are proportional to that number"
    return costing(lambda n: count_histories(BOSE, n, 2)[0], words, *codes, huge=huge)


PATHS = (
    "x.log_partition(n)",
    "x.energy_variance(n)",
    "x.energy_distribution(n)",
    "x.mean_degree(n)",
    "x.degree_distribution(n, max_degree=4)",
    "x.sample(n, rng=1)",
)


@case(15, *quadratic(*PATHS, "x.free_energy(n)", "x.mean_energy(n)", huge=5000))
def paths_without_hubs(n):
    return qnet.PathIntegral(qnet.FermiDiracNetwork(beta=0.05))


@case(15, *quadratic(*PATHS, "qnet.PathIntegral(x.model).log_partition([4, n])"))
def cold_paths_with_hubs(n):
    return qnet.PathIntegral(qnet.BoseEinsteinNetwork(beta=50))


@case(15, *quadratic(PATHS[0], PATHS[3], huge=1000))
def paths_of_tetrahedra_at_infinite_temperature(n):
    return qnet.PathIntegral(qnet.FlavorNetwork(3, 1, beta=0, energies=stats.uniform()))


@case(
    10,
    *costing(
        lambda n: n**3.6,
        "Exact numbers also grow to O(n) digits",
        "x.partition(n)",
        "x.degree_distribution(n, max_degree=4)",
        huge=2000,
    ),
)
def exact_paths(n):
    return qnet.PathIntegral(qnet.BoseEinsteinNetwork(beta=sympy.log(2), energies=HALVES))


@case(5, *costing(lambda n: n**3, "The limits x* and λ cost O(K³)", "x.singularity()", huge=600))
def paths_by_levels(n):
    levels = {level / n: 1 / n for level in range(n)}
    model = qnet.BoseEinsteinNetwork(beta=1, energies=levels, link_energy=lambda a, b: abs(a - b))
    return qnet.PathIntegral(model)


@case(
    2,
    *costing(lambda n: n**2, "evaluated on every face", "x.log_partition(4)", huge=25),
    larger=6,
)
def paths_with_an_opaque_link_energy(n):
    find_wells.cache_clear()
    model = qnet.BoseEinsteinNetwork(
        beta=1, energies=stats.geom(1 / n), link_energy=lambda a, b: -(2 in (a, b))
    )
    return qnet.PathIntegral(model)


@case(
    5,
    *by_history(
        "qnet.Evolution(x, measure='path').state(n)",
        "qnet.Evolution(EXACT, measure='growth').state(n)",
        "qnet.Evolution(x.replace(beta=0), measure='growth').state(n)",
        "qnet.Evolution(x.replace(beta=math.inf), measure='growth').state(n)",
        huge=8,
    ),
    larger=6,
)
def evolution(n):
    return BOSE


@case(
    6,
    *costing(
        lambda n: n**2,
        "A step has terms for every d of the n nodes",
        "x.attachment(n)",
        "x.normalization(n)",
        "x.step(n)",
        huge=250,
    ),
    larger=20,
)
def operators(n):
    return qnet.Evolution(BOSE, measure="growth")


@case(
    5,
    *by_history(
        "x.histories()",
        "x.sample_history(rng=1)",
        "x.graphs()",
        "x.geometries()",
        "x.expect(x.degree(0))",
        "x.expect(x.curvature(0))",
        "x.expect(x.energy())",
        "x.measure_energy(0, rng=1)",
        "x.measure_link(0, 4, rng=1)",
        "x.subs(BETA, 1)",
        "x + x",
        "qnet.NetworkState(x.model, x)",
        huge=7,
    ),
    larger=6,
)
def all_histories(n):
    return qnet.Evolution(EXACT, measure="path").state(n)


OF_A_HISTORY = (
    "qnet.NetworkState.from_history(x)",
    "qnet.SpinNetwork(x).graph",
    "qnet.SpinNetwork(x).legs()",
    "qnet.SpinNetwork(x).clebsch_gordan()",
    "qnet.GraphState.from_graph(x.graph, LINK)",
)
OF_A_STATE = (
    "x.expect(x.degree(0))",
    "x.expect(2 * x.degree(0))",
    "x.expect(x.curvature(0))",
    "x.expect(x.energy())",
    "x.expect(x.node_energy(0) + x.face_energy([0, 1]) + x.occupation([0, 1]) + x.link(0, 1))",
    "x.node_modes(), x.link_modes([0]), x.face_modes()",
    "x.probability(x.to_history()), x.amplitude(x.to_history())",
)


@case(1000, *OF_A_HISTORY, huge=1_000_000)
def history_without_hubs(n):
    return qnet.FermiDiracNetwork(beta=0.05).grow(n, rng=1)


@case(1000, *OF_A_HISTORY)
def history_with_a_hub(n):
    return qnet.BoseEinsteinNetwork(beta=math.inf).grow(n, rng=1)


@case(500, *OF_A_STATE, huge=300_000)
def state_without_hubs(n):
    return qnet.NetworkState.from_history(history_without_hubs(n))


@case(500, *OF_A_STATE[:4])
def state_with_a_hub(n):
    book = BOSE.history([0] * n, [(0, 1)] * (n - 3))
    return qnet.NetworkState.from_history(book)


@case(
    500,
    "qnet.GraphState(x, LINK).subs(BETA, 1)",
    "x.graphs(), x.geometries(), x.sample_graph(rng=1), x.link_modes()",
    "x.expect(x.degree(0) + x.link(0, 1))",
    "x.expect(x.curvature(0))",
)
def graph_state_with_a_hub(n):
    return qnet.GraphState.from_graph(BOSE.history([0] * n, [(0, 1)] * (n - 3)).graph, LINK)
