"""The decorators that compile kernels with Numba."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F, **options: Any) -> F:
    """Compile on first call, release the GIL, and cache on disk where a folder is writable.

    Division by zero follows IEEE rules. Numba's cache does not see an edit to a callee in another
    file, so after editing a shared helper, delete the `__pycache__` folders.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if not numba.config.DISABLE_JIT:
        with contextlib.suppress(RuntimeError):
            compiled.enable_caching()
    return cast(F, compiled)


def bare_kernel(function: F) -> F:
    """Compile a kernel that allocates nothing, and so need count no references to its arrays."""
    return kernel(function, _nrt=False, no_cfunc_wrapper=True)


def helper(function: F) -> F:
    """Compile like `inline`, but keep one copy, which is quicker to compile for a long function."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(error_model="numpy", **options)(function))


def inline(function: F, *, nan_free: bool = False, any_order: bool = False) -> F:
    """Compile a helper that only kernels call and that allocates nothing.

    It counts no references to its arrays, which would cost more than a small helper's own work.
    `nan_free` promises that no value is NaN, which makes a minimum a single instruction.
    `any_order` promises that too, and lets sums be rounded in any order, so that they vectorise.
    """
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    fastmath = {"nnan", "nsz", "reassoc", "contract"} if any_order else nan_free and {"nnan"}
    decorate = numba.njit(forceinline=True, error_model="numpy", fastmath=fastmath, **options)
    return cast(F, decorate(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, when a kernel is not in the cache."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("qnet.") and not self.announced:
            self.announced = True
            print("qnet: compiling for this machine; later runs skip this", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
