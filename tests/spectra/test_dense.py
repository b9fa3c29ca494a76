import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy import linalg, sparse

import qnet
from qnet.testing import graphs, growth_models, histories


@given(graphs())
def test_spectra_of_graphs_match_networkx(graph):
    peer = graph.to_networkx()
    for matrix, of_peer in [
        ("laplacian", nx.laplacian_spectrum),
        ("normalized", nx.normalized_laplacian_spectrum),
        ("adjacency", nx.adjacency_spectrum),
    ]:
        expected = np.sort(of_peer(peer).real) if graph.n else []
        assert qnet.spectrum(graph, matrix=matrix) == pytest.approx(expected, abs=1e-10)
    assert (qnet.spectrum(graph) == 0).sum() == nx.number_connected_components(peer)


@given(histories(growth_models(dimensions=(1, 4)), max_steps=8))
def test_the_dirac_operator_squares_to_the_hodge_laplacians(history):
    dimensions = range(history.dimension + 1)
    dirac = history.dirac_operator().toarray()
    blocks = [history.hodge_laplacian(k).toarray() for k in dimensions]
    assert (dirac @ dirac == linalg.block_diag(*blocks)).all()
    values = qnet.spectrum(history, matrix="dirac")
    assert values == pytest.approx(np.linalg.eigvalsh(dirac), abs=1e-10)
    hodge = np.concatenate(
        [qnet.spectrum(history, matrix="hodge", dimension=k) for k in dimensions]
    )
    assert np.sort(hodge) == pytest.approx(np.sort(values**2), abs=1e-10)


def test_a_degenerate_level_has_one_value():
    assert len(set(qnet.spectrum(nx.hypercube_graph(7)))) == 8


def test_high_powers_of_the_matrices_do_not_wrap():
    history = qnet.BoseEinsteinNetwork(beta=5).grow(600, rng=1)
    for matrix, power, values in [
        (history.hodge_laplacian(0), 8, qnet.spectrum(history)),
        (history.graph.to_scipy(), 16, qnet.spectrum(history, matrix="adjacency")),
    ]:
        trace = sparse.linalg.matrix_power(matrix, power).trace()
        assert trace == pytest.approx(np.sum(values**power))
        assert trace > 2**63


def test_what_cannot_be_diagonalised_is_refused_with_its_size():
    with pytest.raises(ValueError, match=r"100,000 × 100,000 needs about 149 GiB"):
        qnet.spectrum(qnet.Graph([(0, 1)], n=100_000))
    with pytest.raises(TypeError, match="History"):
        qnet.spectrum(qnet.Graph([(0, 1)]), matrix="dirac")
