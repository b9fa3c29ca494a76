"""Derive how the number of links fluctuates in the S¹ ensemble, and check it numerically.

At fixed angles and hidden degrees, the cumulants of the number of links E are the derivatives of
ln 𝒵 by βμ. To derive another quantity, change `derive`.
"""

import numpy as np
import sympy

import qnet
from qnet.ensemble import symbolic

beta, mu = symbolic.symbols.beta, symbolic.symbols.mu


def derive(regime):
    """Return the Fano factor Var(E)/⟨E⟩ for large n."""
    log_z = symbolic.log_partition(beta, mu, regime=regime)
    mean, variance = log_z.diff(mu) / beta, log_z.diff(mu, 2) / beta**2
    # Differentiate with μ free, and only then put in its value.
    at_mean_degree = {mu: symbolic.chemical_potential(beta, regime=regime)}
    return sympy.simplify((variance / mean).subs(at_mean_degree))


def by_finite_differences(ensemble, step=1e-3):
    """Return ∂ ln⟨E⟩ / ∂βμ. For the same nodes, another mean degree is another μ."""
    less, more = (
        ensemble.replace(mean_degree=ensemble.mean_degree * (1 + s)) for s in (-step, step)
    )
    growth = np.log(more.expected_links() / less.expected_links())
    return growth / (ensemble.beta * (more.chemical_potential - less.chemical_potential))


formulas = {regime: derive(regime) for regime in ("cold", "hot")}
print("Var(E)/⟨E⟩ for large n:", formulas)

print("beta  formula  n = 1e3  n = 1e30")
for value, regime in ((0.5, "hot"), (1.2, "cold"), (2, "cold"), (5, "cold")):
    limit = float(formulas[regime].subs(beta, value))
    small, large = (
        by_finite_differences(qnet.S1Ensemble(n=n, beta=value, mean_degree=10, gamma=2.7))
        for n in (1e3, 1e30)
    )
    print(f"{value:4}  {limit:7.4f}  {small:7.4f}  {large:8.4f}")
    assert abs(large - limit) < 1e-3

# Samples must share their angles and hidden degrees, or those would add a variance of their own.
rng, count = np.random.default_rng(1), 2000
nodes = qnet.S1Ensemble(n=1000, beta=2, mean_degree=10, gamma=2.7).sample(rng=rng).node_data
placed = qnet.S1Ensemble.from_hidden(nodes["kappa"], nodes["theta"], beta=2)
links = [len(placed.sample(rng=rng).edges) for _ in range(count)]
measured, exact = np.var(links, ddof=1) / np.mean(links), placed.link_variance(per_link=True)
error = exact * np.sqrt(2 / count)
print(f"{count} samples at beta = 2: {measured:.3f} ± {error:.3f}; exactly {exact:.3f}")
assert abs(measured - exact) < 4 * error
