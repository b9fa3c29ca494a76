"""METIS graphs: a line of counts, and then a line of neighbours for each node."""

import re

import numpy as np

from qnet.graph._reduce import Links
from qnet.graph.files._source import Source, bad_line, counting_labels

_COUNTS = re.compile(rb"\s*(\d{1,18})\s+(\d{1,18})(?:\s+([01]{1,3})(?:\s+(\d{1,9}))?)?\s*")


def _lines(text: bytes) -> list[tuple[int, bytes]]:
    """Return the numbered lines from the counts on. A blank one is a node with no links."""
    lines = enumerate(text.removesuffix(b"\n").split(b"\n"), 1)
    rows = [(number, line) for number, line in lines if not line.lstrip().startswith((b"%", b"#"))]
    return rows[next((i for i, (_, line) in enumerate(rows) if line.strip()), 0) :] or [(1, b"")]


def is_metis(source: Source) -> bool:
    """Return whether a file starts with counts, and has that many lines or ragged ones."""
    (_, first), *rows = _lines(source.text)
    counts = _COUNTS.fullmatch(first)
    widths = [len(line.split()) for _, line in rows if line.strip()]
    return bool(counts and (len(set(widths)) > 1 or len(widths) <= int(counts[1]) <= len(rows)))


def read_metis(source: Source) -> Links:
    """Read a METIS graph, with or without sizes and weights."""
    (first_line, first), *rows = _lines(source.text)
    if not (counts := _COUNTS.fullmatch(first)):
        raise bad_line(source.text, first_line, "should be METIS's 'nodes links [fmt [ncon]]'")
    n, links = int(counts[1]), int(counts[2])
    labels = counting_labels(n)
    sizes, node_weights, link_weights = map(int, (counts[3] or b"").decode().zfill(3))
    skipped = sizes + node_weights * max(1, int(counts[4] or 1))
    neighbours = []
    for node, (number, line) in enumerate(rows):
        fields = line.split()[skipped:]
        ends = [int(field) if field.isdigit() else 0 for field in fields[:: 1 + link_weights]]
        if fields and (node >= n or not 1 <= min(ends) <= max(ends) <= n):
            raise bad_line(source.text, number, f"is not the neighbours of one of {n} METIS nodes")
        neighbours.append(ends)
    nodes = np.repeat(np.arange(len(rows)), [len(ends) for ends in neighbours])
    others = np.array([end - 1 for ends in neighbours for end in ends], int)
    mutual = np.array_equal(np.sort(nodes * n + others), np.sort(others * n + nodes))
    # Some files count each link from both ends.
    if not mutual or links not in ((nodes <= others).sum(), len(nodes) // 2, len(nodes)):
        raise ValueError(
            f"the file is cut off or damaged: line {first_line} announces {links} links, which "
            f"METIS lists from both ends, and there are {len(nodes)} entries that do not match this"
        )
    pairs = np.column_stack([nodes, others])[nodes <= others]
    return Links(pairs, labels, weighted=bool(link_weights or skipped))
