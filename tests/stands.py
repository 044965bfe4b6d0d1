"""A simulated forest of square stands, whose map errs by stand or smoothly."""

import numpy as np
from rasters import TEN_METRES, features, write_raster
from scipy.ndimage import gaussian_filter

from standwise.core.estimation.estimates import estimate_area
from standwise.core.estimation.settings import AreaSettings

X0, Y0 = TEN_METRES[0], TEN_METRES[3]
WIDTH = 8  # of a stand, in pixels


def box(left, top, right, bottom):
    corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    return f"POLYGON (({', '.join(f'{X0 + 10 * c} {Y0 - 10 * r}' for c, r in corners)}))"


def points(rows, columns, **table):
    return features(zip(X0 + 10 * columns + 5, Y0 - 10 * rows - 5, strict=True), **table)


class Stands:
    def __init__(self, seed=0, across=12, smooth=False, shared=18):
        self.rng, self.across = np.random.default_rng(seed), across
        self.numbers = np.kron(np.arange(across**2).reshape(across, -1), np.ones((WIDTH,) * 2, int))
        noise = self.rng.normal(size=(3, *self.numbers.shape))
        levels, errors = self.rng.normal(size=(2, across**2))[:, self.numbers]
        if smooth:
            errors = gaussian_filter(noise[2], 6, mode="wrap")
        self.mapped = 250 + 45 * levels + 25 * noise[0]
        self.truth = self.mapped + shared * errors / errors.std() + 25 * noise[1]

    def means(self, values):
        return np.bincount(self.numbers.ravel(), values.ravel()) / WIDTH**2

    def cells(self, count):
        return tuple(self.rng.integers(len(self.truth), size=(2, count)))

    def plots(self, count=120, cells=None):
        at = cells or self.cells(count)
        return points(
            *at, observed=self.truth[at], predicted=self.mapped[at], stand=self.numbers[at]
        )

    def polygons(self):
        corners = WIDTH * np.indices((self.across,) * 2).reshape(2, -1).T
        shapes = [box(c, r, c + WIDTH, r + WIDTH) for r, c in corners]
        return features(shapes, stand=np.arange(len(shapes)), owner="state")

    def map(self, folder):
        return write_raster(folder / "map.tif", self.mapped, ["agb_mg_ha"])

    def estimate(self, folder, plots=None, **settings):
        settings = AreaSettings(zone_field="stand", **settings)
        return estimate_area(self.map(folder), plots or self.plots(), self.polygons(), settings)
