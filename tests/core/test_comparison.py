from dataclasses import replace

import numpy as np
import pytest
from plot_tables import planted_table, plot_table
from sklearn import metrics
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

from standwise.core.errors import Cancelled, FitError, InputError
from standwise.core.execution.runtime import running
from standwise.core.learners.ridge import RidgeRegressor
from standwise.core.selection.best_single import BestSingle
from standwise.core.validation.choice import accuracy_of_choice, recommend
from standwise.core.validation.comparison import Candidate, Comparison, HeldOut, compare, validate
from standwise.core.validation.method import Method
from standwise.core.validation.predictor_groups import parse_groups
from standwise.core.validation.splits import Validation

TABLE = planted_table()
DESIGN = Validation(folds=5, repeats=2).design(TABLE)
LINEAR, RIDGE = Method("best_single", "linear"), Method("best_single", "ridge")


def test_predictions_and_scores_equal_a_scikit_learn_pipeline():
    table = planted_table(predictors=40)
    table = replace(table, X=table.X[:, 2:])  # Only noise, so the choice varies between folds.
    table = replace(table, names=table.names[2:])
    pipeline = make_pipeline(SelectKBest(f_regression, k=1), LinearRegression())
    expected = [
        cross_val_predict(pipeline, table.X, table.y, cv=PredefinedSplit(f)) for f in DESIGN.folds
    ]
    result = validate(table, LINEAR, DESIGN)
    assert np.count_nonzero(result.frequencies) > 1
    np.testing.assert_allclose(result.predictions, expected)
    rmse = np.mean([metrics.root_mean_squared_error(table.y, row) for row in expected])
    assert result.scores == pytest.approx(
        (
            np.mean([metrics.r2_score(table.y, row) for row in expected]),
            rmse,
            100 * rmse / table.y.mean(),
            np.mean([metrics.mean_absolute_error(table.y, row) for row in expected]),
            np.mean(expected - table.y),
        )
    )


def test_a_comparison_says_how_long_it_is_and_its_bar_moves_with_each_fit(log):
    design = Validation(folds=2, repeats=1).design(TABLE)
    compare(TABLE, [LINEAR, RIDGE, Method("rf_ranking", "linear", {"trees": 5})], design)
    assert "Making 6 fits" in log.text and "slow: Random forest, permutation" in log.text
    assert np.unique(np.round(log.fractions, 6))[-6:] * 6 == pytest.approx(range(1, 7), abs=1e-4)
    assert log.fractions == sorted(log.fractions)


def test_a_fold_never_sees_its_own_responses():
    tested = DESIGN.folds[0] == 0
    changed = replace(TABLE, y=np.where(tested, 900 + 99 * TABLE.X[:, 4], TABLE.y))
    before, after = (validate(table, RIDGE, DESIGN).predictions[0] for table in (TABLE, changed))
    assert np.array_equal(before[tested], after[tested])
    assert not np.allclose(before[~tested], after[~tested])


def test_learners_share_a_selection_and_tuning_gets_the_groups(monkeypatch):
    seen = []
    select = BestSingle._select
    monkeypatch.setattr(
        BestSingle, "_select", lambda self, X, y, g: seen.append(g) or select(self, X, y, g)
    )
    table = planted_table(clusters=np.arange(60) // 3)
    compare(table, [LINEAR, RIDGE], Validation(folds=5, repeats=1).design(table))
    assert [np.bincount(groups).tolist() for groups in seen] == [[3] * 16] * 5


def test_the_threads_do_not_change_the_result():
    with running(threads=1):
        one = validate(TABLE, RIDGE, DESIGN)
    with running(threads=3):
        assert np.array_equal(validate(TABLE, RIDGE, DESIGN).predictions, one.predictions)


def break_ridge(monkeypatch, error):
    def fail(*arguments):
        raise error

    monkeypatch.setattr(RidgeRegressor, "_fit", fail)


@pytest.mark.parametrize("error", [FitError("no luck"), ZeroDivisionError("no luck")])
def test_a_failing_method_does_not_lose_the_others(monkeypatch, error):
    break_ridge(monkeypatch, error)
    comparison = compare(TABLE, [RIDGE, LINEAR], DESIGN)
    assert [result.method for result in comparison.results] == [LINEAR]
    [(candidate, cause)] = comparison.failures
    assert candidate.method == RIDGE
    assert "no luck" in cause
    with pytest.raises(FitError, match=r"ridge failed: .*no luck"):
        validate(TABLE, RIDGE, DESIGN)


def test_cancelling_is_not_a_failure(monkeypatch):
    break_ridge(monkeypatch, Cancelled())
    with pytest.raises(Cancelled):
        compare(TABLE, [RIDGE, LINEAR], DESIGN)


def test_a_predictor_group_offers_only_its_own_columns():
    groups = parse_groups("weak = X*, -x0; strong = x0, x5", TABLE.names)
    weak, strong = compare(TABLE, [LINEAR], DESIGN, groups).results
    assert weak.frequencies.tolist() == [0, 1, 0, 0, 0, 0]
    assert strong.frequencies.tolist() == [1, 0, 0, 0, 0, 0]
    assert weak.coefficients[:, 1].mean() == pytest.approx(
        np.polyfit(TABLE.X[:, 1], TABLE.y, 1)[0], 0.05
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x0, x1", "does not name"), ("a = q*", "matches 'q"), ("a=x0; a=x1", "Two"), ("a=", "empty")],
)
def test_bad_predictor_groups_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_groups(text, TABLE.names)


def invented(table, plan, *methods):
    """A comparison of (learner, number of variables, errors)."""
    results = []
    for learner, size, errors in methods:
        chosen = np.tile(np.arange(len(table.names)) < size, (len(plan.splits), 1))
        predictions = np.tile(table.y + errors, (plan.repeats, 1))
        candidate = Candidate(Method("all", learner), np.arange(len(table.names)))
        results.append(HeldOut(candidate, table.y, predictions, chosen, chosen * 1.0))
    return Comparison(table, plan, tuple(results), ())


def test_the_simplest_method_within_two_per_cent_is_recommended():
    methods = ("forest", 1, 10.0), ("linear", 5, 10.1), ("linear", 3, 10.19), ("linear", 1, 10.21)
    comparison = invented(TABLE, DESIGN, *methods)
    recommendation = recommend(comparison)
    assert recommendation.chosen is comparison.results[2]
    assert "1.9% above that of Random forest" in recommendation.reason
    assert recommend(comparison, tolerance=0).chosen is comparison.results[0]


def test_the_accuracy_of_a_choice_takes_the_winners_luck_away():
    random = np.random.default_rng(0)
    table = plot_table(TABLE.X, TABLE.y)
    own, allowed = [], []
    for _ in range(40):  # Twenty methods whose true RMSE is 10.
        rivals = [("linear", 1, random.normal(0, 10, 60)) for _ in range(20)]
        comparison = invented(table, DESIGN, *rivals)
        own.append(recommend(comparison).chosen.scores.rmse)
        allowed.append(accuracy_of_choice(comparison).scores.rmse)
    assert np.mean(own) < 8.6
    assert np.mean(allowed) == pytest.approx(10, abs=0.4)


def test_a_clear_winner_keeps_its_score():
    comparison = invented(TABLE, DESIGN, ("linear", 1, 9.0), ("forest", 1, 3.0))
    assert accuracy_of_choice(comparison).scores.rmse == pytest.approx(3)
