"""From plots, or a tree list, to stands with several responses, through the algorithms."""

import numpy as np
import pandas as pd
import pytest
from qgis import core as qgis
from rasters import read_raster, write_features, write_raster
from stands import Stands, points

from standwise import core as sw

RESPONSES = ["volume_m3_ha", "height", "pine", "birch"]


def table(path):
    return sw.read_features(path).table


@pytest.fixture
def inventory(tmp_path):
    forest = Stands(across=6)
    share = np.clip(np.indices(forest.truth.shape)[0] / 40, 0, 1)
    truths = [forest.truth, 10 + 15 * share, forest.truth * share, forest.truth * (1 - share)]
    at = np.unravel_index(forest.rng.choice(share.size, 60, replace=False), share.shape)
    plots = points(*at, **{name: v[at] for name, v in zip(RESPONSES, truths, strict=True)})
    bands = [forest.mapped, share + forest.rng.normal(0, 0.05, share.shape)]
    return dict(zip(RESPONSES, truths, strict=True)), {
        "PLOTS": write_features(tmp_path / "plots.gpkg", plots),
        "RASTERS": [write_raster(tmp_path / "bands.tif", bands, ["cover", "needles"])],
        "ZONES": write_features(tmp_path / "stands.gpkg", forest.polygons()),
        "ZONE_FIELD": "stand",
        "RESPONSE": "volume_m3_ha",
        "MORE_RESPONSES": ["height"],
    }


def test_one_run_maps_four_responses_and_the_steps_repeat_it(run, inventory, tmp_path):
    truths, given = inventory
    files = {"OUTPUT": "map.tif", "INTERVAL": "interval.tif", "MODEL": "m.swm", "REPORT": "r.html"}
    files |= {name: f"{name}.gpkg" for name in ("ESTIMATES", "OUTPUT_ZONES", "PREDICTIONS")}
    out = {name: str(tmp_path / file) for name, file in files.items()}
    run("mapbiomass", **given, PARTS=["pine", "birch"], LEARNER="linear", **out)

    maps, bounds = read_raster(out["OUTPUT"]), read_raster(out["INTERVAL"])
    assert list(maps) == RESPONSES
    for name, truth in truths.items():
        assert np.mean((maps[name] - truth) ** 2) < 0.5 * truth.var()
    np.testing.assert_allclose(maps["pine"] + maps["birch"], maps["volume_m3_ha"], rtol=1e-5)
    assert (bounds["height_lower"] <= maps["height"]).all() and bounds["height_upper"].max() < 40

    stands = table(out["OUTPUT_ZONES"])
    assert stands.owner.tolist() == ["state"] * 36 and stands.filter(like="_se").gt(0).all(
        axis=None
    )
    np.testing.assert_allclose(stands.pine_total + stands.birch_total, stands.volume_m3_ha_total)
    estimates = table(out["ESTIMATES"])
    assert (estimates.groupby(["response", "zone"]).recommended.sum() == 1).sum() == 4 * 37
    assert "Estimates of height" in (tmp_path / "r.html").read_text()

    again = str(tmp_path / "again.tif"), str(tmp_path / "again.gpkg")
    run("applymodel", MODEL=out["MODEL"], RASTERS=given["RASTERS"], OUTPUT=again[0])
    np.testing.assert_array_equal(list(read_raster(again[0]).values()), list(maps.values()))
    zones = {name: given[name] for name in ("ZONES", "ZONE_FIELD")}
    run("estimatearea", MAP=again[0], PLOTS=out["PREDICTIONS"], **zones, OUTPUT=again[1])
    pd.testing.assert_frame_equal(table(again[1]), estimates)


def test_parts_that_do_not_add_up_are_refused(run, inventory, tmp_path):
    with pytest.raises(qgis.QgsProcessingException, match="add up to 'volume_m3_ha'"):
        run("mapbiomass", **inventory[1], PARTS=["pine"], OUTPUT=str(tmp_path / "map.tif"))


def test_finland_has_three_responses_in_one_model(run, shared_data, tmp_path):
    source = shared_data / "finland_mgpr/plots.csv"
    predictors = [name for name in table(source) if name[:2] in ("f_", "l_")]
    model, held = str(tmp_path / "model.swm"), str(tmp_path / "held.gpkg")
    settings = {"PREDICTORS": predictors, "LEARNER": "linear", "FOLDS": 3, "REPEATS": 1}
    given = {"TABLE": str(source), "RESPONSE": "v", "MORE_RESPONSES": ["h", "d"], **settings}
    run("trainmodel", **given, MODEL=model, PREDICTIONS=held)
    scores = {each.response: each.provenance.r2 for each in sw.load_model(model).responses}
    assert list(scores) == ["v", "h", "d"] and min(scores.values()) > 0.7
    plots = table(held)
    assert plots.sw_fold.equals(plots.sw_fold_h) and plots.predicted_h.corr(plots.h) > 0.9


def test_bighorn_goes_from_its_tree_list_to_district_totals(run, shared_data, tmp_path):
    folder, plots, zones = shared_data / "bighorn", tmp_path / "p.gpkg", tmp_path / "z.gpkg"
    run(
        "plotbiomass",
        EQUATION_ERROR=5,
        TREES=str(folder / "WYtree.csv"),
        PLOTS=str(folder / "plots.gpkg"),
        **{"PLOT_FIELD": "PLT_CN", "PLOT_ID": "CN", "DIAMETER": "DIA", "DIAMETER_UNIT": "in"},
        **{"EQUATION": "value", "VALUE": "VOLCFNET", "VALUE_UNIT": "ft3", "BLANK_IS_ZERO": True},
        **{"COUNT": "TPA_UNADJ", "STATUS": "STATUSCD", "KEEP_STATUS": "2", "OUTPUT": str(plots)},
    )
    run(
        "estimatearea",
        PLOTS=str(plots),
        OBSERVED="volume_m3_ha",
        POST_STRATA=str(folder / "fornf.tif"),
        ZONES=str(folder / "districts.gpkg"),
        ZONE_FIELD="DISTRICTNA",
        OUTPUT=str(tmp_path / "estimates.gpkg"),
        OUTPUT_ZONES=str(zones),
        REPORT=str(tmp_path / "report.html"),
    )
    rows = table(tmp_path / "estimates.gpkg")
    np.testing.assert_allclose(rows.se_shared, 0.05 * rows["mean"], rtol=1e-3)
    districts = table(zones).sort_values("DISTRICTNA")
    assert districts.volume_m3_ha_plots.tolist() == [16, 19, 21]
    acres = districts.estimated_ha / 0.40468564
    np.testing.assert_allclose(acres, [364_522.8, 334_333.7, 413_774.9], rtol=1e-3)
    # FIESTA's totals of standing dead volume. It takes Powder River as one stratum.
    totals = districts.volume_m3_ha_total.to_numpy() / 0.3048**3
    np.testing.assert_allclose(totals[[0, 2]], [182_420_103, 31_428_334], rtol=0.02)


@pytest.mark.parametrize("target", ["TEMPORARY_OUTPUT", "zones.gpkg"])
def test_the_stand_map_loads_coloured_by_its_mean(provider, inventory, tmp_path, target):
    context, feedback = qgis.QgsProcessingContext(), qgis.QgsProcessingFeedback()
    target = target if target.isupper() else str(tmp_path / target)
    loaded = qgis.QgsProcessingOutputLayerDefinition(target, qgis.QgsProject.instance())
    given = {name: inventory[1][name] for name in ("PLOTS", "ZONES")}
    given |= {"OBSERVED": "height", "OUTPUT": "TEMPORARY_OUTPUT", "OUTPUT_ZONES": loaded}
    results, _ = provider.algorithm("estimatearea").run(given, context, feedback)
    layer = qgis.QgsProcessingUtils.mapLayerFromString(results["OUTPUT_ZONES"], context)
    details = context.layerToLoadOnCompletionDetails(results["OUTPUT_ZONES"])
    details.postProcessor().postProcessLayer(layer, context, feedback)
    assert layer.renderer().classAttribute() == "height_mean"
    assert len(layer.renderer().ranges()) > 3
