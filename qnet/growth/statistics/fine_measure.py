"""Thousands of weighted energies that integrate as g does, far into its tails."""

import math
from typing import NamedTuple

import numpy as np

from qnet._core.types import Floats
from qnet._numerics.quadrature import panel_rule
from qnet.growth.energies import EnergyDistribution

LOG_RAREST = -1200.0  # ln g below which an energy is not listed, unless it ends the support.
_ORDER = 12  # Points in a panel.
_PANEL_ERROR = 1e-14  # A panel is halved until that changes its probability by less.
_MAX_HALVINGS, _MAX_PANELS = 40, 4096
_TOTAL_ERROR = 1e-7


class FineMeasure(NamedTuple):
    """Sorted energies and the logarithms of their weights.

    `unlisted` is the probability beyond the listed levels of a long discrete tail. It is counted
    in the last weight.
    """

    energies: Floats
    logs: Floats
    unlisted: float = 0.0


def fine_measure(source: EnergyDistribution) -> FineMeasure:
    """Return the levels of a discrete law, or a dense quadrature rule of a continuous one."""
    if source.discrete:
        logs = source.log_probability(energies := source.candidate_levels())
        kept = (logs > LOG_RAREST) | (np.isin(energies, source.support) & (logs > -np.inf))
        energies, logs = energies[kept], logs[kept]
    else:
        energies, logs = _density_rule(source)
    missing = 1 - np.exp(logs).sum()
    if source.discrete and not source.tabulated and missing > 10 * _PANEL_ERROR:
        logs[-1] = np.logaddexp(logs[-1], math.log(missing))
        return FineMeasure(energies, logs, missing)
    if abs(missing) > _TOTAL_ERROR:
        raise ValueError(f"the energies {source} could not be integrated to a probability of 1")
    return FineMeasure(energies, logs)


def _first_edges(source: EnergyDistribution) -> Floats:
    """Return the edges of eight panels for each 32nd of the probability, and more in the tails."""
    inner = source.quantiles(np.linspace(0, 1, 33)[1:-1])
    edges = [np.linspace(inner[:-1], inner[1:], 9).ravel()]
    for end, near, outward in zip(source.support, inner[[0, -1]], (-1, 1), strict=True):
        if math.isfinite(end):  # Equal panels, then ever narrower ones: g may be singular there.
            edges.append(end + (near - end) * np.r_[np.arange(8) / 8, 0.5 ** np.arange(4, 100)])
        else:  # Equal panels for ten widths of the bulk, then ever wider ones.
            widths = np.r_[np.arange(1, 80) / 8, 10 * 1.3 ** np.arange(150)]
            edges.append(near + outward * np.ptp(inner) * widths)
    return np.unique(np.concatenate(edges))


def _on_panels(source: EnergyDistribution, edges: Floats) -> tuple[Floats, Floats]:
    """Return the points and ln weights of g between the edges in each row."""
    points, widths = panel_rule(edges, _ORDER)
    with np.errstate(all="ignore"):
        logs = source.log_probability(points) + np.log(widths)
    return points, np.where(logs < np.inf, logs, -np.inf)


def _density_rule(source: EnergyDistribution) -> tuple[Floats, Floats]:
    edges, finished = _first_edges(source), []
    panels = np.column_stack([edges[:-1], edges[1:]])
    for halvings in range(_MAX_HALVINGS + 1):
        halved = np.insert(panels, 1, panels.mean(axis=1), axis=1)
        points, logs = _on_panels(source, panels)
        change = np.exp(logs).sum(axis=1) - np.exp(_on_panels(source, halved)[1]).sum(axis=1)
        giving_up = halvings == _MAX_HALVINGS or len(panels) > _MAX_PANELS
        done = (np.abs(change) < _PANEL_ERROR) | giving_up
        finished.append([points[done].ravel(), logs[done].ravel()])
        if done.all():
            break
        panels = np.vstack([halved[~done, :2], halved[~done, 1:]])
    energies, logs = np.hstack(finished)
    order = np.argsort(energies)
    order = order[logs[order] > LOG_RAREST]
    return energies[order], logs[order]
