"""DIMACS graphs. igraph reads only those of flow problems."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qnet.graph._arrow import as_numpy, filled, matching
from qnet.graph._reduce import Links
from qnet.graph.files._edge_list.fields import WHITESPACE, split_table
from qnet.graph.files._source import Source, counting_labels

PROBLEM = rb"p[ \t]+(?!w?cnf)[a-z]+[ \t]+(\d{1,18})[ \t]+(\d{1,18})[ \t]*$"
_NODE = r"^\d{1,18}$"


def read_dimacs(source: Source) -> Links:
    """Read the lines "e u v" or "a u v", or "u v" as in the PACE challenges."""
    text = re.sub(rb"(?m)^[ \t]*c.*", b"", source.text)
    if not (problem := re.search(rb"(?im)^[ \t]*" + PROBLEM, text)):
        raise ValueError("there is no line 'p edge nodes links', as DIMACS has")
    labels, links = counting_labels(n := int(problem[1])), int(problem[2])
    table = split_table(text, WHITESPACE, range(4), 1)
    table.keep(~matching(table.columns[0], "^[pndvx]$"))  # These describe the problem or a node.
    bare = pc.ascii_is_decimal(table.columns[0])
    *ends, weight = (pc.if_else(bare, table.columns[p], table.columns[p + 1]) for p in range(3))
    valid = as_numpy(bare) | matching(table.columns[0], "^[ea]$")
    table.refuse(~(valid & matching(ends[0], _NODE) & matching(ends[1], _NODE)), "is no link")
    pairs = np.column_stack([as_numpy(end.cast(pa.int64())) for end in ends]) - 1
    table.refuse(((pairs < 0) | (pairs >= n)).any(axis=1), f"has a node not in 1 … {n}")
    # Some published files count each link in both directions, and list it once.
    if len(pairs) < links != 2 * len(pairs):
        raise ValueError(f"the file is cut off: it announces {links} links and has {len(pairs)}")
    notes = [f"found half of the {links} links announced"] * (len(pairs) < links)
    directed, weighted = bool(matching(table.columns[0], "a").any()), bool(filled(weight).any())
    return Links(pairs, labels, {}, directed, weighted, notes)
