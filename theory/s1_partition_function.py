"""ln 𝒵 and the entropy per link for β > 1: Eq. 5 and 6 of van der Kolk, Serrano and Boguñá."""

import sympy as sp
from _s1 import line_integral

from qnet.ensemble import symbolic

beta, mu, n, k, x, kappa, other = symbolic.symbols[:7]
t, excess = sp.symbols("t delta", positive=True)

# Each pair adds −ln(1 − p), which depends on x only through t = x / (μ̂κκ′).
level = sp.log(1 + t**-beta)
p = symbolic.link_probability(regime="cold").subs(x, sp.exp(mu) * kappa * other * t)
assert sp.simplify(1 / (1 - p) - sp.exp(level)) == 0

# By parts, ∫ ln(1 + t^−β) dt = β ∫ dt / (1 + t^β). The boundary term t ln(1 + t^−β) vanishes.
assert sp.simplify(-t * level.diff(t) - beta / (1 + t**beta)) == 0
assert sp.limit(t * level.subs(beta, 1 + excess), t, 0) == 0
assert sp.limit(t * level.subs(beta, 1 + excess), t, sp.oo) == 0

# The change of variable leaves the factor μ̂κκ′, whose mean is μ̂⟨k⟩² for any ρ(κ).
log_partition = n * sp.exp(mu) * k**2 * beta * line_integral(beta)
assert sp.simplify(log_partition - symbolic.log_partition(regime="cold")) == 0

potential = -log_partition / beta
links, entropy = -potential.diff(mu), beta**2 * potential.diff(beta)
assert sp.simplify(log_partition - beta * links) == 0
assert sp.simplify(links.subs(mu, symbolic.chemical_potential(regime="cold")) - n * k / 2) == 0
per_link = sp.simplify(entropy / links)
assert sp.simplify(per_link - symbolic.entropy_per_link(regime="cold")) == 0

# The order matters: putting in μ(β) before differentiating makes Ξ constant and loses all of S.
assert sp.simplify(potential.subs(mu, symbolic.chemical_potential(regime="cold")).diff(beta)) == 0

print(f"ln 𝒵 = {log_partition}\nS/E = {per_link}")
