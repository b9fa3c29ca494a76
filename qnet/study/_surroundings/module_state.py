"""The variables of the user's modules that a measure reads.

A worker imports those modules afresh, and so would miss a setting such as ``params.J = 5``.
"""

import contextlib
import functools
import importlib
import io
import pickle
import random
import sys
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from qnet._core.pickling import Pickler
from qnet._core.user_code import Read, is_users, reads
from qnet.study.fingerprint import digest_of, walk

# In a worker: the generators inside the variables that it took from the caller.
adopted_generators: list[Any] = []


class Packer(Pickler):
    """Pickles a value into `packed`, with a list of its generators, whose copies all draw alike.

    It lists the user's `code` that it meets too.
    """

    def __init__(self, value: Any) -> None:
        super().__init__(file := io.BytesIO())
        self.generators: list[Any] = []
        self.code: list[Any] = []
        self.dump((value, self.generators))  # The list fills as the value is pickled.
        self.packed = file.getvalue()

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, np.random.Generator | np.random.RandomState | random.Random):
            self.generators.append(item)
        elif isinstance(item, FunctionType | type) and is_users(item.__module__):
            self.code.append(item)
        return super().reducer_override(item)


class Variable(NamedTuple):
    """An attribute of a module, or of a class or function in it, as the caller has it."""

    address: tuple[str, ...]
    digest: str
    packed: bytes

    def differs(self) -> bool:
        """Return whether this process has another value."""
        return digest_of(getattr(_at(self.address[:-1]), self.address[-1], None)) != self.digest


Variables = tuple[Variable, ...]


def _at(address: tuple[str, ...]) -> Any:
    return functools.reduce(getattr, address[1:], importlib.import_module(address[0]))


def _is_imported(module: str) -> bool:
    spec = getattr(sys.modules.get(module), "__spec__", None)
    return module != "__main__" and spec is not None and is_users(module)


def _is_setting(read: Read) -> bool:
    """Return whether a value is one to send, and no method, module or decorated definition."""
    _, value, address = read
    if not address or not _is_imported(address[0]) or isinstance(value, ModuleType):
        return False
    if address[-1].startswith("__") or _at(address) is not value:  # as in a model's frozen copy
        return False
    if len(address) > 2:  # What abc and enum keep in a class begins with an underscore.
        return not (address[-1].startswith("_") or hasattr(type(value), "__get__"))
    return isinstance(value, FunctionType) or getattr(value, "__name__", None) != address[-1]


def variables_read(packed_code: list[Any]) -> Variables:
    """Return the variables of imported modules that packed code, and all that it calls, reads."""
    start, found = list[Read](), dict[tuple[str, ...], Variable]()
    for code in packed_code:
        if _is_imported(code.__module__) and "<" not in code.__qualname__:
            start.append(Read("", code))
        else:  # It cannot be imported, and so was pickled with the variables of its own module.
            start += [r for r in reads(code) if r.address and r.address[0] != code.__module__]
    for read, *_ in walk(start):
        with contextlib.suppress(Exception):  # Each process has its own locks and open files.
            if read.address not in found and _is_setting(read):
                packer = Packer(read.value)
                # A seeded generator is alike in every worker, and is sent so as to be watched.
                seeded = any(not isinstance(g, np.random.RandomState) for g in packer.generators)
                digest = "" if seeded else digest_of(read.value)
                found[read.address] = Variable(read.address, digest, packer.packed)
    return tuple(sorted(found.values()))


def adopt(variables: Variables) -> None:
    """Give this process the caller's values, where its own differ."""
    for variable in variables:
        # Points that need a module or class that is missing here fail, and say so.
        with contextlib.suppress(ImportError, AttributeError):
            if variable.differs():
                value, generators = pickle.loads(variable.packed)
                setattr(_at(variable.address[:-1]), variable.address[-1], value)
                adopted_generators.extend(generators)


@functools.lru_cache(maxsize=1)
def disagreements(variables: Variables) -> list[str]:
    """Return a warning for each variable that has another value here than in the caller."""
    return [
        f"{'.'.join(each.address)} has another value in the worker than in the caller, and the "
        "worker's was used; pass it through the grid"
        for each in variables
        if each.digest and each.address[0] in sys.modules and each.differs()
    ]
