"""Finite bases: the states of chosen modes, with cutoffs and fixed particle numbers."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from qnet._core.checks import check_count
from qnet._core.memory import check_memory
from qnet._core.scalars import HUGE
from qnet._core.types import Integers
from qnet.fock._algebra.action import BasisState, basis_state
from qnet.fock._algebra.keys import Families, ModeKey, families_of, merge_families
from qnet.fock._algebra.polynomials import reordering_sign
from qnet.fock._matrices.table import Table, in_order, ranges, run_sums
from qnet.fock.printing import TEXT

ADVICE = "list fewer modes, lower the cutoff or fix the number of particles"
_BYTES_PER_LISTED_STATE = 400
_BYTES_PER_COUNT = 64
_MAX_TOTALS = 10**6
_DILUTE_FROM_MODES = 64  # With so many, a fixed particle number leaves most of them empty.

Filling = tuple[tuple[int, int], ...]  # (position, occupation) of the occupied modes, in order
Places = dict[BasisState, tuple[int, int]]  # The index of each state in a basis, and its sign there
Counts = int | Mapping[Any, int] | None  # One for all modes, or by family or ModeKey
Totals = int | Iterable[int] | Mapping[Any, int | Iterable[int]] | None  # In all, or by family
Sector = tuple[list[int], list[int]]  # Positions, and the rising totals that they may hold


def _cutoffs(keys: list[ModeKey], cutoff: Counts) -> list[float]:
    if not isinstance(cutoff, Mapping):
        limit = math.inf if cutoff is None else check_count("cutoff", cutoff, minimum=1)
        return [limit if key.family.levels is None else math.inf for key in keys]
    limits = {which: check_count("cutoff", value, minimum=1) for which, value in cutoff.items()}
    return [limits.get(key, limits.get(key.family, math.inf)) for key in keys]


def _allowed(totals: Any) -> list[int]:
    several = totals if np.iterable(totals) and not isinstance(totals, str) else [totals]
    if isinstance(several, range) and several[_MAX_TOTALS:]:
        raise ValueError(f"particles may list at most {_MAX_TOTALS:,} numbers, not {several}")
    if not (allowed := sorted({check_count("particles", count) for count in several})):
        raise ValueError("particles must list at least one number")
    return allowed


def _sectors(keys: list[ModeKey], particles: Totals) -> list[Sector]:
    if not isinstance(particles, Mapping):
        return [] if particles is None else [(list(range(len(keys))), _allowed(particles))]
    sectors = []
    for family, totals in particles.items():
        positions = [place for place, key in enumerate(keys) if key.family == family]
        if not positions:
            raise ValueError(f"particles names {family!r:.60}, which is no family of the modes")
        sectors.append((positions, _allowed(totals)))
    return sectors


def _windows(allowed: list[int], room: int) -> tuple[list[int], list[int]]:
    """Return the ranges (starts, stops) of counts that up to `room` more make an allowed total."""
    gaps = [(low, high) for low, high in itertools.pairwise(allowed) if high - low > room + 1]
    starts = [allowed[0], *(high for _, high in gaps)]
    return [start - room for start in starts], [*(low + 1 for low, _ in gaps), allowed[-1] + 1]


class Basis:
    """The kept states in lexicographic order of their occupations, the first mode leading.

    Attributes
    ----------
    keys : list of ModeKey
    levels : list of int
        How many occupations each mode has.
    sectors : list of (positions, allowed totals)
    free : list of int
        The positions that are in no sector.
    dimension : int
    """

    def __init__(self, keys: list[ModeKey], cutoff: Counts, particles: Totals) -> None:
        self.keys = keys
        self.families = families_of(self.keys, {})
        self.position = {key: place for place, key in enumerate(self.keys)}
        self.sectors = _sectors(self.keys, particles)
        limits = _cutoffs(self.keys, cutoff)
        for positions, allowed in self.sectors:
            for place in positions:
                limits[place] = min(limits[place], allowed[-1] + 1)
        sizes = [min(n, key.family.levels or n) for key, n in zip(keys, limits, strict=True)]
        if math.inf in sizes:
            unbounded = keys[sizes.index(math.inf)]
            raise ValueError(f"{unbounded!r} has infinitely many levels, so it needs a cutoff")
        self.levels = list(map(int, sizes))
        counted = {place for positions, _ in self.sectors for place in positions}
        self.free = [place for place in range(len(self.keys)) if place not in counted]
        for positions, allowed in self.sectors:
            room = sum(self.levels[place] - 1 for place in positions)
            if allowed[0] > room:
                raise ValueError(f"particles={allowed[0]} is more than these modes can hold")
            allowed[:] = [total for total in allowed if total <= room]
            check_memory(f"particles={allowed[-1]}", _BYTES_PER_COUNT * allowed[-1])
        self.dimension = self.count(range(len(keys)))

    def count(self, run: range) -> int:
        """Return the number of different occupations that a run of the modes can have."""
        count = math.prod(self.levels[place] for place in self.free if place in run)
        for positions, allowed in self.sectors:
            sizes = [self.levels[place] for place in positions if place in run]
            # The ways to hold 0, 1, … particles inside the run
            ways = np.zeros(allowed[-1] + 1, int if sum(map(math.log2, sizes)) < 62 else object)
            ways[0] = 1
            for size in sizes:
                ways = ways.cumsum()
                ways[size:] -= ways[:-size].copy()
            room = sum(self.levels[place] - 1 for place in positions if place not in run)
            windows = zip(*_windows(allowed, room), strict=True)
            count *= sum(int(ways[max(start, 0) : stop].sum()) for start, stop in windows)
        return count

    def reserve(self, size: int) -> None:
        """Refuse a job that takes `size` bytes for each state, if that cannot fit."""
        exponent = math.log10(self.dimension)
        shown = f"{self.dimension:,}" if exponent < 15 else f"about 1e{exponent:.0f}"
        check_memory(f"a basis of {shown} states", min(size * self.dimension, HUGE), ADVICE)

    def require(self, keys: Iterable[ModeKey], families: Families) -> None:
        """Check that these modes are in the basis, and that no family clashes with its own."""
        merge_families(families, self.families)
        for key in keys:
            if key not in self.position:
                raise ValueError(f"modes must include {key!r}")

    def _fillings(self, positions: list[int], allowed: list[int]) -> Iterator[Filling]:
        room = list(itertools.accumulate(self.levels[place] - 1 for place in positions[::-1]))
        room = [*room[::-1], 0]
        pending: list[tuple[Filling, int, int]] = [((), 0, total) for total in allowed]
        while pending:
            filled, first, left = pending.pop()
            if not left:
                yield filled
                continue
            for index in range(first, len(positions)):
                if room[index] < left:
                    break
                place, least = positions[index], max(1, left - room[index + 1])
                for count in range(least, min(left + 1, self.levels[place])):
                    pending.append(((*filled, (place, count)), index + 1, left - count))

    def fillings(self) -> list[Filling]:
        """List the states, each at a cost that depends on what it occupies."""
        self.reserve(_BYTES_PER_LISTED_STATE)
        choices: list[Iterable[Filling]] = [self._fillings(*sector) for sector in self.sectors]
        for place in self.free:
            choices.append([(), *[((place, count),) for count in range(1, self.levels[place])]])
        states = (tuple(sorted(itertools.chain(*parts))) for parts in itertools.product(*choices))
        return in_order(states, key=lambda state: [(-place, count) for place, count in state])

    def places(self) -> Places:
        """Return every state with its index and its `sign`."""
        states = (basis_state({self.keys[p]: n for p, n in filling}) for filling in self.fillings())
        return {state: (index, self.sign(state)) for index, state in enumerate(states)}

    def sign(self, state: BasisState) -> int:
        """Return the sign between the canonical order of the fermions and this basis's order."""
        return reordering_sign([self.position[key] for key in state[0]])

    def locate(self, table: Table) -> tuple[Integers, Integers]:
        """Return the index of each of a table's states of these modes, and its `sign`."""
        if self.sectors:
            rows = self.table().find(table)
        else:
            places = np.array([self.position.get(key, 0) for key in table.keys], int)[table.modes]
            strides = np.cumprod([1, *self.levels[:0:-1]])[::-1]
            too_high = table.counts >= np.array(self.levels, int)[places]
            rows = run_sums(strides[places] * table.counts, table.starts)
            rows[run_sums(too_high.astype(int), table.starts) > 0] = -1
        if (rows < 0).any():
            missing = TEXT.state({table.state(rows.argmin()): 1})
            raise ValueError(f"the cutoff or particles leaves out {missing}")
        fermions = [key for key in self.keys if key.fermionic]
        if fermions == sorted(fermions):
            return rows, np.ones(len(rows), int)
        return rows, np.array(list(map(self.sign, table.states())), int)

    def to_qutip(self, array: Any) -> Any:
        """Wrap a matrix or a vector. With no fixed particle number, each mode is a subsystem."""
        import qutip

        sizes = [self.dimension] if self.sectors or not self.keys else self.levels
        return qutip.Qobj(array, dims=[sizes, sizes if array.ndim == 2 else [1] * len(sizes)])

    def occupations(self, start: int, stop: int) -> Integers:
        """Return, in order, the occupations that the modes from `start` to `stop` can have."""
        table = np.zeros((1, 0), dtype=np.int64)
        for place in range(start, stop):
            size = self.levels[place]
            if sector := next((each for each in self.sectors if place in each[0]), None):
                positions, allowed = sector
                held = table[:, [p - start for p in positions if start <= p < place]].sum(axis=1)
                room = sum(self.levels[p] - 1 for p in positions if not start <= p <= place)
                bounds = np.array(_windows(allowed, room))[:, None] - held[:, None]
                firsts, stops = np.minimum(np.maximum(bounds, 0), size)
                counts = ranges(firsts.ravel(), (stops - firsts).ravel())[1]
                repeats = (stops - firsts).sum(axis=1)
            else:
                counts, repeats = np.arange(size * len(table)) % size, size
            table = np.concatenate([table.repeat(repeats, axis=0), counts[:, None]], axis=1)
        return table

    def table(self) -> Table:
        """Return the states, with their fermions in the order of this basis."""
        order = np.argsort([not key.fermionic for key in self.keys], kind="stable")
        if self.sectors and len(self.keys) >= _DILUTE_FROM_MODES:
            fillings = self.fillings()
            states = np.repeat(np.arange(self.dimension), list(map(len, fillings)))
            pairs = np.fromiter((x for each in fillings for pair in each for x in pair), np.int64)
            places, counts = pairs.reshape(-1, 2).T
            modes = np.argsort(order)[places]
            items = np.lexsort([modes, states])
            modes, counts = modes[items], counts[items]
        else:
            self.reserve(40 * len(self.keys))
            dense = self.occupations(0, len(self.keys))[:, order]
            states, modes = dense.nonzero()
            counts = dense[states, modes]
        keys = tuple(self.keys[place] for place in order)
        starts = states.searchsorted(np.arange(self.dimension + 1))
        return Table(keys, starts, modes.astype(np.int32), counts.astype(np.int32))
