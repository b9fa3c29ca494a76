"""What a reader is given: a file's contents, decompressed and decoded, and the user's options."""

import bz2
import contextlib
import gzip
import io
import itertools
import lzma
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from qnet._core.memory import check_memory
from qnet.graph._arrow import as_arrow
from qnet.graph.files._workbook import sheet_as_text

MAX_BYTES = 2**31
# A few bytes can announce any number of nodes, and each node gets a label.
MAX_ANNOUNCED_NODES = 10**8
_BYTES_PER_LABEL = 150
_BLOCK = 2**24
# Reading needs about this many bytes of memory for each byte of text.
_MEMORY_FACTOR = 8
_OTHER_WORKBOOK = "this is a workbook in .xls or .ods form; save it as .xlsx or CSV"


def _only_member(file: Any) -> Any:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX/")]
    if "[Content_Types].xml" in names:
        _check_size(sum(member.file_size for member in archive.infolist()))
        return io.BytesIO(sheet_as_text(file))
    if "content.xml" in names:
        raise ValueError(_OTHER_WORKBOOK)
    if len(names) != 1:
        raise ValueError(f"this archive holds {len(names)} files; unpack it and name one")
    return archive.open(names[0])


_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
    b"PK\x03\x04": _only_member,
}
_DAMAGE = (EOFError, OSError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"the contents are over the limit of {MAX_BYTES / 2**30:g} GiB")
    check_memory("reading it", size * _MEMORY_FACTOR)


def read_bytes(path: Path) -> bytes:
    """Return what the file holds, after decompression."""
    _check_size(stored := path.stat().st_size)
    blocks, size = list[bytes](), 0
    with path.open("rb") as file, contextlib.ExitStack() as stack:
        start, stream = file.peek(8), file
        if start.startswith(b"\xd0\xcf\x11\xe0"):
            raise ValueError(_OTHER_WORKBOOK)
        try:
            for magic, opener in _OPENERS.items():
                if start.startswith(magic):
                    stream = stack.enter_context(opener(file))
            while block := stream.read(max(stored, _BLOCK)):
                if not blocks and block[257:262] == b"ustar" and b"\0" in block[:257]:
                    raise ValueError("this is a tar archive; unpack it and name the file of links")
                _check_size(size := size + len(block))
                blocks.append(block)
        except _DAMAGE as error:
            if stream is file and isinstance(error, OSError):
                raise
            raise ValueError(f"the compressed file is cut off or damaged ({error})") from None
    return b"".join(blocks)


def _check_one_encoding(contents: bytes) -> None:
    """Refuse text that is UTF-8 in some lines only, in which one name would be two nodes."""
    lines = enumerate(contents.splitlines(), 1)
    valid = {n: t.decode(errors="ignore").encode() == t for n, t in lines if not t.isascii()}
    if any(valid.values()):
        good, bad = (choose(valid, key=valid.__getitem__) for choose in (max, min))
        raise ValueError(f"line {good} is UTF-8 and line {bad} is not; save it in one encoding")


class TableOptions(NamedTuple):
    """What the user says of a table. None leaves the matter to the reader."""

    columns: tuple[int, int] | tuple[str, str] | None = None
    header: bool | None = None
    delimiter: str | None = None

    @property
    def names(self) -> list[str]:
        """The node columns, if they are given by name."""
        return [name for name in self.columns or () if isinstance(name, str)]


@dataclass(frozen=True)
class Source:
    """A file's contents after decompression, and the options for reading them."""

    contents: bytes
    options: TableOptions

    @cached_property
    def text(self) -> bytes:
        """The contents as UTF-8, with every line end as LF."""
        text, encodings = self.contents, ["utf-8", "windows-1252", "latin-1"]
        if not text.isascii():
            from bs4 import UnicodeDammit  # It is slow to import.

            decoded = UnicodeDammit(text, user_encodings=encodings)
            text = (decoded.unicode_markup or "").encode()
            if decoded.original_encoding in encodings[1:]:
                _check_one_encoding(self.contents)
        if b"\0" in text:
            raise ValueError("this is a binary file, not an edge list or another text format")
        if not text or text.isspace():
            raise ValueError("the file is empty")
        return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def line_at(text: bytes, position: int) -> int:
    """Return the number of the line that holds a position."""
    return text.count(b"\n", 0, position) + 1


def bad_line(text: bytes, line: int, fault: str) -> ValueError:
    """Return an error that quotes a line and says what is wrong with it."""
    whole = next(itertools.islice(io.BytesIO(text), line - 1, None), b"")
    shown = whole[:70].removesuffix(b"\n").decode(errors="ignore")
    return ValueError(f"line {line}, {shown!r}, {fault}")


def counting_labels(n: int) -> tuple[str, ...]:
    """Return the labels "1" … "n" for a file that announces n nodes."""
    if n > MAX_ANNOUNCED_NODES:
        raise ValueError(f"it announces {n} nodes, over the limit of {MAX_ANNOUNCED_NODES:,}")
    check_memory(f"a graph of {n} nodes", _BYTES_PER_LABEL * n)
    return tuple(as_arrow(np.arange(1, n + 1)).cast(pa.string()).to_pylist())
