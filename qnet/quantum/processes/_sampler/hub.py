"""A centre's arms, and drawing each by itself where they are too many to scan."""

import math
from collections import defaultdict

from qnet._core.types import Floats
from qnet.quantum.processes._sampler.keepers import Uniform
from qnet.quantum.processes._sampler.table import Table
from qnet.quantum.processes._stars.star import Star
from qnet.quantum.processes.configuration import Numbers


class Arm:
    """One arm as it has been since the time `stamp`, with its `labels` in the couplings.

    `bound` and `tier` are those of its entry in the table. It is `weighed` if its placements are
    weighed whole, one by one, as compiled scans bound them too loosely or not at all.
    """

    __slots__ = ("bound", "end", "labels", "log", "middle", "shape", "stamp", "tier", "weighed")

    def __init__(self, middle: Numbers, shape: int, end: Numbers) -> None:
        self.middle, self.shape, self.end = middle, shape, end
        self.log = self.bound = -math.inf
        self.stamp, self.labels, self.weighed = 0, (0, 0), False
        self.tier = 0.0


class Centre:
    """The arms at one centre, by shape and end, and either their `rows` or a `hub`.

    `log` is that of its own factor. Bounds use `cap`, which stays put while that changes a little.
    `label` is that of its energies. It becomes a hub when an arm has over `most` partners.
    """

    __slots__ = ("arms", "cap", "hub", "label", "log", "most", "nodes", "rows")

    def __init__(self, nodes: Numbers, log: float, label: int, shapes: int, most: float):
        self.nodes, self.log, self.cap, self.label, self.most = nodes, log, log, label, most
        self.arms: list[dict[Numbers, Arm]] = [{} for _ in range(shapes)]
        self.rows: list[Floats] = []
        self.hub: Hub | None = None


class Hub:
    """Bounds the placements at a centre by a product of one sum for each arm.

    A coupling is shared out: each arm takes the root of its value with an arm like itself, and
    `ceilings` bound the rest. `debt` counts the rejections that scans would have saved.
    """

    def __init__(self, star: Star, label: int) -> None:
        self.star, self.label, self.debt = star, label, 0.0
        self.tables = [Table() for _ in star.shapes]
        self.logs: list[dict[Numbers, float]] = [{} for _ in star.shapes]
        # By coupling and shape: the share of each label that has been here.
        self.shares: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)
        self.ceilings = [-math.inf if each else 0.0 for each in star.couplings]
        self.ceiling = star.ceiling

    def _share(self, index: int, shape: int, label: int) -> float:
        star, shares = self.star, self.shares[index, shape]
        if (coupling := star.couplings[index]) is None:
            return 0.0
        if label not in shares:
            row = [x + math.log(y) for x, y in coupling.row(self.label, shape, label).tolist()]
            alike = len(star.shapes) == 1 and math.isfinite(row[label])
            share = shares[label] = row[label] / 2 if alike else 0.0
            others = self.shares[index, star.shape_of[1 - shape]]
            rests = [row[other] - share - x for other, x in others.items()]
            self.ceilings[index] = max([self.ceilings[index], *rests])
        return shares[label]

    def set(self, arm: Arm) -> None:
        """Add an arm, change it, or remove it if its weight is 0."""
        log = arm.log
        if log == -math.inf:
            del self.logs[arm.shape][arm.end]
        else:
            for index, label in enumerate(arm.labels) if self.star.coupled else ():
                log += self._share(index, arm.shape, label)
            self.logs[arm.shape][arm.end] = log
        if log == math.inf:
            self.ceiling = log
        else:
            self.tables[arm.shape].set(arm.end, log)

    def log_total(self) -> float:
        """Return ln of the bound on all placements, but for the centre's own factor."""
        totals = [table.log_total() for table in self.tables]
        ceiling = sum(self.ceilings, self.ceiling - self.star.log_orders)
        return sum([totals[shape] for shape in self.star.shape_of], ceiling)

    def draw(self, nodes: Numbers, uniform: Uniform) -> tuple[Numbers, float]:
        """Return the centre's nodes with an end for each arm, and ln of their part of the bound."""
        log = sum(self.ceilings, self.ceiling)
        for shape in self.star.shape_of:
            nodes += (end := self.tables[shape].draw(uniform))
            log += self.logs[shape][end]
        return nodes, log
