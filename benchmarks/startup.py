"""Whole commands on 1,000 nodes, each in a new process: the first run, which compiles, and later.

    python benchmarks/startup.py [PYTHON ...]

Each PYTHON is an interpreter with an installed qnet, by default this one. They take turns.
"""

import functools
import os
import subprocess
import sys
import tempfile
import time

from _timing import header, race, row

COMMANDS = (
    "sample -n 1000 --beta 2 --save network.csv",
    "grow bose -n 1000",
    "ensemble -n 1000 --beta 2",
    "rewire network.csv --beta 2 --seed 1",
    "infer network.csv --seed 1",
)


def run(python, command, folder, cache):
    options = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": cache}}
    words = [python, "-m", "qnet", *command.split()]
    subprocess.run(words, check=True, capture_output=True, **options)


def main(pythons):
    header("command", "first run, s", "later runs, s")
    with tempfile.TemporaryDirectory() as folder:
        for command in COMMANDS:
            jobs = [
                functools.partial(run, python, command, folder, tempfile.mkdtemp(dir=folder))
                for python in pythons
            ]
            times = (race(*jobs, rounds=rounds, clock=time.perf_counter) for rounds in (1, 5))
            row(f"`{command}`", *(" / ".join(f"{t:.2f}" for t in each) for each in times))


if __name__ == "__main__":
    main(sys.argv[1:] or [sys.executable])
