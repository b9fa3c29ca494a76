"""Private copies of a user's functions and objects, which no later edit of theirs can reach.

`copy.deepcopy` shares every function, class and module, and cloudpickle those that can be
imported. Here only what belongs to an installed library, or cannot be copied, is shared.
"""

import abc
import builtins
import hashlib
import io
import pickle
from inspect import isgetsetdescriptor, ismemberdescriptor
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from qnet._core.pickling import Pickler
from qnet._core.user_code import captured, class_body, globals_read, is_users

_PLAIN = {int, float, complex, bool, str, bytes, tuple, list, dict, set, frozenset, type(None)}
_PROTOCOL = 4  # The next one lends an array's memory.
_MADE_IN_PYTHON = 1 << 9  # the flag of a heap type


class Frozen(NamedTuple):
    """A private copy, and a digest of its code and data that differs where they do."""

    copy: Any
    fingerprint: str


def freeze(item: Any) -> Frozen:
    """Copy `item` with all that it reads: closures, globals, classes and the user's modules."""
    copier = _Copier(file := io.BytesIO())
    copier.dump(item)
    digest = hashlib.sha256(file.getvalue() + repr(copier.signatures).encode())

    class Loader(pickle.Unpickler):
        def persistent_load(self, position: int) -> Any:
            return copier.shared[position]

    file.seek(0)
    return Frozen(Loader(file).load(), digest.hexdigest())


def _signature(constant: Any) -> Any:
    """Return what code does, without its name and its place in a file."""
    if isinstance(constant, CodeType):
        return constant.co_code, constant.co_names, list(map(_signature, constant.co_consts))
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


class _Blueprint(NamedTuple):
    """Makes the empty copy of a function, which may then be filled with references to itself."""

    original: Any  # a function

    def __call__(self) -> FunctionType:
        source = self.original
        cells = tuple(CellType() for _ in source.__closure__ or ())
        # Globals that the code does not name are still there for `eval`.
        copy = FunctionType(source.__code__, dict(source.__globals__), source.__name__, None, cells)
        copy.__module__, copy.__qualname__ = source.__module__, source.__qualname__
        return copy


def _fill_function(function: FunctionType, state: tuple[Any, ...]) -> None:
    named, cells, function.__defaults__, function.__kwdefaults__, function.__dict__ = state
    function.__globals__.update(named)
    for position, content in cells.items():
        function.__closure__[position].cell_contents = content  # type: ignore[index]


def _set_attributes(item: Any, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(item, name, value)


def _comes_with_class(name: str, value: Any) -> bool:
    """Return whether an attribute is one that making the class anew will make too."""
    return name == "_abc_impl" or isgetsetdescriptor(value) or ismemberdescriptor(value)


class _Copier(Pickler):
    """Pickles the user's things by value, and lists the rest in `shared`."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, _PROTOCOL)
        self.shared: list[Any] = []
        self.signatures: list[Any] = []

    def persistent_id(self, item: Any) -> int | None:
        if type(item) in _PLAIN or (signature := self._shared_as(item)) is None:
            return None
        self.shared.append(item)
        self.signatures.append(signature)
        return len(self.shared) - 1

    def _shared_as(self, item: Any) -> Any:
        """Return what stands for `item` in the fingerprint if it is shared, and otherwise None."""
        if isinstance(item, _Blueprint):
            return _signature(item.original.__code__)
        if isinstance(item, np.random.RandomState | np.random.Generator):
            return "random numbers"  # Each of SciPy's distributions holds one.
        if isinstance(item, np.ufunc):
            return id(item) if "vectorized" in item.__name__ else item.__name__
        if isinstance(item, ModuleType):
            return None if is_users(item.__name__) else item.__name__
        if isinstance(item, FunctionType | type):
            module, name = item.__module__, item.__qualname__
            # A class that `exec` defined claims to be built in.
            stray = module == "builtins" and not hasattr(builtins, name)
            compiled = isinstance(item, type) and not item.__flags__ & _MADE_IN_PYTHON
            if compiled or not (is_users(module) or "<locals>" in name or stray):
                return module, name
            return None if type(item) in (FunctionType, type, abc.ABCMeta) else id(item)
        if type(item) in self.dispatch_table and not isinstance(item, io.IOBase):
            return None
        try:
            item.__reduce_ex__(_PROTOCOL)
        except (TypeError, ValueError, RuntimeError, pickle.PicklingError):
            return id(item)  # such as a lock, a connection or an open file
        return None

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, FunctionType):
            named, position = globals_read(item), item.__code__.co_freevars.index
            cells = {position(name): value for name, value in captured(item).items()}
            state = named, cells, item.__defaults__, item.__kwdefaults__, item.__dict__
            return _Blueprint(item), (), state, None, None, _fill_function
        if isinstance(item, ModuleType):
            public = {name: value for name, value in vars(item).items() if name[:2] != "__"}
            return SimpleNamespace, (), public
        if isinstance(item, type):
            attributes = {n: v for n, v in class_body(item).items() if not _comes_with_class(n, v)}
            slots = {name: attributes[name] for name in attributes.keys() & {"__slots__"}}
            arguments = item.__name__, item.__bases__, slots
            return type(item), arguments, attributes, None, None, _set_attributes
        return super().reducer_override(item)
