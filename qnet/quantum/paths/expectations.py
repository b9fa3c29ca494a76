"""Expected energies and degrees under W/𝒵, from the generating functions of `generating`.

A node is found from outside. The *context* of a part of a history is the weight of all the rest,
as a series in the steps that the rest takes; it is the derivative of 𝒵 by that part.

A *pointed* face has one of its nodes singled out, and is found at [ridge, that node's level].
"""

import numpy as np

from qnet.growth.statistics.multisets import FaceKinds
from qnet.quantum.paths.arithmetic import Scaled, Table
from qnet.quantum.paths.generating import GeneratingFunctions, gluing
from qnet.quantum.paths.ladder import climb
from qnet.quantum.paths.series import Recursion, Series, convolve


class Expectations:
    """Sums over the histories of `functions`, which must mark no energy, divided by 𝒵."""

    def __init__(self, functions: GeneratingFunctions) -> None:
        self.functions, self.arithmetic = functions, functions.arithmetic
        self.kinds, self.steps = functions.kinds, functions.steps
        self.d, self.n = self.kinds.size, self.steps + self.kinds.size + 1
        self.ridges = FaceKinds(self.kinds.levels, self.d - 1)

    def energy_shares(self) -> Table:
        """Return the expected share of the nodes at each level."""
        functions, (_, as_newest) = self.functions, self._contexts()
        added = convolve(functions.by_ridge, as_newest, self.steps)
        # A context ends in the first simplex, and counts one of its d + 1 nodes as new.
        first = convolve(functions.face, functions.glued, self.steps).at(self.kinds.joined)
        return self._mean(self._plus_d_times(added, first), axis=0, per=self.n)

    def first_degree(self) -> Table:
        """Return the mean degree of a node of the first simplex, in an array of one.

        With y marking the links that the pointed node gains, H = ∂F/∂y at y = 1 is linear:
        H = Φ′(u) ∫ w (M + ∂M/∂y).
        """
        functions, joined = self.functions, self.kinds.joined
        recursion = Recursion(self.arithmetic, self.steps)
        slope = recursion.indexed(self._slope(recursion), joined)
        glued = recursion.indexed(functions.glued, joined)

        def branch(k: int) -> Scaled:
            if k == 0:
                return self.arithmetic.zeros(*joined.shape, 1)
            marked = self.arithmetic.total(glued[k - 1], *(part[k - 1] for part in derivatives))
            return self._stepped(marked, joined, k)

        gained = recursion.product(slope, recursion.define(branch))
        plain, sides = functions.by_ridge, range(self.d - 1)
        derivatives = [
            self._glue(recursion, plain, [gained if i == side else plain for i in sides])
            for side in sides
        ]
        recursion.solve("mean degree")
        # The node starts with d links, on d faces.
        return self.d * (1 + self._mean(convolve(gained, glued, self.steps), axis=(0, 1)))

    def degree_shares(self, count: int) -> Table:
        """Return the expected share of the nodes with each of `count` degrees, from d on.

        With y marking the links that the pointed node gains, G = Φ(y ∫ w Σ_c g_c F Π G).
        """
        functions, joined = self.functions, self.kinds.joined
        of_simplex, _ = self._contexts()
        recursion = Recursion(self.arithmetic, self.steps)

        def branch(k: int) -> Scaled:
            shifted, unit = self.arithmetic.zeros(*joined.shape, count)
            if k:
                values, unit = self._stepped(glued[k - 1], joined, k)
                shifted[..., 1 : 1 + values.shape[-1]] = values[..., : count - 1]
            return Scaled(shifted, unit)

        marked = climb(recursion, functions.ladder[: count - 1], recursion.define(branch)).series
        glued = self._glue(recursion, functions.by_ridge, [marked] * (self.d - 1))
        bases = recursion.define(
            lambda k: self._plus_d_times(of_simplex[k], functions.face[k]).at(joined)
        )
        contexts = self._glue(recursion, bases, [marked] * (self.d - 1))
        recursion.solve("degrees")
        return self._mean(convolve(marked, contexts, self.steps), axis=(0, 1), per=self.n)

    def _contexts(self) -> tuple[Series, Series]:
        """Return the context of M, and that of a pointed face whose node is its newest."""
        functions, kinds, arithmetic = self.functions, self.kinds, self.arithmetic
        recursion = Recursion(arithmetic, self.steps)
        slope = self._slope(recursion)

        def simplex_context(k: int) -> Scaled:
            """A simplex is the first, with F on its base, or starts a branch on some face."""
            if k == 0:
                return functions.face[0]
            in_branch = convolve(slope, of_face, k - 1)
            stepped = self._stepped(in_branch, slice(None), self.steps - k + 1)
            return arithmetic.total(functions.face[k], stepped)

        def face_context(k: int) -> Scaled:
            """A face is the first simplex's base, or came with one of its own nodes."""
            values, unit = as_newest[k].at((kinds.without, kinds.faces))
            return arithmetic.total(functions.glued[k], Scaled(values.sum(axis=1), unit))

        of_simplex = recursion.define(simplex_context)
        bases = recursion.indexed(of_simplex, kinds.joined)
        as_newest = self._glue(recursion, bases, [functions.by_ridge] * (self.d - 1))
        of_face = recursion.define(face_context)
        recursion.solve("contexts")
        return of_simplex, as_newest

    def _slope(self, recursion: Recursion) -> Series:
        """Add Φ′(u), which is φ(0) times the Φ of the ladder from its second rung on."""
        ladder, arithmetic = self.functions.ladder, self.arithmetic
        higher = climb(recursion, ladder[1:], self.functions.branch).series
        first = arithmetic.scaled(ladder[:1])
        return recursion.define(lambda k: arithmetic.times(higher[k], first))

    def _glue(self, recursion: Recursion, opposite: Series, around: list[Series]) -> Series:
        """Add, for each pointed face, the sum over a further node of the faces that it makes.

        One of these is `opposite` the pointed node, and d − 1 lie `around` it.
        """
        functions, levels, ridges = self.functions, self.kinds.levels, self.ridges
        if self.d == 2:
            return recursion.define(lambda k: functions.matrix_product(around[0], opposite, k))
        for_each_level = np.repeat(np.arange(levels)[:, None], levels, axis=1)
        faces = [recursion.indexed(opposite, for_each_level, axis=1)]
        for place, face in enumerate(around):
            faces.append(recursion.indexed(face, ridges.joined[ridges.without[:, place]]))
        return gluing(recursion, functions.weights, faces)[-1]

    def _stepped(self, term: Scaled, faces: Table, k: int) -> Scaled:
        """Return w × `term` / k: the step that starts a branch of k steps on these faces."""
        weighted = self.arithmetic.times(term, self.functions.factors.at(faces))
        return self.arithmetic.divided(weighted, k)

    def _plus_d_times(self, term: Scaled, repeated: Scaled) -> Scaled:
        return self.arithmetic.total(term, Scaled(self.d * repeated.values, repeated.unit))

    def _mean(self, whole: Scaled, axis: int | tuple[int, ...], per: int = 1) -> Table:
        """Return the sum over `axis`, over 𝒵 × `per`, given whole histories by pointed face."""
        weights, arithmetic = self.functions.level_probabilities, self.arithmetic
        pairs = np.multiply.outer(self.ridges.probabilities(weights), weights)
        counts, unit = arithmetic.times(whole, arithmetic.scaled(pairs[..., None]))
        total = arithmetic.divided(Scaled(counts.sum(axis), unit), per)
        return arithmetic.ratios(total, self.functions.total(self.steps))
