"""Runs the derivations, the examples and the code and the commands in the docs."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def files(*patterns):
    paths = [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]
    return [pytest.param(path, id=path.name) for path in paths if not path.name.startswith("_")]


@pytest.mark.long
@pytest.mark.parametrize("script", files("theory/*.py"))
def test_derivation_holds_and_prints_its_result(script, capsys, monkeypatch):
    monkeypatch.syspath_prepend(script.parent)
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.long
@pytest.mark.parametrize("script", files("examples/*.py"))
def test_example_runs(script, tmp_path):
    run = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout


@pytest.mark.long
@pytest.mark.parametrize("page", files("README.md", "docs/*.md"))
def test_code_blocks_run(page, tmp_path):
    def blocks(language):
        return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S))

    text = page.read_text("utf-8")
    assert set(re.findall(r"^```(\w+)", text, re.M)) <= {"python", "sh", "text"}
    (tmp_path / "page.py").write_text(blocks("python"), "utf-8")
    commands = re.findall(r"(?:^|\.venv/bin/)qnet (.*)", blocks("sh"), re.M)
    for words in [["page.py"], *(["-m", "qnet", *shlex.split(c, comments=True)] for c in commands)]:
        run = subprocess.run([sys.executable, *words], cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, (words, run.stderr)


def test_the_api_reference_is_current_and_complete():
    maker = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
    page = maker["page"]()
    assert page == maker["PAGE"].read_text("utf-8"), "run python docs/make_api.py"
    assert not re.findall(r"^.*`: $", page, re.M)
