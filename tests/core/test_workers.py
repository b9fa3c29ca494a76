import threading
from concurrent.futures import CancelledError

import pytest

from qnet._core.progress import chunks
from qnet._core.workers import thread_map


def test_blocks_come_back_in_order():
    assert list(thread_map(lambda x: x * x, range(20), 3)) == [x * x for x in range(20)]


def test_ctrl_c_does_not_wait_for_a_running_block_which_ends_at_its_next_report():
    running, resumed, cancelled = (threading.Event() for _ in range(3))

    def block(number):
        if number == 0:
            running.wait(30)
            raise KeyboardInterrupt
        try:
            for _ in chunks("working", 2, 1):
                running.set()
                resumed.wait(30)
        except CancelledError:
            cancelled.set()

    with pytest.raises(KeyboardInterrupt):
        list(thread_map(block, range(2), 2))
    assert not cancelled.is_set()
    resumed.set()
    assert cancelled.wait(30)
