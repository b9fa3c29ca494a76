"""Keeping the weights of one channel's placements in a table, while a walk moves on."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from qnet.quantum.processes._sampler.table import Table
from qnet.quantum.processes.configuration import Configuration, Numbers
from qnet.quantum.processes.rules import Rules

Uniform = Callable[[], float]


class Scene(NamedTuple):
    """What a keeper reads, and the table that it writes."""

    configuration: Configuration
    energies: list[float]
    table: Table


class Keeper:
    """Lists every placement of a channel, as (channel's number, nodes).

    A subclass may enter (~number, anything) in place of many placements, with a bound on their
    weight. When that is drawn, its `propose` returns one of them or rejects the draw.
    """

    def __init__(self, scene: Scene, number: int, rules: Rules) -> None:
        self.configuration, self.energies, self.table = scene
        self.number, self.rules, self.channel = number, rules, rules.channels[number]

    def copy_to(self, scene: Scene) -> "Keeper":
        """Return a keeper for a copy of the scene. Every placement must be listed."""
        return Keeper(scene, self.number, self.rules)

    def weigh(self, nodes: Numbers) -> None:
        weight = self.channel.weigh(self.configuration, self.energies, nodes)
        self.table.set((self.number, nodes), *weight)

    def listed(self) -> list[tuple[Numbers, float]]:
        """Return each placement with the logarithm of its weight. Every one must be listed."""
        return [(nodes, x) for (number, nodes), x in self.table.items() if number == self.number]

    def weigh_again(self, changed: set[int]) -> None:
        """Follow a change in the energies of these nodes. Every placement must be listed."""
        for number, nodes in list(self.table.places):
            if number == self.number and not changed.isdisjoint(nodes):
                self.weigh(nodes)

    def update(self, changed: Sequence[Numbers], born: range) -> None:
        """Follow a change in these modes, and the arrival of these nodes."""
        for nodes in self.channel.local.touched(self.configuration, changed, born):
            self.weigh(nodes)

    def propose(self, entry: Any, uniform: Uniform) -> Numbers | None:
        raise NotImplementedError

    def accepts(self, nodes: Numbers, log_bound: float, uniform: Uniform) -> bool:
        """Tell whether to make a placement that was drawn by a bound on its weight."""
        log_weight = self.channel.weigh(self.configuration, self.energies, nodes)[0]
        return log_weight >= log_bound or uniform() < math.exp(log_weight - log_bound)


class ArmKeeper(Keeper):
    """Keeps a channel by its arms, so that the placements around a hub are not listed."""

    def __init__(self, scene: Scene, number: int, rules: Rules) -> None:
        super().__init__(scene, number, rules)
        star = rules.stars[number]
        assert star is not None
        self.star = star

    def log_factor(self, shape: int | None, nodes: Numbers) -> tuple[float, Numbers]:
        """Return ln of an arm's factor, or for None a centre's, and its modes' occupations."""
        star = self.star
        matcher = star.centre if shape is None else star.shapes[shape]
        log = matcher.log_weight(counts := matcher.counts(self.configuration, nodes))
        if star.adds and log > -math.inf:
            log += star.exponent(shape, tuple([self.energies[node] for node in nodes]))
        return log, counts


class Reservoir(Keeper):
    """Enters a channel that reads modes with no node as their factor times all the rest.

    The rest is kept by `inner` in a table of its own, which no change of those modes touches.
    """

    def __init__(self, scene: Scene, inner: Keeper) -> None:
        super().__init__(scene, inner.number, inner.rules)
        self.inner = inner

    def copy_to(self, scene: Scene) -> "Reservoir":
        return Reservoir(scene, self.inner.copy_to(scene._replace(table=self.inner.table.copy())))

    def listed(self) -> list[tuple[Numbers, float]]:
        if (~self.number, ()) not in self.table.places:
            return []
        log_factor = self.channel.log_reservoir(self.configuration)
        return [(nodes, log_weight + log_factor) for nodes, log_weight in self.inner.listed()]

    def weigh_again(self, changed: set[int]) -> None:
        self.inner.weigh_again(changed)
        self._enter()

    def update(self, changed: Sequence[Numbers], born: range) -> None:
        self.inner.update(changed, born)
        self._enter()

    def _enter(self) -> None:
        rest, log_factor = self.inner.table, -math.inf
        try:
            log_factor = self.channel.log_reservoir(self.configuration)
        except ValueError:  # A function need have no value while the move cannot act.
            uniform = random.Random(0).random
            while rest.bands:
                if self._draw(uniform) is not None:
                    raise
        self.table.set((~self.number, ()), log_factor + rest.log_total(), rest.tier())

    def _draw(self, uniform: Uniform) -> Numbers | None:
        number, entry = self.inner.table.draw(uniform)
        nodes: Numbers | None = entry if number >= 0 else self.inner.propose(entry, uniform)
        return nodes

    def propose(self, entry: Any, uniform: Uniform) -> Numbers | None:
        if (nodes := self._draw(uniform)) is None:
            self._enter()
        return nodes
