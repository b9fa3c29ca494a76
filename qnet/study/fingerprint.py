"""Digests of a function's code and data, by which a store notices that they were edited.

Computing a stored point again shows any edit that reaches that point. The digests are for the
edits that reach only others: a branch for large n, a row of a table, a named value of the grid.
"""

import functools
import marshal
import os
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
from joblib.hashing import NumpyHasher

from qnet._core.user_code import Read, class_body, is_qnets, is_users, reads
from qnet._core.value import Value

_SCALARS = {type(None), bool, int, float, str, bytes}
_CONTAINERS = {tuple, list, dict}
_MOST_ENTRIES = 100


def is_cached(item: Any, name: Any) -> bool:
    """Return whether an attribute is a cached property, and so changes with mere use."""
    return isinstance(getattr(type(item), str(name), None), functools.cached_property)


def stand_in(item: Any) -> list[Any] | None:
    """Return what to hash for an item that pickle refuses, or writes anew in each process."""
    if isinstance(item, CodeType):  # What it does, without its comments, layout and place.
        flags = item.co_argcount, item.co_kwonlyargcount, item.co_varnames, item.co_exceptiontable
        return [item.co_code, item.co_consts, item.co_names, flags]
    if isinstance(item, property):
        return [item.fget]
    if isinstance(item, np.random.RandomState):  # SciPy's laws carry NumPy's global generator.
        return []
    return [item.__wrapped__] if callable(item) and hasattr(item, "__wrapped__") else None


def _library(code: Any) -> str | None:
    """Return the module of a library's code. The user's code may move, so it has none."""
    module = code.__name__ if isinstance(code, ModuleType) else code.__module__
    return None if is_users(module) else str(module)


def _is_flat(item: Any) -> bool:
    """Return whether an item is a plain number or text, or a plain container of only those."""
    if type(item) not in _CONTAINERS:
        return type(item) in _SCALARS
    return _SCALARS.issuperset(map(type, (*item, *item.values()) if type(item) is dict else item))


class _Hasher(NumpyHasher):  # type: ignore[misc]
    """joblib's hash of data, in which code stands by its name. `named` lists that code."""

    def __init__(self) -> None:
        super().__init__("sha256")
        self.named: list[Any] = []

    def save(self, item: Any) -> None:
        try:
            if _is_flat(item):  # Far quicker. Marshal's version 2 writes equal values alike.
                self.write(marshal.dumps(item, 2))
                return
            if isinstance(item, dict):  # joblib sorts the items, but their order can matter.
                self.save(tuple(item))
            super().save(item)
        except Exception:  # An open file or a lock, say: only its type is known.
            super().save(type(item))

    def memoize(self, item: Any) -> None:
        # Whether two equal tuples are one object is an accident of the compiler.
        if type(item) is not tuple:
            super().memoize(item)

    def reducer_override(self, item: Any) -> Any:
        if item is object:
            return NotImplemented
        if isinstance(item, FunctionType | type | ModuleType):
            self.named.append(item)
            return object, (), [_library(item), item.__name__]
        if isinstance(item, Value):
            # The fingerprint of a frozen function holds only within one process.
            state = Value.__getstate__(item) | {"fingerprint": None, "_fingerprint": None}
            return type(item), (), state
        if isinstance(item, frozenset | MappingProxyType):
            return object, (), [set(item) if isinstance(item, frozenset) else dict(item)]
        parts = [item.__func__] if isinstance(item, classmethod) else stand_in(item)
        if parts is not None or item is os.environ:
            return object, (), parts
        reduced: Any = item.__reduce_ex__(self.proto) if hasattr(item, "__dict__") else ()
        if len(reduced) < 3 or not isinstance(reduced[2], dict):
            return reduced or NotImplemented
        caches = () if is_users(type(item).__module__) else ("_cache", "_cache__")
        names = (k for k in reduced[2] if not (is_cached(item, k) or str(k).endswith(caches)))
        state = {name: reduced[2][name] for name in sorted(names, key=str)}
        return *reduced[:2], state, *reduced[3:]


def _parts(code: Any, title: str) -> list[Read]:
    """Return the definition of code and what it reads, named in the words that a refusal uses."""
    # A library's code counts by its name, unless a factory makes many of one name.
    if isinstance(code, ModuleType) or (_library(code) and "<locals>" not in code.__qualname__):
        return []
    if isinstance(code, type):
        definition: Any = code.__bases__, sorted(class_body(code))
    else:
        body = None if _library(code) else code.__code__
        definition = body, code.__defaults__, code.__kwdefaults__
    uses = [read._replace(name=f"{read.name!r}, which {title} uses,") for read in reads(code)]
    return [Read(title, definition), *uses]


def walk(start: list[Read], root: str = "") -> Iterator[tuple[Read, str, list[Any]]]:
    """Yield these values and all that the code in them reads, each with its digest and code."""
    pending, met, digests = list(start), {}, {}
    for read in pending:  # The list grows, as code is met.
        hasher = _Hasher()
        if id(read.value) not in digests:
            digests[id(read.value)] = hasher.hash(read.value)
        yield read, digests[id(read.value)], hasher.named
        for code in hasher.named:
            if id(code) not in met:
                met[id(code)] = code
                pending += _parts(code, f"{code.__name__!r} in {root}")


def digest_of(value: Any) -> str:
    """Return a digest, the same in every process, of a value with the code that it holds."""
    data = (hasher := _Hasher()).hash(value)
    functions = [code for code in hasher.named if isinstance(code, FunctionType)]
    own = [part.value for code in functions for part in _parts(code, "") if not part.address]
    return str(_Hasher().hash([data, own]))


def _entries(part: Read) -> list[Read]:
    """Return the settings in a small dict or an object of the user's, each on its own.

    They then still count where the measure writes to another entry, such as a counter.
    """
    item = part.value.__self__ if isinstance(part.value, MethodType) else part.value
    if is_users(type(item).__module__) and not isinstance(item, type):
        item = {k: v for k, v in getattr(item, "__dict__", {}).items() if not is_cached(item, k)}
    if type(item) is not dict or len(item) > _MOST_ENTRIES:
        return []
    return [Read(f"{k!r} of {part.name}", v) for k, v in item.items() if type(k) is str]


class Fingerprint:
    """The digests of a measure and of the grid's named values.

    Attributes
    ----------
    digests : dict
        One for each function, class and variable that they reach. A library's code counts by name.
    uses_qnet : bool
        Whether anything that they reach is qnet's.
    """

    def __init__(self, measure: Any, named: Mapping[str, Any]) -> None:
        self.digests: dict[str, str] = {}
        self.uses_qnet = False
        for root, value in {"measure": measure, **named}.items():
            own = isinstance(value, FunctionType) and not _library(value)  # It may be renamed.
            start = _parts(value, root) if own else [Read(root, value)]
            start += [entry for part in start for entry in _entries(part)]
            for (name, *_), digest, code in walk(start, root):
                # Parts may share a name, as lambdas do.
                self.digests[name] = self.digests.get(name, "") + digest[:32]
                self.uses_qnet |= any(is_qnets(_library(each)) for each in code)
