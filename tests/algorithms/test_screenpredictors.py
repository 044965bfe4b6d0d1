import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException

HOSTILE = "<b>$x$ é"


@pytest.fixture
def plots():
    random = np.random.default_rng(0)
    red, nir, noise, jitter, error = random.normal(size=(5, 200))
    columns = {
        "agb": 100 + 20 * nir - 10 * red + 5 * error,
        "red": red,
        "nir": nir,
        "DVI": nir - red,
        "RECI": nir + jitter / 5,
        "RESR": nir + jitter / 5 + 1,
        "flat": 3.0,
        HOSTILE: noise,
    }
    return pd.DataFrame(columns)


@pytest.fixture
def screen(run, tmp_path):
    def screen(plots, response="agb", **parameters):
        plots.to_csv(tmp_path / "plots.csv", index=False)
        results = run(
            "screenpredictors",
            TABLE=str(tmp_path / "plots.csv"),
            RESPONSE=response,
            PREDICTORS=list(plots.columns.drop(response)),
            OUTPUT=str(tmp_path / "screened.csv"),
            REPORT=str(tmp_path / "report.html"),
            **parameters,
        )
        rows = pd.read_csv(results["OUTPUT"], index_col="predictor")
        return results["SELECTED"], rows, (tmp_path / "report.html").read_text(encoding="utf-8")

    return screen


def test_every_dropped_predictor_is_named_with_its_cause(screen, plots):
    selected, rows, report = screen(plots)
    assert selected == "red;nir;DVI"
    assert rows["reason"].dropna().to_dict() == {
        "RECI": "correlated with nir",
        HOSTILE: "not significant",
    }
    np.testing.assert_allclose(rows["r"], plots[rows.index].corrwith(plots["agb"]))
    for sentence in "RESR (as RECI)", "constant value: flat", "DVI is an exact linear combination":
        assert sentence in report
    assert "&lt;b&gt;$x$ é" in report
    assert HOSTILE not in report


def test_a_vif_cap_breaks_an_exact_combination(screen, plots):
    selected, rows, _ = screen(plots, SCREEN_VIF=10)
    assert selected == "nir;DVI"
    expected = 1 / (1 - plots["nir"].corr(plots["DVI"]) ** 2)
    assert rows["vif_kept"].dropna().tolist() == pytest.approx([expected] * 2)


def test_keeping_nothing_is_an_error_and_writes_nothing(screen, plots, tmp_path):
    with pytest.raises(QgsProcessingException, match=r"Raise .*SCREEN_P"):
        screen(plots[["agb", HOSTILE]])
    assert [path.name for path in tmp_path.iterdir()] == ["plots.csv"]


def test_a_single_predictor(screen, plots):
    assert screen(plots[["agb", "nir"]])[0] == "nir"


def test_more_predictors_than_plots(screen):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(81, 181))).add_prefix("x")
    selected, rows, report = screen(wide.assign(agb=wide["x5"] + wide["x90"]), SCREEN_P=1e-4)
    assert selected == "x5;x90"
    assert len(rows) == 181
    assert rows["vif"].isna().all()
    assert "infinite" in report
