"""Side-by-side timing on one thread. Import this before NumPy, so that the limit takes hold."""

import os
import time

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"


def race(*jobs, rounds=3, clock=time.process_time):
    """Return each job's best time. The jobs take turns, so that noise falls on all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = clock()
            job()
            best[index] = min(best[index], clock() - start)
    return best


def header(*columns):
    """Start a Markdown table."""
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    texts = [f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else cell for cell in cells]
    print("|", " | ".join(map(str, texts)), "|", flush=True)
