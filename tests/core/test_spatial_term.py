from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rasters import TEN_METRES, read_raster, write_raster
from scipy.ndimage import gaussian_filter
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from standwise import core as sw
from standwise.core.errors import InputError
from standwise.core.fitting import kriging
from standwise.core.fitting.kriging import krige
from standwise.core.mapping.term_on_scene import term_over
from standwise.core.raster.crs import epsg, transform_points
from standwise.core.raster.shapes import point_geometry

SIDE, PLOTS = 300, 150


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def waves(places):
    return np.sin(places[:, 0] / 900) + np.cos(places[:, 1] / 700)


def test_nodes_among_the_plots_hold_what_a_gaussian_process_predicts(monkeypatch):
    monkeypatch.setattr(kriging, "_RANGES", (2,))
    monkeypatch.setattr(kriging, "_NUGGETS", (0.5,))
    places = 500 * np.indices((12, 12)).reshape(2, -1).T + np.array([170.0, 230])
    lattice = krige(places, waves(places))
    peer = GaussianProcessRegressor(Matern(2 * lattice.spacing, nu=0.5), alpha=0.5, optimizer=None)
    peer.fit(places, waves(places) - waves(places).mean())
    nodes = lattice.nodes_in_use()
    inner = nodes[((nodes > 500) & (nodes < 5000)).all(axis=1)]
    np.testing.assert_allclose(lattice.at(inner), peer.predict(inner), atol=0.04)
    assert not lattice.at(np.array([[3000, 5730 + 5 * lattice.spacing], [-9e9, 0]])).any()


@pytest.mark.parametrize("subplots", [1, 4])
def test_noise_gives_little_or_no_term_even_if_subplots_share_it(subplots):
    fields = []
    for random in map(np.random.default_rng, range(12)):
        places = np.repeat(random.uniform(0, 9000, (80, 2)), subplots, axis=0)
        residuals = np.repeat(random.normal(size=80), subplots)
        lattice = krige(places + random.uniform(0, 40, places.shape), residuals)
        fields.append(lattice.at(random.uniform(0, 9000, (99, 2))) if lattice else np.zeros(99))
    assert rmse(fields) < 0.15
    assert np.any(fields, axis=1).mean() <= 0.5


def test_plots_on_a_line_at_one_place_or_nowhere_do_no_harm():
    line = np.column_stack([np.arange(60.0) * 300, np.zeros(60)])
    assert rmse(krige(line, waves(line) - 1).at(line) - waves(line) + 1) < 0.4
    assert krige(np.zeros((60, 2)), waves(line)) is None
    assert krige(np.full((60, 2), np.nan), waves(line)) is None


class Scene:
    """A band tells part of the truth. The rest varies smoothly, and only plots can find it."""

    def __init__(self, folder, crs=None, learner="linear"):
        random = np.random.default_rng(0)
        self.folder, self.band = folder, np.float32(random.normal(50, 10, (SIDE, SIDE)))
        hidden = gaussian_filter(random.normal(size=(SIDE, SIDE)), 30, mode="wrap")
        self.truth = 100 + 2 * self.band + 25 * hidden / hidden.std()
        self.predictors = self.seen_as(self.band, "own")
        grid, cells = self.predictors.grid, random.choice(SIDE**2, PLOTS, replace=False)
        self.cells = np.divmod(cells, SIDE)
        points = grid.to_map(np.column_stack(self.cells[::-1]) + 0.5)
        self.points = transform_points(points, grid.crs, crs or grid.crs)
        geometries = tuple(point_geometry(*xy) for xy in self.points.tolist())
        plots = sw.Features(
            pd.DataFrame({"y": self.truth[self.cells]}), geometries, crs or grid.crs
        )
        self.sampled = sw.sample_plots(plots, self.predictors)
        self.table, asked = sw.plot_inputs(self.sampled, "y", (), sw.Validation(repeats=1))
        self.plan = asked.design(self.table)
        self.held_out = sw.validate(self.table, sw.Method("all", learner, spatial=True), self.plan)
        self.training = sw.train(self.table, self.plan, self.held_out, [self.predictors])
        sw.save_model(self.training.model, folder / "model.swm")
        self.model = sw.load_model(folder / "model.swm")

    def seen_as(self, band, name, transform=TEN_METRES):
        path = write_raster(self.folder / f"{name}.tif", band, ["band"], transform=transform)
        return sw.define_predictors(sw.Inputs(rasters=[path]))

    def mapped(self, predictors):
        sw.predict_map(self.model, predictors, self.folder / "map.tif")
        return read_raster(self.folder / "map.tif")["y"]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("scene"))


@pytest.mark.parametrize(("crs", "learner"), [(None, "blend"), (epsg(4326), "linear")])
def test_the_map_has_the_term_and_the_accuracy_that_was_reported(crs, learner, tmp_path):
    scene = Scene(tmp_path, crs, learner)
    mapped = scene.mapped(scene.predictors)
    assert rmse(mapped - scene.truth) < 0.65 * 25
    assert scene.training.scores.rmse == pytest.approx(rmse(mapped - scene.truth), rel=0.2)
    plots = scene.training.predicted_plots(scene.sampled).table
    np.testing.assert_allclose(plots["sw_fitted"], mapped[scene.cells], atol=0.05)
    assert rmse(plots["predicted"] - plots["y"]) > 1.1 * rmse(plots["sw_fitted"] - plots["y"])


def test_a_cut_of_the_scene_keeps_the_term(scene):
    west, cell, _, north, *_ = TEN_METRES
    moved = west + 70 * cell, cell, 0, north - 30 * cell, 0, -cell
    part = scene.mapped(scene.seen_as(scene.band[30:, 70:], "cut", moved))
    np.testing.assert_allclose(part, scene.mapped(scene.predictors)[30:, 70:], atol=0.01)


@pytest.mark.parametrize(("factor", "shift"), [(1.02, 0), (1, 500), (1, 50_000)])
def test_another_date_or_place_loses_the_term(factor, shift, scene, log):
    band = np.float32(factor * scene.band)
    mapped = scene.mapped(scene.seen_as(band, "other", (TEN_METRES[0] + shift, *TEN_METRES[1:])))
    np.testing.assert_allclose(mapped.ravel(), scene.model.predict(band.reshape(-1, 1)), rtol=1e-5)
    assert "not the scene of the plots" in log.text
    assert replace(scene.model, spatial=None).fingerprint != scene.model.fingerprint


def test_the_term_singles_out_no_plot(scene):
    term, grid = scene.model.spatial, scene.predictors.grid
    field = term_over(term, grid, grid.window)
    bends = np.abs(field - gaussian_filter(field, 1))
    for clue in (np.abs(field), bends):
        assert np.mean(clue[scene.cells] >= np.sort(clue, axis=None)[-PLOTS]) <= 0.05
    assert not np.isin(term.origin, scene.points).any()
    assert np.isin(term.witnessed, scene.band[scene.cells]).sum() <= 0.05 * PLOTS


def test_a_term_needs_its_scene(scene):
    with pytest.raises(InputError, match="one scene"):
        sw.train(scene.table, scene.plan, scene.held_out)
    with pytest.raises(InputError, match="other predictors"):
        term = scene.model.spatial
        replace(scene.model, spatial=replace(term, witnessed=np.tile(term.witnessed, 2)))
