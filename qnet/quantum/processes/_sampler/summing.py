"""The sum Z over pairs of arms, without listing them.

It is the product of the arms' sums, corrected for the pairs whose ends are tied, so a step costs as
many operations as its nodes have common neighbours. The correction may cancel almost all of the
product, so the sums are kept in decimals that never round.
"""

import decimal
import functools
import math
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

from qnet.quantum.processes._sampler.keepers import ArmKeeper, Scene
from qnet.quantum.processes._stars.star import Star
from qnet.quantum.processes.configuration import Numbers
from qnet.quantum.processes.matching import REMEMBERED
from qnet.quantum.processes.rules import Rules

_RANGE = {"Emin": decimal.MIN_EMIN, "Emax": decimal.MAX_EMAX}
_ROUNDED = decimal.Context(17, **_RANGE)  # type: ignore[arg-type]
_EXACT = decimal.Context(10_000, traps=[decimal.Inexact], **_RANGE)  # type: ignore[arg-type]
_LN_10, _ZERO = math.log(10), Decimal(0)


class UnsummableError(Exception):
    """A factor has no value, or the weights are too far apart for exact sums."""


@functools.lru_cache(REMEMBERED)
def _exp(log: float) -> Decimal:
    if log == math.inf:
        raise UnsummableError
    if log == -math.inf:
        return _ZERO
    power, rest = divmod(log, _LN_10)
    return _ROUNDED.scaleb(Decimal(math.exp(rest)), int(power))


def _log(value: Decimal) -> float:
    power = value.adjusted()
    return math.log(_ROUNDED.scaleb(value, -power)) + power * _LN_10 if value else -math.inf


class _Centre:
    """Its own `factor`, its arms' weights by shape and end, their `sums`, and that over `pairs`."""

    __slots__ = ("arms", "factor", "pairs", "sums")

    def __init__(self, factor: Decimal, shapes: int) -> None:
        self.factor, self.pairs, self.sums = factor, _ZERO, [_ZERO] * shapes
        self.arms: list[dict[int, Decimal]] = [{} for _ in range(shapes)]


class Summing(ArmKeeper):
    """Enters the weight of all placements at once. It cannot draw one."""

    @staticmethod
    def suits(star: Star) -> bool:
        return star.pair and star.bounded and star.only_ties and not star.coupled

    def __init__(self, scene: Scene, number: int, rules: Rules) -> None:
        super().__init__(scene, number, rules)
        star = self.star
        self.total, self.untied = _ZERO, _exp(star.untied)
        self.centres: dict[Numbers, _Centre] = {}
        # By shape and end: the centres of its arms, and by how much each tie exceeds `untied`.
        self.around: list[dict[int, set[_Centre]]] = [defaultdict(set) for _ in star.shapes]
        self.ties: list[dict[int, dict[int, Decimal]]] = [defaultdict(dict) for _ in star.shapes]

    def update(self, changed: Sequence[Numbers], born: range) -> None:
        star, configuration = self.star, self.configuration
        try:
            with decimal.localcontext(_EXACT):
                for ends in star.ties.touched(configuration, changed, ()):
                    self._set_tie(ends, star.tie_log(star.ties.counts(configuration, ends)))
                for middle in star.centre.touched(configuration, changed, ()):
                    if centre := self.centres.get(middle):
                        factor = _exp(self.log_factor(None, middle)[0])
                        self.total += (factor - centre.factor) * centre.pairs
                        centre.factor = factor
                for shape, matcher in enumerate(star.shapes):
                    for nodes in matcher.touched(configuration, changed, ()):
                        self._set_arm(shape, nodes[:-1], nodes[-1])
        except decimal.Inexact:
            raise UnsummableError from None
        orders = math.log(2 / len(star.shapes)) - star.log_orders
        self.table.set((~self.number, ()), _log(self.total) + orders)

    def _add(self, centre: _Centre, pairs: Decimal) -> None:
        centre.pairs += pairs
        self.total += centre.factor * pairs

    def _set_tie(self, ends: Numbers, log: float) -> None:
        first, second = ends
        excess = _exp(log) - self.untied
        change = excess - self.ties[0][first].get(second, _ZERO)
        self.ties[0][first][second] = self.ties[-1][second][first] = excess
        for centre in self.around[0][first] & self.around[-1][second] if change else ():
            self._add(centre, change * centre.arms[0][first] * centre.arms[-1][second])

    def _set_arm(self, shape: int, middle: Numbers, end: int) -> None:
        weight, other = _exp(self.log_factor(shape, (*middle, end))[0]), -1 - shape
        if (centre := self.centres.get(middle)) is None:
            if not weight:
                return
            factor = _exp(self.log_factor(None, middle)[0])
            centre = self.centres[middle] = _Centre(factor, len(self.star.shapes))
        arms, partners, ties = centre.arms[shape], centre.arms[other], self.ties[shape][end]
        if not (change := weight - arms.get(end, _ZERO)):
            return
        untied = self.untied * (centre.sums[other] - partners.get(end, _ZERO))
        tied = [partners[node] * ties[node] for node in partners.keys() & ties.keys()]
        self._add(centre, change * sum(tied, untied))
        centre.sums[shape] += change
        if weight:
            arms[end] = weight
            self.around[shape][end].add(centre)
        else:
            del arms[end]
            self.around[shape][end].remove(centre)
