"""The checks that a store's points are what the scan would compute today."""

import contextlib
import logging
import operator
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from qnet._core.types import PathLike
from qnet.study import format_1
from qnet.study._surroundings.inputs import MISSING, WRITTEN
from qnet.study.executors import Job, Run, doubling_groups
from qnet.study.fingerprint import Fingerprint
from qnet.study.grid import Grid, Point, label_order
from qnet.study.repeating import Repeater
from qnet.study.results import Outcome
from qnet.study.store import FORMAT, Store, library_versions, locked

Digests = Mapping[str, str | None]  # A part with the digest None is not compared.


@contextlib.contextmanager
def resumed(
    path: PathLike, job: Job, run: Run, *, seed_given: bool, version: str | None
) -> Iterator[tuple[Store, Job, list[str]]]:
    """Lock and check a store. Yield it, the job with its seed, and any remarks for the user."""
    with locked(path) as store:
        old, grid = store.manifest, job.grid
        seed = old["seed"] if old and not seed_given else job.seed
        settings = {"seed": seed, "version": version, "parameters": sorted(grid.axes)}
        # Where nothing has finished, as after a first try with a mistake, nothing can be mixed.
        for name, value in settings.items() if store.points else ():
            if old[name] != value:
                raise store.refusal(f"with {name} {old[name]!r}, not {value!r}")
        job = job._replace(grid=store.place(grid, seed), seed=seed, watched=version is None)
        before = Fingerprint(job.measure, grid.named)
        kept, remarks = (
            _check(Repeater(store, job, run), grid, before) if store.points else ({}, [])
        )
        digests = {**before.digests, **kept}
        versions = old["versions"] if store.points else library_versions()
        store.describe(**settings, fixed=grid.fixed, digests=digests, versions=versions)
        try:
            yield store, job, remarks
        finally:
            after = Fingerprint(job.measure, grid.named).digests
            if written := [*_changed(before.digests, after), *(after.keys() - digests.keys())]:
                store.describe(digests=digests | dict.fromkeys(written))


def _changed(old: Digests, new: Digests) -> list[str]:
    return [name for name, digest in new.items() if digest and old.get(name) not in (None, digest)]


def _check(repeater: Repeater, grid: Grid, fingerprint: Fingerprint) -> tuple[Digests, list[str]]:
    """Refuse a store of another function. Return the digests that it should keep, and remarks."""
    store, job, _ = repeater
    current, remarks = store.manifest["format"] == FORMAT, []

    def digests() -> Digests:
        arguments = job.measure, grid.named
        return Fingerprint(*arguments).digests if current else format_1.digests(*arguments)

    found = fingerprint.digests if current else digests()
    unknown = [name for name, digest in found.items() if digest is None]
    witnesses = _witnesses(store, grid, both_ends=bool(unknown))
    written = _check_digests(store, found, digests, lambda: list(map(job.compute, witnesses[:1])))
    store.series = 1 + max(saved.series for saved in store.points.values())
    _check_inputs(repeater)
    for point in witnesses if job.watched else ():
        saved = store.found[point]
        store.series = saved.series
        upgraded = saved.changed_libraries() - (set() if fingerprint.uses_qnet else {"qnet"})
        if not upgraded:
            repeater.demand_same([point], "measure")
        elif loose := repeater.demand_alike(point):
            unknown.append(f"the random values {', '.join(loose)}")
    if other := dict(store.manifest["versions"].items() - library_versions().items()):
        remarks.append(f"store {store.folder} was begun with {other}")
    if unknown:
        remarks.append(
            f"store {store.folder} is from an earlier version of qnet or its libraries, so these "
            f"could not be checked exactly: {'; '.join(dict.fromkeys(unknown))}. Its points were "
            "kept; name another store if you have changed the function or its model since"
        )
    return (store.manifest["digests"] if current else {}) | dict.fromkeys(written), remarks


def _check_digests(
    store: Store, found: Digests, digests: Callable[[], Digests], call_here: Callable[[], object]
) -> list[str]:
    """Refuse an edit. Return the parts that differ only because the measure writes to them."""
    differing = _changed(store.manifest["digests"], found)
    if not differing:
        return []
    python = store.manifest["versions"]["python_version"]
    if python.split(".")[:2] != library_versions()["python_version"].split(".")[:2]:
        raise store.refusal(f"under Python {python}, whose compiled functions differ")
    call_here()  # In this process, a list that the measure appends to is seen to grow.
    written = _changed(found, digests())
    for name in differing:
        if name not in written:
            raise store.refusal(f"before {name} was changed")
    return written


def _check_inputs(repeater: Repeater) -> None:
    """Repeat all the points if a file or variable that any read has changed, and demand the same.

    Those that did not read it are repeated too, since one point may load a file for the next.
    """
    store, job, _ = repeater
    read = {entry for saved in store.points.values() for entry in saved.outcome.inputs.items()}
    names = {name for name, _ in read} - {name for name, digest in read if digest == WRITTEN}
    if not names or not store.found:
        return
    asking = repeater._replace(job=job._replace(asked=sorted(names)))
    [today] = (outcome.inputs for outcome in asking.fresh([min(store.found)]).values())
    differing = {(name, old) for name, old in read if name in names and today.get(name) != old}
    # A file read by its full path is also noted by a relative one, which other folders lack.
    echoes = {(tail, digest) for name, digest in read for tail in _tails(name)}
    changed = {
        name for name, old in differing if today.get(name) != MISSING or (name, old) not in echoes
    }
    if not changed:
        return
    message = "qnet: %s has changed, so the %d stored points are computed again and compared"
    logging.getLogger("qnet").warning(message, min(changed), len(store.found))

    def urgency(point: Point) -> Any:
        outcome = store.found[point].outcome
        return changed.isdisjoint(outcome.inputs), point.replica, outcome.seconds

    cleared = {name: MISSING for name in changed if today.get(name) == MISSING}
    repeated: dict[Point, Outcome] = {}
    for group in doubling_groups(sorted(store.found, key=urgency)):
        repeated |= repeater.demand_same(group, min(changed))
    for outcome in repeated.values():
        cleared |= outcome.inputs
    if unread := changed - cleared.keys():
        raise store.refusal(
            f"before {min(unread)} was changed, which no point has read again (if it is held in a "
            "cache, restart Python and try once more)"
        )
    # While there are points that could not be repeated, the change stays on record.
    for point, saved in store.found.items() if len(store.found) == len(store.points) else ():
        inputs = {
            name: digest if digest == WRITTEN else cleared.get(name, digest)
            for name, digest in {**repeated[point].inputs, **saved.outcome.inputs}.items()
        }
        store.write(point, saved._replace(outcome=saved.outcome._replace(inputs=inputs)))


def _tails(name: str) -> list[str]:
    """Return the relative names that a full path has from each folder above it."""
    starts = [place for place, letter in enumerate(name) if letter == os.sep]
    return [] if name.startswith(".") else [f".{name[start:]}" for start in starts]


def _witnesses(store: Store, grid: Grid, *, both_ends: bool) -> list[Point]:
    """Return the cheapest stored point of each series and version, in the grid if possible.

    A parameter of 0, such as β, can switch off what was edited, so the cheapest point without one
    comes too. Format 1 has no timings, so there the smallest n stands for the cheapest. With
    `both_ends`, the last point of that n comes too, where models differ most.
    """
    found, shape = store.found, [len(axis) for axis in grid.axes.values()]

    def cost(point: Point) -> Any:
        labels, replica, outcome, _, _ = found[point]
        return outcome.seconds or [
            *map(label_order, [labels.get("n", 0), *labels.values(), replica])
        ]

    def first_inside(points: list[Point]) -> Point:
        return next((p for p in points if all(map(operator.lt, p.indices, shape))), points[0])

    groups, chosen = defaultdict(list), []
    for point, saved in found.items():
        groups[saved.series, saved.versions].append(point)
    for _, points in sorted(groups.items()):
        points.sort(key=cost)
        zeros = [operator.countOf(found[point].parameters.values(), 0) for point in points]
        fewest = min(zeros)
        plainest = [point for point, count in zip(points, zeros, strict=True) if count == fewest]
        chosen += [cheapest := first_inside(points), first_inside(plainest)]
        if both_ends and "n" in grid.axes:
            size = found[cheapest].parameters["n"]
            alike = [point for point in points if found[point].parameters["n"] == size]
            chosen.append(first_inside(alike[::-1]))
    return list(dict.fromkeys(chosen))
