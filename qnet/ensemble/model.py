"""The S¹ ensemble: its parameters, and what can be asked of it."""

import math
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qnet._checks import check_beta, check_count, check_real
from qnet._types import Floats, RandomSource
from qnet._value import Value
from qnet.ensemble.averaged import AveragedAngles
from qnet.ensemble.circle import check_angles
from qnet.ensemble.distributions import Distribution
from qnet.ensemble.hidden import Atoms, Given, HiddenDegrees, PowerLaw, check_hidden_degrees
from qnet.ensemble.limit import InfiniteLine
from qnet.ensemble.placed import GivenAngles
from qnet.graph.core import Graph


class S1Ensemble(Value):
    """Random graphs on a circle, whose links are free fermions."""

    _fields = ("n", "beta", "mean_degree", "_hidden", "theta", "labels")
    n: Any
    beta: float
    mean_degree: float
    _hidden: HiddenDegrees
    theta: Floats | None
    labels: tuple[Hashable, ...] | None

    def __init__(
        self, *, n, beta, mean_degree=None, gamma=None, cutoff_exponent=None, hidden_degrees=None
    ):
        n = math.inf if n == math.inf else check_count("n", n, minimum=2, maximum=1e100)
        if hidden_degrees is not None:
            hidden = (
                Atoms(hidden_degrees)
                if isinstance(hidden_degrees, Mapping)
                else Distribution(hidden_degrees, n)
            )
        elif gamma is None or cutoff_exponent == 0:
            hidden = Atoms({check_real("mean_degree", mean_degree, above=0): 1})
        else:
            hidden = PowerLaw(n, mean_degree, gamma, cutoff_exponent)
        self._define(n, beta, mean_degree, hidden, None, None)

    def _define(self, n, beta, mean_degree, hidden, theta, labels):
        mean_degree = (
            hidden.mean if mean_degree is None else check_real("mean_degree", mean_degree, above=0)
        )
        if mean_degree >= n - 1:
            raise ValueError(f"mean_degree must be below n - 1 = {n - 1}, not {mean_degree:g}")
        self._set(
            n=n,
            beta=check_beta(beta),
            mean_degree=mean_degree,
            _hidden=hidden,
            theta=theta,
            labels=labels,
        )

    @classmethod
    def from_hidden(cls, kappa, theta=None, *, beta, mean_degree=None, labels=None):
        """Return the ensemble of nodes with given hidden degrees, and angles if given."""
        if isinstance(kappa, Mapping):
            labels = tuple(kappa) if labels is None else tuple(labels)
            kappa = [kappa[label] for label in labels]
        if isinstance(theta, Mapping):
            theta = [theta[label] for label in labels]
        kappa = check_hidden_degrees("kappa", kappa)
        theta = None if theta is None else check_angles("theta", theta, length=len(kappa))
        ensemble = cls._trusted()
        ensemble._define(
            len(kappa),
            beta,
            mean_degree,
            Given(kappa),
            theta,
            None if labels is None else tuple(labels),
        )
        return ensemble

    @cached_property
    def _pairs(self):
        if self.theta is not None:
            return GivenAngles(self.beta, self.mean_degree, self._hidden.given, self.theta)
        if self.n == math.inf:
            return InfiniteLine(self.beta, self.mean_degree, self._hidden)
        return AveragedAngles(self.n, self.beta, self.mean_degree, self._hidden)

    @property
    def mu_hat(self) -> float:
        """μ̂, solved at this n so that the expected mean degree is `mean_degree`."""
        return math.exp(self._pairs.log_mu)

    def _draw_hidden_degrees(self, generator: np.random.Generator) -> Floats:
        return self._hidden.draw(self.n, generator)

    def sample(self, *, rng: RandomSource = None, workers: int | None = None) -> Graph:
        """Draw a graph."""
        from qnet.ensemble.sampling import sample_graph

        return sample_graph(self, rng=rng, workers=workers)
