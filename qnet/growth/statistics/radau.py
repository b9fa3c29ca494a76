"""Gauss-Radau rules for the energies, and a test that they miss nothing of a user's function."""

from collections.abc import Iterator
from itertools import chain, cycle

import numpy as np
from scipy import special

from qnet._core.errors import ConvergenceError
from qnet._core.types import Floats
from qnet._numerics.quadrature import gauss_rule
from qnet.growth.formula import rising_kinds
from qnet.growth.models import GrowthModel
from qnet.growth.statistics.cuts import Discretization
from qnet.growth.statistics.fine_measure import fine_measure
from qnet.growth.statistics.multisets import count_multisets

_ORDERS = (4, 6, 8, 11, 15, 21, 30, 42, 60, 85, 120, 170, 240, 340, 480)
_LEAST_TESTED_ORDER = 21  # Coarser rules are too rough to test against a sample.
_MISSED_FEATURE = (
    "the sum over the energies has not converged: a sample of link_energy shows a feature "
    "too narrow for the finest quadrature. Use discrete levels, such as model.truncated's"
)
# A feature that holds 10⁻³ of the probability escapes this many links once in 10⁷ times.
_SAMPLED_LINKS = 2**14
_MOST_VARIED = 3  # nodes of a face. The work grows as the rule's order to this power.
_SCORES = np.linspace(-37, 37, 512)  # Standard deviations, as far out as floats reach.
_LINKS_AT_ONCE = 512
_NEIGHBOURS = 97  # Eight panels of the fine measure: wider than the gaps of any rule.


def _on_grid(model: GrowthModel, energies: Floats, typical: float) -> Floats:
    """Return ε with an axis of `energies` for each node that is varied. The others are typical."""
    kinds, which = rising_kinds((len(energies),) * min(model.dimension, _MOST_VARIED))
    return model.link_energy.of_nodes(*energies[kinds], typical)[which]


class _RadauRule:
    """The Gauss rule of a cut whose first point is the end with the best hubs.

    It is exact for polynomials in ln(1 + distance from that end / unit), which follow long tails.
    If it is `crowded`, the unit shrinks as the order rises, since occupations may be singular at
    that end.
    """

    def __init__(self, model: GrowthModel, cut: Discretization, order: int, crowded: bool) -> None:
        energies, weights, _ = cut
        self.model, self.end, self.direction = model, energies[0], 1
        median = energies[np.searchsorted(np.cumsum(weights), 0.5)]
        if not model.link_energy.summed:
            lowest, _, highest = _on_grid(model, energies[[0, int(np.argmax(weights)), -1]], median)
            if highest.min() < lowest.min():
                self.end, self.direction = energies[-1], -1
        self.unit = 4 * abs(median - self.end) or np.ptp(energies)
        if crowded:  # Halved for every four points past eight, as far as floats can follow.
            self.unit /= 2 ** min((order - 8) / 4, 40)
        if model.energies.discrete:
            self.unit = max(self.unit, np.diff(energies).min())
        self.nodes, weights = gauss_rule((self._stretched(energies), weights), order, radau=True)
        energies = self.end + self.direction * self.unit * np.expm1(self.nodes)
        # However little the end weighs, it must stay, and so must its logarithm.
        self.points = Discretization(energies, weights.clip(min=1e-250), certain=False)

    def _stretched(self, energies: Floats) -> Floats:
        return np.asarray(np.log1p(np.abs(energies - self.end) / self.unit))

    def interpolated(self, links: Floats, typical: float) -> Floats:
        """Return, for faces given as columns of energies, the polynomial that stands for ε."""
        from scipy.interpolate import BarycentricInterpolator

        nodes, distinct = np.unique(self.nodes, return_index=True)
        count, table = len(nodes), _on_grid(self.model, self.points.energies[distinct], typical)
        gaps = np.abs(nodes[:, None] - nodes) + np.eye(count)
        barycentric = special.softmax(-np.log(gaps).sum(axis=1)) * (-1) ** np.arange(count)
        basis = BarycentricInterpolator(nodes, np.eye(count), wi=barycentric)
        values = []
        for some in np.split(links, range(_LINKS_AT_ONCE, links.shape[1], _LINKS_AT_ONCE), axis=1):
            first, *others = map(basis, self._stretched(some))
            partial = np.tensordot(first, table, 1)
            for factors in others:
                partial = np.einsum("li,li...->l...", factors, partial)
            values.append(partial)
        return np.concatenate(values)


def _weighty_links(model: GrowthModel, typical: float, coldness: float, share: float) -> Floats:
    """Return the links, of a grid on a whole continuum, with this share of g g e^(−coldness ε)."""
    energies, logs, _ = fine_measure(model.energies)
    below, above = (np.logaddexp.accumulate(each).clip(max=0) for each in (logs, logs[::-1]))
    scores = np.sqrt(-2 * above[::-1]) - np.sqrt(-2 * below)  # About those of a normal law.
    points = np.unique(scores[:-1].searchsorted(_SCORES))
    pairs = points[np.array(np.triu_indices(len(points)))]
    values = model.link_energy.of_nodes(*energies[pairs], typical)
    shares = special.softmax(-(scores[pairs] ** 2).sum(axis=0) / 2 - coldness * values)
    return np.asarray(energies[pairs[:, shares > share]])


class LinkSample:
    """A user's link energy on many links that owe nothing to any rule.

    The first are drawn from g. A feature that is rare but deep would escape those, so the others
    join each energy of the cut to a typical node, and then to its like. The last are the pairs of
    rare energies that weigh more than `tolerance`, if a face is picked `picks` times.
    """

    def __init__(
        self, model: GrowthModel, cut: Discretization, picks: float, tolerance: float
    ) -> None:
        (energies, weights, _), varied = cut, min(model.dimension, _MOST_VARIED)
        fractions = np.random.default_rng(0).random((varied, _SAMPLED_LINKS))
        if model.energies.discrete:
            drawn = energies[weights.cumsum()[:-1].searchsorted(fractions)]
        else:
            drawn = np.interp(fractions, weights.cumsum() - weights / 2, energies)
        energies = energies[:: 1 + len(energies) // _SAMPLED_LINKS]
        self.typical = float(np.quantile(drawn, 0.5, method="nearest"))
        typical = [np.full(len(energies), self.typical)] * (varied - 1)
        self.links = np.hstack([drawn, [energies, *typical], [energies] * varied])
        self.listed = slice(_SAMPLED_LINKS, self.links.shape[1])
        self.coldness = model._numeric_beta * picks
        if self.coldness and varied > 1 and not model.energies.discrete:
            pairs = _weighty_links(model, self.typical, self.coldness, 10 * tolerance)
            if ((pairs < cut.energies[0]) | (pairs > cut.energies[-1])).any():
                raise ConvergenceError(_MISSED_FEATURE)
            others = np.full((varied - 2, pairs.shape[1]), self.typical)
            self.links = np.hstack([self.links, np.vstack([pairs, others])])
        self.values = model.link_energy.of_nodes(*self.links, self.typical)

    def missed_by(self, coarse: _RadauRule, fine: _RadauRule) -> bool:
        """Say whether ε has a feature that neither rule sees, so that they would agree in error.

        What either rule sees of ε makes their two polynomials differ by about as much as the finer
        one errs. A feature that both miss makes the errors far exceed the differences.
        """
        from scipy import ndimage

        drawn, listed = slice(_SAMPLED_LINKS), self.listed
        rounding = 1e-11 * (np.abs(self.values[drawn]).mean() + np.abs(self.values))
        with np.errstate(all="ignore"):
            before, after = (rule.interpolated(self.links, self.typical) for rule in (coarse, fine))
            errors = np.abs(after - self.values) - rounding
            allowed = 10 * np.nan_to_num(np.abs(after - before), nan=np.inf)
        # Random links are compared rank by rank, and the listed ones with their neighbours.
        by_rank = np.sort(errors[drawn]) > np.sort(allowed[drawn])
        rows, window = errors[listed].reshape(2, -1), (1, _NEIGHBOURS)
        nearby = rows > ndimage.maximum_filter(allowed[listed].reshape(2, -1), window)
        # Far out both polynomials may drift from ε alike, but a feature stands out from the drift.
        nearby &= rows > 10 * ndimage.median_filter(np.abs(rows), window, mode="nearest")
        # A polynomial that rounding has ruined differs widely from any other, and shows nothing.
        sound = np.median(errors[drawn]) <= 10 * np.median(np.abs(before - self.values)[drawn])
        deep = ((errors > allowed) & (self.coldness * errors > 1))[listed.stop :]
        return bool(by_rank[_SAMPLED_LINKS // 2 :].any() or nearby.any() or deep.any() or not sound)


def radau_rules(
    model: GrowthModel,
    cuts: list[Discretization],
    most: float,
    crowded: bool,
    sample: LinkSample | None,
) -> Iterator[Discretization]:
    """Yield rules of rising order, each from another cut, so that agreement tests the cut too.

    None shares a blind spot in the `sample` with the one that it must agree with.
    """
    orders = (order for order in _ORDERS if not sample or order >= _LEAST_TESTED_ORDER)
    previous, missed = None, False
    for order, cut in zip(orders, chain(cuts[:-2], cycle(cuts[-2:])), strict=False):
        if 2 * order > len(cut.energies) or count_multisets(order, model.dimension) > most:
            break
        rule = _RadauRule(model, cut, order, crowded)
        if len(rule.nodes) < order:  # Floats tell no more points apart.
            break
        if not (missed := bool(sample and previous and sample.missed_by(previous, rule))):
            previous = rule
            yield rule.points
    if missed:
        raise ConvergenceError(_MISSED_FEATURE)
