import math
import pickle
from collections import Counter
from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import qnet
from qnet import testing
from tests.growth import oracle

any_dimension = testing.histories(testing.growth_models(dimensions=(1, 4)), max_steps=15)


@given(testing.histories())
def test_invariants_of_glued_triangles(history):
    n, graph = history.n, history.graph.to_networkx()
    degrees = history.graph.degrees
    assert (graph.number_of_edges(), len(history.simplices)) == (2 * n - 3, n - 2)
    assert history.euler_characteristic() == qnet.euler_characteristic(history.graph) == 1
    assert nx.is_planar(graph)
    assert list(nx.triangles(graph).values()) == list(degrees - 1)
    assert list(nx.clustering(graph).values()) == pytest.approx(2 / degrees)
    assert history.curvature() == pytest.approx(qnet.curvature(history.graph))
    assert history.curvature().sum() == pytest.approx(1)
    assert history.spins.tolist() == [history.energies[ends].mean() for ends in history.graph.edges]


@given(any_dimension)
def test_functions_of_time_agree_with_a_plain_replay(history):
    model, (energies, parents) = history.model, oracle.key(history)
    log_probability = sum(math.log(model.energies.probability(energy)) for energy in energies)
    for step in range(len(parents) + 1):
        faces = oracle.open_faces(model, energies, parents[:step])
        law = oracle.attachment_law(model, energies, parents[:step])
        earlier = history.until(model.dimension + 1 + step)
        listed, chances = earlier.attachment_probabilities()
        assert dict(zip(map(tuple, listed.tolist()), chances, strict=True)) == pytest.approx(law)
        entropy = special.entr(list(law.values())).sum()
        assert history.attachment_entropy()[step] == pytest.approx(entropy, abs=1e-12)
        mean = sum(law[face] * float(faces[face][0]) for face in faces)
        assert history.mean_link_energy()[step] == pytest.approx(mean, abs=1e-12)
        if model.beta < math.inf:
            logs = [math.log(phi) - model.beta * energy for energy, phi in faces.values()]
            expected = special.logsumexp(np.array(logs, dtype=float))
            assert history.log_normalization()[step] == pytest.approx(expected, abs=1e-12)
        assert history.largest_degree()[step] == earlier.graph.degrees.max()
        assert history.largest_distance(1)[step] == nx.eccentricity(earlier.graph.to_networkx(), 1)
        log_probability += math.log(law[parents[step]]) if step < len(parents) else 0
    assert history.log_probability() == pytest.approx(log_probability, abs=1e-10)
    assert history.times.tolist() == list(range(1, len(parents) + 2))
    assert history.entropy_rate() == pytest.approx(
        history.attachment_entropy() + stats.entropy(np.array(model.energies.probabilities, float))
    )


@pytest.mark.parametrize("beta", [5, 1000])
def test_the_normalization_does_not_cancel_when_a_heavy_link_closes(beta):
    history = qnet.FermiDiracNetwork(beta=beta).grow(20_000, rng=1)
    for n in 100, 7777, 20_000:
        earlier = history.until(n)
        expected = special.logsumexp(-beta * earlier.face_energies[earlier.occupations == 0])
        assert history.log_normalization()[n - 3] == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(("d", "s"), [(1, 0), (2, -1), (2, 1), (3, -0.5), (6, 1)])
def test_the_normalization_at_infinite_temperature(d, s):
    history = qnet.FlavorNetwork(d, s, beta=0).grow(300, rng=1)
    assert np.exp(history.log_normalization()) == pytest.approx((d + s) * history.times + 1 - s)


def test_weights_are_exact_and_symbolic():
    beta, p = sympy.symbols("beta p", positive=True)
    model = qnet.BoseEinsteinNetwork(beta=beta, energies={0: p, 1: 1 - p})
    history = model.history([0, 1, 1, 0, 0], [(1, 0), (0, 1)])
    assert history.weight() == 2 * p**3 * (1 - p) ** 2 * sympy.exp(-2 * beta)
    numeric = model.replace(beta=0.3, energies={0: 0.2, 1: 0.8}).history(
        history.energies, history.parents
    )
    assert numeric.log_weight() == pytest.approx(
        math.log(history.weight().subs({beta: 0.3, p: 0.2}))
    )
    with pytest.raises(ValueError, match="symbolic"):
        history.log_weight()


@given(any_dimension, st.data())
def test_extending_multiplies_the_probability_by_the_step(history, data):
    faces, chances = history.attachment_probabilities()
    index = data.draw(st.sampled_from(np.flatnonzero(chances > 1e-200).tolist()))
    energy, weight = data.draw(st.sampled_from(history.model.energies.items()))
    longer = history.extend(faces[index][::-1], energy)
    assert longer.until(history.n) == history
    gain = longer.log_probability() - history.log_probability()
    assert gain == pytest.approx(math.log(chances[index] * weight), abs=1e-9)


@given(any_dimension)
def test_faces_and_their_operators(history):
    d, simplices = history.dimension, history.simplices.tolist()
    for k in range(d + 1):
        expected = Counter(face for simplex in simplices for face in combinations(simplex, k + 1))
        faces = list(map(tuple, history.faces(k).tolist()))
        assert dict(zip(faces, history.generalized_degrees(k), strict=True)) == expected
        assert history.face_counts()[k] == len(faces) == len(expected)
        if k:
            assert not (history.boundary_matrix(k - 1) @ history.boundary_matrix(k)).count_nonzero()
        # The complex is contractible, so its only harmonic form is the constant.
        spectrum = np.linalg.eigvalsh(history.hodge_laplacian(k).toarray())
        assert (spectrum < 1e-9).sum() == (k == 0)
    lonely = {
        face for face, nu in oracle.occupations(d, history.parents.tolist()).items() if not nu
    }
    assert set(map(tuple, history.boundary().tolist())) == lonely
    laplacian = nx.laplacian_matrix(history.graph.to_networkx(), weight=None)
    assert not (history.hodge_laplacian(0) - laplacian).count_nonzero()


@pytest.mark.long
@pytest.mark.parametrize("d", range(1, 7))
def test_face_counts_agree_with_xgi(d):
    history = qnet.FlavorNetwork(d, 0, beta=0.1).grow(60, rng=1)
    exported = history.to_xgi()
    counts = np.bincount(exported.edges.order.asnumpy())
    assert [exported.num_nodes, *counts[1:]] == history.face_counts().tolist()
    assert exported.has_simplex(history.simplices[-1].tolist())


@given(any_dimension)
def test_a_history_is_a_value(history):
    copy = pickle.loads(pickle.dumps(history))
    assert (copy, hash(copy), copy.seed) == (history, hash(history), history.seed)
    for array in copy.energies, copy.parents, copy.occupations, copy.graph.edges:
        with pytest.raises(ValueError, match="read-only"):
            array[...] = 0
    with pytest.raises(AttributeError):
        history.seed = 1


@pytest.mark.parametrize(
    ("energies", "parents", "message"),
    [
        ([0, 0], [], "energies must cover"),
        ([0, 0, 0.5], [], r"energies\[2\]"),
        ([0, 0, math.nan], [], "energies must be finite"),
        ([0, 0, 0, 0], [], "parents must have shape"),
        ([0, 0, 0, 0], [(0, 3)], r"parents\[0\].*not there yet"),
        ([0, 0, 0, 0], [(-1, 1)], r"parents\[0\].*not there yet"),
        ([0, 0, 0, 0], [(1, 1)], r"parents\[0\].*not a face"),
        ([0, 0, 0, 0, 0], [(0, 1), (2, 3)], r"parents\[1\].*not a face"),
        ([0, 0, 0, 0, 0], [(0, 1), (1, 0)], r"parents\[1\].*saturated"),
        ([0, 0, 1, 0], [(0, 2)], r"parents\[0\].*least energy"),
    ],
)
def test_an_impossible_history_is_refused(energies, parents, message):
    with pytest.raises(ValueError, match=message):
        qnet.FermiDiracNetwork(beta=math.inf).history(energies, parents)


def test_what_belongs_to_triangles_is_refused_in_other_dimensions():
    history = qnet.FlavorNetwork(3, 1, beta=0).grow(10)
    for ask in history.curvature, lambda: history.spins, lambda: qnet.SpinNetwork(history):
        with pytest.raises(ValueError, match="defined for triangles"):
            ask()


def test_a_laplacian_too_dense_for_memory_is_refused():
    model = qnet.BoseEinsteinNetwork(beta=0)
    star = model.history(np.zeros(10**6), np.tile([0, 1], (10**6 - 3, 1)))
    with pytest.raises(ValueError, match="GiB"):
        star.hodge_laplacian(1)


@pytest.mark.parametrize(
    ("flavor", "modularity", "clustering"), [(-1, 0.97, 0.65), (0, 0.94, 0.74), (1, 0.90, 0.79)]
)
def test_the_published_modularity_and_clustering(flavor, modularity, clustering):
    graphs = [qnet.FlavorNetwork(2, flavor, beta=0).grow(10**4, rng=i).graph for i in range(5)]
    measured = np.mean([qnet.modularity(graph, rng=1) for graph in graphs])
    assert measured == pytest.approx(modularity, abs=0.015)
    assert np.mean(list(map(qnet.mean_clustering, graphs))) == pytest.approx(clustering, abs=0.006)


def test_a_weight_in_floats_keeps_its_digits_where_the_energies_alone_underflow():
    history = qnet.BoseEinsteinNetwork(beta=0, energies={0: 0.4, 1: 0.6}).grow(1100, rng=1)
    exact = history.model.replace(energies={0: Fraction(2, 5), 1: Fraction(3, 5)})
    expected = float(exact.history(history.energies, history.parents).weight())
    assert history.weight() == pytest.approx(expected, rel=1e-11, abs=0)
    with pytest.raises(ValueError, match="log_weight"):
        qnet.BoseEinsteinNetwork(beta=1e-3, energies={1: 1}).grow(3000, rng=1).weight()


def test_energies_that_are_keyed_by_node_are_read_by_their_keys():
    model, keyed = qnet.BoseEinsteinNetwork(beta=1), {3: 4, 2: 3, 1: 2, 0: 1}
    for energies in keyed, pd.Series(keyed):
        assert model.history(energies, parents=[(0, 1)]).energies.tolist() == [1, 2, 3, 4]
    with pytest.raises(ValueError, match="none for 0"):
        model.history(pd.Series([1, 2, 3], index=[1, 2, 3]))
