"""Maps in files: Mercator's coordinates, a table of the nodes, and GraphML."""

import csv
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qnet._core.atomic import atomic_path
from qnet._core.checks import check_type
from qnet._core.types import Floats, PathLike
from qnet.ensemble.embedding.result import Embedding
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.core import Graph
from qnet.graph.files._edge_list.own import FORMULA
from qnet.graph.files.reading import mercator_parameters, read_graph
from qnet.graph.files.writing import write_graph

if TYPE_CHECKING:
    import pandas

TABLE_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (*TABLE_SEPARATORS, ".graphml", ".inf_coord")
ROUNDING = 5e-6  # Mercator writes six significant digits.


def read_embedding(path: PathLike, graph: GraphLike) -> Embedding:
    """Read a map in Mercator's layout, with the β and μ̂ that it states.

    Nodes that the file's rounding put at one angle would be certain to link, so they are spaced
    evenly within 5 × 10⁻⁶ of it.

    Parameters
    ----------
    path : str or path
        An ``.inf_coord`` file, from Mercator or from `write_embedding`.
    graph : Graph, or anything that `as_graph` takes
        The network, as the file holds no links. Its labels, as text, must be the file's.

    Returns
    -------
    Embedding
        It has no posterior draws.

    Examples
    --------
    >>> import pathlib, tempfile, qnet
    >>> graph = qnet.Graph([(0, 1), (1, 2)], labels="abc")
    >>> embedding = qnet.Embedding(graph, [0, 1, 2], [1, 2, 1], beta=2, mu_hat=0.5)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "abc.inf_coord")
    ...     qnet.write_embedding(embedding, path)
    ...     qnet.read_embedding(path, graph) == embedding
    True
    """
    if Path(path).suffix.lower() in (*TABLE_SEPARATORS, ".graphml"):
        raise ValueError(
            f"{path}: only Mercator's layout is read; save the map as .inf_coord, or give this "
            "file's theta, kappa, beta and mu_hat to qnet.Embedding"
        )
    beta, mu_hat = mercator_parameters(path)
    graph, listed = as_graph(graph), read_graph(path, format="mercator")
    row_of = {label: row for row, label in enumerate(listed.labels)}
    rows = [row_of.pop(str(label), -1) for label in graph.labels]
    if -1 in rows:
        raise ValueError(
            f"{path}: there are no coordinates for the node {graph.labels[rows.index(-1)]!r:.60}; "
            "Mercator maps only the giant_component"
        )
    if row_of:  # The circle would be shorter than the one that μ̂ belongs to.
        raise ValueError(f"{path}: the graph lacks the node {next(iter(row_of))!r:.60}")
    theta, kappa = untied(listed.node_data["theta"])[rows], listed.node_data["kappa"][rows]
    try:
        return Embedding(graph, theta, kappa, beta, mu_hat)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def untied(theta: Floats) -> Floats:
    """Return Mercator's angles, with those that it rounded to one value spaced evenly round it."""
    order = np.argsort(theta, kind="stable")
    _, firsts, sizes = np.unique(theta[order], return_index=True, return_counts=True)
    places = np.arange(len(theta)) - np.repeat(firsts, sizes)
    moved = theta.copy()
    moved[order] += ROUNDING * ((2 * places + 1) / np.repeat(sizes, sizes) - 1)
    return moved


def write_embedding(embedding: Embedding, path: PathLike) -> None:
    """Write a map's coordinates, with its β and μ̂. The file appears whole or not at all.

    Parameters
    ----------
    embedding : Embedding
    path : str or path
        ``.csv`` or ``.tsv`` gives the `Embedding.node_table`. ``.graphml`` gives the graph with the
        same node data, and ``x`` and ``y`` in the disc. ``.inf_coord`` gives Mercator's layout,
        which cannot hold a label with a space. None keeps the posterior draws.
    """
    graph = check_type("embedding", embedding, Embedding).graph
    suffix = check_writable(graph, path)
    if suffix == ".inf_coord":
        with atomic_path(path) as temporary:
            temporary.write_bytes(_mercator_text(embedding).encode())
        return
    table = embedding.node_table().assign(beta=embedding.beta, mu_hat=embedding.mu_hat)
    if suffix in TABLE_SEPARATORS:
        write_table(table.reset_index(), path, ["node"])
        return
    points = embedding.radius * np.exp(1j * embedding.theta)
    data = {name: table[name].to_numpy() for name in table} | {"x": points.real, "y": points.imag}
    for name, values in graph.node_data.items():  # The user's own data is kept, under a free name.
        while name in data:
            name += "_"
        data[name] = values
    write_graph(Graph._unchecked(graph.edges, graph.n, graph.labels, data), path)


def check_writable(graph: Graph, path: PathLike) -> str:
    """Return the suffix of `path`, if its format can hold a map of `graph`."""
    suffix = Path(path).suffix.lower()
    if suffix not in _SUFFIXES:
        raise ValueError(f"cannot write {path}: it must end in one of {', '.join(_SUFFIXES)}")
    names = list(map(str, graph.labels))
    if len(set(names)) < len(names):
        raise ValueError("graph has labels that are the same as text, such as 1 and '1'")
    if suffix == ".inf_coord":
        for name in filter(re.compile(r'^$|^[#%"]|[\s\x00]').search, names):
            raise ValueError(
                f"cannot write {path}: Mercator's layout cannot hold the label {name!r:.60}; "
                "use .csv or .graphml"
            )
    return suffix


def write_table(table: "pandas.DataFrame", path: PathLike, label_columns: list[str]) -> None:
    """Write a table as its suffix says, with labels that no spreadsheet takes for formulas."""
    formula = re.compile(FORMULA)
    texts = {
        column: ["'" * bool(formula.match(name)) + name for name in map(str, table[column])]
        for column in label_columns
    }
    separator = TABLE_SEPARATORS[Path(path).suffix.lower()]
    with atomic_path(path) as temporary:
        table.assign(**texts).to_csv(
            temporary, sep=separator, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
        )


def _mercator_text(embedding: Embedding) -> str:
    n, radius = embedding.graph.n, embedding.radius
    parameters = {
        "nb. vertices": n,
        "beta": embedding.beta,
        "mu": embedding.mu_hat,
        "radius_S1": n / math.tau,
        "radius_H2": radius.max(),
        "kappa_min": embedding.kappa.min(),
    }
    columns = (values.tolist() for values in (embedding.kappa, embedding.theta, radius))
    rows = zip(map(str, embedding.graph.labels), *columns, strict=True)
    lines = ["# Written by qnet, in the layout of Mercator", "#", "# Parameters"]
    lines += [f"#   - {name + ':':<19}{value}" for name, value in parameters.items()]
    lines += [
        "#{:>14} {:>23} {:>23} {:>23}".format("Vertex", "Inf.Kappa", "Inf.Theta", "Inf.Hyp.Rad.")
    ]
    lines += ["{:>15} {:>23} {:>23} {:>23}".format(*row) for row in rows]
    return "\n".join(lines) + "\n"
