"""Drawing placements whose weights read a mode with no node, in a way that is no common factor.

Each is entered with a bound that holds while such modes stay in a bracket around their occupation.
So all are weighed again only when one has changed by a fair part of itself.
"""

import functools
import math
from collections.abc import Sequence

from qnet.fock._algebra.keys import ModeKey
from qnet.quantum.processes._sampler.keepers import Keeper, Scene, Uniform
from qnet.quantum.processes._stars.intervals import Interval
from qnet.quantum.processes._stars.profiles import Profile, occupations_near
from qnet.quantum.processes.configuration import Numbers
from qnet.quantum.processes.matching import REMEMBERED
from qnet.quantum.processes.rules import Rules

_WIDER, _SLACK = 1.5, 2  # A bracket reaches by this factor, and then this number, either way.


class Bracketing(Keeper):
    """Enters (~number, nodes) with a bound or, once that is rejected, lists it for a while."""

    def __init__(self, scene: Scene, number: int, rules: Rules) -> None:
        super().__init__(scene, number, rules)
        self.matcher = matcher = self.channel.local
        self.profile = Profile(matcher.operator)
        self.slots = list(matcher.slots.values())
        self.brackets: dict[Numbers, Interval] = {x: (0, -1) for x in self.slots if len(x) == 1}
        self.exact: set[Numbers] = set()  # Listed until one of those modes changes.
        self.log_bound = functools.lru_cache(REMEMBERED)(self._log_bound)

    def _log_bound(self, intervals: tuple[Interval, ...]) -> float:
        given = {key: [x] for key, x in zip(self.matcher.watched, intervals, strict=True)}
        if not any(all(given[key][0][1] for key in keys) for keys in self.matcher.patterns):
            return -math.inf

        def occupations(key: ModeKey) -> list[Interval]:
            return given.get(key, [(0, 0)])  # A new node's modes are empty.

        ladder = self.profile.log_ladder_bound(occupations)
        return (
            ladder if ladder == -math.inf else ladder + self.profile.log_bound(occupations).item()
        )

    def _bound(self, nodes: Numbers) -> tuple[float, float]:
        counts = zip(self.slots, self.matcher.counts(self.configuration, nodes), strict=True)
        intervals = [self.brackets.get(slot) or occupations_near(x) for slot, x in counts]
        return self.channel.with_energy(self.log_bound(tuple(intervals)), self.energies, nodes)

    def _list(self, nodes: Numbers) -> None:
        self.table.set((~self.number, nodes), -math.inf)
        self.exact.add(nodes)
        self.weigh(nodes)

    def update(self, changed: Sequence[Numbers], born: range) -> None:
        modes = [mode for mode in changed if len(mode) > 1]
        again = set(self.exact) if len(modes) < len(changed) else set()
        for mode, (low, high) in self.brackets.items():
            if not low <= (count := self.configuration.occupations.get(mode, 0)) <= high:
                low, high = max(int(count / _WIDER) - _SLACK, 0), int(count * _WIDER) + _SLACK
                self.brackets[mode] = low, high
                modes.append(mode)
        for nodes in again | self.matcher.touched(self.configuration, modes, born):
            if nodes in self.exact:
                self.exact.remove(nodes)
                self.table.set((self.number, nodes), -math.inf)
            if (bound := self._bound(nodes))[0] < math.inf:
                self.table.set((~self.number, nodes), *bound)
            else:
                self._list(nodes)

    def propose(self, entry: Numbers, uniform: Uniform) -> Numbers | None:
        if self.accepts(entry, self._bound(entry)[0], uniform):
            return entry
        self._list(entry)
        return None
