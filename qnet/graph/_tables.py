"""Graphs from a DataFrame, from rows of labels and from a dense array."""

import itertools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from qnet.graph._columns import (
    JUDGED_COLUMNS,
    JUDGED_ROWS,
    describes_nodes,
    is_source_and_target,
    named_ends,
    numbered_rows,
    rival_ends,
)
from qnet.graph._matrices import from_labelled_matrix, from_matrix
from qnet.graph._reduce import Links, counted

Columns = Sequence[Hashable] | None


def _labels(column: Any) -> Any:
    """Return a column in which whole floats are integers, as they were before a gap came in."""
    if column.dtype.kind == "f" and ((present := column.dropna()) % 1 == 0).all():
        return column.astype("Int64") if (present.abs() <= 2**53).all() else column
    return column


def _given_ends(frame: Any, columns: Sequence[Hashable]) -> tuple[int, int]:
    names = list(frame.columns)
    pair = [] if isinstance(columns, str) or not hasattr(columns, "__len__") else list(columns)
    among: list[Any] = names if all(name in names for name in pair) else list(range(len(names)))
    if len(pair) != 2 or pair[0] == pair[1] or not all(name in among for name in pair):
        raise ValueError(
            f"columns must be two of {names!r:.200}, or two positions from 0, not {columns!r:.60}"
        )
    return among.index(pair[0]), among.index(pair[1])


def _found_ends(frame: Any) -> tuple[int, int]:
    """Return the node columns by the rule for edge lists."""
    names = list(map(str, frame.columns))
    named = named_ends(names)
    # R heads the columns of a matrix V1, V2, …, which are known names too.
    if not (named and is_source_and_target([names[place] for place in named])):
        _check_no_matrix(frame)
    if named:
        return named
    # pandas gives this name to the row numbers that it wrote itself.
    a, b, *others = range(int(names[0] == "Unnamed: 0" and len(names) > 2), len(names))
    judged = frame.iloc[:: len(frame) // JUDGED_ROWS + 1]
    texts = {}
    for place in [a, b, *others][:JUDGED_COLUMNS] if others else ():
        column = _labels(judged.iloc[:, place])
        if place in (a, b) or column.dtype.kind != "f":
            texts[place] = pa.chunked_array([column.astype("string").fillna("")], pa.string())
    rival = rival_ends(texts, (a, b))
    fractions = [_labels(judged.iloc[:, place]).dtype.kind == "f" for place in (a, b)]
    described = describes_nodes([texts.get(a), texts.get(b)], [names[a], names[b]], len(texts))
    if (described and b not in (rival or ())) or (fractions[0] != fractions[1] and not rival):
        raise ValueError(
            "graph is a table of nodes; if its rows are links, pass columns to as_graph"
        )
    if rival:
        raise ValueError(
            f"it is not clear which columns of graph hold the nodes. Call as_graph with columns="
            f"{tuple(frame.columns[list(rival)].tolist())}, which share their labels more, or with "
            f"another pair:{numbered_rows([names, *frame.head().to_numpy(object).tolist()])}"
        )
    return a, b


def _is_numbers(frame: Any) -> bool:
    return not frame.empty and all(dtype.kind in "biuf" for dtype in frame.dtypes)


def _is_sparse(cells: Any) -> bool:
    """Return whether a quarter of some numbers are 0 or missing, as in a matrix of links."""
    return bool((cells.to_numpy(float, na_value=0.0) == 0).mean() >= 0.25)


def _is_matrix(frame: Any) -> bool:
    """Return whether a DataFrame is numbers, under its own index or beside labels among zeros."""
    if not _is_numbers(frame):
        return False
    if frame.shape[0] == frame.shape[1] and set(map(str, frame.index)) == set(map(str, frame)):
        return len(frame) > 2 or frame.index.dtype.kind not in "iu"
    is_labelled = frame.index.dtype.kind == "O" or frame.columns.name is not None
    return is_labelled and frame.shape[1] > 2 and _is_sparse(frame)


def _check_no_matrix(frame: Any) -> None:
    """Refuse a matrix whose rows are not labelled by its index, which could pass for links."""
    cells = frame.iloc[:: len(frame) // JUDGED_ROWS + 1, 1:]
    if frame.shape[1] > 3 and _is_numbers(cells):
        values = cells.to_numpy(float, na_value=0.0)
        diagonal = values.diagonal(len(cells.T) - len(frame))
        square = len(frame) - len(cells.T) in (0, 1) and len(set(diagonal)) == 1
        if square or (_is_sparse(cells) and _is_sparse(cells.iloc[:, :1])):
            raise ValueError(
                "graph looks like a matrix. Put the labels of its rows in its index, as "
                "read_csv(path, index_col=0) does; if each row is a link, head the two node "
                "columns 'source' and 'target'"
            )


def _with_nodes_from_index(frame: Any, columns: Columns) -> Any:
    """Return the table with its index as columns, if that is where node columns are."""
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    if columns is None:
        ends = named_ends([*map(str, levels), *map(str, frame.columns)])
        needed = ends and min(ends) < len(levels) and not named_ends(list(map(str, frame.columns)))
    else:
        needed = isinstance(columns, Sequence) and any(name in levels for name in columns)
    return frame.reset_index(levels) if needed else frame


def _from_frame(frame: Any, columns: Columns) -> Links:
    """Return the links of a DataFrame with a link in each row, or one that is a labelled matrix."""
    if frame.columns.name is None:  # A crosstab names both of its sides.
        frame = _with_nodes_from_index(frame, columns)
    if columns is None and _is_matrix(frame):
        cells = frame.to_numpy(float, na_value=0.0)
        crosstab = None not in (frame.index.name, frame.columns.name)
        return from_labelled_matrix(cells, list(frame.index), list(frame), crosstab=crosstab)
    if frame.shape[1] < 2:
        raise ValueError(f"graph must have two node columns, and has {list(frame.columns)}")
    ends = _found_ends(frame) if columns is None else _given_ends(frame, columns)
    first, second = (_labels(frame.iloc[:, place]) for place in ends)
    plain = first.dtype == second.dtype and first.dtype.kind in "iu"
    kind = first.dtype.type if plain and not (first.hasnans or second.hasnans) else object
    mentions = np.column_stack([first.to_numpy(kind), second.to_numpy(kind)]).ravel()
    if kind is object:
        mentions[pd.Series(mentions, dtype=object).isin([""])] = None
    codes, found = pd.factorize(mentions)
    labels = [label.item() if isinstance(label, np.generic) else label for label in found.tolist()]
    if kind is object and len(set(map(str, labels))) < len(labels):
        raise ValueError("graph has labels that are the same as text, such as 1 and '1'")
    pairs = codes.reshape(-1, 2)
    linked = (pairs[:, 0] >= 0) & (pairs[:, 1] >= 0)
    pairs = pairs[linked]
    if set(labels) == set(range(len(labels))):  # Then node i is the one labelled i.
        pairs, labels = np.array(labels, int)[pairs], sorted(labels)
    others = [name for place, name in enumerate(frame.columns) if place not in ends]
    notes = [f"ignored weights or other values in the columns {others!r:.80}"] * bool(others)
    if not linked.all():
        notes.append(f"made no link of {counted(int((~linked).sum()), 'row')} with a missing label")
    return Links(pairs, labels, notes=notes)


def _from_array(array: Any, columns: Columns) -> Links:
    if array.ndim == 2 and columns is None and array.dtype.kind in "biufc":
        # Two pairs are 2 × 2 as well, but are not symmetric with zeros on the diagonal.
        two_pairs = array.shape == (2, 2) and (array.diagonal().any() or array[0, 1] != array[1, 0])
        if array.shape[0] == array.shape[1] and not two_pairs:
            return from_matrix(array.astype(np.result_type(array, np.float32), copy=False))
    if array.ndim != 2 or (columns is None and array.shape[1] != 2):
        raise ValueError(
            f"graph must be a square matrix or have shape (E, 2), not {array.shape}; for a wider "
            "table of links, pass columns to as_graph"
        )
    return _from_frame(pd.DataFrame(array), columns)


def from_table(table: Any, columns: Columns) -> Links:
    """Return the links of a DataFrame, an array or rows. A tuple is never a row of a matrix."""
    if isinstance(table, pd.DataFrame):
        return _from_frame(table, columns)
    if isinstance(table, np.ndarray) and table.size:
        return _from_array(np.asarray(table), columns)
    rows = list(table)
    if not all(issubclass(kind, tuple | list | np.ndarray) for kind in set(map(type, rows))):
        raise TypeError("each item of graph must be a pair of labels, or a row of a matrix")
    if len(widths := set(map(len, rows))) > 1:
        raise ValueError(f"the rows of graph must have one length, not {sorted(widths)[:9]}")
    if widths == {len(rows)} and not isinstance(rows[0], tuple):
        matrix = np.array(rows, object)
        if all(isinstance(cell, int | float | np.number | np.bool_) for cell in matrix.flat):
            return _from_array(np.array(rows), columns)
    width = max(widths, default=0) or 2
    cells = np.fromiter(itertools.chain.from_iterable(rows), object).reshape(-1, width)
    return _from_frame(pd.DataFrame(cells, dtype=object), columns)
