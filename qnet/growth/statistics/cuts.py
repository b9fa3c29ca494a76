"""Which energies a sum over histories can do without.

An energy matters if it is common, or if its faces are so low that they make up for its rarity. So
ε is evaluated at every energy of the fine measure, and nothing is assumed of it in between.

Each function here returns one cut that is `certain`, or ever deeper cuts whose results must agree.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from qnet._core.types import Floats, Integers
from qnet.growth.custom_energy import CustomEnergy
from qnet.growth.models import GrowthModel
from qnet.growth.statistics.fine_measure import FineMeasure, with_ends
from qnet.growth.statistics.wells import Wells, find_wells

Mask = NDArray[np.bool_]

LOG_SMALLEST = -600.0  # ln of the smallest weight that leaves room in a float.
_LOG_UNSEEN = math.log(1e-17)  # A probability that a float cannot tell from 0 beside 1.
_HUBLESS_DEPTHS = (-36, -48, -60)  # ln g at which the lower tail is cut
_TOO_RARE = (
    "the sum may diverge or rest on energies too rare for floats, far in {} tail of {}; "
    "use model.truncated, or a smaller n or beta"
)


class Discretization(NamedTuple):
    """Weighted energies that stand for g. If `certain`, their error is within the tolerance."""

    energies: Floats
    weights: Floats
    certain: bool


def _keep(measure: FineMeasure, kept: Mask, *, certain: bool) -> Discretization:
    weights = special.softmax(measure.logs[kept].clip(min=LOG_SMALLEST))
    return Discretization(measure.energies[kept], weights, certain)


class _Survey:
    """ε of a node of each energy with some partners, and what that says of the energy's weight.

    A named energy is extreme with extreme partners. For a user's function more are spread over the
    probability, and `wells` has what was found on all the faces of discrete levels.
    """

    def __init__(self, model: GrowthModel, measure: FineMeasure, wells: Wells | None) -> None:
        self.wells = wells
        self.model, self.energies, self.logs = model, measure.energies, measure.logs
        self.typical = int(np.argmax(self.logs))
        rows, cumulative = np.arange(len(self.logs)), special.softmax(self.logs).cumsum()
        self.spread = cumulative.searchsorted((np.arange(16) + 0.5) / 16)
        partners = np.r_[self.typical, cumulative.searchsorted([1e-10, 1 - 1e-10])]
        if not model.link_energy.summed:
            partners = np.r_[partners, np.unique(self.spread)]
        # A row for each energy. The first partner is the typical node, and the last its own like.
        self.partners = np.column_stack([np.tile(partners, (len(rows), 1)), rows])
        # A face's other nodes are typical, and for a user's function also like the partner.
        self.crowds = [1] if model.link_energy.summed else sorted({1, max(model.dimension - 1, 1)})
        self.table = self._for_each_crowd(rows[:, None], self.partners)
        self.mean = float(self._face_energies(self.spread[:, None], self.spread).mean())

    def _face_energies(self, first: Integers, second: Integers, crowd: int = 1) -> Floats:
        """Return ε of faces with the first node, `crowd` like the second, and else typical ones."""
        d = self.model.dimension
        nodes = np.broadcast_arrays(first, *[second] * crowd, *[np.array(self.typical)] * (d - 2))
        faces = np.stack(nodes[:d], axis=-1).reshape(-1, d)
        return self.model.link_energy.of_faces(self.energies, faces).reshape(nodes[0].shape)

    def _for_each_crowd(self, first: Integers, second: Integers) -> Floats:
        return np.hstack([self._face_energies(first, second, crowd) for crowd in self.crowds])

    def gains(self) -> Floats:
        """Return the most by which each energy lowers a face, in place of the typical one."""
        typical, rows = np.array(self.typical), np.arange(len(self.logs))
        with_typical = [self._face_energies(typical, rows, k)[self.partners] for k in self.crowds]
        gains: Floats = (np.hstack(with_typical) - self.table).max(axis=1)
        return np.maximum(gains, self.wells.gains) if self.wells else gains

    def faces(self) -> tuple[Floats, Floats]:
        """Return ε of each energy's faces, and ln of their other nodes' relative probability."""
        rarity = self.logs[self.partners] - self.logs[self.typical]
        rarities = np.hstack([crowd * rarity for crowd in self.crowds])
        if self.wells is None:
            return self.table, rarities
        bands = np.broadcast_to(self.wells.rarities, self.wells.lowest.shape)
        return np.hstack([self.table, self.wells.lowest]), np.hstack([rarities, bands])

    def pair_weights(self, picks: float) -> Floats:
        """Return ln of the weight of each energy's best face, if that is picked `picks` times."""
        energies, rarities = self.faces()
        coldness = self.model._numeric_beta * picks
        boltzmann = coldness * (self.mean - energies) if coldness else 0
        return np.asarray(self.logs + (rarities + boltzmann).max(axis=1))

    def moment_boosts(self, power: int) -> Floats:
        """Return ln of the factor by which each energy counts more in ⟨E^power⟩ than in 𝒵."""
        rises = self.table[:, 0] - self.table[self.typical, 0]
        usual = np.abs(rises[self.spread]).max() or 1
        if self.wells:
            rises = np.column_stack([rises, -self.wells.gains, self.wells.losses])
        damping = self.model._numeric_beta * rises.clip(min=0)
        boosts = power * np.log1p(np.abs(rises) / usual) - damping
        return np.asarray(boosts.reshape(len(rises), -1).max(axis=1, initial=0))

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

    def check_reach(self, log_weights: Floats, too_rare: Mask, log_allowed: float) -> None:
        """Refuse weights of which more than is allowed lies where the sum cannot go."""
        beyond, source = too_rare.copy(), self.model.energies
        # A weight that outgrows g at the last listed energy goes on beyond it.
        beyond[[0, -1]] |= np.isinf(source.support) & (log_weights > self.logs)[[0, -1]]
        shares = np.where(beyond, special.softmax(log_weights), 0)
        if shares.sum() > math.exp(log_allowed):
            side = "the lower" if shares.argmax() < self.typical else "the upper"
            raise ValueError(_TOO_RARE.format(side, source))


def _wells(model: GrowthModel, matter: float) -> Wells | None:
    """Return the wells of a user's function of levels, if its values `matter`."""
    if matter and model.energies.discrete and isinstance(model.link_energy, CustomEnergy):
        return find_wells(model.link_energy, model.energies)
    return None


def cuts_for_steps(
    model: GrowthModel, measure: FineMeasure, steps: int, tolerance: float, power: int
) -> list[Discretization]:
    """Return cuts for 𝒵 after `steps` steps, and for the moments of E up to `power`.

    Giving a node the typical energy divides a history's weight by at most e^(β × steps × gain)
    times the ratio of the two g. That bounds the share of the histories in which an energy occurs.
    """
    logs, beta = measure.logs, model._numeric_beta
    survey = _Survey(model, measure, _wells(model, steps * (beta + power)))
    log_allowed = math.log(tolerance / (2 * (steps + model.dimension + 1)))
    log_smallest = LOG_SMALLEST / (model.dimension + 1)  # The first simplex multiplies d + 1 g's.
    too_rare, boosted = logs < log_smallest, logs + survey.moment_boosts(power)

    as_hub = boosted + beta * steps * (survey.table[survey.typical, 0] - survey.table[:, 0])
    as_pair = survey.pair_weights(min(steps, (model.family.levels or math.inf) - 1))
    for log_weights in as_hub, as_pair:
        survey.check_reach(log_weights, too_rare, log_allowed)

    lifts = beta * steps * survey.gains()
    log_risks = boosted + np.where(lifts > 0, lifts - logs[survey.typical], 0)
    needed = survey.needed(log_risks, log_allowed)
    if model.link_energy.rises_from(measure.energies[0]) or not (needed & too_rare).any():
        return [_keep(measure, needed & ~too_rare, certain=True)]
    # The bound is too wide to end the sum, so each cut adds rarer energies to the likely ones.
    likely = ~too_rare & (np.maximum(as_hub, survey.pair_weights(steps)) > log_allowed)
    likely = survey.with_partners(likely)
    return [
        _keep(measure, needed & (likely | (logs > depth)), certain=False)
        for depth in (_LOG_UNSEEN, log_smallest / 2, log_smallest)
    ]


def cuts_with_hubs(model: GrowthModel, measure: FineMeasure) -> list[Discretization]:
    """Return cuts for an endless history, which finds the best node however rare it is.

    An energy that is too rare for floats can be kept at the least weight that they hold.
    """
    measure = with_ends(model.energies, measure)
    survey, logs = _Survey(model, measure, _wells(model, model._numeric_beta)), measure.logs
    needed = survey.needed(np.where(survey.gains() > 0, 0, logs), _LOG_UNSEEN)
    cuts = [needed & (logs > depth) for depth in (_LOG_UNSEEN, LOG_SMALLEST / 2, LOG_SMALLEST)]
    if (cuts[-1] == needed).all():
        return [_keep(measure, needed, certain=True)]
    if model.link_energy.rises_from(measure.energies[0]):
        cuts[-1][0] = True
        return [_keep(measure, cuts[-1], certain=True)]
    # The middle cut tries the likeliest hubs beyond it, so it agrees with no cut that lacks one.
    beyond = np.flatnonzero(needed & ~cuts[1])
    for energies in survey.faces()[0].min(axis=1), survey.table.mean(axis=1):
        cuts[1][beyond[energies[beyond].argmin()]] = True
    cuts[1] = survey.with_partners(cuts[1])
    for cut in cuts:
        cut[[0, -1]] |= needed[[0, -1]] & np.isfinite(model.energies.support)
    return [_keep(measure, cut, certain=False) for cut in cuts]


def cuts_without_hubs(model: GrowthModel, measure: FineMeasure) -> list[Discretization]:
    """Return cuts for an endless history in which no node can take over.

    A rare low level then counts by its ratio to the upper tail, so that tail stays whole. A user's
    function may also favour a rare node, which lasts until it meets a partner that it does not.
    """
    logs, favoured = measure.logs, np.zeros(len(measure.logs), dtype=bool)
    if not model.link_energy.summed:
        survey = _Survey(model, measure, None)
        rarities, rises = survey.faces()[1], survey.table - survey.mean
        log_lifetimes = -(rarities + model._numeric_beta * rises)[:, :-1].max(axis=1)
        favoured = logs + log_lifetimes.clip(min=0) > _HUBLESS_DEPTHS[0]
        if (favoured & (logs <= LOG_SMALLEST)).any():
            raise ValueError(_TOO_RARE.format("a", model.energies))
    low = ~favoured & (np.arange(len(logs)) < np.argmax(logs))
    return [
        _keep(measure, logs > np.where(low, depth, LOG_SMALLEST), certain=False)
        for depth in _HUBLESS_DEPTHS
    ]
