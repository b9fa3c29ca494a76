"""GML. igraph refuses or rounds some ids, and NetworkX refuses repeated links and UTF-8.

A file is a list of *items*: each is a key, and then a value or such a list in brackets.
"""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from qnet._core.types import Integers
from qnet.graph._arrow import Mask, as_arrow, as_numpy, equal_to, pieces
from qnet.graph._reduce import Links
from qnet.graph.files._edge_list.fields import inside_quotes
from qnet.graph.files._formats.nested.records import from_columns
from qnet.graph.files._source import Source, line_at

# Text as far as a comment, and the comment. A # within a string or a word starts none.
_UNTIL_COMMENT = re.compile(r'((?:"[^"]*+"|[^"#]++|(?<=[^\s\[\]"])#|")*+)(?:#.*)?')
# Items and closing brackets. A key with a backslash would be the inside of a string with \" in it.
_ITEMS = re.compile(r'(?:[\s\]]*+[^\s\[\]"\\]++(?!\\)\s*+(?:\[|"[^"]*+"|[^\s\[\]"]++))*+[\s\]]*+')
_KINDS = bytes(b if b in b"[] " else ord(" " if b in b"\t\n" else "w") for b in range(256))
_OWN_KEYS = {"node": ("id",), "edge": ("source", "target", "weight", "value")}


class _Items(NamedTuple):
    """Items in the file's order, each list followed by what it holds."""

    keys: Any
    values: Any
    depths: Integers
    is_list: Mask


def _plain(text: str) -> bytes:
    """Check that keys and values alternate, and drop the comments and any unusual blanks."""
    if "#" in text:
        text = _UNTIL_COMMENT.sub(r"\1", text)
    if (valid := next(_ITEMS.finditer(text)).end()) < len(text):
        line = text.count("\n", 0, valid) + 1
        raise ValueError(f"this GML file is cut off or not valid in line {line}")
    if not text.isascii() or any(blank in text for blank in "\v\f\x1c\x1d\x1e\x1f"):
        text = re.sub(r'((?:"[^"]*+"|[^\s"]++|[ \t\n]++)*+)\s?', r"\1 ", text)
    return text.encode()


def _parse(text: bytes) -> _Items:
    """Cut the text wherever blanks, words, strings and brackets meet."""
    text = b" %b " % _plain(text.decode())
    is_quote = np.frombuffer(text, np.uint8) == ord('"')
    in_string = inside_quotes(is_quote) | is_quote
    kinds = np.frombuffer(text.translate(_KINDS), np.uint8) * ~in_string
    changes = (kinds[1:] != kinds[:-1]) | (kinds[1:] == ord("]"))
    bounds = np.flatnonzero(changes).astype(np.int32) + np.int32(1)
    kinds = kinds.take(bounds)
    opens, closes = kinds == ord("["), kinds == ord("]")
    depths = np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int32)
    if depths.min(initial=0) < 0:
        line = line_at(text, bounds[np.argmax(depths < 0)])
        raise ValueError(f"this GML file is cut off or not valid in line {line}")
    if depths[-1:].any():
        raise ValueError(f"this GML file is cut off in line {line_at(text.rstrip(), len(text))}")
    keys, values = np.flatnonzero((kinds != ord(" ")) & ~closes).reshape(-1, 2).T
    tokens = pieces(text, np.append(bounds, np.int32(len(text))))
    return _Items(
        tokens.take(as_arrow(keys)), tokens.take(as_arrow(values)), depths[keys], opens[values]
    )


def _lists(items: _Items, key: str, depth: int) -> tuple[int, Integers]:
    """Return how many lists have this key and depth, and which of them each item is in, or −1."""
    wanted = items.is_list & (items.depths == depth) & equal_to(pc.ascii_lower(items.keys), key)
    at_depth = items.depths <= depth
    numbers = np.where(wanted[at_depth], np.cumsum(wanted[at_depth]) - 1, -1)
    return int(wanted.sum()), numbers[np.cumsum(at_depth) - 1]


def _columns(items: _Items, kind: str) -> dict[str, Integers]:
    """Return by key the row of each node's or edge's item, or −1."""
    count, numbers = _lists(items, kind, 1)
    # Their nested lists are for drawing.
    places = np.flatnonzero((numbers >= 0) & (items.depths == 2) & ~items.is_list)
    keys = items.keys.take(as_arrow(places)).dictionary_encode()
    columns = {}
    for code, key in enumerate(keys.dictionary.to_pylist()):
        chosen, rows = places[as_numpy(keys.indices) == code], np.full(count, -1)
        rows[numbers[chosen]] = chosen
        columns[key] = rows
    for key in list(columns):  # Beside an `id`, an `ID` is the user's data.
        if key.lower() in _OWN_KEYS[kind] and key.lower() not in columns:
            columns[key.lower()] = columns.pop(key)
    return dict.fromkeys(_OWN_KEYS[kind], np.full(count, -1)) | columns


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]) if entity[1][0] == "#" else html5.get(entity[1], entity[0])


def _value(token: str) -> str | int | float:
    if token[0] == '"':
        return re.sub(r"&(#?\w{1,32};)", _character, token[1:-1]) if "&" in token else token[1:-1]
    try:
        return int(token) if token.lstrip("+-").isdecimal() else float(token)
    except ValueError:
        return token


def _as_id(value: str | float) -> str:
    """Return an id as text. A program that holds all numbers as floats writes 7.0 for 7."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _distinct(items: _Items, rows: Integers) -> tuple[Iterator[Any], Integers]:
    """Return the distinct values in some rows, and which of them each row has, or −1."""
    tokens, codes = items.values.take(as_arrow(rows[rows >= 0])).dictionary_encode(), rows.copy()
    codes[rows >= 0] = as_numpy(tokens.indices)
    return map(_value, tokens.dictionary.to_pylist()), codes


def _values(items: _Items, rows: Integers, *, as_ids: bool = False) -> list[Any]:
    """Return the value in each row, and None for the row −1. Ids are text, and "" if missing."""
    values, codes = _distinct(items, rows)
    choices = [*map(_as_id, values), ""] if as_ids else [*values, None]
    return list(np.array(choices, object)[codes].tolist())


def read_gml(source: Source) -> Links:
    """Read GML. The labels are the first of label, name and id that tells all nodes apart."""
    items = _parse(source.text)
    count, numbers = _lists(items, "graph", 0)
    if count != 1:
        raise ValueError("this GML file holds several graphs, or none")
    first, last = np.flatnonzero(numbers == 0)[[0, -1]]
    items = _Items._make(column[first : last + 1] for column in items)
    nodes, edges = _columns(items, "node"), _columns(items, "edge")
    ids = _values(items, nodes.pop("id"), as_ids=True)
    attributes = {key: _values(items, rows) for key, rows in nodes.items()}
    ends = _values(items, np.column_stack([edges["source"], edges["target"]]).ravel(), as_ids=True)
    weights, _ = _distinct(items, np.where(edges["weight"] < 0, edges["value"], edges["weight"]))
    said = np.flatnonzero((items.depths == 1) & equal_to(pc.ascii_lower(items.keys), "directed"))
    links = from_columns(ids, attributes, ends, weights, "label", "name")
    return links._replace(directed=1 in _values(items, said))
