"""The checks that a store's points are what the scan would compute today."""

import logging
import operator
import os
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from qnet._core.types import PathLike
from qnet.study import format_1
from qnet.study._surroundings.inputs import MISSING, WRITTEN
from qnet.study.executors import Job, Run, doubling_groups, outcomes_of
from qnet.study.fingerprint import Fingerprint
from qnet.study.grid import Grid, Point, label_order
from qnet.study.repeating import Repeater
from qnet.study.results import Outcome
from qnet.study.store import FORMAT, Store, library_versions, locked

Digests = Mapping[str, str | None]  # A part with the digest None is not compared.


def resume(
    path: PathLike, job: Job, points: list[Point], run: Run, seed_given: bool, version: str | None
) -> tuple[dict[Point, Outcome], int, list[str]]:
    """Check a store and add the points that it lacks. Return all, its seed, and any remarks."""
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
        kept, remarks = _check(store, job, run, grid, before) if store.points else ({}, [])
        digests = {**before.digests, **kept}
        versions = old["versions"] if store.points else library_versions()
        store.describe(**settings, fixed=grid.fixed, digests=digests, versions=versions)
        try:
            new = outcomes_of(job, [p for p in points if p not in store.found], run, store.add)
        finally:
            after = Fingerprint(job.measure, grid.named).digests
            if written := [*_changed(before.digests, after), *(after.keys() - digests.keys())]:
                store.describe(digests=digests | dict.fromkeys(written))
    return {point: new.get(point) or store.found[point].outcome for point in points}, seed, remarks


def _changed(old: Digests, new: Digests) -> list[str]:
    return [name for name, digest in new.items() if digest and old.get(name) not in (None, digest)]


def _check(
    store: Store, job: Job, run: Run, grid: Grid, fingerprint: Fingerprint
) -> tuple[Digests, list[str]]:
    """Refuse a store of another function. Return the digests that it should keep, and remarks."""
    kept, unknown = _check_code(store, job, grid, fingerprint.digests)
    repeater, remarks = Repeater(store, job, run), []
    store.series = 1 + max(saved.series for saved in store.points.values())
    _check_inputs(repeater)
    for point in _witnesses(store, grid, both_ends=bool(unknown)) if job.watched else ():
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
    return kept, remarks


def _check_code(store: Store, job: Job, grid: Grid, found: Digests) -> tuple[Digests, list[str]]:
    """Refuse an edit. Return the digests to keep, and the parts that have none to compare."""
    old, current = store.manifest["digests"], store.manifest["format"] == FORMAT
    subject, written = (job.measure, grid.named), []
    found = found if current else format_1.digests(*subject)
    if differing := _changed(old, found):
        python = store.manifest["versions"]["python_version"]
        if python.split(".")[:2] != library_versions()["python_version"].split(".")[:2]:
            raise store.refusal(f"under Python {python}, whose compiled functions differ")
        for point in _witnesses(store, grid)[:1]:
            job.compute(point)  # In this process, a list that it appends to is seen to grow.
        after = Fingerprint(*subject).digests if current else format_1.digests(*subject)
        written = _changed(found, after)
        if edited := [name for name in differing if name not in written]:
            raise store.refusal(f"before {edited[0]} was changed")
    return (old if current else {}) | dict.fromkeys(written), [n for n in found if not found[n]]


def _check_inputs(repeater: Repeater) -> None:
    """Repeat all the points if a file or variable that any read has changed, and demand the same.

    Those that did not read it are repeated too, since one point may load a file for the next.
    """
    if not (changed := _changed_inputs(*repeater)):
        return
    store, first = repeater.store, min(changed)
    message = "qnet: %s has changed, so the %d stored points are computed again and compared"
    logging.getLogger("qnet").warning(message, first, len(store.found))

    def urgency(point: Point) -> Any:
        outcome = store.found[point].outcome
        return changed.keys().isdisjoint(outcome.inputs), point.replica, outcome.seconds

    cleared = {name: MISSING for name, digest in changed.items() if digest == MISSING}
    repeated: dict[Point, Outcome] = {}
    for group in doubling_groups(sorted(store.found, key=urgency)):
        repeated |= repeater.demand_same(group, first)
    cleared |= (entry for outcome in repeated.values() for entry in outcome.inputs.items())
    if unread := changed.keys() - cleared.keys():
        raise store.refusal(
            f"before {min(unread)} was changed, which no point has read again (if it is held in a "
            "cache, restart Python and try once more)"
        )
    # While there are points that could not be repeated, the change stays on record.
    for point, saved in store.found.items() if len(store.found) == len(store.points) else ():
        read = {**repeated[point].inputs, **saved.outcome.inputs}
        inputs = read | {n: cleared[n] for n in read if n in cleared and read[n] != WRITTEN}
        store.write(point, saved._replace(outcome=saved.outcome._replace(inputs=inputs)))


def _changed_inputs(store: Store, job: Job, run: Run) -> dict[str, str | None]:
    """Return each input that is not as some point read it, with its digest where points run."""
    read = {entry for saved in store.points.values() for entry in saved.outcome.inputs.items()}
    names = {name for name, _ in read} - {name for name, digest in read if digest == WRITTEN}
    if not names or not store.found:
        return {}
    [answer] = outcomes_of(job._replace(asked=sorted(names)), [min(store.found)], run).values()
    today = answer.inputs.get
    # A file read by its full path is also noted by a relative one, which other folders lack.
    echoes = {(tail, old) for name, old in read for tail in _tails(name) if today(tail) == MISSING}
    return {n: today(n) for n, old in read - echoes if n in names and today(n) != old}


def _tails(name: str) -> list[str]:
    """Return the relative names that a full path has from each folder above it."""
    starts = [place for place, letter in enumerate(name) if letter == os.sep]
    return [] if name.startswith(".") else [f".{name[start:]}" for start in starts]


def _witnesses(store: Store, grid: Grid, *, both_ends: bool = False) -> list[Point]:
    """Return the cheapest stored point of each series and version, in the grid if possible.

    A parameter of 0, such as β, can switch off what was edited, so the cheapest point without one
    comes too. Format 1 has no timings, so there the smallest n stands for the cheapest. With
    `both_ends`, the last point of that n comes too, where models differ most.
    """
    found, shape = store.found, [len(axis) for axis in grid.axes.values()]

    def cost(point: Point) -> Any:
        labels, replica, outcome, _, _ = found[point]
        size = labels.get("n", 0)
        return outcome.seconds or [*map(label_order, [size, *labels.values(), replica])]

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
