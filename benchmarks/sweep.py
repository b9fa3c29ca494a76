"""Time every public call at a usual size and at ten times that, and flag what grows too fast.

    python benchmarks/sweep.py [TEXT ...]           the calls whose row holds each TEXT
    python benchmarks/sweep.py --interrupt [TEXT]   how long Ctrl-C waits, at a size that takes long
    python benchmarks/sweep.py --missing            the public functions that no case reaches

The inputs and calls are listed in `sweep_cases/`. The exit status is 1 if anything is flagged.
"""

import argparse
import contextlib
import functools
import gc
import importlib
import inspect
import io
import math
import os
import pkgutil
import signal
import sys
import tempfile
import time
import warnings
from pathlib import Path

import sweep_cases
from _timing import header, row

DOCS = Path(__file__).resolve().parents[1] / "docs"
# A larger input leaves the processor's caches, which alone can double the cost of each step.
SLACK = 2.5
SECONDS_TO_JUDGE = 0.02  # Quicker calls are mostly noise.
LONGEST_WAIT = 2.0
PULSE = 0.05
PARTS = "fock graph growth quantum spectra ensemble ensemble.symbolic study storage plot"


def clock():
    """Return the processor time of this process and of its finished children."""
    return time.process_time() + sum(os.times()[2:4])


def prepared(case, call, size):
    """Return the call on a fresh input, so that nothing remembered from a last one helps it."""
    names = vars(sys.modules[case.build.__module__]) | {"x": case.build(size), "n": size}
    return functools.partial(eval, compile(call.code, call.code, "eval"), names)


def watched(job, patience):
    """Run `job`, and press Ctrl-C after `patience` seconds.

    Returns its seconds, infinite if it was stopped, and the longest that Ctrl-C would have waited
    at any moment. Python runs a timer's handler exactly where it would run that of Ctrl-C.
    """
    longest, last, pressed = 0.0, (time.monotonic(), clock()), False

    def note_wait():
        nonlocal longest, last
        now = time.monotonic(), clock()
        longest = max(longest, min(now[0] - last[0], now[1] - last[1]))
        last = now

    def pulse(*_):
        nonlocal pressed
        if not pressed:
            note_wait()
            if last[1] - start > patience:
                pressed = True
                signal.raise_signal(signal.SIGINT)

    start = last[1]
    signal.signal(signal.SIGALRM, pulse)
    signal.setitimer(signal.ITIMER_REAL, PULSE, PULSE)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(KeyboardInterrupt):
        try:
            job()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    note_wait()
    return math.inf if pressed else last[1] - start, longest


def best_time(case, call, size, patience):
    """Return the best of three rounds, or of one if it takes over two seconds, and the wait."""
    rounds = []
    while len(rounds) < 3 and not (rounds and rounds[-1][0] > 2):
        gc.collect()
        gc.freeze()  # Or a call would pay for searching all that the sweep has loaded.
        rounds.append(watched(prepared(case, call, size), patience))
    return min(rounds)


@functools.cache
def manual():
    return " ".join(" ".join(page.read_text("utf-8").split()) for page in DOCS.glob("*.md"))


def growth_row(case, call, patience):
    small, large = case.sizes
    watched(prepared(case, call, small), math.inf)  # Compiles and imports.
    before, _ = best_time(case, call, small, patience)
    after, wait = best_time(case, call, large, patience)
    growth = after / before
    allowed = SLACK * (call.cost(large) / call.cost(small))
    flags = {
        "GROWS": after > SECONDS_TO_JUDGE and not growth <= allowed,
        "UNEXPLAINED": call.documented not in manual(),
        "DEAF": wait > LONGEST_WAIT,
    }
    return (f"{small:g} → {large:g}", 1e3 * before, 1e3 * after, growth, allowed), flags


def interrupt_row(case, call, patience):
    watched(prepared(case, call, case.sizes[0]), math.inf)
    size = call.huge or case.huge
    seconds, wait = watched(prepared(case, call, size), patience)
    cells = f"{size:g}", "stopped" if math.isinf(seconds) else seconds, wait
    return cells, {"DEAF": wait > LONGEST_WAIT}


def public_functions():
    """Yield the name and code of each public function, constructor, method and property."""
    for part in (importlib.import_module(f"qnet.{name}") for name in PARTS.split()):
        for name in part.__all__:
            item = getattr(part, name)
            members = inspect.getmembers_static(item) if isinstance(item, type) else [("", item)]
            for label, member in members:
                for wrapped in ("fget", "func", "__func__"):
                    member = getattr(member, wrapped, member)
                public = label == "__init__" or not label.startswith("_")
                if public and inspect.isfunction(member) and member.__module__.startswith("qnet"):
                    yield member.__qualname__, inspect.unwrap(member).__code__


def report_missing(chosen):
    reached = set()
    for case, call in chosen:
        job = prepared(case, call, case.sizes[0])
        watched(job, math.inf)  # The profiler would slow compilation many times.
        job = prepared(case, call, case.sizes[0])
        sys.setprofile(lambda frame, *_: reached.add(frame.f_code))
        try:
            watched(job, math.inf)
        finally:
            sys.setprofile(None)
    missing = sorted({name for name, code in public_functions() if code not in reached})
    print(*missing, f"{len(missing)} public functions are not reached", sep="\n")
    return len(missing)


def report(chosen, measure, patience):
    flagged = 0
    for case, call in chosen:
        cells, flags = measure(case, call, patience)
        flagged += any(flags.values())
        row(case.name, f"`{call.code}`", *cells, " ".join(name for name in flags if flags[name]))
    print(f"\n{flagged} of {len(chosen)} calls are flagged")
    return flagged


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--interrupt", action="store_true")
    parser.add_argument("--missing", action="store_true")
    parser.add_argument("--patience", type=float, help="seconds before a call is stopped")
    options = parser.parse_args()
    for module in pkgutil.iter_modules(sweep_cases.__path__):
        importlib.import_module(f"sweep_cases.{module.name}")
    chosen = [
        (case, call)
        for case in sweep_cases.CASES
        for call in case.calls
        if all(text in f"{case.name} {call.code}" for text in options.texts)
    ]
    from qnet._core.workers import single_worker

    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        if options.missing:
            with single_worker():  # The profiler sees one thread.
                return report_missing(chosen)
        if options.interrupt:
            header("input", "call", "size", "seconds", "longest wait for Ctrl-C", "")
            long = [(case, call) for case, call in chosen if call.huge or case.huge]
            return report(long, interrupt_row, options.patience or 5)
        header("input", "call", "sizes", "ms", "ms", "growth", "allowed", "")
        with single_worker():
            return report(chosen, growth_row, options.patience or 60)


if __name__ == "__main__":
    sys.exit(main() > 0)
