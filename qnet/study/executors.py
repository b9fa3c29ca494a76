"""Handing a scan's points to an executor, and collecting what comes back."""

import contextlib
import math
import os
import pickle
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import loky
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from qnet._core.progress import progress
from qnet._core.user_code import is_users
from qnet._core.workers import resolve_workers, single_worker
from qnet.study._surroundings import module_state
from qnet.study._surroundings.inputs import input_digest, recorded_inputs
from qnet.study._surroundings.recording import recorded_warnings
from qnet.study.grid import Grid, Point
from qnet.study.results import Outcome, as_quantities

# Points travel in batches, so that tiny ones cost little. A batch comes back after this long
# with what it has done, so that slow points are still saved, and shared out, one by one.
_BATCH_SECONDS = 0.2
_BATCHES = 512
_IDLE_SECONDS = 30
_THREADED = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "NUMEXPR_NUM", "VECLIB_MAXIMUM")
_ONE_THREAD = {f"{prefix}_THREADS": "1" for prefix in _THREADED}
_OUTSIDE_GENERATOR = (
    "measure drew from a generator made outside it, which would repeat its numbers at every point; "
    "take the argument rng and draw from that, as in law.rvs(random_state=rng)"
)
_CRASHED = "its process crashed or ran out of memory"

# Outcomes as they come back. An attempt at some points ends by returning those that were lost.
Arrivals = Generator[tuple[Point, Outcome], None, Any]


class Job(NamedTuple):
    """A measure with its grid and seed: all that a worker needs to compute any point.

    A job that is `watched` records what each point reads. One that is `asked` for inputs only
    returns their digests, as they are where the points run.
    """

    measure: Callable[..., Any]
    grid: Grid
    seed: int
    takes_rng: bool
    watched: bool = False
    asked: Sequence[str] = ()

    def compute(self, point: Point) -> Outcome:
        """Call the measure at a point. An error is an outcome like any other."""
        inputs = {name: input_digest(name) for name in self.asked}
        if self.asked:
            return Outcome({}, inputs=inputs)
        arguments = {name: choice.value for name, choice in self.grid.choices(point).items()}
        if self.takes_rng:
            arguments["rng"] = self.grid.generator(point, self.seed)
        watching = recorded_inputs(inputs) if self.watched else contextlib.nullcontext()
        start = time.perf_counter()
        try:
            with single_worker(), recorded_warnings() as told, watching:
                values = as_quantities(self.measure(**arguments), self.grid.axes)
        except (Exception, SystemExit) as error:
            return _failure(error)
        return Outcome(values, list(told), seconds=time.perf_counter() - start, inputs=inputs)


Run = Callable[[Job, Sequence[Point]], Arrivals]


class _Parcel:
    """A job that is pickled once, by a pickler that can send lambdas, if the executor pickles.

    Workers that are not `ours` hold the variables of their modules against the caller's.
    """

    def __init__(self, job: Job, *, ours: bool) -> None:
        self.job, self.ours = job, ours

    @cached_property
    def packed(self) -> tuple[bytes, module_state.Variables]:
        """The job with the list of its generators, and the variables that it reads."""
        try:
            packer = module_state.Packer(self.job)
        except Exception as error:
            advice = f"measure and grid cannot be sent to other processes ({error}); pass workers=1"
            raise TypeError(advice) from None
        return packer.packed, module_state.variables_read(packer.code)

    def __getstate__(self) -> dict[str, Any]:
        packed, variables = self.packed
        digests = tuple(each._replace(packed=b"") for each in variables if not self.ours)
        return {"job": None, "ours": self.ours, "packed": (packed, digests)}


def _failure(error: BaseException) -> Outcome:
    summary = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return Outcome({}, error=summary, traceback="".join(traceback.format_exception(error)))


def _compute_batch(parcel: _Parcel, batch: Sequence[Point]) -> list[Outcome]:
    """Return the outcomes of the first points of a batch, and of one at least."""
    job, copied = (parcel.job, []) if parcel.job else pickle.loads(parcel.packed[0])
    remarks: list[str] = [] if parcel.job else module_state.disagreements(parcel.packed[1])
    copied += module_state.adopted_generators
    untouched, outcomes = pickle.dumps(copied), list[Outcome]()
    with contextlib.nullcontext() if parcel.job or parcel.ours else threadpool_limits(1):
        deadline = time.monotonic() + _BATCH_SECONDS
        for point in batch:
            outcome = job.compute(point)
            outcomes.append(outcome._replace(warnings=[*outcome.warnings, *remarks]))
            if pickle.dumps(copied) != untouched:
                return [*outcomes[:-1], Outcome({}, error=_OUTSIDE_GENERATOR)]
            if time.monotonic() > deadline:
                break
    return outcomes


def _attempt(executor: Any, parcel: _Parcel, points: Sequence[Point]) -> Arrivals:
    """Run the points. Return those that the executor lost, in their order, with its errors."""
    finished: queue.SimpleQueue[Future[list[Outcome]]] = queue.SimpleQueue()
    pending: dict[Future[list[Outcome]], Sequence[Point]] = {}
    lost: dict[Point, Exception] = {}

    def submit(points: Sequence[Point], size: int) -> None:
        for start in range(0, len(points), size):
            batch = points[start : start + size]
            try:
                future = executor.submit(_compute_batch, parcel, batch)
            except Exception as error:
                lost.update(dict.fromkeys(batch, error))
            else:
                pending[future] = batch
                future.add_done_callback(finished.put)

    try:
        submit(points, math.ceil(len(points) / _BATCHES))
        while pending:
            batch = pending.pop(future := finished.get())
            try:
                outcomes = future.result()
            except Exception as error:
                lost.update(dict.fromkeys(batch, error))
            else:
                yield from zip(batch, outcomes, strict=False)
                submit(batch[len(outcomes) :], len(outcomes))
    except BaseException:
        if parcel.ours:
            executor.shutdown(wait=True, kill_workers=True)
        else:
            for future in pending:
                future.cancel()
        raise
    return {point: lost[point] for point in points if point in lost}


def doubling_groups(points: Sequence[Point]) -> list[Sequence[Point]]:
    """Return the points in groups of 1, 1, 2, 4, …"""
    stops = [2**power for power in range((len(points) - 1).bit_length() + 1)] if points else []
    return [points[stop // 2 : stop] for stop in stops]


def _isolate_crashes(attempt: Callable[..., Arrivals], points: Sequence[Point]) -> Arrivals:
    """Run the points, and fail only one that is lost when it runs alone.

    A crash takes other points with it. Its cause is most likely among the first that were lost, so
    they are tried again in doubling groups, and so on within any group that crashes.
    """
    lost = yield from attempt(points)
    if len(points) == 1 and lost:
        error = lost[points[0]]
        crashed = isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"
        yield points[0], Outcome({}, error=_CRASHED) if crashed else _failure(error)
    else:
        for suspects in doubling_groups(list(lost)):
            yield from _isolate_crashes(attempt, suspects)


def _caller_state() -> str:
    """Return a text that changes when workers kept from an earlier scan would be out of date."""
    own = map(sys.modules.get, filter(is_users, sorted(sys.modules.keys() - {"__main__"})))
    files = [Path(file) for module in own if (file := getattr(module, "__file__", None))]
    edits = [(file, file.stat().st_mtime_ns) for file in files if file.exists()]
    return ascii([edits, Path.cwd(), sys.path, sorted(os.environ.items())])


def _start_worker(variables: module_state.Variables, _state: str) -> None:
    """Prepare a worker of our own. loky keeps its workers while these arguments stay the same."""
    tqdm.set_lock(threading.RLock())  # Its own is a semaphore, which a killed worker would leak.
    module_state.adopt(variables)


def _run_here(job: Job, points: Sequence[Point]) -> Arrivals:
    return ((point, job.compute(point)) for point in points)


def _run_in_own_pool(workers: int, job: Job, points: Sequence[Point]) -> Arrivals:
    parcel = _Parcel(job, ours=True)
    _, variables = parcel.packed  # A measure that cannot be sent fails here, once.
    start = {"initializer": _start_worker, "initargs": (variables, _caller_state())}
    pool = partial(loky.get_reusable_executor, workers, timeout=_IDLE_SECONDS, env=_ONE_THREAD)
    return _isolate_crashes(lambda some: _attempt(pool(**start), parcel, some), points)


def _run_on(executor: Any, job: Job, points: Sequence[Point]) -> Arrivals:
    """Run on the user's executor. A process pool dies of a crash, so its twin takes over."""
    parcel = _Parcel(job, ours=False)
    with contextlib.ExitStack() as twins:

        def attempt(points: Sequence[Point]) -> Arrivals:
            nonlocal executor
            if twin := _twin_if_broken(executor):
                twins.close()
                executor = twin
                twins.callback(executor.shutdown, wait=False)
            return _attempt(executor, parcel, points)

        yield from _isolate_crashes(attempt, points)


def _twin_if_broken(pool: Any) -> Any:
    """Return a new pool like a broken one, whose settings the libraries keep private, or None."""
    if issubclass(type(pool), ProcessPoolExecutor) and pool._broken:
        own = {"mp_context": pool._mp_context, "max_tasks_per_child": pool._max_tasks_per_child}
        make = partial(ProcessPoolExecutor, **own)
    elif isinstance(pool, loky.ProcessPoolExecutor) and pool._flags.broken:
        make = partial(loky.ProcessPoolExecutor, context=pool._context, env=pool._env)
    else:
        return None
    return make(pool._max_workers, initializer=pool._initializer, initargs=pool._initargs)


def outcomes_of(
    job: Job, points: Sequence[Point], run: Run, keep: Callable[..., None] | None = None
) -> dict[Point, Outcome]:
    """Compute points, with a progress bar, and hand each one that works to `keep` at once."""
    if not points:
        return {}
    outcomes, arrivals = {}, run(job, points)
    # Closing stops the workers, also if Ctrl-C comes between two arrivals.
    with progress("scan", len(points), "point") as bar, contextlib.closing(arrivals):
        for point, outcome in arrivals:
            outcomes[point] = outcome
            if outcome.error is not None:
                bar.set_postfix_str(f"failed at {job.grid.describe(point)}", refresh=False)
            elif keep:
                keep(point, outcome)
            bar.update()
    return outcomes


def runner(executor: Any, workers: int | None, size: int) -> Run:
    """Return how to run a scan of `size` points, from its arguments `executor` and `workers`."""
    if executor is None:
        cores = resolve_workers(workers)
        return partial(_run_in_own_pool, cores) if min(cores, size) > 1 else _run_here
    if workers is not None:
        raise ValueError("give either executor or workers, since an executor has its own workers")
    if hasattr(executor, "get_executor"):  # A Dask client.
        return partial(_run_on, executor.get_executor(pure=False))
    if isinstance(executor, type) or not hasattr(executor, "submit"):
        wanted = "a concurrent.futures executor or a Dask client"
        raise TypeError(f"executor must be {wanted}, not {executor!r:.60}")
    return partial(_run_on, executor)
