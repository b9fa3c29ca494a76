"""What `scan` costs beyond the points themselves, and what a second core gains. In wall time."""

from _timing import header, race, row  # isort: skip

import tempfile
import time

import qnet

TINY = {"x": range(100), "y": range(100)}


def tiny(x, y, rng):
    return {"value": x * y + rng.random()}


def busy(index, rng):
    stop = time.process_time() + 1
    while time.process_time() < stop:
        rng.random(1000)
    return index


def timed(measure, grid, **options):
    job = lambda: qnet.scan(measure, grid, rng=1, **options)  # noqa: E731
    return race(job, rounds=1, clock=time.perf_counter)[0]


def main():
    qnet.scan(tiny, {"x": 0, "y": 0})  # Imports are not what is being timed.
    header("20 points of one second", "seconds", "speed-up")
    grid = {"index": range(20)}
    alone = timed(busy, grid, workers=1)
    row("1 worker", alone, 1.0)
    for label in ("2 workers, which have to start", "2 workers, already running"):
        seconds = timed(busy, grid, workers=2)
        row(label, seconds, alone / seconds)

    header("10⁴ tiny points", "seconds")
    row("2 workers", timed(tiny, TINY, workers=2))
    row("1 worker", timed(tiny, TINY, workers=1))
    with tempfile.TemporaryDirectory() as store:
        row("2 workers, with a store", timed(tiny, TINY, workers=2, store=store))
        row("read back from the store", timed(tiny, TINY, workers=2, store=store))


if __name__ == "__main__":
    main()
