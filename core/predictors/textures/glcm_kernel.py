"""The compiled loops of `glcm`, which never form a co-occurrence matrix.

Most measures follow from window sums of one term a pixel pair, kept as sums down each column.
The rest follow from one histogram of pairs that slides along each row. Every running total is an
integer, so nothing drifts and a pixel's value does not depend on where its tile began.
Each loop along a row does one thing without branching, so that it vectorises.
"""

from __future__ import annotations

import numpy as np

from ...arrays import Booleans, Floats, Integers
from ...execution.jit import inline, kernel

# Positions in `MEASURES`.
MEAN, VARIANCE, STD, HOMOGENEITY, CONTRAST, DISSIMILARITY = range(6)
ENTROPY, ASM, ENERGY, MAXPROB, CORRELATION = range(6, 11)
# What is summed over the valid pairs (i, j) of a window: 1, i, i², j, j², (i − j)², |i − j|, and
# 1 / (1 + (i − j)²). The last two terms are totals over the histogram's cells instead.
COUNT, FIRST, FIRST2, SECOND, SECOND2, GAP2, GAP, CLOSENESS, SPREAD, PEAK = range(10)

# Fractions are held in fixed point, with as many bits as the largest window leaves room for.
CLOSENESS_UNIT = 2**19
ENTROPY_UNIT = 2**21
# SPREAD holds Σ count² in its low bits and the entropy above them, so one addition updates both.
SQUARES_BITS = 25
# PEAK holds the largest count off the diagonal in its low bits, and the largest on it above them.
PEAK_BITS = 16

at = np.uintp  # an unsigned index spares numba its test for negative ones
single = np.float32


@kernel
def sweep(
    grey: Floats,
    levels: int,
    symmetric: bool,
    boxes: Integers,
    increments: Integers,
    measures: Integers,
    needed: Booleans,
    out: Floats,
) -> None:
    """Fill `out` row by row. What is kept between rows stays in the cache.

    Each direction has a box, (top, left, rows, columns, down, across), that holds the first pixels
    of a window's pairs. With each row, one row of pairs enters the box and one leaves it.
    """
    _, height, width = out.shape
    halo, span, most = (len(grey) - height) // 2, grey.shape[1], increments.shape[2] // 3
    sliding = needed[SPREAD] or needed[PEAK]
    pairs = np.empty((3, span), np.int32)
    column_sums = np.zeros((len(boxes), SPREAD, span), np.int32)
    sums = np.zeros((SPREAD, width), np.int32)
    strips = np.empty((len(boxes), span * (2 * halo + 1)), np.uint32)
    counts = np.zeros(levels * levels + 1, np.uint16)
    for cell in range(levels):
        counts[cell] = most
    counts[-1] = 2 * most
    reached = np.zeros(3 * most, np.int32)
    trails = np.empty((2, strips.shape[1]), np.int64)
    totals = np.empty((2, width), np.int64)
    added = np.zeros((len(measures), width), single)
    divisors, directions = np.empty(width, single), np.empty(width, single)

    for y in range(height):
        for x in range(width):
            directions[x] = 0 if 0 <= grey[y + halo, at(x + halo)] < levels else np.nan
        for d in range(len(boxes)):
            top, left, rows, columns = boxes[d, 0] + y, boxes[d, 1], boxes[d, 2], boxes[d, 3]
            down, across, length = boxes[d, 4], boxes[d, 5], width + columns - 1
            for row in range(top + rows - 1 if y else top, top + rows):
                _load_pairs(grey, levels, row, left, down, across, length, pairs)
                _add_pairs(pairs, length, 1, symmetric, needed, column_sums[d])
                if sliding:
                    _file_pairs(pairs, length, levels, symmetric, row % rows, rows, strips[d])
            _sum_across(column_sums[d], columns, needed, sums)
            _load_pairs(grey, levels, top, left, down, across, length, pairs)
            _add_pairs(pairs, length, -1, symmetric, needed, column_sums[d])

            strip = strips[d, : length * rows]
            if needed[SPREAD]:
                _slide(strip, rows * columns, increments[d, 0], counts, None, trails[0])
            if needed[PEAK]:
                _slide(strip, rows * columns, increments[d, 1], counts, reached, trails[1])
            for total in range(2):
                for x in range(width if needed[SPREAD + total] else 0):
                    totals[total, x] = trails[total, at(x * rows)]

            for x in range(width):
                divisors[x] = max(single(sums[COUNT, x]), single(1))
                directions[x] += single(sums[COUNT, x] > 0)
            _add_measures(measures, sums, totals, divisors, symmetric, added)
        for layer in range(len(measures)):
            for x in range(width):
                out[layer, y, x] = added[layer, x] / directions[x]
                added[layer, x] = 0


@kernel
def _load_pairs(
    grey: Floats,
    levels: int,
    row: int,
    left: int,
    down: int,
    across: int,
    length: int,
    pairs: Integers,
) -> None:
    """One row of pairs, as i, j and 1. An invalid pair is 0, 0 and 0, so it adds nothing."""
    limit = single(levels)
    for x in range(length):
        i, j = grey[at(row), at(left + x)], grey[at(row + down), at(left + across + x)]
        valid = (i >= single(0)) & (i < limit) & (j >= single(0)) & (j < limit)
        pairs[0, x] = np.int32(i if valid else single(0))
        pairs[1, x] = np.int32(j if valid else single(0))
        pairs[2, x] = valid


@kernel
def _add_pairs(
    pairs: Integers, length: int, sign: int, symmetric: bool, needed: Booleans, sums: Integers
) -> None:
    """Add a row of pairs to the sums down each column, or take it away."""
    back = sign * symmetric  # a symmetric matrix also counts each pair as (j, i)
    for x in range(length):
        sums[COUNT, x] += sign * pairs[2, x]
    for x in range(length if needed[FIRST] else 0):
        sums[FIRST, x] += sign * pairs[0, x] + back * pairs[1, x]
    for x in range(length if needed[FIRST2] else 0):
        sums[FIRST2, x] += sign * pairs[0, x] ** 2 + back * pairs[1, x] ** 2
    for x in range(length if needed[SECOND] else 0):
        sums[SECOND, x] += sign * pairs[1, x]
        sums[SECOND2, x] += sign * pairs[1, x] ** 2
    for x in range(length if needed[GAP2] else 0):
        sums[GAP2, x] += sign * (pairs[0, x] - pairs[1, x]) ** 2
    for x in range(length if needed[GAP] else 0):
        sums[GAP, x] += sign * abs(np.int32(pairs[0, x] - pairs[1, x]))
    for x in range(length if needed[CLOSENESS] else 0):
        gap = single(np.int32(pairs[0, x] - pairs[1, x]))
        closeness = np.int32(single(CLOSENESS_UNIT) / (single(1) + gap * gap) + single(0.5))
        sums[CLOSENESS, x] += sign * pairs[2, x] * closeness


@kernel
def _sum_across(column_sums: Integers, columns: int, needed: Booleans, sums: Integers) -> None:
    """Whole rows are added, two at a time: a running sum has fewer steps but cannot vectorise."""
    for term in range(SPREAD):
        width = sums.shape[1] if needed[term] else 0
        for x in range(width):
            sums[term, x] = column_sums[term, x] * (columns % 2)
        for shift in range(columns % 2, columns, 2):
            for x in range(width):
                sums[term, x] += (
                    column_sums[term, at(x + shift)] + column_sums[term, at(x + shift + 1)]
                )


@kernel
def _file_pairs(
    pairs: Integers,
    length: int,
    levels: int,
    symmetric: bool,
    slot: int,
    rows: int,
    strip: Integers,
) -> None:
    """Put each pair's histogram cell into the strip, in place of the row that has left the box.

    The strip lists the box's rows column by column, so every window is one unbroken run of it.
    Cells are numbered outwards from the diagonal, where pairs crowd, so few cache lines are in use.
    """
    for x in range(length):
        i, j = pairs[0, x], pairs[1, x]
        low, high = (min(i, j), max(i, j)) if symmetric else (i, j)
        diagonal = high - low + (levels if high < low else 0)
        pairs[0, x] = diagonal * levels + low if pairs[2, x] else levels * levels
    for x in range(length):
        strip[at(x * rows + slot)] = pairs[0, x]


@kernel
def _slide(
    strip: Integers,
    size: int,
    increments: Integers,
    counts: Integers,
    reached: Integers | None,
    trail: Integers,
) -> None:
    """The histogram's total for each run of `size` pairs. The histogram is left empty again."""
    total = increments[-1]
    for position in range(size - 1):
        total += _enter(strip[position], increments, counts, reached)
    for position in range(len(strip) - size + 1):
        total += _enter(strip[at(position + size - 1)], increments, counts, reached)
        trail[position] = total
        total -= _leave(strip[position], increments, counts, reached)
    for position in range(len(strip) - size + 1, len(strip)):
        _leave(strip[position], increments, counts, reached)


@kernel
def _enter(cell: int, increments: Integers, counts: Integers, reached: Integers | None) -> int:
    """Count a pair. With `reached`, only the first cell to pass a count raises the total."""
    count = counts[cell]
    counts[cell] = count + 1
    if reached is None:
        return increments[count]
    reached[count] += 1
    return increments[count] * (reached[count] == 1)


@kernel
def _leave(cell: int, increments: Integers, counts: Integers, reached: Integers | None) -> int:
    count = at(counts[cell] - 1)
    counts[cell] = count
    if reached is None:
        return increments[count]
    reached[count] -= 1
    return increments[count] * (reached[count] == 0)


@inline
def _comoment(entries: float, products: float, first: float, second: float) -> np.float32:
    """Covariance × entries². Doubles hold these integers exactly, so nothing cancels."""
    return single(np.float64(entries) * products - np.float64(first) * second)


@kernel
def _add_measures(
    measures: Integers,
    sums: Integers,
    totals: Integers,
    divisors: Floats,
    symmetric: bool,
    out: Floats,
) -> None:
    """Add one direction's measures along a row, or nothing where it has no valid pair."""
    ways, width = single(2 if symmetric else 1), len(divisors)
    for layer in range(len(measures)):
        measure = measures[layer]
        if measure == MEAN:
            for x in range(width):
                out[layer, x] += single(sums[FIRST, x]) / (divisors[x] * ways)
        elif measure == HOMOGENEITY:
            for x in range(width):
                out[layer, x] += single(sums[CLOSENESS, x]) / (divisors[x] * single(CLOSENESS_UNIT))
        elif measure in (CONTRAST, DISSIMILARITY):
            term = GAP2 if measure == CONTRAST else GAP
            for x in range(width):
                out[layer, x] += single(sums[term, x]) / divisors[x]
        elif measure in (VARIANCE, STD):
            for x in range(width):
                entries, first = ways * divisors[x], sums[FIRST, x]
                variance = _comoment(entries, sums[FIRST2, x], first, first) / (entries * entries)
                out[layer, x] += np.sqrt(variance) if measure == STD else variance
        elif measure == ENTROPY:
            unit = ways * single(ENTROPY_UNIT)
            for x in range(width):
                out[layer, x] += single(totals[0, x] >> SQUARES_BITS) / (divisors[x] * unit)
        elif measure in (ASM, ENERGY):
            for x in range(width):
                entries = ways * divisors[x]
                asm = single(np.int32(totals[0, x] & (2**SQUARES_BITS - 1))) / (entries * entries)
                out[layer, x] += np.sqrt(asm) if measure == ENERGY else asm
        elif measure == MAXPROB:
            for x in range(width):
                peak = max(totals[1, x] >> PEAK_BITS, totals[1, x] & (2**PEAK_BITS - 1))
                out[layer, x] += single(np.int32(peak)) / (ways * divisors[x])
        else:
            j, j2 = (FIRST, FIRST2) if symmetric else (SECOND, SECOND2)
            for x in range(width):
                entries, first, second = ways * divisors[x], sums[FIRST, x], sums[j, x]
                gaps = np.float64(ways) * sums[GAP2, x]
                products = (np.float64(sums[FIRST2, x]) + sums[j2, x] - gaps) / 2
                scale = np.sqrt(
                    _comoment(entries, sums[FIRST2, x], first, first)
                    * _comoment(entries, sums[j2, x], second, second)
                )
                ratio = _comoment(entries, products, first, second) / scale
                correlation = min(max(ratio, single(-1)), single(1)) if scale > 0 else single(1)
                out[layer, x] += correlation * single(sums[COUNT, x] > 0)
