"""Which two columns of a table hold the ends of its links, in a file or a DataFrame."""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from qnet.graph._arrow import as_arrow, filled

# The node columns are judged against the first columns, on rows spread over the whole table.
JUDGED_COLUMNS = 8
JUDGED_ROWS = 100_000
_COMPARED_ROWS = 1000
# Ratings or ranks can match about this many ids by chance.
_CHANCE_MATCHES = 10

_THING = (
    "(?:node|vertex|id|name|label|index|gene|protein|interactor|symbol|user|person|author|actor|"
    "character|airport|city|country|word|item|entity|species|neuron|column|col|var)"
)
# The names of the two ends, most telling first. Only the first pair is never taken for a link.
_END_NAMES = [
    ("source", "target"),
    ("from", "to"),
    ("source|src|origin", "destination|dest|dst|tgt|trg"),
    (f"{_THING}(?:1|a|i|u|x)", f"{_THING}(?:2|b|j|v|y)"),
    ("head|sender|parent|ego|pre|bait", "tail|receiver|recipient|child|alter|post|prey"),
    ("exporter|follower|caller|citing", "importer|followee|followed|callee|cited"),
    (_THING, "friend|partner|neighbou?r|contact|coauthor|knows|follows"),
    ("u|i|[vxn]1", "v|j|[vxn]2"),
    ("start", "end"),
]
_END_PATTERNS = [[re.compile(f"{_THING}*(?:{e}){_THING}*") for e in pair] for pair in _END_NAMES]
# Two names that differ only in this, such as "from_address" and "to_address".
_MIRRORED = r"(.*)(?:source(.*) \1target\2|from(.*) \1to\3|(id|interactor)[1a] \1\4[2b])"
_PROPERTY = "label|name|group|class|community|cluster|type|category|gender|age"
_NODE_TABLE = rf"(?:id|index|node|name){_THING}? (?:{_PROPERTY})|\S* (?:weight|score|count|degree)"


def _key(name: str) -> str:
    return re.sub(r"[\s_.:#-]", "", name[:80].casefold())


def is_source_and_target(names: Sequence[str]) -> bool:
    """Return whether two names are "source" and "target", in some spelling."""
    return all(map(re.fullmatch, _END_PATTERNS[0], map(_key, names)))


def named_ends(header: Sequence[str], names: Sequence[str] = ()) -> tuple[int, int] | None:
    """Return where a header holds the user's two names, or by default two known ones."""
    keys = [_key(field) for field in header]
    if names:
        for among, wanted in ((header, names), (keys, tuple(map(_key, names)))):
            if set(wanted) <= set(among) and wanted[0] != wanted[1]:
                return among.index(wanted[0]), among.index(wanted[1])
        return None
    places = sorted(range(len(keys)), key=lambda i: keys[i].endswith("index"))  # Labels go first.
    for patterns in _END_PATTERNS:
        first, second = ([i for i in places if p.fullmatch(keys[i])] for p in patterns)
        if first and second:
            return first[0], second[0]
    a, b, *_ = *(i for i, key in enumerate(keys) if key), 0, 0
    return (a, b) if b and re.fullmatch(_MIRRORED, f"{keys[a]} {keys[b]}") else None


def describes_nodes(pair: Sequence[Any], names: Sequence[str], width: int) -> bool:
    """Return whether two columns, of a table of this width, are nodes and a property of theirs.

    Their names say so or, in a wider table, one holds each node once and the other none of them.
    """
    if re.fullmatch(_NODE_TABLE, " ".join(map(_key, names))):
        return True
    first, second = pair
    if width < 3 or len(first) < 5 or any(len(c.unique()) < len(c) for c in (first[:1000], first)):
        return False
    return len(second.unique()) > 1 and not pc.any(pc.is_in(second, first)).as_py()


def rival_ends(columns: Mapping[int, Any], ends: tuple[int, int]) -> tuple[int, int] | None:
    """Return a pair of columns that shares its labels clearly more than `ends` does.

    `columns` holds chunked arrays of text, by position. A pair's likeness is the number of labels
    in both columns, times the fraction of their labels that this is.
    """
    if len(columns) < 3:
        return None
    judged = as_arrow(np.arange(0, count := len(columns[ends[0]]), count // JUDGED_ROWS + 1))
    held = {place: column.take(judged).unique() for place, column in columns.items()}
    shared, likeness = {}, {}
    for a, b in itertools.combinations(sorted(columns), 2):
        both = pc.is_in(held[a], held[b].filter(as_arrow(filled(held[b])))).true_count
        shared[a, b], likeness[a, b] = both, both**2 / max(1, len(held[a]) + len(held[b]) - both)
    own, following = (min(ends), max(ends)), (max(ends), max(ends) + 1)
    best = max(shared, key=likeness.__getitem__)
    beyond_chance = shared[best] > _CHANCE_MATCHES or likeness[best] > shared[best] / 10
    if beyond_chance and shared[best] > 2 * shared[own] and likeness[best] > 2 * likeness[own]:
        return best
    # Layers, days and row numbers come before the nodes, and count from 1 as the nodes do.
    if shared.get(following, 0) <= shared[own] / 4 or likeness[following] <= likeness[own] / 10:
        return None
    x, y, z = (columns[place][:_COMPARED_ROWS].to_pylist() for place in (own[0], *following))
    links = {pair for pair in zip(x, y, strict=True) if pair[0] != pair[1]}
    rivals = {pair for pair in zip(y, z, strict=True) if pair[0] != pair[1]}
    counts_rows = len(x) > 4 and x == [str(i + (x[0] != "0")) for i in range(len(x))]
    better = (len(rivals), likeness[following]) > (len(links), likeness[own])
    return following if better or counts_rows or len(links) < 0.9 * len(x) else None


def numbered_rows(rows: Sequence[Sequence[str]]) -> str:
    """Return a few rows as lines, under the numbers of their columns."""
    width = min(max(map(len, rows)), JUDGED_COLUMNS)
    shown = [[f"[{place}]" for place in range(width)], *rows[:4]]
    return "".join("\n  " + "".join(f"{f!s:<14.12}" for f in row[:width]).rstrip() for row in shown)
