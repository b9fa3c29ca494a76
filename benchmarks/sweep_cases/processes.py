import math

from scipy import stats

import qnet
from sweep_cases import Call, case

N = qnet.number
c, d = qnet.Fermion("c", symmetric=True), qnet.Fermion("d", symmetric=True)
b, fuel = qnet.Boson("b", symmetric=True), qnet.Boson("fuel")
TRIANGLE = [(0, 1), (0, 2), (1, 2)]


def glue(i, j, new, family=d):
    return c(i, new).dag() * c(j, new).dag() * family(i, j).dag() * N(c(i, j))


def glue_bosons(i, j, new):
    return glue(i, j, new, b)


def close(i, j, k):
    return c(i, k).dag() * d(i, j).dag() * d(j, k).dag() * N(c(i, j)) * N(c(j, k)) / 2


def triadic(i, j, k):
    return c(i, k).dag() * N(c(i, j)) * N(c(j, k)) / 100


def burn(i, j, k):
    return close(i, j, k) * fuel().dag() * (1 + N(fuel())) ** -0.5


def process(gluing, closing, beta=0, energy=lambda x, y, z: x + y + z):
    if not beta:
        return qnet.Process(TRIANGLE, [qnet.Move(gluing, 1), qnet.Move(closing)], links=c)
    moves = [qnet.Move(gluing, 1, energy=lambda x, y: x + y), qnet.Move(closing, energy=energy)]
    return qnet.Process(TRIANGLE, moves, links=c, beta=beta, energies=stats.poisson(10))


PLAIN, HUBS = process(glue, close), process(glue_bosons, triadic)
CONDENSED, COLD = process(glue_bosons, triadic, 1), process(glue, close, 1000)
COLDEST, RESERVOIR = process(glue, close, math.inf), process(glue, burn)
JOINT = process(glue_bosons, triadic, 0.1, lambda x, y, z: y + abs(x - z))
GLUING = qnet.Process(TRIANGLE, qnet.Move(glue, 1), links=c)
READINGS = ("x.graph", "x.state", "x.moves", "x.log_weight()", "x.log_probability()")


@case(
    500,
    Call("PLAIN.run(n, rng=1)", huge=10**6),
    *(
        f"{name}.run(n, rng=1)"
        for name in ["HUBS", "CONDENSED", "COLD", "COLDEST", "JOINT", "RESERVOIR"]
    ),
)
def steps(n):
    return None


@case(500, "x.n, x.steps, x.move_counts, x.until(n // 2)", "x.log_normalization()", *READINGS)
def run_without_hubs(n):
    return PLAIN.replace().run(n, rng=1)  # A process remembers the modes of its earlier runs.


@case(500, *READINGS)
def run_with_a_condensed_hub(n):
    return CONDENSED.replace().run(n, rng=1)


@case(500, "x.log_probability()")
def very_cold_run(n):
    return COLD.run(n, rng=1)


# Both sizes have more modes than the process remembers the keys of.
@case(2000, *(Call(code, huge=150_000) for code in ("x.graph", "x.state", "x.log_probability()")))
def glued_run(n):
    return GLUING.run(n, rng=1)


@case(
    300,
    Call("qnet.Process(x, HUBS.moves, links=c).run(1, rng=1)", huge=100_000),
    "qnet.Process(x, JOINT.moves, links=c, energies={0: 1}).replace(beta=1).node_family",
)
def start_with_hubs(n):
    return qnet.BoseEinsteinNetwork(beta=5).grow(n, rng=1).graph


@case(10, Call("PLAIN.log_partition(n, population=16, rng=1)", huge=2000))
def estimate(n):
    return None


def branches(steps):
    return math.factorial(steps + 2) * steps


@case(
    4,
    *(
        Call(code, branches, "These follow every branch", huge=7)
        for code in ("GLUING.graphs(n, measure='path')", "GLUING.partition(n)", "GLUING.state(n)")
    ),
    larger=5,
)
def exact(n):
    return None


@case(10, "qnet.Move(x, n, old_nodes=1)(*range(n + 1))", "qnet.Move(x, n, old_nodes=1).outcomes")
def move_with_new_nodes(n):
    return lambda old, *new: math.prod(c(old, node).dag() for node in new)
