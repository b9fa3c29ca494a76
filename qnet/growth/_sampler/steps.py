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
from qnet._numerics.compile import inline, kernel
from qnet._numerics.intrinsics import Stream, call_address, random_uniform
from qnet.growth._sampler import bands
from qnet.growth._sampler.bands import MAX_BANDS, OpenFaces, Weight, ceiling, log_ratio, unsigned
from qnet.growth._sampler.candidates import next_candidate
from qnet.growth.kernel_energy import SUM, KernelEnergy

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
def _pick(growth: Growth, faces: OpenFaces, step: int) -> tuple[int, int, float]:
    """Draw a face in proportion to its weight, and return its band, row and energy."""
    while True:
        band, row = next_candidate(faces, growth.queue[0], growth.values, growth.stream)
        here = faces.bands[band]
        if row >= here.end:
            continue
        weight = _weight(growth, faces.rows[row])
        log_chance = log_ratio(faces.beta, weight, ceiling(here))
        number = random_uniform(growth.stream)
        if number - 1 < log_chance or number < math.exp(log_chance):  # 1 + x ≤ eˣ is quicker.
            return band, row, weight[0]
        # A split reads the whole band, so it waits until rejections have cost about as much.
        here.rejection_clock = max(here.rejection_clock, step) + _STEPS_PER_REJECTION
        if here.rejection_clock - step > here.end - here.start and log_chance < _WORTH_SPLITTING:
            if faces.marks[0].top == MAX_BANDS - 1:
                bands.join_cheapest(faces)
            else:
                here.rejection_clock = step
                _split(growth, faces, band, weight)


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


@inline
def _add_simplices(growth: Growth, faces: OpenFaces, first: int, stop: int) -> int:
    picked, new_faces, new_energies = growth.picked[0], growth.new_faces, growth.new_energies
    d = len(picked.nodes)
    for simplex in range(first, stop):
        band, row, energy = _pick(growth, faces, simplex)
        bands.copy_face(faces.rows[row], picked)
        # The new energies come first, to be ready when the branches below turn on them.
        for left_out in range(d):
            growth.bases[unsigned(simplex), left_out] = picked.nodes[left_out]
            new = new_faces[left_out]
            for column in range(d - 1):
                new.nodes[column] = picked.nodes[column + (column >= left_out)]
            new.nodes[d - 1] = simplex + d
            new_energies[left_out] = _first_energy(growth, new)
            if not math.isfinite(new_energies[left_out]):
                return NOT_FINITE
        if growth.slope > 0:
            bands.add(faces, band, picked)
        else:
            bands.remove(faces, band, row)
            if len(picked.occupation):
                picked.occupation[0] += 1
                weight = energy, _log_phi(growth, picked)
                if weight[1] > -math.inf:
                    bands.add(faces, bands.band_for(faces, weight), picked)
            bands.trim(faces, band)
        for left_out in range(d):
            new = new_faces[left_out]
            _add_new(growth, faces, new, (new_energies[left_out], _log_phi(growth, new)))
        if len(picked.occupation) and picked.occupation[0] == len(growth.log_ladder) - 1:
            return simplex + 1
    return stop


@kernel
def add_simplices(growth: Growth, faces: OpenFaces, first: int, stop: int) -> int:
    """Add the simplices from `first` to `stop`; return the next one, or NOT_FINITE for such an ε.

    It stops early when a face reaches the end of `log_ladder`.
    """
    # Inside a kernel itself, each use of an array in a tuple would count a reference.
    return _add_simplices(growth, faces, first, stop)


@kernel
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
