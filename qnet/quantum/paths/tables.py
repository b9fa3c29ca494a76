"""A model's generating functions: exact, or in floats on energies refined until they converge."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import chain, combinations_with_replacement, islice, starmap
from typing import NamedTuple

import numpy as np

from qnet._core.scalars import stays_exact
from qnet._core.types import Floats, Scalar
from qnet.growth.models import GrowthModel
from qnet.growth.statistics.cuts import Discretization
from qnet.growth.statistics.discretization import converged, discretizations
from qnet.growth.statistics.multisets import FaceKinds
from qnet.quantum.paths.arithmetic import Arithmetic, Table, exact_arithmetic
from qnet.quantum.paths.generating import GeneratingFunctions, check_tables
from qnet.quantum.paths.ladder import count_tables, numeric_ladder, read_ladder

# Kinds of face: up to the first number levels are summed as they are, and no rule has more than
# the second.
_CHEAP_KINDS, _MAX_RULE_KINDS = 5000, 30_000


class Job(NamedTuple):
    """What tables are wanted for."""

    steps: int
    orders: int = 1  # The moments of E below this.
    degrees: int = 0  # How many degrees are told apart; 1 for other expectations over nodes.
    true_levels: bool = False  # Whether the levels must be the model's, and not a rule's points.

    def check_room(self, d: int, levels: int, ladder: Table, size: int = 1) -> None:
        """Refuse a job that cannot fit, if a number takes the room of `size` floats."""
        tables = count_tables(ladder)
        if self.degrees:  # Φ and Φ′, and then the degrees, which climb a shorter ladder.
            marked = count_tables(ladder[: self.degrees]) + tables // self.degrees
            check_tables(d, levels, self.steps, marked, size * (self.degrees + 1), pointed=True)
        else:
            check_tables(d, levels, self.steps, tables, size * self.orders)


class FloatTables(NamedTuple):
    """Generating functions in floats, with the face energies measured from the `least`."""

    functions: GeneratingFunctions
    levels: Discretization
    least: float
    beta: float

    def logarithm(self, steps: int) -> float:
        """Return ln(𝒵/steps!)."""
        values, exponent = self.functions.total(steps)
        return math.log(values[0]) + float(exponent) * math.log(2) - self.beta * self.least * steps

    def cumulants(self) -> list[float]:
        """Return as many cumulants of E as the tables hold, from the mean on."""
        steps = self.functions.steps
        return cumulants(self.functions.total(steps).values.tolist(), steps * self.least)

    def moments(self) -> Floats:
        """Return the moments of E itself, since `least` differs from one candidate to the next."""
        mean, *variance = self.cumulants() or [0]
        return np.array([mean, *(each + mean**2 for each in variance)])

    def serve(self, model: GrowthModel, job: Job) -> bool:
        """Say whether these tables will do for a job, and refuse one that cannot fit."""
        functions, source, energies = self.functions, model.energies, self.levels.energies
        if (job.steps, job.orders) != (functions.steps, functions.factors.values.shape[-1]):
            return False
        if job.degrees:
            job.check_room(model.dimension, len(energies), functions.ladder)
        return not job.true_levels or bool(source.tabulated and source.contains(energies).all())


def cumulants(moments: list[Scalar], offset: float) -> list[Scalar]:
    """Turn the sums Σ W (E − offset)^j / j! into the mean and the variance, as far as they go."""
    means = [first / moments[0] for first in moments[1:2]]
    variances = [2 * second / moments[0] - means[0] ** 2 for second in moments[2:]]
    return [mean + offset for mean in means] + variances


def is_exact(model: GrowthModel, steps: int) -> bool:
    """Say whether a model holds a symbol, or else no float. It must have finitely many levels."""
    if not model.energies.finite:
        raise ValueError(
            f"an exact result needs finitely many levels, not {model.energies}; "
            "use model.truncated, or the results in floats such as log_partition"
        )
    if model.free_symbols:
        return True
    levels, probabilities = zip(*model.energies.items(), strict=True)
    given = [model.beta, *probabilities, *levels, *read_ladder(model.family, steps)]
    if model.link_energy.summed or not stays_exact(given):
        return stays_exact(given)
    # A user's function may give a float for some faces alone.
    faces = combinations_with_replacement(levels, model.dimension)
    return stays_exact(list(starmap(model.link_energy, faces)))


def exact_functions(model: GrowthModel, job: Job) -> GeneratingFunctions:
    """Return the generating functions of a model that `is_exact`."""
    ladder = read_ladder(model.family, job.steps)
    levels, probabilities = zip(*model.energies.items(), strict=True)
    # A number in a ring takes far more room than a float.
    job.check_room(model.dimension, len(levels), np.array(ladder, object), 8 + job.steps)
    kinds = FaceKinds(len(levels), model.dimension)
    energies = [model.link_energy(*(levels[a] for a in face)) for face in kinds.faces]
    factors = [
        model._exponential(energy) * energy**j * Fraction(1, math.factorial(j))
        for energy in energies
        for j in range(job.orders)
    ]
    arithmetic, elements = exact_arithmetic([*ladder, *probabilities, *factors])
    rungs, weights, jets = np.split(elements, np.cumsum([len(ladder), len(levels)]))
    jets = jets.reshape(-1, job.orders)
    return GeneratingFunctions(arithmetic, kinds, rungs, weights, jets, job.steps)


def face_energies(model: GrowthModel, levels: Discretization) -> tuple[FaceKinds, Floats, float]:
    """Return the kinds of face, their energies above the least, and the least."""
    kinds = FaceKinds(len(levels.energies), model.dimension)
    energies = model.link_energy.of_faces(levels.energies, kinds.faces)
    return kinds, energies - energies.min(), float(energies.min())


def candidates(model: GrowthModel, job: Job | None, tolerance: float) -> Iterator[Discretization]:
    """Yield ever finer stand-ins for the energies. Without a job the history is endless."""
    true_levels = job is not None and job.true_levels
    if true_levels and not model.energies.tabulated:
        raise ValueError(f"this needs discrete levels, not {model.energies}; use model.truncated")
    return discretizations(
        model,
        steps=job.steps if job else None,
        tolerance=tolerance,
        cheap=math.inf if true_levels else _CHEAP_KINDS,
        most=_MAX_RULE_KINDS,
        power=job.orders - 1 if job else 0,
    )


def refine(
    model: GrowthModel, job: Job, tolerance: float, measure: Callable[[FloatTables], Floats]
) -> tuple[FloatTables, Floats]:
    """Return tables and what `measure` finds in them, once that and ln 𝒵 have settled."""
    beta, ladder = model._numeric_beta, numeric_ladder(model.family, job.steps)

    def fitting(levels: Discretization) -> Discretization:
        job.check_room(model.dimension, len(levels.energies), ladder)
        return levels

    def build(levels: Discretization) -> tuple[tuple[FloatTables, Floats], Floats]:
        kinds, excess, least = face_energies(model, levels)
        jets = np.column_stack([excess**j / math.factorial(j) for j in range(job.orders)])
        jets *= np.exp(-beta * excess)[:, None]
        series = GeneratingFunctions(Arithmetic(), kinds, ladder, levels.weights, jets, job.steps)
        tables = FloatTables(series, levels, least, beta)
        figures = measure(tables)
        return (tables, figures), np.append(tables.logarithm(job.steps), np.arcsinh(figures))

    checked = map(fitting, candidates(model, job, tolerance))
    # A rule is worthless without a second to agree with, so both must fit before any work.
    first_two = list(islice(checked, 2))
    return converged(build, chain(first_two, checked), tolerance)
