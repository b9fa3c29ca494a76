"""Calling a Python function from a kernel, through Python's C API.

A ctypes callback would cost several times as much as a short function does.
"""

import contextlib
import ctypes
import math
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from numba.types import ExternalFunction, float64, intc, intp, void

from qnet.growth.face_energy import CALL, KernelEnergy

_MOST_NODES = 16
_CALL_FIELDS = [
    ("energies", "f8", (_MOST_NODES,)),
    ("objects", "p", (_MOST_NODES,)),  # the energies as Python floats
    ("objects_at", "p"),  # the address of `objects`
    ("size", "p"),
    ("function", "p"),
    ("short_cut", "p"),
]
_CALL = np.dtype(_CALL_FIELDS, align=True)
_WORD = np.dtype(np.intp).itemsize

_take_lock = ExternalFunction("PyGILState_Ensure", intc())
_release_lock = ExternalFunction("PyGILState_Release", void(intc))
_to_object = ExternalFunction("PyFloat_FromDouble", intp(float64))
_to_float = ExternalFunction("PyFloat_AsDouble", float64(intp))
_call = ExternalFunction("PyObject_Vectorcall", intp(intp, intp, intp, intp))
_let_go = ExternalFunction("Py_DecRef", void(intp))
_failed = ExternalFunction("PyErr_Occurred", intp())
_take_error = ExternalFunction("PyErr_Fetch", void(intp, intp, intp))
_raise_error = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 3)(("PyErr_Restore", ctypes.pythonapi))


def _call_python(address: Any) -> float:
    """Make the _CALL at `address`. An exception is left in its first three `objects`."""

    def value_of(function: int, arguments_at: int, count: int) -> float:
        result = 0 if _failed() else _call(function, arguments_at, count, 0)
        number = _to_float(result) if result else math.nan
        _let_go(result)
        return number

    call, lock = numba.carray(address, 1, _CALL)[0], _take_lock()
    objects, at, size = call.objects, call.objects_at, call.size
    for node in range(size):
        objects[node] = _to_object(call.energies[node])
    value = back = math.nan
    if call.short_cut:
        objects[2] = objects[0]
        value, back = value_of(call.short_cut, at, 2), value_of(call.short_cut, at + _WORD, 2)
    if value - back != 0:
        value = value_of(call.function, at, size)
    for node in range(size):
        _let_go(objects[node])
    if _failed():
        _take_error(at, at + _WORD, at + 2 * _WORD)
        call.size, value = 0, math.nan
    _release_lock(lock)
    return value


try:
    _compiled = numba.cfunc("f8(voidptr)", cache=True)(_call_python)
except RuntimeError:  # No folder is writable.
    _compiled = numba.cfunc("f8(voidptr)")(_call_python)


@contextlib.contextmanager
def calling_python(
    function: Callable[..., float], size: int, short_cut: Callable[..., float] | None = None
) -> Iterator[KernelEnergy]:
    """Put `function` behind a C pointer, and on leaving raise what it raised.

    An exception must not unwind through a kernel, so the kernel sees NaN, and must then stop. A
    link's `short_cut` is tried first, and stands if it is finite and the same both ways round.
    """
    call = np.zeros(1, _CALL)
    call["objects_at"], call["size"] = call["objects"].ctypes.data, size
    call["function"], call["short_cut"] = id(function), 0 if short_cut is None else id(short_cut)
    yield KernelEnergy(CALL, address=_compiled.address, arguments=call["energies"][0])
    if not call["size"][0]:
        _raise_error(*call["objects"][0, :3].tolist())
