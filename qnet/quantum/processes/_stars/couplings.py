"""Bounds on a factor that reads both arms of a pair, and is no product of one for each.

Arms of similar energy, or similar occupations, get one label. The factor is bounded once for each
two labels, so that a compiled scan can look it up.
"""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from qnet._core import scalars
from qnet._core.parameters import as_float
from qnet._core.types import Floats, Scalar
from qnet.fock._algebra.factors import Factor, element
from qnet.fock._algebra.polynomials import Terms
from qnet.fock.operators import Operator
from qnet.quantum.processes._stars.intervals import Interval, size_of, span
from qnet.quantum.processes.channels import Channel
from qnet.quantum.processes.configuration import Numbers
from qnet.quantum.processes.matching import Matcher

_ROWS = 2**15  # That are kept.
_BITS = 3  # Occupations that share so many leading bits get one label.
_BINS = 4, 32  # The fewest and the most, over the bulk of the energies.
_MOST_LEVELS = 64  # In that bulk, for each level to have a label of its own.
_TINY = 1e-150  # A smaller amplitude may have underflowed.


class Coupling(ABC):
    """A label is a small number that stands for a box: an interval for each variable of an arm.

    `places` says which variables each of the two arms holds, and `shape_of` which arms are alike.
    """

    def __init__(self, shape_of: list[int], places: list[list[Any]]) -> None:
        self.shape_of, self.places = shape_of, places
        self.labels: list[dict[tuple[Interval, ...], int]] = [{} for _ in set(shape_of)]
        self.boxes: list[list[tuple[Interval, ...]]] = [[] for _ in set(shape_of)]
        self.rows: dict[tuple[Any, ...], Floats] = {}

    @abstractmethod
    def label(self, shape: int, counts: Numbers, energy: float) -> int:
        """Return the label of an arm with these occupations, whose end has this energy."""

    def of_centre(self, energies: Sequence[float]) -> tuple[Any, ...]:
        """Return the pairs (variable, interval) that a centre with these energies fixes."""
        return ()

    @abstractmethod
    def _logs(self, fixed: dict[Any, Interval], places: list[Any], boxes: list[Any]) -> Floats:
        """Return the bound with the variables at `places` in each box, and the others `fixed`."""

    def _label_of(self, shape: int, box: tuple[Interval, ...]) -> int:
        if (label := self.labels[shape].setdefault(box, len(self.boxes[shape]))) == len(
            self.boxes[shape]
        ):
            self.boxes[shape].append(box)
        return label

    def row(self, centre: tuple[Any, ...], shape: int, label: int) -> Floats:
        """Return ln of the bound for this arm with each label of the other, or ∞ for no bound."""
        row, boxes = self.rows.get((centre, shape, label), ()), self.boxes[self.shape_of[1 - shape]]
        if len(row) < len(boxes) or not boxes:
            fixed = dict([*centre, *zip(self.places[shape], self.boxes[shape][label], strict=True)])
            with np.errstate(all="ignore"):
                logs = self._logs(fixed, self.places[1 - shape], boxes[len(row) :]) if boxes else ()
            if len(self.rows) > _ROWS:
                self.rows.clear()
            row = np.append(row, np.where(np.isnan(logs), math.inf, logs))
            self.rows[centre, shape, label] = row
        return row  # type: ignore[return-value]


class Energies(Coupling):
    """The factor e^(−βε), for an energy that is a `formula` or has few levels."""

    def __init__(self, channel: Channel, shape_of: list[int], centre: list[int], ends: list[int]):
        super().__init__(shape_of, [[end] for end in ends])
        law = channel.law
        assert law is not None
        self.channel, self.centre, self.beta = channel, centre, as_float("beta", channel.beta)
        self.symbols, self.formula = channel.move._formula
        low, self.median, high = law.quantiles(np.array([0.05, 0.5, 0.95])).tolist()
        bulk = np.count_nonzero((low <= law.probes) & (law.probes <= high))
        self.by_level = bool(law.tabulated and bulk <= _MOST_LEVELS)
        self.bounded = self.by_level or self.formula is not None
        self.width, self.bins = high - low or 1.0, _BINS[1]
        if self.formula is not None:  # Enough bins that βε varies by about 1 in each.
            with np.errstate(all="ignore"):
                least, most = span(self.formula, dict.fromkeys(self.symbols, (low, high)))
            self.bins = np.nan_to_num(
                np.clip(3 * self.beta * (most - least), *_BINS), nan=self.bins
            )

    def _bin(self, energy: float) -> Interval:
        if self.by_level:
            return energy, energy
        index = math.asinh((energy - self.median) / self.width) * self.bins // 1  # Wider in tails.
        low, high = (self.median + self.width * math.sinh((index + x) / self.bins) for x in (0, 1))
        return low, high

    def label(self, shape: int, counts: Numbers, energy: float) -> int:
        return self._label_of(shape, (self._bin(energy),))

    def of_centre(self, energies: Sequence[float]) -> tuple[Any, ...]:
        return tuple(zip(self.centre, map(self._bin, energies), strict=True))

    def _logs(self, fixed: dict[Any, Interval], places: list[Any], boxes: list[Any]) -> Floats:
        if self.by_level:
            return np.array([self._log(fixed | {places[0]: level}) for (level,) in boxes])
        intervals = fixed | {places[0]: tuple(np.array(boxes)[:, 0].T)}
        least = span(self.formula, {self.symbols[p]: x for p, x in intervals.items()})[0]
        return np.broadcast_to(-self.beta * least, len(boxes))

    def _log(self, levels: dict[int, Interval]) -> float:
        try:
            return self.channel.boltzmann(tuple([levels[p][0] for p in sorted(levels)]))[0]
        except Exception:  # These levels need never meet. If they do, weighing them raises.
            return math.inf


def _occupations(count: int) -> Interval:
    spare = max(count.bit_length() - _BITS, 0)
    low = count >> spare << spare
    return low, low + (1 << spare) - 1


@functools.lru_cache(2**12)
def _profile_span(factor: Factor, low: int, high: int) -> Interval:
    try:
        values = [float(element(factor, count)[0]) for count in range(low, high + 1)]
    except (OverflowError, TypeError, ValueError):  # Perhaps at an occupation that never comes.
        return math.nan, math.nan
    return min(values), max(values)


class Occupations(Coupling):
    """The squared profile of an `operator`, whose ladder weights are left to the arms."""

    def __init__(
        self,
        operator: Operator,
        shape_of: list[int],
        matchers: list[Matcher],
        positions: list[list[int]],
    ) -> None:
        import sympy

        def formula(terms: Terms) -> Scalar:
            return sympy.Add(
                *(
                    scalars.to_sympy(value)
                    * math.prod(self.symbols.setdefault(f, sympy.Dummy()) for f in monomial)
                    for monomial, value in terms
                )
            )

        self.symbols: dict[Factor, Scalar] = {}
        self.formula = sum(
            formula(terms.items())
            * math.prod(f.expression.xreplace({f.variable: formula(f.argument)}) for f in attached)
            for attached, terms in operator._parts.items()
        )
        self.kinds = kinds = matchers[0].kinds
        places = [
            [kinds.least((kind, *[held[p] for p in slot])) for kind, *slot in arm.slots.values()]
            for arm, held in zip(matchers, positions, strict=True)
        ]
        super().__init__(shape_of, places)

    def label(self, shape: int, counts: Numbers, energy: float) -> int:
        return self._label_of(shape, tuple(map(_occupations, counts)))

    def _logs(self, fixed: dict[Any, Interval], places: list[Any], boxes: list[Any]) -> Floats:
        intervals = {}
        for factor, symbol in self.symbols.items():
            if (place := self.kinds.least(self.kinds.slots[factor.mode])) in fixed:
                intervals[symbol] = _profile_span(factor, *fixed[place])
            else:
                spans = [_profile_span(factor, *box[places.index(place)]) for box in boxes]
                intervals[symbol] = tuple(np.transpose(spans))
        most = size_of(span(self.formula, intervals))[1]
        return np.broadcast_to(2 * np.log(np.maximum(most, _TINY)), len(boxes))
