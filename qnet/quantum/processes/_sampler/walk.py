"""Stepping a process by the Born rule.

One table holds the weights of the placements, and a step weighs again only those that it touched.
An entry may also stand for many placements, with a bound on their weight. A draw of it may then be
rejected, so that every step has the exact law.
"""

import copy
import random
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import Literal

import numpy as np

from qnet.quantum.processes._sampler.bracketing import Bracketing
from qnet.quantum.processes._sampler.keepers import ArmKeeper, Keeper, Reservoir, Scene, Uniform
from qnet.quantum.processes._sampler.scanning import Scanning
from qnet.quantum.processes._sampler.summing import Summing
from qnet.quantum.processes._sampler.table import Table
from qnet.quantum.processes.configuration import Configuration, Numbers
from qnet.quantum.processes.rules import Rules

Purpose = Literal["draw", "sum", "list"]

_BATCH = 1024  # Energies drawn at once. It is fixed, so that a short run starts a long one.


def uniform_source(generator: np.random.Generator) -> Uniform:
    """Return a source of uniform numbers, which is quicker than NumPy for one at a time."""
    return random.Random(generator.bytes(32)).random


def births(rules: Rules, generator: np.random.Generator) -> Iterator[float]:
    """Yield the energies of nodes without end."""
    while True:
        yield from rules.law.draw(_BATCH, generator).tolist() if rules.law else repeat(0.0)


def _keeper_class(rules: Rules, number: int, purpose: Purpose) -> type[Keeper]:
    if purpose == "list":
        return Keeper
    star, matcher = rules.stars[number], rules.channels[number].local
    if purpose == "sum":
        return Summing if star and Summing.suits(star) else Keeper
    reads_no_node = matcher.size and any(len(slot) == 1 for slot in matcher.slots.values())
    return Scanning if star else Bracketing if reads_no_node else Keeper


class Walk:
    """A basis state that moves on, with the weights of all that can happen to it.

    `energies` holds those of the nodes so far, and `births` yields those of the nodes to come.
    A walk whose `purpose` is "draw" draws steps quickly. For "sum" the table's total is Z. For
    "list" it does both, and every placement is listed.
    """

    def __init__(
        self,
        rules: Rules,
        occupied: Iterable[tuple[Numbers, int]],
        energies: list[float],
        births: Iterator[float],
        purpose: Purpose,
    ) -> None:
        classes = [_keeper_class(rules, number, purpose) for number in range(len(rules.channels))]
        for channel, keeper_class in zip(rules.channels, classes, strict=True):
            if not issubclass(keeper_class, ArmKeeper):
                channel.local.plan_searches()
        occupied, n = sorted(occupied), len(energies)
        self.rules, self.energies, self.births, self.table = rules, energies, births, Table()
        self.configuration = Configuration(rules.kinds, n, occupied)
        self.steps: list[tuple[int, Numbers]] = []  # The channel and the old nodes of each.
        self.keepers: list[Keeper] = []
        scene = Scene(self.configuration, energies, self.table)
        for number, channel in enumerate(rules.channels):
            own = scene._replace(table=Table()) if channel.reservoir else scene
            keeper = classes[number](own, number, rules)
            self.keepers.append(Reservoir(scene, keeper) if channel.reservoir else keeper)
            self.keepers[-1].update([mode for mode, _ in occupied], range(n))

    @classmethod
    def begin(cls, rules: Rules, start: int, births: Iterator[float], purpose: Purpose) -> "Walk":
        """Return a walk from one of the rules' starts, whose nodes draw the energies they lack."""
        occupied, given, *_ = rules.starts[start]
        energies = [*map(float, given), *islice(births, rules.n - rules.given)]
        return cls(rules, occupied, energies, births, purpose)

    def copy(self) -> "Walk":
        """Return a walk that goes on by itself. Every placement must be listed."""
        twin = copy.copy(self)
        scene = Scene(self.configuration.copy(), self.energies[:], self.table.copy())
        twin.configuration, twin.energies, twin.table = scene
        twin.steps, twin.keepers = self.steps[:], [each.copy_to(scene) for each in self.keepers]
        return twin

    def change_energies(self, energies: list[float]) -> None:
        """Give the nodes other energies. Every placement must be listed."""
        changed = {node for node, energy in enumerate(energies) if energy != self.energies[node]}
        self.energies[:] = energies
        for keeper in self.keepers:
            if keeper.channel.feels_energies:
                keeper.weigh_again(changed)

    def draw(self, uniform: Uniform) -> tuple[int, Numbers] | None:
        """Return the number of a channel and its old nodes, or None if no move is left."""
        while self.table.bands:
            number, nodes = self.table.draw(uniform)
            if number >= 0:
                return number, nodes
            if (nodes := self.keepers[~number].propose(nodes, uniform)) is not None:
                return ~number, nodes
        return None

    def advance(self, stop: int, uniform: Uniform) -> bool:
        """Step until `stop` steps are made, and tell whether the moves lasted so long."""
        while len(self.steps) < stop and (drawn := self.draw(uniform)):
            self.step(*drawn)
        return len(self.steps) == stop

    def step(self, number: int, nodes: Numbers) -> None:
        """Apply a channel to these old nodes, and bring the table up to date."""
        configuration, channel = self.configuration, self.rules.channels[number]
        born = range(configuration.n, configuration.n + channel.move.new_nodes)
        configuration.n = born.stop
        self.steps.append((number, nodes))
        for _ in born:
            self.energies.append(next(self.births))
        entries, changed, emptied = (*nodes, *born, *configuration.kinds.tail), [], []
        for mode_of, by in channel.changes:
            changed.append(mode := mode_of(entries))
            if not configuration.change(mode, by):
                emptied.append(mode)
        for keeper in self.keepers:
            keeper.update(changed, born)
        for mode in emptied:  # Until here its ties led to the placements that it has ended.
            configuration.untie(mode)
