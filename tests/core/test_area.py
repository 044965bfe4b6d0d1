from dataclasses import replace

import numpy as np
import pytest
from rasters import TEN_METRES, features, write_raster

from standwise.core.errors import InputError
from standwise.core.estimation.estimates import estimate_area
from standwise.core.estimation.settings import AreaSettings
from standwise.core.report.area import write_area_report
from standwise.core.units import guess_units

X0, Y0 = TEN_METRES[0], TEN_METRES[3]
HECTARES_A_PIXEL = 0.01 / 0.9996**2  # on UTM's central meridian


def box(left, top, right, bottom):
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    return f"POLYGON (({', '.join(f'{X0 + 10 * c} {Y0 - 10 * r}' for c, r in corners)}))"


@pytest.fixture
def scene(tmp_path):
    """100 Mg/ha on the left, 300 on the right, the last rows unmapped; the map is 10 too low."""
    values = np.tile(np.repeat([100.0, 300.0], 10), (20, 1))
    values[15:] = np.nan
    columns = np.array([1, 2, 3, 4, 5, 6, 12, 13, 3])
    rows = np.array([0, 1, 2, 3, 4, 5, 6, 7, 18])
    predicted = np.where(columns < 10, 100.0, 300.0)
    plots = features(
        zip(X0 + 10 * columns + 5, Y0 - 10 * rows - 5, strict=True),
        observed=predicted + np.array([7, 13, 8, 12, 9, 11, 4, 16, 900]),
        predicted=predicted,
        side=np.where(columns < 10, "west", "east"),
    )
    zones = features(
        [box(0, 0, 10, 9), box(0, 9, 10, 15), box(10, 0, 20, 15)], name=["west", "west", "east"]
    )
    return write_raster(tmp_path / "map.tif", values, ["agb_mg_ha"]), plots, zones


def test_a_planted_bias_is_corrected_in_the_whole_area_and_in_zones(scene, log):
    table = estimate_area(*scene, AreaSettings(zone_field="name", root_to_shoot=0.25)).table
    table = table[table.estimator != "eblup"].reset_index()
    assert table[["zone", "estimator", "n"]].to_numpy().tolist() == [
        ["all", "srs", 8],
        ["all", "greg", 8],
        ["west", "srs", 6],
        ["west", "greg", 6],
        ["east", "synthetic", 2],
    ]
    assert table["mean"].tolist() == pytest.approx([160, 210, 110, 110, 300])
    assert table.area_ha.tolist() == pytest.approx(
        np.array([2, 2, 1, 1, 1]) * 150 * HECTARES_A_PIXEL
    )
    greg = table.iloc[1]
    assert greg.se == pytest.approx(np.std([7, 13, 8, 12, 9, 11, 4, 16], ddof=1) / 8**0.5)
    assert greg.ci_low == pytest.approx(210 - 2.364624 * greg.se)
    assert greg.co2e_t_low == pytest.approx(greg.ci_low * greg.area_ha * 0.47 * 1.25 * 44 / 12)
    assert np.isnan(table.se[4])
    assert "outside the area: rows 9" in log.text


def test_strata_take_their_sizes_from_zones(scene):
    table = estimate_area(*scene, AreaSettings(zone_field="name", stratum="side")).table
    assert table["mean"][0] == pytest.approx(210)
    assert table.se[0] ** 2 == pytest.approx(0.25 * 5.6 / 6 + 0.25 * 72 / 2)
    with pytest.raises(InputError, match="Strata need their sizes"):
        estimate_area(*scene[:2], None, AreaSettings(stratum="side"))


def test_a_pixel_that_a_boundary_cuts_counts_by_its_share(scene):
    zone = estimate_area(
        *scene[:2], features([box(9.25, 10, 10.25, 12)]), mask=scene[2]
    ).table.iloc[-2]
    assert (zone.area_ha, zone["mean"]) == pytest.approx((2 * HECTARES_A_PIXEL, 150))


def test_predictions_of_another_map_are_refused(scene):
    raster, plots, _ = scene
    plots.table["predicted"] *= 1000
    with pytest.raises(InputError, match="same units"):
        estimate_area(raster, plots)


def test_the_globe_in_degrees_has_the_area_of_the_ellipsoid(tmp_path):
    degrees = (-180, 1, 0, 90, 0, -1)
    raster = write_raster(tmp_path / "map.tif", np.ones((180, 360)), transform=degrees, crs=4326)
    plots = features([(0, 0), (9, 9)], 4326, observed=[1.0, 2.0], predicted=[1.0, 1.0])
    table = estimate_area(raster, plots).table
    assert table.area_ha[0] == pytest.approx(51_006_562_172, rel=3e-4)
    assert "carbon_t" not in table


def fours(step):
    cluster, member = np.divmod(np.arange(16), 4)
    return features(
        zip(X0 + 20 + 50 * cluster, Y0 - 15 - 10 * step * member, strict=True),
        observed=np.where(cluster < 2, 100, 300) + np.arange(16.0),
        predicted=np.where(cluster < 2, 100.0, 300),
        cluster=cluster,
        plot=np.arange(16),
    )


@pytest.mark.parametrize(
    ("step", "group", "variance", "df"),
    [
        (0.2, "", 20 / 3, 3),
        (0.2, "cluster", 20 / 3, 3),
        (0.2, "plot", 17 / 12, 15),
    ],
)
def test_clusters_are_the_sampling_units_even_without_a_column(scene, step, group, variance, df):
    estimates = estimate_area(
        scene[0], fours(step), None, AreaSettings(group=group, design="probability")
    )
    assert estimates.table.se[1] ** 2 == pytest.approx(variance)
    assert estimates.table.df[1] == df
    assert any("4 clusters" in note for note in estimates.journal.warnings) == (
        df == 3 and not group
    )


def test_weights_explain_a_densely_sampled_part(scene):
    dense = X0 + np.repeat([10, 150, 80], 14) + np.tile([0, 4, 8, 12, 16, 20, 24], 6)
    north = Y0 - np.tile(np.repeat([10, 14], 7), 3) - np.repeat([0, 0, 100], 14)
    weights = np.repeat([1.0, 1.1, 1.2, 300], [14, 14, 14, 2])
    places = zip([*dense, X0 + 60, X0 + 190], [*north, Y0 - 60, Y0 - 140], strict=True)
    plots = features(places, observed=np.arange(44.0), weight=weights)
    assert estimate_area(scene[0], plots).design.clustered
    estimates = estimate_area(scene[0], plots, None, AreaSettings(weight="weight"))
    assert estimates.table.df[0] == 43


def test_plots_in_one_corner_of_the_map_are_pointed_out(scene):
    rows, columns = np.divmod(np.arange(16), 4)
    places = zip(X0 + 5 + 3 * columns, Y0 - 5 - 3 * rows, strict=True)
    estimates = estimate_area(scene[0], features(places, observed=np.arange(16.0), predicted=99.0))
    assert "do not represent the area" in estimates.doubt


def test_the_user_overrules_the_check_either_way(scene, tmp_path):
    corner = features(
        np.random.default_rng(0).uniform(0, 40, (30, 2)) * (1, -1) + (X0, Y0),
        observed=np.arange(30.0),
        plot=np.arange(30),
    )
    for plots, design, has_interval in (
        (corner, "auto", False),
        (corner, "probability", True),
        (scene[1], "other", False),
    ):
        settings = AreaSettings(design=design, group="plot" * (plots is corner))
        estimates = estimate_area(scene[0], plots, None, settings)
        rows = estimates.table.query("estimator != 'eblup'")
        limits = rows[["se", "ci_low", "ci_high", "total_high", "carbon_t_low"]]
        assert (limits.notna() == has_interval).all(axis=None)
        assert bool(estimates.doubt) != has_interval
        write_area_report(tmp_path / "report.html", estimates)
        conclusion = (
            (tmp_path / "report.html").read_text("utf-8").partition('class="conclusion"')[2]
        )
        assert conclusion.startswith("><p><b>There is no design-based") != has_interval


def test_a_gap_in_the_mask_is_estimated_from_its_plots(scene, log):
    raster, plots, _ = scene
    halves = features([box(0, 0, 10, 20), box(10, 0, 20, 20)])
    # The gap's plot and the map's mean, as one more plot, fill the gap; without it, that mean does.
    fill, residual = (1000 + 200) / 2, (80 + 1000 - 200) / 9
    for table in (
        estimate_area(raster, plots, halves, mask=halves).table,
        estimate_area(raster, plots, halves).table,
    ):
        greg = table.iloc[1]
        assert (greg.area_ha, greg.unmapped_ha) == pytest.approx(
            np.array([400, 100]) * HECTARES_A_PIXEL
        )
        assert (greg.n, greg["mean"]) == (9, pytest.approx(0.75 * 200 + 0.25 * fill + residual))
        assert table["mean"].iloc[-2] == pytest.approx(0.75 * 300 + 0.25 * fill)
    assert "no value for 1.0 of the 4.0 ha" in log.text


def test_nodata_in_the_zones_that_the_plots_avoid_is_no_forest(scene, log):
    places = np.random.default_rng(0).uniform(0, 1, (30, 2)) * (200, -150) + (X0, Y0)
    plots = features(places, observed=np.arange(30.0))
    table = estimate_area(scene[0], plots, features([box(0, 0, 20, 20)])).table
    assert table.area_ha.tolist() == pytest.approx([300 * HECTARES_A_PIXEL] * 5)
    assert "nodata in 25% of the zones" in log.text


def test_a_mask_counts_beyond_the_map_unless_it_is_far_larger_than_the_survey(scene, log):
    raster, plots, _ = scene
    beyond = estimate_area(raster, plots, mask=features([box(-10, 0, 20, 20)])).table.iloc[0]
    assert (beyond.area_ha, beyond.unmapped_ha) == pytest.approx(
        np.array([600, 300]) * HECTARES_A_PIXEL
    )
    nation = features([box(-30, -30, 50, 50)])
    assert estimate_area(raster, plots, mask=nation).table.area_ha[0] == pytest.approx(
        400 * HECTARES_A_PIXEL
    )
    assert "reach far past the rasters" in log.text
    spread = features([(X0 - 99, Y0), (X0 + 5, Y0 - 5), (X0 + 150, Y0 - 5)], observed=[1.0, 2, 3])
    assert estimate_area(raster, spread, mask=nation).table.area_ha[0] == pytest.approx(
        6400 * HECTARES_A_PIXEL
    )
    with pytest.raises(InputError, match="outside the rasters"):
        estimate_area(raster, plots, mask=features([box(30, 0, 40, 9)]))


@pytest.mark.parametrize("cell", [2.5, 10, 15])
def test_a_mask_on_any_grid_keeps_its_area_and_zones_that_tile_it_add_up(scene, tmp_path, cell):
    forest = np.random.default_rng(0).random((int(135 / cell), int(180 / cell))) < 0.8
    mask = write_raster(
        tmp_path / "m.tif", np.uint8(forest), transform=(X0 + 3, cell, 0, Y0 - 2, 0, -cell)
    )
    zones = features([box(0, 0, 7.3, 20), box(7.3, 0, 20, 20)])
    table = estimate_area(scene[0], scene[1], zones, mask=mask).table.drop_duplicates("zone")
    assert table.area_ha.iloc[0] == pytest.approx(
        forest.sum() * cell**2 / 100 * HECTARES_A_PIXEL, rel=1e-4
    )
    assert table.area_ha[1:].sum() == pytest.approx(table.area_ha.iloc[0])


def test_the_rim_of_a_map_that_was_cut_by_cell_centres_is_no_gap(tmp_path):
    values = np.pad(np.full((4, 4), 50.0), 3, constant_values=np.nan)
    plots = features([(X0 + 27, Y0 - 40), (X0 + 50, Y0 - 50)], observed=[52.0, 54.0])
    stand = features([box(2.6, 2.6, 7.4, 7.4)])
    greg = estimate_area(write_raster(tmp_path / "a.tif", values), plots, mask=stand).table.iloc[1]
    assert (greg.area_ha, greg.unmapped_ha, greg["mean"]) == pytest.approx(
        (4.8**2 * HECTARES_A_PIXEL, 0, 53)
    )


def test_totals_add_up_or_a_line_says_why_not(scene):
    by_name = AreaSettings(zone_field="name", min_plots=2)
    assert not estimate_area(*scene, replace(by_name, stratum="side")).additivity
    scene[1].table.loc[6, "observed"] += 60
    assert "from its own plots" in estimate_area(*scene, by_name).additivity
    overlapping = features([box(0, 0, 15, 15), box(5, 0, 20, 15)])
    assert "4.5 ha in all and the area has 3.0" in estimate_area(*scene[:2], overlapping).additivity


def test_a_stock_has_no_negative_limit_but_a_change_may(scene):
    places = [(X0 + 5 + 37 * n, Y0 - 5 - 53 * (n % 3)) for n in range(5)]
    for lowest, negative in ((0.0, False), (-1.5, True)):
        plots = features(places, observed=[lowest, 0, 1, 2, 400])
        assert (estimate_area(scene[0], plots).table.ci_low < 0).any() == negative


def test_one_row_of_each_zone_is_recommended_and_it_is_the_plots_own_if_the_map_adds_nothing(scene):
    for observed, expected in ((scene[1].table.observed, "greg"), (np.arange(9.0), "srs")):
        plots = replace(scene[1], table=scene[1].table.assign(observed=observed))
        table = estimate_area(scene[0], plots, scene[2], AreaSettings(zone_field="name")).table
        assert table.query("recommended and zone == 'all'").estimator.tolist() == [expected]
        assert table[table.recommended].zone.tolist() == ["all", "west", "east"]


@pytest.mark.parametrize(
    ("name", "units"),
    [
        *(
            ("agb_mg_ha", "Mg/ha"),
            ("Biomass (t/ha)", "Mg/ha"),
            ("AGB_tha", "Mg/ha"),
            ("agbd", "Mg/ha"),
        ),
        *(("agb_kg_ha", "kg/ha"), ("vol_m3_ha", "m3/ha"), ("G_m2_ha", "m2/ha")),
        *(("agb", "other"), ("total_agb_t", "other"), ("agb_c_ha", "other"), ("stems_ha", "other")),
    ],
)
def test_units_are_known_only_from_a_name_that_says_per_hectare(name, units):
    assert guess_units(name, 200) == units
