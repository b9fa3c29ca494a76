"""The growth step: pick an open face by rejection, and glue a simplex to it.

A candidate is accepted with its weight over its band's ceiling. That is exact whatever the bands
are. They only set the speed, so they adapt: a band that rejects too often is split at a rejected
face, as in quicksort. A warm network settles on a few bands; a cold one keeps sorting its heaviest
faces, and leaves the rest alone.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnet._core.types import Floats
from qnet._numerics.compile import bare_kernel, inline
from qnet._numerics.intrinsics import Stream, call_address, random_uniform
from qnet.growth._sampler import bands
from qnet.growth._sampler.bands import MAX_BANDS, OpenFaces, Weight, ceiling, log_ratio, unsigned
from qnet.growth._sampler.candidates import next_candidate
from qnet.growth.face_energy import SUM, KernelEnergy

NOT_FINITE = -1
_STEPS_PER_REJECTION = 16  # A band that keeps rejecting more often than once in so many is split,
_WORTH_SPLITTING = -0.3  # at a face that is this far below its ceiling in ln weight.
_KEPT_SORTED = 3  # top bands, among which a new face is sorted at once


@cache
def face_type(dimension: int, keeps_occupation: bool, keeps_energy: bool) -> np.dtype[Any]:
    """Return the record of a face: its nodes in rising order, one ν or none, and one ε or none."""
    occupation = ("occupation", "u4", (int(keeps_occupation),))
    energy = ("energy", "f8", (int(keeps_energy),))
    return np.dtype((np.record, [("nodes", "u4", (dimension,)), occupation, energy]))


class Growth(NamedTuple):
    """A history in the making."""

    face_energy: KernelEnergy
    values: Floats  # what `face_energy` reads of each node
    log_ladder: Floats  # ln φ(ν), as far as it is known
    slope: int  # For φ = 1 ± ν, its sign: a face is then held as φ rows with no ν. Otherwise 0.
    bases: NDArray[np.int32]
    stream: Stream
    queue: NDArray[Any]  # one `candidates.QUEUE`
    picked: NDArray[Any]  # one face
    new_faces: NDArray[Any]
    new_energies: Floats


@inline
def _log_phi(growth: Growth, face: Any) -> float:
    return float(growth.log_ladder[face.occupation[0]]) if len(face.occupation) else 0.0


@inline
def _weight(growth: Growth, face: Any) -> Weight:
    """Return a face's (ε, ln φ). A sum or a table gives ε each time, which saves its room."""
    form, values, log_phi = growth.face_energy, growth.values, _log_phi(growth, face)
    if len(face.energy):
        return face.energy[0], log_phi
    if form.kind == SUM:
        total = values[face.nodes[0]]
        for column in range(1, len(face.nodes)):
            total += values[face.nodes[column]]
        if form.grid != 1:
            total /= form.grid
        return total * (form.linear + form.quadratic * total), log_phi
    entry = 0.0
    for column in range(len(face.nodes)):
        entry = entry * form.levels + values[face.nodes[column]]
    return form.table[unsigned(entry)], log_phi


@inline
def _first_energy(growth: Growth, face: Any) -> float:
    """Return ε of a new face. If that takes a call, it is made here and never again."""
    if len(face.energy):
        form = growth.face_energy
        for column in range(len(face.nodes)):
            form.arguments[column] = growth.values[face.nodes[column]]
        face.energy[0] = call_address(form.address, form.arguments)
    return _weight(growth, face)[0]


@inline
def _split(growth: Growth, faces: OpenFaces, band: int, pivot: Weight) -> None:
    """Give the faces that outweigh `pivot` a band of their own, and tighten the ceilings."""
    rows, here, spare = faces.rows, faces.bands[band], growth.picked[0]
    cut, heaviest = here.end, pivot
    for row in range(here.end - 1, here.start - 1, -1):
        face = rows[unsigned(row)]
        weight = _weight(growth, face)
        if log_ratio(faces.beta, weight, pivot) > 0:
            cut -= 1
            bands.copy_face(face, spare)
            bands.copy_face(rows[unsigned(cut)], face)
            bands.copy_face(spare, rows[unsigned(cut)])
            if log_ratio(faces.beta, weight, heaviest) > 0:
                heaviest = weight
    bands.set_ceiling(faces, band, heaviest)
    if cut < here.end:
        bands.insert(faces, band, pivot)
        here.end = faces.bands[band + 1].start = cut
        bands.trim(faces, unsigned(band + 1))


@inline
def _with_room(face: Any, weight: Weight) -> Weight:
    """Return a ceiling for a face. One that has been picked would outgrow a tight one at once."""
    was_picked = len(face.occupation) > 0 and face.occupation[0] > 0
    return weight[0], weight[1] + bands.HEADROOM * was_picked


@inline
def _is_time_to_split(band: Any, log_chance: float, step: int) -> bool:
    """Note a rejection. A split reads the whole band, so it waits until they have cost as much."""
    band.rejection_clock = max(band.rejection_clock, step) + _STEPS_PER_REJECTION
    return band.rejection_clock - step > band.end - band.start and log_chance < _WORTH_SPLITTING


@inline
def _glue(growth: Growth, picked: Any, simplex: int) -> bool:
    """Note a simplex, make its new faces, and say whether their energies are finite."""
    d = len(picked.nodes)
    for left_out in range(d):
        growth.bases[unsigned(simplex), left_out] = picked.nodes[left_out]
        new = growth.new_faces[left_out]
        for column in range(d - 1):
            new.nodes[column] = picked.nodes[column + (column >= left_out)]
        new.nodes[d - 1] = simplex + d
        growth.new_energies[left_out] = _first_energy(growth, new)
        if not math.isfinite(growth.new_energies[left_out]):
            return False
    return True


@inline
def _add_new(growth: Growth, faces: OpenFaces, face: Any, weight: Weight) -> None:
    """Store a new face. Beside a single far heavier one it would soon be rejected and split off."""
    band = bands.band_for(faces, weight)
    here, top = faces.bands[band], faces.marks[0].top
    if here.end - here.start == 1 and top - band < _KEPT_SORTED and top < MAX_BANDS - 1:
        other = _weight(growth, faces.rows[unsigned(here.start)])
        if log_ratio(faces.beta, other, weight) > bands.FAR:
            bands.insert(faces, band, weight)
    bands.add(faces, band, face)


@bare_kernel
def add_simplices(growth: Growth, faces: OpenFaces, simplex: int, stop: int) -> int:
    """Add the simplices up to `stop`; return the next one, or NOT_FINITE for such an ε.

    It stops early when a face reaches the end of `log_ladder`.
    """
    picked = growth.picked[0]
    while simplex < stop:
        band, row = next_candidate(faces, growth.queue[0], growth.values, growth.stream)
        here = faces.bands[band]
        if row >= here.end:
            continue
        weight, number = _weight(growth, faces.rows[row]), random_uniform(growth.stream)
        log_chance = log_ratio(faces.beta, weight, ceiling(here))
        if number - 1 >= log_chance and number >= math.exp(log_chance):  # 1 + x ≤ eˣ is quicker.
            if _is_time_to_split(here, log_chance, simplex):
                if faces.marks[0].top == MAX_BANDS - 1:
                    bands.join_cheapest(faces)
                else:
                    here.rejection_clock = 0
                    _split(growth, faces, band, _with_room(faces.rows[row], weight))
            continue
        bands.copy_face(faces.rows[row], picked)
        if not _glue(growth, picked, simplex):
            return NOT_FINITE
        simplex += 1
        if len(picked.occupation):
            picked.occupation[0] += 1
            if picked.occupation[0] == len(growth.log_ladder) - 1:
                stop = simplex
            weight = weight[0], _log_phi(growth, picked)
            is_open = weight[1] > -math.inf
            target = bands.band_for(faces, weight) if is_open else band
            if is_open and target == band:
                faces.rows[row].occupation[0] += 1
            else:
                bands.remove(faces, band, row)
                if is_open:
                    bands.add(faces, target, picked)
                bands.trim(faces, band)
        elif growth.slope < 0:
            bands.remove(faces, band, row)
            bands.trim(faces, band)
        else:
            bands.add(faces, band, picked)
        for left_out in range(len(picked.nodes)):
            new = growth.new_faces[left_out]
            _add_new(growth, faces, new, (growth.new_energies[left_out], _log_phi(growth, new)))
    return simplex


@bare_kernel
def enter_faces(growth: Growth, faces: OpenFaces, given: NDArray[Any]) -> bool:
    """Enter those of the given faces that are open, and say whether every ε is finite."""
    for face in given:
        weight = _first_energy(growth, face), _log_phi(growth, face)
        if not math.isfinite(weight[0]):
            return False
        if weight[1] > -math.inf:
            bands.add(faces, bands.band_for(faces, weight), face)
    if faces.marks[0].top:
        bands.trim(faces, unsigned(0))  # The band that `no_faces` began with is empty.
    return True
