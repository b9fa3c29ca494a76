"""The weights of one outcome of one move, arm by arm."""

import functools
import math
from collections.abc import Callable, Sequence
from itertools import product

from qnet.fock._algebra.keys import ModeKey
from qnet.fock.operators import Operator
from qnet.quantum.processes import arms
from qnet.quantum.processes._stars.couplings import Coupling, Energies, Occupations
from qnet.quantum.processes.channels import Channel
from qnet.quantum.processes.configuration import Numbers, picker
from qnet.quantum.processes.matching import REMEMBERED, Matcher
from qnet.quantum.processes.outcomes import permuted
from qnet.quantum.processes.tracing import agree, placed, positions_in

_MAX_CASES = 2**12  # Occupations of a remainder's modes that are tried, to find its ceiling.


class _Factor(Matcher):
    """A factor of an outcome, whose functions need have no value where another factor is 0."""

    def _log_weight(self, counts: Numbers) -> float:
        try:
            return super()._log_weight(counts)
        except ValueError:
            if not any(self.operator._parts):
                raise
            return math.inf  # No bound: such placements are weighed whole, which may raise.


class Star:
    """A channel that is split into a centre, arms, couplings of the arms, and a remainder.

    Arms that a symmetry exchanges are found once: `shapes` are the different ones, and arm a has
    the shape `shape_of[a]`. A star is a `pair` if it has two arms that each end in one node. It is
    `bounded` if its `couplings` cover all that is in no other factor.
    """

    def __init__(self, channel: Channel, split: arms.Split, others: Sequence[Channel]) -> None:
        self.channel, self.split, self.centre_size = channel, split, len(split.centre)
        self.centre = self._matcher(split.factors[0], split.centre)
        self._find_shapes()
        listed = split.centre + [position for end in self.ends for position in end]
        self.assemble = picker(list(map(listed.index, range(channel.move.old_nodes))))
        self.first_arm = picker(split.centre + self.ends[0])
        self.log_orders = math.log(len(channel.outcome.symmetries))
        self.pair = list(map(len, self.ends)) == [1, 1]
        self._find_couplings()
        self.couplings: list[Coupling | None] = [self.occupations, self.energies]
        self.coupled = any(self.couplings)
        self._read_remainder(others)

    def _matcher(self, factor: Operator, positions: list[int], *also: Operator) -> Matcher:
        pattern = arms.within(self.channel.local.patterns[0], positions)
        orders = [tuple(range(len(positions)))]
        matcher = _Factor(self.channel.kinds, factor, positions, [pattern], orders, also)
        matcher.plan_searches()
        return matcher

    def _find_shapes(self) -> None:
        split = self.split
        self.shapes: list[Matcher] = []
        self.shape_of: list[int] = []
        self.ends: list[list[int]] = []  # Each in the order of the first arm of its shape.
        for end, factor in zip(split.ends[1:], split.factors[1:], strict=True):
            shape, end = self._known_shape(end) or (len(self.shapes), end)
            if shape == len(self.shapes):
                self.shapes.append(self._matcher(factor, split.centre + end, split.coupling))
            self.shape_of.append(shape)
            self.ends.append(end)

    def _known_shape(self, end: list[int]) -> tuple[int, list[int]] | None:
        """Return the shape of an earlier arm that is like this one, and this end in its order."""
        split, channel = self.split, self.channel
        factors = dict(zip(map(tuple, split.ends), split.factors, strict=True))
        fixing = [s for s in channel.outcome.symmetries if all(s[p] == p for p in split.centre)]
        for shape, order in product(range(len(self.shapes)), fixing):
            first = self.ends[self.shape_of.index(shape)]
            if sorted(image := [order[position] for position in first]) == end:
                moved = placed(factors[tuple(first)], permuted(channel.move._nodes, order))
                if agree(moved, factors[tuple(end)]) or agree(-moved, factors[tuple(end)]):
                    return shape, image
        return None

    def _find_couplings(self) -> None:
        channel, split, felt = self.channel, self.split, self.channel.feels_energies
        self.occupations: Occupations | None = None
        self.energies: Energies | None = None
        self.bounded = not (felt and channel.beta == math.inf)
        self.adds = felt and self.bounded and arms.adds_over_arms(channel.move, split.ends)
        self.exponent = functools.lru_cache(REMEMBERED)(self._exponent)
        joint_energy = felt and self.bounded and not self.adds
        if not self.pair:
            self.bounded &= split.coupling == 1 and not joint_energy
            return
        if split.coupling != 1:
            matchers = [self.shapes[shape] for shape in self.shape_of]
            positions = [split.centre + end for end in self.ends]
            self.occupations = Occupations(split.coupling, self.shape_of, matchers, positions)
        if joint_energy:
            energies = Energies(channel, self.shape_of, split.centre, [end for (end,) in self.ends])
            self.bounded, self.energies = energies.bounded, energies if energies.bounded else None

    def _exponent(self, shape: int | None, energies: tuple[float, ...]) -> float:
        """Return the share of −βε that is the centre's, or that an arm of this shape adds."""
        channel, centre = self.channel, self.split.centre
        assert channel.law is not None
        end = [] if shape is None else self.ends[self.shape_of.index(shape)]
        typical = float(channel.law.probes[len(channel.law.probes) // 2])
        given = dict(zip(centre + end, energies, strict=True))
        filled = tuple([given.get(p, typical) for p in range(channel.move.old_nodes)])
        whole = channel.boltzmann(filled)[0]
        return whole - self.exponent(None, energies[: len(centre)]) if end else whole

    def _read_remainder(self, others: Sequence[Channel]) -> None:
        """Set `ceiling`, `ties` and `tie_log` to bound the remainder, and `remainder` to follow it.

        A tie is what lies between the two ends of a pair. `harmless` holds (kind, occupation)
        where the remainder is least, so that a change to it leaves every bound valid.
        """
        channel, operator = self.channel, self.split.remainder
        kinds, everywhere = channel.kinds, range(channel.move.old_nodes)
        self._whole = whole = _Factor(kinds, operator, everywhere, [frozenset()], [everywhere])
        ends = [position for end in self.ends for position in end]
        tied = [key for key in whole.watched if self.pair and positions_in(key) == set(ends)]
        self.tie_log: Callable[[Numbers], float] = functools.lru_cache(REMEMBERED)(
            lambda counts: self._most(dict(zip(tied, counts, strict=True)))
        )
        orders = [(0, 1), (1, 0)] if self.pair and len(self.shapes) == 1 else [range(len(ends))]
        self.ties = Matcher(kinds, Operator(1), ends, [frozenset(tied)], orders)
        self.ties.plan_searches()
        self.untied, self.ceiling = self.tie_log((0,) * len(tied)), self._most({})
        self.only_ties = tied == whole.watched
        read = {slot[0] for slot in whole.slots.values()}
        self.harmless = set(product(read, (0, 1)))
        for (key, slot), count in product(whole.slots.items(), (0, 1)):
            if key.family.levels != 2 or self._most({key: count}) > -math.inf:
                self.harmless.discard((slot[0], count))
        self.remainder = Matcher(kinds, operator, everywhere, channel.local.patterns, [everywhere])
        changes = {(kinds.slots[k][0], int(by > 0)) for c in others for k, by in c.outcome.changes}
        self.raising = any(kind in read for kind, _ in changes - self.harmless)
        if self.raising:
            self.remainder.plan_searches(whole.watched)

    def _most(self, fixed: dict[ModeKey, int]) -> float:
        """Return the most that ln of the remainder can be, given the occupations of some modes."""
        choices = [
            [fixed[key]] if key in fixed else range(key.family.levels or _MAX_CASES + 1)
            for key in self._whole.watched
        ]
        if math.prod(map(len, choices)) > _MAX_CASES:
            return math.inf
        return max(map(self._whole.log_weight, product(*choices)))
