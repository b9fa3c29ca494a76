"""Faces as a branching process, whose Malthusian rate is the growth rate λ of Z."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import linalg, optimize
from scipy.sparse import linalg as sparse_linalg

from qnet._core.types import Floats
from qnet.growth.models import GrowthModel
from qnet.growth.statistics.cuts import Discretization
from qnet.growth.statistics.multisets import FaceKinds, count_multisets
from qnet.growth.statistics.occupation import can_multiply, occupations_of

MAX_KINDS = 800_000  # enough for two cuts of the default energies in dimension 3
_MAX_DENSE = 600  # Rows of a matrix that is quicker to diagonalise whole.
_LOG_TINIEST_LIFT = -690.0  # ln of a lift that is just a float.
_SATURATED = 40  # At a reduced energy this far below 0, a face is full to within rounding.


def _leading_pair(matrix: Any) -> tuple[float, Floats]:
    """Return ln of the largest eigenvalue of a symmetric non-negative matrix, and its vector."""
    size, scale = matrix.shape[0], matrix.max()
    if scale == 0:
        return -1e3, np.ones(size)  # Below ln of any float, but finite for the root finder.
    if size > _MAX_DENSE:
        value, vector = sparse_linalg.eigsh(matrix / scale, 1, which="LA", v0=np.ones(size))
    else:
        dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        value, vector = linalg.eigh(dense / scale, subset_by_index=[size - 1] * 2)
    return math.log(value[0]) + math.log(scale), np.abs(vector[:, 0])


class Branching:
    """Faces that beget faces: all of them, or only those around one node of energy `hub`.

    The unknown is the `lift`: the reduced energy of the lowest face, as `occupation` defines it.
    """

    def __init__(
        self,
        model: GrowthModel,
        levels: Discretization,
        hub: float | None = None,
        rough: bool = False,
    ) -> None:
        self.beta, self.family, self.levels = model._numeric_beta, model.family, levels
        self.occupations = occupations_of(model.family, rough)
        self.size = model.dimension - (hub is not None)
        if (count := count_multisets(len(levels.energies), self.size)) > MAX_KINDS:
            raise ValueError(
                f"the energies make {count} kinds of face, above the limit of {MAX_KINDS}; "
                "use model.truncated"
            )
        self.kinds = FaceKinds(len(levels.energies), self.size)
        energies, faces = levels.energies, self.kinds.faces
        if hub is not None:
            faces = np.column_stack([faces, np.full(len(faces), len(energies))])
            energies = np.append(energies, hub)
        self.energies = model.link_energy.of_faces(energies, faces)
        self.least = float(self.energies.min())

    def _reduced(self, lift: float) -> Floats:
        return self.beta * (self.energies - self.least) + lift

    def reduced(self, energies: Floats) -> Floats:
        """Return the reduced energy, at the solution, of faces with these energies."""
        return self.beta * (energies - self.least) + self.lift

    @cached_property
    def _gluing(self) -> tuple[Any, Any, Any, Floats]:
        """`FaceKinds.gluing`, its symmetric form, and the weights of the ridges in that form."""
        join, lose = self.kinds.gluing(self.levels.weights)
        ridges = FaceKinds(self.kinds.levels, self.size - 1).probabilities(self.levels.weights)
        return join, lose, (join * lose).sqrt(), np.sqrt(ridges)

    def _leading(self, lift: float) -> tuple[float, Floats]:
        """Return a number with the sign of ln(offspring per face), and the law of the ridges."""
        occupations = self.occupations.mean(self._reduced(lift))
        weights, links = self.levels.weights, occupations[self.kinds.joined]
        if self.size == 1:
            return _leading_pair(links @ weights[:, None])
        if self.size == 2:
            if self.family.levels == 2:
                # Around a cold node, links replace themselves to within rounding. Dividing by the
                # chance that they do not keeps the sign.
                ending = self.occupations.mean(-self._reduced(lift))[self.kinds.joined] @ weights
                scale, around = np.sqrt(weights / np.maximum(ending, 1e-290)), 0 * weights
            else:
                scale, around = np.sqrt(weights), links @ weights
            excess, vector = _leading_pair(scale[:, None] * links * scale + np.diag(around))
            return excess, vector * scale
        balanced, scale = self._gluing[2:]
        excess, vector = _leading_pair(balanced.T @ (balanced * occupations[:, None]))
        return excess, vector * scale

    @cached_property
    def lift(self) -> float:
        """The lift at which each face begets one, or −∞ if the faces cannot multiply."""
        condensing = self.occupations.can_condense
        if not can_multiply(self.family, self.size):
            return -math.inf
        # Close to condensing the lift is tiny and all its digits count, so seek its logarithm.
        transform: Callable[[float], float] = math.exp if condensing else float

        @cache
        def excess(variable: float) -> float:
            return self._leading(transform(variable))[0]

        first = self.occupations.ladder.logs[:3]  # A face that fills these begets more than one.
        full = -self.beta * float(np.ptp(self.energies)) - _SATURATED + first.min() - first[0]
        low = _LOG_TINIEST_LIFT if condensing else full
        high = -4.0  # Most roots lie above it, in a far shorter bracket.
        if self.size == 0 or (excess(high) <= 0 and excess(low) <= 0):
            return 0.0
        while excess(high) > 0:
            low, high = high, max(high + 1, 2 * high, 2)
        return transform(optimize.brentq(excess, low, high, xtol=1e-14, maxiter=500))

    def check_sharp(self) -> None:
        """Refuse a root that rounding, and not the model, has placed."""
        if self.occupations.can_condense:
            return
        noise = 1e-12 if self.occupations.interpolated else 1e-14
        step = 1e-8 * max(1, abs(self.lift))
        if self._leading(self.lift - step)[0] - self._leading(self.lift + step)[0] < noise:
            raise ValueError(
                "the chemical potential lies in a gap between link energies, and at this beta "
                "floats cannot place it; use a smaller beta"
            )

    @property
    def log_rate(self) -> float:
        """ln λ."""
        return self.lift + self.occupations.threshold - self.beta * self.least

    def created(self) -> Floats:
        """Return the share of each kind among the faces that are made."""
        join, lose = self._gluing[:2]
        ridges = self._leading(self.lift)[1]
        occupations = self.occupations.mean(self._reduced(self.lift))
        # The eigensolver loses the small entries of a rare hub's vector; iterating restores them.
        for _ in range(300):
            ridges = lose.T @ (occupations * (join @ (ridges / ridges.sum())))
        return np.asarray(join @ (ridges / ridges.sum()))
