"""Which code is the user's own, and what one of their functions or classes reads."""

import contextlib
import dis
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

_LIBRARIES = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    f"{Path(__file__).parent.parent}{os.sep}",
)
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
# What Python itself puts into a class.
_BOOKKEEPING = {"__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__"}


class Read(NamedTuple):
    """A value under the name by which code reads it. `address` is its module and attributes."""

    name: str
    value: Any
    address: tuple[str, ...] = ()


def in_library(path: str) -> bool:
    """Return whether a path lies in the folders of Python, of its packages or of qnet."""
    return path.startswith(_LIBRARIES) or not _PACKAGE_FOLDERS.isdisjoint(path.split(os.sep))  # noqa: PTH206


def is_users(module: str | None) -> bool:
    """Return whether a module is the user's own, and not a library's or qnet's."""
    package = str(module).partition(".")[0]
    for name in (str(module), package) if package != "__main__" else ():
        scope = getattr(sys.modules.get(name), "__dict__", {})
        if place := scope.get("__file__") or next(iter(scope.get("__path__") or ()), None):
            return not in_library(str(place))
    return package not in sys.stdlib_module_names


def is_qnets(module: str | None) -> bool:
    """Return whether a module is part of qnet."""
    return str(module).partition(".")[0] == "qnet"


def class_body(kind: type) -> dict[str, Any]:
    """Return what a class defines."""
    return {name: item for name, item in vars(kind).items() if name not in _BOOKKEEPING}


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _operands(function: FunctionType, *operations: str) -> list[str]:
    steps = (step for code in _nested(function.__code__) for step in dis.get_instructions(code))
    return sorted({step.argval for step in steps if step.opname in operations})


def globals_read(function: FunctionType) -> dict[str, Any]:
    """Return by name the global variables that a function reads."""
    names, scope = _operands(function, "LOAD_GLOBAL", "LOAD_NAME"), function.__globals__
    return {name: scope[name] for name in names if name in scope}


def captured(function: FunctionType) -> dict[str, Any]:
    """Return by name the variables that a function takes from the functions around it."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # It is not yet assigned.
            found[name] = cell.cell_contents
    return found


def imported(function: FunctionType) -> list[Read]:
    """Return the modules, the user's and qnet's, that a function's own body imports."""
    found = []
    for name in _operands(function, "IMPORT_NAME"):
        with contextlib.suppress(Exception, SystemExit):  # A point that gets here will report it.
            spec: Any = importlib.util.find_spec(package := name.partition(".")[0])
            if is_qnets(name) or not in_library(spec.origin or spec.submodule_search_locations[0]):
                found += [Read(each, importlib.import_module(each)) for each in (name, package)]
    return found


def references(
    function: FunctionType, *more: Read, is_own: Callable[[str], bool] = is_users
) -> list[Read]:
    """Return the variables that a function reads, also within the user's modules among them."""
    home = function.__globals__.get("__name__", "")
    found = [Read(name, value, (home, name)) for name, value in globals_read(function).items()]
    found += [*(Read(name, value) for name, value in captured(function).items()), *more]
    attributes = {name for code in _nested(function.__code__) for name in code.co_names}
    modules = [read for read in found if isinstance(read.value, ModuleType)]
    for prefix, module, _ in modules:  # The list grows, to reach package.module.function.
        for name in sorted(attributes & vars(module).keys()) if is_own(module.__name__) else ():
            value = vars(module)[name]
            found.append(Read(f"{prefix}.{name}", value, (module.__name__, name)))
            if isinstance(value, ModuleType) and all(value is not seen.value for seen in modules):
                modules.append(found[-1])
    return found


def reads(code: FunctionType | type) -> list[Read]:
    """Return all the values that a function or a class holds or reads."""
    home = code.__module__, *code.__qualname__.split(".")
    held = class_body(code) if isinstance(code, type) else vars(code)
    found = [Read(name, value, (*home, name)) for name, value in held.items()]
    if isinstance(code, type):
        return found
    if is_users(code.__module__):
        return found + references(code, *imported(code))
    return [Read(name, value) for name, value in captured(code).items()]
