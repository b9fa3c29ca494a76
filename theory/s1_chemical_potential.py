"""The three limits of μ̂, from ⟨k⟩ = 2 ∫ p dx over 0 < x < n/2.

Each limit of the integral is proportional to κκ′, whose mean is ⟨k⟩², so equal κ lose nothing.
"""

import sympy as sp
from _s1 import line_integral

from qnet.ensemble import symbolic

beta, n, k, x = (getattr(symbolic.symbols, name) for name in ("beta", "n", "mean_degree", "x"))
m, c, t, w = sp.symbols("m c t w", positive=True)


def probability(beta, mu_hat, regime):
    return symbolic.link_probability(beta, mu_hat=mu_hat, kappa=k, other_kappa=k, regime=regime)


# β > 1. In units of the range μ̂κκ′, the integral converges on the whole line.
assert sp.simplify(probability(beta, m, "cold").subs(x, m * k**2 * t) - 1 / (1 + t**beta)) == 0
(cold,) = sp.solve(2 * m * k**2 * line_integral(beta) - k, m)
assert sp.simplify(cold - symbolic.mu_hat(regime="cold")) == 0

# β = 1. The integral is elementary, and has a finite limit if μ̂ = c / ln n.
degree = 2 * sp.integrate(probability(1, m, "critical"), (x, 0, n / 2))
(constant,) = sp.solve(sp.limit(degree.subs(m, c / sp.log(n)), n, sp.oo) - k, c)
critical = constant / sp.log(n)
assert sp.simplify(critical - symbolic.mu_hat(1)) == 0

# β < 1. With x = nt/2 and μ̂ = c n^(β − 1), the integrand n p rises to a limit, so the limit may be
# taken under the integral. Writing β = 1 − w tells SymPy that it converges at t = 0.
integrand = sp.simplify(n * probability(beta, c * n ** (beta - 1), "hot").subs(x, n * t / 2))
dilute = 1 / sp.limit(sp.expand(1 / integrand), n, sp.oo)
degree = sp.integrate(sp.powsimp(dilute.subs(beta, 1 - w)), (t, 0, 1)).subs(w, 1 - beta)
(constant,) = sp.solve(degree - k, c)
hot = constant * n ** (beta - 1)
assert sp.simplify(hot - symbolic.mu_hat(regime="hot")) == 0

print(f"β > 1: μ̂ → {cold}\nβ = 1: μ̂ → {critical}\nβ < 1: μ̂ → {hot}")
