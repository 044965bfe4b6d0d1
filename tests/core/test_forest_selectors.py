"""The forest selectors, on simulated plots with a planted answer."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from standwise.core.execution.runtime import LogFeedback, running
from standwise.core.report.labels import Label
from standwise.core.report.selection import selection_figures
from standwise.core.selection.boruta import Boruta
from standwise.core.selection.pruned_steps import pruned_predictions
from standwise.core.selection.rfe import RecursiveElimination
from standwise.core.selection.vsurf import Vsurf
from standwise.core.validation.method import Method

MINIMAL = ["rf_ranking", "rf_conditional", "stepwise_rf", "vsurf", "rfe"]


def planted(plots=200, seed=0):
    """Columns 0 to 2 drive the response, 3 to 5 only echo them, and the other 14 are noise."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(plots, 20))
    X[:, 3:6] = 0.7 * X[:, :3] + 0.7 * X[:, 3:6]
    y = 2 * X[:, 0] + 3 * np.tanh(2 * X[:, 1]) - 2 * X[:, 2] + random.normal(0, 0.5, plots)
    return X, y


@pytest.mark.parametrize("key", MINIMAL)
def test_recovers_planted_predictors_among_correlated_decoys(key):
    selector = Method(key).make_selector().fit(*planted())
    assert {0, 1, 2} <= set(selector.selected_)
    assert len(selector.selected_) <= 6
    assert set(np.argsort(selector.importances_)[-3:]) == {0, 1, 2}
    assert selector.curves_[-1].chosen_x == len(selector.selected_)


@pytest.mark.parametrize("key", [*MINIMAL, "boruta"])
def test_a_lone_predictor_is_kept_and_progress_never_goes_back(key):
    fractions = []

    class Recorder(LogFeedback):
        def progress(self, fraction, status):
            fractions.append(fraction)

    X, y = planted(60)
    selector = Method(key, settings={"trees": 50}).make_selector()
    assert selector.fit(X[:, :1], X[:, 0]).selected_.tolist() == [0]
    with running(Recorder()):
        selector.fit(X[:, :8], y)
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] > 0


def test_boruta_keeps_all_that_is_relevant_and_records_the_race():
    boruta = Boruta(200).fit(*planted())
    assert set(range(6)) <= set(boruta.selected_)
    assert len(boruta.selected_) <= 7
    race = boruta.shadows_
    assert race.decisions[:3] == ("confirmed",) * 3
    assert (race.history[:, 0] > race.highest).all()
    assert ((race.lowest < race.mean) & (race.mean < race.highest)).all()
    # With 20 predictors, 20 · 2⁻ʳ first falls below 0.01 at run 11.
    assert np.isfinite(race.history).sum(axis=0).min() == 11


def test_boruta_rejects_every_constant_column():
    assert Boruta(20).fit(np.ones((30, 3)), np.arange(30.0)).selected_.size == 0


def test_each_step_of_vsurf_narrows_the_last():
    X, y = planted()
    X[:, 10:] = 1
    vsurf = Vsurf(100).fit(X, y)
    assert set(vsurf.selected_) <= set(vsurf.interpreted_) < set(vsurf.thresholded_)
    assert vsurf.thresholded_.max() < 10


def test_pruning_equals_scikit_learns():
    random = np.random.default_rng(0)
    x = np.arange(60, dtype=np.float32)[:, None]
    y = np.exp(-x[:, 0] / 10) + random.normal(0, 0.05, 60)
    penalties = np.geomspace(1e-6, 0.1, 12)
    peer = [DecisionTreeRegressor(ccp_alpha=a).fit(x, y).predict(x) for a in penalties]
    np.testing.assert_allclose(pruned_predictions(x, y, x, penalties), np.transpose(peer))


@pytest.mark.parametrize("tune", [False, True])
def test_elimination_hands_tuning_on_to_the_forest(tune):
    fitted = Method("rfe", "forest", {"trees": 30, "rfe_tune": tune}).fit(*planted(60))
    assert set(fitted.learner.tuned_) == ({"mtry", "min_split"} if tune else set())


def test_the_importance_figure_leaves_out_eliminated_predictors():
    X = np.random.default_rng(0).normal(size=(100, 8))
    selector = RecursiveElimination(trees=50).fit(X, X[:, 2] + X[:, 5])
    assert "Shown are 2 of 8" in selection_figures(selector, list("abcdefgh"), Label("mass"))
