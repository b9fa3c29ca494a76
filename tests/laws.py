"""The χ² test that the samplers' tests share."""

import numpy as np
from scipy import stats


def chi_square_p(counts, law):
    """Return the p-value of `counts` under `law`; both map outcomes to numbers.

    Rare outcomes are pooled until a cell expects five, and an impossible outcome gives 0.
    """
    if any(count and not law.get(outcome) for outcome, count in counts.items()):
        return 0.0
    cells = [[0, 0.0]]
    scale = sum(counts.values()) / sum(map(float, law.values()))
    for outcome in sorted(law, key=lambda outcome: float(law[outcome])):
        if cells[-1][1] >= 5:
            cells.append([0, 0.0])
        cells[-1][0] += counts.get(outcome, 0)
        cells[-1][1] += scale * float(law[outcome])
    return stats.chisquare(*np.transpose(cells)).pvalue
