import numpy as np
import pytest
from osgeo import gdal
from rasters import write_raster
from scipy.ndimage import generic_filter, uniform_filter

from standwise.core.errors import InputError
from standwise.core.predictors.bands import read_bands
from standwise.core.predictors.predictor_set import PredictorSet
from standwise.core.predictors.radar.features import radar_predictors
from standwise.core.predictors.radar.nodes import decompose
from standwise.core.predictors.radar.speckle import despeckle


def speckled(*shape):
    return np.random.default_rng(0).gamma(4, 0.025, shape).astype(np.float32)


def features_of(tmp_path, values, names, *arguments, cell_size=None, **settings):
    grid, bands = read_bands(write_raster(tmp_path / "radar.tif", values, names))
    predictors = tuple(radar_predictors(bands, grid, *arguments, **settings))
    made = PredictorSet(grid.with_cell_size(cell_size) if cell_size else grid, predictors)
    return dict(zip(made.names, made.graph().compute(made.grid.window), strict=True))


def test_lee_equals_the_orfeo_toolbox():
    power = speckled(7, 7)
    power[3, 3] = 1
    # What Despeckle of OTB 8.1 gave for this simulated image, at radius 2 and 4 looks.
    expected = [
        [0.09104681, 0.10779426, 0.07341424],
        [0.17456926, 0.87589979, 0.11332935],
        [0.08124654, 0.19362913, 0.11149202],
    ]
    np.testing.assert_allclose(despeckle(power, 5, 4), expected, rtol=2e-7)


@pytest.mark.parametrize(("window", "looks"), [(1, 4), (3, 0), (5, 4.4), (9, 1)])
def test_filters_use_the_valid_pixels_and_ignore_the_tiling(window, looks):
    def by_definition(values):
        centre, valid = values[len(values) // 2], values[~np.isnan(values)]
        if np.isnan(centre) or len(valid) == 1:
            return centre
        mean, variance = valid.mean(), valid.var(ddof=1)
        return mean + (max(0, 1 - mean**2 / (looks * variance)) if looks else 0) * (centre - mean)

    power = speckled(12, 40)
    power[power < 0.07], power[5, 5] = np.nan, 1e6
    padded = np.pad(power, window // 2, constant_values=np.nan)
    found = despeckle(padded, window, looks)
    expected = generic_filter(power, by_definition, window, mode="constant", cval=np.nan)
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    np.testing.assert_array_equal(despeckle(padded[3:, 17:], window, looks), found[3:, 17:])


def test_formulas(tmp_path):
    values = np.reshape([0.4, 0.1, 30], (3, 1, 1))
    asked = [
        "db",
        "power",
        "difference",
        "sum",
        "ratio",
        "ratio_db",
        "normalised_difference",
        "rvi",
    ]
    found = features_of(tmp_path, values, ["Gamma0_VV", "Gamma0_VH", "angle"], asked)
    expected = {"VV_db": -3.9794, "VH_db": -10, "VV_power": 0.4, "VH_power": 0.1}
    pair = zip(asked[2:], [0.3, 0.5, 4, 6.0206, 0.6, 0.8], strict=True)
    expected |= {f"VV_VH_{feature}": value for feature, value in pair}
    assert {name: layer.item() for name, layer in found.items()} == pytest.approx(expected)


def test_quad_pol_index_is_one_for_randomly_oriented_dipoles(tmp_path):
    values = np.reshape([3 / 8, 1 / 8, 1 / 8, 3 / 8], (4, 1, 1))
    found = features_of(tmp_path, values, ["HH", "HV", "VH", "VV"], ["rvi"], radar_units="power")
    assert found["HH_VV_HV_rvi"].item() == 1


def test_units_are_recognised_and_give_one_result(tmp_path, log):
    power, names = speckled(2, 9, 9), ["HH", "HV"]
    expected = features_of(tmp_path, power, names)
    from_decibels = features_of(tmp_path, 10 * np.log10(power), names)
    from_numbers = features_of(tmp_path, np.sqrt(power * 10**8.3), names, calibration=-83)
    assert not log.warnings
    assert list(expected) == ["HH_db", "HV_db", "HH_HV_normalised_difference"]
    for found in (from_decibels, from_numbers):
        np.testing.assert_allclose(list(found.values()), list(expected.values()), atol=1e-5)


def forest_power():
    return speckled(2, 30, 30) * np.float32([1, 0.25])[:, None, None]


@pytest.mark.parametrize(
    ("names", "convert"),
    [
        (["Amplitude_VV", "Amplitude_VH"], np.sqrt),
        (["Sigma0_VV", "Sigma0_VH"], np.abs),
        (["VV", "VH"], np.abs),
        (["Intensity_VV_db", "Intensity_VH"], lambda power: 10 * np.log10(power)),
        (["Sigma0_VV_db", "Amplitude_VH"], lambda p: [10 * np.log10(p[0]), np.sqrt(p[1])]),
    ],
)
def test_names_and_values_settle_the_units(tmp_path, names, convert):
    found = features_of(tmp_path, convert(forest_power()), names, speckle_filter="none")
    expected = 10 * np.log10(forest_power())
    np.testing.assert_allclose([found["VV_db"], found["VH_db"]], expected, atol=1e-4)


@pytest.mark.parametrize("told", ["unit", "file", "user"])
def test_amplitude_below_one_is_known_from_outside_the_names(tmp_path, told):
    name = "S1A_IW_RTC30_G_gauned_VV.tif" if told == "file" else "a.tif"
    path = write_raster(tmp_path / name, np.sqrt(forest_power()[0]), ["VV"])
    if told == "unit":
        with gdal.Open(path, gdal.GA_Update) as dataset:
            dataset.GetRasterBand(1).SetUnitType("amplitude")
    grid, bands = read_bands(path)
    units = "amplitude" if told == "user" else "auto"
    made = radar_predictors(bands, grid, ["power"], speckle_filter="none", radar_units=units)
    found = PredictorSet(grid, tuple(made)).graph().compute(grid.window)[0]
    np.testing.assert_allclose(found, forest_power()[0], rtol=1e-5)


@pytest.mark.parametrize(
    ("convert", "units"),
    [
        (np.sqrt, "auto"),
        (lambda power: 10 * np.log10(power) + 83, "auto"),
        (lambda power: (power * 400).astype(np.uint8), "auto"),
        (lambda power: 10 * np.log10(power), "power"),
        (lambda power: np.sqrt(power * 10**8.3), "db"),
    ],
)
def test_units_in_doubt_are_asked_for(tmp_path, convert, units):
    with pytest.raises(InputError, match="Set RADAR_UNITS"):
        features_of(tmp_path, convert(forest_power()), ["VV", "VH"], radar_units=units)


def test_real_digital_numbers_are_amplitude(shared_data, log):
    grid, bands = read_bands(shared_data / "juupajoki" / "palsar2_hh_hv.tif")
    radar_predictors(bands, grid)
    assert log.text.count(": amplitude") == 2


def test_resampling_averages_power_not_decibels(tmp_path):
    decibels = np.tile([[-10.0, -20.0]], (2, 1))
    found = features_of(tmp_path, decibels, ["HV"], speckle_filter="none", cell_size=20)
    assert found["HV_db"].item() == pytest.approx(10 * np.log10(0.055))


def test_zero_power_is_nodata_and_darkens_no_neighbour(tmp_path):
    power = np.full((5, 5), 0.1)
    power[2, 2] = 0
    expected = np.where(power, -10, np.nan)
    np.testing.assert_allclose(features_of(tmp_path, power, ["VV"])["VV_db"], expected, rtol=1e-6)


@pytest.mark.parametrize("form", ["complex", "i and q", "matrix"])
def test_decomposition_equals_an_eigensolver(tmp_path, form):
    rng = np.random.default_rng(0)
    co, cross = rng.normal(size=(2, 9, 9)) + 1j * rng.normal(size=(2, 9, 9))
    vector = np.array([co, 0.5 * cross + (0.3 + 0.2j) * co])
    matrix = vector[:, None] * vector.conj()
    (c11, c12), (_, c22) = matrix
    values, names, labels = {
        "complex": (vector.astype(np.complex64), [], ["VV", "VH"]),
        "i and q": ([*vector.real, *vector.imag], ["i_VV", "i_VH", "q_VV", "q_VH"], []),
        "matrix": (
            [c11.real, c12.real, c12.imag, c22.real],
            ["C11", "C12_real", "C12_imag", "C22"],
            [],
        ),
    }[form]
    found = features_of(tmp_path, values, names, polarisations=labels)
    eigenvalues, vectors = np.linalg.eigh(uniform_filter(matrix, (1, 1, 5, 5))[:, :, 4, 4])
    p = eigenvalues / eigenvalues.sum()
    expected = [-p @ np.log2(p), p[1] - p[0], p @ np.degrees(np.arccos(abs(vectors[0])))]
    stem = "C11_C22" if form == "matrix" else "VV_VH"
    results = [found[f"{stem}_{name}"][4, 4] for name in ("entropy", "anisotropy", "alpha")]
    assert results == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [((3, 1, 0, 0), (0.811278, 0.5, 22.5)), ((1, 1, 0, 0), (1, 0, 45)), ((0, 2, 0, 0), (0, 1, 90))],
)
def test_decomposition_of_known_matrices(matrix, expected):
    assert decompose(*np.array(matrix, float)) == pytest.approx(expected, abs=1e-6)


def test_two_dates_keep_their_own_names(tmp_path):
    found = features_of(tmp_path, speckled(2, 3, 3), ["VV_May", "VV_June"])
    assert list(found) == ["VV_May_db", "VV_June_db"]


@pytest.mark.parametrize(
    ("names", "settings", "message"),
    [
        (["a", "b"], {"features": ["ratio"]}, "POLARISATIONS"),
        (["HH", "HV"], {"features": ["alpha"]}, "needs the phase"),
        (["a", "b"], {"polarisations": ["HH"]}, "name each band"),
        (["a", "b"], {"polarisations": ["co", "cross"]}, "such as HH,HV"),
        (["i_VV", "i_VH"], {}, "imaginary band"),
        (["HH", "HV"], {"filter_window": 4}, "odd number"),
    ],
)
def test_bad_input(tmp_path, names, settings, message):
    with pytest.raises(InputError, match=message):
        features_of(tmp_path, speckled(2, 3, 3) / 4, names, **settings)


def test_hundredths_of_decibels_are_refused(tmp_path):
    with pytest.raises(InputError, match="too low for decibels"):
        features_of(tmp_path, np.full((3, 3), -1200, np.int16), ["VV"])
