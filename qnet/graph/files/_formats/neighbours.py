"""Adjacency lists and Cytoscape's SIF: each line holds a node and then its neighbours."""

import re
from collections.abc import Iterable

import numpy as np

from qnet.graph._arrow import texts
from qnet.graph._reduce import Links
from qnet.graph.files._edge_list.fields import WHITESPACE
from qnet.graph.files._edge_list.labels import notes_on_labels
from qnet.graph.files._edge_list.layout import Row, all_rows
from qnet.graph.files._source import Source, bad_line

# What a header calls the second column of an adjacency list, and that of SIF.
_NEIGHBOURS = re.compile(r"(?i)neighbou?r|adjacen|friends|^target")
_KIND = re.compile(r"(?i)(?:interaction|relation(?:ship)?|edge)?.?(?:type)?")


def _from_neighbours(rows: Iterable[list[str]]) -> Links:
    index: dict[str, int] = {}
    pairs = []
    for row in rows:
        node, *others = (index.setdefault(label, len(index)) for label in row if label)
        pairs += [(node, other) for other in others]
    if not index:
        raise ValueError("there are no links, only comments or a header")
    notes = notes_on_labels(texts(index))
    return Links(np.array(pairs, int).reshape(-1, 2), list(index), notes=notes)


def _multiline(text: bytes, rows: list[Row]) -> Iterable[list[str]]:
    """Join NetworkX's line "node degree" with the lines of that many neighbours."""
    at = 0
    while at < len(rows):
        line, (node, *degree) = rows[at]
        if len(degree) != 1 or not degree[0].isdecimal() or at + int(degree[0]) >= len(rows):
            raise bad_line(text, line, "should be a node and its degree, or the file is cut off")
        at, start = at + 1 + int(degree[0]), at + 1
        yield [node, *(row.fields[0] for row in rows[start:at])]


def read_adjacency_list(source: Source) -> Links:
    """Read lines such as "a b c" or "a: b, c", or NetworkX's multiline form."""
    text = re.sub(rb"(?m)^[ \t]*[#%].*|[ \t]#[ \t].*", b"", source.text)
    if re.search(rb"(?m)[ \t]\{.*\}$", text):
        return _from_neighbours(_multiline(text, all_rows(text, WHITESPACE)))
    if re.fullmatch(rb"[\d\s,;:]*", text):  # No number holds a separator.
        text = re.sub(rb"[,;:]", b" ", text)
    marks = "" if re.fullmatch(rb"[\d\s]*", text) else "\t;,"
    found = next((mark for mark in marks if mark.encode() in re.sub(rb'".*?"', b"", text)), None)
    separator = source.options.delimiter or found or WHITESPACE
    text = re.sub(rb"(?m)^([^:\n]*):(?:[ \t]|$)", lambda head: head[1] + separator.encode(), text)
    rows = all_rows(text, separator)
    pairs = all(len(row.fields) < 3 and " " not in row.fields[0] for row in rows)
    if pairs and not source.options.delimiter:  # All the neighbours are in one field.
        rows = [Row(n, [f[0], *re.split(r"[ ,;]+", "".join(f[1:]))]) for n, f in rows]
    headed = rows and _NEIGHBOURS.search("".join(rows[0].fields[1:2]))
    if headed and source.options.header is None:
        raise bad_line(text, rows[0].line, "may be a header; pass header=True or header=False")
    return _from_neighbours(row.fields for row in rows[bool(source.options.header) :])


def read_sif(source: Source) -> Links:
    """Read lines of a node, a kind of link and neighbours. Any tab makes spaces part of labels."""
    tabs = re.search(rb"\S *\t+ *\S", source.text)
    rows = all_rows(source.text, source.options.delimiter or ("\t" if tabs else WHITESPACE))
    kinds = [row.fields[1] if row.fields[1:] else "" for row in rows]
    header = source.options.header
    if header is None and rows and kinds.count(kinds[0]) == 1:
        header = len(kinds[0]) > 3 and _KIND.fullmatch(kinds[0]) is not None
    for line, fields in rows:
        if len(fields) == 2 or not fields[0]:
            raise bad_line(source.text, line, "should be a node, a kind of link and other nodes")
    last = 3 if header else None  # A header names any further columns, which are no nodes.
    return _from_neighbours([row.fields[0], *row.fields[2:last]] for row in rows[bool(header) :])
