"""A resumed scan gives what a fresh one would, or is refused."""

import functools
import os
import pickle
import shutil
import subprocess
import sys
import time
import warnings
from concurrent.futures import Future
from pathlib import Path

import psutil
import pytest
import scipy
from scipy import stats

import qnet
from qnet.study.grid import Grid
from qnet.study.store import library_versions
from tests.study.format_1.measures import COMMANDS, SOURCE


@pytest.fixture
def store(tmp_path):
    return tmp_path / "run"


def run(measure, store, n=(1, 2), **options):
    return qnet.scan(measure, {"n": n}, store=store, workers=1, **options)


def defined(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace


# Each sets the number `factor`, from a 7 that is then edited.
SETTINGS = {
    "classmethod": "class A:\n @classmethod\n def f(cls): return 7\nfactor = lambda: A.f()",
    "staticmethod": "class A:\n @staticmethod\n def f(): return 7\nfactor = lambda: A.f()",
    "property": "class A:\n f = property(lambda self: 7)\nfactor = lambda: A().f",
    "function attribute": "def factor(): return factor.scale\nfactor.scale = 7",
    "use_cache": "class A: pass\na = A()\na.use_cache = 7\nfactor = lambda: a.use_cache",
    "mapping proxy": "import types\nP = types.MappingProxyType({0: 7})\nfactor = lambda: P[0]",
    "list": "L = [1, 7]\nfactor = lambda: L[1]",
    "array": "import numpy\nL = numpy.array([1, 7])\nfactor = lambda: L[1]",
    "table of lambdas": "T = [lambda: 7, lambda: 1]\nfactor = lambda: T[0]()",
    "order of a dict": "D = dict.fromkeys(sorted([1, 2], reverse=7 % 2))\nfactor = lambda: [*D][0]",
}


@pytest.mark.parametrize("setting", SETTINGS)
def test_an_edit_that_the_cheapest_point_cannot_show_is_refused(store, setting):
    source = "import time\ndef measure(n): return 0 if n == 1 else time.sleep(0.02) or factor()\n"
    source += SETTINGS[setting]
    first = run(defined(source)["measure"], store)
    assert run(defined(source)["measure"], store).identical(first)
    with pytest.raises(ValueError, match="was changed"):
        run(defined(source.replace("7", "8"))["measure"], store)


@pytest.mark.parametrize("grid", [[1, 2], [1, 2, 3], [5]])
@pytest.mark.parametrize("edit", ["variable", "file", "no file"])
def test_an_edit_outside_the_code_is_refused(store, tmp_path, monkeypatch, edit, grid):
    def measure(n, rng):
        scale = float(os.environ["QNET_TEST_SCALE"]) * float(file.read_text())
        return {"x": [scale * n + rng.random(), time.perf_counter()]}

    file = tmp_path / "data"
    file.write_text("1")
    monkeypatch.setenv("QNET_TEST_SCALE", "1")
    first = run(measure, store)
    assert run(measure, store).identical(first)
    if edit == "variable":
        monkeypatch.setenv("QNET_TEST_SCALE", "1.0001")
    else:
        file.write_text("2") if edit == "file" else file.unlink()
    with pytest.raises(ValueError, match=r"'x' differs at n=|fails with FileNotFound"):
        run(measure, store, grid)
    assert qnet.load_scan(store).identical(first)


def test_points_that_were_added_with_nothing_to_compare_are_checked_later(store, monkeypatch):
    def measure(n):
        return n * len(os.environ["QNET_TEST_SCALE"])

    for name, value in ("a", 1), ("bb", 2):
        monkeypatch.setenv("QNET_TEST_SCALE", name)
        run(measure, store, {name: value})
    for name in "a", "bb":
        monkeypatch.setenv("QNET_TEST_SCALE", name)
        with pytest.raises(ValueError, match="differs"):
            run(measure, store, {"a": 1, "bb": 2})


def test_another_made_distribution_under_one_name_is_refused(store):
    def laws(family):
        return {"first": stats.Normal(), "second": stats.make_distribution(family)(a=2)}

    def measure(n):
        return n.mean()

    first = run(measure, store, laws(stats.gamma), version=1)
    assert run(measure, store, laws(stats.gamma), version=1).identical(first)
    with pytest.raises(ValueError, match="'second'"):
        run(measure, store, laws(stats.dgamma), version=1)


LOGGING = """
import time
CALLS, MEMO = [], {}
def note(n):
    CALLS.append(n)
    return MEMO.setdefault(n, n)
def measure(n):
    time.sleep(0.02 * (n != 2))
    return note(n)
"""


@pytest.mark.parametrize(("version", "again"), [(None, [2]), (1, [])])
def test_a_function_that_logs_resumes_by_repeating_the_cheapest_point(store, version, again):
    script = defined(LOGGING)
    for n in [1, 2], [1, 2, 3]:
        run(script["measure"], store, n, version=version)
    assert script["CALLS"] == [1, 2, *again, 3]
    assert run(defined(LOGGING)["measure"], store, version=version)["value"].sum() == 3


def test_a_list_that_grew_outside_the_scan_does_not_count(store):
    source = "CALLS = []\ndef measure(n): return CALLS.append(n) or n"
    script = defined(source)
    qnet.scan(script["measure"], {"n": [1, 2]}, store=store, executor=CopyingExecutor())
    assert script["CALLS"] == []
    script["measure"](5)
    assert run(script["measure"], store)["value"].sum() == 3


def test_a_memo_that_the_check_itself_fills_does_not_count(store):
    measure = defined(LOGGING)["measure"]
    first = qnet.scan(measure, {"n": [1, 2]}, store=store, executor=CopyingExecutor())
    assert run(measure, store).identical(first)
    assert run(measure, store).identical(first)


class CopyingExecutor:
    """Runs a copy of what it is given, as another process would."""

    def submit(self, function, *arguments):
        (future := Future()).set_result(function(*pickle.loads(pickle.dumps(arguments))))
        return future


def test_a_second_scan_is_refused_before_the_first_has_saved_a_point(store):
    def first(n):
        with pytest.raises(ValueError, match="in use"):
            run(lambda n: -n, store)
        return n

    assert run(first, store)["value"].sum() == 3


@pytest.mark.long
def test_a_killed_scan_leaves_no_lock_though_its_forked_worker_lives(store):
    script = f"""if True:
        import concurrent.futures, multiprocessing, os, time, qnet
        pool = concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        wait = lambda n: print(os.getpid(), flush=True) or time.sleep(60)
        qnet.scan(wait, {{"n": [1]}}, store={str(store)!r}, executor=pool)
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        worker = psutil.Process(int(process.stdout.readline()))
        try:
            with pytest.raises(ValueError, match="in use"):
                run(lambda n: n, store)
            process.kill()
            process.wait()
            assert run(lambda n: n, store)["value"].sum() == 3
        finally:
            process.kill()
            worker.kill()


@pytest.fixture
def released(store):
    """Copy a store of format 1. Its digests are of Python 3.11's compiled code."""
    if sys.version_info[:2] != (3, 11):
        pytest.skip("the stores were written under Python 3.11")
    with warnings.catch_warnings(action="ignore", category=qnet.ScanWarning):
        yield lambda name: qnet.load_scan(shutil.copytree(FORMAT_1 / name, store))


FORMAT_1 = Path(__file__).with_name("format_1")


def resume(name, store, source=SOURCE, **options):
    script = defined(source)
    return qnet.scan(script[name], script["GRIDS"][name], store=store, workers=1, **options)


@pytest.mark.parametrize("name", ["plain", "grown"])
def test_a_store_of_format_1_resumes_and_grows(released, store, name):
    old = released(name)
    if name == "plain" and not scipy.__version__.startswith("1.17."):
        pytest.skip("format 1 digests the insides of a SciPy law, and so needs the same SciPy")
    assert resume(name, store).equals(old)
    grown = resume(name, store, replicas=2)
    assert resume(name, store, replicas=2).equals(grown)
    for variable in {"x", "hub"} & set(old):
        assert grown[variable].sel(replica=[0]).equals(old[variable])


@pytest.mark.parametrize("stream", range(3))
def test_an_upgrade_that_changes_the_random_numbers_resumes_and_says_so(store, monkeypatch, stream):
    measure = functools.partial(qnet.growth_observables, qnet.FermiDiracNetwork(beta=0.1))
    first = run(measure, store, [100, 200], rng=stream)
    generator = Grid.generator
    monkeypatch.setattr(
        Grid, "generator", lambda grid, point, seed: generator(grid, point, seed + 9)
    )
    with pytest.raises(ValueError, match="differs"):
        run(measure, store, [100, 200])
    monkeypatch.setitem(library_versions(), "qnet_version", "99")
    with pytest.warns(qnet.ScanWarning, match="could not be checked exactly: the random values"):
        assert run(measure, store, [100, 200]).equals(first)


def test_a_model_that_a_store_of_format_1_cannot_vouch_for_is_named(released, store):
    released("grown")
    with pytest.warns(qnet.ScanWarning, match="could not be checked exactly: 'MODEL'"):
        resume("grown", store)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("plain", "5 * TABLE", "6 * TABLE"),
        ("plain", "3.0", "3.5"),
        ("plain", "poisson(10)", "poisson(11)"),
        ("plain", "import os", "import os; os.environ['QNET_TEST_SCALE'] = '1.01'"),
        ("grown", "degrees.max()", "degrees.max() + 1"),
        ("grown", "BoseEinsteinNetwork(", "FlavorNetwork(3, 1, "),
    ],
)
def test_a_store_of_format_1_refuses_an_edit(released, store, monkeypatch, name, old, new):
    monkeypatch.setenv("QNET_TEST_SCALE", "1")
    released(name)
    with pytest.raises(ValueError, match="was changed"):
        resume(name, store, SOURCE.replace(old, new))


@pytest.mark.parametrize(
    "name", ["bose", *(pytest.param(name, marks=pytest.mark.long) for name in list(COMMANDS)[1:])]
)
def test_the_command_resumes_a_store_of_format_1(released, store, command, name):
    old = released(name)
    words = [*COMMANDS[name].split(), "--workers", 1, "--store", store, "--replicas", 3]
    assert command(*words)[0] == command(*words)[0] == 0
    assert qnet.load_scan(store).sel(replica=old["replica"]).equals(old)


@pytest.mark.parametrize(
    "other", ["fermi", "bose --energies poisson(3)", "bose --link-energy quadratic"]
)
def test_the_command_refuses_a_store_of_format_1_for_another_model(released, store, command, other):
    released("bose")
    words = COMMANDS["bose"].replace("bose", other).split()
    status, _, errors = command(*words, "--workers", 1, "--store", store)
    assert status == 1
    assert "was changed" in errors[0]


def test_an_edit_that_beta_zero_hides_is_refused(store, monkeypatch):
    def measure(beta, field):
        time.sleep(0.02 * beta)
        return beta * float(os.environ["QNET_TEST_SCALE"])

    monkeypatch.setenv("QNET_TEST_SCALE", "1")
    qnet.scan(measure, {"beta": [0, 1, 2], "field": 0}, store=store, workers=1)
    monkeypatch.setenv("QNET_TEST_SCALE", "2")
    with pytest.raises(ValueError, match="differs at beta="):
        qnet.scan(measure, {"beta": [0, 1, 2], "field": 0}, store=store, workers=1)


@pytest.mark.parametrize("measure", ["Run()", "Run().__call__", "lambda n: shared(STATE, n)"])
def test_a_setting_beside_a_counter_still_counts(store, measure):
    source = f"""if True:
        import time
        STATE = dict(calls=0, coupling=7)
        def shared(state, n):
            state["calls"] += 1
            state[f"time {{n}}"] = time.perf_counter()
            return 0 if n == 1 else time.sleep(0.02) or state["coupling"]
        class Run:
            def __call__(self, n): return shared(vars(self), n)
        measure = {measure}
        vars(getattr(measure, "__self__", measure)).update(STATE)
    """
    script = defined(source)
    first = run(script["measure"], store)
    assert run(script["measure"], store).identical(first)
    assert run(defined(source)["measure"], store).identical(first)
    with pytest.raises(ValueError, match="coupling"):
        run(defined(source.replace("7", "8"))["measure"], store)
