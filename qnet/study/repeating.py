"""Computing stored points again, and refusing a store whose points come out otherwise."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from qnet.study.executors import Job, Run, outcomes_of
from qnet.study.grid import Point
from qnet.study.results import Outcome, Quantity
from qnet.study.store import Store

# The relative differences that count as rounding: between machines, and between versions.
_SAME_VERSION_TOLERANCE = 1e-9
_OTHER_VERSION_TOLERANCE = 1e-6
# More replicas are drawn, in these steps, until their range holds a value from another version.
# The range of a few is widened on each side by this share. That of many is not, or it would hold
# another model's values too; they are for rare values, and are drawn only where a point is quick.
_SPREAD_STEPS = dict.fromkeys((2, 4, 8, 16, 32, 64), 0.5)
_LONG_STEPS = dict.fromkeys((128, 256, 512), 0.0)
_QUICK_SECONDS = 0.1

Values = Mapping[str, Quantity]


class Repeater(NamedTuple):
    """A store, with the means to compute its points."""

    store: Store
    job: Job
    run: Run

    def fresh(self, points: Sequence[Point]) -> dict[Point, Outcome]:
        """Compute points, and store nothing."""
        return outcomes_of(self.job, points, self.run)

    def demand_same(self, points: Sequence[Point], suspect: str) -> dict[Point, Outcome]:
        """Return the points' outcomes today, or refuse and blame `suspect` if one differs."""
        outcomes, disputed = self._disputes(points, _SAME_VERSION_TOLERANCE)
        for point, names in disputed.items():
            self._refuse_any(names, point, suspect)
        return outcomes

    def demand_alike(self, point: Point) -> list[str]:
        """Refuse a point from before an upgrade, when a seed may have given other random numbers.

        A value need only lie in the spread of fresh replicas. Return those that passed in this way.
        """
        outcomes, disputed = self._disputes([point], _OTHER_VERSION_TOLERANCE)
        stored, first = self.store.found[point].outcome.values, outcomes[point]
        names, replicas, last = disputed.get(point, []), [first.values], point.replica
        # The first call may have compiled, so a second is timed.
        quick = names and self.fresh([point])[point].seconds < _QUICK_SECONDS
        for step, margin in (_SPREAD_STEPS | (_LONG_STEPS if quick else {})).items():
            more = [point._replace(replica=last + 1 + i) for i in range(step) if names]
            replicas += [each.values for each in self.fresh(more).values() if each.error is None]
            names = [name for name in names if not _in_spread(name, stored, replicas, margin)]
            last += step
        self._refuse_any(names, point, "measure")
        return disputed.get(point, [])

    def _refuse_any(self, names: list[str], point: Point, suspect: str) -> None:
        if names:
            evidence = f"{names[0]!r} differs at {self.job.grid.describe(point)}"
            raise self.store.refusal(f"before {suspect} was changed: {evidence}")

    def _disputes(
        self, points: Sequence[Point], tolerance: float
    ) -> tuple[dict[Point, Outcome], dict[Point, list[str]]]:
        """Return the points' outcomes, and the names of the values that are not as stored.

        What differs between two fresh runs, such as a timing, is left out.
        """
        first, unequal, disputed = self.fresh(points), {}, {}
        for point, (values, _, error, *_) in first.items():
            if error is not None:
                failure = f"{self.job.grid.describe(point)}, where it fails with {error}"
                raise self.store.refusal(f"when measure worked at {failure}")
            unequal[point] = _differences(self.store.found[point].outcome.values, values, tolerance)
        for point, second in self.fresh([point for point in points if unequal[point]]).items():
            varying = {} if second.error else _differences(first[point].values, second.values, 0)
            masks = unequal[point].items()
            disputed[point] = [n for n, mask in masks if (mask & ~varying.get(n, np.False_)).any()]
        return first, disputed


def _differences(left: Values, right: Values, tolerance: float) -> dict[str, Any]:
    masks = ((n, _unequal(left.get(n), right.get(n), tolerance)) for n in {**left, **right})
    return {name: mask for name, mask in masks if mask.any()}


def _form(value: Quantity) -> Any:
    coords = {dim: labels.tolist() for dim, labels in value.coords.items()}
    return value.dims, value.array.shape, value.is_text, coords


def _unequal(left: Quantity | None, right: Quantity | None, tolerance: float) -> Any:
    """Return where two values differ, element by element if they have one form."""
    if left is None or right is None or _form(left) != _form(right):
        return np.bool_(left is not right)
    if {left.array.dtype.kind, right.array.dtype.kind}.isdisjoint("fc"):
        return left.array != right.array
    return ~np.isclose(left.array, right.array, rtol=tolerance, atol=0, equal_nan=True)


def _in_spread(name: str, stored: Values, replicas: Sequence[Values], margin: float) -> bool:
    """Return whether a value is random and, if one number, in the replicas' widened range."""
    found = [values.get(name) for values in replicas]
    if not any(_unequal(found[0], each, tolerance=0).any() for each in found):
        return False
    arrays = [each.array for each in (stored.get(name), *found) if each]
    if len(arrays) <= len(found) or any(a.ndim or a.dtype.kind not in "iuf" for a in arrays):
        return True
    value, low, high = float(arrays[0]), float(np.min(arrays[1:])), float(np.max(arrays[1:]))
    slack = margin * (high - low)
    return not (value < low - slack or value > high + slack)  # NaN and ∞ say nothing.
