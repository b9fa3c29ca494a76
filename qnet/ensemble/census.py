"""Sums over all pairs of many placed nodes, in time nearly linear in the links.

Nodes are layered by hidden degree and sorted by angle. From each node, a walk goes outwards through
a layer in blocks, and one pair picked at random stands for its block. A block holds at most
1/effort expected links, so likely pairs are all counted exactly, however the angles are bunched,
and the relative variance of the total is below 1/(effort · links). The seed is fixed.
"""

import math
from itertools import combinations_with_replacement
from math import tau

import numpy as np

from qnet._compile import kernel
from qnet._intrinsics import Stream, new_stream, random_uniform
from qnet._progress import progress
from qnet._types import Floats, Integers
from qnet.ensemble.levels import Levels, level_gaps

# Pairs are binned by the signed square root of their gap, so bins are finest at the Fermi surface.
_WIDEST_ROOT = 16
_SAMPLES = 4e6
_SHARPEST = 200.0  # A colder ensemble is walked as if at this β, which visits more pairs.
_PAIRS_PER_CALL = 2**21
MAX_LINKS = 10**10


@kernel
def _walk(
    walkers: Floats,
    targets: Floats,
    starts: Integers,
    counts: Integers,
    direction: int,
    law: tuple[float, float, float, float, float],
    effort: float,
    weight: float,
    by_length: bool,
    stream: Stream,
    table: Floats,
) -> None:
    """Add pairs to `table`, whose rows hold their number and their sums of ln x and ln κκ′.

    Nodes are rows (θ, ln κ). Without effort, blocks double. The last row is for x = 0.
    """
    slope, sharpness, log_mu, radius, heaviest = law
    middle = len(table) // 2 - 1
    bins_per_root = middle / _WIDEST_ROOT
    for walker in range(len(walkers)):
        angle, own = walkers[walker, 0], walkers[walker, 1]
        done, block = 0, 1
        while done < counts[walker]:
            block = min(block, counts[walker] - done)
            target = starts[walker] + direction * (done + int(block * random_uniform(stream)))
            target += len(targets) * ((target < 0) - (target >= len(targets)))
            low, high = min(angle, targets[target, 0]), max(angle, targets[target, 0])
            length = radius * min(high - low, (tau - high) + low)
            log_length = math.log(length) if length > 0 else -745.0
            product = own + targets[target, 1]
            gap = slope * log_length - product - log_mu
            pairs = weight * block
            if by_length:
                pairs /= 1 + math.exp(sharpness * gap)
                place = bins_per_root / 2 * (log_length + 8)
            else:
                place = math.copysign(bins_per_root * math.sqrt(abs(gap)), gap)
            row = int(min(max(middle + place, 0), 2 * middle))
            if length == 0 and slope > 0:
                row = 2 * middle + 1
            table[row, 0] += pairs
            table[row, 1] += pairs * log_length
            table[row, 2] += pairs * product
            done += block
            if effort > 0:
                least = gap + product - own - heaviest  # Of all the pairs still to come.
                size = math.exp(min(sharpness, _SHARPEST) * least) / effort
                block = 1 if length == 0 and slope > 0 else int(min(max(size, 1), 2**40))
            else:
                block = done


class Census:
    """The pairs of placed nodes, grouped into narrow levels."""

    def __init__(self, beta: float, links: float, log_kappa: Floats, theta: Floats) -> None:
        if links > MAX_LINKS:
            raise ValueError(f"given angles allow {MAX_LINKS:.0e} expected links, not {links:.3g}")
        self.beta, self.n = beta, len(theta)
        self._walks_per_call = max(16, int(_PAIRS_PER_CALL / (64 + 4 * links / self.n)))
        self._sharpness = min(max(1.0, beta), _SHARPEST)
        self._effort = self._sharpness * max(1, _SAMPLES / links)
        self._bins_per_root = int(4096 * np.clip(math.sqrt(beta / _SHARPEST), 1, 16))
        order = np.argsort(theta)
        nodes = np.column_stack([theta[order], log_kappa[order]])
        width = max(math.log(2), np.ptp(log_kappa) / 48)
        layer = ((nodes[:, 1] - log_kappa.min()) / width).astype(np.int8)
        layers = (nodes[layer == index] for index in np.flatnonzero(np.bincount(layer)))
        self._layers = sorted(layers, key=len)

    def _table(self, log_mu: float, effort: float, *, by_length: bool = False) -> Floats:
        table = np.zeros((2 * _WIDEST_ROOT * self._bins_per_root + 2, 3))
        stream = new_stream(np.random.default_rng(0))
        model = min(1.0, self.beta), min(max(1.0, self.beta), 1e300), log_mu, self.n / tau
        meetings = list(combinations_with_replacement(self._layers, 2))
        with progress("pairs", sum(len(walkers) for walkers, _ in meetings), "walk") as bar:
            for walkers, targets in meetings:
                angles, law = targets[:, 0].copy(), (*model, targets[:, 1].max())
                skip = 1 if effort else min(64, len(walkers) // 4096 + 1)
                for first in range(0, len(walkers), skip * self._walks_per_call):
                    last = min(first + skip * self._walks_per_call, len(walkers))
                    ranks = np.arange(first, last, skip)
                    part, weight = walkers[ranks], (last - first) / len(ranks)
                    for way in _ways(part[:, 0], angles, ranks if walkers is targets else None):
                        _walk(part, targets, *way, law, effort, weight, by_length, stream, table)
                    bar.update(last - first)
        return table

    def _levels(self, table: Floats, log_mu: float) -> Levels:
        table[-1, 1] = -np.inf
        pairs, lengths, products = table[table[:, 0] > 0].T
        lengths, products = lengths / pairs, products / pairs
        gaps = level_gaps(self.beta, lengths, products + log_mu)
        return Levels(self.beta, pairs, gaps, lengths, products)

    def survey(self, log_mu: float) -> Levels:
        """Return rough levels, at a small cost that does not depend on μ̂ being nearly right."""
        return self._levels(self._table(log_mu, 0.0), log_mu)

    def levels(self, log_mu: float) -> Levels:
        return self._levels(self._table(log_mu, self._effort), log_mu)

    def resolves(self, change: float) -> bool:
        """Return whether levels still serve after ln μ̂ has changed by so much."""
        bin_width = 2 * math.sqrt(abs(change)) / self._bins_per_root
        return self._sharpness * abs(change) < 0.5 and min(self.beta, 1e6) * bin_width < 0.05

    def link_lengths(self, log_mu: float) -> tuple[Floats, Floats]:
        """Return rising values of ln x, and the expected links at each."""
        levels = self._levels(self._table(log_mu, self._effort, by_length=True), log_mu)
        order = np.argsort(levels.log_lengths)
        return levels.log_lengths[order], levels.weights[order]


def _ways(
    origins: Floats, angles: Floats, ranks: Integers | None
) -> list[tuple[Integers, Integers, int]]:
    """Return the starts, counts and direction of the two walks from each origin to its antipode.

    Within one layer, where the origins have `ranks`, a walk meets only the later nodes.
    """
    antipodes = np.searchsorted(angles, origins + math.pi)
    if ranks is not None:
        ends = np.full_like(ranks, len(angles) - 1)
        return [(ranks + 1, antipodes - ranks - 1, 1), (ends, len(angles) - antipodes, -1)]
    starts = np.searchsorted(angles, origins)
    ahead = antipodes - starts + np.searchsorted(angles, origins - math.pi)
    return [(starts, ahead, 1), (starts - 1, len(angles) - ahead, -1)]
