import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from plot_tables import planted_table
from rasters import features, read_raster, write_raster

from models import STORED, trained
from standwise.core.errors import Cancelled, InputError
from standwise.core.execution.runtime import running
from standwise.core.execution.tasks import single_threaded_blas
from standwise.core.learners.catalog import LEARNERS
from standwise.core.mapping import prediction
from standwise.core.mapping.matching import match_predictors
from standwise.core.mapping.model_file import load_model
from standwise.core.mapping.prediction import predict_map
from standwise.core.predictors.components import component_predictors
from standwise.core.predictors.graph import Graph
from standwise.core.predictors.predictor_set import PredictorSet, gather
from standwise.core.predictors.textures.texture import texture_predictors

NAMES = ["x0", "x1", "x2"]


def stored(learner="linear"):
    return load_model(STORED / "models_v1" / f"{learner}.swm")


def noise(height=300, width=40, seed=0):
    return np.random.default_rng(seed).normal(size=(3, height, width)).astype(np.float32)


def mapped(model, rasters, folder, predictor_set=None, **options):
    predictors = match_predictors(model, rasters, predictor_set)
    predict_map(model, predictors, folder / "map.tif", **options)
    return read_raster(folder / "map.tif")["agb"]


def rectangle(left, top, right, bottom):
    """From columns and rows of the tests' 10 m grid."""
    x0, x1, y0, y1 = 5e5 + 10 * left, 5e5 + 10 * right, 5e6 - 10 * top, 5e6 - 10 * bottom
    return features([f"POLYGON (({x0} {y0}, {x1} {y0}, {x1} {y1}, {x0} {y1}, {x0} {y0}))"])


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_raster_equals_the_model_on_a_table_of_the_pixels(learner, tmp_path, log):
    model, values = stored(learner), noise()
    values[0, 5, 5], values[2, 290, :3] = np.nan, np.inf
    raster = write_raster(tmp_path / "in.tif", values[::-1], ["X2", "x1", "x0"])
    extras = {name: tmp_path / f"{name}.tif" for name in ("interval", "applicability")}
    found = [mapped(model, [raster], tmp_path, **extras)]
    found += [band for path in extras.values() for band in read_raster(path).values()]

    valid = np.isfinite(values).all(axis=0)
    X = values[:, valid].T.astype(float)
    predicted, distance = model.predict(X), model.domain.dissimilarity(X)
    inside = distance <= model.domain.threshold
    expected = [predicted, *model.interval(predicted, 0.9), distance, inside]
    for layer, wanted in zip(found, expected, strict=True):
        np.testing.assert_array_equal(np.isnan(layer), ~valid)
        np.testing.assert_allclose(layer[valid], wanted, rtol=1e-4)
    assert f"{1 - inside.mean():.1%} of the map is outside" in log.text


def test_the_share_outside_is_estimated_when_it_is_not_mapped(tmp_path):
    model, values = stored(), noise(300, 200)
    values[0, :, :50] += 30
    predictors = match_predictors(model, [write_raster(tmp_path / "in.tif", values, NAMES)])
    exact = predict_map(model, predictors, tmp_path / "a.tif", applicability=tmp_path / "b.tif")
    assert 0.25 < exact.outside < 0.4
    estimate = predict_map(model, predictors, tmp_path / "c.tif").outside
    assert estimate == pytest.approx(exact.outside, abs=0.03)


def test_the_grid_is_the_finest_in_use_whatever_the_order(tmp_path):
    def raster(name, size, names):
        values = noise(600 // size, 600 // size)[: len(names)]
        return write_raster(tmp_path / name, values, names, transform=(5e5, size, 0, 5e6, 0, -size))

    rasters = [raster("a.tif", 30, ["x0"]), raster("b.tif", 20, ["x1", "x2"])]
    rasters.append(raster("unused.tif", 5, ["other"]))
    first = mapped(stored(), rasters, tmp_path)
    assert first.shape == (30, 30)
    np.testing.assert_array_equal(mapped(stored(), rasters[::-1], tmp_path), first)
    assert mapped(stored(), rasters[1:], tmp_path, gather(rasters)[0]).shape == (20, 20)


def test_missing_and_ambiguous_names_are_refused(tmp_path):
    one, two = (write_raster(tmp_path / f"{n}.tif", noise(), ["x0", n, "B4"]) for n in NAMES[1:])
    with pytest.raises(InputError, match=r"missing: x2\. These were given: x0, x1, B4"):
        match_predictors(stored(), [one])
    with pytest.raises(InputError, match="More than one predictor is named 'x0'"):
        match_predictors(stored(), [one, two])


def test_masked_tiles_are_not_computed(tmp_path, monkeypatch):
    raster = write_raster(tmp_path / "in.tif", noise(800), NAMES)
    forest = np.zeros((800, 40), np.uint8)
    forest[300:320, 10:30] = 1
    expected = np.where(forest, mapped(stored(), [raster], tmp_path), np.nan)
    compute, pixels = Graph.compute, []

    def counting(graph, window):
        pixels.append(window.size if len(graph.nodes) == 3 else 0)
        return compute(graph, window)

    monkeypatch.setattr(Graph, "compute", counting)
    for mask in write_raster(tmp_path / "mask.tif", forest), rectangle(10, 300, 30, 320):
        np.testing.assert_allclose(mapped(stored(), [raster], tmp_path, mask=mask), expected, 1e-6)
    assert sum(pixels) == 2 * forest.sum()


def test_an_extent_is_a_cut_of_the_whole_map_even_with_textures(tmp_path):
    (bands,) = gather([write_raster(tmp_path / "in.tif", noise(), NAMES)])
    textures = texture_predictors(bands.predictors[:1], bands.grid, [5], ["correlation"])
    offered = PredictorSet(bands.grid, (*bands.predictors, *textures))
    model = trained(replace(planted_table(40, 2), names=(textures[0].name, "x1"))).model
    whole = mapped(model, [], tmp_path, offered, check_scale=False)
    cut = mapped(model, [], tmp_path, offered, extent=rectangle(7, 11, 99, 290), check_scale=False)
    np.testing.assert_allclose(cut, whole[11:290, 7:], rtol=1e-6)
    with pytest.raises(InputError, match="extent lies outside"):
        mapped(model, [], tmp_path, offered, extent=rectangle(50, 0, 60, 10))


def test_another_scenes_component_is_refused_but_the_written_one_is_taken(tmp_path):
    def components(seed):
        (bands,) = gather([write_raster(tmp_path / f"{seed}.tif", noise(seed=seed), NAMES)])
        found = component_predictors(bands.predictors, bands.grid, 2)
        return PredictorSet(bands.grid, tuple(found))

    own, other = components(0), components(1)
    model = trained(replace(planted_table(40, 2), names=("PC1", "PC2")), offered=[own]).model
    own.write(tmp_path / "own.tif")
    other.write(tmp_path / "other.tif")
    np.testing.assert_array_equal(
        mapped(model, [tmp_path / "own.tif"], tmp_path), mapped(model, [], tmp_path, own)
    )
    foreign = write_raster(tmp_path / "foreign.tif", noise(), ["PC1", "PC2", "PC3"])
    for offer in ([], other), ([tmp_path / "other.tif"],), ([foreign],):
        with pytest.raises(InputError, match=r"other fitted settings.*PC1, PC2"):
            match_predictors(model, *offer)


@pytest.mark.parametrize("factor", [1e4, 255, 1e-2, 1e-4])
def test_another_scale_stops_the_run_and_leaves_no_file(factor, tmp_path):
    values = noise()
    values[1] *= factor
    raster = write_raster(tmp_path / "in.tif", values, NAMES)
    with pytest.raises(InputError, match="another scale than the training data: x1 runs"):
        mapped(stored(), [raster], tmp_path, interval=tmp_path / "interval.tif")
    assert [path.name for path in tmp_path.iterdir()] == ["in.tif"]
    assert np.isfinite(mapped(stored(), [raster], tmp_path, check_scale=False)).all()


def test_a_lake_is_not_another_scale(tmp_path):
    values = noise(600)
    values[:, :256] *= 1e-3
    assert np.isfinite(
        mapped(stored(), [write_raster(tmp_path / "in.tif", values, NAMES)], tmp_path)
    ).all()


def test_an_empty_map_is_an_error(tmp_path):
    raster = write_raster(tmp_path / "in.tif", noise() * np.nan, NAMES)
    with pytest.raises(InputError, match="No pixel has all"):
        mapped(stored(), [raster], tmp_path)


def test_cancelling_leaves_the_earlier_map(tmp_path, log):
    raster = write_raster(tmp_path / "in.tif", noise(900), NAMES)
    before = mapped(stored(), [raster], tmp_path)
    log.fractions.clear()
    log.cancelled = lambda: len(log.fractions) > 2
    with pytest.raises(Cancelled):
        mapped(stored("forest"), [raster], tmp_path)
    np.testing.assert_array_equal(read_raster(tmp_path / "map.tif")["agb"], before)


def test_threads_and_shipped_tasks_give_one_map(tmp_path, monkeypatch):
    job = stored("blend"), [write_raster(tmp_path / "in.tif", noise(900), NAMES)], tmp_path
    maps = []
    for threads in (1, 3):
        with running(threads=threads):
            maps.append(mapped(*job, mask=rectangle(3, 5, 30, 850)))

    def shipped(task, items, **_):
        return (pickle.loads(pickle.dumps(task))(item) for item in items)

    monkeypatch.setattr(prediction, "map_tasks", shipped)
    with single_threaded_blas:  # as on a worker
        np.testing.assert_array_equal(maps, [mapped(*job, mask=rectangle(3, 5, 30, 850))] * 2)


def test_mapping_imports_neither_scikit_learn_nor_pandas(tmp_path):
    script = f"""
import pathlib, sys
from standwise.core.mapping import matching, model_file, prediction
for path in pathlib.Path({str(STORED)!r}).glob("models_v1/*.swm"):
    model = model_file.load_model(path)
    prediction.predict_map(model, matching.match_predictors(model, ["in.tif"]), "map.tif",
                           interval="interval.tif", applicability="applicability.tif")
print(sorted({{"sklearn", "pandas", "qgis", "matplotlib"}} & set(sys.modules)))
"""
    write_raster(tmp_path / "in.tif", noise(10), NAMES)
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == "[]"
    assert (tmp_path / "applicability.tif").exists()


def test_a_second_value_in_a_mask_is_refused_wherever_it_lies(tmp_path):
    raster = write_raster(tmp_path / "in.tif", noise(300), NAMES)
    cover = np.ones((300, 40), np.int16)
    cover[256:] = 2
    with pytest.raises(InputError, match=r"1 \(102\.5 ha\), 2 \(17\.6 ha\)"):
        mapped(stored(), [raster], tmp_path, mask=write_raster(tmp_path / "cover.tif", cover))
