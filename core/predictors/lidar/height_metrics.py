"""Statistics of the heights in each cell or plot, from laser returns or canopy pixels alike.

Names and definitions are those of lidR's `stdmetrics_z` where it has them. Where lidR gives NA for
a group that has returns, the metric is 0, so that open ground leaves no hole in a map.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Booleans, Floats, Integers
from ...execution.jit import inline, kernel
from ...records import require

# No canopy is this tall, in m, and few stray returns are.
TALLEST = 250.0

_PERCENTILES = (*range(5, 100, 5), 99)
_UNDERSTOREY_TOP = 10.0
# Where each family of metrics starts in a row.
_COVER, _MOMENTS, _ENTROPY, _QUANTILES, _CUMULATIVE, _DENSITIES, _END = 1, 4, 13, 14, 34, 43, 52
_ZERO_LEVEL = 1 << 31


@dataclass(frozen=True)
class HeightMetrics:
    """Heights below `cutoff` count towards cover and densities only. Both settings are in m.

    >>> metrics = HeightMetrics()
    >>> row = metrics.measure(np.zeros(4, int), 1, np.array([0, 10, 20, 30]), step=1.0)[0]
    >>> [float(row[metrics.names.index(name)]) for name in ("zq50", "pzabove2", "crr")]
    [15.0, 75.0, 0.5]
    """

    cover_height: float = 2.0
    cutoff: float | None = None

    def __post_init__(self) -> None:
        require(
            0 <= self.cover_height < _UNDERSTOREY_TOP,
            f"The cover height must be at least 0 and below {_UNDERSTOREY_TOP:g} m.",
        )

    @property
    def names(self) -> tuple[str, ...]:
        above = f"{self.cover_height:g}"
        return (
            *("n", "cover", f"pzabove{above}", f"pz{above}to{_UNDERSTOREY_TOP:g}"),
            *("zmin", "zmax", "zmean", "zsd", "zcv", "zskew", "zkurt", "crr", "pzabovezmean"),
            "zentropy",
            *(f"zq{percentile}" for percentile in _PERCENTILES),
            *(f"zpcum{tenth}" for tenth in range(1, 10)),
            *(f"zd{tenth}" for tenth in range(1, 10)),
        )

    def measure(
        self,
        groups: Integers,
        count: int,
        levels: Integers,
        step: float,
        first: Booleans | None = None,
    ) -> Floats:
        """A row of metrics for each of `count` groups; a group of nothing has n = 0 and NaNs.

        Heights are `levels` × `step`, as a LAS file stores them, and `first` marks first returns.
        Group, height and mark fit in one integer, so one vectorised sort does all the ordering.
        """
        first = np.ones(len(groups), bool) if first is None else np.ascontiguousarray(first)
        keys = _pack(
            np.ascontiguousarray(groups, np.int32), np.ascontiguousarray(levels, np.int32), first
        )
        keys.sort()
        bounds = np.searchsorted(keys, np.arange(count + 1, dtype=np.int64) << 33)
        cutoff = -np.inf if self.cutoff is None else float(self.cutoff)
        return _measure_groups(keys, bounds, float(step), float(self.cover_height), cutoff)


@kernel
def _pack(groups: Integers, levels: Integers, first: Booleans) -> Integers:
    keys = np.empty(len(groups), np.int64)
    for i in range(len(keys)):
        keys[i] = np.int64(groups[i]) << 33 | (np.int64(levels[i]) + _ZERO_LEVEL) << 1 | first[i]
    return keys


@kernel
def _measure_groups(
    keys: Integers, bounds: Integers, step: float, cover_height: float, cutoff: float
) -> Floats:
    table = np.zeros((len(bounds) - 1, _END), np.float32)
    scratch = np.empty(len(keys))
    for group in range(len(table)):
        own, row = keys[bounds[group] : bounds[group + 1]], table[group]
        if len(own) == 0:
            row[1:] = np.nan
            continue
        row[0] = len(own)
        z, firsts, high_firsts = scratch[: len(own)], 0, 0
        for i in range(len(z)):
            z[i] = ((own[i] >> 1 & 0xFFFFFFFF) - _ZERO_LEVEL) * step
            firsts += own[i] & 1
            high_firsts += own[i] & (z[i] > cover_height)
        above = _percent_above(z, cover_height)
        row[_COVER] = 100 * high_firsts / firsts if firsts else above
        row[_COVER + 1] = above
        row[_COVER + 2] = above - _percent_above(z, _UNDERSTOREY_TOP)
        kept = z[_count_below(z, cutoff) :]
        if len(kept):
            _moments(kept, row[_MOMENTS:])
            row[_ENTROPY] = _entropy(kept)
            for i, percentile in enumerate(_PERCENTILES):
                row[_QUANTILES + i] = _quantile(kept, percentile / 100)
            _cumulative_shares(kept, row[_CUMULATIVE:])
            span = max(_quantile(kept, 0.95) - cover_height, 0.0)
            for i in range(9):
                row[_DENSITIES + i] = _percent_above(z, cover_height + span * (i + 1) / 10)
    return table


@kernel
def _count_below(z: Floats, height: float) -> int:
    low, high = 0, len(z)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if z[middle] < height else (low, middle)
    return low


@kernel
def _percent_above(z: Floats, height: float) -> float:
    return 100 * (1 - _count_below(z, np.nextafter(height, np.inf)) / len(z))


@inline
def _quantile(z: Floats, share: float) -> float:
    """Linear between the order statistics: R's type 7."""
    position = share * (len(z) - 1)
    below = int(position)
    return z[below] + (position - below) * (z[min(below + 1, len(z) - 1)] - z[below])


@inline
def _moments(z: Floats, out: Floats) -> None:
    lowest, highest, n = z[0], z[-1], len(z)
    out[0], out[1], out[2] = lowest, highest, lowest
    if highest == lowest:
        return
    mean = float(z.sum() / n)
    squares = cubes = fourths = 0.0
    for height in z:
        deviation = height - mean
        squares += deviation * deviation
        cubes += deviation * deviation * deviation
        fourths += (deviation * deviation) * (deviation * deviation)
    sd = np.sqrt(squares / (n - 1))
    out[2], out[3], out[4] = mean, sd, 100 * sd / mean if mean > 0 else 0.0
    out[5] = cubes / squares / np.sqrt(squares / n)
    out[6] = n * fourths / (squares * squares)
    out[7] = (mean - lowest) / (highest - lowest)
    out[8] = _percent_above(z, mean + 1e-9)  # A height equal to the mean is not above it.


@inline
def _entropy(z: Floats) -> float:
    """The evenness of the counts in 1 m layers, from 0 to 1. Heights below 0 are in the first."""
    layers = np.ceil(z[-1])
    n = _count_below(z, layers)
    if z[-1] < 2 or n == 0:
        return 0.0
    entropy, start = 0.0, 0
    while start < n:
        stop = _count_below(z, max(np.floor(z[start]), 0.0) + 1)
        entropy -= (stop - start) / n * np.log((stop - start) / n)
        start = stop
    return entropy / np.log(layers)


@inline
def _cumulative_shares(z: Floats, out: Floats) -> None:
    """Of the heights strictly between 0 and the top, the percentage below each tenth of the top."""
    on_ground = _count_below(z, 1e-9)
    between = _count_below(z, z[-1]) - on_ground
    for i in range(9 if between > 0 else 0):
        out[i] = 100 * (_count_below(z, (i + 1) * (z[-1] / 10)) - on_ground) / between
