"""A kind of particle that a user defines, by its ladder weights alone."""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from itertools import islice, takewhile
from typing import Any, Self

import numpy as np

from qnet._core import scalars
from qnet._core.checks import check_count
from qnet._core.freezing import freeze
from qnet._core.labels import keys_of
from qnet._core.pickling import Portable
from qnet._core.types import Floats, Scalar
from qnet._core.value import Value
from qnet._numerics.formulas import Substituted, formula_of
from qnet._numerics.pieces import Pieces, log_of_pieces, pieces_of
from qnet.fock.families import UNDERFLOWING, ModeFamily, checked_weight, occupation_symbol

FIRST_RUNGS = 128  # of a function, which are read at once, in search of the ladder's end
_RUNGS_WITHOUT_FORMULA = 2048  # Further up, an exact value such as 2^ν gets slow to compute.
_RUNGS_AT_ONCE = 2**14  # Their arrays stay in the processor's cache.


def _first_rungs(
    function: Callable[[int], Scalar], count: int, known: list[Scalar]
) -> list[Scalar]:
    """Return φ(0), φ(1), … up to the first 0, or as long as floats could hold them."""
    weights: list[Scalar] = []
    with contextlib.suppress(OverflowError):
        for occupation in range(count):
            given = known[occupation] if occupation < len(known) else function(occupation)
            weights.append(weight := checked_weight(given, occupation))
            if not scalars.has_symbols(weight) and not UNDERFLOWING < weight < 1 / UNDERFLOWING:
                break
    return weights


def _before_zero(weights: Iterable[Scalar]) -> list[Scalar]:
    """Return the weights before the first 0. Those after it are never read, and may be anything."""
    return list(takewhile(lambda weight: weight != 0, weights))


class Oscillator(ModeFamily, Portable):
    """Modes with any ladder weights φ(ν) = |⟨ν+1| d† |ν⟩|² ≥ 0. Different modes commute.

    The ladder ends at the first φ that is 0.

    Parameters
    ----------
    name : str
    ladder : callable or sequence
        A function of the whole number ν, or the list φ(0), φ(1), …, after which φ is 0. The values
        may be exact, floats or symbolic. The family keeps a copy of the function, and of the
        variables that it reads.
    levels : int, optional
        Cut the oscillator off, so that it holds at most levels − 1 particles. A function's first 0
        sets this by itself if it comes before ν = 128.
    symmetric : bool
        Whether the order of a mode's labels is ignored, so that d(i, j) is d(j, i).

    Examples
    --------
    >>> from fractions import Fraction
    >>> import qnet
    >>> d = qnet.Oscillator("d", ladder=lambda nu: 2 - Fraction(1, 2**nu))()
    >>> d * d.dag() - d.dag() * d / 2 == 1
    True
    >>> qnet.Oscillator("s", ladder=[3, 4, 3]).levels  # a spin 3/2
    4
    """

    _head: tuple[Scalar, ...]  # the first weights, or all of them if there is no function
    _function: Callable[[int], Scalar] | None
    _fingerprint: str

    def __init__(
        self,
        name: str,
        ladder: Callable[[int], Scalar] | Collection[Scalar],
        *,
        levels: int | None = None,
        symmetric: bool = False,
    ) -> None:
        super().__init__(name, 0, levels, symmetric)
        self._read(ladder, [])

    def _read(self, ladder: Any, known: list[Scalar]) -> None:
        """Store a ladder, of which a function's first values may be `known`."""
        function, fingerprint, levels = None, "", self.levels
        if scalars.is_symbolic(ladder) and not hasattr(ladder, "signature"):
            raise TypeError(f"ladder must say which symbol is ν, as in sympy.Lambda(nu, {ladder})")
        if callable(ladder):
            function, fingerprint = freeze(ladder)
            head = _first_rungs(function, min(FIRST_RUNGS, (levels or FIRST_RUNGS + 1) - 1), known)
        elif isinstance(ladder, Collection) and not isinstance(ladder, str | Mapping | Set):
            if keys_of(ladder) not in (None, list(range(len(ladder)))):
                raise ValueError("the index of a ladder must be ν = 0, 1, …, in that order")
            listed = enumerate(islice(ladder, levels and levels - 1))
            head = [*_before_zero(checked_weight(weight, nu) for nu, weight in listed), 0]
        else:
            raise TypeError(f"ladder must be a function of ν or a list, not {ladder!r:.60}")
        if not (head and head[0]):
            raise ValueError("φ(0) must be above 0 and finite, or the mode could hold no particle")
        if 0 in head:
            levels = min(head.index(0) + 1, levels or len(head))
        if levels is not None and levels - 1 <= len(head):
            function, fingerprint, head = None, "", head[: levels - 1]
        self._set(levels=levels, _head=tuple(head), _function=function, _fingerprint=fingerprint)

    def ladder_weight(self, occupation: int) -> Scalar:
        """Return φ(ν) = |⟨ν+1| d† |ν⟩|², as exactly as it was given."""
        occupation = check_count("occupation", occupation)
        if occupation < len(self._head):
            return self._head[occupation]
        if self._function is None or (self.levels and occupation >= self.levels - 1):
            return 0
        return checked_weight(self._function(occupation), occupation)

    @property
    def _is_as_given(self) -> bool:
        """Whether φ is what the constructor got, which a subclass may override."""
        return type(self).ladder_weight is Oscillator.ladder_weight

    @functools.cached_property
    def _formula(self) -> Scalar:
        if self._function is None or not self._is_as_given:
            return None
        return formula_of(self._function, lambda: [occupation_symbol()])

    @functools.cached_property
    def free_symbols(self) -> frozenset[Scalar]:
        """The SymPy symbols in φ."""
        symbols = (weight.free_symbols for weight in self._head if scalars.has_symbols(weight))
        return frozenset().union(*symbols)

    def subs(self, *substitutions: Any) -> Self:
        """Replace symbols in φ, as in `Operator.subs`."""
        values = scalars.as_substitutions(substitutions)
        try:
            head = _before_zero(scalars.substitute(weight, values) for weight in self._head)
        except ValueError:
            raise ValueError(f"φ of {self} has no finite value at {values}") from None
        if tuple(head) == self._head:
            return self
        other = self._trusted(**Value.__getstate__(self))
        other._read(head if self._function is None else Substituted(self._function, values), head)
        return other

    def _further_logs(self, start: int, stop: int) -> Floats:
        if self._function is None or not self._is_as_given or self.free_symbols:
            return super()._further_logs(start, stop)
        # The same rungs always come from the same source, however they are asked for.
        logs, head = [], len(self._head)
        slow = head < FIRST_RUNGS or isinstance(self._function, Substituted)
        switch = head if slow else _RUNGS_WITHOUT_FORMULA
        while start < stop:
            end = min(end for end in (stop, start + _RUNGS_AT_ONCE, head, switch) if end > start)
            quick = (self._called_logs, self._traced_logs)[:: 1 if start < switch else -1]
            tried = (source(start, end) for source in quick if start >= head)
            block = next((block for block in tried if np.isfinite(block).all()), None)
            logs.append(super()._further_logs(start, end) if block is None else block)
            start = end if logs[-1][-1] > -np.inf else stop
        return np.concatenate(logs)

    @functools.cached_property
    def _pieces(self) -> Pieces | None:
        assert self._function is not None
        return pieces_of(self._function, range(len(self._head), self.levels or 2**53))

    def _traced_logs(self, start: int, stop: int) -> Floats:
        """Return ln φ from the function's formulas. It is not finite where they do not serve."""
        return log_of_pieces(self._pieces, start, stop) if self._pieces else np.array(np.nan)

    def _called_logs(self, start: int, stop: int) -> Floats:
        """Return ln φ with no work but the calls. It is not finite where a value needs care."""
        assert self._function is not None
        failures = ArithmeticError, LookupError, TypeError, ValueError
        with contextlib.suppress(*failures), np.errstate(all="ignore"):
            weights = np.fromiter(map(self._function, range(start, stop)), np.float64, stop - start)
            if weights.min() > scalars.TINY:
                return np.log(weights)
        return np.array(np.nan)

    def _identity(self) -> tuple[Any, ...]:
        state = Value.__getstate__(self)
        del state["_function"], state["_fingerprint"]
        return state, tuple(map(scalars.has_floats, self._head))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Oscillator) or super().__eq__(other) is not True:
            return False
        if self._fingerprint == other._fingerprint:
            return True
        formulas = self._formula, other._formula
        return None not in formulas and bool((formulas[0] - formulas[1]).expand() == 0)

    __hash__ = ModeFamily.__hash__

    def _options(self) -> dict[str, Any]:
        goes_on = len(self._head) > 4 or self._function is not None
        shown = ", ".join([f"{weight!s:.40}" for weight in self._head[:4]] + ["…"] * goes_on)
        return {"ladder": f"[{shown}]"} | (
            {"levels": self.levels} if goes_on and self.levels else {}
        )
