"""Matrix Market files, read by SciPy."""

import io
import re

from qnet.graph._matrices import from_matrix
from qnet.graph._reduce import Links
from qnet.graph.files._edge_list.layout import first_lines
from qnet.graph.files._source import Source, counting_labels


def _size_line(text: bytes) -> tuple[int, list[str]]:
    """Return the number and fields of the first line that is no comment."""
    rows = ((n, line.split()) for n, line in first_lines(text).items())
    return next(((n, fields) for n, fields in rows if fields[0][0] not in "%#"), (1, []))


def has_size_line(source: Source) -> bool:
    """Return whether the first row can be the size line of a square matrix."""
    _, size = _size_line(source.text)
    return len(size) == 3 and size[0] == size[1] and size[2].isdecimal()


def read_matrix_market(source: Source) -> Links:
    """Read a Matrix Market file, whose banner may have one % or be missing."""
    from scipy import io as matrix_io
    from scipy import sparse

    text = source.text
    banner = re.match(rb"\s*%+\s*MatrixMarket(.*)", text, re.I)
    kind = banner[1].lower() if banner else b" matrix coordinate pattern general"
    # The parser would cut 0.5 to 0, and so to no link.
    kind = re.sub(rb"\S*integer", b"real", kind)
    line, size = _size_line(text)
    dense = b"array" in kind
    if len(size) != 3 - dense or not all(map(str.isdecimal, size)) or size[0] != size[1]:
        raise ValueError(
            f"line {line}, {' '.join(size)!r:.60}, should be the size line of a square Matrix "
            "Market matrix, 'nodes nodes entries'. If this is an edge list, pass format='edgelist'"
        )
    n = int(size[0])
    labels = counting_labels(n)
    if (n * (n - 1) // 2 if dense else int(size[2])) > len(text):
        raise ValueError(f"the file is cut off: it is too short for the size in line {line}")
    # The parser counts lines from its banner, so blank lines stand in for what came before.
    body = text.split(b"\n", line - 1)[-1]
    if b"," in body:
        raise ValueError("its entries hold commas; Matrix Market needs spaces and decimal points")
    mended = b"%%MatrixMarket" + kind + b"\n" + b"%\n" * (line - 2) + body + b"\n"
    try:
        matrix = sparse.coo_array(matrix_io.mmread(io.BytesIO(mended), spmatrix=False))
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"the entries do not match the size line, line {line}, so the file is cut off or that "
            f"line is missing ({error})"
        ) from None
    links = from_matrix(matrix, labels)
    note = f"found no Matrix Market banner, and took line {line} for the size line"
    # Without it, nothing says whether one triangle stands for both.
    return links if banner else links._replace(directed=False, notes=[note])
