"""Running a function over a grid of parameters, with replicas."""

import inspect
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from qnet._core.checks import check_count
from qnet._core.randomness import seeded_generator
from qnet._core.types import PathLike, RandomSource
from qnet.study.executors import Job, outcomes_of, runner
from qnet.study.grid import Grid, Point
from qnet.study.results import Outcome, assemble, listing, warn_of
from qnet.study.resuming import resume
from qnet.study.store import provenance

if TYPE_CHECKING:
    import distributed
    import xarray


class ScanError(RuntimeError):
    """Every point of a scan failed."""


def scan(
    measure: Callable[..., object],
    grid: Mapping[str, object],
    *,
    replicas: int = 1,
    rng: RandomSource = None,
    executor: "Executor | distributed.Client | None" = None,
    workers: int | None = None,
    store: PathLike | None = None,
    version: str | int | None = None,
) -> "xarray.Dataset":
    """Run a function at every combination of parameters, with replicas, and gather the results.

    A point's random stream depends only on the seed, its parameters (1 and 1.0 alike) and its
    replica. So the results are the same on any executor, and the grid and the replicas can grow.

    Parameters
    ----------
    measure : callable
        Called with the parameters as keywords, and with ``rng``, a NumPy generator, if it takes
        one. It returns a dict of numbers, text or arrays. A DataArray or Series keeps its axes.
        Arrays that differ from point to point are aligned, and padded with NaN.
    grid : dict
        For each parameter a sequence of numbers, text, booleans or None; or one such value, which
        is then fixed; or a dict that gives names to values of any kind.
    replicas : int
        The number of independent runs at each combination.
    rng : int or numpy.random.Generator, optional
        The root seed. By default the store's, or a fresh one.
    executor : concurrent.futures.Executor or dask.distributed.Client, optional
        Where to run. By default, in one local process for each core.
    workers : int, optional
        The number of local processes. With 1, the points run in this process.
    store : str or path, optional
        A folder in which each point is saved as it finishes. A rerun computes the cheapest stored
        point again, or every one if a file or environment variable that points read has changed,
        and then only what is missing. A store whose points come out otherwise, that was made with
        another seed, `measure` or `version`, or that is in use, is refused.
    version : str or int, optional
        Your own mark for what `measure` depends on, such as data files. With it, those are not
        watched, and no stored point is computed again.

    Returns
    -------
    xarray.Dataset
        Over the parameters and "replica", with the seed and the libraries' versions as attributes.

    Warns
    -----
    ScanWarning
        If points gave warnings, or failed. Their values are then NaN, the variable "failed" marks
        them, and the attribute "failures" lists them with their errors. The attribute "warnings"
        keeps the warnings.

    Raises
    ------
    ScanError
        If every point failed.

    Examples
    --------
    >>> import qnet
    >>> def measure(beta, n, rng):
    ...     return {"x": beta * n + rng.normal()}
    >>> data = qnet.scan(measure, {"beta": [0, 1], "n": [10, 20]}, replicas=3, rng=1, workers=1)
    >>> dict(data["x"].sizes)
    {'beta': 2, 'n': 2, 'replica': 3}
    """
    plan = Grid(grid)
    replicas = check_count("replicas", replicas, minimum=1)
    points, takes_rng = plan.points(replicas), _takes_rng(measure, plan)
    run = runner(executor, workers, len(points))
    generator, seed = seeded_generator(rng)
    seed = int(generator.integers(2**63)) if seed is None else seed
    job, version = Job(measure, plan, seed, takes_rng), None if version is None else str(version)
    with threadpool_limits(1):
        if store is None:
            outcomes, remarks = outcomes_of(job, points, run), list[str]()
        else:
            outcomes, seed, remarks = resume(store, job, points, run, rng is not None, version)
    data = assemble(plan.labels(), replicas, outcomes).squeeze(plan.fixed)
    data.attrs = provenance(seed, version)
    _report(data, plan, {point: outcomes[point] for point in points}, remarks)
    return data


def _takes_rng(measure: Callable[..., Any], grid: Grid) -> bool:
    """Return whether `measure` takes ``rng``, after checking that it takes the parameters."""
    if not callable(measure):
        raise TypeError(f"measure must be a function, not {type(measure).__name__}")
    signature = inspect.signature(measure)
    random = any(p.name == "rng" or p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
    try:
        signature.bind(**dict.fromkeys([*grid.axes, *["rng"] * random]))
    except TypeError as error:
        raise TypeError(f"measure does not fit the grid {list(grid.axes)}: {error}") from None
    return random


def _report(
    data: "xarray.Dataset", grid: Grid, outcomes: Mapping[Point, Outcome], remarks: list[str]
) -> None:
    failed = {point: outcome for point, outcome in outcomes.items() if outcome.error is not None}
    failures = [f"{grid.describe(point)}: {outcome.error}" for point, outcome in failed.items()]
    if len(failed) == len(outcomes):
        error = ScanError(f"every point failed, the first at {failures[0]}")
        error.add_note(next(iter(failed.values())).traceback)
        raise error
    if failed:
        data.attrs["failures"] = "\n".join(failures)
        count = f"{len(failed)} of {len(outcomes)} points"
        remarks.append(f"{count} failed, and their values are NaN:\n{listing(failures)}")
    told = [f"{grid.describe(p)}: {text}" for p, each in outcomes.items() for text in each.warnings]
    warn_of(data, told, remarks, stacklevel=3)
