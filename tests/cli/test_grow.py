import json
import subprocess
import sys

import pytest
from scipy import stats

import qnet


def test_the_summary_the_file_and_the_picture_are_of_one_history(command, tmp_path):
    saved, picture = tmp_path / "run.npz", tmp_path / "run.png"
    status, printed, _ = command(
        "grow", "bose", "-n", "1e3", "--save", saved, "--plot", picture, "--json"
    )
    summary, history = json.loads(printed), qnet.load(saved)
    assert status == 0
    assert history == qnet.BoseEinsteinNetwork(beta=0.05).grow(1000, rng=summary["seed"])
    assert summary["largest_degree"] == history.largest_degree()[-1]
    assert summary["attachment_entropy"] == pytest.approx(history.attachment_entropy()[-1])
    assert summary["log_normalization"] == pytest.approx(history.log_normalization()[-1])
    assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "model"),
    [
        (
            ["--m", "3", "--link-energy", "quadratic"],
            qnet.GeometricNetwork(3, beta=0.05, link_energy="quadratic"),
        ),
        (["--dimension", "3", "--flavor", "-1/2"], qnet.FlavorNetwork(3, -0.5, beta=0.05)),
        (
            ["bose", "--dimension", "1", "--beta", "inf"],
            qnet.FlavorNetwork(1, 1, beta=float("inf")),
        ),
        (
            ["--energies", "0:1/4, 2:3/4"],
            qnet.FermiDiracNetwork(beta=0.05, energies={0: 0.25, 2: 0.75}),
        ),
        (
            ["--energies", "gamma(2, scale=0.5)"],
            qnet.FermiDiracNetwork(beta=0.05, energies=stats.gamma(2, scale=0.5)),
        ),
    ],
)
def test_options_choose_the_model(command, tmp_path, words, model):
    status, printed, _ = command(
        "grow", *words, "-n", 50, "--seed", 1, "--save", tmp_path / "a.npz"
    )
    assert (status, qnet.load(tmp_path / "a.npz")) == (0, model.grow(50, rng=1))
    assert "largest degree" in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--beta", "-1"], "beta"),
        (["--beta", "warm"], "--beta"),
        (["-n", "1e15"], "n = "),
        (["--m", "1"], "m must"),
        (["anyon"], "fermi"),
        (["bose", "--m", "3"], "only one"),
        (["--energies", "poisson"], "mu"),
        (["--energies", "describe(3)"], "--energies"),
        (["--energies", "0:0.5"], "sum to 1"),
        (["--flavor", "-2"], "negative"),
        (["--energies", "0:1/2, 0:1/2, 1:1/2"], "twice"),
        (["--dimension", "3", "--color", "curvature"], "--color"),
        (["-n", "9", "--save", "missing/a.npz"], "missing"),
    ],
)
def test_a_mistake_gets_one_line(command, words, message):
    status, _, [line] = command("grow", *words)
    assert status != 0
    assert message in line


@pytest.mark.parametrize(
    "statement", ["import qnet", "from qnet.cli import main; main(['--help'])"]
)
def test_starting_loads_neither_numba_nor_sympy(statement):
    check = f"{statement}; import sys; assert not {{'numba', 'sympy'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True, capture_output=True)
