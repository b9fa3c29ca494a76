"""The cost of a history in the operator evolution, and of states made from long histories."""

from fractions import Fraction

from _timing import header, race, row  # isort: skip

import sympy

import qnet

HALVES = {0: Fraction(1, 2), 1: Fraction(1, 2)}
BETAS = {"floats": 0.7, "exact": sympy.log(2), "symbolic": sympy.Symbol("beta", positive=True)}


def evolve(name, evolution, n):
    sympy.core.cache.clear_cache()
    sizes = []
    (seconds,) = race(lambda: sizes.append(len(evolution.state(n))), rounds=1)
    row(name, evolution.measure, n, sizes[0], seconds, 1e6 * seconds / sizes[0])


def from_history(n):
    history = qnet.BoseEinsteinNetwork(beta=0.05).grow(n, rng=1)
    state = qnet.NetworkState.from_history(history)
    jobs = [
        lambda: qnet.NetworkState.from_history(history),
        state.to_history,
        lambda: state.expect(state.degree(0)),
        lambda: state.expect(state.energy()),
    ]
    row(n, *race(*jobs, rounds=1))


if __name__ == "__main__":
    header("model", "measure", "n", "histories", "seconds", "µs a history")
    for measure in ("path", "growth"):
        for kind, beta in BETAS.items():
            model = qnet.BoseEinsteinNetwork(beta=beta, energies=HALVES)
            for n in (6, 7):
                evolve(f"Bose-Einstein, {kind}", qnet.Evolution(model, measure=measure), n)
        fixed = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3]
        evolution = qnet.Evolution(
            qnet.FermiDiracNetwork(beta=0.1), measure=measure, node_energies=fixed
        )
        evolve("Fermi-Dirac, fixed energies, floats", evolution, 10)
        model = qnet.FlavorNetwork(3, -0.5, beta=sympy.log(2), energies=HALVES)
        evolve("dimension 3, flavor −1/2, exact", qnet.Evolution(model, measure=measure), 7)
        model = qnet.GeometricNetwork(3, beta=0.1).truncated(14)
        evolve("m = 3, 14 levels, floats", qnet.Evolution(model, measure=measure), 4)
    header("nodes", "from_history, s", "to_history, s", "⟨degree⟩, s", "⟨energy⟩, s")
    for n in (10**4, 10**5):
        from_history(n)
