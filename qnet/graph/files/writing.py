"""Writing a graph as an edge list or as GraphML."""

import bz2
import gzip
import json
import lzma
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from qnet._core.atomic import atomic_path
from qnet._core.progress import chunks
from qnet._core.types import PathLike
from qnet.graph._arrow import as_arrow, equal_to, matching, scalar, texts
from qnet.graph._reduce import warn_reduced
from qnet.graph.convert import GraphLike, as_graph
from qnet.graph.core import Graph
from qnet.graph.files._edge_list.labels import notes_on_labels
from qnet.graph.files._edge_list.own import FORMULA
from qnet.graph.files._formats.nested.graphml import GRAPHML_NOTE

_SPACED = (".txt", ".edges", ".edge", ".edgelist")
_SEPARATORS = {".csv": ",", ".tsv": "\t"} | dict.fromkeys(_SPACED, " ")
_COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": partial(bz2.open, mode="wb"),
    ".xz": partial(lzma.open, mode="wb"),
}
_ROWS = 2**18
# Ctrl-C waits for a write, and xz is slow.
_WRITE_BYTES = 2**18
# Labels that the reader could take for a header or a footer.
_READER_WORDS = r"(?i)^(?:source|target|(?:grand )?totals?|sum)$"
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "\t": "#9", "\n": "#10", "\r": "#13"}


def write_graph(graph: GraphLike, path: PathLike) -> None:
    """Write a graph as an edge list or as GraphML, as the suffix of `path` says.

    `read_graph` returns the same nodes, in the same order and isolated ones included, and the same
    links. Labels come back as text, unless the nodes are simply numbered from 0. GraphML also keeps
    node data that is numbers, booleans or text; an edge list keeps none. The file appears whole or
    not at all.

    Parameters
    ----------
    graph : Graph, or anything that `as_graph` takes
        The graph to write.
    path : str or path
        Ends in ``.graphml``, ``.csv``, ``.tsv``, or for spaces ``.txt``, ``.edges``, ``.edge`` or
        ``.edgelist``. Add ``.gz``, ``.bz2`` or ``.xz`` to compress.

    Examples
    --------
    >>> import pathlib, tempfile, qnet
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "path.csv")
    ...     qnet.write_graph(qnet.Graph([(0, 1), (1, 2)], n=4), path)
    ...     print(path.read_text(), end="")
    source,target,links=2 nodes=4
    0,1,
    1,2,
    """
    suffix = check_suffix(path)
    simple = as_graph(graph)
    pieces = _graphml(simple, path) if suffix == ".graphml" else _edge_list(simple, suffix)
    compress: Callable[..., Any] = _COMPRESSORS.get(Path(path).suffix.lower(), lambda file: file)
    with atomic_path(path) as temporary, temporary.open("wb") as file, compress(file) as stream:
        for piece in pieces:
            for start in range(0, len(piece), _WRITE_BYTES):
                stream.write(piece[start : start + _WRITE_BYTES])


def check_suffix(path: PathLike) -> str:
    """Return the suffix that names the format in which `path` would be written."""
    name = Path(Path(path).name.lower())
    suffix = Path(name.stem).suffix if name.suffix in _COMPRESSORS else name.suffix
    if suffix != ".graphml" and suffix not in _SEPARATORS:
        known = ", ".join(_SEPARATORS)
        raise ValueError(f"cannot write {path}: it must end in {known} or .graphml")
    return suffix


def _text(values: NDArray[Any]) -> Any:
    return as_arrow(values).cast(pa.string())


def _take(labels: Any, nodes: NDArray[Any]) -> Any:
    return labels.take(as_arrow(nodes))


def _rows(*parts: Any) -> Any:
    """Return rows, each of which is its `parts` in turn. A part is a column or one string."""
    return pc.binary_join_element_wise(*(scalar(p) if type(p) is str else p for p in (*parts, "")))


def _join(*parts: Any) -> Any:
    """Return the bytes of all such rows."""
    rows = _rows(*parts)
    whole = pa.ListArray.from_arrays(as_arrow(np.array([0, len(rows)], np.int32)), rows)
    return pc.binary_join(whole, scalar(""))[0].as_buffer()


def _text_labels(graph: Graph, forbidden: str) -> Any:
    if isinstance(graph.labels, range):
        return _text(np.arange(graph.n))
    labels = texts(map(str, graph.labels))
    if len(labels.unique()) < graph.n:
        raise ValueError("graph has labels that are the same as text, such as 1 and '1'")
    for bad in labels.filter(pc.match_substring_regex(labels, forbidden))[:1].to_pylist():
        raise ValueError(f"this format cannot hold the label {bad!r:.60}; use qnet.save")
    return labels


def _speaks_for_itself(graph: Graph, labels: Any) -> bool:
    """Return whether the links alone give every node, in order, under a label that is plain."""
    ends = graph.edges.ravel()
    newest = np.maximum.accumulate(ends)
    in_order = len(ends) and newest[-1] == graph.n - 1 and np.diff(newest, prepend=-1).max() == 1
    word = r"^\pL(?:[\pL\d_. -]*[\pL\d])?$"
    plain = any(matching(labels, form).all() for form in (r"^\d+$", word))
    if not (in_order and plain) or matching(labels, _READER_WORDS).any():
        return False
    return not notes_on_labels(labels)


def _edge_list(graph: Graph, suffix: str) -> Iterator[Any]:
    """Yield an edge list. Its first two columns are what other programs need for the links."""
    separator = _SEPARATORS[suffix]
    # Programs that split at spaces take what follows "#" for a comment.
    remark, empty_field = ("# ", "") if separator == " " else ("", separator)
    # The counts head a last, empty column. The links come first, so that no cut hides them.
    names, counts, end = ["source", "target"], f"links={len(graph.edges)}", f"{empty_field}\n"
    indexed, isolated = False, np.empty(0, int)
    if isinstance(graph.labels, range):
        spell: Callable[[NDArray[Any]], Any] = _text
        counts += f" nodes={graph.n}"
    else:
        labels = _text_labels(graph, r"[\x00\r]" + r"|\n# " * bool(remark))
        if indexed := not _speaks_for_itself(graph, labels):
            isolated = np.flatnonzero(graph.degrees == 0)
            names += [f"{remark}source_index", "target_index"]
            counts += f" isolated={len(isolated)}"
        labels = pc.replace_substring_regex(labels, f"^({FORMULA})", r"'\1")
        quoted = _rows('"', pc.replace_substring(labels, '"', '""'), '"')
        unclear = pc.match_substring_regex(labels, r'^$|^[#%]|^sep=|[\s\v,;|"]')
        spell = partial(_take, pc.if_else(unclear, quoted, labels))
    yield f"{remark}{separator.join([*names, counts])}\n".encode()
    gap = separator + remark
    for start, stop in chunks("writing", len(graph.edges), _ROWS, "link"):
        first, second = graph.edges[start:stop].T
        indices = [gap, _text(first), separator, _text(second)] if indexed else []
        yield _join(spell(first), separator, spell(second), *indices, end)
    for start, stop in chunks("writing", len(isolated), _ROWS, "node"):
        nodes = isolated[start:stop]
        yield _join(remark, spell(nodes), empty_field + gap, _text(nodes), empty_field + end)


def _escaped(column: Any) -> Any:
    for character, entity in _ENTITIES.items():
        column = pc.replace_substring(column, character, f"&{entity};")
    return column


def _attribute(values: NDArray[Any]) -> tuple[str, Any] | None:
    """Return the GraphML type and the texts of some node data, if the format can hold it."""
    kind = values.dtype.kind
    if values.ndim == 1 and kind in "biuf":
        if kind == "f":
            column = pc.replace_substring(_text(values.astype(float)), "nan", "NaN")
            return "double", pc.replace_substring(column, "inf", "Infinity")
        # Readers hold numbers as floats, which would round larger ones.
        exact = np.abs(values.astype(float)).max(initial=0) < 2**53
        return "boolean" if kind == "b" else "long" if exact else "string", _text(values)
    if values.ndim == 1 and all(isinstance(value, str) for value in values.tolist()):
        column = texts(values.tolist())
        if not matching(column, _NOT_XML).any():
            return "string", _escaped(column)
    return None


def _graphml(graph: Graph, path: PathLike) -> Iterator[Any]:
    labels = _escaped(_text_labels(graph, _NOT_XML))
    empty = None
    if (is_empty := equal_to(labels, "")).any():  # An id cannot be empty.
        empty = "_" * (pc.max(pc.binary_length(labels)).as_py() + 1)
        labels = pc.if_else(as_arrow(is_empty), scalar(empty), labels)
    found = {name: _attribute(values) for name, values in graph.node_data.items()}
    kept = {name: attribute for name, attribute in found.items() if attribute}
    warn_reduced(path, [f"left out the node data {name!r}" for name in found if name not in kept])
    # igraph keeps the ids under "id", and so cannot have node data of that name.
    keys = [re.sub(r"^(id_*)$", r"\1_", name) for name in kept]
    dtypes = [re.sub(r"U\d+", "U", graph.node_data[name].dtype.str) for name in kept]
    data = list(zip(kept, keys, dtypes, strict=True))
    note = json.dumps({"empty": empty, "numbered": isinstance(graph.labels, range), "data": data})
    *keys, note = _escaped(texts([*keys, note])).to_pylist()
    declarations = [
        f'<key id="d{index}" for="node" attr.name="{keys[index]}" attr.type="{kind}"/>\n'
        for index, (kind, _) in enumerate(kept.values())
    ]
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        f'<key id="note" for="graph" attr.name="{GRAPHML_NOTE}" attr.type="string"/>\n'
        f'{"".join(declarations)}<graph edgedefault="undirected">\n'
        f'<data key="note">{note}</data>\n'
    ).encode()
    for start, stop in chunks("writing", graph.n, _ROWS, "node"):
        parts = ['<node id="', labels[start:stop], '">']
        for index, (_, column) in enumerate(kept.values()):
            parts += [f'<data key="d{index}">', column[start:stop], "</data>"]
        yield _join(*parts, "</node>\n")
    for start, stop in chunks("writing", len(graph.edges), _ROWS, "link"):
        source, target = (_take(labels, ends) for ends in graph.edges[start:stop].T)
        yield _join('<edge source="', source, '" target="', target, '"/>\n')
    yield b"</graph>\n</graphml>\n"
