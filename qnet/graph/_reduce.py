"""Reducing a list of pairs to a simple graph, and telling the user what that changed."""

import inspect
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnet._types import Integers
from qnet.graph.core import link_keys


class ReductionWarning(UserWarning):
    """Directions, weights, repeats or loops were dropped to make a simple graph."""


def counted(number: int, thing: str) -> str:
    """Return "1 loop" or "2 loops"."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def simple_links(pairs: Integers) -> tuple[NDArray[np.int32], list[str]]:
    """Return the first mention of each link that is not a loop, and notes on what was left out."""
    notes = []
    loops = pairs[:, 0] == pairs[:, 1]
    if loops.any():
        notes.append(f"dropped {counted(int(loops.sum()), 'loop')}")
        pairs = pairs.compress(~loops, axis=0)
    keys = link_keys(pairs)
    ordered = np.sort(keys)
    fresh = np.append(True, ordered[1:] != ordered[:-1])
    if not fresh.all():
        notes.append(f"merged {counted(int((~fresh).sum()), 'repeated or reversed link')}")
        first = np.minimum.reduceat(np.argsort(keys), np.flatnonzero(fresh))
        pairs = pairs.take(np.sort(first), axis=0)
    return np.array(pairs, np.int32, order="C"), notes


def warn_reduced(source: Any, notes: Sequence[str]) -> None:
    """Warn once, from the first caller outside qnet, if there is anything to say."""
    if not notes:
        return
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("qnet."):
        level, frame = level + 1, frame.f_back
    warnings.warn(f"{source}: {'; '.join(notes)}", ReductionWarning, stacklevel=level)
