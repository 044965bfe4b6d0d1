import numpy as np
import pytest
from rasters import write_raster
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from standwise.core.errors import InputError
from standwise.core.execution.runtime import running
from standwise.core.predictors.bands import read_bands
from standwise.core.predictors.components import component_predictors, fit_components
from standwise.core.predictors.predictor_set import PredictorSet, load_predictors
from standwise.core.predictors.radar.features import radar_predictors
from standwise.core.predictors.textures.texture import texture_predictors
from standwise.core.raster.grid import Window


def correlated(shape=(300, 50), offset=0.0):
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(4, *shape)) * np.reshape([8, 4, 2, 1], (4, 1, 1))
    factors[0] += np.linspace(0, 9, shape[0])[:, None]
    return (np.tensordot(rng.normal(size=(4, 4)), factors, 1) + offset).astype(np.float32)


def fit_to(tmp_path, values, *arguments, **settings):
    grid, bands = read_bands(write_raster(tmp_path / "image.tif", values))
    fit = fit_components(bands, grid, *arguments, **settings)
    return fit, PredictorSet(grid, tuple(fit.predictors)).graph()


@pytest.mark.parametrize(("standardise", "offset"), [(False, 0), (False, 1e5), (True, 50)])
def test_equals_scikit_learn(tmp_path, standardise, offset):
    values = correlated(offset=offset)
    values[1, 10:20] = np.nan
    fit, graph = fit_to(tmp_path, values, 4, standardise)
    valid = ~np.isnan(values[1])
    pixels = values[:, valid].T.astype(float)
    if standardise:
        pixels = StandardScaler().fit_transform(pixels) * np.sqrt(1 - 1 / len(pixels))
    peer = PCA(svd_solver="full").fit(pixels)
    np.testing.assert_allclose(fit.variances, peer.explained_variance_, rtol=1e-9)
    np.testing.assert_allclose(fit.loadings, peer.components_, atol=1e-9)
    scores = graph.stack(graph.grid.window)
    np.testing.assert_allclose(scores[:, valid].T, peer.transform(pixels), atol=1e-5 + offset / 1e8)
    assert np.isnan(scores[:, ~valid]).all()
    np.testing.assert_allclose(
        fit.correlations, np.corrcoef(scores[:, valid], pixels.T)[:4, 4:], atol=1e-6
    )
    np.testing.assert_array_equal(graph.stack(Window(7, 3, 2, 5)), scores[:, 7:9, 3:8])


@pytest.mark.parametrize("share", [0.3, 0.9, 0.99, 0.9999999])
def test_share_of_the_variance(tmp_path, share):
    values = correlated()
    peer = PCA(share, svd_solver="full").fit(values.reshape(4, -1).T.astype(float))
    assert len(fit_to(tmp_path, values, share)[0].predictors) == peer.n_components_


def test_fit_inside_a_mask(tmp_path):
    values = correlated()
    chosen = np.indices(values.shape[1:])[0] < 100
    fit, _ = fit_to(tmp_path, values, 2, inside=lambda w: chosen[w.within(Window(0, 0, 300, 50))])
    np.testing.assert_allclose(fit.moments.covariance, np.cov(values[:, chosen]))


def test_threads_and_sampling_a_small_scene_give_one_recipe(tmp_path):
    recipes = set()
    for threads, sampled in [(1, False), (3, False), (2, True)]:
        with running(threads=threads):
            recipes.add(fit_to(tmp_path, correlated(), 2, sampled=sampled)[1].nodes[1].recipe)
    assert len(recipes) == 1


@pytest.mark.parametrize("standardise", [False, True])
def test_constant_band_gets_no_weight(tmp_path, standardise):
    values = correlated()
    values[2] = 0.1
    fit, _ = fit_to(tmp_path, values, 3, standardise)
    np.testing.assert_allclose([fit.loadings[:3, 2], fit.correlations[:3, 2]], 0, atol=1e-12)


def test_unlike_units_are_warned_of(tmp_path, log):
    fit_to(tmp_path, correlated() * np.reshape([1, 1e4, 1, 1], (4, 1, 1)), 2)
    assert "image_2 varies" in log.warnings[0]


@pytest.mark.parametrize(
    ("change", "components", "message"),
    [
        (lambda v: v, 5, "from 1 to 4"),
        (lambda v: v, 1.5, "whole number"),
        (lambda v: v[:1], 1, "this has 1"),
        (lambda v: v * 0 + 3, 1, "constant"),
        (lambda v: v * np.reshape([1, 1, np.nan, 1], (4, 1, 1)), 1, "image_3: nodata everywhere"),
        (lambda v: v * np.nan, 1, "Too few pixels"),
    ],
)
def test_bad_input(tmp_path, change, components, message):
    with pytest.raises(InputError, match=message):
        fit_to(tmp_path, change(correlated()), components)


def test_texture_of_a_component_of_filtered_radar_equals_the_steps_through_files(tmp_path):
    power = np.random.default_rng(0).gamma(4, 0.02, (2, 40, 50)).astype(np.float32)
    grid, chained = read_bands(write_raster(tmp_path / "radar.tif", power, ["HH", "HV"]))
    stepped = chained
    steps = [
        lambda bands: radar_predictors(bands, grid, ["db"], mean_window=3),
        lambda bands: component_predictors(bands, grid, 1),
        lambda bands: texture_predictors(bands, grid, [5], ["entropy"]),
    ]
    for number, step in enumerate(steps):
        chained = step(chained)
        PredictorSet(grid, tuple(step(stepped))).write(tmp_path / f"{number}.tif")
        stepped = read_bands(tmp_path / f"{number}.tif")[1]
    PredictorSet(grid, tuple(chained)).save(tmp_path / "set.json")
    stored, written = load_predictors(tmp_path / "set.json"), PredictorSet(grid, tuple(stepped))
    assert stored.names == ["PC1_w5_entropy"]
    assert stored.predictors[0].node.recipe == stepped[0].node.recipe
    np.testing.assert_array_equal(*(s.graph().stack(grid.window) for s in (stored, written)))
