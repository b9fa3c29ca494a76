"""GraphML, read by igraph."""

import json
import re
from typing import Any

import numpy as np

from qnet.graph._reduce import Links
from qnet.graph.convert import from_igraph
from qnet.graph.files._formats._igraph import parse
from qnet.graph.files._formats.nested.records import only_graph, pop_labels
from qnet.graph.files._source import Source

# The attribute of a GraphML graph in which `write_graph` keeps what the format cannot say.
GRAPHML_NOTE = "qnet"
# igraph keeps the ids under "id", so an attribute of that name goes by this one.
_OWN_ID = "attribute called id"


def _parse(contents: bytes) -> Any:
    """Return igraph's graph, or refuse the file in words that its owner can act on."""
    if len(re.findall(rb"<graph[\s>]", contents)) > 1 or b"<hyperedge" in contents:
        raise ValueError("this GraphML file holds several or nested graphs, or hyperedges")
    renamed = re.sub(rb"""(attr\.name\s*=\s*)["']id["']""", rb'\1"%b"' % _OWN_ID.encode(), contents)
    try:
        return parse(renamed.lstrip(b" \t\r\n"), "GraphML")
    except ValueError:
        for number, edge in enumerate(only_graph(contents, "GraphML").iter("edge"), 1):
            source, target = edge.get("source", ""), edge.get("target", "")
            if not (source and target):
                raise ValueError(
                    f"link number {number}, from {source!r:.60} to {target!r:.60}, lacks an end"
                ) from None
        raise


def _as_written(links: Links, note: dict[str, Any]) -> Links:
    """Restore the names and types of node data, an empty label, and nodes that had no labels."""
    labels = ["" if label == note["empty"] else label for label in links.labels]
    others, data = dict(links.attributes), {}
    for name, key, kind in note["data"]:
        values = np.array(others.pop(key) if labels else [], object)
        data[name] = values.astype(kind)
        if data[name].dtype.kind in "biu" and (data[name] != values.astype(float)).any():
            raise ValueError(f"{name} has changed its type")
    nodes = range(len(labels))
    numbered = note.get("numbered") and labels == list(map(str, nodes))
    return links._replace(labels=nodes if numbered else labels, attributes=data | others)


def read_graphml(source: Source) -> Links:
    """Read GraphML. The ids are the labels, unless they only count nodes that have names."""
    peer = _parse(source.contents)  # XML declares its own encoding.
    links = from_igraph(peer, named=False)
    # igraph leaves "&" escaped in XML attributes.
    data = {name.replace("&#38;", "&"): values for name, values in links.attributes.items()}
    ids = [name.replace("&#38;", "&") for name in data.pop("id", [])]
    if _OWN_ID in data:
        data["id"] = data.pop(_OWN_ID)
    is_own = GRAPHML_NOTE in peer.attributes()
    label_names = []
    if not is_own and ids == [f"n{node}" for node in range(len(ids))]:
        label_names = ["name"]
        if b"NodeLabel" in source.contents:  # As yEd draws them.
            nodes = only_graph(source.contents, "GraphML").iter("node")
            drawn = {node.get("id"): node.findtext("data//NodeLabel", "").strip() for node in nodes}
            data.setdefault("label", [drawn.get(node, "") for node in ids])
            label_names.append("label")
    links = links._replace(labels=pop_labels(data, label_names, ids), attributes=data)
    try:
        return _as_written(links, json.loads(peer[GRAPHML_NOTE])) if is_own else links
    except (KeyError, TypeError, ValueError):  # Another program has changed the attributes.
        return links
