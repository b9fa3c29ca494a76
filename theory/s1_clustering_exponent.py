"""σ(β) for β < 1, by power counting.

Measure everything in powers of n. A typical node, with κ ~ 1, has neighbours with κ ~ n^u and n^v,
where 0 ≤ u, v ≤ α/2. Two sides of their triangle are of length n^ℓ and the third is n^m, with
m ≤ ℓ ≤ 1. The node's degree is of order 1, so its clustering is the expected number of such
triangles, and the largest power wins. That is a linear programme.
"""

from itertools import product

import sympy as sp
from scipy.optimize import linprog

from qnet.ensemble import symbolic

beta, gamma, alpha = (getattr(symbolic.symbols, s) for s in ("beta", "gamma", "cutoff_exponent"))
u, v, long, short = unknowns = sp.symbols("u v l m", real=True)


def link(hidden, length):
    """Return the power of μ̂κκ′/x^β. That of p is the lesser of this and 0."""
    return beta - 1 + hidden - beta * length


# The power of the number of ways to choose and place the two neighbours.
choices = (1 - gamma) * (u + v) + long + short


def power(hubs, length):
    """Count triangles with equal sides and u + v = hubs, whose links are not saturated."""
    links = link(u, long) + link(v, long) + link(u + v, long)
    return sp.expand((choices + links).subs({short: long, u: hubs - v}).subs(long, length))


def saturation(hubs):
    """Return the length below which the neighbours are surely linked."""
    return sp.solve(link(hubs, long), long)[0]


# The power is linear, so it peaks at a corner. It grows with the length if β < 2/3, and otherwise
# peaks at the saturation length, where it grows with the hubs if β < 2/γ.
s = sp.Symbol("s")
assert power(s, long).diff(long) == 2 - 3 * beta
assert sp.simplify(power(s, saturation(s)).diff(s) - (2 / beta - gamma)) == 0
corners = {
    "2/γ < β < 1": (power(0, saturation(0)), 2 / beta - 2),
    "2/3 < β < 2/γ, α ≤ 1": (
        power(alpha, saturation(alpha)),
        2 / beta - 2 - alpha * (2 / beta - gamma),
    ),
    "β < 2/3, α ≤ 1, γ < 3": (power(alpha, 1), 1 - alpha * (3 - gamma)),
    "β < 2/γ, α ≥ 1, γ < 3": (power(1, saturation(1)), gamma - 2),
    "β < 2/3, γ > 3 or α = 0": (power(0, 1), 1),
}
for regime, (counted, sigma) in corners.items():
    assert sp.simplify(counted + sigma) == 0
    print(f"{regime}: σ = {sigma}")

# No other kind of triangle does better: solve the whole programme on a grid of parameters, with
# any of the three links as the short side, and with each link free to saturate.
links = sp.symbols("p1:4")
programmes = []
for sides in [(short, long, long), (long, long, short)]:
    bounds = [
        p - link(*pair)
        for p, pair in zip(links, zip((u, v, u + v), sides, strict=True), strict=True)
    ]
    system = sp.linear_eq_to_matrix(
        [-choices - sum(links), *bounds, short - long], *unknowns, *links
    )
    programmes.append(sp.lambdify((beta, gamma), system))

formula = symbolic.clustering_exponent(gamma=gamma, cutoff_exponent=alpha, regime="hot")
formula = sp.lambdify((beta, gamma, alpha), formula, "math")
for b, g, a in product([0.1, 0.6, 0.68, 0.75, 0.85, 0.97], [2.1, 2.5, 2.9, 3, 4], [0, 0.4, 1, 1.7]):
    ranges = [(0, a / 2)] * 2 + [(None, 1)] * 2 + [(None, 0)] * 3
    systems = [programme(b, g) for programme in programmes]
    sigma = min(linprog(A[0], A[1:], rhs[1:, 0], bounds=ranges).fun for A, rhs in systems)
    assert abs(sigma - formula(b, g, a)) < 1e-9, (b, g, a)
