"""`qnet sample`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import qnet
from qnet._core.checks import check_choice
from qnet._core.randomness import seeded_generator
from qnet.cli._models import DEFAULT_MEAN_DEGREE, Beta, CutoffExponent, Gamma, MeanDegree
from qnet.cli._networks import SaveGraph, clustering_if_any, write_network
from qnet.cli._output import AsJson, Seed, Workers, count_option, report
from qnet.cli._targets import check_targets, save_picture


def sample(
    beta: Beta,
    n: Annotated[int, count_option("--n", "-n", help="The number of nodes.")] = 10_000,
    mean_degree: MeanDegree = DEFAULT_MEAN_DEGREE,
    gamma: Gamma = None,
    cutoff_exponent: CutoffExponent = None,
    seed: Seed = None,
    workers: Workers = None,
    save: SaveGraph = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the graph: .png, .pdf, .svg.")] = None,
    layout: Annotated[str, typer.Option(help="The picture's layout: circle or disc.")] = "circle",
    as_json: AsJson = False,
) -> None:
    """Sample a graph from the S¹ ensemble."""
    check_choice("--layout", layout, ["circle", "disc"])
    check_targets(networks=[save], pictures=[plot])
    parameters: dict[str, Any] = {"n": n, "beta": beta, "mean_degree": mean_degree}
    parameters |= {"gamma": gamma, "cutoff_exponent": cutoff_exponent}
    ensemble = qnet.S1Ensemble(**parameters)
    generator, seed = seeded_generator(seed)
    graph = ensemble.sample(rng=generator, workers=workers)
    record = parameters | {"seed": seed, "mu_hat": ensemble.mu_hat}
    write_network(graph, save, record)
    if plot is not None:
        draw = qnet.plot.on_circle if layout == "circle" else qnet.plot.hyperbolic_disc
        save_picture(draw(graph), plot, f"S¹ graph at β = {beta:g}")
    measured = {
        "links": len(graph.edges),
        "sampled_mean_degree": 2 * len(graph.edges) / graph.n,
        "largest_degree": int(graph.degrees.max()),
        "mean_clustering": clustering_if_any(graph),
        "giant_fraction": qnet.giant_fraction(graph),
    }
    report(record | measured | {"saved": save, "picture": plot}, as_json)
