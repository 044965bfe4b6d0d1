from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rasters import features
from scipy.special import stdtrit
from stands import Stands, box

from standwise.core.errors import InputError
from standwise.core.estimation.area import rows_named
from standwise.core.estimation.estimates import estimate_area
from standwise.core.estimation.settings import AreaSettings
from standwise.core.report.area import write_area_report
from standwise.core.survey.small_areas import zone_means
from standwise.core.tables.features import Features


def eblup(estimates):
    return estimates.table.query("estimator == 'eblup' and zone != 'all'")


def covered(rows, truth):
    return ((rows.ci_low <= truth) & (truth <= rows.ci_high)).to_numpy()


def test_the_corn_of_iowa_is_as_in_the_r_package_sae(shared_data):
    plots = pd.read_csv(shared_data / "sae_examples/corn_segments.csv").drop(32)
    counties = pd.read_csv(shared_data / "sae_examples/corn_counties.csv")
    counties.columns = ["County", "name", "n", "area_ha", "CornPix", "SoyBeansPix", "eblup"]
    settings = AreaSettings(
        "CornHec",
        zone_field="County",
        predictors=["CornPix", "SoyBeansPix"],
        radius=(1e4 / np.pi) ** 0.5,  # so that a segment is one of the county's hectares
    )
    found = estimate_area(None, Features(plots), None, settings, population=Features(counties))
    np.testing.assert_allclose(eblup(found)["mean"], counties.eblup, atol=1e-4)

    X = plots[settings.predictors].to_numpy(float)
    members = rows_named(counties.County, plots.County)
    fit = zone_means(plots.CornHec.to_numpy(), X, np.arange(36), members, X[:12])
    assert (fit.zone_variance, fit.plot_variance) == pytest.approx((140.02389, 147.26863))


@pytest.mark.parametrize("smooth", [False, True])
def test_intervals_cover_and_means_beat_the_map_and_greg(smooth):
    hits, errors, sizes = [], [], []
    for seed in range(60):
        forest = Stands(seed, smooth=smooth)
        at, truth, mapped = (
            forest.cells(120),
            forest.means(forest.truth),
            forest.means(forest.mapped),
        )
        members, y, x = (
            rows_named(range(144), forest.numbers[at]),
            forest.truth[at],
            forest.mapped[at],
        )
        found = zone_means(y, x[:, None], np.arange(120), members, mapped[:, None], 1 / 64, True)
        n = np.bincount(forest.numbers[at], minlength=144)
        greg = mapped + np.bincount(forest.numbers[at], y - x, 144) / np.maximum(n, 1)
        hits.append(abs(found.means - truth) < stdtrit(found.df, 0.975) * found.variances**0.5)
        errors.append(np.array([found.means, mapped, greg]) - truth)
        sizes.append(n)
    hits, squares, sampled = np.hstack(hits), np.hstack(errors) ** 2, np.hstack(sizes) > 0
    assert 0.92 < hits[sampled].mean() < 0.97
    assert 0.92 < hits[~sampled].mean() < 0.97
    assert squares[0].mean() < 0.9 * squares[1].mean()
    assert squares[0, sampled].mean() < 0.7 * squares[2, sampled].mean()


def test_every_stand_gets_one_recommended_row_with_an_interval(tmp_path):
    hits = []
    for seed in range(8):
        forest = Stands(seed)
        table = forest.estimate(tmp_path, forest.plots(250)).table
        rows = table[table.recommended][1:]
        assert rows.zone.tolist() == list(map(str, range(144)))
        assert (rows.estimator == np.where(rows.n < 5, "eblup", "greg")).all()
        assert (table.estimator == "synthetic").sum() == (rows.n < 5).sum()
        hits.append(covered(rows, forest.means(forest.truth)))
    assert 0.92 < np.mean(hits) < 0.98


def test_a_biased_map_is_corrected_in_stands_without_plots(tmp_path):
    forest = Stands()
    forest.mapped = 0.5 * forest.mapped + 100
    rows = eblup(forest.estimate(tmp_path))
    errors = (rows["mean"] - forest.means(forest.truth))[rows.n == 0]
    assert abs(errors.mean()) < 8 and errors.std() < 22


def test_plots_of_one_cluster_are_not_taken_for_independent():
    forest = Stands()
    at = forest.cells(80)
    y, x = (
        np.repeat(v[at], 4) + forest.rng.normal(0, 3, 320) for v in (forest.truth, forest.mapped)
    )
    members = rows_named(range(144), np.repeat(forest.numbers[at], 4))
    found = zone_means(
        y, x[:, None], np.arange(320) // 4, members, forest.means(forest.mapped)[:, None]
    )
    scores = (found.means - forest.means(forest.truth)) / found.variances**0.5
    assert 0.7 < scores[[len(each) > 0 for each in members]].std() < 1.3


def test_errors_that_grow_with_the_stock_give_rich_stands_wider_intervals(tmp_path):
    forest = Stands()
    forest.truth = forest.mapped + (forest.truth - forest.mapped) * (forest.mapped / 250) ** 2
    rows = eblup(forest.estimate(tmp_path, forest.plots(300))).query("n == 0").sort_values("mean")
    assert rows.se.iloc[-1] > 1.5 * rows.se.iloc[0]


def test_chosen_plots_get_only_a_wider_model_based_interval(tmp_path):
    forest = Stands()
    stocked = np.argwhere(forest.truth > np.median(forest.truth))
    plots = forest.plots(cells=tuple(forest.rng.choice(stocked, 120).T))
    found, fair = forest.estimate(tmp_path, plots), forest.estimate(tmp_path)
    assert found.table.query("estimator != 'eblup'").ci_low.isna().all()
    assert found.headline.estimator == "eblup" and found.headline.se > 3 * fair.headline.se
    assert found.headline.ci_low < forest.truth.mean() < found.headline.ci_high
    assert covered(eblup(found), forest.means(forest.truth)).mean() > 0.9
    write_area_report(tmp_path / "report.html", found)
    conclusion = (tmp_path / "report.html").read_text().split('class="conclusion"')[1][:900]
    assert "do not represent the area" in conclusion and "model-based 95%" in conclusion


def test_plots_without_coordinates_give_cautious_errors_unless_they_name_their_stand(tmp_path):
    forest = Stands()
    plots = forest.plots()
    placed, named = (
        forest.estimate(tmp_path, plots),
        forest.estimate(tmp_path, Features(plots.table)),
    )
    np.testing.assert_allclose(eblup(named)["mean"], eblup(placed)["mean"], rtol=0.01)
    lost = forest.estimate(tmp_path, Features(plots.table.drop(columns="stand")))
    rmse = (plots.table.observed - plots.table.predicted).std()
    assert eblup(lost).se.between(0.95 * rmse, 1.2 * rmse).all()
    assert "no coordinates" in lost.doubt and not named.doubt
    with pytest.raises(InputError, match="same units"):
        forest.estimate(tmp_path, Features(10 * plots.table.drop(columns="stand")))


def test_the_stand_map_keeps_the_polygons_and_its_totals_can_be_summed(tmp_path):
    forest = Stands()
    shapes = [box(0, 0, 48, 24), box(48, 0, 96, 96), box(0, 24, 48, 96)]
    zones = features(shapes, name=["west", "east", "west"], area_ha=[1, 2, 3])
    found = estimate_area(
        forest.map(tmp_path), forest.plots(), zones, AreaSettings(zone_field="name")
    )
    layer, west = found.stands(), found.table.query("zone == 'west' and recommended").iloc[0]
    assert layer.geometries == zones.geometries and layer.table.area_ha.tolist() == [1, 2, 3]
    own = layer.table.iloc[[0, 2]]
    assert own.agb_mg_ha_total.tolist() == pytest.approx([west.total / 4, west.total * 3 / 4])
    assert own[["agb_mg_ha_mean", "agb_mg_ha_se", "agb_mg_ha_low"]].iloc[0].tolist() == [
        west["mean"],
        west.se,
        west.ci_low,
    ]


def test_shared_errors_enter_every_interval_and_the_report(tmp_path):
    forest = Stands()
    plots = forest.plots()
    y = plots.table.observed
    factors = {"sw_shared_1_agb_mg_ha": 0.03 * y, "sw_shared_2_agb_mg_ha": -0.04 * y}
    carrying = replace(plots, table=plots.table.assign(**factors, sw_shared_1_height=y))
    found, plain = forest.estimate(tmp_path, carrying), forest.estimate(tmp_path, plots).table
    np.testing.assert_allclose(found.table.se, np.hypot(plain.se, 0.05 * plain["mean"]))
    best, before = found.headline, plain.iloc[1]
    margin = np.hypot(before.ci_high - before["mean"], 1.959964 * 0.05 * before["mean"])
    assert best.total_high == pytest.approx((before["mean"] + margin) * best.area_ha)
    write_area_report(tmp_path / "report.html", found)
    text = (tmp_path / "report.html").read_text()
    assert f"shared allometric error of {best.se_shared:.1f}" in text and "Sources of error" in text


def test_the_milk_of_43_areas_is_as_in_the_r_package_sae(shared_data, tmp_path):
    milk = pd.read_csv(shared_data / "sae_examples/milk.csv")
    regions = pd.get_dummies(milk.MajorArea, "region", drop_first=True, dtype=int)
    zones = Features(pd.concat([milk, regions], axis=1))
    named = {"plot_zone": "SmallArea", "observed_se": "SD", "population_weight": "ni"}
    settings = AreaSettings("yi", predictors=list(regions), **named)
    found = estimate_area(None, zones, None, settings, population=zones)
    rows, shares = found.table[found.table.recommended][1:], milk.ni / milk.ni.sum()
    np.testing.assert_allclose([rows["mean"], rows.se**2], [milk.eblup, milk.mse], rtol=1e-4)
    whole = shares @ milk.yi, np.linalg.norm(shares * milk.SD)
    assert (found.headline["mean"], found.headline.se) == pytest.approx(whole)
    write_area_report(tmp_path / "report.html", found)
    fewer = estimate_area(None, zones.take(milk.index > 0), None, settings, population=zones)
    assert eblup(fewer).se.iloc[0] > 1.1 * rows.se.iloc[0]


def test_plots_that_only_name_their_stand_are_compared_with_its_mean_on_the_map(tmp_path):
    forest = Stands()
    rows = eblup(forest.estimate(tmp_path, Features(forest.plots().table[["observed", "stand"]])))
    assert covered(rows, forest.means(forest.truth)).mean() > 0.9 and rows.se.max() < 30


def test_a_huge_tree_does_not_carry_its_stand_away(tmp_path):
    forest = Stands(shared=35)
    plots = forest.plots()
    alone = plots.table.drop_duplicates("stand", keep=False)
    before = eblup(forest.estimate(tmp_path, plots))["mean"]
    plots.table.loc[alone.index[0], "observed"] += 600
    after = eblup(forest.estimate(tmp_path, plots))["mean"]
    assert 0 < (after - before).max() < 270
