"""Running a long kernel in parts, so that Python shows progress and sees Ctrl-C."""

import logging
import time
from collections.abc import Callable, Iterator

from qnet._core.progress import progress

WORK_PER_CALL = 1 << 25  # In steps of a kernel's inner loop.
_SECONDS_TO_JUDGE = 0.5
_SECONDS_WORTH_ANNOUNCING = 30


def run_in_parts(description: str, total: int, advance: Callable[..., int], *rest: object) -> None:
    """Call ``advance(position, budget, *rest)`` for the next position, from 0 to `total`."""
    position = advance(0, WORK_PER_CALL, *rest)
    if position < total:
        with progress(description, total) as bar:
            while position < total:
                bar.update(position - bar.n)
                position = advance(position, WORK_PER_CALL, *rest)


def run_with_forecast(job: str, parts: Iterator[int], steps: float, advice: str) -> None:
    """Run the `parts` of a job, which yield their steps, of which `steps` in all are expected.

    If the pace of the first moments says that it will take long, log that with a cheaper way.
    """
    skipped = next(parts, 0)  # This may hold a compilation.
    start, done = time.monotonic(), 0
    for work in parts:
        done += work
        if (elapsed := time.monotonic() - start) > _SECONDS_TO_JUDGE:
            break
    else:
        return
    seconds = elapsed * (steps - skipped - done) / done
    with progress(job, steps if seconds > 0 else None, "step") as bar:
        if seconds > _SECONDS_WORTH_ANNOUNCING:
            message = "qnet: %s will take roughly %g minutes on this graph; %s"
            logging.getLogger("qnet").warning(message, job, float(f"{seconds / 60:.1g}"), advice)
            bar.total = None if bar.disable else bar.total  # One line in the log is enough.
        bar.update(skipped + done)
        for work in parts:
            bar.update(work)
