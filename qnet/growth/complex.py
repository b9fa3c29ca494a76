"""The simplicial complex that results from gluing simplices along faces, one new node each."""

import math
from functools import cache, cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from qnet._core.checks import check_count
from qnet._core.memory import check_memory
from qnet._core.types import Integers
from qnet._core.value import Value, frozen
from qnet._core.workers import interruptible, run_whole

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@cache
def _subsets(size: int, chosen: int) -> Integers:
    listed = list(combinations(range(size), chosen))
    return frozen(np.array(listed, dtype=np.int32).reshape(len(listed), chosen))


@cache
def _rank_of_mask(size: int, chosen: int) -> Integers:
    """Map the bit mask of a subset to its row in `_subsets`, and any other mask to −1."""
    ranks = np.full(2**size, -1, dtype=np.int64)
    subsets = _subsets(size, chosen)
    ranks[(1 << subsets).sum(axis=1)] = np.arange(len(subsets))
    return frozen(ranks)


class GluedComplex(Value):
    """A complex of d-simplices in which simplex s joins node s + d to a base of d older nodes.

    The base of simplex 0 is the nodes 0 … d − 1. Every face lies in that base, or is a subset of
    one simplex's base together with its new node, so faces are numbered without a search.
    """

    _bases: NDArray[np.int32]

    @property
    def dimension(self) -> int:
        """The dimension d of the simplices."""
        return int(self._bases.shape[1])

    @property
    def n(self) -> int:
        """The number of nodes."""
        return len(self._bases) + self.dimension

    @property
    def parents(self) -> NDArray[np.int32]:
        """Row i holds the nodes that node i + dimension + 1 was glued to, in rising order."""
        return self._bases[1:]

    @cached_property
    def simplices(self) -> NDArray[np.int32]:
        """The nodes of each simplex, in order of arrival."""
        return frozen(self.faces(self.dimension))

    def _check_dimension(self, dimension: int | None) -> int:
        if dimension is None:
            return self.dimension - 1
        return check_count("dimension", dimension, maximum=self.dimension)

    def face_counts(self) -> NDArray[np.int64]:
        """Return the number of faces of each dimension from 0 to d."""
        d, simplices = self.dimension, len(self._bases)
        return np.array([math.comb(d, k + 1) + simplices * math.comb(d, k) for k in range(d + 1)])

    def euler_characteristic(self) -> int:
        """Return the alternating sum of the face counts, which is always 1."""
        counts = self.face_counts()
        return int(counts[::2].sum() - counts[1::2].sum())

    def faces(self, dimension: int | None = None) -> NDArray[np.int32]:
        """Return the faces of a dimension as rows of rising nodes, in order of arrival.

        The default is d − 1: the faces that simplices are glued to, links for triangles.
        """
        k, d = self._check_dimension(dimension), self.dimension
        count, first, subsets = int(self.face_counts()[k]), _subsets(d, k + 1), _subsets(d, k)
        check_memory(f"listing the {count} faces of dimension {k}", 4 * count * (k + 1))
        faces = np.empty((count, k + 1), dtype=np.int32)
        faces[: len(first)] = first
        later = faces[len(first) :].reshape(len(self._bases), len(subsets), k + 1)
        new_nodes = np.arange(d, self.n, dtype=np.int32)
        for rank, subset in enumerate(subsets):
            later[:, rank, k] = new_nodes
            for column, position in enumerate(subset):
                later[:, rank, column] = self._bases[:, position]
        return faces

    def _face_numbers(self, faces: Integers) -> NDArray[np.int64]:
        """Return the row in `faces()` of each row of rising nodes, or −1 if it is not a face."""
        d, k = self.dimension, faces.shape[1] - 1
        if k == 0:
            return faces[:, 0].astype(np.int64)
        simplex = faces[:, k].astype(np.int64) - d
        bases = self._bases.take(simplex, axis=0, mode="clip")
        nodes, mask = np.ascontiguousarray(faces.T), np.zeros(len(faces), np.uint16)
        for position in range(d):
            mask |= (nodes == bases[:, position]).any(axis=0).astype(np.uint16) << position
        rank = _rank_of_mask(d, k)[mask]
        numbers = np.where(rank < 0, -1, math.comb(d, k + 1) + simplex * math.comb(d, k) + rank)
        early = np.flatnonzero(simplex < 0)
        numbers[early] = _rank_of_mask(d, k + 1)[mask[early]]
        return numbers

    def _owners(self, numbers: Integers) -> NDArray[np.int64]:
        """Return the simplex that brought each of these rows of `faces()`."""
        return np.maximum(numbers.astype(np.int64) - 1, 0) // self.dimension

    def generalized_degrees(self, dimension: int | None = None) -> NDArray[np.int64]:
        """Return the number κ of d-simplices on each of `faces(dimension)`."""
        k = self._check_dimension(dimension)
        count = int(self.face_counts()[k])
        check_memory(f"counting on the {count} faces of dimension {k}", 16 * count)
        degrees = np.ones(count, dtype=np.int64)
        for subset in _subsets(self.dimension, k + 1):
            np.add.at(degrees, self._face_numbers(self.parents[:, subset]), 1)
        return degrees

    def boundary(self) -> NDArray[np.int32]:
        """Return the faces of dimension d − 1 that lie on exactly one simplex."""
        return self.faces()[self.generalized_degrees() == 1]  # type: ignore[no-any-return]

    def boundary_matrix(self, dimension: int) -> "csr_array":
        """Return ∂ from the faces of a dimension (columns) to those of the one below (rows).

        Faces are oriented by rising nodes, so the face without node i has the sign (−1)^i. The
        result is a `scipy.sparse.csr_array` of floats, whose powers do not wrap as integers
        would. It has no rows for dimension 0.
        """
        from scipy import sparse

        k, counts = self._check_dimension(dimension), self.face_counts()
        if k == 0:
            return sparse.csr_array((0, self.n), dtype=np.float64)
        check_memory(f"the boundary matrix of dimension {k}", 48 * int(counts[k]) * (k + 1))
        faces = self.faces(k)
        rows = np.stack([self._face_numbers(np.delete(faces, i, 1)) for i in range(k + 1)], 1)
        signs = np.tile((-1.0) ** np.arange(k + 1), len(faces))
        starts = np.arange(len(faces) + 1) * (k + 1)
        by_column = sparse.csc_array((signs, rows.ravel(), starts), (counts[k - 1], counts[k]))
        return run_whole(len(signs), by_column.tocsr)

    def hodge_laplacian(self, dimension: int) -> "csr_array":
        """Return L = ∂ᵀ∂ + ∂₊∂₊ᵀ on the faces of a dimension, as a `scipy.sparse.csr_array`."""
        k = self._check_dimension(dimension)
        down = self.boundary_matrix(k)
        # All the faces around a hub are neighbours of each other.
        entries = float(np.square(np.diff(down.indptr), dtype=np.float64).sum())
        check_memory(f"the Laplacian of dimension {k}, with {entries:.3g} entries,", 48 * entries)
        if k == self.dimension:
            return interruptible(lambda: down.T.tocsr() @ down)
        up = self.boundary_matrix(k + 1)
        return interruptible(lambda: down.T.tocsr() @ down + up @ up.T)

    def dirac_operator(self) -> "csr_array":
        """Return ∂ + ∂ᵀ on all faces, by rising dimension. Its square is the Hodge Laplacians."""
        from scipy import sparse

        # With no rows for the nodes, and no columns beyond the simplices, the blocks lie just above
        # the diagonal.
        blocks = [self.boundary_matrix(k) for k in range(self.dimension + 1)]
        blocks.append(sparse.csr_array((len(self._bases), 0)))
        boundary = interruptible(sparse.block_diag, blocks, "csr")
        return interruptible(lambda: sparse.csr_array(boundary + boundary.T))

    def to_xgi(self) -> Any:
        """Return the complex as an `xgi.SimplicialComplex`. XGI must be installed."""
        import xgi

        count = int(self.face_counts().sum())
        check_memory(f"listing all {count} faces in XGI", 1000 * count)
        exported = xgi.SimplicialComplex()
        exported.add_nodes_from(range(self.n))
        # XGI would search all the faces for each new one, but these simplices are distinct.
        exported.has_simplex = lambda _: False
        exported.add_simplices_from(self.simplices.tolist())
        del exported.has_simplex
        return exported
