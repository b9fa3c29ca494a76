"""Mode families. A user's ladder is kept as its formula, or else as its values."""

import contextlib
import hashlib
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from qnet._core.types import Floats, Scalar
from qnet.fock.families import Boson, Fermion, FlavoredOscillator, ModeFamily
from qnet.fock.oscillator import FIRST_RUNGS, Oscillator
from qnet.storage.expressions import storable
from qnet.storage.forms import Formula, Number
from qnet.storage.kind import Fields, Kind, Usage, require
from qnet.storage.registry import own_class

_MOST_EXACT = 1024  # values of a ladder without a formula; further up, ln φ is kept in floats
_MOST_BITS = 10_000  # of such a value


def _check_class(family: ModeFamily, usage: Usage) -> None:
    """Refuse a user's subclass, whose modes would come back as other modes, except in a history."""
    if type(family) is not own_class(family):
        advice = "a file cannot hold your subclass, so make it with qnet.Oscillator(name, ladder)"
        if id(family) not in usage.histories:
            raise TypeError(f"cannot save the family {family}: {advice}")
        usage.losses.append(
            f"the history will load with the same weights, but with another family than {family}: "
            + advice
        )


def _is_listed(family: ModeFamily) -> bool:
    return isinstance(family, Oscillator) and family._is_as_given and family._function is None


def _listed_parts(family: Oscillator, usage: Usage) -> Fields:
    _check_class(family, usage)
    return {"ladder": list(family._head)}


def _first_values(family: ModeFamily, count: int) -> list[Scalar]:
    values = []
    # The function need not have a value beyond the occupations that were used.
    with contextlib.suppress(ArithmeticError, LookupError, ValueError):
        for occupation in range(count):
            weight = family._rung(occupation)
            exact = isinstance(weight, int | Fraction) and occupation >= FIRST_RUNGS
            if exact and max(weight.as_integer_ratio()).bit_length() > _MOST_BITS:
                break
            values.append(weight)
            if not weight:
                break
    return values


def _ladder_parts(family: ModeFamily, usage: Usage) -> Fields:
    _check_class(family, usage)
    used, expression = max(usage.occupations[id(family)], default=0) + 1, storable(family._formula)
    logs = np.empty(0)
    if expression is not None:
        count = FIRST_RUNGS
    elif family.free_symbols:
        count = max(FIRST_RUNGS, used)
    else:
        count, logs = _MOST_EXACT, family.log_ladder(used)
    values = _first_values(family, count)
    if isinstance(family, Oscillator) and family._is_as_given:
        fingerprint = family._fingerprint
    else:
        fingerprint = hashlib.sha256(repr(values).encode() + logs.tobytes()).hexdigest()
    return {"values": values, "expression": expression, "logs": logs, "fingerprint": fingerprint}


def _with_ladder(
    values: list[Scalar], expression: Any, logs: Floats, fingerprint: str, **options: Any
) -> Oscillator:
    from qnet.storage.recorded import RecordedLadder

    require((logs < np.inf).all(), "a ladder is not finite")
    family = Oscillator(ladder=RecordedLadder(values, expression, logs), **options)
    if family._function is not None:
        family._set(_fingerprint=fingerprint)
        family._known_logs[0] = logs
    return family


def _linear(name: str, classes: tuple[type, ...], **forms: Any) -> Kind:
    """Return the kind that stores the linear families of these classes as the first of them."""

    def when(family: ModeFamily) -> bool:
        return family.is_linear and family.anticommuting == (classes[0] is Fermion)

    return _kind(name, classes, classes[0], _check_class, _COMMON | forms, when)


_kind = partial(Kind, subclasses=True)
_LINEAR = (Fermion, Boson, FlavoredOscillator, ModeFamily)
_COMMON: Fields = {"name": str, "symmetric": bool}
_LISTED = _COMMON | {"ladder": list[Number]}
_CODED = _COMMON | {"levels": int | None, "values": list[Number], "expression": Formula | None}
_CODED |= {"logs": Floats, "fingerprint": str}
KINDS = [
    _linear("fermion", _LINEAR),
    _linear("boson", (Boson,), levels=int | None),
    _linear("flavored_oscillator", (FlavoredOscillator,), flavor=Number),
    _linear("linear_family", _LINEAR[::-1], slope=Number, levels=int | None),
    _kind("listed_oscillator", Oscillator, Oscillator, _listed_parts, _LISTED, _is_listed),
    _kind("oscillator", (Oscillator, *_LINEAR), _with_ladder, _ladder_parts, _CODED),
]
