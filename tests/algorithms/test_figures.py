import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from osgeo import gdal
from plot_tables import planted_table
from qgis.core import QgsProcessingException

from standwise.core.environment.version import own_version


@pytest.fixture
def inputs(tmp_path):
    table = planted_table()
    frame = pd.DataFrame(table.X, columns=["=x0", *table.names[1:]]).assign(agb_mg_ha=table.y)
    frame.to_csv(tmp_path / "plots.csv", index=False)
    return {
        "TABLE": str(tmp_path / "plots.csv"),
        "RESPONSE": "agb_mg_ha",
        "PREDICTORS": list(frame.columns[:-1]),
        "SELECTOR": "bic",
        "LEARNER": "linear",
        "REPEATS": 1,
        "MODEL": str(tmp_path / "model.swm"),
        "FIGURES": str(tmp_path / "figures"),
    }


def test_every_table_and_figure_of_the_page_has_its_files(run, inputs, tmp_path):
    report, folder = tmp_path / "report.html", tmp_path / "figures"
    results = run("trainmodel", **inputs, REPORT=str(report), RESPONSE_LABEL="Stem mass (t/ha)")
    page = report.read_text(encoding="utf-8")
    assert len(list(folder.glob("*.csv"))) == page.count("<table") + 1
    assert len(list(folder.glob("*.svg"))) == len(list(folder.glob("*.png"))) == page.count("<img")
    listed = set(pd.read_csv(folder / "captions.csv")["File"])
    assert listed | {"captions", "references"} == {file.stem for file in folder.iterdir()}
    accuracy = pd.read_csv(folder / "table_accuracy.csv")
    assert accuracy["R²"][0] == pytest.approx(results["R2"], rel=1e-12)
    assert "'=x0" in (folder / "table_coefficients.csv").read_text(encoding="utf-8")
    drawing = (folder / "figure_observed_predicted.svg").read_text(encoding="utf-8")
    assert "Stem mass (t/ha), observed" in drawing
    points = float(drawing.partition('width="')[2].partition("pt")[0])
    assert imread(folder / "figure_observed_predicted.png").shape[1] == round(points / 72 * 300)
    assert own_version() in (folder / "references.bib").read_text(encoding="utf-8")


def test_figures_need_no_page_and_no_label(run, inputs, tmp_path):
    assert "REPORT" not in run("trainmodel", **inputs)
    drawing = (tmp_path / "figures" / "figure_residuals.svg").read_text(encoding="utf-8")
    assert "Above-ground biomass (Mg/ha)" in drawing


def test_a_table_replaces_no_input(run, inputs, tmp_path):
    table = (tmp_path / "plots.csv").rename(tmp_path / "table_accuracy.csv")
    with pytest.raises(QgsProcessingException, match="is an input"):
        run("trainmodel", **inputs | {"TABLE": str(table), "FIGURES": str(tmp_path)})
    assert [file.name for file in tmp_path.iterdir()] == [table.name]


def test_shares_come_from_the_errors_and_zones_meet_their_register(run, tmp_path):
    data = run("exampledata", SIZE=150, PLOT_COUNT=400, POINT_CLOUD=False, OUTPUT=str(tmp_path))
    source = gdal.Open(data["TRUTH"])
    truth = source.ReadAsArray()
    shrunk = gdal.GetDriverByName("GTiff").CreateCopy(str(tmp_path / "map.tif"), source)
    shrunk.WriteArray(0.4 * np.nanmean(truth) + 0.6 * truth)
    del shrunk
    run(
        "estimatearea",
        **{key: data[key] for key in ("PLOTS", "ZONES", "MASK")},
        MAP=str(tmp_path / "map.tif"),
        OBSERVED="agb_mg_ha",
        PREDICTED="",
        ZONE_FIELD="name",
        THRESHOLDS="300",
        REGISTER="register_mg",
        OUTPUT=str(tmp_path / "estimates.csv"),
        FIGURES=str(tmp_path),
    )
    (row,) = pd.read_csv(tmp_path / "table_shares_above.csv").to_dict("records")
    true = np.mean(truth[~np.isnan(truth)] > 300)
    assert row["Share of the map"] < row["95% from"] < true < row["to"]
    # The simulated register runs 15% low.
    ratios = pd.read_csv(tmp_path / "table_register.csv")["Estimate / register"]
    assert ratios.median() == pytest.approx(1 / 0.85, abs=0.12)


def test_every_report_has_figures(provider):
    for algorithm in provider.algorithms():
        names = {each.name() for each in algorithm.parameterDefinitions()}
        assert "FIGURES" in names or "REPORT" not in names, algorithm.name()
