"""What ε does towards the ends of the energies, beyond the reach of any sum over them.

However rare a node is, an endless history finds it, and a long one may be ruled by it.
"""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy import special

from qnet._core.types import Floats
from qnet.growth.energies import EnergyDistribution
from qnet.growth.models import GrowthModel


def _approaches(model: GrowthModel, partners: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Yield energies that double their way to each end of the support that is not a level.

    With them comes a row of ε for each: with each of `partners`, and last with nodes like itself.
    A user's function need not have a value so far out, and the rows then end early.
    """
    source, probes = model.energies, model.energies.probes
    for end, near, sign in zip(source.support, probes[[0, -1]], (-1, 1), strict=True):
        if math.isinf(end):
            approach = near + sign * (np.ptp(probes) or 1) * 2.0 ** np.arange(12)
        elif source.discrete:
            continue
        else:  # Close enough to show the trend, and not lost to rounding.
            approach = end + (np.median(probes) - end) * 0.5 ** np.arange(18, 30)
        rows = []
        with suppress(ArithmeticError, LookupError, ValueError), np.errstate(all="ignore"):
            for far in approach:
                rows.append(model.link_energy.of_nodes(far, np.append(partners, far)))
        yield approach, np.reshape(rows, (-1, len(partners) + 1))


def _partners(source: EnergyDistribution) -> tuple[Floats, Floats]:
    """Return some typical energies, and the share of the nodes that each stands for."""
    energies = source.probes[:: 1 + len(source.probes) // 128]
    if source.discrete:
        return energies, special.softmax(source.log_probability(energies))
    return energies, np.full(len(energies), 1 / len(energies))


def farthest_energies(model: GrowthModel) -> list[float]:
    """Return an energy far out towards each end of the support that is not a level."""
    approaches = _approaches(model, _partners(model.energies)[0])
    return [approach[len(rows) - 1] for approach, rows in approaches if len(rows)]


def falling_share(model: GrowthModel) -> tuple[float, bool]:
    """Say where βε falls without bound as one node nears an end of the energies.

    Return the share of that node's partners for which it does, and whether it does for any at all,
    nodes like itself included.
    """
    (partners, shares), share, anywhere = _partners(model.energies), 0.0, False
    for _, rows in _approaches(model, partners) if model._numeric_beta else ():
        if len(energies := rows[-8:]) > 2:  # The trend of the last doublings.
            drops = -np.diff(energies, axis=0)
            # A logarithm falls by the same amount with each doubling; what has a limit, by less.
            steady = (drops[1:] > 0.99 * drops[:-1]).all(axis=0)
            falling = steady & (drops[0] > 1e-9 * np.abs(energies[0]))
            share, anywhere = max(share, shares @ falling[:-1]), anywhere or falling.any()
    return float(share), bool(anywhere)


def far_nodes_matter(model: GrowthModel, steps: int) -> bool:
    """Say whether a far node, or a pair of them, gains more in `steps` than its rarity costs."""
    source, beta = model.energies, model._numeric_beta
    partners, shares = _partners(source)
    typical = partners[[np.searchsorted(shares.cumsum(), 0.5)]]
    usual = model.link_energy.of_nodes(typical)
    picks = steps, min(steps, (model.family.levels or math.inf) - 1)
    for approach, rows in _approaches(model, typical):
        gains, far = beta * (usual - rows) * picks, approach[: len(rows)]
        with np.errstate(all="ignore"):
            logs = source.log_probability(far)
        if not source.discrete:
            logs = logs + np.log(np.abs(np.gradient(approach)))[: len(far)]
        if (gains + np.outer(logs, [1, 2]) > 0).any():
            return True
    return False
