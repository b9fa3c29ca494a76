"""The χ² test that the samplers' tests share."""

import numpy as np
from scipy import stats


def chi_square_p(counts, law):
    """Return the p-value of `counts` under `law`; both map outcomes to numbers.

    Outcomes expected fewer than five times are pooled, and an impossible outcome gives 0.
    """
    if any(count and not law.get(outcome) for outcome, count in counts.items()):
        return 0.0
    possible = [outcome for outcome in law if law[outcome]]
    observed = np.array([counts.get(outcome, 0) for outcome in possible], dtype=float)
    expected = np.array([float(law[outcome]) for outcome in possible])
    expected *= observed.sum() / expected.sum()
    rare = expected < 5
    if rare.any():
        observed = np.append(observed[~rare], observed[rare].sum())
        expected = np.append(expected[~rare], expected[rare].sum())
    return stats.chisquare(observed, expected).pvalue
