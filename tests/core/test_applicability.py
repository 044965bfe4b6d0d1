import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from standwise.core.fitting.centres import group_centres
from standwise.core.learners.fitted.linear import LinearFit
from standwise.core.mapping.applicability import Domain, influences


@pytest.mark.parametrize("held_out", ["folds", "a third"])
def test_index_and_threshold_equal_the_definition_by_brute_force(held_out):
    random = np.random.default_rng(0)
    X, pixels = (random.lognormal(size=(n, 4)) * [1, 1e3, 1e-3, 5] for n in (150, 9000))
    weights, folds = np.array([3, 1, 0.5, 0]), np.arange(150) % 3
    folds = folds if held_out == "folds" else np.where(folds, -1, 0)
    plots, queries = ((v - X.mean(axis=0)) / X.std(axis=0, ddof=1) * weights for v in (X, pixels))
    unit = pdist(plots).mean()
    own = [
        cdist(plots[folds == fold], group_centres(plots[folds != fold], 99)).min(axis=1) / unit
        for fold in set(folds) - {-1}
    ]
    first, third = np.percentile(np.hstack(own), [25, 75])

    domain = Domain.of(X, weights, folds[None])
    expected = cdist(queries, group_centres(plots, 99)).min(axis=1) / unit
    np.testing.assert_allclose(domain.dissimilarity(pixels), expected, atol=1e-4)
    assert domain.threshold == pytest.approx(third + 1.5 * (third - first), rel=1e-4)


def test_a_linear_models_influences_follow_its_standardised_coefficients():
    X = np.random.default_rng(0).normal(size=(300, 3)) * [10, 0.1, 1]
    found = influences(LinearFit(5.0, np.array([2.0, -50.0, 0.0])), X)
    np.testing.assert_allclose(found, np.sqrt(2) * np.array([20, 5, 0]), rtol=0.12)


def test_a_pixel_equal_to_a_centre_is_inside_even_when_the_threshold_is_zero():
    X = np.tile(np.random.default_rng(0).normal(50, 9, 30), (40, 1))
    domain = Domain.of(X, np.ones(30), np.arange(40)[None] % 2)
    assert domain.threshold == 0
    assert not domain.dissimilarity(X.astype(np.float32)).any()
