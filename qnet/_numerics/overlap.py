"""Comparing two short lists of numbers, all pairs at once, in vector instructions."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from qnet._numerics.intrinsics import LANES, _element_address, _lowered_by

PROBES = 8  # How many entries of the second list `tally_shared` looks at.


def _all_pairs(_context: Any, array: Any, first: Any, second: Any, tallies: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(32)

        def load(span: Any, width: int, padding: int) -> Any:
            start, stop = (builder.extract_value(span, side) for side in (0, 1))
            lanes = ir.VectorType(word, width)
            length = builder.trunc(builder.sub(stop, start), word)
            length = builder.insert_element(lanes(None), length, word(0))
            length = builder.shuffle_vector(length, length, lanes(None))
            address = _element_address(context, builder, signature, [arguments[0], start])
            loaded = builder.load(builder.bitcast(address, lanes.as_pointer()), align=4)
            inside = builder.icmp_unsigned("<", lanes(list(range(width))), length)
            return builder.select(inside, loaded, lanes([padding] * width))

        own, probes = load(arguments[1], LANES, -1), load(arguments[2], PROBES, -2)
        shared = ir.VectorType(ir.IntType(1), LANES)(None)
        for probe in range(PROBES):
            spread = builder.shuffle_vector(probes, probes, own.type([probe] * LANES))
            shared = builder.or_(shared, builder.icmp_unsigned("==", own, spread))
        counts = ir.VectorType(ir.IntType(16), LANES)
        data = context.make_array(tallies)(context, builder, arguments[3]).data
        address = builder.bitcast(data, counts.as_pointer())
        raised = builder.add(builder.load(address, align=2), builder.zext(shared, counts))
        builder.store(raised, address, align=2)
        found = builder.ctpop(builder.bitcast(shared, ir.IntType(LANES)))
        return builder.zext(found, ir.IntType(64))

    span = types.UniTuple(types.uint64, 2)
    return types.int64(array, span, span, tallies), emit


@_lowered_by(_all_pairs)
def tally_shared(
    array: NDArray[np.uint32],
    first: tuple[Any, Any],
    second: tuple[Any, Any],
    tallies: NDArray[np.uint16],
) -> int:
    """Count the entries that two spans of `array` share, each span being a start and a stop.

    Only LANES entries of the first are looked at, and PROBES of the second. ``tallies[i]`` rises by
    1 if entry i of the first is shared. Entries are below 2³¹, and LANES more must follow the last.
    """
    shared = np.isin(array[slice(*first)][:LANES], array[slice(*second)][:PROBES])
    tallies[: len(shared)] += shared
    return int(shared.sum())
