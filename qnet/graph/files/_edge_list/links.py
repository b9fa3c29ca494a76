"""Reading an edge list."""

import pyarrow.compute as pc

from qnet.graph._arrow import as_arrow, equal_to, filled, matching
from qnet.graph._columns import JUDGED_COLUMNS
from qnet.graph._reduce import Links, counted
from qnet.graph.files._edge_list import checks
from qnet.graph.files._edge_list.fields import Table, split_table
from qnet.graph.files._edge_list.labels import notes_on_labels, number_labels
from qnet.graph.files._edge_list.layout import Layout, find_layout
from qnet.graph.files._edge_list.own import check_count_of, numbered_nodes, read_own
from qnet.graph.files._source import Source


def _rows(text: bytes, layout: Layout, *, in_doubt: bool) -> Table:
    """Return the rows below the header, with the columns that are needed to judge them."""
    # Ragged rows show in the last column, and in the one after it.
    beyond = len(layout.names) or max(*layout.used, 1) + 1
    judged = [*layout.used[: 2 if layout.named else JUDGED_COLUMNS], *layout.used[-1:], beyond]
    places = dict.fromkeys([*layout.ends, *judged * in_doubt])
    table = split_table(text, layout.separator, places, layout.rows[0].line)
    # Joined files repeat their header. Under the one that pandas makes up, "0,1" is a link.
    names = layout.end_names
    if names and not names[0].isdecimal() and (alike := equal_to(table.ends[0], names[0])).any():
        table.keep(~(alike & equal_to(table.ends[1], names[-1])))
    if in_doubt and names and filled(table.columns[beyond]).any():
        fault = "has more fields than the header; put quotes around labels that hold the separator"
        table.refuse(matching(table.columns[beyond], "^[^#]"), fault)
    starts = ([end[:rows] for end in table.ends] for rows in (len(layout.rows), None))
    if not any((filled(first) & filled(second)).any() for first, second in starts):
        raise ValueError("there are no links: no row has a label in both node columns")
    return table


def notes_on_columns(layout: Layout) -> list[str]:
    """Return notes on what the file holds besides its links."""
    names = dict(enumerate(layout.names))
    # An empty name is that of a row number, and "{}" is NetworkX's for no attributes.
    others = [p for p in layout.used if p not in layout.ends and names.get(p) != ""]
    listed = ", ".join(repr(names.get(p, p)) for p in others if {*layout.column(p)} != {"{}"})
    plural = "s" * ("," in listed)
    return [f"ignored weights or other values in column{plural} {listed:.80}"] * bool(listed)


def read_edge_list(source: Source, layout: Layout | None = None) -> Links:
    """Read an edge list, whose layout may have been found already."""
    text, options = source.text, source.options
    if own := read_own(text, options):
        return own
    layout = layout or find_layout(source)
    in_doubt = not options.columns
    table = _rows(text, layout, in_doubt=in_doubt)
    checks.check_complete(layout, table)
    checks.check_rows(layout, table)
    if in_doubt and not layout.named:
        checks.check_even(layout, table)
    if in_doubt:
        checks.check_columns(layout, table)

    directed = any(line.startswith("# Directed") for line in layout.comments.values())
    notes = notes_on_columns(layout)
    has_first, has_second = map(filled, table.ends)
    table.keep(either := has_first | has_second)
    (first, second), has_first, has_second = table.ends, has_first[either], has_second[either]
    linked = has_first & has_second
    check_count_of("links", int(linked.sum()), text)
    if lone := int((~linked).sum()):
        first = pc.if_else(as_arrow(has_first), first, second)
        second = pc.if_else(as_arrow(has_second), second, first)
        where = f"the first is line {table.lines[linked.argmin()]}"
        notes.append(f"read {counted(lone, 'row')} with one label as nodes ({where})")
    if numbered := numbered_nodes(text, first, second):
        pairs, labels = numbered
    else:
        pairs, labels = number_labels(first, second)
        notes += notes_on_labels(labels)
        if options.header is None and not options.names:
            checks.check_first_row(layout, table, pairs, labels)
        if in_doubt:
            checks.check_spreadsheet(layout, table, pairs, labels)
    return Links(pairs[linked] if lone else pairs, labels, {}, directed, notes=notes, trusted=True)
