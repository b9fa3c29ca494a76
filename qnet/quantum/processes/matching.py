"""Finding the placements whose weight a change can have touched, and weighing them."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from qnet.fock._algebra.keys import ModeKey
from qnet.fock.operators import Operator
from qnet.quantum.processes.amplitudes import Amplitude
from qnet.quantum.processes.configuration import (
    Configuration,
    Kinds,
    Numbers,
    Picker,
    least,
    picker,
)
from qnet.quantum.processes.outcomes import Pattern
from qnet.quantum.processes.tracing import positions_in

REMEMBERED = 2**16  # Values that a cache of weights or energies keeps.
_RECENT = 2**8  # The same for weights that read a mode with no node, which seldom come back.


class _Search(NamedTuple):
    """How to extend a mode's tuple to placements.

    Each stage appends a node that is a neighbour, in each listed relation, of the entry listed
    with it. `finish` then puts the nodes in the move's order.
    """

    stages: list[list[tuple[int, int]]]
    finish: Picker


def _search(kinds: Kinds, size: int, slots: list[Numbers], known: Numbers) -> _Search:
    """Plan the search for a pattern, from a mode that holds the nodes at the positions `known`."""
    entry, stages = {position: 1 + index for index, position in enumerate(known)}, []

    def ties(position: int) -> list[tuple[Numbers, int]]:
        held = (slot for slot in slots if position in slot[1:])
        return [(slot, other) for slot in held for other in slot[1:] if other in entry]

    while len(entry) < size:
        position = max((p for p in range(size) if p not in entry), key=lambda p: len(ties(p)))
        stage = {
            (kinds.relation(slot[0], slot[1:].index(other), slot[1:].index(position)), entry[other])
            for slot, other in ties(position)
        }
        stages.append(sorted(stage))
        entry[position] = 1 + len(entry)
    return _Search(stages, picker([entry[position] for position in range(size)]))


def _extended(
    configuration: Configuration, found: list[Numbers], stage: list[tuple[int, int]]
) -> list[Numbers]:
    longer = []
    for known in found:
        rows = [configuration.neighbours[relation][known[entry]] for relation, entry in stage]
        # Starting from the fewest neighbours keeps a hub's many out of the search.
        nodes: Collection[int] = min(rows, key=len) if rows else range(configuration.n)
        for row in rows if len(rows) > 1 else ():
            nodes = row.keys() & nodes
        longer += [(*known, node) for node in nodes if node not in known]
    return longer


class Matcher:
    """The terms of one outcome, or a factor of them, on the old nodes at `positions`.

    A placement lists the nodes at those positions, in the least order that `symmetries` allow.
    The modes of the operators in `also` are watched too.
    """

    def __init__(
        self,
        kinds: Kinds,
        operator: Operator,
        positions: Sequence[int],
        patterns: Sequence[Pattern],
        symmetries: Sequence[Sequence[int]],
        also: Iterable[Operator] = (),
    ) -> None:
        self.kinds, self.operator, self.size = kinds, operator, len(positions)
        self.patterns, self.symmetries, self.least = patterns, symmetries, least(symmetries)
        named = sorted(set(operator._keys).union(*patterns, *(other._keys for other in also)))
        self.watched = [key for key in named if positions_in(key) <= set(positions)]
        self.slots = {
            key: (kinds.slots[key][0], *map(positions.index, kinds.slots[key][1:]))
            for key in self.watched
        }
        self.modes = list(map(picker, self.slots.values()))
        self.amplitude = Amplitude(operator, self.watched, frozenset.intersection(*patterns))
        self.searches: dict[int, list[_Search]] = {}
        kept = REMEMBERED if all(map(positions_in, self.watched)) else _RECENT
        self.log_weight = functools.lru_cache(kept)(self._log_weight)

    def plan_searches(self, origins: Iterable[ModeKey] | None = None) -> None:
        """Prepare `touched`, for changes of these modes or of all that are watched.

        This must come before the configurations, which keep its ties.
        """
        if self.searches:
            return
        searches, seen = defaultdict(list), set()
        for kind, *held in map(self.slots.__getitem__, origins or self.watched):
            for order in self.kinds.orders[kind]:
                known = tuple(held[index] for index in order)
                if (kind, known) not in seen:
                    seen |= {(kind, tuple(s[p] for p in known)) for s in self.symmetries}
                    for pattern in self.patterns:
                        slots = [self.slots[key] for key in sorted(pattern)]
                        searches[kind].append(_search(self.kinds, self.size, slots, known))
        self.searches = dict(searches)

    def touched(
        self, configuration: Configuration, changed: Iterable[Numbers], born: Iterable[int]
    ) -> set[Numbers]:
        """Return placements, among which are all whose weight these modes and nodes changed."""
        placements: set[Numbers] = (
            set(zip(born)) if self.size == 1 else set() if self.size else {()}
        )
        for mode in changed:
            for stages, finish in self.searches.get(mode[0], ()):
                if not stages:
                    placements.add(self.least(finish(mode)))
                    continue
                found = [mode]
                for stage in stages:
                    found = _extended(configuration, found, stage)
                for known in found:
                    placements.add(self.least(finish(known)))
        return placements

    def counts(self, configuration: Configuration, nodes: Numbers) -> Numbers:
        """Return the occupations of the watched modes at a placement."""
        count, entries = configuration.occupations.get, nodes + self.kinds.tail
        counts: Numbers = ()
        for mode_of in self.modes:  # For so few, this is quicker than a comprehension.
            counts += (count(mode_of(entries), 0),)
        return counts

    def _log_weight(self, counts: Numbers) -> float:
        return self.amplitude.log_squared(counts)
