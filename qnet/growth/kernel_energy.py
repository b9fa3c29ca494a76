"""A face energy in the form that compiled code reads: a sum, a table or a C function."""

from typing import NamedTuple

import numpy as np

from qnet._core.types import Floats

SUM, TABLE, CALL = 0, 1, 2


class KernelEnergy(NamedTuple):
    """How a kernel gets ε from the values of a face's nodes.

    By `kind`: SUM is S (`linear` + `quadratic` S), where S is their sum over `grid`; TABLE is the
    entry of `table` whose digits in base `levels` they are; CALL puts them in `arguments`, and
    hands those to the C function at `address`, which is NaN on failure.
    """

    kind: int
    grid: float = 1.0
    linear: float = 0.0
    quadratic: float = 0.0
    levels: int = 0
    table: Floats = np.empty(0)
    address: int = 0
    arguments: Floats = np.empty(0)
