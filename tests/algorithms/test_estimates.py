"""Totals and intervals in ordinary set-ups, through the algorithms."""

from datetime import date
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from clouds import BOTTOM, LEFT, write_cloud
from qgis.core import QgsProcessingException
from rasters import TEN_METRES, features, read_raster, write_features, write_raster
from scipy.ndimage import gaussian_filter

from standwise import core as sw
from standwise.core.environment.version import own_version

X0, Y0 = TEN_METRES[0], TEN_METRES[3]
HECTARES = 0.01 / 0.9996**2  # a pixel
SIDE = 60


def box(top, left, bottom, right, cell=10):
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    return f"POLYGON (({', '.join(f'{X0 + cell * c} {Y0 - cell * r}' for c, r in corners)}))"


@pytest.fixture
def forest(tmp_path):
    random = np.random.default_rng(0)
    field = gaussian_filter(random.normal(size=(SIDE, SIDE)), 2, mode="wrap")
    truth = 200 + 50 * field / field.std()
    rows, columns = np.divmod(random.choice(SIDE**2, 50, replace=False), SIDE)
    places = list(zip(X0 + 10 * columns + 5, Y0 - 10 * rows - 5, strict=True))
    observed = truth[rows, columns]

    def plots(shapes=places, **values):
        layer = features(shapes, **{"agb_mg_ha": observed, **values})
        return write_features(tmp_path / f"plots{len(list(tmp_path.glob('plots*')))}.gpkg", layer)

    def raster(name, values):
        return write_raster(tmp_path / f"{name}.tif", values, [name])

    signal = truth / 10 + random.normal(0, 2, truth.shape)
    return SimpleNamespace(
        truth=truth, signal=signal, observed=observed, plots=plots, raster=raster
    )


@pytest.fixture
def one_step(run, forest, tmp_path):
    def one_step(**given):
        outputs = {"OUTPUT": "map.tif", "ESTIMATES": "estimates.csv"}
        defaults = {name: str(tmp_path / file) for name, file in outputs.items()}
        defaults |= {"PLOTS": forest.plots(), "RESPONSE": "agb_mg_ha"}
        if "RASTERS" not in given:
            defaults["RASTERS"] = [forest.raster("height", forest.signal)]
        one_step.results = run("mapbiomass", **defaults | given)
        return pd.read_csv(tmp_path / "estimates.csv", dtype={"zone": str})

    return one_step


@pytest.fixture
def steps(run, forest, tmp_path):
    """Sample, train and map; gives MAP and PLOTS for the estimate."""

    def steps(raster, plots=None, mapping=(), model="model.swm", **training):
        given = {"RASTERS": [raster]}
        table = run(
            "sampleplots", PLOTS=plots or forest.plots(), **given, OUTPUT="TEMPORARY_OUTPUT"
        )
        training |= {"TABLE": table["OUTPUT"], "RESPONSE": "agb_mg_ha", "LEARNER": "linear"}
        outputs = {"MODEL": str(tmp_path / model), "PREDICTIONS": str(tmp_path / "held.gpkg")}
        trained = run("trainmodel", **training, **outputs, REPEATS=1)
        given |= {"MODEL": trained["MODEL"], "OUTPUT": str(tmp_path / "map.tif"), **dict(mapping)}
        return {"MAP": run("applymodel", **given)["OUTPUT"], "PLOTS": trained["PREDICTIONS"]}

    return steps


@pytest.fixture
def estimate(run, tmp_path):
    def estimate(**given):
        return pd.read_csv(run("estimatearea", **given, OUTPUT=str(tmp_path / "e.csv"))["OUTPUT"])

    return estimate


def test_forest_under_a_cloud_counts_and_the_image_stays(one_step, forest):
    clouded = forest.raster("height", np.where(np.arange(SIDE) < 20, np.nan, forest.signal))
    noise = forest.raster("noise", np.random.default_rng(1).normal(size=(SIDE, SIDE)))
    greg = one_step(
        RASTERS=[clouded, noise], MASK=forest.raster("mask", np.ones((SIDE, SIDE)))
    ).iloc[1]
    assert (greg.area_ha, greg.unmapped_ha) == pytest.approx((3600 * HECTARES, 1200 * HECTARES))
    assert greg.total_low < forest.truth.sum() * HECTARES < greg.total_high
    assert (greg.n, greg.recommended) == (50, True)
    assert one_step.results["R2"] > 0.7


def test_a_map_that_hides_gaps_in_its_mask_needs_that_mask(steps, estimate, forest):
    mask = forest.raster("cover", np.where(np.indices((SIDE, SIDE))[0] < 45, 41, 11))
    chosen = {"MASK": mask, "MASK_CLASSES": "41"}
    made = steps(forest.raster("height", forest.signal), mapping=chosen)
    whole = write_features(made["MAP"] + ".gpkg", features([box(0, 0, SIDE, SIDE)]))
    assert estimate(**made, ZONES=whole).area_ha[0] == pytest.approx(45 * SIDE * HECTARES)
    made = steps(
        forest.raster("b", np.where(np.arange(SIDE) < 12, np.nan, forest.signal)), mapping=chosen
    )
    with pytest.raises(QgsProcessingException, match="gaps, such as clouds, in 20%"):
        estimate(**made)
    assert estimate(**made, **chosen).unmapped_ha[0] == pytest.approx(45 * 12 * HECTARES)


def test_slivers_of_canopy_are_not_whole_cells(run, one_step, steps, estimate, tmp_path):
    random, metre = np.random.default_rng(0), (X0, 1.0, 0.0, Y0, 0.0, -1.0)
    heights = (
        20 + 200 * gaussian_filter(random.normal(size=(200, 200)), 10) + random.random((200, 200))
    )
    heights[np.hypot(*(np.indices(heights.shape) - 100)) > 90] = np.nan
    corners = random.integers(40, 140, (20, 2))
    agb = [12 * heights[r : r + 20, c : c + 20].mean() + random.normal(0, 5) for r, c in corners]
    plots = write_features(
        tmp_path / "p.gpkg",
        features([box(r, c, r + 20, c + 20, 1) for r, c in corners], agb_mg_ha=agb),
    )
    canopy = write_raster(tmp_path / "chm.tif", heights, transform=metre)
    metrics = run("canopymetrics", INPUT=canopy, CELL_SIZE=20, OUTPUT=str(tmp_path / "m.tif"))[
        "OUTPUT"
    ]
    hectares = pytest.approx(np.isfinite(heights).sum() * HECTARES / 100, rel=0.002)
    assert estimate(**steps(metrics, plots)).area_ha[0] == hectares
    assert list(read_raster(tmp_path / "map.tif")) == ["agb_mg_ha"]
    assert one_step(PLOTS=plots, RASTERS=None, CANOPY=canopy).area_ha[0] == hectares


def test_the_edge_cells_of_a_point_cloud_count_by_their_returns(run, steps, estimate, tmp_path):
    random = np.random.default_rng(0)
    x, y = random.uniform(0, 240, (2, 60_000))
    ground = random.random(60_000) < 0.3
    returns = np.column_stack(
        [
            LEFT + x,
            BOTTOM + y,
            ~ground * random.uniform(0.5, 1, 60_000) * (10 + x / 12),
            1 + ground,
            1 + 0 * x,
        ]
    )
    cloud = write_cloud(tmp_path / "a.las", returns[np.hypot(x - 120, y - 120) < 105])
    metrics = run("pointcloudmetrics", INPUT=cloud, CELL_SIZE=20, OUTPUT=str(tmp_path / "m.tif"))[
        "OUTPUT"
    ]
    places = random.uniform(55, 185, (20, 2))
    plots = features(
        places + np.array([LEFT, BOTTOM]), agb_mg_ha=places[:, 0] + random.normal(0, 9, 20)
    )
    found = estimate(**steps(metrics, write_features(tmp_path / "p.gpkg", plots)))
    assert found.area_ha[0] == pytest.approx(np.pi * 1.05**2, rel=0.02)


def test_stands_that_are_the_mask_keep_their_area(one_step, tmp_path):
    outlines = [
        box(r + 0.6, c + 0.6, r + 9.4, c + 9.4)
        for r in range(0, SIDE, 10)
        for c in range(0, SIDE, 10)
    ]
    stands = write_features(tmp_path / "stands.gpkg", features(outlines))
    table = one_step(MASK=stands, ZONES=stands).drop_duplicates("zone")
    np.testing.assert_allclose(table.area_ha, 8.8**2 * HECTARES * np.r_[36, np.ones(36)], rtol=1e-5)
    assert not table.unmapped_ha.any()


def test_touching_subplots_are_one_cluster(one_step, forest):
    corners = [
        (r + a, c + b)
        for r, c in [(2, 2), (5, 40), (35, 10), (40, 37)]
        for a in range(0, 16, 4)
        for b in range(0, 16, 4)
    ]
    agb = [forest.truth[r : r + 4, c : c + 4].mean() for r, c in corners]
    plots = forest.plots([box(r, c, r + 4, c + 4) for r, c in corners], agb_mg_ha=agb)
    assert one_step(PLOTS=plots).df.tolist() == [3, 3]


def test_the_stated_design_reaches_the_estimate_and_travels_with_the_predictions(
    one_step, steps, estimate, forest, tmp_path
):
    weights = np.repeat([1.0, 3.0], [20, 30])
    plots = forest.plots(tract=np.arange(50) // 2, belt=(np.arange(50) >= 20) * 1, w=weights)
    stated = {"GROUP": "tract", "STRATUM": "belt", "WEIGHT": "w"}
    held = str(tmp_path / "one.gpkg")
    tables = [one_step(PLOTS=plots, **stated, PREDICTIONS=held)]
    tables.append(estimate(MAP=str(tmp_path / "map.tif"), PLOTS=held))
    assert tables[0].se.tolist() == pytest.approx(tables[1].se.tolist())
    tables.append(estimate(**steps(forest.raster("b", forest.signal), plots, **stated)))
    for table in tables:
        assert table.df.tolist() == [23, 23]
        assert table["mean"][0] == pytest.approx(np.average(forest.observed, weights=weights))
    chosen = steps(forest.raster("c", forest.signal), DESIGN="other")
    for table in (estimate(**chosen), one_step(DESIGN="other")):
        assert table.estimator[table.se.notna()].tolist() == ["eblup"]


def test_in_python_the_clusters_may_be_named_in_either_place_but_not_differently(forest, tmp_path):
    plots = sw.read_features(forest.plots(tract=np.arange(50) // 5, other=np.arange(50)))
    given = (
        plots,
        "agb_mg_ha",
        sw.Inputs(rasters=[forest.raster("a", forest.signal)]),
        tmp_path / "m.tif",
    )
    for named in ({"group": "tract"}, {"area": sw.AreaSettings(group="tract")}):
        assert sw.map_biomass(*given, **named).estimates.table.df.tolist() == [9, 9]
    with pytest.raises(sw.InputError, match="both 'tract' and 'other'"):
        sw.map_biomass(*given, group="tract", area=sw.AreaSettings(group="other"))


def test_one_step_reports_the_accuracy_of_the_choice_and_not_the_winners(
    forest, tmp_path, monkeypatch
):
    methods = [sw.Method("all", "forest", {"trees": 3}, seed) for seed in range(6)]
    monkeypatch.setattr("standwise.core.workflows.biomass.default_methods", lambda *_: methods)
    inputs = sw.Inputs(rasters=[forest.raster("a", forest.signal)])
    result = sw.map_biomass(
        sw.read_features(forest.plots()), "agb_mg_ha", inputs, tmp_path / "m.tif"
    )
    allowed = sw.accuracy_of_choice(result.comparison, tolerance=0).scores.rmse
    assert result.training.scores.rmse == result.training.model.provenance.rmse == allowed
    assert allowed > result.recommendation.chosen.scores.rmse


def test_the_steps_get_the_accuracy_of_the_choice_too(run, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(3).normal(size=(40, 9))).add_prefix("x")
    frame.assign(agb=100 + frame.x0 + np.sin(np.arange(40)) * 2).to_csv(tmp_path / "t.csv")
    given = {
        "TABLE": str(tmp_path / "t.csv"),
        "RESPONSE": "agb",
        "PREDICTORS": list(frame),
        "REPEATS": 2,
    }
    selectors = ["all", "aic", "bic", "lasso", "best_single", "scad"]
    outputs = {"OUTPUT": "memory:", "COMPARISON": str(tmp_path / "choice.csv")}
    best = run("comparemethods", **given, SELECTORS=selectors, LEARNERS=["linear"], **outputs)
    given |= {"SELECTOR": best["BEST_SELECTOR"], "LEARNER": "linear", "MODEL": str(tmp_path / "m")}
    choice = pd.read_csv(best["COMPARISON"])
    allowed = ((choice.observed - choice.predicted) ** 2).groupby(choice.repeat).mean() ** 0.5
    assert run("trainmodel", **given, COMPARISON=best["COMPARISON"])["RMSE"] == pytest.approx(
        allowed.mean()
    )
    assert run("trainmodel", **given)["RMSE"] < allowed.mean()
    for change, cause in (({"LEARNER": "knn"}, "recommends"), ({"RESPONSE": "x8"}, "other plots")):
        with pytest.raises(QgsProcessingException, match=cause):
            run("trainmodel", **given | change, COMPARISON=best["COMPARISON"])


def test_no_signal_still_gives_the_plots_estimate(one_step, forest, tmp_path):
    noise = forest.raster("noise", np.random.default_rng(1).normal(size=(SIDE, SIDE)))
    table = one_step(RASTERS=[noise], REPORT=str(tmp_path / "report.html"))
    (best,) = table[table.recommended == 1].itertuples()
    assert (best.estimator, best.mean) == ("srs", pytest.approx(forest.observed.mean()))
    assert "the map adds nothing" in (tmp_path / "report.html").read_text("utf-8")


def test_a_mask_that_cannot_be_meant_is_refused_before_any_training(
    one_step, forest, tmp_path, monkeypatch
):
    monkeypatch.delattr("standwise.core.workflows.biomass.compare")
    far = write_features(tmp_path / "far.gpkg", features([box(100, 100, 120, 120)]))
    sliver = write_features(tmp_path / "sliver.gpkg", features([box(0, 0, 0.3, SIDE)]))
    cover = forest.raster("cover", np.digitize(np.indices((SIDE, SIDE))[1], [10, 40]))
    causes = {
        far: "outside the rasters",
        sliver: "Fewer than two plots",
        cover: r"1 \(18.0 ha\), 2 \(12.0",
    }
    for mask, cause in causes.items():
        with pytest.raises(QgsProcessingException, match=cause):
            one_step(MASK=mask)


def test_a_report_has_every_warning_and_says_what_made_it(one_step, run, forest, tmp_path):
    tonnes = np.where(np.arange(50) == 3, np.nan, 0.04 * forest.observed)
    table = one_step(
        PLOTS=forest.plots(total_agb_t=tonnes),
        RESPONSE="total_agb_t",
        CONFIDENCE=90,
        REPORT=str(tmp_path / "report.html"),
    )
    assert "carbon_t" not in table
    page = (tmp_path / "report.html").read_text("utf-8")
    for part in ("rows 4", "does not say that it is per hectare"):
        assert part in run.log
        assert part in page
    assert "(RASTERS)</th><td>height.tif<" in page
    assert "(CONFIDENCE)</th><td>90" in page
    assert f"Standwise {own_version()} on {date.today()}" in page
    assert str(tmp_path) not in page


def test_a_scripts_report_has_the_warnings_of_its_own_steps(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((20, 2)), columns=["x", "agb"])
    gappy, clean = (sw.prepare_table(rows, "agb", ["x"]) for rows in (frame.shift(), frame))
    for table, warned in ((gappy, True), (clean, False)):
        comparison = sw.compare(table, [sw.Method("all", "linear")], sw.Validation().design(table))
        sw.write_comparison_report(tmp_path / "r.html", sw.evaluate(comparison))
        assert ("no value of agb" in (tmp_path / "r.html").read_text("utf-8")) == warned


def test_a_model_and_a_set_saved_without_an_ending_open(run, steps, forest, tmp_path):
    raster = forest.raster("height", forest.signal)
    mapped = read_raster(steps(raster, model="model")["MAP"])["agb_mg_ha"]
    assert mapped.mean() == pytest.approx(forest.truth.mean(), rel=0.05)
    stored = run("definepredictors", RASTERS=[raster], OUTPUT=str(tmp_path / "set"))["OUTPUT"]
    again = run(
        "applymodel", MODEL=str(tmp_path / "model"), PREDICTOR_SET=stored, OUTPUT="TEMPORARY_OUTPUT"
    )
    np.testing.assert_array_equal(read_raster(again["OUTPUT"])["agb_mg_ha"], mapped)
