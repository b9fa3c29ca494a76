"""A user's link energy on every face of discrete levels, since any of them may hide a well.

A face is passed over only if its probability is too small for a float. If too many others remain,
the model is refused.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from qnet._core.progress import progress
from qnet._core.types import Floats, Integers
from qnet.growth.custom_energy import CustomEnergy
from qnet.growth.energies import EnergyDistribution
from qnet.growth.formula import link_symbols, on_arrays
from qnet.growth.statistics.fine_measure import fine_measure
from qnet.growth.statistics.multisets import count_multisets

_LOG_LEAST_FLOAT = math.log(1e-308)
_FEW_FACES = 2**18  # So few are all evaluated, however rare.
_MOST_CALLED, _MOST_IN_ARRAYS = 2**27, 2**31  # faces; either takes about a quarter of a minute
_MOST_RIDGES = 2**21
_BANDS = 4  # Band j holds the ridges that are about e^((j/4)²) times as rare as the likeliest.


class Wells(NamedTuple):
    """For each level, what was found on the faces in which it is the rarest node.

    `gains` and `losses` are the most by which it lowers and raises ε, in place of the likeliest
    level. `lowest` has the least ε for each band of the other nodes' probability, and `rarities`
    the highest ln of that probability in each band, relative to the likeliest.
    """

    gains: Floats
    losses: Floats
    lowest: Floats
    rarities: Floats


def _plainly_rises(energy: CustomEnergy) -> bool:
    """Say whether ε is a polynomial of levels ≥ 0 that subtracts nothing, and so has no well."""
    expression, symbols = energy.expression, link_symbols(energy.size)
    if expression is None or energy.energies.support[0] < 0:
        return False
    polynomial = expression.as_poly(*symbols)
    return polynomial is not None and all(c >= 0 for powers, c in polynomial.terms() if any(powers))


def _ridges(logs: Floats, size: int, floor: float) -> tuple[Integers, Integers, Integers] | None:
    """List the faces whose ln probability reaches `floor`, as rising indices into falling `logs`.

    Return all nodes but the last as rows, and the start and stop of the last one's range for each.
    """
    ridges, starts = np.zeros((1, 0), np.int64), np.zeros(1, np.int64)
    for missing in range(size, 0, -1):
        # The missing nodes are no likelier than the first of them.
        stops = np.searchsorted(-logs, (logs[ridges].sum(axis=1) - floor) / missing, "right")
        counts = (stops - starts).clip(min=0)
        if missing > 1:
            if counts.sum() > _MOST_RIDGES:
                return None
            starts = np.arange(counts.sum()) + np.repeat(starts + counts - counts.cumsum(), counts)
            ridges = np.column_stack([np.repeat(ridges, counts, axis=0), starts])
    return ridges, starts, starts + counts


def _on_blocks(energy: CustomEnergy, levels: Any) -> Callable[[Integers, slice], Floats]:
    """Return the function that gives ε of each of some ridges with each of a range of nodes."""
    if energy.expression is not None:
        function = on_arrays(energy.expression, energy.size)
    else:
        function = np.frompyfunc(energy.function, energy.size, 1)
        levels = energy.energies.exact_levels(levels)
    return lambda ridges, last: (
        np.asarray(function(*levels[ridges.T, None], levels[last]), float)
        + np.zeros((len(ridges), len(levels[last])))
    )


@lru_cache(4)
def find_wells(energy: CustomEnergy, source: EnergyDistribution) -> Wells | None:
    """Return a row for each level of the `fine_measure`, or None if there can be no well."""
    if _plainly_rises(energy):
        return None
    d, (energies, logs, _) = energy.size, fine_measure(source)
    order = np.argsort(-logs, kind="stable")
    levels, logs = energies[order], logs[order]
    floor = -math.inf if count_multisets(len(logs), d) <= _FEW_FACES else _LOG_LEAST_FLOAT
    unlisted = source.log_probability(np.setdiff1d(np.r_[levels - 1, levels + 1], levels))
    all_listed = unlisted.max() + (d - 1) * logs[0] < _LOG_LEAST_FLOAT
    faces = _ridges(logs, d, floor) if all_listed else None
    most = _MOST_CALLED if energy.expression is None else _MOST_IN_ARRAYS
    if faces is None or (total := int((faces[2] - faces[1]).sum())) > most:
        raise ValueError(
            f"link_energy could favour any of the faces of {source}, and they are too many to try; "
            "say which levels count, with model.truncated(k)"
        )
    bands = (_BANDS * np.sqrt((logs[0] - logs[faces[0]]).sum(axis=1))).astype(int)
    gains, losses = np.zeros((2, len(levels)))
    lowest, on_block = np.full((bands.max() + 1, len(levels)), np.inf), _on_blocks(energy, levels)
    # Ridges with the same band and range are tried together, since large faces have short ranges.
    keys = (bands * (len(levels) + 1) + faces[1]) * (len(levels) + 1) + faces[2]
    by_key = np.argsort(keys)
    with progress("trying link_energy", total, "faces") as bar, np.errstate(all="ignore"):
        for alike in np.split(by_key, 1 + np.flatnonzero(np.diff(keys[by_key]))):
            ridges, band = faces[0][alike], bands[alike[0]]
            last = slice(faces[1][alike[0]], faces[2][alike[0]])
            values = on_block(ridges, last)
            if not (finite := np.isfinite(values)).all():
                # The function itself has the last word, and is refused if it agrees.
                rows, columns = np.nonzero(~finite)
                unsure = np.column_stack([ridges[rows], last.start + columns])
                values[~finite] = energy.of_faces(levels, unsure)
            rises = values - on_block(ridges, slice(1))
            np.fmax(gains[last], -np.fmin.reduce(rises), out=gains[last])
            np.fmax(losses[last], np.fmax.reduce(rises), out=losses[last])
            np.minimum(lowest[band, last], values.min(axis=0), out=lowest[band, last])
            bar.update(values.size)
    back, rarities = np.argsort(order), -((np.arange(len(lowest)) / _BANDS) ** 2)
    return Wells(gains[back], losses[back], lowest.T[back], np.tile(rarities, (len(levels), 1)))
