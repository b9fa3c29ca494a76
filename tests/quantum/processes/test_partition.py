"""The estimate of ln 𝒵 against exact sums. benchmarks/processes.py counts its coverage."""

import math

import pytest
from scipy import stats

import qnet
from tests.quantum.processes.oracle import CASES, N, c
from tests.quantum.processes.test_laws import as_process, summed


def covers(estimate, exact, precision):
    return abs(estimate.value - exact) < 3 * estimate.error < 3 * precision


@pytest.mark.parametrize(
    "name", ["glue and close", "ending", "removals", "superposed", "joint energies"]
)
def test_the_estimate_covers_the_sum_over_runs(name):
    process, steps = CASES[name].process(), 2 if name == "ending" else CASES[name].steps + 1
    estimate = process.log_partition(steps, population=40, rng=1)
    assert covers(estimate, math.log(process.partition(steps)), 0.3)


def test_the_estimate_is_exact_where_z_does_not_depend_on_the_run():
    process = as_process(qnet.BoseEinsteinNetwork(beta=0, energies={0: 1}), summed)
    assert covers(
        process.log_partition(20, population=2), math.log(3**20 * math.factorial(20)), 1e-9
    )
    assert process.log_partition(0).value == pytest.approx(0, abs=1e-12)


@pytest.mark.long
@pytest.mark.parametrize(
    ("model", "population"),
    [
        (qnet.FermiDiracNetwork(beta=0.1), 32),
        (qnet.FermiDiracNetwork(beta=1, energies=stats.uniform()), 32),
        (qnet.BoseEinsteinNetwork(beta=2, energies={0: 0.01, 1: 0.99}), None),
    ],
)
def test_the_estimate_covers_the_path_integral(model, population):
    estimate = as_process(model, summed).log_partition(30, population=population, rng=1)
    assert covers(estimate, qnet.PathIntegral(model).log_partition(33), 1)


def test_populations_that_disagree_give_no_number():
    process = as_process(qnet.BoseEinsteinNetwork(beta=1, energies=stats.poisson(10)), summed)
    with pytest.raises(qnet.ConvergenceError, match="population well above 2"):
        process.log_partition(15, population=2, rng=1)
    # Here they agree with each other, and all miss the rare low energies.
    with pytest.raises(qnet.ConvergenceError, match="a few runs"):
        process.log_partition(3, population=32, rng=1)


def gated(rate, gain):
    """Return a process whose one link is `gain` times likelier to act once a rare move is made."""
    key = qnet.Fermion("key")
    idle = qnet.Move(lambda i, j: N(c(i, j)) * (1 + (gain - 1) * N(key())))
    return qnet.Process([(0, 1)], [idle, qnet.Move(lambda: rate * key().dag())], links=c)


def test_weight_behind_a_rare_move_is_in_the_error_or_refused():
    exact = math.log(1 + sum(1e-8 * 1.5 ** (2 * left) for left in range(20)))
    estimate = gated(1e-4, 1.5).log_partition(20, population=8, rng=1)
    assert 0.05 < exact - estimate.value < 2 * estimate.error
    assert gated(1e-4, 1).log_partition(20, population=8, rng=1).error < 1e-6
    with pytest.raises(qnet.ConvergenceError, match="too rare"):
        gated(1e-4, 3).log_partition(20, population=8, rng=1)


def test_the_error_covers_a_start_that_the_runs_meet_about_once():
    """A third of the estimates meet it in no run, and then all their populations agree."""
    plain, chance = gated(0, 2), 1.1 / 40
    start = (1 + math.sqrt(chance) * qnet.Fermion("key")().dag()) * plain.initial
    process = qnet.Process(start, plain.moves, links=c)
    exact = math.log((1 + 4 * chance) / (1 + chance))
    estimates = [process.log_partition(1, population=4, rng=seed) for seed in range(40)]
    assert sum(abs(each.value - exact) < 2 * each.error < 0.5 for each in estimates) >= 36


@pytest.mark.parametrize("kind", ["starts", "outcomes"])
def test_the_error_covers_many_rare_choices_that_matter_only_together(kind):
    key, mark = qnet.Fermion("key")(), qnet.Fermion("mark")
    rare = 0.003 * key.dag() * qnet.Operator.sum(mark(str(k)).dag() for k in range(30))
    first, later = (rare, 0) if kind == "starts" else (0, rare)
    move = qnet.Move(lambda i, j: N(c(i, j)) * (1 + 3 * N(key) + later))
    process = qnet.Process((1 + first) * c(0, 1).dag() * qnet.vacuum(), move, links=c)
    estimate = process.log_partition(2, population=4, rng=2)  # No run makes any of them.
    assert covers(estimate, math.log(process.partition(2)), 0.3)


@pytest.mark.parametrize("kind", ["starts", "outcomes"])
def test_the_error_covers_the_one_rare_choice_among_many_that_matters(kind):
    key, mark = qnet.Boson("key")(), qnet.Fermion("mark")
    rare = 0.003 * (key.dag() + qnet.Operator.sum(mark(str(k)).dag() for k in range(40)))
    first, later = (rare, 0) if kind == "starts" else (0, rare)
    move = qnet.Move(lambda i, j: N(c(i, j)) * (1 + 2 * N(key) + later))
    process = qnet.Process((1 + first) * c(0, 1).dag() * qnet.vacuum(), move, links=c)
    exact = math.log(process.partition(2))
    for seed in range(6):
        assert covers(process.log_partition(2, population=4, rng=seed), exact, 0.3)


def test_weight_behind_a_rare_outcome_that_feeds_itself_is_refused():
    pairs = qnet.Boson("pairs")().dag() ** 2
    move = qnet.Move(lambda i, j: N(c(i, j)) * (1 + 0.01 * pairs))
    process = qnet.Process([(0, 1)], move, links=c)
    estimate = process.log_partition(40, population=4, rng=1)
    assert covers(estimate, math.log(process.partition(40)), 0.1)
    assert 150 * math.log(1e-4) + math.lgamma(301) > 30  # ln W of the run that always makes pairs
    with pytest.raises(qnet.ConvergenceError, match="too rare"):
        process.log_partition(150, population=4, rng=1)


def test_weight_behind_a_rare_energy_or_start_is_refused():
    model = qnet.FermiDiracNetwork(beta=1, energies={-30: 1e-9, 0: 1 - 1e-9})
    started = gated(0, 3)
    start = (1 + 1e-4 * qnet.Fermion("key")().dag()) * started.initial
    for process in as_process(model, summed), qnet.Process(start, started.moves, links=c):
        with pytest.raises(qnet.ConvergenceError, match="too rare"):
            process.log_partition(12, population=4, rng=1)
