"""How many histories a state holds, so that one which cannot fit is refused before it is begun."""

import math

from qnet.growth.models import GrowthModel

_COUNTED_STEPS = 64  # With more there are over 2⁶⁴ histories, and an estimate will do.


def _interleave(first: list[int], second: list[int], steps: int) -> int:
    return sum(math.comb(steps, k) * first[k] * second[steps - k] for k in range(steps + 1))


def count_geometries(model: GrowthModel, steps: int) -> int:
    """Return the number of ways to pick an open face, `steps` times over."""
    d, room = model.dimension, min((model.family.levels or math.inf) - 1, steps)
    # ways[r][k] counts the ways to put k steps on a face with room for r more simplices, and on all
    # that grows from it. fresh[j][k] does the same for j new faces together.
    ways = [[1] for _ in range(int(room) + 1)]
    fresh = [[1] for _ in range(d + 2)]
    for k in range(1, steps + 1):
        ways[0].append(0)
        for r in range(1, len(ways)):
            ways[r].append(_interleave(ways[r - 1], fresh[d], k - 1))
        fresh[0].append(0)
        for j in range(1, len(fresh)):
            fresh[j].append(_interleave(fresh[j - 1], ways[-1], k))
    return fresh[d + 1][steps]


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
