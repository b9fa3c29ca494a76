"""One history of a growth model: what was glued where, and how likely that was."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qnet._core.checks import check_count, check_real, check_type, check_vector
from qnet._core.labels import in_node_order, keys_of
from qnet._core.scalars import TINY, checked_exp, stays_exact
from qnet._core.types import Floats, Integers, Scalar
from qnet._core.value import frozen
from qnet._core.workers import run_whole
from qnet.graph.core import Graph
from qnet.growth.complex import GluedComplex

if TYPE_CHECKING:
    from qnet.growth.models import GrowthModel

NodeEnergies = ArrayLike | Sequence[Scalar] | Mapping[int, Scalar]


def reduced(beta: float, energy: Any) -> Any:
    """Return βε, which is 0 for ε = 0 even at β = ∞."""
    with np.errstate(invalid="ignore", over="ignore"):
        return np.where(energy == 0, 0.0, beta * energy)


def by_node(name: str, values: NodeEnergies) -> Floats:
    """Return numbers in the order of the nodes 0, 1, …, by which they may be keyed."""
    return check_vector(name, in_node_order(name, values, range(len(keys_of(values) or ()))))


# A model, the number of nodes up to which it grew the history, and the seed with which it did.
Stage = tuple["GrowthModel", int, int | None]
Stages = tuple[Stage, ...]


class Attachments(NamedTuple):
    """The open faces, and the probability Π that the next step picks each."""

    faces: NDArray[np.int32]
    probabilities: Floats


class History(GluedComplex):
    """A grown complex with the order and the energies of its nodes.

    Get one from `GrowthModel.grow` or `GrowthModel.history`. Time t counts simplices, so there
    are t + dimension nodes at time t. A function of time has one value for each of `times`.

    After a quench, `model` is the last model. Each step keeps the weight and the probability that
    the model which took it gave it, and Z at each time is that of the model which went on from it.

    Parameters
    ----------
    model : GrowthModel
        It must be able to produce this history.
    energies : array_like, or dict or Series keyed by node
        ω of each node.
    parents : array_like
        Row i is the face that node i + dimension + 1 is glued to.

    Attributes
    ----------
    model : GrowthModel
    energies : ndarray
    seed : int or None
        The `rng` with which ``model.grow(n, start=start)`` repeats this history, if one is known.

    Examples
    --------
    >>> import qnet
    >>> history = qnet.FermiDiracNetwork(beta=0).history([9, 11, 10, 8], parents=[(0, 2)])
    >>> history.graph.degrees.tolist()
    [3, 2, 3, 2]
    >>> history.attachment_probabilities().probabilities.tolist()
    [0.25, 0.25, 0.25, 0.25]
    """

    _fields = ("model", "energies", "_bases", "seed", "_stages")
    model: "GrowthModel"
    energies: Floats
    seed: int | None
    _stages: Stages = ()  # those before the last

    def __init__(
        self, model: "GrowthModel", energies: NodeEnergies, parents: ArrayLike = ()
    ) -> None:
        from qnet.growth.models import GrowthModel

        self._read(check_type("model", model, GrowthModel), energies, parents)

    def _read(
        self, model: "GrowthModel", energies: NodeEnergies, parents: ArrayLike, stages: Stages = ()
    ) -> None:
        """Store a history, and check that the model of each stage can take its steps."""
        d, energies = model.dimension, by_node("energies", energies)
        if len(energies) <= d:
            raise ValueError(f"energies must cover at least the first {d + 1} nodes")
        rows = _check_parents(parents, len(energies), d)
        bases = np.vstack([np.arange(d), rows], dtype=np.int32)
        self._set(model=model, energies=energies, _bases=bases, seed=None, _stages=stages)
        _refuse_steps(rows, self._choices < 0, "is not a face of the complex")
        for part, first in self._parts():
            part.model.energies.require("energies", part.energies)
            most = part.model.family._highest_occupation(int(part.occupations.max()))
            _refuse_steps(rows, part._step_occupations >= most, "is already saturated")
            if part.model.beta == math.inf:
                above = part.face_energies[part._choices] > part._replayed[:-1, 0]
                above[:first] = False
                _refuse_steps(
                    rows, above, "is not an open face of least energy, as beta = inf demands"
                )

    def _under(
        self, model: "GrowthModel", n: int, seed: int | None = None, stages: Stages = ()
    ) -> "History":
        """Return the first n nodes as if `model` had grown them, which it may be unable to."""
        arrays = {"energies": self.energies[:n], "_bases": self._bases[: n - self.dimension]}
        return History._trusted(model=model, seed=seed, _stages=stages, **arrays)

    def _parts(self) -> Iterator[tuple["History", int]]:
        """Yield the history up to the end of each stage, and the number of steps before the stage.

        A part's own `_replayed` and `face_energies` are those of its stage's model.
        """
        first = 0
        for model, n, _ in self._stages:
            yield self._under(model, n), first
            first = n - self.dimension - 1
        yield self, first

    def _identity(self) -> tuple[Any, ...]:
        later = [model for model, _, _ in self._stages[1:]] + [self.model]
        changes = (old[:2] for old, new in zip(self._stages, later, strict=False) if old[0] != new)
        return self.energies, self._bases, self.model, tuple(changes)

    def __repr__(self) -> str:
        start = f", from a start of {self._stages[-1][1]} nodes" if self._stages else ""
        return f"History(n={self.n}, model={self.model}{start})"

    @property
    def start(self) -> "History | None":
        """The history that this one was grown on from, if any."""
        return self._under(*self._stages[-1], self._stages[:-1]) if self._stages else None

    @property
    def times(self) -> NDArray[np.int64]:
        """t = 1 … n − dimension."""
        return np.arange(1, len(self._bases) + 1)

    def until(self, n: int) -> "History":
        """Return the history as it stood when it had n nodes."""
        n = check_count("n", n, minimum=self.dimension + 1, maximum=self.n)
        earlier = tuple(stage for stage in self._stages if stage[1] < n or n == self.n)
        model, end, seed = (*self._stages, (self.model, self.n, self.seed))[len(earlier)]
        # The first values that SciPy draws may depend on how many it is asked for.
        repeatable = n == end or model.energies.tabulated
        return self._under(model, n, seed if repeatable else None, earlier)

    def extend(self, face: ArrayLike, energy: Scalar) -> "History":
        """Return this history with one more node, of this energy, glued to `face`."""
        if np.shape(face) != (self.dimension,):
            raise ValueError(f"face must be {self.dimension} nodes, not {face!r:.60}")
        energies = np.append(self.energies, check_real("energy", energy))
        longer = History._trusted()
        longer._read(self.model, energies, np.vstack([self.parents, face]), self._stages)
        return longer

    @cached_property
    def graph(self) -> Graph:
        """The network of nodes and links, with ``node_data["energy"]``."""
        return Graph._unchecked(self.faces(1), self.n, node_data={"energy": self.energies})

    @cached_property
    def occupations(self) -> NDArray[np.int64]:
        """ν of each of `faces()`: the number of simplices on it, minus one."""
        counts = np.bincount(self._choices, minlength=1 + self._bases.size)
        return frozen(counts.astype(np.int64, copy=False))

    @cached_property
    def face_energies(self) -> Floats:
        """ε of each of `faces()`."""
        return frozen(self.model.link_energy.of_faces(self.energies, self.faces()))

    def _require_triangles(self, what: str) -> None:
        if self.dimension != 2:
            raise ValueError(f"{what} is defined for triangles, not for dimension {self.dimension}")

    @property
    def spins(self) -> Floats:
        """J = (ω + ω′)/2 of each link in ``graph.edges``. For triangles only."""
        self._require_triangles("the spin")
        ends = self.energies[self.graph.edges]
        return (ends[:, 0] + ends[:, 1]) / 2

    def curvature(self) -> Floats:
        """Return R = 1 − k/2 + T/3 = (4 − k)/6 of each node. For triangles only."""
        self._require_triangles("the curvature")
        return (4 - self.graph.degrees) / 6

    def largest_distance(self, source: int = 0) -> NDArray[np.int64]:
        """Return D(t), the largest hop distance from a node of the first simplex."""
        from qnet.growth.replay import largest_distances

        source = check_count("source", source, maximum=self.dimension)
        return run_whole(self.n, largest_distances, self._bases, source)

    def largest_degree(self) -> NDArray[np.int64]:
        """Return the largest degree as a function of time."""
        from qnet.growth.replay import largest_degrees

        return run_whole(self.n, largest_degrees, self._bases)

    @cached_property
    def _choices(self) -> NDArray[np.int64]:
        """The number of the face that each step picked."""
        return self._face_numbers(self.parents)

    @cached_property
    def _step_occupations(self) -> Integers:
        """ν of the face that each step picked, just before that step."""
        from qnet.growth.replay import earlier_repeats

        return earlier_repeats(self._choices, 1 + self._bases.size)

    @cached_property
    def _log_ladder(self) -> Floats:
        """ln φ(ν) for each ν that occurs."""
        return self.model.family.log_ladder(int(self.occupations.max()) + 1)

    @cached_property
    def _replayed(self) -> Floats:
        """The rows of `replay.normalization` by time, if `model` had taken every step."""
        from qnet.growth.replay import normalization

        beta, energies = self.model._numeric_beta, self.face_energies
        return normalization(beta, self.dimension, energies, self._choices, self._log_ladder)

    def _by_time(self, quantity: Callable[["GrowthModel", Floats], Floats]) -> Floats:
        """Return a function of the model and the columns of `_replayed`, stage by stage."""
        values = np.empty(len(self._bases))
        for part, first in self._parts():
            values[first : len(part._bases)] = quantity(part.model, part._replayed[first:].T)
        return values

    def log_normalization(self) -> Floats:
        """Return ln Z as a function of time. At β = ∞ it is the limit, which may be infinite."""
        return self._by_time(lambda model, sums: sums[1] - reduced(model._numeric_beta, sums[0]))

    def mean_link_energy(self) -> Floats:
        """Return ⟨ε⟩, averaged over the open faces with the weights Π, as a function of time."""
        return self._by_time(lambda _, sums: sums[0] + sums[2])

    def attachment_entropy(self) -> Floats:
        """Return H¹ = −Σ Π ln Π = β⟨ε⟩ + ln Z − ⟨ln φ⟩ as a function of time."""
        return self._by_time(lambda _, sums: sums[3])

    def entropy_rate(self) -> Floats:
        """Return H = H_ω + H¹ as a function of time."""
        return self._by_time(lambda model, sums: model.energy_entropy() + sums[3])

    def _open_faces(self) -> tuple[Any, float, Floats]:
        """Return which faces are open now, their least energy, and ln of their weights over its."""
        log_ladder = self._log_ladder[self.occupations]
        is_open = log_ladder > -np.inf
        energies = self.face_energies[is_open]
        exponents = reduced(self.model._numeric_beta, energies - energies.min())
        return is_open, energies.min(), log_ladder[is_open] - exponents

    def _final_log_normalization(self) -> float:
        _, least, logs = self._open_faces()
        log_total = logs.max() + np.log(np.exp(logs - logs.max()).sum())
        return float(log_total - reduced(self.model._numeric_beta, least))

    def _final_attachment_entropy(self) -> float:
        shares = _shares(self._open_faces()[2])
        return float(abs(shares @ np.log(shares.clip(min=TINY))))

    def attachment_probabilities(self) -> Attachments:
        """Return the open faces and the probability Π that the next step picks each."""
        is_open, _, logs = self._open_faces()
        return Attachments(self.faces()[is_open], _shares(logs))

    def _log_factors(self) -> float:
        """Return ln(Πg Πφ), the part of the weight that does not depend on β."""
        total, drawn = 0.0, 0
        for part, first in self._parts():
            total += part.model.energies.log_probability(part.energies[drawn:]).sum()
            total += part._log_ladder[part._step_occupations[first:]].sum()
            drawn = part.n
        return float(total)

    def log_weight(self) -> float:
        """Return ln W, with the path weight W = Π_nodes g(ω) · Π_steps e^(−βε) φ(ν)."""
        total = self._log_factors()
        for part, first in self._parts():
            energy = part.face_energies[part._choices[first:]].sum()
            total -= float(reduced(part.model._numeric_beta, energy))
        return total

    def log_probability(self) -> float:
        """Return ln(W / ΠZ), the probability that growth draws this history, energies included.

        For continuous energies it is a density in them. For the probability under another model,
        use `GrowthModel.log_probability`.
        """
        if (total := self._log_factors()) == -math.inf:
            return total
        for part, first in self._parts():
            origin, log_total, _, _ = part._replayed[first:-1].T
            excess = part.face_energies[part._choices[first:]] - origin
            total -= (reduced(part.model._numeric_beta, excess) + log_total).sum()
        return float(total)

    def weight(self) -> Scalar:
        """Return W, exact or symbolic when the model is. For a long history use `log_weight`."""
        factors: list[Scalar] = []
        energies, drawn = self.energies.tolist(), 0
        for part, first in self._parts():
            model, drawn, new = part.model, part.n, energies[drawn : part.n]
            factors += map(cache(model.energies.probability), new)
            boltzmann, ladder = cache(model.boltzmann_factor), cache(model.family._rung)
            steps = part.parents[first:].tolist(), part._step_occupations[first:].tolist()
            for face, nu in zip(*steps, strict=True):
                factors += boltzmann(*(energies[node] for node in face)), ladder(nu)
        powers = Counter((factor, type(factor)) for factor in factors)
        if stays_exact([factor for factor, _ in powers]):
            return math.prod((base**k for (base, _), k in powers.items()), start=Fraction(1))
        # A running product of floats could underflow on its way to a value that a float holds.
        return checked_exp(self.log_weight(), "the weight", "use log_weight")


def _shares(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()  # type: ignore[no-any-return]


def _check_parents(parents: ArrayLike, n: int, d: int) -> Integers:
    try:
        rows = np.asarray(parents)
    except ValueError:
        raise ValueError(f"parents must have {d} nodes in every row") from None
    if rows.size == 0:
        rows = np.empty((0, d), dtype=np.int32)
    if rows.dtype.kind not in "iu":
        raise TypeError("parents must hold integer node indices")
    if rows.ndim == 1 and d == 1:
        rows = rows[:, None]
    if rows.shape != (shape := (n - d - 1, d)):
        raise ValueError(f"parents must have shape {shape} for {n} energies, not {rows.shape}")
    rows = np.sort(rows.astype(np.int64), axis=1)
    absent = (rows[:, 0] < 0) | (rows[:, -1] > np.arange(d, n - 1))
    _refuse_steps(rows, absent, "names a node that is not there yet")
    return rows


def _refuse_steps(parents: Integers, faulty: Any, reason: str) -> None:
    if faulty.any():
        step = np.argmax(faulty)
        raise ValueError(f"parents[{step}] = {parents[step].tolist()} {reason}")
