"""Drawing placements arm by arm, in memory that is linear in the number of arms.

A placement belongs to the one of its arms that changed last, and an arm's entry in the table bounds
the weight of all that belong to it. That weight can only fall until the arm changes again, so a
step enters only the arms that it changed. When an entry is drawn, a scan of its centre gives what
is left of it: the draw is accepted in that proportion, or else the bound is lowered. Pairs that are
linked already thus cost no rejections one by one, however dense the network is.

A hub has too many arms to scan, and gets one entry for all. If that is rejected too often, the hub
is scanned after all. In each case a placement is at last accepted by its weight over its bound.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from math import exp, inf

import numpy as np

from qnet._core.types import Floats
from qnet.quantum.processes._sampler import rows
from qnet.quantum.processes._sampler.hub import Arm, Centre, Hub
from qnet.quantum.processes._sampler.keepers import ArmKeeper, Scene, Uniform
from qnet.quantum.processes._sampler.table import Table
from qnet.quantum.processes._stars.couplings import CENTRE
from qnet.quantum.processes.configuration import Numbers
from qnet.quantum.processes.rules import Rules

# So many partners take about as long as one rejected draw, in a compiled scan and weighed whole.
SCANNED, WEIGHED = 1024, 4
_HEADROOM = math.log(2)
_NO_TIES, _NO_COUPLING = rows.empty_row(rows.TIE_COLUMNS), np.array([[0.0, 1.0]])


class Scanning(ArmKeeper):
    """Enters (~number, arm) for each arm that has placements, or (~number, centre) for a hub."""

    def __init__(self, scene: Scene, number: int, rules: Rules) -> None:
        super().__init__(scene, number, rules)
        star = self.star
        self.compiled = star.pair and star.bounded
        self.per_draw = SCANNED if self.compiled else WEIGHED
        self.most = self.per_draw if star.bounded and star.ceiling < inf else inf
        self.centres: dict[Numbers, Centre] = {}
        self.ties: list[dict[int, Floats]] = [{} for _ in star.shapes]  # By shape and end.
        self.marks = np.zeros(0, np.uint32)
        self.time = 0
        # Placements count in every order, so an arm can stand in each place of its shape. If all
        # ends are single nodes, these places give the same, and the first stands for them.
        self.places = [
            [place for place, each in enumerate(star.shape_of) if each == shape]
            for shape in range(len(star.shapes))
        ]
        self.log_shares = [-star.log_orders for _ in self.places]
        if all(len(end) == 1 for end in star.ends):
            self.log_shares = [math.log(len(each)) - star.log_orders for each in self.places]
            self.places = [each[:1] for each in self.places]

    def update(self, changed: Sequence[Numbers], born: range) -> None:
        star, configuration = self.star, self.configuration
        if self.compiled:
            if len(self.marks) < configuration.n:
                self.marks = np.zeros(2 * configuration.n, np.uint32)
            for ends in sorted(star.ties.touched(configuration, changed, ())):  # As rows are.
                self._set_tie(ends, star.tie_log(star.ties.counts(configuration, ends)))
        stale: list[tuple[Centre, Arm | None]] = []
        if star.centre.watched:
            for middle in star.centre.touched(configuration, changed, ()):
                if (centre := self.centres.get(middle)) and self._moves_cap(centre):
                    stale.append((centre, None))
        for shape, matcher in enumerate(star.shapes):
            for nodes in matcher.touched(configuration, changed, ()):
                self._set_arm(shape, nodes, stale)
        if star.raising:
            for nodes in self._raised_arms(changed):
                self._set_arm(0, nodes, stale)
        for centre, arm in stale:
            if arm is None or centre.hub:
                self._enter_centre(centre)
            elif arm.log > -inf:
                self._enter(arm, *self._total(centre, arm, None)[:2])

    def _set_tie(self, ends: Numbers, log: float) -> None:
        first, second = ends
        stamp = rows.REMOVED if log == self.star.untied else 0
        for ties, end, other in (self.ties[0], first, second), (self.ties[-1], second, first):
            if (row := ties.get(end)) is None:
                row = ties[end] = rows.empty_row(rows.TIE_COLUMNS)
            if rows.put(row, other, log, stamp, 0, 0):
                ties[end] = rows.widened(row)

    def _moves_cap(self, centre: Centre) -> bool:
        centre.log = log = self.log_factor(None, centre.nodes)[0]
        if centre.cap - 2 * _HEADROOM <= log <= centre.cap:
            return False
        centre.cap = log + _HEADROOM
        return True

    def _raised_arms(self, changed: Sequence[Numbers]) -> set[Numbers]:
        """Return an arm of each order of each placement whose remainder may have risen."""
        star, count = self.star, self.configuration.occupations.get
        modes = [mode for mode in changed if (mode[0], count(mode, 0)) not in star.harmless]
        return set(map(star.first_arm, star.remainder.touched(self.configuration, modes, ())))

    def _set_arm(self, shape: int, nodes: Numbers, stale: list[tuple[Centre, Arm | None]]) -> None:
        """Make an arm the newest at its centre, or remove it, and note what needs a new entry."""
        star, (log, counts) = self.star, self.log_factor(shape, nodes)
        middle, end = nodes[: star.centre_size], nodes[star.centre_size :]
        if (centre := self.centres.get(middle)) is None:
            if log == -inf:
                return
            centre = self.centres[middle] = self._new_centre(middle)
        arms = centre.arms[shape]
        if log > -inf:
            if (arm := arms.get(end)) is None:
                arm = arms[end] = Arm(middle, shape, end)
            self.time += 1
            arm.log, arm.stamp, arm.weighed = log, self.time, False
            if star.coupled:
                arm.labels = (
                    star.occupations.label(shape, counts) if star.occupations else 0,
                    star.energies.label(shape, (self.energies[end[0]],)) if star.energies else 0,
                )
        elif arm := arms.pop(end, None):
            arm.log, arm.stamp = log, rows.REMOVED
            self._enter(arm, log, 0)
        else:
            return
        if hub := centre.hub:
            hub.set(arm)
            hub.debt = max(hub.debt - self._scan_cost(centre, shape), 0)
        elif (not star.pair or len(arms) > centre.most) and self._crowded(centre):
            self._make_hub(centre)
        elif self.compiled:
            self._put(centre, arm)
        stale.append((centre, arm))

    def _new_centre(self, middle: Numbers) -> Centre:
        star, energies = self.star, tuple([self.energies[node] for node in middle])
        label = star.energies.label(CENTRE, energies) if star.energies else 0
        log, _ = self.log_factor(None, middle)
        centre = Centre(middle, log, label, len(star.shapes), self.most)
        centre.rows = [rows.empty_row(rows.ARM_COLUMNS) for _ in star.shapes if self.compiled]
        return centre

    def _put(self, centre: Centre, arm: Arm) -> None:
        if rows.put(centre.rows[arm.shape], arm.end[0], arm.log, arm.stamp, *arm.labels):
            centre.rows[arm.shape] = rows.widened(centre.rows[arm.shape])

    def _partners(self, centre: Centre, shape: int) -> int:
        """Return the number of ways to choose the other arms, for an arm of this shape."""
        shape_of = self.star.shape_of
        if len(shape_of) == 2:
            return len(centre.arms[-1 - shape])
        return math.prod([len(centre.arms[x]) for x in shape_of]) // (len(centre.arms[shape]) or 1)

    def _crowded(self, centre: Centre) -> bool:
        return any(self._partners(centre, shape) > centre.most for shape in self.star.shape_of)

    def _scan_cost(self, centre: Centre, shape: int) -> float:
        """Return how many rejected draws take as long as a scan for an arm of this shape."""
        return 1 + self._partners(centre, shape) / self.per_draw

    @staticmethod
    def _arms(centre: Centre) -> Iterable[Arm]:
        return (arms[end] for arms in centre.arms for end in sorted(arms))

    def _make_hub(self, centre: Centre) -> None:
        centre.hub, centre.rows = Hub(self.star, centre.label), []
        for arm in self._arms(centre):
            self._enter(arm, -inf, 0)
            centre.hub.set(arm)

    def _end_hub(self, centre: Centre) -> None:
        self.table.set((~self.number, centre), -inf)
        partners = max(self._partners(centre, shape) for shape in self.star.shape_of)
        centre.hub, centre.most = None, 2 * partners
        centre.rows = self._new_centre(centre.nodes).rows
        for arm in self._arms(centre) if self.compiled else ():
            self._put(centre, arm)
        self._enter_centre(centre)

    def _enter_centre(self, centre: Centre) -> None:
        if not centre.hub:
            for arm in self._arms(centre):
                self._enter(arm, *self._total(centre, arm, None)[:2])
        elif (bound := centre.cap + centre.hub.log_total()) < inf:
            self.table.set((~self.number, centre), bound)
        else:
            self._end_hub(centre)

    def _enter(self, arm: Arm, bound: float, tier: float) -> None:
        if bound > -inf or arm.bound > -inf:
            arm.bound, arm.tier = bound, tier
            self.table.set((~self.number, arm), bound, tier)

    def _total(
        self, centre: Centre, arm: Arm, uniform: Uniform | None
    ) -> tuple[float, float, Numbers, float | None]:
        """Return ln of a bound on the placements of an arm, and its tier.

        Given `uniform`, also return one that is drawn in proportion to its own bound, and ln of
        that unless it is the weight itself.
        """
        star, shape = self.star, arm.shape
        if self.compiled and not arm.weighed:
            first = second = _NO_COUPLING
            if star.occupations:
                first = star.occupations.row(0, shape, arm.labels[0])
            if star.energies:
                second = star.energies.row(centre.label, shape, arm.labels[1])
            end, chance = arm.end[0], uniform() if uniform else 0.0
            partners = centre.rows[star.shape_of[1 - shape]]
            ties = self.ties[shape].get(end, _NO_TIES)
            total, term, partner = rows.scan(
                partners, ties, self.marks, end, arm.stamp, star.untied, first, second, chance
            )
            if total == -inf:
                return total, 0, (), None
            if (total := total + (own := centre.cap + arm.log)) < inf:
                nodes = centre.nodes + ((partner, end) if shape else (end, partner))
                return total + self.log_shares[shape], 0, nodes, own + term
            arm.weighed = True
        table = self._weigh_all(centre, arm)
        headroom = centre.cap - centre.log if centre.cap > centre.log else 0.0
        total = table.log_total() + headroom + self.log_shares[shape]
        if uniform is None or not table.bands or (headroom and uniform() > exp(-headroom)):
            return total, table.tier(), (), None
        return total, table.tier(), table.draw(uniform), None

    def _weigh_all(self, centre: Centre, arm: Arm) -> Table:
        star, table, weigh = self.star, Table(), self.channel.weigh
        older = [[end for end, x in arms.items() if x.stamp < arm.stamp] for arms in centre.arms]
        for place in self.places[arm.shape]:
            choices = [older[shape] for shape in star.shape_of]
            choices[place] = [arm.end]
            for ends in product(*choices):
                if len(set(nodes := sum(ends, centre.nodes))) == len(nodes):
                    weight = weigh(self.configuration, self.energies, star.assemble(nodes))
                    table.set(nodes, *weight)
        return table

    def propose(self, entry: Arm | Centre, uniform: Uniform) -> Numbers | None:
        if isinstance(entry, Centre):
            return self._propose_at_hub(entry, uniform)
        centre = self.centres[entry.middle]
        total, tier, nodes, bound = self._total(centre, entry, uniform)
        if nodes and tier == entry.tier and uniform() < exp(total - entry.bound):
            nodes = self.star.assemble(nodes)
            if bound is None or self.accepts(nodes, bound, uniform):
                return nodes
            # On average, this happens once such rejections have cost as much as weighing does.
            entry.weighed = uniform() * self._partners(centre, entry.shape) < WEIGHED
        self._enter(entry, total, tier)
        return None

    def _propose_at_hub(self, centre: Centre, uniform: Uniform) -> Numbers | None:
        hub = centre.hub
        assert hub is not None
        nodes, bound = hub.draw(centre.nodes, uniform)
        nodes = self.star.assemble(nodes)
        if len(set(nodes)) == len(nodes) and self.accepts(nodes, centre.cap + bound, uniform):
            return nodes
        hub.debt += 1
        if hub.debt > len(centre.arms[0]) * self._scan_cost(centre, 0):
            self._end_hub(centre)
        return None
