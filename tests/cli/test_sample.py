import json

import pytest

import qnet

SMALL = ["sample", "--n", "3e2", "--beta", 1.5, "--gamma", 2.5]


def test_the_printed_seed_repeats_the_saved_graph(command, tmp_path):
    status, output, errors = command(*SMALL, "--save", tmp_path / "g.npz", "--json")
    assert (status, errors) == (0, [])
    summary = json.loads(output)
    graph = qnet.S1Ensemble(n=300, beta=1.5, mean_degree=10, gamma=2.5).sample(rng=summary["seed"])
    assert qnet.load(tmp_path / "g.npz") == graph
    assert qnet.saved_metadata(tmp_path / "g.npz")["metadata"]["seed"] == summary["seed"]
    assert summary["links"] == len(graph.edges)
    assert summary["mean_clustering"] == qnet.mean_clustering(graph)


@pytest.mark.parametrize(("name", "layout"), [("g.csv", "circle"), ("g.graphml", "disc")])
def test_other_formats_and_pictures(command, tmp_path, name, layout):
    files = ["--save", tmp_path / name, "--plot", tmp_path / "g.png", "--layout", layout]
    assert command(*SMALL, "--seed", 1, *files)[0] == 0
    graph = qnet.S1Ensemble(n=300, beta=1.5, mean_degree=10, gamma=2.5).sample(rng=1)
    assert (qnet.read_graph(tmp_path / name).to_scipy() != graph.to_scipy()).nnz == 0
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")


def test_a_graph_too_sparse_to_have_clustering(command, tmp_path):
    words = ["--n", 2, "--beta", "inf", "--mean-degree", 0.5, "--save", tmp_path / "g.npz"]
    summary = json.loads(command("sample", *words, "--json")[1])
    assert (summary["beta"], summary["mean_clustering"]) == ("inf", None)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--beta", -1], "beta"),
        (["--n", 5], "mean_degree"),
        (["--n", "1e12"], "n must"),
        (["--layout", "square"], "--layout"),
        (["--save", "g.xyz"], "g.xyz"),
        (["--save", "missing/g.npz"], "missing"),
        (["--save", "g.npz", "--plot", "g.xyz"], "xyz"),
    ],
)
def test_a_mistake_gets_one_line_and_no_file(command, tmp_path, monkeypatch, words, named):
    monkeypatch.chdir(tmp_path)
    status, output, (line,) = command(*SMALL, *words)
    assert status != 0
    assert named in line
    assert not output
    assert not list(tmp_path.iterdir())
