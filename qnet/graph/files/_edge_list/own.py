"""Reading the edge lists that `write_graph` writes, whose header says what they hold."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qnet._core.checks import check_count
from qnet._core.types import Integers
from qnet.graph._arrow import as_arrow, filled
from qnet.graph._reduce import Links
from qnet.graph.core import MAX_NODES
from qnet.graph.files._edge_list.fields import split_table
from qnet.graph.files._edge_list.labels import whole_numbers
from qnet.graph.files._source import TableOptions

# What a spreadsheet would run. `write_graph` puts one more apostrophe in front of it.
FORMULA = r"'*(?:[\t\n]|\s*(?:[=+@]|-(?:\d*\D|$)))"
_HEADER = re.compile(rb"(?im)^(?=.*source)(?=.*target).*\b(?:links|nodes)=\d.*")
_INDEXED = re.compile(rb"(?:# )?source([ \t,;])target\1(?:# )?source_index\1target_index\b.*\n")


def _announced(text: bytes) -> dict[str, int]:
    """Return the counts in the header, such as ``links=3 nodes=5``."""
    header = _HEADER.search(text[:4096]) if b"=" in text[:4096] else None
    counts = re.findall(rb"(links|nodes|isolated)=(\d{1,18})", header[0].lower() if header else b"")
    return {name.decode(): int(count) for name, count in counts}


def check_count_of(name: str, found: int, text: bytes) -> None:
    """Refuse a file with fewer "links", or "isolated" nodes, than its header announces."""
    if found < (count := _announced(text).get(name, 0)):
        cure = "If rows were removed on purpose, correct the count"
        raise ValueError(f"the file is cut off: it announces {name}={count}, not {found}. {cure}")


def numbered_nodes(text: bytes, first: Any, second: Any) -> tuple[Integers, Any] | None:
    """Return the rows as pairs of numbers, and the nodes, if the header says ``nodes=n``."""
    if (n := _announced(text).get("nodes")) is None:
        return None
    numbers = whole_numbers(pa.chunked_array(first.chunks + second.chunks))
    if numbers is None or numbers.max() >= n or n > MAX_NODES:
        raise ValueError(f"the nodes are not all from 0 to {n - 1}; correct or delete nodes={n}")
    return np.column_stack(np.split(numbers, 2)), range(n)


def _read_indexed(text: bytes, separator: str) -> Links | None:
    """Read labels and their indices, unless an edit has put the two at odds."""
    width = 4 + (separator == " ")
    if separator == " ":  # "a b # 0 1" is a link, and "# c # 2" is a node.
        text = text.replace(b"\n# ", b"\n")
    table = split_table(text, separator, range(width), 2, trim=False)
    linked = filled(table.columns[width - 1])
    check_count_of("links", int(linked.sum()), text)
    check_count_of("isolated", int((~linked & filled(table.columns[2])).sum()), text)
    if separator == " ":
        table.columns[3] = pc.if_else(as_arrow(linked), table.columns[3], table.columns[2])
    elif (filled(table.columns[1]) & ~linked).any():
        return None

    def both_ends(place: int) -> Any:
        seconds = table.columns[place + 1].filter(as_arrow(linked))
        return pa.chunked_array(table.columns[place].chunks + seconds.chunks, pa.string())

    nodes = whole_numbers(both_ends(width - 2))
    if nodes is None or nodes.max() >= len(nodes) or not np.bincount(nodes).all():
        return None
    n, rows = int(nodes.max()) + 1, len(linked)
    written, mention = both_ends(0), np.empty(n, np.int64)
    mention[nodes] = np.arange(len(nodes))
    labels = written.take(as_arrow(mention))
    if len(labels.unique()) < n or not labels.take(as_arrow(nodes)).equals(written):
        return None
    labels = pc.replace_substring_regex(labels, f"^'({FORMULA})", r"\1")
    return Links(np.column_stack([nodes[:rows][linked], nodes[rows:]]), labels, trusted=True)


def read_own(text: bytes, options: TableOptions) -> Links | None:
    """Read a file that has indices or no links, which an ordinary edge list cannot have."""
    counts = _announced(text)
    # Each row ends in a line end, after an empty field. A header that is cut announces nothing.
    counted = "links" in counts or re.fullmatch(rb"source[,\t]t[arge]{0,4}", text)
    if counted and text[-1] not in b"\n,;\t":
        raise ValueError("the file is cut off. If its last line is whole, put a line end after it")
    if "nodes" in counts and b"\n" not in text.rstrip():
        check_count_of("links", 0, text)
        nodes = range(check_count("n", counts["nodes"], maximum=MAX_NODES))
        return Links(np.empty((0, 2), int), nodes, trusted=True)
    header = _INDEXED.match(text)
    usual = options.columns in (None, (0, 1), ("source", "target"))
    return _read_indexed(text, header[1].decode()) if header and usual else None
