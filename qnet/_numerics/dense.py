"""Dense factorisations, which cost a cube and cannot be cut into steps."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from qnet._core.progress import forecast
from qnet._core.workers import interruptible

R = TypeVar("R")

_TRIAL_SIDE = 1000  # Quick, but already at nearly the pace of a large matrix.


def factorise(function: Callable[[Any], R], matrix: NDArray[Any]) -> R:
    """Call a function of `numpy.linalg`, with a forecast if it is long, and open to Ctrl-C.

    SciPy's functions will not do, since they hold the GIL.
    """
    trials = min(matrix.shape) ** 2 * max(matrix.shape) / _TRIAL_SIDE**3
    if trials < 1:
        return function(matrix)
    if trials > 100:
        # A corner of the matrix itself might be empty, which LAPACK would skip.
        trial = np.random.default_rng(0).random((_TRIAL_SIDE, _TRIAL_SIDE)).astype(matrix.dtype)
        start = time.monotonic()
        function(trial)
        forecast("a dense factorisation", trials * (time.monotonic() - start))
    return interruptible(function, matrix)
