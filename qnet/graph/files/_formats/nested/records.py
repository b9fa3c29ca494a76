"""What the formats that declare each node and link have in common."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np

from qnet._core.progress import chunks
from qnet.graph._reduce import Links

_BLOCK_BYTES = 2**22


def pop_labels(data: dict[str, Any], names: Iterable[str], ids: Sequence[Any]) -> Sequence[Any]:
    """Take out of `data` the first of `names` that tells all nodes apart, or return the ids."""
    for name in names:
        texts = ["" if value is None else str(value) for value in data.get(name, ())]
        if name in data and len(set(texts) - {""}) == len(ids):
            del data[name]
            return texts
    return ids


def from_columns(
    ids: list[Any], attributes: dict[str, Any], ends: list[Any], weights: Iterable[Any], *names: str
) -> Links:
    """Return links that are given by the ids of their ends in turn, between nodes with attributes.

    The labels are the first of the attributes `names` that tells all nodes apart, or else the ids.
    """
    index: dict[str | None, int] = {}
    for number, node in enumerate(ids):
        if not node or index.setdefault(node, number) != number:
            raise ValueError(f"node number {number + 1} has a missing or repeated id, {node!r:.60}")
    pairs = np.fromiter(map(index.get, ends, itertools.repeat(-1)), int, len(ends)).reshape(-1, 2)
    for number in np.flatnonzero(pairs < 0)[:1] // 2:
        source, target = ends[2 * number : 2 * number + 2]
        raise ValueError(
            f"link number {number + 1}, from {source!r:.60} to {target!r:.60}, has an end that is "
            "none of the nodes"
        )
    for name, values in attributes.items():
        if set(map(type, values)) <= {str, type(None)}:
            attributes[name] = [value or "" for value in values]
    weighted = any(weight not in (None, 1) for weight in weights)
    return Links(pairs, pop_labels(attributes, names, ids), attributes, weighted=weighted)


def only_graph(contents: bytes, kind: str) -> ElementTree.Element:
    """Return the one graph in an XML file."""
    text = contents.lstrip(b" \t\r\n")
    try:
        blocks = chunks("reading", len(text), _BLOCK_BYTES, "B")
        root = ElementTree.fromstringlist(text[start:stop] for start, stop in blocks)  # type: ignore[arg-type]
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"this {kind} file is cut off or not valid: {error}") from None
    for element in root.iter():  # Versions and programs differ in their namespaces.
        element.tag = element.tag.rpartition("}")[2]
    graphs = list(root.iter("graph"))
    if len(graphs) != 1:
        raise ValueError(f"this {kind} file holds several graphs, or none")
    return graphs[0]
