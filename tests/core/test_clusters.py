import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from standwise.core.survey.clusters import find_clusters, find_units, lie_on_grid
from standwise.core.survey.design import SampleDesign
from standwise.core.survey.frame import Frame

SIDE = 20_000
SQUARE = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
ELL = np.array([[0, 0], [0, 1], [0, 2], [0, 3], [1, 0], [2, 0], [3, 0]])
GRID = np.stack(np.meshgrid(*[np.arange(0, SIDE, 4000)] * 2), axis=-1).reshape(-1, 2)
AREA = Frame(np.random.default_rng(9).uniform(0, SIDE, (2000, 2)), SIDE**2)


def design_at(places, **stated):
    return SampleDesign(np.arange(len(places)), places=places, **stated)


def units(places, frame=AREA, **stated):
    return find_units(design_at(places, **stated), frame)


def lattice(across, down, step):
    return np.indices((across, down)).reshape(2, -1).T * np.asarray(step, float)


def turned(places, random):
    angle = random.uniform(0, np.pi)
    return places @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]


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
    assert len(set(units(np.vstack(small)))) == 3
    assert len(set(units(np.vstack(small), strata=strata))) == 60

    places, truth = tracts(100 * SQUARE, random)
    stated = {"strata": np.r_[strata, [3] * 100], "weights": np.r_[areas, [SIDE**2 / 100] * 100]}
    found = units(np.vstack([*(corner + 2000 for corner in small), places]), **stated)
    assert adjusted_rand_score(np.r_[np.arange(60), 60 + truth], found) == 1


def test_a_dense_stratum_of_unknown_size_is_no_crowd():
    random = np.random.default_rng(0)
    places = np.vstack(
        [random.uniform(0, SIDE / 5, (80, 2)), random.uniform(SIDE / 5, SIDE, (20, 2))]
    )
    assert len(set(units(places, strata=np.repeat([0, 1], [80, 20])))) == 100


def test_tracts_that_cross_strata_stay_whole():
    places, truth = tracts(100 * SQUARE, np.random.default_rng(0))
    assert adjusted_rand_score(truth, units(places, strata=np.arange(100) % 3)) == 1


def test_clusters_are_found_when_each_has_its_own_weight():
    places, truth = tracts(100 * SQUARE, np.random.default_rng(0))
    assert adjusted_rand_score(truth, units(places, weights=1 + truth / 25)) == 1


def test_only_the_area_tells_scattered_woods_from_clusters():
    random = np.random.default_rng(0)
    woods = GRID[random.integers(25, size=2100)] + random.uniform(0, 1000, (2100, 2))
    assert len(set(units(woods[:100], Frame(woods[100:], 25e6)))) == 100
    assert len(set(units(woods[:100], Frame.hull_of(woods)))) < 40


def test_a_plot_without_a_place_is_a_cluster_of_its_own():
    places, truth = tracts(100 * SQUARE, np.random.default_rng(0))
    places[[0, 50]], truth[[0, 50]] = np.nan, [25, 26]
    assert adjusted_rand_score(truth, units(places)) == 1


@pytest.mark.parametrize("seed", range(8))
def test_strips_are_found_in_any_direction_and_across_gaps(seed):
    random = np.random.default_rng(seed)
    # Two of the lines are nearer to each other than their plots are.
    lines = [(x, random.uniform(0, 250)) for x in (0, 150, 1700, 2400, 4000, 5900)]
    places = np.array([(x, start + 250 * step) for x, start in lines for step in range(24)])
    kept = random.random(len(places)) < 0.85
    found = find_clusters(turned(places + random.normal(0, 4, places.shape), random)[kept], 36e6)
    assert adjusted_rand_score(np.repeat(np.arange(6), 24)[kept], found) == 1


def test_straight_tracts_in_rows_are_no_strips():
    places, truth = tracts(lattice(1, 5, 100), np.random.default_rng(0))
    assert adjusted_rand_score(truth, find_clusters(places, SIDE**2)) == 1


@pytest.mark.parametrize(("between", "clusters"), [(250, None), (500, None), (750, 8), (2000, 8)])
def test_lines_are_a_grid_until_they_lie_far_apart(between, clusters):
    places = turned(lattice(8, 12, (between, 250)), np.random.default_rng(0))
    found = find_clusters(places, 96 * between * 250)
    assert (found if found is None else found.max() + 1) == clusters


@pytest.mark.parametrize("side", [2, 4, 7])
def test_touching_subplots_are_found_even_if_they_take_up_much_of_the_area(side):
    random = np.random.default_rng(side)
    blocks = [turned(lattice(side, side, 20), random) + 55 * side * corner for corner in SQUARE]
    found = find_clusters(np.vstack(blocks), (45 * side) ** 2 * 3)
    assert adjusted_rand_score(np.repeat(np.arange(4), side**2), found) == 1


def test_neither_a_census_nor_a_random_sample_of_its_cells_has_any():
    cells, random = lattice(24, 12, 25), np.random.default_rng(0)
    assert find_clusters(cells, 288 * 625) is None
    for count in (30, 60, 100):
        samples = (random.choice(cells, count, replace=False) for _ in range(10))
        assert all(find_clusters(places, 288 * 625) is None for places in samples)


def test_a_grid_is_known_by_its_even_spacing_all_over_the_area():
    random = np.random.default_rng(0)
    grid = lattice(10, 10, 2000) + random.normal(0, 10, (100, 2))
    assert lie_on_grid(design_at(grid), AREA)
    assert not lie_on_grid(design_at(grid / 3), AREA)
    assert not lie_on_grid(design_at(grid[:11]), Frame(AREA.points, 11 * 4e6))
    assert not lie_on_grid(design_at(random.uniform(0, 1.5 * SIDE, (100, 2))), AREA)
    places, truth = tracts(100 * SQUARE, random)
    assert lie_on_grid(SampleDesign(truth, places=places), AREA)


def test_the_real_clusters_of_quatre_montagnes_are_found(shared_data):
    plots = pd.read_csv(shared_data / "quatre_montagnes/plots.csv")
    places = plots[["X", "Y"]].to_numpy()
    assert adjusted_rand_score(plots.cluster_id, units(places, Frame.hull_of(places))) == 1
