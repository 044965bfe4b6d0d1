"""Outputs under the rules of Windows, which are simulated here."""

import json
from pathlib import Path

import numpy as np
import pytest
from rasters import write_raster

from standwise import core as sw
from standwise.core.files import Drafts


@pytest.fixture
def open_files(monkeypatch):
    """The files in this set can be neither renamed nor replaced."""
    held, replace = set(), Path.replace

    def guarded(origin, destination):
        for path in held & {origin, destination}:
            raise PermissionError(13, "The file is being used by another process", str(path))
        return replace(origin, destination)

    monkeypatch.setattr(Path, "replace", guarded)
    return held


@pytest.fixture
def outputs(tmp_path):
    paths = [tmp_path / name for name in ("a.tif", "b.csv", "c.html")]
    for path in paths:
        path.write_text("old")
    return paths


def test_an_open_output_is_refused_before_the_work(outputs, open_files, tmp_path):
    open_files.add(outputs[1])
    with pytest.raises(sw.OutputError, match=r"b\.csv.*holds the file open"), Drafts() as drafts:
        list(map(drafts.add, outputs))
        pytest.fail("the work began")
    assert sorted(tmp_path.iterdir()) == outputs


@pytest.mark.parametrize("opened", range(3))
def test_one_opened_meanwhile_leaves_all_old_and_keeps_the_new(outputs, open_files, opened):
    with pytest.raises(sw.OutputError, match="No output was replaced") as error, Drafts() as drafts:
        for path in outputs:
            drafts.add(path).write_text("new")
        open_files.add(outputs[opened])
    (kept,) = set(outputs[0].parent.iterdir()) - set(outputs)
    assert str(kept) in str(error.value)
    assert [path.read_text() for path in outputs] == ["old"] * 3
    assert {f.name: f.read_text() for f in kept.iterdir()} == {p.name: "new" for p in outputs}


def test_a_set_on_a_mapped_drive_is_read_and_saved_again(tmp_path, monkeypatch, log):
    path = write_raster(tmp_path / "a.tif", np.ones((4, 4)))
    monkeypatch.setattr(Path, "resolve", lambda path: Path(f"//server/share{path.absolute()}"))
    sw.define_predictors(sw.Inputs(rasters=[path])).save(tmp_path / "first.json")
    loaded = sw.load_predictors(tmp_path / "first.json")
    loaded.save(tmp_path / "second.json")
    stored = json.loads((tmp_path / "second.json").read_text())["nodes"][0]["source"]["location"]
    assert (loaded.sources[0].location, stored, log.warnings) == (path, "a.tif", [])
