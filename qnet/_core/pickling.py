"""Pickling of what users hand in: lambdas, local classes and SciPy distributions."""

import functools
import io
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle
import numpy as np

from qnet._core.value import Value, stored_names


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


def _is_new_style_law(kind: type) -> bool:
    modules = (str(base.__module__) for base in kind.__mro__)
    return hasattr(kind, "reset_cache") and any(name.startswith("scipy.stats") for name in modules)


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Cloudpickle, with a fault of SciPy's mended, and for cached and vectorized functions too."""

    def reducer_override(self, item: Any) -> Any:
        if _is_new_style_law(type(item)):
            # Its caches would make a used law differ from a fresh one. And left to itself,
            # scipy.stats.Normal(mu=…, sigma=…) unpickles as the standard normal.
            fresh: Any = object.__new__(type(item))
            vars(fresh).update({name: vars(item)[name] for name in stored_names(item)})
            fresh.reset_cache()
            return object.__new__, (type(item),), vars(fresh)
        if isinstance(item, functools._lru_cache_wrapper):
            return _cached, (item.__wrapped__, item.cache_parameters())
        if isinstance(item, functools.cached_property):
            return type(item), (item.func,), {"attrname": item.attrname}
        if type(item) is WeakKeyDictionary:  # such as the cache of `functools.singledispatch`
            return WeakKeyDictionary, (dict(item),)
        if isinstance(item, np.vectorize):
            return object.__new__, (type(item),), vars(item) | {"_ufunc": {}}
        return super().reducer_override(item)


class Portable(Value):
    """A value that may hold a user's objects, which plain pickle would refuse or change."""

    def __getstate__(self) -> dict[str, Any]:
        Pickler(file := io.BytesIO()).dump(super().__getstate__())
        return {"pickled": file.getvalue()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(cloudpickle.loads(state["pickled"]))
