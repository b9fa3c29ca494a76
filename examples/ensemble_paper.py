"""The figures of van der Kolk, Serrano and Boguñá, "An anomalous topological phase transition in
spatial random graphs", at mean degree 10.

    python examples/ensemble_paper.py [--full]

The pictures go to ./figures. The integration goes to n = 10³⁰. With --full the sampling goes to
n = 10⁷ and the rewiring to 10⁵, which takes about ten minutes and resumes if it is stopped.
"""

import math
import sys
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib import pyplot

import qnet
from qnet.ensemble import symbolic

FULL = "--full" in sys.argv
SAMPLED = [10**power for power in range(3, 8 if FULL else 6)]
REWIRED = [500, 3000, 20_000, 100_000] if FULL else [500, 1500, 5000]
INTEGRATED = [1e5, 1e8, 1e12, 1e20, 1e30]
REPLICAS = 4
HOT = [0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
NEAR_CRITICAL = [0.9, 0.95, 1.0, 1.05, 1.1, 1.15, 1.2]
FIGURES = Path("figures")


def scan(observable, method, grid, gamma=None):
    measure = partial(
        qnet.ensemble_observables, method=method, gamma=gamma, observables=[observable]
    )
    simulated = method != "integration"
    store = FIGURES / f"ensemble_{method}_{gamma or 'equal'}" if FULL and simulated else None
    replicas = REPLICAS if simulated else 1
    return qnet.scan(measure, grid, replicas=replicas, rng=1, store=store)[observable]


def simulate(betas, gamma=None):
    return {
        method: scan("clustering", method, {"beta": betas, "n": sizes}, gamma)
        for method, sizes in [("rewiring", REWIRED), ("sampling", SAMPLED)]
    }


def panels(rows, columns):
    size = (9, 3.8 * rows) if columns > 1 else (7, 4.4)
    return pyplot.subplots(rows, columns, figsize=size, layout="constrained")


def save(figure, name):
    figure.savefig(FIGURES / f"ensemble_{name}.png", dpi=110)
    pyplot.close(figure)
    print("wrote", FIGURES / f"ensemble_{name}.png")


def entropy():
    figure, ax = panels(1, 1)
    betas = np.r_[np.arange(0, 9) / 10, np.arange(17, 26) / 20, np.arange(13, 21) / 10]
    values = scan("entropy_per_link", "integration", {"beta": betas, "n": [1e3, *INTEGRATED]})
    qnet.plot.means(values, "beta", ax=ax)
    cold = np.linspace(1.014, 2, 200)
    limit = [qnet.S1Ensemble(n=math.inf, beta=b, mean_degree=10).entropy_per_link() for b in cold]
    ax.plot(cold, limit, "k--", label="n = ∞: β − π cot(π/β)")
    ax.set(yscale="linear", ylabel="entropy per link S/E")
    ax.legend()
    save(figure, "entropy")


def integrated_clustering(n, beta):
    return qnet.S1Ensemble(n=n, beta=beta, mean_degree=10).clustering()


def clustering_against_size(simulations):
    figure, axes = panels(1, 2)
    for ax, (method, values) in zip(axes, simulations.items(), strict=True):
        shown = values.sel(beta=[0.5, 0.7, 0.8, 0.9, 1.0, 1.2])
        qnet.plot.means(shown, "n", theory=integrated_clustering, ax=ax)
        ax.set(title=f"by {method}", xscale="log", yscale="log", xlim=(30, None))
    save(figure, "clustering")


def decay_exponents(ax, simulations, gamma=None):
    fine = np.linspace(0.25, 1, 76)
    theory = [float(symbolic.clustering_exponent(beta, gamma=gamma)) for beta in fine]
    ax.plot(fine, theory, "k", linewidth=1, label="theory")
    routes = {f"by {method}": values.sel(beta=HOT) for method, values in simulations.items()}
    for label, sizes in [("10⁶ to 10⁸", [1e6, 1e8]), ("10²⁸ to 10³⁰", [1e28, 1e30])]:
        grid = {"beta": HOT, "n": sizes}
        routes[f"by integration, n = {label}"] = scan("clustering", "integration", grid, gamma)
    for (label, values), marker in zip(routes.items(), "osD^", strict=True):
        fit = qnet.fit_exponent(values)
        errors = fit["error"] if values.sizes["replica"] > 1 else None
        ax.errorbar(HOT, -fit["exponent"], errors, fmt=marker, mfc="none", capsize=2, label=label)
    ax.set(xlabel="β", ylabel="σ, in clustering ~ n^(−σ)")
    ax.set_title(f"γ = {gamma}, natural cutoff" if gamma else "equal hidden degrees")
    ax.legend(fontsize="small")


def collapses(simulations):
    figure, axes = panels(2, 2)
    routes = {f"by {name}": values.sel(beta=NEAR_CRITICAL) for name, values in simulations.items()}
    for label, sizes, reach in [("10⁸", [1e5, 1e6, 1e7, 1e8], 0.2), ("10³⁰", INTEGRATED[2:], 0.06)]:
        grid = {"beta": 1 + reach * np.linspace(-0.5, 1, 10), "n": sizes}
        routes[f"by integration to {label}"] = scan("clustering", "integration", grid)
    for ax, (label, values) in zip(axes.flat, routes.items(), strict=True):
        fit = qnet.collapse(values, critical=1, logarithmic=True)
        qnet.plot.collapsed(fit, ax=ax).set_title(f"{label}: {ax.get_title()}", fontsize="medium")
        print(f"collapse {label}: η/ν = {fit.eta_over_nu:.2f}, ν = {fit.nu:.2f}; theory 2 and 1")
    save(figure, "collapse")


if __name__ == "__main__":
    FIGURES.mkdir(exist_ok=True)
    entropy()
    equal = simulate(sorted({*HOT, *NEAR_CRITICAL}))
    clustering_against_size(equal)
    collapses(equal)
    figure, (left, right) = panels(1, 2)
    decay_exponents(left, equal)
    decay_exponents(right, simulate(HOT, gamma=2.5), gamma=2.5)
    save(figure, "exponents")
