"""Recording the warnings of each point, also where points run side by side on threads."""

import contextlib
import warnings
from collections.abc import Iterator
from threading import Lock, get_ident
from typing import Any

# Python's handler of warnings belongs to the process. So the first thread to record replaces it,
# and the last one to finish puts it back.
_lock = Lock()
_replacement = contextlib.ExitStack()
_records: dict[object, tuple[int, dict[str, None]]] = {}  # Each with its thread, oldest first.


def _replace_handler() -> None:
    show = warnings.showwarning

    def route(message: Warning | str, category: type[Warning], *place: Any, **options: Any) -> None:
        running = list(_records.values())
        # A thread that a point has started belongs to that point, if there is only one.
        own = [told for thread, told in running if thread == get_ident() or len(running) == 1]
        if own:  # The last is the innermost scan's.
            own[-1][f"{category.__name__}: {message}"] = None
        else:
            show(message, category, *place, **options)

    _replacement.enter_context(warnings.catch_warnings())
    warnings.showwarning = route
    warnings.simplefilter("always", append=True)  # Or a second point's would pass for a repeat.


@contextlib.contextmanager
def recorded_warnings() -> Iterator[dict[str, None]]:
    """Yield a dict whose keys become the distinct warnings that this thread gives."""
    told: dict[str, None] = {}
    with _lock:
        if not _records:
            _replace_handler()
        _records[token := object()] = get_ident(), told
    try:
        yield told
    finally:
        with _lock:
            del _records[token]
            if not _records:
                _replacement.close()
