import numpy as np
import pytest
from scipy.stats import norm

from standwise.core.survey.design import SampleDesign
from standwise.core.survey.frame import Frame
from standwise.core.survey.plausibility import (
    Compared,
    doubt_of_places,
    doubt_of_predictors,
    doubt_of_values,
)

SQUARE = Frame(np.random.default_rng(1).random((2000, 2)), 1)
MAP = np.random.default_rng(2).gamma(2, 80, 4000)


def design_at(places, units=None, **stated):
    return SampleDesign(np.arange(len(places)) if units is None else units, places=places, **stated)


def test_true_samples_are_hardly_ever_doubted():
    random, doubts = np.random.default_rng(0), []
    for plots in np.tile([12, 30, 100, 400], 40):
        design = design_at(random.random((plots, 2)))
        doubts += [
            doubt_of_places(design, SQUARE),
            doubt_of_values(design, [random.gamma(2, 80, plots)], MAP),
        ]
    assert sum(map(bool, doubts)) <= 2


@pytest.mark.parametrize(
    ("scale", "shift", "missed"),
    [((0.5, 1), (0, 0), "east"), ((0.5, 1), (0.5, 0), "west"), ((1, 0.5), (0, 0.5), "south")],
)
def test_plots_in_one_half_are_caught_and_the_other_is_named(scale, shift, missed):
    places = shift + np.random.default_rng(0).random((25, 2)) * scale
    assert missed in doubt_of_places(design_at(places), SQUARE)


def test_a_few_plots_on_the_other_side_do_not_hide_it():
    places = np.random.default_rng(0).random((100, 2))
    places[10:, 0] /= 2
    assert "east" in doubt_of_places(design_at(places), SQUARE)
    weights = np.where(places[:, 0] < 0.5, 1, 19)
    assert not doubt_of_places(design_at(places, weights=weights), SQUARE)


def test_an_empty_middle_is_caught():
    places = np.random.default_rng(0).random((150, 2))
    places = places[np.hypot(*(places - 0.5).T) > 0.28]
    assert "none lies in a part of the area that makes up 2" in doubt_of_places(
        design_at(places), SQUARE
    )


@pytest.mark.parametrize("start", [0.01, 0.5, 0.99])
def test_a_grid_may_leave_a_step_empty_but_not_half_of_the_area(start):
    strip = Frame(SQUARE.points * (40, 3), 120)
    grid = np.indices((40, 3)).reshape(2, -1).T + start
    assert not doubt_of_places(design_at(grid), strip)
    assert doubt_of_places(design_at(grid[:60]), strip)


def test_few_clusters_prove_nothing():
    places = np.repeat([[0.1, 0.1], [0.2, 0.7], [0.4, 0.3]], 30, axis=0)
    places += np.random.default_rng(0).normal(0, 0.01, places.shape)
    assert doubt_of_places(design_at(places), SQUARE)
    assert not doubt_of_places(design_at(places, np.repeat([0, 1, 2], 30)), SQUARE)


def test_plots_in_rich_or_in_poor_forest_only_are_caught_if_every_version_shows_it():
    design = SampleDesign.simple(40)
    rich, poor = MAP[np.median(MAP) < MAP][:40], MAP[np.median(MAP) > MAP][:40]
    assert "whose low values" in doubt_of_values(design, [rich, rich], MAP)
    assert "whose high values" in doubt_of_values(design, [poor], MAP)
    assert not doubt_of_values(design, [rich, MAP[:40]], MAP)


def test_a_part_of_the_map_that_no_plot_is_like_is_caught_if_it_matters():
    design, forest = SampleDesign.simple(200), np.linspace(100, 300, 200)
    for fields, doubted in ((0.03, False), (0.06, True)):
        over_area = np.r_[np.zeros(int(4000 * fields)), np.linspace(100, 300, 4000)]
        assert bool(doubt_of_values(design, [forest], over_area)) == doubted


def test_a_flat_map_raises_no_doubt():
    assert not doubt_of_values(SampleDesign.simple(30), [np.full(30, 5.0)], np.full(99, 5.0))


def test_whole_plots_show_a_shift_that_their_noisy_pixels_hide():
    random, design = np.random.default_rng(0), SampleDesign.simple(60)
    area, plots = random.normal(0, 1, 4000), np.linspace(-0.4, 1, 60)
    pixels = plots + np.resize([-1.0, 1.0], 60)
    assert not doubt_of_values(design, [pixels], area)
    assert "whose low values" in doubt_of_values(design, [pixels], area, plots)
    assert not doubt_of_values(design, [pixels], area, plots / 4)


@pytest.mark.parametrize(
    ("plots", "difference", "lean", "doubted"),
    [(200, 0.4, 0.2, True), (200, 0.4, 0, False), (40, 0.4, 0.4, False), (2000, 0.2, 0.2, False)],
)
def test_a_predictor_shows_land_that_the_map_makes_look_like_forest(
    plots, difference, lean, doubted
):
    values, area = (norm.ppf((np.arange(count) + 0.5) / count) for count in (plots, 4000))
    noise = [Compared("noise", np.sin(np.arange(plots) * step), 0, 1) for step in range(1, 8)]
    predictors = [*noise, Compared("red", 10 - 2 * values, 10 + 2 * difference, 2)]
    doubt = doubt_of_predictors(SampleDesign.simple(plots), predictors, values + lean, area)
    assert doubt.startswith("red averages 10 at the plots") == doubted


def test_held_out_values_may_span_less_than_the_map_does():
    area, mapped = np.linspace(0, 1, 4000), np.linspace(0.05, 1, 50)
    assert not doubt_of_values(SampleDesign.simple(50), [mapped, np.linspace(0.2, 0.9, 50)], area)
