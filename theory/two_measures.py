"""The gap between the path measure W/𝒵 and the growth measure W/ΠZ.

Normalising the whole state once is not the same as normalising each step, because Z is an operator
and not a number. The two laws differ by the factor ΠZ/𝒵, which favours the histories that kept
much weight open.
"""

import math

import sympy

import qnet

beta, x = sympy.symbols("beta x", positive=True)
HALVES = {0: sympy.S.Half, 1: sympy.S.Half}


def laws(model, n):
    """Return the two measures, as dicts over the histories."""
    measures = ("path", "growth")
    return [dict(qnet.Evolution(model, measure=name).state(n).histories()) for name in measures]


def in_x(expression):
    return sympy.factor(sympy.sympify(expression).subs(beta, -sympy.log(x)))


def distance(path, growth):
    return sum(abs(path[history] - growth[history]) for history in path) / 2


# Two steps, at any β. Every history is an eigenstate of Z at every time.
model = qnet.FermiDiracNetwork(beta=beta, energies=HALVES)
evolution = qnet.Evolution(model, measure="path")
path, growth = laws(model, 5)
unnormalised = evolution.step(5) * (evolution.step(4) * evolution.initial_state)
partition = unnormalised.inner(unnormalised)
Z = {n: evolution.normalization(n) for n in (3, 4)}
products = {
    history: math.prod(qnet.NetworkState.from_history(history.until(n)).expect(Z[n]) for n in Z)
    for history in path
}
for ratio, product in {(path[h] / growth[h], products[h]) for h in path}:
    assert in_x(ratio * partition / product) == 1
assert in_x(sum(growth[h] * products[h] for h in path) - partition) == 0
print("P_path / P_growth = ΠZ / 𝒵, and so 𝒵 = E_growth[ΠZ].")

# After one step the distance is therefore half the mean of |Z/𝒵 − 1| over the first triangle.
first = evolution.initial_state
mean = first.expect(Z[3])
gap = sum(
    probability * abs(in_x(qnet.NetworkState.from_history(history).expect(Z[3]) / mean - 1)) / 2
    for history, probability in first.histories()
)
for value in (sympy.Rational(1, 5), sympy.S.Half, sympy.Rational(9, 10)):
    assert gap.subs(x, value) == distance(*laws(model.replace(beta=-sympy.log(value)), 4))
assert gap.subs(x, sympy.S.Half) == sympy.Rational(1, 6)
print(f"After one step, with x = e^(−β), the total variation is {sympy.factor(gap)}")
print(f"  which is {gap.subs(x, sympy.S.Half)} at β = ln 2, and {gap.subs(x, 0)} as β → ∞.")

# At β = 0 the gap closes if Z is the same for all histories. A cut-off boson's is not.
for m in (2, 3, math.inf):
    hot = qnet.GeometricNetwork(m, beta=0, energies={0: 1})
    evolution = qnet.Evolution(hot, measure="growth")
    state, Z_hot = evolution.state(5), evolution.normalization(5)
    variance = state.expect(Z_hot**2) - state.expect(Z_hot) ** 2
    apart = distance(*laws(hot, 6))
    assert (variance == 0) == (apart == 0) == (m != 3)
    print(f"β = 0, m = {m}: Z has the variance {variance} at n = 5; the gap at n = 6 is {apart}.")
