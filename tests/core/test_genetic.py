from itertools import combinations

import numpy as np
import pytest
from sklearn.base import clone
from statsmodels.regression.linear_model import OLS

from standwise.core.errors import Cancelled
from standwise.core.execution.runtime import running
from standwise.core.learners.catalog import LEARNERS
from standwise.core.learners.knn import NeighboursRegressor
from standwise.core.learners.logistic import LogisticRegressor
from standwise.core.selection.genetic import GeneticAic, GeneticRmse
from standwise.core.selection.genetic_tuned import GeneticTuned
from standwise.core.validation.method import Method

QUICK = {"ga_population": 20, "ga_generations": 15, "trees": 100}


def among_decoys(plots, predictors, seed=0):
    """Columns 1, 4 and 6 matter. Any two columns correlate at 0.5."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(plots, predictors)) + random.normal(size=(plots, 1))
    exponent = 0.5 * X[:, 1] - 0.6 * X[:, 4] + 0.5 * X[:, 6]
    return X, 100 + 400 / (1 + np.exp(exponent)) + random.normal(0, 15, plots)


@pytest.mark.parametrize(
    ("search", "score"),
    # statsmodels does not count the variance as a parameter.
    [(GeneticAic, lambda fit: fit.aic + 2), (GeneticRmse, lambda fit: fit.mse_resid**0.5)],
)
def test_both_searches_agree_with_statsmodels_on_every_size(search, score):
    X, y = among_decoys(40, 7)
    scores = {
        subset: score(OLS(y, np.c_[np.ones(40), X[:, subset]]).fit())
        for size in range(1, 8)
        for subset in combinations(range(7), size)
    }
    selector = search(ga_exhaustive=True).fit(X, y)
    assert tuple(selector.selected_) == min(scores, key=scores.get)
    by_size = [min(v for s, v in scores.items() if len(s) == size) for size in range(1, 8)]
    np.testing.assert_allclose(selector.curves_[1].y, by_size)
    assert "found the best subset" in selector.notes_[0]


@pytest.mark.parametrize("seed", range(3))
def test_within_two_aic_units_of_the_optimum_at_fifteen_predictors(seed):
    selector = GeneticAic(ga_exhaustive=True, random_state=seed).fit(*among_decoys(58, 15, seed))
    assert selector.gap_ < 2
    assert (np.diff(selector.curves_[0].y) <= 0).all()


def test_a_starved_search_is_shown_to_fall_short():
    selector = GeneticAic(None, 4, 1, ga_exhaustive=True).fit(*among_decoys(58, 12))
    assert selector.gap_ > 2
    assert "missed" in selector.notes_[0]


def test_too_many_predictors_for_an_exhaustive_search_is_noted():
    selector = GeneticAic(ga_exhaustive=True).fit(*among_decoys(58, 21))
    assert selector.gap_ is None
    assert "at most 20" in selector.notes_[0]


def test_the_logistic_learner_is_searched_by_its_own_aic():
    X, y = among_decoys(80, 9)
    selector = GeneticAic(LogisticRegressor(), ga_exhaustive=True).fit(X, y)
    X = X[:, selector.selected_]
    error = np.mean((LogisticRegressor().fit(X, y).predict(X) - y) ** 2)
    aic = 80 * (np.log(2 * np.pi * error) + 1) + 2 * (X.shape[1] + 3)
    assert selector.curves_[0].y[-1] == pytest.approx(aic, abs=0.01)
    assert selector.gap_ < 2


@pytest.mark.parametrize("search", [GeneticAic, GeneticRmse])
def test_repeated_splits_keep_the_planted_predictors(search):
    X, y = among_decoys(120, 30)
    X[:, 0] = 7
    selector = search(ga_splits=15, ga_keep=3).fit(X, y, np.arange(120) // 2)
    assert selector.selected_.tolist() == [1, 4, 6]
    with running(threads=1):
        again = clone(selector).fit(X, y, np.arange(120) // 2)
    np.testing.assert_array_equal(again.importances_, selector.importances_)


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_tuning_search_recovers_planted_predictors_for_every_learner(learner):
    fitted = Method("ga_tuned", learner, QUICK).fit(*among_decoys(120, 10))
    assert {1, 4, 6} <= set(fitted.selected)
    assert len(fitted.selected) <= 6
    unseen, truth = among_decoys(500, 10, seed=1)
    assert np.mean((fitted.predict(unseen) - truth) ** 2) < 0.35 * truth.var()
    for name, value in fitted.selector.settings_.items():
        assert getattr(fitted.learner, name) is value


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("selector", ["ga_aic", "ga_tuned"])
@pytest.mark.parametrize("plots", [2, 5])
def test_every_learner_copes_with_few_plots(selector, learner, plots):
    X, y = among_decoys(plots, 8)
    X[:, 0], X[:, 2] = 7, X[:, 1]
    method = Method(selector, learner, {"ga_population": 6, "ga_generations": 2, "ga_splits": 2})
    assert np.isfinite(method.fit(X, y).predict(X)).all()


def test_neighbour_weights_follow_the_strength_of_a_predictor():
    X = np.random.default_rng(0).uniform(size=(150, 4))
    selector = GeneticTuned(NeighboursRegressor(), 20, 20).fit(X, 10 * X[:, 3] + 3 * X[:, 1])
    assert selector.selected_.tolist() == [1, 3]
    assert selector.importances_[3] > 1.3 * selector.importances_[1]


def test_the_search_prefers_a_polynomial_kernel_for_a_polynomial():
    X = np.random.default_rng(0).standard_t(5, size=(100, 2))
    fitted = Method("ga_tuned", "svr", QUICK).fit(X, X[:, 0] * X[:, 1])
    assert fitted.learner.tuned_["kernel"] == "polynomial"


@pytest.mark.parametrize("search", [GeneticAic, GeneticTuned])
def test_cancelling_stops_the_search(search, log):
    log.stop = True
    with pytest.raises(Cancelled):
        search().fit(*among_decoys(40, 8))
