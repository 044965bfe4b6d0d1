import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plot_tables import planted_table, plot_table
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from standwise.core.errors import InputError
from standwise.core.survey.frame import Frame
from standwise.core.validation.comparison import validate
from standwise.core.validation.method import Method
from standwise.core.validation.splits import NEVER_TESTED, Validation


def scattered(plots, seed=0):
    return np.random.default_rng(seed).uniform(0, 20_000, (plots, 2))


def clustered(clusters=20, size=5, spread=150, seed=0):
    offsets = np.random.default_rng(seed + 1).normal(0, spread, (clusters * size, 2))
    return np.repeat(scattered(clusters, seed), size, axis=0) + offsets


def lattice(side, step):
    return step * np.indices((side, side), dtype=float).reshape(2, -1).T


def design_at(coordinates, kind="auto", width=0, **options):
    table = planted_table(len(coordinates), places=coordinates, width=width)
    return Validation(kind, **options).design(table)


def held_out_distances(coordinates, folds):
    return np.where(folds[:, None] != folds, cdist(coordinates, coordinates), np.inf).min(axis=1)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(["auto", "kfold", "loo", "holdout", "group", "spatial"]),
    st.integers(2, 12),
    st.integers(6, 25),
    st.integers(0, 99),
)
def test_no_design_splits_a_group(kind, folds, count, seed):
    groups = np.repeat(np.arange(count), np.random.default_rng(seed).integers(1, 4, count))
    coordinates = clustered(5, 5, seed=seed)[groups]
    table = planted_table(len(groups), clusters=groups, places=coordinates)
    plan = Validation(kind, folds, 3, seed).design(table)
    for split in plan.splits:
        tested = plan.tested(split)
        assert 0 < tested.sum() < len(groups)
        assert not set(groups[tested]) & set(groups[~tested])
        assert not set(plan.groups[tested]) & set(plan.groups[~tested])
    assert kind == "holdout" or (plan.folds != NEVER_TESTED).all()


def test_repeats_differ_and_the_seed_fixes_them():
    table = planted_table(53)
    plan = Validation(seed=4).design(table)
    assert len({folds.tobytes() for folds in plan.folds}) == 5
    assert set(plan.test_sizes) == {5, 6}
    assert np.array_equal(plan.folds, Validation(seed=4).design(table).folds)
    assert not np.array_equal(plan.folds, Validation(seed=5).design(table).folds)


def test_a_hold_out_tests_its_share():
    plan = Validation("holdout", test_share=0.25).design(planted_table(60))
    assert plan.test_sizes.tolist() == [15] * 5


def test_five_plots_are_left_out_one_at_a_time():
    plan = Validation().design(planted_table(5))
    assert (plan.kind, plan.test_sizes.tolist()) == ("loo", [1] * 5)


@pytest.mark.parametrize(
    ("coordinates", "kind"),
    [
        (scattered(100), "kfold"),
        (lattice(10, 500), "kfold"),
        (clustered(), "spatial"),
        (lattice(15, 10), "spatial"),
        (np.column_stack([np.arange(50.0) * 20, np.zeros(50)]), "spatial"),
        (np.zeros((30, 2)), "kfold"),
    ],
    ids=["random", "systematic", "clustered", "adjacent", "transect", "one place"],
)
def test_auto_follows_the_layout(coordinates, kind):
    assert design_at(coordinates).kind == kind


def test_large_plots_that_touch_are_adjacent():
    assert design_at(lattice(10, 100)).kind == "kfold"
    assert design_at(lattice(10, 100), width=100).kind == "spatial"


def test_plots_in_a_corner_of_the_area_are_clustered():
    assert (
        design_at(scattered(100) / 5, frame=Frame(scattered(1000, seed=1), 4e8)).kind == "spatial"
    )


def test_spatial_folds_match_the_distances_of_the_map():
    plots = clustered(40, 4)
    wanted = cdist(Frame.hull_of(plots).points, plots).min(axis=1)
    random, spatial = (
        [wasserstein_distance(held_out_distances(plots, f), wanted) for f in plan.folds]
        for plan in (design_at(plots, "kfold"), design_at(plots))
    )
    assert max(spatial) < min(random) / 3


def test_many_adjacent_cells_are_parted():
    cells = lattice(100, 10)
    folds = design_at(cells).folds[0]
    some = np.random.default_rng(0).choice(len(cells), 300)
    distances = np.where(folds[some, None] != folds, cdist(cells[some], cells), np.inf).min(axis=1)
    assert np.median(distances) > 50


def test_the_default_is_not_fooled_by_clusters_that_only_resemble_themselves(log):
    random = np.random.default_rng(0)
    X = np.repeat(random.normal(size=(20, 8)), 5, axis=0) + random.normal(0, 0.05, (100, 8))
    y = np.repeat(random.normal(100, 20, 20), 5) + random.normal(size=100)
    table = plot_table(X, y, places=clustered())
    nearest = Method("all", "knn", {"neighbours": 1})
    flattering = Validation("kfold", repeats=1).design(table)
    assert "may flatter" in log.warnings[-1]
    assert validate(table, nearest, flattering).scores.r2 > 0.9
    assert validate(table, nearest, Validation(repeats=1).design(table)).scores.r2 < 0.1


def test_plots_with_no_position_are_still_tested():
    coordinates = clustered()
    coordinates[[3, 40]] = np.nan
    plan = design_at(coordinates)
    assert plan.kind == "spatial"
    assert (plan.folds >= 0).all()


@pytest.mark.parametrize(
    ("options", "columns", "cause"),
    [
        ({"kind": "group"}, {}, "Set GROUP"),
        ({"kind": "spatial"}, {}, "geometries"),
        ({"kind": "bootstrap"}, {}, "Choose from: auto"),
        ({"folds": 1}, {}, "FOLDS must be"),
        ({"folds": 50, "repeats": 201}, {}, "the limit is"),
        ({}, {"clusters": np.zeros(60, dtype=int)}, "one group"),
        ({}, {"clusters": np.arange(60) // 59}, "to train on"),
    ],
)
def test_an_unworkable_design_names_its_cause(options, columns, cause):
    with pytest.raises(InputError, match=cause):
        Validation(**options).design(planted_table(**columns))
