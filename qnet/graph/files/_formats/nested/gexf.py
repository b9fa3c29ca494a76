"""Gephi's GEXF. NetworkX refuses mixed graphs, and the namespaces of several programs."""

from typing import Any

from qnet.graph._reduce import Links, by_name
from qnet.graph.files._formats.nested.records import from_columns, only_graph
from qnet.graph.files._source import Source

_TYPES = {"integer": int, "long": int, "float": float, "double": float}


def _typed(text: str | None, kind: str | None) -> Any:
    """Return a value as its declared type, or as text if it is not of it."""
    if kind == "boolean":
        return (text or "").strip().lower() in ("true", "1", "yes")
    if kind not in _TYPES or text is None:
        return text
    try:
        return _TYPES[kind](text) if text.strip() else None
    except ValueError:
        return _typed(text, "double") if _TYPES[kind] is int else text


def read_gexf(source: Source) -> Links:
    """Read GEXF, with the nodes of every level and the links of every time."""
    graph = only_graph(source.contents, "GEXF")
    keys, defaults = {}, {}
    for key in graph.iterfind("attributes[@class='node']/attribute"):
        name, kind = key.get("title") or key.get("id", ""), key.get("type")
        keys[key.get("id")] = name, kind
        if (default := _typed(key.findtext("default"), kind)) is not None:
            defaults[name] = default
    nodes = []
    for node in graph.iter("node"):
        record = defaults | ({"label": node.get("label")} if "label" in node.attrib else {})
        for value in node.iterfind("attvalues/attvalue"):
            key_id = value.get("for", value.get("id", ""))
            name, kind = keys.get(key_id, (key_id, None))
            record[name] = _typed(value.get("value"), kind)
        nodes.append(record)
    edges, usual = list(graph.iter("edge")), graph.get("defaultedgetype")
    ids = [node.get("id") for node in graph.iter("node")]
    ends = [edge.get(end) for edge in edges for end in ("source", "target")]
    weights = (_typed(edge.get("weight"), "double") for edge in edges)
    return from_columns(ids, by_name(nodes), ends, weights, "label")._replace(
        directed=any(edge.get("type", usual) == "directed" for edge in edges),
        notes=["ignored times"] * (graph.get("mode") == "dynamic"),
    )
