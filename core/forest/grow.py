"""Growing regression trees on bootstrap samples.

A split of a node of weight W into a left part of weight L, whose weighted deviations from the
node's mean sum to S, lowers the sum of squares by W·S² / (L·(W − L)). Finding the best one takes S
and L at every cut, and neither search below sorts to get them. A small node compares all its
plots with one another; a large one adds them into bins of ranks. Both rate 16 cuts at a time and
never branch on the data.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import float32, int32, uint32, uint64

from ..arrays import Array
from ..execution.jit import inline, kernel
from ..execution.simd import SIMD_WIDTH, last, load, running_sum, spread, store, where

SMALL_NODE = 64  # distinct plots; comparing all pairs is the faster search up to here
_BINS = 1024  # a large node that spans more ranks than this shares a bin between neighbours
_LANE_NUMBERS = np.arange(SIMD_WIDTH, dtype=float32)


@kernel
def grow_trees(
    values: Array,
    ranks: Array,
    target: Array,
    groups: Array,
    seeds: Array,
    mtry: int,
    min_split: int,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """One tree for each seed.

    Returns the trees' sizes and their nodes' `feature`, `value` and `child` (see `Trees`), how
    often each tree drew each plot, and each predictor's total decrease in the sum of squares.
    """
    plots, predictors = values.shape
    sizes = np.empty(len(seeds), np.int64)
    feature = np.empty(2 * plots * len(seeds), uint32)
    value, child = np.empty(len(feature), float32), np.empty(len(feature), uint32)
    draws = np.empty((len(seeds), plots), np.uint8)
    decrease = np.zeros(predictors)

    rows, spare = np.empty(plots, uint32), np.empty(plots, uint32)
    weights, deviations = np.empty(plots, float32), np.empty(plots, float32)
    candidates = np.empty(predictors, uint32)
    waiting = np.empty((plots + 1, 3), np.int64)  # a node, and its part of `rows`
    tile = np.empty((mtry, SMALL_NODE), float32)
    bins = np.zeros((2, _BINS + SIMD_WIDTH), float32)
    leaders = np.empty((3, SIMD_WIDTH), float32)

    root, group_count = 0, int(groups.max() + 1)
    for tree in range(len(seeds)):
        state, in_bag = _bootstrap(seeds[tree], groups, group_count, spare, draws[tree], rows)
        for column in range(predictors):
            candidates[column] = column
        waiting[0, 0], waiting[0, 1], waiting[0, 2] = root, 0, in_bag
        pending = size = 1
        while pending:
            pending -= 1
            node, begin, end = waiting[pending, 0], waiting[pending, 1], waiting[pending, 2]
            members = rows[begin:end]
            total, mean, varies = _summarise(members, draws, tree, target)
            feature[node], value[node], child[node] = 0, mean, 0
            if total < min_split or not varies:
                continue
            for i in range(len(members)):
                weights[i] = draws[tree, members[i]]
                deviations[i] = weights[i] * (target[members[i]] - mean)

            # More predictors are drawn only if all those so far are constant in the node.
            gain, column, cut, tried = float32(-1), 0, float32(0), 0
            while gain < 0 and tried < predictors:
                count = min(mtry, predictors - tried)
                state = _draw_candidates(state, candidates, tried, count)
                drawn = candidates[tried : tried + count]
                if len(members) <= SMALL_NODE:
                    best = _search_pairs(values, members, drawn, weights, deviations, total, tile)
                else:
                    best = _search_bins(
                        ranks, members, drawn, weights, deviations, total, bins, spare
                    )
                gain, column, cut = _winner(best, leaders)
                tried += count
            if gain < 0:
                continue
            if len(members) > SMALL_NODE:
                cut = _value_at_rank(values, ranks, members, column, cut)

            on_left, threshold = _partition(values, members, column, cut, spare)
            feature[node], value[node], child[node] = column, threshold, size
            decrease[column] += total * gain
            left, middle = root + size, begin + on_left
            waiting[pending, 0], waiting[pending, 1], waiting[pending, 2] = left + 1, middle, end
            pending += 1
            waiting[pending, 0], waiting[pending, 1], waiting[pending, 2] = left, begin, middle
            pending += 1
            size += 2
        sizes[tree] = size
        root += size
    return sizes, feature[:root].copy(), value[:root].copy(), child[:root].copy(), draws, decrease


@inline
def _random_below(state: Any, limit: Any) -> tuple[Any, Any]:
    """The next state of a SplitMix64 generator, and a whole number below `limit`."""
    state += uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return state, uint32(((bits >> uint64(32)) * uint64(limit)) >> uint64(32))


@kernel
def _bootstrap(
    state: Any, groups: Array, group_count: int, tally: Array, draws: Array, rows: Array
) -> tuple[Any, int]:
    """Draw whole groups with replacement. A plot drawn twice is listed once and weighs two."""
    for group in range(group_count):
        tally[group] = 0
    for _ in range(group_count):
        state, group = _random_below(state, group_count)
        tally[group] += 1
    in_bag = 0
    for row in range(len(groups)):
        draws[row] = tally[groups[row]]
        rows[uint32(in_bag)] = row
        in_bag += draws[row] > 0
    return state, in_bag


@inline
def _draw_candidates(state: Any, candidates: Array, first: int, count: int) -> Any:
    """Shuffle just enough to put `count` fresh predictors at `first`."""
    for offset in range(count):
        here = uint32(first + offset)
        state, step = _random_below(state, len(candidates) - here)
        there = uint32(here + step)
        candidates[here], candidates[there] = candidates[there], candidates[here]
    return state


@inline
def _summarise(members: Array, draws: Array, tree: int, target: Array) -> tuple[Any, float, bool]:
    total, weighted, varies = 0, 0.0, False
    for i in range(len(members)):
        row = members[i]
        total += draws[tree, row]
        weighted += draws[tree, row] * target[row]
        varies |= target[row] != target[members[0]]
    return float32(total), weighted / total, varies


@inline
def _no_split() -> Any:
    """Each lane's best split so far: its gain, predictor and cut."""
    return spread(float32(-1)), spread(float32(0)), spread(float32(0))


@inline
def _keep_better(best: Any, sums: Any, left: Any, total: Any, column: int, cuts: Any) -> Any:
    balance = left * (spread(total) - left)
    gains = sums * sums / balance
    better = (balance > 0) & (gains > best[0])
    return (
        where(better, gains, best[0]),
        where(better, column, best[1]),
        where(better, cuts, best[2]),
    )


@inline
def _winner(best: Any, leaders: Array) -> tuple[Any, Any, Any]:
    store(leaders, 0, best[0])
    store(leaders, SIMD_WIDTH, best[1])
    store(leaders, 2 * SIMD_WIDTH, best[2])
    # Gains order as their bits do, and a maximum of integers needs no branch.
    top = -1
    for lane in range(SIMD_WIDTH):
        top = max(top, int(float32(leaders[0, lane]).view(int32)) * SIMD_WIDTH + lane)
    lane = top & (SIMD_WIDTH - 1)
    return leaders[0, lane], np.int64(leaders[1, lane]), leaders[2, lane]


@inline
def _search_pairs(
    values: Array,
    members: Array,
    drawn: Array,
    weights: Array,
    deviations: Array,
    total: Any,
    tile: Array,
) -> Any:
    """Try each plot's own value as the cut, by summing over the plots at or below it."""
    count = len(members)
    for slot in range(len(drawn)):
        store(
            tile,
            slot * SMALL_NODE + (count - 1) // SIMD_WIDTH * SIMD_WIDTH,
            spread(float32(np.inf)),
        )
        column = drawn[slot]
        for i in range(count):
            tile[slot, i] = values[members[i], column]
    best = _no_split()
    for slot in range(len(drawn)):
        for start in range(0, count, SIMD_WIDTH):
            cuts = load(tile, slot * SMALL_NODE + start)
            sums = left = spread(float32(0))
            for i in range(count):
                below = cuts >= tile[slot, i]
                sums = where(below, sums + deviations[i], sums)
                left = where(below, left + weights[i], left)
            best = _keep_better(best, sums, left, total, drawn[slot], cuts)
    return best


@inline
def _search_bins(
    ranks: Array,
    members: Array,
    drawn: Array,
    weights: Array,
    deviations: Array,
    total: Any,
    bins: Array,
    node_ranks: Array,
) -> Any:
    """Try each bin's highest rank as the cut, by running sums. Leaves the bins empty again."""
    best, zero = _no_split(), spread(float32(0))
    for slot in range(len(drawn)):
        column = drawn[slot]
        for i in range(len(members)):
            node_ranks[i] = ranks[column, members[i]]
        lowest = highest = node_ranks[0]
        for i in range(len(members)):
            lowest, highest = min(lowest, node_ranks[i]), max(highest, node_ranks[i])
        span, shift = np.int64(highest - lowest), 0
        while span >> shift >= _BINS:
            shift += 1
        for i in range(len(members)):
            position = uint32(uint32(node_ranks[i] - lowest) >> shift)
            bins[0, position] += deviations[i]
            bins[1, position] += weights[i]

        sums = left = zero
        cuts = (load(_LANE_NUMBERS, 0) + 1) * (1 << shift) + (np.int64(lowest) - 1)
        for start in range(0, (span >> shift) + 1, SIMD_WIDTH):
            sums = last(sums) + running_sum(load(bins, start))
            left = last(left) + running_sum(load(bins, bins.shape[1] + start))
            store(bins, start, zero)
            store(bins, bins.shape[1] + start, zero)
            best = _keep_better(best, sums, left, total, column, cuts)
            cuts = cuts + (SIMD_WIDTH << shift)
    return best


@inline
def _value_at_rank(values: Array, ranks: Array, members: Array, column: int, rank: Any) -> Any:
    """The node's largest value whose rank is at most `rank`."""
    top, limit = np.int64(-1), np.int64(rank)
    largest = float32(-np.inf)
    for i in range(len(members)):
        own = np.int64(ranks[column, members[i]])
        top = max(top, own if own <= limit else top)
    for i in range(len(members)):
        if ranks[column, members[i]] == top:
            largest = max(largest, values[members[i], column])
    return largest


@inline
def _partition(
    values: Array, members: Array, column: int, cut: Any, right: Array
) -> tuple[int, Any]:
    """Move the plots up to `cut` to the front. Returns their number, and the gap's midpoint."""
    on_left = on_right = 0
    for i in range(len(members)):
        row = members[i]
        members[uint32(on_left)] = right[uint32(on_right)] = row
        goes_right = values[row, column] > cut
        on_left += 1 - goes_right
        on_right += goes_right
    above = float32(np.inf)
    for i in range(on_right):
        members[uint32(on_left + i)] = right[i]
        above = min(above, values[right[i], column])
    midpoint = float32((np.float64(cut) + above) / 2)
    return on_left, midpoint if midpoint < above else cut
