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

from qnet._core.progress import progress
from qnet._core.types import Floats, Integers
from qnet._numerics.compile import inline, kernel
from qnet._numerics.intrinsics import Stream, new_stream, prefetch, random_below
from qnet.ensemble._solvers.levels import Levels
from qnet.ensemble.circle import angular_order, separation
from qnet.ensemble.link_law import level_gaps

# Pairs are binned by the signed square root of their gap, so bins are finest at the Fermi surface.
_WIDEST_ROOT = 16
_LENGTH_BINS = 2**18  # Where pairs are binned by ln x instead.
_SAMPLES = 4e6  # The least number of pairs that stand for the links.
_SHARPEST = 200.0  # A colder ensemble is walked as if at this β, which visits more pairs.
_MAX_LAYERS = 48
_SURVEYED_WALKERS = 4096  # Of a larger layer, a survey takes as few as one node in 64.
_PAIRS_PER_CALL = 2**21
_BATCH = 256
_LOG_ZERO = -750.0  # Below the logarithm of any float.
MAX_LINKS = 10**10

Way = tuple[Integers, Integers, int]  # Each walker's first target and count, and the direction.
# β, ln μ̂, the radius, the targets' largest ln κ, the nodes that a walker stands for, the effort,
# and the ln x of the first row, which is ∞ unless the rows are by length.
Law = tuple[float, float, float, float, float, float, float]

_separation = inline(separation, nan_free=True)


@inline
def _rough_exp(x: float) -> float:
    """Return e^x to 6%, and never more, by writing the bits of a float."""
    # The exponent's bias is 1023, and the 0.09 less keeps the straight mantissa below the curve.
    bits = np.int64((min(max(x, -60.0), 60.0) * (1 / math.log(2)) + 1022.91) * 2.0**52)
    return float(np.int64(bits).view(np.float64))


@kernel
def _walk(
    walkers: Floats, targets: Floats, way: Way, law: Law, stream: Stream, table: Floats
) -> None:
    """Add pairs to `table`, whose rows hold their number and their sums of ln x and ln κκ′.

    Nodes are rows (θ, ln κ). Without effort, blocks double. The last row is for x = 0. Given
    `shortest`, rows are by ln x from there up, and count expected links. A batch of walkers
    advances together, one stage at a time, so that no step waits for the one before it.
    """
    starts, counts, direction = way
    beta, log_mu, radius, heaviest, weight, effort, shortest = law
    slope, sharpness, by_length = min(1.0, beta), min(max(1.0, beta), 1e300), shortest < np.inf
    middle, steepness, allowance = len(table) // 2 - 1, min(sharpness, _SHARPEST), 1 / effort
    bins_per_root = middle / _WIDEST_ROOT
    bins_per_log = 2 * middle / (math.log(math.pi * radius) - shortest + 1)
    busy, picks, rows = np.empty((3, _BATCH), np.uint32)
    done, blocks = np.empty((2, _BATCH), np.int64)
    heres, theres, owns, logs, products, pairs = np.empty((6, _BATCH))
    size = waiting = 0
    while size or waiting < len(walkers):
        # Fill the batch, and pick one target in each walker's next block.
        while size < _BATCH and waiting < len(walkers):
            busy[size], done[size], blocks[size] = waiting, 0, 1
            size += counts[waiting] > 0
            waiting += 1
        for k in range(size):
            target = starts[busy[k]] + direction * (done[k] + random_below(stream, blocks[k]))
            picks[k] = target + len(targets) * ((target < 0) - (target >= len(targets)))
            prefetch(targets, 2 * np.int64(picks[k]))
        # Measure each pair, and add it to its row with the weight of its block.
        for k in range(size):
            heres[k], theres[k] = walkers[busy[k], 0], targets[picks[k], 0]
            owns[k], products[k] = walkers[busy[k], 1], walkers[busy[k], 1] + targets[picks[k], 1]
        for k in range(size):
            logs[k] = radius * _separation(heres[k], theres[k])
        for k in range(size):
            logs[k] = math.log(logs[k]) if logs[k] > 0 else _LOG_ZERO
        for k in range(size):
            gap = slope * logs[k] - products[k] - log_mu
            place = middle + math.copysign(bins_per_root * math.sqrt(abs(gap)), gap)
            place = bins_per_log * (logs[k] - shortest) if by_length else place
            place = min(max(place, 0.0), 2.0 * middle)
            touching = (logs[k] == _LOG_ZERO) & (slope > 0)
            rows[k] = np.int32(2.0 * middle + 1 if touching else place)
            pairs[k] = weight * blocks[k]
        if by_length:
            for k in range(size):
                pairs[k] /= 1 + math.exp(sharpness * (slope * logs[k] - products[k] - log_mu))
        for k in range(size):
            table[rows[k], 0] += pairs[k]
            table[rows[k], 1] += pairs[k] * logs[k]
            table[rows[k], 2] += pairs[k] * products[k]
        # Size the next blocks by the likeliest pair still to come, and drop finished walkers.
        kept = 0
        for k in range(size):
            walker, passed = busy[k], done[k] + blocks[k]
            least = slope * logs[k] - owns[k] - heaviest - log_mu
            wanted = _rough_exp(steepness * least) * allowance if effort else float(passed)
            wanted = 1.0 if (rows[k] > 2 * middle) & (effort > 0) else max(wanted, 1.0)
            left = counts[walker] - passed
            busy[kept], done[kept], blocks[kept] = walker, passed, int(min(wanted, float(left)))
            kept += left > 0
        size = kept


class Census:
    """The pairs of placed nodes, grouped into narrow levels."""

    def __init__(self, beta: float, log_kappa: Floats, theta: Floats) -> None:
        self.beta, self.n, self._theta = beta, len(theta), theta
        self._sharpness = min(max(1.0, beta), _SHARPEST)
        # Bins narrow with the Fermi step, whose width is 1/β.
        self._bins_per_root = int(min(300 * math.sqrt(max(1.0, beta)), 2**16))
        nodes = np.column_stack([theta, log_kappa]).take(angular_order(theta), axis=0)
        width = max(math.log(2), np.ptp(log_kappa) / _MAX_LAYERS)
        layer = ((nodes[:, 1] - log_kappa.min()) / width).astype(np.int8)
        nodes = nodes.take(np.argsort(layer, kind="stable"), axis=0)
        layers = sorted(filter(len, np.split(nodes, np.cumsum(np.bincount(layer)))), key=len)
        # For each layer: rows (θ, ln κ) by rising angle, the angles alone, and the largest ln κ.
        self._layers = [(part, part[:, 0].copy(), part[:, 1].max()) for part in layers]

    def _log_shortest_arc(self) -> float:
        angles = np.union1d(self._theta, [0, math.pi])  # At least two, if all nodes are at one.
        return math.log(separation(angles, np.roll(angles, 1)).min()) + math.log(self.n / tau)

    def _table(self, log_mu: float, links: float, care: float, by_length: bool = False) -> Floats:
        """Return the rows that `_walk` fills over all the layers."""
        if links > MAX_LINKS:
            raise ValueError(f"given angles allow {MAX_LINKS:.0e} expected links, not {links:.3g}")
        effort = self._sharpness * max(1, care * _SAMPLES / links) if care else 0.0
        walks_per_call = max(16, int(_PAIRS_PER_CALL / (64 + 4 * links / self.n)))
        bins = _LENGTH_BINS if by_length else 2 * _WIDEST_ROOT * self._bins_per_root
        table, stream = np.zeros((bins + 2, 3)), new_stream(np.random.default_rng(0))
        shortest = self._log_shortest_arc() if by_length else math.inf
        meetings = list(combinations_with_replacement(self._layers, 2))
        with progress("pairs", sum(len(own[0]) for own, _ in meetings), "walk") as bar:
            for (walkers, _, _), (targets, angles, heaviest) in meetings:
                skip = 1 if effort else min(64, len(walkers) // _SURVEYED_WALKERS + 1)
                for first in range(0, len(walkers), skip * walks_per_call):
                    last = min(first + skip * walks_per_call, len(walkers))
                    ranks = np.arange(first, last, skip)
                    part, weight = walkers.take(ranks, axis=0), (last - first) / len(ranks)
                    law = self.beta, log_mu, self.n / tau, heaviest, weight, effort, shortest
                    for way in _ways(part[:, 0], angles, ranks if walkers is targets else None):
                        _walk(part, targets, way, law, stream, table)
                    bar.update(last - first)
        table[-1, 1] = -np.inf
        return table[table[:, 0] > 0]

    def levels(self, log_mu: float, links: float | None, care: float = 1) -> Levels:
        """Return the levels, from `care` times the usual number of pairs.

        The effort is set by `links`, the number expected at this μ̂. Without it, a survey finds it.
        A survey has no `care`, and a small cost that does not depend on μ̂ being nearly right.
        """
        if links is None:
            links = max(self.n / 2, self.levels(log_mu, self.n, care=0).links())
        pairs, lengths, products = self._table(log_mu, links, care).T
        lengths, products = lengths / pairs, products / pairs
        gaps = level_gaps(self.beta, lengths, products + log_mu)
        return Levels(self.beta, pairs, gaps, lengths, products)

    def resolves(self, change: float) -> bool:
        """Return whether levels still serve after ln μ̂ has changed by so much."""
        bin_width = 2 * math.sqrt(abs(change)) / self._bins_per_root
        return self._sharpness * abs(change) < 0.5 and min(self.beta, 1e6) * bin_width < 0.05

    def link_lengths(self, log_mu: float, links: float) -> tuple[Floats, Floats]:
        """Return values of ln x, and the expected links at each."""
        counts, logs, _ = self._table(log_mu, links, 1, by_length=True).T
        return logs / counts, counts


def _ways(origins: Floats, angles: Floats, ranks: Integers | None) -> list[Way]:
    """Return the starts, counts and direction of the two walks from each origin to its antipode.

    Within one layer, where the origins have `ranks`, a walk meets only the later nodes.
    """
    if ranks is not None:
        antipodes = np.searchsorted(angles, origins + math.pi)
        ends = np.full_like(ranks, len(angles) - 1)
        return [(ranks + 1, antipodes - ranks - 1, 1), (ends, len(angles) - antipodes, -1)]
    starts = np.searchsorted(angles, origins)
    late = origins >= math.pi
    antipodes = np.searchsorted(angles, origins + np.where(late, -math.pi, math.pi))
    ahead = antipodes - starts + late * len(angles)
    return [(starts, ahead, 1), (starts - 1, len(angles) - ahead, -1)]
