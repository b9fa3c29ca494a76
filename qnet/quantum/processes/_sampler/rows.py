"""Compiled scans over the arms of one centre.

A row is an array with one line for each node, in rising order, under a line that holds their
number. A centre has a row of its arms, and an end has a row of the nodes that it is tied to.
"""

import math

import numpy as np
from numpy.typing import NDArray

from qnet._core.types import Floats
from qnet._numerics.compile import inline, kernel
from qnet.quantum.processes._stars.couplings import LOG_STEP

# The columns. An arm's weight is share × e^log, and a tie's is e^log.
_NODE, _LOG, _SHARE, _STAMP, _FIRST_LABEL, _SECOND_LABEL = range(6)
TIE_COLUMNS, ARM_COLUMNS = 2, 6
REMOVED = -1  # As a stamp.
_MARKS_PER_SEARCH = 8  # Marking so many ties takes as long as searching for one.


def empty_row(columns: int) -> Floats:
    return np.zeros((5, columns))


def widened(row: Floats) -> Floats:
    return np.concatenate((row, row))


@inline
def _line_of(row: Floats, node: float) -> int:
    """Return the first line whose node is not below this one."""
    low, high = 1, int(row[0, 0]) + 1
    while low < high:
        middle = (low + high) >> 1
        if row[middle, _NODE] < node:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def put(row: Floats, node: int, log: float, stamp: int, first: int, second: int) -> bool:
    """Write or remove a node's line, and tell whether the row is full and must be `widened`."""
    size, line, columns = int(row[0, 0]), _line_of(row, node), row.shape[1]
    present, cells = line <= size and row[line, _NODE] == node, row.ravel()
    if stamp == REMOVED:
        if present:
            for cell in range(line * columns, size * columns):
                cells[cell] = cells[cell + columns]
            row[0, 0] -= 1
        return False
    if not present:
        for cell in range((size + 1) * columns - 1, line * columns - 1, -1):
            cells[cell + columns] = cells[cell]
        row[0, 0] += 1
    row[line, _NODE], row[line, _LOG] = node, log
    if columns == ARM_COLUMNS:
        row[line, _LOG] = np.rint(log / LOG_STEP) * LOG_STEP
        row[line, _SHARE] = math.exp(log - row[line, _LOG])
        row[line, _STAMP], row[line, _FIRST_LABEL], row[line, _SECOND_LABEL] = stamp, first, second
    return bool(row[0, 0] + 1 == len(row))


@kernel
def scan(
    arms: Floats,
    ties: Floats,
    marks: NDArray[np.uint32],
    end: int,
    stamp: int,
    untied: float,
    first: Floats,
    second: Floats,
    uniform: float,
) -> tuple[float, float, int]:
    """Sum over the arms that are older than `stamp`, as partners of the arm to `end`, and draw one.

    A term is the partner's weight, times its tie to `end` and the couplings `first` and `second` at
    its labels. Returns ln of the sum, ln of the term that was drawn, and that partner's end.
    `marks` has room for every node, and may hold anything.
    """
    size, tied = int(arms[0, 0]), int(ties[0, 0])
    if tied <= _MARKS_PER_SEARCH * size:
        for line in range(1, tied + 1):
            marks[np.uint32(ties[line, _NODE])] = line
    else:
        for line in range(1, size + 1):
            marks[np.uint32(arms[line, _NODE])] = _line_of(ties, arms[line, _NODE])
    work, top = np.empty((3, size + 1)), -math.inf
    logs, shares, sums = work[0], work[1], work[2]
    for line in range(1, size + 1):
        node = arms[line, _NODE]
        tie = min(marks[np.uint32(node)], np.uint32(tied))
        between = ties[tie, _LOG]
        log = arms[line, _LOG] + (between if (tie > 0) & (ties[tie, _NODE] == node) else untied)
        a, b = np.uint32(arms[line, _FIRST_LABEL]), np.uint32(arms[line, _SECOND_LABEL])
        log += first[a, 0] + second[b, 0]
        shares[line] = arms[line, _SHARE] * first[a, 1] * second[b, 1]
        # A NaN is a factor 0 times one that has no bound.
        counts = (arms[line, _STAMP] < stamp) & (node != end) & (log > -math.inf)
        logs[line] = log = log if counts else -math.inf
        top = log if log > top else top
    if math.isinf(top):
        return top, top, -1
    total = 0.0
    for line in range(1, size + 1):
        factor = 1.0 if logs[line] == top else 0.0
        if (logs[line] < top) & (logs[line] > -math.inf):
            factor = math.exp(logs[line] - top)
        sums[line] = total = total + shares[line] * factor
    line = 1
    while sums[line] <= uniform * total:
        line += 1
    return top + math.log(total), logs[line] + math.log(shares[line]), int(arms[line, _NODE])
