"""Refusing a table that is cut short, is no edge list, or has rows that are no links."""

import re
from typing import Any

import numpy as np
import pyarrow.compute as pc

from qnet._core.types import Integers
from qnet.graph._arrow import as_arrow, as_numpy, equal_to, filled, matching
from qnet.graph._columns import describes_nodes, is_source_and_target, numbered_rows, rival_ends
from qnet.graph.files._edge_list.fields import Table, split_line
from qnet.graph.files._edge_list.layout import SEPARATORS, Layout, is_number
from qnet.graph.files._source import bad_line, line_at

_FOOTER = r"(?i)(?:grand )?totals?:?|sum:?|\W{3,}"
_CELL_ERROR = r"(?:N/A|NAME\?|[A-Z/0]{3,5}!)"
# How SNAP and KONECT announce their number of links.
_ANNOUNCED = r"(?m)^# Nodes: \d+ Edges: (\d+)|\A% (?:a?sym|bip) .*\n% (\d+)"
# NetworkX's attributes, a remark, a fraction or nothing.
_NO_LABEL = r"^(?:[#{]|-?\d*\.\d|$)"
_RAGGED = (
    "differs from other rows in its number of fields. Put quotes around labels that hold the "
    "separator, pass header=True for a header, or name the format: 'adjlist', 'sif' or 'metis'"
)


def check_complete(layout: Layout, table: Table) -> None:
    """Refuse a file that stops inside a row, or short of the links that it announces."""
    count = re.search(_ANNOUNCED, "\n".join(layout.comments.values()))
    text, line = table.text, table.lines[-1]
    if count and len(table.lines) < int(announced := count[1] or count[2]):
        fault = f"short of the {announced} links announced. If that is meant, delete the count"
        raise ValueError(f"the file is cut off at line {line}, {fault}")
    if (last := text[text.rfind(b"\n") + 1 :].decode()) and line == line_at(text, len(text)):
        others = [len(row.fields) for row in layout.rows if row.line != line]
        if len(split_line(last, layout.separator)) < min(others, default=0):
            raise ValueError(f"the file is cut off in line {line}, {last!r:.60}")


def check_rows(layout: Layout, table: Table) -> None:
    """Refuse a label that runs over lines, a comment that may be a link, and a row not split."""
    text, (first, second) = table.text, table.ends
    for column in table.ends if b'"' in text else ():
        before_gap = np.flatnonzero(np.diff(table.lines, append=len(text) + 2) > 1)
        for row in before_gap[matching(column.take(as_arrow(before_gap)), "\n")]:
            raise bad_line(text, table.lines[row], "has a quote that runs past its end")
    for mark in (mark for mark in "#%" if mark.encode() in text):
        # Where labels start with the mark, so may a link.
        start = r"[^\s#%]" if as_numpy(pc.starts_with(second, mark)).any() else _CELL_ERROR
        for comment in re.finditer(rf"\n *{mark}{start}".encode(), b"\n" + text):
            if (line := line_at(text, comment.start())) > (layout.header or [0])[0]:
                fault = f"may be a spreadsheet's error, a comment or a link; quote a label's {mark}"
                raise bad_line(text, line, fault)
        table.refuse(matching(second, f"^#{_CELL_ERROR}"), "holds a spreadsheet's error")
    for separator in SEPARATORS if (lone := ~filled(second)).any() else ():
        split = as_numpy(pc.match_substring(first, separator))
        if not split[~lone].any():
            table.refuse(split, "is not separated like the other lines; put # before a remark")


def check_even(layout: Layout, table: Table) -> None:
    """Refuse rows of several lengths, if the further fields may be nodes or parts of labels."""
    further = [table.columns[place] for place in sorted(table.columns) if place > layout.ends[1]]
    widths = {len(row.fields) for row in layout.rows} - {1}
    loose = layout.separator == " " or (len(widths) > 2 and not layout.names)
    for column in further:
        present = filled(column)
        if present.any() and (short := filled(table.ends[1]) & ~present).any():
            nodes = np.any([as_numpy(pc.is_in(column, end)) for end in table.ends], axis=0)[present]
            if (loose or nodes.mean() > 0.5) and not matching(further[0], _NO_LABEL).all():
                table.refuse(min(present, short, key=np.sum), _RAGGED)


def _is_fraction(field: str) -> bool:
    return not field.isdecimal() and is_number(field) and float(field.replace(",", ".")) % 1 != 0


def check_columns(layout: Layout, table: Table) -> None:
    """Refuse a table of nodes, and one with a pair of columns that rivals the node columns."""
    ends, used = layout.ends, [place for place in layout.used if place in table.columns]
    whole = [place for place in used if not any(map(_is_fraction, layout.column(place)))]
    # Known names yield only to the first two columns: "from" and "to" may be dates.
    others = used[:2] if layout.named else whole
    rival = rival_ends({place: table.columns[place] for place in {*ends, *others}}, ends)
    if not layout.named and ends[1] not in (rival or ()):
        measured = (ends[0] in whole) != (ends[1] in whole) and not rival
        if measured or describes_nodes(table.ends, layout.end_names, layout.width):
            raise ValueError(
                "this looks like a table of nodes and their properties; name the file of links. If "
                "its rows are links, head the two node columns 'source' and 'target'"
            )
    if rival and (not layout.named or list(rival) == others):
        rows = [layout.names] * bool(layout.names) + [row.fields for row in layout.rows]
        raise ValueError(
            f"it is not clear which columns hold the nodes. Pass columns={rival} (--columns "
            f"{rival[0]},{rival[1]} in a command), which share their labels more, or else "
            f"columns={ends}:{numbered_rows(rows)}"
        )


def _holds_the_only_words(pairs: Integers, labels: Any, row: int) -> bool:
    words = ~as_numpy(pc.ascii_is_decimal(labels))
    return len(pairs) > 4 and 0 < words.sum() <= 2 and words[pairs].sum() == words[pairs[row]].sum()


def _may_be_header(layout: Layout, pairs: Integers, labels: Any) -> bool:
    """Return whether the first row, which was taken for a link, is unlike the others."""
    fields, rest = layout.rows[0].fields, pairs[1:]
    if fields[:2] == ["0", "1"] and layout.separator == "," and len(pairs) > 4:
        # pandas heads unnamed columns so.
        return bool(rest.min() > 0 or ((rest[:, 0] == 0) & (rest[:, 1] == 1)).any())
    if all(map(str.isdecimal, fields)):  # It may count the nodes, or the nodes and links.
        counts = fields[1:] in ([], [str(len(rest))]) and (len(rest) > 4 or layout.width > 2)
        ids = (field for row in layout.rows[1:] for field in row.fields[:2])
        return counts and all(f.isdecimal() and float(f) <= float(fields[0]) for f in ids)
    if not len(rest):
        return len(fields) > 2 and all(field[:1].isalpha() for field in fields if field)
    words = any(re.fullmatch(r"\D{2,}", field) for field in fields[:2])
    apart = rest.min() > pairs[0].max()  # It shares no node with the rest.
    return bool(words and apart) or _holds_the_only_words(pairs, labels, 0)


def check_first_row(layout: Layout, table: Table, pairs: Integers, labels: Any) -> None:
    """Refuse a first row that may be a header as well as a link."""
    line, names = (layout.header or layout.rows[0]).line, layout.end_names
    if layout.header is None:
        in_doubt = _may_be_header(layout, pairs, labels)
    else:
        sure = line in layout.comments or is_source_and_target(names) or layout.names[:1] == [""]
        in_doubt = not sure and any(equal_to(labels, name).any() for name in names)
    if in_doubt:
        cure = "pass header=True to skip it or header=False if it is a link (--[no-]header)"
        raise bad_line(table.text, line, f"is unlike the rest; {cure}")


def check_spreadsheet(layout: Layout, table: Table, pairs: Integers, labels: Any) -> None:
    """Refuse a spreadsheet's totals, second header, merged cells and cells of several nodes."""
    cure = f"; if the rows are meant as they stand, pass columns={layout.ends} (--columns)"
    if (no_first := ~filled(table.ends[0])).sum() > max(2, len(pairs) / 10):
        table.refuse(no_first, f"and many more lack their first node, as merged cells do{cure}")
    last = int(pairs[-1, 0])
    footer = re.fullmatch(_FOOTER, labels[last].as_py()) and last > pairs[:-1].max(initial=0)
    for row in (-1, 0) if layout.header else (-1,):
        if footer or _holds_the_only_words(pairs, labels, row):
            raise bad_line(table.text, table.lines[row], f"is unlike the rest, so delete it{cure}")
    if not any(mark in table.text for mark in b",;|"):
        return
    if (lists := matching(labels, "[,;|]")).any() and not lists[pairs[:, 0]].any():
        parts = pc.list_flatten(pc.split_pattern_regex(labels.filter(as_arrow(lists)), " *[,;|] *"))
        if as_numpy(pc.is_in(parts, labels)).mean() > 0.5:
            table.refuse(lists[pairs[:, 1]], f"lists several nodes in one field{cure}")
