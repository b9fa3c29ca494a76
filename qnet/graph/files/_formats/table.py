"""The table of formats, and telling which of them a file has."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from qnet.graph._reduce import Links
from qnet.graph.files._edge_list.links import read_edge_list
from qnet.graph.files._formats import dimacs, konect, matrix, mercator, metis, pajek, ucinet
from qnet.graph.files._formats.matrix_market import has_size_line, read_matrix_market
from qnet.graph.files._formats.neighbours import read_adjacency_list, read_sif
from qnet.graph.files._formats.nested import gexf, gml, graphml, node_link
from qnet.graph.files._source import Source, TableOptions


class Format(NamedTuple):
    """A reader, and how its files are known."""

    read: Callable[[Source], Links]
    # A regular expression, in any letter case, that matches the start of no other kind of file.
    signature: bytes | None = None
    suffixes: tuple[str, ...] = ()
    # Whether a file with such a suffix is of this format, where edge lists have that suffix too.
    confirm: Callable[[Source], bool] = lambda source: True
    # Which of `columns`, `header` and `delimiter` apply.
    options: tuple[str, ...] = ()


_SIGNATURE_BYTES = 2**16
_COMMENTS = rb"(?:\s*+[#%].*+)*+\s*+"
_XML = rb"\s*(?:<(?:\?xml|!--|!doctype)[\s\S]*?)?<"
_PAJEK = rb"%b\*(?:vertices|network|partition)\b|(?:.*\n){1,20} *\*vertices[ \t\d]+\n" % _COMMENTS
_GML = _COMMENTS + rb'(?:\w++\s++(?:"[^"]*+"|[\d.]++)\s++){0,9}graph\s*\['
_NETWORKX = rb"#.*\n# GMT "  # How it starts an adjacency list.
_ALL_OPTIONS, _ROW_OPTIONS = TableOptions._fields, ("header", "delimiter")

FORMATS = {
    "edgelist": Format(read_edge_list, rb"(?:# )?source[ \t,]target\b", options=_ALL_OPTIONS),
    "konect": Format(konect.read_konect, rb"\s*% *(?:a?sym|bip)\b", options=_ALL_OPTIONS),
    "matrix": Format(matrix.read_matrix, options=_ROW_OPTIONS),
    "adjlist": Format(read_adjacency_list, _NETWORKX, (".adjlist", ".adj"), options=_ROW_OPTIONS),
    "sif": Format(read_sif, None, (".sif",), options=_ROW_OPTIONS),
    "mtx": Format(read_matrix_market, rb"\s*%+\s*MatrixMarket", (".mtx",), has_size_line),
    "metis": Format(metis.read_metis, None, (".graph", ".metis", ".mgraph"), metis.is_metis),
    "dimacs": Format(dimacs.read_dimacs, rb"(?m)\s*+(?:c.*+\s++)*+" + dimacs.PROBLEM),
    "dl": Format(ucinet.read_ucinet, rb"\s*dl\b[\s,:]*+(?:n[rcm]?[\s=]+\d|format\b)", (".dl",)),
    "pajek": Format(pajek.read_pajek, _PAJEK, (".paj",)),
    "gml": Format(gml.read_gml, _GML, (".gml",)),
    "graphml": Format(graphml.read_graphml, _XML + rb"graphml", (".graphml",)),
    "gexf": Format(gexf.read_gexf, _XML + rb"gexf", (".gexf",)),
    "json": Format(node_link.read_node_link, rb'\s*(?:\{\s*"|\[\s*[\[{])', (".json",)),
    "mercator": Format(mercator.read_mercator, rb"(?:\s*+#.*+)*?\s*+#\s+Vertex\s+Inf\.Kappa"),
}
# Files whose lines could pass for links, by their signature and by their suffix.
_NOT_READ = {
    "XML or HTML": rb"\s*<(?:\?xml|!doctype|html)",
    "DOT": rb"\s*(?:strict\s+)?(?:di)?graph\b[^\n{]*\{",
    "GDF": rb"\s*nodedef>",
    "LEDA's format": _COMMENTS + rb"LEDA\.GRAPH",
    "a Git LFS pointer": rb"version https://git-lfs",
}
_SUFFIXES_NOT_READ = {".tgf", ".lgl"}


def _find_format(path: Path, source: Source) -> str | None:
    """Return the format that the signature gives, or else the suffix."""
    start = source.text[:_SIGNATURE_BYTES]
    for name, known in FORMATS.items():
        if known.signature and re.match(known.signature, start, re.I):
            return name
    for kind, signature in _NOT_READ.items():
        if re.match(signature, start, re.I):
            raise ValueError(f"this is {kind}; qnet reads {', '.join(FORMATS)}")
    if source.options.columns:  # Whoever names columns has an edge list, whatever it is called.
        return "edgelist"
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if unread := suffixes & _SUFFIXES_NOT_READ:
        raise ValueError(f"{unread.pop()} files are not read; export an edge list")
    for name, known in FORMATS.items():
        if suffixes.intersection(known.suffixes) and known.confirm(source):
            return name
    return None


def read_links(path: Path, source: Source, format: str | None) -> Links:
    """Read a file in the format that is given or found, or else as a table of either kind."""
    if not (format := format or _find_format(path, source)):
        return matrix.read_matrix_or_edge_list(source)
    for name, value in source.options._asdict().items():
        if value is not None and name not in FORMATS[format].options:
            raise ValueError(f"{name} is for edge lists, and this has the format {format!r}")
    return FORMATS[format].read(source)
