"""The files that a command writes, checked before its long work begins, and its pictures."""

import errno
import os
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

from qnet._core.atomic import atomic_path

Paths = Sequence[Path | None]


def is_archive(path: Path) -> bool:
    """Return whether `path` names qnet's own format, and not an edge list or GraphML."""
    return path.suffix.lower() == ".npz"


def check_targets(
    *, networks: Paths = (), pictures: Paths = (), others: Paths = (), inputs: Paths = ()
) -> None:
    """Refuse an output that cannot be written, or is the same file as an input or another output.

    Give every path that the command will write, with any suffix that it adds. None is skipped.
    Those of networks and pictures must also name a known format.
    """
    taken = {_identity(path): f"the input {path}" for path in filter(None, inputs)}
    for path in filter(None, [*networks, *others, *pictures]):
        if (identity := _identity(path)) in taken:
            raise ValueError(f"cannot write {path}: it would overwrite {taken[identity]}")
        taken[identity] = f"the output {path}"
        folder = Path(os.path.realpath(path)).parent
        if not folder.is_dir():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(folder))
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
        if not os.access(folder, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    for path in filter(None, networks):
        if not is_archive(path):
            from qnet.graph.files.writing import check_suffix

            check_suffix(path)
    for path in filter(None, pictures):
        from matplotlib.backend_bases import FigureCanvasBase

        if (path.suffix[1:].lower() or "png") not in FigureCanvasBase.get_supported_filetypes():
            raise ValueError(f"cannot draw {path}: use a suffix such as .png, .pdf or .svg")


def _identity(path: Path) -> Hashable:
    """Return what all the names of one file share, whether or not it exists yet."""
    real = Path(os.path.realpath(path))
    try:
        status = real.stat()
    except OSError:
        return real
    return status.st_dev, status.st_ino


def save_picture(ax: Any, path: Path, heading: str = "") -> None:
    """Write the figure of `ax`, with any heading above its title, and close it."""
    from matplotlib import pyplot

    from qnet.plot._canvas import plain

    if heading:
        ax.set_title(f"{plain(heading)}\n{ax.get_title()}")
    try:
        with atomic_path(path) as temporary:
            ax.figure.savefig(temporary, format=temporary.suffix[1:] or "png", dpi=150)
    finally:
        pyplot.close(ax.figure)
