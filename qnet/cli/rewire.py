"""`qnet rewire`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import qnet
from qnet._core.checks import check_beta, check_choice, check_count
from qnet._core.randomness import seeded_generator
from qnet._core.types import Floats
from qnet.cli import _networks
from qnet.cli._output import AsJson, Seed, Workers, count_option, report
from qnet.cli._targets import check_targets

_MOST_COPIES = 10**6

Sweeps = Annotated[int | None, count_option(help="The length of a run; by default to convergence.")]
MaxSweeps = Annotated[int | None, count_option(help="Where to give up on convergence.")]


def rewire(
    file: Annotated[Path, typer.Argument(help="A network, in any format that infer reads.")],
    beta: Annotated[
        float | None, typer.Option(help="The inverse temperature; by default fitted by rewiring.")
    ] = None,
    save: _networks.SaveGraph = None,
    copies: Annotated[
        int, typer.Option("--count", help="How many graphs; their files are numbered from 1.")
    ] = 1,
    columns: _networks.Columns = None,
    file_format: _networks.Format = None,
    header: _networks.Header = None,
    delimiter: _networks.Delimiter = None,
    coordinates: Annotated[
        Path | None, typer.Option(help="Mercator's coordinate file, for the angles; needs --beta.")
    ] = None,
    moves: Annotated[str, typer.Option(help="The proposals: local or uniform.")] = "local",
    sweeps: Sweeps = None,
    max_sweeps: MaxSweeps = None,
    beta_max: _networks.BetaMax = 10,
    seed: Seed = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Make surrogates of a network: the same degrees, at its own β or another."""
    from qnet.ensemble.inference.infer import check_beta_max
    from qnet.ensemble.rewiring.chain import draw_angles

    check_choice("--moves", moves, ["local", "uniform"])
    paths = _output_paths(save, check_count("--count", copies, minimum=1, maximum=_MOST_COPIES))
    check_targets(networks=paths, inputs=[file, coordinates])
    check_beta(beta or 0, "--beta")
    check_count("--sweeps", sweeps or 0)
    if max_sweeps is not None:
        check_count("--max-sweeps", max_sweeps, minimum=1)
    beta_max = check_beta_max(beta_max, "--beta-max")
    if coordinates is not None and beta is None:
        raise ValueError("--coordinates needs --beta, since a fit is made on random angles")
    generator, seed = seeded_generator(seed)
    layout = {"format": file_format, "header": header, "delimiter": delimiter}
    node_columns = _networks.parse_columns(columns)
    graph = _networks.read_network(file, columns=node_columns, coordinates=coordinates, **layout)
    theta = None if coordinates is None else _untied_angles(graph)
    fitted, fit_converged = beta is None, None
    if beta is None:
        # That β gives the copies the network's clustering, which the ensemble's would not.
        fit = _networks.fit_network(
            file, graph, method="rewiring", beta_max=beta_max, rng=generator, workers=workers
        )
        if (beta := fit.beta) is None:
            raise ValueError(f"{file}: {fit._headline()}; choose a temperature with --beta")
        fit_converged = fit.converged

    record = {"file": str(file), "beta": beta, "fitted": fitted, "fit_converged": fit_converged}
    record |= {"moves": moves, "seed": seed}
    options: dict[str, Any] = {"moves": moves, "sweeps": sweeps, "max_sweeps": max_sweeps}
    surrogates = []
    for number, path in enumerate(paths, 1):
        if fitted:  # A fitted β holds for random angles, and not for any that the file carries.
            theta = draw_angles(graph, generator)
        run = qnet.rewire(graph, beta, theta=theta, rng=generator, **options)
        outcome = {"sweeps": run.sweeps, "accepted": run.accepted, "converged": run.converged}
        _networks.write_network(run.graph, path, record | outcome | {"number": number})
        clustering = _networks.clustering_if_any(run.graph)
        surrogates.append(outcome | {"rewired_clustering": clustering, "saved": path})

    summary = record | {"nodes": graph.n, "links": len(graph.edges)}
    summary["clustering"] = _networks.clustering_if_any(graph)
    if as_json:
        report(summary | {"surrogates": surrogates}, as_json)
        return
    report(summary, as_json)
    for surrogate in surrogates:
        print()
        report(surrogate, as_json)


def _untied_angles(graph: "qnet.Graph") -> Floats:
    """Return Mercator's angles, with those that it rounded to one value moved apart."""
    from qnet.ensemble.embedding.files import ROUNDING, untied

    given = graph.node_data["theta"]
    counts = np.unique(given, return_counts=True)[1]
    if tied := counts[counts > 1].sum():
        message = f"{tied} nodes shared their angles, and were moved by up to {ROUNDING:g}"
        warnings.warn(message, stacklevel=1)
    return untied(given)


def _output_paths(path: Path | None, copies: int) -> list[Path | None]:
    """Return a path for each graph. For out.csv.gz, twelve are out-01.csv.gz to out-12.csv.gz."""
    if path is None or copies == 1:
        return [path] * copies
    suffix = "".join(path.suffixes[-2 if path.suffix.lower() in (".gz", ".bz2", ".xz") else -1 :])
    stem, digits = path.name.removesuffix(suffix), len(str(copies))
    return [path.with_name(f"{stem}-{i:0{digits}}{suffix}") for i in range(1, copies + 1)]
