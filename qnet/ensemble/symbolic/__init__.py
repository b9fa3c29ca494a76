"""The S¹ ensemble in SymPy. Closed forms are limits for large n; `S1Ensemble` is exact at any n.

Every argument takes a number or your own expression, and defaults to its entry in `symbols`. The
regimes are "cold" (β > 1), "critical" (β = 1) and "hot" (β < 1). A number picks its own regime, and
raises ValueError if `regime` says otherwise. A symbol is cold unless `regime` is given, so pass
numbers to these functions, and do not substitute a hot β into a cold result.
"""

from qnet.ensemble.symbolic._arguments import symbols
from qnet.ensemble.symbolic._clustering import (
    clustering_decay,
    clustering_exponent,
    clustering_near_transition,
    crossover_beta,
    limiting_clustering,
    phase,
    scaling_function,
)
from qnet.ensemble.symbolic._gas import (
    chemical_potential,
    entropy,
    entropy_near_transition,
    entropy_near_zero_temperature,
    entropy_per_link,
    expected_links,
    grand_potential,
    link_energy,
    link_probability,
    log_partition,
    mu_hat,
)

__all__ = [
    "chemical_potential",
    "clustering_decay",
    "clustering_exponent",
    "clustering_near_transition",
    "crossover_beta",
    "entropy",
    "entropy_near_transition",
    "entropy_near_zero_temperature",
    "entropy_per_link",
    "expected_links",
    "grand_potential",
    "limiting_clustering",
    "link_energy",
    "link_probability",
    "log_partition",
    "mu_hat",
    "phase",
    "scaling_function",
    "symbols",
]
