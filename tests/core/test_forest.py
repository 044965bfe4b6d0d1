"""The regression forest, against brute force and scikit-learn, on simulated plots."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2_contingency
from sklearn.ensemble import RandomForestRegressor

from standwise.core.errors import Cancelled, InputError
from standwise.core.execution.runtime import LogFeedback, running
from standwise.core.forest.conditional import associated, conditional_importance
from standwise.core.forest.ensemble import Forest
from standwise.core.forest.training import TrainingSet
from standwise.core.forest.walk import shuffle_losses
from standwise.core.learners.fitted.forest import ForestFit
from standwise.core.learners.forest import ForestRegressor


def simulated(plots, predictors, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(plots, predictors)).astype(np.float32).astype(float)
    return X, 3 * X[:, 0] + 2 * np.sin(2 * X[:, 1]) + random.normal(size=plots)


def grown(forest, data):
    """Each tree with its bootstrap counts."""
    batches = forest.map_batches(data, lambda batch: batch)
    return [pair for b in batches for pair in zip(b.trees.each(), b.draws, strict=True)]


def follow(tree, x):
    feature, value, child = tree
    node = 0
    while child[node]:
        node = int(child[node]) + (x[feature[node]] > value[node])
    return float(value[node])


def best_decrease(X, y):
    """By sorting, over every cut of every column."""
    best = 0.0
    for x in X.T:
        order = np.argsort(x)
        sums, left = np.cumsum(y[order] - y.mean())[:-1], np.arange(1, len(y))
        gains = sums**2 * len(y) / (left * (len(y) - left))
        best = max(best, gains[np.diff(x[order]) > 0].max(initial=0))
    return best


@pytest.mark.parametrize("plots", [5, 17, 100, 1024])
@pytest.mark.parametrize("decimals", [0, 6])
def test_every_split_is_the_best_one_and_every_leaf_is_a_mean(plots, decimals):
    X, y = simulated(plots, 3, seed=plots)
    data = TrainingSet.of(X.round(decimals), y)
    for (feature, value, child), draws in grown(Forest(2, mtry=3), data):
        assert draws.sum() == plots
        waiting = [(0, np.repeat(np.arange(plots), draws))]
        while waiting:
            node, rows = waiting.pop()
            x, target = data.values[rows], data.target[rows]
            if not child[node]:
                assert value[node] == pytest.approx(target.mean(), abs=1e-6)
                assert len(rows) < 6 or (x == x[0]).all()
                continue
            column = x[:, feature[node]]
            right = column > value[node]
            assert len(rows) >= 6
            midpoint = (column[right].min() + column[~right].max()) / 2
            assert value[node] == pytest.approx(midpoint, abs=1e-6)
            within = sum(side.sum() * target[side].var() for side in (right, ~right))
            decrease = len(rows) * target.var() - within
            assert decrease == pytest.approx(best_decrease(x, target), rel=1e-4, abs=1e-12)
            waiting += [(child[node], rows[~right]), (child[node] + 1, rows[right])]


@pytest.mark.parametrize("plots", [3000, 70_000])
def test_a_large_table_still_finds_a_step_exactly(plots):
    x = np.random.default_rng(0).permutation(plots).astype(float)[:, None]
    forest = ForestRegressor(5, min_split=2).fit(x, 1.0 * (x[:, 0] > 1234))
    assert forest.predict([[0], [1228], [1241], [plots]]).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(("plots", "trees"), [(150, 400), (2500, 60)])
def test_out_of_bag_error_and_impurity_importance_match_scikit_learn(plots, trees):
    X, y = simulated(plots, 6)
    ours = ForestRegressor(trees, mtry=2, min_split=2).fit(X, y)
    peer = RandomForestRegressor(trees, max_features=2, oob_score=True, random_state=0).fit(X, y)
    peer_rmse = np.sqrt(np.mean((peer.oob_prediction_ - y) ** 2))
    assert np.sqrt(ours.oob_mse_) == pytest.approx(peer_rmse, rel=0.03)
    np.testing.assert_allclose(ours.feature_importances_, peer.feature_importances_, atol=0.02)


def test_out_of_bag_predictions_come_from_trees_that_saw_none_of_the_group():
    X, y = simulated(40, 4)
    groups = np.arange(40) % 9
    data = TrainingSet.of(X, y, groups)
    trees = grown(Forest(40), data)
    assert all((draws == draws[groups]).all() and draws[:9].sum() == 9 for _, draws in trees)
    leaves = [np.mean([follow(t, X[i]) for t, draws in trees if not draws[i]]) for i in range(40)]
    forest = ForestRegressor(40).fit(X, y, groups)
    np.testing.assert_allclose(forest.oob_prediction_, y.min() + np.ptp(y) * np.array(leaves))
    assert forest.oob_mse_ == pytest.approx(np.mean((forest.oob_prediction_ - y) ** 2))


def test_groups_stop_repeated_plots_from_flattering_the_error():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 4)
    X, y = random.normal(size=(40, 5))[groups], random.normal(size=40)[groups]
    assert ForestRegressor().fit(X, y).oob_mse_ < 0.3 * y.var()
    assert ForestRegressor().fit(X, y, groups).oob_mse_ > 0.9 * y.var()


def test_detours_give_the_loss_of_a_full_shuffle():
    data = TrainingSet.of(*simulated(120, 4))
    random = np.random.default_rng(1)
    for tree, draws in grown(Forest(5), data):
        rows = np.flatnonzero(draws == 0).astype(np.uint32)
        lenders, losses = np.array([random.permutation(rows) for _ in range(4)]), np.zeros(4)
        shuffle_losses(tree, data.values, data.target, rows, lenders, losses)
        tables = np.repeat(data.values[None, rows], 5, axis=0)
        for column in range(4):
            tables[column, :, column] = data.values[lenders[column], column]
        predicted = np.array([[follow(tree, x) for x in table] for table in tables])
        errors = np.mean((predicted - data.target[rows]) ** 2, axis=1)
        np.testing.assert_allclose(losses, errors[:4] - errors[4], atol=1e-12)


def test_permutation_importance_of_an_additive_term_is_twice_its_variance():
    X = np.random.default_rng(0).integers(0, 2, (600, 3)).astype(float)
    X = X[np.argsort(X[:, 0])]  # the order of the plots must not matter
    forest = ForestRegressor(2000, mtry=3, importance=True).fit(X, X @ [10, 4, 0])
    np.testing.assert_allclose(forest.permutation_importances_, [50, 8, 0], rtol=0.04)


def test_conditional_importance_demotes_a_decoy_that_is_only_correlated():
    random = np.random.default_rng(0)
    strong, weak, blur, noise, error = random.normal(size=(5, 400))
    X = np.c_[strong, strong + 0.3 * blur, weak, noise]
    data = TrainingSet.of(X, 3 * strong + weak + 0.5 * error)
    forest = Forest(200, mtry=2)
    plain, conditional = forest.permutation_importance(data), conditional_importance(forest, data)
    assert plain.mean[1] > plain.mean[2]
    assert conditional.mean[1] < conditional.mean[2] / 3
    assert conditional.mean[0] > 3 * conditional.mean[1]


def test_association_is_pearsons_test():
    random = np.random.default_rng(0)
    shared = random.normal(size=60)
    cut = [
        np.digitize(0.6 * shared + random.normal(size=60), [-1, 0, 1][:k]) for k in [0, 1, 2, 3] * 4
    ]
    linked = associated(np.array(cut))
    for a, b in zip(*np.triu_indices(16, 1), strict=True):
        table = np.zeros((cut[a].max() + 1, cut[b].max() + 1))
        np.add.at(table, (cut[a], cut[b]), 1)
        assert linked[a, b] == linked[b, a] == (chi2_contingency(table, False)[1] < 0.05)
    assert 0 < linked.mean() < 0.5


@pytest.mark.parametrize("plots", [2, 30, 400, 1200])
def test_tiles_and_tables_follow_the_trees(plots):
    fit = ForestRegressor(7, min_split=2).fit(*simulated(plots, 4)).fitted_
    tile = np.asfortranarray(simulated(17_001, 4, seed=1)[0], np.float32)
    tile[:200] = np.random.default_rng(0).choice(fit.value, (200, 4))  # on the thresholds
    tile[200:202] = [[3e38], [-3e38]]
    in_parts = np.concatenate([fit.predict(part) for part in np.array_split(tile, 20)])
    np.testing.assert_array_equal(fit.predict(tile), in_parts)
    leaves = [np.mean([follow(tree, x) for tree in fit._trees.each()]) for x in tile[:300]]
    np.testing.assert_allclose(in_parts[:300], fit.offset + fit.scale * np.array(leaves))
    assert fit.predict(tile[:0]).shape == (0,)


def test_many_batches_give_one_result_on_any_number_of_threads():
    X, y = simulated(1500, 12)
    results = []
    for threads in 1, 3:
        with running(threads=threads):
            forest = ForestRegressor(300, importance=True).fit(X, y)
        results.append(np.r_[forest.oob_prediction_, forest.permutation_importances_])
    np.testing.assert_array_equal(*results)


def test_units_and_constant_columns_do_not_matter():
    X, y = simulated(80, 2)
    plain = ForestRegressor(20).fit(X, y).predict(X)
    scaled = ForestRegressor(20).fit(X * 2.0**100, y * 2.0**-300).predict(X * 2.0**100)
    np.testing.assert_array_equal(scaled * 2.0**300, plain)
    padded = np.c_[np.ones((80, 30)), X]
    assert ForestRegressor(50, mtry=1).fit(padded, y).oob_mse_ < 0.3 * y.var()


def test_tuning_tries_every_predictor_when_only_one_matters():
    X, _ = simulated(150, 12)
    tuned = ForestRegressor(100, tune_forest=True).fit(X, X[:, 0])
    assert tuned.tuned_["mtry"] == 12
    assert tuned.oob_mse_ < ForestRegressor(100).fit(X, X[:, 0]).oob_mse_ / 2


def test_a_cancelled_run_stops():
    class Stopped(LogFeedback):
        def cancelled(self):
            return True

    with running(Stopped()), pytest.raises(Cancelled):
        ForestRegressor().fit(*simulated(30, 2))


def stump_and_branch():
    return ForestFit(
        predictors=2,
        offset=0.0,
        scale=1.0,
        sizes=np.array([1, 5]),
        feature=np.array([0, 1, 0, 0, 0, 0], np.uint32),
        value=np.array([2, 0.5, 0.5, 4, 6, 8], np.float32),
        child=np.array([0, 1, 3, 0, 0, 0], np.uint32),
    )


@pytest.mark.parametrize(
    ("field", "broken"),
    [
        ("child", [0, 1, 1, 0, 0, 0]),  # a loop
        ("child", [0, 3, 0, 0, 1, 0]),  # backwards
        ("child", [0, 1, 5, 0, 0, 0]),  # past the end
        ("child", [0, 1, 2**32 - 1, 0, 0, 0]),
        ("child", [0, 3, 3, 0, 0, 0]),  # two parents
        ("child", [0, 1, 0, 0, 0, 0]),  # no parent
        ("child", [1, 1, 3, 0, 0, 0]),  # into the next tree
        ("child", [0, 1, 3, 0, 0]),
        ("feature", [0, 2, 0, 0, 0, 0]),
        ("value", [2, np.nan, 0.5, 4, 6, 8]),
        ("sizes", []),
        ("sizes", [7, -1]),
        ("sizes", [1, 7]),
        ("sizes", [2**63 - 1, 2**63 - 1, 8]),  # wraps round to 6
    ],
)
def test_broken_trees_are_refused(field, broken):
    fit = stump_and_branch()
    assert fit.predict(np.array([[0.0, 1], [0, 0], [1, 0]])).tolist() == [3, 4, 5]
    with pytest.raises(InputError):
        replace(fit, **{field: np.array(broken, getattr(fit, field).dtype)})


def test_a_table_of_another_width_is_refused():
    with pytest.raises(InputError, match="2 predictors"):
        stump_and_branch().predict(np.zeros((3, 1)))
