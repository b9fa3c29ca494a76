"""Handing a file's contents to one of igraph's readers."""

import re
import tempfile
import warnings
from pathlib import Path
from typing import Any


def parse(contents: bytes, kind: str) -> Any:
    """Return the graph that igraph's ``Read_<kind>`` makes of the contents."""
    import igraph

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # These are about attributes for drawing.
        path = Path(folder, "graph")
        path.write_bytes(contents)
        try:
            return getattr(igraph.Graph, f"Read_{kind}")(str(path))
        # A warning on the way to an error wraps it in a SystemError.
        except (igraph.InternalError, NotImplementedError, OverflowError, SystemError) as error:
            cause = re.sub(r"^Error at \S+ | -- .*$", "", str(error.__cause__ or error))
            cause = " ".join(cause.split())
            raise ValueError(f"this {kind} file is cut off or not valid: {cause}") from None
