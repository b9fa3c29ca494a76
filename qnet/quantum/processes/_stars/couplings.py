"""Bounds on a factor that reads both arms of a pair, and is no product of one for each.

Arms of similar energy, or similar occupations, get one label. The factor is bounded once for each
two labels, so that a compiled scan can look it up.
"""

import functools
import math
from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import numpy as np

from qnet._core.parameters import as_float
from qnet._core.types import Floats
from qnet.fock._algebra.keys import ModeKey
from qnet.fock.operators import Operator
from qnet.quantum.processes._stars.intervals import Interval, span
from qnet.quantum.processes._stars.profiles import Profile, occupations_near
from qnet.quantum.processes.channels import Channel
from qnet.quantum.processes.configuration import Numbers
from qnet.quantum.processes.matching import REMEMBERED, Matcher

Box: TypeAlias = tuple[Interval, ...]

CENTRE = 2  # In place of a shape.
# A scan reads a weight as share × e^log, where log is a multiple of this. Most weights then have
# one log, so that it needs no exponentials.
LOG_STEP = 200.0
_ROWS = 2**15  # That are kept.
_NO_ROW = np.zeros((0, 2))
_BINS = 4, 32  # The fewest and the most, over the bulk of the energies.
_MOST_LEVELS = 64  # In that bulk, for each level to have a label of its own.


class Coupling(ABC):
    """A label is a small number that stands for a box: an interval for each variable of an arm.

    `places` names the variables of the two arms and, if it has any, of the centre. `shape_of` says
    which arms are alike.
    """

    def __init__(self, shape_of: list[int], places: list[list[Any]]) -> None:
        self.shape_of, self.places = shape_of, places
        self.boxes: list[list[Box]] = [[], [], []]  # By shape or `CENTRE`, and by label.
        self.label = functools.lru_cache(REMEMBERED)(self._label)
        self._label_of = functools.cache(self._new_label)
        self._rows: dict[tuple[int, int, int], Floats] = {}

    @abstractmethod
    def _box(self, value: Any) -> Box:
        """Return the box that holds these values of the variables."""

    @abstractmethod
    def _logs(self, fixed: dict[Any, Interval], places: list[Any], boxes: list[Box]) -> Floats:
        """Return the bound with the variables at `places` in each box, and the others `fixed`."""

    def _label(self, shape: int, value: tuple[float, ...]) -> int:
        return self._label_of(shape, self._box(value))

    def _new_label(self, shape: int, box: Box) -> int:
        self.boxes[shape].append(box)
        return self.boxes[shape].index(box)

    def row(self, centre: int, shape: int, label: int) -> Floats:
        """Return the bound with each label of the other arm as (log, share), or (∞, 1) for none."""
        row = self._rows.get((centre, shape, label), _NO_ROW)
        if boxes := self.boxes[self.shape_of[1 - shape]][len(row) :]:
            fixed = dict(zip(self.places[shape], self.boxes[shape][label], strict=True))
            if len(self.places) > CENTRE:
                fixed.update(zip(self.places[CENTRE], self.boxes[CENTRE][centre], strict=True))
            with np.errstate(all="ignore"):
                logs = self._logs(fixed, self.places[1 - shape], boxes)
            logs = np.broadcast_to(np.where(np.isnan(logs), math.inf, logs), len(boxes))
            steps = np.rint(logs / LOG_STEP) * LOG_STEP
            shares = np.exp(np.subtract(logs, steps, np.zeros(len(logs)), where=np.isfinite(logs)))
            if len(self._rows) > _ROWS:
                self._rows.clear()
            row = self._rows[centre, shape, label] = np.vstack([row, np.stack([steps, shares], 1)])
        return row


class Energies(Coupling):
    """The factor e^(−βε), for an energy that is a `formula` or has few levels."""

    def __init__(self, channel: Channel, shape_of: list[int], centre: list[int], ends: list[int]):
        super().__init__(shape_of, [*([end] for end in ends), centre])
        law = channel.law
        assert law is not None
        self.channel, self.beta = channel, as_float("beta", channel.beta)
        self.symbols, self.formula = channel.move._formula
        low, self.median, high = law.quantiles(np.array([0.05, 0.5, 0.95])).tolist()
        bulk = np.count_nonzero((low <= law.probes) & (law.probes <= high))
        self.by_level = bool(law.tabulated and bulk <= _MOST_LEVELS)
        self.bounded = self.by_level or self.formula is not None
        self.width, self.bins = high - low or 1.0, _BINS[1]
        if self.formula is not None:  # Enough bins that βε varies by about 1 in each.
            with np.errstate(all="ignore"):
                least, most = span(self.formula, dict.fromkeys(self.symbols, (low, high)))
            self.bins = np.fmin(np.maximum(3 * self.beta * (most - least), _BINS[0]), _BINS[1])

    def _bin(self, energy: float) -> Interval:
        if self.by_level:
            return energy, energy
        index = math.asinh((energy - self.median) / self.width) * self.bins // 1  # Wider in tails.
        low, high = (self.median + self.width * math.sinh((index + x) / self.bins) for x in (0, 1))
        return low, high

    def _box(self, value: tuple[float, ...]) -> Box:
        return tuple(map(self._bin, value))

    def _logs(self, fixed: dict[Any, Interval], places: list[Any], boxes: list[Box]) -> Floats:
        if self.by_level:
            return np.array([self._log(fixed | {places[0]: level}) for (level,) in boxes])
        intervals = fixed | {places[0]: tuple(np.array(boxes)[:, 0].T)}
        least = span(self.formula, {self.symbols[p]: x for p, x in intervals.items()})[0]
        return np.multiply(-self.beta, least)  # type: ignore[no-any-return]

    def _log(self, levels: dict[int, Interval]) -> float:
        try:
            return self.channel.boltzmann(tuple([levels[p][0] for p in sorted(levels)]))[0]
        except Exception:  # These levels need never meet. If they do, weighing them raises.
            return math.inf


class Occupations(Coupling):
    """The squared profile of an `operator`, whose ladder weights are left to the arms."""

    def __init__(
        self,
        operator: Operator,
        shape_of: list[int],
        matchers: list[Matcher],
        positions: list[list[int]],
    ) -> None:
        self.profile, self.kinds = Profile(operator), matchers[0].kinds
        places = [
            [self.kinds.least((kind, *[at[p] for p in held])) for kind, *held in arm.slots.values()]
            for arm, at in zip(matchers, positions, strict=True)
        ]
        super().__init__(shape_of, places)

    def _box(self, value: Numbers) -> Box:
        return tuple(map(occupations_near, value))

    def _logs(self, fixed: dict[Any, Interval], places: list[Any], boxes: list[Box]) -> Floats:
        def occupations(key: ModeKey) -> list[Interval]:
            place = self.kinds.least(self.kinds.slots[key])
            return [fixed[place]] if place in fixed else [x[places.index(place)] for x in boxes]

        return self.profile.log_bound(occupations)
