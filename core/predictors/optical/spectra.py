"""What sampled pixels show of an image: leaves, dark objects, and bands that are out of place.

Leaves are told by differences between bands, which an offset does not change.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Booleans, Floats

# Sunlit land differs by this much reflectance between its bands; water and deep shadow do not.
_CONTRAST = 0.12
# Leaves rise from red to near infrared by this share of their whole range. Soil rises evenly.
_RED_EDGE = 0.75
_FEW = 0.01  # a share of the pixels


@dataclass(frozen=True)
class Spectra:
    values: Floats  # (bands, pixels), roughly as reflectance, with no gaps
    rows: Mapping[str, int]  # by role

    @cached_property
    def _darkest(self) -> Floats:
        return self.values.min(axis=0)

    @cached_property
    def _range(self) -> Floats:
        return np.ptp(self.values, axis=0)

    @cached_property
    def _land(self) -> Booleans:
        return self._range > _CONTRAST

    @cached_property
    def leaves(self) -> Booleans:
        if not {"red", "nir"} <= self.rows.keys():
            return np.zeros_like(self._land)
        rise = self.band("nir") - self.band("red")
        return (rise > _CONTRAST) & (rise > _RED_EDGE * self._range)

    def band(self, role: str) -> Floats:
        return self.values[self.rows[role]]

    @property
    def dark_end(self) -> float:
        """The first percentile of each pixel's darkest band."""
        return float(np.percentile(self._darkest, 1))

    @property
    def dark_end_of_leaves(self) -> float | None:
        """Leaves absorb nearly all red and blue light, so this is below 0.09 in reflectance."""
        if self.leaves.mean() < _FEW:
            return None
        return float(np.percentile(self._darkest[self.leaves], 5))

    def sinks_below(self, level: float) -> bool:
        """Whether too much is below a negative `level` to be a correction's error over water."""
        if self._land.mean() < _FEW:
            return bool(np.median(self._darkest) < 3 * level)
        return bool(np.percentile(self._darkest[self._land], 20) < level)

    @property
    def is_misordered(self) -> bool:
        """Whether most land has the peak of leaves in another band than the near infrared.

        Soil and burns rise from red to near infrared, and snow and water are bright in green.
        """
        if not {"green", "red", "nir"} <= self.rows.keys() or self._land.mean() < 5 * _FEW:
            return False
        peak = self.values.max(axis=0) - np.maximum(self.band("green"), self.band("nir"))
        odd = (self.band("nir") < self.band("red")) & (peak > 0.45 * self._range)
        # Cloud saturates some bands before others.
        odd &= self.values.max(axis=0) < self._darkest + 1
        return bool(odd[self._land].mean() > 0.5)


def spectra_of(values: Floats, rows: Mapping[str, int]) -> Spectra | None:
    """From the pixels that have a value in every band that has any; None if there are none."""
    filled = [row for row in range(len(values)) if not np.isnan(values[row]).all()]
    whole = values[filled][:, ~np.isnan(values[filled]).any(axis=0)]
    kept = {role: filled.index(row) for role, row in rows.items() if row in filled}
    return Spectra(whole, kept) if whole.size else None


def bright_end(values: Floats) -> float:
    measured = values[~np.isnan(values) & (values != 0)]
    return float(np.percentile(measured, 98)) if len(measured) else 0.0


def rough_scale(stored: Floats) -> float:
    """That of fractions, bytes or ten-thousandths: good for telling leaves, not for measuring."""
    bright = bright_end(stored)
    return 1.0 if bright < 2 else 1 / 255 if bright <= 255 else 1e-4
