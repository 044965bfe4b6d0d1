"""Files as people save them give the clean table, or a message that names the place."""

import json

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal, ogr

from standwise.core.errors import InputError
from standwise.core.raster.crs import epsg, same_crs
from standwise.core.raster.shapes import read_features, read_shapes
from standwise.core.tables.columns import labels, numbers

TREES = pd.DataFrame(
    {
        "plot": ["Mäki 1", "Mäki 1", "Forêt 2", "Forêt 2", "Río 3", "Río 3"],
        "dbh": [12.5, 31.0, 22.4, 18.9, 40.2, 9.7],
        "höhe": [11.2, 24.1, 19.0, 17.3, 27.8, 8.4],
    }
)
TEXT = TREES.to_csv(index=False, sep=";", decimal=",")
HEADER, BODY = TEXT.split("\n", 1)
COMMAS = TREES.assign(note="").to_csv(index=False)


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **given):
        (tmp_path / "t.csv").write_bytes(text.encode(saved_as))
        return read_features(tmp_path / "t.csv", **given)

    return read


def assert_clean(features):
    assert labels(features.table, "plot") == TREES["plot"].tolist()
    for name in ("dbh", "höhe"):
        assert numbers(features.table, name).tolist() == TREES[name].tolist()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-32"])
def test_encodings(read, encoding):
    assert_clean(read(TEXT, encoding))


@pytest.mark.parametrize(
    ("names", "encoding"),
    [("Сосна Берёза Ель", "cp1251"), ("马尾松 杉木 栎类", "gbk"), ("杉 7µm ℃", "utf-8")],
)
def test_other_alphabets(read, names, encoding):
    table = read("species,dbh\n" + "".join(f"{n},12\n" for n in names.split() * 9), encoding).table
    assert labels(table, "species") == names.split() * 9


def test_a_stated_encoding_wins(read):
    assert read("a,b\nDąb,1\n", "cp1250", encoding="cp1250").table.a[0] == "Dąb"


@pytest.mark.parametrize(
    "text",
    [
        "Survey, 2024;;\n;;\n" + TEXT,
        "Survey\nCrew:;North\nYear:;2024\n\n" + TEXT,
        "sep=;\n" + TEXT,
        "Place;Tree;\n" + TEXT,
        f"{HEADER}\n;cm;(m)\n{BODY}",
        f"{HEADER}\n-;-;-\n{BODY}",
        TEXT.replace("Río", f"\n;;\n{HEADER}\nRío", 1),
        TEXT + "\nMeasured by the north crew in June;;\n",
        TEXT + "Össz;134,7;107,8\nSource: field forms\n",
        TEXT.replace(" ", "\xa0", 1),
        TEXT.replace("\n", "\r"),
        TEXT.replace(";", "\t"),
        TEXT.replace("\n", ";\n"),
        f"```\n{TEXT}```\n",
        COMMAS.replace(",\n", ',"two\nlines, 12"" wide"\n', 1),
        COMMAS.replace(",\n", ',12" wide\n', 1),
    ],
)
def test_what_stands_around_the_table(read, text):
    assert_clean(read(text))


def test_an_empty_plot_is_neither_a_note_nor_a_row_of_units(read):
    table = read(f"{HEADER}\nA 0;NA;n/a\n{BODY}\nRío 4\n").table
    assert labels(table, "plot") == ["A 0", *TREES["plot"], "Río 4"]


def test_names_that_are_numbers_or_repeated(read):
    assert list(read("Survey\nplot,2019,2024\nA,1,2\nB,3,4\n").table) == ["plot", "2019", "2024"]
    assert list(read("plot,d,plot,d\nA,1,A,2\n").table) == ["plot", "d_1", "plot_1", "d_2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (COMMAS.replace("24.1,", '24.1,"leaning'), "Line 3 .* quote"),
        (COMMAS.replace("8.4,", '8.4,"leaning'), "Line 7 .* quote"),
        (COMMAS.replace("24.1,", '24.1,"bent').replace("17.3,", '17.3,12"'), "Line 3 .* quote"),
        (COMMAS.replace("22.4", "22,4"), "Line 4 .* more cells"),
        (COMMAS.replace(".", ","), "Line 2 .* more cells"),
        (COMMAS[:-7], "middle of line 7"),
    ],
)
def test_broken_text_names_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("part", ["dbf", "shp"])
def test_a_cut_shapefile(tmp_path, part):
    TREES.assign(WKT="POINT (1 2)").to_csv(tmp_path / "t.csv", index=False)
    gdal.VectorTranslate(str(tmp_path / "t.shp"), str(tmp_path / "t.csv"))
    assert len(read_features(tmp_path / "t.shp").table) == 6
    (tmp_path / f"t.{part}").write_bytes((tmp_path / f"t.{part}").read_bytes()[:-40])
    with pytest.raises(InputError, match=f"t.{part}' is cut short"):
        read_features(tmp_path / "t.shp")


def test_the_sheet_that_is_meant(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["Measured in June"]}).to_excel(book, sheet_name="n", index=False)
        TREES.to_excel(book, sheet_name="2024", index=False, startrow=3, startcol=1)
        book.sheets["2024"]["A1"] = "Survey"
    assert_clean(read_features(path))
    assert read_features(path).table.dbh.dtype == float
    with pd.ExcelWriter(path, mode="a") as book:
        TREES.assign(dbh=1).to_excel(book, sheet_name="2019", index=False)
    with pytest.raises(InputError, match="several sheets: 2024, 2019"):
        read_features(path)
    assert_clean(read_features(path, "2024"))
    assert_clean(read_features(path, 1))


def test_folders_of_a_kml(tmp_path):
    mark = "<Placemark><Point><coordinates>15,47</coordinates></Point></Placemark>"
    folders = "".join(f"<Folder><name>{name}</name>{mark}</Folder>" for name in "ab")
    (tmp_path / "t.kml").write_text(f"<kml><Document>{folders}</Document></kml>")
    with pytest.raises(InputError, match="several layers: a, b"):
        read_features(tmp_path / "t.kml")


def place(features):
    return ogr.CreateGeometryFromWkb(features.geometries[0]).GetPoint_2D()


@pytest.mark.parametrize(
    "text",
    [
        "Latitude;Longitude\n47,5;-15,25\n",
        "decimalLongitude,decimalLatitude,plateau\n-15.25,47.5,1\n",
        "LON_PUBLIC,LAT_PUBLIC,x,y\n-15.25,47.5,3,4\n",
        "id,Lat (°),Long (°)\n1,47°30'00\"N,15.25 W\n",
        pd.DataFrame(
            {"id": [1], ".geo": json.dumps({"type": "Point", "coordinates": [-15.25, 47.5]})}
        ).to_csv(index=False),
    ],
)
def test_longitude_and_latitude_need_nothing_more(read, text):
    features = read(text)
    assert place(features) == (-15.25, 47.5) and same_crs(features.crs, epsg(4326))


def test_other_coordinates_need_their_system(read):
    text = "x,y,e2,n2\n500100,5300200,7,8\n,,,1\n"
    assert not read(text).geometries
    with pytest.raises(InputError, match=r"x and y are \(PLOTS_CRS"):
        read_shapes(read(text), "")
    found = read(text, crs="EPSG:32633")
    assert place(found) == (500100, 5300200) and found.geometries[1] is None
    assert same_crs(found.crs, epsg(32633))
    assert place(read(text, x_field="E2", y_field="n2", crs="EPSG:32633")) == (7, 8)


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("lon,lat\n500100,5300200\n", {}, "Row 1: 500100 and 5300200 are not longitude"),
        ("lon,lat\n15,47\n", {"crs": "EPSG:32633"}, "in degrees"),
        ("lon,lat\n15,47\n", {"x_field": "lat", "y_field": "lon"}, "must be the longitude"),
        ("lon,lat\n15,47\n", {"x_field": "lon"}, "both"),
        ("lon_a,lat_a,lon_b,lat_b\n1,2,3,4\n", {}, "Several columns"),
        ("a,.geo\n1,{\n", {}, "row 1: this is not a geometry"),
    ],
)
def test_doubtful_coordinates(read, text, given, message):
    with pytest.raises(InputError, match=message):
        read_shapes(read(text, **given), "")


def test_real_tables_read_as_pandas_reads_them(shared_data, log):
    for path in (shared_data / name / "plots.csv" for name in ("grisons", "juupajoki", "luce")):
        table, expected = read_features(path).table, pd.read_csv(path)
        assert list(table) == list(expected)
        for name in expected.select_dtypes("number"):
            np.testing.assert_allclose(numbers(table, name), expected[name], rtol=1e-12)
    assert not log.warnings
