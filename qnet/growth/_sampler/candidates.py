"""Candidates for a step: rows of the bands, each drawn in proportion to its band's ceiling.

Their law depends on the layout alone. So while that lasts they are drawn ahead of need, and memory
has time to deliver them. In a cold network it changes at most steps, and they are drawn singly.
"""

from typing import Any

import numpy as np

from qnet._core.types import Floats
from qnet._numerics.compile import inline
from qnet._numerics.intrinsics import Stream, count_below, prefetch, random_below, random_uniform
from qnet.growth._sampler.bands import MAX_BANDS, OpenFaces, unsigned, weigh

_DRAWN_SINGLY = 8  # after each change of the layout
_AHEAD = 32  # A row is fetched this many turns early, and its nodes' values half as many.
_QUEUE_FIELDS = [
    ("turn", "i8"),  # counts the candidates, and is negative while they are drawn singly
    ("drawn", "i8"),
    ("band", "u4", (_AHEAD,)),
    ("row", "u4", (_AHEAD,)),
    ("masses", "f8", (MAX_BANDS,)),  # over the top ceiling
]
QUEUE = np.dtype((np.record, _QUEUE_FIELDS))


@inline
def _draw_mass(faces: OpenFaces, stream: Stream) -> float:
    return (1 - random_uniform(stream)) * float(faces.bands[faces.marks[0].top].mass)


@inline
def _draw_row(faces: OpenFaces, band: int, stream: Stream) -> int:
    start = faces.bands[band].start
    return unsigned(start + random_below(stream, faces.bands[band + 1].start - start))


@inline
def next_candidate(faces: OpenFaces, queue: Any, values: Floats, stream: Stream) -> tuple[int, int]:
    """Return a band and one of its rows, which may be vacant."""
    bands, top, height = faces.bands, faces.marks[0].top, 1.0
    if faces.marks[0].changed < MAX_BANDS:
        weigh(faces)
        queue.turn, queue.drawn = -_DRAWN_SINGLY, 0
    turn = queue.turn
    queue.turn += 1
    if turn < 0:
        band, target = top, _draw_mass(faces, stream)
        while band > 0:
            height *= bands[band].step_down
            if target > height * bands[unsigned(band - 1)].mass:
                break
            band = unsigned(band - 1)
        return band, _draw_row(faces, band, stream)
    if turn == 0:
        for above in range(top, 0, -1):
            height *= bands[above].step_down
            queue.masses[above - 1] = height * bands[above - 1].mass
    while queue.drawn < turn + min(_AHEAD, 3 * turn + 4):  # The lead builds up over a few turns.
        slot = queue.drawn % _AHEAD
        band = unsigned(count_below(queue.masses, _draw_mass(faces, stream), top))
        queue.band[slot], queue.row[slot] = band, _draw_row(faces, band, stream)
        prefetch(faces.rows, queue.row[slot])
        queue.drawn += 1
    coming = faces.rows[queue.row[(turn + _AHEAD // 2) % _AHEAD]]
    for column in range(len(coming.nodes)):
        prefetch(values, coming.nodes[column])
    return queue.band[turn % _AHEAD], queue.row[turn % _AHEAD]
