"""The estimate's residuals, from the public steps on simulated surveys."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from rasters import read_raster, write_raster

from standwise import core as sw
from standwise.benchmarks.checks import area_coverage, surveys
from standwise.benchmarks.checks.surveys import GRID, RESPONSE, Forest


def steps(forest, survey, path, learner="linear", radius=0, **stated):
    sampled = sw.sample_plots(survey.plots, forest.predictors, radius)
    table, asked = sw.plot_inputs(sampled, RESPONSE, (), sw.Validation(repeats=1), **stated)
    plan = asked.design(table)
    method = sw.Method("all", learner, {"trees": 30})
    training = sw.train(table, plan, sw.validate(table, method, plan))
    sw.predict_map(training.model, forest.predictors, path, interval=path.with_stem("bounds"))
    return training.predicted_plots(sampled)


def elsewhere(path, values):
    return write_raster(path, values, transform=GRID.transform)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("surveys")


@pytest.fixture(scope="module")
def mapped(folder):
    forest = Forest(folder)
    survey = surveys.at_random(forest, np.random.default_rng(0))
    return forest, survey, folder / "map.tif", steps(forest, survey, folder / "map.tif", "forest")


def test_greg_is_the_maps_mean_plus_the_mean_held_out_error(mapped):
    *_, path, plots = mapped
    errors = plots.table.observed - plots.table.predicted
    found = sw.estimate_area(path, plots).headline
    assert found["mean"] == pytest.approx(read_raster(path)[RESPONSE].mean() + errors.mean())
    assert (found.estimator, found.response, found.se) == (
        "greg",
        RESPONSE,
        pytest.approx(errors.sem()),
    )


@pytest.mark.parametrize(("radius", "wide"), [(0, True), (40, False)])
def test_the_gap_between_plot_and_pixel_is_added_to_the_predictions(tmp_path, radius, wide):
    forest, path = Forest(tmp_path, wide=wide), tmp_path / "map.tif"
    plots = steps(
        forest, surveys.at_random(forest, np.random.default_rng(0)), path, "forest", radius
    )
    on_map = sw.sample_plots(plots, sw.define_predictors(sw.Inputs(rasters=[path])), radius).table
    gaps = on_map[RESPONSE] - plots.table.sw_fitted
    errors = plots.table.observed - plots.table.predicted - gaps
    assert gaps.std() > 3
    found = sw.estimate_area(path, plots).table.iloc[1]
    expected = read_raster(path)[RESPONSE].mean() + errors.mean(), errors.sem()
    assert (found["mean"], found.se) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("radius", "alike"), [(17, True), (40, False), (10, False)])
def test_plots_measured_like_cells_have_no_gap(tmp_path, radius, alike):
    forest, path = Forest(tmp_path), tmp_path / "map.tif"
    plots = steps(forest, surveys.at_random(forest, np.random.default_rng(0)), path, radius=radius)
    plots = replace(
        plots, table=plots.table.assign(sw_whole=1, sw_fitted=plots.table.sw_fitted + 5)
    )
    plain = (
        read_raster(path)[RESPONSE].mean() + (plots.table.observed - plots.table.predicted).mean()
    )
    assert sw.estimate_area(path, plots).table["mean"][1] == pytest.approx(
        plain + 5 * (not alike), abs=0.1
    )


def test_what_is_not_these_plots_map_is_refused(mapped, tmp_path):
    forest, survey, path, plots = mapped
    values = read_raster(path)[RESPONSE]
    steps(forest, survey, tmp_path / "linear.tif")
    others = {
        "raster of the interval": path.with_stem("bounds"),
        "another model": tmp_path / "linear.tif",
        "averages 1[34]": elsewhere(tmp_path / "low.tif", 0.7 * values),
        "not the map": elsewhere(tmp_path / "other.tif", 2 * values.mean() - values),
    }
    for cause, other in others.items():
        with pytest.raises(sw.InputError, match=cause):
            sw.estimate_area(other, plots)
    copy = sw.estimate_area(elsewhere(tmp_path / "copy.tif", values), plots)
    assert copy.headline.carbon_t == sw.estimate_area(path, plots).headline.carbon_t


def test_a_map_made_elsewhere_is_its_own_prediction_but_ours_is_not_at_its_own_plots(
    mapped, tmp_path
):
    forest, survey, path, plots = mapped
    other = elsewhere(tmp_path / "other.tif", 0.5 * forest.truth)
    observed = survey.plots.table[RESPONSE]
    for given, predicted in ((survey.plots, "predicted"), (plots, "")):
        found = sw.estimate_area(other, given, None, sw.AreaSettings(RESPONSE, predicted)).headline
        expected = (forest.truth.mean() + observed.mean()) / 2, observed.sem() / 2
        assert (found["mean"], found.se) == pytest.approx(expected, rel=1e-5)
    with pytest.raises(sw.InputError, match="trained on them"):
        sw.estimate_area(path, survey.plots, None, sw.AreaSettings(RESPONSE))
    fresh = surveys.at_random(forest, np.random.default_rng(1)).plots
    assert sw.estimate_area(path, fresh, None, sw.AreaSettings(RESPONSE)).headline.se > 3


def test_predictions_of_a_hold_out_alone_are_refused(mapped):
    *_, path, plots = mapped
    tested = plots.table[["observed", "predicted"]].copy()
    tested.loc[18:, "predicted"] = np.nan
    with pytest.raises(sw.InputError, match="42 of the 60 plots"):
        sw.estimate_area(path, replace(plots, table=tested))


def test_scattered_stands_are_no_clusters_once_the_area_is_known(tmp_path):
    forest, path = Forest(tmp_path), tmp_path / "map.tif"
    survey = surveys.as_a_stand_cruise(forest, np.random.default_rng(0))
    # Three stands that lie far apart.
    ends = np.argsort(survey.stands.table.stand.to_numpy())[[0, 7, 13]]
    stands = survey.stands.take(np.isin(np.arange(14), ends))
    survey = replace(survey, plots=survey.plots.take(np.isin(np.arange(140) // 10, ends)))
    plots = steps(forest, survey, path)
    assert plots.table.sw_crowd.nunique() < 10
    on_map = sw.sample_plots(stands, sw.define_predictors(sw.Inputs(rasters=[path]))).table
    errors = plots.table.observed - plots.table.sw_alone
    for stratum, df in (("", 29), ("stand", 27)):
        settings = sw.AreaSettings(stratum=stratum, zone_field="stand")
        found = sw.estimate_area(path, plots, stands, settings).table.iloc[1]
        expected = on_map[RESPONSE].mean() + errors.mean()
        assert (found["mean"], found.df) == (pytest.approx(expected), df)


def test_a_design_stated_only_after_folds_that_do_not_suit_it_is_refused(mapped, tmp_path):
    forest, _, path, plots = mapped
    grouped = replace(plots, table=plots.table.assign(tract=np.arange(60) // 4))
    with pytest.raises(sw.InputError, match="same GROUP to 'Train model'"):
        sw.estimate_area(path, grouped, None, sw.AreaSettings(group="tract"))
    survey = surveys.as_a_stand_cruise(forest, np.random.default_rng(0))
    plots = steps(forest, survey, tmp_path / "map.tif", group="stand")
    plots = replace(plots, table=plots.table.assign(plot=np.arange(140)))
    settings = sw.AreaSettings(group="plot", stratum="stand", zone_field="stand")
    with pytest.raises(sw.InputError, match="same STRATUM to 'Train model'"):
        sw.estimate_area(tmp_path / "map.tif", plots, survey.stands, settings)


def test_a_quick_part_of_the_coverage_benchmark(folder, caplog):
    caplog.set_level(logging.ERROR, "standwise")
    cells = [cell for cell in area_coverage.cells() if cell.learner == "linear"]
    found = {cell.design: area_coverage.trials(cell, 8, folder) for cell in cells}
    true = np.vstack([found[design] for design in (*surveys.DESIGNS, "20 plots")])
    assert true[:, 0].mean() >= 0.9
    assert np.median(true[:, 2]) < 0.3
    assert true[:, 1].sum() <= 1
    assert min(found[design][:, 1].mean() for design in ("one half", "well stocked")) >= 0.9


def test_the_example_without_its_mask_gets_no_design_based_interval(tmp_path):
    landscape = sw.simulate_landscape()
    for name in ("image", "mask"):
        landscape.write(name, tmp_path / f"{name}.tif")
    bands = sw.define_predictors(sw.Inputs(rasters=[tmp_path / "image.tif"]))
    sampled = sw.sample_plots(landscape.draw_plots(200), bands)
    table, asked = sw.plot_inputs(sampled, RESPONSE, (), sw.Validation(repeats=1))
    plan = asked.design(table)
    training = sw.train(table, plan, sw.validate(table, sw.Method(settings={"trees": 60}), plan))
    sw.predict_map(training.model, bands, tmp_path / "map.tif")
    given = tmp_path / "map.tif", training.predicted_plots(sampled)
    assert "unlike any plot" in sw.estimate_area(*given).doubt
    assert not sw.estimate_area(*given, mask=tmp_path / "mask.tif").doubt
