import numpy as np
import pytest
from plot_tables import planted_table
from sklearn.metrics import adjusted_rand_score

from standwise.core.validation.clusters import find_clusters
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
