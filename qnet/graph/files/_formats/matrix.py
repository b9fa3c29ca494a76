"""Matrices in CSV and the like: square or two-mode, with or without labels."""

import numpy as np

from qnet._core.types import Floats
from qnet.graph._columns import is_source_and_target
from qnet.graph._matrices import from_labelled_matrix, from_matrix
from qnet.graph._reduce import Links
from qnet.graph.files._edge_list.fields import WHITESPACE
from qnet.graph.files._edge_list.layout import Layout, Row, all_rows, find_layout, is_number
from qnet.graph.files._edge_list.links import read_edge_list
from qnet.graph.files._source import Source, bad_line, counting_labels

_NO_LINK = {"", "-", "NA", "NaN", "nan", "FALSE", "False"}
_LINK = {"x", "X", "TRUE", "True"}
_MOST_TITLE_ROWS = 12


def _is_cell(field: str) -> bool:
    return is_number(field) or field in _NO_LINK or field in _LINK


def _cell(field: str) -> float:
    return 0.0 if field in _NO_LINK else 1.0 if field in _LINK else float(field.replace(",", "."))


def _without_margins(rows: list[Row], layout: Layout) -> list[Row]:
    """Return the rows without a title above them and blank columns before them."""
    rows = [row for row in rows if not layout.header or row.line >= layout.header.line]
    counts = [sum(map(bool, row.fields)) for row in rows[:_MOST_TITLE_ROWS]]
    rows = rows[next(i for i, count in enumerate(counts) if 2 * count > max(counts)) :]
    indent = min(next(i for i, field in enumerate(row.fields) if field) for row in rows)
    return [Row(line, fields[indent:]) for line, fields in rows]


def _is_header(first: list[str], rest: list[Row]) -> bool:
    """Return whether a row has words, or distinct numbers that can only be labels."""
    if not all(map(_is_cell, first[1:])):
        return True
    labels = [row.fields[0] for row in rest]
    if len({*first} - {""}) == len(first) == len(rest) > 3:
        return True
    distinct = len({*first[1:]}) == len(first) - 1 and len({*labels}) == len(labels)
    return distinct and (labels in (first, first[1:]) or not is_number(first[0]))


def _parse(source: Source, layout: Layout) -> tuple[Floats, list[str], list[str]]:
    """Return the cells, and the labels of the rows and of the columns, if these have any."""
    rows = _without_margins(all_rows(source.text, layout.separator), layout)
    header = source.options.header
    if header is None:
        header = _is_header(rows[0].fields, rows[1:])
    names = rows.pop(0).fields if header and rows[1:] else []
    labels, widths = [row.fields[0] for row in rows], [len(row.fields) for row in rows]
    if widths[-1] < min(widths[:-1], default=0) == max(widths):
        raise ValueError(f"the file is cut off in line {rows[-1].line}")
    cornerless = 0 < len(names) < max(widths) or labels == names  # As R writes it.
    has_corner = bool(names) and (not names[0] or len(rows) != len(names))
    words = not all(map(_is_cell, labels))
    labelled = cornerless or words or (has_corner and len({*labels}) == len(labels))
    names = names[1:] if labelled and not cornerless else names
    if "" in names:
        raise ValueError(f"column {names.index('') + 1} of the matrix has no label")
    cells = np.zeros((len(rows), len(names) or max(widths) - labelled))
    for values, (line, fields) in zip(cells, rows, strict=True):
        entries = fields[labelled:]
        fits = len(entries) <= len(values) and (fields[0] or not labelled)
        if not (fits and all(map(_is_cell, {*entries}))):
            fault = f"is no row of a matrix of {len(values)} numbers a row; for links, pass "
            raise bad_line(source.text, line, fault + "format='edgelist'")
        numbers = {entry: _cell(entry) for entry in {*entries}}
        values[: len(entries)] = list(map(numbers.get, entries))
    if not cells.size:
        raise ValueError("the matrix has no cells")
    return cells, labels * labelled, names


def _may_be_matrix(source: Source, layout: Layout) -> bool:
    """Judge by the first rows: numbers beside the first column, and many zeros or a square."""
    ends = [layout.names[place] for place in layout.named or ()]
    if (len(layout.used) < 3 and len(layout.names) < 3) or (ends and is_source_and_target(ends)):
        return False
    header = [layout.header] if layout.header and layout.header.line not in layout.comments else []
    top, *rest = (row.fields for row in _without_margins(header + layout.rows, layout))
    width = max(map(len, [top, *rest]))
    labels, rows = [row[0] for row in rest], [(row + [""] * width)[1:width] for row in rest]
    if len(rows) < 2 or width < 3:
        return not top[0] and width > 4
    # A matrix with a stray word or column must not pass for an edge list.
    cells = np.array([list(map(_is_cell, row)) for row in rows])
    if min(cells.mean(), cells[:, 0].mean()) < 0.7:
        return False
    has_names = not top[0] or not all(map(_is_cell, top[1:]))
    if has_names and len({*labels}) == len(labels) > 2 and {*labels} <= {*top}:
        return True
    # Without names above them, blank cells are the ends of ragged rows.
    if not (has_names and layout.separator != WHITESPACE) and not all(map(all, rows[:-1])):
        return False
    zeros = np.array([[_is_cell(cell) and not _cell(cell) for cell in row] for row in rows])
    square = len(rows) <= width and source.text.count(b"\n") < 2 * width + _MOST_TITLE_ROWS
    sparse = zeros.mean() >= 0.25
    if sparse and (square or (zeros[:, 0].mean() >= 0.25 and (width > 3 or not top[0]))):
        return True
    words = not any(map(is_number, labels))
    wide = (square and len(rows) > 4) or (words and width > 4) or (sparse and width > 8)
    return wide and not ends


def _links(cells: Floats, rows: list[str], columns: list[str]) -> Links:
    if len(cells) == len(cells.T) and not (rows or columns):
        return from_matrix(cells, counting_labels(len(cells)))
    if len(cells) == len(cells.T):
        return from_labelled_matrix(cells, rows or columns, columns or rows)
    rows = rows or ["L" + number for number in counting_labels(len(cells))]
    columns = columns or ["R" + number for number in counting_labels(len(cells.T))]
    return from_labelled_matrix(cells, rows, columns)


def read_matrix(source: Source) -> Links:
    """Read a matrix in which each cell that is not 0 or blank is a link."""
    return _links(*_parse(source, find_layout(source)))


def read_matrix_or_edge_list(source: Source) -> Links:
    """Read a table as whichever it is. Refuse a matrix that may as well list nodes."""
    if not _may_be_matrix(source, layout := find_layout(source)):
        return read_edge_list(source, layout)
    cells, rows, columns = _parse(source, layout)
    square, binary = len(cells) == len(cells.T), np.isin(cells, (0, 1)).all()
    if rows and columns:
        has_ids = layout.names[:1] != [""] and is_number(rows[0])
        counts = (cells == 0).mean() >= 0.4 and not has_ids
        sure = binary or counts or 2 * len({*rows} & {*columns}) > len(rows)
    else:
        sure = square and (binary or len(cells) > 4 or (cells == cells.T).all())
    if not sure:
        raise ValueError(
            "this may be a table of nodes or an adjacency matrix. If each cell that is not 0 is a "
            "link, pass format='matrix'; if each row is one, format='edgelist'"
        )
    return _links(cells, rows, columns)
