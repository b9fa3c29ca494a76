"""Histories as basis states.

Node i with energy ω occupies the fermion b(i, ω), and a link the fermion c(i, j). The mode d of a
face holds one particle for each simplex glued to it. Nodes are numbered by arrival, so a node's
links to older nodes are the face that it was glued to, and each history has its own basis state.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import combinations

import numpy as np

from qnet._core.memory import no_collection
from qnet._core.types import Integers
from qnet.fock._algebra.action import BasisState
from qnet.fock._algebra.keys import Families, KeyMaker, ModeKey
from qnet.fock.families import Fermion
from qnet.growth.history import History
from qnet.growth.models import GrowthModel

NODES = Fermion("b")
LINKS = Fermion("c", symmetric=True)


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
    family = history.model.family
    # Each fermion gets a number that sorts as its mode does: by its family, then by its nodes.
    signatures = sorted([NODES.signature, LINKS.signature, family.signature])
    first = {signature: n**2 * rank for rank, signature in enumerate(signatures)}
    nodes = first[NODES.signature] + np.arange(n)
    links = first[LINKS.signature] + _links_as_created(history)
    steps = [nodes[:d:-1, None], links[: parents.size].reshape(-1, d)]
    if family.anticommuting:
        steps.append(first[family.signature] + np.argsort(np.lexsort(parents.T[::-1]))[:, None])
    created = np.concatenate([np.hstack(steps).ravel(), nodes[: d + 1], links[parents.size :]])
    return _parity(np.argsort(created))


def places(state: BasisState) -> list[slice]:
    """Return where the nodes and the links stand in a history, and in any other of its size."""
    # A key is its family's signature and then codes for its labels, which sort before "~".
    keys, starts = state[0], (NODES.signature, LINKS.signature)
    return [slice(bisect_left(keys, start), bisect_left(keys, start + "~")) for start in starts]


def decode(model: GrowthModel, state: BasisState, nodes: slice, links: slice) -> History:
    """Return the history of a basis state, which is trusted to have one."""
    energies = np.array([key.labels[1] for key in state[0][nodes]], dtype=np.float64)
    older: list[list[int]] = [[] for _ in range(len(energies))]
    for key in state[0][links]:
        older[key.labels[1]].append(key.labels[0])
    bases = np.array(older[model.dimension :], dtype=np.int32)
    return History._trusted(model=model, energies=energies, _bases=bases, seed=None)


def is_history(model: GrowthModel, n: int, state: BasisState) -> bool:
    """Tell whether a basis state is that of a history of n nodes which the model allows."""
    try:
        read = decode(model, state, *places(state))
        history = model.history(read.energies, read.parents)
    except (ValueError, TypeError, IndexError):
        return False
    return history.n == n and state == encode(model, history)
