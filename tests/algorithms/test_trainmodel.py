import numpy as np
import pandas as pd
import pytest
from plot_tables import planted_table
from qgis.core import QgsProcessingException
from rasters import write_raster

from standwise.core.mapping.model_file import load_model


@pytest.fixture
def inputs(tmp_path):
    table = planted_table()
    frame = pd.DataFrame(table.X, columns=["<b>x0", *table.names[1:]]).assign(agb=table.y)
    frame.to_csv(tmp_path / "plots.csv", index=False)
    return {
        "TABLE": str(tmp_path / "plots.csv"),
        "RESPONSE": "agb",
        "PREDICTORS": list(frame.columns[:-1]),
        "SELECTOR": "bic",
        "LEARNER": "linear",
        "REPEATS": 1,
        "MODEL": str(tmp_path / "model.swm"),
    }


def test_recovers_a_planted_equation_and_reports_it(run, inputs, tmp_path):
    report, plots = tmp_path / "report.html", tmp_path / "predictions.csv"
    results = run("trainmodel", **inputs, REPORT=str(report), PREDICTIONS=str(plots))
    assert results["SELECTED"] == "<b>x0;x1"
    np.testing.assert_allclose(load_model(results["MODEL"]).fitted.coefficients, [30, -20], atol=3)
    plots = pd.read_csv(plots)
    mse = ((plots["observed"] - plots["predicted"]) ** 2).mean()
    assert results["RMSE"] == pytest.approx(mse**0.5)
    assert results["R2"] == pytest.approx(1 - mse / plots["agb"].var(ddof=0))
    page = report.read_text(encoding="utf-8")
    assert all(part in page for part in ("Optimistic", "Breusch-Pagan", "&lt;b&gt;x0"))
    assert "<b>x0" not in page


@pytest.mark.parametrize(
    "scoring", [{"VALIDATION": "holdout"}, {"VALIDATION": "loo"}, {"FOLDS": 2}]
)
def test_the_residuals_for_estimating_do_not_depend_on_the_scoring(run, inputs, tmp_path, scoring):
    run("trainmodel", **inputs | {"FOLDS": 10}, PREDICTIONS=str(tmp_path / "a.csv"))
    run("trainmodel", **inputs | scoring, PREDICTIONS=str(tmp_path / "b.csv"))
    usual, other = (pd.read_csv(tmp_path / f"{name}.csv")["predicted"] for name in "ab")
    assert other.count() == 60
    np.testing.assert_allclose(other, usual)


def test_rasters_that_the_plots_were_not_sampled_from_are_refused(run, inputs, tmp_path):
    raster = write_raster(tmp_path / "other.tif", np.ones((4, 4), np.float32), ["B4"])
    with pytest.raises(QgsProcessingException, match="None of the table's predictors"):
        run("trainmodel", **inputs, RASTERS=[raster])
    assert not (tmp_path / "model.swm").exists()
