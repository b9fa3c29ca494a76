"""What a point returns, and how the points become a dataset."""

import itertools
import math
import numbers
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnet._core.memory import check_memory
from qnet.study.grid import REPLICA, Label, Point, coordinate

if TYPE_CHECKING:
    import xarray

FAILED = "failed"
_LISTED = 5


class ScanWarning(RuntimeWarning):
    """Some points of a scan failed or gave warnings. The scan's result is its ``data``."""

    data: "xarray.Dataset"


class Quantity(NamedTuple):
    """One value that a point returned, with the names and any coordinates of its own axes."""

    array: NDArray[Any]
    dims: tuple[str, ...]
    coords: dict[str, NDArray[Any]]

    @property
    def is_text(self) -> bool:
        """Whether it holds text, and not numbers."""
        return self.array.dtype.kind == "U"

    def labels(self) -> Iterator[tuple[str, NDArray[Any]]]:
        """Yield each axis with its coordinates, which by default count from 0."""
        for dim, size in zip(self.dims, self.array.shape, strict=True):
            yield dim, self.coords.get(dim, np.arange(size))


class Outcome(NamedTuple):
    """What came of a point: its values, its warnings and its inputs' digests, or its error."""

    values: dict[str, Quantity]
    warnings: Sequence[str] = ()
    error: str | None = None
    traceback: str = ""
    seconds: float = 0
    inputs: Mapping[str, str] = {}


_Found = dict[Point, Quantity]  # One named value, at each point that returned it.
_Axes = dict[str, NDArray[Any]]


def _array(name: str, value: Any) -> NDArray[Any]:
    array = np.ma.filled(value.astype(float), np.nan) if np.ma.isMA(value) else np.array(value)
    if array.dtype.kind == "O":
        items = array.ravel().tolist()
        if all(isinstance(item, str) for item in items):
            return array.astype(str)
        if all(i is None or isinstance(i, numbers.Real) or hasattr(i, "evalf") for i in items):
            return array.astype(float)
    if array.dtype.kind not in "biufcU":
        raise TypeError(f"{name!r} must be a number, text or an array of them, not {value!r:.60}")
    return array


def _with_index(name: str, value: Any) -> Any:
    """Return a pandas object as a DataArray, so that it is aligned by index and not by position."""
    if not hasattr(value, "to_xarray"):
        return value
    import xarray

    axes = [(axis.name or f"{name}_{i}", axis.to_numpy()) for i, axis in enumerate(value.axes)]
    return xarray.DataArray(value.to_numpy(), [(str(dim), labels) for dim, labels in axes])


def as_quantities(result: Any, parameters: Collection[str]) -> dict[str, Quantity]:
    """Return what a measure returned as arrays. Anything but a mapping is called "value"."""
    if result is None:
        raise TypeError("measure returned None, not a dict of values")
    quantities = {}
    for name, value in (result if isinstance(result, Mapping) else {"value": result}).items():
        if not isinstance(name, str):
            raise TypeError(f"measure must name its values with text, not {name!r:.60}")
        value = _with_index(name, value)
        array = _array(name, value)
        dims = tuple(getattr(value, "dims", [f"{name}_{axis}" for axis in range(array.ndim)]))
        labelled = getattr(value, "coords", ())
        coords = {dim: _array(dim, value[dim]) for dim in dims if dim in labelled}
        for taken in {name, *dims} & {*parameters, REPLICA, FAILED}:
            raise ValueError(f"measure returned {taken!r}, a name that the scan itself uses")
        for dim, labels in coords.items():
            if len(np.unique(labels)) < len(labels):
                raise ValueError(f"the coordinate {dim!r} of {name!r} holds a value twice")
        quantities[name] = Quantity(array, dims, coords)
    return quantities


def _inner_axes(quantities: Iterable[Quantity]) -> _Axes:
    """Return for each axis of the values its labels: their union, if the points differ."""
    found: dict[str, dict[Any, NDArray[Any]]] = defaultdict(dict)
    for dim, labels in itertools.chain.from_iterable(map(Quantity.labels, quantities)):
        found[dim][labels.dtype, labels.tobytes()] = labels
    distinct = ((dim, list(each.values())) for dim, each in found.items())
    return {dim: np.unique(np.concatenate(seen)) if seen[1:] else seen[0] for dim, seen in distinct}


def _variable(name: str, found: _Found, shape: tuple[int, ...], inner: _Axes) -> NDArray[Any]:
    """Return one value over all points, with NaN, or "" for text, wherever it is missing."""
    dims = next(iter(found.values())).dims
    shape = (*shape, *(len(inner[dim]) for dim in dims))
    dtype = np.result_type(*{quantity.array.dtype for quantity in found.values()})
    check_memory(f"{name!r}, of shape {shape},", math.prod(shape) * 8)
    if dtype.kind == "U" or sum(each.array.size for each in found.values()) == math.prod(shape):
        array = np.zeros(shape, dtype)
    else:
        array = np.full(shape, np.nan, np.result_type(dtype, float))
    orders = {dim: np.argsort(inner[dim]) for dim in dims}

    def places(dim: str, labels: NDArray[Any]) -> Any:
        return orders[dim][inner[dim].searchsorted(labels, sorter=orders[dim])]

    for point, quantity in found.items():
        within = np.ix_(*itertools.starmap(places, quantity.labels())) if dims else ()
        array[*point.indices, point.replica, *within] = quantity.array
    return array


def _misfits(name: str, found: _Found) -> dict[Point, str]:
    """Return an error for each point where a value has other axes or another kind than at most."""
    forms = [(each.is_text, each.dims) for each in found.values()]
    [((text, dims), _)] = Counter(forms).most_common(1)
    kind = "text" if text else "numbers"
    error = f"{name!r} is not {kind} with the axes {dims}, as at the other points"
    return {point: error for point, form in zip(found, forms, strict=True) if form != (text, dims)}


def _by_name(outcomes: Mapping[Point, Outcome]) -> dict[str, _Found]:
    found: dict[str, _Found] = defaultdict(dict)
    for point in sorted(outcomes):
        for name, quantity in outcomes[point].values.items():
            found[name][point] = quantity
    return found


def assemble(
    axes: Mapping[str, list[Label]], replicas: int, outcomes: dict[Point, Outcome]
) -> "xarray.Dataset":
    """Return the outcomes as a dataset. Those that do not fit into it are turned into failures."""
    import xarray

    by_name = _by_name(outcomes)
    if errors := {p: e for name in by_name for p, e in _misfits(name, by_name[name]).items()}:
        outcomes |= {point: Outcome({}, error=error) for point, error in errors.items()}
        by_name = _by_name(outcomes)
    outer = {name: coordinate(labels) for name, labels in axes.items()}
    outer[REPLICA] = np.arange(replicas)
    shape = tuple(map(len, outer.values()))
    inner = _inner_axes(each for found in by_name.values() for each in found.values() if each.dims)
    variables = {
        name: ([*outer, *next(iter(found.values())).dims], _variable(name, found, shape, inner))
        for name, found in by_name.items()
    }
    if failed := [(*p.indices, p.replica) for p in outcomes if outcomes[p].error is not None]:
        marks = np.zeros(shape, bool)
        marks[*np.transpose(failed)] = True
        variables[FAILED] = list(outer), marks
    return xarray.Dataset(variables, outer | inner)


def listing(entries: list[str]) -> str:
    """Return the first few entries, one on each line."""
    more = len(entries) - _LISTED
    return "\n".join(entries[:_LISTED] + [f"and {more} more"] * (more > 0))


def warn_of(data: "xarray.Dataset", told: list[str], remarks: list[str], stacklevel: int) -> None:
    """Keep the points' warnings with their data, and give them and the remarks as one warning."""
    if told:
        data.attrs["warnings"] = "\n".join(sorted(told))
        remarks = [*remarks, f"measure gave warnings:\n{listing(told)}"]
    if remarks:
        warning = ScanWarning("\n".join(remarks))
        warning.data = data
        warnings.warn(warning, stacklevel=stacklevel + 1)
