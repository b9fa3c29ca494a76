"""Which energies a sum over histories can do without.

An energy matters if it is common, or if its faces are so low that they make up for its rarity. So
ε is evaluated at every energy of the fine measure, and nothing is assumed of it in between.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from qnet._core.types import Floats
from qnet.growth.custom_energy import CustomEnergy
from qnet.growth.models import GrowthModel
from qnet.growth.statistics.fine_measure import LOG_RAREST, FineMeasure, fine_measure
from qnet.growth.statistics.multisets import count_multisets
from qnet.growth.statistics.tails import far_nodes_matter
from qnet.growth.statistics.wells import find_wells

Mask = NDArray[np.bool_]

_LOG_SMALLEST = -600.0  # ln of the smallest weight that leaves room in a float.
_LOG_UNSEEN = math.log(1e-17)  # A probability that a float cannot tell from 0 beside 1.
_HUBLESS_DEPTHS = (-36, -48, -60)  # ln g at which the lower tail is cut
_TOO_RARE = "the sum may diverge or rest on energies too rare for floats, far in {} tail of {}; {}"
_ADVICE = "use model.truncated, or a smaller n or beta"


class Discretization(NamedTuple):
    """Weighted energies that stand for g. If `certain`, their error is within the tolerance."""

    energies: Floats
    weights: Floats
    certain: bool


def cuts_of(
    model: GrowthModel, steps: int | None, tolerance: float, cheap: float, hubless: bool, power: int
) -> list[Discretization]:
    """Return one cut that is `certain`, or ever deeper cuts whose results must agree.

    The arguments are those of `discretizations`.
    """
    source, d, summed = model.energies, model.dimension, model.link_energy.summed
    energies, logs, unlisted = measure = fine_measure(source)
    fits_floats = logs.min() > _LOG_SMALLEST / (1 if steps is None else d + 1)
    if source.finite and fits_floats and (count_multisets(len(logs), d) <= cheap or not summed):
        return [Discretization(energies, np.exp(logs), certain=True)]
    beta = model._numeric_beta
    # The last level can stand for those beyond it where e^(−βε) has vanished, or is always 1.
    vanished = summed and energies[0] == source.support[0] and beta * np.ptp(energies) > 40
    if unlisted and (beta or power) and not vanished:
        raise ValueError(f"the energies {source} have too long a tail; use model.truncated")
    if steps is None:
        return (_cuts_without_hubs if hubless else _cuts_with_hubs)(model, measure)
    if not summed and far_nodes_matter(model, steps):
        raise ValueError(f"the sum may diverge, far in a tail of {source}; {_ADVICE}")
    return _cuts_for_steps(model, measure, steps, tolerance, power)


def _keep(measure: FineMeasure, kept: Mask, *, certain: bool) -> Discretization:
    weights = special.softmax(measure.logs[kept].clip(min=_LOG_SMALLEST))
    return Discretization(measure.energies[kept], weights, certain)


class _Survey:
    """ε of a node of each energy with some partners, and what that says of the energy's weight.

    A named energy is extreme with extreme partners. For a user's function more are spread over the
    probability, and if the sum is `exhaustive`, all the faces of discrete levels are tried too.

    Attributes
    ----------
    faces, rarities : ndarray
        For each energy a row of ε, and of ln of the other nodes' relative probability. The first
        face is with typical nodes. Unless it is `exhaustive`, the last is with its own like.
    means : ndarray
        The mean of each energy's ε over its partners.
    common : float
        The mean ε of all the faces.
    gains : ndarray
        The most by which each energy lowers a face, in place of the typical one.
    rises : ndarray
        A row of amounts by which it does change a face.
    """

    def __init__(self, model: GrowthModel, measure: FineMeasure, *, exhaustive: bool) -> None:
        (energies, logs, _), energy = measure, model.link_energy
        searched = exhaustive and model.energies.discrete and isinstance(energy, CustomEnergy)
        self.wells = wells = find_wells(energy, model.energies) if searched else None
        self.model, self.logs, self.typical = model, logs, int(np.argmax(logs))
        cumulative, typical = special.softmax(logs).cumsum(), energies[self.typical]
        self.spread = cumulative.searchsorted((np.arange(16) + 0.5) / 16)
        partners = np.r_[self.typical, cumulative.searchsorted([1e-10, 1 - 1e-10])]
        if not energy.summed:
            partners = np.r_[partners, np.unique(self.spread)]
        partners = np.column_stack([np.tile(partners, (len(logs), 1)), np.arange(len(logs))])
        # A face's other nodes are typical, and for a user's function also like the partner.
        crowds = [1] if energy.summed else sorted({1, max(model.dimension - 1, 1)})

        def faces(first: ArrayLike, second: Floats, crowd: int) -> Floats:
            return energy.of_nodes(first, *[second] * crowd, typical)

        self.faces = np.hstack([faces(energies[:, None], energies[partners], k) for k in crowds])
        self.rarities = np.hstack([k * (logs[partners] - logs[self.typical]) for k in crowds])
        self.means = self.faces.mean(axis=1)
        self.common = float(faces(energies[self.spread, None], energies[self.spread], 1).mean())
        without = np.hstack([faces(typical, energies, k)[partners] for k in crowds])
        self.gains = (without - self.faces).max(axis=1)
        self.rises = self.faces[:, :1] - self.faces[self.typical, 0]
        if wells:
            self.faces = np.hstack([self.faces, wells.lowest])
            self.rarities = np.hstack([self.rarities, wells.rarities])
            self.gains = np.maximum(self.gains, wells.gains)
            self.rises = np.column_stack([self.rises, -wells.gains, wells.losses])

    def pair_weights(self, picks: float) -> Floats:
        """Return ln of the weight of each energy's best face, if that is picked `picks` times."""
        coldness = self.model._numeric_beta * picks
        boltzmann = coldness * (self.common - self.faces) if coldness else 0
        return np.asarray(self.logs + (self.rarities + boltzmann).max(axis=1))

    def moment_boosts(self, power: int) -> Floats:
        """Return ln of the factor by which each energy counts more in ⟨E^power⟩ than in 𝒵."""
        usual = np.abs(self.rises[self.spread, 0]).max() or 1
        damping = self.model._numeric_beta * self.rises.clip(min=0)
        boosts = power * np.log1p(np.abs(self.rises) / usual) - damping
        return np.asarray(boosts.max(axis=1, initial=0))

    def needed(self, log_risks: Floats, log_allowed: float) -> Mask:
        """Say which energies remain, once the least risky are dropped up to an allowed total."""
        order, needed = np.argsort(log_risks), np.empty(len(log_risks), dtype=bool)
        needed[order] = np.logaddexp.accumulate(log_risks[order]) > log_allowed
        if not self.model.energies.discrete:  # A continuum loses only its tails.
            first, last = np.flatnonzero(needed)[[0, -1]]
            needed[first:last] = True
        return self.with_partners(needed)

    def with_partners(self, kept: Mask) -> Mask:
        """Add the levels that share a well with a kept one: wells are listed by the rarest node."""
        return self.logs >= self.logs[kept].min(initial=0) if self.wells else kept


def _cuts_for_steps(
    model: GrowthModel, measure: FineMeasure, steps: int, tolerance: float, power: int
) -> list[Discretization]:
    """Return cuts for 𝒵 after `steps` steps, and for the moments of E up to `power`.

    Giving a node the typical energy divides a history's weight by at most e^(β × steps × gain)
    times the ratio of the two g. That bounds the share of the histories in which an energy occurs.
    """
    logs, beta, source = measure.logs, model._numeric_beta, model.energies
    survey = _Survey(model, measure, exhaustive=bool(steps * (beta + power)))
    log_allowed = math.log(tolerance / (2 * (steps + model.dimension + 1)))
    log_smallest = _LOG_SMALLEST / (model.dimension + 1)  # The first simplex multiplies d + 1 g's.
    too_rare, boosted = logs < log_smallest, logs + survey.moment_boosts(power)

    as_hub = boosted - beta * steps * survey.rises[:, 0]
    as_pair = survey.pair_weights(min(steps, (model.family.levels or math.inf) - 1))
    for log_weights in as_hub, as_pair:
        beyond = too_rare.copy()  # where the sum cannot go
        # A weight that outgrows g at the last listed energy goes on beyond it.
        beyond[[0, -1]] |= np.isinf(source.support) & (log_weights > logs)[[0, -1]]
        shares = np.where(beyond, special.softmax(log_weights), 0)
        if shares.sum() > math.exp(log_allowed):
            side = "the lower" if shares.argmax() < survey.typical else "the upper"
            raise ValueError(_TOO_RARE.format(side, source, _ADVICE))

    lifts = beta * steps * survey.gains
    log_risks = boosted + np.where(lifts > 0, lifts - logs[survey.typical], 0)
    needed = survey.needed(log_risks, log_allowed)
    if model.link_energy.rises_from(measure.energies[0]) or not (needed & too_rare).any():
        return [_keep(measure, needed & ~too_rare, certain=True)]
    # The bound is too wide to end the sum, so each cut adds rarer energies to the likely ones.
    likely = ~too_rare & (np.maximum(as_hub, survey.pair_weights(steps)) > log_allowed)
    likely = survey.with_partners(likely)
    depths = _LOG_UNSEEN, log_smallest / 2, log_smallest
    return [_keep(measure, needed & (likely | (logs > depth)), certain=False) for depth in depths]


def _cuts_with_hubs(model: GrowthModel, measure: FineMeasure) -> list[Discretization]:
    """Return cuts for an endless history, which finds the best node however rare it is.

    An energy that is too rare for floats can be kept at the least weight that they hold.
    """
    (energies, logs, _), source = measure, model.energies
    if not source.discrete:  # It may thin out too fast for the measure to reach a finite end.
        ends = np.array([end for end in source.support if math.isfinite(end)])
        ends += (np.median(source.probes) - ends) * 2.0**-45  # ε may have no value at the very end.
        ends = ends[(ends < energies[0]) | (ends > energies[-1])]
        places = np.searchsorted(energies, ends)
        logs = np.insert(logs, places, LOG_RAREST)
        measure = FineMeasure(np.insert(energies, places, ends), logs)
    survey = _Survey(model, measure, exhaustive=bool(model._numeric_beta))
    needed = survey.needed(np.where(survey.gains > 0, 0, logs), _LOG_UNSEEN)
    cuts = [needed & (logs > depth) for depth in (_LOG_UNSEEN, _LOG_SMALLEST / 2, _LOG_SMALLEST)]
    if (cuts[-1] == needed).all():
        return [_keep(measure, needed, certain=True)]
    if model.link_energy.rises_from(measure.energies[0]):
        cuts[-1][0] = True
        return [_keep(measure, cuts[-1], certain=True)]
    # The middle cut tries the likeliest hubs beyond it, so it agrees with no cut that lacks one.
    beyond = np.flatnonzero(needed & ~cuts[1])
    for ranking in survey.faces.min(axis=1), survey.means:
        cuts[1][beyond[ranking[beyond].argmin()]] = True
    cuts[1] = survey.with_partners(cuts[1])
    for cut in cuts:
        cut[[0, -1]] |= needed[[0, -1]] & np.isfinite(source.support)
    return [_keep(measure, cut, certain=False) for cut in cuts]


def _cuts_without_hubs(model: GrowthModel, measure: FineMeasure) -> list[Discretization]:
    """Return cuts for an endless history in which no node can take over.

    A rare low level then counts by its ratio to the upper tail, so that tail stays whole. A user's
    function may also favour a rare node, which lasts until it meets a partner that it does not.
    """
    logs, favoured = measure.logs, np.zeros(len(measure.logs), dtype=bool)
    if not model.link_energy.summed:
        survey = _Survey(model, measure, exhaustive=False)
        exponents = survey.rarities + model._numeric_beta * (survey.faces - survey.common)
        log_lifetimes = -exponents[:, :-1].max(axis=1)
        favoured = logs + log_lifetimes.clip(min=0) > _HUBLESS_DEPTHS[0]
        if (favoured & (logs <= _LOG_SMALLEST)).any():
            raise ValueError(_TOO_RARE.format("a", model.energies, _ADVICE))
    low = ~favoured & (np.arange(len(logs)) < np.argmax(logs))
    cuts = (logs > np.where(low, depth, _LOG_SMALLEST) for depth in _HUBLESS_DEPTHS)
    return [_keep(measure, cut, certain=False) for cut in cuts]
