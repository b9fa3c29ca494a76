"""Processes against their operators applied directly, and against the built-in models."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import sympy
from scipy import stats

import qnet
from qnet.quantum.processes._sampler import scanning
from tests.laws import chi_square_p
from tests.quantum.processes import oracle
from tests.quantum.processes.oracle import CASES, TWO_LEVELS, N, c

QUICK = ["glue and close", "ending", "outcomes", "directed", "added energies"]
NAMES = [name if name in QUICK else pytest.param(name, marks=pytest.mark.long) for name in CASES]
AT_HUBS = ["bosons", "deformed", "unlike arms", "no product", "functions", "three arms"]
AT_HUBS += ["a function of both arms", "added energies", "joint energies"]


def floats(law):
    return {key: float(value) for key, value in dict(law).items()}


@pytest.mark.parametrize("name", NAMES)
def test_exact_results_are_those_of_the_operators(name):
    case, (weights, chances) = CASES[name], oracle.laws(name)
    process = case.process()
    growth = process.graphs(case.steps, measure="growth")
    assert floats(growth) == pytest.approx(floats(oracle.graph_law(case, chances)))
    assert process.partition(case.steps) == pytest.approx(sum(weights.values()))
    if weights:
        path = process.graphs(case.steps, measure="path")
        assert floats(path) == pytest.approx(floats(oracle.graph_law(case, weights)))
    expected = oracle.coherent(case, process.node_family)
    assert process.state(case.steps).isclose(expected or 0 * qnet.vacuum())


def make_every_centre_a_hub(monkeypatch):
    monkeypatch.setattr(scanning, "SCANNED", 0.5)
    monkeypatch.setattr(scanning, "WEIGHED", 0.5)


def counted_ends(process, steps, size, rng):
    runs = Counter(process.run(steps, rng=rng) for _ in range(size))
    ends = Counter()
    for run, count in runs.items():
        kept = run.state.terms()[0][1].items()
        state = qnet.FockState({m: x for m, x in kept if m.family != process.node_family})
        ends[tuple(run.energies.tolist()), state] += count
    return runs, ends


@pytest.mark.parametrize(
    ("name", "hubs"),
    [pytest.param(name, False, marks=[pytest.mark.long] * (name not in QUICK)) for name in CASES]
    + [pytest.param(name, True, marks=pytest.mark.long) for name in AT_HUBS],
)
def test_runs_follow_the_born_rule(name, hubs, monkeypatch):
    if hubs:
        make_every_centre_a_hub(monkeypatch)
    case, (_, chances) = CASES[name], oracle.laws(name)
    runs, ends = counted_ends(case.process(), case.steps, 1500, np.random.default_rng(1))
    assert chi_square_p(ends, chances) > 1e-3
    assert all(run.ended == (run.steps < case.steps) for run in runs)


def test_the_test_of_runs_rejects_fermions_for_bosons():
    case = CASES["bosons"]
    flat = qnet.Oscillator("b", ladder=lambda nu: 1, symmetric=True)
    wrong = case._replace(moves=[(oracle.glue_with(flat), 1), (oracle.close_with(flat), 0)])
    process = wrong.process()
    counts = Counter(process.run(2, rng=seed).graph for seed in range(2000))
    assert chi_square_p(counts, dict(case.process().graphs(2, measure="growth"))) < 1e-3


@pytest.mark.parametrize("name", NAMES)
def test_a_run_has_the_weight_and_probability_that_the_operators_give(name):
    case = CASES[name]
    process = case.process()
    run = process.run(4, rng=3)
    energies = [int(energy) for energy in run.energies]

    def state_after(steps):
        occupations = run.until(steps).state.terms()[0][1].items()
        return qnet.FockState({m: x for m, x in occupations if m.family != process.node_family})

    start = oracle.square_of(state_after(0).inner(case.initial.normalized()))
    weight = start * math.prod((case.energies or {0: 1})[energy] for energy in energies)
    totals = []
    for index, (move, nodes, outcome) in enumerate(run.moves):
        state, n = state_after(index), run.until(index).n
        found = oracle.options(case, energies[:n], state)
        totals.append(sum(x * oracle.square_of(image.norm()) for *_, x, image in found))
        function, new, *energy = case.moves[move]
        weight *= oracle.square_of(state_after(index + 1).inner(function(*nodes) * state))
        if energy:
            weight *= Fraction(1, 2) ** energy[0](*(energies[i] for i in nodes[: len(nodes) - new]))
        assert outcome < len(process.moves[move].outcomes)
    assert run.log_weight() == pytest.approx(math.log(weight))
    assert np.exp(run.log_normalization()) == pytest.approx(list(map(float, totals)))
    assert run.log_probability() == pytest.approx(math.log(weight / math.prod(totals)))


def as_process(model, energy):
    """Return a built-in model, written out as a move."""

    def glue(*nodes):
        *face, new = nodes
        links = math.prod(c(i, new).dag() for i in face)
        return (
            links
            * model.family(*face).dag()
            * math.prod(N(c(*pair)) for pair in combinations(face, 2))
        )

    move = qnet.Move(glue, 1, old_nodes=model.dimension, energy=energy)
    simplex = oracle.linked(*combinations(range(model.dimension + 1), 2))
    return qnet.Process(simplex, move, links=c, beta=model.beta, energies=model.energies)


def summed(*energies):
    return sum(energies)


def quadratic(a, b):
    return Fraction(a + b, 2) * (Fraction(a + b, 2) + 1)


EXACT = {"beta": sympy.log(2), "energies": TWO_LEVELS}
MODELS = [
    (qnet.FermiDiracNetwork(**EXACT), summed),
    (qnet.BoseEinsteinNetwork(**EXACT, link_energy="quadratic"), quadratic),
    (qnet.FlavorNetwork(dimension=3, flavor=1, **EXACT), summed),
]


@pytest.mark.parametrize("measure", ["growth", "path"])
@pytest.mark.parametrize(
    ("model", "energy"), [*MODELS[:2], pytest.param(*MODELS[2], marks=pytest.mark.long)]
)
def test_the_built_in_models_have_exactly_their_laws(model, energy, measure):
    process, n = as_process(model, energy), model.dimension + 3
    histories = qnet.Evolution(model, measure=measure).state(n).histories()
    assert dict(process.graphs(2, measure=measure)) == {each.graph: p for each, p in histories}
    if measure == "path":
        state = process.state(2)
        assert process.partition(2) == qnet.PathIntegral(model).partition(n) == state.inner(state)


@pytest.mark.parametrize("beta", [0, 0.1, 200, math.inf])
@pytest.mark.parametrize(("model", "energy"), MODELS)
def test_a_long_run_has_the_probability_of_its_history(model, energy, beta):
    model = model.replace(beta=beta, energies=stats.poisson(4))
    run = as_process(model, energy).run(300, rng=1)
    history = model.history(run.energies, [sorted(step.nodes[:-1]) for step in run.moves])
    assert history.graph == run.graph
    assert run.log_probability() == pytest.approx(history.log_probability(), rel=1e-10)
    if beta < math.inf:
        assert run.log_weight() == pytest.approx(history.log_weight(), rel=1e-10)


def test_the_coldest_law_is_the_built_in_one():
    model = qnet.BoseEinsteinNetwork(beta=math.inf, energies=TWO_LEVELS)
    histories = qnet.Evolution(model, measure="growth").state(5).histories()
    law = as_process(model, summed).graphs(2, measure="growth")
    assert dict(law) == {history.graph: p for history, p in histories}


def test_symbols_stay_symbolic():
    x, beta = sympy.symbols("x beta", positive=True)
    model = qnet.FermiDiracNetwork(beta=beta, energies={0: x, 1: 1 - x})
    found = as_process(model, summed).partition(2)
    assert sympy.expand(found - qnet.PathIntegral(model).partition(5)) == 0
    plain = qnet.FermiDiracNetwork(beta=1, energies=TWO_LEVELS)
    coupled = as_process(plain, lambda a, b: x * (a + b)).partition(2)
    assert sympy.expand(coupled - qnet.PathIntegral(plain.replace(beta=x)).partition(5)) == 0
    moves = [qnet.Move(oracle.glue_with(oracle.d), 1), qnet.Move(lambda i, j: x * c(i, j))]
    process = qnet.Process(oracle.TRIANGLE, moves, links=c)
    law = dict(process.graphs(1, measure="growth"))
    assert sympy.simplify(law[qnet.Graph([(0, 1), (1, 2)])] - x**2 / (3 + 3 * x**2)) == 0
    with pytest.raises(ValueError, match="needs numbers"):
        process.run(1)


def test_fermions_signs_cancel_in_the_coherent_state():
    process = qnet.Process(oracle.TRIANGLE, qnet.Move(lambda i, j: c(i, j)), links=c)
    assert process.partition(2) == 6
    assert process.state(2) == 0
