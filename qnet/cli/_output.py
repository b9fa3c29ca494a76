"""What the commands share: common options, summaries, JSON and one-line complaints."""

import json
import sys
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

import numpy as np
import typer

USER_ERRORS = (ValueError, TypeError, OSError, MemoryError, ArithmeticError, ImportError)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Seed = Annotated[int | None, typer.Option(min=0, help="By default a fresh one, which is printed.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Cores to use; by default all.")]


def count(text: str | int) -> int:
    """Parse a whole number, which may be written as 1e6 or 1_000_000."""
    number = float(text)
    if not number.is_integer():
        raise ValueError(text)
    return int(number)


count_option = partial(typer.Option, parser=count, metavar="N")


def complain(problem: object) -> None:
    """Print a problem on one line of standard error."""
    if isinstance(problem, OSError) and problem.filename and problem.strerror:
        problem = f"{problem.filename}: {problem.strerror}"
    print("qnet:", *(str(problem) or type(problem).__name__).split(), file=sys.stderr)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def print_json(result: object) -> None:
    """Print strict JSON, which has no infinity: that becomes the text "inf"."""
    loose = json.dumps(result, default=_plain)
    print(json.dumps(json.loads(loose, parse_constant=lambda word: str(float(word))), indent=2))


def report(summary: Mapping[str, Any], as_json: bool) -> None:
    """Print a summary as JSON, or as aligned lines without the entries that are None."""
    if as_json:
        print_json(summary)
        return
    width = max(map(len, summary))
    for name, value in summary.items():
        if value is not None:
            text = f"{value:.6g}" if isinstance(value, float) else value
            print(f"{name.replace('_', ' '):<{width}}  {text}")
