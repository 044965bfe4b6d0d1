"""Estimated heights, and the errors of plot values."""

import numpy as np
import pandas as pd
import pytest
from trees import chave, coverage, stand, totals, values

from standwise.core.plots.allometry import chave2014
from standwise.core.plots.height_curves import fit_heights
from standwise.core.plots.tree_list import TreeList
from standwise.core.tables.features import Features
from standwise.core.tables.shared_errors import shared_columns

D = np.linspace(8, 60, 40)
CURVES = {
    "log1": 3 * D**0.6,
    "log2": np.exp(0.2 + 1.3 * np.log(D) - 0.12 * np.log(D) ** 2),
    "michaelis": 45 * D / (25 + D),
    "weibull": 35 * (1 - np.exp(-((D / 22) ** 1.4))),
    "naslund": 1.3 + D**2 / (1.5 + 0.17 * D) ** 2,
    "schumacher": 1.3 + 35 * np.exp(-12 / D),
}


def loadings(table, response="agb_mg_ha"):
    return table[list(shared_columns(table, response).values())].to_numpy()


@pytest.mark.parametrize("name", CURVES)
def test_a_planted_curve_is_found(name):
    trees = pd.DataFrame({"plot": np.arange(40) % 4, "d": D, "h": CURVES[name]})
    found = totals(trees.assign(h=trees.h.where(trees.index % 3 == 0))).trees
    assert found.height_fit.curve.name == name
    assert found.heights == pytest.approx(CURVES[name], rel=1e-4)


def test_heights_from_a_separate_table():
    trees = pd.DataFrame({"plot": np.arange(40) % 4, "d": D})
    sample = TreeList(trees, "d").sample_in(pd.DataFrame({"DBH": D, "Height": CURVES["log1"]}))
    assert totals(trees, height_sample=sample).trees.heights == pytest.approx(CURVES["log1"])


def test_a_plot_of_taller_trees_gets_taller_estimates():
    trees = stand(20, 30, plot_sd=0.15)
    true = 25 * chave(trees).groupby(trees["plot"]).sum().to_numpy()
    found = values(trees.assign(h=trees.h.where(trees.index % 5 == 0))).agb_mg_ha
    assert np.std(found / true) < 0.06


def test_large_tropical_trees_keep_their_height(shared_data):
    felled = pd.read_csv(shared_data / "allometry" / "chave_harvest_trees.csv")
    (d, h, _), (rest, true, wd) = (
        felled[["d_cm", "h_m", "wood_density"]][start::2].to_numpy().T for start in (0, 1)
    )
    ours = fit_heights((d, h, np.zeros(len(d), int)), (rest, np.zeros(len(rest), int))).heights
    assert ours[rest > 70].mean() == pytest.approx(true[rest > 70].mean(), abs=1.5)
    assert chave2014(rest, ours, wd).sum() == pytest.approx(
        chave2014(rest, true, wd).sum(), rel=0.03
    )


@pytest.mark.parametrize(("source", "draws"), [("allometry", 12), ("density", 12), ("height", 6)])
def test_intervals_cover_the_truth(source, draws):
    """Few draws; `benchmarks.checks.trees` makes many."""
    of_plots, of_mean = coverage(source, draws)
    assert 0.88 <= of_plots <= 0.99
    assert of_mean >= 0.8


def test_the_shared_error_of_chave_is_that_of_its_regression(shared_data):
    felled = pd.read_csv(shared_data / "allometry" / "chave_harvest_trees.csv")
    size = np.log(felled.wood_density * felled.d_cm**2 * felled.h_m)
    covariance = np.polyfit(size, np.log(felled.agb_kg), 1, cov=True)[1]
    table = values(pd.DataFrame({"plot": [1, 2], "d": [10, 90], "h": [10, 40]}))
    at = np.column_stack([np.log([500, 162_000]), [1, 1]])
    shares = loadings(table) / table[["agb_mg_ha"]].to_numpy()
    np.testing.assert_allclose(shares @ shares.T, at @ covariance @ at.T, rtol=0.15)


def test_the_shared_error_of_heights_is_their_spread_over_samples():
    trees, rng = stand(40, 30), np.random.default_rng(0)
    means, stated = [], []
    for _ in range(8):
        table = values(trees.assign(h=trees.h.where(rng.random(1200) < 0.05)))
        means.append(table.agb_mg_ha.mean())
        stated.append(np.linalg.norm(loadings(table)[:, 2:].mean(axis=0)))
    assert np.mean(stated) == pytest.approx(np.std(means, ddof=1), rel=0.5)


def test_many_taxa_keep_the_error_of_each_census_and_of_the_change():
    rng = np.random.default_rng(0)
    trees = stand(30, 40).assign(sp=rng.integers(0, 200, 1200), year=np.arange(1200) % 2, v=0.5)
    species = pd.DataFrame({"species": range(200), "wood_density": 0.5, "sd": rng.random(200) / 9})
    settings = {"equation": "volume_to_biomass", "value": "v", "value_unit": "m3"}
    settings |= {"defaults": {"expansion_factor": 1}, "species_table": species}
    table = values(trees, species="sp", census="year", **settings)
    ours = np.array([loadings(table, f"agb_mg_ha_{year}").mean(axis=0) for year in (0, 1)])
    exact = (pd.crosstab(trees.year, trees.sp) * species.sd).fillna(0).to_numpy() * 12.5 / 30
    assert ours.shape == (2, 8)
    np.testing.assert_allclose(ours @ ours.T, exact @ exact.T)


def test_an_earlier_outputs_errors_do_not_stay():
    trees = stand().assign(t=lambda trees: chave(trees))
    earlier = Features(values(trees))
    table = values(trees, features=earlier, equation="value", value="t", value_unit="t")
    assert not [name for name in table if name.startswith(("se_", "sw_"))]
