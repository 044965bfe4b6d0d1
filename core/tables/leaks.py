"""Predictors that were computed from the response, with which an accuracy would mean nothing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arrays import Booleans, Floats
from ..errors import InputError
from ..names import listing

# Correlations with the response that no measurement from above reaches; a rounded copy does.
_COPY, _DERIVED = 0.9999, 0.995
# With fewer plots, a good predictor can be as close, or in the same order, by chance.
_FEWEST_FOR_A_CURVE, _FEWEST_FOR_ORDER = 10, 20


def unit_columns(values: Floats) -> Floats:
    """Columns whose products are correlations."""
    centred = values - values.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)


def repeats_response(X: Floats, y: Floats) -> Booleans:
    """The columns that are the response again: in other units, rounded, or as its logarithm."""
    forms = [y]
    if len(y) >= _FEWEST_FOR_A_CURVE and y.min() >= 0:
        forms += [np.sqrt(y), np.log1p(y), np.log(y) if y.min() > 0 else y]
    is_copy = (np.abs(unit_columns(np.column_stack(forms)).T @ unit_columns(X)) > _COPY).any(axis=0)
    order = np.argsort(y)
    steps = np.diff(X[order], axis=0)
    in_order = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)
    # Plots of equal response are in no order.
    shown = np.count_nonzero(steps[np.diff(y[order]) > 0], axis=0) + 1
    return is_copy | (in_order & (shown >= _FEWEST_FOR_ORDER))


def refuse_derived(X: Floats, y: Floats, names: Sequence[str], sampled: Sequence[str]) -> None:
    """What was sampled from a raster is no field value, and a lone predictor is surely meant."""
    if len(y) < _FEWEST_FOR_ORDER or len(names) == 1:
        return
    close = np.flatnonzero(np.abs(unit_columns(y) @ unit_columns(X)) > _DERIVED).tolist()
    if suspects := [names[column] for column in close if names[column] not in sampled]:
        raise InputError(
            f"The response is followed almost perfectly by {listing(suspects)}, as if both came "
            "from the same field measurements. Take that out of PREDICTORS. If it is truly known "
            "away from the plots, make it the only predictor, or sample it from its raster."
        )
