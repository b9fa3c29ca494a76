"""Strategies for growth models and their histories."""

import math
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from qnet.growth import (
    BoseEinsteinNetwork,
    FermiDiracNetwork,
    FlavorNetwork,
    GeometricNetwork,
    GrowthModel,
    History,
)


@st.composite
def energy_levels(draw: st.DrawFn, max_levels: int = 3) -> dict[int, Fraction]:
    """Dicts of small whole energies with rational probabilities."""
    weights = draw(
        st.dictionaries(st.integers(0, 4), st.integers(1, 4), min_size=1, max_size=max_levels)
    )
    return {level: Fraction(weight, sum(weights.values())) for level, weight in weights.items()}


def betas(*, exact: bool = False) -> st.SearchStrategy[Any]:
    """Inverse temperatures from 0 to ∞; with `exact`, 0 and logarithms of small fractions."""
    if not exact:
        return st.floats(0, 3) | st.sampled_from([0.0, 50.0, 1000.0, math.inf])
    import sympy

    return st.sampled_from([2, 3, sympy.Rational(3, 2), 1]).map(sympy.log)


@st.composite
def growth_models(
    draw: st.DrawFn,
    *,
    beta: st.SearchStrategy[Any] | None = None,
    energies: st.SearchStrategy[Any] | None = None,
    dimensions: tuple[int, int] = (2, 2),
) -> GrowthModel:
    """Models of every kind, by default of triangles with `betas()` and `energy_levels()`."""
    shared = {
        "beta": draw(betas() if beta is None else beta),
        "energies": draw(energy_levels() if energies is None else energies),
    }
    dimension = draw(st.integers(*dimensions))
    kind = draw(st.sampled_from(["fermi", "bose", 3, 4, "flavor"])) if dimension == 2 else "flavor"
    if kind == "flavor":
        flavors = [-1, 0, 1, Fraction(-1, 2), Fraction(-1, 3), Fraction(1, 2), 2]
        return FlavorNetwork(dimension, draw(st.sampled_from(flavors)), **shared)
    shared["link_energy"] = draw(st.sampled_from(["linear", "quadratic", _product]))
    if isinstance(kind, int):
        return GeometricNetwork(kind, **shared)
    return (FermiDiracNetwork if kind == "fermi" else BoseEinsteinNetwork)(**shared)


def _product(a: Any, b: Any) -> Any:
    return a * b


@st.composite
def histories(
    draw: st.DrawFn, models: st.SearchStrategy[GrowthModel] | None = None, *, max_steps: int = 30
) -> History:
    """Histories grown from `models`, by default from `growth_models()`."""
    model = draw(growth_models() if models is None else models)
    n = model.dimension + 1 + draw(st.integers(0, max_steps))
    return model.grow(n, rng=draw(st.integers(0, 2**32)))
