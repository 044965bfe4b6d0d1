"""Tree lists that cannot be right stop the run, and unusual ones that can do not."""

import numpy as np
import pandas as pd
import pytest
from trees import chave, stand, values

from standwise.core.errors import InputError
from standwise.core.plots.tree_weights import PlotSize

TREES = stand()
NUMBERED = TREES.assign(tree_no=TREES.index % 15 + 1)
POLES = pd.DataFrame({"plot": np.arange(40) % 4, "d": np.linspace(9, 19, 40)}).eval(
    "h = 5 + 0.6 * d"
)


def with_cell(column, value, table=TREES):
    return table.assign(**{column: table[column].where(table.index != 3, value)})


def giants(count, low, high):
    d = np.linspace(low, high, count)
    return pd.DataFrame({"plot": 1, "d": d, "h": np.linspace(65, 110, count)})


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (TREES.assign(d=TREES.d * 10), {}, "DIAMETER_UNIT"),
        (POLES.assign(d=POLES.d * 10), {}, "DIAMETER_UNIT"),
        (TREES.assign(d=TREES.d / 100), {}, "median diameter"),
        (TREES.assign(d=TREES.d * np.pi), {}, "girths"),
        (POLES.assign(d=POLES.d * np.pi), {}, "girths"),
        (TREES.rename(columns={"d": "GBH_cm"}), {"diameter": "GBH_cm"}, "named like a girth"),
        (POLES.assign(h=POLES.h / 0.3048), {}, "HEIGHT_UNIT"),
        (TREES.assign(d=TREES.d / 2.54), {}, "DIAMETER_UNIT"),
        (with_cell("d", 999), {}, "999, which looks like a code, in row 4"),
        (with_cell("d", 999, TREES.assign(d=TREES.d * 10)), {"diameter_unit": "mm"}, None),
        (with_cell("h", 99), {}, "code, in row 4"),
        (with_cell("d", 350), {}, "does not fit the height in row 4"),
        (with_cell("d", 0.35), {}, "does not fit the height in row 4"),
        (TREES, {"size": PlotSize(area=40)}, "m²/ha"),
        (
            TREES.assign(m2=np.where(TREES["plot"] == 2, 30, 400)),
            {"size": PlotSize(area_field="m2")},
            "row 16",
        ),
        (
            TREES.assign(v=1000 * chave(TREES)),
            {"equation": "value", "value": "v", "value_unit": "t"},
            "VALUE_UNIT",
        ),
        (
            TREES.assign(v=chave(TREES)),
            {"equation": "value", "value": "v", "value_unit": "kg"},
            "VALUE_UNIT",
        ),
        (
            TREES.assign(v=500),
            {"equation": "value", "value": "v", "value_unit": "t", "diameter": ""},
            "no forest holds",
        ),
    ],
)
def test_impossible_sizes_stop_the_run(table, settings, message):
    if message:
        with pytest.raises(InputError, match=message):
            values(table, **settings)
    assert len(values(table, confirmed=["sizes"] * bool(message), **settings)) == 4


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.concat([TREES, TREES]), "twice.*row 61"),
        (pd.concat([TREES, TREES]).sort_values(["plot", "d"]), "twice"),
        (pd.concat([TREES, TREES]).assign(fid=range(120)), "twice"),
        (pd.concat([TREES, TREES, TREES]), "twice"),
        (pd.concat([TREES, TREES[TREES["plot"] == 2].sample(frac=1, random_state=0)]), "twice"),
        (pd.concat([NUMBERED, NUMBERED[7:8]]), "twice.*row 61 of"),
        (pd.concat([TREES.assign(year=2015), TREES.assign(year=2020, d=TREES.d + 1)]), "CENSUS"),
        (pd.concat([TREES.assign(Date="3.5.2015"), TREES.assign(Date="3.5.2020")]), "CENSUS"),
    ],
)
def test_repeated_trees_stop_the_run(table, message):
    with pytest.raises(InputError, match=message):
        values(table.reset_index(drop=True))
    assert values(table.reset_index(drop=True), confirmed=["repeats"]).n_trees.sum() == len(table)


@pytest.mark.parametrize("name", ["count", "NB_TIGE", "n_trees", "TPA_UNADJ", "stems/ha"])
def test_a_tally_is_not_taken_for_single_trees(name):
    table = TREES.assign(**{name: TREES.index % 3 + 1})
    with pytest.raises(InputError, match=f"'{name}'.*COUNT"):
        values(table)
    assert values(table, confirmed=["single_trees"]).n_trees.sum() == 60


@pytest.mark.parametrize(
    ("table", "area"),
    [
        (pd.concat([TREES, giants(1, 880, 880)], ignore_index=True), 400),
        (giants(40, 150, 500), 10_000),
        (giants(4, 200, 400), 400),
        (TREES[:1], 400),
        (TREES.iloc[[0, 0, 1]], 100),
        (with_cell("h", 2.0), 400),
        (with_cell("d", 99), 400),
        (TREES.assign(h=TREES.h / 4), 200),
        (TREES.assign(n=TREES.index % 15 + 1, n_trees=15, date=["1.5.2020", "2.5.2020"] * 30), 400),
        (NUMBERED.assign(tree_no=NUMBERED.tree_no // 2).iloc[[*range(60), 3]], 400),
    ],
    ids=[
        "sequoia",
        "redwoods",
        "grove",
        "one",
        "twins",
        "snag",
        "99cm",
        "juniper",
        "labels",
        "stems",
    ],
)
def test_unusual_lists_go_on(table, area):
    expected = chave(table).groupby(table["plot"]).sum() * 10_000 / area
    assert values(table, size=PlotSize(area=area)).agb_mg_ha.tolist() == pytest.approx(
        expected.tolist()
    )


@pytest.mark.parametrize("trees", [5, 30, 600])
def test_equal_rows_by_chance_are_no_repeats(trees):
    table = stand(30_000 // trees, trees)
    table = table.assign(d=table.d // 4 * 4).drop(columns="h")
    settings = {"equation": "power", "value_unit": "kg", "defaults": {"a": 0.1, "b": 2.4}}
    for ordered in (table, table.sort_values(["plot", "d"])):
        assert values(ordered, size=PlotSize(area=30 * trees), **settings).n_trees.sum() == 30_000


def test_real_lists_raise_no_alarm(shared_data):
    felled = pd.read_csv(shared_data / "allometry" / "chave_harvest_trees.csv")
    fields = {"diameter": "d_cm", "height": "h_m", "field": "site", "size": PlotSize(area=10_000)}
    assert values(felled, wood_density="wood_density", **fields).n_trees.sum() == 4004
