"""One interface to SciPy's distributions, classic or new style, continuous or discrete."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from qnet._core.freezing import freeze
from qnet._core.pickling import Portable
from qnet._core.types import Floats


class SciPyDistribution(Protocol):
    """The type of a SciPy distribution, for which SciPy has no public base class."""

    def support(self) -> Any: ...


def _floats(values: Any) -> Floats:
    return np.asarray(values, dtype=np.float64)


def _private_copy(name: str, law: Any) -> tuple[Any, str]:
    """Return a copy that the user cannot edit, with its parameters bound, and its `digest`."""
    from scipy import stats

    if isinstance(law, stats.rv_continuous | stats.rv_discrete):
        if law.numargs:
            raise TypeError(f"{name} needs the parameters of {law.name}: {law.shapes}")
        law = law()
    if isinstance(law, type) or not all(hasattr(law, each) for each in ("support", "cdf", "mean")):
        raise TypeError(
            f"{name} must be a SciPy distribution with its parameters, or a dict of "
            f"probabilities, not {law!r:.60}"
        )
    copy, digest = freeze(law)
    # SciPy's own laws have many spellings, and the new-style ones fill caches as they are used.
    family = getattr(law, "dist", None)
    own = family is None or type(family) is type(getattr(stats, str(family.name), None))
    return copy, "" if own else digest


class SciPyLaw(Portable):
    """A private copy of a SciPy distribution. `name` is the argument that it was given as.

    Attributes
    ----------
    source
        The copy.
    discrete : bool
    support : tuple of float
        The least and the greatest value, which may be infinite.
    median : float
    digest : str
        A hash of the code and data of a classic law that SciPy does not name, such as a histogram
        or a user's subclass, and otherwise empty. It tells apart what no finite probing can.
    """

    _fields = ("source", "discrete", "support", "median", "digest", "_unshifted", "_shift")
    source: Any
    discrete: bool
    support: tuple[float, float]
    median: float
    digest: str
    # SciPy loses the values of a shifted discrete law to rounding, and draws them truncated. So
    # such a law is asked only about whole numbers, and shifted here.
    _unshifted: Any
    _shift: float

    def __init__(self, name: str, law: Any) -> None:
        source, digest = _private_copy(name, law)
        low, high = source.support()
        if np.ndim(low) or np.isnan([low, high]).any() or np.ndim(median := source.median()):
            raise ValueError(f"{name} must be one distribution, with valid parameters")
        # A transformed new-style law has a `pmf` too, which recurses without end.
        kinds = {kind.__name__ for kind in type(getattr(source, "dist", source)).__mro__}
        unshifted, shift = source, 0.0
        if "rv_discrete" in kinds:
            count, keywords = source.dist.numargs, dict(source.kwds)
            shift = float(keywords.pop("loc", sum(source.args[count:])))
            unshifted = source.dist(*source.args[:count], **keywords) if shift else source
        self._set(source=source, digest=digest, _unshifted=unshifted, _shift=shift)
        self._set(discrete=bool(kinds & {"rv_discrete", "DiscreteDistribution"}))
        self._set(support=(float(low), float(high)), median=float(median))

    @property
    def classic(self) -> bool:
        """Whether it is a frozen `rv_continuous` or `rv_discrete`."""
        return hasattr(self.source, "rvs")

    @property
    def table(self) -> tuple[Floats, Floats] | None:
        """The values and probabilities of ``rv_discrete(values=…)``, and None for other laws."""
        listed = getattr(self.source, "dist", None)
        if listed is None or not hasattr(listed, "xk"):
            return None
        return _floats(listed.xk + self._shift), _floats(listed.pk)

    def _unshift(self, values: ArrayLike) -> Floats:
        """Undo the shift, exactly for what differs from a whole number by rounding alone."""
        given = _floats(values)
        if not self._shift:
            return given
        shifted = given - self._shift
        whole = np.rint(shifted)
        rounding = 4 * np.spacing(np.maximum(np.abs(given), abs(self._shift)))
        with np.errstate(invalid="ignore"):
            return np.where(np.abs(shifted - whole) <= rounding, whole, shifted)

    def density(self, values: ArrayLike) -> Floats:
        """Return the density at each value, or its probability if the law is discrete."""
        law = self._unshifted
        return _floats((law.pmf if self.discrete else law.pdf)(self._unshift(values)))

    def log_density(self, values: ArrayLike) -> Floats:
        """Return the logarithm of `density`, which stays finite further into the tails."""
        law = self._unshifted
        with np.errstate(divide="ignore"):
            return _floats((law.logpmf if self.discrete else law.logpdf)(self._unshift(values)))

    def cdf(self, values: ArrayLike) -> Floats:
        """Return the probability of at most each value."""
        return _floats(self._unshifted.cdf(self._unshift(values)))

    def quantiles(self, fractions: ArrayLike) -> Floats:
        """Return the values below which these fractions of the probability lie."""
        return _floats((self.source.ppf if self.classic else self.source.icdf)(fractions))

    def draw(self, size: int, generator: np.random.Generator) -> Floats:
        """Return independent values."""
        if (table := self.table) is not None:
            return generator.choice(table[0], size, p=table[1] / table[1].sum())
        if self.classic:
            return _floats(self._unshifted.rvs(size=size, random_state=generator)) + self._shift
        return _floats(self.source.sample(size, rng=generator))

    def __repr__(self) -> str:
        if not self.classic:
            return " ".join(str(self.source).split())
        keywords = (f"{key}={value}" for key, value in self.source.kwds.items())
        return f"{self.source.dist.name}({', '.join([*map(str, self.source.args), *keywords])})"
