from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from linear_data import rss, simulate
from statsmodels.stats.outliers_influence import variance_inflation_factor

from standwise.core.errors import InputError
from standwise.core.linear import branch_and_bound
from standwise.core.linear.least_squares import COLLINEAR_NOTE, SCREENED_NOTE
from standwise.core.selection.aic import BackwardAic
from standwise.core.selection.best_single import BestSingle
from standwise.core.selection.best_subset import BestSubsetBic, BestSubsetCp
from standwise.core.selection.stepwise import Stepwise
from standwise.core.validation.method import Method

SEARCHES = [Stepwise, BackwardAic, BestSubsetBic, BestSubsetCp]


def criteria(X, y):
    """BIC and Cp of a subset, by a separate least-squares fit."""
    n = len(y)
    variance = rss(X, y, range(X.shape[1])) / (n - np.linalg.matrix_rank(X - X.mean(axis=0)) - 1)
    return {
        BestSubsetBic: lambda subset: n * np.log(rss(X, y, subset)) + len(subset) * np.log(n),
        BestSubsetCp: lambda subset: rss(X, y, subset) / variance + 2 * len(subset),
    }


def subsets(width):
    return [subset for size in range(width + 1) for subset in combinations(range(width), size)]


@pytest.mark.parametrize("seed", range(20))
def test_best_subsets_equal_brute_force(seed):
    X, y = simulate(30, 8, seed, own=[0.5, 0.05][seed % 2], noise=[0.1, 1, 8][seed % 3])
    for selector, criterion in criteria(X, y).items():
        assert tuple(selector().fit(X, y).selected_) == min(subsets(8), key=criterion)


@pytest.mark.parametrize("seed", range(12))
def test_best_subsets_equal_brute_force_when_every_predictor_is_borderline(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(200, 8))
    y = 0.13 * X.sum(axis=1) + random.normal(size=200)
    for selector, criterion in criteria(X, y).items():
        assert tuple(selector().fit(X, y).selected_) == min(subsets(8), key=criterion)


@pytest.mark.parametrize("seed", range(8))
def test_best_subsets_stay_exact_when_predictors_are_combinations_of_others(seed):
    random = np.random.default_rng(seed)
    bands = random.normal(size=(40, 5))
    X = np.column_stack([bands, bands[:, 0] - bands[:, 1], bands[:, 0] + bands[:, 2], bands[:, 3]])
    y = 3 * X[:, 5] + bands[:, 3] + random.normal(size=40)
    for selector, criterion in criteria(X, y).items():
        found = criterion(selector().fit(X, y).selected_)
        assert found == pytest.approx(min(map(criterion, subsets(8))), abs=1e-8)


def test_a_search_among_many_combinations_ends_with_an_independent_subset():
    random = np.random.default_rng(0)
    bands = random.normal(size=(100, 15))
    X = bands @ random.normal(size=(15, 40))
    y = bands.sum(axis=1) + random.normal(size=100)
    fitted = BestSubsetBic().fit(X, y)
    assert fitted.notes_ == [COLLINEAR_NOTE]
    assert np.linalg.matrix_rank(X[:, fitted.selected_]) == len(fitted.selected_)
    bic = criteria(X, y)[BestSubsetBic]
    assert bic(fitted.selected_) <= bic(BestSubsetBic().fit(X[:, :15], y).selected_)


def test_the_search_resumes_where_it_paused(monkeypatch):
    X, y = simulate(60, 12, noise=3)
    whole = BestSubsetCp().fit(X, y).selected_
    monkeypatch.setattr(branch_and_bound, "_STEPS_BETWEEN_CHECKS", 3)
    monkeypatch.setattr(branch_and_bound, "_search", branch_and_bound._search.py_func)
    assert BestSubsetCp().fit(X, y).selected_.tolist() == whole.tolist()


# What R's step() and leaps::regsubsets() chose on simulate(120, p, seed=p, noise=2).
FROM_R = {
    12: {"aic": [0, 1, 11], "bic": [0, 1, 11], "cp": [0, 1, 11]},
    21: {
        "aic": [0, 1, 2, 6, 8, 11, 13, 16, 18],
        "bic": [0, 1, 2, 18],
        "cp": [0, 1, 2, 8, 13, 16, 18],
    },
    30: {
        "aic": [0, 2, 3, 5, 7, 14, 17, 21, 22],
        "bic": [0, 1, 2, 7],
        "cp": [0, 1, 2, 3, 7, 14, 17, 22],
    },
    40: {"aic": [0, 1, 2, 14, 19, 21, 26, 27], "bic": [0, 1], "cp": [0, 1, 14, 26, 27, 36]},
}


@pytest.mark.parametrize("width", FROM_R)
def test_subsets_equal_those_of_r(width):
    X, y = simulate(120, width, seed=width, noise=2)
    found = {key: Method(key).make_selector().fit(X, y).selected_.tolist() for key in FROM_R[width]}
    assert found == FROM_R[width]


def stepwise_by_refitting(X, y, p_enter, p_remove):
    def p_values(columns):
        return sm.OLS(y, sm.add_constant(X[:, columns])).fit().pvalues[1:]

    chosen, removals = [], 0
    while True:
        if chosen and p_values(chosen).max() > p_remove:
            chosen.pop(p_values(chosen).argmax())
            removals += 1
            continue
        offers = [(p_values([*chosen, j])[-1], j) for j in range(X.shape[1]) if j not in chosen]
        if not offers or min(offers)[0] >= p_enter:
            return sorted(chosen), removals
        chosen.append(min(offers)[1])


def test_stepwise_equals_refitting_every_model():
    removals = 0
    for seed in range(12):
        X, y = simulate(50, 9, seed, noise=0.5)
        limits = [(0.05, 0.10), (0.2, 0.25)][seed % 2]
        expected, removed = stepwise_by_refitting(X, y, *limits)
        removals += removed
        assert Stepwise(*limits).fit(X, y).selected_.tolist() == expected
    assert removals > 0


def test_stepwise_keeps_every_vif_under_the_cap():
    X, y = simulate(200, 10, own=0.3, noise=0.1)

    def largest_vif(selector):
        design = sm.add_constant(X[:, selector.fit(X, y).selected_])
        return max(variance_inflation_factor(design, j) for j in range(1, design.shape[1]))

    assert 1.01 < largest_vif(Stepwise(max_vif=5)) <= 5 < largest_vif(Stepwise())


@pytest.mark.parametrize(
    ("selector", "message"), [(Stepwise(0.2, 0.1), "P_REMOVE"), (Stepwise(max_vif=0.5), "below 1")]
)
def test_stepwise_refuses_limits_that_cannot_be_met(selector, message):
    with pytest.raises(InputError, match=message):
        selector.fit(*simulate(20, 4))


def test_best_single_takes_the_strongest_correlation_of_either_sign():
    X, y = simulate(40, 6)
    X[:, 4] = -y + np.arange(40) % 2
    assert BestSingle().fit(X, y).selected_.tolist() == [4]


@pytest.mark.parametrize("selector", SEARCHES)
@pytest.mark.parametrize("shape", [(81, 181), (60, 1200)])
def test_wide_tables_are_screened_and_say_so(selector, shape):
    random = np.random.default_rng(1)
    X = random.normal(size=shape)
    fitted = selector().fit(X, 3 * X[:, 7] - 3 * X[:, -1] + random.normal(size=len(X)))
    assert {7, shape[1] - 1} <= set(fitted.selected_)
    assert len(fitted.selected_) < 15
    assert SCREENED_NOTE in fitted.notes_


def test_too_many_to_search_on_few_plots_are_screened_by_correlation():
    assert BestSubsetCp().fit(*simulate(86, 68)).notes_ == [SCREENED_NOTE]


def test_more_predictors_than_the_exact_search_takes():
    X, y = simulate(400, 70, noise=0.3)
    fitted = BestSubsetBic().fit(X, y)
    assert set(fitted.selected_) >= {0, 1, 2, 3}
    assert "at most 40" in fitted.notes_[0]
