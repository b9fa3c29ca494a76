"""UCINET's DL. igraph refuses the files that UCINET exports, and those with two modes."""

import re
from functools import cached_property

import numpy as np

from qnet._core.memory import check_memory
from qnet._core.types import Floats
from qnet.graph._reduce import Links
from qnet.graph.files._source import Source, counting_labels

_SIDE = r"(?:(row|col|level|matrix)(?:umn)?\s+)?"
_EMBEDDED = re.compile(rf"\b{_SIDE}(?:labels\s*=?\s*)?embedded\b:?", re.I)
_LABELS = re.compile(rf"\b{_SIDE}labels\s*:", re.I)
_SETTING = re.compile(
    r"\b(n[rcm]?)(?:\s*[=,]\s*|\s+)(\d{1,18})\b|\b(format|diagonal)\b[\s=:]*(\w+)", re.I
)
_MISSING = (".", "NA", "NAN", "1E+38")
_SHORT_NAMES = {"fm": "fullmatrix", "uh": "upperhalf", "lh": "lowerhalf"}
_LISTS = re.compile(r"(?:(e)(?:dgelist|l)|n(?:odelist|l))([12]?)")

# The row, column and value of each entry that is not zero.
Entries = list[tuple[int, int, float]]


def _words(text: str) -> list[str]:
    return [word.strip('"') for word in re.findall(r'"[^"\n]*"|[^\s,]+', text)]


class _Side:
    """The rows or the columns: how many there are, and the labels known so far."""

    def __init__(self, size: str, listed: str, embedded: bool) -> None:
        self.size, self.embedded = int(size), embedded
        # Labels with spaces but no quotes stand between commas, or one on each line.
        lines = [part.strip(' \t"') for part in re.split(r"[,\n]", listed) if part.strip()]
        labels = lines if len(lines) == self.size else _words(listed)
        self.index = {label: place for place, label in enumerate(labels)}
        if labels and not len(self.index) == len(labels) == self.size:
            raise ValueError(f"it lists {len(self.index)} different labels for {self.size} nodes")

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {label.casefold(): label for label in self.index}

    def find(self, word: str) -> int:
        """Return the position of a label or, if labels are not embedded, of a number."""
        if word not in self.index and len(self.index) == self.size:  # UCINET ignores letter case.
            word = self._spellings.get(word.casefold(), word)
        if self.embedded:
            place = self.index.setdefault(word, len(self.index))
        else:
            place = int(word) - 1 if word.isdecimal() else self.index.get(word, -1)
        if not 0 <= place < self.size:
            raise ValueError(f"{word!r:.60} is not among the {self.size} nodes that it announces")
        return place

    def labels(self) -> list[str]:
        """Return the labels, and numbers for the nodes that have none."""
        spare = [number for number in counting_labels(self.size) if number not in self.index]
        return [*self.index, *spare[len(spare) - self.size + len(self.index) :]]


def _values(words: list[str]) -> Floats:
    try:
        return np.array(["0" if word.upper() in _MISSING else word for word in words], float)
    except ValueError as error:
        raise ValueError(f"its data holds something that is no number ({error})") from None


def _listed_entries(data: str, rows: _Side, columns: _Side, *, pairs: bool) -> Entries:
    entries = []
    for first, *rest in filter(None, map(_words, data.split("\n"))):
        row, value = rows.find(first), float(_values(rest[1:2] or ["1"])[0]) if pairs else 1.0
        entries += [(row, columns.find(word), value) for word in (rest[:1] if pairs else rest)]
    return [entry for entry in entries if entry[2]]


def _matrix_entries(data: str, rows: _Side, columns: _Side, settings: dict[str, str]) -> Entries:
    form = _SHORT_NAMES.get(settings["format"], settings["format"])
    if form not in _SHORT_NAMES.values():
        raise ValueError(f"DL's format {form} is not read; export a full matrix or an edge list")
    check_memory("its matrix", 2 * rows.size * columns.size)
    stored = np.ones((rows.size, columns.size), bool)
    stored = {"upperhalf": np.triu, "lowerhalf": np.tril}.get(form, np.asarray)(stored)
    np.fill_diagonal(stored, settings.get("diagonal") != "absent")
    words, count = _words(data), int(settings.get("nm", 1))
    if rows.index and columns.index and len(words) == count * stored.sum():
        rows.embedded = columns.embedded = False  # Some programs list what they call embedded.
    needed = count * (stored.sum() + rows.size * rows.embedded + columns.size * columns.embedded)
    if len(words) != needed:
        raise ValueError(f"its data is cut off or too long: {len(words)} items, not {needed}")
    entries, words = [], words[::-1]
    for _ in range(count if needed else 0):
        order = [columns.find(words.pop()) if columns.embedded else c for c in range(columns.size)]
        for line, present in enumerate(stored):
            row = rows.find(words.pop()) if rows.embedded else line
            places = np.flatnonzero(present)
            values = _values([words.pop() for _ in places])
            entries += [(row, order[places[i]], values[i]) for i in np.flatnonzero(values)]
    return entries


def read_ucinet(source: Source) -> Links:
    """Read a matrix, half a matrix, an edge list or a node list, with one mode or two."""
    header, *data = re.split(r"(?i)\bdata\s*:", source.text.decode(), maxsplit=1)
    embedded = {side.lower() for side in _EMBEDDED.findall(header)}
    settings = {(a or c).lower(): (b or d).lower() for a, b, c, d in _SETTING.findall(header)}
    settings.setdefault("format", "fullmatrix")
    _, *parts = _LABELS.split(_SETTING.sub("", _EMBEDDED.sub("", header)))
    listed = dict(zip([(side or "").lower() for side in parts[::2]], parts[1::2], strict=True))
    if not data or not ("n" in settings or {"nr", "nc"} <= settings.keys()):
        raise ValueError("this DL file is cut off, or lacks 'n=' or 'data:'")
    n, labels_of_both = settings.get("n", ""), listed.get("", "")
    rows, columns = (
        _Side(settings.get(size, n), listed.get(side, labels_of_both), bool(embedded & {side, ""}))
        for side, size in (("row", "nr"), ("col", "nc"))
    )
    lists = _LISTS.fullmatch(settings["format"])
    same = rows.size == columns.size and rows.index and rows.index == columns.index
    two_mode = lists[2] == "2" if lists else "n" not in settings and not same
    if not two_mode:
        rows.index = columns.index = rows.index or columns.index
    body = data[0].replace("\n!", "\n")  # The mark ends each of several matrices.
    if lists:
        entries = _listed_entries(body, rows, columns, pairs=bool(lists[1]))
    else:
        entries = _matrix_entries(body, rows, columns, settings)
    labels, notes = rows.labels(), []
    pairs = np.array([entry[:2] for entry in entries], int).reshape(-1, 2)
    if two_mode:
        pairs[:, 1] += rows.size
        labels += columns.labels()
        if len(set(labels)) < len(labels):
            labels = ["LR"[node >= rows.size] + label for node, label in enumerate(labels)]
            notes.append("labelled the two sides of this bipartite graph L… and R…")
    elif not lists and {*map(tuple, pairs.tolist())} == {*map(tuple, pairs[:, ::-1].tolist())}:
        pairs = pairs[pairs[:, 0] <= pairs[:, 1]]
    elif not lists and settings["format"] in ("fm", "fullmatrix"):
        notes.append("ignored directions")
    if int(settings.get("nm", 1)) > 1:
        notes.append(f"joined the links of {settings['nm']} matrices")
    return Links(pairs, labels, weighted=any(entry[2] != 1 for entry in entries), notes=notes)
