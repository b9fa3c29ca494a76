"""Q(2) = 1/3, Q(∞) = 3/4, Q′ = π²/4 and the scaling function, for equal hidden degrees.

At n = ∞ the clustering is Q = ∬ h(x) h(y) h(x − y) / (∫h)², with h = 1 / (1 + |x|^β).
"""

import mpmath
import sympy as sp
from _s1 import line_integral

from qnet.ensemble import symbolic

beta = symbolic.symbols.beta
a, b, q, u, r, small, L = sp.symbols("a b q u r delta L", positive=True)
x = sp.Symbol("x", real=True, nonzero=True)
line = 2 * line_integral(beta)

# β = 2. The double integral is ∫ ĥ³ dq / 2π, by the convolution theorem.
transform = sp.simplify(2 * sp.integrate(sp.cos(q * a) / (1 + a**2), (a, 0, sp.oo)).rewrite(sp.exp))
at_two = sp.integrate(transform**3, (q, 0, sp.oo)) / sp.pi / line.subs(beta, 2) ** 2
assert at_two == sp.Rational(1, 3)
print("Q(2) =", at_two)

# β = ∞. Of the square |x|, |y| < 1, two corners have |x − y| > 1.
frozen = 1 - 2 * sp.integrate(1, (b, 1 - a, 1), (a, 0, 1)) / sp.limit(line, beta, sp.oo) ** 2
assert frozen == symbolic.limiting_clustering(sp.oo) == sp.Rational(3, 4)
print("Q(∞) =", frozen)

# β → 1⁺. The triangles converge even at β = 1. With the gaps a and b between the three nodes,
# there are six like regions. Partial fractions do the integral over b.
triangle = 1 / ((1 + a) * (1 + b) * (1 + a + b))
antiderivative = sp.log((1 + b) / (1 + a + b)) / (a * (1 + a))
assert sp.simplify(antiderivative.diff(b) - triangle) == 0
inner = sp.limit(antiderivative, b, sp.oo) - antiderivative.subs(b, 0)
# With 1 + a = e^u this is the Bose integral ∫ u / (e^u − 1), a geometric series in e^(−u).
bose = sp.simplify(inner.subs(a, sp.exp(u) - 1) * sp.exp(u))
assert sp.simplify(bose - u / (sp.exp(u) - 1)) == 0
j = sp.Symbol("j", positive=True, integer=True)
triangles = 6 * sp.summation(sp.integrate(u * sp.exp(-j * u), (u, 0, sp.oo)), (j, 1, sp.oo))
with mpmath.workdps(35):  # The exchange of sum and integral, checked to 30 digits.
    numeric = 6 * mpmath.quad(lambda u: u / mpmath.expm1(u), [0, 1, 10, mpmath.inf])
    assert abs(numeric - sp.N(triangles, 35)) < 1e-30
slope = triangles / sp.limit(small * line.subs(beta, 1 + small), small, 0) ** 2
assert slope * small**2 == symbolic.clustering_near_transition(1 + small)
print("Q′ =", slope)

# β = 1 + x/L with L = ln n. The triangles keep their value, but ∫h is cut off at n/2r, where the
# range r is a power of L. Up to a bounded term, ∫h = 2 ∫ a^(−β) da from 1 to there.
tail = a ** (1 - beta) / (1 - beta)
assert sp.simplify(tail.diff(a) - a**-beta) == 0
cut = 2 * (tail.subs(a, sp.exp(L) * L**r / 2) - tail.subs(a, 1)).subs(beta, 1 + x / L)
scaling = triangles / sp.limit(sp.simplify(cut / L), L, sp.oo) ** 2
assert sp.simplify(scaling - symbolic.scaling_function(x)) == 0
assert sp.limit(symbolic.scaling_function(a) / a**2, a, sp.oo) == slope  # So η = 2 and ν = 1.
print("f(x) =", symbolic.scaling_function(x))
