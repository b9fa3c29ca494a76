"""Graphs."""

import numpy as np

from qnet.graph.core import Graph
from qnet.storage.kind import Fields, Kind, Usage


def _parts(graph: Graph, _: Usage) -> Fields:
    return {"labels": None if graph.labels == range(graph.n) else list(graph.labels)}


_FORMS = {"edges": np.ndarray, "n": int, "labels": list | None, "node_data": dict[str, np.ndarray]}
KINDS = [Kind("graph", Graph, Graph, _parts, _FORMS, subclasses=True)]
