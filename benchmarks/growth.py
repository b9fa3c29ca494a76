"""Growth against igraph's weighted preferential attachment. `--full` adds n = 10⁷ and 10⁸."""

import math
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from multiprocessing import get_context

from _timing import header, race, row  # isort: split

import igraph
from scipy import stats

import qnet

igraph.set_random_number_generator(None)  # Its own generator is faster than Python's.

UNIFORM = {"energies": stats.uniform()}
MODELS = {
    "Fermi-Dirac, β = 0.05": qnet.FermiDiracNetwork(beta=0.05),
    "Bose-Einstein, β = 0.05": qnet.BoseEinsteinNetwork(beta=0.05),
    "m = 3, β = 0.05": qnet.GeometricNetwork(3, beta=0.05),
    "m = 10, β = 0.05": qnet.GeometricNetwork(10, beta=0.05),
    "Fermi-Dirac, β = 5": qnet.FermiDiracNetwork(beta=5),
    "Fermi-Dirac, uniform energies, β = 1": qnet.FermiDiracNetwork(beta=1, **UNIFORM),
    "Bose-Einstein, uniform energies, β = 1": qnet.BoseEinsteinNetwork(beta=1, **UNIFORM),
    "Bose-Einstein, quadratic, β = 0.005": qnet.BoseEinsteinNetwork(
        beta=0.005, link_energy="quadratic"
    ),
    "dimension 3, flavor −1, β = 0.05": qnet.FlavorNetwork(3, -1, beta=0.05),
    "dimension 3, flavor 1, β = 0.05": qnet.FlavorNetwork(3, 1, beta=0.05),
    **{
        f"Fermi-Dirac, uniform energies, β = {beta}": qnet.FermiDiracNetwork(beta=beta, **UNIFORM)
        for beta in (30, 300, 2000, 3000)
    },
    "Bose-Einstein, uniform energies, β = 2000": qnet.BoseEinsteinNetwork(beta=2000, **UNIFORM),
    "Fermi-Dirac, uniform energies, β = ∞": qnet.FermiDiracNetwork(beta=math.inf, **UNIFORM),
    "Bose-Einstein, uniform energies, β = ∞": qnet.BoseEinsteinNetwork(beta=math.inf, **UNIFORM),
    "flavor 3, β = 0.05": qnet.FlavorNetwork(2, 3, beta=0.05),
    "m = 4, exponential energies, β = 25": qnet.GeometricNetwork(
        4, beta=25, energies=stats.expon()
    ),
}
FIRST_RUNGS = {0: 3, 1: 2}
LADDERS = {
    "2 − 2^(−ν)": lambda nu: 2 - Fraction(1, 2**nu),
    "1, 5, 1/5, 1, 5, …": lambda nu: (1, 5, 0.2)[nu % 3],
    "√(1 + ν)": lambda nu: math.sqrt(1 + nu),
    "1 + ν": lambda nu: 1 + nu,
    "3, 1, 2, 3, 4, …, with a branch": lambda nu: nu if nu else 3,
    "ν/2 in fractions, with a branch": lambda nu: Fraction(nu, 2) if nu > 3 else Fraction(1, 3),
    "a look-up in a dict": lambda nu: FIRST_RUNGS.get(nu, nu),
    "a test in a set, called for each ν": lambda nu: 3 if nu in {0, 1} else nu,
    "(1 + ν)²": lambda nu: (1 + nu) ** 2,
    "2^ν": lambda nu: 2**nu,
}


def peak_bytes_per_node(name, n):
    MODELS[name].grow(1000, rng=1)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    [seconds] = race(lambda: MODELS[name].grow(n, rng=1), rounds=1)
    return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / n, seconds


def in_a_fresh_process(name, n):
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(peak_bytes_per_node, name, n).result()


def against_igraph(n, rounds):
    jobs = [lambda model=model: model.grow(n, rng=1) for model in MODELS.values()]
    peer, *ours = race(
        lambda: igraph.Graph.Barabasi(n, 2, implementation="psumtree"), *jobs, rounds=rounds
    )
    return [f"{1e9 * time / n:.0f} ns, {peer / time:.1f}×" for time in (peer, *ours)]


def against_the_boson(phi, n, boson):
    """Return the time to define a particle and grow with it, over that of the built-in boson."""

    def grow():
        family = qnet.Oscillator("d", phi)
        qnet.GrowthModel(family, beta=boson.beta, energies=boson.energies).grow(n, rng=1)

    ours, built_in = race(grow, lambda: boson.grow(n, rng=1))
    return ours / built_in


def quench(n):
    """Return the time to grow the second half of a history on from the first, over growing all."""
    model = MODELS["Bose-Einstein, β = 0.05"]
    start = model.replace(beta=0).grow(n // 2, rng=1)
    half, whole = race(lambda: model.grow(n, start=start, rng=1), lambda: model.grow(n, rng=1))
    return half / whole


def observables(n):
    def fresh(method):
        return lambda: method(history.until(n))

    history = MODELS["Fermi-Dirac, β = 0.05"].grow(n, rng=1)
    methods = {
        "ln Z, ⟨ε⟩ and the entropy rate": qnet.History.entropy_rate,
        "log_probability": qnet.History.log_probability,
        "attachment_probabilities": qnet.History.attachment_probabilities,
        "largest_distance": qnet.History.largest_distance,
        "curvature": qnet.History.curvature,
    }
    times = race(*map(fresh, methods.values()), rounds=2)
    return {name: 1e9 * time / n for name, time in zip(methods, times, strict=True)}


if __name__ == "__main__":
    for model in MODELS.values():
        model.grow(1000, rng=1)
    full = "--full" in sys.argv
    sizes = {"n = 10⁵": 10**5, "n = 10⁶": 10**6} | ({"n = 10⁷": 10**7} if full else {})
    large = list(sizes)[1:]
    columns = [against_igraph(sizes[size], rounds=3 if size == "n = 10⁶" else 2) for size in large]
    if full:
        columns.append(["", *(in_a_fresh_process(name, 10**7)[0] for name in MODELS)])
    header("a node, and the speed over igraph's", *large, *["peak bytes a node"] * full)
    for cells in zip(["igraph Barabasi, psumtree", *MODELS], *columns, strict=True):
        row(*cells)
    hot, *_, frozen = (name for name in MODELS if name.startswith("Bose"))
    bosons = {hot: MODELS[hot], "β = 5": MODELS[hot].replace(beta=5), frozen: MODELS[frozen]}
    header("a user's φ(ν), n = 10⁶: time over that of", *bosons)
    for name, phi in LADDERS.items():
        row(name, *(against_the_boson(phi, 10**6, boson) for boson in bosons.values()))
    row("the boson, quenched half way", quench(10**6), "", "")
    header("ns a node", *sizes)
    columns = [observables(n) for n in sizes.values()]
    for name in columns[0]:
        row(name, *(times[name] for times in columns))
    if full:
        header("n = 10⁸", "peak bytes a node", "seconds")
        for name in list(MODELS)[:2]:
            row(name, *in_a_fresh_process(name, 10**8))
