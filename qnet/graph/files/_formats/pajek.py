"""Pajek networks and projects, read by igraph."""

import re

import numpy as np

from qnet.graph._reduce import Links
from qnet.graph.convert import from_igraph
from qnet.graph.files._formats._igraph import parse
from qnet.graph.files._source import Source, bad_line, counting_labels

_NUMBER = rb"[-\d.][\d.e+-]*"
_OTHER_OBJECT = rb"(?i)\n\*(?:partition|vector|permutation|cluster|hierarchy)"
_LINKS = rb"(?i)\n\*(?:edges|arcs|matrix)"


def _blank(text: bytes) -> bytes:
    """Return as many comments as the text has lines, so that errors name the right line."""
    return b"\n%" * text.count(b"\n")


def _network(text: bytes) -> bytes:
    """Return the network alone, as igraph needs it, which stops in silence at an unknown line."""
    text = re.sub(rb"\n[ \t]+", b"\n", b"\n" + text.rstrip() + b"\n")
    text = re.sub(rb"\n(?:[%#].*)?(?=\n)", b"\n%", text).removesuffix(b"\n")
    text = re.sub(rb"(?i)(\n\*(?:edges|arcs|matrix)(?:list)?)[ \t].*", rb"\1", text)  # :1 "likes"
    title, *sections = re.split(rb"(?=\n\*)", text)
    network, in_other = [_blank(title)], False
    for section in sections:
        is_title = bool(re.match(rb"(?i)\n\*network", section))
        # A partition or vector has a *Vertices section of its own.
        in_other = bool(re.match(_OTHER_OBJECT, section)) or (in_other and not is_title)
        if in_other and re.match(_LINKS, section):
            raise ValueError("this Pajek file holds links after a partition or vector")
        network.append(_blank(section) if in_other or is_title else section)
    text = b"".join(network) + b"\n"
    if len(re.findall(rb"(?i)\n\*vertices", text)) > 1:
        raise ValueError("this Pajek file holds several networks; keep one")
    if not re.search(_LINKS, text):
        raise ValueError("this Pajek file is cut off: it has no *Edges, *Arcs or *Matrix section")
    known = rb"%b\s|%%|\*(?:vertices|edges|arcs|matrix)(?:list)?\s|\Z" % _NUMBER
    if odd := re.search(rb"(?i)\n(?!%b)" % known, text):
        raise bad_line(text[1:], text.count(b"\n", 0, odd.end()), "is not valid in Pajek")
    return text[1:]


def _matrix_as_links(matrix: bytes, n: int, first_mode: int) -> bytes:
    """Return a matrix as a list of links, since igraph fills a short one with zeros."""
    cells = np.array(re.sub(rb"%.*", b"", matrix).split(), float)
    shape = (first_mode or n, n - first_mode)
    if len(cells) != shape[0] * shape[1]:
        raise ValueError(f"its matrix is cut off or too long: {len(cells)} entries for {shape}")
    cells = cells.reshape(shape)
    undirected = first_mode or (cells == cells.T).all()
    rows, columns = np.nonzero(np.triu(cells) if undirected and not first_mode else cells)
    links = zip(rows + 1, columns + 1 + first_mode, cells[rows, columns], strict=True)
    return (b"*Edges\n" if undirected else b"*Arcs\n") + b"".join(b"%d %d %g\n" % x for x in links)


def _without_drawing(network: bytes) -> bytes:
    """Return the network with only numbers and names, for igraph knows few ways to draw them."""
    return re.sub(rb'(?m)^(\d+[ \t]+(?:".*?"|\S+)(?:[ \t]+%b(?!\S))*).*' % _NUMBER, rb"\1", network)


def read_pajek(source: Source) -> Links:
    """Read a Pajek network. A node with no name is labelled by its number."""
    network = _network(source.text)
    counts = re.search(rb"(?im)^\*vertices[ \t]+(\d{1,100})(?:[ \t]+(\d{1,100}))?", network)
    n, first_mode = map(int, counts.groups(b"0")) if counts else (0, 0)
    numbers = counting_labels(n)
    network = re.sub(
        rb"(?i)\*matrix(\n[^*]*)", lambda m: _matrix_as_links(m[1], n, first_mode), network
    )
    try:
        peer = parse(network, "Pajek")
    except ValueError:
        peer = parse(_without_drawing(network), "Pajek")
    known = peer.vs.attributes()
    # "id" is igraph's older name for the names.
    names = next((peer.vs[key] for key in ("id", "name") if key in known), numbers)
    if "id" in known:
        del peer.vs["id"]
    peer.vs["name"] = [name or number for name, number in zip(names, numbers, strict=True)]
    return from_igraph(peer, numbers)
