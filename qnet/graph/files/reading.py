"""Reading a graph from a file."""

import contextlib
import numbers
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from qnet._core.types import PathLike
from qnet.graph._reduce import warn_reduced
from qnet.graph.core import Graph
from qnet.graph.files._formats.mercator import read_mercator, read_parameter
from qnet.graph.files._formats.table import FORMATS, read_links
from qnet.graph.files._source import Source, TableOptions, read_bytes

# For delimiters that are hard to type in a shell.
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def read_graph(
    path: PathLike,
    columns: Sequence[int] | Sequence[str] | None = None,
    format: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    *,
    coordinates: PathLike | None = None,
) -> Graph:
    """Read a graph from a file.

    Labels are text, exactly as written, and nodes keep the order of their first mention.

    Parameters
    ----------
    path : str or path
        The file, of at most 2 GiB after decompression (gzip, bzip2, xz, Zstandard or zip).
    columns : pair of str or pair of int, optional
        The two node columns of an edge list, by their names in the header or their positions
        from 0. By default they are those with known names, or else the first two.
    format : str, optional
        One of "edgelist", "konect", "matrix", "adjlist", "sif", "mtx", "metis", "dimacs", "dl",
        "pajek", "gml", "graphml", "gexf", "json" and "mercator". By default the file's signature
        gives it, or else its suffix. Any other file or Excel sheet is an edge list or a matrix.
    header : bool, optional
        Whether a table's first row is a header. By default it is one if it holds known names, or
        words above numbers.
    delimiter : str, optional
        The character between the fields of a table; " " stands for any run of spaces and tabs.
        By default it is found among those, commas, semicolons and bars.
    coordinates : str or path, optional
        Mercator's coordinates for these nodes, to add as the node data ``theta`` and ``kappa``.

    Returns
    -------
    Graph

    Raises
    ------
    ValueError
        If the file is empty, damaged, cut off, too large or ambiguous. The message names the file
        and, where there is one, the line.

    Warns
    -----
    ReductionWarning
        If directions, weights, repeated links or loops were dropped. It says which.

    Examples
    --------
    >>> import pathlib, tempfile, qnet
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "trees.csv")
    ...     _ = path.write_text("from,to\\nash,elm\\nelm,oak\\n")
    ...     qnet.read_graph(path).labels
    ('ash', 'elm', 'oak')
    """
    if format not in (None, *FORMATS):
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r:.60}")
    with _opened("path", path, _table_options(columns, header, delimiter)) as source:
        graph, notes = read_links(Path(path), source, format).reduced()
    if coordinates is not None:
        graph = _with_coordinates(graph, coordinates)
    warn_reduced(path, notes)
    return graph


def _table_options(columns: Any, header: bool | None, delimiter: str | None) -> TableOptions:
    if header is not None and not isinstance(header, bool):
        raise TypeError(f"header must be True, False or None, not {header!r:.60}")
    if delimiter is not None:
        delimiter = _DELIMITER_NAMES.get(delimiter, delimiter)
        if not isinstance(delimiter, str) or len(delimiter.encode()) != 1 or delimiter in '"\r\n\0':
            raise ValueError(f"delimiter must be one character, such as ';', not {delimiter!r:.60}")
    if columns is None:
        return TableOptions(None, header, delimiter)
    pair = [] if isinstance(columns, str) or not hasattr(columns, "__len__") else list(columns)
    if len(pair) == 2 and pair[0] != pair[1]:
        if all(isinstance(name, str) for name in pair):
            return TableOptions((str(pair[0]), str(pair[1])), header, delimiter)
        if all(isinstance(place, numbers.Integral) for place in pair) and min(pair) >= 0:
            return TableOptions((int(pair[0]), int(pair[1])), header, delimiter)
    raise ValueError(
        f"columns must be two different names, or positions from 0, not {columns!r:.60}"
    )


@contextlib.contextmanager
def _opened(argument: str, path: PathLike, options: TableOptions) -> Iterator[Source]:
    """Yield a file's contents, and put its name in front of any complaint about them."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{argument} must be the name of a file, not {type(path).__name__}")
    try:
        yield Source(read_bytes(Path(path)), options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def mercator_parameters(path: PathLike) -> tuple[float, float]:
    """Return the β and μ̂ that a file of Mercator's coordinates states."""
    with _opened("path", path, TableOptions()) as source:
        return read_parameter(source, "beta"), read_parameter(source, "mu")


def _with_coordinates(graph: Graph, path: PathLike) -> Graph:
    with _opened("coordinates", path, TableOptions()) as source:
        embedding, _ = read_mercator(source).reduced()
    place = {label: node for node, label in enumerate(embedding.labels)}
    try:
        order = [place[str(label)] for label in graph.labels]
    except KeyError as error:
        raise ValueError(f"{path}: there are no coordinates for the node {error}") from None
    data = {name: values[order] for name, values in embedding.node_data.items()}
    return Graph._unchecked(graph.edges, graph.n, graph.labels, {**graph.node_data, **data})
