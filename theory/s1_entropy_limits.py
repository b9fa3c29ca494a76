"""The entropy per link near β = 1, at β = 1, and at low and high temperature."""

import sympy as sp

from qnet.ensemble import symbolic

beta, mu, n, k, x = symbolic.symbols[:5]
small, r, z, w = sp.symbols("delta r z w", positive=True)
cold = symbolic.entropy_per_link(regime="cold")

# A simple pole at β = 1, with residue 1.
assert sp.limit(small * cold.subs(beta, 1 + small), small, 0) == 1
assert symbolic.entropy_near_transition(1 + small) == 1 / small
print("β → 1⁺: S/E ~", symbolic.entropy_near_transition())

# Linear in the temperature, as in any degenerate Fermi gas.
leading = sp.series(cold.subs(beta, 1 / small), small, 0, 3).removeO().subs(small, 1 / beta)
assert sp.simplify((leading - symbolic.entropy_near_zero_temperature()).subs(beta, 1 + small)) == 0
print("β → ∞: S/E ~", leading)

# At β = 1, p = 1 / (1 + x/r). With z = x/r, a pair's entropy is ln(1 + 1/z) + ln z / (1 + z).
p = 1 / (1 + z)
bernoulli = -p * sp.log(p) - (1 - p) * sp.log(1 - p)
pair = sp.log(1 + 1 / z) + sp.log(z) / (1 + z)
assert sp.simplify(sp.expand_log(sp.simplify(bernoulli - pair), force=True)) == 0
# Both ∫ pair dz and (ln z) ∫ p dz diverge, so l'Hôpital's rule gives their ratio at z = n/2r.
ratio = sp.limit(pair / sp.diff(sp.log(z) * sp.integrate(p, z), z), z, sp.oo)
reach = n / (2 * k**2 * symbolic.mu_hat(1))
assert sp.limit(ratio * sp.log(reach) / symbolic.entropy_per_link(1), n, sp.oo) == 1
print("β = 1: S/E ~", ratio * sp.log(n))

# For β < 1 nearly every link has p ≪ 1, so a pair's entropy is p (1 − ln p).
assert sp.limit(bernoulli / (p * (1 - sp.log(p))), z, sp.oo) == 1
# With x = (n/2) e^(−r), p = (1 − β) (k/n) e^(βr). With β = 1 − w, SymPy sees it converge.
dilute = (symbolic.mu_hat(regime="hot") * k**2 / x**beta).subs(x, n / 2 * sp.exp(-r))
assert sp.simplify(dilute - (1 - beta) * k / n * sp.exp(beta * r)) == 0
log_p = sp.log(w * k / n) + (1 - w) * r
hot = sp.integrate(w * sp.exp(-w * r) * (1 - log_p), (r, 0, sp.oo))
expected = symbolic.entropy_per_link(regime="hot")
assert sp.simplify(sp.expand_log(hot - expected.subs(beta, 1 - w))) == 0

# β² ∂Ξ/∂β at fixed levels gives the same.
derived = symbolic.entropy(mu=symbolic.chemical_potential(regime="hot"), regime="hot") / (n * k / 2)
assert sp.simplify(sp.expand_log(derived.subs(beta, 1 - w) - hot)) == 0
print("β < 1: S/E →", expected)
