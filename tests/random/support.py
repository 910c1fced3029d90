import numpy as np


def assert_frequencies(values, chances):
    """Pearson's test, two-sided, at 4.5 standard deviations by Wilson and Hilferty's approximation."""
    values, chances = np.asarray(values).astype(np.int64), np.asarray(chances)
    counts = np.bincount(values, minlength=len(chances))
    assert len(counts) == len(chances)
    assert not counts[chances == 0].any()
    counts, expected = counts[chances > 0], chances[chances > 0] * len(values)
    freedom = len(counts) - 1
    spread = 2 / (9 * freedom)
    score = (np.cbrt(((counts - expected) ** 2 / expected).sum() / freedom) - 1 + spread) / np.sqrt(spread)
    assert abs(score) < 4.5
