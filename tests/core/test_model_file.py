import json
import zipfile

import numpy as np
import pytest
from fuzzing import pack, unpack
from hypothesis import given
from hypothesis import strategies as st
from plot_tables import planted_table

from models import STORED, answers, trained
from standwise.core.errors import InputError
from standwise.core.learners.catalog import LEARNERS
from standwise.core.learners.fitted.base import Fitted
from standwise.core.mapping.model_file import load_model, save_model

VERSION_1 = STORED / "models_v1"
FOREST = VERSION_1 / "forest.swm"


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_saved_model_predicts_what_the_fitted_one_did(learner, tmp_path):
    training = trained(selector="lasso", learner=learner)
    save_model(training.model, tmp_path / "first.swm")
    loaded = load_model(tmp_path / "first.swm")
    X = planted_table(50, 3, seed=1).X
    np.testing.assert_allclose(
        loaded.predict(X[:, training.fit.selected]), training.fit.predict(X), rtol=1e-12
    )
    save_model(loaded, tmp_path / "second.swm")
    assert (tmp_path / "second.swm").read_bytes() == (tmp_path / "first.swm").read_bytes()


@given(st.integers(5, 30), st.integers(2, 40), st.sampled_from(["ridge", "forest", "knn"]))
def test_round_trips_keep_every_answer(tmp_path_factory, plots, predictors, learner):
    table = planted_table(plots, predictors, seed=plots)
    model, path = trained(table, learner=learner).model, tmp_path_factory.mktemp("m") / "m.swm"
    save_model(model, path)
    loaded, X = load_model(path), table.X * 1.5
    assert (loaded.variables, loaded.provenance) == (model.variables, model.provenance)
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X))
    np.testing.assert_array_equal(loaded.interval(table.y, 0.7), model.interval(table.y, 0.7))
    np.testing.assert_array_equal(loaded.domain.dissimilarity(X), model.domain.dissimilarity(X))


@pytest.mark.parametrize("name", sorted({*LEARNERS, *(f.stem for f in VERSION_1.glob("*.swm"))}))
def test_version_1_files_give_their_stored_answers(name):
    expected = json.loads((VERSION_1 / "answers.json").read_text())[name]
    found = answers(load_model(VERSION_1 / f"{name}.swm"))
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


def test_the_stored_files_hold_every_kind_of_part():
    files = STORED.glob("models_v*/*.swm")
    assert {part["kind"] for file in files for part in unpack(file)[0]["parts"]} == set(
        Fitted.KINDS
    )


def test_the_file_does_not_depend_on_where_the_plots_are(tmp_path):
    for seed in (0, 1):
        places = np.random.default_rng(seed).uniform(5e5, 6e5, (40, 2))
        table = planted_table(40, 3, places=places)
        save_model(trained(table, kind="kfold").model, tmp_path / f"{seed}.swm")
    assert (tmp_path / "0.swm").read_bytes() == (tmp_path / "1.swm").read_bytes()


def test_a_repacked_file_is_read(tmp_path):
    repacked = pack(tmp_path / "m.zip", *unpack(FOREST), zipfile.ZIP_DEFLATED)
    np.testing.assert_array_equal(answers(load_model(repacked)), answers(load_model(FOREST)))


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.999])
def test_a_truncated_file_is_refused(share, tmp_path):
    whole = FOREST.read_bytes()
    (tmp_path / "m.swm").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match="cut short"):
        load_model(tmp_path / "m.swm")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.update(version=2), "newer Standwise"),
        (lambda d: d.update(format="other"), "not one"),
        (lambda d: d["model"]["variables"].pop(), "number of predictors"),
        (lambda d: d["model"]["variables"][1].update(name="x0"), "one name"),
        (lambda d: d["model"].update(response="\ud800"), "garbled"),
        (lambda d: d["parts"][0].update(kind="os.system"), "unknown part"),
        (lambda d: d["arrays"].update(array0=["object", [10]]), "type or size"),
        (lambda d: d["arrays"].update(array0=["int64", [2**39]]), "type or size"),
    ],
)
def test_an_inconsistent_file_is_refused(change, cause, tmp_path):
    document, members = unpack(FOREST)
    change(document)
    with pytest.raises(InputError, match=cause):
        load_model(pack(tmp_path / "m.swm", document, members))


@pytest.mark.parametrize("target", [1, 2**31])
def test_a_tree_that_loops_or_points_outside_is_refused(target, tmp_path):
    document, members = unpack(FOREST)
    name = document["parts"][0]["child"]
    children = np.frombuffer(members[name], "<u4").copy()
    children[np.flatnonzero(children)[1]] = target
    with pytest.raises(InputError, match="a tree points"):
        load_model(pack(tmp_path / "m.swm", document, {**members, name: children.tobytes()}))


@pytest.mark.parametrize(
    ("compression", "size"), [(zipfile.ZIP_DEFLATED, 2**24), (zipfile.ZIP_BZIP2, 8)]
)
def test_an_archive_that_could_inflate_hugely_is_refused(compression, size, tmp_path):
    document, members = unpack(FOREST)
    with pytest.raises(InputError, match="inflate"):
        load_model(pack(tmp_path / "m.swm", document, members | {"x": bytes(size)}, compression))
