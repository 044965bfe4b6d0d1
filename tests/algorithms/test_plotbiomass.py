import numpy as np
import pandas as pd
import pytest
from rasters import features, write_features
from trees import chave, stand

from standwise.core.raster.shapes import read_features


def test_csv_with_decimal_commas_and_a_species_table(run, tmp_path):
    trees, species, out = (tmp_path / name for name in ("trees.csv", "species.csv", "out.csv"))
    trees.write_text("plot;art;bhd;h\n1;Föhre;20,0;15\n1;Eiche;30,0;20\n2;;;\n", "utf-8")
    species.write_text("species,a,b,c\nFöhre,0.04,2,1\nEiche,0.05,2,1\n", "utf-8")
    run(
        "plotbiomass",
        TREES=str(trees),
        PLOT_FIELD="plot",
        EQUATION="power",
        DIAMETER="bhd",
        HEIGHT="h",
        SPECIES="art",
        SPECIES_TABLE=str(species),
        VALUE_UNIT="dm3",
        PLOT_AREA=500,
        OUTPUT=str(out),
    )
    assert pd.read_csv(out).volume_m3_ha.tolist() == pytest.approx([(0.24 + 0.9) * 20, 0])


def test_a_real_census_gives_its_plot_values(run, tmp_path, shared_data):
    census = pd.read_csv(shared_data / "traunstein" / "trees.csv")
    stems = features(census[["X", "Y"]].to_numpy().tolist(), AGB=census.AGB)
    plots = shared_data / "traunstein" / "plots_25m.gpkg"
    out = run(
        "plotbiomass",
        TREES=write_features(tmp_path / "trees.gpkg", stems),
        PLOTS=str(plots),
        EQUATION="value",
        VALUE="AGB",
        VALUE_UNIT="t",
        OUTPUT=str(tmp_path / "out.gpkg"),
    )
    ours, theirs = (read_features(path).table.agb_mg_ha for path in (out["OUTPUT"], plots))
    # The list rounds each tree to 10 g.
    assert ours.tolist() == pytest.approx(theirs.tolist(), abs=0.002)


@pytest.fixture
def summed(run, tmp_path):
    """Tables among the parameters are saved as CSV files. Gives the output's table."""

    def summed(**given):
        for name, table in given.items():
            if isinstance(table, pd.DataFrame):
                given[name] = str(tmp_path / f"{name}.csv")
                table.to_csv(given[name], index=False)
        usual = {"PLOT_FIELD": "plot", "DIAMETER": "d", "OUTPUT": str(tmp_path / "out.gpkg")}
        return read_features(run("plotbiomass", **usual | given)["OUTPUT"]).table

    return summed


@pytest.mark.parametrize(
    ("status", "value", "unit", "result", "factor"),
    [
        (1, "DRYBIO_AG", "lb", "agb_mg_ha", 0.00112085),
        (2, "VOLCFNET", "ft3", "volume_m3_ha", 0.0699725),
    ],
)
def test_a_national_list_gives_a_few_plots(
    summed, shared_data, status, value, unit, result, factor
):
    folder = shared_data / "bighorn"
    table = summed(
        TREES=str(folder / "WYtree.csv"),
        PLOTS=str(folder / "plots.gpkg"),
        **{"PLOT_FIELD": "PLT_CN", "PLOT_ID": "CN", "COUNT": "TPA_UNADJ"},
        **{"DIAMETER": "DIA", "DIAMETER_UNIT": "in", "HEIGHT": "HT", "HEIGHT_UNIT": "ft"},
        **{"EQUATION": "value", "VALUE": value, "VALUE_UNIT": unit, "BLANK_IS_ZERO": True},
        **{"STATUS": "STATUSCD", "KEEP_STATUS": str(status)},
    )
    trees = pd.read_csv(folder / "WYtree.csv", dtype={"PLT_CN": str}).query(f"STATUSCD == {status}")
    per_acre = (trees[value] * trees.TPA_UNADJ).groupby(trees.PLT_CN).sum()
    assert len(table) == 56
    np.testing.assert_allclose(table[result], per_acre.reindex(table.CN).fillna(0) * factor, 1e-5)


def test_the_equations_settings_arrive(summed, tmp_path):
    trees = stand().assign(gen="Quercus", fam="Fagaceae", year=2020, w=25)
    trees.loc[:9, "gen"] = "Nova"
    species = pd.DataFrame({"family": "Fagaceae", "genus": ["Quercus", None], "wd": [0.6, 0.4]})
    table = summed(
        TREES=trees.drop(columns="h").assign(d=trees.d * np.pi),
        **{"GIRTH": True, "CENSUS": "year", "COUNT": "w", "COUNT_UNIT": "per_ha"},
        **{"SPECIES_TABLE": species, "GENUS": "gen", "FAMILY": "fam", "WOOD_DENSITY_SD": 0.06},
        **{"EQUATION": "formula", "FORMULA": "WD * D^2 * H / 20", "VALUE_UNIT": "kg"},
        HEIGHTS=pd.DataFrame({"a": trees.d * np.pi, "b": 4 * trees.d**0.5}),
        **{"HEIGHTS_DIAMETER": "a", "HEIGHTS_HEIGHT": "b", "HEIGHT_MODEL": "log2"},
        **{"TREE_ERROR": 20, "EQUATION_ERROR": 5, "REPORT": str(tmp_path / "report.html")},
    )
    each = np.where(trees.index < 10, 0.4, 0.6) * trees.d**2.5 / 200
    total, squares = ((each**power).groupby(trees["plot"]).sum() for power in (1, 2))
    np.testing.assert_allclose(table.agb_mg_ha_2020, total, 1e-4)
    np.testing.assert_allclose(table.sw_shared_1_agb_mg_ha_2020, 0.05 * total, 1e-4)
    allometric = np.sqrt(0.2**2 * squares + (0.05 * total) ** 2)
    np.testing.assert_allclose(table.se_allometry_agb_mg_ha_2020, allometric, 1e-4)
    assert table.se_density_agb_mg_ha_2020[3] == pytest.approx(0.1 * total[4], 1e-4)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert all(text in report for text in ("curve log2", "83.3%", f"of {total.mean():.0f} Mg/ha"))


def test_the_plots_settings_arrive(summed):
    trees = pd.DataFrame({"plot": 1, "tag": [1, 1, 2], "d": [30, 30, 40], "d2": [None, None, 30]})
    table = summed(
        TREES=trees,
        PLOTS=pd.DataFrame({"plot": [1, 2, 3], "seen": [1, 1, 0]}),
        **{"MEASURED": "seen", "PLOT_AREA": 0.1, "AREA_UNIT": "ha", "CONFIRMED": ["repeats"]},
        **{"TREE_ID": "tag", "MORE_DIAMETERS": ["d2"], "HEIGHT": "", "VALUE_UNIT": "kg"},
        **{"EQUATION": "power", "POWER_A": 0.5, "POWER_B": 2},
    )
    np.testing.assert_allclose(table.agb_mg_ha, [21.5, 0, np.nan])
    assert table.loc[0, ["stems_ha", "trees_ha"]].tolist() == [40, 20]


def test_subplots_from_a_table_of_corners(summed):
    trees = stand(1, 20).assign(u=np.arange(20) * 2, v=5)
    # About 40 by 20 m, at the equator.
    corners = pd.DataFrame({"site": 1, "a": [0, 40, 40, 0], "b": [0, 0, 20, 20]})
    table = summed(
        TREES=trees,
        CORNERS=corners.assign(longitude=9 + corners.a * 9e-6, latitude=corners.b * 9e-6),
        **{"CORNER_PLOT": "site", "CORNER_X": "a", "CORNER_Y": "b", "SUBPLOT_SIZE": 20},
        **{"TREE_X": "u", "TREE_Y": "v", "HEIGHT": "h", "WOOD_DENSITY": 0.5},
    )
    np.testing.assert_allclose(table.agb_mg_ha, 25 * chave(trees).groupby(trees.u // 20).sum())
