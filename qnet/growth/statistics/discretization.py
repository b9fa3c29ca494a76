"""Finitely many energies that stand for a distribution, to a stated error.

The distribution becomes a `fine_measure`, which loses the energies that cannot matter (`cuts`).
What is left is summed as it is if it has few levels, and otherwise by the rules of `radau`.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, cycle
from typing import Any, TypeVar

import numpy as np

from qnet._core.errors import ConvergenceError
from qnet._numerics.quadrature import refined
from qnet.growth.models import GrowthModel
from qnet.growth.statistics.cuts import (
    LOG_SMALLEST,
    Discretization,
    cuts_for_steps,
    cuts_with_hubs,
    cuts_without_hubs,
)
from qnet.growth.statistics.fine_measure import fine_measure
from qnet.growth.statistics.multisets import count_multisets
from qnet.growth.statistics.occupation import can_multiply
from qnet.growth.statistics.radau import MISSED_FEATURE, LinkSample, RadauRule
from qnet.growth.statistics.tails import far_nodes_matter

T = TypeVar("T")

_ORDERS = (4, 6, 8, 11, 15, 21, 30, 42, 60, 85, 120, 170, 240, 340, 480)
_ENDLESS = 10**6  # Picks of one face that stand for an endless history.
_LEAST_ORDER_FOR_USERS = 21  # Coarser rules are too rough to test against a sample.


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
    cuts = _cuts(model, steps, tolerance, cheap, hubless, power)
    kinds = count_multisets(len(cuts[0].energies), d)
    # A user's function of levels need have no meaning between them.
    if not source.tabulated or (summed and kinds > cheap):
        crowded = steps is not None or can_multiply(model.family, d - 1)
        rules = _rules(model, cuts, most, crowded)
        if summed:
            yield from (rule.points for rule in rules)
        else:
            picks = min(_ENDLESS if steps is None else steps, (model.family.levels or _ENDLESS) - 1)
            yield from _tested(
                LinkSample(model, cuts[-1], 0 if hubless else picks, tolerance), rules
            )
        # For triangles the levels' cost is that of matrix products, and memory is its limit.
        if not source.discrete or (kinds > most and not (source.tabulated and d <= 2)):
            return
    yield from cuts


def _cuts(
    model: GrowthModel, steps: int | None, tolerance: float, cheap: float, hubless: bool, power: int
) -> list[Discretization]:
    source, d, summed = model.energies, model.dimension, model.link_energy.summed
    energies, logs, unlisted = measure = fine_measure(source)
    fits_floats = logs.min() > LOG_SMALLEST / (1 if steps is None else d + 1)
    if source.finite and fits_floats and (count_multisets(len(logs), d) <= cheap or not summed):
        return [Discretization(energies, np.exp(logs), certain=True)]
    beta = model._numeric_beta
    # The last level can stand for those beyond it where e^(−βε) has vanished, or is always 1.
    vanished = summed and energies[0] == source.support[0] and beta * np.ptp(energies) > 40
    if unlisted and (beta or power) and not vanished:
        raise ValueError(f"the energies {source} have too long a tail; use model.truncated")
    if steps is None:
        return (cuts_without_hubs if hubless else cuts_with_hubs)(model, measure)
    if not summed and far_nodes_matter(model, steps):
        raise ValueError(
            f"the sum may diverge, far in a tail of {source}; "
            "use model.truncated, or a smaller n or beta"
        )
    return cuts_for_steps(model, measure, steps, tolerance, power)


def _rules(
    model: GrowthModel, cuts: list[Discretization], most: float, crowded: bool
) -> Iterator[RadauRule]:
    """Yield rules of rising order, each from another cut, so that agreement tests the cut too."""
    least = 0 if model.link_energy.summed else _LEAST_ORDER_FOR_USERS
    orders = (order for order in _ORDERS if order >= least)
    for order, cut in zip(orders, chain(cuts[:-2], cycle(cuts[-2:])), strict=False):
        if 2 * order > len(cut.energies) or count_multisets(order, model.dimension) > most:
            return
        rule = RadauRule(model, cut, order, crowded)
        if len(rule.nodes) < order:  # Floats tell no more points apart.
            return
        yield rule


def _tested(sample: LinkSample, rules: Iterable[RadauRule]) -> Iterator[Discretization]:
    """Yield the rules, but none that shares a blind spot with the one that it must agree with."""
    previous, missed = None, False
    for rule in rules:
        if not (missed := previous is not None and sample.missed_by(previous, rule)):
            previous = rule
            yield rule.points
    if missed:
        raise ConvergenceError(MISSED_FEATURE)
