"""The child of test_libraries.py."""

import sys
from unittest import mock

import numpy as np

import pycompute as pc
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

    for model, answers, method, stays in [
        (PCA(2, svd_solver="full"), None, "transform", False),
        (PCA(2, svd_solver="covariance_eigh"), None, "transform", True),
        (Ridge(solver="svd"), TARGETS, "predict", False),
        (LogisticRegression(), LABELS, "predict_proba", True),
        (GaussianMixture(3, init_params="random", random_state=0), None, "predict_proba", True),
        (LinearDiscriminantAnalysis(), LABELS, "predict", False),
        (MinMaxScaler(), None, "transform", True),
    ]:
        expected = getattr(clone(model).fit(SAMPLES, answers), method)(SAMPLES)
        spy = mock.patch.object(pc.Array, "to_numpy", autospec=True, side_effect=pc.Array.to_numpy)
        with config_context(array_api_dispatch=True), spy as downloads:
            samples = xp.asarray(SAMPLES)
            model.fit(samples, None if answers is None else xp.asarray(answers))
            found = getattr(model, method)(samples)
        assert_same(found, expected, 1e-6)
        largest = max(call.args[0].size for call in downloads.call_args_list)
        assert (largest <= len(SAMPLES)) == stays, (model, largest)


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
