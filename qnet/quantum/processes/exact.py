"""Everything that can happen in a few steps, in exact or symbolic arithmetic."""

import functools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from qnet._core import scalars
from qnet._core.memory import check_memory
from qnet._core.progress import each
from qnet._core.types import Scalar
from qnet.fock._algebra.polynomials import collect
from qnet.fock.operators import Operator
from qnet.quantum.processes.channels import Channel
from qnet.quantum.processes.configuration import Configuration, Numbers, least
from qnet.quantum.processes.move import Move
from qnet.quantum.processes.rules import Occupied, Rules

MAX_BRANCHES = 10**6  # In one step. So many take some tens of seconds.
_SAMPLED = 16  # States from which the branches of a step are forecast.
_ADVICE = "use run or log_partition"


class Branch(NamedTuple):
    """A basis state: the energy of each node, 0 if the process has none, and the occupations."""

    energies: tuple[Scalar, ...]
    occupied: Occupied


class Enumeration:
    """Follows every branch of a process. It plans the searches of the `rules` that it is given."""

    def __init__(self, rules: Rules) -> None:
        if rules.law and not rules.law.finite:
            raise ValueError(
                f"exact results need finitely many levels, as in a dict, not {rules.law}; {_ADVICE}"
            )
        self.rules = rules
        levels = rules.law.items() if rules.law else [(0, 1)]
        self.levels = {energy: scalars.as_scalar(g) for energy, g in levels}
        for channel in rules.channels:
            channel.matcher.plan_searches()
        self.weight = functools.cache(
            lambda channel, counts: channel.matcher.amplitude.squared(counts)
        )
        self.energy = functools.cache(lambda channel, levels: channel.move._energy_of(levels))
        self.births = functools.cache(self._births)
        self.placements = functools.lru_cache(2**12)(self._placements)

    def _births(self, count: int) -> list[tuple[tuple[Scalar, ...], Scalar]]:
        """Return each choice of energies for so many nodes, with its probability."""
        choices = product(self.levels, repeat=count)
        return [(choice, scalars.product([self.levels[w] for w in choice])) for choice in choices]

    def _placements(self, n: int, occupied: Occupied) -> list[tuple[Channel, Numbers, Scalar]]:
        """Return the placements that can act, each with its |amplitude|²."""
        configuration = Configuration(self.rules.kinds, n, occupied)
        return [
            (channel, nodes, weight)
            for channel in self.rules.channels
            for nodes in sorted(channel.matcher.touched(configuration, dict(occupied), range(n)))
            if (weight := self.weight(channel, channel.matcher.counts(configuration, nodes)))
        ]

    def _options(self, branch: Branch) -> list[tuple[Channel, Numbers, Scalar, Scalar]]:
        """Return the same, and each one's ε."""
        return [
            (channel, nodes, weight, self.energy(channel, tuple(branch.energies[i] for i in nodes)))
            for channel, nodes, weight in self.placements(len(branch.energies), branch.occupied)
        ]

    def _boltzmann(self, energy: Scalar, power: Scalar = 1) -> Scalar:
        """Return e^(−βε × power). At β = ∞, energies are counted from the least."""
        if self.rules.beta == math.inf:
            return int(energy == 0)
        beta = scalars.as_scalar(self.rules.beta * power)
        return scalars.exp(scalars.times(scalars.times(beta, -1), scalars.as_scalar(energy)))

    def _weighted(self, branch: Branch, growth: bool) -> Iterator[tuple[Branch, Scalar]]:
        """Yield where a step leads, with its weight or, for growth, its probability."""
        options, n = self._options(branch), len(branch.energies)
        if growth and not options:
            yield branch, 1
        coldest = self.rules.beta == math.inf
        lowest = min((option[3] for option in options), default=0) if coldest else 0
        weights = [scalars.times(x, self._boltzmann(energy - lowest)) for *_, x, energy in options]
        total = scalars.total(weights) if growth else 1
        for (channel, nodes, *_), weight in zip(options, weights, strict=True):
            new, share = channel.move.new_nodes, scalars.divide(weight, total)
            occupied = self.rules.after(branch.occupied, [(channel, (*nodes, *range(n, n + new)))])
            for energies, chance in self.births(new):
                yield Branch(branch.energies + energies, occupied), scalars.times(share, chance)

    def _coherent(
        self, branch: Branch, operator: Callable[[Move, Numbers], Operator]
    ) -> Iterator[tuple[Branch, Scalar]]:
        """Yield where ΣK leads, with the amplitudes."""
        n, state = len(branch.energies), self.rules.state(branch.occupied)
        placements = {
            (channel.numbers[0], least(channel.move._symmetries)(nodes)): (channel.move, energy)
            for channel, nodes, _, energy in self._options(branch)
        }
        for (_, nodes), (move, energy) in placements.items():
            image = operator(move, (*nodes, *range(n, n + move.new_nodes))) * state
            image = image * self._boltzmann(energy, Fraction(1, 2))
            for basis, amplitude in image._amplitudes.items():
                occupied = self.rules.occupied(basis)
                for energies, chance in self.births(move.new_nodes):
                    value = scalars.times(amplitude, scalars.square_root(chance))
                    yield Branch(branch.energies + energies, occupied), value

    def _reserve(self, step: int, count: float, modes: int) -> None:
        if count > MAX_BRANCHES:
            raise ValueError(
                f"step {step} has about {count:.2g} branches, and exact results are limited to "
                f"{MAX_BRANCHES:,}; {_ADVICE}"
            )
        # Measured: a branch's entry, and a place in a set for each of its modes.
        check_memory(f"step {step}", count * (600 + 70 * modes), _ADVICE)

    def _follow(
        self,
        initial: list[Scalar],
        of_chance: Callable[[Scalar], Scalar],
        steps: int,
        step: Callable[[Branch], Iterator[tuple[Branch, Scalar]]],
    ) -> dict[Branch, Scalar]:
        starts, drawn = self.rules.starts, self.rules.n - self.rules.given
        self._reserve(0, len(starts) * len(self.levels) ** min(drawn, 30), 0)
        values = {
            Branch(start.energies + energies, start.occupied): scalars.times(value, of_chance(g))
            for start, value in zip(starts, initial, strict=True)
            for energies, g in self.births(drawn)
        }
        for done in range(steps):
            items = values.items()
            if not any(map(self._options, values)):  # Any further step would give the same.
                return collect((after, x) for branch, x in items for after, _ in step(branch))
            sample = list(values)[:: 1 + len(items) // _SAMPLED]
            options = (option for branch in sample for option in self._options(branch))
            count = sum(len(self.levels) ** channel.move.new_nodes for channel, *_ in options)
            self._reserve(done + 1, count * len(items) / len(sample), len(sample[0].occupied))
            values = collect(
                (after, scalars.times(value, factor))
                for branch, value in each(f"step {done + 1}", items, 512)
                for after, factor in step(branch)
            )
        return values

    def weights(self, steps: int, *, growth: bool) -> dict[Branch, Scalar]:
        """Return the sum of W, or of W/ΠZ, over the runs that end in each branch."""
        step = functools.partial(self._weighted, growth=growth)
        return self._follow([start.chance for start in self.rules.starts], lambda g: g, steps, step)

    def amplitudes(self, steps: int, norm: Scalar) -> dict[Branch, Scalar]:
        """Return the amplitudes of (ΣK)^steps on the initial state, which has this norm."""
        operator = functools.cache(lambda move, nodes: move(*nodes))
        step = functools.partial(self._coherent, operator=operator)
        amplitudes = [scalars.divide(start.amplitude, norm) for start in self.rules.starts]
        return self._follow(amplitudes, scalars.square_root, steps, step)
