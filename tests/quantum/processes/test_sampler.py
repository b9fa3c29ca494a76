"""The law of one step late in a run, and the bounds that it rests on."""

import gc
import math
from collections import Counter
from itertools import permutations

import networkx
import numpy as np
import pytest
import sympy
from scipy import stats

import qnet
from qnet._core.memory import no_collection
from qnet.quantum.processes._sampler import walk as sampler
from qnet.quantum.processes._stars.intervals import span
from tests.laws import chi_square_p
from tests.quantum.processes import oracle
from tests.quantum.processes.oracle import N, b, c, fuel, tag
from tests.quantum.processes.test_laws import make_every_centre_a_hub

close = oracle.close_with(b)
UNIFORM, LEVELS = stats.uniform(0, 3), {0: 0.3, 1: 0.3, 3: 0.4}


def unlike(x, y, z):
    return y if x == z else 0 if x + z > 3 else 1


def mixed(i, j, k):
    return close(i, j, k) * fuel().dag() * (N(fuel()) - 3 * N(b(i, j)) + 1) * (1 + N(fuel())) ** -1


# name: (move, energy, beta, law)
CLOSINGS = {
    "bosons": (close, None, 0, None),
    "added energies": (close, lambda x, y, z: x - y + z, 0.5, UNIFORM),
    "a formula": (close, lambda x, y, z: y * abs(x - z) - max(x, z), 0.5, stats.norm()),
    "a cold formula": (close, lambda x, y, z: (x - z) ** 2 - 0.01, 300, UNIFORM),
    "a table": (close, unlike, 1, LEVELS),
    "no formula": (close, unlike, 1, UNIFORM),
    "coldest": (close, lambda x, y, z: x + z, math.inf, LEVELS),
    "two couplings": (oracle.entangled, lambda x, y, z: x * z - y * z, 0.3, LEVELS),
    "a function of both arms": (lambda i, j, k: 5 * oracle.shared(i, j, k), None, 0, None),
    "unlike arms": (oracle.lopsided, None, 0, None),
    "a centre's own factor": (lambda i, j, k: close(i, j, k) * tag(j).dag(), None, 0, None),
    "a reservoir": (lambda i, j, k: close(i, j, k) * fuel().dag() / 2, None, 0, None),
    "a reservoir in a sum": (mixed, lambda x, y, z: y, 0.5, UNIFORM),
    "three-node marks": (oracle.fill, None, 0, None),
    "rising ties": (lambda i, j, k: oracle.reinforce(i, j, k) / 3, None, 0, None),
    "squares": (lambda i, j, k, m: oracle.close_square(i, j, k, m) / 3, None, 0, None),
    "three arms": (oracle.claw, None, 0, None),
    "flips": (oracle.flip, None, 0, None),
}
QUICK = ["bosons", "a formula", "two couplings", "a reservoir"]
NAMES = [pytest.param(x, marks=[pytest.mark.long] * (x not in QUICK)) for x in CLOSINGS]


def process_of(name):
    function, energy, beta, law = CLOSINGS[name]
    at_rest = (lambda x, y: 2) if beta == math.inf else None
    moves = [
        qnet.Move(function, energy=energy),
        qnet.Move(lambda i, j, new: oracle.glue_with(b)(i, j, new) / 3, 1, energy=at_rest),
        qnet.Move(lambda i, j: c(i, j) * N(b(i, j)) / 2, energy=at_rest),
    ]
    start = networkx.wheel_graph(8)
    return qnet.Process(start, moves, links=c, beta=beta, energies=law)


def weights_by_the_operators(process, state, energies):
    """Return ln of the weight and the tier of each (move, nodes in their least order)."""
    graph = networkx.Graph([mode.labels for mode in state.modes if mode.family == c])
    found = {}
    for index, move in enumerate(process.moves):
        new = range(len(energies), len(energies) + move.new_nodes)
        pattern = networkx.Graph(
            [[x.position for x in key.labels] for key in move._outcomes[0].patterns[0]]
        )
        matcher = networkx.isomorphism.GraphMatcher(graph, pattern)
        for match in matcher.subgraph_monomorphisms_iter():
            nodes = tuple(sorted(match, key=match.get))
            if nodes == least(move, nodes) and (image := move(*nodes, *new) * state):
                energy = move.energy(*(energies[i] for i in nodes)) if move.energy else 0
                coldest = process.beta == math.inf
                log = math.log(image.inner(image)) - (0 if coldest else process.beta * energy)
                found[index, nodes] = log, -energy if coldest else 0
    top = max(tier for _, tier in found.values())
    return {key: log for key, (log, tier) in found.items() if tier == top}


def least(move, nodes):
    return min(tuple(nodes[p] for p in order) for order in move._symmetries)


@pytest.mark.parametrize("hubs", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_a_late_step_has_the_law_of_the_operators(name, hubs, monkeypatch):
    """By then bounds are stale, pairs are linked, and links have been removed."""
    if hubs:
        make_every_centre_a_hub(monkeypatch)
    process, generator = process_of(name), np.random.default_rng(2)
    rules, uniform = process._rules, sampler.uniform_source(generator)
    walk = sampler.Walk.begin(rules, 0, sampler.births(rules, generator), "draw")
    assert walk.advance(25, uniform)
    state = rules.state(walk.configuration.occupations.items())
    logs = weights_by_the_operators(process, state, walk.energies)
    law = {key: math.exp(log - max(logs.values())) for key, log in logs.items()}
    draws = (walk.draw(uniform) for _ in range(6000))
    counts = Counter((k, least(process.moves[k], nodes)) for k, nodes in draws)
    assert chi_square_p(counts, law) > 1e-3


@pytest.mark.parametrize("name", NAMES)
def test_z_late_in_a_run_is_that_of_the_operators(name):
    run = process_of(name).run(26, rng=1)
    before = run.until(25)
    logs = weights_by_the_operators(run.process, before.state, before.energies.tolist())
    expected = np.logaddexp.reduce(list(logs.values()))
    assert run._log_normalizations[-1] == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("beta", [100, 10**5])
def test_z_survives_when_the_heaviest_pairs_are_linked(beta):
    move = qnet.Move(oracle.triadic, energy=lambda x, y, z: x + z)
    process = qnet.Process(networkx.star_graph(6), move, links=c, beta=beta, energies=UNIFORM)
    run = process.run(15, rng=1)
    graph, w = run.until(14).graph.to_networkx(), run.energies
    logs = [
        -beta * (w[i] + w[k])
        for i, j, k in permutations(graph, 3)
        if i < k and j in graph[i] and k in graph[j] and k not in graph[i]
    ]
    assert run.log_normalization()[-1] == pytest.approx(np.logaddexp.reduce(logs), rel=1e-12)


def test_z_around_a_hub_lists_no_pairs():
    run = qnet.Process(networkx.star_graph(5000), qnet.Move(oracle.triadic), links=c).run(1, rng=1)
    assert run.log_probability() == pytest.approx(-math.log(math.comb(5000, 2)))


def test_a_reservoir_need_have_no_value_while_its_move_cannot_act():
    move = qnet.Move(lambda i, j, k: oracle.triadic(i, j, k) * N(fuel()) ** -1)
    assert qnet.Process(oracle.TRIANGLE, move, links=c).run(1).ended
    with pytest.raises(ValueError, match="no value"):
        qnet.Process(oracle.PATH, move, links=c).run(1)


def test_a_function_of_a_reservoir_and_a_node_need_have_no_value_once_it_is_empty():
    def close(i, j, k):
        return oracle.triadic(i, j, k) * fuel() * (N(fuel()) + N(qnet.Boson("m")(j))) ** -1

    start = qnet.FockState({c(0, 1): 1, c(0, 2): 1, c(0, 3): 1, fuel(): 1})
    run = qnet.Process(start, qnet.Move(close), links=c).run(3, rng=1)
    assert (run.ended, run.steps) == (True, 1)
    assert run.log_probability() == pytest.approx(-math.log(3))


def test_cycles_that_an_energy_leaves_do_not_pile_up():
    def energy(a, b):
        cycles = [[] for _ in range(100)]
        for each in cycles:
            each.append(each)
        return a + b

    def glue(i, j, new):
        return c(i, new).dag() * c(j, new).dag() * N(c(i, j))

    move = qnet.Move(glue, new_nodes=1, energy=energy)
    process = qnet.Process(oracle.TRIANGLE, move, links=c, beta=1, energies=stats.uniform())
    gc.collect()
    with no_collection():
        process.run(2000, rng=1)  # It makes 800,000 cycles.
        assert gc.collect() < 400_000


x, y = sympy.symbols("x y", real=True)


@pytest.mark.parametrize(
    "formula",
    [
        x * y - x**3,
        (x - y) ** 2 / (1 + y**2),
        sympy.sqrt(abs(x - y)) + sympy.Max(x, y) * sympy.Min(x, 1),
        sympy.exp(-x * y) + sympy.log(1 + x**2) * sympy.cos(y),
        1 / x + 1 / y**2 + x**-3,
        abs(x) ** y + 2**x - sympy.atan(y),
    ],
)
def test_a_formula_stays_within_its_span(formula):
    generator = np.random.default_rng(1)
    low, high = np.sort(generator.normal(size=(2, 2, 300)), axis=0)
    with np.errstate(all="ignore"):
        bounds = span(formula, {x: (low[0], high[0]), y: (low[1], high[1])})
    assert np.isfinite(bounds).mean() > 0.2
    function = sympy.lambdify([x, y], formula, [{"Max": np.maximum, "Min": np.minimum}, "numpy"])
    for _ in range(20):
        values = function(*generator.uniform(low, high))
        assert not ((values < bounds[0]) | (values > bounds[1])).any()
