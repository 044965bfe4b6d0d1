"""Core reads text files and sheets, while QGIS's filters, selections and columns still hold."""

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from qgis.core import (
    QgsField,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType
from rasters import write_raster

from standwise.algorithms.framework.tables import read_features
from standwise.core.raster.crs import epsg, transform_points

TREES = pd.DataFrame(
    {"plot": ["Mäki", "Mäki", "Río", "Río", "Ås"], "kg": [310.5, 520.5, 101.5, 64.5, 48.0]}
).assign(note=["two\nlines", "", "", "", ""])
PER_PLOT = {"Mäki": 20.775, "Río": 4.15, "Ås": 1.2}
PLACES = np.array([[500_005.0 + 10 * column, 4_999_995] for column in range(4)])


@pytest.fixture
def biomass(run):
    def biomass(trees, **given):
        given = {"PLOT_FIELD": "plot", "VALUE": "kg", "PLOT_AREA": 400} | given
        equation = {"EQUATION": "value", "VALUE_UNIT": "kg", "OUTPUT": "memory:"}
        table = read_features(run("plotbiomass", TREES=trees, **given, **equation)["OUTPUT"]).table
        return dict(zip(table.iloc[:, 0], table.agb_mg_ha.round(6), strict=True))

    return biomass


@pytest.fixture(params=["csv", "delimitedtext", "xlsx"])
def untidy(request, tmp_path, provider):
    """With a title, blank rows, a total, and in Windows-1252."""
    table = pd.concat([TREES, pd.DataFrame({"plot": ["Kokku"], "kg": [TREES.kg.sum()]})])
    path = tmp_path / ("t.xlsx" if request.param == "xlsx" else "t.csv")
    if request.param == "xlsx":
        with pd.ExcelWriter(path) as book:
            table.to_excel(book, sheet_name="trees", index=False, startrow=3)
            book.sheets["trees"]["A2"] = "Survey"
    else:
        text = "Survey,,\n\n" + table.to_csv(index=False).replace("\nRío", "\n\n,,\nRío", 1)
        path.write_bytes(text.encode("cp1252"))
    if request.param == "delimitedtext":
        layer = QgsVectorLayer(f"{path.as_uri()}?type=csv&geomType=none", "t", "delimitedtext")
    else:
        layer = QgsVectorLayer(str(path))
    QgsProject.instance().addMapLayer(layer)
    yield layer
    QgsProject.instance().removeMapLayer(layer)


def test_columns_by_their_own_names_or_as_the_dialog_offers_them(biomass, untidy):
    plot, kg, _ = untidy.fields().names()
    assert kg != "kg"
    assert biomass(untidy) == biomass(untidy, PLOT_FIELD=plot, VALUE=kg) == PER_PLOT


def test_selections_and_filters(biomass, untidy):
    kg = untidy.fields()[1].name()
    untidy.selectByExpression(f"\"{kg}\" IN ('310.5', '64.5', '1045', '1045.0')")
    assert untidy.selectedFeatureCount() == 3
    selected = QgsProcessingFeatureSourceDefinition(untidy.id(), True)
    assert biomass(selected) == {"Mäki": 7.7625, "Río": 1.6125}
    assert untidy.setSubsetString(f"\"{kg}\" = '101.5'")
    assert biomass(untidy) == {"Río": 2.5375}


def test_a_virtual_column(biomass, untidy):
    kg = untidy.fields()[1].name()
    untidy.addExpressionField(f'2 * try(to_real("{kg}"))', QgsField("twice", QMetaType.Type.Double))
    assert biomass(untidy, VALUE="twice") == {plot: 2 * agb for plot, agb in PER_PLOT.items()}


def test_what_the_user_has_told_qgis_holds(biomass, tmp_path):
    (tmp_path / "t.csv").write_text("plot:kg\nA:1,200\n")
    address = f"{(tmp_path / 't.csv').as_uri()}?delimiter=:&decimalPoint=,&geomType=none"
    assert biomass(QgsVectorLayer(address, "t", "delimitedtext")) == {"A": 0.03}
    (tmp_path / "p.csv").write_bytes("plot,kg\nDąb,40\n".encode("cp1250"))
    layer = QgsVectorLayer(str(tmp_path / "p.csv"))
    layer.setProviderEncoding("windows-1250")
    assert biomass(layer) == {"Dąb": 1}


@pytest.mark.parametrize("ending", ["xlsx", "gpkg"])
def test_the_layer_that_is_meant(biomass, tmp_path, ending):
    def save(**sheets):
        with pd.ExcelWriter(tmp_path / "all.xlsx") as book:
            for name, table in sheets.items():
                table.to_excel(book, sheet_name=name, index=False)
        path = str(tmp_path / f"{len(sheets)}.{ending}")
        gdal.VectorTranslate(path, str(tmp_path / "all.xlsx"))
        return path

    sites = pd.DataFrame({"plot": ["Mäki"], "slope": [3]})
    assert sorted(biomass(save(sites=sites, trees=TREES)).values()) == sorted(PER_PLOT.values())
    path = save(sites=sites, old=TREES.assign(kg=1), trees=TREES)
    with pytest.raises(QgsProcessingException, match=r"several \w+: old, trees"):
        biomass(path)
    assert biomass(f"{path}|layername=trees") == PER_PLOT


def test_rows_that_qgis_counts_otherwise_are_never_mixed_up(biomass, tmp_path):
    (tmp_path / "t.csv").write_bytes(b"plot,kg\r\n1,40\n2,80\r\n3,120\n4,160\r\n")
    address = f"{(tmp_path / 't.csv').as_uri()}?type=csv&geomType=none"
    layer = QgsVectorLayer(address, "t", "delimitedtext")
    assert list(biomass(layer).values()) == [1, 2, 3, 4]
    (tmp_path / "p.csv").write_text("plot,kg\n1,40\n2,80\n")
    layer = QgsVectorLayer(str(tmp_path / "p.csv"))
    layer.startEditing()
    layer.changeAttributeValue(2, 1, "400")
    assert list(biomass(layer).values()) == [1, 10]


def test_a_cut_dbf(biomass, tmp_path):
    TREES.assign(WKT="POINT (1 2)").to_csv(tmp_path / "t.csv", index=False)
    gdal.VectorTranslate(str(tmp_path / "t.shp"), str(tmp_path / "t.csv"))
    (tmp_path / "t.dbf").write_bytes((tmp_path / "t.dbf").read_bytes()[:-400])
    with pytest.raises(QgsProcessingException, match="cut short"):
        biomass(str(tmp_path / "t.shp"))


@pytest.mark.parametrize("area", [np.float64(400), np.float32(400), np.int64(400)])
def test_numpy_numbers_as_parameters(biomass, tmp_path, area):
    TREES.to_csv(tmp_path / "t.csv", index=False)
    assert biomass(str(tmp_path / "t.csv"), PLOT_AREA=area, THREADS=np.int8(1)) == PER_PLOT


def test_plots_from_a_table(run, tmp_path):
    raster = write_raster(tmp_path / "b.tif", np.arange(8.0).reshape(1, 2, 4), ["b"])

    def sampled(plots, **given):
        found = run("sampleplots", PLOTS=plots, RASTERS=[raster], OUTPUT="memory:", **given)
        return read_features(found["OUTPUT"]).table.b.tolist()

    degrees = transform_points(PLACES, epsg(32633), epsg(4326))
    pd.DataFrame(degrees, columns=["lon", "lat"]).to_excel(tmp_path / "p.xlsx", index=False)
    assert sampled(str(tmp_path / "p.xlsx")) == [0, 1, 2, 3]
    path = tmp_path / "p.csv"
    pd.DataFrame(PLACES[::-1], columns=["a", "c"]).to_csv(path, index=False)
    assert sampled(str(path), X_FIELD="a", Y_FIELD="c", PLOTS_CRS="EPSG:32633") == [3, 2, 1, 0]
    with pytest.raises(QgsProcessingException, match=r"'Coordinate system.*PLOTS_CRS"):
        sampled(str(path), X_FIELD="a", Y_FIELD="c")
    address = f"{path.as_uri()}?type=csv&xField=a&yField=c&crs=EPSG:32633"
    assert sampled(QgsVectorLayer(address, "p", "delimitedtext")) == [3, 2, 1, 0]


def test_every_algorithm_with_plots_takes_a_table(provider):
    having = [each for each in provider.algorithms() if each.parameterDefinition("PLOTS")]
    having = [each for each in having if each.groupId() != "chains"]
    assert len(having) >= 6
    for algorithm in having:
        assert all(map(algorithm.parameterDefinition, ("X_FIELD", "Y_FIELD", "PLOTS_CRS")))
        assert algorithm.parameterDefinition("PLOTS").dataTypes() == [5]  # any table
