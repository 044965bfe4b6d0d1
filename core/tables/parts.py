"""Responses that are parts of a whole, such as the volumes of species."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..names import listing

_ROUNDING = 0.02  # of the whole's mean, or of its value at the plot if that is more


def require_parts(whole: str, values: Floats, parts: Mapping[str, Floats]) -> None:
    if not parts:
        return
    stacked, known = np.array(list(parts.values())), ~np.isnan(values)
    allowed = _ROUNDING * np.maximum(values, np.nanmean(values))
    wrong = known & ~(
        (np.abs(stacked.sum(axis=0) - values) <= allowed) & (stacked >= 0).all(axis=0)
    )
    if wrong.any():
        raise InputError(
            f"The PARTS ({listing(parts)}) must be 0 or more and add up to '{whole}', but do not "
            f"in rows {listing(np.flatnonzero(wrong) + 1, 8)}. Fill blanks with 0 and add a column "
            "for the rest, or give them as MORE_RESPONSES."
        )


def scaled_to(whole: Floats, parts: Sequence[Floats]) -> list[Floats]:
    """The parts in their own proportions; equal where all are 0.

    >>> np.ravel(scaled_to(np.array([10.0]), [np.array([1.0]), np.array([4.0])])).tolist()
    [2.0, 8.0]
    """
    sizes = np.maximum(parts, 1e-9)
    return list(sizes * (whole / sizes.sum(axis=0)))
