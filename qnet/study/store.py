"""The folder in which a scan keeps its finished points.

``scan.json`` says which seed and function made them, and ``points/`` has one JSON file for each.
Reading a store runs no code.
"""

import binascii
import contextlib
import importlib.metadata
import json
import os
import platform
import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import filelock
import numpy as np
from numpy.typing import NDArray

from qnet._core.atomic import atomic_path
from qnet._core.memory import no_collection
from qnet._core.types import PathLike
from qnet._version import __version__
from qnet.study.grid import Grid, Label, Point, described, label_order
from qnet.study.results import Outcome, Quantity, assemble, warn_of

if TYPE_CHECKING:
    import xarray

FORMAT = 2
_MANIFEST_KEYS = {"format", "seed", "version", "parameters", "digests", "versions", "fixed"}
_LIBRARIES = ("qnet", "numpy", "scipy", "numba")
# A point's file begins with this, and the checksum is that of all that follows.
_CHECKSUM = b'{"crc32": "%08x", '
_CHECKSUM_LENGTH = len(_CHECKSUM % 0)


@cache
def library_versions() -> dict[str, str]:
    """Return the versions on which a scan's values depend."""
    libraries = {name: importlib.metadata.version(name) for name in _LIBRARIES[1:]}
    versions = {"qnet": __version__, "python": platform.python_version(), **libraries}
    return {f"{name}_version": version for name, version in versions.items()}


def _signature(versions: dict[str, str]) -> tuple[str, ...]:
    return tuple(versions[f"{name}_version"] for name in _LIBRARIES)


def provenance(seed: int, version: str | None) -> dict[str, Any]:
    """Return the attributes of a scan's dataset, in forms that NetCDF can hold."""
    own = {} if version is None else {"version": version}
    return {"seed": seed if seed < 2**63 else str(seed), **own, **library_versions()}


def _encode(array: NDArray[Any]) -> list[Any]:
    contents = binascii.b2a_base64(array.tobytes(), newline=False).decode()
    return [array.dtype.str, array.shape, contents]


def _decode(dtype: str, shape: list[int], contents: str) -> NDArray[Any]:
    return np.frombuffer(binascii.a2b_base64(contents), dtype).reshape(shape)


class SavedPoint(NamedTuple):
    """A finished point. Those of one `series` have been seen to come from one function."""

    parameters: dict[str, Label]
    replica: int
    outcome: Outcome
    series: int
    versions: tuple[str, ...]

    def changed_libraries(self) -> set[str]:
        """Return the libraries that have another version today."""
        pairs = zip(_LIBRARIES, self.versions, _signature(library_versions()), strict=True)
        return {name for name, then, today in pairs if then != today}


def _labels(points: Collection[SavedPoint], names: Iterable[str]) -> dict[str, set[Label]]:
    return {name: {saved.parameters[name] for saved in points} for name in names}


def _placed(points: Iterable[SavedPoint], axes: dict[str, list[Label]]) -> Iterator[Point]:
    """Yield the place of each point along these axes, with 0 for a label that they lack."""
    places = [(name, {label: i for i, label in enumerate(axes[name])}) for name in axes]
    for saved in points:
        indices = [index.get(saved.parameters[name], 0) for name, index in places]
        yield Point(tuple(indices), saved.replica)


def _read_point(path: str, manifest: dict[str, Any]) -> SavedPoint | None:
    """Return a point, or None if a crash of the machine has damaged it."""
    descriptor = os.open(path, os.O_RDONLY)  # `open` takes twice as long for a small file.
    try:
        text = b"".join(iter(lambda: os.read(descriptor, 2**16), b""))
        record = json.loads(text.decode())
        if "crc32" not in record and "seconds" not in record:
            versions = _signature(manifest["versions"] | {"qnet_version": "format 1"})
            record |= {"seconds": 0, "series": 0, "versions": versions}
        elif not text.startswith(_CHECKSUM % zlib.crc32(text[_CHECKSUM_LENGTH:])):
            return None
        values = {}
        for name, (array, dims, coords) in record["values"].items():
            labels = coords and {dim: _decode(*each) for dim, each in coords.items()}
            values[name] = Quantity(_decode(*array), tuple(dims), labels)
        told, inputs = tuple(record["warnings"]), record.get("inputs", {})
        outcome = Outcome(values, told, seconds=record["seconds"], inputs=inputs)
        origin = record["series"], tuple(record["versions"])
        return SavedPoint(record["parameters"], record["replica"], outcome, *origin)
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    finally:
        os.close(descriptor)


def _read_points(folder: Path, manifest: dict[str, Any]) -> dict[str, SavedPoint]:
    """Return the undamaged points by file name."""
    files = os.scandir(folder / "points") if (folder / "points").is_dir() else ()
    finished = (file for file in files if file.name.endswith(".json") and file.name[0] != ".")
    with no_collection():
        return {f.name: saved for f in finished if (saved := _read_point(f.path, manifest))}


def _read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((folder / "scan.json").read_bytes())
        newer = manifest["format"] > FORMAT
        if not newer and not set(manifest) >= _MANIFEST_KEYS:
            raise KeyError
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"store {folder} has a damaged scan.json") from None
    if newer:
        raise ValueError(f"store {folder} was made by a newer qnet")
    return manifest


class Store:
    """A locked store.

    Attributes
    ----------
    manifest : dict
        Empty if the store is new.
    points, found : dict
        All its points by file name; and those that `place` found in the grid, by their place.
    series : int
        The one that new points join.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.series, self._draft = folder, 0, folder / "points" / ".draft"
        self.manifest = _read_manifest(folder) if (folder / "scan.json").exists() else {}
        self.points = _read_points(folder, self.manifest)
        self.found: dict[Point, SavedPoint] = {}

    def place(self, grid: Grid, seed: int) -> Grid:
        """Return the grid, extended to the stored points so that they can be computed again."""
        self._grid, self._seed = grid.extended(_labels(self.points.values(), grid.axes)), seed
        places = _placed(self.points.values(), self._grid.labels())
        # A label does not always tell the value that was given, and the file's name does.
        pairs = zip(places, self.points.items(), strict=True)
        with no_collection():
            self.found = {at: saved for at, (name, saved) in pairs if name == self._name(at)}
        return self._grid

    def _name(self, point: Point) -> str:
        return f"{self._grid.identity(point, self._seed).hex()[:32]}.json"

    def refusal(self, reason: str) -> ValueError:
        """Return the error for a store that was made in another way."""
        return ValueError(
            f"store {self.folder} was made {reason}, so its results would not belong with these; "
            "name another store. load_scan reads the old results"
        )

    def describe(self, **entries: Any) -> None:
        """Set entries of the manifest."""
        manifest = self.manifest | {"format": FORMAT} | entries
        if manifest != self.manifest:
            with atomic_path(self.folder / "scan.json") as temporary:
                temporary.write_text(json.dumps(manifest, indent=2))
        self.manifest = manifest
        (self.folder / "points").mkdir(exist_ok=True)

    def add(self, point: Point, outcome: Outcome) -> None:
        """Keep a finished point."""
        labels = {name: choice.label for name, choice in self._grid.choices(point).items()}
        origin = self.series, _signature(library_versions())
        self.write(point, SavedPoint(labels, point.replica, outcome, *origin))

    def write(self, point: Point, saved: SavedPoint) -> None:
        """Write the file of a point."""
        record = saved._asdict()
        outcome = record.pop("outcome")
        record |= {key: getattr(outcome, key) for key in ("seconds", "warnings", "inputs")}
        record["values"] = {
            key: [_encode(array), dims, {dim: _encode(c) for dim, c in coords.items()}]
            for key, (array, dims, coords) in outcome.values.items()
        }
        rest = json.dumps(record).encode().removeprefix(b"{")
        # A flush to the disk would take longer than a small point, and a damaged one is redone.
        # The lock makes one temporary name enough.
        self._draft.write_bytes(_CHECKSUM % zlib.crc32(rest) + rest)
        self._draft.replace(self._draft.with_name(self._name(point)))


@contextlib.contextmanager
def locked(path: PathLike) -> Iterator[Store]:
    """Yield the store in a folder, and keep other scans out. The lock ends with the process."""
    folder = Path(path)
    folder.mkdir(parents=True, exist_ok=True)
    names = [entry.name for entry in folder.iterdir() if not entry.name.startswith(".")]
    if names and "scan.json" not in names:
        raise ValueError(f"store {path} is a folder that holds other files; name a new one")
    try:
        held = filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise ValueError(f"store {path} is in use by another scan; wait, or name another") from None
    with held:
        yield Store(folder)


def load_scan(store: PathLike) -> "xarray.Dataset":
    """Return all that a scan's store holds, also while the scan is running.

    Parameters
    ----------
    store : str or path
        The folder that was given to `scan`.

    Returns
    -------
    xarray.Dataset
        Each parameter's values are sorted, and a point that has not finished is NaN.

    Warns
    -----
    ScanWarning
        If points gave warnings, such as that a chain had not converged.

    Examples
    --------
    >>> import tempfile, qnet
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = qnet.scan(lambda n: {"square": n * n}, {"n": [3, 2]}, store=folder, workers=1)
    ...     qnet.load_scan(folder)["square"].values.ravel().tolist()
    [4, 9]
    """
    manifest = _read_manifest(Path(store))
    saved = list(_read_points(Path(store), manifest).values())
    if not saved:
        raise ValueError(f"store {store} holds no finished point")
    labels = _labels(saved, saved[0].parameters)
    axes = {name: sorted(found, key=label_order) for name, found in labels.items()}
    outcomes = dict(zip(_placed(saved, axes), (each.outcome for each in saved), strict=True))
    replicas = 1 + max(point.replica for point in outcomes)
    data = assemble(axes, replicas, outcomes)
    data = data.squeeze([name for name in manifest["fixed"] if len(axes[name]) == 1])
    data.attrs = provenance(manifest["seed"], manifest["version"]) | manifest["versions"]
    told = [f"{described(p.parameters, p.replica)}: {w}" for p in saved for w in p.outcome.warnings]
    warn_of(data, sorted(told), [], stacklevel=2)
    return data
