"""How many histories a state holds, so that one which cannot fit is refused before it is begun."""

import functools
import math

from qnet.growth.models import GrowthModel

_COUNTED_STEPS = 64  # With more there are over 2⁶⁴ histories, and an estimate will do.


def count_geometries(model: GrowthModel, steps: int) -> int:
    """Return the number of ways to pick an open face, `steps` times over."""
    d, capacity = model.dimension, (model.family.levels or math.inf) - 1

    @functools.cache
    def ways(room: float, fresh: int, k: int) -> int:
        """Count them for k steps, from one face with so much room and some fresh faces."""
        if not fresh:
            return ways(room - 1, d, k - 1) if k and room else int(k == 0)
        # The first face gets k − j steps, which interleave with the others in any way.
        splits = (ways(room, 0, k - j) * ways(capacity, fresh - 1, j) for j in range(k + 1))
        return sum(math.comb(k, j) * count for j, count in enumerate(splits))

    return ways(capacity, d, steps)


def count_histories(model: GrowthModel, n: int, choices: int) -> tuple[float, str]:
    """Return the number of histories if each node has `choices` energies, and it in words."""
    d, levels = model.dimension, model.family.levels
    steps = n - d - 1
    exponent, qualifier = n * math.log10(choices), "about"
    if steps <= _COUNTED_STEPS:
        count = count_geometries(model, steps)
        exponent += math.log10(count)
        if exponent < 18:
            return count * choices**n, f"{count * choices**n:,}"
    else:
        # Each step opens d faces, and closes at most one.
        gain = d if levels is None else d - 1
        qualifier = "about" if levels in (None, 2) else "more than"
        if gain:
            first = (d + 1) / gain
            rising = math.lgamma(first + steps) - math.lgamma(first)
            exponent += steps * math.log10(gain) + rising / math.log(10)
        else:
            exponent += steps * math.log10(2)
    return 10.0 ** min(exponent, 200), f"{qualifier} {10 ** (exponent % 1):.2f}e{int(exponent)}"
