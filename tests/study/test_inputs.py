"""A resumed scan notices the files and variables that only its costlier points read."""

import functools
import importlib
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qnet


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    Path("data").write_text("7\n")
    return folder


def run(read, n=(1, 2, 3), **options):
    def measure(n, rng):
        return {"x": 0 if n < 3 else time.sleep(0.02) or float(read()), "at": time.perf_counter()}

    return qnet.scan(measure, {"n": n}, store="run", **options or {"workers": 1})


READERS = {
    "pathlib": lambda: Path("data").read_text(),
    "resolved": lambda: Path("data").resolve().read_text(),
    "numpy": lambda: np.loadtxt("data"),
    "pandas": lambda: pd.read_csv("data", header=None).iloc[0, 0],
    "memory map": lambda: np.memmap("data")[0],
    "thread": lambda: ThreadPoolExecutor(1).submit(Path("data").read_text).result(),
}


@pytest.mark.parametrize("reader", READERS)
def test_an_edited_file_is_refused_until_it_is_put_back(reader, caplog):
    first = run(READERS[reader])
    Path("data").write_text("8\n")
    with pytest.raises(ValueError, match="data was changed: 'x' differs at n=3"):
        run(READERS[reader])
    Path("data").write_text("7\n")
    caplog.clear()
    assert run(READERS[reader]).identical(first)
    assert not caplog.records


@pytest.mark.parametrize("reader", ["pathlib", "resolved"])
def test_an_edit_in_a_copy_of_the_project_is_refused(reader, project, monkeypatch, caplog):
    first = run(READERS[reader])
    monkeypatch.chdir(shutil.copytree(project, project.with_name("copy")))
    assert run(READERS[reader]).identical(first)
    assert not caplog.records
    Path("data").write_text("8\n")
    with pytest.raises(ValueError, match="data was changed"):
        run(READERS[reader])


@pytest.mark.parametrize("before", [None, "7"])
@pytest.mark.parametrize(
    "read",
    [
        lambda: os.getenv("QNET_TEST_" + "SCALE".upper(), 7),
        lambda: os.environ.get("QNET_TEST_SCALE", 7),
        lambda: os.path.expandvars("$QNET_TEST_SCALE") == "8",
    ],
)
def test_a_changed_variable_is_refused_and_an_unread_one_is_not(read, before, monkeypatch, caplog):
    if before:
        monkeypatch.setenv("QNET_TEST_SCALE", before)
    first = run(read)
    monkeypatch.setenv("QNET_TEST_UNREAD", "1")
    assert run(read).identical(first)
    assert not caplog.records
    monkeypatch.setenv("QNET_TEST_SCALE", "8")
    with pytest.raises(ValueError, match=r"\$QNET_TEST_SCALE was changed"):
        run(read)
    assert type(os.environ) is os._Environ


def test_a_file_that_one_point_loads_for_the_others_counts_for_them_all():
    table = functools.cache(lambda: np.loadtxt("data"))
    Path("data").write_text("1 2 3")
    scan = functools.partial(qnet.scan, lambda n: time.sleep(0.01 * n) or table()[n], workers=1)
    scan({"n": [0, 1, 2]}, store="run")
    Path("data").write_text("1 2 4")
    with pytest.raises(ValueError, match="no point has read again"):
        scan({"n": [0, 1, 2]}, store="run")
    for grid in [0, 1, 2], [0]:
        table.cache_clear()
        with pytest.raises(ValueError, match="differs at n=2"):
            scan({"n": grid}, store="run")


def test_a_harmless_edit_costs_one_round_of_checks(caplog):
    first = run(READERS["numpy"])
    Path("data").write_text("# A remark\n7\n")
    for _ in range(2):
        assert run(READERS["numpy"]).identical(first)
    assert ["3 stored points are computed again" in text for text in caplog.messages] == [True]
    Path("data").write_text("8\n")
    with pytest.raises(ValueError, match="data was changed"):
        run(READERS["numpy"])


def test_logs_caches_and_temporary_files_do_not_count(caplog):
    def measure(n):
        with Path("log").open("a") as log:
            log.write(f"{len(Path('log').read_text())}\n")
        if not Path("cache").exists():
            Path("draft").write_text("5")
            Path("draft").replace("cache")
        with tempfile.TemporaryDirectory() as folder:
            os.link("data", f"{folder}/result")  # As if another program had written it.
            return n * int(Path("cache").read_text()) * int(Path(folder, "result").read_text())

    first = qnet.scan(measure, {"n": [1, 2]}, store="run", workers=1)
    Path("cache").unlink()
    assert qnet.scan(measure, {"n": [1, 2]}, store="run", workers=1).identical(first)
    assert not caplog.records


def test_a_version_leaves_the_files_to_the_user():
    first = run(READERS["numpy"], workers=1, version=1)
    Path("data").unlink()
    assert run(READERS["numpy"], workers=1, version=1).identical(first)


@pytest.mark.parametrize("how", ["statement", "computed"])
def test_a_module_that_the_function_imports_counts(how, project, monkeypatch):
    def statement():
        from late_settings import J

        return J

    def computed():
        return importlib.import_module("late_settings").J

    monkeypatch.syspath_prepend(project)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    Path("late_settings.py").write_text("J = 7")
    importlib.import_module("late_settings")
    if how == "computed":
        del sys.modules["late_settings"]
    run(read := locals()[how])
    del sys.modules["late_settings"]
    Path("late_settings.py").write_text("J = 80")
    with pytest.raises(ValueError, match=r"late_settings\.(J|py).* was changed"):
        run(read)
    del sys.modules["late_settings"]


@pytest.mark.long
def test_the_files_that_workers_read_count():
    def read():
        return np.loadtxt("data")

    first = run(read, workers=2)
    assert run(read, workers=2).identical(first)
    Path("data").write_text("8\n")
    with pytest.raises(ValueError, match="data was changed"):
        run(read, workers=2)
