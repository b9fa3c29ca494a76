"""Passing values between NumPy and Arrow, and the tests that readers make on columns of text.

Arrow's own conversions, of arrays and of single values alike, import pandas, which takes longer
than reading a million links. These share the memory instead.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask: TypeAlias = NDArray[np.bool_]


def as_arrow(values: NDArray[Any]) -> Any:
    """Return a vector of numbers or booleans as an Arrow array."""
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(data)])


def as_numpy(column: Any) -> NDArray[Any]:
    """Return an Arrow array of numbers or booleans, with none missing, to be read only."""
    if column.type == pa.bool_():
        return as_numpy(column.cast(pa.uint8())).view(bool)
    return np.from_dlpack(column.combine_chunks() if hasattr(column, "chunks") else column)


def pieces(data: bytes, bounds: NDArray[np.int32]) -> Any:
    """Return the texts between successive bounds."""
    return pa.StringArray.from_buffers(bounds.size - 1, pa.py_buffer(bounds), pa.py_buffer(data))


def texts(strings: Iterable[str]) -> Any:
    """Return strings as an Arrow array."""
    encoded = [b"", *map(str.encode, strings)]
    bounds = np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    return pieces(b"".join(encoded), as_numpy(as_arrow(bounds).cast(pa.int32())))


def scalar(text: str) -> Any:
    """Return one string as Arrow's."""
    return texts([text])[0]


def equal_to(column: Any, text: str) -> Mask:
    """Return which fields are this text."""
    return as_numpy(pc.equal(column, scalar(text)))


def filled(column: Any) -> Mask:
    """Return which fields are not empty."""
    chunks = getattr(column, "chunks", None) or [column]  # Their lengths stay in the cache.
    return np.concatenate([as_numpy(pc.binary_length(chunk)) > 0 for chunk in chunks])


def matching(column: Any, pattern: str) -> Mask:
    """Return which fields hold a match of a regular expression."""
    return as_numpy(pc.match_substring_regex(column, pattern))
