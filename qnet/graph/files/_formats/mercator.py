"""The coordinates that Mercator infers."""

import re

import numpy as np
import pyarrow as pa

from qnet.graph._arrow import as_numpy
from qnet.graph._reduce import Links
from qnet.graph.files._edge_list.fields import WHITESPACE, split_table
from qnet.graph.files._source import Source, line_at


def read_parameter(source: Source, name: str) -> float:
    """Read a number, such as "beta" or "mu", from the comments above the coordinates."""
    if not (found := re.search(rb"#\s+- %b:[ \t]+(\S+)" % name.encode(), source.text)):
        raise ValueError(f"there is no line '# - {name}:', as Mercator writes")
    return float(found[1].decode())


def read_mercator(source: Source) -> Links:
    """Read Mercator's coordinates as a graph with no links."""
    text = source.text
    if re.search(rb"#\s+Vertex\s.*Inf\.Pos\.3", text):
        raise ValueError("these are D-Mercator's coordinates on a sphere; qnet's are on a circle")
    if not re.search(rb"#\s+Vertex\s+Inf\.Kappa\s+Inf\.Theta\b", text):
        raise ValueError("there is no header '# Vertex Inf.Kappa Inf.Theta', as Mercator writes")
    comments = next(re.finditer(rb"(?:#.*\n)*", text))
    table = split_table(text, WHITESPACE, range(4), line_at(text, comments.end()))
    count = re.search(rb"nb\. vertices:\s+(\d+)", text)
    whole = len(table.lines) and table.columns[3][-1].as_py()
    if not whole or (count and int(count[1]) != len(table.lines)):
        raise ValueError(f"the file is cut off or has lost rows: it lists {len(table.lines)} nodes")
    kappa, theta = (as_numpy(table.columns[place].cast(pa.float64())) for place in (1, 2))
    valid = np.isfinite(theta) & np.isfinite(kappa) & (kappa >= 0)
    table.refuse(~valid, "holds no hidden degree and angle")
    labels = table.columns[0].to_pylist()
    return Links(np.empty((0, 2), int), labels, {"theta": theta, "kappa": kappa})
