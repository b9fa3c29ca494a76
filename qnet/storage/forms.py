"""What a stored field may hold. A *form* is a type annotation, which is checked on loading."""

import numbers
from collections.abc import Callable, Sequence
from operator import call
from types import GenericAlias, UnionType
from typing import Annotated, Any, TypeAlias, Union, get_args, get_origin, get_type_hints

import numpy as np

from qnet._core.scalars import is_symbolic
from qnet._core.types import Floats, Integers

Test: TypeAlias = Callable[[Any], bool]


def _array(ndim: int, *dtypes: type) -> Test:
    return lambda x: isinstance(x, np.ndarray) and x.ndim == ndim and x.dtype in dtypes


# A number or an expression is above all no text, which SymPy would parse.
Number: TypeAlias = Annotated[Any, lambda x: isinstance(x, numbers.Number) or is_symbolic(x)]
Formula: TypeAlias = Annotated[Any, is_symbolic]
Numbers: TypeAlias = Annotated[Any, _array(1, np.float64, np.complex128)] | list[Number]
Int32s: TypeAlias = Annotated[Integers, _array(1, np.int32)]
Int64s: TypeAlias = Annotated[Integers, _array(1, np.int64)]
FloatRows: TypeAlias = Annotated[Floats, _array(2, np.float64)]
Int32Rows: TypeAlias = Annotated[Integers, _array(2, np.int32)]
Int64Rows: TypeAlias = Annotated[Integers, _array(2, np.int64)]
_PLAIN: dict[Any, Test] = {
    float: lambda x: isinstance(x, (int, float)),
    Floats: _array(1, np.float64),
    Integers: _array(1, np.int32, np.int64),
}


def tester(form: Any) -> Any:
    """Return the `Test` of whether a value has a form. `Floats` and `Integers` are vectors."""
    origin, parts = get_origin(form), get_args(form)
    if origin is None or form in _PLAIN:
        return _PLAIN.get(form, lambda x: isinstance(x, form))
    if origin is Annotated:
        return parts[1]
    tests, rows = list(map(tester, parts)), list | tuple
    if origin in (Union, UnionType):
        return lambda x: any(test(x) for test in tests)
    if origin is dict:
        items = tester(GenericAlias(tuple, parts))
        return lambda x: isinstance(x, dict) and all(map(items, x.items()))
    if origin is tuple and ... not in parts:
        return lambda x: isinstance(x, rows) and len(x) == len(tests) and all(map(call, tests, x))
    return lambda x: isinstance(x, (list, tuple, set, frozenset)) and all(map(tests[0], x))


def annotated(item: Callable[..., Any]) -> dict[str, Any]:
    """Return by name the forms of a function's parameters, or of a class's `_fields`."""
    forms = get_type_hints(item, include_extras=True)
    names = getattr(item, "_fields", forms)
    return {name.lstrip("_"): forms[name] for name in names if name != "return"}


def packed(values: Sequence[Any]) -> Numbers:
    """Return floats as an array, which is far quicker than JSON, and other numbers as a list."""
    floats = len(values) > 0 and set(map(type, values)) <= {float, np.float64}
    return np.array(values) if floats else list(values)


def unpacked(values: Numbers) -> list[Any]:
    """Invert `packed`."""
    return values.tolist() if isinstance(values, np.ndarray) else list(values)
