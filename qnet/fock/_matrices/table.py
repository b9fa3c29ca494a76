"""Any list of basis states, as arrays whose size is the number of occupied modes.

A state is known by a fingerprint of 128 bits: Σ occupation × code, with a pseudo-random code for
each mode. So a term of an operator changes every fingerprint by one constant, and a state is looked
up at a cost that does not depend on its size. Among 10⁹ states, two share a fingerprint with a
probability of about 10⁻²⁰.
"""

import functools
import hashlib
import heapq
import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnet._core.memory import check_memory, no_collection
from qnet._core.types import Integers
from qnet._core.value import Value
from qnet.fock._algebra.action import BasisState
from qnet.fock._algebra.coverage import Domain, by_scope
from qnet.fock._algebra.keys import ModeKey

MAX_OCCUPATION = 2**30  # An int32 holds it, with room for one more step.
_RUN = 2**17  # Items that are sorted at a time
Fingerprints = NDArray[np.uint64]  # Two words in each row


def in_table_order(keys: Iterable[ModeKey]) -> tuple[ModeKey, ...]:
    """Put the fermions first, so that a fermion's place in a row counts those that it passes."""
    return tuple(sorted(sorted(keys), key=lambda key: not key.fermionic))


def mode_codes(keys: Iterable[ModeKey]) -> Fingerprints:
    texts = (key.encode("utf-8", "surrogatepass") for key in keys)
    digests = b"".join([hashlib.blake2b(text, digest_size=16).digest() for text in texts])
    return np.frombuffer(digests, "<u8").reshape(-1, 2).copy()


def offsets(lengths: Any) -> NDArray[np.int64]:
    """Return where runs of these lengths start, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
    return starts


def ranges(firsts: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """Return the offsets of some ranges of integers laid end to end, and those integers."""
    packed = offsets(lengths)
    return packed, np.arange(packed[-1]) + (firsts - packed[:-1]).repeat(lengths)


def spans(starts: Integers, chosen: Integers) -> tuple[Integers, Integers]:
    """Return the offsets of the chosen runs laid end to end, and where each item comes from."""
    return ranges(starts[chosen], starts[chosen + 1] - starts[chosen])


def run_sums(values: NDArray[Any], starts: Integers) -> NDArray[Any]:
    """Return the sum of each run of integers, which may be empty."""
    sums = np.zeros((len(starts) - 1, *values.shape[1:]), values.dtype)
    filled = starts[1:] > starts[:-1]
    sums[filled] = np.add.reduceat(values, starts[:-1][filled])
    return sums


def distinct_rows(rows: NDArray[Any]) -> tuple[Integers, Integers]:
    """Return where each different row first occurs, and which of them each row is."""
    new, which = np.ones(len(rows), dtype=bool), np.empty(len(rows), np.int64)
    # Sorting by the first column is enough for fingerprints, and far sooner.
    for sort in (lambda columns: columns[0].argsort(), lambda columns: np.lexsort(columns[::-1])):
        order = sort(rows.T)
        differs = [x[1:] != x[:-1] for x in (column[order] for column in rows.T)]
        new[1:] = np.any(differs, axis=0)
        if np.array_equal(new[1:], differs[0]):
            break
    which[order] = new.cumsum() - 1
    return np.minimum.reduceat(order, np.flatnonzero(new)), which


def in_order(items: Iterable[Any], key: Any = None) -> list[Any]:
    """Sort in runs and merge them, since one long sort would not stop on Ctrl-C."""
    listed = list(items)
    runs = [sorted(listed[i : i + _RUN], key=key) for i in range(0, len(listed), _RUN)]
    return list(heapq.merge(*runs, key=key))


class Table(Value):
    """Basis states, of which number i holds `counts` in the `modes` from `starts[i]` on.

    `modes` are positions in `keys`, and rise within each state. The keys are `in_table_order`,
    but a `Basis` has its own order of the fermions, and so its own signs.
    """

    _fields = ("keys", "starts", "modes", "counts")
    keys: tuple[ModeKey, ...]
    starts: NDArray[np.int64]
    modes: NDArray[np.int32]
    counts: NDArray[np.int32]

    def __init__(self, keys: tuple[ModeKey, ...], starts: Any, modes: Any, counts: Any) -> None:
        self._set(keys=keys, starts=starts, modes=modes, counts=counts)

    @classmethod
    def of(cls, states: Collection[BasisState]) -> "Table":
        rows = [(*fermions, *dict(others)) if others else fermions for fermions, others in states]
        occupied = list(itertools.chain.from_iterable(rows))
        keys = in_table_order(set(occupied))
        position = {key: place for place, key in enumerate(keys)}
        modes = np.fromiter(map(position.__getitem__, occupied), np.int32, len(occupied))
        quanta = [count for _, others in states for _, count in others]
        if max(quanta, default=0) > MAX_OCCUPATION:
            raise ValueError(f"this takes occupations up to {MAX_OCCUPATION:,}, not {max(quanta)}")
        counts = np.ones(len(modes), np.int32)
        counts[modes >= sum(key.fermionic for key in keys)] = quanta
        return cls(keys, offsets(list(map(len, rows))), modes, counts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @no_collection()
    def states(self) -> list[BasisState]:
        check_memory(f"listing {len(self):,} states", 300.0 * len(self) + 24.0 * len(self.modes))
        items = np.array(self.keys, dtype=object)[self.modes]
        others = self.modes >= sum(key.fermionic for key in self.keys)
        # States share their pairs (mode, count), of which few are different.
        codes = self.modes[others] + len(self.keys) * self.counts[others].astype(np.int64)
        distinct, which = np.unique(codes, return_inverse=True)
        pairs = ((self.keys[x % len(self.keys)], x // len(self.keys)) for x in distinct.tolist())
        items[others] = np.fromiter(pairs, object, len(distinct))[which]
        flat, starts = tuple(items.tolist()), self.starts.tolist()
        middles = (self.starts[1:] - run_sums(others.astype(np.int64), self.starts)).tolist()
        bounds = zip(starts, middles, starts[1:], strict=False)
        return [(flat[start:middle], flat[middle:stop]) for start, middle, stop in bounds]

    def state(self, row: int | np.integer[Any]) -> BasisState:
        return self.take(np.array([row])).states()[0]

    @functools.cached_property
    def fingerprints(self) -> Fingerprints:
        words = [code[self.modes] * self.counts.view(np.uint32) for code in mode_codes(self.keys).T]
        return np.column_stack([run_sums(word, self.starts) for word in words])

    @functools.cached_property
    def occupied(self) -> list[ModeKey]:
        """The modes that any state occupies, in their canonical order."""
        used = np.zeros(len(self.keys), dtype=bool)
        used[self.modes] = True
        return sorted(itertools.compress(self.keys, used.tolist()))

    def _holds(self, keys: Collection[ModeKey]) -> NDArray[np.bool_]:
        """Tell for each item of `modes` whether it is one of `keys`."""
        return np.array([key in keys for key in self.keys], dtype=bool)[self.modes]

    def take(self, rows: Integers) -> "Table":
        """Return the table of some of the states."""
        starts, items = spans(self.starts, rows)
        return Table(self.keys, starts, self.modes[items], self.counts[items])

    def widened(self, keys: Iterable[ModeKey]) -> "Table":
        """Return the same states, with these modes among the keys."""
        if not (added := set(keys).difference(self.keys)):
            return self
        wider = in_table_order([*self.keys, *added])
        moved = np.flatnonzero([key not in added for key in wider]).astype(np.int32)
        fields = {"keys": wider, "modes": moved[self.modes], "fingerprints": self.fingerprints}
        return self._trusted(**self.__getstate__() | fields)

    def restricted(self, keys: Collection[ModeKey]) -> "Table":
        """Return what each state holds in these modes, so that rows may repeat."""
        kept = np.flatnonzero(self._holds(keys))
        return Table(self.keys, kept.searchsorted(self.starts), self.modes[kept], self.counts[kept])

    def signs(self, keys: Collection[ModeKey]) -> Integers:
        """Return for each state the sign of moving these modes' fermions before the others."""
        kept = np.flatnonzero(self._holds({key for key in keys if key.fermionic}))
        bounds = kept.searchsorted(self.starts)
        moved = np.diff(bounds)
        swaps = run_sums(kept, bounds) - moved * self.starts[:-1] - moved * (moved - 1) // 2
        return np.where(swaps & 1, -1, 1)

    def find(self, other: "Table") -> Integers:
        """Return the row here of each state of `other`, or −1."""
        if other.starts is self.starts:
            return np.arange(len(self))
        firsts, which = distinct_rows(np.concatenate([self.fingerprints, other.fingerprints]))
        rows = firsts[which[len(self) :]]
        return np.where(rows < len(self), rows, -1)

    def occupations(self, keys: Sequence[ModeKey]) -> Integers:
        """Return the occupations of these modes, a row for each state."""
        check_memory(f"listing {len(keys)} modes", 8.0 * len(keys) * len(self), "give fewer modes")
        column = {key: place for place, key in enumerate(keys)}
        part, result = self.restricted(column), np.zeros((len(self), len(keys)), np.int64)
        columns = np.array([column.get(key, 0) for key in self.keys], dtype=np.int64)[part.modes]
        result[np.repeat(np.arange(len(self)), np.diff(part.starts)), columns] = part.counts
        return result

    def check_within(self, domain: Domain | None) -> None:
        """Refuse states on which an operator with this domain would be wrong."""
        if domain:
            domain.check_modes(by_scope(self.occupied))
