"""The result of a fit of β, whichever method made it."""

import math
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np

from qnet._core.checks import check_count
from qnet._core.errors import ConvergenceWarning
from qnet._core.randomness import as_generator
from qnet._core.types import Floats, RandomSource
from qnet._core.value import Value, frozen
from qnet.ensemble.inference.check import ModelCheck
from qnet.ensemble.model import S1Ensemble
from qnet.ensemble.rewiring.chain import draw_angles
from qnet.ensemble.rewiring.run import Rewiring
from qnet.graph.core import Graph
from qnet.graph.measures.connectivity import components

if TYPE_CHECKING:
    import pandas

Method = Literal["ensemble", "rewiring"]
Verdict = Literal["fitted", "no_geometry", "above_range"]


class CurvePoint(NamedTuple):
    """A method's clustering at one β, and whether the work behind it converged."""

    beta: float
    clustering: float
    converged: bool


class Crossing(NamedTuple):
    """The β at which a curve reaches the network's clustering, with its 95% interval.

    Any of the three is ∞ if it lies past the range.
    """

    beta: float
    low: float
    high: float
    converged: bool


class Findings(NamedTuple):
    """What a method of fitting returns."""

    curve: tuple[CurvePoint, ...]  # By rising β, from 0.
    crossing: Crossing | None  # None if the network is no more clustered than chance.
    ensemble: S1Ensemble | None = None
    check: ModelCheck | None = None


class BetaFit(Value):
    """The result of `infer_beta`.

    Attributes
    ----------
    graph : Graph
        The network that was fitted.
    method : {"ensemble", "rewiring"}
    clustering : float
        Its mean clustering, over the nodes of degree 2 or more.
    beta_max : float
        The top of the range that was searched.
    """

    _fields = ("graph", "method", "clustering", "beta_max", "_findings")
    graph: Graph
    method: Method
    clustering: float
    beta_max: float
    _findings: Findings

    @property
    def verdict(self) -> Verdict:
        """Whether there is a β.

        "no_geometry" is no more triangles than chance at the 1% level, and "above_range" is more
        clustered than at `beta_max`.
        """
        if (crossing := self._findings.crossing) is None:
            return "no_geometry"
        return "fitted" if crossing.beta <= self.beta_max else "above_range"

    @property
    def _fitted(self) -> Crossing | None:
        return self._findings.crossing if self.verdict == "fitted" else None

    @property
    def beta(self) -> float | None:
        """The estimate, or None unless the verdict is "fitted"."""
        return None if self._fitted is None else self._fitted.beta

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval of `beta`. Its upper end is ∞ if it passes `beta_max`."""
        return None if self._fitted is None else (self._fitted.low, self._fitted.high)

    @property
    def side(self) -> Literal["above", "below", "undecided"] | None:
        """The side of β = 1 on which the whole interval lies, even one that is past the range.

        It is None if there is no geometry.
        """
        if (crossing := self._findings.crossing) is None:
            return None
        return "above" if crossing.low > 1 else "below" if crossing.high < 1 else "undecided"

    @property
    def ensemble(self) -> S1Ensemble | None:
        """The fitted model, or None if there is no β or the method is "rewiring".

        Its hidden degrees follow the fitted law, in rising order. They are not those of particular
        nodes, and include any nodes that the network is estimated to have lost.
        """
        return self._findings.ensemble

    @property
    def departures(self) -> tuple[str, ...]:
        """The statistics of `check` that the model misses, the clearest first.

        It is also empty if there is no `ensemble` to check.
        """
        return () if self._findings.check is None else self._findings.check.departures

    def check(self) -> "pandas.DataFrame":
        """Compare the network with samples of `ensemble`, in statistics that were not fitted.

        Returns
        -------
        pandas.DataFrame
            A row for each statistic: the network's value (``observed``), the model's
            (``expected``), the range of 95% of its samples (``low``, ``high``), the gap in
            standard deviations (``z``), and whether that is too large for chance (``departs``).

        Raises
        ------
        ValueError
            If there is no `ensemble`.
        """
        return self._checked().table()

    def _checked(self) -> ModelCheck:
        if self._findings.check is not None:
            return self._findings.check
        if self.method == "rewiring":
            raise ValueError("a fit by rewiring has no model to check; use the method 'ensemble'")
        raise ValueError(f"the verdict is {self.verdict}, so there is no fitted model to check")

    @property
    def converged(self) -> bool:
        """False if rewiring still drifted when its sweeps ran out, as it can above β ≈ 4.

        The drift left is then extrapolated, and the interval is widened by as much.
        """
        return self._findings.crossing is None or self._findings.crossing.converged

    @property
    def chance_clustering(self) -> float:
        """The mean clustering of random graphs with the network's degrees, that is at β = 0."""
        return self._findings.curve[0].clustering

    @property
    def curve(self) -> tuple[Floats, Floats]:
        """The values of β that were visited, ascending, and the method's clustering at each."""
        betas, clusterings, _ = map(np.array, zip(*self._findings.curve, strict=True))
        return frozen((betas, clusterings))

    @property
    def curve_converged(self) -> list[bool]:
        """For each point of `curve`, whether it was measured to convergence or extrapolated."""
        return [point.converged for point in self._findings.curve]

    def surrogates(self, count: int = 1, *, rng: RandomSource = None) -> Iterator[Graph]:
        """Yield independent graphs with the network's degrees and labels, at the fitted β.

        Each has its own random angles, and is rewired to convergence. They have the network's
        clustering if the method is "rewiring", and can have less otherwise.

        Parameters
        ----------
        count : int
        rng : int or numpy.random.Generator, optional

        Returns
        -------
        iterator of Graph

        Warns
        -----
        ConvergenceWarning
            If the fit has not converged, and for each graph whose run has not.
        """
        count, generator, beta = check_count("count", count), as_generator(rng), self.beta
        if beta is None:
            advice = "rewire at a beta of your choice"
            raise ValueError(f"the verdict is {self.verdict}, so there is no fitted beta; {advice}")
        graph = self._warned().graph
        angles = (draw_angles(graph, generator) for _ in range(count))
        starts = (Rewiring._unstarted(graph, theta, beta) for theta in angles)
        return (start._extended(None, None, generator)._warned().graph for start in starts)

    def to_dict(self) -> dict[str, Any]:
        """Return the findings as plain numbers, text and lists, which `json.dumps` takes."""
        betas, clusterings = (values.tolist() for values in self.curve)
        check = self._findings.check
        return {
            "nodes": self.graph.n,
            "links": len(self.graph.edges),
            "components": len(self._component_sizes),
            "giant_fraction": self._component_sizes[0] / self.graph.n,
            "method": self.method,
            "clustering": self.clustering,
            "chance_clustering": self.chance_clustering,
            "verdict": self.verdict,
            "beta": self.beta,
            "interval": self.interval and list(self.interval),
            "side": self.side,
            "departures": list(self.departures),
            "check": check and {name: row._asdict() for name, row in check.rows.items()},
            "converged": self.converged,
            "beta_max": self.beta_max,
            "curve": {"beta": betas, "clustering": clusterings, "converged": self.curve_converged},
        }

    def _warned(self) -> Self:
        """Return the fit, with a warning to the public caller's caller if it has not converged."""
        if not self.converged:
            message = f"the fit has not converged, so this is an extrapolation: {self._finding()}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _finding(self) -> str:
        if self.verdict == "no_geometry":
            return "no geometry: no more triangles than chance"
        if self._fitted is None:
            return f"above range: more clustered than at β = {self.beta_max:g}"
        beta, low, high, _ = self._fitted
        # Enough decimals to give the interval's narrower half two digits.
        half = min(beta - low, high - beta)
        digits = min(max(1 - math.floor(math.log10(half or 0.1)), 1), 4)
        top = f"{high:.{digits}f}" if high <= self.beta_max else f"over {self.beta_max:g}"
        return f"β = {beta:.{digits}f} (95%: {low:.{digits}f} to {top})"

    @cached_property
    def _component_sizes(self) -> list[int]:
        return list(np.bincount(components(self.graph)).tolist())

    def _headline(self) -> str:
        """Return β or the verdict, and in the same line whatever qualifies it."""
        line = self._finding() + ("" if self.converged else ", not converged")
        if (check := self._findings.check) is None:
            return line
        if failed := len(check.departures):
            return f"{line}, but departs from the S¹ model in {failed} of {len(check.rows)} checks"
        return f"{line}, and passes {len(check.rows)} checks of the S¹ model"

    def _notes(self) -> list[str]:
        """Return a line for each departure, and one on the components if there are several."""
        rows = {name: self._checked().rows[name] for name in self.departures}
        notes = [
            f"{name}: {row.observed:.3g}, where the model has {row.expected:.3g} (z = {row.z:+.1f})"
            for name, row in rows.items()
        ]
        if len(sizes := self._component_sizes) > 1:
            largest = f"the largest has {sizes[0]} of {self.graph.n} nodes"
            notes.append(f"{len(sizes)} components, fitted together; {largest}")
        return notes

    def __str__(self) -> str:
        return "\n  ".join([self._headline(), *self._notes()])

    def __repr__(self) -> str:
        doubt = "" if self.converged else ", converged=False"
        doubt += f", departures={self.departures}" if self.departures else ""
        if self._fitted is None:
            return f"BetaFit(verdict={self.verdict!r}, clustering={self.clustering:.4g}{doubt})"
        beta, low, high, _ = self._fitted
        return f"BetaFit(beta={beta:.4g}, interval=({low:.4g}, {high:.4g}){doubt})"
