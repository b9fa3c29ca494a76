import itertools
import math
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import qnet
from qnet.ensemble.circle import angular_separation
from qnet.ensemble.rewiring.convergence import has_converged, next_check

short_runs = pytest.mark.filterwarnings("ignore::qnet.ConvergenceWarning")


def regular(n, degree=6):
    return qnet.Graph(list(nx.random_regular_graph(degree, n, seed=1).edges), n)


def energy(graph):
    return np.log(angular_separation(*graph.node_data["theta"][graph.edges.T])).mean()


def shared_links(first, second):
    return first.to_scipy().multiply(second.to_scipy()).sum() / first.edges.size


@given(st.data(), qnet.testing.graphs(max_nodes=40, labelled=True))
def test_degrees_and_labels_are_kept_and_the_graph_stays_simple(data, graph):
    run = data.draw(qnet.testing.rewirings(st.just(graph)))
    assert np.array_equal(qnet.Graph(run.graph.edges, graph.n).degrees, graph.degrees)
    assert run.graph.labels == graph.labels
    assert 0 <= run.accepted <= run.attempted == run.sweeps * 2 * len(graph.edges)


@short_runs
@given(qnet.testing.rewirings())
def test_a_run_resumes_and_pickles(run):
    longer = run.resume(3)
    assert longer == pickle.loads(pickle.dumps(run)).resume(3) != run
    assert np.array_equal(longer.trace[:-3], run.trace)
    assert np.array_equal(longer.theta, run.theta)
    assert longer.trace[-1] == pytest.approx(energy(longer.graph), abs=1e-12)
    assert longer.accepted >= run.accepted


def test_one_seed_gives_one_run():
    graph = regular(50)
    assert qnet.rewire(graph, 2, rng=1) == qnet.rewire(graph, 2, rng=1)
    assert qnet.rewire(graph, 2, rng=1).graph != qnet.rewire(graph, 2, rng=2).graph


@short_runs
def test_angles_are_those_given_else_the_graphs_own_else_drawn():
    own, given_angles = np.linspace(0, 6, 20), np.linspace(-3, 3, 40)[::2]
    graph = qnet.Graph(regular(20).edges, node_data={"theta": own, "kappa": np.arange(20)})
    run = qnet.rewire(graph, 1, sweeps=1)
    assert np.array_equal(run.theta, own)
    assert np.array_equal(run.graph.node_data["kappa"], np.arange(20))
    assert np.allclose(
        qnet.rewire(graph, 1, theta=given_angles, sweeps=1).theta, given_angles % math.tau
    )
    drawn = qnet.rewire(regular(1000), 1, sweeps=0, rng=1).theta
    assert np.abs(np.sort(drawn) / math.tau - np.linspace(0, 1, 1000)).max() < 0.06


@short_runs
def test_a_link_across_zero_is_short():
    theta = [1e-9, 1.0, 5.0, math.tau - 1e-9]
    run = qnet.rewire(qnet.Graph([(0, 1), (2, 3)]), 2, theta=theta, sweeps=50, rng=1)
    assert run.graph.to_scipy()[0, 3] == 1
    assert run.trace[-1] == pytest.approx(math.log(2e-9 * (math.tau - 4)) / 2)


@short_runs
def test_other_libraries_graphs_are_taken():
    graph = nx.florentine_families_graph()
    rewired = qnet.rewire(graph, 1, sweeps=10, rng=1).graph
    assert dict(rewired.to_networkx().degree) == dict(graph.degree)


@pytest.mark.parametrize("sweeps", [None, 10**6])
@pytest.mark.parametrize(
    "graph", [nx.complete_graph(200), nx.star_graph(3000), nx.path_graph(2), nx.empty_graph(3)]
)
def test_a_graph_with_no_swap_returns_at_once(graph, sweeps):
    run = qnet.rewire(graph, 2, sweeps=sweeps, rng=1)
    assert np.array_equal(run.graph.edges, qnet.as_graph(graph).edges)
    assert run.converged
    assert run.accepted == 0
    assert list(run.series(2)) == [run.graph] * 2


@short_runs
def test_the_default_length_is_enough_for_each_graph():
    graph = regular(1000)
    hot, cold = (qnet.rewire(graph, beta, rng=1) for beta in (0.5, 2.5))
    assert cold.sweeps > 3 * hot.sweeps
    for run in (hot, cold):
        assert run.converged
        assert run.resume().graph == run.graph
        later = run.resume(3 * run.sweeps).trace[2 * run.sweeps :]
        assert abs(run.trace[run.sweeps // 2 :].mean() - later.mean()) < later.std()


@short_runs
def test_slow_drift_is_not_called_equilibrium():
    graph = regular(2000)
    with pytest.warns(qnet.ConvergenceWarning, match="after 600 sweeps"):
        slow = qnet.rewire(graph, 3, moves="uniform", max_sweeps=600, rng=1)
    assert not slow.converged
    assert slow.sweeps == 600
    # In a sweep it moves by one part in 10⁴, and yet it is far from the end.
    assert slow.trace[-1] == pytest.approx(slow.trace[-11], rel=1e-3)
    assert slow.trace[-1] > qnet.rewire(slow.graph, 3, sweeps=200, rng=1).trace[-1] + 0.05


def test_every_route_to_an_unconverged_graph_warns_at_the_users_line():
    with pytest.warns(qnet.ConvergenceWarning, match="after 3 sweeps"):
        short = qnet.rewire(regular(100), 2, sweeps=3, rng=1)
    assert "converged=False" in str(short)
    for route in (
        lambda: short.resume(2),
        lambda: short.resume(max_sweeps=2),
        lambda: short.series(2, spacing=1),
    ):
        with pytest.warns(qnet.ConvergenceWarning) as caught:
            route()
        assert [warning.filename for warning in caught] == [__file__]
    assert len(list(short.resume().series(2, spacing=1))) == 2


@pytest.mark.parametrize("keyed", [dict, pd.Series])
def test_angles_keyed_by_label_are_aligned(keyed):
    graph = qnet.Graph([(0, 1), (2, 3)], labels="abcd")
    theta = keyed({"d": 4.0, "b": 2.0, "a": 1.0, "c": 3.0})
    assert qnet.rewire(graph, 1, theta=theta, rng=1).theta.tolist() == [1, 2, 3, 4]


def passes(trace):
    sweeps = 0
    while (sweeps := next_check(sweeps)) <= len(trace):
        if has_converged(trace[:sweeps], np.full(sweeps, 100), 100, 2.0):
            return True
    return False


def test_the_convergence_test_on_known_traces():
    noise = np.random.default_rng(1).normal(size=(100, 3000))
    time = np.arange(1, 3001)
    settled = signal.lfilter([1], [1, -0.9], noise) + 100 * np.exp(-time / 20)
    assert all(map(passes, settled))
    assert not any(map(passes, noise + 1000 / np.sqrt(time)))
    assert not any(map(passes, noise - 5 * np.log(time)))
    assert sum(map(passes, noise.cumsum(axis=1))) < 25
    assert not has_converged(np.zeros(3000), np.zeros(3000, int), 100, 2.0)


def test_infinite_beta_only_descends():
    run = qnet.rewire(regular(60), math.inf, rng=1)
    assert run.converged
    assert (np.diff(run.trace) < 1e-12).all()
    assert qnet.mean_clustering(run.graph) > 0.4
    with pytest.raises(ValueError, match="beta = inf"):
        run.series(2)


@short_runs
def test_a_series_is_decorrelated_and_in_equilibrium():
    start = qnet.rewire(regular(300), 2, sweeps=1, rng=1)
    graphs = list(start.series(30))
    assert graphs[:2] == list(itertools.islice(start.series(), 2))
    next_door = np.mean(list(map(shared_links, graphs, graphs[1:])))
    far_apart = np.mean(list(map(shared_links, graphs, graphs[15:])))
    assert next_door == pytest.approx(far_apart, abs=0.015)
    assert shared_links(*start.resume().series(2, spacing=1)) > far_apart + 0.1
    energies = np.array(list(map(energy, graphs)))
    assert abs(energies[0] - energies[1:].mean()) < 4 * energies[1:].std()


@pytest.mark.long
def test_equilibrium_is_that_of_the_ensemble():
    # A sample is already in equilibrium on its own angles. Shuffled, it must find the way back.
    graph = qnet.S1Ensemble(n=10_000, beta=2, mean_degree=10).sample(rng=1)
    run = qnet.rewire(qnet.rewire(graph, 0, rng=1).graph, 2, rng=1)
    assert run.sweeps < 800
    assert abs(energy(run.graph) - energy(graph)) < 4 * math.sqrt(2) * run.trace[-150:].std()
    assert qnet.mean_clustering(run.graph) == pytest.approx(qnet.mean_clustering(graph), abs=0.008)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"beta": -1}, ValueError, "beta"),
        ({"beta": math.nan}, ValueError, "beta"),
        ({"beta": "2"}, TypeError, "beta"),
        ({"graph": "network.csv"}, TypeError, "graph"),
        ({"moves": "near"}, ValueError, "moves"),
        ({"sweeps": 1.5}, ValueError, "sweeps"),
        ({"sweeps": 10**15}, ValueError, "sweeps"),
        ({"max_sweeps": 0}, ValueError, "max_sweeps"),
        ({"theta": [0, 1, 2]}, ValueError, "theta"),
        ({"theta": [0, 1, 2, math.nan]}, ValueError, "theta"),
        ({"theta": [0, 1, 2, math.tau]}, ValueError, "theta must be distinct"),
        ({"theta": [0, 90, 180, 270]}, ValueError, "radians"),
        ({"theta": {0: 1, 1: 2, 2: 3, 9: 4}}, ValueError, "none for 3"),
        ({"rng": -1}, ValueError, "rng"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        qnet.rewire(**{"graph": qnet.Graph([(0, 1), (2, 3)]), "beta": 1} | options)


def test_a_chain_too_large_for_one_call_gives_the_same_graph(monkeypatch):
    graph = qnet.S1Ensemble(n=200, beta=0, mean_degree=6, gamma=2.5).sample(rng=1)
    usual = qnet.rewire(graph, 1.5, rng=1)
    monkeypatch.setattr("qnet.ensemble.rewiring.chain._ATTEMPTS_PER_CALL", 1)
    assert qnet.rewire(graph, 1.5, rng=1) == usual
