"""Each tree's amount: equations, and the wood densities that go into them."""

import numpy as np
import pandas as pd
import pytest
from trees import totals

from standwise.core.errors import InputError
from standwise.core.plots.wood_density import LEVELS

TREES = pd.DataFrame(
    {
        "plot": 1,
        "sp": ["Oak", "pine ", "oak"],
        "d": [30, 20, 10],
        "h": [25, 18, 9],
        "v": ["0,9", "0,3", "0,04"],
    }
)
SPECIES = pd.DataFrame(
    {
        "Species": ["oak", "Pine"],
        "a": [0.05, 0.1],
        "b": [2, 2.4],
        "c": [1, None],
        "wood_density": [0.6, 0.4],
        "expansion_factor": [1.4, 1.3],
    }
)
DATABASE = pd.DataFrame(
    [
        ("Fagaceae", "Quercus", "Quercus robur", 0.5),
        ("Fagaceae", "Quercus", "Quercus robur", 0.7),
        ("Fagaceae", "Quercus", "ilex", 0.8),
        ("Fagaceae", "Fagus", "Fagus sylvatica", 0.6),
        ("Pinaceae", "Pinus", None, 0.45),
        ("Pinaceae", "Pinus", "Pinus nigra", 0.5),
    ],
    columns=["family", "genus", "species", "wsg"],
)


def summed(table=TREES, **settings):
    return totals(table, **{"species": "sp", "species_table": SPECIES, "defaults": {}, **settings})


def amounts(table=TREES, **settings):
    return summed(table, **settings).trees.amounts


def test_chave_in_any_units():
    # 0.0673 × exp(0.976 × ln(0.6 × 30² × 25)), and so on
    expected = pytest.approx(0.0673e-3 * np.exp(0.976 * np.log([13500, 2880, 540])))
    assert amounts() == expected
    imperial = TREES.assign(d=TREES.d / 2.54, h=TREES.h / 0.3048)
    assert amounts(imperial, diameter_unit="in", height_unit="ft") == expected
    assert amounts(TREES.assign(d=TREES.d * np.pi), is_girth=True) == expected


@pytest.mark.parametrize(("unit", "quantity"), [("kg", "agb_mg_ha"), ("dm3", "volume_m3_ha")])
def test_power_law_by_species_gives_mass_or_volume(unit, quantity):
    found = summed(equation="power", value_unit=unit)
    assert found.quantity == quantity
    assert found.trees.amounts == pytest.approx([1.125, 0.1 * 20**2.4 / 1000, 0.045])


@pytest.mark.parametrize(
    ("settings", "kg"),
    [
        ({"equation": "power", "defaults": {"a": 0.5, "b": 2}}, [450, 200, 50]),
        ({"formula": "exp(ln(0.5) + 2 * ln(D))"}, [450, 200, 50]),
        (
            {"formula": "if(d > 15, WD * d * H, 1000 * V)", "defaults": {"wood_density": 1}},
            [750, 360, 40],
        ),
        ({"formula": "a * D^2 * pi", "species_table": SPECIES}, np.pi * np.array([45, 40, 5])),
    ],
)
def test_one_equation_for_all_trees(settings, kg):
    settings = {"equation": "formula", "value_unit": "kg", "species_table": None} | settings
    assert 1000 * amounts(**settings) == pytest.approx(kg)


def test_volume_to_biomass():
    found = summed(equation="volume_to_biomass", value="v", value_unit="m3")
    assert found.quantity == "agb_mg_ha"
    assert found.trees.amounts == pytest.approx([0.756, 0.156, 0.0336])


def test_wood_density_comes_from_the_tree_then_the_species_then_the_default(log):
    table = TREES.assign(sp=["oak", "oak", "teak"], wd=[0.5, None, None])
    found = summed(table, wood_density="wd", defaults={"wood_density": 0.7})
    assert found.trees.densities.values == pytest.approx([0.5, 0.6, 0.7])
    assert "teak" in log.text


def test_wood_density_by_species_genus_family_and_plot():
    names = ["Quercus_robur", "quercus ilex", "Quercus sp.", "Pinus mugo", "Castanea sativa", "?"]
    families = [None] * 4 + ["Fagaceae", None]
    table = pd.DataFrame(
        {"plot": [1, 1, 1, 2, 2, 2], "sp": names, "fam": families, "d": 20, "h": 18}
    )
    found = summed(table, species_table=DATABASE, family="fam")
    densities = found.trees.densities
    assert densities.values == pytest.approx([0.6, 0.8, 0.7, 0.45, 0.65, 0.55])
    levels = [LEVELS[level] for level in densities.levels]
    assert levels == ["species", "species", "genus", "genus", "family", "plot"]
    assert found.density_levels().trees.tolist() == pytest.approx([2 / 6, 2 / 6, 1 / 6, 1 / 6])


@pytest.mark.parametrize(
    ("known", "other", "level"),
    [
        (["Acer rubrum", "Pinus nigra"], "Acer sp", "genus"),
        (["red oak", "ash"], "red maple", "plot"),
    ],
)
def test_only_a_latin_name_starts_with_its_genus(known, other, level):
    found = summed(TREES.assign(sp=[*known, other]), species_table=SPECIES.assign(Species=known))
    assert LEVELS[found.trees.densities.levels[2]] == level


def test_a_real_density_table(shared_data):
    database = pd.read_csv(shared_data / "wood_density" / "gwdd2_taxon_estimates.csv")
    table = TREES.assign(
        gen=["Fagus", "Shorea", "Nova"], sp=["sylvatica", "nova", None], fam="Rosaceae"
    )
    found = summed(table, species_table=database, genus="gen", family="fam").trees.densities
    names = database.species.fillna(database.genus).fillna(database.family)
    rows = database.set_index(names).loc[["Fagus sylvatica", "Shorea", "Rosaceae"]]
    assert found.values == pytest.approx(rows.wsg.to_numpy())
    assert found.shared_errors == pytest.approx(rows.sd.to_numpy())


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({"sp": ["oak", "Tectona", "Tectona"]}, {}, "67% of the trees, such as tectona"),
        ({"sp": ["oak", "Tectona", "oak"]}, {"equation": "power", "value_unit": "kg"}, "Tectona"),
        ({"d": [30, None, 10]}, {}, "blank in row 2"),
        ({"d": [30, 20, -5]}, {}, "diameter in row 3"),
        ({"h": [250, 18, 9]}, {}, "height in row 1"),
        ({"h": [None, 18, 9]}, {}, "1 trees have no height"),
        ({"wd": 600}, {"wood_density": "wd"}, "kg/m³"),
        ({}, {"species_table": None}, "no wood density"),
        ({}, {"species_table": SPECIES.assign(Species="oak")}, "twice"),
        ({}, {"equation": "value", "value": "v"}, "Choose the unit"),
        ({}, {"equation": "volume_to_biomass", "value": "v", "value_unit": "kg"}, "volumes"),
        ({}, {"formula": "D^2"}, "set EQUATION to formula"),
        (
            {},
            {"equation": "formula", "formula": "D - 15", "value_unit": "kg"},
            "negative one, in row 3",
        ),
        ({}, {"equation": "formula", "formula": "dbh^2", "value_unit": "kg"}, "'dbh' is not D"),
    ],
)
def test_mistakes_are_named(change, settings, message):
    with pytest.raises(InputError, match=message):
        amounts(TREES.assign(**change), **settings)
