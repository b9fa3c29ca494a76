"""The probability of one link, and its mean over the angle between the two nodes.

Both forms of the link probability are p = 1 / (1 + e^z) with the reduced energy

    z = max(1, β) · gap,        gap = min(1, β) ln x − ln κκ′ − ln μ̂.

The gap stays finite from β = 0 to ∞, so every module works with it. At uniform angles a pair enters
through its reach w = ln μ̂κκ′ − min(1, β) ln(n/2), which is minus its gap at the antipode. Its depth
t = −ln(2x/n) is exponentially distributed, and its gap is −w − min(1, β) t.
"""

import math

import numpy as np

from qnet._core.types import Floats
from qnet._numerics.quadrature import FERMI_EDGES, even_edges, panel_rule
from qnet.fock.gases import fermi_occupation

ORDER = 12  # Of the Gauss rule on each panel.
FROZEN_BETA = 1e9  # From here on, p is a step to all the digits that are given.
_DECAY = 42.0  # An integrand is followed until it has fallen by e to this power.
_PANEL_WIDTH = 6.0  # In depth.
_REACHES_AT_ONCE = 2048


def level_gaps(beta: float, log_lengths: Floats, log_scales: Floats | float) -> Floats:
    """Return the gaps, given ln x and ln μ̂κκ′. At β = 0 even x = 0 has x^β = 1."""
    return (min(1.0, beta) * log_lengths if beta else np.zeros_like(log_lengths)) - log_scales


def unit_reach(beta: float, n: float, log_mu: float) -> float:
    """Return the reach of a pair with κκ′ = 1."""
    return log_mu - min(1.0, beta) * math.log(n / 2)


def reduced_energies(beta: float, gaps: Floats) -> Floats:
    """Return z. At β = ∞ only the levels strictly below μ are filled."""
    if beta == math.inf:
        return np.where(gaps < 0, -np.inf, np.inf)
    with np.errstate(over="ignore"):
        return max(1.0, beta) * gaps


def occupations(beta: float, gaps: Floats) -> Floats:
    """Return the link probabilities."""
    return np.asarray(fermi_occupation(reduced_energies(beta, gaps)))


def depth_rule(beta: float, reaches: Floats, order: int = ORDER) -> tuple[Floats, Floats, Floats]:
    """Return depths, gaps and probabilities, in a row for each reach, that average over angles."""
    slope, reaches = min(1.0, beta), reaches[:, None]
    # Towards the Fermi surface, e^(−t) p goes as e^((β − 1) t). Beyond it, as e^(−t).
    far = _DECAY / (1 - beta) if beta < 1 else math.inf
    with np.errstate(over="ignore"):
        surface = -reaches / slope if beta else np.full_like(reaches, np.inf)
    # Depths are counted from the surface, so that the gaps stay exact at any β.
    origin = np.where(surface < far + _DECAY, np.maximum(surface, 0), 0)
    low = -np.minimum(origin, _DECAY / (beta - 1) if beta > 1 else math.inf)
    high = np.minimum(np.maximum(surface, 0) + _DECAY, max(far, _DECAY)) - origin
    edges = low + (high - low) * even_edges(0, 1, _PANEL_WIDTH / np.max(high - low))
    if beta > 0.1:  # A hotter Fermi step is wider than the panels.
        edges = np.hstack([edges, surface - origin + FERMI_EDGES / beta])
        edges = np.sort(np.clip(edges, low, high))
    offsets, weights = panel_rule(edges, order)
    gaps = np.where(origin > 0, 0, -reaches) - slope * offsets
    return origin + offsets, gaps, weights * np.exp(-origin - offsets)


def mean_probabilities(beta: float, reaches: Floats) -> Floats:
    """Return ⟨p⟩ over angles for an array of reaches."""
    means = []
    for part in np.array_split(reaches.ravel(), reaches.size // _REACHES_AT_ONCE + 1):
        _, gaps, weights = depth_rule(beta, part)
        means.append(np.sum(weights * occupations(beta, gaps), axis=1))
    return np.concatenate(means).reshape(reaches.shape)


def line_integral(beta: float) -> float:
    """Return ∫ dx / (1 + x^β) over x > 0, which is (π/β) / sin(π/β), for β > 1."""
    if beta > FROZEN_BETA:
        return 1.0
    return math.pi / beta / math.sin(math.pi * min(1, beta - 1) / beta)


def limiting_mu_hat(n: float, beta: float, mean_degree: float, mean_kappa: float) -> float:
    """Return the leading term of μ̂ as n → ∞."""
    scale = mean_degree / mean_kappa**2
    if beta > 1:
        return scale / (2 * line_integral(beta))
    if beta == 1:
        return scale / (2 * math.log(n))
    return float(scale * (1 - beta) * 2**-beta * n ** (beta - 1))
