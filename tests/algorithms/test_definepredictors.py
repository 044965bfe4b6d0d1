import numpy as np
import pytest
from qgis.core import QgsProcessingException
from rasters import features, read_raster, write_features, write_raster
from scenes import forest, patches, write_stack

from standwise.core.predictors.predictor_set import load_predictors


def test_define_extend_imitate_and_write(run, tmp_path):
    first, both, later = (str(tmp_path / f"{name}.json") for name in ("first", "both", "later"))
    run(
        "definepredictors",
        IMAGE=write_stack(tmp_path / "a.tif", forest()),
        INDICES="none",
        COMPONENTS=1,
        TEXTURE_OF="PC1",
        WINDOWS="3",
        MEASURES="mean",
        CLASSES=[write_raster(tmp_path / "c.tif", np.uint8(patches(48, 1) > 0) + 1, ["type"])],
        OUTPUT=first,
    )
    radar = write_raster(tmp_path / "r.tif", np.full((2, 48, 48), -10.0), ["VV", "VH"])
    run("definepredictors", IMAGE=radar, SENSOR="radar", EXTEND=first, PREFIX="s1", OUTPUT=both)
    other = write_stack(tmp_path / "b.tif", forest(seed=1), shift=0)
    run("definepredictors", IMAGE=other, SCALE=0.0001, LIKE=both, OUTPUT=later)
    written = run("writepredictors", PREDICTOR_SET=later, OUTPUT=str(tmp_path / "out.tif"))
    found = read_raster(written["OUTPUT"])
    assert list(found)[10:15] == ["PC1", "type_is_1", "type_is_2", "PC1_w3_mean", "s1_VV_db"]
    np.testing.assert_allclose(found["B8"], forest(seed=1)["B8"], atol=1e-6)
    np.testing.assert_allclose(found["s1_VV_db"], -10, atol=1e-4)
    with pytest.raises(QgsProcessingException, match=r"Clear .*COMPONENTS"):
        run("definepredictors", IMAGE=other, LIKE=both, COMPONENTS=2, OUTPUT=later)


def test_a_plot_takes_the_largest_class_even_below_half(run, tmp_path):
    codes = np.tile(np.uint8([1, 1, 1, 2, 2, 2, 3, 3, 3, 3]), (10, 1))
    classes = write_raster(tmp_path / "c.tif", codes, ["type"])
    defined = run("definepredictors", CLASSES=[classes], OUTPUT=str(tmp_path / "set.json"))
    outline = "500000 5000000, 500100 5000000, 500100 4999900, 500000 4999900, 500000 5000000"
    plots = write_features(tmp_path / "p.gpkg", features([f"POLYGON (({outline}))"], plot=[1]))
    table = run("sampleplots", PLOTS=plots, PREDICTOR_SET=defined["OUTPUT"], OUTPUT="memory:")
    (plot,) = table["OUTPUT"].getFeatures()
    assert [plot[f"type_is_{code}"] for code in (1, 2, 3)] == [0, 0, 1]


def test_context_has_the_widths_asked_for(run, tmp_path):
    defined = run(
        "definepredictors",
        IMAGE=write_stack(tmp_path / "a.tif", forest()),
        CONTEXT_OF="NDVI",
        CONTEXT_WIDTHS="15,40",
        OUTPUT=str(tmp_path / "set.json"),
    )
    widest = load_predictors(defined["OUTPUT"]).select(["NDVI_ctx15m", "NDVI_ctx40m"]).predictors[1]
    assert widest.node.metres == 40
