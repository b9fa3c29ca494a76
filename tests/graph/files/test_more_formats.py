"""GEXF, JSON, METIS, DIMACS, DL, SIF, adjacency lists, matrices, KONECT and workbooks."""

import json

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

from qnet import ReductionWarning, read_graph

pytestmark = pytest.mark.filterwarnings("ignore::qnet.ReductionWarning")

# A triangle with a tail, and a node with no link.
NUMBERED = "1 2 3 4 5", "1-2 1-3 2-3 3-4"
NAMED = "a b c d e", "a-b a-c b-c c-d"
TWO_MODE = "a b c x y z", "a-x a-y b-y c-z"
MATRIX = "0 1 1 0 0\n1 0 1 0 0\n1 1 0 1 0\n0 0 1 0 0\n0 0 0 0 0\n"
ROWS = "".join(f"{name} {row}" for name, row in zip("abcde", MATRIX.splitlines(True), strict=True))
LETTERS = "a\nb\nc\nd\ne\n"


def contents(graph):
    if isinstance(graph, nx.Graph):
        return set(map(str, graph)), {frozenset(map(str, link)) for link in graph.edges}
    if isinstance(graph, tuple):
        return set(graph[0].split()), {frozenset(link.split("-")) for link in graph[1].split()}
    return contents(graph.to_networkx())


@pytest.fixture
def read(tmp_path):
    def run(name, text, **options):
        (tmp_path / name).write_text(text, "utf-8")
        return read_graph(tmp_path / name, **options)

    return run


def as_json(convert):
    return lambda graph, path: path.write_text(json.dumps(convert(graph)))


def as_matrix(**options):
    return lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path, **options)


@pytest.mark.parametrize("names", [str, "n{}".format, "Zoë-{}".format])
@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.gexf", nx.write_gexf),
        ("a.xml", lambda graph, path: nx.write_gexf(graph, path, version="1.1draft")),
        ("a.gml", nx.write_gml),
        ("a.graphml", nx.write_graphml),
        ("a.net", nx.write_pajek),
        ("a.json", as_json(lambda graph: nx.node_link_data(graph, edges="edges"))),
        ("a.txt", as_json(lambda graph: nx.node_link_data(graph, edges="links"))),
        ("a.cyjs", as_json(nx.cytoscape_data)),
        ("a.txt", nx.write_adjlist),
        ("a.adjlist", lambda graph, path: nx.write_adjlist(graph, path, delimiter=",")),
        ("a.adjlist", nx.write_multiline_adjlist),
        ("a.csv", as_matrix()),
        ("a.csv", as_matrix(index_label="id")),
        ("a.csv", as_matrix(index_label=False)),
        ("a.csv", as_matrix(index=False)),
        ("a.csv", as_matrix(sep=";", decimal=",")),
        ("a.txt", as_matrix(sep=" ")),
        ("a.xlsx", lambda graph, path: nx.to_pandas_adjacency(graph).to_excel(path)),
    ],
)
def test_what_networkx_and_pandas_write_is_the_same_graph(tmp_path, name, write, names):
    peer = nx.gnm_random_graph(70, 90, seed=1)
    peer = nx.relabel_nodes(peer, {node: names(node) for node in peer})
    write(peer, tmp_path / name)
    assert contents(read_graph(tmp_path / name)) == contents(peer)


@pytest.mark.parametrize(
    ("name", "text", "graph"),
    [
        ("a.graph", "% c\n5 4\n2 3\n1 3\n% c\n1 2 4\n3\n\n", NUMBERED),
        ("a.graph", "5 4 0\n2 3 \n1 3 \n1 2 4 \n3", NUMBERED),
        ("a.metis", "5 4 1\n2 5 3 1\n1 5 3 4\n1 1 2 4 4 2\n3 2\n\n", NUMBERED),
        ("a.graph", "5 4 010 2\n0 1 2 3\n4 4 1 3\n1 1 1 2 4\n2 2 3\n1 1\n", NUMBERED),
        ("a.graph", "5 4 111\n1 1 2 5 3 1\n1 1 1 5 3 4\n1 1 1 1 2 4 4 2\n1 1 3 2\n1 1\n", NUMBERED),
        ("a.graph", "3 3\n2 3\n1 3\n1 2\n", ("1 2 3", "1-2 1-3 2-3")),
        ("a.graph", "1 2\n2 3\n3 4\n", ("1 2 3 4", "1-2 2-3 3-4")),
        ("a.col", 'c "a\nc\np edge 5 4\nn 1 7\ne 1 2\ne 1 3\ne 2 3\ne 3 4\n', NUMBERED),
        ("a.clq", "p col  5  8\t\ne 1 2\ne 1 3\ne 2 3\ne 3 4\n", NUMBERED),
        ("a.gr", "p sp 5 5\nc\na 1 2 9\na 2 1 9\na 1 3 1\na 2 3 1\na 3 4 0\n", NUMBERED),
        ("a.gr", "p tw 5 4\n1 2\n1 3\n2 3\n3 4\n", NUMBERED),
        ("a.dat", f"DL N = 5\nData:\n{MATRIX}", NUMBERED),
        ("a.dl", f"dl n=5\nformat = fullmatrix\nlabels:\na,b,c,d,e\ndata:\n{MATRIX}", NAMED),
        ("a.dl", f"dl\nn = 5\nlabels embedded\ndata:\na b c d e\n{ROWS}", NAMED),
        ("a.dl", f"dl n=5 row labels embedded data:\n{ROWS}", NAMED),
        (
            "a.dat",
            f"DL\nN=5 NM=2\nFORMAT = FULLMATRIX DIAGONAL PRESENT\nROW LABELS:\n{LETTERS}COLUMN "
            f'LABELS:\n{LETTERS}LEVEL LABELS:\n"one"\n"two"\nDATA:\n{"0 " * 25}\n{MATRIX}',
            NAMED,
        ),
        (
            "a.dl",
            "dl n=5 format=lowerhalf diagonal=absent\ndata:\n1\n1 1\n0 0 1\n0 0 0 0",
            NUMBERED,
        ),
        ("a.dl", "dl n 5 format uh\ndata:\n0 1 1 0 0\n0 1 0 0\n0 1 0\n0 0\n0", NUMBERED),
        ("a.dl", "dl\nformat=edgelist1\nn=5\ndata:\n1 2 .5\n1,3\n2 3\n3 4\n4 5 0\n", NUMBERED),
        ("a.dl", "DL n=5\nformat=el1\nlabels embedded:\ndata:\na b\na c\nb c\nc d\ne\n", NAMED),
        ("a.dl", f"dl n=5 format=nodelist1\nlabels:\n{LETTERS}data:\n1 2 3\n3 2 4\n", NAMED),
        (
            "a.dl",
            "dl nr=3, nc=3\nrow labels:\na b c\ncol labels:\nx y z\ndata:\n1 1 0\n0 1 0\n0 0 1",
            TWO_MODE,
        ),
        ("a.dl", "dl nr=3 nc=3 format=nodelist2 labels embedded data:\na x y\nb y\nc z", TWO_MODE),
        ("a.dl", "dl nr=1 nc=2 format=edgelist2 data:\n1 1\n", ("L1 R1 R2", "L1-R1")),
        ("a.sif", "a pp b c\nb pd c\nc pp d\ne\n", NAMED),
        ("a.sif", "a\tbinds to\tb\tc\nb\t-1\tc\nc\tpp\td\ne\t\t\n", NAMED),
        ("a.sif", "source interaction target score\na pp b 1\n", ("a b", "a-b")),
        ("a.adj", "a: b c\nb: c\nc: d\ne:\n", NAMED),
        ("a.adj", "a: b, c\nb: c\nc: d\ne:\n", NAMED),
        ("a.adj", "a\tb c\nb\tc\nc\td\ne\n", NAMED),
        ("a.adjlist", "1\t2,3\n2\t3 # a remark\n3\t4\n5\n", NUMBERED),
        ("a.txt", MATRIX, NUMBERED),
        ("a.txt", ROWS, NAMED),
        ("a.csv", f" a b c d e\n{ROWS}".replace(" ", ", "), NAMED),
        ("a.tsv", f" a b c d e\n{ROWS}".replace(" ", "\t").replace("0", ""), NAMED),
        ("a.txt", f"Table 1\n\n  a b c d e\n{ROWS}", NAMED),
        ("a.csv", f",V1,V2,V3,V4,V5\n{ROWS.replace(' ', ',')}", NAMED),
        ("a.csv", ",e,d,c,b,a\na,,,1,1,-\nb,,,1,-,\nc,,1,-,,\nd,,,,,\ne,,,,,\n", NAMED),
        ("a.csv", ",X1,X2,X3\n1,0,1,0\n2,1,0,0\n3,0,0,0\n", ("1 2 3", "1-2")),
        ("a.csv", "Clubs;;;\n;;;\nname;x;y;z\na;1;1;0\nb;0;1;0\nc;0;0;1\n", TWO_MODE),
        ("a.csv", ",x,y,z\na,x,x,\nb,,x,\nc,,,x\n", TWO_MODE),
        ("a.csv", ",x,y\na,1,0\nb,0,1\nc,0,0\n", ("a b c x y", "a-x b-y")),
        ("a.net", f'*Vertices 5\n*Matrix :1 "a"\n{MATRIX}*Matrix :2\n{MATRIX}', NUMBERED),
        ("a.net", "*Vertices 3 1\n*Matrix\n0 1\n", ("1 2 3", "1-3")),
        ("a.net", '*Vertices 2\n1 "a" [1-5]\n2 b [2,4]\n*Edges\n1 2 1 [2]\n', ("a b", "a-b")),
        ("out.a", "% bip unweighted\n% 1 2 1\n1 1\n", ("L1 L2 R1", "L1-R1")),
        (
            "out.a",
            "% asym dynamic\n1 2 1 5\n2 1 1 6\n1 2 -1 7\n2 3 -1 9\n2 3 1 8\n",
            ("1 2 3", "1-2"),
        ),
        (
            "a.gml",
            "graph [ node [ id 1 ] node [ id 2 ] # edge [ source 1 target 1 ]\nnode [ id 3 ] edge "
            '[ graphics [ source 3 ] target 01 source "2" ] edge [ source 2 target 3 value 2 ] ]',
            ("1 2 3", "1-2 2-3"),
        ),
        ("out.a", "% sym signed\n1 2 -1\n", ("1 2", "1-2")),
        (
            "a.json",
            '{"nodes": [{"name": "1"}, {"name": "b"}, {"name": "c"}], '
            '"links": [{"source": 1, "target": 2}]}',
            ("1 b c", "b-c"),
        ),
        (
            "a.gexf",
            '<gexf xmlns="http://gexf.net/1.3"><graph><nodes><node id="0" label="a"/>'
            '<node id="1" label="b"/><node id="2" label="c"/></nodes><edges><edge source="0" '
            'target="1" type="directed"/><edge source="1" target="2"/></edges></graph></gexf>',
            ("a b c", "a-b b-c"),
        ),
    ],
)
def test_a_file_gives_the_graph_that_its_format_defines(read, name, text, graph):
    assert contents(read(name, text)) == contents(graph)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.graph", "5 4\n2 3\n1 3\n1 2 4\n", "cut off"),
        ("a.graph", "3 2\n1\n0 2\n1\n", "line 3.*neighbours"),
        ("a.col", "p edge 5 4\ne 1 2\n", "cut off"),
        ("a.col", "p edge 5 2\ne 1 2\ne 1", "line 3, 'e 1', is no link"),
        ("a.col", "p edge 5 1\ne 0 2\n", "line 2.*not in 1 … 5"),
        ("a.dl", f"dl n=5 data:\n{MATRIX[:-4]}", "cut off"),
        ("a.dl", "dl n=2 format=edgelist1 data:\n1 3\n", "'3' is not among"),
        ("a.dl", "dl n=2 format=blockmatrix data:\n", "blockmatrix is not read"),
        ("a.dl", "dl n=9999999999 format=edgelist1 data:\n1 2\n", "over the limit"),
        ("a.sif", "a pp b\nb pp", "line 2"),
        ("a.adjlist", "a 2\nb {}\n", "cut off"),
        ("a.json", '{"nodes": [{"id": "a"}], "links": [', "cut off"),
        (
            "a.json",
            '{"nodes": [{"id": 1}], "links": [{"source": 1, "target": 0}]}',
            "link number 1",
        ),
        ("a.gexf", "<gexf><graph><nodes>", "cut off"),
        ("a.net", f"*Vertices 5\n*Matrix\n{MATRIX[:-10]}", "cut off"),
        ("a.txt", f"a b c d e\n{ROWS[:-12]}", "cut off"),
        ("a.txt", f"a b c d e\n{ROWS[:-4]}", "cut off"),
        ("a.txt", f"a b c d e\n{ROWS.replace('b 1', 'b n/a')}", "line 3.*no row of a matrix"),
        ("a.txt", f"a b c d E2\n{ROWS}", "a row and no column for 'e'"),
        ("a.csv", ',x,y,z\n"a\nA",1,0,0\nb,0,1,0\nc,0,0,1\n', "line 2.*quote"),
        ("a.csv", ",x,y,Total\na,1,0,1\nb,0,0,0\nc,0,1,1\n", "'Total', is a sum"),
        ("a.csv", ",x,y,z\na,1,0,0\na,0,1,0\nc,0,0,1\n", "two rows"),
        ("a.csv", "id,h,w,x,y\na,1,2,3,4\nb,2,3,4,5\nc,3,1,2,9\n", "table of nodes.*'matrix'"),
    ],
)
def test_a_damaged_or_doubtful_file_is_refused_and_no_columns_are_offered(
    read, name, text, message
):
    with pytest.raises(ValueError, match=f"{name}: .*{message}") as refusal:
        read(name, text)
    assert "columns=" not in str(refusal.value)


def test_the_format_that_the_user_names_is_obeyed(read):
    text = "1 1 0\n0 2 1\n"
    assert contents(read("a", text, format="matrix"))[0] == {"L1", "L2", "R1", "R2", "R3"}
    assert contents(read("a", text, format="adjlist")) == contents(("0 1 2", "0-1 0-2"))
    assert contents(read("a.sif", "a b\n", format="edgelist")) == contents(("a b", "a-b"))
    with pytest.raises(ValueError, match=r"format must be one of edgelist, .*gexf"):
        read("a", text, format="dot")


def test_attributes_of_nodes_are_kept(tmp_path):
    peer = nx.Graph([("a", "b")])
    peer.add_nodes_from([("a", {"size": 2, "x": 0.5, "on": True}), ("b", {"size": 3, "on": False})])
    for name, write in (("a.gexf", nx.write_gexf), ("a.json", as_json(nx.node_link_data))):
        write(peer, tmp_path / name)
        data = read_graph(tmp_path / name).node_data
        assert (data["size"].tolist(), data["on"].tolist()) == ([2, 3], [True, False])
        assert np.array_equal(data["x"], [0.5, np.nan], equal_nan=True)


def test_a_workbook_is_read_from_its_sheet_of_links(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in [["A survey"], [], ["Year", "From", "To"], [1, "Doe, J", 7.0], [1, "7", 'a "b"']]:
        sheet.append(row)
    book.save(path)
    with pytest.warns(ReductionWarning, match="'Year'"):
        assert read_graph(path).labels == ("Doe, J", "7", 'a "b"')
    assert read_graph(path, ("Year", "To")).labels == ("1", "7", 'a "b"')
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(ValueError, match=r"sheets.*'Data'"):
        read_graph(path)
    pd.DataFrame({"source": ["a"], "target": ["#N/A"]}).to_excel(path, index=False)
    with pytest.raises(ValueError, match="spreadsheet's error"):
        read_graph(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.dl", "dl n=3 labels embedded\ndata:\na b c\nA 0 1 0\nb 1 0 1\nC 0 1 0\n"),
        ("a.dl", "dl n=3\nlabels:\na,b,c\nlabels embedded\ndata:\n0 1 0\n1 0 1\n0 1 0\n"),
        ("a.json", '[{"source": "a", "target": "b"}, {"source": "b", "target": "c"}]'),
        (
            "a.json",
            '{"elements": [{"data": {"id": "a"}}, {"data": {"id": "b"}}, {"data": {"id": "c"}},'
            '{"data": {"source": "a", "target": "b"}}, {"data": {"source": "b", "target": "c"}}]}',
        ),
    ],
)
def test_looser_forms_of_dl_and_json(read, name, text):
    assert contents(read(name, text)) == contents(("a b c", "a-b b-c"))


@pytest.mark.parametrize("separator", [",", ", ", "; ", "\t", " | "])
@pytest.mark.parametrize("corner", [[""], ["name"], []])
def test_spaces_in_the_labels_of_a_matrix_do_not_separate(read, separator, corner):
    names = ["Mary Ann", "Ann Lee", "Lee Roy", "Bo", "A B"]
    rows = [[name, *row.split()] for name, row in zip(names, MATRIX.splitlines(), strict=True)]
    graph = read("a.txt", "".join(separator.join(row) + "\n" for row in [corner + names, *rows]))
    assert graph.labels == tuple(names)
    assert graph.edges.tolist() == [[0, 1], [0, 2], [1, 2], [2, 3]]


def test_spaces_in_the_labels_of_a_two_mode_matrix_do_not_separate(read):
    lines = ["Club 2 | A | North Club", "Jo Lee | 1 | 1 | 0", "B 1 | 1 | 0 | 0", "2 Jo | 0 | 0 | 1"]
    graph = read("a.txt", "\n".join(lines))
    links = {"/".join(graph.labels[end] for end in link) for link in graph.edges}
    assert links == {"Jo Lee/Club 2", "Jo Lee/A", "B 1/Club 2", "2 Jo/North Club"}


def test_a_matrix_column_with_no_label_makes_no_node(read):
    with pytest.raises(ValueError, match="column 2 of the matrix has no label"):
        read("a.csv", ",1,,3,4\n1,0,1,0,0\n2,1,0,1,0\n3,0,1,0,1\n4,0,0,1,0\n")
