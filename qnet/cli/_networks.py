"""Reading, fitting and writing the networks of a command."""

from pathlib import Path
from typing import Annotated, Any

import typer

import qnet
from qnet.cli._targets import is_archive

Columns = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="The two node columns: names, or positions from 0."),
]
Format = Annotated[
    str | None, typer.Option("--format", metavar="NAME", help="The file's format, if in doubt.")
]
Header = Annotated[
    bool | None, typer.Option("--header/--no-header", help="Whether a row names the columns.")
]
Delimiter = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What parts the columns: such as ; tab or space.")
]
SaveGraph = Annotated[
    Path | None,
    typer.Option(help="Write the graph: .npz or .graphml, or as links alone .csv, .tsv, .txt."),
]
BetaMax = Annotated[float, typer.Option(help="The top of the range of β that a fit searches.")]


def parse_columns(text: str | None) -> list[int] | list[str] | None:
    """Return the `columns` of `read_graph` that --columns stands for."""
    if text is None:
        return None
    names = [name.strip() for name in text.split(",")]
    if len(names) != 2 or not all(names):
        raise ValueError(f"--columns must be two names or positions, as in 1,2, not {text!r}")
    return [int(name) for name in names] if all(map(str.isdecimal, names)) else names


def read_network(path: Path, **options: Any) -> "qnet.Graph":
    """Return the graph in a saved graph or result, or `read_graph` with these options."""
    given = {name: value for name, value in options.items() if value is not None}
    if not is_archive(path):
        return qnet.read_graph(path, **given)
    if given:
        raise ValueError(f"--{min(given)} goes with a network file, and {path} is a saved graph")
    saved = qnet.load(path)
    if not isinstance(graph := getattr(saved, "graph", saved), qnet.Graph):
        raise ValueError(f"{path} holds a {type(saved).__name__}, which has no graph")
    return graph


def write_network(network: Any, path: Path | None, metadata: dict[str, Any] | None = None) -> None:
    """Write a graph or history, if there is a path. Only qnet's format keeps more than a graph."""
    if path is not None and is_archive(path):
        qnet.save(network, path, metadata=metadata)
    elif path is not None:
        qnet.write_graph(getattr(network, "graph", network), path)


def clustering_if_any(graph: "qnet.Graph") -> float | None:
    """Return the mean clustering, or None if no node has two links."""
    return qnet.mean_clustering(graph) if graph.degrees.max(initial=0) >= 2 else None


def fit_network(path: Path, graph: "qnet.Graph", **options: Any) -> "qnet.BetaFit":
    """Return `infer_beta` of the graph read from `path`, which a refusal names."""
    try:
        return qnet.infer_beta(graph, **options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
