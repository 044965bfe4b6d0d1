"""Codes, copies of the response and moved columns give the right table or a stop."""

import numpy as np
import pandas as pd
import pytest
from plot_tables import planted_frame

from standwise.core.errors import InputError
from standwise.core.plots.sampled import with_predictors
from standwise.core.tables.columns import measurements
from standwise.core.tables.features import Features
from standwise.core.tables.plot_table import prepare_table

FRAME = planted_frame()


def sampled(own, predictors):
    cells, valid = pd.Series(range(len(own))), np.ones(len(own))
    return with_predictors(Features(own), predictors, cells, valid).table


@pytest.mark.parametrize("code", [-1, -9, -99, -999, "−999", -999.9, 9999])
def test_a_code_in_the_response_is_missing(code):
    frame = FRAME.assign(agb=FRAME.agb.astype(object).where(FRAME.index != 3, code))
    assert prepare_table(frame, "agb", ["x0"]).y.tolist() == FRAME.agb.drop(3).tolist()


def test_a_code_in_a_predictor_is_missing():
    frame = FRAME.assign(x0=FRAME.x0.where(FRAME.index != 3, -999))
    assert 3 not in prepare_table(frame, "agb", ["x0"]).rows


@pytest.mark.parametrize(
    "values", [[-1, 0, 2, 5, 1], [-99, -40.5, 60, 12], [-999, -705, 330], [420, 999, 1850, 640]]
)
def test_real_values_that_look_like_codes_stay(values):
    assert measurements(pd.DataFrame({"v": values}), "v", is_response=True).tolist() == values


@pytest.mark.parametrize("form", [np.log, np.sqrt, np.reciprocal, lambda agb: np.exp(agb / 30)])
def test_a_function_of_the_response_is_left_out(form):
    assert prepare_table(FRAME.assign(x1=form(FRAME.agb)), "agb", ["x0", "x1"]).names == ("x0",)


def test_a_near_copy_stops_the_run_unless_it_is_sampled_or_alone():
    frame = FRAME.assign(x1=FRAME.agb + 0.05 * FRAME.agb.std() * np.sin(np.arange(60)))
    with pytest.raises(InputError, match="almost perfectly by x1"):
        prepare_table(frame, "agb", ["x0", "x1"])
    assert prepare_table(frame, "agb", ["x1"]).names == ("x1",)
    assert prepare_table(sampled(frame[["agb"]], frame[["x0", "x1"]]), "agb").names == ("x0", "x1")


def test_a_good_predictor_of_few_plots_is_no_copy():
    random = np.random.default_rng(0)
    for count in [6, 8, 10, 12, 20] * 8:
        height = random.uniform(5, 35, count)
        agb = 9 * height * random.normal(1, 0.08, count)
        frame = pd.DataFrame({"agb": agb, "height": height, "noise": random.random(count)})
        assert prepare_table(frame, "agb", ["height", "noise"]).names == ("height", "noise")


def test_a_band_is_not_taken_for_the_response_of_its_name():
    table = sampled(FRAME[["agb"]], FRAME[["x0", "x1"]].rename(columns={"x0": "agb"}))
    with pytest.raises(InputError, match="own values are in agb_plot"):
        prepare_table(table, "agb")
    assert prepare_table(table, "agb_plot").y.tolist() == FRAME.agb.tolist()


def test_predictors_are_found_wherever_they_are_moved():
    table = sampled(FRAME[["agb", "x5"]], FRAME[["x1", "x0", "x2"]])
    random = np.random.default_rng(0)
    for _ in range(5):
        moved = prepare_table(table[random.permutation(table.columns)][10:], "agb")
        assert moved.names == ("x1", "x0", "x2")
        np.testing.assert_array_equal(moved.X, FRAME[["x1", "x0", "x2"]][10:])
    assert prepare_table(table.drop(columns="x0"), "agb").names == ("x1", "x2")
    again = sampled(table[table.columns[::-1]], FRAME[["x3"]])
    assert prepare_table(again, "agb").names == ("x1", "x0", "x2", "x3")


def test_without_a_list_position_tells_and_our_own_columns_are_no_predictors():
    table = sampled(FRAME[["agb"]], FRAME[["x0", "x1"]]).drop(columns="sw_names")
    table.insert(3, "sw_other", FRAME.x4)
    assert prepare_table(table, "agb").names == ("x0", "x1")
    assert prepare_table(table, "agb", ["sw_cell", "x1", "sw_other"]).names == ("x1",)
