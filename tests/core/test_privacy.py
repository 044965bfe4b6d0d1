"""Someone who has the model and the public image must not find the plots."""

import zipfile

import numpy as np
import pytest
from plot_tables import planted_table
from scipy.spatial import KDTree

from models import trained
from standwise.core.execution.runtime import current_journal, journalled
from standwise.core.fitting.centres import group_centres
from standwise.core.learners.fitted.cone import ConeFit
from standwise.core.mapping.model_file import save_model
from standwise.core.tables.plot_table import PlotTable
from standwise.core.workflows.example import simulate_landscape

PLOTS = 101  # odd, so that medians and quartiles are plots' own values


@pytest.fixture(scope="module")
def scene():
    """Its pixels, of which the first are the plots, and their model."""
    landscape = simulate_landscape(120)
    forest = ~np.isnan(landscape.biomass)
    order = np.random.default_rng(0).permutation(forest.sum())
    bands = landscape.rasters["image"]
    pixels = np.column_stack([band[forest][order] for band in bands.values()]).astype(float)
    y = landscape.biomass[forest][order][:PLOTS].astype(float)
    table = PlotTable(pixels[:PLOTS], y, tuple(bands), "agb", np.arange(PLOTS))
    return pixels, trained(table, learner="blend").model


def test_the_least_dissimilar_pixels_are_not_the_plots(scene):
    pixels, model = scene
    lowest = np.argsort(model.domain.dissimilarity(pixels))[:PLOTS]
    assert np.mean(lowest < PLOTS) <= 0.05


def test_the_pixels_nearest_to_the_kernels_centres_are_not_the_plots(scene):
    pixels, model = scene
    (kernel,) = (m.model for m in model.fitted.members if isinstance(m.model, ConeFit))
    nearest = KDTree(kernel.cone.rays(pixels)[0]).query(kernel.support)[1]
    assert np.sum(nearest < PLOTS) <= 0.05 * PLOTS


def test_no_number_in_the_file_is_a_plots_value(scene, tmp_path):
    pixels, model = scene
    save_model(model, tmp_path / "model.swm")
    with zipfile.ZipFile(tmp_path / "model.swm") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    for value in pixels[:PLOTS].ravel().tolist():
        assert repr(value).encode() not in content
        assert np.float64(value).tobytes() not in content
        assert np.float32(value).tobytes() not in content
    for variable, values in zip(model.variables, pixels[:PLOTS].T, strict=True):
        assert 0 <= values.min() - variable.lowest < 0.05 * np.ptp(values)
        assert 0 <= variable.highest - values.max() < 0.05 * np.ptp(values)


@pytest.mark.parametrize("count", [1, 4, 9, 10, 23, 64, 333])
def test_a_centre_is_the_mean_of_five_or_more_different_plots(count):
    centres = group_centres(np.tile(np.eye(count), (6, 1)), most=20)
    members = centres > 0
    assert len(centres) == np.clip(count // 5, 1, 20)
    assert members.sum(axis=1).min() >= min(count, 5)
    assert (members.sum(axis=0) == 1).all()


@pytest.mark.parametrize("learner", ["knn", "svr", "blend", "forest", "linear"])
def test_a_model_that_needs_the_plots_says_so_when_saved(learner, tmp_path):
    model = trained(planted_table(40, 3), learner=learner).model

    @journalled
    def save():
        save_model(model, tmp_path / "model.swm")
        return current_journal()

    assert any("find the plots" in text for text in save().warnings) == (learner in ("knn", "svr"))
