"""Finds the fill that a raster does not declare, in each block of the file as it is decoded.

Fill is a value that looks like a code, and that stands apart from the measurements both of its
own block and of a sample of the whole band. The sample is read only when a block holds a suspect.
"""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Array, Booleans
from ..execution.runtime import settled
from .band_names import image_of
from .grid import Window
from .source import Source

# Gives the stored values of some bands in a block.
Read = Callable[[Sequence[int], Window], Array]

# The digits of a code, which may have been scaled with the data: nines, and the types' limits.
_CODE_DIGITS = re.compile(r"9{3,}8?|8{4,}|3276\d|655[23]\d|2147484|4294967")
_SMALL_CODES = (255, -99, -127, -128)
# These are ordinary values too, as -2 and -3000 are, so they count only when repeated
# among many others.
_FLAGS = (101, 102, 103, 20_000, -28_672)
_BYTE_FLAGS = (127, 200, *range(248, 255))
_MANY_VALUES, _FEWEST_FLAGS = 20, 4
# A patch of a code at least this large is fill, even if resampling has blurred its rim.
_SURE_CODE, _SURE_PIXELS = 9_999, 9
_NARROWEST_GAP = 0.05  # as a share of the measurements' range
_TRUE_IN_MASKS = (255, 65_535)
# Zero stands apart from a band whose lowest percentile is above this share of its median.
_GAP_TO_ZERO = 0.1
_ABOVE_THE_COAST = 50
_SAMPLED_BLOCKS, _MOST_SAMPLED_BLOCKS = 12, 200
_VALUES_A_BLOCK, _ENOUGH_VALUES = 2**14, 10_000


@dataclass(frozen=True)
class _Values:
    """Some values of a band: the range of its measurements, and the codes beyond that."""

    lowest: float
    highest: float
    codes: dict[float, int]  # with their counts


@dataclass(frozen=True)
class _Sample(_Values):
    is_varied: bool
    lacks_small_values: bool


class FillFinder:
    """For a raster with these band `names`, `blocks` and `known` spans of nodata. Thread-safe."""

    def __init__(
        self,
        source: Source,
        names: Sequence[str],
        blocks: Sequence[Window],
        known: Mapping[int, list[list[float]]],
    ) -> None:
        self._source, self._blocks, self._known = source, blocks, known
        self._images = [image_of(name) for name in names]
        self._samples: dict[int, _Sample] = {}
        self._lock = threading.Lock()

    def find(
        self, numbers: Sequence[int], values: Array, block: Window, read: Read
    ) -> Booleans | None:
        """Where the `values` of those bands in the `block` are fill; None if nowhere."""
        found: list[tuple[int, float, Booleans]] = []
        with_zeros = {}
        for index, (number, band) in enumerate(zip(numbers, values, strict=False)):
            own, low, high = self._undeclared(number, band)
            if _is_code(low, band.itemsize) or _is_code(high, band.itemsize):
                sample = self._sample(number, read)
                if low < sample.lowest or high > sample.highest:
                    found += [(index, code, band == code) for code in self._codes(own, sample)]
            if self._source.fill in ("zeros", "elevations") and low <= 0 <= high:
                with_zeros[number] = band
        for number, where in self._zeros(with_zeros, numbers, block, read).items():
            found += [(index, 0, where) for index, n in enumerate(numbers) if n == number]
        if not found:
            return None
        is_fill = np.zeros(values.shape, dtype=bool)
        for index, value, where in found:
            is_fill[index] |= where
            settled(f"The value {value:.10g} in '{self._source.name}'", "fill, taken as nodata")
        return is_fill

    def _undeclared(self, number: int, values: Array) -> tuple[Array, float, float]:
        """A band's stored values without its known nodata, and their range."""
        values = values.ravel()
        least, most = _range(values)
        for low, high in self._known[number]:
            if low <= np.float32(most) and high >= np.float32(least):
                rounded = values.astype(np.float32, copy=False)
                values = values[(rounded < low) | (rounded > high)]
                least, most = _range(values)
        return values, least, most

    def _codes(self, values: Array, sample: _Sample) -> list[float]:
        own = _without_codes(values)[0]
        low, high = min(own.lowest, sample.lowest), max(own.highest, sample.highest)
        counts = {c: max(n, own.codes.get(c, 0)) for c, n in (own.codes | sample.codes).items()}
        fill = []
        # Outwards, because a code that proves to be a measurement narrows the gap to the next.
        for code in sorted(counts, key=abs):
            if self._stands_apart(code, counts[code], low, high, sample.is_varied):
                fill.append(code)
            else:
                low, high = min(low, code), max(high, code)
        return [code for code in fill if code in own.codes]

    def _stands_apart(
        self, code: float, count: int, low: float, high: float, is_varied: bool
    ) -> bool:
        """Whether `count` pixels of `code` are fill, beside measurements from `low` to `high`."""
        if code in _TRUE_IN_MASKS and low >= 0 >= high:
            return False
        is_sure = _is_strong_code(code) and abs(code) >= _SURE_CODE and code != _SURE_CODE
        if is_sure and count >= _SURE_PIXELS:
            return not low <= code <= high
        if not _is_strong_code(code) and (not is_varied or count < _FEWEST_FLAGS):
            return False
        if low > high:
            return False
        # A lake is flat too, and lies below its banks: so only negative codes lie below.
        gap = code - high if code > 0 else low - code
        if code < 0 <= low and self._source.fill == "amounts":
            return True
        # One pixel may be an outlier, but many do not share one by chance.
        share = 1 if code in range(-9, 0) else 0 if is_sure else count**-0.5
        return gap > max(share, _NARROWEST_GAP) * (high - low)

    def _zeros(
        self, bands: dict[int, Array], numbers: Sequence[int], block: Window, read: Read
    ) -> dict[int, Booleans]:
        """Where each of the `bands` is 0 with the rest of its image, if no measurement is near."""
        found: dict[int, Booleans] = {}
        for image in {self._images[number - 1] for number in bands}:
            members = [n for n, own in enumerate(self._images, 1) if image in (own, None)]
            if any(n in numbers and n not in bands for n in members):
                continue
            where = np.logical_and.reduce([bands[n] == 0 for n in members if n in bands])
            if where.any() and any(self._sample(n, read).lacks_small_values for n in members):
                if unread := [n for n in members if n not in bands]:
                    where &= ~read(unread, block).any(axis=0)
                if where.any():
                    found |= {n: where for n in bands if self._images[n - 1] == image}
        return found

    def _sample(self, number: int, read: Read) -> _Sample:
        with self._lock:
            if number not in self._samples:
                own, measured = _without_codes(self._sampled_values(number, read))
                sizes = np.abs(1.0 * measured[measured != 0])
                is_varied = len(np.unique(sizes)) >= _MANY_VALUES
                low, median = np.percentile(sizes, [1, 50]) if is_varied else (0, 0)
                is_terrain = self._source.fill == "elevations"
                near_zero = _ABOVE_THE_COAST if is_terrain else _GAP_TO_ZERO * median
                self._samples[number] = _Sample(
                    own.lowest, own.highest, own.codes, is_varied, bool(low > near_zero)
                )
            return self._samples[number]

    def _sampled_values(self, number: int, read: Read) -> Array:
        """From blocks all over the band, and more of them while they hold little but fill."""
        order = np.random.default_rng(0).permutation(len(self._blocks))
        parts, measured = [], 0
        for index in order[:_MOST_SAMPLED_BLOCKS].tolist():
            values = self._undeclared(number, read([number], self._blocks[index]))[0]
            parts.append(values[:: values.size // _VALUES_A_BLOCK | 1])
            measured += int(np.count_nonzero(np.abs(_without_codes(parts[-1])[1]) > 0))
            if len(parts) >= _SAMPLED_BLOCKS and measured >= _ENOUGH_VALUES:
                break
        sample = np.concatenate(parts)
        return sample[~np.isnan(sample)]


def _without_codes(values: Array) -> tuple[_Values, Array]:
    """Takes codes off both ends of the values, and gives the rest."""
    codes: dict[float, int] = {}
    while True:
        low, high = _range(values)
        ends = [end for end in {low, high} if _is_code(end, values.itemsize)]
        if not ends:
            return _Values(low, high, codes), values
        for end in ends:
            rest = values[values != end]
            codes[end], values = values.size - rest.size, rest


def _range(values: Array) -> tuple[float, float]:
    """Infinity and minus infinity if there are no values."""
    if not values.size or math.isnan(low := np.fmin.reduce(values).item()):
        return math.inf, -math.inf
    return low, np.fmax.reduce(values).item()


@lru_cache(maxsize=2**12)
def _is_code(value: float, bytes_a_value: int) -> bool:
    """Whether it looks like one.

    >>> [_is_code(value, 4) for value in (-9999, 6.5535, -3000, 0, 250, 1000, 0.25)]
    [True, True, True, False, False, False, False]
    """
    is_round_negative = value <= -1 and len(_digits(value)) == 1
    is_flag = value in _FLAGS or (bytes_a_value == 1 and value in _BYTE_FLAGS)
    return _is_strong_code(value) or is_round_negative or is_flag


def _is_strong_code(value: float) -> bool:
    return value in _SMALL_CODES or bool(_CODE_DIGITS.fullmatch(_digits(value)))


def _digits(value: float) -> str:
    """The significant ones, as far as single precision keeps them."""
    return f"{abs(value):.6e}".partition("e")[0].replace(".", "").rstrip("0")
