"""How often the interval of `infer_beta` holds the truth, its false positives, and its bias.

python benchmarks/calibration.py                        10 fits a row, as a quick look
python benchmarks/calibration.py --full                 the tables of docs/inference.md
python benchmarks/calibration.py coverage --nodes 10000 --fits 20 --betas 2
"""

import argparse

from _timing import header, row

# isort: split
import numpy as np

import qnet

DEGREES = {"equal κ": None, "γ = 2.5": 2.5}


def sample(n, beta, gamma, rng):
    return qnet.S1Ensemble(n=n, beta=beta, mean_degree=10, gamma=gamma).sample(rng=rng, workers=1)


def rewired(n, beta, gamma, rng):
    return qnet.rewire(sample(n, 0, gamma, rng), beta, rng=rng).graph


def fit_many(draw, n, beta, gamma, count):
    """Fit `count` graphs, each with its own degrees and angles."""
    seed = [n, round(100 * beta), round(100 * (gamma or 0)), draw is sample]
    return [
        qnet.infer_beta(draw(n, beta, gamma, rng), rng=rng, workers=1)
        for rng in np.random.default_rng(seed).spawn(count)
    ]


def recovery(draw, n, betas, count):
    header("degrees", "n", "true β", "covered", "no number", "bias", "spread", "half-width")
    for name, gamma in DEGREES.items():
        for beta in betas:
            fits = [fit for fit in fit_many(draw, n, beta, gamma, count) if fit.beta is not None]
            low, high = np.array([fit.interval for fit in fits]).T
            errors = np.array([fit.beta for fit in fits]) - beta
            spread = errors.std(ddof=1)
            row(
                name,
                n,
                beta,
                f"{np.count_nonzero((low <= beta) & (beta <= high))} of {count}",
                count - len(fits),
                f"{errors.mean():+.3f} ± {spread / np.sqrt(len(fits)):.3f}",
                f"{spread:.3f}",
                f"{np.median(high - low) / 2:.3f}",
            )


def false_positives(n, count):
    header("degrees", "n", "no geometry")
    for name, gamma in DEGREES.items():
        verdicts = [fit.verdict for fit in fit_many(sample, n, 0, gamma, count)]
        row(name, n, f"{verdicts.count('no_geometry')} of {count}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", nargs="?", choices=["coverage", "chance", "bias"])
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--fits", type=int)
    parser.add_argument("--betas", type=float, nargs="+")
    options = parser.parse_args()
    betas = options.betas or ([0.8, 1, 1.5, 2, 3] if options.full else [0.8, 1.5, 2])
    if options.table in (None, "coverage"):
        print("\nGraphs rewired to a known β")
        recovery(rewired, options.nodes, betas, options.fits or (100 if options.full else 10))
    if options.table in (None, "chance"):
        print("\nRandom graphs")
        false_positives(options.nodes, options.fits or (1000 if options.full else 100))
    if options.table in (None, "bias"):
        print("\nGraphs drawn by S1Ensemble.sample")
        recovery(sample, options.nodes, betas, options.fits or (40 if options.full else 10))
