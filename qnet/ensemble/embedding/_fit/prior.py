"""The law of the hidden degrees, fitted to the degrees, as the prior of each node's own."""

import math

import numpy as np

from qnet._core.types import Floats, Integers
from qnet.ensemble.inference.degrees import Rates, fit_rates, solve_reaches
from qnet.graph.core import Graph
from qnet.graph.measures.clustering import mean_clustering


class Prior:
    """A few values of the strength κ√μ̂, on a circle as long as the linked nodes are many.

    `degrees` are those nodes'. A value's *rate* is the mean degree that it gives.
    """

    def __init__(self, law: Rates, degrees: Integers, beta: float) -> None:
        self._rates = rates = law.values
        scale = (len(degrees) / 2) ** (min(1, beta) / 2)
        self.strengths = np.maximum.accumulate(np.exp(solve_reaches(law, beta)) * scale)
        # The share of a rate that the chain sees. A node has also failed to link to the isolated.
        self.seen = 1 - np.average(np.exp(-rates), weights=law.counts * rates)
        present = np.bincount(degrees) > 0
        self._row_of_degree = np.cumsum(present) - 1
        logs = np.log(law.counts) + np.outer(np.flatnonzero(present), np.log(rates)) - rates
        chances = np.exp(logs - logs.max(axis=1, keepdims=True))
        # Row r runs from r to r + 1, so that one search serves all the degrees.
        self._cumulative = np.cumsum(chances / chances.sum(axis=1, keepdims=True))[:-1]

    def draw(self, degrees: Integers, generator: np.random.Generator) -> Floats:
        """Return strengths drawn from their law given the degrees alone."""
        places = self._row_of_degree[degrees] + generator.random(len(degrees))
        return self.strengths[self._cumulative.searchsorted(places) % len(self._rates)]

    def log_bias(self, degrees: Integers, strengths: Floats) -> Floats:
        """Return log₂ of how much `draw` favours these strengths over the prior, up to a term."""
        rates = np.interp(strengths, self.strengths, self._rates)
        return np.asarray((degrees * np.log(rates) - self.seen * rates) / math.log(2))


def fit_prior(graph: Graph, beta: float) -> Prior:
    """Return the prior of a graph that has links, with the law that the temperature's fit uses."""
    degrees = graph.degrees[graph.degrees > 0]
    clustering = mean_clustering(graph) if degrees.max() >= 2 else 0.0
    return Prior(fit_rates(np.bincount(degrees).astype(float), clustering), degrees, beta)
