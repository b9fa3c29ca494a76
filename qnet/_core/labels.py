"""Comparing labels, and putting values that are keyed by node into the nodes' order."""

import numbers
import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

_NAN = object()


def comparable(item: Any) -> Any:
    """Return a label, or a tuple or list of them, with one object in the place of every NaN.

    NaN and NaT are unequal to themselves, so a label that holds one would not match its own copy.
    """
    if isinstance(item, tuple | list | frozenset) and not set(map(type, item)) <= {str, int}:
        kind = next(kind for kind in (tuple, list, frozenset) if isinstance(item, kind))
        return kind(map(comparable, item))
    return _NAN if isinstance(item, numbers.Number | np.generic) and item != item else item


def _is_pandas(values: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(values, pandas.Series | pandas.DataFrame)


def keys_of(values: Any) -> list[Hashable] | None:
    """Return the keys of a mapping or the index of a pandas object, and None for a sequence."""
    if _is_pandas(values):
        return list(values.index.tolist())
    return list(values) if isinstance(values, Mapping) else None


def in_node_order(name: str, values: Any, labels: Sequence[Hashable]) -> Any:
    """Return one value for each node, in the order of `labels`.

    A mapping, Series or DataFrame is aligned by label, and must hold exactly these labels. Anything
    else is in the nodes' order already. So is a pandas object with the default index 0, 1, …,
    unless the nodes have those numbers as their labels.
    """
    keys = keys_of(values)
    if keys is None:
        return values
    position = {key: index for index, key in enumerate(keys)}
    if len(position) < len(keys):
        raise ValueError(f"the index of {name} must hold each label once")
    if position.keys() == set(labels):
        if _is_pandas(values):
            return values.to_numpy()[[position[label] for label in labels]]
        return [values[label] for label in labels]
    keys_as_text, labels_as_text = list(map(str, keys)), list(map(str, labels))
    # The number 3 and the text "3", as read from a file, may or may not be the same node.
    ambiguous = keys_as_text != labels_as_text and set(keys_as_text) == set(labels_as_text)
    if _is_pandas(values) and keys == list(range(len(labels))) and not ambiguous:
        return values.to_numpy()
    missing = [label for label in labels if label not in position]
    unknown = position.keys() - set(labels)
    faults = [f"has none for {missing[0]!r}"] if missing else []
    faults += [f"has one for {key!r}, which is no node" for key in keys if key in unknown][:1]
    raise ValueError(f"{name} must have one value for each label, but {' and '.join(faults)}")
