"""Symmetric functions of a face's energies: their copies, tables and SymPy expressions."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from string import ascii_lowercase
from typing import Any, TypeVar

import numpy as np

from qnet._core.freezing import freeze
from qnet._core.scalars import lambdified
from qnet._core.types import Integers
from qnet._numerics.formulas import formula_of

T = TypeVar("T")

ASYMMETRIC = "link_energy must be symmetric, but f{} = {} and f{} = {}"


def private_copy(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the fields in which a face energy holds a user's function."""
    copy, fingerprint = freeze(function)
    name = getattr(function, "__name__", type(function).__name__)
    return {"function": copy, "fingerprint": fingerprint, "description": name}


@cache
def link_symbols(size: int = 2) -> tuple[Any, ...]:
    """Return the symbols that stand for the energies of a face's nodes."""
    import sympy

    return tuple(sympy.Symbol(name, real=True) for name in ascii_lowercase[:size])


@lru_cache(64)
def on_arrays(expression: Any, size: int = 2) -> Callable[..., Any]:
    """Return an expression in `link_symbols` as a function of floats or arrays."""
    return lambdified(link_symbols(size), expression, ["scipy", "numpy"])


def reorderings(items: Sequence[T]) -> list[tuple[T, ...]]:
    """Return the items with the first two swapped, and rotated. These generate every order."""
    first, *rest = items
    swapped = (*rest[:1], first, *rest[1:])
    return [swapped, (*rest, first)][: len(rest)]


def rising_kinds(shape: tuple[int, ...]) -> tuple[Integers, Integers]:
    """Return the rising indices of a symmetric table as columns, and which one each entry has."""
    rising = np.sort(np.indices(shape, dtype=np.int32).reshape(len(shape), -1), axis=0)
    kinds, which = np.unique(np.ravel_multi_index(tuple(rising), shape), return_inverse=True)
    return np.array(np.unravel_index(kinds, shape)), which.reshape(shape)


def symmetric_formula(function: Callable[..., Any], size: int = 2) -> Any:
    """Return `function` in `link_symbols`, or None unless it is a formula and plainly symmetric."""
    expression = formula_of(function, lambda: link_symbols(size))
    if expression is None:
        return None
    symbols = link_symbols(size)
    for order in reorderings(symbols):
        difference = expression - expression.xreplace(dict(zip(symbols, order, strict=True)))
        if difference != 0 and difference.expand() != 0:
            return None
    return expression
