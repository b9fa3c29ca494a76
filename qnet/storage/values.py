"""Labels, exact numbers and containers as JSON, in a form that is data and never code."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from math import isfinite
from typing import Any

import numpy as np

from qnet._core.scalars import is_symbolic
from qnet.storage.expressions import LONGEST_DECIMAL, decode_expression, encode_expression

# For each tag: a class that JSON lacks, what is stored of it, and how that is built again.
_TAGS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, list, tuple),
    "frozenset": (frozenset, list, frozenset),
    "set": (set, list, set),
    "dict": (dict, lambda mapping: list(map(list, mapping.items())), dict),
    "integer": (int, hex, lambda digits: int(digits, 16)),
    "float": (float, str, float),
    "complex": (complex, lambda z: [z.real, z.imag], lambda pair: complex(*pair)),
    "fraction": (Fraction, lambda x: list(x.as_integer_ratio()), lambda pair: Fraction(*pair)),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}
BUILDERS = {tag: build for tag, (_, _, build) in _TAGS.items()}


def _is_json(values: list[Any]) -> bool:
    """Tell quickly whether a list is all text or all short integers, as most labels are."""
    types = set(map(type, values))
    return types <= {str} or (types == {int} and max(map(abs, values)) < LONGEST_DECIMAL)


def encode_value(value: Any, refer: Callable[[Any], Any] = lambda _: None) -> Any:
    """Return `value` as JSON data. Whatever JSON lacks becomes ``{tag: content}``.

    `refer` gives the data for an array or an object that it stores elsewhere, and else None.
    """
    if value is None or isinstance(value, str) or (isinstance(value, float) and isfinite(value)):
        return value
    if isinstance(value, int) and abs(value) < LONGEST_DECIMAL:
        return value
    if isinstance(value, list):
        return value if _is_json(value) else [encode_value(item, refer) for item in value]
    if (reference := refer(value)) is not None:
        return reference
    # A date or a long double has no equal among Python's numbers.
    if isinstance(value, np.generic | np.ndarray) and value.dtype.char not in "mMgG":
        return encode_value(value.tolist(), refer)
    for tag, (kind, content, _) in _TAGS.items():
        if isinstance(value, kind):
            return {tag: encode_value(content(value), refer)}
    if is_symbolic(value):
        return {"sympy": encode_expression(value)}
    raise TypeError(f"cannot save {value!r:.60}: use text, numbers or tuples of them")


def decode_value(data: Any, builders: Mapping[str, Callable[[Any], Any]] = BUILDERS) -> Any:
    """Invert `encode_value`. `builders` needs a function for each tag that `refer` used, too."""
    if isinstance(data, list) and set(map(type, data)) & {list, dict}:
        return [decode_value(item, builders) for item in data]
    if not isinstance(data, dict):
        return data
    [(tag, content)] = data.items()
    if tag == "sympy":
        return decode_expression(content)
    return builders[tag](decode_value(content, builders))
