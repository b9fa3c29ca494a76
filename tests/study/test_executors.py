"""One scan on every kind of executor, and what happens when a process dies."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import loky
import numpy as np
import psutil
import pytest
from scipy import stats
from threadpoolctl import threadpool_info

import qnet
from qnet.study import executors

GRID = {"beta": [0, 0.5, 2], "n": [10, 20]}


@pytest.fixture(scope="module", autouse=True)
def close_the_local_pool():
    yield
    loky.get_reusable_executor(reuse=True).shutdown()


@pytest.fixture
def measure():
    law = stats.Normal(mu=30, sigma=0.5)  # Plain pickle would make this the standard normal.
    return lambda beta, n, rng: {"x": beta + law.sample(rng=rng), "walk": rng.random(n).cumsum()}


@pytest.fixture
def client():
    from distributed import Client, LocalCluster

    # Dask serves status pages even with no dashboard, so those are kept to loopback as well.
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def scanned(measure, **options):
    return qnet.scan(measure, GRID, replicas=3, rng=1, **options)


def test_local_processes_and_threads_agree_with_a_serial_run(measure):
    expected = scanned(measure, workers=1)
    assert scanned(measure, workers=2).identical(expected)
    with ThreadPoolExecutor(3) as pool:
        assert scanned(measure, executor=pool).identical(expected)
    threads = qnet.scan(
        lambda n: [os.getpid(), max(pool["num_threads"] for pool in threadpool_info())],
        {"n": [1, 2]},
        workers=2,
    )["value"]
    assert (threads[..., 0] != os.getpid()).all()
    assert (threads[..., 1] == 1).all()


def test_a_generator_that_is_copied_to_the_workers_gives_no_identical_replicas():
    outside, law = np.random.default_rng(1), stats.norm()
    for careless in (lambda beta, n: outside.random(), lambda beta, n: law.rvs()):
        with pytest.raises(qnet.ScanError, match="generator made outside"):
            scanned(careless, workers=2)
    careful = scanned(lambda beta, n, rng: law.rvs(random_state=rng), workers=2)
    assert len(np.unique(careful["value"])) == 18


def test_batches_that_run_out_of_time_are_finished_later(measure, monkeypatch):
    monkeypatch.setattr(executors, "_BATCHES", 2)
    monkeypatch.setattr(executors, "_BATCH_SECONDS", -1)
    with ThreadPoolExecutor(2) as pool:
        assert scanned(measure, executor=pool).identical(scanned(measure, workers=1))


def test_a_measure_that_cannot_travel_is_refused_once():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="workers=1"):
        qnet.scan(lambda n: lock.locked(), {"n": [1, 2]}, workers=2)


@pytest.mark.long
def test_a_point_that_kills_its_process_loses_nothing_else():
    with pytest.warns(qnet.ScanWarning, match=r"1 of 12.*\nn=4, replica=0: its process crashed"):
        data = qnet.scan(lambda n: os._exit(1) if n == 4 else n, {"n": range(12)}, workers=2)
    assert np.array_equal(data["value"].dropna("n").squeeze(), np.delete(np.arange(12), 4))


def crashing():
    return lambda n: os._exit(1) if n == 4 else n * int(os.environ.get("QNET_TEST_FACTOR", 1))


@pytest.mark.long
@pytest.mark.parametrize(
    "kind",
    [
        partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn")),
        loky.ProcessPoolExecutor,
    ],
)
def test_a_crash_in_a_pool_of_the_users_fails_alone_and_the_initializer_still_runs(kind):
    pool = kind(2, initializer=exec, initargs=("import os; os.environ['QNET_TEST_FACTOR'] = '3'",))
    with pool, pytest.warns(qnet.ScanWarning, match=r"1 of 12.*\nn=4, replica=0: its process cra"):
        data = qnet.scan(crashing(), {"n": range(12)}, executor=pool)
    assert np.array_equal(data["value"].dropna("n").squeeze(), 3 * np.delete(np.arange(12), 4))


@pytest.mark.long
def test_a_crash_on_dask_fails_alone(client):
    client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
    with pytest.warns(qnet.ScanWarning, match=r"1 of 12.*\nn=4, replica=0: its process crashed"):
        data = qnet.scan(crashing(), {"n": range(12)}, executor=client)
    assert np.array_equal(data["value"].dropna("n").squeeze(), np.delete(np.arange(12), 4))


@pytest.mark.parametrize("crashes", [{0}, {99}, {3, 4, 50}, set(range(0, 100, 7))])
def test_only_the_points_that_crash_alone_fail(crashes):
    def attempt(points):
        if crashes.isdisjoint(points):
            yield from dict.fromkeys(points).items()
            return {}
        return dict.fromkeys(points, BrokenExecutor())

    outcomes = dict(executors._isolate_crashes(attempt, range(100)))
    assert len(outcomes) == 100
    assert {point for point, outcome in outcomes.items() if outcome} == crashes


@pytest.mark.long
def test_a_reloaded_module_is_not_run_in_its_old_form(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for factor in (2, 30):
        (tmp_path / "edited.py").write_text(f"def measure(n):\n    return {factor} * n\n")
        monkeypatch.delitem(sys.modules, "edited", raising=False)
        data = qnet.scan(__import__("edited").measure, {"n": [1, 2]}, workers=2)
        assert data["value"].sum() == 3 * factor


@pytest.mark.long
def test_a_dask_cluster_and_a_standard_pool_agree_with_local_runs(measure, client, command):
    expected = scanned(measure, workers=1)
    assert scanned(measure, workers=2).identical(expected)
    assert scanned(measure, executor=client).identical(expected)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert scanned(measure, executor=pool).identical(expected)
    words = ["scan", "bose", "--beta", "0,1", "-n", "100", "--replicas", 2, "--seed", 1, "--json"]
    remote = command(*words, "--scheduler", client.scheduler.address)
    assert remote[:2] == command(*words, "--workers", 1)[:2]
    assert remote[0] == 0


@pytest.mark.long
def test_a_lost_dask_worker_loses_no_point(measure, client, tmp_path):
    def fragile(beta, n, rng):
        if beta == 0.5 and not (tmp_path / "lost").exists():
            (tmp_path / "lost").write_text(str(os.getpid()))
            os._exit(1)
        return measure(beta, n, rng)

    workers = client.run(os.getpid).values()
    assert scanned(fragile, executor=client).identical(scanned(measure, workers=1))
    assert int((tmp_path / "lost").read_text()) in workers


SCRIPT = """
import pathlib, signal, time, qnet

# A job that a shell started in the background inherits SIGINT as ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

def measure(n, rng):
    while n >= 5 and pathlib.Path("hold").exists():
        time.sleep(0.05)
    pathlib.Path(f"ran{n}").touch()
    return rng.random()

data = qnet.scan(measure, {"n": range(10)}, workers=2, store="run")
print(data.attrs["seed"], *data["value"].values.ravel())
"""


@pytest.mark.long
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_script_that_is_stopped_half_way_resumes_to_the_same_result(tmp_path, stop):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "hold").touch()
    command = [sys.executable, "script.py"]
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 300
            while len(list(tmp_path.glob("run/points/[!.]*.json"))) < 5:
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)
            for each in [process, *(process.children() if stop == signal.SIGKILL else [])]:
                each.send_signal(stop)
            process.wait(60)
        finally:
            (tmp_path / "hold").unlink()  # A script that did not stop must still end.
    for mark in tmp_path.glob("ran?"):
        mark.unlink()
    seed, *values = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert sorted(mark.name[-1] for mark in tmp_path.glob("ran?"))[1:] == list("56789")
    whole = qnet.scan(lambda n, rng: rng.random(), {"n": range(10)}, rng=int(seed), workers=1)
    assert list(map(float, values)) == whole["value"].values.ravel().tolist()


@pytest.mark.long
def test_workers_that_are_killed_after_showing_progress_leak_nothing():
    script = """if True:
        import os, signal, time, qnet
        from qnet._core.progress import progress
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def measure(n):
            with progress("work", 1):
                if n:
                    os.kill(os.getppid(), signal.SIGINT)
                time.sleep(60)
        try:
            qnet.scan(measure, {"n": [0, 1]}, workers=2)
        except KeyboardInterrupt:
            print("stopped")
    """
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.stdout, ended.stderr) == ("stopped\n", "")
