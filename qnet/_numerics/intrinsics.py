"""What kernels need and Numba lacks: an inlined random stream, and single LLVM instructions."""

import ctypes
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from qnet._numerics.compile import inline

F = TypeVar("F", bound=Callable[..., Any])
Stream: TypeAlias = NDArray[np.uint64]

LANES = 16  # `lanes_within` reads this many entries, so its array must be padded with as many.
SEARCHED = 64  # `count_below` reads this many, and its `stop` must be less.


def new_stream(generator: np.random.Generator) -> Stream:
    """Return the state of an SFC64 stream, seeded from `generator`.

    It gives the same bits as NumPy's SFC64, without a call through a pointer for each draw.
    """
    seed = generator.integers(2**64, size=4, dtype=np.uint64)
    return np.array(np.random.SFC64(seed).state["state"]["state"], dtype=np.uint64)


@inline
def random_bits(stream: Stream) -> np.uint64:
    """Return 64 random bits."""
    a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
    bits: np.uint64 = a + b + counter
    stream[0] = b ^ (b >> np.uint64(11))
    stream[1] = c + (c << np.uint64(3))
    stream[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + bits
    stream[3] = counter + np.uint64(1)
    return bits


@inline
def random_uniform(stream: Stream) -> float:
    """Return a uniform number in [0, 1)."""
    return float(np.int64(random_bits(stream) >> np.uint64(11))) * 2.0**-53


@inline
def random_below(stream: Stream, bound: int) -> int:
    """Return a uniform integer in [0, bound). Each probability is right to 2⁻⁶⁴."""
    return scale_bits(random_bits(stream), bound)


def _lowered_by(lowering: Callable[..., Any]) -> Callable[[F], F]:
    """Compile a function to the LLVM code of `lowering`. Its body runs only with the JIT off."""
    return lambda plain: plain if config.DISABLE_JIT else intrinsic(lowering)


def _element_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return the address of element `arguments[1]` of the flattened array `arguments[0]`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


def _wide_product(_context: Any, bits: Any, bound: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.int64(types.uint64, types.int64), emit


@_lowered_by(_wide_product)
def scale_bits(bits: Any, bound: Any) -> int:
    """Return ⌊bits · bound / 2⁶⁴⌋."""
    return int(bits) * int(bound) >> 64


def _llvm_prefetch(_context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = _element_address(context, builder, signature, arguments)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, every_level, data_cache = word(0), word(3), word(1)
        address = builder.bitcast(element, cgutils.voidptr_t)
        builder.call(function, [address, for_reading, every_level, data_cache])
        return context.get_dummy_value()

    return types.void(array, types.intp), emit


@_lowered_by(_llvm_prefetch)
def prefetch(array: Any, index: Any) -> None:
    """Start loading an element of the flattened array. Any index is safe."""


def _indirect_call(_context: Any, address: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        data = context.make_array(signature.args[1])(context, builder, given[1]).data
        kind = ir.FunctionType(ir.DoubleType(), [data.type])
        return builder.call(builder.inttoptr(given[0], kind.as_pointer()), [data])

    return types.float64(types.int64, arguments), emit


@_lowered_by(_indirect_call)
def call_address(address: int, arguments: Any) -> float:
    """Call the C function at `address` with a pointer to an array of doubles."""
    kind = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p)
    return float(kind(address)(arguments.ctypes.data))


def _vector_count(_context: Any, array: Any, limit: Any, stop: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, word = ir.VectorType(arguments[1].type, SEARCHED), ir.IntType(32)
        one = builder.insert_element(lanes(None), arguments[1], word(0))
        limits = builder.shuffle_vector(one, one, ir.VectorType(word, SEARCHED)(None))
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        values = builder.load(builder.bitcast(data, lanes.as_pointer()), align=4)
        below = builder.fcmp_ordered("<", values, limits)
        bits = ir.IntType(SEARCHED)
        wanted = builder.sub(builder.shl(bits(1), arguments[2]), bits(1))
        return builder.ctpop(builder.and_(builder.bitcast(below, bits), wanted))

    return types.uint64(array, array.dtype, types.uint64), emit


@_lowered_by(_vector_count)
def count_below(array: Any, limit: Any, stop: Any) -> int:
    """Count the floats of ``array[:stop]`` that are below `limit`, rounded to their type."""
    return int((array[:stop] < array.dtype.type(limit)).sum())


def _vector_comparison(_context: Any, array: Any, start: Any, low: Any, width: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(32), LANES)

        def spread(value: Any) -> Any:
            one = builder.insert_element(lanes(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(one, one, lanes(None))

        first = _element_address(context, builder, signature, arguments)
        loaded = builder.load(builder.bitcast(first, lanes.as_pointer()), align=4)
        shifted = builder.sub(loaded, spread(arguments[2]))
        within = builder.icmp_unsigned("<", shifted, spread(arguments[3]))
        return builder.zext(builder.bitcast(within, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(array, types.intp, types.uint32, types.uint32), emit


@_lowered_by(_vector_comparison)
def lanes_within(array: NDArray[np.uint32], start: Any, low: Any, width: Any) -> int:
    """Return a mask whose bit i says that ``low <= array[start + i] < low + width``, for i < LANES.

    Left to itself, the compiler unrolls a short scan into branches that cannot be predicted.
    """
    return sum(1 << i for i in range(LANES) if low <= array[start + i] < int(low) + int(width))


def _llvm_fma(_context: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), emit


@_lowered_by(_llvm_fma)
def multiply_add(a: float, b: float, c: float) -> float:
    """Return ab + c with a single rounding."""
    return float(Fraction(a) * Fraction(b) + Fraction(c))
