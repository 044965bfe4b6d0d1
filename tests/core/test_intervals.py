import numpy as np
import pytest

from standwise.core.mapping.intervals import IntervalCalibration


def proportional(random, count):
    predicted = random.uniform(20, 400, count)
    return predicted * random.lognormal(0, 0.25, count), predicted


def test_intervals_recover_planted_errors_that_grow_with_the_prediction():
    observed, predicted = proportional(np.random.default_rng(0), 20_000)
    levels = np.array([120.0, 200.0, 350.0])
    lower, upper = IntervalCalibration.of(observed, predicted[None]).bounds(levels, 0.9)
    np.testing.assert_allclose(lower / levels, np.exp(-1.645 * 0.25), rtol=0.07)
    np.testing.assert_allclose(upper / levels, np.exp(1.645 * 0.25), rtol=0.07)


@pytest.mark.parametrize("plots", [40, 300])
def test_intervals_cover_unseen_truth_in_every_third(plots):
    random, covered = np.random.default_rng(1), []
    truth, unseen = proportional(random, 3000)
    for _ in range(100):
        observed, predicted = proportional(random, plots)
        lower, upper = IntervalCalibration.of(observed, predicted[None]).bounds(unseen, 0.9)
        covered.append((lower <= truth) & (truth <= upper))
    shares = np.mean(covered, axis=0)[np.argsort(unseen)]
    assert 0.88 < shares.mean() < 0.93
    assert shares.reshape(3, -1).mean(axis=1).min() > 0.85


def test_untested_plots_are_passed_over_and_repeats_add_no_certainty():
    observed, predicted = proportional(np.random.default_rng(2), 30)
    once = IntervalCalibration.of(observed, predicted[None])
    thrice = IntervalCalibration.of(
        np.append(observed, 1e6), np.tile(np.append(predicted, np.nan), (3, 1))
    )
    np.testing.assert_allclose(thrice.bounds(predicted, 0.9), once.bounds(predicted, 0.9))
    assert thrice.highest_coverage == 29 / 31


@pytest.mark.parametrize("observed", [[5.0], [1.0, 1.0, 1.0], [0.0, 0.0, 0.0, 0.0, 1e9]])
def test_bounds_are_finite_and_hold_the_prediction_however_odd_the_errors(observed):
    levels = np.array([-3.0, 1.0, 50.0])
    for predicted in (np.array([observed]), np.zeros((1, len(observed)))):
        lower, upper = IntervalCalibration.of(np.array(observed), predicted).bounds(levels, 0.9)
        assert np.isfinite([lower, upper]).all()
        assert ((lower <= levels) & (levels <= upper)).all()


def test_a_plots_own_error_does_not_narrow_the_intervals():
    """Fitted to the plots themselves, σ would follow their errors and shrink the ratios."""
    random, ratios = np.random.default_rng(3), []
    for _ in range(300):
        predicted, errors = random.uniform(0, 1, 15), random.normal(size=15)
        found = IntervalCalibration.of(predicted + errors, predicted[None])
        own = errors / np.exp(np.interp(predicted, found.knots, found.log_sizes))
        ratios.append(np.abs(found.quantiles).mean() / np.abs(own).mean())
    assert 1.03 < np.mean(ratios) < 1.2
