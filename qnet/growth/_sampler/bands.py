"""The open faces, in one array that is roughly sorted by the weight φ e^(−βε).

The array is cut into bands, lightest first. Each band has a ceiling, a weight that none of its
faces exceeds; within a band there is no order. A large band ends in a gap of vacant rows, so that
most faces come and go without changing the layout. A weight is held as the pair (ε, ln φ), and only
ratios of weights are formed, so nothing overflows and β = ∞ is no special case.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnet._numerics.compile import helper, inline
from qnet._numerics.intrinsics import SEARCHED, count_below

MAX_BANDS = SEARCHED
FAR = 1.0  # in ln weight: a face so far from the heaviest others gets a band of its own
_NEGLIGIBLE = -96 * math.log(2)  # in ln weight: even 2³¹ faces so light are never drawn
HEADROOM = 1 / 32  # in ln weight, so that a growing hub seldom reaches its ceiling
_FACES_PER_VACANCY = 8  # in a fresh gap, which may then widen to twice that

Weight = tuple[float, float]
# Indices are unsigned, which spares Numba its test for negative ones.
unsigned: Callable[[Any], int] = np.uint32  # type: ignore[assignment]
_BAND_FIELDS = [
    ("start", "i8"),  # its first row
    ("end", "i8"),  # the first row of its gap, which lasts to the next band's start
    ("energy", "f8"),  # ε and ln φ of its ceiling
    ("log_phi", "f8"),
    ("step_down", "f8"),  # the ceiling of the band below over its own
    ("mass", "f8"),  # Σ rows × ceiling over it and the bands below, over its own ceiling
    ("rejection_clock", "i8"),  # runs ahead of the step while it rejects too many candidates
]
_BAND = np.dtype((np.record, _BAND_FIELDS))
# The heaviest band, and the lowest whose mass is out of date, or else MAX_BANDS.
_MARKS = np.dtype((np.record, [("top", "u4"), ("changed", "u4")]))


class OpenFaces(NamedTuple):
    """The faces that can still be glued to."""

    beta: float
    key_factors: tuple[float, float]  # of ε and ln φ
    rows: NDArray[Any]
    words: NDArray[np.uint32]  # the same memory, which is copied as vectors in this form
    bands: NDArray[Any]  # the entry after the top band only marks the end of the rows
    keys: NDArray[np.float32]  # `_key` of each ceiling
    marks: NDArray[Any]  # one record


def no_faces(beta: float, record: np.dtype[Any], capacity: int) -> OpenFaces:
    """Return room for `capacity` faces, with one empty band whose ceiling is 0."""
    rows = np.empty(capacity + 2 * capacity // _FACES_PER_VACANCY + MAX_BANDS, record)
    bands, keys = np.zeros(MAX_BANDS + 1, _BAND), np.full(MAX_BANDS, math.inf, np.float32)
    bands["energy"], bands["log_phi"] = math.inf, -math.inf
    factors = -min(beta, 1.0), 1 / max(beta, 1.0)
    return OpenFaces(beta, factors, rows, rows.view(np.uint32), bands, keys, np.zeros(1, _MARKS))


@inline
def log_ratio(beta: float, weight: Weight, other: Weight) -> float:
    """Return ln(weight / other)."""
    exponent = beta * (other[0] - weight[0])
    # 0 × ∞ counts as 0: at β = ∞, faces of equal energy compete by φ.
    return (0.0 if math.isnan(exponent) else exponent) + (weight[1] - other[1])


@inline
def _key(faces: OpenFaces, weight: Weight) -> float:
    """Return one number that rises with the weight. Where it rounds to a tie, the pair decides."""
    return faces.key_factors[0] * weight[0] + faces.key_factors[1] * weight[1]


@inline
def ceiling(band: Any) -> Weight:
    return band.energy, band.log_phi


@inline
def _measure_step(faces: OpenFaces, band: int) -> None:
    if 0 < band <= faces.marks[0].top:
        drop = log_ratio(faces.beta, ceiling(faces.bands[band - 1]), ceiling(faces.bands[band]))
        faces.bands[band].step_down = math.exp(max(drop, _NEGLIGIBLE)) * (drop > _NEGLIGIBLE)


@inline
def set_ceiling(faces: OpenFaces, band: int, weight: Weight) -> None:
    here, marks = faces.bands[band], faces.marks[0]
    here.energy, here.log_phi = weight
    _measure_step(faces, band)
    _measure_step(faces, unsigned(band + 1))
    faces.keys[band], marks.changed = _key(faces, weight), min(marks.changed, band)


@inline
def weigh(faces: OpenFaces) -> None:
    """Bring the masses up to date."""
    bands, marks = faces.bands, faces.marks[0]
    mass = bands[marks.changed - 1].mass if marks.changed else 0.0
    for band in range(marks.changed, marks.top + 1):
        here = bands[band]
        here.mass = mass = bands[band + 1].start - here.start + here.step_down * mass
    marks.changed = MAX_BANDS


@inline
def _set_gap(faces: OpenFaces, band: int, gap: int) -> None:
    _shift_above(faces.words, faces.rows.itemsize // 4, faces.bands, faces.marks[0], band, gap)


@helper
def _shift_above(words: Any, width: int, bands: Any, marks: Any, band: int, gap: int) -> None:
    """Shift the bands above. Having no order, each only passes rows from one end to the other."""
    shift = bands[band].end + gap - bands[band + 1].start
    for turn in range(marks.top - band):
        moved = bands[unsigned(marks.top - turn if shift > 0 else band + 1 + turn)]
        count = min(abs(shift), moved.end - moved.start)
        source = moved.start if shift > 0 else moved.end - count
        target = shift + (moved.end - count if shift > 0 else moved.start)
        old, new = np.uint64(width * source), np.uint64(width * target)
        for offset in range(np.uint64(width * count)):
            words[new + offset] = words[old + offset]
        moved.start += shift
        moved.end += shift
    bands[marks.top + 1].start += shift
    marks.changed = min(marks.changed, band)


@inline
def _copy_band(faces: OpenFaces, source: int, target: int) -> None:
    """Copy field by field, since a record that was just written in pieces is slow to read whole."""
    old, new = faces.bands[source], faces.bands[target]
    new.start, new.end, new.energy, new.log_phi = old.start, old.end, old.energy, old.log_phi
    new.step_down, new.rejection_clock = old.step_down, old.rejection_clock
    faces.keys[target] = faces.keys[source]


@inline
def insert(faces: OpenFaces, band: int, weight: Weight) -> None:
    """Put in a band with this ceiling and no rows."""
    bands, marks = faces.bands, faces.marks[0]
    marks.top += 1
    bands[marks.top + 1].start = bands[marks.top].start
    for moved in range(marks.top, band, -1):
        _copy_band(faces, unsigned(moved - 1), unsigned(moved))
    bands[band].end, bands[band].rejection_clock = bands[band].start, 0
    set_ceiling(faces, band, weight)


@inline
def _drop(faces: OpenFaces, band: int) -> None:
    """Forget a band that has no rows, or the top band if it has no faces."""
    bands, marks = faces.bands, faces.marks[0]
    for moved in range(band, marks.top):
        _copy_band(faces, unsigned(moved + 1), unsigned(moved))
    if band < marks.top:
        bands[marks.top].start = bands[marks.top + 1].start
    marks.top, marks.changed = marks.top - 1, min(marks.changed, band)
    _measure_step(faces, band)


@inline
def band_for(faces: OpenFaces, weight: Weight) -> int:
    """Return the lowest band that allows this weight, which may be a new top band."""
    key, top = _key(faces, weight), faces.marks[0].top
    band = top if key > faces.keys[top] else unsigned(count_below(faces.keys, key, top))
    while True:
        excess = log_ratio(faces.beta, weight, ceiling(faces.bands[band]))
        if excess <= 0:
            return band
        if band == top:
            break
        band = unsigned(band + 1)
    if excess < FAR or top == MAX_BANDS - 1:
        set_ceiling(faces, top, (weight[0], weight[1] + HEADROOM))
    else:
        insert(faces, unsigned(top + 1), weight)
        faces.bands[top + 2].start += 1
    return unsigned(faces.marks[0].top)


@inline
def add(faces: OpenFaces, band: int, face: Any) -> None:
    here = faces.bands[band]
    if here.end == faces.bands[band + 1].start:
        _set_gap(faces, band, 1 + (here.end - here.start) // _FACES_PER_VACANCY)
    copy_face(face, faces.rows[unsigned(here.end)])
    here.end += 1


@inline
def copy_face(source: Any, target: Any) -> None:
    for column in range(len(source.nodes)):
        target.nodes[column] = source.nodes[column]
    if len(source.occupation):
        target.occupation[0] = source.occupation[0]
    if len(source.energy):
        target.energy[0] = source.energy[0]


@inline
def remove(faces: OpenFaces, band: int, row: int) -> None:
    """Take out a face. Its band must then be trimmed."""
    faces.bands[band].end -= 1
    copy_face(faces.rows[unsigned(faces.bands[band].end)], faces.rows[row])


@inline
def trim(faces: OpenFaces, band: int) -> None:
    """Narrow a gap that has grown too wide, and drop the band if it is empty."""
    here = faces.bands[band]
    size, gap = here.end - here.start, faces.bands[band + 1].start - here.end
    if gap * _FACES_PER_VACANCY >= 2 * size:
        if band < faces.marks[0].top or size > 0:
            _set_gap(faces, band, size // _FACES_PER_VACANCY)
        if size == 0:
            _drop(faces, band)


@inline
def join_cheapest(faces: OpenFaces) -> None:
    """Give one band's faces to the band above, where that adds the fewest rejections."""
    bands, cheapest, least = faces.bands, unsigned(0), (0.0, 0.0)
    for band in range(faces.marks[0].top):
        above, size = bands[band + 1], bands[band].end - bands[band].start
        added = above.energy, above.log_phi + np.log(size * (1 - above.step_down))
        if band == 0 or log_ratio(faces.beta, added, least) < 0:
            cheapest, least = unsigned(band), added
    _set_gap(faces, cheapest, np.int64(0))  # type: ignore[arg-type]
    bands[cheapest + 1].start = bands[cheapest].start
    _drop(faces, cheapest)
