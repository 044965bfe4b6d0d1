import numpy as np
import pandas as pd
import pytest

from standwise.core.errors import InputError
from standwise.core.tables.columns import refuse_summary_row
from standwise.core.tables.totals import summary_rows

MEASURED = ["dbh", "height"]


def trees(sizes=(6, 1, 4, 7), seed=0, decimals=1):
    random = np.random.default_rng(seed)
    dbh = (7 + random.gamma(2, 8, sum(sizes))).round(decimals)
    height = (4 * np.sqrt(dbh) * random.uniform(0.8, 1.2, len(dbh))).round(decimals)
    plot = np.repeat(np.arange(len(sizes)) + 1, sizes)
    tree = np.concatenate([np.arange(size) + 1 for size in sizes])
    return pd.DataFrame({"plot": plot, "tree": tree, "dbh": dbh, "height": height})


def summary(rows, label, how="sum"):
    return pd.DataFrame([{"plot": label, **rows[MEASURED].agg(how).round(1), "planted": True}])


def assert_found(*parts):
    table = pd.concat(parts, ignore_index=True)
    planted = table.pop("planted").notna()
    for written in (table, table.astype(str).where(table.notna()).replace(r"\.", ",", regex=True)):
        assert summary_rows(written).tolist() == planted.tolist()


@pytest.mark.parametrize("label", ["Összesen", "รวม", None, 99])
@pytest.mark.parametrize("decimals", [0, 1, 4])
def test_a_total_below_or_above(label, decimals):
    table = trees(decimals=decimals)
    assert_found(table, summary(table, label))
    assert_found(summary(table, label), table)


@pytest.mark.parametrize("label", ["Összesen", "Plot {} total", "{}"])
@pytest.mark.parametrize("seed", range(4))
def test_subtotals_and_their_total(label, seed):
    table = trees(seed=seed)
    groups = [(rows, summary(rows, label.format(plot))) for plot, rows in table.groupby("plot")]
    parts = [part for group in groups for part in group]
    assert_found(*parts)
    assert_found(*parts, summary(table, "Mind"))


def test_means_and_other_statistics():
    table = trees()
    assert_found(table, summary(table, "Átlag", "mean"))
    assert_found(table, *(summary(table, how, how) for how in ("sum", "mean", "min", "max")))
    assert_found(table, summary(table, "Összesen").assign(height=table.height.mean().round(1)))


def test_a_mean_among_plots_with_names():
    table = trees((9, 9, 9)).astype({"plot": str}).replace({"plot": {"1": "a", "2": "b", "3": "c"}})
    assert_found(table, summary(table, "Prosjek", "mean"))


def test_an_accident_does_not_hide_the_total():
    table = trees()
    table.loc[2, MEASURED] = table.loc[:1, MEASURED].sum()
    assert_found(table, summary(table, "Ukupno"))


def test_a_total_that_only_its_sum_gives_away():
    table = pd.DataFrame({"plot": list("abcdefg"), "agb": [210.5, 98.1, 305, 151.7, 77, 240, 0]})
    table.loc[6, "agb"] = table.agb.sum()
    assert np.flatnonzero(summary_rows(table)).tolist() == [6]


def test_a_total_that_no_longer_adds_up_is_refused():
    with pytest.raises(InputError, match="Row 18 is labelled 'Summe'"):
        refuse_summary_row(pd.concat([trees()[1:], summary(trees(), "Summe")]))


def test_small_tables_have_no_totals_by_accident():
    random = np.random.default_rng(1)
    for seed in range(300):
        table = trees(random.integers(1, 5, random.integers(1, 4)), seed, seed % 2)
        table.loc[random.random(len(table)) < 0.2, "height"] = np.nan
        assert not summary_rows(table[["plot", *MEASURED]]).any(), table
    for values in (
        [10, 20, 30],
        [1, 2, 3, 4, 10],
        [0, 5.5, 5.5],
        [133.333, 200, 333.333],
        [100, 200, 300, 400, 1000],
    ):
        assert not summary_rows(pd.DataFrame({"a": values, "b": values})).any()
    genera = {
        "species": [None, "a", None, "b", "c"],
        "density": [0.4358] * 2 + [0.6859] * 2 + [0.5],
    }
    assert not summary_rows(pd.DataFrame(genera)).any()
