"""Exact search for the nearest plots.

The plots are cut into compact boxes of 64. A query measures its distance to every box at once,
opens the nearest, and then only those that could still hold a neighbour. Each of these steps is
a loop over contiguous float32 values, so it vectorises, and it beats a k-d tree's branching with
few predictors and a plain scan with many.

A candidate is one integer: the bits of its squared distance, which sort as the distance does,
above its plot number. The best k are then kept in order by minima and maxima, with no branch to
mispredict, and ties go to the earlier plot.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Floats, Integers
from ...execution import simd
from ...execution.jit import fast_kernel, inline

_WIDTH = simd.SIMD_WIDTH
_BOX = 4 * _WIDTH
_NOBODY = 0x7F800000 << 32  # the candidate at an infinite distance


class PlotIndex:
    """Scaled plots, arranged for searching."""

    def __init__(self, plots: Floats) -> None:
        boxes = _split(plots, np.arange(len(plots)))
        self._members = np.array([np.resize(box, _BOX) for box in boxes], np.int64)
        self._values = np.ascontiguousarray(plots[self._members].transpose(0, 2, 1), np.float32)
        self._low = np.ascontiguousarray(self._values.min(axis=2).T)
        self._high = np.ascontiguousarray(self._values.max(axis=2).T)
        self._values[-1, :, len(boxes[-1]) :] = np.inf  # only the last box has empty places

    def nearest(
        self, queries: Floats, k: int, groups: tuple[Integers, Integers] | None = None
    ) -> tuple[Integers, Floats]:
        """Each query's `k` nearest plots and their distances, nearest first.

        With `groups` (the queries', then the plots'), plots of a query's own group are passed
        over. Where too few remain, the distance is infinite.
        """
        own, others = groups or (np.full(len(queries), -1), np.zeros(self._members.size))
        best = np.full((len(queries), k), _NOBODY, np.int64)
        _search(
            np.ascontiguousarray(queries, np.float32),
            own.astype(np.int64),
            self._values,
            self._low,
            self._high,
            self._members,
            others.astype(np.int64)[self._members],
            best,
        )
        return best & 0xFFFFFFFF, np.sqrt((best >> 32).astype(np.int32).view(np.float32))


def _split(plots: Floats, rows: Integers) -> list[Integers]:
    """Halve `rows` along their widest predictor until each part fits a box."""
    if len(rows) <= _BOX:
        return [rows]
    values = plots[rows]
    rows = rows[np.argsort(values[:, values.var(axis=0).argmax()])]
    middle = _BOX * ((len(rows) + _BOX) // (2 * _BOX))
    return _split(plots, rows[:middle]) + _split(plots, rows[middle:])


@inline
def _measure_boxes(query: Floats, low: Floats, high: Floats, gaps: Floats) -> None:
    gaps[:] = 0
    for j in range(len(query)):
        value = query[j]
        for box in range(len(gaps)):
            gap = value - min(max(value, low[j, box]), high[j, box])
            gaps[box] += np.float32(0.999) * gap * gap  # rounding must not hide a plot on the edge


@inline
def _measure_plots(query: Floats, values: Floats, box: int, squares: Floats) -> None:
    """The box's 64 sums stay in four vector registers until every predictor is added."""
    a = b = c = d = simd.spread(np.float32(0))
    for j in range(len(query)):
        start, value = (box * len(query) + j) * _BOX, query[j]
        da = simd.load(values, start) - value
        db = simd.load(values, start + _WIDTH) - value
        dc = simd.load(values, start + 2 * _WIDTH) - value
        dd = simd.load(values, start + 3 * _WIDTH) - value
        a, b, c, d = a + da * da, b + db * db, c + dc * dc, d + dd * dd
    simd.store(squares, 0, a)
    simd.store(squares, _WIDTH, b)
    simd.store(squares, 2 * _WIDTH, c)
    simd.store(squares, 3 * _WIDTH, d)


@inline
def _insert(candidate: int, best: Integers, row: int) -> None:
    for place in range(best.shape[1]):
        held = best[row, place]
        best[row, place] = min(held, candidate)
        candidate = max(held, candidate)


@fast_kernel
def _search(
    queries: Floats,
    query_groups: Integers,
    values: Floats,
    low: Floats,
    high: Floats,
    members: Integers,
    member_groups: Integers,
    best: Integers,
) -> None:
    boxes, size = members.shape
    gaps, squares = np.empty(boxes, np.float32), np.empty(size, np.float32)
    gap_bits, square_bits = gaps.view(np.int32), squares.view(np.int32)
    candidates = np.empty(size, np.int64)
    for row in range(len(queries)):
        query, own = queries[row], query_groups[row]
        _measure_boxes(query, low, high, gaps)
        first = int(gap_bits.argmin())
        for turn in range(2 * boxes):
            # Outwards from the first box, because boxes close in the list are close in space.
            box = first - turn // 2 if turn % 2 == 0 else first + 1 + turn // 2
            worst = best[row, -1]
            if not 0 <= box < boxes or gap_bits[box] > worst >> 32:
                continue
            _measure_plots(query, values, box, squares)
            count = 0
            for i in range(size):
                candidate = np.int64(square_bits[i]) << 32 | members[box, i]
                candidates[count] = candidate
                count += (candidate < worst) & (member_groups[box, i] != own)
            for i in range(count):
                _insert(candidates[i], best, row)
