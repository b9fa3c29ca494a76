"""Drawing from items whose weights change, and may differ by any factor."""

import math
from array import array
from bisect import bisect_left, insort
from collections.abc import Callable, Hashable, Iterator
from math import ceil, exp, floor
from operator import attrgetter
from typing import Any, TypeAlias

from qnet._core.memory import check_memory

_NEVER = -math.inf  # The logarithm of the weight 0.
_RESERVED = 2**18
_BYTES_PER_ITEM = 1000  # With what the callers keep for it.
_WIDTH = 2  # Of a band, in nats. A draw within it is accepted with a chance of at least e^(−2).
_UNIT = 2.0**56  # Weights are whole multiples of a band's ceiling over this, so sums never drift.
_BANDS = 32  # That count, from the top. Beyond them, no float could show the weight.
_RATIOS = [math.exp(-_WIDTH * below) for below in range(_BANDS)]  # Of a ceiling to the top one.

_Key: TypeAlias = tuple[float, int]  # Minus a band's tier, and minus its ceiling in widths.
_key_of = attrgetter("key")


class _Band:
    """Items with their weights over the band's ceiling, and the sum of those in units."""

    __slots__ = ("items", "key", "shares", "total")

    def __init__(self, key: _Key, items: list[Any], shares: "array[float]", total: int) -> None:
        self.key, self.items, self.shares, self.total = key, items, shares, total


class Table:
    """Items in bands of similar weight. Only the highest tier that has any item counts."""

    __slots__ = ("bands", "falling", "places", "room", "sums")

    def __init__(self) -> None:
        self.bands: dict[_Key, _Band] = {}
        self.falling: list[_Band] = []  # The same, from the heaviest.
        self.places: dict[Any, tuple[_Key, int]] = {}
        self.room = _RESERVED  # The number of items for which there is known to be memory.
        self.sums: list[float] | None = None  # What `_sums` gave, until the next change.

    def copy(self) -> "Table":
        twin = Table()
        twin.falling = [_Band(b.key, b.items[:], b.shares[:], b.total) for b in self.falling]
        twin.bands, twin.places = {band.key: band for band in twin.falling}, self.places.copy()
        return twin

    def set(self, item: Hashable, log_weight: float, tier: float = 0) -> None:
        """Add an item or change its weight. A weight of 0 removes it."""
        self.sums, places, bands = None, self.places, self.bands
        if place := places.pop(item, None):
            key, index = place
            band = bands[key]
            items, shares = band.items, band.shares
            band.total -= floor(shares[index] * _UNIT)
            last, share = items.pop(), shares.pop()
            if index < len(items):
                items[index], shares[index], places[last] = last, share, place
            elif not index:
                del bands[key], self.falling[bisect_left(self.falling, key, key=_key_of)]
        if log_weight > _NEVER:
            ceiling = ceil(log_weight / _WIDTH)
            if (key := (-tier, -ceiling)) not in bands:
                bands[key] = _Band(key, [], array("d"), 0)
                insort(self.falling, bands[key], key=_key_of)
            band, share = bands[key], exp(log_weight - _WIDTH * ceiling)
            places[item] = band.key, len(band.items)
            band.items.append(item)
            band.shares.append(share)
            band.total += floor(share * _UNIT)
            if len(places) > self.room:
                check_memory(f"listing over {self.room:,} placements", _RESERVED * _BYTES_PER_ITEM)
                self.room += _RESERVED

    def _sums(self) -> list[float]:
        """Return the running sums of the bands' weights from the top, in units of the top band."""
        (top_tier, top), total, sums = self.falling[0].key, 0.0, []
        for band in self.falling:
            tier, depth = band.key
            if tier != top_tier or depth - top >= _BANDS:
                break
            total += band.total * _RATIOS[depth - top]
            sums.append(total)
        self.sums = sums
        return sums

    def log_total(self) -> float:
        """Return the logarithm of the sum of the weights."""
        if not self.falling:
            return -math.inf
        return math.log((self.sums or self._sums())[-1] / _UNIT) - _WIDTH * self.falling[0].key[1]

    def items(self) -> Iterator[tuple[Any, float]]:
        """Yield each item with the logarithm of its weight."""
        for band in self.falling:
            for item, share in zip(band.items, band.shares, strict=True):
                yield item, math.log(share) - _WIDTH * band.key[1]

    def tier(self) -> float:
        """Return the highest tier that has an item, or 0."""
        return -self.falling[0].key[0] if self.falling else 0

    def draw(self, uniform: Callable[[], float]) -> Any:
        """Return an item in proportion to its weight. There must be one."""
        sums = self.sums or self._sums()
        band = self.falling[bisect_left(sums, uniform() * sums[-1])]
        shares = band.shares
        size = len(shares)
        while True:
            spot = uniform() * size  # Its whole part picks an item, and the rest may accept it.
            index = floor(spot)
            if spot - index < shares[index]:
                return band.items[index]
