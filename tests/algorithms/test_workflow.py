"""The main job, from plots and imagery to a map and an estimate."""

import re

import numpy as np
import pandas as pd
import pytest
from rasters import features, read_raster, write_features, write_raster

from standwise.core.raster.shapes import read_features


@pytest.fixture
def example(run, tmp_path):
    return run("exampledata", SIZE=120, PLOT_COUNT=80, OUTPUT=str(tmp_path / "example"))


def test_one_step_maps_the_simulated_truth_and_its_model_maps_again(run, example, tmp_path):
    files = {"OUTPUT": "map.tif", "INTERVAL": "bounds.tif", "ESTIMATES": "estimates.csv"}
    files |= {"MODEL": "model.swm", "PREDICTOR_SET": "set.json", "REPORT": "report.html"}
    result = run(
        "mapbiomass",
        RESPONSE="agb_mg_ha",
        ZONE_FIELD="name",
        **{name: example[name] for name in ("PLOTS", "IMAGE", "DEM", "MASK", "ZONES")},
        **{name: str(tmp_path / file) for name, file in files.items()},
    )
    truth = read_raster(example["TRUTH"])["agb_mg_ha"]
    mapped = read_raster(result["OUTPUT"])["agb_mg_ha"]
    np.testing.assert_array_equal(np.isnan(mapped), np.isnan(truth))
    assert np.sqrt(np.nanmean((mapped - truth) ** 2)) == pytest.approx(result["RMSE"], rel=0.3)
    assert result["R2"] > 0.5
    greg = pd.read_csv(result["ESTIMATES"]).query("zone == 'all' and estimator == 'greg'").iloc[0]
    assert abs(greg["mean"] - np.nanmean(truth)) < 3 * greg.se
    assert greg.carbon_t == pytest.approx(0.47 * greg.total)
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "probability sample" in report
    assert "shows where the plots are" in report
    assert "kriged" in report

    again = {name: result[name] for name in ("MODEL", "PREDICTOR_SET")}
    again = run("applymodel", **again, MASK=example["MASK"], OUTPUT=str(tmp_path / "again.tif"))
    np.testing.assert_array_equal(read_raster(again["OUTPUT"])["agb_mg_ha"], mapped)


@pytest.mark.parametrize("shown", [True, False])
def test_a_report_can_leave_the_plots_off_its_map(shown, run, example, tmp_path):
    run(
        "estimatearea",
        MAP=example["TRUTH"],
        PLOTS=example["PLOTS"],
        OBSERVED="agb_mg_ha",
        SHOW_PLOTS=shown,
        OUTPUT="memory:",
        FIGURES=str(tmp_path / "figures"),
    )
    assert ("Plots" in (tmp_path / "figures/figure_map.svg").read_text(encoding="utf-8")) == shown


def test_a_set_sampled_at_plots_equals_its_rasters_sampled_there(run, example, tmp_path):
    defined = run(
        "definepredictors",
        IMAGE=example["IMAGE"],
        DEM=example["DEM"],
        COMPONENTS=2,
        TEXTURE_OF="B5,NDVI,PC1",
        WINDOWS="3,9",
        OUTPUT=str(tmp_path / "set.json"),
    )["OUTPUT"]
    written = run("writepredictors", PREDICTOR_SET=defined, OUTPUT=str(tmp_path / "all.tif"))
    tables = []
    for number, source in enumerate([{"PREDICTOR_SET": defined}, {"RASTERS": [written["OUTPUT"]]}]):
        path = str(tmp_path / f"{number}.gpkg")
        run("sampleplots", PLOTS=example["PLOTS"], RADIUS=14, OUTPUT=path, **source)
        tables.append(read_features(path).table)
    assert tables[0].shape[1] > 80
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_the_steps_give_an_estimate_that_respects_clusters(run, tmp_path):
    example = run("exampledata", SIZE=120, PLOT_COUNT=80, CLUSTERED=True, OUTPUT=str(tmp_path))
    rasters = {"RASTERS": [example["IMAGE"]]}
    table = run("sampleplots", PLOTS=example["PLOTS"], **rasters, OUTPUT="TEMPORARY_OUTPUT")
    trained = run(
        "trainmodel",
        TABLE=table["OUTPUT"],
        RESPONSE="agb_mg_ha",
        GROUP="cluster",
        LEARNER="linear",
        MODEL="TEMPORARY_OUTPUT",
        PREDICTIONS="TEMPORARY_OUTPUT",
    )
    mapped = run("applymodel", MODEL=trained["MODEL"], **rasters, OUTPUT="TEMPORARY_OUTPUT")
    estimates = run(
        "estimatearea",
        MAP=mapped["OUTPUT"],
        PLOTS=trained["PREDICTIONS"],
        GROUP="cluster",
        OUTPUT=str(tmp_path / "estimates.csv"),
        REPORT=str(tmp_path / "report.html"),
    )
    plots, found = read_features(example["PLOTS"]).table, pd.read_csv(estimates["OUTPUT"])
    assert found["mean"][0] == pytest.approx(plots.agb_mg_ha.mean())
    assert found.df.tolist() == [plots.cluster.nunique() - 1] * 2


def test_bartlett_from_the_command_line(qgis_process, shared_data, tmp_path):
    def step(algorithm, *arguments):
        qgis_process("run", f"standwise:{algorithm}", "--", *arguments, cwd=tmp_path)

    folder = shared_data / "bartlett"
    image, dem = folder / "landsat_tc_2002.tif", folder / "dem_slope.tif"
    rasters = [f"RASTERS={path}" for path in (image, dem, tmp_path / "textures.tif")]
    modelling = "TABLE=table.gpkg", "RESPONSE=agb02_mg_ha", "REPEATS=1", "TREES=100"
    step("textures", f"INPUT={image}", "BANDS=1", "WINDOWS=3", "OUTPUT=textures.tif")
    step("sampleplots", f"PLOTS={folder}/plots.gpkg", *rasters, "OUTPUT=table.gpkg")
    step("comparemethods", *modelling, "SELECTORS=all,lasso", "OUTPUT=methods.csv")
    step("trainmodel", *modelling, "SELECTOR=all", "MODEL=model.swm")
    step("applymodel", "MODEL=model.swm", *rasters, "OUTPUT=map.tif")
    step("applymodel", "MODEL=model.swm", *rasters[::-1], "OUTPUT=reversed.tif")

    names = [*read_raster(image), *read_raster(dem)]
    published = pd.read_csv(folder / "plots_with_source_predictors.csv")[names]
    assert published.shape == (437, 11)
    sampled = read_features(tmp_path / "table.gpkg").table[names]
    np.testing.assert_allclose(sampled, published, rtol=1e-7)
    assert pd.read_csv(tmp_path / "methods.csv").r2.max() > 0.15
    np.testing.assert_equal(
        read_raster(tmp_path / "map.tif"), read_raster(tmp_path / "reversed.tif")
    )


def test_wide_plots_keep_the_true_area_and_a_mask_gets_its_own_accuracy(run, tmp_path):
    metre = (500_000.0, 1.0, 0.0, 5_000_000.0, 0.0, -1.0)
    heights = np.tile(np.repeat(np.float32([2, 20]), 150), (200, 1))
    heights += np.linspace(0, 1, 200, dtype=np.float32)[:, None]
    rows, columns = np.mgrid[20:200:40, 15:300:30].reshape(2, -1)
    agb = 10 * heights[rows, columns] + np.random.default_rng(0).normal(0, 10, len(rows))
    plots = features(zip(metre[0] + columns, metre[3] - rows, strict=True), agb=agb)
    result = run(
        "mapbiomass",
        PLOTS=write_features(tmp_path / "plots.gpkg", plots),
        RESPONSE="agb",
        RADIUS=17,
        RASTERS=[write_raster(tmp_path / "canopy.tif", heights, transform=metre)],
        MASK=write_raster(tmp_path / "mask.tif", np.uint8(heights > 10), transform=metre),
        OUTPUT="TEMPORARY_OUTPUT",
        ESTIMATES=str(tmp_path / "estimates.csv"),
    )
    assert pd.read_csv(result["ESTIMATES"]).area_ha[0] == pytest.approx(3, rel=0.002)
    assert result["R2"] > 0.95
    assert float(re.search(r"At the 25 inside the area, R² is (\S+)", run.log)[1]) < 0.3
