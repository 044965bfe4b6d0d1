"""A seeded slice of what benchmarks/checks/fuzz.py runs at length."""

from pathlib import Path

import pytest
from fuzzing import fuzz


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("target", "tries"), [("formulas", 1000), ("models", 120), ("predictor_sets", 120)]
)
def test_damaged_input_is_refused_or_computed(target, tries, tmp_path):
    outcomes = fuzz(target, tmp_path, 0, range(tries))
    assert min(outcomes["refused"], outcomes["computed"]) > tries / 100


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_location_creates_no_file(tmp_path):
    fuzz("locations", tmp_path / "sound", 0, [])
    outcomes = fuzz("locations", tmp_path / "damaged", 0, range(150))
    assert min(outcomes["refused"], outcomes["computed"]) > 5
    sound, damaged = (
        {path.relative_to(folder) for path in folder.rglob("*")}
        for folder in (tmp_path / "sound", tmp_path / "damaged")
    )
    assert damaged - sound == {Path("damaged.json")}
    assert {path.name for path in tmp_path.iterdir()} == {"sound", "damaged"}
    assert not any(Path.cwd().iterdir())
