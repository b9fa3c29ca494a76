"""Sums over the pairs of nodes, with one `Solver` for each way of placing them.

To add one, subclass `Solver` and return it from `solver_for`. `S1Ensemble` asks a solver for
nothing else.
"""

import math

from qnet._core.types import Floats
from qnet.ensemble._solvers.averaged import AveragedAngles, InfiniteLine
from qnet.ensemble._solvers.base import Solver
from qnet.ensemble._solvers.placed import GivenAngles
from qnet.ensemble.hidden import HiddenDegrees


def solver_for(
    n: float, beta: float, mean_degree: float, hidden: HiddenDegrees, theta: Floats | None = None
) -> Solver:
    """Return the solver for these parameters, which are not checked. It computes on demand."""
    kind = InfiniteLine if n == math.inf else AveragedAngles if theta is None else GivenAngles
    return kind(n, beta, mean_degree, hidden, theta)
