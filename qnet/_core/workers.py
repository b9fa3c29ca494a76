"""The `workers` keyword, and the thread pool that runs kernels."""

import contextlib
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from qnet._core.checks import check_count

T = TypeVar("T")
R = TypeVar("R")

_MANY_STEPS = 1 << 22  # A fraction of a second, even if each misses the cache.
_default_workers: ContextVar[int | None] = ContextVar("default_workers", default=None)
# In a thread that works for another: set once that one has stopped waiting for it.
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


@cache
def usable_cores() -> int:
    """Return the cores that this process may use, after affinity and container limits."""
    import loky

    return int(loky.cpu_count())


def resolve_workers(workers: int | None) -> int:
    """Return `workers`, or by default the usable cores, or 1 inside a scan."""
    if workers is None:
        return _default_workers.get() or usable_cores()
    return check_count("workers", workers, minimum=1)


@contextlib.contextmanager
def single_worker() -> Iterator[None]:
    """Make `workers` default to 1, for work that is already one of many."""
    token = _default_workers.set(1)
    try:
        yield
    finally:
        _default_workers.reset(token)


def stop_if_abandoned() -> None:
    """End a block whose result nobody waits for, since Ctrl-C reaches only the main thread."""
    if (abandoned := _abandoned.get()) is not None and abandoned.is_set():
        raise CancelledError


def thread_map(
    function: Callable[[T], R], blocks: Sequence[T], workers: int | None
) -> Generator[R, None, None]:
    """Yield `function` of each block in order.

    After Ctrl-C, the running blocks end at their next report of progress.
    """
    threads = min(resolve_workers(workers), len(blocks))
    if threads <= 1:
        yield from map(function, blocks)
        return
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=_abandoned.set, initargs=(abandoned,))
    try:
        yield from pool.map(function, blocks)
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


def interruptible(function: Callable[..., R], *arguments: Any, **options: Any) -> R:
    """Make one long call that cannot be cut up, such as LAPACK's, so that Ctrl-C ends the wait.

    The function must release the GIL, as NumPy's do, and change nothing that outlives it, since
    an abandoned call runs to its end in the background.
    """
    outcome: Future[R] = Future()

    def work() -> None:
        try:
            outcome.set_result(function(*arguments, **options))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return outcome.result()


def run_whole(steps: int, function: Callable[..., R], *arguments: object) -> R:
    """Call a kernel that makes one pass of so many steps, as `interruptible` if they are many."""
    stop_if_abandoned()
    return interruptible(function, *arguments) if steps > _MANY_STEPS else function(*arguments)
