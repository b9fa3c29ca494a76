"""What the S¹ ensemble's numbers cost. No other tool computes them at a finite n."""

from _timing import header, race, row  # isort: skip

import math
from functools import partial

import numpy as np

from qnet import S1Ensemble


def thermodynamics(**parameters):
    ensemble = S1Ensemble(mean_degree=10, **parameters)
    return ensemble.mu_hat, ensemble.log_partition(), ensemble.entropy(), ensemble.heat_capacity()


def clustering(**parameters):
    return S1Ensemble(mean_degree=10, **parameters).clustering()


def by_size():
    header("hidden degrees", "β", "n", "μ̂, ln 𝒵, S and C (ms)", "μ̂ and clustering (ms)")
    for name, gamma in (("equal", None), ("γ = 2.5", 2.5)):
        for beta in (0.8, 2, 20):
            for n in (1e4, 1e8, 1e30, math.inf)[: 3 + (beta > 1)]:
                jobs = (
                    partial(job, n=n, beta=beta, gamma=gamma)
                    for job in (thermodynamics, clustering)
                )
                row(name, beta, f"{n:g}", *(1e3 * time for time in race(*jobs)))


def against_sampling(n=10**6):
    kappa = 10 / 3 * (1 + np.random.default_rng(1).pareto(1.5, n))
    theta = np.random.default_rng(2).uniform(0, math.tau, n)
    builders = {
        "equal": partial(S1Ensemble, n=n, beta=1.5, mean_degree=10),
        "γ = 2.5": partial(S1Ensemble, n=n, beta=1.5, mean_degree=10, gamma=2.5),
        "given": partial(S1Ensemble.from_hidden, kappa, beta=1.5),
        "given, whole numbers": partial(S1Ensemble.from_hidden, np.rint(kappa), beta=1.5),
        "given, with angles": partial(S1Ensemble.from_hidden, kappa, theta, beta=1.5),
    }
    header("hidden degrees, n = 10⁶", "build and solve (ms)", "sample (ms)", "share")
    for name, build in builders.items():
        solving, drawing = race(
            lambda build=build: build().mu_hat, partial(build().sample, rng=1, workers=1)
        )
        row(name, 1e3 * solving, 1e3 * drawing, f"{solving / drawing:.1%}")


def given_angles():
    generator = np.random.default_rng(2)

    def solve(kappa, theta):
        return S1Ensemble.from_hidden(kappa, theta, beta=1.5).entropy()

    header("given angles, n", "uniform (s)", "bunched (s)")
    for n in (2000, 10**4, 10**5, 10**6):
        kappa = 10 / 3 * (1 + generator.pareto(1.5, n))
        layouts = generator.uniform(0, math.tau, n), generator.vonmises(0, 1000, n)
        row(n, *race(*(partial(solve, kappa, theta) for theta in layouts), rounds=2))


if __name__ == "__main__":
    by_size()
    against_sampling()
    given_angles()
