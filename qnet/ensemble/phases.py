"""How clustering decays as n → ∞, as tables of (value, condition) in which the first match holds.

They take fractions or SymPy expressions, with g = min(γ, 3) and a = min(α, 1).
"""

from fractions import Fraction
from typing import Any

from qnet._core.scalars import simple_fraction
from qnet._core.types import Scalar

Cases = list[tuple[Any, Any]]
TWO_THIRDS = Fraction(2, 3)


def hot_exponents(beta: Scalar, g: Scalar, a: Scalar) -> Cases:
    """Return the cases of σ for β ≤ 1."""
    return [
        (2 / beta - 2, beta >= 2 / g),
        (2 * (1 - a) / beta + a * g - 2, beta >= TWO_THIRDS),
        (1 - a * (3 - g), True),
    ]


def crossovers(g: Scalar, a: Scalar) -> Cases:
    """Return the cases of β′."""
    return [(2 / g, a >= 1), (TWO_THIRDS, True)]


def phases(beta: Scalar, crossover: Scalar) -> Cases:
    """Return the cases of the phase's name."""
    return [("geometric", beta > 1), ("quasi-geometric", beta > crossover), ("non-geometric", True)]


def as_written(number: float) -> Fraction | float:
    """Read a float as the simple fraction that it rounds, so that 0.8 is 2/γ at γ = 2.5."""
    return simple_fraction(number, 10**4) or number


def phase_and_exponent(beta: float, gamma: float | None, alpha: float | None) -> tuple[str, float]:
    """Return the phase and σ without loading SymPy, for γ > 2 or equal hidden degrees."""

    def first(cases: Cases) -> Any:
        return next(value for value, holds in cases if holds)

    g = as_written(3 if gamma is None or alpha == 0 else min(gamma, 3))
    a = as_written(1 if alpha is None else min(alpha, 1))
    beta_in_range = as_written(min(max(beta, 0.5), 2))  # Nothing changes beyond.
    phase = first(phases(beta_in_range, first(crossovers(g, a))))
    return phase, float(first(hot_exponents(min(beta_in_range, 1), g, a)))
