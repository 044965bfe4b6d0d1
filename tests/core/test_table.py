import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plot_tables import planted_frame

from standwise.core.errors import InputError
from standwise.core.names import split_among
from standwise.core.tables.columns import labels, numbers
from standwise.core.tables.export import as_typed, escape_formulas
from standwise.core.tables.plot_table import MAX_PREDICTORS, prepare_table
from standwise.core.validation.splits import Validation


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (".", ","), ("\xa0", ","), ("'", "."), ("", ","), ("", ".")]),
)
def test_numbers_in_any_convention(cents, marks):
    values = [cent / 100 for cent in cents if cent % 100]
    cells = [f"{v:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]}) for v in values]
    assert numbers(pd.DataFrame({"v": cells}, dtype=object), " V").tolist() == values


@pytest.mark.parametrize("cell", ["", None, "NA", "#N/A", "-", "inf", "-9999", "-3.4028235e38"])
def test_missing_values(cell):
    np.testing.assert_array_equal(numbers(pd.DataFrame({"v": ["1", cell]}), "v"), [1, np.nan])


def test_the_rest_of_the_table_settles_or_unsettles_three_digits():
    def read(cell, beside):
        return numbers(pd.DataFrame({"v": ["987", cell], "other": beside}), "v")[1]

    assert read("1,238", "12,5") == read("1.238", "12.5") == 1.238
    for cell, beside in (("1,238", "12.5"), ("1.238", "12,5")):
        with pytest.raises(InputError, match=r"'v', row 2.*thousands"):
            read(cell, beside)


def test_labels():
    assert labels(pd.DataFrame({"a": [7, 7.0, " 7", "7.0", ""]}), "a") == ["7"] * 4 + [None]
    with pytest.raises(InputError, match="UTF-8"):
        labels(pd.DataFrame({"a": ["Å1".encode("cp1252").decode(errors="replace")]}), "a")


@given(st.text("=+-@ a1", min_size=1))
def test_exported_text_reads_back(text):
    assert as_typed(escape_formulas(pd.DataFrame({"a": [text]}))["a"][0]) == text


def test_names_that_hold_separators():
    names = ["a;b;c", "d, e", "f"]
    assert split_among(";".join(names).upper().split(";"), names) == ["A;B;C", "D, E", "F"]


def test_every_dropped_row_and_column_is_named(log):
    frame = planted_frame(40)
    frame = frame.assign(
        flat=1, twin=2 * frame.x0, empty=np.nan, carbon=(0.47 * frame.agb).round(1)
    )
    frame.loc[2, "agb"] = frame.loc[5, "x1"] = np.nan
    table = prepare_table(frame, "AGB", list(frame))
    assert table.names == ("x0", "x1", "x2", "x3", "x4", "x5")
    assert sorted(set(range(40)) - set(table.rows)) == [2, 5]
    for named in ("rows 3.", "(x1 at 1): rows 6.", "flat", "twin (as x0)", "empty", "agb, carbon"):
        assert named in log.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda f: f.assign(agb=3), "3 at every plot"),
        (lambda f: f.assign(x0=[987, 1.238, 650] * 20), "'x0', row 2: '1.238'"),
        (lambda f: pd.concat([f, f.sum().to_frame().T]), "Row 61 sums up"),
        (lambda f: f.head(4), "Only 4 plots"),
        (lambda f: f.assign(x0=np.nan), "x0 at 60"),
        (lambda f: f.assign(x0=f.agb), "only repeat the response"),
        (lambda f: f.assign(x0=["1", "2", "pine"] * 20), "'x0', row 3: 'pine'"),
    ],
)
def test_unusable_data(change, cause):
    with pytest.raises(InputError, match=cause):
        prepare_table(change(planted_frame()), "agb", ["x0"])


def test_too_many_predictors():
    frame = pd.DataFrame(
        columns=["agb", "sw_cell", *map(str, range(MAX_PREDICTORS + 1)), "sw_valid"]
    )
    with pytest.raises(InputError, match="5,001 predictors"):
        prepare_table(frame, "agb")


def test_plots_in_one_pixel_share_a_fold_whatever_the_letter_case():
    frame = planted_frame()
    frame.insert(1, "SW_CELL ", np.arange(60) // 3)
    table = prepare_table(frame.assign(SW_VALID=1), "agb")
    folds = Validation().design(table).folds
    assert not np.ptp(folds.reshape(len(folds), 20, 3), axis=2).any()
