"""Edge lists, as they are published and as people save or type them."""

import bz2
import csv
import gzip
import io
import lzma
import subprocess
import sys
import tarfile
import warnings
import zipfile
from unittest import mock

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qnet import Graph, ReductionWarning, read_graph
from qnet.graph.files import _source
from qnet.graph.files._edge_list import fields

NUMBERS = [("1", "2"), ("2", "3"), ("3", "1"), ("3", "10"), ("10", "7"), ("7", "2")]
WORDS = [("NA", "007"), ("007", "7"), ("7", "Zoë"), ("Zoë", "NA"), ("NA", "null"), ("null", "7")]
NAMES = [("New York", "São Paulo"), ("São Paulo", "Rome, GA"), ("Rome, GA", "New York")]


def graph_of(links, isolated=()):
    labels = list(dict.fromkeys([*(label for link in links for label in link), *isolated]))
    return Graph([[labels.index(label) for label in link] for link in links], labels=labels)


def listed(links, form):
    return "".join(form.format(*link) for link in links)


@pytest.fixture
def read(tmp_path):
    """Read some contents, and keep what the reader said in `read.told`."""

    def run(contents, columns=None, name="links.txt", **options):
        path = tmp_path / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ReductionWarning)
            graph = read_graph(path, columns, **options)
        run.told = "".join(str(warning.message) for warning in caught)
        return graph

    return run


@pytest.mark.parametrize("links", [NUMBERS, WORDS])
@pytest.mark.parametrize(
    ("top", "form"),
    [
        ("", "{} {}\n"),
        ("", "{}\t{}\r\n"),
        ("", "{},{}\r"),
        ("", "{}|{}\n"),
        ("", "{} ; {}\n\n"),
        ("", "  {:<8}\t {:<8}\n"),
        ("", "{}\t\t{}\n# a remark\n"),
        ("", '"{}" , "{}"\n'),
        ("", "{} {} {{}}\n"),
        ("source,target\n", "{},{}\n,\n"),
        ("\ufeffSOURCE;Target\r\n", "{};{};;\r\n"),
        ('"from","to"\n', '"{}","{}"\n'),
        ("# source, target\n", "{},{}\r\n"),
        ("# Nodes: 5 Edges: 6\n# FromNodeId\tToNodeId\n", "{}\t{}\n"),
        ("sep=;\nNode A;Node B\n", "{};{}\n"),
        ("Table 1\n\nsource target\n", "{} {}\n"),
        ("My network, 2nd survey;;\n;;\nGene 1;Gene 2;\n", "{};{};\n"),
        (",,\n,Friends,\n,From,To\n", ",{},{}\n"),
        ("", "source,target\n{},{}\n"),
        (",source,target\n", "0,{},{}\n"),
        ("X1,X2\n", "{},{}\n"),
        ("from_address,to_address\n", "{},{}\n"),
        ("SOURCE_SUBREDDIT\tTARGET_SUBREDDIT\n", "{}\t{}\n"),
        ("Official Symbol Interactor A;Official Symbol Interactor B\n", "{};{}\n"),
        ("Friends, 2024, by Ann\n\nName,Friend\n", "{},{}\n"),
    ],
)
def test_every_dress_gives_the_clean_graph_in_silence(read, links, top, form):
    text = top + listed(links, form)
    assert read(text) == read(text.rstrip()) == graph_of(links)
    assert not read.told


@pytest.mark.parametrize("links", [NUMBERS, WORDS])
@pytest.mark.parametrize(
    ("top", "form"),
    [
        ("", "{} {} 0.5\n"),
        ("", "{} {} 0,5\n"),
        ("", "{};{};0,5\n"),
        ("", "{} {}\t0.5\n"),
        ("", "{} {} {{'weight': 2, 'kind': 'x'}}\n"),
        ("% sym positive\n% 6 5 5\n", "{} {} 1 1082008561\n"),
        ("Id,Target,Type,Source\n", "0,{1},Undirected,{0}\n"),
        ("#node1\tnode2\tnode1_string_id\tscore\n", "{}\t{}\t9606.E\t0.9\n"),
        ("# layer u v\n", "1 {} {}\n"),
        ("node1,node2,start,end\n", "{},{},1990,1995\n"),
        ("Quelle;Ziel;Gewicht\n", "{};{};1,5\n"),
        ("source,target,note\n", '{},{},"two\n# lines, ""quoted"""\n'),
    ],
)
def test_other_columns_are_ignored_aloud(read, links, top, form):
    assert read(top + listed(links, form)) == graph_of(links)
    assert "ignored weights or other values" in read.told


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("form", ['"{}","{}"\n', '"{}"\t "{}"\n', "{};{}\r\n", "{}\t{}\n"])
def test_names_with_spaces_in_any_encoding(read, encoding, form):
    assert read(listed(NAMES, form).encode(encoding)) == graph_of(NAMES)


def zipped(contents, names=("links.csv",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, contents)
    return buffer.getvalue()


def zstandard(contents):
    return pa.compress(contents, "zstd", asbytes=True)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped, zstandard])
def test_compressed_files_are_read_whole_or_refused(read, pack, monkeypatch):
    links = [(str(i), str(i + 1)) for i in range(300)]
    packed = pack(listed(links, "{} {}\n").encode())
    assert read(packed) == graph_of(links)
    with pytest.raises(ValueError, match=r"links\.txt: .*cut off"):
        read(packed[:-30])
    monkeypatch.setattr(_source, "MAX_BYTES", len(packed) + 1)
    with pytest.raises(ValueError, match="over the limit"):
        read(packed)


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("a#1 b\nb c\n", [("a#1", "b"), ("b", "c")]),
        ("1 2\n2 3\n", [("1", "2"), ("2", "3")]),
        ("5,1000000000000,1.0\n", [("5", "1000000000000")]),
        ("1 01\n1 99999999999999999999\n", [("1", "01"), ("1", "99999999999999999999")]),
        ("1 2\r\n2\t3\r3 4\n", [("1", "2"), ("2", "3"), ("3", "4")]),
        ("0,1\n1,2\n2,3\n3,4\n4,0\n", list(zip("01234", "12340", strict=True))),
        ("a b\nc d\n", [("a", "b"), ("c", "d")]),
        ("u v\nv w\n", [("u", "v"), ("v", "w")]),
        ("node1 node2\nnode3 node4\n", [("node1", "node2"), ("node3", "node4")]),
        (
            "BRCA1,BRCA2\nTP53,MDM2\nTP53,ATM\n",
            [("BRCA1", "BRCA2"), ("TP53", "MDM2"), ("TP53", "ATM")],
        ),
        (
            "go on\non it\nfrom to\nit go\n",
            [("go", "on"), ("on", "it"), ("from", "to"), ("it", "go")],
        ),
        ("source,target\nsource,a\na,target\n", [("source", "a"), ("a", "target")]),
        ("Friends\nperson,friend\n1,2\n", [("1", "2")]),
        ('"#a","#b"\n# remark\n"#b",c\n', [("#a", "#b"), ("#b", "c")]),
        ('5" disk\tdrive\ndrive\tbay\n', [('5" disk', "drive"), ("drive", "bay")]),
        ("(0,0) (0,1)\n(0,1) (1,1)\n", [("(0,0)", "(0,1)"), ("(0,1)", "(1,1)")]),
        ("1 2 5\n2 3 1\n1 3 2\n", [("1", "2"), ("2", "3"), ("1", "3")]),
        ("% bip unweighted\n1 1\n1 2\n", [("L1", "R1"), ("L1", "R2")]),
    ],
)
def test_labels_are_what_the_file_says(read, text, links):
    assert read(text) == graph_of(links)


@pytest.mark.parametrize("twin", ["ZOË LI", "Zoe\u0308 Li", "Zoë\xa0Li", "Zoë  Li", "Zoë Li."])
def test_labels_that_look_alike_stay_apart_aloud(read, twin):
    assert read(f"a,Zoë Li\na,{twin}\n") == graph_of([("a", "Zoë Li"), ("a", twin)])
    assert "look alike" in read.told


def test_what_was_reduced_is_told(read):
    assert read("a b 2\nb a 3\na a 1\n") == graph_of([("a", "b")])
    assert read.told.endswith("column 2; dropped 1 loop; merged 1 repeated or reversed link")
    assert read("# Directed graph\n1 2\n3 3\n") == graph_of([("1", "2")], ["3"])
    assert "links.txt: ignored directions" in read.told
    assert read("source,target\na,b\nc,\n,d\n") == graph_of([("a", "b")], "cd")
    assert "2 rows with one label" in read.told
    links = [*NUMBERS[:3], ("NaN", "1"), *NUMBERS[3:]]
    assert read(listed(links, "{},{}\n")) == graph_of(links)
    assert "read 'NaN' as a node" in read.told


@pytest.mark.parametrize("seed", range(12))
def test_unnamed_columns_of_whole_numbers_never_give_the_wrong_graph(read, seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([6, 20, 100]))
    links = np.array(nx.gnm_random_graph(n, 2 * n, seed=seed).edges) + 1
    layer, weight = rng.integers(1, 4, size=(2, 2 * n))
    time, counter = 10**9 + rng.integers(10**6, size=2 * n), np.arange(2 * n)
    truth = graph_of(links.astype(str).tolist())

    def text(*columns):
        return "\n".join(" ".join(map(str, row)) for row in np.column_stack(columns))

    for before, after in ((layer, [weight]), (layer, []), (time, []), (counter, [])):
        with pytest.raises(ValueError, match=r"which columns.*columns=\(\d, \d\)"):
            read(text(before, links, *after))
        assert read(text(before, links, *after), (1, 2)) == truth
    assert read(text(links, time)) == truth
    assert n < 20 or read(text(links, weight, time)) == truth


@pytest.mark.parametrize("links", [NUMBERS, WORDS, [*NUMBERS, ("0", "1")]])
@pytest.mark.parametrize("names", [None, ["Quelle", "Ziel"]])
def test_a_table_as_pandas_saves_it_by_default(read, links, names):
    assert read(pd.DataFrame(links, columns=names).to_csv()) == graph_of(links)
    assert not read.told


def test_columns_by_name_or_position(read):
    text = "Trade\nyear;Seller;Buyer\n" + listed(WORDS, "2020;{};{}\n")
    for columns in (("Seller", "Buyer"), ["seller", "buyer"], np.array([1, 2])):
        assert read(text, columns) == graph_of(WORDS)
    with pytest.raises(ValueError, match=r"'from'.*line 2 holds \['year', 'Seller'"):
        read(text, ("from", "to"))
    with pytest.raises(ValueError, match="the last is 2"):
        read(text, (2, 3))
    for columns in ("ab", (1, 1), (0, "a"), (-1, 0), (0, 1, 2), 3):
        with pytest.raises(ValueError, match="columns must be two"):
            read(text, columns)


def test_a_first_row_in_doubt_is_settled_by_header(read):
    links = [("Ann", "Bob"), ("Bob", "Cy"), ("Cy", "Ann")]
    text = "Quelle,Ziel\n" + listed(links, "{},{}\n")
    with pytest.raises(ValueError, match=r"line 1.*header=True.*header=False"):
        read(text)
    assert read(text, ("Quelle", "Ziel")) == read(text, header=True) == graph_of(links)
    assert read(text, header=False) == graph_of([("Quelle", "Ziel"), *links])
    assert read("10 6\n" + listed(NUMBERS, "{} {}\n"), header=True) == graph_of(NUMBERS)
    assert read("source,target\n", header=False) == graph_of([("source", "target")])
    with pytest.raises(TypeError, match="header must be True"):
        read(text, header=0)


def test_a_header_that_the_user_states_costs_one_row(read):
    links = [(f"gene {i}", f"gene {i + 1}") for i in range(10)]
    assert read(listed(links, "{};{}\n"), header=True) == graph_of(links[1:])
    assert read(listed(links, "{};{}\n")) == graph_of(links)


def test_a_delimiter_is_obeyed(read):
    assert read("a b:c\nc:d,e\n", delimiter=":") == graph_of([("a b", "c"), ("c", "d,e")])
    assert read("a;b c\n", delimiter="space") == graph_of([("a;b", "c")])
    with pytest.raises(ValueError, match="delimiter must be one character"):
        read("a::b\n", delimiter="::")


def tarred():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:bz2") as archive:
        archive.addfile(tarfile.TarInfo("out.links"))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("# nothing\n", "no links"),
        ("source,target\n", "no links"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (zipped("", ["[Content_Types].xml", "xl/workbook.xml"]), "workbook"),
        (zipped("", ["edges.csv", "nodes.csv"]), "holds 2 files"),
        (tarred(), "tar archive"),
        ('[{"a": 1}]', "JSON has no 'nodes'"),
        ("<!DOCTYPE html>\n<p>Not found</p>", "HTML"),
        ("digraph G {\na -> b\n}", "DOT"),
        ("a\nb\nc\n", "line 1, 'a', is not two labels"),
        ("(0, 0) (0, 1)\n(0, 1) (1, 1)\n", "line 1.*quotes"),
        ("1 2\n2 3\n3", "cut off in line 3"),
        ("1,2,0.5\n2,3,0.5\n3,1", "cut off in line 3"),
        ("# Nodes: 3 Edges: 3\n1 2\n2 3\n", "line 3, short of the 3 links"),
        ("% sym unweighted\n% 3 3 3\n1 2\n", "short of the 3 links"),
        ('a,b\nb,"c\nc,d\n', "line 2 opens a quote"),
        ('a,b\nb,"c\nc",d\n', "line 2.*quote that runs past"),
        ('a,b,x\nb,c,"y\nc,d,z\nd,e,"w"\n', "line 2 opens a quote"),
        ("a,b\nb,c\nc;d\n", "line 3, 'c;d', is not separated like"),
        ("source,target\na,b\nb,c\nSmith, J,a\n", "line 4.*more fields than the header"),
        ("Rome Paris\nParis Oslo\nNew York Rome\n", "line 3.*number of fields"),
        ("1 2 3 4\n2 3\n3 4\n4 5\n", "line 1.*number of fields"),
        ("a pp b\nb pp c\nc pd a\n", r"columns=\(0, 2\)"),
        ("0.5 a b\n0.7 b c\n", r"columns=\(1, 2\)"),
        ("10 6\n" + listed(NUMBERS, "{} {}\n"), "line 1, '10 6', is unlike"),
        (listed(NUMBERS, "{},{}\n") + "Total,6\n", "line 7, 'Total,6', is unlike"),
        ("Table 1\n" + listed(NUMBERS, "{} {}\n"), "line 1, 'Table 1', is unlike"),
        ("source,target,weight\na,b,1\nb,c,2\nTotal,,3\n", "line 4, 'Total,,3', is unlike"),
        ("target,weight\na,1\nb,2\n", "table of nodes"),
        ("from,to\nid,id\n" + listed(NUMBERS, "{},{}\n"), "line 2, 'id,id', is unlike"),
        ("a,1\nb,2.5\na,3\n", "table of nodes"),
        ("Quelle,Ziel,Gewicht\n", "line 1.*header=True"),
        ("name,group\nAnn,1\nBob,2\n", "table of nodes"),
        ("a;b\nb;c;d\ne\nf;a;g;h\n", "number of fields"),
        (
            "".join(" ".join(map(str, range(i, 2 * i))) + "\n" for i in range(10, 40)),
            "number of fields",
        ),
        ("1: 2\n2: 1 3\n3: 2 4\n4: 3 5\n5: 4 6\n6: 5\n", "'adjlist'"),
        ("1 -> 2\n2 -> 3\n", r"columns=\(0, 2\)"),
        ("1e+05,2\n2,100000\n", r"100000 and 1e\+05"),
        ("a,b\n#N/A,a\n", "line 2.*spreadsheet's error"),
        ("source,target\n#DIV/0!,a\na,b\n", "line 2.*spreadsheet's error"),
        ("#N/A,a\na,b\n", "line 1.*spreadsheet's error"),
        ("a,#b\n#b,c\n", "line 2.*comment or a link"),
        ("0,1\n" + listed(NUMBERS, "{},{}\n"), "line 1, '0,1', is unlike"),
        ("0,1\n" + listed(NUMBERS, "{},{}\n") + "0,1\n", "line 1, '0,1', is unlike"),
        ("boss,aide,from,to\n" + listed(WORDS, "{},{},2019,2020\n"), r"which.*columns=\(0, 1\)"),
        ("tf,target,source\n" + listed(WORDS, "{},{},KEGG\n"), r"which.*columns=\(0, 1\)"),
        ('name,friend\na,b\nb,"a, c"\nc,b\n', "line 3.*lists several nodes"),
        ("source,target\n1,2;3\n2,3\n3,1;2\n", "line 2.*lists several nodes"),
        ("source,target\na,b\n,c\n,d\nb,c\n,d\n", "line 3.*merged cells"),
        ("Id,Label\n1,Ann\n2,Bob\n", "table of nodes"),
        ("11\n" + listed(NUMBERS, "{} {}\n"), "line 1, '11', is unlike"),
        ("1,2,3,4,5\n2,1,,,\n3,1,4,,\n4,1,3,,\n5,1,,,\n", "number of fields"),
        ("0 3.9 0.1\n1 2.4 0.2\n2 3.1 0.3\n3 2.5 0.4\n4 5.6 0.5\n5 1.1 0.6\n", "table of nodes"),
        ("source,target,nodes=3\n0,1,\n1,3,\n", "from 0 to 2"),
        ("1,2.0\n2,3.0\n", r"2 and 2\.0"),
    ],
)
def test_a_bad_or_ambiguous_file_is_refused_with_its_name(read, contents, message):
    with pytest.raises(ValueError, match=rf"links\.txt: .*{message}"):
        read(contents)


@pytest.mark.parametrize("form", ["{} {}\n", "n{},n{}\n\n", '"n, {}","n, {}"\n', "{}000,{}000\n"])
def test_a_file_of_many_blocks_agrees_with_networkx(read, form, monkeypatch):
    monkeypatch.setattr(fields, "_BLOCK_BYTES", 300)
    pairs = np.random.default_rng(1).integers(1, 90, size=(1500, 2)).tolist()
    peer = nx.Graph(pairs)
    peer.remove_edges_from(list(nx.selfloop_edges(peer)))
    graph = read(listed(pairs, form))
    assert np.array_equal(graph.to_scipy().toarray(), nx.to_numpy_array(peer))
    line = 1500 * form.count("\n") + 1
    with pytest.raises(ValueError, match=f"line {line}, 'x;y'"):
        read(listed(pairs, form) + "x;y\n")


@given(
    rows=st.lists(st.lists(st.text('a ,;"\t\né', max_size=4), max_size=4), max_size=6),
    block=st.sampled_from([1, 10, 1000]),
    separator=st.sampled_from(",;\t"),
)
def test_fields_are_those_that_the_csv_module_wrote(rows, block, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator, lineterminator="\n").writerows(rows)
    with mock.patch.object(fields, "_BLOCK_BYTES", block):
        table = fields.split_table(written.getvalue().encode(), separator, range(4), 1)
    expected = [[field.strip() for field in [*row, "", "", "", ""][:4]] for row in rows]
    found = zip(*(column.to_pylist() for column in table.columns.values()), strict=True)
    assert list(map(list, found)) == [row for row in expected if any(row)]


def test_reading_an_edge_list_does_not_wait_for_numba(tmp_path):
    (tmp_path / "a.txt").write_text("1 2\n2 3\n")
    program = "import sys, qnet; qnet.read_graph(sys.argv[1]); sys.exit('numba' in sys.modules)"
    assert not subprocess.run([sys.executable, "-c", program, tmp_path / "a.txt"]).returncode


def test_a_wrong_path_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        read_graph(tmp_path / "absent.csv")
    with pytest.raises(TypeError, match="path"):
        read_graph(3)


@pytest.mark.parametrize("odd", ["+1", "-0", "-1", "01", "0x1", "1" * 19])
def test_only_plain_digits_are_read_as_numbers(tmp_path, odd):
    (path := tmp_path / "links.csv").write_text(f"source,target\n0,1\n1,{odd}\n{odd},2\n")
    assert read_graph(path).labels == ("0", "1", odd, "2")


def test_an_edge_list_is_read_and_written_without_the_slow_imports(tmp_path):
    (tmp_path / "a.txt").write_text("# Made by hand\n1 2 0.5\n2 3 1.5\n4\n3 1 1\n")
    (tmp_path / "b.csv").write_text('from,to,year\n"Doe, J",Roe,1\nRoe,Poe,2\nfrom,to,year\n')
    slow = "{'pandas', 'scipy', 'igraph', 'numba', 'bs4', 'tqdm'}"
    code = "import sys, qnet; qnet.read_graph('a.txt'); g = qnet.read_graph('b.csv')"
    code += "; qnet.write_graph(g, 'c.csv'); qnet.write_graph(g, 'c.graphml')"
    command = [sys.executable, "-c", f"{code}; print({slow} & sys.modules.keys())"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).stdout.strip() == b"set()"
