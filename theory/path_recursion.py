"""The recursion for the path integral, derived from the link's ladder operator.

What grows on one link never affects another. So the histories of two links combine by shuffling
their steps, which is the product of exponential generating functions, and the first step on a link
turns it into three. This gives F′_ν = w φ(ν) F_ν+1 M, which is solved here and checked against the
norm of the state that the step operators build.
"""

import itertools
import math

import sympy

import qnet

x, beta, g0, g1 = sympy.symbols("x beta g0 g1", positive=True)
g = {0: g0, 1: g1}
STEPS = 3


def ladder_weight(family, nu):
    """Return |⟨ν+1| d† |ν⟩|² by acting with the operator."""
    state = family(0, 1).dag() ** nu * qnet.vacuum()
    raised = family(0, 1).dag() * state
    return sympy.S(raised.inner(raised)) / state.inner(state) if state.inner(state) else 0


def cut(series):
    return sum(sympy.expand(series).coeff(x, k) * x**k for k in range(STEPS + 1))


def partition_by_recursion(family):
    phi = [ladder_weight(family, nu) for nu in range(STEPS + 1)]
    links = list(itertools.product(g, g))
    F = {(link, nu): sympy.S.One for link in links for nu in range(STEPS + 2)}

    def M(a, b):
        return cut(sum(g[c] * F[(a, c), 0] * F[(b, c), 0] for c in g))

    # Each round of integration makes one more order exact.
    for _ in range(STEPS):
        F |= {
            (link, nu): 1
            + sympy.integrate(
                cut(sympy.exp(-beta * sum(link)) * phi[nu] * F[link, nu + 1] * M(*link)), x
            )
            for link in links
            for nu in range(STEPS + 1)
        }
    whole = cut(sum(g[a] * g[b] * F[(a, b), 0] * M(a, b) for a, b in links))
    return math.factorial(STEPS) * whole.coeff(x, STEPS)


# Shuffling j steps with k steps is the product of exponential generating functions.
for j, k in itertools.product(range(4), repeat=2):
    shuffles = len(set(itertools.permutations("a" * j + "b" * k)))
    assert sympy.diff(x**j / math.factorial(j) * x**k / math.factorial(k), x, j + k) == shuffles

for m in 2, 3, math.inf:
    model = qnet.GeometricNetwork(m, beta=beta, energies=g)
    evolution = qnet.Evolution(model, measure="path")
    state = evolution.initial_state
    for n in range(4, 4 + STEPS):
        state = evolution.step(n) * state
    partition = partition_by_recursion(model.family)
    assert sympy.expand(partition - state.inner(state)) == 0
    assert sympy.expand(partition - qnet.PathIntegral(model).partition(3 + STEPS)) == 0
    halves = partition.subs({g0: sympy.S.Half, g1: sympy.S.Half})
    print(f"m = {m}: 𝒵(n = 6) for equally likely energies is", sympy.factor(halves))

# For φ = 1 + sν the whole ladder is a power of one function, so the recursion closes.
s, nu, w, M = sympy.symbols("s nu w M")
F = sympy.Function("F", positive=True)(x)
residual = (F ** (1 + s * nu)).diff(x) - w * (1 + s * nu) * F ** (1 + s * (nu + 1)) * M
[closed] = sympy.solve(residual, F.diff(x))
closed = sympy.simplify(closed)
assert sympy.simplify(closed - w * F ** (1 + s) * M) == 0
print("With F_ν = F^(1+sν), every rung obeys F′ =", closed)
