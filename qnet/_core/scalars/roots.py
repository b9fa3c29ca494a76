"""The factors of a long product, for exact roots such as the √(ν!) of a full mode."""

import functools
import math
from collections import Counter
from collections.abc import Iterable

_LARGEST_DIVISOR = 2**15  # As in SymPy, whose roots these should look like.


@functools.cache
def _primes() -> list[int]:
    divisors = range(2, math.isqrt(_LARGEST_DIVISOR) + 1)
    multiples = (range(d * d, _LARGEST_DIVISOR, d) for d in divisors)
    return sorted(set(range(2, _LARGEST_DIVISOR)).difference(*multiples))


def _divided_out(number: int, divisor: int) -> tuple[int, int]:
    """Return what is left of a number, and how often the divisor went into it."""
    quotient, remainder = divmod(number, divisor)
    if remainder:
        return number, 0
    rest, pairs = _divided_out(quotient, divisor**2)
    return (rest, 2 * pairs + 1) if rest % divisor else (rest // divisor, 2 * pairs + 2)


def exponents(numbers: Iterable[int]) -> Counter[int]:
    """Return the factors of a product: small primes, and what they leave of each number.

    The numbers are taken apart one by one, which is far sooner than their product.
    """
    found: Counter[int] = Counter()
    for number in numbers:
        for prime in _primes():
            if prime * prime > number:
                break
            if number % prime == 0:
                number, count = _divided_out(number, prime)
                found[prime] += count
        root = math.isqrt(number)
        factor, count = (root, 2) if root * root == number else (number, 1)
        found[factor] += count
    return found
