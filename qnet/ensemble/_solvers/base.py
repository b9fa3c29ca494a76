"""What every solver of the ensemble answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from qnet._core.scalars import checked_exp
from qnet._core.types import Floats
from qnet.ensemble._solvers.levels import Levels, PerLink
from qnet.ensemble.hidden import HiddenDegrees


@dataclass(frozen=True, eq=False)
class Solver(ABC):
    """The numbers of one ensemble. A question that has no answer for it raises ValueError."""

    n: float
    beta: float
    mean_degree: float
    hidden: HiddenDegrees
    theta: Floats | None = None
    given_log_mu: float | None = None  # Then `mean_degree` must be the one that it gives.

    @property
    @abstractmethod
    def log_mu(self) -> float:
        """The ln μ̂ that gives the mean degree."""

    @property
    @abstractmethod
    def totals(self) -> Levels | PerLink:
        """The thermodynamics at that μ̂."""

    @property
    @abstractmethod
    def mean_clustering(self) -> Floats:
        """The mean of c over the nodes with two links or more, and over all nodes."""

    @abstractmethod
    def expected_degrees(self, kappa: Floats | None = None) -> Floats:
        """Return the degree of a node with each κ, or of the ensemble's own nodes."""

    @abstractmethod
    def local_clustering(self, kappa: Floats | None = None) -> Floats:
        """Return c for a node with each κ, or for the ensemble's own nodes."""

    @abstractmethod
    def length_cdf(self, lengths: Floats) -> Floats:
        """Return the share of the links that span at most each of a vector of lengths."""

    @abstractmethod
    def length_density(self, lengths: Floats) -> Floats:
        """Return the derivative of `length_cdf`."""

    @property
    def heat_capacity(self) -> float:
        """That of `totals`, unless a solver needs finer sums for it."""
        return self.totals.heat_capacity()

    @property
    def links(self) -> float:
        """The expected number of links that was asked for."""
        return self.n * self.mean_degree / 2

    @property
    def mu_hat(self) -> float:
        """μ̂, which is refused where a float would lose it."""
        advice = "scale the hidden degrees, which at a fixed mean_degree changes no probability"
        return checked_exp(self.log_mu, f"mu_hat = e^{self.log_mu:.0f}", advice)
