"""Mapping with small trees: 512 pixels at a time, one bit each.

A set of pixels is one vector of bits. For each block of pixels, the set that exceeds each of the
forest's thresholds is found once, and all trees share it. A split is then two bit operations,
whatever the number of pixels that reach it. The sums equal those of `walk_trees` exactly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy import float32, uint32

from ..arrays import Array, Floats
from ..execution.jit import inline, kernel
from ..execution.runtime import check_cancelled
from ..execution.simd import SIMD_WIDTH, load, spread, store
from .walk import Trees, single_precision

_BLOCK = 32 * SIMD_WIDTH  # pixel i of a block is bit i // SIMD_WIDTH of lane i % SIMD_WIDTH
_CHUNK = 32 * _BLOCK
_LEAF_BITS = 10
# Bitsets visit every node and keep 64 bytes a threshold, so large forests are better walked.
_MOST_NODES_IN_A_TREE = 2 * 2**_LEAF_BITS
_MOST_NODES = 1_000_000
_FEWEST_PIXELS = 2048  # to repay the sorting of thresholds
# The bit in which the Gray codes of k and k + 1 differ.
_GRAY_FLIP = np.array([(~k & (k + 1)).bit_length() - 1 for k in range(2**_LEAF_BITS)], uint32)


def bitsets_pay(trees: Trees, pixels: int) -> bool:
    return (
        pixels >= _FEWEST_PIXELS
        and len(trees.child) <= _MOST_NODES
        and trees.sizes.max() <= _MOST_NODES_IN_A_TREE
    )


class BitsetForest(NamedTuple):
    """Trees rearranged so that a tree's split k makes its nodes 2k + 1 and 2k + 2."""

    thresholds: Array  # each predictor's, distinct and rising from −∞
    bounds: Array  # where each predictor's thresholds begin
    split_counts: Array  # by tree
    split_node: Array
    split_threshold: Array  # a position in `thresholds`
    leaf_node: Array
    leaf_value: Array

    @classmethod
    def of(cls, trees: Trees, predictors: int) -> BitsetForest:
        root = np.repeat(np.cumsum(trees.sizes) - trees.sizes, trees.sizes)
        node = (np.arange(len(root)) - root).astype(uint32)
        splits, leaves = np.flatnonzero(trees.child), np.flatnonzero(trees.child == 0)
        splits = splits[np.argsort(root[splits] + trees.child[splits])]

        feature = np.concatenate([np.arange(predictors), trees.feature[splits]])
        value = np.concatenate([np.full(predictors, -np.inf, float32), trees.value[splits]])
        levels, level = np.unique(value, return_inverse=True)
        pairs, position = np.unique(feature * len(levels) + level, return_inverse=True)
        return cls(
            levels[pairs % len(levels)],
            np.append(position[:predictors], len(pairs)),
            trees.sizes // 2,
            node[splits],
            position[predictors:].astype(uint32),
            node[leaves],
            trees.value[leaves].astype(np.float64),
        )

    def totals(self, X: Floats) -> Floats:
        """The sum of the trees' leaf values for each row of `X`."""
        totals = np.zeros(len(X) + _BLOCK)
        exceeding, reaching = _pixel_sets(len(self.thresholds)), _pixel_sets(_MOST_NODES_IN_A_TREE)
        for start in range(0, len(X), _CHUNK):
            check_cancelled()
            columns = np.array(single_precision(X[start : start + _CHUNK]).T, order="C")
            _add_blocks(*self, columns, exceeding, reaching, totals[start:])
        return totals[: len(X)]


def _pixel_sets(count: int) -> Array:
    """Room for `count` sets, each within one cache line."""
    memory = np.empty((count + 1) * SIMD_WIDTH, uint32)
    return memory[-memory.ctypes.data % (4 * SIMD_WIDTH) // 4 :][: count * SIMD_WIDTH].reshape(
        count, SIMD_WIDTH
    )


@kernel
def _add_blocks(
    thresholds: Array,
    bounds: Array,
    split_counts: Array,
    split_node: Array,
    split_threshold: Array,
    leaf_node: Array,
    leaf_value: Array,
    columns: Array,
    exceeding: Array,
    reaching: Array,
    totals: Array,
) -> None:
    positions, digits = np.empty(_BLOCK, uint32), np.empty((_LEAF_BITS, SIMD_WIDTH), uint32)
    for start in range(0, columns.shape[1], _BLOCK):
        for column in range(len(columns)):
            own = slice(bounds[column], bounds[column + 1])
            pixels = columns[column, start : start + _BLOCK]
            _find_exceeding(thresholds[own], pixels, positions, exceeding[own])
        block_totals, end = totals[start : start + _BLOCK], 0
        for tree, count in enumerate(split_counts):
            first, end = end, end + count
            _pour(split_node[first:end], split_threshold[first:end], exceeding, reaching)
            leaves = slice(first + tree, end + tree + 1)
            _number_leaves(leaf_node[leaves], reaching, digits, positions)
            values = leaf_value[leaves]
            for pixel in range(_BLOCK):
                block_totals[pixel] += values[positions[pixel]]


@inline
def _find_exceeding(thresholds: Array, pixels: Array, highest: Array, exceeding: Array) -> None:
    """Mark each pixel at the highest threshold it exceeds, then pass the marks down."""
    for pixel in range(len(pixels)):
        highest[pixel] = 0
    remaining = len(thresholds)
    while remaining > 1:  # a binary search, all pixels in step
        half = uint32(remaining // 2)
        for pixel in range(len(pixels)):
            highest[pixel] += half * (pixels[pixel] > thresholds[highest[pixel] + half])
        remaining -= remaining // 2
    marked = spread(uint32(0))
    for threshold in range(len(thresholds)):
        store(exceeding, threshold * SIMD_WIDTH, marked)
    for pixel in range(len(pixels)):
        exceeding[highest[pixel], pixel % SIMD_WIDTH] |= 1 << pixel // SIMD_WIDTH
    for threshold in range(len(thresholds) - 1, 0, -1):
        marked = marked | load(exceeding, threshold * SIMD_WIDTH)
        store(exceeding, threshold * SIMD_WIDTH, marked)


@inline
def _pour(nodes: Array, thresholds: Array, exceeding: Array, reaching: Array) -> None:
    """Find the set of pixels that reaches each node of a tree."""
    store(reaching, 0, spread(uint32(0xFFFFFFFF)))
    for split in range(len(nodes)):
        here = load(reaching, nodes[split] * SIMD_WIDTH)
        right = here & load(exceeding, thresholds[split] * SIMD_WIDTH)
        store(reaching, (2 * split + 1) * SIMD_WIDTH, here ^ right)
        store(reaching, (2 * split + 2) * SIMD_WIDTH, right)


@inline
def _number_leaves(leaves: Array, reaching: Array, digits: Array, numbers: Array) -> None:
    """Turn the leaves' sets into each pixel's position in `leaves`.

    All pixels count upwards together and each stops at its leaf. They count in Gray code, which
    changes one digit a step; `digits[d]` is the set of pixels whose digit d is 1.
    """
    nothing, width = spread(uint32(0)), 0
    while 1 << width < len(leaves):
        store(digits, width * SIMD_WIDTH, nothing)
        width += 1
    counting = load(reaching, 0)
    for leaf in range(len(leaves) - 1):
        counting = counting ^ load(reaching, leaves[leaf] * SIMD_WIDTH)
        digit = _GRAY_FLIP[leaf] * SIMD_WIDTH
        store(digits, digit, load(digits, digit) ^ counting)
    for bit in range(32):
        number = binary = nothing
        for digit in range(width - 1, -1, -1):
            binary = binary ^ load(digits, digit * SIMD_WIDTH)
            number = (number << 1) | ((binary >> bit) & 1)
        store(numbers, bit * SIMD_WIDTH, number)
