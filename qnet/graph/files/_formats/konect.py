"""KONECT's edge lists, whose first lines state their kind and their size."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qnet._core.types import Integers
from qnet.graph._arrow import Mask, as_numpy, filled, matching
from qnet.graph._reduce import Links, counted
from qnet.graph.core import link_keys
from qnet.graph.files._edge_list import checks
from qnet.graph.files._edge_list.fields import Table, split_table
from qnet.graph.files._edge_list.labels import number_labels
from qnet.graph.files._edge_list.layout import find_layout
from qnet.graph.files._edge_list.links import notes_on_columns
from qnet.graph.files._source import Source, counting_labels

_HEADER = re.compile(rb"\s*% *(a?sym|bip)\b(.*)\n(?:% *\d+[ \t]+(\d{1,18})[ \t]+(\d{1,18}))?")
_WEIGHT, _TIME = 2, 3


def _lasting(table: Table, pairs: Integers, *, directed: bool) -> Mask:
    """Return which rows are the last word on their link, and do not remove it."""
    order = np.arange(len(pairs))
    if filled(table.columns[_TIME]).all():
        order = np.argsort(as_numpy(table.columns[_TIME].cast(pa.float64())), kind="stable")
    keys = pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1] if directed else link_keys(pairs)
    last = np.zeros(len(pairs), bool)
    last[order[::-1][np.unique(keys[order[::-1]], return_index=True)[1]]] = True
    return last & ~matching(table.columns[_WEIGHT], "^-")


def read_konect(source: Source) -> Links:
    """Read a KONECT network with its isolated nodes. A dynamic one is read as it ends."""
    text = source.text
    if not (header := _HEADER.match(text)):
        raise ValueError("it does not start with '% sym', '% asym' or '% bip', as KONECT's do")
    layout, dynamic = find_layout(source), b"dynamic" in header[2]
    places = [*layout.ends, *[_WEIGHT, _TIME] * dynamic]
    table = split_table(text, layout.separator, places, layout.rows[0].line)
    checks.check_complete(layout, table)
    ends = table.ends
    table.refuse(~(filled(ends[0]) & filled(ends[1])), "lacks a node")
    directed, notes = header[1] == b"asym", notes_on_columns(layout)
    prefixes = ["L", "R"] if header[1] == b"bip" else [""]
    if header[1] == b"bip":  # Each side counts its nodes from 1.
        ends = [pc.utf8_replace_slice(e, 0, 0, p) for e, p in zip(ends, prefixes, strict=True)]
        notes.append("labelled the two sides of this bipartite graph L… and R…")
    pairs, mentioned = number_labels(*ends)
    if dynamic:
        pairs = pairs[_lasting(table, pairs, directed=directed)]
        notes.append(f"kept the {counted(len(pairs), 'link')} that no later row removes")
    labels = mentioned.to_pylist()
    sizes = zip(prefixes, header.groups(b"0")[2:], strict=False)
    announced = [prefix + label for prefix, n in sizes for label in counting_labels(int(n))]
    if set(labels) < set(announced):
        labels = list(dict.fromkeys(labels + announced))
    return Links(pairs, tuple(labels), directed=directed, notes=notes, trusted=True)
