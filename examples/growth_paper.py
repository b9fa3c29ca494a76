"""The figures of Bianconi, Rahmede and Wu, "Complex quantum network geometries: evolution and
phase transitions", for Poisson(10) energies and linear link energy.

    python examples/growth_paper.py [--full]

The pictures go to ./figures. With --full the networks are 20 to 100 times larger.
"""

import sys
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import xarray
from matplotlib import pyplot

import qnet

FULL = "--full" in sys.argv
N, REPLICAS = (10**7, 10) if FULL else (10**5, 4)
SIZES = [10**3, 10**4, 10**5] if FULL else [500, 5000]  # Louvain sets the pace of the scans.
# Each network with one β below its crossover and one above.
NETWORKS = {
    "Fermi-Dirac": (qnet.FermiDiracNetwork(beta=0), (0.05, 5)),
    "Bose-Einstein": (qnet.BoseEinsteinNetwork(beta=0), (0.01, 1)),
}
OBSERVABLES = {
    "largest_distance": "D",
    "largest_degree": "largest degree",
    "attachment_entropy": "H¹",
    "modularity": "modularity M",
    "clustering": "clustering C",
}
FIGURES = Path("figures")


def panels(rows, columns, height=2.6):
    return pyplot.subplots(rows, columns, figsize=(9, height * rows), layout="constrained")


def save(figure, name):
    figure.savefig(FIGURES / f"growth_{name}.png", dpi=110)
    pyplot.close(figure)
    print("wrote", FIGURES / f"growth_{name}.png")


def along_a_history(model, *, beta, n, rng):
    history = model.replace(beta=beta).grow(n, rng=rng)
    times = np.unique(np.geomspace(10, n - 2, 13).astype(int))
    graphs = [history.until(t + 2).graph for t in times]
    series = {
        "largest_distance": history.largest_distance()[times - 1],
        "largest_degree": history.largest_degree()[times - 1],
        "attachment_entropy": history.attachment_entropy()[times - 1],
        "modularity": [qnet.modularity(graph, rng=rng) for graph in graphs],
        "clustering": [qnet.mean_clustering(graph) for graph in graphs],
    }
    return {name: xarray.DataArray(values, {"t": times}) for name, values in series.items()}


def scans(name, measure, grid_of, against):
    figure, axes = panels(len(OBSERVABLES), 2, height=2.1)
    for column, (title, (model, betas)) in zip(axes.T, NETWORKS.items(), strict=True):
        data = qnet.scan(partial(measure, model), grid_of(betas), replicas=REPLICAS, rng=1)
        for ax, (observable, label) in zip(column, OBSERVABLES.items(), strict=True):
            qnet.plot.means(data[observable], against, ax=ax).set_ylabel(label)
            ax.get_legend().set_visible(ax is column[0])
        column[0].set_title(f"{title} network")
        column[2].set_yscale("linear")
    save(figure, name)


def pictures(histories):
    figure, axes = panels(2, 2, height=4.1)
    for ax, history in zip(axes.flat, chain(*histories.values()), strict=True):
        qnet.plot.network(history, ax=ax)
    save(figure, "networks")


def distributions(histories):
    figure, axes = panels(3, 2)
    plots = (
        qnet.plot.degree_distribution,
        qnet.plot.clustering_by_degree,
        qnet.plot.curvature_distribution,
    )
    for column, (title, pair) in zip(axes.T, histories.items(), strict=True):
        for ax, plot in zip(column, plots, strict=True):
            for history in pair:
                plot(history, label=f"β = {history.model.beta}", ax=ax)
        column[0].set_title(f"{title} network, n = {N:,}")
    save(figure, "distributions")


def occupations():
    figure, axes = panels(1, 2, height=3.8)
    for ax, (model, _), betas in zip(
        axes, NETWORKS.values(), [(0.05, 0.5), (0.01, 0.03)], strict=True
    ):
        for beta in betas:
            qnet.plot.occupations(model.replace(beta=beta).grow(N, rng=1), ax=ax)
    save(figure, "occupations")


if __name__ == "__main__":
    FIGURES.mkdir(exist_ok=True)
    grown = {
        title: [model.replace(beta=beta).grow(N, rng=1) for beta in betas]
        for title, (model, betas) in NETWORKS.items()
    }
    pictures(grown)
    distributions(grown)
    occupations()
    standard = partial(qnet.growth_observables, observables=list(OBSERVABLES))
    betas = np.geomspace(0.003, 10, 15 if FULL else 8)
    scans("against_beta", standard, lambda _: {"beta": betas, "n": SIZES}, "beta")
    scans("against_time", along_a_history, lambda pair: {"beta": pair, "n": SIZES[-1]}, "t")
