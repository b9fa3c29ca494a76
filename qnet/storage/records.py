"""An object as a list of records and a set of arrays. A record refers only to earlier ones."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from qnet._core.value import frozen
from qnet.storage.kind import Usage, require
from qnet.storage.registry import kind_named, kind_of, own_class
from qnet.storage.values import BUILDERS, decode_value, encode_value

Record = dict[str, Any]


def to_records(item: object) -> tuple[list[Record], dict[str, Any]]:
    """Return the records of an object's parts and then of itself, and the arrays by name."""
    records: list[Record] = []
    arrays: dict[str, Any] = {}
    usage = Usage()
    stored: dict[int, tuple[Any, Record]] = {}  # Holding an object keeps its id from being reused.

    def store(part: Any) -> Record:
        if not isinstance(part, np.ndarray):
            kind = kind_of(part)
            fields = kind.fields_of(part, usage)
            data = {name: encode_value(value, refer) for name, value in fields.items()}
            records.append({"kind": kind.name, "fields": data})
            return {"record": len(records) - 1}
        if part.dtype.hasobject:
            return {"objects": encode_value([list(part.shape), part.ravel().tolist()])}
        arrays[name := f"array_{len(arrays)}"] = part
        return {"array": name}

    def refer(part: Any) -> Record | None:
        if id(part) not in stored:
            if type(part) is tuple or not (isinstance(part, np.ndarray) or own_class(part)):
                return None
            stored[id(part)] = part, store(part)
        return stored[id(part)][1]

    refer(item)
    for loss in usage.losses:
        warnings.warn(loss, UserWarning, stacklevel=3)
    return records, arrays


def from_records(records: list[Record], arrays: Mapping[str, Any]) -> Any:
    """Invert `to_records`."""
    built: dict[int, Any] = {}
    read: dict[str, Any] = {}

    def array(name: str) -> Any:
        if name not in read:
            require(isinstance(stored := arrays[name], np.ndarray), f"{name!r:.40} is no array")
            read[name] = frozen(np.asarray(stored, order="C"))
        return read[name]

    builders: dict[str, Any] = {
        **BUILDERS,
        "record": built.__getitem__,
        "array": array,
        "objects": lambda pair: np.fromiter(pair[1], object).reshape(pair[0]),
    }
    for index, record in enumerate(records):
        kind = kind_named(record["kind"])
        fields = {name: decode_value(data, builders) for name, data in record["fields"].items()}
        built[index] = kind.rebuild(fields)
    return built[len(records) - 1]
