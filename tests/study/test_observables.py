import networkx as nx
import numpy as np
import pytest

import qnet


def test_growth_observables_are_those_of_the_history():
    model = qnet.BoseEinsteinNetwork(beta=0)
    found = qnet.growth_observables(model, n=300, beta=0.2, rng=1)
    history = qnet.BoseEinsteinNetwork(beta=0.2).grow(300, rng=1)
    peer = history.graph.to_networkx()
    degrees = np.array([degree for _, degree in peer.degree])
    assert found == pytest.approx(
        {
            "largest_distance": nx.eccentricity(peer, 0),
            "largest_degree": degrees.max(),
            "hub_share": degrees.max() / 597,
            "attachment_entropy": history.attachment_entropy()[-1],
            "log_normalization": history.log_normalization()[-1],
            "clustering": nx.average_clustering(peer),
            "mean_square_curvature": np.mean(((4 - degrees) / 6) ** 2),
        }
    )


def test_other_dimensions_have_no_curvature():
    tree = qnet.FlavorNetwork(1, 1, beta=0)
    assert qnet.growth_observables(tree, n=50, rng=1)["clustering"] == 0
    assert 0.5 < qnet.growth_observables(tree, n=200, observables="modularity")["modularity"] < 1
    with pytest.raises(ValueError, match="observables must be one of"):
        qnet.growth_observables(tree, n=50, observables=["mean_square_curvature"])


@pytest.mark.long
def test_sampling_rewiring_and_integration_give_one_clustering():
    grid = {"method": ["sampling", "rewiring", "integration"], "beta": [0.5, 2], "n": 1000}
    grid["observables"] = "clustering"
    data = qnet.scan(qnet.ensemble_observables, grid, replicas=3, rng=1, workers=1)
    means = qnet.summarize(data)["clustering"]
    assert np.allclose(means, means.sel(method="integration"), rtol=0.15)
    assert np.allclose(means.sel(beta=2), 1 / 3, rtol=0.05)
    assert data["converged"].sel(method="rewiring").all()


def test_ensemble_observables_are_those_of_the_sample():
    options = {"n": 200, "beta": 1.5, "mean_degree": 3, "gamma": 2.8}
    peer = qnet.S1Ensemble(**options).sample(rng=1).to_networkx()
    found = qnet.ensemble_observables(**options, rng=1)
    assert found["triangles"] == pytest.approx(sum(nx.triangles(peer).values()) / 600)
    assert found["cycle_space_per_node"] == len(nx.cycle_basis(peer)) / 200
    assert found["giant_fraction"] == max(map(len, nx.connected_components(peer))) / 200
