"""Formulas that differ above, at and below β = 1."""

import operator
from collections.abc import Callable, Iterable
from numbers import Number
from typing import Any

import sympy

from qnet._core.checks import check_choice
from qnet._core.types import Scalar
from qnet.ensemble.symbolic._arguments import Regime, expression

_RANGES: dict[Regime, str] = {"cold": "beta > 1", "critical": "beta = 1", "hot": "beta < 1"}
_MISSING = sympy.Tuple()  # Stands for no formula. SymPy takes no limit of what holds a NaN.


def _possible(beta: Scalar) -> list[Regime]:
    excess = sympy.factor(beta - 1) if beta.free_symbols else beta - 1
    verdicts = excess.is_extended_positive, excess.is_zero, excess.is_extended_negative
    return [name for name, holds in zip(_RANGES, verdicts, strict=True) if holds is not False]


def _sign_near_zero(value: Scalar, x: Scalar, cdir: int) -> Scalar:
    """Return something with the sign of `value` as x → 0, from below if `cdir` is negative."""
    small, large = sympy.Dummy(positive=True), sympy.Dummy(positive=True)
    leading = value.subs(x, -small if cdir == -1 else small).as_leading_term(small)
    return leading.subs(small, sympy.exp(-large))  # This gives its logarithm a sign too.


def by_regime(
    formula: Callable[[Scalar, Regime], Scalar],
    beta: Scalar,
    regime: Regime | None = None,
    only: Iterable[Regime] = _RANGES,
) -> Scalar:
    """Return ``formula(β, regime)``, or `Regimes` if neither β nor `regime` says which it is."""
    beta = expression("beta", beta, minimum=0)
    possible = _possible(beta)
    allowed = list(only) if regime is None else [check_choice("regime", regime, _RANGES)]
    pieces = {
        name: formula(sympy.S.One if name == "critical" else beta, name)
        for name in allowed
        if name in possible
    }
    if not pieces:
        name = allowed[0]
        raise ValueError(f"the {name} formula holds for {_RANGES[name]}, not at beta = {beta}")
    if regime is not None or len(possible) == 1:
        return pieces.popitem()[1]
    return Regimes(beta, *(pieces.get(name, _MISSING) for name in _RANGES))


def _in_pieces(operation: Callable[[Scalar, Scalar], Scalar]) -> tuple[Callable[..., Scalar], ...]:
    """Return an operator of `Regimes` and its reflection, which keep like terms together."""

    def method(self: "Regimes", other: Any, order: int = 1) -> Any:
        if not isinstance(other, sympy.Expr | Number):
            return NotImplemented
        return self._map(lambda piece: operation(*(piece, other)[::order]))

    return method, lambda self, other: method(self, other, -1)


class Regimes(sympy.Function):  # type: ignore[misc]
    """``Regimes(β, cold, critical, hot)``, which prints and lambdifies as a Piecewise.

    It becomes one piece when β becomes a number, or NaN if that piece is missing. SymPy's own
    Piecewise would not do: its limit at ∞ fails, and at 1 from below it takes the cold piece.
    """

    nargs = 4
    _op_priority = 10.001  # Above scalars and below matrices, so that arithmetic enters the pieces.
    __add__, __radd__ = _in_pieces(operator.add)
    __sub__, __rsub__ = _in_pieces(operator.sub)
    __mul__, __rmul__ = _in_pieces(operator.mul)
    __truediv__, __rtruediv__ = _in_pieces(operator.truediv)

    @classmethod
    def eval(cls, beta: Scalar, *pieces: Scalar) -> Scalar:
        # Assumptions must not decide: SymPy takes limits from below by adding a positive symbol.
        if beta.is_number and len(possible := _possible(beta)) == 1:
            return cls._piece(pieces, possible[0])
        if len(set(pieces)) == 1:
            return cls._piece(pieces, "cold")
        inner = {each for piece in pieces for each in piece.atoms(cls) if each.args[0] == beta}
        if not inner:
            return None
        flat = []
        for column, piece in enumerate(pieces, 1):
            values = {each: each.args[column] for each in inner if piece.has(each)}
            flat.append(_MISSING if _MISSING in values.values() else piece.xreplace(values))
        return cls(beta, *flat)

    @staticmethod
    def _piece(pieces: Iterable[Scalar], regime: Regime) -> Scalar:
        piece = dict(zip(_RANGES, pieces, strict=True))[regime]
        return sympy.nan if piece == _MISSING else piece

    def _map(self, function: Callable[[Scalar], Scalar]) -> Scalar:
        beta, *pieces = self.args
        return Regimes(beta, *(each if each == _MISSING else function(each) for each in pieces))

    def _eval_derivative(self, x: Scalar) -> Scalar:
        beta, *pieces = self.args
        cold, critical, hot = (each if each == _MISSING else each.diff(x) for each in pieces)
        return Regimes(beta, cold, _MISSING if beta.has(x) else critical, hot)

    def _near(self, x: Scalar, cdir: int) -> Scalar:
        """Return the piece that holds as x → 0, from below if `cdir` is negative."""
        beta = self.args[0]
        if len(possible := _possible(1 + _sign_near_zero(beta - 1, x, cdir))) > 1:
            # After a PoleError `limit` goes by piece, which is right only if β stays where it is.
            error = NotImplementedError if beta.has(x) else sympy.PoleError
            raise error("the regime is open; pass regime=")
        return self._piece(self.args[1:], possible[0])

    def _eval_as_leading_term(self, x: Scalar, logx: Scalar, cdir: int) -> Scalar:
        return self._near(x, cdir).as_leading_term(x, logx=logx, cdir=cdir)

    def _eval_nseries(self, x: Scalar, n: int, logx: Scalar, cdir: int = 0) -> Scalar:
        return self._near(x, cdir)._eval_nseries(x, n, logx, cdir)

    def series(self, x: Scalar = None, *args: Any, **options: Any) -> Scalar:
        if x is None or self.args[0].has(x):
            return super().series(x, *args, **options)
        return self._map(lambda piece: piece.series(x, *args, **options))

    def doit(self, **hints: Any) -> Scalar:
        if len(possible := _possible(self.args[0])) == 1:
            return self._piece(self.args[1:], possible[0]).doit(**hints)
        return super().doit(**hints)

    def _eval_rewrite_as_tractable(self, *_: Scalar, limitvar: Scalar, **__: Any) -> Scalar:
        return self.subs(limitvar, 1 / limitvar)._near(limitvar, 1).subs(limitvar, 1 / limitvar)

    def _cases(self) -> list[tuple[Scalar, Scalar]]:
        beta, *pieces = self.args
        cases = list(zip(pieces, (beta > 1, sympy.Eq(beta, 1), beta < 1), strict=True))
        if pieces[0] == pieces[1]:
            cases[:2] = [(pieces[0], beta >= 1)]
        return [case for case in cases if case[0] != _MISSING]

    def _eval_rewrite_as_Piecewise(self, *_: Scalar, **__: Any) -> Scalar:
        return sympy.Piecewise(*self._cases(), (sympy.nan, True))

    def _print(self, printer: Any, exp: str | None = None) -> Any:
        text = printer._print(sympy.Piecewise(*self._cases()))
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"

    def _code(self, printer: Any) -> Any:
        return printer._print(self._eval_rewrite_as_Piecewise())

    _sympystr = _pretty = _latex = _print
    _pythoncode = _lambdacode = _numpycode = _mpmathcode = _code
