import numpy as np
import pytest
from rasters import TEN_METRES, features, write_raster

from standwise.core.errors import InputError
from standwise.core.estimation.estimates import estimate_area
from standwise.core.estimation.settings import AreaSettings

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
    assert greg.ci_high == pytest.approx(210 + 2.364624 * greg.se)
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
    ).table.iloc[-1]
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
