"""Recording the files and environment variables that points read.

An input is named by its path, or as ``$NAME``. Points that run side by side on threads share their
records, which does no harm, since a store takes those of all its points together.
"""

import contextlib
import functools
import hashlib
import importlib.util
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qnet._core.user_code import in_library, is_users

# What stands in place of a digest.
WRITTEN, MISSING = "written", "missing"

_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_SYSTEM_FOLDERS = ("/dev/fd/", "/dev/std", "/proc/", "/sys/")  # /dev/shm holds data.
# These open files for no value's sake: to hash them, to quote source lines, to load machine code.
_BYSTANDERS = {__name__, "tokenize", "numba.core.caching"}
# These look up one variable on behalf of their caller.
_LOOKUPS = {"get", "getenv", "__contains__", "expandvars", "setdefault"}
_CLOCK_TICK = 2  # The most seconds within which two edits of a file can get the same time.

_lock = threading.Lock()
_records: dict[object, dict[str, str]] = {}
_home = Path()  # The working folder when the running points began. They may leave it.
# For each variable that a point has set: what it held before, and what it was set to.
_assigned: dict[str, tuple[str | None, str]] = {}


@functools.lru_cache(maxsize=4096)
def _hash_file(path: Path, *_unchanged: float) -> str:
    with open(path, "rb") as file:  # noqa: PTH123 (The hook must see this module as the caller.)
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _given_value(variable: str) -> str | None:
    """Return what a variable holds, leaving aside what points have put there."""
    value = os.getenv(variable)
    before, after = _assigned.get(variable, (value, value))
    return before if value == after else value


def input_digest(name: str) -> str:
    """Return a digest of what a file or variable holds at this moment."""
    if name.startswith("$"):
        return hashlib.sha256(ascii(_given_value(name[1:])).encode()).hexdigest()[:32]
    with contextlib.suppress(OSError):
        if (path := Path(name).absolute()).is_file():
            status, now = path.stat(), time.time()
            recent = now if now - status.st_mtime < _CLOCK_TICK else 0
            return _hash_file(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, recent)
    return MISSING


def _note(name: str, source: str, *, written: bool = False) -> None:
    for record in list(_records.values()):
        if written or name not in record:
            record[name] = WRITTEN if written else input_digest(source)


def _note_file(given: str, *, written: bool) -> None:
    path = Path(given).absolute()
    if in_library(str(path)) or str(path).startswith(_SYSTEM_FOLDERS) or path.is_dir():
        return
    if path.parent.name == "__pycache__":  # An import reads this in place of the source.
        if not written:
            _note_file(importlib.util.source_from_cache(given), written=False)
        return
    # A relative path follows a project that is copied. The dot keeps "$x" from naming a variable.
    if inside := path.is_relative_to(_home):
        _note(f".{os.sep}{path.relative_to(_home)}", str(path), written=written)
    if Path(given).is_absolute() or not inside:
        _note(str(path), str(path), written=written)


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if _records and event in ("open", "os.rename"):
        with contextlib.suppress(OSError, TypeError, ValueError):  # It is no path, or a bad one.
            if event == "os.rename":
                _note_file(os.fsdecode(arguments[1]), written=True)
            elif sys._getframe(1).f_globals.get("__name__") not in _BYSTANDERS:
                _note_file(os.fsdecode(arguments[0]), written=bool(arguments[2] & _WRITING))


# A hook cannot be removed, so it is added once, when needed.
_add_hook_once = functools.cache(sys.addaudithook)


class _WatchedEnvironment(os._Environ):  # type: ignore[type-arg]
    """The class of ``os.environ`` while points run, since reading that raises no audit event."""

    def __getitem__(self, name: str) -> Any:
        caller = sys._getframe(1)
        while caller.f_back and caller.f_code.co_name in _LOOKUPS and not _is_users(caller):
            caller = caller.f_back
        if isinstance(name, str) and _is_users(caller):
            _note(f"${name}", f"${name}")
        return super().__getitem__(name)

    def __setitem__(self, name: str, value: str) -> None:
        before = _given_value(name)
        super().__setitem__(name, value)
        _assigned[name] = before, value


def _is_users(frame: Any) -> bool:
    return is_users(frame.f_globals.get("__name__"))


@contextlib.contextmanager
def recorded_inputs(record: dict[str, str]) -> Iterator[None]:
    """Put into `record` the digest of each input when it is first read, and mark each output."""
    global _home
    with _lock:
        _add_hook_once(_on_audit)
        _home = _home if _records else Path.cwd()
        _records[token := object()] = record
        os.environ.__class__ = _WatchedEnvironment
    try:
        yield
    finally:
        with _lock:
            del _records[token]
            if not _records:
                os.environ.__class__ = os._Environ
        for name, digest in list(record.items()):
            if digest != MISSING and name[0] != "$" and not os.path.lexists(_home / name):
                del record[name]  # It was a temporary file.
