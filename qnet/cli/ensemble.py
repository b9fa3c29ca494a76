"""`qnet ensemble`: the thermodynamics and clustering of an S¹ ensemble."""

from typing import Annotated, Any

import typer

import qnet
from qnet.cli._models import DEFAULT_MEAN_DEGREE, Beta, CutoffExponent, Gamma, MeanDegree
from qnet.cli._output import AsJson, report


def ensemble(
    n: Annotated[float, typer.Option("--n", "-n", help="Nodes, such as 1e30, or inf.")],
    beta: Beta,
    mean_degree: MeanDegree = DEFAULT_MEAN_DEGREE,
    gamma: Gamma = None,
    cutoff_exponent: CutoffExponent = None,
    as_json: AsJson = False,
) -> None:
    """Print the thermodynamics and the clustering of an S¹ ensemble."""
    tail: dict[str, Any] = {"gamma": gamma, "cutoff_exponent": cutoff_exponent}
    model = qnet.S1Ensemble(n=n, beta=beta, mean_degree=mean_degree, **tail)
    decays = gamma is None or gamma > 2 or cutoff_exponent == 0
    summary = {
        "n": model.n if n < 2**53 else n,
        "beta": beta,
        "mean_degree": model.mean_degree,
        **tail,
        "mu_hat": model.mu_hat,
        "limiting_mu_hat": model.limiting_mu_hat,
        "chemical_potential": model.chemical_potential,
        "expected_links": model.expected_links(),
    }
    for name in ("log_partition", "grand_potential", "energy", "entropy", "heat_capacity"):
        summary[name] = getattr(model, name)()
        summary[f"{name}_per_link"] = getattr(model, name)(per_link=True)
    from qnet.ensemble.phases import phase_and_exponent

    phase, exponent = phase_and_exponent(beta, gamma, cutoff_exponent) if decays else (None, None)
    summary |= {
        "clustering": model.clustering(),
        "clustering_over_all_nodes": model.clustering(average="paper"),
        "phase": phase,
        "clustering_exponent": exponent,
    }
    report(summary, as_json)
