"""Numbering the labels of an edge list, and noticing those that may be one node."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from qnet._core.types import Integers
from qnet._core.workers import interruptible
from qnet.graph._arrow import as_arrow, as_numpy, matching


def whole_numbers(column: Any) -> Integers | None:
    """Return the column as integers, if each is written as `str` would write it."""
    numbers, start = np.empty(len(column), np.int32), 0
    # Chunk by chunk, since fresh memory for whole columns costs more than the work on them.
    for chunk in filter(len, getattr(column, "chunks", [column])):
        lengths = as_numpy(pc.binary_length(chunk))
        if (longest := lengths.max()) > 18:
            return None
        try:
            values = as_numpy(chunk.cast(pa.uint64()))
        except pa.ArrowInvalid:
            return None
        # The cast refuses signs and blanks, but takes "007" and "0x7".
        if (lengths[as_numpy(pc.starts_with(chunk, "0"))] > 1).any():
            return None
        if longest > 9:
            numbers = numbers.astype(np.int64, copy=False)
        numbers[start : (start := start + len(chunk))] = values
    return numbers if start else None


def number_labels(first: Any, second: Any) -> tuple[NDArray[np.int32], Any]:
    """Return the rows as pairs of indices, and the labels in the order of their first mention."""
    mentions = pa.chunked_array(first.chunks + second.chunks, pa.string())
    numbers = whole_numbers(mentions)
    if numbers is not None and numbers.max() < 2 * len(numbers):  # They can index a table.
        codes, labels = numbers, None
    else:
        keys = mentions if numbers is None else pa.chunked_array([as_arrow(numbers)])
        encoded = interruptible(keys.dictionary_encode)
        codes = np.concatenate([as_numpy(chunk.indices) for chunk in encoded.chunks])
        labels = encoded.chunks[-1].dictionary
    codes = np.column_stack(np.split(codes, 2)).ravel()
    index = np.full(codes.max() + 1, len(codes), np.int32)
    np.minimum.at(index, codes, np.arange(len(codes), dtype=np.int32))  # Each first mention
    order = codes[np.sort(index[index < len(codes)])]
    index[order] = np.arange(len(order))
    labels = as_arrow(order) if labels is None else labels.take(as_arrow(order))
    return index[codes].reshape(-1, 2), labels.cast(pa.string())


def notes_on_labels(labels: Any) -> list[str]:
    """Return notes on labels that may be a missing value, or two spellings of one node."""
    plain = pc.ascii_is_decimal(labels)
    words = labels.filter(pc.invert(plain))
    if not len(words):
        return []
    if len(words) < len(labels) and matching(words, r"^\d+(\.\d+)?([eE]\+?\d+)?$").all():
        whole = labels.filter(plain).cast(pa.float64())
        # A table library makes "7.0" or "7e0" of the node 7.
        for twin in words.filter(pc.is_in(words.cast(pa.float64()), whole))[:1].to_pylist():
            raise ValueError(f"the labels {float(twin):.0f} and {twin} both occur; use one form")
    if len(words) <= min(3, len(labels) / 5):
        return [f"read {words[0].as_py()!r:.60} as a node, though most labels are whole numbers"]
    forms = labels
    if not pc.all(pc.string_is_ascii(labels)).as_py():
        forms = pc.utf8_normalize(labels, "NFKD")
    forms = pc.utf8_rtrim(pc.utf8_lower(pc.replace_substring(forms, "  ", " ")), ".")
    if forms.equals(labels) or len(counts := forms.value_counts()) == len(labels):
        return []
    shared = counts.field("values")[np.argmax(as_numpy(counts.field("counts")) > 1)]
    one, other = labels.filter(pc.equal(forms, shared))[:2].to_pylist()
    return [f"kept labels apart that look alike, such as {one!a} and {other!a}"]
