"""Splitting lines of text into columns of strings.

CSV libraries either want rows of one length and no comments, or make a Python string of each field.
"""

import csv
import functools
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qnet._core.progress import chunks
from qnet._core.types import Integers
from qnet.graph._arrow import Mask, as_arrow, filled, pieces
from qnet.graph.files._source import bad_line, line_at

WHITESPACE = " "
_BLOCK_BYTES = 2**18
_NEWLINE, _QUOTE = b'\n"'
_REST_OF_QUOTED_ROW = re.compile(rb'[^"]*+"(?:[^"\n]|"[^"]*+")*+(?=\n)')

_Split = tuple[list[Any], Integers]


@dataclass
class Table:
    """Some columns of the rows that are neither blank nor comments. A missing field is ""."""

    text: bytes
    columns: dict[int, Any]
    lines: Integers

    @property
    def ends(self) -> list[Any]:
        """The first two columns that were asked for, which in an edge list hold the nodes."""
        return list(self.columns.values())[:2]

    def refuse(self, mask: Mask, fault: str) -> None:
        """Raise an error that names the first row where `mask` is true, if there is one."""
        if mask.any():
            raise bad_line(self.text, self.lines[mask.argmax()], fault)

    def keep(self, mask: Mask) -> None:
        """Drop the rows where `mask` is false."""
        if not mask.all():
            kept = as_arrow(mask)
            self.columns = {place: column.filter(kept) for place, column in self.columns.items()}
            self.lines = self.lines[mask]


def split_line(line: str, separator: str) -> list[str]:
    """Return the trimmed fields of one line, without the empty ones at its end."""
    if separator == WHITESPACE:
        line = line.replace("\t", " ")
    try:
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"the line {line!r:.60} cannot be split: {error}") from None
    fields = [field.strip() for field in row]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def inside_quotes(is_quote: Mask) -> Mask:
    """Return which bytes are an opening quote, or follow one that is still open."""
    return np.bitwise_xor.accumulate(is_quote.view(np.uint8)).view(bool)  # Bytes are faster.


def _comment(stops: bytes) -> bytes:
    """Return the pattern of a comment line. Where only tabs separate, a tab is no indent."""
    return b" *[#%].*" if stops == b"\n\t" else b"[ \t]*[#%].*"


def _as_plain_csv(text: bytes, stops: bytes) -> bytes:
    """Drop the blanks around quoted fields, quote those that hold a quote, and empty comments."""
    stop = re.escape(stops)
    blanks = rb"[^\S%b]*+" % stop
    quoted = rb'("(?:[^"]++|"")*+")%b(?=[%b])' % (blanks, stop)
    partly_quoted = rb'((?:"(?:[^"\n]|"")*+|[^"%b]++)"[^%b]*+)' % (stop, stop)
    return re.sub(
        rb"(?<=\n)%b|(?<=[%b])%b(?:%b|%b)" % (_comment(stops), stop, blanks, quoted, partly_quoted),
        lambda found: b'"%b"' % found[2].replace(b'"', b'""') if found[2] else found[1] or b"",
        text,
    )


def _split_block(block: bytes, stops: bytes, places: Collection[int], line: int) -> _Split:
    """Split the plain CSV between two line ends. `line` is the number of its first line."""
    data = np.frombuffer(block, np.uint8)
    is_newline = data == _NEWLINE
    is_stop = functools.reduce(np.logical_or, (data == stop for stop in stops[1:]), is_newline)
    if has_quotes := b'"' in block:
        inside = inside_quotes(is_quote := data == _QUOTE)
        # A quote may not touch what is outside it, save a stop or another quote.
        bare = ~(inside | is_stop | is_quote)
        stray = np.append((bare[1:] & is_quote[:-1]) | (bare[:-1] & is_quote[1:]), inside[-1])
        is_stop = is_stop & ~inside
        if stray.any():
            line += line_at(block, np.flatnonzero(is_stop[: stray.argmax()])[-1] + 1) - 2
            raise ValueError(f"line {line} opens a quote that is not closed")
    at = np.flatnonzero(is_stop)
    firsts = np.flatnonzero(data.take(at) == _NEWLINE)  # The first field of each row
    spans_lines = has_quotes and np.count_nonzero(is_newline) > len(firsts)
    lines = np.flatnonzero(is_stop[is_newline]) if spans_lines else np.arange(len(firsts))
    # A last, empty field stands for those that a row lacks.
    bounds = np.full((len(at), 2), len(data) - 1, np.int32)
    quoted = data.take(at[:-1] + 1) == _QUOTE if has_quotes else 0
    bounds[:-1, 0], bounds[:-1, 1] = at[:-1] + (1 + quoted), at[1:] - quoted
    if b" " in stops and not (kept := at[1:] - at[:-1] > 1).all():  # A run of blanks is one stop.
        firsts = np.append(0, np.cumsum(kept))[firsts]
        bounds = bounds.compress(np.append(kept, True), axis=0)
    fields = (np.where((i := firsts[:-1] + p) < firsts[1:], i, len(bounds) - 1) for p in places)
    columns = [pieces(block, bounds).take(as_arrow(2 * field)) for field in fields]
    if has_quotes and (is_quote[1:] & is_quote[:-1]).any():
        columns = [pc.replace_substring(column, '""', '"') for column in columns]
    return columns, (line + lines).astype(np.int32)


def _split_blocks(text: bytes, stops: bytes, places: Collection[int], line: int) -> _Split:
    """Split plain CSV in blocks that fit the processor's cache. Return the columns and lines."""
    blocks, lines, start = [], [], 0
    for _, least in chunks("reading", len(text) - 1, _BLOCK_BYTES, "B"):
        if least <= start:  # A long row has carried the last block past this one.
            continue
        stop = text.find(b"\n", least)
        odd = np.count_nonzero(np.frombuffer(text, np.uint8)[start:stop] == _QUOTE) % 2
        if odd and (rest := _REST_OF_QUOTED_ROW.match(text, stop)):
            stop = rest.end()
        columns, numbers = _split_block(text[start : stop + 1], stops, places, line)
        blocks.append(columns)
        lines.append(numbers[:-1])
        start, line = stop, numbers[-1]
    return list(map(pa.chunked_array, zip(*blocks, strict=True))), np.concatenate(lines)


def split_table(
    text: bytes, separator: str, places: Collection[int], line: int, *, trim: bool = True
) -> Table:
    """Return the columns at `places` of `text`, from the line with the number `line` on."""
    stops = b"\n" + (b" \t" if separator == WHITESPACE else separator.encode())
    start = 0
    for _ in range(line - 1):
        start = text.find(b"\n", start) + 1 or len(text)
    rest = b"".join([b"\n", memoryview(text)[start : len(text) - text.endswith(b"\n")], b"\n"])
    if (b"#" in rest or b"%" in rest) and re.search(comment := b"\n" + _comment(stops), rest):
        rest = _as_plain_csv(rest, stops) if b'"' in rest else re.sub(comment, b"\n", rest)
    try:
        columns, lines = _split_blocks(rest, stops, places, line)
    except ValueError:  # Making the text plain is slow, and seldom needed.
        columns, lines = _split_blocks(_as_plain_csv(rest, stops), stops, places, line)
    if trim and (not rest.isascii() or any(b in rest for b in {*b' \t"'} - {*stops})):
        columns = list(map(pc.utf8_trim_whitespace, columns))
    table = Table(text, dict(zip(places, columns, strict=True)), lines)
    if not filled(columns[0]).all():
        table.keep(np.logical_or.reduce(list(map(filled, columns))))
    return table
