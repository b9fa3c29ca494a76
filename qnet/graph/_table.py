"""Splitting lines of text into columns of strings, and numbering the strings."""

import csv
import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from qnet._progress import progress
from qnet._types import Integers

WHITESPACE = " "
COMMENT_MARKS = ("#", "%")
_BLOCK_BYTES = 2**21
_BLOCK_ROWS = 2**14

# Lists of fields, and for each its line number and whether it is a comment.
Block = tuple[Any, Integers, NDArray[np.bool_]]


@dataclass
class Table:
    """Some columns of the rows that are neither blank nor comments. A missing field is ""."""

    columns: dict[int, Any]
    lines: Integers
    comments: Integers

    def keep(self, mask: NDArray[np.bool_]) -> None:
        """Drop the rows where `mask` is false."""
        if not mask.all():
            self.columns = {place: column.filter(mask) for place, column in self.columns.items()}
            self.lines = self.lines[mask]


def flags(condition: Any) -> NDArray[np.bool_]:
    """Return Arrow's booleans as NumPy's."""
    return np.asarray(condition, bool)


def filled(column: Any) -> NDArray[np.bool_]:
    """Return which fields are not empty."""
    return np.asarray(pc.binary_length(column)) > 0


def split_line(line: str, separator: str) -> list[str]:
    """Return the trimmed fields of one line, without the empty ones at its end."""
    if separator == WHITESPACE:
        line = line.replace("\t", " ")
    row = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
    fields = [field.strip() for field in row]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _plain_blocks(text: bytes, separator: str, line: int) -> Iterator[Block]:
    start = 0
    while start < len(text):
        stop = text.find(b"\n", start + _BLOCK_BYTES) + 1 or len(text)
        block = text[start:stop].removesuffix(b"\n")
        lines = pc.split_pattern(pa.array([block]).view(pa.string()), "\n").values
        if separator == WHITESPACE:
            fields = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        else:
            fields = pc.split_pattern(lines, separator)
        comments = np.zeros(len(lines), bool)
        for mark in COMMENT_MARKS:
            if mark.encode() in block:
                comments |= flags(pc.starts_with(pc.ascii_ltrim(lines, " "), mark))
                comments |= flags(pc.starts_with(pc.list_element(fields, 0), mark))
        yield fields, np.arange(line, line + len(lines), dtype=np.int32), comments
        start, line = stop, line + len(lines)


def _quoted_blocks(text: bytes, separator: str, line: int) -> Iterator[Block]:
    if separator == WHITESPACE and b"\t" in text:
        text = re.sub(rb'("[^"]*")|\t', lambda match: match[1] or b" ", text)
    # The extra line makes a quote that is never closed span lines, even at the very end.
    lines = [f"{each}\n" for each in text.decode().split("\n")] + ["\n"]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    while done < len(lines):
        rows, starts = [], []
        try:
            for row in itertools.islice(reader, _BLOCK_ROWS):
                if reader.line_num > done + 1:
                    record = lines[done : reader.line_num]
                    next(csv.reader(record, reader.dialect, strict=True))
                rows.append(row or [""])
                starts.append(done)
                done = reader.line_num
        except csv.Error:
            raise ValueError(f"line {line + done} opens a quote that is not closed") from None
        comments = np.array(
            [lines[start].lstrip(" ").startswith(COMMENT_MARKS) for start in starts]
        )
        yield pa.array(rows, pa.list_(pa.string())), np.add(starts, line, dtype=np.int32), comments


def _blocks(text: bytes, separator: str, line: int) -> Iterator[Block]:
    """Split with Arrow, unless quotes change the meaning, which needs the slower `csv`."""
    if b'"' in text:
        end = r" \t\n" if separator == WHITESPACE else rf"\x{ord(separator):02x}\n"
        field = rf'(?:"[^"{end}#%][^"{end}]*"|[^"{end}]*)'
        whole = pa.array([text], pa.large_binary())
        if not pc.match_substring_regex(whole, rf"\A(?:{field}[{end}])*{field}\z")[0].as_py():
            return _quoted_blocks(text, separator, line)
        text = text.translate(None, b'"')
    return _plain_blocks(text, separator, line)


def split_table(
    text: bytes, separator: str, places: Collection[int], line: int, *, trim: bool = True
) -> Table:
    """Return the columns at `places` of `text`, whose first line has the number `line`."""
    parts: dict[int, list[Any]] = {place: [] for place in places}
    numbers, comments = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    trim = trim and (
        not text.isascii() or any(b in text for b in {b" ", b"\t"} - {separator.encode()})
    )
    with progress("reading", None, "line") as bar:
        for fields, lines, is_comment in _blocks(text, separator, line):
            offsets = np.asarray(fields.offsets)
            starts, widths = offsets[:-1], np.diff(offsets)
            used = np.zeros(len(lines), bool)
            columns = {}
            for place in places:
                if place >= widths.max():
                    columns[place] = pa.repeat("", len(lines))
                    continue
                column = fields.values.take(pa.array(starts + place, mask=widths <= place))
                column = column.fill_null("") if column.null_count else column
                columns[place] = pc.utf8_trim_whitespace(column) if trim else column
                used |= filled(columns[place])
            used &= ~is_comment
            for place, column in columns.items():
                parts[place].append(column if used.all() else column.filter(used))
            numbers.append(lines[used])
            comments.append(lines[is_comment])
            bar.update(len(lines))
    joined = {place: pa.chunked_array(part, pa.string()) for place, part in parts.items()}
    return Table(joined, np.concatenate(numbers), np.concatenate(comments))


def whole_numbers(column: Any) -> NDArray[np.int64] | None:
    """Return the column as integers, if each is written as `str` would write it."""
    lengths = np.asarray(pc.binary_length(column))
    if not len(column) or lengths.max() > 18 or not pc.all(pc.ascii_is_decimal(column)).as_py():
        return None
    values = np.asarray(column.cast(pa.int64()))
    smallest = np.append([0, 0], 10 ** np.arange(1, 18))
    return values if (values >= smallest.take(lengths)).all() else None


def number_labels(first: Any, second: Any) -> tuple[NDArray[np.int32], Any]:
    """Return the rows as pairs of indices, and the labels in the order of their first mention."""
    left = whole_numbers(first)
    right = None if left is None else whole_numbers(second)
    if left is None or right is None:
        encoded = pa.chunked_array(first.chunks + second.chunks, pa.string()).dictionary_encode()
        codes = np.concatenate([chunk.indices for chunk in encoded.chunks]).reshape(2, -1).T.ravel()
        labels = encoded.chunks[-1].dictionary
    else:
        codes, labels = np.column_stack([left, right]).ravel(), None
        if codes.max() > 2 * len(codes):  # Too sparse to index a table with.
            encoded = pa.array(codes).dictionary_encode()
            pairs = np.asarray(encoded.indices).reshape(-1, 2)
            return pairs, encoded.dictionary.cast(pa.string())
    mention = np.full(codes.max() + 1, len(codes), np.int32)
    np.minimum.at(mention, codes, np.arange(len(codes), dtype=np.int32))
    order = codes[np.sort(mention[mention < len(codes)])]
    mention[order] = np.arange(len(order))
    labels = pa.array(order).cast(pa.string()) if labels is None else labels.take(order)
    return mention.take(codes).reshape(-1, 2), labels
