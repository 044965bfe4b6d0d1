"""Tables as users bring them, through the algorithms and back."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from plot_tables import planted_frame
from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from rasters import write_raster

from standwise.algorithms.framework.tables import read_features

ODD = ["a;b", "c,d", "$x^{$", "<b>e</b>", "=f+1", "g \"h\" 'i'"]
PIXELS = np.random.default_rng(0).uniform(0, 100, (len(ODD), 2, 30)).astype("float32")
AGB = PIXELS[:, 0].sum(axis=0).astype(float)
POINTS = [f"POINT ({500_005 + 10 * column} 4999995)" for column in range(30)]
FRAME = planted_frame(30).round(2).rename(columns={"x1": "höhe m"})
TREES = pd.DataFrame({"plot": ["007", "007", "010"], "kg": [300, 500, 100]})


def read(layer):
    return read_features(QgsVectorLayer(layer) if isinstance(layer, str) else layer).table


def plots(shapes=POINTS, kind="Point", **columns):
    columns = {"agb": AGB.tolist(), **columns}
    types = {float: "double", int: "integer", str: "string"}
    fields = "".join(f"&field={name}:{types[type(cells[0])]}" for name, cells in columns.items())
    layer = QgsVectorLayer(f"{kind}?crs=EPSG:32633{fields}", "plots", "memory")
    for shape, *cells in zip(shapes, *columns.values(), strict=True):
        feature = QgsFeature(layer.fields())
        feature.setAttributes(cells)
        feature.setGeometry(QgsGeometry.fromWkt(shape))
        layer.dataProvider().addFeature(feature)
    return layer


@pytest.fixture
def sample(run, tmp_path):
    def sample(layer, output="memory:", names=ODD):
        raster = write_raster(tmp_path / "bands.tif", PIXELS[: len(names)], names)
        return run("sampleplots", PLOTS=layer, RASTERS=[raster], OUTPUT=str(output))

    return sample


@pytest.fixture(params=["path", "delimitedtext"])
def correlations(request, run, tmp_path):
    def correlations(text, separator=","):
        path = tmp_path / "plots.csv"
        path.write_bytes(text.encode())
        table = str(path)
        if request.param == "delimitedtext":
            address = f"{path.as_uri()}?delimiter={separator}&geomType=none"
            table = QgsVectorLayer(address, "plots", "delimitedtext")
        chosen = {"RESPONSE": "AGB", "PREDICTORS": "x0;Höhe M"}
        found = run("screenpredictors", TABLE=table, OUTPUT="memory:", **chosen)
        return read(found["OUTPUT"]).set_index("predictor").r.to_dict()

    return correlations


def test_a_csv_from_a_european_spreadsheet(correlations):
    text = FRAME.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    text = "\ufeff" + text.replace("\r\n", "\r\n\r\n", 2) + "NA;1;1;;;;\r\n;;;;;;\r\n"
    expected = FRAME.corr().agb[["x0", "höhe m"]].to_dict()
    assert correlations(text, ";") == pytest.approx(expected)


def test_decimal_commas_that_split_their_cells_are_refused(correlations):
    with pytest.raises(QgsProcessingException, match=r"Line 2 .* decimal commas"):
        correlations(FRAME.to_csv(index_label="plot").replace(".", ","))


def test_a_title_and_a_row_of_totals_are_left_out(correlations, run):
    text = FRAME.to_csv(index_label="plot") + "Kokku," + ",".join(f"{v:.2f}" for v in FRAME.sum())
    expected = FRAME.corr().agb[["x0", "höhe m"]].to_dict()
    assert correlations("Inventory 2021,,,,,,,\n" + text) == pytest.approx(expected)
    assert "sum up other rows, such as 'Kokku" in run.log


@pytest.mark.parametrize("ending", ["gpkg", "csv", "xlsx", "fgb"])
def test_odd_names_and_values_survive_a_file_between_steps(run, sample, tmp_path, ending):
    sampled = sample(plots(), tmp_path / f"sampled.{ending}")
    assert ("keeps no locations" in run.log) == (ending in ("csv", "xlsx"))
    np.testing.assert_allclose(read(sampled["OUTPUT"])[ODD].astype(float).T, PIXELS[:, 0], 1e-6)
    chosen = {"PREDICTORS": sampled["PREDICTORS"], "SELECTOR": "all", "OUTPUT": "memory:"}
    selected = run("selectvariables", TABLE=sampled["OUTPUT"], RESPONSE="agb", **chosen)
    assert selected["SELECTED"] == ";".join(ODD)
    if ending == "csv":
        assert ",'=f+1," in (tmp_path / "sampled.csv").read_text(encoding="utf-8")


def test_the_comparison_report_escapes_names_and_names_exact_combinations(run, sample, tmp_path):
    table = sample(plots(both=(PIXELS[0, 0] + PIXELS[3, 0].astype(float)).tolist()))["OUTPUT"]
    report = tmp_path / "report.html"
    chosen = {"PREDICTORS": ["a;b", "<b>e</b>", "$x^{$", "both"], "REPEATS": 1}
    methods = {"SELECTORS": ["all"], "LEARNERS": ["linear"], "REPORT": str(report)}
    run("comparemethods", TABLE=table, RESPONSE="agb", OUTPUT="memory:", **chosen, **methods)
    text = report.read_text(encoding="utf-8")
    assert "both is an exact linear combination of a;b, &lt;b&gt;e&lt;/b&gt;." in text
    assert "<b>e</b>" not in text


@pytest.mark.parametrize("address", ["{}", "ogr:dbname='{}' table=\"plots\" (geom)"])
@pytest.mark.parametrize("fid", [[7] * 30, list(range(30, 0, -1)), list("abc") * 10])
def test_a_fid_of_the_users_own_is_kept(sample, tmp_path, fid, address):
    target = address.format(tmp_path / "out.gpkg")
    table = read(sample(plots(fid=fid, geom=["x"] * 30), target)["OUTPUT"])
    assert (table.fid.tolist(), table.agb.tolist()) == (fid, AGB.tolist())


def test_selected_and_filtered_plots_keep_their_keys(sample, tmp_path):
    layer = QgsVectorLayer(sample(plots(), tmp_path / "all.gpkg")["OUTPUT"])
    QgsProject.instance().addMapLayer(layer)
    layer.setSubsetString("fid > 10")
    assert read(sample(layer)["OUTPUT"]).fid.tolist() == list(range(11, 31))
    layer.selectByIds([12, 20])
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    table = read(sample(selected, tmp_path / "two.gpkg")["OUTPUT"])
    QgsProject.instance().removeMapLayer(layer)
    assert table.columns[0] == "fid" and table.fid.tolist() == [12, 20]


def test_a_multi_part_plot_is_the_mean_of_its_parts(sample):
    pairs = [f"MULTIPOINT ({x} 4999995, {x} 4999985)" for x in range(500_005, 500_300, 10)]
    table = read(sample(plots(pairs, "MultiPoint"))["OUTPUT"])
    np.testing.assert_allclose(table[ODD[0]], PIXELS[0].mean(axis=0), 1e-6)


def test_a_shapefile_never_cuts_names(run, sample, tmp_path):
    target = tmp_path / "out.shp"
    with pytest.raises(QgsProcessingException, match="B11_w11_mean, B11_w11_variance"):
        sample(plots(), target, ["B11_w11_mean", "B11_w11_variance"])
    # The missing response shows that these two stop before any work.
    with pytest.raises(QgsProcessingException, match="shapefile would cut"):
        run("comparemethods", TABLE=plots(), RESPONSE="absent", OUTPUT=str(target))
    with pytest.raises(QgsProcessingException, match="ten letters: stand_number"):
        outputs = {"MODEL": str(tmp_path / "m.swm"), "PREDICTIONS": str(target)}
        run("trainmodel", TABLE=plots(stand_number=[1] * 30), RESPONSE="absent", **outputs)
    assert not target.exists()
    np.testing.assert_allclose(read(sample(plots(), target, ["B4"])["OUTPUT"]).agb, AGB)


def test_a_band_with_the_responses_name_does_not_become_the_response(run, tmp_path):
    raster = write_raster(tmp_path / "global.tif", PIXELS[:2], ["agb", "B4"])
    outputs = {"OUTPUT": str(tmp_path / "map.tif"), "PREDICTIONS": "memory:"}
    found = run("mapbiomass", PLOTS=plots(), RESPONSE="agb", RASTERS=[raster], **outputs)
    assert read(found["PREDICTIONS"]).observed.tolist() == AGB.tolist()
    with pytest.raises(QgsProcessingException, match=r"both .*OBSERVED.* and .*PREDICTED"):
        given = {"MAP": found["OUTPUT"], "PLOTS": found["PREDICTIONS"], "PREDICTED": "Observed"}
        run("estimatearea", OUTPUT="memory:", **given)


def test_trees_find_plots_whose_names_became_numbers(run, tmp_path):
    pd.concat([TREES, pd.DataFrame({"plot": ["010"]})]).to_csv(tmp_path / "trees.csv", index=False)
    trees = {"TREES": str(tmp_path / "trees.csv"), "PLOT_FIELD": "plot", "PLOT_AREA": 400}
    trees["EMPTY_PLOTS"] = "zero"
    equation = {"EQUATION": "value", "VALUE": "kg", "VALUE_UNIT": "kg", "OUTPUT": "memory:"}
    found = run("plotbiomass", PLOTS=plots(plot=list(range(30))), **trees, **equation)
    assert read(found["OUTPUT"]).agb_mg_ha[[7, 10]].tolist() == [20, 2.5]
    assert "count as no tree: 4." in run.log


def test_the_context_is_not_left_to_the_garbage_collector(provider, sample):
    import processing

    table, context = sample(plots())["OUTPUT"], QgsProcessingContext()
    alive = weakref.ref(context)
    parameters = {"TABLE": table, "RESPONSE": "agb", "OUTPUT": "memory:"}
    gc.disable()
    try:
        processing.run("standwise:screenpredictors", parameters, context=context)
        del context
        assert alive() is None
    finally:
        gc.enable()


def test_a_code_among_the_observed_values_is_missing(run, tmp_path):
    raster = write_raster(tmp_path / "m.tif", np.full((1, 2, 30), 100.0), ["agb"])
    plots = pd.DataFrame({"x": 500_005 + 10 * np.arange(30), "y": 4_999_995})
    observed = np.append(np.linspace(50, 250, 29), -999)
    plots.assign(observed=observed).to_csv(tmp_path / "p.csv", index=False)
    given = {"MAP": raster, "PLOTS": str(tmp_path / "p.csv"), "PLOTS_CRS": "EPSG:32633"}
    table = read_features(run("estimatearea", OUTPUT="memory:", **given)["OUTPUT"]).table
    assert table.query("estimator == 'greg'")["mean"].tolist() == pytest.approx([150])
