"""A node's degree, whose terms are written down only when they are needed."""

from functools import cached_property
from typing import Any

from qnet._core.memory import no_collection
from qnet.fock._algebra.coverage import Domain
from qnet.fock._algebra.functions import Parts
from qnet.fock._algebra.keys import KeyMaker
from qnet.fock.occupations import number_products
from qnet.fock.operators import Operator
from qnet.quantum.encoding import LINKS


class Degree(Operator):
    """Σ_j c†c of a node among n. For its mean, a `NetworkState` counts the links that it holds."""

    _node: int
    _n: int

    def __init__(self, node: int, n: int) -> None:
        self._set(_node=node, _n=n, _families={LINKS.name: LINKS})

    @cached_property
    @no_collection()
    def _written(self) -> Operator:
        node, later = self._node, range(self._node + 1, self._n)
        links = KeyMaker()(LINKS, [*range(node), *[node] * len(later)], [*[node] * node, *later])
        return number_products((([key], 1) for key in links), {(LINKS.name, node): set(links)})

    @property
    def _parts(self) -> Parts:  # type: ignore[override]
        return self._written._parts

    @property
    def _domain(self) -> Domain | None:  # type: ignore[override]
        return self._written._domain

    def __reduce__(self) -> tuple[Any, ...]:
        return Degree, (self._node, self._n)
