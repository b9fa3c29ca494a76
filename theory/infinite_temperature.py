"""The closed forms at β = 0, from the commutator [d d†, d†].

At β = 0, Z = Σ d d† over the faces. A step applies d† to one face and opens as many new ones as the
dimension. If [d d†, d†] is a multiple of d†, every step raises Z by the same amount, so Z is a
number. 𝒵 and the degree distribution follow.
"""

import math
from fractions import Fraction

import mpmath
import sympy

import qnet

t, k = sympy.symbols("t k", integer=True, positive=True)
f = sympy.Function("f")


def slope(family):
    """Return the s in [d d†, d†] = s d†, or None if there is none."""
    d = family(0)
    bracket = qnet.commutator(d * d.dag(), d.dag())
    s = (d * bracket).vacuum_expectation()
    return s if bracket == s * d.dag() else None


assert slope(qnet.Boson("d", levels=3)) is None  # So with m = 3, Z depends on the history.

partitions = {}
for dimension, flavor in [(2, -1), (2, 1), (2, 0), (2, Fraction(-1, 2)), (1, 1), (3, -1)]:
    model = qnet.FlavorNetwork(dimension, flavor, beta=0, energies={0: 1})
    s, d = slope(model.family), model.family(0)
    fresh = (d * d.dag()).vacuum_expectation()
    rise = sympy.S(s + dimension * fresh)
    Z = sympy.rsolve(f(t + 1) - f(t) - rise, f(t), {f(1): (dimension + 1) * fresh})
    assert sympy.expand(Z - ((dimension + flavor) * t + 1 - flavor)) == 0

    # 𝒵(t + 1) = ⟨A†A⟩ = Z(t) 𝒵(t), which makes a rising factorial.
    partition = rise ** (t - 1) * sympy.rf(Z.subs(t, 1) / rise, t - 1)
    gammas = partition.rewrite(sympy.gamma, piecewise=False)
    assert sympy.simplify(sympy.expand_func(gammas.subs(t, t + 1) / gammas) - Z) == 0
    partitions[dimension, flavor] = partition

    evolution = qnet.Evolution(model, measure="path")
    state = evolution.initial_state
    for time in range(1, 5):
        assert evolution.normalization(time + dimension) * state == Z.subs(t, time) * state
        assert state.inner(state) == partition.subs(t, time)
        state = evolution.step(time + dimension + 1) * state
    print(f"dimension {dimension}, flavor {flavor}: Z = {Z}, 𝒵 = {partition}")

assert sympy.gammasimp(partitions[2, -1] / (sympy.factorial(t + 1) / 2)) == 1
assert partitions[2, 1] == 3 ** (t - 1) * sympy.factorial(t - 1)
print("Fermi-Dirac: 𝒵 = (t + 1)!/2. Bose-Einstein: 𝒵 = 3^(t − 1) (t − 1)!.")

# A node is born with two fresh links. Each triangle glued to it opens one more and applies one d†,
# so the part of Z that lies on its links is a function of its degree operator.
laws = {}
for name, m in [("Fermi-Dirac", 2), ("Bose-Einstein", math.inf)]:
    model = qnet.GeometricNetwork(m, beta=0, energies={0: 1})
    s, d = slope(model.family), model.family
    state = qnet.Evolution(model, measure="growth").state(6)
    for i in range(6):
        share = sum(state.link(i, j) * d(i, j) * d(i, j).dag() for j in range(6) if j != i)
        assert share * state == (2 + (1 + s) * (state.degree(i) - 2)) * state

    # With N_k = t P(k) nodes of degree k, one step adds P(k) = r(k − 1) P(k − 1) − r(k) P(k).
    rate = (2 + (1 + s) * (k - 2)) / sympy.S(2 + s)
    ratio = sympy.factor(rate.subs(k, k - 1) / (1 + rate))
    j = sympy.Symbol("j", integer=True, positive=True)
    law = sympy.gammasimp(sympy.product(ratio.subs(k, j), (j, 3, k)) / (1 + rate.subs(k, 2)))
    numeric = sympy.lambdify(k, law, "mpmath")
    assert abs(mpmath.nsum(numeric, [2, mpmath.inf], method="levin") - 1) < 1e-6
    terms = sympy.lambdify(k, 2 * law / k, "mpmath")  # A node's clustering is exactly 2/k.
    laws[name] = law, ratio, float(mpmath.nsum(terms, [2, mpmath.inf], method="levin"))
    print(f"{name}: P(k) = {law}, mean clustering {laws[name][2]:.4f}")

law, ratio, clustering = laws["Fermi-Dirac"]
assert sympy.simplify(law - sympy.Rational(2, 3) ** (k - 2) / 3) == 0
assert round(clustering, 4) == 0.6479
law, ratio, clustering = laws["Bose-Einstein"]
assert [law.subs(k, 2), law.subs(k, 3)] == [sympy.Rational(3, 5), sympy.Rational(6, 35)]
assert round(clustering, 4) == 0.7934
exponent = sympy.limit(k * (1 - ratio), k, sympy.oo)
assert exponent == sympy.Rational(5, 2)
print(f"The Bose-Einstein tail is k^(−{exponent}).")
