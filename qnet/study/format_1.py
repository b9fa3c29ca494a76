"""The digests that stores of format 1 hold, by which their function is recognised."""

import functools
import hashlib
import sys
from collections.abc import Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from qnet._core.user_code import captured, class_body, is_qnets, is_users, references
from qnet.study.fingerprint import is_cached, stand_in

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, type(...), np.dtype)


class _InternalsError(Exception):
    """A digest covered qnet's private fields or module names, which cannot be had again."""


def _is_users(module: str) -> bool:
    """Return whether format 1 took a module for the user's: not if it has no file."""
    listed = module != "__main__" and module in sys.modules
    return is_users(module) and (not listed or bool(vars(sys.modules[module]).get("__file__")))


def _references(function: FunctionType) -> dict[str, Any]:
    return {read.name: read.value for read in references(function, is_own=_is_users)}


def _pickled_state(value: Any) -> Any:
    try:
        reduced: Any = value.__reduce_ex__(4)
    except Exception:
        return None
    if isinstance(reduced, str):
        return reduced
    state = reduced[2] if len(reduced) > 2 else None
    if isinstance(value, functools.partial):  # Its attributes turn from None to {} when looked at.
        state = *reduced[2][:3], reduced[2][3] or None
    if isinstance(state, dict):
        names = (k for k in state if not (str(k).endswith("_cache") or is_cached(value, k)))
        state = {name: state[name] for name in sorted(names, key=str)}
    return reduced[:2], state, [list(each) for each in reduced[3:5] if each is not None]


def _parts(value: Any) -> list[Any]:
    if type(value) in (list, tuple, dict):
        return list(value.items() if type(value) is dict else value)
    if isinstance(value, np.ndarray):
        contents = value.tolist() if value.dtype.hasobject else value.tobytes()
        return [value.dtype, value.shape, contents]
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, FunctionType | type) and not _is_users(value.__module__):
        if is_qnets(value.__module__) and value.__module__ != "qnet.study.observables":
            raise _InternalsError
        made = isinstance(value, FunctionType) and "<locals>" in value.__qualname__
        return [value.__module__, value.__qualname__, captured(value) if made else None]  # type: ignore[arg-type]
    if isinstance(value, FunctionType):
        return [value.__code__, value.__defaults__, value.__kwdefaults__, _references(value)]
    if isinstance(value, type):
        return [value.__bases__, class_body(value)]
    parts = stand_in(value)
    return [type(value), _pickled_state(value)] if parts is None else parts


def _digest(value: Any) -> str | None:
    # Each value is kept beside its digest, so that its id is not used again.
    seen: dict[int, tuple[Any, bytes]] = {}

    def visit(value: Any) -> bytes:
        if type(value) is bytes:
            return hashlib.sha256(value).digest()
        if isinstance(value, _PLAIN):
            return f"{value!r},".encode(errors="backslashreplace")
        if id(value) not in seen:
            seen[id(value)] = value, b"cycle"
            unordered = isinstance(value, set | frozenset)
            parts = sorted(map(visit, value)) if unordered else map(visit, _parts(value))
            name = type(value).__name__.encode()
            seen[id(value)] = value, hashlib.sha256(b"".join([name, *parts])).digest()
        return seen[id(value)][1]

    try:
        return hashlib.sha256(visit(value)).hexdigest()[:32]
    except _InternalsError:
        return None


def digests(measure: Any, named: Mapping[str, Any]) -> dict[str, str | None]:
    """Return the digest of each part, or None for one that holds qnet's objects."""
    uses = {}
    if isinstance(measure, FunctionType) and _is_users(measure.__module__):
        uses = {f"{name!r}, which measure uses,": v for name, v in _references(measure).items()}
        measure = measure.__code__, measure.__defaults__, measure.__kwdefaults__
    return {name: _digest(value) for name, value in {"measure": measure, **uses, **named}.items()}
