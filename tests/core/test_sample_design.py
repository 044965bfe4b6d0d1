"""The design is built once, and the folds, the comparison and the predictions all read it."""

import numpy as np
import pandas as pd
import pytest
from plot_tables import planted_frame, planted_table
from rasters import features, write_raster

from models import trained
from standwise import core as sw
from standwise.core.learners.ridge import RidgeRegressor
from standwise.core.tables.design_columns import StatedDesign, read_design, with_design
from standwise.core.validation.splits import sampling_plan

PREDICTORS = ["x0", "x1"]
PLACES = np.random.default_rng(0).uniform(0, 9000, (60, 2))


def design_of(frame, places=PLACES, **stated):
    return read_design(frame, frame.agb.to_numpy(), StatedDesign(**stated), places)


def test_a_design_is_read_back_from_the_columns_that_carry_it():
    frame = planted_frame().assign(
        tract=np.arange(60) // 3, belt=np.arange(60) // 30, w=np.arange(1, 61)
    )
    design = design_of(frame, None, group="tract", stratum="belt", weight="w", design="other")
    again = design_of(with_design(frame, design).drop(columns=["tract", "belt", "w"]), None)
    assert again.description == "60 plots in 20 clusters within 2 strata with unequal weights"
    assert (again.probability, again.weights.tolist()) == ("other", list(range(1, 61)))
    assert design_of(with_design(frame, design), None, group="w", design="probability").draws == 60


@pytest.mark.parametrize("weight", [0, -1, np.nan])
def test_a_weight_that_is_not_above_zero_is_refused(weight):
    with pytest.raises(sw.InputError, match="row 3: a design weight"):
        design_of(planted_frame().assign(w=np.where(np.arange(60) == 2, weight, 1)), weight="w")


def test_clusters_numbered_afresh_in_each_stratum_are_told_from_those_that_cross_strata():
    places = np.repeat(PLACES[:20], 3, axis=0) + np.tile([[0, 0], [0, 30], [30, 0]], (20, 1))
    tract = np.arange(60) // 3
    afresh = planted_frame().assign(tract=tract % 10, part=tract // 10)
    crossing = planted_frame().assign(tract=tract, part=np.arange(60) % 2)
    for frame in (afresh, crossing):
        assert design_of(frame, places, group="tract", stratum="part").draws == 20


@pytest.mark.parametrize("places", [None, np.vstack([PLACES, PLACES[:20]])])
def test_plots_entered_twice_count_once(places, log):
    frame = pd.concat([planted_frame(), planted_frame()[:20]], ignore_index=True)
    table = sw.prepare_table(frame, "agb", PREDICTORS, design=design_of(frame, places))
    assert table.rows.tolist() == list(range(60))
    assert "20 of 80 plots are entered twice" in log.text


def test_empty_subplots_that_share_their_tracts_place_are_no_repeats():
    frame = planted_frame().assign(agb=np.tile([0.0, 0, 5, 9], 15) * np.arange(1, 61))
    design = design_of(frame, np.repeat(PLACES[:15], 4, axis=0))
    assert (design.counted.sum(), design.draws) == (60, 15)


def test_the_comparisons_error_has_the_weights_and_the_strata():
    frame = planted_frame().assign(belt=np.arange(60) // 20, w=np.repeat([1.0, 2, 7], 20))
    frame["agb"] += 30 * frame.belt
    table = sw.prepare_table(frame, "agb", PREDICTORS, stratum="belt", weight="w")
    comparison = sw.compare(
        table, [sw.Method("all", "linear")], sw.Validation(repeats=1).design(table)
    )
    within = (table.y - comparison.results[0].predictions[0]).reshape(3, 20).var(axis=1, ddof=1)
    evaluation = sw.evaluate(comparison)
    assert evaluation.summary.greg_se[0] ** 2 == pytest.approx(within @ [0.01, 0.04, 0.49] / 20)
    assert evaluation.strata.stratum.tolist() == ["0", "1", "2", "(all)"]


@pytest.mark.parametrize("kind", ["spatial", "holdout", "loo", "kfold"])
def test_folds_for_estimating_deal_every_stratum_out_and_keep_units_whole(kind):
    stand, pair = np.arange(120) // 20, np.arange(120) // 2
    frame = planted_frame(120).assign(stand=stand, pair=pair)
    places = PLACES[stand] + np.random.default_rng(1).uniform(0, 50, (120, 2))
    design = design_of(frame, places, stratum="stand", group="pair")
    table = sw.prepare_table(frame, "agb", PREDICTORS, design=design)
    (folds,) = sampling_plan(table, sw.Validation(kind, 3).design(table)).folds
    assert (folds[::2] == folds[1::2]).all()
    assert np.sort(folds[::2].reshape(6, 10)).tolist() == [list(range(10))] * 6


def test_the_final_fit_tunes_with_the_groups_whole(monkeypatch):
    seen, fit = [], RidgeRegressor.fit
    monkeypatch.setattr(RidgeRegressor, "fit", lambda *given: seen.append(given[3]) or fit(*given))
    trained(planted_table(40, 3, clusters=np.arange(40) // 4), learner="ridge")
    assert seen[-1].tolist() == (np.arange(40) // 4).tolist()


def test_circles_get_the_same_folds_as_points_and_as_polygons(tmp_path):
    random = np.random.default_rng(0)
    raster = write_raster(tmp_path / "a.tif", random.random((70, 70)))
    centres = np.indices((7, 7)).reshape(2, -1).T * (90, -90) + (500_060, 4_999_940)
    corners = 45 * np.exp(2j * np.pi * (np.arange(61) % 60) / 60)
    rings = (", ".join(f"{x + c.real} {y + c.imag}" for c in corners) for x, y in centres)
    plans = []
    for shapes, radius in ((centres.tolist(), 45), ([f"POLYGON (({ring}))" for ring in rings], 0)):
        plots = features(shapes, agb=np.arange(49.0) % 11)
        sampled = sw.sample_plots(plots, sw.define_predictors(sw.Inputs(rasters=[raster])), radius)
        table, validation = sw.plot_inputs(sampled, "agb", (), sw.Validation(repeats=1))
        assert table.design.width == pytest.approx(45 * np.pi**0.5, rel=0.002)
        plans.append(validation.design(table))
    assert [plan.kind for plan in plans] == ["spatial"] * 2
    np.testing.assert_array_equal(plans[0].folds, plans[1].folds)


@pytest.mark.parametrize("image", [1, 2, 6])
def test_a_cloud_costs_its_plots_and_never_the_image(image):
    frame = planted_frame(100)
    frame.loc[:59, [f"x{band}" for band in range(image)]] = np.nan
    frame["slope"], frame["aspect"] = (
        np.sin(np.arange(100)),
        np.where(np.arange(100) % 2, np.arange(100), np.nan),
    )
    table = sw.prepare_table(frame, "agb", frame.columns[1:])
    assert (len(table.y), table.names) == (40, tuple(frame.columns[1:-1]))
