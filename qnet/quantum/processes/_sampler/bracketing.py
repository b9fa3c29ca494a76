"""Drawing placements whose weights read a mode with no node, in a way that is no common factor.

Placements whose own modes have similar occupations form a group. Its entry has a bound that holds
while each mode with no node stays near its occupation, so no change weighs them all again.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from qnet.quantum.processes._sampler.keepers import Keeper, Scene, Uniform
from qnet.quantum.processes._sampler.table import Table
from qnet.quantum.processes._stars.couplings import Box
from qnet.quantum.processes._stars.intervals import Interval
from qnet.quantum.processes._stars.profiles import log_weight_bound, occupations_near
from qnet.quantum.processes.configuration import Numbers
from qnet.quantum.processes.rules import Rules
from qnet.quantum.processes.tracing import positions_in


class Bracketing(Keeper):
    """Enters (~number, box) for each group. A placement that is rejected is listed for a while."""

    def __init__(self, scene: Scene, number: int, rules: Rules) -> None:
        super().__init__(scene, number, rules)
        self.matcher = self.channel.local
        self.slots = list(self.matcher.slots.values())
        self.brackets: dict[Numbers, Interval] = {x: (0, 0) for x in self.slots if len(x) == 1}
        self.patterns = [
            [self.matcher.watched.index(key) for key in pattern if positions_in(key)]
            for pattern in self.matcher.patterns
        ]
        self.groups: dict[Box, Table] = defaultdict(Table)
        self.box_of: dict[Numbers, Box] = {}
        self.exact: set[Numbers] = set()  # Listed until a mode with no node changes.

    def _log_bound(self, box: Box) -> float:
        intervals = [self.brackets.get(slot, x) for slot, x in zip(self.slots, box, strict=True)]
        return log_weight_bound(self.matcher, tuple(intervals))

    def _withdraw(self, nodes: Numbers, stale: list[Box]) -> None:
        if box := self.box_of.pop(nodes, None):
            self.groups[box].set(nodes, -math.inf)
            stale.append(box)
        elif nodes in self.exact:
            self.exact.remove(nodes)
            self.table.set((self.number, nodes), -math.inf)

    def _list(self, nodes: Numbers) -> None:
        self._withdraw(nodes, [])
        self.exact.add(nodes)
        self.weigh(nodes)

    def _enter(self, box: Box) -> None:
        group, bound = self.groups[box], self._log_bound(box)
        if not bound < math.inf:
            bound = 0.0
            for nodes in list(group.places):
                self._list(nodes)
        self.table.set((~self.number, box), bound + group.log_total(), group.tier())

    def update(self, changed: Sequence[Numbers], born: range) -> None:
        matcher, configuration = self.matcher, self.configuration
        modes, stale = [mode for mode in changed if len(mode) > 1], list[Box]()
        touched = matcher.touched(configuration, modes, born)
        if len(modes) < len(changed):
            touched |= self.exact
            count = configuration.occupations.get
            brackets = {mode: occupations_near(count(mode, 0)) for mode in self.brackets}
            if brackets != self.brackets:
                self.brackets, stale = brackets, list(self.groups)
        for nodes in touched:
            self._withdraw(nodes, stale)
            counts = zip(self.slots, matcher.counts(configuration, nodes), strict=True)
            box = tuple([occupations_near(x) if len(slot) > 1 else (0, 0) for slot, x in counts])
            if any(all(box[index][1] for index in needed) for needed in self.patterns):
                self.groups[box].set(nodes, *self._energy(nodes))
                self.box_of[nodes] = box
                stale.append(box)
        for box in dict.fromkeys(stale):
            self._enter(box)

    def _energy(self, nodes: Numbers) -> tuple[float, float]:
        return self.channel.with_energy(0.0, self.energies, nodes)

    def propose(self, entry: Box, uniform: Uniform) -> Numbers | None:
        nodes: Numbers = self.groups[entry].draw(uniform)
        if self.accepts(nodes, self._log_bound(entry) + self._energy(nodes)[0], uniform):
            return nodes
        self._list(nodes)
        self._enter(entry)
        return None
