"""Reducing a list of pairs to a simple graph, and telling the user what that changed."""

import inspect
import itertools
import math
import numbers
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnet._core.types import Integers
from qnet.graph.core import Graph, link_keys

# 2⁶⁴ over the golden ratio, which spreads keys evenly over the high bits.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_WIDEST_TEXT = 256  # NumPy pads an array of text to its longest item.


class ReductionWarning(UserWarning):
    """Directions, weights, repeats or loops were dropped to make a simple graph."""


def counted(number: int, thing: str) -> str:
    """Return "1 loop" or "2 loops"."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def _repeats(keys: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Return which keys have occurred before.

    Sorting is many times faster than `argsort`, so each position rides in the low bits of a hash.
    """
    low = np.uint64(2 ** len(keys).bit_length() - 1)
    packed = keys.view(np.uint64) * _MIXER
    packed &= ~low
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    alike = np.flatnonzero(packed[1:] ^ packed[:-1] <= low)
    earlier, later = ((packed.take(alike + step) & low).view(np.int64) for step in (0, 1))
    equal = keys.take(earlier) == keys.take(later)
    repeats = np.zeros(len(keys), bool)
    repeats[later[equal]] = True
    # Where different keys share a hash, equal ones need not be neighbours.
    mixed = np.union1d(earlier[~equal], later[~equal])
    repeats[np.delete(mixed, np.unique(keys[mixed], return_index=True)[1])] = True
    return repeats


def simple_links(pairs: Integers) -> tuple[NDArray[np.int32], list[str]]:
    """Return the first mention of each link that is not a loop, and notes on what was left out."""
    loops = pairs[:, 0] == pairs[:, 1]
    repeats = _repeats(link_keys(pairs)) & ~loops
    notes = []
    if loops.any():
        notes.append(f"dropped {counted(int(loops.sum()), 'loop')}")
    if repeats.any():
        notes.append(f"merged {counted(int(repeats.sum()), 'repeated or reversed link')}")
    whole_pairs = np.ascontiguousarray(pairs, np.int32).view(np.int64).ravel()
    return whole_pairs[~(loops | repeats)].view(np.int32).reshape(-1, 2), notes


def _column(values: Sequence[Any]) -> NDArray[Any]:
    """Return an attribute as an array, in which no value changes its kind."""
    if isinstance(values, np.ndarray):
        return values
    kinds = set(map(type, values))
    present = kinds - {type(None)}
    if present and all(kind in (int, float) or issubclass(kind, np.number) for kind in present):
        return np.array([math.nan if value is None else value for value in values])
    if kinds <= {bool, np.bool_}:
        return np.array(values, bool)
    if kinds <= {str, np.str_} and max(map(len, values)) <= _WIDEST_TEXT:
        return np.array(values, str)
    if kinds <= {list, tuple, np.ndarray} and len(set(map(len, values))) == 1:
        items = list(itertools.chain.from_iterable(values))
        if all(issubclass(kind, numbers.Real) for kind in set(map(type, items))):
            return np.array(values)
    return np.fromiter(values, object, len(values))


def by_name(records: Sequence[Mapping[Any, Any]]) -> dict[str, list[Any]]:
    """Return each attribute of the nodes as a list, with None where a node lacks it."""
    names = dict.fromkeys(itertools.chain.from_iterable(records))
    return {str(name): [record.get(name) for record in records] for name in names}


class Links(NamedTuple):
    """A network as a file or another library lists it, perhaps with repeats and loops."""

    pairs: Integers  # of positions in `labels`
    labels: Any  # a sequence or, to leave memory for the reduction, an Arrow array
    attributes: Mapping[str, Any] = {}
    directed: bool = False
    weighted: bool = False
    notes: Sequence[str] = ()  # on whatever else was left out or assumed
    # Whether the pairs are sure to be in range, and the labels distinct and immutable.
    trusted: bool = False

    def reduced(self) -> tuple[Graph, list[str]]:
        """Return the simple graph, and notes on all that was dropped to make it."""
        edges, dropped = simple_links(self.pairs)
        data = {name: _column(values) for name, values in self.attributes.items()}
        nodes = self.labels if isinstance(self.labels, Sequence) else tuple(self.labels.to_pylist())
        build = Graph._unchecked if self.trusted else Graph
        ignored = ["ignored directions"] * self.directed + ["ignored weights"] * self.weighted
        graph = build(edges, len(nodes), labels=nodes, node_data=data)
        return graph, [*ignored, *self.notes, *dropped]


def warn_reduced(source: object, notes: Sequence[str]) -> None:
    """Warn once, from the first caller outside qnet, if there is anything to say."""
    if not notes:
        return
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("qnet."):
        level, frame = level + 1, frame.f_back
    warnings.warn(f"{source}: {'; '.join(notes)}", ReductionWarning, stacklevel=level)
