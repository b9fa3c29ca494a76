"""Progress bars for long work, and a line in the log where no bar can be shown."""

import itertools
import logging
import math
import time
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

from qnet._core.workers import stop_if_abandoned

T = TypeVar("T")

_SECONDS_TO_JUDGE = 10  # Before this, a slow start distorts the estimate.
_SECONDS_WORTH_LOGGING = 120


def forecast(description: str, seconds: float) -> bool:
    """Log how long some work will still take, if that is minutes, and return whether it is."""
    if long := seconds > _SECONDS_WORTH_LOGGING:
        message = "qnet: %s will take about %.0f more minutes"
        logging.getLogger("qnet").warning(message, description, seconds / 60)
    return long


@cache
def _bar_class() -> type:
    from tqdm.auto import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            super().__init__(**options)
            self._description, self._done = options["desc"], 0.0
            self._first: tuple[float, float] | None = None  # The time, and the work done by then.

        def update(self, n: float | None = 1) -> bool | None:
            stop_if_abandoned()
            self._done += n or 0
            # The first step may hold a compilation, so the pace is taken from the later ones.
            started, skipped = self._first = self._first or (time.monotonic(), self._done)
            if self.disable and self._done > skipped and self.total:
                elapsed = time.monotonic() - started
                left = elapsed * (self.total - self._done) / (self._done - skipped)
                if elapsed > _SECONDS_TO_JUDGE and forecast(self._description, left):
                    self._first = math.inf, skipped  # Once is enough.
            return super().update(n or 0)

    return Bar


def progress(description: str, total: float | None, unit: str = "it") -> Any:
    """Return a tqdm bar that shows on a terminal or in a notebook once a second has passed.

    Elsewhere, work with a `total` that will take minutes logs its estimate once.
    """
    return _bar_class()(
        desc=description,
        total=total,
        unit=unit,
        unit_scale=True,
        delay=1,
        leave=False,
        disable=None,
    )


def chunks(description: str, total: int, size: int, unit: str = "it") -> Iterator[tuple[int, int]]:
    """Yield ranges (start, stop) that cover `total`, so that a kernel returns to see Ctrl-C."""
    if total <= size:
        yield 0, total
        return
    with progress(description, total, unit) as bar:
        for start in range(0, total, size):
            stop = min(start + size, total)
            yield start, stop
            bar.update(stop - start)


def each(description: str, items: Collection[T], size: int) -> Iterable[T]:
    """Return the items for a loop in Python, whose progress is updated after every `size`."""
    if len(items) <= max(size, 1):
        return items
    rest, runs = iter(items), chunks(description, len(items), max(size, 1))
    return (item for start, stop in runs for item in itertools.islice(rest, stop - start))
