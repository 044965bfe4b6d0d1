"""Estimates from the plots alone, with post-strata, by class, and from tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rasters import features, write_raster
from stands import Stands, box, points

from standwise import core as sw
from standwise.core.errors import InputError

GRISONS = ["mean", "stddev", "max", "q75"]


def row(estimates, zone, estimator):
    return estimates.table.set_index(["zone", "estimator"]).loc[zone, estimator]


@pytest.fixture
def classes(tmp_path):
    """A raster of three classes, and plots on it."""
    codes, plot = np.repeat([1, 2, 5], [4, 10, 6]).astype("u1"), np.arange(40)
    columns, rows = plot * 7 % 20, np.random.default_rng(0).uniform(-0.4, 19.4, 40)
    plots = points(
        rows,
        columns,
        y=50.0 * codes[columns] + plot**2 * 13 % 47,
        plot=plot,
        w=1 + plot % 3,
        g=plot // 2,
        own=np.where(plot % 5 < 2, "state", "private"),
    )
    return write_raster(tmp_path / "classes.tif", np.tile(codes, (20, 1))), plots


# Mean and error from R's survey: postStratify, then svymean, and svyby for the state's plots.
@pytest.mark.parametrize(
    ("design", "whole", "state", "total"),
    [
        ({"group": "plot"}, (163.525, 1.98111948), (156.8125, 15.8261723), 25090),
        (
            {"group": "g", "weight": "w"},
            (163.332652, 2.38642451),
            (158.099427, 15.9016818),
            25104.27,
        ),
    ],
)
def test_post_strata_and_classes_are_as_in_r(classes, design, whole, state, total):
    raster, plots = classes
    settings = sw.AreaSettings("y", by="own", design="probability", **design)
    found = sw.estimate_area(None, plots, None, settings, post_strata=raster)
    best, own = found.headline, row(found, "all, own=state", "poststratified")
    assert (best.estimator, best["mean"], best.se) == ("poststratified", *map(pytest.approx, whole))
    assert (own["mean"], own.se) == pytest.approx(state)
    assert own.total == pytest.approx(total / 400 * best.area_ha)
    # The class's area is uncertain too.
    assert own.total_high / own.total > 1.15 * own.ci_high / own["mean"]
    assert found.table.query("by != ''").total.sum() == pytest.approx(best.total)
    assert (found.table.groupby("zone").recommended.sum() == 1).all()


def test_each_zone_has_its_own_classes_and_one_without_plots_joins_the_next(classes):
    raster, plots = classes
    plots = plots.take((plots.table.y > 100).to_numpy())
    zones = features([box(0, 0, 9, 20), box(9, 0, 20, 20)])
    settings = sw.AreaSettings("y", group="plot", design="probability")
    found = sw.estimate_area(None, plots, zones, settings, post_strata=raster)
    columns, y = plots.table["plot"] * 7 % 20, plots.table.y
    east = (5 * y[columns.between(9, 13)].mean() + 6 * y[columns > 13].mean()) / 11
    assert row(found, "2", "poststratified")["mean"] == pytest.approx(east)
    assert row(found, "1", "poststratified")["mean"] == pytest.approx(y[columns < 9].mean())
    assert "2, from 3 classes" in found.journal.settings["Post-strata"]


def test_plots_alone_take_their_area_from_polygons_or_have_none(classes, tmp_path):
    plots, settings = classes[1], sw.AreaSettings("y", group="plot", design="probability")
    inside = plots.table.y[plots.table["plot"] * 7 % 20 < 10]
    best = sw.estimate_area(
        None, plots, None, settings, mask=features([box(0, 0, 10, 20)])
    ).headline
    assert (best["mean"], best.se) == pytest.approx((inside.mean(), inside.sem()))
    assert best.area_ha == pytest.approx(2 / 0.9996**2)
    bare = sw.estimate_area(None, sw.Features(plots.table), None, settings)
    assert bare.headline.se == pytest.approx(plots.table.y.sem()) and np.isnan(bare.headline.total)
    sw.write_area_report(tmp_path / "report.html", bare)
    assert "In the area, y averages" in (tmp_path / "report.html").read_text()


def test_grisons_is_as_in_forestinventory(shared_data):
    table = sw.read_features(shared_data / "grisons/plots.csv")
    means = sw.Features(pd.DataFrame([[11.39, 8.84, 32.68, 18.03]], columns=GRISONS))
    settings = sw.AreaSettings("tvol", predictors=GRISONS)
    best = sw.estimate_area(None, table, None, settings, population=means).headline
    assert (best["mean"], best.se**2) == pytest.approx((376.7426, 202.5602))
    assert best.ci_high - best["mean"] > 2.1 * best.se  # five coefficients were fitted to 67 plots

    settings = sw.AreaSettings(
        "tvol", predictors=GRISONS, zone_field="smallarea", population_weight="boundary_weights"
    )
    found = sw.estimate_area(None, table, None, settings, population=table)
    for zone, mean, variance in (("A", 393.9713, 1009.034), ("B", 419.6416, 1214.035)):
        own = row(found, zone, "greg")
        assert (own["mean"], own.se**2) == pytest.approx((mean, variance))
    assert found.headline["mean"] == pytest.approx(383.5354)
    # R leaves the weights out of the first phase's variance.
    assert found.headline.se**2 == pytest.approx(279.954, rel=2e-3)


def test_zurichberg_is_as_in_forestinventory(shared_data):
    table = pd.read_csv(shared_data / "zurichberg/two_phase.csv")
    dummies = pd.get_dummies(table[["stade", "couver", "melange"]].astype(str), drop_first=True)
    table = sw.Features(pd.concat([table, dummies.astype(int)], axis=1))
    settings = sw.AreaSettings(
        "basal", group="cluster", predictors=list(dummies), zone_field="ismallold"
    )
    found = sw.estimate_area(None, table, None, settings, population=table)
    whole = row(found, "all", "greg")
    assert (whole["mean"], whole.se**2) == pytest.approx((31.341672, 0.82690457))
    assert row(found, "1", "greg")["mean"] == pytest.approx(23.98581)


def test_a_table_of_zone_means_gives_what_the_map_gives(tmp_path):
    forest = Stands()
    plots = forest.plots()
    means = forest.polygons().with_columns(pd.DataFrame({"predicted": forest.means(forest.mapped)}))
    settings = sw.AreaSettings(zone_field="stand", radius=(100 / np.pi) ** 0.5)
    placed = replace(plots, table=plots.table.drop(columns="stand"))
    found = sw.estimate_area(None, placed, means, settings, population=means)
    columns = ["mean", "se", "total"]
    expected = forest.estimate(tmp_path, plots).table[columns]
    pd.testing.assert_frame_equal(found.table[columns], expected, rtol=1e-3)
    assert found.stands().table.observed_se.notna().all()
    with pytest.raises(InputError, match="not their sizes"):
        sw.estimate_area(None, plots, None, settings, population=means)
    with pytest.raises(InputError, match="Say how POPULATION"):
        sw.estimate_area(None, plots, None, settings, population=forest.polygons())


def test_a_model_predicts_a_first_phase_and_its_intervals_cover():
    rng, hits = np.random.default_rng(0), []
    for _ in range(30):
        x = rng.normal(size=300)
        table = pd.DataFrame({"x": x, "y": 200 + 50 * x + rng.normal(0, 10, 300)})
        plots = sw.Features(table[:60])
        sample, asked = sw.plot_inputs(plots, "y", ["x"], sw.Validation(folds=3, repeats=1))
        plan = asked.design(sample)
        training = sw.train(sample, plan, sw.validate(sample, sw.Method("all", "linear"), plan))
        first = sw.Features(table[["x"]])
        best = sw.estimate_area(
            None, training.predicted_plots(plots), population=first, model=training.model
        ).headline
        assert best.se == pytest.approx((50**2 / 300 + 10**2 / 60) ** 0.5, rel=0.2)
        hits.append(best.ci_low < 200 < best.ci_high)
    assert sum(hits) >= 26
    with pytest.raises(InputError, match="came with this MODEL"):
        sw.estimate_area(
            None, plots, None, sw.AreaSettings("y"), population=first, model=training.model
        )
