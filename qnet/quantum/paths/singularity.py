"""The point x* at which the generating functions of the path integral diverge."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import integrate, special

from qnet._core.errors import ConvergenceError
from qnet._core.progress import progress
from qnet._core.scalars import TINY, to_number
from qnet._core.types import Floats
from qnet.fock.families import ModeFamily
from qnet.growth.statistics.multisets import FaceKinds
from qnet.quantum.paths.generating import check_tables
from qnet.quantum.paths.ladder import numeric_ladder

_RUNGS_READ = 2**13  # An endless ladder is taken to go on as it does over this many rungs.
_CLEAR_RISE = 1.01  # A ratio that shows growth. The slope of ν ln ν rises by 1.08 a doubling.
_MOST_RUNGS_AT_ONCE = 16  # If φ is a line from one of these rungs on, no bracket is needed.
_RUNGS_BEFORE_A_LINE = (16, 48, 128, 384)
_RUNAWAY = 1e50  # A rise of φ past which twice as many rungs might not fit in floats.
_STAGES = 16  # What the solver keeps of each rung.
_ROUNDING = 1e-12
_DIGITS = 14
_MAX_STEPS = 20_000


def _log_glued(kinds: FaceKinds, logs: Floats, log_weights: Floats) -> Floats:
    """Return ln M for each kind of face, from ln F at [ridge, c]."""
    if kinds.size == 2:
        # For links the sum is one matrix product, unless scaling it into floats loses a term.
        halves = logs + log_weights / 2
        tops = halves.max(axis=1)
        scaled, (a, b) = np.exp(halves - tops[:, None]), kinds.faces.T
        if (sums := (scaled @ scaled.T)[a, b]).min() > 1e-280:
            return np.asarray(np.log(sums) + tops[a] + tops[b])
    return np.asarray(special.logsumexp(logs[kinds.without].sum(axis=1) + log_weights, axis=1))


class Tailed(NamedTuple):
    """φ on the first rungs, and from the last of them on the line φ_last (1 + slope × rungs)."""

    rungs: Floats
    slope: float


def whole_ladder(family: ModeFamily, d: int) -> Floats:
    """Return φ to its end or far out, unless the series converge everywhere or nowhere."""
    check_tables(d, 1, _STAGES, family.levels or 1)
    ladder: Floats = numeric_ladder(family, family.levels or _MOST_RUNGS_AT_ONCE)
    while len(ladder) < _RUNGS_READ and TINY < ladder[-1] / ladder[0] < _RUNAWAY:
        ladder = numeric_ladder(family, 2 * len(ladder))
    if ladder.dtype == object:
        ladder = np.array([to_number(weight) for weight in ladder], float)
    if (vanished := ladder <= TINY * ladder[0]).any():
        ladder = np.append(ladder[: vanished.argmax()], 0)
    if d == 1 and np.count_nonzero(ladder) == 1:
        raise ValueError("dimension 1 with one rung (flavor -1) is a chain, with no singularity")
    if ladder[-1] == 0:
        return ladder
    quarter, half, whole = (ladder[: len(ladder) // part].max() for part in (4, 2, 1))
    if whole > _CLEAR_RISE * half and whole - half > _CLEAR_RISE * 2 * (half - quarter):
        raise ValueError(
            f"φ grows faster than linearly up to ν = {len(ladder)}, as it does where Σ 1/φ "
            "converges. Then 𝒵/t! outgrows every exponential, so the series has no radius and the "
            "free energy no limit; pass a finite n to free_energy"
        )
    return ladder


def _with_line(ladder: Floats, last: int, side: int) -> Tailed:
    """Continue the rungs up to `last` by a line above (side = 1) or below (−1) all the others."""
    slopes = (ladder[last + 1 :] / ladder[last] - 1) / np.arange(1, len(ladder) - last)
    slope = side * float(np.max(side * slopes))
    if slope < 0:  # A falling line must meet zero on a rung.
        slope = -1 / (side * np.ceil((_ROUNDING - side) / slope))
    return Tailed(ladder[: last + 1], slope)


def _bounds(ladder: Floats) -> Iterator[list[Tailed]]:
    """Yield ever closer pairs of ladders below and above φ, or just one that equals it."""
    ends = ladder[-1] == 0
    for last in range(min(len(ladder) - 1, _MOST_RUNGS_AT_ONCE)):
        line = np.linspace(ladder[last], ladder[-1], len(ladder) - last)
        if (ends or line[-1] >= line[0]) and np.allclose(ladder[last:], line, _ROUNDING, 0):
            yield [Tailed(ladder[: last + 1], (line[-1] / line[0] - 1) / (len(line) - 1))]
    for start in _RUNGS_BEFORE_A_LINE:
        if 4 * start < len(ladder):
            # Leaving from a trough or a crest keeps the line level where φ oscillates.
            window = ladder[start : start + start // 2]
            yield [_with_line(ladder, start + int(np.argmax(s * window)), s) for s in (-1, 1)]
    if ends:
        yield [Tailed(ladder[:-1], -1)]


def log_singularity(
    ladder: Floats, kinds: FaceKinds, weights: Floats, log_factors: Floats, tolerance: float
) -> float:
    """Return ln x*. It falls as any φ(ν) rises, so ladders that end in a line bracket it."""
    width = np.inf
    for bounds in _bounds(ladder):
        check_tables(kinds.size, kinds.levels, _STAGES, len(bounds[-1].rungs))
        values = [_follow(bound, kinds, weights, log_factors) for bound in bounds]
        if (width := np.ptp(values)) <= tolerance:
            return float(np.mean(values))
    raise ConvergenceError(
        f"the singularity rests on φ's far rungs: ln x* is known only to {width:.2g}. "
        "Pass a larger tolerance, or a finite n to free_energy"
    )


def _follow(ladder: Tailed, kinds: FaceKinds, weights: Floats, log_factors: Floats) -> float:
    """Return ln x*, by following F′_ν = w φ(ν) F_ν+1 M up the real axis in logarithms.

    F_ν is the function of a face that starts on rung ν; on a line, F_ν+1 = F_ν^(1 + slope). The
    independent variable advances with the fastest ln F, so x* is a limit and not a wall.
    """
    rungs, log_ladder, log_weights = len(ladder.rungs), np.log(ladder.rungs), np.log(weights)

    def flow(_: float, state: Floats) -> Floats:
        """Return the rates of x and of each ln F_ν, scaled so that their sum is constant."""
        logs = state[1:].reshape(rungs, len(kinds))
        driving = log_factors + _log_glued(kinds, logs[0][kinds.joined], log_weights)
        rises = np.concatenate([logs[1:] - logs[:-1], ladder.slope * logs[-1:]])
        log_rates = np.append(0, log_ladder[:, None] + driving + rises)
        rates = np.exp(log_rates - log_rates.max())
        return np.asarray(rates * (len(kinds) / rates.sum()))

    start = np.zeros(1 + rungs * len(kinds))
    solver = integrate.DOP853(flow, 0, start, np.inf, rtol=1e-12, atol=1e-13)
    # The digits of x come at a steady pace, so they measure the progress.
    with progress("singularity", _DIGITS, "digits") as bar:
        digits = 0.0
        for _ in range(_MAX_STEPS):
            solver.step()
            if solver.status != "running":
                break
            x, further = solver.y[0], solver.f[0] * (solver.t + 1)
            if further < 10**-_DIGITS * x:  # As far again would not move x.
                return float(np.log(x))
            gained = max(math.log10(max(x / further, 1)) - digits, 0)
            digits += gained
            bar.update(gained)
    raise ConvergenceError("the generating function's singularity was not found; pass a finite n")
