"""Each study's chain, at a reduced size, writes every file that docs/recipes.md promises."""

import re

import numpy as np
import pandas as pd
import pytest
from commands import ROOT
from matplotlib.image import imread
from osgeo import gdal

from standwise.core.report import figures

SECTIONS = (ROOT / "docs/recipes.md").read_text(encoding="utf-8").split("\n## ")
GENETIC = {"GA_POPULATION": 6, "GA_GENERATIONS": 2}
# The example's layers that each takes, and its reduced settings.
STUDIES = {
    "linear": (
        ["IMAGE", "DEM"],
        {"WINDOWS": "3", "REPEATS": 1, "SUN_ZENITH": 35, "SUN_AZIMUTH": 150},
    ),
    "lidar": (
        ["CLOUD"],
        {
            **GENETIC,
            "REPEATS": 4,
            "TREES": 20,
            "KEEP_TOP": 2,
            "METRICS": "zq30;zq90;zmax;pzabove2;zd5",
        },
    ),
    "stepwise_forest": (["IMAGE", "DEM"], {"WINDOWS": "3", "TREES": 8, "BY": "species"}),
    "pca_texture": (
        ["IMAGE", "DEM", "RADAR", "ZONES"],
        {"TREES": 8, "REGISTER": "register_mg", "TEXTURE_OF": "PC1,NDVI,B5"},
    ),
    "learners": (["IMAGE", "DEM"], {**GENETIC, "GA_RUNS": 2, "VALIDATION": "kfold"}),
}


def promised(heading):
    (section,) = (each for each in SECTIONS if heading in each.partition("\n")[0])
    return re.findall(r"`(\w+/(?:table|figure)_\w+)`", section)


def run_study(run, provider, folder, name, **parameters):
    chain = provider.algorithm(f"chain_study_{name}")
    required = (p for p in chain.destinationParameterDefinitions() if "report" not in p.name())
    outputs = {p.name(): str(folder / f"{p.name()}.{p.defaultFileExtension()}") for p in required}
    outputs["estimates"] = str(folder / "estimates.csv")
    return run(chain.name(), RESPONSE="agb_mg_ha", FOLDS=3, **outputs, **parameters)


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_writes_what_its_recipe_promises(name, run, provider, tmp_path, monkeypatch):
    for dots in ("_PRINT_DPI", "_SCREEN_DPI"):
        monkeypatch.setattr(figures, dots, 40)
    layers, settings = STUDIES[name]
    data = run(
        "exampledata",
        SIZE=100,
        PLOT_COUNT=60,
        POINT_CLOUD=name == "lidar",
        OUTPUT=str(tmp_path / "data"),
    )
    given = {key: data[key] for key in ("PLOTS", "MASK", *layers)}
    folder = tmp_path / "figures"
    run_study(
        run,
        provider,
        tmp_path,
        name,
        **given,
        **settings,
        FIGURES=str(folder),
        RESPONSE_LABEL="Mass (t/ha)",
    )
    files = promised("In every study") + promised(f"`study_{name}`")
    assert len(files) > 15
    for file in files:
        if "/table_" in file:
            table = pd.read_csv(folder / f"{file}.csv")
            assert len(table) and not table.select_dtypes("number").empty, file
            assert table.notna().any().all() or file == "estimate/table_estimates", file
        else:
            assert imread(folder / f"{file}.png")[..., :3].std() > 0.03, file
            assert "agb_mg_ha" not in (folder / f"{file}.svg").read_text(encoding="utf-8"), file
    used = pd.read_csv(folder / "comparison/table_inputs_and_settings.csv", index_col=0)["Value"]
    # The paper's setting holds unless it is changed.
    assert used["Validation (VALIDATION)"] == settings.get(
        "VALIDATION", "holdout" if name == "lidar" else "auto"
    )
    if name == "linear":
        (corrected,) = tmp_path.glob("predictor_set_rasters/**/*.tif")
        before, after = (gdal.Open(str(file)).ReadAsArray() for file in (data["IMAGE"], corrected))
        assert 1e-4 < np.nanmean(np.abs(after - before)) < 0.05
    estimate = pd.read_csv(tmp_path / "estimates.csv").query("recommended").iloc[0]
    truth = np.nanmean(gdal.Open(data["TRUTH"]).ReadAsArray())
    assert abs(estimate["mean"] - truth) < 3 * estimate["se"]
