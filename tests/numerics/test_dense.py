import itertools
import signal
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from qnet._numerics import dense


def zeros(side):
    return np.broadcast_to(0.0, (side, side))


@pytest.mark.parametrize(
    ("side", "lines"),
    [(4000, []), (20_000, ["qnet: a dense factorisation will take about 133 more minutes"])],
)
def test_a_long_factorisation_logs_the_cube_of_a_trial(side, lines, monkeypatch, caplog):
    monkeypatch.setattr(dense, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    assert dense.factorise(len, zeros(side)) == side
    assert caplog.messages == lines


def test_its_error_reaches_the_caller():
    with pytest.raises(np.linalg.LinAlgError):
        dense.factorise(np.linalg.cholesky, zeros(1001))


def test_ctrl_c_does_not_wait_for_its_end():
    released, ended = threading.Event(), []

    def blocked(_):
        released.wait(0.1)  # Until the caller waits.
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        ended.append(released.wait(30))

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            dense.factorise(blocked, zeros(1001))
        assert not ended
    finally:
        released.set()
        signal.signal(signal.SIGINT, previous)
