import numpy as np
import pytest
from plot_tables import planted_table
from sklearn.metrics import adjusted_rand_score

from standwise.core.survey.clusters import clusters_in_parts, find_clusters
from standwise.core.validation.efficiency import sampling_clusters

SIDE = 20_000
SQUARE = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
ELL = np.array([[0, 0], [0, 1], [0, 2], [0, 3], [1, 0], [2, 0], [3, 0]])
GRID = np.stack(np.meshgrid(*[np.arange(0, SIDE, 4000)] * 2), axis=-1).reshape(-1, 2)


def tracts(shape, random, kept=1.0):
    """Plots with errors of position, some of them outside the forest; and each one's tract."""
    places = (GRID[:, None] + shape).reshape(-1, 2) + random.normal(0, 3, (25 * len(shape), 2))
    measured = random.random(len(places)) < kept
    return places[measured], np.repeat(np.arange(25), len(shape))[measured]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shape", [36 * SQUARE, 500 * SQUARE, 200 * ELL, 0 * SQUARE])
def test_the_tracts_of_an_inventory_are_found(shape, seed):
    places, truth = tracts(shape, np.random.default_rng(seed), kept=0.85)
    assert adjusted_rand_score(truth, find_clusters(places, SIDE**2)) > 0.97


@pytest.mark.parametrize("plots", [5, 25, 100, 5000])
def test_random_samples_have_none(plots):
    samples = np.random.default_rng(0).uniform(0, SIDE, (20, plots, 2))
    assert all(find_clusters(places, SIDE**2) is None for places in samples)


def test_a_grid_and_a_densely_sampled_stratum_have_none():
    dense = np.random.default_rng(0).uniform(0, SIDE / 8, (60, 2))
    assert find_clusters(GRID, SIDE**2) is None
    assert find_clusters(np.vstack([GRID, dense]), SIDE**2) is None


@pytest.mark.parametrize("error", [0, 2])
def test_repeated_visits_do_not_hide_the_tracts(error):
    random = np.random.default_rng(0)
    places, truth = tracts(150 * SQUARE, random)
    twice = np.vstack([places, places + random.normal(0, error, places.shape)])
    assert adjusted_rand_score(np.tile(truth, 2), find_clusters(twice, SIDE**2)) == 1


def test_each_stratum_is_searched_on_its_own_area():
    random = np.random.default_rng(0)
    small = [corner + random.uniform(0, 900, (20, 2)) for corner in GRID[::9]]
    strata, areas = np.repeat([0, 1, 2], 20), np.full(60, 900**2 / 20)
    assert find_clusters(np.vstack(small), SIDE**2) is not None
    assert clusters_in_parts(np.vstack(small), strata, areas) is None

    places, truth = tracts(100 * SQUARE, random)
    found = clusters_in_parts(
        np.vstack([*small, places]), np.r_[strata, [3] * 100], np.r_[areas, [SIDE**2 / 100] * 100]
    )
    assert adjusted_rand_score(np.r_[np.arange(60), 60 + truth], found) == 1


def test_clusters_are_found_when_each_has_its_own_weight():
    places, truth = tracts(100 * SQUARE, np.random.default_rng(0))
    found = clusters_in_parts(places, truth, (1 + truth / 25) * SIDE**2 / 150)
    assert adjusted_rand_score(truth, found) == 1


def test_a_comparison_does_not_take_scattered_woods_for_clusters():
    random = np.random.default_rng(0)
    places = GRID[random.integers(25, size=100)] + random.uniform(0, 1000, (100, 2))
    assert sampling_clusters(planted_table(100, 3, coordinates=places)) is None


def test_a_plot_without_a_place_is_a_cluster_of_its_own():
    places, truth = tracts(100 * SQUARE, np.random.default_rng(0))
    places[[0, 50]], truth[[0, 50]] = np.nan, [25, 26]
    found = sampling_clusters(planted_table(100, 3, coordinates=places))
    assert adjusted_rand_score(truth, found) == 1


def test_a_comparison_finds_them_within_the_plots_hull():
    places, truth = tracts(100 * SQUARE, np.random.default_rng(0))
    np.testing.assert_array_equal(
        sampling_clusters(planted_table(100, 3, coordinates=places)), truth
    )
    assert sampling_clusters(planted_table(100, 3, coordinates=places * [1, 0])) is None
    assert sampling_clusters(planted_table(100, 3)) is None


def test_the_real_clusters_of_quatre_montagnes_are_found(shared_data):
    plots = np.genfromtxt(
        shared_data / "quatre_montagnes/plots.csv",
        delimiter=",",
        names=True,
        dtype=None,
        encoding="utf-8",
    )
    table = planted_table(96, 3, coordinates=np.column_stack([plots["X"], plots["Y"]]))
    assert adjusted_rand_score(plots["cluster_id"], sampling_clusters(table)) == 1
