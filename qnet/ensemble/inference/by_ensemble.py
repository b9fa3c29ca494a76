"""The search for the β at which the S¹ ensemble with a network's degrees has its clustering."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from qnet._core.types import Integers
from qnet.ensemble._clustering.uniform import UniformClustering
from qnet.ensemble._sampling.repeated import measure_samples
from qnet.ensemble.hidden import Given
from qnet.ensemble.inference.check import ModelCheck, Prediction, Survey, predict, sample_count
from qnet.ensemble.inference.curve import CONFIDENCE, Curve, ladders, to_clustering, to_level
from qnet.ensemble.inference.degrees import Rates, fit_rates, solve_reaches
from qnet.ensemble.inference.fit import Crossing, CurvePoint, Findings, Verdict
from qnet.ensemble.inference.runs import against_chance, clustering_to_fit
from qnet.ensemble.link_law import unit_reach
from qnet.ensemble.model import S1Ensemble
from qnet.graph.core import Graph
from qnet.graph.measures.clustering import mean_clustering
from qnet.graph.measures.connectivity import components

# In coldness. Points that were closer would turn the quadrature's error into one of the slope.
_NEAR = 0.016
_FIRST_POINTS = (0.55, 0.75, 1.0)  # Where the curve bends most, from flat to steep.
_LEAP = 2.2  # The factor by which β rises while the curve is still too low.
_LEAST_BETA = 0.01
_PILOT_ROUNDS, _SAMPLES_PER_PILOT = 4, 8  # A round has one sample for every 8 of the final ones.
# The shares of the linked nodes between which a largest component is corrected for. A smaller one
# is no fair sample of its graph, and a larger one is as good as whole.
_FAIR_SHARE, _WHOLE_SHARE = 0.35, 0.999


def _coldness(beta: Any) -> Any:
    """Return β / (1 + β), against which the level bends little."""
    return beta / (1 + beta)


class _Search:
    """The ensemble's level against β, by quadrature at the points where it is needed."""

    def __init__(self, graph: Graph, clustering: float, chance: float, beta_max: float) -> None:
        self.graph, self.target, self.beta_max = graph, to_level(clustering), beta_max
        self.histogram = np.bincount(graph.degrees).astype(float)
        self.rates = fit_rates(self.histogram, clustering)
        self._levels = {0.0: float(to_level(chance))}
        self.anchor: tuple[float, float] | None = None

    def visit(self, beta: float) -> None:
        """Compute the level at one β."""
        if beta not in self._levels:
            kappa = np.repeat(np.exp(solve_reaches(self.rates, beta)), self.rates.counts)
            log_mu = -unit_reach(beta, len(kappa), 0)  # So that ln κκ′ is the reach.
            clustering = UniformClustering(beta, Given(kappa), len(kappa), log_mu).rough_mean()
            self._levels[beta] = float(to_level(clustering))

    def solve(self, *levels: float) -> list[float]:
        """Return the β of each level on one curve, or ∞ if it is past the range."""
        for beta in _FIRST_POINTS:
            self.visit(beta)
        while True:
            betas = list(map(Curve(self._levels, self.anchor, _coldness).beta, levels))
            if (wanted := next(filter(None, map(self._point_wanted, betas)), None)) is None:
                return betas
            self.visit(wanted)

    def fitted_beta(self) -> float:
        """Return the β of the network's level, held within the range that can be sampled."""
        return min(max(*self.solve(self.target), _LEAST_BETA), self.beta_max)

    def _point_wanted(self, beta: float) -> float | None:
        """Return where to compute next, until one point fixes the height and one more the slope."""
        if math.isinf(beta):
            top = max(self._levels)
            return min(_LEAP * top, self.beta_max) if top < self.beta_max else None
        here = _coldness(beta)
        nearest, second, *_ = sorted((_coldness(b) - here for b in self._levels), key=abs)
        if abs(nearest) > _NEAR:
            return beta
        if abs(second) < 4 * _NEAR:
            return None
        step = math.copysign(2.5 * _NEAR, second)
        return float((here + step) / (1 - here - step))

    def points(self) -> tuple[CurvePoint, ...]:
        """Return the curve at the values of β that were visited."""
        curve = Curve(self._levels, self.anchor, _coldness)
        betas = sorted(self._levels)
        return tuple(CurvePoint(beta, to_clustering(curve.level(beta)), True) for beta in betas)


def _ensemble(rates: Rates, beta: float) -> S1Ensemble:
    """Return the ensemble with these rates, in which the median node's κ is its rate."""
    kappa = np.exp(solve_reaches(rates, beta))
    median = np.searchsorted(np.cumsum(rates.counts), rates.counts.sum() / 2)
    kappa = np.repeat(kappa * (rates.values / kappa)[median], rates.counts)
    return S1Ensemble.from_hidden(kappa, beta=beta, mean_degree=rates.mean)


def _largest_component(graph: Graph) -> Graph:
    """Return the graph without the links of its other components."""
    inside = components(graph) == 0
    return Graph._unchecked(graph.edges.compress(inside[graph.edges[:, 0]], axis=0), graph.n)


def _pilot(size: int, sample: Graph) -> tuple[Integers, Integers, float]:
    """Return a sample's nodes by degree, those in its largest component, and that one's c."""
    part = _largest_component(sample)
    whole, kept = (np.bincount(each.degrees, minlength=size)[:size] for each in (sample, part))
    return whole, kept, mean_clustering(part) if part.degrees.max() > 1 else 0.0


def _rates_around_component(search: _Search, rng: Generator, workers: int) -> Rates | None:
    """Return the rates of the whole graph of which a connected network is the largest component.

    Samples show what share of the nodes of each degree that component holds, and the counts are
    scaled up to match. The result is None if it holds so little that this is no fair guess.
    """
    rates, pilot = search.rates, partial(_pilot, len(search.histogram))
    count = math.ceil(sample_count(search.graph) / _SAMPLES_PER_PILOT)
    for _ in range(_PILOT_ROUNDS):
        beta = search.fitted_beta()
        pilots = measure_samples(_ensemble(rates, beta)._solver, pilot, count, rng, workers)
        whole, kept, clustering = (np.sum(part, axis=0) for part in zip(*pilots, strict=True))
        share = (kept[1:].sum() + 1) / (whole[1:].sum() + 1)
        if share > _WHOLE_SHARE:
            break
        if share < _FAIR_SHARE:
            search.anchor = None
            return None
        clustering /= count
        search.anchor = beta, float(to_level(clustering))
        rates = fit_rates(search.histogram * (whole + 1) / (kept + 1), clustering)
    return rates


def estimate_beta(graph: Graph, rng: Generator, beta_max: float = 10.0) -> tuple[Verdict, float]:
    """Return the verdict and β by quadrature alone: 0 with no geometry, and at most `beta_max`."""
    clustering = clustering_to_fit(graph)
    chance, geometric = against_chance(graph, clustering, rng)
    if not geometric:
        return "no_geometry", 0.0
    (beta,) = _Search(graph, clustering, chance, beta_max).solve(to_level(clustering))
    return ("fitted", beta) if beta <= beta_max else ("above_range", beta_max)


def fit_by_ensemble(
    graph: Graph, clustering: float, beta_max: float, full_curve: bool, rng: Generator, workers: int
) -> Findings:
    """Test the clustering against chance, find the β at which the ensemble has it, and check."""
    chance, geometric = against_chance(graph, clustering, rng)
    if not (geometric or full_curve):
        return Findings((CurvePoint(0.0, chance, True),), None)
    search = _Search(graph, clustering, chance, beta_max)
    findings = _cross(search, rng, workers) if geometric else Findings((), None)
    cold, hot = ladders(beta_max)
    for beta in hot + cold if full_curve else ():
        search.visit(beta)
    return findings._replace(curve=search.points())


def _law_of_level(check: ModelCheck, beta: float) -> Prediction:
    """Return the law of a network's level about that of the ensemble fitted to its degrees.

    In a hot graph, clustering and the fit both follow the degrees, so the part of the samples'
    variance that degrees explain cancels. In a cold one, crowding moves both degrees and clustering
    and the fit does not follow, so it counts. The blend between the two was calibrated.
    """
    levels, sizes = check.levels[1:], check.sizes[1:]
    law = predict(levels, sizes, sizes.mean(axis=0))
    whole, counted = levels.var(ddof=1) * (1 + 1 / len(levels)), min(beta / 2, 1) ** 2
    return law._replace(scale=math.sqrt(counted * whole + (1 - counted) * law.scale**2))


def _cross(search: _Search, rng: Generator, workers: int) -> Findings:
    """Find β, and from samples that are treated as the network was, its interval and the check."""
    graph, target, survey = search.graph, search.target, Survey(search.graph)
    wider = None if components(graph).any() else _rates_around_component(search, rng, workers)
    ensemble = _ensemble(wider or search.rates, search.fitted_beta())
    measure = survey.measure if wider is None else lambda g: survey.measure(_largest_component(g))
    measured = measure_samples(ensemble._solver, measure, sample_count(graph), rng, workers)
    check = ModelCheck.of(survey, measured, clustering_fitted=True)

    law = _law_of_level(check, ensemble.beta)
    search.anchor, margin = (ensemble.beta, law.centre), law.margin(CONFIDENCE)
    low, beta, high = search.solve(target - margin, target, target + margin)
    crossing = Crossing(beta, low, high, True)
    if beta > search.beta_max:
        return Findings((), crossing)
    return Findings((), crossing, _ensemble(wider or search.rates, beta), check)
