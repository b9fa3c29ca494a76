"""The figures and claims of van der Kolk, Serrano and Boguñá, "An anomalous topological phase
transition in spatial random graphs", at mean degree 10.

The pictures go to ./figures. The integration goes to n = 10³⁰. With --full the sampling goes to
n = 10⁷ and the rewiring to 10⁵, and a run that is stopped resumes. docs/papers.md discusses the
results.
"""

import math
from functools import cache, partial

import numpy as np
from _paper import FULL, log_slope, panels, run, save, scan, show_exponent, show_mean

import qnet
from qnet.ensemble import symbolic

SAMPLED = [10**power for power in range(3, 8 if FULL else 6)]
REWIRED = [500, 3000, 20_000, 100_000] if FULL else [500, 1500, 5000]
INTEGRATED = [1e5, 1e8, 1e12, 1e20, 1e30]
REPLICAS = 6 if FULL else 4
HOT = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
NEAR_CRITICAL = (0.9, 0.95, 1.0, 1.05, 1.1, 1.15, 1.2)
BETAS = tuple(sorted({*HOT, *NEAR_CRITICAL}))

ensemble = partial(qnet.S1Ensemble, mean_degree=10)


def observe(observable, method, betas, sizes, gamma=None):
    measure = partial(
        qnet.ensemble_observables, method=method, gamma=gamma, observables=[observable]
    )
    replicas = 1 if method == "integration" else REPLICAS
    name = f"ensemble_{method}_{gamma or 'equal'}"
    return scan(name, measure, {"beta": list(betas), "n": sizes}, replicas)[observable]


@cache
def simulate(betas, gamma=None):
    return {
        f"by {method}": observe("clustering", method, betas, sizes, gamma)
        for method, sizes in [("rewiring", REWIRED), ("sampling", SAMPLED)]
    }


def surprisal(*, beta, n, rng):
    """Return −ln P(graph)/E of one sample, whose mean is the entropy per link."""
    graph = ensemble(n=n, beta=beta).sample(rng=rng)
    kappa, theta = graph.node_data["kappa"], graph.node_data["theta"]
    placed = qnet.S1Ensemble.from_hidden(kappa, theta, beta=beta)
    return {"surprisal": -placed.log_likelihood(graph) / len(graph.edges)}


def entropy():
    figure, ax = panels(1, 1)
    betas = np.r_[np.arange(0, 9) / 10, np.arange(17, 26) / 20, np.arange(13, 21) / 10]
    values = observe("entropy_per_link", "integration", betas, [1e3, *INTEGRATED])
    qnet.plot.means(values, "beta", ax=ax)
    cold = np.linspace(1.014, 2, 200)
    limit = [ensemble(n=math.inf, beta=beta).entropy_per_link() for beta in cold]
    ax.plot(cold, limit, "k--", label="n = ∞: β − π cot(π/β)")
    ax.set(yscale="linear", ylabel="entropy per link S/E")
    ax.legend()
    save(figure, "ensemble_entropy")

    for beta in 1.1, 2:
        found = [ensemble(n=1e30, beta=beta, gamma=g).entropy_per_link() for g in (None, 2.5)]
        print(
            f"β = {beta}: Eq. 6 gives {float(symbolic.entropy_per_link(beta)):.6f}; at n = 10³⁰ "
            f"S/E is {found[0]:.6f} for equal κ and {found[1]:.6f} for γ = 2.5"
        )
    samples = scan("ensemble_surprisal", surprisal, {"beta": [2], "n": SAMPLED[-2:-1]}, REPLICAS)
    show_mean("−ln P(graph)/E of samples", samples["surprisal"])
    largest = values.sel(beta=[0, 0.5, 1], n=[1e20, 1e30])
    show_mean("slope of S/E in ln n, from n = 10²⁰ to 10³⁰", log_slope(largest, "n"))


def clustering():
    figure, axes = panels(1, 2)
    for ax, (route, values) in zip(axes, simulate(BETAS).items(), strict=True):
        shown = values.sel(beta=[0.5, 0.7, 0.8, 0.9, 1.0, 1.2])
        qnet.plot.means(shown, "n", theory=lambda **at: ensemble(**at).clustering(), ax=ax)
        ax.set(title=route, xscale="log", yscale="log", xlim=(30, None))
    save(figure, "ensemble_clustering")

    for method, sizes in [("rewiring", REWIRED), ("sampling", SAMPLED), ("integration", [1e30])]:
        show_mean(f"Eq. 9: c̄ by {method}", observe("clustering", method, [2], sizes[-2:]))
    for gap in 1e-2, 1e-4:
        ratio = ensemble(n=math.inf, beta=1 + gap).clustering() / gap**2
        print(f"Eq. 10: Q/(β − 1)² = {ratio:.5f} at β = {1 + gap}; π²/4 = {math.pi**2 / 4:.5f}")


def exponents():
    figure, axes = panels(1, 2)
    fine = np.linspace(0.25, 1, 76)
    for ax, gamma, simulations in zip(
        axes, (None, 2.5), (simulate(BETAS), simulate(HOT, 2.5)), strict=True
    ):
        title = f"γ = {gamma}, natural cutoff" if gamma else "equal hidden degrees"
        theory = [float(symbolic.clustering_exponent(beta, gamma=gamma)) for beta in fine]
        ax.plot(fine, theory, "k", linewidth=1, label="theory")
        routes = {route: values.sel(beta=list(HOT)) for route, values in simulations.items()}
        for label, sizes in [("10⁶ to 10⁸", [1e6, 1e8]), ("10²⁸ to 10³⁰", [1e28, 1e30])]:
            integrated = observe("clustering", "integration", HOT, sizes, gamma)
            routes[f"by integration, n = {label}"] = integrated
        for (route, values), marker in zip(routes.items(), "osD^", strict=True):
            fit = qnet.fit_exponent(values)
            errors = fit["error"] if values.sizes["replica"] > 1 else None
            style = {"fmt": marker, "mfc": "none", "capsize": 2, "label": route}
            ax.errorbar(HOT, -fit["exponent"], errors, **style)

            print(f"\n## {title}, {route}")
            show_exponent("Eq. 11: power of ln n", values.sel(beta=[1.0]), logarithmic=True)
            show_exponent("Eq. 11: σ", values.sel(beta=[0.9 if gamma else 0.8]), sign=-1)
            hottest = values.sel(beta=[0.3])
            if gamma:
                show_exponent("Eq. 12: σ of c̄/ln n", hottest / np.log(hottest["n"]), sign=-1)
            else:
                show_exponent("Eq. 12: σ", hottest, sign=-1)
        ax.set(xlabel="β", ylabel="σ, in clustering ~ n^(−σ)", title=title)
        ax.legend(fontsize="small")
    save(figure, "ensemble_exponents")


def collapse():
    figure, axes = panels(2, 2)
    routes = {name: each.sel(beta=list(NEAR_CRITICAL)) for name, each in simulate(BETAS).items()}
    for label, sizes, reach in [("10⁸", [1e5, 1e6, 1e7, 1e8], 0.2), ("10³⁰", INTEGRATED[2:], 0.06)]:
        betas = 1 + reach * np.linspace(-0.5, 1, 10)
        routes[f"by integration to {label}"] = observe("clustering", "integration", betas, sizes)
    for ax, (route, values) in zip(axes.flat, routes.items(), strict=True):
        fit = qnet.collapse(values, critical=1, logarithmic=True)
        qnet.plot.collapsed(fit, ax=ax).set_title(f"{route}: {ax.get_title()}", fontsize="medium")
        ax.set_yscale("log")
        print(f"Eq. 13 {route}: {fit}")
    save(figure, "ensemble_collapse")


def rewired_cycles(*, beta, n, rng):
    start = ensemble(n=n, beta=0).sample(rng=rng)
    graph = qnet.rewire(start, beta, rng=rng).graph
    links = rng.choice(len(graph.edges), 2000, replace=False)
    lengths = qnet.shortest_cycle_lengths(graph, links=links)
    dimension = qnet.cycle_space_dimension(graph)
    return qnet.cycle_densities(graph) | {
        "dimension_per_node": dimension / n,
        "change_of_dimension": abs(dimension - qnet.cycle_space_dimension(start)),
        "shortest_cycle": lengths[np.isfinite(lengths)].mean(),
    }


def cycles():
    grid = {"beta": [0, 0.5, 0.75, 1, 1.25, 1.5, 2], "n": SAMPLED[:3] if FULL else [500, 3000]}
    data = scan("ensemble_cycles", rewired_cycles, grid, REPLICAS)
    largest = data.isel(n=-1)
    figure, (left, right) = panels(1, 2)
    qnet.plot.means(data["shortest_cycle"], "beta", ax=left)
    left.set_ylabel("shortest cycle through a link, mean")
    names = {
        "triangles": "triangles",
        "squares": "chordless squares",
        "pentagons": "chordless pentagons",
        "dimension_per_node": "dimension of the cycle space",
    }
    for name in names:
        qnet.plot.means(largest[name], "beta", ax=right)
        show_mean(f"{names[name]}, per node", largest[name].sel(beta=[0, 2]))
    right.set(ylabel="number per node", title=f"n = {grid['n'][-1]:,}")
    right.legend(right.containers, names.values(), fontsize="small")
    save(figure, "ensemble_cycles")

    print("the largest change of the dimension:", data["change_of_dimension"].max().item())
    show_mean("shortest cycle through a link", data["shortest_cycle"].sel(beta=[0, 2]))


if __name__ == "__main__":
    run(__doc__, entropy, clustering, exponents, collapse, cycles)
