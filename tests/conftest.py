import sys

import matplotlib
import psutil
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")
settings.register_profile(
    "qnet",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("qnet")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture(autouse=True)
def memory(monkeypatch):
    """Set the free memory, so that what is refused does not depend on the machine."""
    real = psutil.virtual_memory()

    def limit(gibibytes):
        limited = real._replace(available=gibibytes * 2**30)
        monkeypatch.setattr(psutil, "virtual_memory", lambda: limited)

    limit(8)
    return limit


@pytest.fixture
def command(capsys):
    """Run `qnet …` in this process, and return its exit status, output and error lines."""
    from qnet.cli import main

    def run(*words):
        status = main([str(word) for word in words])
        printed = capsys.readouterr()
        errors = [line for line in printed.err.splitlines() if "compiling" not in line]
        return status, printed.out, errors

    return run
