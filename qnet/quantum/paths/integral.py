"""The sum over all histories, in polynomial time."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qnet._core.checks import check_count, check_real, check_type
from qnet._core.randomness import seeded_generator
from qnet._core.scalars import checked_exp
from qnet._core.types import Floats, Integers, RandomSource, Scalar
from qnet._core.value import Value
from qnet.growth.history import History
from qnet.growth.models import GrowthModel
from qnet.growth.statistics.cuts import Discretization
from qnet.growth.statistics.discretization import converged
from qnet.growth.statistics.tails import falling_share
from qnet.quantum.paths import tables
from qnet.quantum.paths.arithmetic import Table
from qnet.quantum.paths.expectations import Expectations
from qnet.quantum.paths.generating import check_tables
from qnet.quantum.paths.sampler import PathSampler
from qnet.quantum.paths.singularity import log_singularity, whole_ladder
from qnet.quantum.paths.tables import FloatTables, Job

MAX_NODES = 10**6


class PathIntegral(Value):
    """𝒵 = Σ W over the histories of n nodes, with W = Π_nodes g(ω) · Π_steps e^(−βε) φ(ν).

    What grows on one face never affects another, so 𝒵 follows from a recursion on generating
    functions. For triangles with K energy levels it costs O(K³n²).

    Parameters
    ----------
    model : GrowthModel
        With a finite β, and any ladder φ.
    tolerance : float
        The error allowed in ln 𝒵 where infinitely many energies are cut or integrated over.

    Examples
    --------
    >>> import qnet
    >>> integral = qnet.PathIntegral(qnet.FermiDiracNetwork(beta=0, energies={0: 1}))
    >>> print(integral.partition(6))  # 3 × 4 × 5 histories
    60
    >>> poisson = qnet.PathIntegral(qnet.BoseEinsteinNetwork(beta=0.05))
    >>> round(poisson.log_partition(10), 6), poisson.sample(10, rng=1).n
    (9.864922, 10)
    """

    _fields = ("model", "tolerance")
    model: GrowthModel
    tolerance: float

    def __init__(self, model: GrowthModel, *, tolerance: float = 1e-9) -> None:
        if check_type("model", model, GrowthModel).beta == math.inf:
            raise ValueError("the path measure has no value at beta = inf; use a large beta")
        self._set(model=model, tolerance=check_real("tolerance", tolerance, above=0, maximum=1))

    def __repr__(self) -> str:
        return f"PathIntegral({self.model})"

    def _steps(self, n: int) -> int:
        first = self.model.dimension + 1
        return check_count("n", n, minimum=first, maximum=MAX_NODES) - first

    def partition(self, n: int) -> Scalar:
        """Return 𝒵 exactly: a Fraction, or a SymPy expression if the model holds any.

        The model needs finitely many levels. If it holds floats and no symbol, so does the result.
        """
        steps = self._steps(n)
        if not self._is_exact(steps):
            return checked_exp(float(self.log_partition(n)), "𝒵", "use log_partition")
        return self._exact_moments(steps, 1)[0] * math.factorial(steps)

    def log_partition(self, n: int | Sequence[int] | Integers) -> float | Floats:
        """Return ln 𝒵 in floats, for one n or for each of a sequence at the cost of the largest."""
        steps = [self._steps(size) for size in np.asarray(n, dtype=object).flat]
        found = self._tables(Job(max(steps, default=0)))
        values = [found.logarithm(k) + math.lgamma(k + 1) for k in steps]
        return np.array(values) if np.ndim(n) else values[0]

    def mean_energy(self, n: int, *, exact: bool = False) -> Scalar:
        """Return ⟨E⟩ = −∂ ln 𝒵/∂β, where E = Σ_steps ε. With `exact`, as `partition` does."""
        return self._energy_cumulants(n, 2, exact)[0]

    def energy_variance(self, n: int, *, exact: bool = False) -> Scalar:
        """Return Var E = ∂² ln 𝒵/∂β². With `exact`, as `partition` does."""
        return self._energy_cumulants(n, 3, exact)[1]

    def energy_distribution(
        self, n: int, *, exact: bool | None = None
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the energy levels, and the expected share of the nodes at each, under W/𝒵.

        The energies must be discrete. In floats, levels that no node is likely to have, to within
        the tolerance, may be left out.

        Parameters
        ----------
        n : int
        exact : bool, optional
            By default the result is exact or symbolic where `partition` is. False gives floats,
            which are far faster.

        Returns
        -------
        levels, shares : ndarray
            Of floats, or else of Fractions or SymPy expressions.

        Examples
        --------
        >>> import qnet
        >>> model = qnet.BoseEinsteinNetwork(beta=1, energies={0: 0.5, 1: 0.5})
        >>> levels, shares = qnet.PathIntegral(model).energy_distribution(100)
        >>> levels.tolist(), shares.round(3).tolist()
        ([0.0, 1.0], [0.633, 0.367])
        """
        job = Job(self._steps(n), degrees=1, true_levels=True)
        if self._is_exact(job.steps, exact):
            levels = np.array([level for level, _ in self.model.energies.items()], object)
            return levels, Expectations(tables.exact_functions(self.model, job)).energy_shares()
        found = self._tables(job)
        return found.levels.energies.copy(), Expectations(found.functions).energy_shares()

    def mean_degree(self, n: int, *, exact: bool | None = None) -> Scalar:
        """Return the expected degree of a node of the first simplex, under W/𝒵.

        Parameters
        ----------
        n : int
        exact : bool, optional
            As for `energy_distribution`.

        Returns
        -------
        float, Fraction or SymPy expression

        Examples
        --------
        >>> import qnet
        >>> print(qnet.PathIntegral(qnet.FermiDiracNetwork(beta=0, energies={0: 1})).mean_degree(5))
        19/6
        """
        job = Job(self._steps(n), degrees=1)
        return self._expected(job, exact, Expectations.first_degree).item()

    def degree_distribution(
        self, n: int, *, max_degree: int = 30, exact: bool | None = None
    ) -> tuple[Integers, NDArray[Any]]:
        """Return degrees, and the expected share of the nodes with each, under W/𝒵.

        Parameters
        ----------
        n : int
        max_degree : int
            The degrees run from the dimension to this, or to n − 1 if that is less. What the
            shares lack of 1 is the share of the higher degrees. The cost grows as its square.
        exact : bool, optional
            As for `energy_distribution`.

        Returns
        -------
        degrees, shares : ndarray

        Examples
        --------
        >>> import qnet
        >>> integral = qnet.PathIntegral(qnet.FermiDiracNetwork(beta=0, energies={0: 1}))
        >>> print(*integral.degree_distribution(5))
        [2 3 4] [Fraction(2, 5) Fraction(2, 5) Fraction(1, 5)]
        """
        steps, d = self._steps(n), self.model.dimension
        count = 1 + min(check_count("max_degree", max_degree, minimum=d) - d, steps)
        job = Job(steps, degrees=count)
        return d + np.arange(count), self._expected(job, exact, lambda e: e.degree_shares(count))

    def free_energy(self, n: float = math.inf) -> float:
        """Return the free energy per step, −ln(𝒵/k!)/(βk) after k steps.

        The k! orders of the steps are divided out, since they make ln 𝒵 grow faster than k. At
        n = ∞ this is ln x*/β, with x* the `singularity`: −∞ if ε has no lower bound.
        """
        beta = self.model._numeric_beta
        if beta == 0:
            raise ValueError("the free energy has no value at beta = 0; use singularity")
        if check_real("n", n, infinite=True) == math.inf:
            return self._log_singularity / beta
        steps = self._steps(check_count("n", n, minimum=self.model.dimension + 2))
        return -self._tables(Job(steps)).logarithm(steps) / (beta * steps)

    def singularity(self) -> float:
        """Return x* in ln 𝒵 = ln t! − t ln x* + O(ln t). 1/x* is not the growth rate λ.

        A φ that grows faster than linearly has no x*, and raises.
        """
        return checked_exp(self._log_singularity, "x*", "use free_energy")

    def sample(self, n: int, *, rng: RandomSource = None) -> History:
        """Return a history drawn with probability W/𝒵. The energies must be discrete.

        The tables are kept, so further samples of the same size are cheap.
        """
        steps, (generator, _) = self._steps(n), seeded_generator(rng)
        found = self._tables(Job(steps, true_levels=True))
        levels, bases = PathSampler(found.functions, generator).draw()
        energies = found.levels.energies[levels]
        return History._trusted(model=self.model, energies=energies, _bases=bases, seed=None)

    def _is_exact(self, steps: int, wanted: bool | None = True) -> bool:
        """Say whether a result is to be exact. None asks for that if the levels are finite."""
        if wanted is None:
            wanted = self.model.energies.finite
        return bool(wanted) and tables.is_exact(self.model, steps)

    def _exact_moments(self, steps: int, orders: int) -> list[Scalar]:
        """Return Σ W E^j / (j! steps!) for each j below `orders`."""
        functions = tables.exact_functions(self.model, Job(steps, orders))
        return list(functions.arithmetic.numbers(functions.total(steps)))

    def _energy_cumulants(self, n: int, orders: int, exact: bool) -> list[Scalar]:
        steps = self._steps(n)
        if self._is_exact(steps, exact):
            return tables.cumulants(self._exact_moments(steps, orders), 0)
        mean, *rest = self._tables(Job(steps, orders)).cumulants()
        return [mean, *(max(variance, 0.0) for variance in rest)]

    def _expected(
        self, job: Job, exact: bool | None, measure: Callable[[Expectations], Table]
    ) -> Table:
        """Return what `measure` finds, exactly or for energies on which it has converged."""
        if self._is_exact(job.steps, exact):
            return measure(Expectations(tables.exact_functions(self.model, job)))
        return tables.refine(
            self.model, job, self.tolerance, lambda found: measure(Expectations(found.functions))
        )[1]

    def _tables(self, job: Job) -> FloatTables:
        """Return tables on which ln 𝒵 and the moments of E have converged. The last are kept."""
        kept: FloatTables | None = self.__dict__.get("_kept")
        if kept is None or not kept.serve(self.model, job):
            kept, _ = tables.refine(self.model, job, self.tolerance, FloatTables.moments)
            self.__dict__["_kept"] = kept
        return kept

    @cached_property
    def _log_singularity(self) -> float:
        model = self.model
        ladder = whole_ladder(model.family, model.dimension)
        share, anywhere = falling_share(model)
        if share or (anywhere and ladder[-1]):
            return -math.inf

        def solve(levels: Discretization) -> tuple[float, float]:
            check_tables(model.dimension, len(levels.energies), 0, 1)
            kinds, excess, least = tables.face_energies(model, levels)
            beta = model._numeric_beta
            value = log_singularity(ladder, kinds, levels.weights, -beta * excess, self.tolerance)
            return (value + beta * least,) * 2

        return converged(solve, tables.candidates(model, None, self.tolerance), self.tolerance)
