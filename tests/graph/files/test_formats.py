"""Matrix Market, Pajek, GML, GraphML and Mercator's files, from peers and with published quirks."""

import warnings

import igraph
import networkx as nx
import pytest
from scipy import io

from qnet import Graph, ReductionWarning, as_graph, read_graph
from qnet.graph.files.reading import mercator_parameters

ENTRIES = "2 1\n3 2\n"
PATH = Graph([(0, 1), (1, 2)], labels="1234")
BANNER = "%%MatrixMarket matrix coordinate pattern symmetric\n"
COORDINATES = """# Parameters
#   - nb. vertices:      3
#        Vertex       Inf.Kappa       Inf.Theta    Inf.Hyp.Rad.
              b         175.411       0.0164008         14.2948
            007         66.8626         3.14513         16.2238
              a             7.5             0.5         20.5555
# Internal variables
"""


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.mtx", f"{BANNER}% remark\n\n4 4 2\n{ENTRIES}"),
        ("a.txt", f"{BANNER[1:]}4 4 2\n{ENTRIES}".replace("\n", " \r\n").rstrip()),
        ("a.mtx", f"{BANNER.replace('pattern', 'real')}4 4 3\n2 1 1\n3 2 1.0\n4 1 0\n"),
        ("a.net", "% remark\r\n*vertices 4\r\n*edgeslist\r\n2 1 3\r\n"),
        ("a.txt", f"\ufeff*Vertices 4\n*Edges\n{ENTRIES}".rstrip()),
        (
            "a.gml",
            'Creator "x"\ngraph\n[ node [ id 1 ] node [ id 2 ] node [ id 3 ] node [ id 4 ]\n'
            "edge [ source 2 target 1 ] edge [ source 3 target 2 ] ]",
        ),
    ],
)
def test_numbered_nodes_keep_their_numbers_and_the_isolated_one(saved, name, text):
    assert read_graph(saved(name, text)) == PATH


def test_matrix_market_without_its_banner(saved):
    with pytest.warns(ReductionWarning, match="no Matrix Market banner"):
        assert read_graph(saved("a.mtx", f"4 4 2\n{ENTRIES}")) == PATH
    assert read_graph(saved("a.mtx", ENTRIES)) == Graph([(0, 1), (0, 2)], labels="213")


def test_files_that_peers_wrote(tmp_path):
    peer = nx.Graph([("Zoë & co", "NA"), ("NA", "007"), ("007", "a <b>")])
    peer.add_node("alone")
    graph = as_graph(peer)
    nx.write_pajek(peer, tmp_path / "a.net")
    read = read_graph(tmp_path / "a.net")
    assert Graph(read.edges, labels=read.labels) == graph
    io.mmwrite(tmp_path / "a.mtx", graph.to_scipy())
    io.mmwrite(tmp_path / "dense.mtx", graph.to_scipy().toarray())
    for name in ("a.mtx", "dense.mtx"):
        assert read_graph(tmp_path / name) == Graph(graph.edges, labels="12345")
    nx.set_node_attributes(peer, 0.5, "size")
    nx.write_gml(peer, tmp_path / "a.gml")
    nx.write_graphml(peer, tmp_path / "a.graphml")
    as_graph(peer).to_igraph().write_graphml(str(tmp_path / "igraph.graphml"))
    for name in ("a.gml", "a.graphml", "igraph.graphml"):
        assert read_graph(tmp_path / name) == as_graph(peer)


def test_arcs_are_reduced_and_repeated_names_stay_apart(saved):
    text = '*Vertices 3\n1 "a"\n2 "a"\n3 "b"\n*Arcs\n1 2 2\n2 1 1\n3 3 1\n'
    with pytest.warns(ReductionWarning, match="directions.*weights.*1 loop.*1 repeated"):
        graph = read_graph(saved("a.net", text))
    assert graph == Graph([(0, 1)], labels="123", node_data={"name": ["a", "a", "b"]})


def test_arcs_and_edges_in_one_pajek_file_are_all_links(saved):
    with pytest.warns(ReductionWarning, match="directions"):
        assert read_graph(saved("a.net", "*Vertices 4\n*Edges\n1 2\n*Arcs\n2 3\n")) == PATH


def test_mercators_parameters_are_read(saved):
    text = COORDINATES.replace("3\n", "3\n#   - beta:      1.60383\n#   - mu:   5.4e-03\n", 1)
    assert mercator_parameters(saved("a.inf_coord", text)) == (1.60383, 0.0054)
    with pytest.raises(ValueError, match=r"a\.inf_coord: .*beta"):
        mercator_parameters(saved("a.inf_coord", COORDINATES))


def test_mercator_coordinates_are_matched_by_label(saved):
    coordinates = saved("a.inf_coord", COORDINATES)
    alone = read_graph(coordinates)
    assert alone.labels == ("b", "007", "a")
    assert alone.node_data["kappa"].tolist() == [175.411, 66.8626, 7.5]
    graph = read_graph(saved("a.edge", "a b\nb 007\n"), coordinates=coordinates)
    assert graph.node_data["theta"].tolist() == [0.5, 0.0164008, 3.14513]
    with pytest.raises(ValueError, match=r"a\.inf_coord: .*node '7'"):
        read_graph(saved("a.edge", "a b\nb 7\n"), coordinates=coordinates)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.net", "*Vertices 3\n*Edges\n1 2\nmore\n2 3\n", "line 4, 'more'"),
        ("a.net", "*Vertices 3\n*Edges\n1,2\n", "line 3, '1,2'"),
        ("a.net", "*Vertices 2\n*Partition a\n*Vertices 2\n1\n1\n*Edges\n1 2\n", "partition"),
        ("a.gml", "graph [ node [ id 0 ] ]\n" * 2, "several graphs"),
        ("a.mtx", f"{BANNER.replace('pattern', 'real')}4 4 1\n2 1 0,5\n", "commas"),
        ("a.mtx", BANNER + ENTRIES, "line 2.*size line"),
        ("a.mtx", f"{BANNER}4 5 2\n{ENTRIES}", "square"),
        ("a.mtx", f"{BANNER}4 4 3\n{ENTRIES}", "cut off"),
        ("a.mtx", f"{BANNER}4 4 1\n{ENTRIES}", "do not match the size line"),
        ("a.mtx", f"{BANNER}%\n2 2 2\n{ENTRIES}", "Line 5"),
        ("a.mtx", f"{BANNER}4 4 99999999999\n{ENTRIES}", "cut off"),
        ("a.mtx", f"{BANNER}{10**12} {10**12} 2\n{ENTRIES}", "over the limit"),
        ("a.net", "*Vertices 2000000000\n*Edges\n1 2\n", "over the limit"),
        ("a.net", '*Vertices 3\n1 "a"\n', "cut off"),
        ("a.net", "*Vertices 3\n*Edges\n1 2\n2", "line [45]"),
        ("a.gml", "graph [\nnode [ id 1 ]\nnode [", "cut off.*line 3"),
        ("a.gml", "Creator", "not valid"),
        ("a.graphml", '<?xml version="1.0"?>\n<graphml><graph><node id="a"/>', "cut off"),
        ("a.graphml", "<graphml><graph></graph><graph></graph></graphml>", "several"),
        ("a.inf_coord", COORDINATES[:-100], "cut off"),
        ("a.inf_coord", COORDINATES.replace("7.5", "nan"), "line 6"),
    ],
)
def test_a_damaged_file_is_refused_with_its_name(saved, name, text, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read_graph(saved(name, text))


def test_columns_are_only_for_edge_lists(tmp_path):
    igraph.Graph.Ring(3).write_gml(str(tmp_path / "a.gml"))
    with pytest.raises(ValueError, match="columns is for edge lists"):
        read_graph(tmp_path / "a.gml", (0, 1))


@pytest.mark.filterwarnings("ignore::qnet.ReductionWarning")
@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 4\n\n*Edges\n2 1\n \n\n3 2\n\n",
        "\n% remark\n\n*Vertices 4\n1 1\n\n2 2\n*Arcs\n\n*Edges\n\n2 1\n3 2",
        "*Vertices 4\n*Edges\n2 1\n  % a\n# b\n3 2\n\n*Vector x\n*Vertices 4\n1\n1\n1\n1\n",
        " *Vertices 4\n *Edges\n 2 1\n\t*Arcs\n 3 2\n",
        '*Vertices 4\n*Arcs :1 "likes"\n2 1\n*Arcs :2 "helps"\n3 2\n',
    ],
)
def test_pajek_is_read_past_blank_lines_and_relations(saved, text):
    assert read_graph(saved("a.net", text)) == PATH
    with pytest.raises(ValueError, match="several networks"):
        read_graph(saved("a.paj", f"*Network a\n{text}\n" * 2))


def test_a_fraction_in_a_matrix_of_integers_is_a_link(saved):
    text = f"{BANNER.replace('pattern', 'integer')}4 4 2\n2 1 0.5\n3 2 1\n"
    with pytest.warns(ReductionWarning, match="ignored weights"):
        assert read_graph(saved("a.mtx", text)) == PATH


def test_a_number_as_a_gml_label_keeps_its_short_form(saved):
    text = "graph [ node [ id 0 label 0.1 ] node [ id 1 label 7 ] ]"
    assert read_graph(saved("a.gml", text)).labels == ("0.1", "7")


@pytest.mark.parametrize(
    "link",
    [
        "edge # first\n[ source 1 target 2 ]",
        'edge [ note "a # b" source\n# an "odd [ remark\n1 target 2 kind C#]',
        "edge [ source 1.0 target 2e0 ]",
    ],
)
def test_a_gml_link_survives_comments_and_ids_written_as_floats(saved, link):
    text = f"graph [ node [ id 1 ] node [ id 2 ] {link} ]"
    assert read_graph(saved("a.gml", text)) == Graph([(0, 1)], labels="12")


def test_a_gml_string_with_escaped_quotes_is_refused_and_not_cut(saved):
    with pytest.raises(ValueError, match="not valid in line 2"):
        read_graph(saved("a.gml", 'graph [\nnode [ id 1 label "a \\"b\\" c" ] ]'))


@pytest.mark.parametrize("late", [str(2**32 + 7), "007", "0x7", "9" * 19])
def test_a_label_far_below_many_small_numbers_is_a_node_of_its_own(saved, late):
    n = 30_000  # The rows fill more than one block.
    text = "source,target\n" + "".join(f"{i},{i + 1}\n" for i in range(n)) + f"{n},{late}\n"
    with warnings.catch_warnings(action="ignore", category=ReductionWarning):
        graph = read_graph(saved("a.csv", text), columns=(0, 1))
    assert graph.labels == (*map(str, range(n + 1)), late)


@pytest.mark.parametrize(
    ("name", "text"), [("a.tgf", "1 one\n2 two\n#\n1 2\n"), ("a.lgl", "# a\nb 0.5\n")]
)
def test_formats_whose_rows_look_like_links_are_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match="not read"):
        read_graph(tmp_path / name)


def test_gml_reads_its_own_keys_in_any_case(tmp_path):
    path = tmp_path / "network.gml"
    nodes = "Node [ ID 1 Size 5 ] NODE [ ID 2 Size 6 ] node [ ID 3 Size 7 ]"
    path.write_text(f"Graph [ {nodes} Edge [ Source 1 Target 3 ] ]")
    graph = read_graph(path)
    assert graph.edges.tolist() == [[0, 2]]
    assert graph.node_data["Size"].tolist() == [5, 6, 7]
    path.write_text("graph [ node [ id 1 ID 8 ] node [ id 2 ID 9 ] edge [ source 1 target 2 ] ]")
    assert read_graph(path).node_data["ID"].tolist() == [8, 9]


def test_an_error_that_igraph_wraps_is_a_refusal_too(saved, monkeypatch):
    def fail(_):  # As it sometimes does, when it warns of a file and then refuses it.
        raise SystemError from igraph.InternalError("Error at x.c:1: No such key. -- Parse error")

    monkeypatch.setattr(igraph.Graph, "Read_GraphML", fail)
    with pytest.raises(ValueError, match=r"a\.graphml: .*not valid: No such key\.$"):
        read_graph(saved("a.graphml", "<graphml><graph/></graphml>"))
