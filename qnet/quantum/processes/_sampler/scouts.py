"""Looking for weight behind choices that are too rare for any population to make.

A scout is a run that is forced into such choices, and otherwise follows the Born rule. Their chance
times its Π Z estimates the part of 𝒵 that lies behind them.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from qnet.quantum.processes._sampler.table import Table
from qnet.quantum.processes._sampler.walk import Walk
from qnet.quantum.processes.amplitudes import logarithm
from qnet.quantum.processes.configuration import Numbers
from qnet.quantum.processes.rules import Rules

_RARE = math.log(1 / 30)  # A kind of step with a lower chance may be forced.
_PATIENCE = 32  # Steps for which a scout waits for a rare step to become possible.
_REPEATS = (1, 1, 1, 2, 3, 5, 10)  # How many rare choices a scout makes.
_FORCING_ENERGIES = 1 / 3  # The share of the scouts that do.
_TAIL_DECADES = 14  # Of g, from which energies are forced.


class Report(NamedTuple):
    """A scout's ln Π Z, and ln of the chance that a run makes such choices at about that time."""

    log_product: float
    log_chance: float
    forced_energies: bool
    options: int = 1  # The number of rare starts, or sequences of channels, that it chose from.


def _rare_steps(walk: Walk, chooser: random.Random) -> list[list[tuple[int, Numbers, float]]]:
    """Return, by channel, rare placements with ln of the chance of any of about their weight."""
    total, rare = walk.table.log_total(), defaultdict(list)
    for keeper in walk.keepers:
        alike = defaultdict(list)
        for nodes, log_weight in keeper.listed():
            alike[log_weight // 2].append((nodes, log_weight))
        for group in alike.values():
            nodes, log_weight = chooser.choice(group)
            if (log_chance := log_weight + math.log(len(group)) - total) < _RARE:
                rare[keeper.number].append((keeper.number, nodes, log_chance))
    return list(rare.values())


def _rare_energy(rules: Rules, chooser: random.Random) -> tuple[float, float]:
    """Return any level or an energy far in a tail, and ln of the chance of such a one."""
    law = rules.law
    assert law is not None
    if law.discrete:
        energy = float(chooser.choice([*law.probes[[0, -1]], chooser.choice(law.probes)]))
        return energy, float(law.log_probability([energy])[0])
    tail = 10 ** -chooser.uniform(1, _TAIL_DECADES)
    return float(law.quantiles(np.array([chooser.choice([tail, 1 - tail])]))[0]), math.log(tail)


def _begin(rules: Rules, births: Iterator[float], chooser: random.Random) -> Walk:
    chances = [float(start.chance) for start in rules.starts]
    return Walk.begin(rules, chooser.choices(range(len(chances)), chances)[0], births, "list")


def rare_starts(rules: Rules) -> list[int]:
    """Return the numbers of the starts that runs seldom take."""
    return [number for number, start in enumerate(rules.starts) if logarithm(start.chance) < _RARE]


def starting_scout(
    rules: Rules, steps: int, births: Iterator[float], chooser: random.Random, number: int
) -> Report:
    """Make one run from this start."""
    walk, log_product = Walk.begin(rules, number, births, "list"), 0.0
    for done in range(steps):
        log_product += walk.table.log_total()
        walk.advance(done + 1, chooser.random)
    return Report(log_product, logarithm(rules.starts[number].chance), False)


def scout(rules: Rules, steps: int, births: Iterator[float], chooser: random.Random) -> Report:
    """Make one run with rare energies of its first nodes, or with rare steps."""
    repeats, log_chance, options = chooser.choice(_REPEATS), 0.0, 1
    feels_energies = any(channel.feels_energies for channel in rules.channels)
    if forced := feels_energies and chooser.random() < _FORCING_ENERGIES:
        energy, log_each = _rare_energy(rules, chooser)
        births = chain([energy] * repeats, births)
        repeats, log_chance = 0, repeats * log_each
    walk, log_product = _begin(rules, births, chooser), 0.0
    # Early steps have the most to come, so times are spread evenly in their logarithm.
    first = int((steps + 1) ** chooser.random()) - 1 if repeats else 0
    log_times, last = math.log(first + 1), first + _PATIENCE
    for done in range(steps):
        log_product += walk.table.log_total()
        if repeats and first <= done < last and (channels := _rare_steps(walk, chooser)):
            rare, options = chooser.choice(chooser.choice(channels)), options * len(channels)
            walk.step(*rare[:2])
            repeats, log_chance, log_times = repeats - 1, log_chance + rare[2] + log_times, 0.0
        elif drawn := walk.draw(chooser.random):
            walk.step(*drawn)
    return Report(log_product, log_chance, forced, options)


def repeating_scout(
    rules: Rules,
    steps: int,
    births: Iterator[float],
    chooser: random.Random,
    number: int,
    times: int,
) -> Report:
    """Make one run that takes this channel as soon as it can, up to so many times.

    Unless one of those steps is rare, the run counts as one that populations meet.
    """
    walk, log_product = _begin(rules, births, chooser), 0.0
    forced: list[float] = []
    for _ in range(steps):
        log_product += (total := walk.table.log_total())
        own = Table()
        for nodes, log_weight in walk.keepers[number].listed() if len(forced) < times else ():
            own.set(nodes, log_weight)
        if own.bands:
            forced.append(own.log_total() - total)
            walk.step(number, own.draw(chooser.random))
        elif drawn := walk.draw(chooser.random):
            walk.step(*drawn)
    return Report(log_product, sum(forced) if min(forced, default=0) < _RARE else 0.0, False)
