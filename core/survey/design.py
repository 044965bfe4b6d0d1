"""How the plots were drawn. Folds, the comparison and every estimator read this one value."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, Booleans, Floats, Integers


@dataclass(frozen=True, eq=False)
class SampleDesign:
    """Each array has an entry for each plot.

    >>> SampleDesign(np.array([0, 0, 1, 1, 2])).description
    '5 plots in 3 clusters'
    """

    units: Integers  # what was drawn: the plot's cluster, or else the plot itself
    strata: Array | None = None  # their names
    weights: Floats | None = None  # in proportion to the area that a plot stands for
    places: Floats | None = None  # (plots, 2), in metres; NaN for a plot without one
    repeated: Booleans | None = None  # rows that only repeat an earlier one, and do not count
    width: float = 0.0  # of a typical plot, in metres; 0 for a bare point
    # Who says what the units are: the `user`, the plots' places within the `area`, or only their
    # places within their own `hull`, which an estimate that knows the area may overrule.
    units_from: str = "user"
    on_grid: bool = False  # whether the units lie on a systematic grid
    probability: str = "auto"  # a key of `DESIGNS`
    crs: str = ""  # in which the `places` are measured from the `origin`, if that is known
    origin: tuple[float, float] | None = None

    @classmethod
    def simple(cls, plots: int) -> SampleDesign:
        """A simple random sample."""
        return cls(np.arange(plots))

    def __len__(self) -> int:
        return len(self.units)

    def take(self, plots: Integers | Booleans) -> SampleDesign:
        """The design of some of the plots."""
        values: dict[str, Any] = {
            name: value[plots]
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray)
        }
        return replace(self, **values)

    @property
    def counted(self) -> Booleans:
        return np.ones(len(self), bool) if self.repeated is None else ~self.repeated

    @property
    def unit_numbers(self) -> Integers:
        """`units`, numbered from 0 without gaps."""
        return np.unique(self.units, return_inverse=True)[1]

    @property
    def stratum_numbers(self) -> Integers:
        if self.strata is None:
            return np.zeros(len(self), np.int64)
        return np.unique(self.strata, return_inverse=True)[1]

    @property
    def draws(self) -> int:
        """How many units there are."""
        return len(np.unique(self.units))

    @property
    def clustered(self) -> bool:
        return self.draws < len(self)

    @property
    def shares(self) -> Floats:
        """The share of the area that each plot stands for."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        return weights / weights.sum()

    @property
    def description(self) -> str:
        parts = [f"{len(self):,} plots"]
        parts += [f"in {self.draws:,} clusters"] * self.clustered
        parts += ["on a grid"] * self.on_grid
        if self.strata is not None:
            parts.append(f"within {len(np.unique(self.strata)):,} strata")
        if self.weights is not None and np.ptp(self.weights):
            parts.append("with unequal weights")
        return " ".join(parts)


def centres(points: Floats, labels: Integers) -> Floats:
    """The mean position of each label, from 0."""
    sums = np.column_stack([np.bincount(labels, axis) for axis in points.T])
    return sums / np.bincount(labels)[:, None]
