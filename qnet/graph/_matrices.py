"""Graphs from matrices, with or without labels."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from qnet._core.checks import check_count
from qnet.graph._reduce import Links
from qnet.graph.core import MAX_NODES


def _entries(matrix: Any) -> Any:
    """Return a dense or sparse matrix as a sparse one with no zero stored."""
    from scipy import sparse

    rows = sparse.csr_array(matrix, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    if np.isnan(rows.data).any():
        raise ValueError("graph must be a matrix with no NaN")
    return rows


def from_matrix(matrix: Any, labels: tuple[Hashable, ...] = ()) -> Links:
    """Return the links of an adjacency matrix."""
    from scipy import sparse

    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"graph must be a square adjacency matrix, not of shape {matrix.shape}")
    n = check_count("the size of graph", matrix.shape[0], maximum=MAX_NODES)
    rows = _entries(matrix)
    pattern = rows.astype(bool)
    both = pattern + pattern.T
    pairs = np.column_stack(sparse.triu(both).coords)
    directed, weighted = both.nnz > pattern.nnz, bool((rows.data != 1).any())
    nodes = range(n) if not labels or labels == tuple(range(n)) else labels
    return Links(pairs, nodes, {}, directed, weighted, trusted=True)


def _only_count(labels: Sequence[Hashable]) -> bool:
    """Return whether labels are 0, 1, … or 1, 2, …, perhaps after the "V" or "X" that R adds."""
    numbers = [str(label).lstrip("VX") for label in labels]
    return any(numbers == [str(i + start) for i in range(len(labels))] for start in (0, 1))


def _letters(labels: Sequence[Hashable]) -> list[str]:
    """Return what is left of labels after R has made column names of them."""
    plain = (unicodedata.normalize("NFKD", str(label)) for label in labels)
    return [re.sub(r"^X(?=\d)|[\W_]", "", label).casefold() for label in plain]


def from_labelled_matrix(
    matrix: Any, rows: Sequence[Hashable], columns: Sequence[Hashable], *, crosstab: bool = False
) -> Links:
    """Return the links of a dense matrix, whose two sides are the same nodes or two kinds of node.

    A crosstab is made from links, so a node may lack its row or its column.
    """
    for side, labels in (("row", rows), ("column", columns)):
        if len(set(labels)) < len(labels):
            twice = next(label for i, label in enumerate(labels) if label in labels[:i])
            raise ValueError(f"two {side}s of the matrix have the label {twice!r:.60}")
        if re.fullmatch(r"(?i)(?:grand )?totals?:?|sum|all", str(labels[-1])):
            raise ValueError(f"the last {side} of the matrix, {labels[-1]!r}, is a sum; delete it")
    if set(rows) == set(columns):
        place = {label: index for index, label in enumerate(columns)}
        return from_matrix(matrix[:, [place[label] for label in rows]], tuple(rows))
    shared, square = set(rows) & set(columns), len(rows) == len(columns)
    if square and _letters(rows) == _letters(columns):
        return from_matrix(matrix, tuple(rows))
    if square and not matrix.diagonal().any() and (_only_count(rows) or _only_count(columns)):
        return from_matrix(matrix, tuple(rows if _only_count(columns) else columns))
    if list(rows) == list(columns[: len(rows)]) or (shared and _only_count(columns)):
        raise ValueError(
            f"the matrix has {len(rows)} rows and {len(columns)} columns with labels in common, so "
            "it may be cut off. If they are two kinds of node, give one kind a prefix"
        )
    apart = next(label for label in [*rows, *columns] if label not in shared)
    if square and not crosstab and 2 * len(shared) > len(rows):
        raise ValueError(f"the matrix is square, but has a row and no column for {apart!r:.60}")
    index = {label: node for node, label in enumerate(dict.fromkeys([*rows, *columns]))}
    entries = _entries(matrix).tocoo()
    pairs = np.column_stack([entries.row, np.array([index[c] for c in columns])[entries.col]])
    note = f"took labels such as {apart!r:.60}, on one side only, for nodes of their own"
    weighted = bool((entries.data != 1).any())
    return Links(pairs, tuple(index), weighted=weighted, notes=[note] if square or shared else [])
