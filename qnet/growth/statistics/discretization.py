"""Finitely many energies that stand for a distribution, to a stated error.

The distribution becomes a `fine_measure`, which loses the energies that cannot matter (`cuts`).
What is left is summed as it is if it has few levels, and otherwise by the rules of `radau`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from qnet._numerics.quadrature import refined
from qnet.growth.models import GrowthModel
from qnet.growth.statistics.cuts import Discretization, cuts_of
from qnet.growth.statistics.multisets import count_multisets
from qnet.growth.statistics.occupation import can_multiply
from qnet.growth.statistics.radau import LinkSample, radau_rules

T = TypeVar("T")

_ENDLESS = 10**6  # Picks of one face that stand for an endless history.


def converged(
    evaluate: Callable[[Discretization], tuple[T, Any]],
    candidates: Iterable[Discretization],
    tolerance: float,
) -> T:
    """Return the first result that is certain, or whose figures agree with those before it.

    `evaluate` returns a result and its figures, which are one logarithm or an array of them.
    """

    def stages() -> Iterator[tuple[T, Any]]:
        for candidate in candidates:
            # One that is certain confirms itself.
            yield from [evaluate(candidate)] * (2 if candidate.certain else 1)

    def change(coarse: tuple[T, Any], fine: tuple[T, Any]) -> float:
        # Rounding alone moves a large logarithm by more than a small tolerance.
        return float(np.max(np.abs(fine[1] - coarse[1]) - 1e-14 * np.abs(fine[1])))

    advice = "Pass a larger tolerance, or a model with fewer levels, from model.truncated"
    return refined("the sum over the energies", stages(), change, tolerance, advice)[0]


def discretizations(
    model: GrowthModel,
    *,
    steps: int | None,
    tolerance: float,
    cheap: float,
    most: float,
    hubless: bool = False,
    power: int = 0,
) -> Iterator[Discretization]:
    """Yield ever finer stand-ins for a model's energies.

    Parameters
    ----------
    model : GrowthModel
    steps : int or None
        The length of the history, or None for an endless one.
    tolerance : float
        The error in ln 𝒵 that a cut may cause.
    cheap, most : float
        Numbers of kinds of face. Levels that make at most `cheap` are summed as they are.
        Otherwise rules that make at most `most` are tried first.
    hubless : bool
        Whether no rare node can take over the endless history.
    power : int
        The highest moment of the energy that is wanted.
    """
    source, d, summed = model.energies, model.dimension, model.link_energy.summed
    cuts = cuts_of(model, steps, tolerance, cheap, hubless, power)
    kinds = count_multisets(len(cuts[0].energies), d)
    # A user's function of levels need have no meaning between them.
    if not source.tabulated or (summed and kinds > cheap):
        crowded = steps is not None or can_multiply(model.family, d - 1)
        picks = min(_ENDLESS if steps is None else steps, (model.family.levels or _ENDLESS) - 1)
        sample = None if summed else LinkSample(model, cuts[-1], 0 if hubless else picks, tolerance)
        yield from radau_rules(model, cuts, most, crowded, sample)
        # For triangles the levels' cost is that of matrix products, and memory is its limit.
        if not source.discrete or (kinds > most and not (source.tabulated and d <= 2)):
            return
    yield from cuts
