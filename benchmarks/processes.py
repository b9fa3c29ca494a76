"""The time and memory of a step of a process, and the calibration of its estimate of ln 𝒵.

python benchmarks/processes.py [--full] [steps] [memory] [partition] [TEXT ...]

With a TEXT, only the processes whose name holds it are run.
"""

import contextlib
import math
import sys
import tracemalloc
from functools import partial

from _timing import header, race, row  # isort: split

import numpy as np
from scipy import stats

import qnet

FULL = "--full" in sys.argv
N = qnet.number
c = qnet.Fermion("c", symmetric=True)
FERMION, BOSON = qnet.Fermion("d", symmetric=True), qnet.Boson("d", symmetric=True)
fuel, mark = qnet.Boson("fuel"), qnet.Boson("mark", symmetric=True)


def glue(d, i, j, new):
    return c(i, new).dag() * c(j, new).dag() * d(i, j).dag() * N(c(i, j))


def close(d, rate, i, j, k):
    return rate * c(i, k).dag() * d(i, j).dag() * d(j, k).dag() * N(c(i, j)) * N(c(j, k))


def triadic(rate, i, j, k):
    return rate * c(i, k).dag() * N(c(i, j)) * N(c(j, k))


def shared(rate, i, j, k):
    return close(BOSON, rate, i, j, k) * (1 + N(BOSON(i, j)) + N(BOSON(j, k))) ** -0.5


def summed(rate, i, j, k):
    return triadic(rate, i, j, k) * (1 + N(BOSON(i, j)) + N(BOSON(j, k)))


def burning(i, j, k):
    return close(FERMION, 1e-3, i, j, k) * fuel()


def fuelling(i, j, new):
    return glue(FERMION, i, j, new) * fuel().dag() * (1 + N(fuel())) ** -0.5


def mixing(i, j, new):
    return fuelling(i, j, new) * (1 + N(mark(i, j)) + N(fuel()) / 1000) * mark(i, new).dag()


def added(a, b, c):
    return a + b + c


def process(d, closing=None, beta=0, energies=None, energy=added, gluing=None):
    moves = [
        qnet.Move(gluing or partial(glue, d), 1, energy=(lambda a, b: a + b) if beta else None)
    ]
    if closing:
        moves.append(qnet.Move(closing, energy=energy if beta else None))
    law = energies or (stats.poisson(10) if beta else None)
    return qnet.Process([(0, 1), (0, 2), (1, 2)], moves, links=c, beta=beta, energies=law)


def joint(d, closing, beta, energies=None):
    return process(d, closing, beta, energies, lambda a, b, c: b + abs(a - c))


CASES = {
    "gluing, no hubs": process(FERMION),
    "gluing, hubs": process(BOSON),
    "gluing, a condensed hub (β = 1)": process(BOSON, beta=1),
    "closing, no hubs": process(FERMION, partial(close, FERMION, 0.5)),
    "closing, no hubs, often": process(FERMION, partial(close, FERMION, 5)),
    "closing, cold hubs (β = 1)": process(FERMION, partial(close, FERMION, 50), beta=1),
    "closing, bosons": process(BOSON, partial(close, BOSON, 0.5)),
    "closing, bosons, often": process(BOSON, partial(close, BOSON, 10)),
    "closing, bosons, seldom": process(BOSON, partial(close, BOSON, 0.02)),
    "closing any two links, often": process(BOSON, partial(triadic, 0.5)),
    "closing any two links, seldom": process(BOSON, partial(triadic, 0.01)),
    "closing any two links, a condensed hub": process(BOSON, partial(triadic, 0.01), beta=0.1),
    "joint energy, no hubs": joint(FERMION, partial(close, FERMION, 0.5), 0.1),
    "joint energy, hubs": joint(BOSON, partial(triadic, 0.01), 0.1),
    "joint energy, continuous, bosons": joint(
        BOSON, partial(close, BOSON, 0.5), 1, stats.uniform()
    ),
    "a function of both occupations": process(BOSON, partial(shared, 0.5)),
    "a sum of both occupations, hubs": process(BOSON, partial(summed, 0.003)),
    "a reservoir, gluing": process(FERMION, gluing=fuelling),
    "a reservoir in a sum, gluing": process(FERMION, gluing=mixing),
    "a reservoir, closing": process(FERMION, burning, gluing=fuelling),
}
TEXTS = [text for text in sys.argv[1:] if text not in ("--full", "steps", "memory", "partition")]
CHOSEN = {name: case for name, case in CASES.items() if any(x in name for x in TEXTS or [""])}
LONG = 10**5 if FULL else 10**4


def steps():
    header("process", "µs a step at 10³", f"at {LONG:,}", "ratio", "largest degree", "closed")
    for name, case in CHOSEN.items():
        runs = []

        def short_runs(case=case):
            return [case.run(1000, rng=seed) for seed in range(5)]

        case.run(1000, rng=5)
        before, long, after = race(
            short_runs,
            lambda case=case, runs=runs: runs.append(case.run(LONG, rng=1)),
            short_runs,
            rounds=1,
        )
        short, long, run = (before + after) / 1e4 * 1e6, long / runs[0].steps * 1e6, runs[0]
        row(name, short, long, long / short, run.graph.degrees.max(), run.move_counts[1:].sum())


def memory():
    header("process", f"bytes a step at {LONG // 10:,}", f"at {LONG:,}")
    for name, case in CHOSEN.items():
        case.run(100, rng=0)
        peaks = []
        for size in LONG // 10, LONG:
            tracemalloc.start()
            case.run(size, rng=1)
            peaks.append(tracemalloc.get_traced_memory()[1] // size)
            tracemalloc.stop()
        row(name, *peaks)


def partition():
    repeats = 25 if FULL else 3
    header("process", "steps", "mean miss", "mean error", "within 2 errors", "refused")
    two = {0: 0.5, 1: 0.5}
    closing = CASES["closing, no hubs"]
    cases = [("closing, no hubs", closing, 5, math.log(closing.partition(5)))]
    for rate in 0.01, 0.04:
        key = qnet.Fermion("key")
        idle = qnet.Move(lambda i, j, key=key: N(c(i, j)) * (1 + N(key())))
        unlock = qnet.Move(lambda key=key, rate=rate: math.sqrt(rate) * key().dag())
        gated = qnet.Process([(0, 1)], [idle, unlock], links=c)
        cases.append((f"a rare move, {rate}", gated, 3, math.log(gated.partition(3))))
    for d, model in [
        (FERMION, qnet.FermiDiracNetwork(beta=0.1)),
        (BOSON, qnet.BoseEinsteinNetwork(beta=0.05)),
        (BOSON, qnet.BoseEinsteinNetwork(beta=1, energies=two)),
    ]:
        exact = qnet.PathIntegral(model).log_partition(20 + 3)
        cases.append((model, process(d, None, model.beta, model.energies), 20, exact))
    for name, case, count, exact in cases:
        found = []
        for seed in range(repeats):
            with contextlib.suppress(qnet.ConvergenceError):
                found.append(case.log_partition(count, population=16, rng=seed))
        misses, errors = np.transpose([(each.value - exact, each.error) for each in found])
        covered = f"{(abs(misses) < 2 * errors).sum()} of {len(found)}"
        row(name, count, misses.mean(), errors.mean(), covered, repeats - len(found))


if __name__ == "__main__":
    parts = steps, memory, partition
    for part in [part for part in parts if part.__name__ in sys.argv] or [steps]:
        part()
