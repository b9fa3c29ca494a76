"""Node-link JSON, as NetworkX, D3 and Cytoscape write it.

NetworkX's own reader makes new nodes of D3's links, which may give their ends by position.
"""

import json
from typing import Any

from qnet.graph._reduce import Links, by_name
from qnet.graph.files._formats.nested.records import from_columns
from qnet.graph.files._source import Source

_ID_NAMES = ("id", "key", "name", "label")


def _records(items: Any) -> list[dict[str, Any]]:
    if isinstance(items, dict):  # Keyed by id
        items = [{"id": key, **value} for key, value in items.items() if isinstance(value, dict)]
    if not isinstance(items, list):
        raise ValueError(
            "this JSON has no 'nodes' beside 'links' or 'edges', unlike node-link data"
        )
    records = [item if isinstance(item, dict) else {"id": item} for item in items]
    return [r["data"] if isinstance(r.get("data"), dict) and "id" not in r else r for r in records]


def _text(value: Any) -> str:
    """Return an id as text. D3 puts whole nodes in the place of their ids."""
    if isinstance(value, dict):
        value = next((value[name] for name in _ID_NAMES if name in value), None)
    return "" if value is None else str(tuple(value) if isinstance(value, list) else value)


def _nodes_and_links(top: Any) -> dict[str, Any]:
    """Return the part of the data that holds "nodes" and their links."""
    elements = top.get("elements") if isinstance(top, dict) else top
    if isinstance(elements, list):  # Cytoscape's one list of both, or links alone
        items = _records(elements)
        links = [item for item in items if {"source", "target"} <= item.keys()]
        nodes = [item for item in items if not {"source", "target"} <= item.keys()]
        ends = dict.fromkeys(_text(link[end]) for link in links for end in ("source", "target"))
        return {"nodes": nodes or [{"id": end} for end in ends], "links": links or None}
    parts = [top, elements, top.get("graph")] if isinstance(top, dict) else []
    return next((part for part in parts if isinstance(part, dict) and "nodes" in part), {})


def read_node_link(source: Source) -> Links:
    """Read node-link JSON, whose links name their ends by id or, with no such ids, by position."""
    try:
        top = json.loads(source.text, object_hook=lambda item: item)  # A hook lets Ctrl-C in.
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"this JSON file is cut off or not valid: {error}") from None
    graph = _nodes_and_links(top)
    nodes, edges = _records(graph.get("nodes")), _records(graph.get("links", graph.get("edges")))
    ends = [(e.get("source", e.get("from")), e.get("target", e.get("to"))) for e in edges]
    mentions = [_text(end) for link in ends for end in link]
    names = [name for name in _ID_NAMES if all(name in node for node in nodes)]
    ids = {name: [_text(node[name]) for node in nodes] for name in names}
    by_id = [name for name in names if not set(ids[name]).isdisjoint(mentions)]
    numbers = all(isinstance(end, int) for link in ends for end in link)
    if numbers:  # A node may be called "7" by chance.
        by_id = [name for name in by_id if all(text.lstrip("-").isdecimal() for text in ids[name])]
    if by_id:
        keys, names = ids[by_id[0]], []
        for node in nodes:
            del node[by_id[0]]
    else:
        keys = [str(position) for position in range(len(nodes))]
    weights = (edge.get("weight", edge.get("value")) for edge in edges)
    links = from_columns(keys, by_name(nodes), mentions, weights, *names)
    return links._replace(directed=graph.get("directed") is True)
