"""The child of test_libraries.py."""

import sys

import numpy as np

import pycompute.array as xp
from tests.array.support import assert_same

rng = np.random.default_rng(16)
LABELS = np.arange(120) % 3
SAMPLES = rng.normal(size=(120, 5)) + 3 * rng.normal(size=(3, 5))[LABELS]
TARGETS = SAMPLES @ rng.normal(size=5) + rng.normal(size=120)


def scikit_learn():
    from sklearn import clone, config_context
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.mixture import GaussianMixture
    from sklearn.preprocessing import MinMaxScaler

    for model, answers, method in [
        (PCA(2, svd_solver="full"), None, "transform"),
        (PCA(2, svd_solver="covariance_eigh"), None, "transform"),
        (Ridge(solver="svd"), TARGETS, "predict"),
        (LogisticRegression(), LABELS, "predict_proba"),
        (GaussianMixture(3, init_params="random", random_state=0), None, "predict_proba"),
        (LinearDiscriminantAnalysis(), LABELS, "predict"),
        (MinMaxScaler(), None, "transform"),
    ]:
        expected = getattr(clone(model).fit(SAMPLES, answers), method)(SAMPLES)
        with config_context(array_api_dispatch=True):
            samples = xp.asarray(SAMPLES)
            model.fit(samples, None if answers is None else xp.asarray(answers))
            assert_same(getattr(model, method)(samples), expected, 1e-6)


def scipy_stats():
    from scipy import stats

    for call in [
        stats.zscore,
        stats.skew,
        lambda x: stats.gmean(abs(x), axis=1),
        lambda x: stats.entropy(abs(x)),
        lambda x: tuple(stats.ttest_ind(x[:60], x[60:])),
        lambda x: tuple(stats.pearsonr(x[:, 0], x[:, 1])),
    ]:
        assert_same(call(xp.asarray(SAMPLES)), call(SAMPLES), 1e-9)


if __name__ == "__main__":
    {"scikit_learn": scikit_learn, "scipy_stats": scipy_stats}[sys.argv[1]]()
