"""Histories as basis states.

Node i with energy ω occupies the fermion b(i, ω), and a link the fermion c(i, j). The mode d of a
face holds one particle for each simplex glued to it. Nodes are numbered by arrival, so a node's
links to older nodes are the face that it was glued to, and each history has its own basis state.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from qnet._core.memory import no_collection
from qnet._core.types import Integers
from qnet.fock._algebra.action import BasisState
from qnet.fock._algebra.keys import Families, ModeKey
from qnet.fock._algebra.many_keys import KeyMaker
from qnet.fock.families import Fermion
from qnet.growth.history import History
from qnet.growth.models import GrowthModel

NODES = Fermion("b")
LINKS = Fermion("c", symmetric=True)


class Places(NamedTuple):
    """Where each family stands among the fermions of a basis state."""

    nodes: slice
    links: slice
    faces: slice


def families(model: GrowthModel) -> Families:
    """Return the families of a model's modes, by name."""
    if model.family.name in (NODES.name, LINKS.name):
        raise ValueError(f"b and c are the nodes and links, so give {model.family} another name")
    if model.dimension > 1 and not model.family.symmetric:
        raise ValueError(f"a face's nodes have no order, so give {model.family} symmetric=True")
    return {family.name: family for family in (NODES, LINKS, model.family)}


def link_keys(nodes: Iterable[int]) -> list[ModeKey]:
    """Return the links among these nodes. They are all there exactly if the nodes span a face."""
    return [ModeKey(LINKS, pair) for pair in combinations(nodes, 2)]


@no_collection()
def encode(model: GrowthModel, history: History) -> BasisState:
    """Return the basis state of a history, in the modes of `model`."""
    n, parents, keys = history.n, history.parents, KeyMaker()
    energies = list(map(cache(model.energies.exact), history.energies.tolist()))
    fermions = keys(NODES, range(n), energies)
    ends = np.divmod(np.sort(_links_as_created(history)), n)
    fermions += keys(LINKS, *[each.tolist() for each in ends])
    glued = Counter(zip(*parents[np.lexsort(parents.T[::-1])].T.tolist(), strict=True))
    faces = keys(model.family, *zip(*glued, strict=True)) if glued else []
    if model.family.anticommuting:
        return tuple(sorted(fermions + faces)), ()
    return tuple(fermions), tuple(zip(faces, glued.values(), strict=True))


def _links_as_created(history: History) -> Integers:
    """Return i n + j for each link i < j, from the last step back to the first simplex."""
    d, n = history.dimension, history.n
    first = [i * n + j for i, j in combinations(range(d + 1), 2)]
    return np.append(history.parents[::-1] * np.int64(n) + np.arange(n - 1, d, -1)[:, None], first)


def _parity(permutation: Integers) -> int:
    """Return the sign of a permutation, from the number of its cycles."""
    least = own = np.arange(len(permutation))
    for _ in range(len(own).bit_length()):  # Each pass looks twice as far along the cycles.
        least, permutation = np.minimum(least, least[permutation]), permutation[permutation]
    return -1 if np.count_nonzero(least != own) % 2 else 1


def sign(history: History) -> int:
    """Return the sign with which the steps of `Evolution` make a history's basis state.

    It is that of the permutation from the order in which they create the fermions to the modes'.
    """
    d, n, parents = history.dimension, history.n, history.parents[::-1]
    nodes, links, faces = places(history.model, n)
    node_places = np.arange(nodes.start, nodes.stop)
    link_places = links.start + np.argsort(np.argsort(_links_as_created(history)))
    steps = [node_places[:d:-1, None], link_places[: parents.size].reshape(-1, d)]
    if history.model.family.anticommuting:
        steps.append(faces.start + np.argsort(np.lexsort(parents.T[::-1]))[:, None])
    first = node_places[: d + 1], link_places[parents.size :]
    return _parity(np.concatenate([np.hstack(steps).ravel(), *first]))


def places(model: GrowthModel, n: int) -> Places:
    """Return the places in any history of n nodes. The families go in the order of their names."""
    d, family = model.dimension, model.family
    sizes = {NODES.signature: n, LINKS.signature: d * n - d * (d + 1) // 2}
    sizes[family.signature] = n - d - 1 if family.anticommuting else 0
    starts = {own: sum(sizes[other] for other in sizes if other < own) for own in sizes}
    return Places(*[slice(start, start + sizes[own]) for own, start in starts.items()])


def decode(model: GrowthModel, n: int, at: Places, state: BasisState) -> History:
    """Return the history of a basis state, which is trusted to have one."""
    d = model.dimension
    older: list[list[int]] = [[] for _ in range(n)]
    for key in state[0][at.links]:
        older[key.labels[1]].append(key.labels[0])
    energies = np.array([key.labels[1] for key in state[0][at.nodes]], dtype=np.float64)
    bases = np.array(older[d:], dtype=np.int32)
    return History._trusted(model=model, energies=energies, _bases=bases, seed=None)


def is_history(model: GrowthModel, n: int, state: BasisState) -> bool:
    """Tell whether a basis state is that of a history of n nodes which the model allows."""
    try:
        read = decode(model, n, places(model, n), state)
        history = model.history(read.energies, read.parents)
    except (ValueError, TypeError, IndexError):
        return False
    return state == encode(model, history)
