"""Estimating 𝒵 = E_growth[Π Z] by resampled populations of runs.

A run with a high Z now tends to keep it, so resampling favours it by what pilot runs show that to
be worth, and takes the favour out of its weight. That changes the variance and not the mean.
"""

import contextlib
import math
import random
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise, product
from typing import Any

import numpy as np
from scipy.special import logsumexp

from qnet._core.errors import ConvergenceError
from qnet._core.memory import no_collection
from qnet._core.progress import progress
from qnet._core.types import Floats
from qnet._core.value import Value
from qnet.quantum.processes._sampler.redrawing import redraw_energies
from qnet.quantum.processes._sampler.scouts import (
    Report,
    rare_starts,
    repeating_scout,
    scout,
    starting_scout,
)
from qnet.quantum.processes._sampler.walk import Walk, births, uniform_source
from qnet.quantum.processes.rules import Rules

POPULATIONS = 10
MAX_SPREAD = 1.8  # Of the populations' logarithms. Beyond it, their mean rests on unseen outliers.
_FEW_SAMPLES = 1.15  # Student's t for 95% with 10 samples, over that of a normal law.
_PILOTS = _SCOUTS = 64
_MOST_STARTS = 1000  # Of the rare ones, that each get a scout.
_MOST_DOUBT = 0.5  # The share of 𝒵 that may lie where no population went.
_UNSCOUTED = 3  # A scout makes only one of several like choices: of nodes, or of times.
_SURELY_MET = 10  # Runs that are expected to make a choice.
_MOST_REDRAWN = 20  # By chance, a scout finds so many times 𝒵 at most once in so many tries.
_FEWEST_RUNS = 4  # That may carry a step, or a quarter of a small population. Fewer miss its tail.
_REDRAWS = 9  # In t steps the energies are redrawn √(9t) times.
_EVEN = 0.7  # A population is resampled when its effective size falls below this share.


class LogPartition(Value):
    """An estimate of ln 𝒵, from `Process.log_partition`.

    Attributes
    ----------
    value : float
    error : float
        Its standard error.
    population : int
        The number of runs in each of the independent populations.
    estimates : ndarray
        What each population gave. The exponential of each is an unbiased estimate of 𝒵.
    """

    _fields = ("value", "error", "population", "estimates")
    value: float
    error: float
    population: int
    estimates: Floats

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return f"LogPartition({self.value:.10g} ± {self.error:.2g})"


def _scouted_channels(rules: Rules) -> range:
    return range(len(rules.channels) if len(rules.channels) > 1 else 0)


class _Populations:
    """Draws populations of runs, whose weights are Π Z."""

    def __init__(self, rules: Rules, steps: int, generator: np.random.Generator, bar: Any) -> None:
        self.rules, self.steps, self.generator, self.tick = rules, steps, generator, bar.update
        self.uniform, self.births = uniform_source(generator), births(rules, generator)

    def _start(self, size: int) -> list[Walk]:
        starts = self.rules.draw_starts(size, self.generator)
        return [Walk.begin(self.rules, start, self.births, "list") for start in starts]

    def _advance(self, walks: list[Walk], done: int) -> None:
        for walk in walks:
            if drawn := walk.draw(self.uniform):
                walk.step(*drawn)
        self.tick(len(walks))
        if math.isqrt(_REDRAWS * (done + 1)) > math.isqrt(_REDRAWS * done):
            redraw_energies(self.rules, walks, self.generator)

    def foresight(self) -> Floats:
        """Return, for each step, how far the sum of the later ln Z rises with the present one."""
        walks, logs = self._start(_PILOTS), np.empty((self.steps, _PILOTS))
        for done in range(self.steps):
            logs[done] = [walk.table.log_total() for walk in walks]
            self._advance(walks, done)
        logs = logs[:, np.isfinite(logs).all(axis=0)]
        if logs.shape[1] < _PILOTS / 2:
            return np.zeros(self.steps)
        logs -= logs.mean(axis=1, keepdims=True)
        later = logs[::-1].cumsum(axis=0)[::-1] - logs
        slopes: Floats = (logs * later).mean(axis=1) / (logs.var(axis=1) + 1e-12)
        return slopes.clip(0, np.arange(self.steps)[::-1])

    def scouts(self) -> list[list[Report]]:
        """Return the reports of rare steps and energies, and those of rare starts."""
        chooser = random.Random(self.generator.bytes(32))
        given = self.rules, self.steps, self.births, chooser

        def reports(kind: Callable[..., Report], choices: Iterable[Any]) -> Iterator[Report]:
            for choice in choices:
                # A forced choice may lead where a user's function has no value, and no run goes.
                with contextlib.suppress(ArithmeticError, LookupError, ValueError):
                    yield kind(*given, *choice)
                self.tick(self.steps)

        starts = rare_starts(self.rules)
        chosen = chooser.sample(starts, min(len(starts), _MOST_STARTS))
        # A channel is taken once, and again whenever it can be, as it may feed itself.
        channels = product(_scouted_channels(self.rules), (1, self.steps))
        return [
            [*reports(scout, [()] * _SCOUTS), *reports(repeating_scout, channels)],
            [each._replace(options=len(starts)) for each in reports(starting_scout, zip(chosen))],
        ]

    def log_estimate(self, size: int, foresight: Floats) -> tuple[float, float]:
        """Return ln of an unbiased estimate of 𝒵, and the least effective number of runs."""
        walks, logs, fewest = self._start(size), np.zeros(size), float(size)
        for done in range(self.steps):
            totals = np.array([walk.table.log_total() for walk in walks])
            logs += totals
            if logs.max() == -math.inf:
                break
            promise = foresight[done] * np.where(np.isfinite(totals), totals, 0)
            weights = np.exp(logs + promise - (top := (logs + promise).max()))
            fewest = min(fewest, effective := weights.sum() ** 2 / (weights @ weights))
            if done + 1 == self.steps:
                break
            if effective < _EVEN * size:
                marks = (np.arange(size) + self.uniform()) / size * weights.sum()
                parents = np.searchsorted(np.cumsum(weights), marks).clip(max=size - 1).tolist()
                # A parent's first child is the walk itself, and the others are copies.
                pairs = pairwise([-1, *parents])
                walks = [walks[i].copy() if i == previous else walks[i] for previous, i in pairs]
                logs = top + math.log(weights.mean()) - promise[parents]
            self._advance(walks, done)
        return float(logsumexp(logs) - math.log(size)), fewest


def _doubt(report: Report, value: float, runs: int) -> tuple[float, float]:
    """Return the share of 𝒵 that so many runs may have missed, by a scout's report, and a noise.

    The noise is that of choices which the runs make only a few times. Their spread cannot be
    trusted to show it, since they may happen to make none.
    """
    gain, expected = report.log_product - value, runs * math.exp(report.log_chance)
    if expected > _SURELY_MET:
        return 0.0, 0.0
    share = math.exp(min(report.log_chance + max(gain, 0), 50)) * -math.expm1(-abs(gain))
    if report.forced_energies and share < _MOST_REDRAWN:
        # Redrawing finds rare energies, once they have more than a few runs' share of the weight.
        share = min(share, 3 / runs)
    within_reach = expected > 1 and gain < math.log(runs)
    return (0.0, share / math.sqrt(expected)) if within_reach else (share, 0.0)


def _greatest_doubt(reports: list[Report], value: float, runs: int) -> list[float]:
    """Return the largest `_doubt` and noise: of any one choice, or of all rare choices together."""
    doubts = [(0.0, 0.0), *(_doubt(each, value, runs) for each in reports)]
    # Many choices may matter together and none alone, so let each scout stand for all its options.
    pooled = [
        _doubt(each._replace(log_chance=each.log_chance + math.log(each.options)), value, runs)
        for each in reports
        if each.options > 1
    ]
    return list(np.max([*doubts, np.mean(pooled or doubts, axis=0)], axis=0).tolist())


@no_collection()
def estimate(rules: Rules, steps: int, size: int, generator: np.random.Generator) -> LogPartition:
    """Return ln of the mean of independent populations' estimates, unless they disagree."""
    runs = POPULATIONS * size
    scouts = _SCOUTS + 2 * len(_scouted_channels(rules)) + len(rare_starts(rules)[:_MOST_STARTS])
    walks = _PILOTS + runs + scouts
    with progress("estimating ln 𝒵", steps * walks, "steps") as bar:
        populations = _Populations(rules, steps, generator, bar)
        foresight = populations.foresight()
        found = [populations.log_estimate(size, foresight) for _ in range(POPULATIONS)]
        scouted = populations.scouts()
    logs, fewest = map(np.array, zip(*found, strict=True))
    if len(alive := logs[np.isfinite(logs)]) < POPULATIONS / 2:
        raise ConvergenceError(
            f"in most populations every run ended before {steps} steps, so 𝒵 may be 0; "
            f"try partition, or a population above {size}"
        )
    value, spread = float(logsumexp(logs) - math.log(POPULATIONS)), alive.std(ddof=1)
    if spread > MAX_SPREAD or np.median(fewest) < min(_FEWEST_RUNS, size / 4):
        raise ConvergenceError(
            f"a few runs carry all the weight, so ln 𝒵 may lie well above the estimates, which are "
            f"{alive.min():.1f} to {alive.max():.1f}; try fewer steps, a lower beta, or a "
            f"population well above {size}"
        )
    doubt, noise = np.max([_greatest_doubt(each, value, runs) for each in scouted], 0).tolist()
    if doubt > _MOST_DOUBT:
        raise ConvergenceError(
            f"a move, energy or start that is too rare for {runs:,} runs to meet leads to much of "
            f"the weight, so ln 𝒵 lies above their estimate of {value:.1f}; try fewer steps, or "
            "start from the state after it"
        )
    # Few samples of a skewed law understate its variance, so take at least the log-normal one.
    variance = max(np.exp(logs - value).var(ddof=1), math.expm1(spread**2))
    noise, rounding = max(noise, math.sqrt(variance / POPULATIONS)), 1e-13 * abs(value)
    error = _FEW_SAMPLES * noise + _UNSCOUTED * doubt + rounding
    return LogPartition._trusted(value=value, error=error, population=size, estimates=logs)
