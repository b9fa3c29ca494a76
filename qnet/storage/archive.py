"""The saved file: NumPy arrays in a zip archive, with a JSON header and no pickle."""

import contextlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, overload

import numpy as np

from qnet._core.atomic import atomic_path
from qnet._core.checks import check_type
from qnet._core.memory import check_memory, no_collection
from qnet._core.types import PathLike
from qnet._version import __version__
from qnet.graph.convert import as_graph
from qnet.storage.records import from_records, to_records
from qnet.storage.registry import own_class
from qnet.storage.values import decode_value, encode_value
from qnet.storage.version_1 import read_version_1

T = TypeVar("T")
FORMAT_VERSION = 2
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, AttributeError, RuntimeError)


def save(item: object, path: PathLike, *, metadata: Mapping[str, Any] | None = None) -> None:
    """Write a model, operator, state, ensemble, graph or result to a file, whole or not at all.

    Parameters
    ----------
    item : object
        An object of qnet's, or anything that stands for a graph, which loads as a `Graph`.
    path : str or path
        By custom it ends in ``.npz``.
    metadata : dict, optional
        Anything else worth keeping, such as the parameters and seed of a graph. `saved_metadata`
        reads it back.

    Raises
    ------
    TypeError
        If `item` depends on code of yours that no data can replace. The message says which.

    Examples
    --------
    >>> import tempfile, qnet
    >>> c = qnet.Fermion("c")
    >>> hop = c(0).dag() * c(1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     qnet.save(hop, f"{folder}/hop.npz", metadata={"note": "first try"})
    ...     qnet.load(f"{folder}/hop.npz") == hop
    True
    """
    if isinstance(item, str | os.PathLike):
        raise TypeError("item must be what is to be saved, and the path comes second")
    header: dict[str, Any] = {"format": "qnet", "version": FORMAT_VERSION, "qnet": __version__}
    header["metadata"] = encode_value(dict(check_type("metadata", metadata or {}, Mapping)))  # type: ignore[type-abstract]
    if own_class(item) is None:
        try:
            item = as_graph(item)  # type: ignore[arg-type]
        except (TypeError, ValueError) as error:
            raise type(error)(f"item is no object of qnet's, nor a graph: {error}") from None
    with no_collection():
        records, arrays = to_records(item)
    header |= {name: encode_value(getattr(item, name, None)) for name in ("n", "seed")}
    header |= {"kind": records[-1]["kind"], "records": records}
    text = json.dumps(header, allow_nan=False, separators=(",", ":")).encode()
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, header=np.frombuffer(text, dtype=np.uint8), **arrays)


@contextlib.contextmanager
def _opened(path: PathLike) -> Iterator[tuple[dict[str, Any], Mapping[str, Any]]]:
    with Path(path).open("rb") as file:
        try:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is cut short or was not written by qnet.save")
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                assert arrays.zip is not None
                check_memory("it", sum(entry.file_size for entry in arrays.zip.infolist()))
                # NumPy reads only as much of an entry as its shape says, and so can miss the CRC.
                if (damaged := arrays.zip.testzip()) is not None:
                    raise ValueError(f"it is damaged (in {damaged})")
                header = json.loads(arrays["header"].tobytes()) if "header" in arrays else {}
                if header.get("format") != "qnet":
                    raise ValueError("it was not written by qnet.save")
                if header["version"] > FORMAT_VERSION:
                    raise ValueError(
                        f"it has format version {header['version']}, from qnet {header['qnet']}; "
                        f"this qnet reads up to version {FORMAT_VERSION}, so upgrade it"
                    )
                yield header, arrays
        except ValueError as error:
            raise ValueError(f"cannot load {path}: {error}") from None
        except (*_DAMAGE, TypeError, OSError, ArithmeticError) as error:
            raise ValueError(f"cannot load {path}: it is damaged ({error!r})") from None


@overload
def load(path: PathLike) -> object: ...
@overload
def load(path: PathLike, expected: type[T]) -> T: ...
def load(path: PathLike, expected: type = object) -> object:
    """Return the object that `save` wrote. Loading runs no code from the file.

    Parameters
    ----------
    path : str or path
    expected : type, optional
        The class that it must have, such as `qnet.History`. Type checkers then know it too.

    Returns
    -------
    object

    Raises
    ------
    ValueError
        If any part of the file is damaged or missing, a newer qnet wrote it, or it holds
        something other than `expected`.

    Examples
    --------
    >>> import tempfile, qnet
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     qnet.save(qnet.Graph([(0, 1), (1, 2)]), f"{folder}/path.npz")
    ...     qnet.load(f"{folder}/path.npz").n
    3
    """
    with no_collection(), _opened(path) as (header, arrays):
        first = header["version"] == 1
        item = read_version_1(header, arrays) if first else from_records(header["records"], arrays)
        if not isinstance(item, expected):
            raise ValueError(f"it holds a {type(item).__name__}, not a {expected.__name__}")
        return item


def saved_metadata(path: PathLike) -> dict[str, Any]:
    """Return what a saved file says of itself, without building its object.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    dict
        Its "kind", its "n" and "seed" or else None, the format's "version", the "qnet" that
        wrote it, and the "metadata" that was given to `save`.
    """
    with _opened(path) as (header, _):
        names = "kind", "n", "seed", "version", "qnet", "metadata"
        return {name: decode_value(header.get(name)) for name in names}
