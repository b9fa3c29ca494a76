"""What the first lines of an edge list say: its separator, its header and where its links start."""

import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import mode
from typing import NamedTuple

from qnet.graph._columns import is_source_and_target, named_ends
from qnet.graph.files._edge_list.fields import WHITESPACE, split_line
from qnet.graph.files._source import Source, TableOptions, bad_line, line_at

SEPARATORS = ("\t", ";", ",", "|", WHITESPACE)
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*|,\d+)?|\.\d+)(?:[eE][+-]?\d+)?")
_OPEN_BRACKET = re.compile(r"[(\[{][^()\[\]{}]*$")
_UNCLOSED = re.compile(rb'(?m)^(?![ \t]*[#%])(?:[^"\n]*+"[^"\n]*+")*+[^"\n]*+(?<!\w)"')
_SAMPLE_ROWS = 60
_MOST_COMMENTS = 30_000
_TITLE_ROWS = 12


class Row(NamedTuple):
    """The fields of the line with this number."""

    line: int
    fields: list[str]


@dataclass(frozen=True)
class Layout:
    """How an edge list is laid out."""

    separator: str
    # The first rows that follow the header, and the comments above them.
    rows: list[Row]
    comments: dict[int, str]
    header: Row | None = None
    # The node columns, if the header or the user names them.
    named: tuple[int, int] | None = None

    @cached_property
    def width(self) -> int:
        """The usual number of fields in a row."""
        return mode([len(row.fields) for row in self.rows if len(row.fields) > 1] or [1])

    @cached_property
    def names(self) -> list[str]:
        """The header's names, if they stand over the columns one for one."""
        fields = self.header.fields if self.header else []
        # Empty fields at the end of a row go unseen, but with spaces a name may be several words.
        too_many = self.separator == WHITESPACE and len(fields) > self.width > 1
        return [] if too_many or len(fields) < self.width else fields

    @cached_property
    def used(self) -> list[int]:
        """The columns that are neither blank nor row numbers."""
        used = sorted({i for row in self.rows for i, field in enumerate(row.fields) if field})
        return used[1:] if self.header and _has_row_numbers(self.header, self.rows) else used

    @property
    def ends(self) -> tuple[int, int]:
        """The node columns: those named, or else the first two."""
        first, second, *_ = *self.used[:2], 0, 1
        return self.named or (first, second)

    @property
    def end_names(self) -> list[str]:
        """The header's names for the node columns, if it has any."""
        return [self.names[place] for place in self.ends if place < len(self.names)]

    def column(self, place: int) -> list[str]:
        """Return the first rows' fields in a column, without the empty ones."""
        return [field for row in self.rows for field in row.fields[place : place + 1] if field]

    def under(self, header: Row, names: Sequence[str]) -> "Layout":
        """Return the layout in which `header` is the header, and any row above it a title."""
        body = replace(self, rows=[r for r in self.rows if r.line > header.line], header=header)
        return replace(body, named=named_ends(body.names, names))


def is_number(field: str) -> bool:
    """Return whether a field is a number, with a decimal point or comma."""
    return field.isdecimal() or _NUMBER.fullmatch(field) is not None


def _has_row_numbers(header: Row, body: Sequence[Row]) -> bool:
    """Return whether the first column numbers the rows under an empty name, as pandas and R do."""
    numbers = {row.fields[0] for row in body if row.fields[0].isdecimal()}
    return len(header.fields) > 2 and not header.fields[0] and len(numbers) == len(body) > 0


def _is_header(rows: Sequence[Row], index: int, ends: tuple[int, int] | None) -> bool:
    """Return whether a row is a header. `ends` is where it holds two known names."""
    titles, fields = [row.fields for row in rows[:index]], rows[index].fields
    body = [row for row in rows[index + 1 :] if row.fields != fields]
    places = ends or [i for i, field in enumerate(fields) if field][:2]
    names = [fields[place] for place in places]
    labels = {field for row in body for place in places for field in row.fields[place : place + 1]}
    if any(sum(f in labels for i, f in enumerate(row) if i in places) == 2 for row in titles):
        return False
    if (ends and is_source_and_target(names)) or _has_row_numbers(rows[index], body):
        return True
    if labels & set(names):
        return False
    columns = itertools.zip_longest(fields, *(row.fields for row in body[:20]), fillvalue="")
    for name, *values in [] if any(map(is_number, fields)) else columns:
        values = [value for value in values if value not in ("", "NA")]
        if name not in ("", "NA") and sum(map(is_number, values)) > 0.7 * len(values):
            return True
    # "node1" among the labels "node7" and "node12" is a label too, and so is "u" among letters.
    stems = [{re.sub(r"(?<=\D)\d+$|^\D$", "", word) for word in words} for words in (names, labels)]
    return bool(ends) and stems[0].isdisjoint(stems[1]) and len(fields) not in map(len, titles)


def _with_header(layout: Layout, options: TableOptions) -> Layout:
    """Find the header: a row with known names, else such a comment, else words over numbers."""
    rows, names = layout.rows, options.names
    if not names and re.match(r"# source target(?: [a-z]+=\d+)*$", layout.comments.get(1, "")):
        return layout.under(Row(1, ["source", "target"]), ())  # As `write_graph` has it.
    # A row of numbers is a link, so no header follows it.
    numbers = (i for i, row in enumerate(rows) if row.fields[1:] and all(map(is_number, row[1])))
    top = list(enumerate(rows[: _TITLE_ROWS if names else min(next(numbers, 99), _TITLE_ROWS)]))
    for index, row in top:
        ends = named_ends(row.fields, names)
        if ends and (names or _is_header(rows, index, ends)):
            return layout.under(row, names)
    if not (top and _is_header(rows, 0, None)):
        for line, comment in list(layout.comments.items())[:-_TITLE_ROWS:-1]:
            text = comment.lstrip(" #%")
            for fields in (split_line(text, layout.separator), text.split()):
                if (found := layout.under(Row(line, fields), names)).named:
                    return found
    headers = [row for index, row in reversed(top) if _is_header(rows, index, None)]
    if options.header:  # A shorter row is a title, unless it is a count above numbers.
        headers += [row for _, row in top if len(row.fields) >= layout.width] + rows[:1]
    return layout.under(headers[0], names) if headers else layout


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%", "sep="))


def _split_rows(lines: dict[int, str], separator: str) -> list[Row]:
    """Return the rows of those lines that are neither blank nor comments."""
    rows = (Row(n, split_line(t, separator)) for n, t in lines.items() if not _is_comment(t))
    return [row for row in rows if row.fields]


def all_rows(text: bytes, separator: str) -> list[Row]:
    """Return every row that is neither blank nor a comment, with any number of fields."""
    if quote := _UNCLOSED.search(text):
        raise bad_line(text, line_at(text, quote.start()), "has a quote that runs past its end")
    return _split_rows(dict(enumerate(text.decode().split("\n"), 1)), separator)


def _lay_out(lines: dict[int, str], separator: str, options: TableOptions) -> Layout:
    rows = _split_rows(lines, separator)
    comments = {n: t for n, t in lines.items() if (not rows or n < rows[0].line) and _is_comment(t)}
    layout = Layout(separator, rows, comments)
    return layout if options.header is False else _with_header(layout, options)


def _splits(layout: Layout) -> bool:
    """Return whether the separator splits most rows, and not inside a bracket."""
    rows = [[field for field in row.fields if field] for row in layout.rows]
    whole = sum(len(row) > 1 and not _OPEN_BRACKET.search(row[0]) for row in rows)
    return layout.named is not None or 2 * whole >= len(rows) > 0


def _is_labelled_matrix(layout: Layout) -> bool:
    """Return whether the top row holds each row's label, or names three columns of numbers."""
    if layout.separator == WHITESPACE or not layout.rows:  # Spaces would match parts of names.
        return False
    line, top = layout.header or layout.rows[0]
    rows = [row.fields for row in layout.rows if row.line > line]
    labels = {row[0] for row in rows}
    named = len(top) > 2 and not any(map(is_number, top))
    full = all(3 < len(row) <= len(top) + 1 and all(map(is_number, row[1:])) for row in rows)
    return len(labels) > 2 and (labels <= set(top) or (named and full))


def _merit(layout: Layout) -> tuple[bool, bool, bool, bool, float]:
    """Rank a separator: it gives a matrix, a known header, numbered nodes or shared labels."""
    first, second = map(layout.column, layout.ends)
    numbers = len(second) == len(layout.rows) and all(map(is_number, first + second))
    overlap = len(set(first) & set(second)) / max(1, len({*first, *second}))
    # Spaces that follow another separator are not what separates.
    clean = not all(field[-1] in ",;|" for field in first)
    return _is_labelled_matrix(layout), layout.named is not None, numbers, clean, round(overlap, 1)


def first_lines(text: bytes) -> dict[int, str]:
    """Return by number the first lines that are not blank."""
    lines, rows = {}, 0
    for number, line in enumerate(io.BytesIO(text), 1):
        if line.strip(b" \t\n,;"):
            lines[number] = line[:100_000].decode(errors="ignore").rstrip("\n")
            rows += not _is_comment(lines[number])
            if rows == _SAMPLE_ROWS or len(lines) == _MOST_COMMENTS:
                break
    return lines


def find_layout(source: Source) -> Layout:
    """Return a table's layout under the separator that suits its first lines best."""
    text, options = source.text, source.options
    lines = first_lines(text)
    present = [s for s in SEPARATORS if s in "".join(lines.values())] or [WHITESPACE]
    layouts = [_lay_out(lines, s, options) for s in options.delimiter or present]
    layout = max(filter(_splits, layouts), key=_merit, default=layouts[0])
    if not layout.rows:
        raise ValueError("there are no links, only comments or a header")
    if not _splits(layout):
        fault = "is not two labels; put quotes around labels that hold a separator, or pass "
        raise bad_line(text, layout.rows[0].line, fault + "delimiter= (--delimiter in a command)")
    if options.names and not layout.named:
        line, fields = layout.header or layout.rows[0]
        raise ValueError(f"no header names {options.columns}; line {line} holds {fields!r:.200}")
    if options.columns and not options.names:
        first, second = map(int, options.columns)
        if max(first, second) > (last := max(*layout.used, 1)):
            raise ValueError(f"columns={options.columns} counts from 0, and the last is {last}")
        return replace(layout, named=(first, second))
    return layout
