"""Drawing a history: the arrays that the compiled steps need, and the loop that calls them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnet._core.memory import check_memory
from qnet._core.progress import chunks
from qnet._core.types import Floats, Integers
from qnet._numerics.intrinsics import new_stream
from qnet.fock.families import ModeFamily
from qnet.growth._sampler import bands, candidates, steps
from qnet.growth.complex import GluedComplex
from qnet.growth.energies import EnergyDistribution
from qnet.growth.face_energy import CALL, FaceEnergy

_STEPS_PER_CALL = 2**16
_FIRST_RUNGS = 64  # values of φ that are asked for at once; later, a quarter more each time


class Sampler:
    """Draws the histories of one model. Of the family it reads only φ(ν)."""

    def __init__(
        self,
        beta: float,
        dimension: int,
        family: ModeFamily,
        energies: EnergyDistribution,
        face_energy: FaceEnergy,
    ) -> None:
        self.beta, self.dimension, self.family = beta, dimension, family
        self.energies, self.face_energy = energies, face_energy
        self.first_simplex = np.arange(dimension, dtype=np.int32)[None]
        self.first_faces = _faces_of(self.first_simplex)
        flavor = family._flavor() if family.is_linear else 0
        self.slope = int(flavor) if flavor in (-1, 1) else 0

    def run(
        self,
        n: int,
        generator: np.random.Generator,
        *,
        start: NDArray[np.int32] | None = None,
        node_energies: Floats | None = None,
    ) -> tuple[Floats, NDArray[np.int32]]:
        """Return the energies of n nodes and the base of each simplex.

        `start` holds the bases of the first simplices and `node_energies` the energies of the
        first nodes, where they are given. The caller has checked them.
        """
        d = self.dimension
        # A node has an energy, a value, a rung of the ladder, a base and d faces with their gaps.
        check_memory(f"n = {n}", n * (24 + 4 * d + 5 * d * (d + 1)))
        stream = new_stream(generator)
        if node_energies is None or not len(node_energies):
            energies = self.energies.draw(n, generator)
        elif missing := n - len(node_energies):
            energies = np.r_[node_energies, self.energies.draw(missing, generator)]
        else:
            energies = node_energies.copy()
        nodes, occupations = self.first_faces if start is None else _faces_of(start)
        if self.slope:
            nodes, occupations = nodes.repeat(1 + self.slope * occupations, 0), np.zeros(1, int)
        start = self.first_simplex if start is None else start
        bases = np.empty((n - d, d), np.int32)
        bases[: len(start)] = start
        with self.face_energy.for_kernel(energies) as (form, values):
            record = steps.face_type(d, not self.slope, form.kind == CALL)
            given = np.empty(len(nodes), record)
            given["nodes"], given["occupation"] = nodes, occupations[:, None]
            queue = np.zeros(1, candidates.QUEUE)
            room = queue, np.zeros(1, record), np.zeros(d, record), np.empty(d)
            growth = steps.Growth(form, values, np.empty(0), self.slope, bases, stream, *room)
            finite = self._grow(growth, given, len(start))
        if not finite:
            raise ValueError("link_energy must be finite for all the energies that can be drawn")
        return energies, bases

    def _grow(self, growth: steps.Growth, given: NDArray[Any], first: int) -> bool:
        """Fill in the bases from simplex `first` on, and say whether every ε was finite."""
        simplices, d = growth.bases.shape
        faces = bands.no_faces(self.beta, given.dtype, 2 + simplices * (d + self.slope))
        log_ladder = np.empty(simplices + 1)  # No occupation reaches its end.
        known = self._extend(log_ladder, 0, int(given["occupation"].max(initial=0)) + _FIRST_RUNGS)
        growth = growth._replace(log_ladder=log_ladder[:known])
        for start, stop in chunks("weighing the start", len(given), _STEPS_PER_CALL, "faces"):
            if not steps.enter_faces(growth, faces, given[start:stop]):
                return False
        done = first
        for _, stop in chunks("growing", simplices - first, _STEPS_PER_CALL, "nodes"):
            while done < first + stop:
                done = steps.add_simplices(growth, faces, done, first + stop)
                if done == steps.NOT_FINITE:
                    return False
                if known - 1 in growth.picked[0].occupation:
                    known = self._extend(log_ladder, known, known // 4)
                    growth = growth._replace(log_ladder=log_ladder[:known])
        return True

    def _extend(self, log_ladder: Floats, known: int, count: int) -> int:
        """Fill in up to `count` more values of ln φ, and return how many are known then."""
        stop = min(known + count, len(log_ladder))
        log_ladder[known:stop] = self.family.log_ladder(stop, known)
        return stop


def _faces_of(bases: NDArray[np.int32]) -> tuple[Integers, Integers]:
    """Return the faces of the complex with these bases, and their occupations."""
    grown = GluedComplex._trusted(_bases=bases)
    return grown.faces(), grown.generalized_degrees() - 1
