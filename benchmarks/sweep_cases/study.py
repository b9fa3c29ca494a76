import functools
import tempfile
from pathlib import Path

import numpy as np
import xarray

import qnet
from sweep_cases import Call, case

ON_REQUEST = ["squares", "pentagons", "modularity"]


def tiny(index, rng):
    return {"x": rng.random()}


def ragged(index, rng):
    return {"x": rng.random(1 + index % 50)}


def reading(index):
    return len(Path(f"file{index}").read_bytes())


def scanned(measure, n, **options):
    return qnet.scan(measure, {"index": range(n)}, rng=1, workers=1, **options)


@functools.cache
def stored(measure, n):
    scanned(measure, n, store=(folder := tempfile.mkdtemp(dir=".")))
    return folder


def curves(points=21, sizes=4, replicas=10):
    beta, n = np.linspace(0.5, 1.5, points), np.geomspace(10, 10_000, sizes)
    exact = n**-0.6 * (np.logaddexp(0, np.outer(beta - 1, n**0.25)) + 0.3) ** 2
    noise = np.random.default_rng(1).lognormal(0, 0.05, (points, sizes, replicas))
    axes = {"beta": beta, "n": n, "replica": range(replicas)}
    return xarray.DataArray(exact[..., None] * noise, axes, name="c")


@case(
    300,
    Call("scanned(tiny, n)", huge=200_000),
    "scanned(ragged, n)",
    "scanned(tiny, n, store=x)",
    "qnet.scan(tiny, {'index': 0}, replicas=n, workers=1)",
)
def points(_):
    return tempfile.mkdtemp(dir=".")


@case(300, "scanned(tiny, n, store=x)", "qnet.load_scan(x)", huge=50_000)
def stored_points(n):
    return stored(tiny, n)


@case(100, "scanned(reading, n, store=x)")
def a_file_for_each_point(n):
    for index in range(n):
        Path(f"file{index}").write_text("1")
    return stored(reading, n)


@case(10_000, "scanned(x, 2, store=tempfile.mkdtemp(dir='.'))", huge=3_000_000)
def function_that_holds_data(n):
    array, table = np.arange(10 * n), dict(enumerate(range(n)))
    return lambda index: array[index] + table[index]


@case(
    20,
    "qnet.summarize(x)",
    Call("qnet.fit_exponent(x)", huge=50_000),
    Call("qnet.collapse(x, critical=1)", huge=10_000),
    "qnet.collapse(x[..., 0])",
)
def values_of_beta(n):
    return curves(points=n)


@case(100, "qnet.summarize(x)", "qnet.fit_exponent(x)", "qnet.collapse(x, nu=4, critical=1)")
def replicas(n):
    return curves(replicas=n)


@case(
    3,
    "qnet.fit_exponent(x)",
    Call("qnet.collapse(x[..., 0], critical=1)", lambda n: n**3, "or the cube for the intervals"),
)
def sizes(n):
    return curves(sizes=n)


@case(20, "x.curves, x.intervals, x.fits, repr(x)")
def collapsed(n):
    return qnet.collapse(curves(points=n, replicas=1), critical=1, nu=4)


@case(
    3000,
    *(f"qnet.growth_observables(x, n=n, beta={beta}, rng=1)" for beta in (0, 5, "np.inf")),
    "qnet.growth_observables(x, n=n, observables=['modularity', 'spectral_dimension'], rng=1)",
)
def growth(_):
    return qnet.BoseEinsteinNetwork(beta=0.1)


@case(
    1000,
    *(
        f"qnet.ensemble_observables(n=n, beta={beta}, gamma={gamma}, rng=1)"
        for beta in (0, 2, "np.inf")
        for gamma in (None, 2.2)
    ),
    "qnet.ensemble_observables(n=n, beta=2, observables=ON_REQUEST, rng=1)",
    "qnet.ensemble_observables(n=n // 10, beta=2, method='rewiring', rng=1)",
    "qnet.ensemble_observables(n=n, beta=2, gamma=2.5, method='integration')",
)
def ensemble(_):
    return None
