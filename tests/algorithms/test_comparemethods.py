import numpy as np
import pandas as pd
import pytest
from plot_tables import planted_frame
from qgis.core import QgsProcessingException
from rasters import features, write_features, write_raster

from standwise.core.errors import FitError
from standwise.core.learners.ridge import RidgeRegressor

PREDICTORS = [f"x{column}" for column in range(6)]


@pytest.fixture
def compare(run, tmp_path):
    """Runs on a frame or a layer; gives the results, with OUTPUT and REPORT read."""

    def compare(table, **parameters):
        if isinstance(table, pd.DataFrame):
            table.to_csv(tmp_path / "plots.csv", index=False)
            table = tmp_path / "plots.csv"
        defaults = {
            "TABLE": str(table),
            "RESPONSE": "agb",
            "PREDICTORS": PREDICTORS,
            "SELECTORS": ["all", "best_single", "stepwise"],
            "LEARNERS": ["linear"],
            "FOLDS": 5,
            "REPEATS": 2,
            "OUTPUT": str(tmp_path / "methods.csv"),
        }
        results = run("comparemethods", **defaults | parameters)
        return results | {"OUTPUT": pd.read_csv(results["OUTPUT"])}

    return compare


def test_the_planted_model_wins_and_every_table_is_written(compare, tmp_path):
    report, folder = tmp_path / "report.html", tmp_path / "tables"
    frame = planted_frame().assign(species=["pine", "oak"] * 30)
    results = compare(
        frame, EXTRA_METHODS="all+ridge", BY="species", REPORT=str(report), TABLES=str(folder)
    )
    rows = results["OUTPUT"]
    assert " ".join(rows.columns[:8]) == "selector learner r2 rmse rrmse mae bias n_variables"
    assert (results["BEST_SELECTOR"], results["BEST_LEARNER"]) == ("stepwise", "linear")
    assert len(rows) == 4
    assert rows["rmse"].is_monotonic_increasing
    assert rows["rmse"][0] == pytest.approx(10, abs=2)

    held_out = pd.read_csv(folder / "predictions.csv")
    residuals = (held_out["observed"] - held_out[rows["method"][0]]).groupby(held_out["repeat"])
    assert rows["greg_se"][0] == pytest.approx(np.sqrt(residuals.var().mean() / 60))
    assert rows["relative_efficiency"][0] == pytest.approx(
        frame["agb"].var() / residuals.var().mean()
    )
    assert pd.read_csv(folder / "strata.csv")["stratum"].tolist() == ["oak", "pine", "(all)"]
    assert len(pd.read_csv(folder / "pairs.csv")) == 6
    text = report.read_text(encoding="utf-8")
    assert text.index("Recommended: Stepwise regression + linear regression") < text.index(
        "Ranking"
    )
    assert "It usually chooses x0, x1." in text


def test_copies_of_a_plot_in_a_cluster_do_not_shrink_the_standard_error(compare):
    frame = planted_frame(30).assign(stand=range(30))
    options = {"SELECTORS": ["all"], "VALIDATION": "loo", "GROUP": "stand"}
    single, fourfold = (compare(f, **options)["OUTPUT"] for f in (frame, pd.concat([frame] * 4)))
    assert fourfold["greg_se"][0] == pytest.approx(single["greg_se"][0])


def test_plots_of_one_pixel_share_a_fold(compare, tmp_path):
    frame = planted_frame().assign(sw_valid=1.0)
    frame.insert(1, "sw_cell", np.arange(60) // 3)
    compare(frame, PREDICTORS=None, VALIDATION="kfold", TABLES=str(tmp_path))
    rows = pd.read_csv(tmp_path / "predictions.csv")
    assert rows.groupby(["repeat", (rows["row"] - 1) // 3])["fold"].nunique().max() == 1


def test_names_stay_text(compare, tmp_path):
    name = "=<script>$x$"
    frame = planted_frame().rename(columns={"x0": name}).assign(kind=["<i>", "@b"] * 30)
    results = compare(
        frame,
        PREDICTORS=[name, "x1", "x2"],
        PREDICTOR_GROUPS="<u> = *; weak = x?",
        STRATUM="kind",
        REPORT=str(tmp_path / "report.html"),
        TABLES=str(tmp_path),
    )
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in text
    assert not any(markup in text for markup in ("<script>", "<i>", "<u>"))
    assert pd.read_csv(tmp_path / "selection_frequency.csv")["predictor"].isin([f"'{name}"]).any()
    assert results["BEST_PREDICTORS"] == f"{name};x1;x2"


@pytest.mark.parametrize(
    "options",
    [{}, {"VALIDATION": "holdout", "REPEATS": 1}, {"SELECTORS": ["stepwise"], "P_ENTER": 1e-12}],
    ids=["left out in turn", "one hold-out", "nothing selected"],
)
def test_five_plots_give_a_report(compare, tmp_path, options):
    rows = compare(planted_frame(5), REPORT=str(tmp_path / "report.html"), **options)["OUTPUT"]
    assert rows["rmse"].notna().all()
    assert ">nan" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_failure_is_named_in_the_log_and_the_report(compare, run, tmp_path, monkeypatch):
    def fail(*arguments):
        raise FitError("No luck.")

    monkeypatch.setattr(RidgeRegressor, "_fit", fail)
    results = compare(planted_frame(), EXTRA_METHODS="all+ridge", REPORT=str(tmp_path / "r.html"))
    assert len(results["OUTPUT"]) == 3
    assert "all + ridge failed: No luck." in run.log
    assert "all + ridge failed: No luck." in (tmp_path / "r.html").read_text(encoding="utf-8")


def plots_at(path, shapes, crs=32633):
    return write_features(path / "plots.gpkg", features(shapes, crs, **planted_frame(len(shapes))))


def square(x, y, side):
    return f"POLYGON (({x} {y}, {x + side} {y}, {x + side} {y + side}, {x} {y + side}, {x} {y}))"


GRID = np.indices((8, 8), dtype=float).reshape(2, -1).T


@pytest.mark.parametrize(
    ("shapes", "crs", "verdict"),
    [
        ((15, 45) + GRID * 0.01, 4326, "5-fold cross-validation"),
        ((15, 45) + GRID * 0.0001, 4326, "are adjacent"),
        ((15, 45) + GRID * 0.01, None, "5-fold cross-validation"),
        ([square(5e5 + x, 5e6 + y, 100) for x, y in 100 * GRID], 32633, "are adjacent"),
    ],
    ids=["apart", "adjacent", "degrees with no CRS", "hectares that touch"],
)
def test_distances_are_metres(compare, run, tmp_path, shapes, crs, verdict):
    compare(plots_at(tmp_path, shapes, crs))
    assert verdict in run.log


def test_the_area_decides_whether_plots_are_clustered(compare, run, tmp_path):
    plots = plots_at(tmp_path, (500_250, 5_000_250) + 500 * GRID)
    corner = np.zeros((40, 40), np.uint8)
    corner[-4:, :4] = 1
    transform = 5e5, 1000, 0, 5.04e6, 0, -1000
    areas = {
        write_raster(tmp_path / "near.tif", corner, transform=transform, crs=32633): False,
        write_raster(tmp_path / "far.tif", 1 - corner, transform=transform, crs=32633): True,
        write_features(tmp_path / "near.gpkg", features([square(5e5, 5e6, 4e3)], 32633)): False,
        write_features(tmp_path / "far.gpkg", features([square(15, 45, 1)], 4326)): True,
    }
    for area, clustered in areas.items():
        compare(plots, AREA=str(area))
        assert ("are clustered" in run.log) == clustered
    with pytest.raises(QgsProcessingException, match="area to map is empty"):
        compare(plots, AREA=str(write_raster(tmp_path / "none.tif", 0 * corner)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"VALIDATION": "spatial"}, "geometries"),
        ({"EXTRA_METHODS": "ridge"}, "selector\\+learner"),
        ({"EXTRA_METHODS": "all+rigde"}, "no learner named"),
        ({"PREDICTORS": None}, "Choose the predictor columns"),
    ],
)
def test_bad_settings_leave_no_output(compare, tmp_path, options, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        compare(planted_frame(), **options)
    assert not (tmp_path / "methods.csv").exists()
