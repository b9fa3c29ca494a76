"""`read_graph` against pandas, and `write_graph` against pandas and igraph.

pandas only parses the file and numbers the labels. qnet also checks the file, merges repeats, drops
loops and keeps the labels as text. With --full, every kind of file has 10⁷ links.
"""

from _timing import header, race, row  # isort: skip

import sys
import tempfile
import warnings
from pathlib import Path

import igraph
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import qnet

# For each kind of file: what stands before, between and after the two numbers, and pandas' options.
KINDS = {
    "numbers, tabs": (["", "\t", "\n"], {"sep": "\t"}),
    "numbers, padded, CRLF": (["  ", "   ", " \r\n"], {"sep": r"\s+"}),
    "numbers and a weight": (["", " ", " 0.25\n"], {"sep": " "}),
    "names": (["gene", ",gene", "\n"], {}),
    "quoted names with commas": (['"Doe, ', '","Doe, ', '"\n'], {}),
}


def write_links(path, links, parts):
    ends = np.random.default_rng(1).integers(links // 5, size=(2, links))
    first, second = (pa.array(end).cast(pa.string()) for end in ends)
    lines = pc.binary_join_element_wise(parts[0], first, parts[1], second, parts[2], "")
    path.write_bytes(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def read_with_pandas(path, options):
    frame = pd.read_csv(path, header=None, **options)
    return pd.factorize(pd.concat([frame[0], frame[1]], ignore_index=True))


def compare_reading(path, kind, links):
    parts, options = KINDS[kind]
    write_links(path, links, parts)
    ours, theirs = race(
        lambda: qnet.read_graph(path),
        lambda: read_with_pandas(path, options),
        rounds=2 if links > 10**6 else 3,
    )
    row(kind, f"{links:,}", ours, theirs, ours / theirs)


def compare_gml(path, graph):
    graph.to_igraph().write_gml(str(path))
    ours, theirs = race(lambda: qnet.read_graph(path), lambda: igraph.Graph.Read_GML(str(path)))
    row("GML, against igraph's parser", f"{len(graph.edges):,}", ours, theirs, ours / theirs)


def compare_writing(folder, graph):
    frame, peer = pd.DataFrame(graph.edges), graph.to_igraph()
    for name, rival, job in [
        ("out.csv", "pandas", lambda: frame.to_csv(folder / "peer.csv", index=False)),
        ("out.graphml", "igraph", lambda: peer.write_graphml(str(folder / "peer.graphml"))),
    ]:
        ours, theirs = race(lambda name=name: qnet.write_graph(graph, folder / name), job)
        row(name, f"{len(graph.edges):,}", ours, rival, theirs, ours / theirs)


def main():
    warnings.simplefilter("ignore", qnet.ReductionWarning)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "links.txt")
        header("file", "links", "`read_graph` (s)", "`read_csv` + `factorize` (s)", "time ratio")
        for links in (10**4, 10**7):
            compare_reading(path, "numbers, tabs", links)
        for kind in list(KINDS)[1:]:
            compare_reading(path, kind, 10**7 if "--full" in sys.argv else 10**6)
        write_links(path, 10**5, KINDS["numbers, tabs"][0])
        compare_gml(Path(folder, "graph.gml"), qnet.Graph(qnet.read_graph(path).edges))
        write_links(path, 10**6, KINDS["numbers, tabs"][0])
        header("file", "links", "`write_graph` (s)", "peer", "peer (s)", "time ratio")
        compare_writing(Path(folder), qnet.Graph(qnet.read_graph(path).edges))


if __name__ == "__main__":
    main()
