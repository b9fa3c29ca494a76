"""A resumed scan notices the files and variables that only its costlier points read."""

import contextlib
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
    monkeypatch.setenv("QNET_TEST_SCALE", "")  # So that it is restored if a point sets it.
    monkeypatch.delenv("QNET_TEST_SCALE")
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
        lambda: os.environ.setdefault("QNET_TEST_SCALE", "7"),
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


@pytest.mark.parametrize("folder", ["inner", "../outer", "my-packages"])
def test_a_file_counts_when_the_function_changes_folder(folder):
    def read():
        with contextlib.chdir(folder):
            return Path("table").read_text()

    Path(folder).mkdir()
    Path(folder, "table").write_text("1")
    run(read)
    Path(folder, "table").write_text("2")
    with pytest.raises(ValueError, match="table was changed"):
        run(read)


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="needs /dev/shm")
def test_a_file_in_shared_memory_counts():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        (table := Path(folder, "table")).write_text("1")
        run(table.read_text)
        table.write_text("2")
        with pytest.raises(ValueError, match="table was changed"):
            run(table.read_text)


def test_a_file_that_a_harmless_edit_brings_in_counts_from_then_on():
    def read():
        return Path(Path("which").read_text()).read_text()

    Path("which").write_text("data")
    first = run(read)
    Path("which").write_text(shutil.copy("data", "other"))
    assert run(read).identical(first)
    Path("other").write_text("8")
    with pytest.raises(ValueError, match="other was changed"):
        run(read)


def test_resuming_from_another_folder_repeats_nothing(project, monkeypatch, caplog):
    def measure(n):
        return {"x": n * float((project / "data").read_text())}

    for folder in project, project.parent:
        monkeypatch.chdir(folder)
        qnet.scan(measure, {"n": [1, 2]}, store=project / "run", workers=1)
    assert not caplog.records


def test_a_variable_that_points_set_themselves_repeats_nothing(monkeypatch, caplog):
    def read():
        os.environ["QNET_TEST_OWN"] = "3"
        return os.environ["QNET_TEST_OWN"]

    for _ in range(2):
        monkeypatch.setenv("QNET_TEST_OWN", "1")
        run(read)
    assert not caplog.records
