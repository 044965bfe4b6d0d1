"""The prediction at each plot that corrects this map, and the proof that it is this map's."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Booleans, Floats, Integers
from ..errors import InputError
from ..execution.runtime import settled
from ..mapping.map_file import MapFile
from ..mapping.plot_predictions import (
    ALONE_COLUMN,
    FITTED_COLUMN,
    FOLD_COLUMN,
    MODEL_COLUMN,
    PREDICTED,
)
from ..names import name_key
from ..plots.footprints import MEASURED_WHOLE_COLUMN
from ..survey.design import SampleDesign
from ..tables.columns import labels, numbers
from ..tables.design_columns import carried

# Metrics of a plot and of a cell are alike if their areas differ by less than this factor.
_SAME_SUPPORT = 1.5
# How far the map at the plots may be from the model's values there, as a share of their mean.
# Averaging over a footprint first, or on another grid, moves them a little.
_MOST_SHIFT, _MOST_SHIFT_OF_FOOTPRINTS = 0.05, 0.2
_SURE = 3.0  # standard errors
_MOST_UNPREDICTED = 0.25
_TOO_GOOD = 0.75  # of the model's held-out RMSE
_OWN_VALUES = "For a map made elsewhere, leave PREDICTED empty to take its own values at the plots."


@dataclass(frozen=True, eq=False)
class PlotsOnMap:
    """The plots that count and whose centres are mapped."""

    table: pd.DataFrame  # of all the plots
    rows: Integers
    observed: Floats
    design: SampleDesign
    footprint_means: Floats  # of the map


@dataclass(frozen=True, eq=False)
class Predictions:
    unseen: Floats  # what the map would be at each plot had it not seen that plot
    response: str


def predictions_at(plots: PlotsOnMap, mapped: MapFile, column: str) -> Predictions:
    """From the held-out predictions in `column`; or, for a map made elsewhere, its own values."""
    if mapped.stamp.holds not in ("", "prediction"):
        raise InputError(f"MAP is a raster of the {mapped.stamp.holds}. Give the predicted map.")
    is_ours = name_key(column) == PREDICTED
    if not column or (is_ours and not carried(plots.table, PREDICTED)):
        _refuse_training_plots(plots, mapped)
        settled("Predictions", "the map's own values, so it must not have been fitted to the plots")
        return Predictions(plots.footprint_means, mapped.name)
    if not (is_ours and carried(plots.table, FITTED_COLUMN)):
        unseen = _column(plots, column)
        _require_same_values(plots, unseen, 2 * _MOST_SHIFT)
        _require_most_predicted(unseen)
        return Predictions(np.where(np.isnan(unseen), plots.footprint_means, unseen), mapped.name)

    fitted, response = _column(plots, FITTED_COLUMN), _require_same_model(plots.table, mapped)
    wide = plots.design.width > 0
    _require_same_values(plots, fitted, _MOST_SHIFT_OF_FOOTPRINTS if wide else _MOST_SHIFT)
    unseen = _held_out(plots)
    # The mean of f(pixel) over a plot is not f(the mean pixel), and the map holds the former.
    if not _measured_like_cells(plots, mapped.grid.cell_size):
        unseen = unseen + plots.footprint_means - fitted
    # A plot that training left out is one that the map has not seen.
    return Predictions(np.where(np.isnan(unseen), plots.footprint_means, unseen), response)


def _column(plots: PlotsOnMap, name: str) -> Floats:
    return numbers(plots.table, name)[plots.rows]


def _held_out(plots: PlotsOnMap) -> Floats:
    """From folds that suit the design, which may have been stated only after the training."""
    design, folds = plots.design, _column(plots, FOLD_COLUMN)
    if carried(plots.table, ALONE_COLUMN) and not design.clustered:
        return _column(plots, ALONE_COLUMN)
    by_unit, by_stratum = (
        pd.Series(folds).groupby(k) for k in (design.units, design.stratum_numbers)
    )
    parted = by_unit.transform("nunique") > 1
    units = pd.Series(design.units).groupby(design.stratum_numbers).transform("nunique")
    held_whole = (by_stratum.transform("nunique") == 1) & (units > 2)
    for name, wrong in (("GROUP", parted & (design.units_from == "user")), ("STRATUM", held_whole)):
        if wrong.mean() > 0.5:
            raise InputError(
                f"The model was validated without this {name}, so its held-out errors would give a "
                f"wrong interval. Give the same {name} to 'Train model', and run that again."
            )
    return _column(plots, PREDICTED)


def _measured_like_cells(plots: PlotsOnMap, cell_size: float) -> bool:
    """Then plots and cells have no gap, and the cells that a plot overlaps would only add noise."""
    if not carried(plots.table, MEASURED_WHOLE_COLUMN):
        return False
    return 1 / _SAME_SUPPORT < (plots.design.width / cell_size) ** 2 < _SAME_SUPPORT


def _require_same_model(table: pd.DataFrame, mapped: MapFile) -> str:
    """Returns the plots' response."""
    told = set(filter(None, labels(table, MODEL_COLUMN)))
    model, _, response = min(told, default="").partition(" ")
    if len(told) > 1 or mapped.stamp.model not in ("", model):
        raise InputError(
            f"MAP, of {mapped.name}, was made by another model than the one that predicted "
            f"{response} at these plots. Use the map and the predictions of one training. "
            f"{_OWN_VALUES}"
        )
    return response or mapped.name


def _require_same_values(plots: PlotsOnMap, expected: Floats, most_shift: float) -> None:
    known: Booleans = ~np.isnan(expected)
    if known.sum() < 2:
        return
    expected, found = expected[known], plots.footprint_means[known]
    gaps = found - expected
    allowed = max(most_shift * np.abs(expected).mean(), _SURE * gaps.std() / np.sqrt(len(gaps)))
    # Gaps as large as the response's own spread are those of an unrelated map.
    unrelated = gaps.std() > plots.observed[known].std() and len(gaps) >= 10
    if abs(gaps.mean()) > allowed or unrelated:
        raise InputError(
            "MAP is not the map of these plots' model. At the plots it averages "
            f"{found.mean():.4g} and their predictions {expected.mean():.4g}, with a typical "
            f"difference of {np.abs(gaps).mean():.3g}. Use that model's own map, in the same "
            f"units. {_OWN_VALUES}"
        )


def _require_most_predicted(unseen: Floats) -> None:
    if np.isnan(unseen).mean() > _MOST_UNPREDICTED:
        raise InputError(
            f"{np.isnan(unseen).sum()} of the {len(unseen)} plots on the map have no prediction, "
            "as after a hold-out. Run 'Train model' again, which predicts every plot."
        )


def _refuse_training_plots(plots: PlotsOnMap, mapped: MapFile) -> None:
    """Our own map is too close to the plots that trained it, and would seem far too precise."""
    if not mapped.stamp.rmse or len(plots.rows) < 2:
        return
    squares = (plots.observed - plots.footprint_means) ** 2
    highest = squares.mean() + _SURE * squares.std() / np.sqrt(len(squares))
    rmse = float(mapped.stamp.rmse)
    if squares.mean() < (_TOO_GOOD * rmse) ** 2 and highest < rmse**2:
        raise InputError(
            "The map fits these plots far better than its model fits unseen ones, so it was "
            "trained on them. Give the held-out predictions from 'Train model' as PLOTS."
        )
