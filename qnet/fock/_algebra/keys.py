"""The identity of a mode, and the order of modes, which is the same in every process."""

import enum
import functools
import inspect
import math
import numbers
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import repeat
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from qnet._core.types import Floats, Scalar


class Family(Hashable, Protocol):
    """What the algebra reads of a `ModeFamily`. It reads `slope` only if `is_linear`."""

    anticommuting: ClassVar[bool]
    is_linear: ClassVar[bool]
    name: str
    levels: int | None
    symmetric: bool

    @property
    def signature(self) -> str: ...
    @property
    def slope(self) -> Fraction: ...
    def subs(self, *substitutions: Any) -> Self: ...
    def _rung(self, occupation: Scalar) -> Scalar: ...
    def ladder_weights(self, occupations: ArrayLike) -> Floats: ...


Families = Mapping[str, Family]
_OWNERS: dict[str, Any] = {}


def distinguished(text: str, owner: Any) -> str:
    """Return `text`, lengthened if it already stands for something unequal to `owner`.

    That happens to two classes of one name, as when a notebook's cell is run again.
    """
    while _OWNERS.setdefault(text, owner) != owner:
        text += "~"
    return f"{text} "


@functools.lru_cache(maxsize=2**12)
def _integer_code(value: int) -> str:
    """Return the sign, length and hex digits. Below 0 the last two are complemented, to sort."""
    digits = f"{abs(value):x}"
    if value >= 0:
        return f"p{chr(ord('0') + len(digits))}{digits}"
    length = chr(0xD000 - len(digits))  # Counted down from just below Unicode's surrogates.
    return f"n{length}{16 ** len(digits) + value:0{len(digits)}x}"


def _code(label: Any) -> str:
    """Return a text that equal labels share, and that sorts numbers and tuples as Python does."""
    if type(label) is int:
        return f"#{_integer_code(label)} "
    if isinstance(label, str):
        return f"${str.__str__(label)!a} "
    if isinstance(label, tuple | list):
        return f"({''.join(map(_code, label))}!"
    if isinstance(label, frozenset | set | dict):
        items = label.items() if isinstance(label, dict) else label
        return f"{{{''.join(sorted(map(_code, items)))}!"
    if "sympy" in sys.modules and isinstance(label, sys.modules["sympy"].Basic):
        return _sympy_code(label)
    if isinstance(label, np.integer | np.bool_):
        return _code(label.item())
    if isinstance(label, numbers.Number):
        return _number_code(label)
    if label is None or isinstance(label, bytes):
        return f"&{label!r} "
    return _object_code(label)


def _sympy_code(label: Any) -> str:
    import sympy

    if label.free_symbols:
        raise ValueError(
            f"the label {label} holds a symbol, so it may or may not equal another label; "
            "use a number, or a name in quotes"
        )
    if isinstance(label, sympy.Tuple):
        return _code(label.args)
    if label.is_Rational or label.is_Float:
        exact = sympy.Rational(label)
        return _number_code(Fraction(int(exact.p), int(exact.q)))
    return _number_code(float(label)) if label.is_Number else f"%{sympy.srepr(label)} "


def _number_code(label: Any) -> str:
    if label != label:
        raise ValueError("a label must not be NaN")
    if label.imag or abs(label) == math.inf:
        return f"&{complex(label) + 0!r} "  # Adding 0 turns −0.0 into 0.0.
    whole, part = divmod(Fraction(*label.real.as_integer_ratio()), 1)
    return f"#{_integer_code(whole)}{f'.{float(part):.17f}={part}' if part else ''} "


@functools.cache  # Equal objects then share a code even if their states differ.
def _object_code(label: Any) -> str:
    if isinstance(label, enum.Enum):
        text = f"*{_code((type(label).__qualname__, label.name))}"
    elif isinstance(label, type) or (inspect.isfunction(label) and "<" not in label.__qualname__):
        text = f"+{_code((label.__module__, label.__qualname__))}"
    elif type(label).__eq__ is object.__eq__:  # type: ignore[comparison-overlap]
        raise TypeError(
            f"the label {label!r:.60} compares by identity, so it has no order that is the same "
            "in every process; use a name or an index for it"
        )
    else:
        text = f"@{_code(label.__reduce_ex__(2)[:3])}"
    return distinguished(text, label)


class ModeKey(str):
    """A mode, as a text that identifies and orders it: by family name, then by labels.

    Being a text, it is hashed and compared at the speed of C, which states and products live on.
    """

    __slots__ = ("family", "fermionic", "labels")
    family: Family
    fermionic: bool
    labels: tuple[Any, ...]

    def __new__(cls, family: Family, labels: tuple[Hashable, ...]) -> Self:
        if family.symmetric:
            labels = tuple(sorted(labels, key=_code))
        key = str.__new__(cls, family.signature + "".join(map(_code, labels)))
        key.family, key.fermionic, key.labels = family, family.anticommuting, labels
        return key

    def __reduce__(self) -> tuple[Any, ...]:
        return ModeKey, (self.family, self.labels)

    @property
    def arguments(self) -> str:
        """The labels as they are printed: in brackets, if there are any."""
        plain = (label.item() if isinstance(label, np.generic) else label for label in self.labels)
        listed = ", ".join(repr(item) if isinstance(item, str) else str(item) for item in plain)
        return listed and f"({listed})"

    def __repr__(self) -> str:
        return self.family.name + self.arguments


class KeyMaker:
    """Makes the very many keys of a large network, and encodes each label only once."""

    def __init__(self) -> None:
        self._code = functools.cache(_code)

    def __call__(self, family: Family, *columns: Sequence[Hashable]) -> list[ModeKey]:
        """Return a key for each row of labels. In a symmetric family's rows they must rise."""
        codes = zip(repeat(family.signature), *[map(self._code, column) for column in columns])
        keys, fermionic = [], family.anticommuting
        for text, labels in zip(map("".join, codes), zip(*columns, strict=True), strict=True):
            key = str.__new__(ModeKey, text)
            key.family, key.fermionic, key.labels = family, fermionic, labels
            keys.append(key)
        return keys


def merge_families(left: Families, right: Families) -> Families:
    """Return the families of both sides, which must agree on what each name means."""
    for name, family in right.items():
        known = left.get(name)
        if known is None:
            left = {**left, name: family}
        elif known is not family and known.signature != family.signature:
            raise ValueError(
                f"the name {name!r} is used for two kinds of mode, {known} and {family}"
            )
    return left


def substituted(
    families: Families, keys: Iterable[ModeKey], values: Any
) -> tuple[Families, dict[ModeKey, ModeKey]]:
    """Return the families with values for the symbols in φ, and what becomes of their modes."""
    new = {name: family.subs(values) for name, family in families.items()}
    moving = (key for key in keys if new[key.family.name] is not families[key.family.name])
    return new, {key: ModeKey(new[key.family.name], key.labels) for key in moving}


def families_of(keys: Iterable[ModeKey], known: Families) -> Families:
    """Return the `known` families together with those of these modes."""
    for family in {id(key.family): key.family for key in keys}.values():
        known = merge_families(known, {family.name: family})
    return known
