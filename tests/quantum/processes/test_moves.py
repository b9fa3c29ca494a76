"""What a move's function may do, and what is refused."""

import functools
import gc
import itertools
import math
import pickle
from fractions import Fraction

import networkx
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from scipy import stats

import qnet
from qnet.quantum.processes._sampler import walk as sampler
from tests.quantum.processes import oracle
from tests.quantum.processes.oracle import PATH, TRIANGLE, N, b, c, d, tag

glue = oracle.glue_with(d)
GLUE = qnet.Move(glue, new_nodes=1)
calls = itertools.count(1)


def swallowing(i, j):
    try:
        return c(i, j) * (2 if i == 777 else 1)
    except Exception:
        return c(i, j)


@pytest.mark.parametrize(
    "function",
    [
        lambda i, j: c(i, j) * (2 if i == 777 else 1),
        lambda i, j: c(i, j) * (2 if i < j else 1),
        lambda i, j: c(i, j) * (2 if i else 1),
        lambda i, j: c(i, j) * {777: 2}.get(i, 1),
        lambda i, j: c(i, j) * (2 if i in {777} else 1),
        lambda i, j: c(i, j) * (2 if i in [777] else 1),
        lambda i, j: c(i, j) * (2 if f"{i}" == "777" else 1),
        lambda i, j: c(i, j) * (2 if isinstance(i, int) else 1),
        lambda i, j: c(i, j) * np.ones(10)[i],
        lambda i, j: c(i, j) * (i + 1),
        lambda i, j: c(i, j) * sympy.Integer(i + 1),
        lambda i, j: c(i, j) * tag(i + 1).dag(),
        lambda i, j: c(i, j) * tag((i, j)).dag(),
        lambda i, j: c(i, j) * tag(frozenset([i, j])).dag(),
        lambda i, j: c(min(i, j), max(i, j)),
        lambda i, j: c(i, j) * next(calls),
        swallowing,
    ],
)
def test_a_function_that_reads_its_nodes_is_refused(function):
    with pytest.raises(ValueError, match="only as a label"):
        qnet.Move(function)


def test_a_function_may_loop_over_its_nodes_and_tell_them_apart():
    def cone(*nodes):
        others = [node for node in nodes if node != nodes[-1]]
        return math.prod(c(node, nodes[-1]).dag() for node in others) * N(c(*others))

    assert qnet.Move(cone, 1, old_nodes=2)(5, 2, 3) == cone(5, 2, 3)
    assert qnet.Move(functools.partial(lambda rate, i, j, x=2: rate * x * c(i, j), 3))(
        0, 1
    ) == 6 * c(0, 1)


def test_a_mistake_in_the_function_shows_as_itself():
    with pytest.raises(AttributeError, match="dagger"):
        qnet.Move(lambda i, j: c(i, j).dagger())
    with pytest.raises(TypeError, match="must return an Operator"):
        qnet.Move(lambda i, j: None)


@pytest.mark.parametrize(
    ("function", "new", "reason"),
    [
        (glue, 0, "nothing ties new to i.*new_nodes"),
        (lambda i, j: c(i, j).dag(), 0, "requires no mode"),
        (lambda i, j: c(i, j).dag() * N(tag(i)) * N(tag(j)), 0, "nothing ties j to i"),
        (lambda i, j: b(i, j).dag() * (1 + N(c(i, j))), 0, "not local"),
        (lambda i, j, k, m: c(i, k).dag() * c(i, j) * c(k, m), 0, "nothing ties k to i"),
        (lambda new, i, j: glue(i, j, new), 1, "can never act"),
        (lambda i, j, new: glue(i, j, new) + glue(i, j, new).dag(), 1, "can never act"),
        (lambda i, left, right: c(left, right).dag(), 2, "no mode of i"),
        (glue, 4, "takes 3 nodes"),
        (lambda *nodes: c(*nodes), 0, "needs old_nodes"),
    ],
)
def test_a_move_that_cannot_be_placed_is_refused_with_the_reason(function, new, reason):
    with pytest.raises(ValueError, match=reason):
        qnet.Move(function, new)


@pytest.mark.parametrize(
    ("initial", "move", "options", "reason"),
    [
        (TRIANGLE, lambda i, new: c(i, new).dag() * N(c(i, 0)), {}, "a link joins two"),
        (TRIANGLE, lambda i, new: c(i, new).dag() * d(i, 0).dag(), {}, "could be one"),
        (TRIANGLE, lambda i, new: c(i, new).dag() * tag(i) * tag(0), {}, "could be one"),
        (oracle.linked((1, 2), (2, 3)), glue, {}, "no node 0"),
        (oracle.linked(("a", "b")), glue, {}, "numbered 0, 1, 2"),
        (oracle.linked((0, 1), (1, 1)), glue, {}, "a link joins two"),
        (0 * TRIANGLE, glue, {}, "zero"),
        (TRIANGLE, glue, {"n": 2}, "n must be at least 3"),
        (TRIANGLE, glue, {"beta": 1, "energies": {0: 1}}, "no effect"),
        (TRIANGLE, glue, {"links": b}, "uses the links"),
        (TRIANGLE, glue, {"links": qnet.Fermion("c")}, "two kinds of mode"),
    ],
)
def test_a_process_that_is_ambiguous_is_refused(initial, move, options, reason):
    with pytest.raises(ValueError, match=reason):
        qnet.Process(initial, qnet.Move(move, 1), **{"links": c} | options)


def test_energies_must_fit_their_move():
    with pytest.raises(TypeError, match="2 old nodes"):
        qnet.Move(glue, 1, energy=lambda x, y, z: x)
    with pytest.raises(ValueError, match="needs energies"):
        qnet.Process(TRIANGLE, qnet.Move(glue, 1, energy=max), links=c)
    for energy, reason in (lambda x, y: x, "count once"), (lambda x, y: math.nan, "NaN"):
        move = qnet.Move(glue, 1, energy=energy)
        with pytest.raises(ValueError, match=reason):
            qnet.Process(TRIANGLE, move, links=c, beta=1, energies=stats.norm()).run(5, rng=1)


def test_a_function_with_no_value_matters_only_where_the_move_can_act():
    def close(i, j, k):
        return oracle.triadic(i, j, k) * N(tag(j)) ** -1

    move, marks = qnet.Move(close), tag(1).dag() * tag(2).dag()
    assert qnet.Process(marks * PATH, move, links=c).run(1, rng=1).steps == 1
    with pytest.raises(ValueError, match="no value"):
        qnet.Process(tag(1).dag() * PATH, move, links=c).run(1, rng=1)


def test_a_ladder_that_turns_negative_is_refused_also_on_the_arm_of_a_hub():
    falling = qnet.Oscillator("f", ladder=lambda nu: 1 if nu < 300 else -1)

    def count(i, j, k):
        return falling(j).dag() * N(c(i, j)) * N(c(j, k))

    for function in count, lambda i, j, k: count(i, j, k) * (1 + N(tag(j))):
        process = qnet.Process(networkx.star_graph(20), qnet.Move(function), links=c)
        assert process.run(299, rng=1).steps == 299
        with pytest.raises(ValueError, match="300"):
            process.run(400, rng=1)
        assert gc.isenabled()


def test_a_process_keeps_what_it_was_given():
    rates = [1, 1]
    moves = [
        qnet.Move(
            lambda i, j, new: rates[0] * glue(i, j, new), 1, energy=lambda x, y: rates[1] * (x + y)
        )
    ]
    levels = {0: 0.5, 1: 0.5}
    process = qnet.Process(TRIANGLE, moves, links=c, beta=1, energies=levels)
    twin = qnet.Process(TRIANGLE, moves, links=c, beta=1, energies=dict(levels))
    expected = twin.run(50, rng=1).log_weight()
    rates[:], levels[0] = [5, -5], 0.1
    moves.clear()
    assert process.run(50, rng=1).log_weight() == expected


def test_processes_and_runs_are_values():
    def build(rate):
        move = qnet.Move(glue, 1, energy=lambda x, y: rate * (x + y))
        return qnet.Process(TRIANGLE, move, links=c, beta=0.5, energies=stats.poisson(3))

    process = build(1)
    assert process == build(1) != build(2)
    assert len({process, build(1), process.replace(beta=1)}) == 2
    assert qnet.Move(lambda x, y, z: glue(x, y, z), 1) == GLUE
    run = process.run(40)
    assert pickle.loads(pickle.dumps(run)) == run == process.run(40, rng=run.seed)
    assert pickle.loads(pickle.dumps(process)).run(25, rng=run.seed) == run.until(25)


def test_a_run_with_no_move_left_ends_and_says_so():
    process = qnet.Process(networkx.star_graph(12), qnet.Move(oracle.triadic), links=c)
    run = process.run(10**9, rng=1)
    assert run.ended
    assert run.steps == math.comb(12, 2) == len(run.graph.edges) - 12
    assert "no move left" in repr(run)
    assert not process.run(run.steps, rng=1).ended
    small = qnet.Process(PATH, qnet.Move(oracle.triadic), links=c)
    assert small.graphs(10**9, measure="growth") == [(qnet.as_graph(networkx.complete_graph(4)), 1)]
    assert small.partition(4) == 0 == small.state(4)
    with pytest.raises(ValueError, match="every run ends"):
        small.graphs(4, measure="path")
    with pytest.raises(qnet.ConvergenceError, match="ended"):
        small.log_partition(4, population=2, rng=1)


def test_a_move_with_the_rate_zero_is_never_made():
    never = qnet.Move(lambda i, j: 0 * c(i, j))
    run = qnet.Process(TRIANGLE, [never, GLUE], links=c, n=5).run(7, rng=1)
    assert run.move_counts.tolist() == [0, 7]
    assert run.n == 12
    assert run.graph.degrees[3:5].tolist() == [0, 0]


def test_an_amplitude_may_be_a_sum_of_exact_phases():
    phase = sympy.exp(sympy.I)
    move = qnet.Move(lambda i, j: phase * b(i, j).dag() * (1 + phase * N(b(i, j))) * N(c(i, j)))
    run = qnet.Process([(0, 1)], move, links=c).run(3, rng=1)
    expected = math.prod((1 + nu) * abs(1 + np.exp(1j) * nu) ** 2 for nu in range(3))
    assert run.log_weight() == pytest.approx(math.log(expected))


def test_weights_may_be_beyond_the_range_of_floats():
    doubling = qnet.Oscillator("d", ladder=lambda nu: 2**nu, symmetric=True)
    moves = [qnet.Move(oracle.glue_with(doubling), 1), qnet.Move(lambda i, j: 1e-200 * c(i, j))]
    run = qnet.Process(oracle.linked((0, 1)), moves, links=c).run(1200, rng=1)
    counts = run.state.terms()[0][1]
    exponent = sum(math.comb(x, 2) for mode, x in counts.items() if mode.family == doubling)
    assert exponent > 1100**2 / 2
    assert run.log_weight() == pytest.approx(exponent * math.log(2))


@pytest.mark.parametrize("energy", [None, lambda x, y, z: x + 2 * y + z])
def test_the_pairs_of_a_hub_are_not_listed(energy):
    thermal = {"beta": 0.5, "energies": stats.uniform()} if energy else {}
    move = qnet.Move(oracle.close_with(b), energy=energy)
    rules = qnet.Process(networkx.star_graph(500), move, links=c, **thermal)._rules
    generator = np.random.default_rng(1)
    walk = sampler.Walk(rules, rules.starts[0][0], generator.random(501).tolist(), iter(()), "draw")
    for _ in range(200):
        walk.step(*walk.draw(generator.random))
    assert len(walk.table.places) < 2000  # Of 125,000 pairs.


def test_too_many_branches_are_refused():
    process = qnet.Process(
        networkx.path_graph(40), qnet.Move(glue, 1, energy=max), links=c, energies=oracle.TWO_LEVELS
    )
    with pytest.raises(ValueError, match="use run or log_partition"):
        process.graphs(1, measure="growth")
    with pytest.raises(ValueError, match="finitely many levels"):
        process.replace(energies=stats.poisson(3)).state(1)


@settings(max_examples=12)
@given(qnet.testing.processes())
def test_z_is_the_squared_norm_of_the_moves_on_the_state(process):
    run = process.run(4, rng=1)
    if run.steps:
        before, total = run.until(run.steps - 1), 0
        for move in process.moves:
            new = range(before.n, before.n + move.new_nodes)
            for nodes in itertools.combinations(range(before.n), move.old_nodes):
                operators = [move(*order, *new) for order in itertools.permutations(nodes)]
                for operator in operators:
                    alike = sum(other in (operator, -operator) for other in operators)
                    total += Fraction(1, alike) * (operator * before.state).norm() ** 2
        assert run.log_normalization()[-1] == pytest.approx(math.log(total))


def largest_degree(process, beta, rng):
    return {"hub": process.replace(beta=beta).run(100, rng=rng).graph.degrees.max()}


@pytest.mark.long
def test_a_scan_gives_the_same_in_other_processes():
    move = qnet.Move(oracle.glue_with(oracle.q), 1, energy=lambda x, y: x + y)
    measure = functools.partial(
        largest_degree, qnet.Process(TRIANGLE, move, links=c, energies=stats.poisson(3))
    )
    here, there = (
        qnet.scan(measure, {"beta": [0, 2]}, replicas=2, rng=1, workers=k) for k in (1, 2)
    )
    assert here["hub"].equals(there["hub"])
    assert here["hub"].sel(beta=2).min() > here["hub"].sel(beta=0).max()
