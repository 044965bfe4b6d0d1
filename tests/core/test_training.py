from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from plot_tables import planted_table, plot_table
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from models import trained
from standwise.core.errors import FitError
from standwise.core.mapping.training import optimistic_scores, train
from standwise.core.tables.features import Features
from standwise.core.tables.plot_table import prepare_table
from standwise.core.validation.comparison import compare
from standwise.core.validation.method import Method
from standwise.core.validation.splits import Validation


def test_selecting_first_flatters_noise_and_the_nested_score_does_not():
    scores = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        training = trained(plot_table(random.normal(size=(60, 150)), random.random(60)), "stepwise")
        scores.append([training.scores.r2, optimistic_scores(training).r2])
    nested, optimistic = np.mean(scores, axis=0)
    assert nested < 0 < 0.2 < optimistic


def test_without_a_selection_there_is_no_optimistic_score():
    assert optimistic_scores(trained()) is None


def test_predictions_are_one_repeats_and_stand_in_the_source_rows():
    planted = planted_table(30, 2)
    source = pd.DataFrame({"a": planted.X[:, 0], "b": planted.X[:, 1], "agb": planted.y})
    source.loc[3, "a"] = source.loc[7, "agb"] = np.nan
    table = prepare_table(source, "agb", ["a", "b"])
    training = trained(table, folds=10, repeats=3)
    plots = training.predicted_plots(Features(source)).table
    folds = PredefinedSplit(training.plan.folds[0])
    expected = cross_val_predict(LinearRegression(), table.X, table.y, cv=folds)
    np.testing.assert_allclose(plots["predicted"].drop([3, 7]), expected)
    assert plots["predicted"][[3, 7]].isna().all()
    np.testing.assert_array_equal(plots["observed"], source["agb"])


def test_a_comparisons_result_is_trained_on_its_own_columns_and_the_given_predictions():
    table = planted_table()
    plan = Validation(repeats=1).design(table)
    result = compare(table, [Method("all", "linear")], plan, {"some": [1, 4]}).results[0]
    training = train(table, plan, result, predictions=table.y[None] + 7)
    assert training.model.names == ["x1", "x4"]
    assert training.model.provenance.rmse == pytest.approx(7)
    np.testing.assert_allclose(training.model.interval(np.array([200.0]), 0.9), [[193], [200]])


def test_selecting_nothing_is_an_error():
    X = np.tile([1.0, -1, 1, -1], 10)[:, None]
    with pytest.raises(FitError, match="finds no predictor"):
        trained(plot_table(X, np.tile([1.0, 1, 2, 2], 10)), "stepwise")


def test_only_a_response_that_is_never_negative_has_a_floor():
    table, far = planted_table(40, 3), np.array([[-50.0, 0, 0]])
    model = trained(table).model
    assert model.predict(far) == model.interval(model.predict(far), 0.9)[0] == 0
    assert trained(replace(table, y=table.y - 200)).model.predict(far) < -1000


def test_coordinates_as_predictors_bring_a_warning(log):
    table = planted_table(40, 3)
    places = np.column_stack([1e3 * table.X[:, 2], np.random.default_rng(1).normal(0, 1e3, 40)])
    trained(replace(table, survey=replace(table.survey, places=places)))
    assert "Coordinates are among the predictors (x2)" in log.text
