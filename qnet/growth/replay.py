"""Kernels that replay a history to give its observables as functions of time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnet._core.memory import check_memory
from qnet._core.progress import chunks
from qnet._core.types import Floats, Integers
from qnet._numerics.compile import inline, kernel

_BAND = 16.0  # Energies within this many kT share an origin, and add without an exponential.
_LADDER_BAND = 128.0  # So do values of ln φ within this distance share a scale.


@kernel
def earlier_repeats(choices: Integers, faces: int) -> NDArray[np.int32]:
    """Return how often each entry of `choices` has occurred before."""
    counts, repeats = np.zeros(faces, np.int32), np.empty(len(choices), np.int32)
    for step in range(len(choices)):
        repeats[step] = counts[choices[step]]
        counts[choices[step]] += 1
    return repeats


@kernel
def largest_degrees(bases: Integers) -> NDArray[np.int64]:
    """Return the largest degree after each simplex."""
    times, d = bases.shape
    gained, largest = np.zeros(times + d, np.int32), np.zeros(times, np.int64)
    most = 0
    for simplex in range(times):
        for position in range(d if simplex else 0):
            node = bases[simplex, position]
            gained[node] += 1
            most = max(most, gained[node])
        largest[simplex] = d + most
    return largest


@kernel
def largest_distances(bases: Integers, source: int) -> NDArray[np.int64]:
    """Return the eccentricity of `source` after each simplex. A new node is never a short cut."""
    times, d = bases.shape
    distances, largest = np.empty(times + d, np.int32), np.empty(times, np.int64)
    for node in range(d + 1):
        distances[node] = node != source
    largest[0] = 1
    for simplex in range(1, times):
        nearest = distances[bases[simplex, 0]]
        for position in range(1, d):
            nearest = min(nearest, distances[bases[simplex, position]])
        distances[simplex + d] = nearest + 1
        largest[simplex] = max(largest[simplex - 1], nearest + 1)
    return largest


class _Replay(NamedTuple):
    beta: float
    d: int
    energies: Floats
    choices: Integers
    rungs: Floats  # rows (φ/L, ln φ/L, ln L) by ν, with the scale L near φ
    faces: Integers  # rows (ν, the time of the last pick)
    spans: Floats  # the inner nodes of the tree over time
    leaves: Floats


def normalization(
    beta: float, d: int, energies: Floats, choices: Integers, log_ladder: Floats
) -> Floats:
    """Return the columns ε₀, ln Z + βε₀, ⟨ε − ε₀⟩ and −Σ Π ln Π, with a row for each time.

    ε₀ is near the energy of the heaviest face.

    A running sum cancels to nonsense when a heavy face closes. So nothing is ever subtracted:
    each state of each face is added to the span of time in which it held, in a segment tree.
    """
    times = len(choices) + 1
    check_memory(f"ln Z for n = {times + d}", 80 * times + 8 * len(energies))
    spans, leaves = np.zeros((times + 1, 5)), np.zeros((times, 5))
    faces = np.zeros((len(energies), 2), np.int32)
    logs = np.nan_to_num(log_ladder, neginf=0)
    scales = np.rint(logs / _LADDER_BAND) * _LADDER_BAND
    rungs = np.stack([np.exp(log_ladder - scales), logs - scales, scales], axis=1)
    replay = _Replay(beta, d, energies, choices, rungs, faces, spans, leaves)
    for start, stop in chunks("weighing", len(choices), 2**20):
        _add_closed_spans(replay, start, stop)
    for start, stop in chunks("summing", times, 2**22):
        _push_down(beta, spans, leaves, start, stop)
    for start, stop in chunks("summing", times, 2**22):
        _add_open_spans(replay, start, stop)
    return leaves[:, :4]


# ε₀, then the sums of w, w (ε − ε₀) and w ln(φ/L) for w = e^(−β(ε − ε₀)) φ/L, and ln L.
Sums = tuple[float, float, float, float, float]


@inline
def _state(beta: float, energy: float, rungs: Floats, occupation: int) -> Sums:
    origin = energy
    if 1e-9 < abs(beta * energy) < 1e9:
        # A band around 0 keeps the origin from being far larger than the energies.
        origin = np.rint(beta * energy / _BAND) * _BAND / beta
    elif beta * abs(energy) <= 1e-9:
        origin = 0.0
    weight, log_phi, scale = rungs[occupation, 0], rungs[occupation, 1], rungs[occupation, 2]
    if energy != origin:
        weight *= math.exp(-beta * (energy - origin))
    return origin, weight, weight * (energy - origin), weight * log_phi, scale


@inline
def _row(table: Floats, row: int) -> Sums:
    return table[row, 0], table[row, 1], table[row, 2], table[row, 3], table[row, 4]


@inline
def _add(beta: float, table: Floats, row: int, new: Sums) -> None:
    if new[1] == 0:
        return
    heavy, light = _row(table, row), new
    if heavy[1] == 0:
        heavy = (new[0], 0.0, 0.0, 0.0, new[4])
    gap, lift = light[0] - heavy[0], light[4] - heavy[4]
    exponent = lift - beta * gap if gap else lift
    if exponent > 0 or (exponent == 0 and gap < 0):
        heavy, light, gap, lift, exponent = light, heavy, -gap, -lift, -exponent
    factor = math.exp(exponent) if exponent else 1.0
    table[row, 0], table[row, 4] = heavy[0], heavy[4]
    table[row, 1] = heavy[1] + factor * light[1]
    table[row, 2] = heavy[2] + factor * (light[2] + gap * light[1])
    table[row, 3] = heavy[3] + factor * (light[3] + lift * light[1])


@inline
def _add_to_node(beta: float, spans: Floats, leaves: Floats, node: int, new: Sums) -> None:
    if node < len(leaves):
        _add(beta, spans, node, new)
    else:
        _add(beta, leaves, node - len(leaves), new)


@kernel
def _add_closed_spans(replay: _Replay, start: int, stop: int) -> None:
    beta, d, energies, choices, rungs, faces, spans, leaves = replay
    for step in range(start, stop):
        face = choices[step]
        since = faces[face, 1] if faces[face, 0] else max(face - 1, 0) // d
        state = _state(beta, energies[face], rungs, faces[face, 0])
        faces[face, 0] += 1
        faces[face, 1] = step + 1
        left, right = since + len(leaves), step + 1 + len(leaves)
        while left < right:
            if left & 1:
                _add_to_node(beta, spans, leaves, left, state)
            if right & 1:
                _add_to_node(beta, spans, leaves, right - 1, state)
            left, right = (left + 1) >> 1, right >> 1


@kernel
def _push_down(beta: float, spans: Floats, leaves: Floats, start: int, stop: int) -> None:
    for node in range(max(start, 1), stop):
        for child in range(2 * node, 2 * node + 2):
            _add_to_node(beta, spans, leaves, child, _row(spans, node))


@kernel
def _add_open_spans(replay: _Replay, start: int, stop: int) -> None:
    """Add the states that last to the end, whose running sum is row 0 of `spans`, and average."""
    beta, d, energies, choices, rungs, faces, spans, leaves = replay
    for time in range(start, stop):
        for slot in range(d + 1):
            face = time * d + slot if slot or not time else choices[time - 1]
            if faces[face, 1] == (time if time and not slot else 0):
                _add(beta, spans, 0, _state(beta, energies[face], rungs, faces[face, 0]))
        _add(beta, leaves, time, _row(spans, 0))
        _, total, excess, log_phi, scale = _row(leaves, time)
        log_total, excess = math.log(total), excess / total
        leaves[time, 1], leaves[time, 2] = log_total + scale, excess
        leaves[time, 3] = max((beta * excess if excess else 0) + log_total - log_phi / total, 0)
