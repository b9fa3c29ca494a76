import functools

import numpy as np

import qnet
from sweep_cases import case

CALLS = "qnet.save(x, 'other.npz')", "qnet.load('item.npz')"


def saved(build):
    """Make a builder whose result is also in item.npz."""
    cached = functools.lru_cache(2)(build)

    @functools.wraps(build)
    def with_file(n):
        qnet.save(cached(n), "item.npz")
        return cached(n)

    return with_file


@case(100_000, *CALLS, "qnet.saved_metadata('item.npz')", huge=20_000_000)
@saved
def history(n):
    return qnet.FermiDiracNetwork(beta=0.05).grow(n, rng=1)


@case(30_000, *CALLS)
@saved
def history_with_a_hub(n):
    return qnet.BoseEinsteinNetwork(beta=5).grow(n, rng=1)


@case(30_000, *CALLS)
@saved
def history_at_infinite_beta(n):
    return qnet.BoseEinsteinNetwork(beta=np.inf).grow(n, rng=1)


@case(1000, *CALLS)
@saved
def history_with_a_users_function(n):
    model = qnet.FermiDiracNetwork(beta=0.1, link_energy=lambda a, b: float(str(a + b)[0]))
    return model.grow(n, rng=1)


@case(30_000, *CALLS, huge=8_000_000)
@saved
def graph_with_hubs(n):
    return qnet.S1Ensemble(n=n, beta=2, mean_degree=10, gamma=2.2).sample(rng=1)


@case(10_000, *CALLS, huge=3_000_000)
@saved
def graph_with_labels(n):
    path = np.c_[np.arange(n - 1), np.arange(1, n)]
    return qnet.Graph(path, labels=[(i, "a") for i in range(n)])


@case(300, *CALLS)
@saved
def operator(n):
    b = qnet.Boson("b")
    return sum((i + 0.5) * b(i).dag() * b(i + 1) for i in range(n))


@case(500, *CALLS)
@saved
def state(n):
    f, sites = qnet.Fermion("f"), round((2 * n) ** 0.5)  # Two fermions have about n states.
    hop = sum(f(i).dag() * f(i + 1) for i in range(sites - 1))
    space = qnet.Subspace(f(0).dag() * f(1).dag() * qnet.vacuum(), closed_under=hop + hop.dag())
    return space.state(np.ones(len(space)))
