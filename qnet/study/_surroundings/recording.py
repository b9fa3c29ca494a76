"""Recording the warnings of each point, also where points run side by side on threads."""

import contextlib
import threading
import warnings
from collections.abc import Iterator
from typing import Any

# Python's handler of warnings belongs to the process. So the first thread to record replaces it,
# and the last one to finish puts it back.
_lock = threading.Lock()
_replacement = contextlib.ExitStack()
_records: dict[int, list[dict[str, None]]] = {}  # By thread, with the innermost scan's last.


def _replace_handler() -> None:
    show = warnings.showwarning

    def route(message: Warning | str, category: type[Warning], *place: Any, **options: Any) -> None:
        with _lock:
            running = [record for stack in _records.values() for record in stack]
            # A thread that a point has started belongs to that point, if there is only one.
            records = _records.get(threading.get_ident(), running if len(running) == 1 else [])
        if records:
            records[-1][f"{category.__name__}: {message}"] = None
        else:
            show(message, category, *place, **options)

    _replacement.enter_context(warnings.catch_warnings())
    warnings.showwarning = route
    warnings.simplefilter("always", append=True)  # Or a second point's would pass for a repeat.


@contextlib.contextmanager
def recorded_warnings() -> Iterator[dict[str, None]]:
    """Yield a dict whose keys become the distinct warnings that this thread gives."""
    thread, told = threading.get_ident(), dict[str, None]()
    with _lock:
        if not _records:
            _replace_handler()
        _records.setdefault(thread, []).append(told)
    try:
        yield told
    finally:
        with _lock:
            _records[thread].pop()
            if not _records[thread]:
                del _records[thread]
            if not _records:
                _replacement.close()
