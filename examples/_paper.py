"""What the two papers' scripts share: their options, figures and printed measurements."""

import argparse
import sys
from pathlib import Path

import numpy as np
from matplotlib import pyplot

import qnet

FULL = "--full" in sys.argv
FIGURES = Path("figures")


def run(description, *parts):
    """Run the parts named on the command line, or else all of them."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description, allow_abbrev=False)
    parser.add_argument("--full", action="store_true", help="use the full sizes")
    parser.add_argument("--part", action="append", choices=by_name, help="by default, all")
    names = parser.parse_args().part or by_name
    FIGURES.mkdir(exist_ok=True)
    for name in names:
        print(f"\n# {name}")
        by_name[name]()


def scan(name, measure, grid, replicas=1):
    """Scan with a fixed seed. A full run keeps its simulations, so that it can be resumed."""
    store = FIGURES / name if FULL and replicas > 1 else None
    return qnet.scan(measure, grid, replicas=replicas, rng=1, store=store)


def panels(rows, columns, height=3.8):
    size = (9, height * rows) if columns > 1 else (7, 4.4)
    return pyplot.subplots(rows, columns, figsize=size, layout="constrained")


def save(figure, name):
    figure.savefig(FIGURES / f"{name}.png", dpi=100)
    pyplot.close(figure)
    print("wrote", FIGURES / f"{name}.png")


def show(label, values, errors):
    """Print a value and its error for each combination of the parameters that are left."""
    print(label)
    for index in np.ndindex(values.shape):
        value, error = values[index], errors[index]
        where = "".join(f"{dim} = {value[dim].item():g}: " for dim in values.dims)
        spread = f" ± {error.item():.2g}" if np.isfinite(error) else ""
        print(f"    {where}{value.item():.6g}{spread}")


def show_mean(label, samples):
    summary = qnet.summarize(samples.rename("mean"))
    show(label, summary["mean"], summary["mean_error"])


def show_exponent(label, samples, against="n", *, sign=1, logarithmic=False):
    fit = qnet.fit_exponent(samples, against, logarithmic=logarithmic)
    show(label, sign * fit["exponent"], fit["error"])


def log_slope(samples, against):
    """Return each replica's slope against the logarithm of an axis."""
    logs = np.log(samples[against].astype(float))
    logs = logs - logs.mean()
    return (samples * logs).sum(against, skipna=False) / (logs**2).sum()
