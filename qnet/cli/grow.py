"""`qnet grow`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import qnet
from qnet._core.checks import check_choice
from qnet.cli import _models, _networks
from qnet.cli._output import AsJson, Seed, count_option, report
from qnet.cli._targets import check_targets, save_picture


def grow(
    model: Annotated[str | None, typer.Argument(help="fermi (the default) or bose.")] = None,
    n: Annotated[int, count_option("--n", "-n", help="Nodes.")] = 10**5,
    beta: Annotated[float, typer.Option(help="Inverse temperature, from 0 to inf.")] = 0.05,
    energies: _models.Energies = _models.DEFAULT_ENERGIES,
    link_energy: _models.LinkEnergy = "linear",
    m: _models.MostTriangles = None,
    dimension: _models.Dimension = 2,
    flavor: _models.Flavor = None,
    seed: Seed = None,
    save: Annotated[
        Path | None, typer.Option(help="Write the history (.npz), or its graph (.csv, .graphml).")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Write a picture (.png, .pdf, .svg).")] = None,
    color: Annotated[str, typer.Option(help="Colour by energy or curvature.")] = "energy",
    modularity: Annotated[bool, typer.Option("--modularity", help="Also run Louvain.")] = False,
    as_json: AsJson = False,
) -> None:
    """Grow a quantum network geometry and summarise it."""
    check_choice("--color", color, ["energy", "curvature"] if dimension == 2 else ["energy"])
    check_targets(networks=[save], pictures=[plot])
    options = _models.GrowthOptions(energies, link_energy, m, dimension, flavor)
    history = _models.growth_model(model, beta, options).grow(n, rng=seed)
    _networks.write_network(history, save)
    if plot is not None:
        save_picture(qnet.plot.network(history, color=color), plot)
    summary = _summary(history)
    if modularity:
        summary["modularity"] = qnet.modularity(history.graph, rng=history.seed)
    report(summary | {"saved": save, "picture": plot}, as_json)


def _summary(history: "qnet.History") -> dict[str, Any]:
    graph, d = history.graph, history.dimension
    return {
        "model": repr(history.model),
        "seed": history.seed,
        "nodes": history.n,
        "links": len(graph.edges),
        "triangles" if d == 2 else "simplices": history.n - d,
        "largest_degree": int(graph.degrees.max()),
        "largest_distance": int(history.largest_distance()[-1]),
        "mean_clustering": qnet.mean_clustering(graph) if d > 1 else 0.0,
        "mean_square_curvature": float((history.curvature() ** 2).mean()) if d == 2 else None,
        "log_normalization": history._final_log_normalization(),
        "attachment_entropy": history._final_attachment_entropy(),
    }
