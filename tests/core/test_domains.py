import numpy as np
import pandas as pd
import pytest
from scipy import stats

from standwise import core as sw
from standwise.core.survey.small_areas import zone_means


@pytest.mark.parametrize("confidence", [80, 95])
def test_a_class_of_a_random_sample_has_the_t_interval_of_its_own_plots(confidence):
    values = np.r_[100 + np.array([-9.0, -3, 3, 9]), np.linspace(10, 50, 56)]
    table = pd.DataFrame({"y": values, "own": np.repeat(["state", "private"], [4, 56])})
    settings = sw.AreaSettings("y", by="own", design="probability", confidence=confidence)
    found = sw.estimate_area(None, sw.Features(table), None, settings).table.query("by == 'state'")
    expected = stats.t.interval(confidence / 100, 3, 0, stats.sem(values[:4]))
    assert (found[["ci_low", "ci_high"]].iloc[0] - 100).tolist() == pytest.approx(
        expected, rel=0.01
    )


@pytest.mark.parametrize(("raster", "post_strata"), [("map.tif", None), (None, "classes.tif")])
def test_a_population_goes_with_neither_a_map_nor_post_strata(raster, post_strata):
    plots = sw.Features(pd.DataFrame({"observed": [1.0, 2, 3]}))
    with pytest.raises(sw.InputError, match="POPULATION replaces"):
        sw.estimate_area(raster, plots, post_strata=post_strata, population=plots)


@pytest.mark.parametrize("noise", [0, 1e-9, 1e-6, 1e-3])
def test_zones_that_explain_everything_get_their_own_plots_means(noise):
    random, members = np.random.default_rng(0), np.arange(60).reshape(12, 5)
    levels = random.normal(100, 30, 12)
    y = levels.repeat(5) + random.normal(0, noise, 60)
    found = zone_means(y, np.empty((60, 0)), np.arange(60), list(members), np.empty((12, 0)))
    np.testing.assert_allclose(found.means, levels, atol=0.01)
    assert found.zone_variance > 1000 * found.plot_variance >= 0
